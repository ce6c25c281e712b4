"""The climb to each high, as the sensor shows it."""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glycause.analyses.consensus import HIGH, LOW
from glycause.analyses.excursions.doses import any_between
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.terms import at_ticks
from glycause.analyses.lows.artefacts import leaps
from glycause.arrays import Booleans, Floats, Integers
from glycause.record import Track
from glycause.timeline import Timeline
from glycause.timeline.meals import SAME_SITTING

OFFSETS = np.arange(-270.0, 121, 5)
"""Minutes from the onset."""
DIP, HALF_HOUR, HOUR = 5, 6, 12
"""In `OFFSETS`."""
LEAST_CLIMB, BRISK = 35, 25
"""mg/dL. A smaller climb is no rise of its own, and food brings at least so much in an hour."""
KNEE, LEAST_SLOPE = 0.3, 0.3
"""A rise begins where it reaches this share of its steepest slope, and so many mg/dL a minute."""
FADES = 150
"""Minutes. Of a climb in stages, one that is so much older must be 2.7 times as steep to count."""
LEVEL, DRIFT = 15, 20
"""mg/dL in half an hour: the most that a plateau gains, and a drift at its steepest."""
CREEP = 40
"""mg/dL in an hour. Food seldom takes glucose out of range so slowly."""
AFTER_A_LOW = 90
"""Minutes within which a rise may be the answer to a low."""
LONGEST_GAP = 180
"""Minutes without readings over which a climb still says something."""
SAME_HIGH, CAUSE_LASTS = 90, 4 * 60
"""A high with no rise or meal of its own keeps the cause of one that ended, and of one that began,
so many minutes before at most."""


