"""What glucose alone says of a low: the input and output of our HypoCNN."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.lows.causes import PAPER_CAUSES
from glycause.analyses.lows.network import Features, logits
from glycause.arrays import Floats, softmax
from glycause.errors import InputError
from glycause.files import StrPath
from glycause.record import Track
from glycause.record.track import DAY, LONGEST_BRIDGE
from glycause.timeline.nights import SMALL_HOURS
from glycause.weights import DAMAGED, Weights, load_weights, shipped_weights

MODEL = Path(__file__).with_name("hypocnn.npz")
STEP = 15
SLOTS = DAY // STEP
WINDOW = 6 * 60
BEFORE = np.arange(-WINDOW, 1.0, STEP)
"""The minutes from onset that the network reads."""
CHANNELS = ("glucose", "change", "missing", "usual change", "usual rise")
OWN_CHANNELS = 3
"""So many of them come from the six hours themselves."""
NUMBERS = (
    *("sine", "cosine", "half-day sine", "half-day cosine"),
    *("mean", "spread", "days", "night level", "night change", "lows by night", "lows by day"),
    *("level over the day before", "level in the hours before"),
)
FEATURES = (*CHANNELS, *NUMBERS)
CLOCK_NUMBERS = 4
"""So many of them give the time of day."""
LEAST_SEEN = 0.5
"""With a smaller share of the window in readings, the trace says nothing."""

_NIGHT = SMALL_HOURS.hold(np.arange(0, DAY, STEP, dtype=float))
_FEW_DAYS = 3
"""A usual day is shrunk towards a flat one, as if that had been seen on so many days."""


class Traces(NamedTuple):
    """A row per moment, and a column per step."""

    glucose: Floats
    """mg/dL, in straight lines across gaps."""
    missing: Floats
    usual_change: Floats
    usual_rise: Floats
    """The mean change, and mean upward change, at the same clock time on all the person's days."""
    numbers: Floats

    @property
    def seen(self) -> Floats:
        return np.asarray(1 - self.missing.mean(axis=1))


def traces_at(track: Track, instants: Floats, offsets: Floats = BEFORE) -> Traces:
    """Glucose at `offsets` minutes from each instant, beside the person's usual day."""
    glucose, missing = sampled(track, instants[:, None] + offsets)
    clock = track.clock_at(instants)
    slots = ((clock[:, None] + offsets) // STEP).astype(np.int64) % SLOTS
    change, rise, habits = _usual_day(track)
    angle = 2 * np.pi * (clock % DAY) / DAY
    waves = [wave(turns * angle) for turns in (1, 2) for wave in (np.sin, np.cos)]
    earlier, gaps = sampled(track, instants[:, None] - np.arange(WINDOW + 30, DAY + WINDOW, 60))
    above = (earlier - track.value.mean()) * (1 - gaps) / 40
    numbers = (
        *waves,
        np.tile(habits, (len(clock), 1)),
        above.mean(axis=1),
        above[:, :3].mean(axis=1),
    )
    return Traces(glucose, missing, change[slots], rise[slots], np.column_stack(numbers))


def sampled(track: Track, instants: Floats) -> tuple[Floats, Floats]:
    """Readings joined by straight lines, and 1 where that is only a guess across a gap."""
    after = np.searchsorted(track.instant, instants)
    gaps = np.concatenate([[np.inf], track.spacing, [np.inf]])
    exact = track.instant[np.minimum(after, len(track) - 1)] == instants
    missing = (gaps[after] > LONGEST_BRIDGE) & ~exact
    return np.interp(instants, track.instant, track.value), missing.astype(float)


def _usual_day(track: Track) -> tuple[Floats, Floats, Floats]:
    """The mean change and rise in each quarter of the day, and the habits among `NUMBERS`."""
    every = max(STEP // track.step, 1)
    apart, change = np.diff(track.instant[::every]), np.diff(track.value[::every])
    usable = np.flatnonzero((apart >= STEP / 2) & (apart <= LONGEST_BRIDGE))
    slots = (track.clock[::every][usable + 1] / STEP).astype(np.int64) % SLOTS
    glucose, change = (
        track.value[::every][usable],
        (change[usable] * STEP / apart[usable]).clip(-60, 60),
    )
    rise, days = change.clip(min=0), np.bincount(slots, minlength=SLOTS) + _FEW_DAYS
    excess = rise - rise.sum() / max(len(rise), 1)
    change, rise, level, square, low = (
        np.bincount(slots, values, SLOTS) / days
        for values in (
            change,
            excess,
            glucose - 150,
            (glucose - 150) ** 2 - 50**2,
            (glucose < LOW) - 0.04,
        )
    )
    spread = np.sqrt(square.mean() + 50**2 - level.mean() ** 2)
    habits = (
        level.mean() / 50,
        spread / 25 - 2,
        np.log(days.mean() / 30),
        (level[_NIGHT].mean() - level.mean()) / 15,
        change[_NIGHT].mean(),
        *(np.log(low[hours].mean() / 0.04 + 1.1) for hours in (_NIGHT, ~_NIGHT)),
    )
    return change, rise, np.array(habits)


def shape_features(traces: Traces) -> Features:
    """The network's input, scaled to be of order 1. Channels are in the order of `CHANNELS`."""
    glucose = traces.glucose.clip(40, 400)
    change = np.diff(glucose, axis=1, prepend=glucose[:, :1]).clip(-60, 60)
    channels = (
        (glucose - 120) / 60,
        change / 15,
        traces.missing,
        traces.usual_change / 5,
        traces.usual_rise / 3,
    )
    series = np.stack(channels, axis=-1, dtype=np.float32)
    return Features(series, traces.numbers.astype(np.float32))


def shape_probabilities(weights: Weights, traces: Traces) -> Floats:
    """The chance of each of `PAPER_CAUSES`. They are equal where too little of a trace is seen."""
    chances = softmax(logits(weights, shape_features(traces)))
    return np.where(traces.seen[:, None] < LEAST_SEEN, 1 / len(PAPER_CAUSES), chances)


def shape_model(model: StrPath | Weights | None = None) -> Weights:
    """The shipped weights, or those from `glycause lows train`: their file, or loaded."""
    if model is None:
        return shipped_weights(MODEL, FEATURES)
    remedy = "Make a new one with: glycause lows train"
    loaded = isinstance(model, Mapping)
    weights = model if isinstance(model, Mapping) else load_weights(model, FEATURES, remedy=remedy)
    probe = Features(np.ones((1, len(BEFORE), len(CHANNELS))), np.ones((1, len(NUMBERS))))
    with suppress(KeyError, TypeError, ValueError):
        if logits(weights, probe).shape == (1, len(PAPER_CAUSES)):
            return weights
    raise InputError(f"{'model' if loaded else model}: {DAMAGED}. {remedy}")
