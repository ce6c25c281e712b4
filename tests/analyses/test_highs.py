from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import glycause as gc
from glycause.simulate import simulate_cohort
from tests.diary import EVENTFUL, at, diary
from tests.records import record_of, rows, sensor_trace

SNACK = [(21, 120, 2), (23.5, -120, 4)]
MISSED = {"unlogged": SNACK}
LATE = {
    "unlogged": [(21, 140, 1.5), (23, -140, 3)],
    "boluses": [(21.75, 5)],
    "meals": [(21.75, 50)],
}
SMALL = {"unlogged": [(13, 120, 2), (15.5, -120, 2.5)]}
DAWN = {"unlogged": [(0, 75, 9), (8.5, -75, 3)]}
REBOUND = {"unlogged": [(21, -65, 2), (22.75, 110, 1), (25, -110, 3)]}


def first_high(record):
    return gc.explain_highs(record).table.row(0, named=True)


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort(3, 14, seed=5, habits="real")


@pytest.mark.parametrize(
    ("planted", "cause"),
    [
        (MISSED, "missed_bolus"),
        (LATE, "late_bolus"),
        (SMALL, "small_bolus"),
        (DAWN, "basal"),
        (REBOUND, "rebound"),
    ],
)
def test_a_planted_cause_is_named(planted, cause):
    assert first_high(diary(**planted))["cause"] == cause


def test_a_late_bolus_is_told_with_the_rise_and_what_an_earlier_one_would_have_saved():
    high = first_high(diary(**LATE).in_unit("mmol/L"))
    assert at(20.75) <= high["rise"] <= at(21.25)
    assert f"began to rise at {high['rise']:%H:%M}" in high["evidence"]
    assert "5.0 U for 50 g came at 21:45, at 1" in high["evidence"]
    assert 0 < high["minutes_saved"] <= high["minutes"]


def test_a_drift_before_dawn_is_not_taken_for_food():
    assert first_high(diary(unlogged=[(2, 75, 4), (6, -75, 2)]))["cause"] == "basal"


def test_a_rise_out_of_a_low_at_night_is_not_a_missed_bolus():
    night = [(0, -60, 2), (2, 160, 2), (5, -100, 2)]
    assert first_high(diary(unlogged=night))["cause"] == "rebound"


def test_a_logged_meal_with_no_bolus_is_named_though_the_sensor_missed_its_rise():
    record = diary(meals=[(22, 30)], unlogged=[(25, -135, 4)])
    unread = (pl.col("signal") == "glucose") & pl.col("time").is_between(at(22), at(23.5))
    high = first_high(replace(record, table=record.table.remove(unread)))
    assert high["cause"] == "missed_bolus"
    assert "gap in the readings. 30 g at 22:00 was logged, with no bolus." in high["evidence"]


def test_a_pump_that_stopped_is_a_failure_of_delivery():
    stopped = rows("basal_rate", [0, 0.9], step=180, at=EVENTFUL + 60)
    high = first_high(diary(unlogged=[(2, 110, 4), (5.5, -110, 2)], extra=[stopped]))
    assert high["cause"] == "delivery"
    assert "The pump gave nothing for" in high["evidence"]


def test_a_bolus_is_not_missed_where_a_pens_log_often_lacks_one():
    record = diary(**MISSED, without=["basal_rate"], therapy="injections")
    assert first_high(record)["cause"] == "missed_bolus"
    unlogged = (pl.col("signal") == "bolus") & (pl.col("time").dt.hour() != 18)
    high = first_high(replace(record, table=record.table.remove(unlogged)))
    assert high["cause"] == "meal"
    assert "cannot say whether one was missed" in high["evidence"]


@pytest.mark.parametrize("facts", [{}, {"diabetes": "type2", "therapy": "none"}])
def test_glucose_alone_says_nothing_of_boluses(facts):
    high = first_high(diary(**MISSED, without=["bolus", "carbs", "basal_rate"], **facts))
    assert (high["cause"], high["basis"]) == ("meal", "glucose")
    assert "bolus" not in high["evidence"]


def test_somebody_on_premixed_insulin_alone_gets_a_cause():
    mixed = rows("premixed", [20] * 14, step=1440, at=8 * 60)
    assert first_high(diary(**MISSED, without=["bolus"], extra=[mixed]))["cause"] == "meal"


def test_a_high_that_only_dipped_keeps_its_cause():
    glucose = np.interp(
        range(0, 1000, 5), [720, 780, 840, 870, 900, 990], [110, 220, 170, 170, 195, 120]
    )
    first, second = gc.explain_highs(sensor_trace(glucose.round())).table.to_dicts()
    assert first["cause"] == second["cause"] == "meal"
    assert f"goes on from the high of {first['start']:%H:%M}" in second["evidence"]
    assert second["evidence"].endswith(first["evidence"])


