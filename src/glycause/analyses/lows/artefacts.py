"""Lows that may be the sensor's alone."""

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.excursions.events import Events
from glycause.analyses.lows.shape import sampled
from glycause.arrays import Booleans, Floats, sigmoid
from glycause.record import Record
from glycause.record.track import EMPTY
from glycause.timeline.entries import Entries
from glycause.timeline.nights import in_bed

METER_CLEAR = 90
"""mg/dL. A meter may be 15 mg/dL out (ISO 15197), so a reading this high rules out a low."""
METER_NEAR = 10
FRESH_BOLUS = 120
"""Minutes for which a bolus can account for an abrupt drop."""
LEAP, LEAP_SHARE, LEAP_MINUTES = 60, 0.45, 10
"""No dose takes off so many mg/dL, and this share of glucose, so soon and without warning."""


def compression(person: Record, events: Events, use_logs: bool = True) -> Floats:
    """From 0 to 1, how much each low looks like lying on the sensor.

    In sleep, a level trace drops abruptly, and within two hours jumps back to about where it was.
    Insulin brings glucose down more slowly, and treatment tends to overshoot.
    """
    track = person.track("glucose")
    before, gaps = sampled(track, events.onset[:, None] + np.arange(-90, 11, 5))
    after, later_gaps = sampled(
        track, (events.onset + events.minutes)[:, None] + np.arange(-15, 31, 5)
    )
    level, earlier = before[:, 10:13].mean(axis=1), before[:, :3].mean(axis=1)
    drop = (1 - before[:, 15:] / before[:, 12:-3]).max(axis=1)
    jump = (1 - after[:, :-3] / after[:, 3:]).max(axis=1)
    signs = (
        (drop - 0.21) / 0.02,
        (jump - 0.18) / 0.03,
        (0.25 - np.abs(np.log(level / earlier))) / 0.05,
        (0.28 - np.abs(np.log(after[:, -3:].mean(axis=1) / level))) / 0.05,
        (120 - events.minutes) / 15,
    )
    seen = ~(gaps.any(axis=1) | later_gaps.any(axis=1))
    sleep = person.track("asleep") if use_logs else EMPTY
    lying = in_bed(sleep, events.onset - 15, events.clock)
    return np.asarray(sigmoid(np.array(signs)).prod(axis=0) * (seen & lying))


def leaps(person: Record, onset: Floats) -> Floats:
    """(2, lows): the glucose before and after a drop too steep for a body, or else NaN."""
    instants = onset[:, None] + np.arange(-20, 11)
    lags = np.array([LEAP_MINUTES + 20, LEAP_MINUTES, 0])[:, None, None]
    (earlier, before, after), unread = sampled(person.track("glucose"), instants - lags)
    drop, abrupt = before - after, earlier - before < (before - after) / 2
    steep = drop >= np.maximum(LEAP, LEAP_SHARE * before)
    leaping = drop * (steep & abrupt & ~unread.any(axis=0))
    steepest = np.arange(len(drop)), leaping.argmax(axis=1)
    return np.where(leaping.any(axis=1), [before[steepest], after[steepest]], np.nan)


def has_other_reason(person: Record, events: Events) -> Booleans:
    """Whether a fresh dose accounts for the drop, or food taken in the low for the return."""
    found = np.zeros(len(events.onset), bool)
    for signal, back in (("bolus", FRESH_BOLUS), ("other_insulin", FRESH_BOLUS), ("carbs", 15)):
        entries = Entries.of(person.track(signal), 0.0)
        found[entries.between(events.onset - back, events.onset + events.minutes)[0]] = True
    return found


def meter_verdicts(person: Record, events: Events) -> tuple[Booleans, Floats]:
    """Whether a meter confirmed each low, and the reading that contradicts it, or NaN.

    Blood recovers before the sensor does, so only a reading around the onset can contradict.
    """
    meter = person.track("fingerstick")
    first = np.searchsorted(meter.instant, events.onset - METER_NEAR)
    stop = np.searchsorted(meter.instant, events.onset + events.minutes, side="right")
    lows_so_far = np.concatenate([[0], np.cumsum(meter.value < LOW)])
    confirmed = lows_so_far[stop] > lows_so_far[first]
    when, value = np.append(meter.instant, np.inf)[first], np.append(meter.value, np.nan)[first]
    contradicts = (when <= events.onset + METER_NEAR) & (value >= METER_CLEAR) & ~confirmed
    return confirmed, np.where(contradicts, value, np.nan)
