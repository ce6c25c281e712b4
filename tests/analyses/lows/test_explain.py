import re
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import glycause as gc
from glycause.analyses.lows import explain_lows, recurring_patterns
from glycause.analyses.lows.causes import INSULIN_CAUSES
from glycause.simulate import simulate_cohort
from glycause.twin import Twin
from tests.diary import (
    DOUBLE_LUNCH_BOLUS,
    EVENTFUL,
    LATE_CORRECTION,
    MORNING_RUN,
    NIGHT_DRIFT,
    PRESSED,
    at,
    diary,
)
from tests.records import START, record_of, rows, sensor_trace

LOGS = ("bolus", "carbs", "basal_rate", "mets")


def only_low(record, **options):
    [row] = explain_lows(record, **options).table.to_dicts()
    return row


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort(4, 21, seed=5)


@pytest.mark.parametrize(
    ("planted", "cause"),
    [
        (LATE_CORRECTION, "correction"),
        (DOUBLE_LUNCH_BOLUS, "meal"),
        (NIGHT_DRIFT, "basal"),
        (MORNING_RUN, "exercise"),
        (PRESSED, "artefact"),
    ],
)
def test_a_planted_cause_is_named(planted, cause):
    assert only_low(diary(**planted))["cause"] == cause


def test_a_fall_is_told_from_its_peak():
    low = only_low(diary(unlogged=[(0, 80, 1), (1, -150, 6)]))
    assert re.search(r"Glucose fell from 20[0-4] mg/dL at 01:[012]\d\.", low["evidence"])


def test_the_evidence_gives_the_dose_in_the_unit_shown():
    low = only_low(diary(**LATE_CORRECTION).in_unit("mmol/L"))
    assert low["evidence"].startswith("4.0 U at 23:40 with no meal logged, at 12.")
    assert f"U had acted by {low['start']:%H:%M}" in low["evidence"]


def test_the_effects_add_up_to_the_fall_and_a_correction_stands_out_from_other_nights():
    result = explain_lows(diary(**LATE_CORRECTION))
    [effects] = result.effects.to_dicts()
    parts = ("meal_bolus", "other_bolus", "automated", "basal", "carbs", "activity", "unexplained")
    assert sum(effects[part] for part in parts) == pytest.approx(effects["change"])
    beyond = {part: effects[part] - effects[f"usual_{part}"] for part in parts[:-1]}
    assert beyond["other_bolus"] == min(beyond.values()) < -50
    assert effects["usual_other_bolus"] == pytest.approx(0, abs=1)
    [entry] = result.entries.filter(input="other_bolus").to_dicts()
    assert (entry["time"], entry["amount"]) == (at(23 + 2 / 3), 4.0)


def test_a_drop_too_steep_for_insulin_is_the_sensors_even_by_day_after_a_bolus():
    low = only_low(diary(unlogged=[(14, -95, 0.1), (14.5, 95, 0.1)]))
    assert (low["cause"], low["confidence"]) == ("artefact", 0.7)
    assert "faster than insulin acts. Treat it as a real low" in low["evidence"]


def test_a_bolus_over_five_hours_old_is_not_blamed():
    low = only_low(diary(boluses=[(18, 0.5)], unlogged=[(22, -45, 2.5)]))
    assert at(23) < low["start"] < at(24)
    assert low["cause"] not in ("meal", "correction")


def test_a_bolus_at_night_that_is_mostly_for_a_high_is_a_correction_despite_a_snack():
    planted = LATE_CORRECTION | {"meals": [(23 + 2 / 3, 10)], "boluses": [(23 + 2 / 3, 5.0)]}
    assert only_low(diary(**planted))["cause"] == "correction"


def test_no_twin_is_fitted_for_a_period_without_lows(monkeypatch):
    monkeypatch.setattr(Twin, "fit", None)
    assert explain_lows(diary(**LATE_CORRECTION), end=at(0)).table.is_empty()


