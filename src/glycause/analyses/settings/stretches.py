"""The stretches of everyday life that come nearest to a clinic's test of each setting.

A clinic tests basal with a fast, a carb ratio with a counted meal, and the correction factor with a
correction on an empty stomach. It then looks at where glucose ends. So does this, from the sensor's
own readings. The twin only takes out what would have spoilt the test, such as a start off target.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.consensus import LOW
from glycause.analyses.settings.regimen import (
    BASAL,
    CARB_RATIO,
    CORRECTION_FACTOR,
    SETTINGS,
    Regimen,
    Setting,
)
from glycause.arrays import Booleans, Floats, Integers, runs
from glycause.timeline.meals import SMALLEST_MEAL
from glycause.twin.equations import RESTORING, body, insulin_acting
from glycause.twin.observed import PER_HOUR, TICKS, lately

SHORTEST, LONGEST = 3 * PER_HOUR, 5 * PER_HOUR
"""Steps for which a meal or a correction is followed. The next meal ends it."""
SAME_MEAL = PER_HOUR
SNACK = 30
"""Grams. Less than this is allowed for, and does not end the test of a meal."""
FAST, SHORTEST_FAST = 4 * PER_HOUR, 2 * PER_HOUR
"""Steps from food to the start of a fast, and the fewest that the fast must then last."""
DIGESTED = 2 * PER_HOUR
"""Steps from food to a correction that is a test."""
REBOUND = 2 * PER_HOUR
"""Steps after a low in which no meal or correction is a test."""
DIP = 10.0
"""mg/dL under the target at which a well-covered meal ends, as its bolus outlasts it."""
NOISE, MISCOUNT, MISJUDGED = 15.0, 0.2, 0.4
"""The standard deviation of a stretch's end: in mg/dL, as a share of what its own bolus did, and as
a share of each thing that the twin took out."""
GOOD_PART = 1 / 3
"""Of what basal did in a stretch, for that to be a test of one block."""
_BOLUSES = CARB_RATIO, CORRECTION_FACTOR


class Stretch(NamedTuple):
    setting: Setting | None
    """None for a fast, which tests whichever blocks of basal were acting."""
    start: float
    """mg/dL over the target, unless it is a correction's to bring down."""
    end: float
    """mg/dL, as the sensor read it."""
    unaided: float
    """The same, without any insulin that was given on top, by the person or by their pump."""
    miss: float
    """mg/dL over the target at the end, had nothing but the settings acted."""
    noise: float
    """The standard deviation of `miss` where settings are right."""
    lowered: Floats
    """The mg/dL that the insulin of each of `SETTINGS` had taken off by then."""

    def tests(self, block: Setting) -> bool:
        basal = self.lowered * [each.kind == BASAL for each in SETTINGS]
        return bool(basal[SETTINGS.index(block)] >= GOOD_PART * basal.sum() > 0)


def find_stretches(regimen: Regimen, excluded: Booleans) -> list[Stretch]:
    """Those of the last days that have no `excluded` step."""
    twin, seen = regimen.twin, regimen.twin.seen
    persistence = _persistence(regimen)
    step = seen.ticks // TICKS

    def effect(units: Floats) -> Floats:
        return np.asarray(twin.body.strength * insulin_acting(units, twin.draws[:1])[:, 0])

    def food(chosen: Booleans) -> Floats:
        at = np.flatnonzero(chosen)
        return np.asarray(twin.sitting_food(at, np.ones(len(at)), 0 * at).mean(axis=0))

    basal = np.array([effect(regimen.decided_by(s)) * (s.kind == BASAL) for s in SETTINGS])
    other_food, other_insulin = (
        food(step >= regimen.first - 2 * LONGEST),
        twin.body.insulin + basal.sum(axis=0),
    )
    for_meals = regimen.on_ticks(
        np.where(regimen.for_food > 0, regimen.for_food, seen.sittings.units * ~regimen.corrections)
    )
    corrections = -other_insulin - effect(for_meals)
    found = []
    for setting, spans, tested in _tests(regimen, regimen.recent & seen.trusted & ~excluded):
        feeds, corrects = (bool(setting and setting.kind == each) for each in _BOLUSES)
        lowered, on_top = basal.copy(), corrections
        others = np.array([other_food, other_insulin, twin.unlogged_food, twin.body.exercise])
        if setting:
            own = effect(regimen.on_ticks(regimen.at_sittings(setting) * tested))
            lowered[SETTINGS.index(setting)] = own
            others[1] += own
            on_top = corrections - own * corrects
            others[0] -= food(tested & feeds)
        for first, stop in spans:
            lasting = np.cumprod(np.append(1, persistence[first:stop][::-1]))[::-1]
            aside, by_setting, added = (
                each[..., first:stop] @ lasting[1:] for each in (others, lowered, on_top)
            )
            # A high start is the very thing that a correction is for.
            start, end = (seen.glucose[first] - regimen.target) * (not corrects), seen.glucose[stop]
            aside = np.append(aside, start * lasting[0])
            bolus = by_setting[SETTINGS.index(setting)] if setting else 0
            noise = float(np.linalg.norm([NOISE, MISCOUNT * bolus, *MISJUDGED * aside]))
            miss = end - regimen.target - aside.sum() + DIP * feeds
            found.append(Stretch(setting, start, end, end + max(added, 0), miss, noise, by_setting))
    return found


