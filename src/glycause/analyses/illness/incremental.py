"""The detector as a step from saved states and new rows, for many people at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from glycause.analyses.illness.cusum import (
    BEGAN,
    ENDED,
    FALLING,
    IN_ALARM,
    SCORED,
    HourlyScores,
    score_hours,
)
from glycause.analyses.illness.evidence import describe
from glycause.analyses.illness.result import FALL, RISE
from glycause.analyses.illness.rows import as_rows
from glycause.analyses.illness.signs import DEFAULT_FALSE_ALARMS, GRADES, control_limit
from glycause.analyses.illness.state import from_bytes, new_states, to_bytes
from glycause.arrays import Integers
from glycause.record import MG_DL, Unit
from glycause.record.track import as_times


@dataclass(frozen=True, eq=False)
class IllnessStep:
    states: dict[str, bytes]
    """Everybody who had a state, and new people from their first sensor reading on."""
    alarms: pl.DataFrame
    """`person, start, end, ended, kind, evidence` for each alarm that began or ended in this step.
    The last two are null for one that began earlier."""
    days: pl.DataFrame
    """As `Alarms.days`, for each local date that the step touched, counting all of it so far."""


def advance(
    states: Mapping[str, bytes],
    rows: pl.DataFrame,
    *,
    until: datetime,
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    unit: Unit = MG_DL,
) -> IllnessStep:
    """Move everybody on to `until`. However time is cut into steps, the results are the same.

    Parameters
    ----------
    states
        What the previous step returned. New people are left out.
    rows
        Screened rows with the columns `person`, `instant`, `time`, `signal`, `value` and
        `minutes`, as in `Record.table`. Those from before a person's previous `until`, or from
        this one on, are ignored: to take in a late row, start again from an older state.
    until
        An instant (UTC if it has no zone), which is rounded down to the hour.
    false_alarms
        About how many alarms to accept in a healthy person's year.
    unit
        For glucose in the evidence.

    Returns
    -------
    IllnessStep
        The states for the next step, the alarms that began or ended, and each day's grade.
    """
    limit = control_limit(false_alarms)
    hour = hour_of(until)
    newcomers = sorted(set(rows["person"].unique()) - states.keys())
    people = pl.Series("person", [*states, *newcomers], pl.String)
    arrays = as_rows(rows, people)
    first = np.minimum(arrays.first_glucose(len(people))[len(states) :] / 60, hour)
    saved = from_bytes(list(states), list(states.values()))
    current = np.concatenate([saved, new_states(np.floor(first).astype(np.int64))])
    scores = score_hours(current, arrays, np.full(len(people), hour), limit)
    unread = {person for person, begins in zip(newcomers, first, strict=True) if begins == hour}
    moved = zip(people, to_bytes(current), strict=True)
    return IllnessStep(
        {person: state for person, state in moved if person not in unread},
        alarm_table(scores, people, [unit] * len(people)),
        day_table(scores, people),
    )


def hour_of(instant: datetime) -> int:
    """Whole hours since 1970."""
    since = instant.replace(tzinfo=instant.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    return since // timedelta(hours=1)


def alarm_table(scores: HourlyScores, people: pl.Series, units: Sequence[Unit]) -> pl.DataFrame:
    at = np.flatnonzero(scores.flags & (BEGAN | ENDED))
    flags = scores.flags[at]
    evidence = [
        describe(scores.signs[i], units[scores.person[i]], falling=flag & FALLING > 0)
        if flag & BEGAN
        else None
        for i, flag in zip(at, flags, strict=True)
    ]
    kind = pl.Series(np.where(flags & FALLING, FALL, RISE), dtype=pl.String)
    changes = pl.DataFrame(
        {
            "person": people.gather(scores.person[at]),
            "start": as_times(scores.alarm_start[at].astype(float)),
            "end": as_times(scores.clock[at].astype(float)),
            "ended": pl.Series(np.where(flags & SCORED, "usual", "no data"), dtype=pl.String),
            "kind": kind.scatter(np.flatnonzero(flags & ENDED), None),
            "evidence": pl.Series(evidence, dtype=pl.String),
            "over": flags & ENDED > 0,
        }
    )
    return changes.group_by("person", "start", maintain_order=True).agg(
        pl.col("end", "ended").filter("over").first(), pl.col("kind", "evidence").first()
    )


def last_of_each_day(scores: HourlyScores) -> Integers:
    """The index of the last hour on each person's each date."""
    key = (scores.person << 32) + scores.day
    return np.flatnonzero(np.diff(key, append=key[-1:] + 1))


def day_table(scores: HourlyScores, people: pl.Series) -> pl.DataFrame:
    at = last_of_each_day(scores)
    flags = scores.day_flags[at]
    return pl.DataFrame(
        {
            "person": people.gather(scores.person[at]),
            "date": scores.day[at].astype("datetime64[D]"),
            "scored": flags & SCORED > 0,
            "already_in_alarm": flags & IN_ALARM > 0,
            "began": flags & BEGAN > 0,
            "grade": np.digitize(scores.log_ratio[at], np.log(GRADES)),
        }
    ).with_columns(pl.when("scored").then("grade").alias("grade"))