def test_an_automatic_bolus_is_not_a_correction():
    record = diary(**LATE_CORRECTION, therapy="automated")
    signal = pl.when(pl.col("time") == at(23 + 2 / 3), signal="bolus").then(pl.lit("auto_bolus"))
    table = record.table.with_columns(signal=signal.otherwise("signal"))
    assert only_low(replace(record, table=table))["cause"] == "automated"


def test_an_unlogged_day_is_judged_by_shape_and_is_no_evidence_for_basal():
    record = diary(**DOUBLE_LUNCH_BOLUS)
    forgotten = pl.col("signal").is_in(["bolus", "carbs"]) & pl.col("time").is_between(
        at(4), at(28)
    )
    low = only_low(replace(record, table=record.table.filter(~forgotten)))
    assert low["basis"] == "glucose"
    assert low["p_basal"] == pytest.approx(only_low(record, glucose_only=True)["p_basal"])
    assert "no full log of boluses" in low["evidence"]


def test_food_taken_to_treat_a_low_does_not_make_a_correction_a_meal_bolus():
    glucose = rows("glucose", [140] * 80 + [120, 100, 80, 66, 60, 58, 62, 75] + [100] * 20)
    record = record_of(glucose, rows("bolus", [3], at=390), rows("carbs", [20], at=425))
    assert explain_lows(record).entries["input"].to_list() == ["other_bolus"]


def test_a_bolus_without_an_amount_is_not_given_one():
    record = diary(**LATE_CORRECTION)
    value = pl.when(pl.col("signal") != "bolus").then("value")
    assert (
        "4.0 U" not in only_low(replace(record, table=record.table.with_columns(value)))["evidence"]
    )


@pytest.mark.parametrize("facts", [{"therapy": "none"}, {"diabetes": "none"}])
@pytest.mark.parametrize("method", ["default", "paper"])
def test_no_insulin_cause_is_named_for_someone_who_takes_none(facts, method):
    low = only_low(diary(**DOUBLE_LUNCH_BOLUS, without=LOGS, **facts), method=method)
    assert low["cause"] == "unclear"
    assert low["p_basal"] + low["p_correction"] + low["p_meal"] == pytest.approx(1)


def test_the_cause_is_conditional_only_where_insulin_use_is_unknown():
    for facts, hedged in (
        ({}, True),
        ({"diabetes": "type2"}, True),
        ({"diabetes": "type1"}, False),
    ):
        low = only_low(diary(**NIGHT_DRIFT, without=LOGS, **facts))
        assert low["cause"] in INSULIN_CAUSES
        assert ("if you take insulin" in low["evidence"]) == hedged


def test_a_meter_overrules_the_shape_both_ways():
    start = only_low(diary(**PRESSED))["start"]
    minute = (start - START) // timedelta(minutes=1)
    assert (
        only_low(diary(**PRESSED, extra=[rows("fingerstick", [55], at=minute + 20)]))["cause"]
        != "artefact"
    )
    low = only_low(diary(**PRESSED, extra=[rows("fingerstick", [118], at=minute + 5)]))
    assert (low["cause"], low["basis"]) == ("artefact", "meter")


@pytest.mark.parametrize(
    ("signal", "hours"), [("carbs", 3.6), ("bolus", 2.2), ("other_insulin", 2.2)]
)
def test_a_steep_low_that_was_treated_or_followed_a_dose_is_no_artefact(signal, hours):
    entry = rows(signal, [4], at=EVENTFUL + round(60 * hours))
    assert only_low(diary(**PRESSED, extra=[entry]))["cause"] != "artefact"


def test_a_suspected_artefact_is_to_be_treated_as_real():
    low = only_low(diary(**PRESSED))
    assert low["confidence"] <= 0.7
    assert "Treat it as a real low" in low["evidence"]


