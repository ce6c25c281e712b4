"""From rows to one summary for each whole hour, which uses nothing from after that hour.

People are laid end to end on one axis of time, so that each question is put to `timeline` once,
however many they are. What it needs from before a person's first hour comes from their state.
"""

from typing import NamedTuple

import numpy as np

from glycause.analyses.illness import rows as signals
from glycause.analyses.illness.rows import Rows
from glycause.analyses.illness.state import (
    BOLUS,
    CARBS,
    CARRIED_HOURS,
    COLUMNS,
    DOSED_CARBS,
    GLUCOSE,
    HEART_RATE,
    MEAL_BOLUS,
    PUMPED,
    STEP,
    TEMPERATURE,
    States,
)
from glycause.arrays import Floats, Integers
from glycause.compiled import kernel
from glycause.record import Track
from glycause.timeline.entries import Entries
from glycause.timeline.insulin import lasts_at_most, pumped_so_far
from glycause.timeline.meals import paired

_STUCK_PULSES = 6
"""So many heart rates in an hour, all the same, are a watch repeating its last one."""
_FEWEST_PUMP_MINUTES = 30


class HourlySummary(NamedTuple):
    """One person's hours, then the next one's."""

    person: Integers
    offset: Integers
    """Minutes by which the wall clock is ahead."""
    summary: Floats
    """The logarithm of mean glucose, the lowest heart rate (the nearest to rest), mean temperature,
    and the totals of boluses, of what the pump gave by itself, and of carbs. Last come the boluses
    and carbs that went together in the hour before, which is known only now. NaN is unknown."""


class _Axis(NamedTuple):
    """Each person's stretch, in minutes. `CARRIED_HOURS` lie free before it."""

    first: Floats
    stop: Floats
    shift: Floats
    """What is added to an instant to put it there."""

    def track(self, rows: Rows, signal: int) -> tuple[Integers, Track]:
        """Whose each row of a signal is, and those rows. Any outside their stretch are left out."""
        at = np.flatnonzero(rows.signal == signal)
        person = rows.person[at].astype(np.int64)
        instant = rows.instant[at] + self.shift[person]
        inside = (self.first[person] <= instant) & (instant < self.stop[person])
        at, instant = at[inside], instant[inside]
        return person[inside], Track(instant, instant, rows.value[at], rows.minutes[at])


def summarise_hours(states: States, rows: Rows, until: Integers) -> HourlySummary:
    """Each person's hours up to their `until`. States are left with what carries over."""
    counts = np.maximum(until - states["hour"], 0)
    stop = 60.0 * (counts + CARRIED_HOURS).cumsum()
    axis = _Axis(stop - 60 * counts, stop, stop - 60.0 * (counts + states["hour"]))
    person = np.repeat(np.arange(len(states)), counts)
    starts = 60.0 * (np.arange(len(person)) + CARRIED_HOURS * (person + 1))
    hours = HourlySummary(person, np.empty_like(person), np.empty((len(person), COLUMNS)))
    if not len(person):
        return hours
    _levels(states, rows, starts - axis.shift[person], hours)

    logs = [
        _entries(states["entered"][:, log], axis, axis.track(rows, signal)[1])
        for log, signal in enumerate((signals.BOLUS, signals.CARBS))
    ]
    columns = zip((BOLUS, CARBS), (MEAL_BOLUS, DOSED_CARBS), logs, paired(*logs), strict=True)
    for whole, part, log, together in columns:
        chosen = log._replace(amount=log.amount * together)
        hours.summary[:, whole] = log.total(starts, starts + 60)
        hours.summary[:, part] = chosen.total(starts - 60, starts)
    automatic = Entries.of(axis.track(rows, signals.AUTO_BOLUS)[1], 0).total(starts, starts + 60)
    hours.summary[:, PUMPED] = automatic + _basal(states, axis, rows, starts)
    return hours


def _entries(carried: Floats, axis: _Axis, new: Track) -> Entries:
    """Entries by `STEP`, those `carried` included. The last hours' then take their place there."""
    whose, place = np.nonzero(carried)
    earlier = axis.first[whose] // STEP + place - carried.shape[1]
    steps, index = np.unique(np.append(earlier, new.instant // STEP), return_inverse=True)
    amounts = np.bincount(index, np.append(carried[whose, place], new.value)).astype(carried.dtype)
    instants = STEP * steps

    whose = np.searchsorted(axis.stop, instants, side="right")
    place = (steps - axis.stop[whose] // STEP).astype(np.int64) + carried.shape[1]
    carried[:] = 0
    carried[whose[place >= 0], place[place >= 0]] = amounts[place >= 0]
    return Entries.of(Track(instants, instants, amounts.astype(float), np.zeros(len(steps))), 0)


def _basal(states: States, axis: _Axis, rows: Rows, starts: Floats) -> Floats:
    """Units in each hour: NaN where the pump's rate is unknown."""
    whose, new = axis.track(rows, signals.BASAL_RATE)
    had = np.flatnonzero(states["rate_ends"])
    whose, instant = np.append(had, whose), np.append(axis.first[had], new.instant)
    if not len(whose):
        return np.full(len(starts), np.nan)
    value = np.append(states["rate"][had], new.value)
    ends = np.append(states["rate_ends"][had] + axis.shift[had], new.instant + lasts_at_most(new))
    order = np.argsort(instant, kind="stable")
    whose, instant, value, ends = whose[order], instant[order], value[order], ends[order]

    rate = Track(instant, instant, value, ends.clip(instant, axis.stop[whose]) - instant)
    edges = np.column_stack([starts, starts + 60]).ravel()
    units, known = (np.diff(each)[::2] for each in pumped_so_far(rate, edges))
    last = np.flatnonzero(np.diff(whose, append=-1))
    states["rate"][whose[last]] = value[last]
    states["rate_ends"][whose[last]] = ends[last] - axis.shift[whose[last]]
    return np.where(known.round(3) < _FEWEST_PUMP_MINUTES, np.nan, units.round(6))


@kernel
def _levels(states: States, rows: Rows, instants: Floats, hours: HourlySummary) -> None:
    """Fill in the offsets, and the summaries' levels, of the hours that begin at `instants`."""
    row = offset = 0
    for index, person in enumerate(hours.person):
        if index == 0 or person != hours.person[index - 1]:
            offset = states[person].offset
        glucose = readings = warmth = warmths = 0.0
        lowest, highest, pulses = np.inf, 0.0, 0
        while row < len(rows.person) and rows.person[row] <= person:
            if rows.person[row] == person and rows.instant[row] >= instants[index]:
                if rows.instant[row] >= instants[index] + 60:
                    break
                signal, value = rows.signal[row], rows.value[row]
                offset = round(rows.clock[row] - rows.instant[row])
                if signal == signals.GLUCOSE:
                    glucose, readings = glucose + value, readings + 1
                elif signal == signals.HEART_RATE:
                    lowest, highest, pulses = min(lowest, value), max(highest, value), pulses + 1
                elif signal == signals.TEMPERATURE:
                    warmth, warmths = warmth + value, warmths + 1
            row += 1
        stuck = pulses >= _STUCK_PULSES and lowest == highest
        hours.offset[index] = offset
        hours.summary[index, GLUCOSE] = np.log(glucose / readings)
        hours.summary[index, HEART_RATE] = np.nan if stuck or not pulses else lowest
        hours.summary[index, TEMPERATURE] = warmth / warmths
