from glycause.report.section import Missing
from glycause.report.sections.causes import build
from glycause.report.subject import Subject
from glycause.simulate import simulate_person
from tests.analyses.causes.test_days import WEEKENDS, glucose
from tests.records import record_of, sensor_trace


def test_what_everybody_knows_and_the_words_of_statistics_are_left_out():
    html = build(Subject.of(simulate_person().record)).html
    assert "activity" in html
    assert not any(words in html for words in ("Meals raise", "Boluses", "points", "95%"))


def test_a_circumstance_takes_one_headline_even_from_a_sensor_alone():
    section = build(Subject.of(record_of(glucose(30 * WEEKENDS))))
    assert [each.text[:29] for each in section.findings] == ["At weekends, mean glucose is "]
    assert "infusion set" not in section.html


def test_a_sensor_alone_says_what_else_is_needed():
    section = build(Subject.of(sensor_trace([100] * 3000)))
    assert isinstance(section, Missing)
    assert "logged activity" in section.needs