@pytest.mark.parametrize("signal", ["other_insulin", "premixed"])
def test_basal_is_not_blamed_after_a_dose_of_unknown_action(signal):
    low = only_low(diary(**NIGHT_DRIFT, extra=[rows(signal, [3], at=EVENTFUL + 30)]))
    assert low["cause"] != "basal"
    assert "at 00:30 may have played a part" in low["evidence"]


def test_a_lone_bolus_at_a_level_high_is_a_correction_even_where_meals_are_not_logged():
    glucose = np.interp(
        range(0, 1440, 5), [600, 720, 830, 975, 1000, 1080], [120, *[250] * 2, 68, 55, 120]
    )
    record = record_of(rows("glucose", glucose.round()), rows("bolus", [4], at=820))
    assert only_low(record)["cause"] == "correction"


def test_a_meal_bolus_without_a_logged_meal_is_never_sure():
    low = only_low(diary(**DOUBLE_LUNCH_BOLUS, without=["carbs"]))
    assert low["cause"] == "meal"
    assert low["confidence"] <= 0.7


def test_a_bolus_that_had_not_acted_is_no_evidence():
    minute = (only_low(diary(**NIGHT_DRIFT))["start"] - START) // timedelta(minutes=1)
    low = only_low(diary(**NIGHT_DRIFT, extra=[rows("bolus", [3], at=minute - 5)]))
    assert "0.0 U" not in low["evidence"]


def test_a_climb_after_the_peak_is_not_denied():
    glucose = np.interp(
        range(0, 420, 5), [0, 150, 240, 360, 390, 420], [260, 100, 180, 68, 55, 120]
    )
    assert "rose from" in only_low(sensor_trace(glucose.round()))["evidence"]


def test_a_marked_low_is_an_artefact_and_stays_listed():
    record = diary(**NIGHT_DRIFT)
    low = only_low(record, artefacts=[only_low(record)["start"]])
    assert (low["cause"], low["basis"], low["contributing"]) == ("artefact", "user", [])
    assert "You marked" in low["evidence"]


def test_a_plunge_with_no_bolus_logged_is_not_blamed_on_basal_with_confidence():
    low = only_low(diary(unlogged=[(-4, 170, 2), (1, -235, 4)]))
    assert low["basis"] == "glucose"
    assert "a dose may be missing" in low["evidence"]


def test_exercise_is_never_a_sure_cause_when_boluses_are_not_logged():
    assert only_low(diary(workout=15.5))["confidence"] > 0.8
    low = only_low(diary(workout=15.5, without=["bolus", "carbs"]))
    assert (low["cause"], low["confidence"]) == ("exercise", 0.7)


def test_exercise_is_not_named_just_after_a_meal_whose_bolus_is_unknown():
    meal = rows("carbs", [62], at=EVENTFUL + 15 * 60)
    low = only_low(diary(workout=15.5, without=["bolus"], extra=[meal]))
    assert low["cause"] != "exercise"
    assert "62 g at 15:00 was logged." in low["evidence"]


def test_raised_basal_is_not_named_where_a_bolus_was_acting_more():
    raised = rows("basal_rate", [1.3, 0.9], step=360, at=EVENTFUL + 14 * 60)
    low = only_low(diary(unlogged=[(17, -75, 4)], extra=[raised]))
    assert "basal" not in [low["cause"], *low["contributing"]]


def test_a_leap_into_a_gap_is_the_sensors():
    low = only_low(sensor_trace([114] * 80 + [73, 48, 55, 60, None, None, 82, 85, 90, 95]))
    assert low["cause"] == "artefact"


def test_the_way_out_of_a_severe_low_is_no_sign_of_a_meal():
    hours = [0, 9, 11, 12, 13, 15.5, 16, 17]
    glucose = np.interp(np.arange(0, 18, 0.25), hours, [120, 120, 40, 40, 139, 68, 62, 120])
    assert explain_lows(sensor_trace(glucose.round(), step=15)).table["cause"][-1] != "meal"


