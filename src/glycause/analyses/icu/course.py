"""A stretch of a stay as a table, for its chart."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.icu.stay import Stay
from glycause.arrays import Floats
from glycause.record import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class StayResult(Result):
    course: pl.DataFrame
    """`person, signal, time, value`, for `glucose`, `sensitivity`, `insulin_infusion` and
    `dextrose`. A rate holds until its next row."""
    target_low: float
    target_high: float


class StayCourse(NamedTuple):
    """A stay between two instants, and the sensitivities that were inferred at some of them."""

    stay: Stay
    start: float
    end: float
    inferred_at: Floats
    sensitivities: Floats

    def signals(self) -> Iterator[tuple[str, Floats, Floats]]:
        instants, values = self.stay.glucose
        within = (instants >= self.start) & (instants <= self.end)
        yield "glucose", instants[within], values[within]
        yield "sensitivity", self.inferred_at, self.sensitivities
        start = max(self.start, instants[0])
        for signal, rate in (
            ("insulin_infusion", self.stay.infusion),
            ("dextrose", self.stay.dextrose),
        ):
            if len(rate.starts):
                changes = np.concatenate([[start], rate.starts, rate.ends])
                changes = np.unique(changes.clip(start, self.end))
                settings = rate.given(np.append(changes, self.end))[:-1] * 60 / np.diff(changes)
                yield signal, changes, np.append(settings.round(3), rate.at(self.end))


def course_table(courses: Iterable[StayCourse]) -> pl.DataFrame:
    labels, times, values = [], [np.empty(0)], [np.empty(0)]
    for course in courses:
        for signal, instants, levels in course.signals():
            labels.append((course.stay.person, signal))
            times.append(course.stay.clock_at(instants))
            values.append(levels)
    names = pl.DataFrame(labels, schema={"person": pl.String, "signal": pl.String}, orient="row")
    rows = np.arange(len(labels)).repeat([len(each) for each in values[1:]])
    return with_times(
        names[rows].with_columns(time=np.concatenate(times), value=np.concatenate(values))
    )


def with_times(table: pl.DataFrame, *others: str) -> pl.DataFrame:
    """Turn the column `time`, and any others, from minutes since 1970 into times."""
    minutes = pl.col("time", *others)
    return table.with_columns((minutes * 60e6).round().cast(pl.Int64).cast(pl.Datetime("us")))