def test_a_bolus_that_a_low_followed_is_not_called_too_small():
    high = first_high(diary(unlogged=[(13, 130, 0.6), (13.7, -230, 0.8)]))
    assert high["cause"] == "spike"
    assert "A low followed" in high["evidence"]
    assert "larger" not in high["evidence"]


def logged_trace(course, *entries):
    """From (hour, mg/dL) points and (hour, units, grams) entries, on the eventful day."""
    hours, levels = zip(*course, strict=True)
    record = diary([(h, u) for h, u, _ in entries], [(h, g) for h, _, g in entries])
    hour = (record.table["time"] - at(0)).dt.total_minutes().to_numpy() / 60
    drawn = (pl.col("signal") == "glucose") & pl.col("time").is_between(at(hours[0]), at(hours[-1]))
    value = pl.when(drawn).then(pl.Series(np.interp(hour, hours, levels))).otherwise("value")
    return replace(record, table=record.table.with_columns(value=value))


def test_a_bolus_is_told_with_its_own_grams_alone():
    high = first_high(diary([(18.5, 0.5)], [(18.5, 5)], unlogged=[(23, 120, 1.5), (25, -120, 3)]))
    assert "0.5 U for 5 g at 18:30" in high["evidence"]


def test_a_high_belongs_to_the_meal_that_its_rise_followed():
    course = [(18, 120), (20, 45), (20.5, 125), (22, 128), (23.5, 200), (24, 200), (26, 120)]
    high = first_high(logged_trace(course, (22, 6, 80)))
    assert high["cause"] == "small_bolus"
    assert high["evidence"].startswith("6.0 U for 80 g at 22:00")


def test_a_drift_before_a_meal_does_not_make_its_bolus_late():
    high = first_high(logged_trace([(6, 105), (8, 150), (8.75, 195), (9.5, 190), (11, 120)]))
    assert high["cause"] == "small_bolus"
    assert high["rise"] >= at(7.75)


def test_a_short_delay_that_cost_nothing_is_no_late_bolus():
    course = [(20, 90), (21.4, 78), (22.25, 135), (22.75, 140), (24, 240), (25, 220), (27, 120)]
    assert first_high(logged_trace(course, (21.75, 3, 13)))["cause"] == "small_bolus"


def test_a_meals_first_bolus_is_the_late_one_and_the_next_is_told_too():
    course = [(20, 90), (21, 90), (21.75, 230), (22.5, 200), (24, 120)]
    high = first_high(logged_trace(course, (21.35, 6, 40), (21.55, 3, 0)))
    assert "6.0 U for 40 g came at 21:21" in high["evidence"]
    assert "Also logged: 3.0 U at 21:33." in high["evidence"]


def test_a_rise_in_hard_exercise_is_no_missed_bolus():
    run = rows("exercise", [8], at=EVENTFUL + 20 * 60 + 45, minutes=60.0)
    high = first_high(diary(**MISSED, extra=[run]))
    assert (high["cause"], high["minutes_saved"]) == ("unclear", None)
    assert "began in hard exercise" in high["evidence"]


def test_a_stopped_pump_is_named_though_the_sensor_missed_the_rise():
    stopped = rows("basal_rate", [0.9, 0, 0.9], step=180)
    high = first_high(record_of(rows("glucose", [300] * 12, at=300), stopped))
    assert high["cause"] == "delivery"
    assert "The pump gave nothing for" in high["evidence"]


def test_long_acting_insulin_that_runs_out_is_no_pause_of_a_pump():
    doses = [rows("long_acting", [20], at=minute) for minute in range(0, 14 * 1440, 2100)]
    high = rows("glucose", ([150] * 30 + [220] * 18) * 84)
    evidence = gc.explain_highs(record_of(high, *doses)).table["evidence"]
    assert len(evidence) > 50
    assert not evidence.str.contains("pump").any()


def test_basal_that_is_not_logged_is_called_assumed():
    doses = [rows("long_acting", [20], at=day * 1440) for day in (0, 1, 2, 7, 13)]
    high = first_high(diary(**DAWN, without=["basal_rate"], extra=doses, therapy="injections"))
    assert "so the usual is assumed" in high["evidence"]


def test_a_bolus_in_a_low_is_not_surely_too_small():
    course = [(20, 100), (21, 62), (21.3, 62), (23, 200), (25, 220), (27, 120)]
    high = first_high(logged_trace(course, (21.25, 3, 80)))
    assert high["cause"] == "rebound" or high["confidence"] <= 0.5
    assert high["minutes_saved"] is None
    assert "62 mg/dL at 21:" in high["evidence"]


