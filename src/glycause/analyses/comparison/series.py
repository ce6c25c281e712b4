"""The metrics of each week, month or visit."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from glycause.analyses.freshness import NO_READINGS
from glycause.analyses.metrics import SCHEMA, summarize
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.cohort import quick
from glycause.record.record import Moment, as_datetime
from glycause.record.tidy import as_polars

WHOLE = "all"
_CALENDAR = {"week": "1w", "month": "1mo"}
_VISITS = ("person", "visit", "start", "end")


@dataclass(frozen=True, kw_only=True, eq=False)
class MetricsByPeriod(Result):
    """The columns of `summarize`, for each person and `period`."""

    people: pl.DataFrame


@quick
def summarize_periods(
    record: Record, *, by: Any = "week", start: Moment | None = None, end: Moment | None = None
) -> MetricsByPeriod:
    """The consensus metrics of each person, period by period.

    Parameters
    ----------
    by
        `week` (from Monday) or `month`, each named by its first date, or `all` for one period. Or a
        table of visits with `person`, `visit`, and its first and last date as `start` and `end`.
    start, end
        The first and last date or time to answer for. They cut short a week that they fall in.

    Returns
    -------
    MetricsByPeriod
        A row per person and period, in the units of `summarize`.
    """
    record = record.between(start, end)
    visits = _calendar(record, by) if isinstance(by, str) else _visits(as_polars(by))
    own = visits.partition_by("person", as_dict=True, include_key=False)
    tables, skipped = [SCHEMA.to_frame().with_columns(period=pl.lit(""))], []
    for person in record.each():
        if (person.person,) not in own:
            reason = NO_READINGS if isinstance(by, str) else "The table of visits has none."
            skipped.append(NoAnswer(person.person, "Metrics", reason))
            continue
        for visit, first, last in own[person.person,].iter_rows():
            table = summarize(person, start=first, end=last).table
            tables.append(table.with_columns(period=pl.lit(visit)))
            if table.is_empty():
                skipped.append(NoAnswer(person.person, f"Metrics at {visit}", NO_READINGS))
    return MetricsByPeriod(
        table=pl.concat(tables).select("person", "period", pl.exclude("person", "period")),
        people=record.people,
        unanswered=unanswered(skipped),
        unit=record.unit,
    )


def _calendar(record: Record, by: str) -> pl.DataFrame:
    if by == WHOLE:
        day, readings = pl.col("time").dt.date(), record.table.filter(signal="glucose")
        return readings.group_by("person").agg(visit=pl.lit(WHOLE), start=day.min(), end=day.max())
    if by not in _CALENDAR:
        raise InputError(f"{by!r} is not a period. Use week, month, all, or a table of visits.")
    start = pl.col("time").dt.date().dt.truncate(_CALENDAR[by]).alias("start")
    starts = record.table.filter(signal="glucose").select("person", start).unique().sort(pl.all())
    end = pl.col("start").dt.offset_by(_CALENDAR[by]).dt.offset_by("-1d")
    return starts.select("person", visit=pl.col("start").dt.to_string(), start="start", end=end)


def _visits(table: pl.DataFrame) -> pl.DataFrame:
    if not set(_VISITS) <= set(table.columns) or any(table[name].has_nulls() for name in _VISITS):
        raise InputError(f"the table of visits needs {', '.join(_VISITS)}, in every row.")
    return table.select(
        pl.col("person", "visit").cast(pl.String),
        *(
            pl.Series(name, [as_datetime(each).date() for each in table[name]], pl.Date)
            for name in ("start", "end")
        ),
    )
