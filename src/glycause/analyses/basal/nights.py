"""How each night went, from the sensor where there is one and else from spot checks."""

from datetime import datetime, timedelta
from itertools import pairwise

import polars as pl

from glycause.analyses.basal.doses import daily_doses, night_after
from glycause.analyses.consensus import LOW, TIGHT_HIGH, VERY_LOW
from glycause.record import MG_DL, MMOL_L, Record
from glycause.record.record import Moment, as_datetime
from glycause.record.signals import GLUCOSE_SIGNALS
from glycause.record.track import DAY
from glycause.timeline.meals import WITH_MEAL
from glycause.timeline.nights import BETWEEN_MEALS, WARD_NIGHT

CLASSES = ("low", "normal", "elevated", "high")
HYPERGLYCAEMIA = 200
"""Under 70, under 140, up to 200 and over 200 mg/dL: Table 2 of Deja et al. 2015."""

# Minutes from the night's midnight.
CHECKS = (60 * WARD_NIGHT.first, 180, 300, 60 * WARD_NIGHT.stop)
"""The ward's spot checks. The night runs from the first to the last."""
LEEWAY = 60
"""How far from its hour a spot check may be."""
BEDTIME, BREAKFAST = 60 * BETWEEN_MEALS.first - DAY, 60 * BETWEEN_MEALS.stop
"""A bolus between these that is for no meal is a correction."""
SNACK = -60
"""Carbohydrate from here on is still being absorbed when the night begins."""

STREAMING = timedelta(minutes=20)
"""A sensor reading with no other this near is only a spot check."""
SENSOR_COVERAGE = 0.8
"""The share of a night's quarter hours that need a reading for the sensor to have observed it."""
LONGEST_GAP = 42
"""Nights. A longer gap is cut to this many empty rows, which is as far as advice looks back."""
UNSTATED = "insulin of unstated kind"

_KEYS = ("person", "night")
_minute, _value, _signal = pl.col("minute"), pl.col("value"), pl.col("signal")


def night_table(record: Record, as_of: Moment | None = None) -> pl.DataFrame:
    """A row per person and night, up to the one to come or under way at `as_of` (their last row).

    See `Nights` for the columns. The rules also need `injected`, `twice`, `last_reading` (since the
    night before), `at_three` (mg/dL at 03:00), `severe` (under 54 mg/dL), `ate` and `as_of`.
    """
    if as_of is None:
        ends = record.observed.group_by("person").agg(as_of=pl.col("time").max())
    else:
        moment = as_datetime(as_of, end_of_day=True)
        record = record.between(end=moment)
        ends = record.table.select(pl.col("person").unique(), as_of=pl.lit(moment))
    parts = [daily_doses(record), _glucose(record), _corrections(record), _other_insulin(record)]
    table = _calendar(ends, parts)
    for part in parts:
        table = table.join(part, on=_KEYS, how="left", maintain_order="left")
    return table.with_columns(pl.col("observed", "severe", "correction", "ate").fill_null(False))


def times_of_asking(nights: pl.DataFrame) -> dict[str, datetime]:
    """The `as_of` of each person in a `night_table`."""
    return dict(nights["person", "as_of"].unique("person").rows())


def readings(record: Record) -> pl.DataFrame:
    """Glucose of any kind, placed in its night.

    `spot` marks what is not part of a sensor's trace, and `check` is the one of `CHECKS` that a
    reading is near enough to stand for, `off` minutes away.
    """
    measured = pl.col("flag").ne_missing("interpolated")
    rows = record.table.filter(_signal.is_in(GLUCOSE_SIGNALS), measured)
    rows = rows.select("person", "time", "signal", "value").sort(
        _signal == "glucose", maintain_order=True
    )
    sensor, person, time = _signal == "glucose", pl.col("person"), pl.col("time")
    follows = sensor & sensor.shift() & (person == person.shift()) & (time.diff() <= STREAMING)
    spot = ~(follows | follows.shift(-1)).fill_null(False)
    nearest = pl.lit(CHECKS[0]) + sum(
        (later - earlier) * (_minute > (earlier + later) / 2) for earlier, later in pairwise(CHECKS)
    )
    rows = _placed(rows).with_columns(spot=spot, check=nearest, off=(_minute - nearest).abs())
    near = (pl.col("off") <= LEEWAY) & (pl.col("spot") | _minute.is_between(CHECKS[0], CHECKS[-1]))
    units = record.people.select("person", mmol=pl.col("unit").eq_missing(MMOL_L.name))
    return rows.with_columns(
        pl.when(near).then("check"), mmol=person.is_in(units.filter("mmol")["person"].implode())
    )


def checks(rows: pl.DataFrame) -> pl.DataFrame:
    """Of `readings`, the nearest to each check. A meter's comes before a sensor's."""
    ranked = rows.drop_nulls("check").sort(_signal != "fingerstick", "off", "value")
    return ranked.unique([*_KEYS, "check"], keep="first")


def night_class(lowest: pl.Expr, highest: pl.Expr) -> pl.Expr:
    """Any value under 70 mg/dL makes a night low. Otherwise its highest value counts."""
    ceiling = _by_unit(MMOL_L.upper_limit(HYPERGLYCAEMIA), MG_DL.upper_limit(HYPERGLYCAEMIA))
    tests = (
        under(lowest, LOW),
        under(highest, TIGHT_HIGH),
        highest <= ceiling,
        highest > ceiling,
    )
    return pl.coalesce(pl.when(t).then(pl.lit(c)) for t, c in zip(tests, CLASSES, strict=True))


def rank(name: str) -> pl.Expr:
    """A column of classes as numbers, from 1 for low to 4 for high."""
    return pl.col(name).replace_strict(CLASSES, range(1, 5), default=None, return_dtype=pl.Int64)


