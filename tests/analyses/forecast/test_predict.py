from datetime import datetime, timedelta
from io import BytesIO

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

from glycause import InputError, Record, forecast_glucose
from glycause.analyses.forecast import advance, predict
from glycause.analyses.forecast.features import LOOKBACK
from glycause.simulate import simulate_cohort, simulate_person
from tests.records import START, record_of, rows, sensor_trace

FIRST = datetime(2026, 1, 5)
moments = st.integers(60, 5 * 1440).map(lambda minutes: FIRST + timedelta(minutes=minutes))


@pytest.fixture(scope="module")
def person():
    return simulate_person(5, seed=11, therapy="automated").record


@pytest.fixture(scope="module")
def replay(person):
    return forecast_glucose(person, since=FIRST).table


def predicted(record):
    return forecast_glucose(record, horizons=[60]).table["predicted"].item()


def test_a_forecast_starts_from_the_last_reading(person, replay):
    table = forecast_glucose(person, horizons=(60, 5, 120, 30, 37)).table
    assert table["horizon"].to_list() == [5, 30, 37, 60, 120]
    assert (table["upper"] - table["lower"]).is_sorted()
    assert_frame_equal(table.filter(pl.col("horizon").is_in([30, 60])), replay.tail(2))


@settings(max_examples=12)
@given(moments)
def test_removing_later_data_changes_no_earlier_forecast(person, replay, end):
    earlier = forecast_glucose(person.between(end=end), since=FIRST).table
    assert_frame_equal(earlier, replay.filter(pl.col("time") <= end))


@settings(max_examples=6)
@given(st.lists(moments, min_size=1, max_size=4))
def test_steps_from_saved_states_give_the_forecasts_of_a_replay(person, replay, cuts):
    states, tables, start = {}, [], None
    for end in [*sorted(cuts), None]:
        step = advance(states, person.between(start, end))  # rows at a cut are sent twice
        states, start = step.states, end
        tables.append(step.forecast.table)
    assert_frame_equal(pl.concat(tables), replay)


def test_steps_over_weeks_with_a_gap_give_the_forecasts_of_a_replay():
    record = simulate_person(32, seed=5, therapy="pump").record
    record = record.without_readings([FIRST.date() + timedelta(n) for n in (6, 13, 14, 15)])
    states, tables, start = {}, [], None
    for end in [FIRST + timedelta(hours=h) for h in (25, 170, 193, 340, 433, 601, 602)] + [None]:
        step = advance(states, record.between(start, end))
        states, start = step.states, end
        tables.append(step.forecast.table)
    assert_frame_equal(pl.concat(tables), forecast_glucose(record, since=FIRST).table)
    assert_frame_equal(tables[-1].tail(2), forecast_glucose(record).table)


def test_a_state_of_the_first_release_goes_on_from_its_rows():
    record, file = sensor_trace(range(100, 160)), BytesIO()
    kept = {signal: np.empty((4, 0)) for signal in LOOKBACK}
    glucose = record.track("glucose")
    kept["glucose"] = np.array([glucose.instant, glucose.clock, glucose.value, glucose.minutes])
    np.savez_compressed(file, version=[1, 0], **kept | {"glucose": kept["glucose"][:, :-1]})
    step = advance({"a": file.getvalue()}, record.between(record.table["time"][-1]))
    assert_frame_equal(step.forecast.table, forecast_glucose(record).table)


@pytest.mark.parametrize("damage", [lambda s: s[:500], lambda s: b"", lambda s: b"x" + s])
def test_a_damaged_state_is_refused(damage):
    record = sensor_trace([120] * 20)
    state = advance({}, record).states["a"]
    with pytest.raises(InputError, match="damaged"):
        advance({"a": damage(state)}, record)


@pytest.mark.parametrize("interval", [5, 15])
def test_unseen_people_beat_persistence_with_intervals_that_hold(interval):
    cohort = simulate_cohort(3, 14, seed=77, interval=interval)
    for level, slack in ((0.9, 4), (0.99, 1.2)):
        scores = forecast_glucose(cohort, level=level, since=FIRST).scores
        assert scores["rmse_ratio"].mean() < 0.87
        assert scores["coverage"].mean() == pytest.approx(100 * level, abs=slack)


def test_a_persons_daily_rhythm_is_learnt():
    hours = np.arange(21 * 288) / 12 % 24
    record = sensor_trace(120 + 70 * np.exp(-(((hours - 3) / 0.7) ** 2)))
    outcomes = forecast_glucose(record, horizons=[60], since=START).outcomes
    day = (pl.col("time") - START).dt.total_days()
    errors = outcomes.group_by(day).agg((pl.col("predicted") - pl.col("actual")).std()).sort("time")
    assert errors["predicted"][-1] < 0.6 * errors["predicted"][0]


