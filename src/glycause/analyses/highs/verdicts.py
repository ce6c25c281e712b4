"""Which cause is named for each of a person's highs, and on what conditions."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.excursions.classifier import CONTRIBUTES, LEAST_CHANCE, chances
from glycause.analyses.excursions.doses import NONE
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.terms import Terms
from glycause.analyses.highs import causes
from glycause.analyses.highs.causes import DOSING_CAUSES, MEAL, MISSED, UNCLEAR
from glycause.analyses.highs.features import features
from glycause.analyses.highs.logged import FASTING, Logged
from glycause.analyses.highs.rises import LEAST_CLIMB, Rises
from glycause.arrays import Booleans, Floats
from glycause.timeline.nights import IN_BED, Hours

MODEL = Path(__file__).with_name("classifier.npz")
STEEP = 60
"""mg/dL in an hour. A lack of basal insulin brings no more."""
ALMOST_LOW, NEAR_LOW = 75, 95
"""mg/dL. Most people eat to ward off a low from the first, and some from the second."""
REBOUNDS_WITHIN = 180
"""Minutes from a low to the high. A slower climb is not its treatment's."""
SPENT = 180
"""Minutes after a meal's bolus from which a `STEEP` rise is not that meal's."""
LONG_PAUSE = 45
"""Minutes without insulin that can cause a high."""
STUBBORN, STUBBORN_PEAK = 180, 270
"""The minutes and mg/dL of a high that may come of a failed infusion set."""
PROLONGED = 12 * 60
"""Minutes. What began so long a high seldom kept it going."""
MEALTIME = 0.12
"""The share of a person's boluses within an hour of a time at which they usually eat."""
FROM_EXERCISE = 120
"""mg/dL. A larger climb is taken as more than hard exercise alone brings."""
DAWN = Hours(3, 9)
"""When the dawn rise brings highs."""

MOST_ON_TRUST = 0.7
"""The confidence where an automated pump's own insulin is unknown, a cause is carried on, food at
night is only inferred, or a rule has made a small bolus a spike."""
MOST_IN_DOUBT = 0.5
"""That in a cause which is about that very insulin, or which the trace speaks against."""
FROM_A_PAUSE = 0.6
"""The confidence where the sensor missed the rise, and a pump had stopped and not resumed."""


class HighVerdicts(NamedTuple):
    """A row per high."""

    cause: list[str]
    confidence: Floats
    contributing: list[list[str]]
    from_logs: Booleans


def judge(events: Events, rises: Rises, logged: Logged, terms: Terms | None) -> HighVerdicts:
    cause, confidence = _without_boluses(events, rises, logged)
    from_logs = logged.boluses_known & (terms is not None)
    others = np.zeros((len(cause), len(DOSING_CAUSES)), bool)
    if terms:
        signs = events, rises, logged
        odds = chances(MODEL, features(terms, *signs), conditions(*signs))
        best = np.array(DOSING_CAUSES, object)[odds.argmax(axis=1)]
        others = (odds >= CONTRIBUTES) & (odds < odds.max(axis=1, keepdims=True))
        others &= from_logs[:, None]
        others[:, DOSING_CAUSES.index(MISSED)] &= logged.whole
        cause = np.where(from_logs, np.where((best == MISSED) & ~logged.whole, MEAL, best), cause)
        confidence = np.where(from_logs, odds.max(axis=1), confidence)
    cause = np.where((cause == causes.SMALL) & ~np.isnan(logged.settled_at), causes.SPIKE, cause)
    confidence = np.minimum(confidence, _most_confidence(cause, events, rises, logged))
    cause = np.where(confidence >= LEAST_CHANCE, cause, UNCLEAR)
    cut_off = ~rises.seen & logged.still_paused & (logged.paused >= LONG_PAUSE)
    cause[cut_off], confidence[cut_off] = causes.DELIVERY, FROM_A_PAUSE
    from_logs |= cut_off
    first = np.maximum.accumulate(np.where(rises.resumes, 0, np.arange(len(cause))))
    listed = others & (rises.seen & ~rises.resumes & (cause != UNCLEAR))[:, None]
    contributing = [np.array(DOSING_CAUSES)[row].tolist() for row in listed]
    confidence = np.minimum(confidence[first], np.where(rises.resumes, MOST_ON_TRUST, 1))
    return HighVerdicts(cause[first].tolist(), confidence, contributing, from_logs[first])


