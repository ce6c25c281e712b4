import gc as garbage
import weakref
from copy import copy
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import glycause as gc
from glycause.simulate import Event, simulate_cohort, simulate_person
from glycause.twin import twins_of
from tests.records import record_of, rows

SIGNAL = pl.col("signal")


def without(record, condition):
    return replace(record, table=record.table.filter(~condition))


def figures(twins):
    return {row["parameter"]: row for row in twins.table.iter_rows(named=True)}


@pytest.fixture(scope="module")
def person():
    return simulate_person(21, seed=2, therapy="pump", events=[Event("failed set", 10.3, 0.4)])


@pytest.mark.parametrize("therapy", ["injections", "pump", "automated"])
def test_the_intervals_hold_the_body_s_true_needs(therapy):
    simulation = simulate_person(21, seed=4, therapy=therapy)
    found, ideal = figures(gc.fit_twin(simulation.record)), simulation.person.ideal
    truth = (ideal.correction_factor, ideal.carb_ratio, 24 * ideal.basal_rate)
    for name, value in zip(("sensitivity", "carb_ratio", "basal_need"), truth, strict=True):
        assert found[name]["lower"] < value < found[name]["upper"] < 3 * value
        assert found[name]["basis"] == "data"


def test_doses_logged_twice_as_large_are_half_as_strong(person):
    doubled = gc.change_doses(person.record, bolus=2, basal=2)
    real, other = (figures(gc.fit_twin(each)) for each in (person.record, doubled))
    for name, factor in (("sensitivity", 0.5), ("carb_ratio", 0.5), ("basal_need", 2)):
        assert other[name]["value"] == pytest.approx(factor * real[name]["value"], rel=0.05)


def test_a_meal_that_was_deleted_is_found(person):
    eaten = person.record.table.filter(SIGNAL == "carbs", pl.col("value") >= 50)["time"][::3]
    gone = pl.any_horizontal((pl.col("time") - t).abs() <= timedelta(minutes=45) for t in eaten)
    record = without(person.record, gone & SIGNAL.is_in(["carbs", "bolus"]))
    found = gc.fit_twin(record).meals.filter(pl.col("source") != "log")["time"]
    assert np.mean([(found - t).abs().min() <= timedelta(minutes=45) for t in eaten]) >= 0.8


def test_real_sizes_are_nearer_the_truth_than_counts_are(person):
    meals = gc.fit_twin(person.record).meals.filter(source="log")
    truth = person.routine.meals[[person.step_at(time) for time in meals["logged_time"]]]
    fitted, counted = (
        np.median(np.abs(meals[name].to_numpy() - truth)[truth > 0])
        for name in ("carbs", "logged_carbs")
    )
    assert fitted < counted


def test_a_failed_set_is_the_only_delivery_failure(person):
    [(start, minutes)] = gc.fit_twin(person.record).delivery_failures["start", "minutes"].rows()
    assert person.routine.arriving[person.step_at(start) + minutes // 10] < 0.5


@pytest.mark.parametrize(
    ("signals", "assumed"),
    [
        (["carbs"], "carb_ratio"),
        (["basal_rate"], "basal_need"),
        (["mets", "steps", "heart_rate"], "exercise_effect"),
    ],
)
def test_what_the_log_cannot_show_is_said_to_be_the_prior(person, signals, assumed):
    found = figures(gc.fit_twin(without(person.record, SIGNAL.is_in(signals))))
    assert found[assumed]["basis"] == "prior"
    assert found["sensitivity"]["basis"] == "data"


def test_a_few_minutes_of_pump_rates_do_not_decide_basal_need(person):
    last = person.record.table["time"].max() - timedelta(minutes=10)
    rate = person.record.table.filter(SIGNAL == "basal_rate").tail(1)
    rate = rate.with_columns(time=last, instant=last, value=0.1, minutes=10.0)
    table = pl.concat([person.record.table.filter(SIGNAL != "basal_rate"), rate]).sort("instant")
    need = figures(gc.fit_twin(replace(person.record, table=table)))["basal_need"]
    assert need["basis"] == "prior"
    assert need["lower"] < 24 * person.person.ideal.basal_rate < need["upper"]


def test_a_programmed_factor_moves_the_prior(person):
    week = person.record.between(end="2026-01-09")
    setting = week.table.head(1).with_columns(
        signal=pl.lit("correction_factor", week.table.schema["signal"]), value=300.0
    )
    told = replace(week, table=pl.concat([setting, week.table]))
    assert gc.fit_twin(told).table["value"][0] > gc.fit_twin(week).table["value"][0]


@pytest.mark.parametrize(
    ("tables", "reason"),
    [
        ([rows("bolus", [4])], "no sensor readings"),
        ([rows("glucose", [120] * 2000)], "No insulin"),
        ([rows("glucose", [120] * 2000), rows("long_acting", [20])], "No boluses"),
        ([rows("glucose", [120] * 2000), rows("bolus", [4], at=600)], "1 days have"),
        ([rows("glucose", [120]), rows("bolus", [4])], "0 days have"),
    ],
)
def test_too_little_gives_a_named_reason(tables, reason):
    record = record_of(*tables)
    for result in (gc.fit_twin(record), gc.what_if(record, record)):
        assert result.table.is_empty()
        assert reason in result.unanswered["reason"].item()


@pytest.mark.parametrize("level", [40, 120, 400])
def test_a_flat_trace_gives_finite_figures(level):
    record = record_of(rows("glucose", [level] * 1500), rows("bolus", [4] * 15, step=480, at=300))
    assert np.isfinite(gc.fit_twin(record).table["lower", "value", "upper"].to_numpy()).all()


def test_a_cohort_maps_to_the_same_answers():
    cohort = simulate_cohort(3, 5, watch=False)
    whole, mapped = gc.fit_twin(cohort), gc.map_cohort(gc.fit_twin, cohort, batch_people=1)
    assert_frame_equal(mapped.table, whole.table)
    assert_frame_equal(mapped.meals, whole.meals)


def test_a_twin_is_kept_as_long_as_its_record_and_no_longer(person):
    record = copy(person.record)
    twin = weakref.ref(*twins_of(record))
    assert list(twins_of(record)) == [twin()]
    del record
    garbage.collect()
    assert twin() is None
