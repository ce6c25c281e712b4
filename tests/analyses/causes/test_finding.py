import re

import numpy as np
import polars as pl
import pytest

from benchmarks.causes_study import LOGGED, placebo
from glycause.analyses.causes import Causes, find_causes, pool_causes
from glycause.errors import InputError
from glycause.readers import read
from glycause.simulate import simulate_person
from tests.records import record_of, rows

PER_DAY = 96


def planted(signal, size, *, days=40, seed=0, person="a", logged=slice(None), amount=50):
    """Rows in which each entry moves glucose by `size`, from one to two hours later."""
    random, steps = np.random.default_rng(seed), days * PER_DAY
    happens = random.random(steps) < 3 / PER_DAY
    noise = np.convolve(random.normal(0, 6, steps), 0.9 ** np.arange(40))[:steps]
    glucose = 160 + noise + size * np.convolve(happens, [0] * 5 + [1] * 4)[:steps]
    kept = np.zeros(steps, dtype=bool)
    kept[logged] = True
    entries = [amount if entry else None for entry in happens & kept]
    return (
        rows("glucose", glucose, step=15, person=person),
        rows(signal, entries, step=15, at=7, person=person),
    )


def on_glucose(result):
    return result.table.filter(effect="glucose")


def test_a_planted_effect_is_found_in_its_window_with_its_size():
    finding = on_glucose(find_causes(record_of(*planted("carbs", 30)))).row(0, named=True)
    assert (finding["cause"], finding["from_minutes"], finding["to_minutes"]) == ("meal", 60, 120)
    assert finding["lower"] < 30 < finding["upper"] < 35
    assert (finding["verdict"], finding["amount"]) == ("causes", 50)


def test_days_without_a_log_do_not_dilute_the_effect():
    record = record_of(*planted("carbs", 30, logged=slice(16, 16 + 15 * PER_DAY)))
    finding = on_glucose(find_causes(record)).row(0, named=True)
    assert finding["lower"] < 30 < finding["upper"]


def test_a_stray_reading_from_decades_ago_changes_nothing():
    tables, stray = planted("carbs", 30), rows("glucose", [100], at=-20_000 * 1440)
    sizes = (find_causes(record_of(*t)).estimates["size"] for t in (tables, (*tables, stray)))
    np.testing.assert_allclose(*sizes, atol=0.05)


def test_meals_without_amounts_count():
    glucose, meals = planted("carbs", 30)
    record = record_of(glucose, meals.with_columns(value=pl.lit(None, pl.Float64)))
    assert on_glucose(find_causes(record))["cause", "amount"].row(0) == ("meal", None)


@pytest.mark.parametrize(
    ("signal", "size", "verdict"),
    [("carbs", -30, "accompanies"), ("bolus", -30, "causes")],
)
def test_an_impossible_sign_only_accompanies_and_says_why(signal, size, verdict):
    table = find_causes(record_of(*planted(signal, size))).table.filter(from_minutes=60)
    assert set(table["effect", "verdict"].rows()) == {("glucose", verdict), ("high", verdict)}
    assert table["reason"].is_null().all() == (verdict == "causes")


@pytest.mark.parametrize("pool", [None, "people"])
def test_a_rise_after_boluses_is_neither_a_finding_nor_a_curve(pool):
    people = (planted("bolus", 30, seed=n, person=f"p{n}", amount=4) for n in range(2))
    result = find_causes(record_of(*(t for tables in people for t in tables)), pool=pool)
    assert "bolus" not in result.table["cause"]
    assert "bolus" not in result.curves["cause"]
    assert "The course of a bolus" in result.unanswered["question"]


def test_snacks_that_only_the_twin_sees_are_not_put_down_to_activity():
    record = simulate_person(60, watch=False).record
    is_snack = (pl.col("signal") == "carbs") & (pl.int_range(pl.len()) % 3 == 0)
    walks = record.table.filter(is_snack).with_columns(signal=pl.lit("exercise"), value=4.0)
    table = record.table.remove(is_snack)
    near = pl.col("time").dt.truncate("2h").is_in(walks["time"].dt.truncate("2h").implode())
    table = table.remove(near, signal="bolus").remove(signal="exercise")
    columns = ("person", "time", "signal", "value", "minutes")
    result = find_causes(record_of(table[columns], walks.with_columns(minutes=15.0)[columns]))
    rise = {"cause": "activity", "effect": "glucose", "from_minutes": 60}
    assert result.estimates.filter(**rise)["q_value"].item() < 0.01
    assert result.table.filter(**rise).is_empty()


