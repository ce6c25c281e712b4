from dataclasses import replace
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from glycause import InputError, Record, detect_illness
from glycause.analyses.illness import advance
from glycause.simulate import Event, simulate_cohort, simulate_person
from glycause.studies.illness import add_rise, alarm_rate, infect
from tests.records import record_of, rows, sensor_trace

FIRST = datetime(2026, 1, 5)
ONSET = FIRST + timedelta(days=20, hours=9)
moments = st.integers(60, 30 * 1440).map(lambda minutes: FIRST + timedelta(minutes=minutes))


@pytest.fixture(scope="module")
def healthy():
    return simulate_cohort(12, 25, seed=5)


@pytest.fixture(scope="module")
def ill():
    return simulate_cohort(2, 30, seed=1, therapy="automated", events=[Event("infection", 18, 4)])


def alarmed(record):
    """How many people have an alarm that starts after the onset."""
    return detect_illness(record).table.filter(pl.col("start") > ONSET)["person"].n_unique()


def with_event(kind, days, **options):
    return simulate_cohort(12, 25, seed=5, events=[Event(kind, 20.4, days)], **options)


def test_healthy_people_seldom_alarm():
    # Virtual people do forget doses, which adds to the rate that was asked for.
    cost = alarm_rate(detect_illness(simulate_cohort(30, 120, interval=15, watch=False)))
    assert cost.alarms_a_year < 8
    assert cost.percent_of_time < 5


def test_the_test_infection_is_found(healthy):
    assert alarmed(infect(healthy, ONSET)) >= 11


def test_a_lasting_rise_in_glucose_alone_is_found(healthy):
    assert alarmed(add_rise(healthy, ONSET, rate=0.2, height=72, hours=96)) >= 10


def test_a_change_that_lasts_becomes_usual():
    record = simulate_person(50, seed=2, watch=False).record
    result = detect_illness(add_rise(record, ONSET, rate=1, height=70, hours=9999))
    alarms = result.table
    assert "does not mean recovery" in result.caveats[-1]
    assert ONSET < alarms["start"][0] < ONSET + timedelta(days=3)
    assert ONSET + timedelta(days=4) < alarms["end"].max() < ONSET + timedelta(days=20)


def test_very_high_glucose_never_becomes_usual_and_is_shown_at_its_height():
    result = detect_illness(sensor_trace([150] * 20 * 96 + [390] * 40 * 96, step=15))
    assert result.table["end"].to_list() == [None]
    assert result.signs["value"][-1] == pytest.approx(390, rel=0.02)


def test_a_watch_that_is_stuck_at_one_heart_rate_counts_as_not_worn(healthy):
    stuck = (pl.col("signal") == "heart_rate") & (pl.col("time") > ONSET)
    table = healthy.table.with_columns(value=pl.when(stuck).then(95).otherwise("value"))
    judged = detect_illness(replace(healthy, table=table)).signs.filter(sign="heart_rate")["time"]
    assert ONSET - timedelta(days=1) < judged.max() < ONSET + timedelta(days=1)


def test_filled_in_readings_are_not_judged():
    filled = rows("glucose", [300] * 5 * 96, step=15, at=20 * 1440, flag="interpolated")
    result = detect_illness(record_of(rows("glucose", [150] * 20 * 96, step=15), filled))
    assert result.table.is_empty()
    assert "worn in fewer" in result.unanswered["reason"].item()


def test_the_evidence_mentions_a_feast_that_came_with_a_sharp_rise():
    glucose = rows("glucose", [130] * 20 * 96 + [350] * 96, step=15)
    meals = rows("carbs", [50] * 57 + [100] * 6, step=480, at=30)
    evidence = detect_illness(record_of(glucose, meals)).table["evidence"].item()
    assert "carbs 300 g" in evidence


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_record_of_nobody_has_no_alarms(method):
    nobody = Record.from_table(rows("glucose", [100]).clear())
    assert detect_illness(nobody, method=method).table["start"].is_empty()


def test_a_watch_helps_to_find_a_mild_infection(healthy):
    mild = infect(healthy, ONSET, strength=0.4)
    assert alarmed(infect(healthy, ONSET, strength=0.4, heart_rate=7)) > alarmed(mild) + 1


def test_an_infection_and_a_failed_set_alarm_but_a_feast_does_not():
    assert alarmed(with_event("infection", 4)) >= 11
    assert alarmed(with_event("failed set", 0.75, therapy="pump")) >= 11
    feast = with_event("feast", 3)
    assert alarmed(feast) <= 1
    assert detect_illness(feast).control.filter("feast", pl.col("time") > ONSET).height > 12 * 24