def under(value: pl.Expr, limit: float) -> pl.Expr:
    """Of `readings`: below a limit in mg/dL, as the consensus rounds it in the person's unit."""
    return value < _by_unit(MMOL_L.lower_limit(limit), MG_DL.lower_limit(limit))


def _by_unit(in_mmol: float, in_mg: float) -> pl.Expr:
    return pl.when("mmol").then(in_mmol).otherwise(in_mg)


def _placed(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `night`, which takes in the day before it, and the `minute` from its midnight."""
    night = (pl.col("time") + timedelta(days=1, minutes=-CHECKS[-1] - LEEWAY - 1)).dt.date()
    minute = (pl.col("time") - night.cast(pl.Datetime("us"))).dt.total_minutes()
    return rows.with_columns(night=night, minute=minute)


def _glucose(record: Record) -> pl.DataFrame:
    rows, spot, check = readings(record), pl.col("spot"), pl.col("check")
    inside = _minute.is_between(CHECKS[0], CHECKS[-1])
    low = under(_value, LOW)
    around = _minute.is_between(CHECKS[0] - LEEWAY, CHECKS[-1] + LEEWAY)
    by_day = rows.group_by(_KEYS).agg(last_reading=pl.col("time").max())

    nearest = checks(rows)
    ends = nearest.group_by(_KEYS).agg(
        bedtime=pl.when(check == CHECKS[0]).then(_value).max(),
        at_three=pl.when(check == CHECKS[1]).then(_value).max(),
        morning=pl.when(check == CHECKS[-1]).then(_value).max(),
    )
    # Just outside the night, a reading counts if it is low or stands for a check.
    counted = pl.concat([rows.filter(inside | (low & around)), nearest.filter(~inside)])
    counted = counted.with_columns(
        quarter=pl.when(~spot & (_minute < CHECKS[-1])).then(_minute // 15),
        check=pl.when(spot).then(check),
    )
    nights = counted.group_by(_KEYS).agg(
        pl.col("mmol").first(),
        pl.col("quarter", "check").drop_nulls().n_unique(),
        fasting=(check == CHECKS[-1]).any(),
        lowest=_value.min(),
        highest=_value.max(),
    )
    traced = pl.col("quarter") >= SENSOR_COVERAGE * CHECKS[-1] / 15
    observed, lowest = traced | (check == len(CHECKS)), pl.col("lowest")
    classed = observed | pl.col("fasting") | under(lowest, LOW)
    source = pl.when(traced).then(pl.lit("sensor")).when(observed).then(pl.lit("spot checks"))
    nights = nights.select(
        *_KEYS,
        pl.when(classed).then(night_class(lowest, pl.col("highest"))).alias("class"),
        "lowest",
        "highest",
        observed=observed,
        source=source.otherwise(pl.lit("part of the night")),
        severe=under(lowest, VERY_LOW),
    )
    return by_day.join(nights, on=_KEYS, how="left").join(ends, on=_KEYS, how="left")


def boluses_and_food(record: Record) -> pl.DataFrame:
    """Boluses and carbohydrate, placed in their nights, with each `correction` marked."""
    time, eating = pl.col("time"), _signal == "carbs"
    # Some logbooks write a bolus without an amount beside every long-acting dose.
    rows = record.table.filter(eating | ((_signal == "bolus") & (_value > 0)))
    rows = _placed(rows.filter(_value.ne_missing(0)).select("person", "time", "signal", "value"))
    meal = pl.when(eating).then(time)
    to_meal = pl.min_horizontal(time - meal.forward_fill(), meal.backward_fill() - time)
    for_meal = (to_meal.over("person") <= timedelta(minutes=WITH_MEAL)).fill_null(False)
    return rows.with_columns(correction=~for_meal & _minute.is_between(BEDTIME, BREAKFAST))


def _corrections(record: Record) -> pl.DataFrame:
    """Whether a night had a `correction`, and whether they `ate`."""
    rows = boluses_and_food(record).filter(_minute >= BEDTIME - 60)
    ate = (_signal == "carbs") & _minute.is_between(SNACK, BREAKFAST)
    return rows.group_by(_KEYS).agg(pl.col("correction").any(), ate=ate.any())


def _other_insulin(record: Record) -> pl.DataFrame:
    """The nights on which something besides daily long-acting insulin may have been basal."""
    kinds = {
        "basal_rate": "pump",
        "auto_bolus": "pump",
        "premixed": "premixed",
        "insulin_infusion": "intravenous",
        "other_insulin": UNSTATED,
    }
    rows = record.table.filter(_signal.is_in(list(kinds)), _value.ne_missing(0))
    rows = rows.select("person", night=night_after(pl.col("time")), kind=_signal.replace(kinds))
    return rows.group_by(_KEYS).agg(other_insulin=pl.col("kind").max())


def _calendar(ends: pl.DataFrame, parts: list[pl.DataFrame]) -> pl.DataFrame:
    """The nights of `parts`, those between them, and those up to the one to come at `as_of`."""
    # A night is under way, and not yet a gap, until its morning check can have been made.
    ahead = timedelta(days=1, minutes=LEEWAY - CHECKS[-1])
    coming = ends.select("person", night=(pl.col("as_of") + ahead).dt.date())
    known = pl.concat([coming, *(part.select(_KEYS) for part in parts)]).unique().sort(_KEYS)
    number = pl.col("night").cast(pl.Int32)
    since = number.diff().over("person").fill_null(1).clip(upper_bound=LONGEST_GAP + 1)
    nights = known.select("person", night=pl.int_ranges(number - since + 1, number + 1))
    nights = nights.explode("night").with_columns(number.cast(pl.Date))
    return nights.join(ends, on="person", how="left", maintain_order="left")
