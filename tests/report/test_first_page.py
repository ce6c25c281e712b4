import re
import shutil
import subprocess
import sys
from datetime import timedelta

import polars as pl
import pytest

from glycause.analyses.burden import CAUSES, burdens
from glycause.analyses.excursions.recurrence import recurring
from glycause.analyses.highs.causes import TITLES as HIGH_TITLES
from glycause.analyses.lows.causes import TITLES as LOW_TITLES
from glycause.report import Subject, person_page
from glycause.report.section import Finding, Section
from glycause.report.sections import SECTIONS, comparison, days, hours, lows
from glycause.simulate import simulate_person
from glycause.twin import Twin
from tests.records import START, record_of, rows, sensor_trace
from tests.report.test_report import DAY, words


def test_the_hours_by_cause_add_up_to_the_time_out_of_range():
    record = sensor_trace(
        ([120] * 40 + [60] * 4 + [120] * 40 + [220] * 8 + [120] * 4) * 14, step=15
    )
    html = hours.build(Subject.of(record)).html
    low, high = (sum(map(float, re.findall(r"</i>([\d.]+)", part))) for part in html.split("Highs"))
    assert (low, high) == pytest.approx((7, 14), abs=0.2)
    assert not re.search("insulin|dose|pump", html)


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ([120] * 14 * DAY, "Things got better"),
        ([220] * 14 * DAY, "It is not clear whether that helped"),
        (([120] * 86 + [60] * 10) * 14, "The result is mixed"),
        ([120] * 4 * DAY, "It takes 5 days of readings"),
    ],
)
def test_it_says_whether_the_last_change_helped(after, said):
    doses = rows("long_acting", [20] * 14 + [24] * (len(after) // DAY), step=1440, at=12 * 60)
    record = record_of(rows("glucose", [220] * 14 * DAY + after, step=15), doses)
    section = comparison.build(Subject.of(record))
    assert f"On 16 Mar 2026, the dose of long-acting insulin went up. {said}" in section.html


def test_each_cause_is_set_beside_its_hours_in_the_period_before():
    dinner = [120] * 74 + [150, 190, 230, 230, 230, 190, 150] + [120] * 15
    subject = Subject.of(sensor_trace(dinner * 14 + [120] * 14 * DAY, step=15), days=14)
    assert subject.highs.table.is_empty()
    text = words(comparison.build(subject).html)
    before, after = re.search(r"Highs: food (\S+) (\S+)", text).groups()
    assert (float(before), float(after)) == pytest.approx((7 * 1.25, 0), abs=1)


def test_more_basal_insulin_is_never_suggested_beside_less(monkeypatch):
    findings = (
        Finding("Raise it.", 80, "Up", "Much.", 1),
        Finding("Lower it.", 60, "Down", "Some.", -1),
    )
    monkeypatch.setitem(SECTIONS, "basal", lambda subject: Section("Nights", "", findings))
    text = words(person_page(Subject.of(sensor_trace([120] * 9))))
    assert "Lower it." in text
    assert "Raise it." not in text


def topics(subject):
    listed = re.search(r'<ol class="findings">(.*?)</ol>', person_page(subject), re.S)[1]
    return [words(item) for item in listed.split("<li>")[1:]]


@pytest.mark.parametrize("therapy", ["injections", "automated"])
def test_each_topic_has_a_gain(therapy):
    subject = Subject.of(simulate_person(21, seed=4, habits="real", therapy=therapy).record)
    assert all("To gain:" in text or text.startswith("Urgent") for text in topics(subject))


def test_a_cause_is_counted_as_its_pattern_is():
    highs = pl.DataFrame(
        {"start": [START + timedelta(day, hours=19) for day in range(12)]}
    ).with_columns(
        person=pl.lit("a"),
        cause=pl.lit("late_bolus"),
        basis=pl.lit("logs"),
        minutes=120,
        confidence=pl.Series([0.9] * 9 + [0.4] * 3),
    )
    [burden] = burdens("high", highs, 2)
    assert recurring(highs)["episodes", "out_of"].rows() == [(9, 12)]
    assert burden.sentence == (
        "9 of 12 highs seem to follow a dose taken late, all of them in the evening, "
        "and 3 more may."
    )


def test_every_cause_has_words():
    assert (CAUSES["low"].keys(), CAUSES["high"].keys()) == (LOW_TITLES.keys(), HIGH_TITLES.keys())


def test_highs_that_miss_a_target_come_before_one_deep_low_in_three_months():
    values = ([120] * 60 + [220] * 36) * 90
    values[500:504] = [50] * 4
    first, second, *_ = topics(Subject.of(sensor_trace(values, step=15)))
    assert first.startswith("Highs. Glucose was over 180 mg/dL 38% of the time (target: under 25%)")
    assert "Highs gather from 15:00 to 00:00" in first
    assert second.startswith("Lows.")


def test_a_low_that_began_before_the_period_is_counted_nowhere():
    record = sensor_trace(([60] * 4 + [120] * 88 + [60] * 4) * 10, step=15)
    subject = Subject.of(record, start="2026-03-05", end="2026-03-08")
    assert subject.episodes.table.height == subject.lows.table.height == 4


def test_a_sensor_that_is_seldom_worn_is_worth_discussing():
    [topic] = topics(Subject.of(sensor_trace(([120] * 24 + [None] * 72) * 14, step=15)))
    assert topic.startswith("Gaps in the readings. There are readings for only 2")


def test_the_worst_low_is_drawn_unfolded_however_old_it_is():
    record = sensor_trace([120] * 4 + [42] * 12 + ([120] * 8 + [65] * 3) * 310, step=15)
    unfolded = lows.build(Subject.of(record)).html.split("<details>")[0]
    assert "down to 42 mg/dL" in unfolded
    assert unfolded.count('class="strip"') == unfolded.count('class="low-event"')


def test_a_day_shows_its_high_with_the_peak_and_a_suspension():
    glucose = rows("glucose", [120] * 40 + [480] * 8 + [120] * 48, step=15)
    basal = rows("basal_rate", [1, 0, 1, 1], step=360)
    html = days.build(Subject.of(record_of(glucose, basal))).html
    assert '<rect class="high"' in html
    assert ">480</text>" in html
    assert re.search(r'class="stopped" d="M360 \d+H720"', html)


def test_one_twin_is_fitted_for_the_whole_report(monkeypatch):
    fit, fits = Twin.fit, []
    monkeypatch.setattr(Twin, "fit", lambda person: fits.append(person) or fit(person))
    glucose = rows("glucose", [120, 200, 200, 120] * 24 * 120, step=15)
    boluses = rows("bolus", [4] * 3 * 123, step=480)
    person_page(Subject.of(record_of(glucose, boluses), days=10))
    assert [len(person.track("glucose")) for person in fits] == [120 * DAY]


def test_a_persons_report_loads_no_chart_engine(tmp_path):
    simulate_person(7).record.write(tmp_path / "in.csv")
    code = "import sys, glycause as gc; gc.write_report(gc.read('in.csv')); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert "altair" not in loaded.split()


@pytest.mark.services
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_it_prints_in_at_most_four_pages_with_a_line_for_a_name(paper):
    from playwright.sync_api import sync_playwright

    html = person_page(Subject.of(simulate_person(90, habits="real", therapy="pump").record))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(html)
        assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) <= 4
        page.emulate_media(media="print")
        assert page.locator(".name").is_visible()


def test_the_gain_is_that_of_the_target_that_is_missed_by_most():
    """Of 96 readings a day, 4 are under 54: 4.2% is 0.2 over one target and 3.2 over the other."""
    first, *_ = topics(Subject.of(sensor_trace(([120] * 92 + [50] * 4) * 14, step=15)))
    assert "cut the time under 54 mg/dL by about 5.5 hours a week" in first


def test_hours_above_what_the_sensor_can_measure_are_on_the_first_page():
    readings = rows("glucose", [220] * 14 * DAY, step=15, at=6 * 60)
    pegged = rows("glucose", [400] * 24, step=15, flag="above_limit")
    first, *_ = topics(Subject.of(record_of(readings, pegged)))
    assert "For about 6 hours in all, it was higher than the sensor can measure." in first


def test_a_lower_carb_ratio_is_said_to_give_more_insulin():
    ratios = rows("carb_ratio", [10] * 7 + [8] * 7, step=1440)
    record = record_of(rows("glucose", [120] * 14 * DAY, step=15), ratios)
    said = comparison.build(Subject.of(record)).html
    assert "the carb ratio went down (to give more insulin)." in said


def test_insulin_into_a_vein_is_drawn_before_its_low():
    readings = rows("glucose", [300] * 12 + [50] * 3 + [120] * 8, step=15)
    record = record_of(readings, rows("iv_bolus", [12], at=60))
    assert "12 IV" in lows.build(Subject.of(record)).html