def test_carbs_raise_the_forecast_and_a_correction_lowers_it():
    steady = rows("glucose", [230] * 72)
    logged = [rows("carbs", [20], at=0), rows("bolus", [2], at=0)]
    plain = predicted(record_of(steady, *logged))
    assert predicted(record_of(steady, *logged, rows("carbs", [60], at=350))) > plain + 2
    assert predicted(record_of(steady, *logged, rows("bolus", [6], at=310))) < plain - 5


def test_the_chance_of_a_low_agrees_with_the_interval(replay):
    assert replay.filter(pl.col("lower") > 70.1)["p_low"].max() <= 0.05
    assert replay.filter(pl.col("lower") < 69.9)["p_low"].min() >= 0.05


def test_a_steady_fall_towards_a_low_gives_a_high_chance_of_one():
    record = sensor_trace([130] * 30 + list(range(130, 72, -7)))
    assert forecast_glucose(record, horizons=[15]).table["p_low"].item() > 0.5


@pytest.mark.parametrize(
    ("ending", "warns"),
    [
        (range(130, 80, -7), True),
        ([62, 60, 64, 69], True),
        ([120] * 8, False),
        (range(90, 130, 5), False),
    ],
)
def test_a_warning_comes_before_a_low_and_lasts_through_it(ending, warns):
    record = sensor_trace([ending[0]] * 30 + list(ending))
    assert forecast_glucose(record, horizons=[5, 120]).table["warning"].to_list() == [warns] * 2


def test_a_warning_is_given_from_the_chosen_chance(person):
    table = forecast_glucose(person, horizons=[30], warn_at=0.03, since=FIRST).table
    table = table.filter(pl.col("glucose") >= 70)
    assert table["warning"].any()
    assert (table["warning"] == (table["p_low"] >= 0.03)).all()


def test_a_pumps_hourly_total_is_not_used_before_its_hour_is_over():
    def forecast(readings, last_hour):
        rates = rows("basal_rate", [1.0] * 5 + [last_hour], step=60, minutes=60.0)
        return forecast_glucose(record_of(rows("glucose", [150] * readings), rates)).table

    assert forecast(71, 0.0).equals(forecast(71, 4.0))
    assert not forecast(78, 0.0).equals(forecast(78, 4.0))


def test_blas_has_one_thread_while_forecasting_and_gets_the_others_back(person, monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    seen, updates = [], predict.updates
    monkeypatch.setattr(predict, "updates", lambda *a: seen.append(threads()) or updates(*a))
    with threadpool_limits(2):
        before = threads()
        predict.forecast_glucose(person)
        assert (seen[0] <= {1}, threads()) == (True, before)


@pytest.mark.parametrize("level", [40, 400])
def test_a_sensor_at_its_limit_gives_possible_values(level):
    table = forecast_glucose(sensor_trace([level] * 600), horizons=[5, 120], level=0.99).table
    assert 39 <= table["lower"].min() <= table["upper"].max() <= 600


@pytest.mark.parametrize(
    ("record", "options", "reason"),
    [
        (sensor_trace([100, 105, 110]), {}, "too short"),
        (sensor_trace([100] * 50 + [None] * 50 + [120]), {}, "too short"),
        (sensor_trace([100] * 50), {"as_of": START + timedelta(hours=5)}, "stale"),
        (record_of(rows("glucose", [100] * 50), rows("bolus", [2], at=400)), {}, "stale"),
        (record_of(rows("bolus", [2])), {}, "no sensor readings"),
        (sensor_trace([100] * 50), {"as_of": "2020-01-01"}, "no sensor readings"),
        (sensor_trace([100] * 50), {"since": "2030-01-01"}, "since 2030"),
    ],
)
@pytest.mark.parametrize("method", ["default", "paper"])
def test_too_little_or_too_old_data_gets_a_named_no_answer(record, options, reason, method):
    result = forecast_glucose(record, method=method, **options)
    assert result.table.is_empty()
    assert reason in result.unanswered["reason"].item()


@pytest.mark.parametrize(
    "options",
    [
        {"horizons": [0]},
        {"horizons": [121]},
        {"horizons": []},
        {"level": 90},
        {"warn_at": 15},
        {"method": "best"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match="must be"):
        forecast_glucose(sensor_trace([100] * 50), **options)


def test_a_heart_rate_of_uncertain_time_is_not_used():
    glucose, pulse = rows("glucose", [120] * 60), [60] * 50 + [150] * 10
    alone = forecast_glucose(record_of(glucose)).table
    for flag, used in (("uncertain_time", False), (None, True)):
        record = record_of(glucose, rows("heart_rate", pulse, flag=flag))
        assert forecast_glucose(record).table.equals(alone) != used


def test_a_step_with_nobody_in_it_keeps_the_states(person):
    before = advance({}, person)
    after = advance(before.states, Record.from_table(rows("glucose", [100]).clear()))
    assert after.states == before.states
    assert_frame_equal(after.forecast.table, before.forecast.table.clear())