def conditions(events: Events, rises: Rises, logged: Logged) -> dict[str, Booleans]:
    """What the trace and the log must show before each cause may be named."""
    unlogged = like_food(events, rises, logged) & ~logged.dosed
    snacked = ~np.isnan(logged.snack) & ~FASTING.hold(logged.snack + events.clock - events.onset)
    stubborn = (events.minutes >= STUBBORN) & (events.extreme > STUBBORN_PEAK) & ~logged.injected
    prompt = rises.climbing <= REBOUNDS_WITHIN
    nearly_low = (rises.lowest < NEAR_LOW) & ~logged.fed
    accounted_for = rises.out_of(ALMOST_LOW) & prompt | logged.answered
    return {
        causes.MISSED: (logged.undosed != NONE) | (unlogged | snacked) & ~accounted_for,
        causes.LATE: logged.late != NONE,
        causes.SMALL: (logged.short != NONE)
        & ~((logged.lead >= SPENT) & (rises.steepest >= STEEP)),
        causes.REBOUND: ((rises.lowest < ALMOST_LOW) | nearly_low) & prompt,
        causes.BASAL: logged.starved < 2 * LONG_PAUSE,
        causes.DELIVERY: (logged.starved >= LONG_PAUSE) | logged.skipped | stubborn,
    }


def _most_confidence(cause: np.ndarray, events: Events, rises: Rises, logged: Logged) -> Floats:
    """As much as the data allows, by the first of these that fits."""
    unlogged_food = (
        np.isin(cause, [MISSED, MEAL]) & (logged.meal == NONE) & (logged.undosed == NONE)
    )
    limits = [
        (~rises.seen | rises.after_leap, 0.0),
        (logged.exerted & unlogged_food & (rises.climb <= FROM_EXERCISE), 0.0),
        (logged.exerted & unlogged_food, MOST_IN_DOUBT),
        (
            rises.out_of(LOW) & np.isin(cause, [causes.SMALL, causes.SPIKE, causes.LATE]),
            MOST_IN_DOUBT,
        ),
        (logged.pump_unknown & np.isin(cause, [causes.BASAL, causes.DELIVERY]), MOST_IN_DOUBT),
        ((events.minutes >= PROLONGED) & (cause != causes.DELIVERY), MOST_IN_DOUBT),
        (logged.pump_unknown | (cause == causes.SPIKE), MOST_ON_TRUST),
        (unlogged_food & IN_BED.hold(events.clock), MOST_ON_TRUST),
    ]
    fits, most = map(list, zip(*limits, strict=True))
    return np.asarray(np.select(fits, most, 1.0))


def like_food(events: Events, rises: Rises, logged: Logged) -> Booleans:
    gentle = FASTING.hold(rises.start + events.clock - events.onset) & (rises.steepest < STEEP)
    slow = FASTING.hold(events.clock) & rises.creeps(events.onset)
    return rises.brisk & ~((gentle | slow) & (logged.habit < MEALTIME))


def _without_boluses(events: Events, rises: Rises, logged: Logged) -> tuple[np.ndarray, Floats]:
    """The first of these rules that fits. Their confidence is our judgement, and not measured."""
    meal, in_bed = logged.meal != NONE, IN_BED.hold(events.clock)
    fed = like_food(events, rises, logged) & (rises.climb >= LEAST_CLIMB) & (rises.unread < 60)
    table = [
        (rises.out_of(LOW) & (rises.climbing <= REBOUNDS_WITHIN), causes.REBOUND, 0.6),
        (meal, MEAL, 0.85),
        (DAWN.hold(events.clock) & ~fed, causes.BASAL, 0.5),
        (fed & ~in_bed, MEAL, 0.75),
        (fed, MEAL, 0.5),
    ]
    fits, names, confidence = map(list, zip(*table, strict=True))
    return np.select(fits, names, UNCLEAR).astype(object), np.select(fits, confidence, 0.0)