class Rises(NamedTuple):
    """A row per high. Times are instants, and glucose is NaN where the sensor missed it."""

    start: Floats
    base: Floats
    top: Floats
    peak: Floats
    """The peak is that of the first two hours."""
    steepest: Floats
    """The most mg/dL gained in an hour."""
    lowest_at: Floats
    lowest: Floats
    """In the hours before, since the last high."""
    climbing: Floats
    """Minutes to the onset since glucose was last low, or within `LEVEL` of that."""
    heading: Floats
    """The lowest, less its fall in the half hour before: people eat when they see a low coming."""
    unread: Floats
    """Minutes of the rise that the sensor missed."""
    seen: Booleans
    """Whether it has readings from before the high, with no gap over `LONGEST_GAP`, and more
    than a gap between it and the high before."""
    after_leap: Booleans
    """Whether `lowest` came of a drop too steep for a body, so that the rise is the sensor's."""
    resumes: Booleans
    """Whether it only goes on from the high before."""

    @classmethod
    def of(cls, timeline: Timeline, events: Events) -> Self:
        track, log = timeline.person.track("glucose"), timeline.log
        instants = events.onset[:, None] + OFFSETS
        read = at_ticks(timeline, timeline.glucose, instants)
        bridged = at_ticks(timeline, track.interpolated(timeline.starts, LONGEST_GAP), instants)
        rows, around = np.arange(len(read)), np.pad(bridged, ((0, 0), (1, 1)), "edge")
        smooth = (around[:, :-2] + 2 * bridged + around[:, 2:]) / 4
        smooth = np.where(np.isnan(smooth), bridged, smooth)

        def highest(values: Floats, first: Floats, last: Floats | float) -> Integers:
            between = (first[:, None] <= OFFSETS) & (np.reshape(last, (-1, 1)) >= OFFSETS)
            counted = np.where(between & ~np.isnan(values), values, -np.inf)
            return np.asarray(counted.argmax(axis=1))

        def gain(steps: int, first: Integers | int = 0) -> Floats:
            before = np.maximum(np.arange(len(OFFSETS)) - steps, np.reshape(first, (-1, 1)))
            return np.asarray(smooth - smooth[rows[:, None], before])

        top, peak = _peaks(track, events)
        ended = np.append(-np.inf, events.onset + events.minutes)[:-1] - events.onset
        stage = highest(gain(HALF_HOUR) * np.exp(OFFSETS / FADES), ended, 30)
        slope = np.fmax(KNEE * gain(HALF_HOUR)[rows, stage] / 30, LEAST_SLOPE)[:, None]
        # Only a reading can be the foot of a rise, and so one in a gap counts from before it.
        knee = slope * OFFSETS - smooth + 0 * read
        foot = highest(knee, ended, OFFSETS[stage].clip(max=0))
        # A rise that sets out afresh at a meal is that meal's, if a drift or a low came before.
        afresh = (gain(HALF_HOUR) < LEVEL) & (peak[:, None] - read >= LEAST_CLIMB)
        afresh &= any_between(log, log.with_meal, instants - SAME_SITTING, instants + SAME_SITTING)
        afresh &= OFFSETS[foot, None] + 30 <= OFFSETS
        drifted = np.fmax.accumulate(gain(HALF_HOUR, foot) * (OFFSETS[foot, None] <= OFFSETS), 1)
        afresh &= (drifted < DRIFT) | (read[rows, foot, None] < LOW + 10)
        # After an hour's plateau any rise is a new one.
        padded = np.pad(smooth, ((0, 0), (HALF_HOUR, HALF_HOUR)), "edge")
        rests = np.ptp(sliding_window_view(padded, HOUR + 1, axis=1), axis=2) < LEVEL
        rests &= (OFFSETS[foot, None] + 30 <= OFFSETS) & (OFFSETS < -30)
        afresh |= rests & (peak[:, None] - read >= LEAST_CLIMB)
        level = np.where(afresh & (OFFSETS < 0), OFFSETS, -np.inf).max(axis=1)
        foot = np.where(np.isfinite(level), highest(knee, level, 0), foot)
        hourly = gain(HOUR, foot)
        lowest = highest(-read, np.maximum(ended, np.minimum(OFFSETS[foot] - 60, -180)), 0)
        fallen = bridged[rows, (lowest - HALF_HOUR).clip(min=0)] - read[rows, lowest]
        near_lowest = read < np.fmax(read[rows, lowest, None] + LEVEL, LOW)
        rising = (OFFSETS[foot, None] <= OFFSETS) & (OFFSETS < 0)
        seen = ~np.isnan(bridged[:, (OFFSETS >= -15) & (OFFSETS < 0)].sum(axis=1))
        unbroken = bridged[rows, highest(-bridged, ended, 0)] > HIGH + 1
        fed = any_between(log, log.with_meal, np.roll(top, 1), events.onset - SAME_SITTING)
        no_rise = (peak - _without_dips(read)[rows, lowest] < LEAST_CLIMB) & ~fed
        resumes = _while_fresh((ended >= -SAME_HIGH) & (no_rise | unbroken | ~seen), events.onset)
        return cls(
            start=events.onset + OFFSETS[foot],
            base=read[rows, foot],
            top=top,
            peak=peak,
            steepest=hourly[rows, highest(hourly, OFFSETS[foot], top - events.onset + 2.5)],
            lowest_at=events.onset + OFFSETS[lowest],
            lowest=read[rows, lowest],
            climbing=-np.where(near_lowest & (OFFSETS <= 0), OFFSETS, -np.inf).max(axis=1),
            heading=read[rows, lowest] - np.fmax(fallen, 0),
            unread=5.0 * (rising & np.isnan(read)).sum(axis=1),
            seen=seen & ~(resumes & unbroken),
            after_leap=~np.isnan(leaps(timeline.person, events.onset + OFFSETS[lowest])[0]),
            resumes=resumes,
        )

    @property
    def climb(self) -> Floats:
        return self.peak - self.base

    def out_of(self, limit: float) -> Booleans:
        """Whether it began under some mg/dL, or soon after being so."""
        soon = self.start - self.lowest_at <= AFTER_A_LOW
        return (self.base < limit) | (self.lowest < limit) & soon

    def creeps(self, onset: Floats) -> Booleans:
        """Whether it took over an hour to leave the range, at less than `CREEP`."""
        hours = (onset - self.start) / 60
        return (hours > 1) & (HIGH - self.base < CREEP * hours)

    @property
    def brisk(self) -> Booleans:
        """Whether it is steep and large enough for food."""
        return (self.steepest >= BRISK) & (self.climb >= BRISK)


def _while_fresh(goes_on: Booleans, onset: Floats) -> Booleans:
    """Of the highs that go on from the one before, those within `CAUSE_LASTS` of the first."""
    resumes, first = goes_on.copy(), -np.inf
    for high, instant in enumerate(onset.tolist()):
        resumes[high] &= instant - first <= CAUSE_LASTS
        first = first if resumes[high] else instant
    return resumes


def _without_dips(trace: Floats) -> Floats:
    """With every dip of under half an hour filled in: a morphological closing."""
    for extreme in (np.fmax, np.fmin):
        padded = np.pad(trace, ((0, 0), (DIP // 2, DIP // 2)), "edge")
        trace = extreme.reduce(sliding_window_view(padded, DIP, axis=1), axis=2)
    return trace


def _peaks(glucose: Track, events: Events) -> tuple[Floats, Floats]:
    """The instant and value of the highest reading in the first hours of each high."""
    ends = events.onset + np.minimum(events.minutes, OFFSETS[-1])
    firsts, stops = np.searchsorted(glucose.instant, [events.onset, ends], "right")
    rows = [a + glucose.value[a:b].argmax() for a, b in zip(firsts - 1, stops, strict=True)]
    return glucose.instant[rows], glucose.value[rows]