def _persistence(regimen: Regimen) -> Floats:
    """The share of a small change in glucose that outlasts each step.

    It is least under a bolus, because insulin takes more off higher glucose. An automated pump adds
    insulin early and withholds it late, and that timing would then pass for too large a bolus.
    """
    twin = regimen.twin
    if regimen.automated:
        restoring = np.exp(twin.posterior.parameters[RESTORING]) / PER_HOUR
        return np.full(len(regimen.recent), 1 - restoring)
    higher = body(twin.posterior.parameters, twin.seen._replace(glucose=twin.seen.glucose + 1))
    return np.asarray(1 + higher.change - twin.body.change).clip(0, 1)


def _tests(
    regimen: Regimen, usable: Booleans
) -> Iterator[tuple[Setting | None, list[tuple[int, int]], Booleans]]:
    """For fasts and then each other setting: the first and last steps, and the sittings tested."""
    seen, eaten = regimen.twin.seen, regimen.eaten
    step, grams = seen.ticks // TICKS, seen.sittings.grams

    def marked(steps: Integers | pl.Series) -> Booleans:
        return np.isin(np.arange(len(usable)), steps)

    # A bolus with no grams, at glucose that needs no correction, was for food.
    fed = marked(step[(grams == 0) & ~regimen.corrections])
    fed |= marked(eaten.filter(pl.col("meal") != "treatment")["step"])
    ends = marked(eaten.filter(pl.col("carbs").fill_null(SNACK) >= SNACK)["step"])
    fed[-1] = ends[-1] = True
    fasting = usable & ~lately(fed, FAST) & ~np.roll(fed, -1)
    yield None, list(_fasts(fasting)), np.zeros(len(step), bool)

    unfit = lately(seen.read & (seen.glucose < LOW), REBOUND)
    late = lately(marked(eaten.filter("late")["step"]), 2)
    for setting in SETTINGS:
        if setting.kind == CARB_RATIO:
            starts = regimen.meals(setting) & (grams >= 2 * SMALLEST_MEAL) & ~(unfit | late)[step]
            yield setting, *_followed(step, starts, SAME_MEAL, ends, usable)
        elif setting.kind == CORRECTION_FACTOR:
            starts = regimen.corrections & ~(unfit | lately(fed, DIGESTED))[step]
            yield setting, *_followed(step, starts, 0, fed, usable)


def _fasts(fasting: Booleans) -> Iterator[tuple[int, int]]:
    for first, stop in zip(*runs(fasting), strict=True):
        if stop - first >= SHORTEST_FAST:
            pieces = int(np.ceil((stop - first) / LONGEST))
            yield from pairwise(np.linspace(first, stop, pieces + 1).astype(int).tolist())


def _followed(
    step: Integers, starts: Booleans, together: int, fed: Booleans, usable: Booleans
) -> tuple[list[tuple[int, int]], Booleans]:
    """From each sitting that `starts` a test to the next food, with those that went `together`."""
    spans: list[tuple[int, int]] = []
    tested, meals = np.zeros(len(step), bool), np.flatnonzero(fed)
    for at in step[starts].tolist():
        following = meals[min(np.searchsorted(meals, at + together, "right"), len(meals) - 1)]
        first, stop = max(at - 1, 0), int(min(at + LONGEST, following - 1))
        apart = not spans or first >= spans[-1][1]
        if apart and stop - at >= SHORTEST and usable[first:stop].all():
            spans.append((first, stop))
            tested |= (step >= at) & (step <= at + together)
    return spans, tested
