from itertools import chain

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import glycause as gc
from glycause.analyses.triage import Triage
from glycause.charts.style import as_svg
from tests.records import record_of, rows

CALM = [120, 130] * 48
DAYS = {
    "a calm": [CALM] * 28,
    "b seldom worn": [CALM] * 16 + [[None] * 96] * 11 + [CALM],
    "c high": [[220] * 40 + CALM[40:]] * 28,
    "d higher": [[300] * 60 + CALM[60:]] * 28,
    "e low": [CALM[:60] + [62] * 6 + CALM[66:]] * 28,
    "f very low": [CALM[:8] + [48] * 8 + CALM[16:]] * 28,
    "g stopped": [CALM] * 15,
}


@pytest.fixture(scope="module")
def clinic():
    tables = (
        rows("glucose", list(chain(*days)), step=15, person=name) for name, days in DAYS.items()
    )
    return record_of(*tables, rows("bolus", [4], person="no sensor"))


def test_lows_come_before_highs_and_the_worse_before_the_milder(clinic):
    result = gc.triage(clinic)
    assert result.table["person", "flags"].rows() == [
        ("f very low", ["very low", "low"]),
        ("e low", ["low"]),
        ("d higher", ["high"]),
        ("c high", ["high"]),
        ("b seldom worn", ["little wear"]),
        ("g stopped", ["little wear"]),
        ("a calm", []),
    ]
    assert result.table["rank"].to_list() == list(range(1, 8))
    assert result.unanswered["person"].to_list() == ["no sensor"]


def test_who_has_stopped_is_judged_in_the_whole_cohort_and_not_in_its_batches():
    """Most of these records end early, as in a study. In the first batch, only half do."""
    days = {"a": 28, "b": 15, "c": 15, "d": 15}
    record = record_of(*(rows("glucose", CALM * n, step=15, person=p) for p, n in days.items()))
    batches = [gc.triage(record.only(*names)) for names in ("ab", "cd")]
    assert batches[0].table["flags"].to_list() == [["little wear"], []]
    assert Triage.join(batches).table["flags"].to_list() == [[]] * 4


def test_a_finding_gives_the_size_the_target_and_the_hours(clinic):
    findings = dict(gc.triage(clinic).table["person", "finding"].rows())
    assert findings["f very low"] == (
        "Below 54 mg/dL for 8.3% of the time (target: under 1%), most of all from 02:00 to 04:00."
    )
    assert findings["g stopped"] == "No readings since 16 Mar 2026."


def test_the_main_cause_is_given_for_the_kind_of_episode_that_leads():
    days = {"calm": CALM, "high": [120] * 48 + [150, 200] + [240] * 28 + [150] + [120] * 17}
    people = (rows("glucose", day * 28, step=15, person=name) for name, day in days.items())
    record = record_of(*people)
    assert gc.triage(record).table["cause"].to_list() == [None, None]
    assert gc.triage(record, causes=True).table["cause"].to_list() == [
        "14 of 14 highs seem to follow food, all of them in the afternoon.",
        None,
    ]


def test_batches_give_the_same_list(clinic):
    assert_frame_equal(gc.map_cohort(gc.triage, clinic).table, gc.triage(clinic).table)


def test_as_of_judges_everybody_by_the_same_days(clinic):
    table = gc.triage(clinic, as_of="2026-04-30").table
    assert table["flags"].to_list() == [["little wear"]] * 7


@pytest.mark.parametrize(("later", "dropped"), [(4, False), (20, True)])
def test_a_drop_must_be_more_than_the_days_vary_by(later, dropped):
    highs = np.repeat([2, later], 14) + np.random.default_rng(0).integers(0, 12, 28)
    values = [value for count in highs for value in [200] * count + CALM[count:]]
    flags = gc.triage(record_of(rows("glucose", values, step=15))).table["flags"][0]
    assert ("drop in range" in flags) == dropped


def test_an_ongoing_illness_alarm_is_flagged():
    noise = np.random.default_rng(0).normal(0, 8, 30 * 96)
    values = np.append(np.full(27 * 96, 120), np.full(3 * 96, 260)) + noise
    [row] = gc.triage(record_of(rows("glucose", values, step=15))).table.to_dicts()
    assert row["flags"][0] == "illness alarm"
    assert "insulin" not in row["finding"]


def test_a_pregnant_person_is_held_to_the_targets_of_pregnancy():
    trace = rows("glucose", [160] * 14 * 96, step=15)
    assert "Above 140 mg/dL" in gc.triage(record_of(trace, pregnant=True)).table["finding"][0]


def test_the_chart_keeps_the_order(clinic):
    drawn = as_svg(gc.chart(gc.triage(clinic)))
    assert drawn.index(">f very low<") < drawn.index(">a calm<")


def test_one_person_of_the_list_can_be_drawn(clinic):
    picture = as_svg(gc.chart(gc.triage(clinic), person="e low"))
    assert ("e low" in picture, "c high" in picture) == (True, False)
