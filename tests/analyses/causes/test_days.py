from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from benchmarks.causes_study import calendar_placebo
from glycause.analyses.causes import find_causes
from glycause.simulate import Event, simulate_person
from tests.records import START, record_of, rows

DAYS, PER_DAY, DAY = 84, 96, 1440
WEEKENDS = np.arange(DAYS) % 7 >= 5
SOME_DAYS = np.random.default_rng(1).random(DAYS) < 0.25


def glucose(by_day, *, seed=0, level=150, hour=4):
    """A wandering trace that is raised by so much on each day, from an hour of the clock."""
    noise = lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(0, 9, DAYS * PER_DAY))
    raised = np.roll(np.repeat(by_day, PER_DAY), 4 * hour)
    return rows("glucose", (level + noise + raised).clip(40), step=15)


def weekends():
    return [glucose(20 * WEEKENDS)]


def short_sleep():
    nights = rows("asleep", [1] * DAYS, step=DAY)
    return glucose(20 * SOME_DAYS), nights.with_columns(minutes=pl.Series(450.0 - 150 * SOME_DAYS))


def exercise_yesterday():
    runs = rows("exercise", [7 if ran else None for ran in SOME_DAYS], step=DAY, at=600, minutes=60)
    return glucose(20 * np.roll(SOME_DAYS, 1), hour=0), runs


def old_set():
    changes = rows("site_change", [1] * (DAYS // 3), step=3 * DAY, at=18 * 60)
    return glucose(20 * (np.arange(DAYS) % 3 == 2), hour=18), changes


@pytest.mark.parametrize(
    ("cause", "tables"),
    [("weekend", weekends), *((f.__name__, f) for f in (short_sleep, exercise_yesterday, old_set))],
)
def test_a_planted_circumstance_is_found_with_its_size_and_no_other_is(cause, tables):
    table = find_causes(record_of(*tables())).table.filter(effect="glucose")
    assert table["cause", "verdict"].rows() == [(cause, "causes")]
    assert table["size"].item() == pytest.approx(20, abs=4)


def test_a_placebo_calendar_undoes_the_weekend():
    assert find_causes(calendar_placebo(record_of(*weekends()))).table.is_empty()


def test_a_slow_drift_is_not_put_down_to_a_season_of_short_nights():
    late = np.arange(DAYS) >= 56
    short = np.random.default_rng(0).random(DAYS) < np.where(late, 0.7, 0.05)
    nights = rows("asleep", [1] * DAYS, step=DAY).with_columns(
        minutes=pl.Series(450.0 - 150 * short)
    )
    result = find_causes(record_of(glucose(np.linspace(0, 80, DAYS)), nights))
    assert "short_sleep" in result.estimates["cause"]
    assert result.table.is_empty()


def test_regression_to_the_mean_after_a_low_is_no_rebound():
    results = [find_causes(record_of(glucose(0 * WEEKENDS, seed=n, level=105))) for n in range(20)]
    sizes = [r.estimates.filter(cause="low_earlier", effect="glucose")["size"][0] for r in results]
    assert abs(np.mean(sizes)) < 1.5
    assert sum(bool(result.table.height) for result in results) <= 2


def test_a_low_that_foretells_another_is_a_warning_and_no_cause():
    table = find_causes(record_of(glucose(-70 * SOME_DAYS))).table
    assert table.filter(cause="low_earlier", effect="low")["verdict"].item() == "accompanies"


@pytest.mark.parametrize(("kind", "strength", "found"), [("failed set", 0.25, 1), ("feast", 1, 0)])
def test_the_need_for_insulin_follows_the_body_and_not_the_appetite(kind, strength, found):
    events = [Event(kind, day + 1 / 6, 2, strength) for day in range(5, 60, 7)]
    record = simulate_person(60, therapy="automated", events=events).record
    need = find_causes(record, causes=["weekend"]).table.filter(effect="insulin_need")
    assert need["size"].to_list() == pytest.approx([0.9 * strength] * found, abs=0.08)


def test_two_weeks_are_too_few_to_compare_days():
    result = find_causes(record_of(*weekends()), causes=["weekend"], end="2026-03-16")
    assert result.unanswered["reason"][0] == "20 days with sensor data are needed, not 15."


def test_the_first_day_of_a_period_has_the_day_before_as_its_history():
    record = record_of(*exercise_yesterday())
    first = START.date() + timedelta(int(np.flatnonzero(SOME_DAYS)[3]) + 1)
    found = find_causes(record, causes=["exercise_yesterday"], start=first).table
    assert found.filter(effect="glucose")["events"].item() == SOME_DAYS[:-1].sum() - 3
