import re

from glycause.report.section import Missing
from glycause.report.sections import meals, settings
from glycause.report.subject import Subject
from glycause.twin import Twin
from tests.analyses.settings.test_review import pump_user
from tests.analyses.test_meals import breakfasts


def test_a_breakfast_that_ends_high_is_a_finding():
    [finding] = meals.build(Subject.of(breakfasts(200))).findings
    assert finding.text.startswith("Breakfast ends high on 8 of 8 days")


def test_so_is_one_that_peaks_high_nearly_every_day():
    [finding] = meals.build(Subject.of(breakfasts(130))).findings
    assert finding.text.startswith("Breakfast goes high on 8 of 8 days")


def test_a_setting_is_something_to_discuss_and_has_no_dose():
    section = settings.build(Subject.of(pump_user(basal=0.7)))
    [finding] = section.findings
    assert finding.text.startswith("Ask the care team whether")
    assert not re.search(r"\d U\b|\d units|\d%", section.html + finding.text)


def test_the_targets_of_pregnancy_get_no_advice():
    assert isinstance(settings.build(Subject.of(pump_user(basal=0.7), "pregnancy")), Missing)


def test_both_sections_share_one_fit(monkeypatch):
    fit, fits = Twin.fit, []
    monkeypatch.setattr(Twin, "fit", lambda person: fits.append(person) or fit(person))
    subject = Subject.of(pump_user())
    meals.build(subject), settings.build(subject)
    assert len(fits) == 1