@pytest.mark.parametrize("signals", [["carbs"], ["bolus"], ["carbs", "bolus", "basal_rate"]])
def test_unlogged_days_are_missing_rather_than_zero(healthy, signals):
    lapsed = pl.col("signal").is_in(signals) & (pl.col("time") > ONSET)
    record = replace(healthy, table=healthy.table.filter(~lapsed))
    assert alarmed(record) <= 1
    late = detect_illness(record).signs.filter(pl.col("time") > ONSET + timedelta(days=1))
    assert "insulin_per_carb" not in late["sign"]


def test_a_stomach_bug_has_its_own_advice_but_lower_glucose_alone_is_no_alarm(healthy):
    change = pl.col("signal").replace_strict(
        {"glucose": 0.85, "bolus": 0.5, "carbs": 0.5}, default=1.0
    )
    table = healthy.table.with_columns(pl.col("value") * change ** (1.0 * (pl.col("time") > ONSET)))
    alarms = detect_illness(replace(healthy, table=table)).table.filter(kind="fall")
    assert alarms["person"].n_unique() >= 11
    assert alarms["advice"].str.contains("Watch for lows").all()
    assert alarms["evidence"].str.contains("typical bolus").all()
    assert alarmed(replace(healthy, table=table.filter(signal="glucose"))) == 0


def test_grades_rise_before_an_alarm_does_and_are_mostly_0_in_health(healthy):
    days = detect_illness(infect(healthy, ONSET, strength=0.5)).days.filter("scored")
    assert days.filter(pl.col("date") < ONSET.date())["grade"].mean() < 0.2
    second = days.filter(date=ONSET.date() + timedelta(2))
    assert (second["grade"] > 0).sum() > second["already_in_alarm"].sum() + second[
        "began"
    ].sum() + 2


def test_a_bolus_goes_with_its_meal_across_the_end_of_an_hour_but_not_from_further_off():
    def insulin_at_meals(minutes):
        meals = rows("carbs", [50] * 30, step=480, at=50)
        boluses = rows("bolus", [5] * 30, step=480, at=50 + minutes)
        signs = detect_illness(
            record_of(rows("glucose", [120] * 960, step=15), meals, boluses)
        ).signs
        return set(signs.filter(sign="insulin_per_carb")["value"])

    assert (insulin_at_meals(40), insulin_at_meals(60)) == ({1.0}, set())


def test_one_persons_doses_and_pump_rates_never_reach_the_next(ill):
    apart = pl.concat(detect_illness(person).signs for person in ill.each())
    assert_frame_equal(detect_illness(ill).signs, apart)


def test_a_weekly_habit_becomes_usual():
    week = [150.0] * 5 * 96 + [180.0] * 2 * 96
    signs = detect_illness(sensor_trace(week * 20, step=15)).signs.tail(14)
    by_day = dict(signs.select(pl.col("time").dt.weekday(), "usual").iter_rows())
    assert by_day[7] > by_day[4] + 8


def test_an_alarm_gives_its_evidence_in_the_persons_unit_and_ends(ill):
    alarm = detect_illness(ill.in_unit("mmol/L")).table.row(0, named=True)
    assert FIRST + timedelta(18) < alarm["start"] < alarm["end"] < FIRST + timedelta(26)
    assert alarm["ended"] == "usual"
    assert "above usual" in alarm["evidence"]
    assert "mg/dL" not in alarm["evidence"]
    assert "ketones" in alarm["advice"]


def test_an_alarm_stays_open_until_the_data_has_long_stopped(ill):
    cut = ill.between(end=FIRST + timedelta(21))
    assert detect_illness(cut).table["end"].to_list() == [None, None]
    later = detect_illness(cut, as_of="2030-01-01")
    assert later.table["ended"].to_list() == ["no data"] * 2
    assert later.unanswered["reason"].str.contains("stale").to_list() == [True, True]


def test_accepting_more_false_alarms_alarms_sooner(ill):
    strict, loose = (detect_illness(ill, false_alarms=n).table["start"].min() for n in (2, 12))
    assert loose < strict
    with pytest.raises(InputError, match="false alarms a year"):
        detect_illness(ill, false_alarms=0)


@settings(max_examples=15)
@given(moments, st.sampled_from(["default", "paper"]))
def test_removing_later_data_changes_no_earlier_alarm(ill, end, method):
    person = ill.only("virtual-1")
    cut = person.between(end=end)
    known = cut.table["time"][-1]
    whole = detect_illness(person, method=method).table.filter(pl.col("start") <= known)
    expected = whole.with_columns(pl.when(pl.col("end") <= known).then(pl.col("end", "ended")))
    assert_frame_equal(detect_illness(cut, method=method).table, expected)


