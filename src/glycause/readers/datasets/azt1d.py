"""AZT1D (Khamesian et al. 2025): a file per person, with Control-IQ's log joined to the readings.

The join repeats rows, doses among them, and has lost whatever fell in a gap of the sensor.

Basal rates have lost their decimal points, so 825 is 0.825 U/h. The later part of an extended bolus
has no row, and is added. The carb ratio is the only setting that the files show.
"""

import re

import polars as pl

from glycause.readers.cells import Header
from glycause.readers.contract import Options, Part
from glycause.readers.source import Source
from glycause.readers.tables import Table, TimedRows, has_table, label, stack, table_in
from glycause.record.audit import REPEAT

FORMAT = "AZT1D"
FASTEST_BASAL = 15.0
"""U/h, the most that the pump can be set to."""
LONGEST_EXTENSION = 120.0
"""Minutes. Control-IQ extends a bolus for this long at most, and by default."""
LEAST_SEEN = 3
"""Boluses that must show a carb ratio for it to count as programmed."""

_TIME, _DELIVERED = "eventdatetime", "totalbolusinsulindelivered"
_FACTS = {"diabetes": "type1", "therapy": "automated", "timezone": "America/Phoenix"}


def _is_header(header: Header) -> bool:
    return header.has(_TIME, _DELIVERED, "basal", "carbsize")


def recognise(source: Source) -> bool:
    return has_table(source, _is_header)


def parse(source: Source, options: Options) -> Part:
    table = table_in(source, _is_header)
    log = table.dated(_TIME, order=options.date_order)
    glucose = table.glucose("cgm|readings.*", options.unit)
    pump = [_basal(table, log), _boluses(table, log), _carb_ratios(table, log)]
    rows = stack([_readings(log.rows("glucose", glucose)), *pump])
    people = pl.DataFrame(_FACTS)
    part = Part(source, FORMAT, rows, glucose.unit, log.order, people=people)
    code = re.match(r"(?i)Subject[ _]?([0-9]+)", source.path.name)
    return part.of_person(f"Subject {code[1]}") if code else part


def _readings(rows: pl.DataFrame) -> pl.DataFrame:
    """Late readings, and a second sensor's, were given the time of another. The first counts."""
    is_rival = ~pl.col("time").is_first_distinct()
    return _with_reasons(rows, label(is_rival, "a second value for the same time"))


def _with_reasons(rows: pl.DataFrame, reason: pl.Expr | None = None) -> pl.DataFrame:
    repeats = label(~pl.struct(pl.exclude("line")).is_first_distinct(), REPEAT)
    return rows.with_columns(reason=pl.coalesce(pl.col("^reason$"), repeats, reason))


def _basal(table: Table, log: TimedRows) -> pl.DataFrame:
    """The units of each hour, which the file repeats on every reading nearest to that hour."""
    rate = table.number("basal")
    is_whole = rate == rate.round()
    usual = rate.filter(~is_whole & (rate < FASTEST_BASAL)).top_k(1)
    # 825 stands for 0.825, and 9 for 0.009.
    lost_point = is_whole & (rate > min([FASTEST_BASAL, *(2 * usual)]))
    rows = log.rows(
        "basal_rate",
        (rate / 1000).zip_with(lost_point, rate),
        minutes=60.0,
        flag=label(lost_point, "decimal_restored"),
    )
    hour = (pl.col("time") + pl.duration(seconds=150)).dt.truncate("1h")
    return (
        rows.unique("time", keep="last", maintain_order=True)
        .group_by(hour, maintain_order=True)
        .agg(pl.exclude("time", "value").first(), pl.col("value").median().round(4))
    )


def _boluses(table: Table, log: TimedRows) -> pl.DataFrame:
    """Doses and their carbohydrate. The food and correction columns are parts of the total."""
    kind, now, carbs = table.text("bolustype"), table.number(_DELIVERED), table.number("carbsize")
    # `Extended 60.00%/3.27` has a row only for the 60% that came at once, with any correction.
    share = kind.str.extract(r"(?i)^extended\D*([0-9.]+) ?%").cast(float, strict=False) / 100
    later = ((now - table.number("correctiondelivered").fill_null(0)) * (1 / share - 1)).round(2)
    signal = label(table.says("bolustype", "^auto"), "auto_bolus", "bolus")
    rows = stack(
        [
            log.rows(signal, now, now != 0),
            log.rows("bolus", later, later > 0, minutes=LONGEST_EXTENSION, flag="unknown_duration"),
            log.rows("carbs", carbs, carbs != 0),
        ]
    )
    return _with_reasons(rows)


def _carb_ratios(table: Table, log: TimedRows) -> pl.DataFrame:
    """Grams over units, at each bolus that follows one of the person's ratios to the last digit.

    The pump takes a correction off the food's part when glucose is under target, and caps it.
    """
    at_once, food = ~table.says("bolustype", "^extended"), table.number("fooddelivered")
    meals = log.rows("carb_ratio", table.number("carbsize"), at_once, units=food)
    grams, units = pl.col("value"), pl.col("units")
    # The pump is set in tenths of a gram below 10, and in whole grams above.
    ratio = (
        pl.when(grams / units < 10)
        .then((grams / units).round(1))
        .otherwise((grams / units).round())
    )
    fitting = meals.unique("time", maintain_order=True).filter(
        (grams / ratio - units).abs() < 0.006
    )
    seen = pl.len().over("value") >= pl.max_horizontal(LEAST_SEEN, pl.len() / 30)
    return fitting.with_columns(value=ratio).filter(seen).drop("units")
