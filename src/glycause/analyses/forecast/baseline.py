"""What is usual for a person, so that one population model can serve children and adults."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.arrays import Floats, Integers
from glycause.record import Track
from glycause.record.track import DAY


class Usual(NamedTuple):
    """A person's weighted means."""

    level: Floats
    """Of glucose."""
    distance: Floats
    """Of its distance from `_MIDDLE`."""
    near_low: Floats
    low: Floats
    """The share of the time under `NEAR_LOW`, and under 70 mg/dL."""
    squared_change: Floats
    """Over 30 minutes."""
    squared_bend: Floats
    """Of the difference between the last two steps, which is mostly the sensor's noise."""
    momentum: Floats
    """Of the product of a 30-minute change and the one before it."""
    bolus: Floats
    meal: Floats
    """The size of the dose that a typical unit comes in, and likewise for a gram."""

    @property
    def swing(self) -> Floats:
        """The root mean square of 30-minute changes: the unit in which the model works."""
        return np.maximum(np.sqrt(self.squared_change), _SMALLEST_SWING)


NEAR_LOW = 85.0
_MIDDLE, _SMALLEST_SWING = 150.0, 6.0
_TYPICAL = np.array([150.0, 45.0, 0.08, 0.025, 24.0**2, 6.0**2, 150.0, 5.0, 50.0])
_TYPICAL_WEIGHT = np.array([12.0, 12.0, 48.0, 48.0, 12.0, 2.0, 48.0, 3.0, 30.0])
"""What is assumed of a new person weighs as much as these hours, units or grams of their own."""
_KEPT_PER_DAY = 0.975

_PROFILES = ("level", "change", "movement", "dosing", "eating")
"""Glucose, its 30-minute change, the size of that change, boluses and carbs, by time of day."""
_SLOT = 30
_SLOTS = DAY // _SLOT
_PRIOR_HOURS = 6 * _SLOT / 60
"""A profile starts flat, as if from six days."""

NO_BASELINE = np.zeros((2, len(_TYPICAL) + len(_PROFILES) * _SLOTS))


class Baselines(NamedTuple):
    """Weighted means that fade by the day, as they stood when each of some days began."""

    sums: Floats
    """(days, 2, means): totals, and their weights."""

    @classmethod
    def of(cls, tracks: Mapping[str, Track], starts: Floats, before: Floats) -> Self:
        """For the days that begin at the instants `starts`, given the `sums` of the first."""
        sums = np.concatenate([before[None], _daily_sums(tracks, starts)[:-1]])
        for day in range(1, len(sums)):
            sums[day] += _KEPT_PER_DAY * sums[day - 1]
        return cls(sums)

    def usual(self, day: Integers) -> Usual:
        totals, weights = self.sums[:, :, : len(_TYPICAL)].transpose(1, 0, 2)
        means = (totals + _TYPICAL * _TYPICAL_WEIGHT) / (weights + _TYPICAL_WEIGHT)
        return Usual(*means.T.take(day, axis=1))

    def usual_day(self, day: Integers, minute_of_day: Floats, slots: Integers) -> Floats:
        """(profiles, slots, origins): how far each is above its mean, some slots from now."""
        by_slot = self.sums[:, :, len(_TYPICAL) :].reshape(-1, 2, len(_PROFILES), _SLOTS)
        totals, hours = by_slot.transpose(1, 2, 0, 3)
        overall = totals.sum(-1, keepdims=True) / np.maximum(hours.sum(-1, keepdims=True), 1e-9)
        profiles = ((totals - overall * hours) / (hours + _PRIOR_HOURS)).reshape(len(_PROFILES), -1)
        slot, share = np.divmod(minute_of_day / _SLOT - 0.5, 1)
        edges = slot.astype(np.int64) + np.append(slots, slots[-1] + 1)[:, None]
        near = profiles.take(day * _SLOTS + edges % _SLOTS, axis=1)
        return np.asarray(near[:, :-1] + np.diff(near, axis=1) * share)


def hours_of(glucose: Track) -> Floats:
    """The time that each reading stands for, so that sensors of any pace count as much."""
    return np.asarray(np.minimum(np.append(np.inf, glucose.spacing), 15) / 60)


def _daily_sums(tracks: Mapping[str, Track], starts: Floats) -> Floats:
    """(days, 2, means): what each day adds."""
    glucose, doses, meals = (tracks[signal] for signal in ("glucose", "bolus", "carbs"))
    read, dosed, eaten = (_tally(track, starts) for track in (glucose, doses, meals))
    now, level, hours = glucose.instant, glucose.value, hours_of(glucose)
    bolus, carbs = np.nan_to_num(doses.value), np.nan_to_num(meals.value)
    earlier, earliest = (np.interp(now - minutes, now, level) for minutes in (30, 60))
    change, bend = level - earlier, np.diff(level, 2, prepend=level[[0, 0]]).clip(-40, 40)
    # A line back across a long gap says nothing of how glucose moves.
    resumed = np.maximum.accumulate(np.where(np.append(True, glucose.spacing > 65), now, -np.inf))
    unbroken = hours * (now - resumed > 65)
    worn, followed = read(hours), read(unbroken)
    levels, units, grams = read(hours * level), dosed(bolus), eaten(carbs)
    means = (
        (levels, worn),
        (read(hours * np.abs(level - _MIDDLE)), worn),
        (read(hours * (level < NEAR_LOW)), worn),
        (read(hours * (level < LOW)), worn),
        (read(unbroken * change**2), followed),
        (read(unbroken * bend**2), followed),
        (read(unbroken * change * (earlier - earliest)), followed),
        (dosed(bolus**2), units),
        (eaten(carbs**2), grams),
    )
    profiles = (
        (levels, worn),
        (read(unbroken * change), followed),
        (read(unbroken * np.abs(change)), followed),
        *((amounts, worn * amounts.any(axis=1, keepdims=True)) for amounts in (units, grams)),
    )
    return np.concatenate([np.sum(means, axis=3).T, *(np.stack(p, 1) for p in profiles)], axis=2)


def _tally(track: Track, starts: Floats) -> Callable[[Floats], Floats]:
    """From an amount for each row to totals by (day, slot). Rows of other days are left out."""
    edges = track.instant.searchsorted(np.column_stack([starts, starts + DAY]).ravel())
    days = np.full(len(edges) + 1, len(starts))
    days[1::2] = np.arange(len(starts))
    day = days.repeat(np.diff(edges, prepend=0, append=len(track)))
    places = day * _SLOTS + (track.minute_of_day / _SLOT).astype(np.int64)

    def totals(amounts: Floats) -> Floats:
        sums = np.bincount(places, amounts, (len(starts) + 1) * _SLOTS)
        return np.asarray(sums.reshape(-1, _SLOTS)[:-1], np.float64)

    return totals
