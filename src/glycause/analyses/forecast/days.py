"""A person's rows, divided into days: the network's inputs, and the outcomes that followed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from glycause.analyses.forecast.baseline import Baselines
from glycause.analyses.forecast.features import (
    LONGEST_STEP,
    LOOKBACK,
    Tracks,
    feature_names,
    features,
)
from glycause.analyses.forecast.network import GROWTH, KNOTS
from glycause.arrays import Booleans, Floats, Integers
from glycause.record import Record, Track
from glycause.record.track import DAY

WAIT = KNOTS[-1] + LONGEST_STEP
"""Minutes until all of a forecast's outcomes are in."""
TREND = (25, 180)
"""A forecast needs an earlier reading that is from so many to so many minutes old."""
_AT_ONCE = 4096
"""Readings, so that memory does not grow with the record."""


def measured(person: Record) -> Record:
    """Without the rows that can give away the future: those filled in, or of uncertain time."""
    flag = person.table["flag"]
    doubtful = flag.eq_missing("interpolated") | flag.eq_missing("uncertain_time")
    return replace(person, table=person.table.filter(~doubtful)) if doubtful.any() else person


def tracks_of(person: Record) -> dict[str, Track]:
    return {signal: person.track(signal) for signal in LOOKBACK}


def during(track: Track, start: float, end: float = np.inf) -> Track:
    """The rows from `start` up to `end`, as instants."""
    part = slice(*track.instant.searchsorted((start, end)))
    return Track(track.instant[part], track.clock[part], track.value[part], track.minutes[part])


def needed_from(tracks: Tracks, start: float, end: float = np.inf) -> dict[str, Track]:
    """The rows that a day which begins at `start` can depend on."""
    return {name: during(tracks[name], start - WAIT - back, end) for name, back in LOOKBACK.items()}


def glucose_at(glucose: Track, instants: Floats) -> Floats:
    """What glucose turned out to be: NaN where no readings lie close on both sides."""
    after = glucose.instant.searchsorted(instants - 1e-6)
    padded = np.append(glucose.instant, [np.inf, -np.inf])
    known = (padded[after] - padded[after - 1] <= LONGEST_STEP) | (padded[after] < instants + 1e-6)
    return np.where(known, np.interp(instants, glucose.instant, glucose.value), np.nan)


class Origins(NamedTuple):
    """Readings to forecast from, in order."""

    row: Integers
    day: Integers
    """The day whose baselines describe each."""

    def at(self, chosen: slice | Booleans) -> "Origins":
        return Origins(self.row[chosen], self.day[chosen])


@dataclass(frozen=True)
class History:
    """The days with readings, by the instant's midnights, from the one that starts at `first`."""

    tracks: Tracks
    first: float
    baselines_before: Floats
    """`Baselines.sums` at `first`."""

    @property
    def glucose(self) -> Track:
        return self.tracks["glucose"]

    @cached_property
    def starts(self) -> Floats:
        days = np.floor(during(self.glucose, self.first).instant / DAY)
        return np.asarray(days[np.diff(days, prepend=-np.inf) > 0] * DAY)

    @cached_property
    def baselines(self) -> Baselines:
        return Baselines.of(self.tracks, self.starts, self.baselines_before)

    def since(self, instant: float) -> Origins:
        """Every reading from an instant on, in its own day."""
        rows = np.arange(self.glucose.instant.searchsorted(instant), len(self.glucose))
        return Origins(rows, self.starts.searchsorted(self.glucose.instant[rows], "right") - 1)

    def examples(self, minutes_apart: Floats) -> tuple[Origins, Floats]:
        """Readings to learn from, and (readings, knots) the changes that followed, as `scale`s.

        Each belongs to the day in which its last outcome is known. `minutes_apart` is for each day.
        """
        instants = self.glucose.instant
        firsts, stops = (instants.searchsorted(self.starts - WAIT + n * DAY) for n in (0, 1))
        day = np.arange(len(self.starts)).repeat(stops - firsts)
        rows = np.arange(len(day)) + (stops - (stops - firsts).cumsum())[day]
        slot, previous = (np.floor(instants[rows - n] / minutes_apart[day]) for n in (0, 1))
        spaced = Origins(rows, day).at(slot > previous)
        later = glucose_at(self.glucose, instants[spaced.row] + KNOTS[:, None]).T
        changes = (later - self.glucose.value[spaced.row, None]) / self.scale(spaced)
        usable = self.has_trend(spaced) & np.isfinite(changes).all(axis=1)
        return spaced.at(usable), changes[usable]

    def has_trend(self, origins: Origins) -> Booleans:
        instants = self.glucose.instant
        now = instants[origins.row]
        newest, oldest = now - TREND[0], now - TREND[1]
        return np.asarray(instants.searchsorted(newest, "right") > instants.searchsorted(oldest))

    def scale(self, origins: Origins) -> Floats:
        """(readings, knots): the mg/dL that one unit of the network's output stands for."""
        return np.asarray(self.baselines.usual(origins.day).swing[:, None] * GROWTH)

    def inputs(self, origins: Origins, precision: DTypeLike = np.float64) -> Floats:
        """(readings, features)."""
        inputs = np.empty((len(feature_names()), len(origins.row)), precision)
        for first in range(0, len(origins.row), _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            rows, day = origins.at(part)
            start, end = self.glucose.instant[rows[[0, -1]]]
            tracks = needed_from(self.tracks, start, end + 1)
            skipped = self.glucose.instant.searchsorted(tracks["glucose"].instant[0])
            baselines = Baselines(self.baselines.sums[day[0] : day[-1] + 1])
            groups = features(tracks, rows - skipped, baselines, day - day[0])
            np.concatenate([np.atleast_2d(g) for g in groups.values()], out=inputs[:, part])
        return inputs.clip(-8, 8, out=inputs).T