@pytest.mark.parametrize(("signal", "amount"), [("steps", 2200), ("exercise", 7)])
def test_activity_may_raise_glucose(signal, amount):
    glucose, entries = planted(signal, 30, amount=amount)
    entries = entries.with_columns(pl.col("time") - pl.duration(minutes=7), minutes=15.0)
    table = on_glucose(find_causes(record_of(glucose, entries)))
    assert table["cause", "from_minutes", "verdict"].row(0) == ("activity", 60, "causes")


def test_too_little_data_is_not_no_effect():
    result = find_causes(record_of(*planted("carbs", 30, logged=slice(16, 16 + 3 * PER_DAY))))
    assert "meal" not in result.estimates["cause"]
    assert result.unanswered["question", "reason"].rows()[:2] == [
        ("Meals", "3 days have both logged meals and unbroken sensor data, and 5 are needed."),
        ("Boluses", "No day has both logged boluses and unbroken sensor data, and 5 are needed."),
    ]


def test_someone_without_lows_gets_no_answer_about_them():
    result = find_causes(record_of(*planted("carbs", 30)), causes=["meal"])
    assert result.unanswered["question"].to_list() == ["Meals and lows"]
    assert "low" not in result.estimates["effect"]


def test_meals_that_keep_to_the_clock_cannot_be_told_from_it():
    record = record_of(planted("carbs", 0)[0], rows("carbs", [50] * 120, step=480, at=420))
    assert "time of day" in find_causes(record).unanswered["reason"][0]


@pytest.fixture(scope="module")
def cohort():
    """Five people in whom a meal does little, and one in whom it does much."""
    sizes = (2, 2, 2, 2, 2, 50)
    people = (planted("carbs", size, seed=n, person=f"p{n}") for n, size in enumerate(sizes))
    return record_of(*(table for tables in people for table in tables))


def test_a_persons_rows_do_not_depend_on_the_cohort(cohort):
    alone = Causes.join([find_causes(person) for person in cohort.each()])
    assert find_causes(cohort).estimates.equals(alone.estimates)


def test_what_holds_for_these_people_need_not_hold_for_a_population(cohort):
    each = find_causes(cohort)
    these = on_glucose(pool_causes(each, "people")).row(0, named=True)
    assert (these["person"], these["scope"], these["people"]) == (None, "these people", 6)
    assert these["lower"] < 10 < these["upper"]
    assert pool_causes(each, "population").table.is_empty()


def test_a_population_needs_five_people(cohort):
    result = find_causes(cohort.only("p0", "p5"), causes=["meal"], pool="population")
    assert result.unanswered.row(-1) == (
        None,
        "Meals",
        "5 people with an answer are needed, not 2.",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "granger"}, "default or paper"),
        ({"causes": ["stress"]}, "'stress' is not a cause"),
        ({"windows": [(0, 50)]}, "multiples of 15"),
        ({"windows": (0, 60)}, "pairs of minutes"),
        ({"pool": "all"}, "people or population"),
        ({"method": "paper", "causes": ["meal and stress"]}, "'stress' is not a state"),
        ({"method": "paper", "pool": "population"}, "only the people in the data"),
    ],
)
def test_bad_options_are_explained(cohort, options, message):
    with pytest.raises(InputError, match=message):
        find_causes(cohort, **options)


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("readings", [0, 1, 3])
def test_a_scrap_of_data_gets_no_answer(method, readings):
    record = record_of(rows("glucose", [100] * readings), rows("carbs", [40]))
    result = find_causes(record, method=method)
    assert result.table.is_empty()
    assert result.unanswered.height


def test_real_meals_are_found_and_their_placebos_are_not(shared):
    files = (shared / "free-living" / "t1d-uom").rglob("*.csv")
    record = read(
        *(
            file
            for file in files
            if re.search(r"(Glucose|Nutrition|Bolus)(2302|2306|2313|2405)", file.name)
        )
    )
    assert (
        find_causes(record).table.filter(cause="meal", verdict="causes")["person"].n_unique() == 4
    )
    assert find_causes(placebo(record), causes=LOGGED).table.is_empty()