def test_a_daily_step_count_is_not_a_workout():
    steps = rows("steps", [9000] * 14, step=1440, at=EVENTFUL % 1440 + 60)
    assert only_low(diary(**NIGHT_DRIFT, without=["mets"], extra=[steps]))["cause"] == "basal"


def test_a_low_with_no_trace_before_it_is_unclear():
    low = only_low(sensor_trace([90, 65, 60, 62, 80, 85, 90]))
    assert (low["cause"], low["p_meal"]) == ("unclear", pytest.approx(1 / 3))


def test_the_papers_events_are_any_quarter_hour_under_three_and_a_half():
    record = sensor_trace([100, 66, 65, 64, 100, 60, 100, 100, 62, 55, 100], step=15)
    table = explain_lows(record, events="paper").table
    assert table.select("minutes", "nadir").rows() == [(15, 60), (30, 55)]
    assert explain_lows(sensor_trace([100, 100]), events="paper").table.is_empty()


def test_every_low_is_listed_whatever_the_batch(cohort):
    whole = explain_lows(cohort)
    assert (
        whole.table["start"].to_list()
        == gc.find_episodes(cohort).table.filter(kind="low")["start"].to_list()
    )
    assert_frame_equal(whole.table, gc.map_cohort(explain_lows, cohort, batch_people=1).table)


def test_a_low_judged_by_shape_still_lists_its_boluses():
    glucose = np.interp(range(0, 600, 5), [300, 400, 480, 520, 560], [190, 240, 55, 55, 120])
    record = record_of(rows("glucose", glucose.round()), rows("bolus", [1], at=170))
    assert "Boluses before: 1.0 U at 02:50." in only_low(record)["evidence"]
    assert "1.0 U" not in only_low(record, glucose_only=True)["evidence"]


def test_a_rise_of_six_hours_before_is_no_sign_of_a_meal_bolus():
    hours = [11.25, 12.5, 14.5, 16, 17.25, 17.75, 18.5]
    glucose = np.interp(np.arange(0, 20, 0.25), hours, [130, 216, 135, 148, 58, 58, 110])
    assert only_low(sensor_trace(glucose.round(), step=15))["cause"] != "meal"


def test_glucose_only_ignores_every_log(cohort):
    bare = replace(cohort, table=cohort.table.filter(signal="glucose"))
    assert_frame_equal(explain_lows(cohort, glucose_only=True).table, explain_lows(bare).table)


def test_the_evidence_holds_what_the_cause_needs_and_every_bolus(cohort):
    result = explain_lows(cohort)
    from_logs = result.table.filter(pl.col("cause").is_in(INSULIN_CAUSES), basis="logs")
    assert from_logs["cause"].n_unique() > 2
    for low in from_logs.to_dicts():
        boluses = result.entries.filter(
            pl.col("input") != "carbs", person=low["person"], start=low["start"]
        )
        if blamed := {"meal": "meal_bolus", "correction": "other_bolus"}.get(low["cause"]):
            times = boluses.filter(input=blamed)["time"]
            assert any(f"at {time:%H:%M}" in low["evidence"].split(";")[0] for time in times)
        if low["cause"] == "basal":
            assert "basal" in low["evidence"]
        if boluses.height <= 6:
            assert all(f"{time:%H:%M}" in low["evidence"] for time in boluses["time"])


def test_a_plunge_after_a_large_bolus_is_not_basal():
    low = only_low(diary(boluses=[(22, 15)], unlogged=[(20, 95, 2)]))
    assert (low["cause"], low["contributing"]) == ("correction", [])


def test_a_period_lists_fewer_lows_with_the_same_verdicts(cohort):
    later = explain_lows(cohort).table.filter(pl.col("start").dt.day() >= 15)
    assert_frame_equal(explain_lows(cohort, start="2026-01-15").table, later)


def test_someone_without_a_sensor_gets_no_answer():
    result = explain_lows(record_of(rows("bolus", [2])))
    assert (result.table.height, result.unanswered.height) == (0, 1)


