from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

from benchmarks.settings_people import User
from glycause import InputError, Record, advise_basal, review_settings
from glycause.simulate import simulate_person
from glycause.simulate.routine import Event
from glycause.twin import Twin
from tests.diary import at, diary
from tests.records import sensor_trace

END = datetime(2026, 1, 18, 23, 55)


@cache
def pump_user(basal=1.0, ratio=1.0, seed=3):
    settings = np.outer([basal, ratio, 1], np.ones(24))
    return User((7, seed), "hovorka", "tidy").live(settings, 0)[0]


def with_rows(record, *rows, **facts):
    extra = pl.DataFrame(rows, ["time", "signal", "value"], orient="row")
    table = record.table.select("person", "time", pl.col("signal").cast(pl.String), "value")
    table = pl.concat(
        [table, extra.with_columns(person=pl.lit(record.person))], how="diagonal_relaxed"
    )
    return Record.from_table(table, record.people.with_columns(**facts))


def row(record, name):
    return review_settings(record).table.row(by_predicate=pl.col("name") == name, named=True)


def test_right_settings_are_kept():
    table = review_settings(diary()).table
    assert table["factor"].to_list() == [1] * 12
    assert table.filter(setting="carb_ratio")["in_use"].to_list() == [10, 10, 10]
    assert table.filter(setting="basal")["in_use"].to_list() == pytest.approx([0.9] * 8)


def test_too_little_basal_is_raised_and_the_replay_has_fewer_highs():
    night = row(pump_user(basal=0.7), "basal from 00:00")
    assert 1.1 <= night["factor"] <= 1.2
    assert night["highs_lower"] <= night["highs"] <= night["highs_upper"] < 0


def test_too_much_basal_is_cut_first_and_nothing_is_raised():
    table = review_settings(pump_user(basal=1.35)).table
    assert table.filter("first")["setting", "insulin"].rows() == [("basal", "less")]
    assert table.filter("first")["lows"][0] < 0
    assert "more" not in table["insulin"]


@pytest.mark.parametrize("hour", [1, 4, 9, 14, 20])
def test_basal_is_not_raised_in_the_hours_before_a_recent_low(hour):
    record, start = pump_user(basal=0.7), datetime(2026, 1, 18, hour)
    low = (pl.col("signal") == "glucose") & pl.col("time").is_between(
        start, start + timedelta(minutes=25)
    )
    table = record.table.with_columns(value=pl.when(low).then(62.0).otherwise("value"))
    raised = review_settings(replace(record, table=table)).table.filter(
        setting="basal", insulin="more"
    )
    before = {(hour - back) % 24 for back in range(1, 5)}
    assert not any(before & set(range(*hours)) for hours in raised["from_hour", "to_hour"].rows())


def test_the_programmed_value_is_shown_and_one_just_changed_is_left_alone():
    rates = [
        (END - timedelta(14 - day), "scheduled_basal", 0.7 + 0.1 * (day > 11)) for day in range(14)
    ]
    night = row(with_rows(pump_user(basal=0.7), *rates), "basal from 00:00")
    assert (night["programmed"], night["rule"]) == (pytest.approx(0.8), "just_changed")


def test_an_automated_pump_gets_advice_on_carb_ratios_alone():
    table = review_settings(simulate_person(14, seed=1, therapy="automated").record).table
    assert (
        table.filter(pl.col("setting") != "carb_ratio")["rule"].to_list() == ["set_by_the_pump"] * 2
    )


@pytest.mark.parametrize("seed", range(4))
def test_long_acting_advice_is_that_of_advise_basal(seed):
    record = simulate_person(14, seed=seed, therapy="injections", watch=False).record
    dose, now = advise_basal(record).table["dose", "current_dose"].row(0)
    basal = review_settings(record).table.filter(setting="basal")
    assert (basal["factor"] * now).to_list() == pytest.approx([dose] if dose else [])


def test_no_ratio_is_strengthened_while_lows_on_boluses_leave_the_long_acting_dose_open():
    settings = np.outer([0.95, 1.5, 1], np.ones(24))
    user = User((7, 28), "hovorka", "tidy", therapy="injections")
    review = review_settings(user.live(settings, 0)[0])
    assert "A bolus may account for" in review.unanswered["reason"].item()
    ratios = review.table.filter(setting="carb_ratio")
    assert ratios["need"].min() > 20
    assert ratios["factor", "rule"].rows() == [(1, "something_else_first")] * 3


