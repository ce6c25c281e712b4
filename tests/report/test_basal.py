import re
from datetime import datetime

import pytest

from glycause.report.page import report_body
from glycause.report.section import Missing
from glycause.report.sections.basal import build
from glycause.report.subject import Subject
from tests.analyses.basal.stays import CLIMBING, LOW, NORMAL, advised, stay, ward


def section(doses, nights, **options):
    return build(Subject.of(ward(stay(doses, nights, sensor=True)), **options))


def words(found):
    return re.sub(r"<svg.*</svg>", "", found.html, flags=re.DOTALL)


def test_a_report_gives_a_direction_to_discuss_and_never_a_dose():
    found = section([37] * 3, [CLIMBING] * 3)
    text = words(found) + found.findings[0].text
    assert "care team: more long-acting insulin" in text
    assert not re.search(r"\b41\b|\d U\b|\d units", text)


@pytest.mark.parametrize("nights", [[NORMAL] * 8 + [LOW], [LOW] * 4 + [NORMAL] * 14])
def test_good_nights_after_lows_are_no_reason_for_more_insulin(nights):
    found = section([20] * (len(nights) + 5), nights + [CLIMBING] * 5)
    assert "No change of long-acting insulin is suggested" in words(found)
    assert found.findings == ()


@pytest.mark.parametrize(
    ("doses", "nights", "targets"),
    [
        ([20] * 4, 4, "standard"),
        ([20] * 4, 4, "pregnancy"),
        ([], 4, "standard"),
        ([20], 1, "standard"),
        ([20, 900, 20], 3, "standard"),
    ],
)
def test_ketones_lead_the_report_whatever_else_is_missing(doses, nights, targets):
    rows = stay(doses, [NORMAL] * nights, sensor=True, extra=[(nights - 1, 7, "ketones", 3.4)])
    page = report_body(Subject.of(ward(rows), targets))
    assert re.search(r"<li>\s*<p>(.*)", page)[1].startswith(
        "<b>Urgent.</b> Go to emergency care now"
    )


def test_an_export_that_ends_at_midnight_still_gets_its_direction():
    evening = [(3, -quarter / 4, "glucose", 120) for quarter in range(1, 60)]
    record = ward(stay([20] * 4, [CLIMBING] * 3, sensor=True, extra=evening))
    assert "more long-acting" in words(build(Subject.of(record)))


def test_a_low_marked_as_an_artefact_gives_no_direction():
    nights = [NORMAL, NORMAL, NORMAL, LOW]
    assert "less long-acting" in words(section([10] * 4, nights))
    marked = section([10] * 4, nights, artefacts=[datetime(2026, 3, 5, 2, 30)])
    assert "less long-acting" not in words(marked)


def test_one_mild_low_is_no_main_finding_but_two_are():
    assert section([10] * 4, [NORMAL, NORMAL, NORMAL, LOW]).findings == ()
    assert "to lower" in section([10] * 4, [LOW, NORMAL, NORMAL, LOW]).findings[0].text


def test_pregnancy_targets_get_no_direction():
    assert section([10] * 3, [CLIMBING] * 3, targets="pregnancy").findings == ()


def test_without_injections_only_the_nights_are_shown():
    found = section([], [NORMAL] * 3)
    assert found.title == "Nights"
    assert "long-acting" not in words(found)


def test_too_few_nights_or_an_impossible_dose_leave_the_section_out():
    assert isinstance(section([10] * 2, [NORMAL] * 2), Missing)
    assert "impossible" in section([10, 900, 10], [NORMAL] * 3).needs


def test_a_report_does_not_ask_to_treat_a_low_that_is_long_past():
    doses, nights = [20] * 4, [NORMAL] * 3 + [(110, 100, 80, 60)]
    assert "treat that first" in advised(doses, nights, sensor=True)["reason"]
    assert "treat that" not in words(section(doses, nights))


def test_lows_on_boluses_give_no_direction_and_keep_more_basal_off_the_first_page():
    nights, bolus = [CLIMBING] * 13 + [(45, 110, 150, 170)], [(13, -3, "bolus", 7)]
    found = build(Subject.of(ward(stay([20] * 14, nights, sensor=True, extra=bolus))))
    assert "No direction for long-acting insulin" in words(found)
    assert [(each.basal, "fell to 45" in each.text) for each in found.findings] == [(-1, True)]