def test_a_slow_climb_at_night_is_not_food():
    course = [(-1, 125), (0.75, 135), (2.5, 181), (3, 195), (4, 260), (5, 270), (7.5, 120)]
    assert first_high(logged_trace(course))["cause"] in ("basal", "unclear")


def test_a_rise_out_of_a_leap_of_the_sensor_is_no_rebound():
    high = first_high(sensor_trace([140] * 60 + [40, 70, 100, 130, 160] + [200] * 12))
    assert high["cause"] == "unclear"
    assert "faster than insulin acts" in high["evidence"]


def test_a_gap_in_a_long_high_is_no_new_rise():
    trace = sensor_trace([250] * 30 + [None] * 12 + [350] * 12)
    assert "only a gap in the readings" in gc.explain_highs(trace).table["evidence"][-1]


def test_a_long_acting_dose_that_was_just_taken_is_not_called_missed():
    minutes = [day * 1440 + (20 if day == 10 else 8) * 60 for day in range(14)]
    doses = [rows("long_acting", [20], at=minute) for minute in minutes]
    stubborn = [(22, 200, 3), (34, -200, 3)]
    record = diary(unlogged=stubborn, without=["basal_rate"], extra=doses, therapy="injections")
    assert "missed long-acting" not in first_high(record)["evidence"]


def test_a_rise_out_of_hours_at_the_sensors_floor_is_a_rebound():
    glucose = np.interp(range(0, 500, 5), [0, 240, 330, 500], [40, 40, 200, 190])
    assert first_high(sensor_trace(glucose.round()))["cause"] == "rebound"


def test_a_high_with_no_trace_before_it_is_unclear():
    assert first_high(sensor_trace([250] * 12))["cause"] == "unclear"


def test_every_high_is_listed_whatever_the_batch_or_period(cohort):
    whole, episodes = gc.explain_highs(cohort).table, gc.find_episodes(cohort).table
    assert whole["start"].to_list() == episodes.filter(kind="high")["start"].to_list()
    assert_frame_equal(whole, gc.map_cohort(gc.explain_highs, cohort, batch_people=1).table)
    period = gc.explain_highs(cohort, start="2026-01-08", end="2026-01-12").table
    assert_frame_equal(period, whole.filter(pl.col("start").dt.day().is_between(8, 12)))


def test_the_log_bears_out_every_cause(cohort):
    table = gc.explain_highs(cohort).table.remove(pl.col("evidence").str.contains("goes on from"))
    assert table["cause"].n_unique() > 4
    for high in table.to_dicts():
        log = cohort.only(high["person"]).table
        minutes = (log["time"] - high["rise"]).dt.total_minutes()
        meals = log.filter(pl.col("value") >= 10, signal="carbs")["time"].implode()
        with_meal = minutes.filter((log["signal"] == "bolus") & log["time"].is_in(meals))
        any_size = minutes.filter(log["signal"] == "bolus")
        lowest = log.filter(minutes.is_between(-185, 240), signal="glucose")["value"].min()
        assert {
            "missed_bolus": "with no bolus" in high["evidence"]
            or not with_meal.is_between(-45, 10).any(),
            "late_bolus": any_size.is_between(-90, 330).any(),
            "small_bolus": any_size.is_between(-240, 270).any(),
            "rebound": lowest < 95,
        }.get(high["cause"], True), high


def test_someone_without_a_sensor_gets_no_answer():
    result = gc.explain_highs(record_of(rows("bolus", [2])))
    assert (result.table.height, result.unanswered.height) == (0, 1)


@settings(max_examples=30)
@given(
    st.lists(st.none() | st.sampled_from([40, 120, 190, 250, 400]), min_size=1, max_size=60),
    st.lists(
        st.tuples(
            st.sampled_from(["bolus", "bolus", "carbs", "long_acting", "premixed", "basal_rate"]),
            st.sampled_from([0, 1, 20]),
            st.integers(-500, 1000),
        ),
        max_size=6,
    ),
)
def test_any_record_gives_a_confidence_and_evidence(glucose, entries):
    logs = [rows(signal, [amount], at=minute) for signal, amount, minute in entries]
    table = gc.explain_highs(record_of(rows("glucose", [100, *glucose], step=15), *logs)).table
    assert table["confidence"].is_between(0, 1).all()
    assert not table["evidence"].str.contains(r"(?i)\b(nan|inf)\b").any()


def test_a_bolus_that_brought_glucose_back_by_itself_is_not_called_too_small():
    high = first_high(logged_trace([(21, 120), (22, 200), (22.3, 200), (24, 85)], (21, 5, 50)))
    assert "85 mg/dL at 00:00, so the dose was large enough" in high["evidence"]
    assert "larger bolus" not in high["evidence"]
    assert high["cause"] == "spike"


