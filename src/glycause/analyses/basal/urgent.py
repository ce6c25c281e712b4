"""Signs of ketoacidosis, or of glucose high enough to lead to it. They come before all else."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import polars as pl

from glycause.analyses.consensus import VERY_HIGH
from glycause.record import Record, Unit

RAISED_KETONES, HIGH_KETONES, KETOACIDOSIS = 0.6, 1.5, 3.0
"""mmol/L in blood: the steps of the usual sick-day rules."""
KETONES_COUNT = timedelta(days=3)
"""How long before the last reading ketones still count, unless a later test was clear."""
DAY = timedelta(days=1)
UNRELENTING, FAR_TOO_HIGH = 270, 300
"""mg/dL: too high for nearly all of two days' readings, and for most of them."""
SENSOR_TOP, EXTREME = 400, 500
"""mg/dL: too high for hours, and for a single reading."""
NEARLY_ALL = 0.9
HOURS = timedelta(hours=4)

_NOW = "Go to emergency care now"
_TODAY = "Get urgent care today"
_MEANWHILE = (
    "Follow the sick-day plan and do not stop insulin. With vomiting, drowsiness or heavy "
    "breathing, call an ambulance."
)


class Observation(NamedTuple):
    time: datetime
    value: float


class Latest(NamedTuple):
    """The end of a person's record, in order of time. Glucose is left out unless it is high."""

    glucose: Sequence[Observation]
    ketones: Sequence[Observation]

    def day(self, before: int = 0) -> list[float]:
        """Glucose in the last 24 hours of readings, or so many days `before` them."""
        return [value for time, value in self.glucose if (self.end - time) // DAY == before]

    @property
    def end(self) -> datetime:
        return self.glucose[-1].time


def latest(record: Record, readings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The glucose and ketones for `Latest`. A record that stops in a crisis still shows it."""
    time, columns = pl.col("time"), ("person", "time", "value")
    ends = readings.group_by("person").agg(end=time.max())
    ketones = record.table.filter(signal="ketones").select(columns)
    ketones = ketones.join(ends, on="person", how="left").filter(
        time >= pl.col("end").fill_null(time.max().over("person")) - KETONES_COUNT
    )
    glucose = readings.select(columns).join(ends, on="person")
    glucose = glucose.filter(time > pl.col("end") - 2 * DAY).sort("time", "value")
    # Everybody else's readings could meet no condition, and are slow to take out of the frame.
    today = pl.col("value").filter(time > pl.col("end") - DAY)
    high = (today.median().round() >= VERY_HIGH) | (today.last().round() >= VERY_HIGH)
    return glucose.filter(high.over("person")), ketones.sort("time", "value")


def ketones(latest: Latest, unit: Unit) -> str | None:
    """The last test was raised, or one in the 12 hours before it was high."""
    if not latest.ketones:
        return None
    last = latest.ketones[-1]
    high = [t for t in latest.ketones if t.value >= HIGH_KETONES and last.time - t.time < DAY / 2]
    worst = max([last, *high], key=lambda test: test.value)
    if worst.value < RAISED_KETONES:
        return None
    found = f"ketones were {worst.value:.1f} mmol/L at {when(worst.time)}"
    since = f", and {last.value:.1f} at {when(last.time)}" if last.value < worst.value else ""
    if last.value >= KETOACIDOSIS:
        return f"{_NOW}: {found}{since}, which may be ketoacidosis. {_MEANWHILE}"
    if worst.value >= HIGH_KETONES:
        return f"{_TODAY}: {found}{since}. {_MEANWHILE}"
    return f"Ask the care team for urgent advice: {found}. Test again in two hours. {_MEANWHILE}"


def extreme_glucose(latest: Latest, unit: Unit) -> str | None:
    """Glucose has not been under 250 mg/dL since one extreme reading, or hours of 400 and more."""
    spell = _since_under(latest.glucose, VERY_HIGH)
    top = _since_under(spell, SENSOR_TOP)
    if top and top[-1].time - top[0].time >= HOURS:
        found = f"has been {unit.text(SENSOR_TOP)} or more since {when(top[0].time)}"
    elif spell and (worst := max(spell, key=lambda each: each.value)).value >= EXTREME:
        found = f"reached {unit.text(worst.value)} at {when(worst.time)}"
    else:
        return None
    return f"{_TODAY}, and test for ketones now: glucose {found}. {_MEANWHILE}"


def days_of_high_glucose(latest: Latest, unit: Unit) -> str | None:
    """On each of the last two days, glucose was typically over 300 mg/dL or nearly all over 250.

    Where half a day went unseen, as between a ward's night checks, that takes 270.
    """
    days = latest.day(), latest.day(1)
    has_gap = any(later.time - each.time > DAY / 2 for each, later in pairwise(latest.glucose))
    level = UNRELENTING if has_gap else VERY_HIGH
    if not all(
        day and (median(day) > FAR_TOO_HIGH or _share_over(day, level) >= NEARLY_ALL)
        for day in days
    ):
        return None
    return (
        f"{_TODAY}, and test for ketones now: glucose was around "
        f"{unit.text(median(days[0] + days[1]))} for the two days to {when(latest.end)}. "
        f"{_MEANWHILE}"
    )


def caution(latest: Latest, unit: Unit) -> str:
    """Short of urgent, what a last day that was mostly very high calls for."""
    if not (day := latest.day()) or _share_over(day, VERY_HIGH) <= 0.5:
        return ""
    return (
        f"Test for ketones, and tell the care team today: most of the last day's readings were "
        f"over {unit.text(VERY_HIGH)}."
    )


def when(time: datetime) -> str:
    return f"{time:%H:%M} on {time.day} {time:%b}"


def _share_over(values: Sequence[float], level: float) -> float:
    return sum(round(value) > level for value in values) / len(values)


def _since_under(readings: Sequence[Observation], level: float) -> Sequence[Observation]:
    under = [index for index, each in enumerate(readings) if round(each.value) < level]
    return readings[max(under, default=-1) + 1 :]