@settings(max_examples=10)
@given(st.lists(moments, max_size=5))
def test_steps_from_saved_states_give_what_one_batch_does(ill, cuts):
    end = ill.table["instant"].max()
    states, alarms, days = {}, [], []
    for until in [*sorted(cuts), end]:
        step = advance(states, ill.table, until=min(until, end))
        states = step.states
        alarms.append(step.alarms)
        days.append(step.days)
    once = advance({}, ill.table.sample(fraction=1, shuffle=True, seed=0), until=end)
    assert states == once.states
    merged = pl.concat(alarms).group_by("person", "start").agg(pl.all().drop_nulls().last())
    assert_frame_equal(merged, detect_illness(ill).table.drop("advice"), check_row_order=False)
    latest = pl.concat(days).unique(["person", "date"], keep="last")
    assert_frame_equal(latest, once.days, check_row_order=False)


def test_days_say_who_could_be_scored_and_who_was_already_in_alarm(ill):
    step = advance({}, ill.only("virtual-1").table, until=datetime(2026, 2, 3, tzinfo=UTC))
    start, end = step.alarms["start", "end"].row(0)
    dates = {name: step.days.filter(name)["date"].to_list() for name in step.days.columns[2:-1]}
    assert dates["scored"][0] == (FIRST + timedelta(6)).date()
    assert dates["began"] == [start.date()]
    assert dates["already_in_alarm"][0] == start.date() + timedelta(1)
    assert dates["already_in_alarm"][-1] == end.date()


def test_a_person_gets_a_state_with_their_first_reading_and_a_damaged_one_is_refused():
    record = record_of(rows("glucose", [100] * 30), rows("bolus", [2], person="b"))
    until = datetime(2026, 3, 3)
    states = advance({}, record.table, until=until).states
    assert list(states) == ["a"]
    for damaged in (states["a"][:-1], b"\xff" + states["a"][1:]):
        with pytest.raises(InputError, match="damaged"):
            advance({"a": damaged}, record.table, until=until)


def test_dates_moved_to_before_1970_for_privacy_change_nothing(ill):
    weeks = timedelta(weeks=3400)
    moved = replace(ill, table=ill.table.with_columns(pl.col("time", "instant") - weeks))
    signs = detect_illness(moved).signs.with_columns(pl.col("time") + weeks)
    assert_frame_equal(signs, detect_illness(ill).signs)


def test_alarms_are_on_the_wall_clock_whatever_its_offset():
    record = simulate_person(25, seed=2, events=[Event("infection", 18, 4)]).record
    abroad = Record.from_table(record.table.drop("instant").with_columns(utc_offset=-480))
    assert detect_illness(record).table.height == 1
    assert_frame_equal(detect_illness(abroad).table, detect_illness(record).table)


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize(
    ("record", "reason"),
    [(sensor_trace([100] * 1000), "too short"), (record_of(rows("bolus", [2])), "no sensor")],
)
def test_too_little_data_gets_a_named_no_answer(record, reason, method):
    result = detect_illness(record, method=method)
    assert result.table.is_empty()
    assert reason in result.unanswered["reason"].item()


def pump_user(*logs):
    return record_of(rows("glucose", [120] * 40 * 96, step=15), *logs)


def usual_range(record, sign):
    signs = detect_illness(record).signs.filter(sign=sign)
    return signs["lower"].min(), signs["usual"].min(), signs["usual"].max(), signs["upper"].max()


def test_automatic_boluses_on_days_without_basal_rates_are_not_all_that_a_pump_gave():
    automatic = rows("auto_bolus", [1] * 80, step=720, at=30)
    rates = rows("basal_rate", [2] * 25 * 24, step=60, at=15 * 1440)
    record = pump_user(automatic, rates)
    assert detect_illness(record).table.is_empty()
    assert usual_range(record, "pump_insulin") == pytest.approx((39, 50, 50, 64), rel=0.05)


@pytest.mark.parametrize(("signal", "sign"), [("bolus", "boluses"), ("carbs", "carbs")])
def test_the_day_on_which_a_log_begins_or_resumes_is_not_a_whole_one(signal, sign):
    log = [rows(signal, [10] * 4 * 12, step=360, at=day * 1440) for day in (3, 28)]
    signs = detect_illness(pump_user(*log)).signs.filter(sign=sign)
    assert signs["usual"][0] == pytest.approx(40)
    resumed = signs.filter(pl.col("time") > signs["time"][0] + timedelta(15))
    assert resumed["value"].min() == pytest.approx(40)


@pytest.mark.parametrize("factor", [0.2, 5])
def test_a_log_that_changes_for_good_has_a_new_usual_value_and_no_wider_range(factor):
    amounts = [10] * 4 * 15 + [10 * factor] * 4 * 25
    signs = detect_illness(pump_user(rows("carbs", amounts, step=360))).signs.filter(sign="carbs")
    assert signs["usual"][-1] == pytest.approx(40 * factor)
    assert (signs["upper"] / signs["usual"]).max() < 5
