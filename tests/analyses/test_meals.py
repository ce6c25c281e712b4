from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from glycause import review_meals
from glycause.simulate import simulate_person
from tests.diary import DAY, DAYS, at, diary
from tests.records import START, record_of, rows, sensor_trace


def breakfasts(after, *extra):
    """Glucose goes from 100 at 08:00 to 240 at 09:00, and to `after` at 11:00."""
    day = np.interp(np.arange(0, 24, 1 / 12), [8, 9, 11, 14], [100, 240, after, 100])
    meals = rows("carbs", [60] * 8, step=DAY, at=8 * 60)
    return record_of(rows("glucose", np.tile(day, 8)), meals, *extra)


def test_a_meal_has_its_glucose_and_its_bolus():
    review = review_meals(breakfasts(200, rows("bolus", [5] * 8, step=DAY, at=8 * 60 - 10)))
    columns = ("time", "meal", "carbs", "bolus", "bolus_minutes", "before", "peak", "after")
    first = review.table.filter(source="log").select(*columns, "grams_per_unit").row(0)
    assert first == (START + timedelta(hours=8), "breakfast", 60, 5, -10, 100, 240, 200, 12)


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (200, "Breakfast ends high on 8 of 8 days, typically at 200 mg/dL"),
        (130, "Breakfast goes high on 8 of 8 days, with a typical peak of 240 mg/dL"),
        (60, "Breakfast is followed by a low within four hours on 8 of 8 days"),
    ],
)
def test_the_finding_says_how_a_meal_usually_goes(after, words):
    assert words in review_meals(breakfasts(after)).summary["finding"].item()


def test_boluses_that_are_never_logged_are_unknown_and_not_missed():
    review = review_meals(breakfasts(200))
    assert review.table["bolus"].null_count() == 8
    assert "bolus" not in review.summary["finding"].item()


def test_a_bolus_an_hour_after_the_meal_is_its_own_and_late():
    review = review_meals(breakfasts(200, rows("bolus", [5] * 8, step=DAY, at=9 * 60)))
    logged = review.table.filter(source="log")
    assert logged["bolus", "bolus_minutes", "late"].unique().rows() == [(5, 60, True)]
    assert "after eating begins on 8" in review.summary.filter(meal="breakfast")["finding"].item()


def test_the_largest_meal_of_its_hours_has_the_name():
    table = review_meals(diary(meals=[(10.5, 15)])).table
    assert table.filter(time=at(10.5))["meal"].item() == "snack"
    assert table.filter(meal="breakfast").height == DAYS


def test_a_meal_that_was_left_out_of_the_log_is_found():
    record = diary(unlogged=[(15.5, 250, 1.5), (17, -250, 8)])
    found = review_meals(record).table.filter(source="trace")
    assert abs(found["time"][0] - at(15.5)) <= timedelta(minutes=45)


def test_a_meal_without_an_amount_is_given_none():
    record = diary()
    blank = pl.when((pl.col("signal") != "carbs") | (pl.col("time") != at(8))).then("value")
    table = review_meals(replace(record, table=record.table.with_columns(value=blank))).table
    assert table.filter(time=at(8))["carbs", "grams_per_unit"].row(0) == (None, None)


@pytest.mark.parametrize("record", [sensor_trace([100] * 600), record_of(rows("carbs", [40]))])
def test_without_meals_or_readings_there_is_no_answer(record):
    review = review_meals(record)
    assert (review.table.height, review.unanswered.height) == (0, 1)


def test_food_that_is_only_possible_is_listed_with_its_chance_and_counts_in_no_finding():
    record = simulate_person(21, seed=1, habits="real", therapy="injections").record
    review = review_meals(record)
    possible, others = (
        review.table.filter((pl.col("meal") == "possible") == is_) for is_ in (True, False)
    )
    assert possible["chance"].max() < 0.5 <= others["chance"].min()
    assert not review.curves["time"].is_in(possible["time"].implode()).any()


def test_a_meal_that_ends_high_is_described_by_its_high_days():
    days = [np.interp(np.arange(288) / 12, [8, 11, 14], [100, end, 100]) for end in [120, 260] * 4]
    record = record_of(rows("glucose", np.ravel(days)), rows("carbs", [60] * 8, step=DAY, at=480))
    assert "on 4 of 8 days, typically at 260 mg/dL" in review_meals(record).summary["finding"][0]


def test_meals_known_only_by_their_boluses_give_no_typical_delay_or_ratio():
    record = diary()
    dropped = (pl.col("signal") == "carbs") & (pl.col("time") > START + timedelta(days=2))
    summary = review_meals(replace(record, table=record.table.remove(dropped))).summary
    assert summary["bolus_minutes", "grams_per_unit"].unique().rows() == [(None, None)]