@pytest.mark.parametrize(
    ("rows", "facts", "words"),
    [
        ([(END, "steps", 1.0)], {"pregnant": True}, "pregnancy"),
        ([(END, "ketones", 2.0)], {}, "urgent care"),
        ([(END - timedelta(3), "bolus", 900.0)], {}, "was not read"),
        ([(END - timedelta(3), "premixed", 12.0)], {}, "premixed"),
        ([(END + timedelta(3), "bolus", 2.0)], {}, "stale"),
    ],
)
def test_there_is_no_advice_where_none_is_safe(rows, facts, words):
    review = review_settings(with_rows(pump_user(basal=0.7), *rows, **facts))
    assert review.table.is_empty()
    assert words in review.unanswered["reason"].item()


def test_there_is_no_advice_in_illness():
    record = simulate_person(28, therapy="pump", events=[Event("infection", 24, 4, 2)]).record
    review = review_settings(record)
    assert review.table.is_empty()
    assert "sick-day plan" in review.unanswered["reason"].item()


def test_advice_sees_nothing_after_the_time_of_asking():
    record, day = pump_user(basal=0.7), date(2026, 1, 14)
    asked = review_settings(record, as_of=day).table
    assert asked.height == 12
    assert asked.equals(review_settings(record.between(end=day)).table)


@pytest.mark.parametrize("days", [0, 1, 5])
def test_too_little_data_is_no_answer(days):
    record = pump_user().between(end=date(2026, 1, 4 + days)) if days else sensor_trace([100] * 600)
    review = review_settings(record)
    assert review.table.is_empty()
    assert review.unanswered.height


def test_each_twin_of_a_large_record_is_fitted_once(monkeypatch):
    fitted, fit = [], Twin.fit
    monkeypatch.setattr(Twin, "fit", lambda person: fitted.append(person.person) or fit(person))
    for module in ("twin.model", "analyses.settings.review"):
        monkeypatch.setattr(f"glycause.{module}.MOST_KEPT", 1)
    table = pump_user(basal=1.35).table
    both = pl.concat(table.with_columns(person=pl.lit(name)) for name in "ab")
    assert review_settings(Record.from_table(both)).table.height == 24
    assert fitted == ["a", "b"]


def test_too_few_days_are_refused():
    with pytest.raises(InputError, match="from 7 to 90"):
        review_settings(pump_user(), days=3)


def test_a_basal_rate_of_nothing_is_not_multiplied():
    record = pump_user()
    rate = pl.when(pl.col("signal") == "basal_rate").then(0.0).otherwise("value")
    review = review_settings(replace(record, table=record.table.with_columns(value=rate)))
    assert review.table.is_empty()
    assert "lacks the basal insulin" in review.unanswered["reason"].item()


def test_lows_count_against_a_ratio_on_days_whose_boluses_are_not_logged():
    time, table = pl.col("time"), diary().table
    table = table.filter(pl.col("signal").is_in(["glucose", "basal_rate"]) | (time < at(0)))
    low = (pl.col("signal") == "glucose") & (time > at(24)) & (time.dt.hour() == 10)
    table = table.with_columns(value=pl.when(low).then(60.0).otherwise("value"))
    assert "low on 3 days" in row(replace(diary(), table=table), "breakfast carb ratio")["reason"]


def test_a_ratio_whose_lows_are_treated_back_into_range_is_still_eased():
    time, table = pl.col("time"), pump_user().table
    dinners = table.filter(pl.col("value") >= 30, time.dt.hour() >= 16, signal="carbs")["time"]
    since = [(time - each).dt.total_minutes().is_between(100, 160) for each in dinners]
    low = (pl.col("signal") == "glucose") & pl.any_horizontal(since)
    table = table.with_columns(value=pl.when(low).then(60.0).otherwise("value"))
    dinner = row(replace(pump_user(), table=table), "dinner carb ratio")
    assert (dinner["insulin"], dinner["rule"]) == ("less", "repeated_lows")


def test_a_programmed_ratio_that_was_not_followed_is_not_strengthened():
    record = pump_user(ratio=1.5)
    used = row(record, "breakfast carb ratio")
    assert used["insulin"] == "more"
    ratios = [(END - timedelta(day), "carb_ratio", used["in_use"] / 1.4) for day in range(15)]
    assert row(with_rows(record, *ratios), "breakfast carb ratio")["rule"] == "not_taken"