@pytest.mark.parametrize("option", ["method", "events"])
def test_an_unknown_option_is_refused(option):
    with pytest.raises(gc.InputError, match=f"{option} is 'best'"):
        explain_lows(sensor_trace([100]), **{option: "best"})


def test_a_pattern_needs_three_lows_of_one_cause_in_one_part_of_the_day():
    one = explain_lows(diary(**LATE_CORRECTION))
    causes = ["correction"] * 7 + ["basal"] * 2
    many = replace(
        one, table=pl.concat([one.table] * 9).with_columns(cause=pl.Series(causes), confidence=0.9)
    )
    assert recurring_patterns(many)["text"].to_list() == [
        "7 of 9 night lows followed a late correction."
    ]
    assert recurring_patterns(one).is_empty()


@settings(max_examples=25)
@given(
    st.lists(st.none() | st.sampled_from([40, 60, 65, 120, 400]), min_size=1, max_size=40),
    st.lists(
        st.tuples(
            st.sampled_from(
                ["bolus", "carbs", "long_acting", "auto_bolus", "basal_rate", "steps", "exercise"]
            ),
            st.sampled_from([0, 1, 20]),
            st.integers(-2000, 2000),
        ),
        max_size=6,
    ),
)
def test_any_record_gives_probabilities_and_evidence(glucose, entries):
    logs = [rows(signal, [amount], at=minute) for signal, amount, minute in entries]
    table = explain_lows(record_of(rows("glucose", [100, *glucose], step=15), *logs)).table
    assert np.allclose(table["p_basal"] + table["p_correction"] + table["p_meal"], 1)
    assert table["confidence"].is_between(0, 1).all()
    assert not table["evidence"].str.contains(r"(?i)\b(nan|inf)\b").any()


def test_a_night_low_after_a_plunge_from_very_high_is_not_put_down_to_basal():
    hours = np.arange(0, 36, 0.25)
    trace = np.interp(
        hours, [0, 18, 21, 23.75, 25.5, 29.25, 30.5, 32], [140, 140, 300, 310, 150, 68, 55, 130]
    )
    assert only_low(sensor_trace(trace.tolist(), step=15))["cause"] != "basal"


def test_a_usual_dose_at_a_usual_time_is_for_food_where_none_is_logged():
    record = diary([(13.1, 2)], unlogged=[(10.5, 90, 1.5), (13.5, -70, 2)], without=["carbs"])
    assert only_low(record)["cause"] == "meal"


def test_a_second_long_acting_dose_is_told():
    doses = [rows("long_acting", [20], at=day * 1440 + 21 * 60) for day in range(14)]
    extra = [*doses, rows("long_acting", [20], at=EVENTFUL + 15)]
    low = only_low(diary(**NIGHT_DRIFT, without=["basal_rate"], extra=extra, therapy="injections"))
    assert "20 U at 21:00 and 20 U at 00:15, against a usual 20 U" in low["evidence"]


def test_a_bolus_of_over_six_hours_ago_is_still_told():
    assert (
        "The last bolus was 5.0 U for 50 g at 18:00" in only_low(diary(**NIGHT_DRIFT))["evidence"]
    )


def test_an_easy_walk_is_told_by_its_steps():
    walk = rows("steps", [300] * 12, at=EVENTFUL + 13 * 60, minutes=5.0)
    assert "3,600 steps" in only_low(diary(**DOUBLE_LUNCH_BOLUS, extra=[walk]))["evidence"]


def test_basal_is_not_named_for_a_low_with_no_readings_before_it():
    record = diary(**NIGHT_DRIFT)
    start = only_low(record)["start"]
    unread = pl.col("time").is_between(start - timedelta(hours=7), start, closed="left")
    table = record.table.remove(unread, signal="glucose")
    assert only_low(replace(record, table=table))["cause"] == "unclear"