def test_a_late_bolus_is_not_moved_onto_the_one_before():
    course = [(18, 120), (19, 95), (20.5, 185), (21, 200), (23, 110)]
    high = first_high(logged_trace(course, (20.25, 8, 80)))
    assert (high["cause"], high["minutes_saved"]) == ("late_bolus", None)


def test_a_bolus_at_night_with_no_food_is_a_correction_and_not_late():
    record = diary([(2.5, 5)], unlogged=[(1.5, 140, 2), (5, 85, 3)])
    assert first_high(record)["cause"] != "late_bolus"


def test_food_after_a_low_is_no_missed_bolus_even_at_a_mealtime():
    course = [(19, 120), (20, 55), (20.3, 55), (22.5, 340), (27, 120)]
    assert first_high(logged_trace(course))["cause"] == "rebound"


def test_a_high_with_a_meal_of_its_own_does_not_go_on_from_the_last():
    course = [(20, 120), (21.5, 240), (23, 170), (23.5, 172), (24.2, 198), (26, 195), (27, 120)]
    _, second = gc.explain_highs(logged_trace(course, (23, 3, 30))).table.to_dicts()
    assert "goes on" not in second["evidence"]
    assert "3.0 U for 30 g at 23:00" in second["evidence"]


def test_a_rise_after_a_plateau_begins_where_that_ends():
    course = [(19.5, 90), (20.2, 150), (22, 150), (23.5, 205), (24, 205), (26, 120)]
    assert at(21.75) <= first_high(logged_trace(course))["rise"] <= at(22.25)


def test_a_card_tells_of_a_later_peak_and_of_the_low_that_followed():
    course = [(20, 120), (21, 200), (23, 210), (24, 300), (26, 170), (27, 55), (28, 120)]
    evidence = first_high(logged_trace(course))["evidence"]
    assert "It went on to 300 mg/dL. A low followed: 55 mg/dL at 03:00." in evidence


def test_a_high_of_days_at_the_sensors_limit_is_a_danger_and_not_surely_one_meals():
    record = sensor_trace([120] * 144 + [150, 200, 260, 330] + [400] * 400 + [120] * 20)
    high = first_high(record)
    assert "400 mg/dL or more" in high["evidence"]
    assert high["confidence"] <= 0.5
    assert gc.find_patterns(record).dangers["danger"].to_list() == ["long_high"]


def test_no_replay_is_quoted_from_too_few_days_for_a_twin():
    high = first_high(diary(**LATE).between(at(0), at(36)))
    assert (high["cause"], high["minutes_saved"]) == ("late_bolus", None)


def test_no_more_insulin_is_suggested_for_a_high_that_a_low_followed():
    course = [(21, 120), (22, 260), (23, 260), (24, 170), (25.5, 60), (26.5, 120)]
    assert first_high(logged_trace(course))["minutes_saved"] is None


def test_a_meals_main_bolus_is_named_and_not_its_last_top_up():
    course = [(20.5, 120), (22, 125), (23, 220), (25, 220), (27, 120)]
    high = first_high(logged_trace(course, (20.9, 6, 70), (21.5, 0.3, 10)))
    assert high["evidence"].startswith("6.0 U for 70 g at 20:54")


def test_a_meal_whose_bolus_came_within_the_hour_is_not_without_one():
    record = diary([(22, 6)], [(21, 60)], unlogged=[(21, 40, 1), (24, -40, 2)])
    assert first_high(record)["cause"] == "late_bolus"


def test_a_pump_that_logs_nothing_for_hours_has_missed_no_bolus():
    record = diary(
        unlogged=[(14, 120, 2), (16.5, -120, 3)], without=["basal_rate"], therapy="automated"
    )
    silent = pl.col("time").is_between(at(6), at(24)) & (pl.col("signal") != "glucose")
    assert first_high(replace(record, table=record.table.remove(silent)))["cause"] == "meal"


def test_an_overdue_long_acting_dose_is_told_whatever_the_cause():
    doses = [rows("long_acting", [20], at=day * 1440 + 480) for day in range(14) if day != 10]
    record = diary(**MISSED, without=["basal_rate"], extra=doses, therapy="injections")
    assert "long-acting dose in the log was 38 hours before" in first_high(record)["evidence"]


def test_a_mild_high_is_no_ground_for_a_larger_bolus():
    course = [(21, 130), (22, 190), (23, 190), (24, 150), (26, 150), (27, 120)]
    high = first_high(logged_trace(course, (21, 5, 50)))
    assert high["cause"] == "small_bolus"
    assert "larger" not in high["evidence"]
