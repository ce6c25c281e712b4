"""The dates on which a setting or the long-acting dose changed, to compare around."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from glycause.arrays import Floats, runs
from glycause.record import NoAnswer, Record, Result, Track, unanswered
from glycause.record.cohort import quick
from glycause.record.record import Moment, in_days
from glycause.record.signals import SETTING_SIGNALS
from glycause.record.track import DAY
from glycause.timeline.days import day_number

SETTLED = 4
"""Days on which a value must stand, on each side, so that a temporary one is no change."""
FEWEST_HOURS = 2
"""A setting that is seen only at boluses has blocks whose edges seem to move by an hour."""

SCHEMA = pl.Schema(
    {
        "person": pl.String(),
        "date": pl.Date(),
        "setting": pl.String(),
        **dict.fromkeys(("from_hour", "to_hour"), pl.Int64()),
        **dict.fromkeys(("before", "after"), pl.Float64()),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Changes(Result):
    """A row per change: the first `date` of the new value, and the hours of the day that it holds.

    `setting` is the name of a signal, and `before` and `after` are in its unit.
    """


@quick
def find_changes(
    record: Record, *, start: Moment | None = None, end: Moment | None = None
) -> Changes:
    """Lasting changes of programmed settings, and of the daily long-acting or premixed dose.

    Parameters
    ----------
    start, end
        The first and last date to answer for. The days around them still show what lasted.

    Returns
    -------
    Changes
        A row per change. Each `date` can be the `change` of `compare_periods`.
    """
    rows, skipped = [], []
    for person in record.each():
        daily = {name: _by_hour(t) for name in SETTING_SIGNALS if len(t := person.track(name))}
        for name in ("long_acting", "premixed"):
            if len(doses := person.track(name)):
                daily[name] = _by_day(doses)
        if not daily:
            reason = "There are no programmed settings or long-acting doses."
            skipped.append(NoAnswer(person.person, "Changes", reason))
        for name, (days, values) in daily.items():
            rows += [(person.person, day, name, *rest) for day, *rest in _steps(days, values)]
    table = pl.DataFrame(rows, schema=SCHEMA, orient="row").filter(in_days("date", start, end))
    table = table.sort("person", "date", "setting", "from_hour")
    return Changes(table=table, unanswered=unanswered(skipped), unit=record.unit)


def _by_hour(setting: Track) -> tuple[Floats, Floats]:
    """The days, and the value at each half past the hour, shaped (days, 24). NaN is unknown."""
    days = np.arange(setting.clock.min() // DAY, setting.clock.max() // DAY + 1)
    clock = days[:, None] * DAY + np.arange(30, DAY, 60)
    instants = clock - (setting.clock_at(clock) - clock)
    row = setting.instant.searchsorted(instants, side="right") - 1
    lapsed = instants > (setting.instant + np.nan_to_num(setting.minutes, nan=DAY))[row]
    return days, np.where((row < 0) | lapsed, np.nan, setting.value[row])


def _by_day(doses: Track) -> tuple[Floats, Floats]:
    days, index = np.unique(day_number(doses.clock), return_inverse=True)
    return days.astype(float), np.outer(np.bincount(index, doses.value), np.ones(24))


def _steps(days: Floats, values: Floats) -> Iterator[tuple[Any, ...]]:
    """The date, hours and values of each step from one settled value to another."""
    hours: dict[tuple[float, float, float], list[int]] = {}
    for hour, column in enumerate(values.T.round(3)):
        known, when = column[~np.isnan(column)], days[~np.isnan(column)]
        if len(known) < 2 * SETTLED:
            continue
        settled = np.flatnonzero(np.ptp(sliding_window_view(known, SETTLED), axis=1) == 0)
        for old, new in pairwise(settled):
            if known[old] != known[new]:
                hours.setdefault((when[new], known[old], known[new]), []).append(hour)
    for (day, before, after), changed in sorted(hours.items()):
        if (day + 1, before, after) in hours:  # Made during this day, so whole from the next.
            hours[day + 1, before, after] += changed
            continue
        for first, stop in zip(*runs(np.isin(np.arange(24), changed)), strict=True):
            if stop - first >= FEWEST_HOURS:
                yield int(day), first, stop, before, after
