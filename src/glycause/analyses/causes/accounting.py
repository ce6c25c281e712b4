"""What a person's twin adds to their log: food that it lacks, and the need for insulin.

The twin finds food in the very trace that is to be explained. It would put a meal behind any bolus
that did nothing, and so make even a placebo seem to work. So its meals are used only to doubt:
a finding must stand both with and without them.
"""

from typing import NamedTuple

import numpy as np

from glycause.arrays import Floats
from glycause.timeline import Timeline
from glycause.twin import Twin
from glycause.twin.equations import body
from glycause.twin.observed import STEP


def unlogged_meals(twin: Twin, timeline: Timeline) -> Floats:
    """The mg/dL of food without an entry that began in each step, with or without a bolus.

    Each meal counts by its probability, as in Heintzman and Kleinberg (2016, section 3.2).
    """
    seen, sat, found = twin.seen, twin.posterior.sat, twin.posterior.unlogged
    with_bolus = (sat.rise * (sat.shape >= 0)).mean(axis=0) * (seen.sittings.grams == 0)
    alone = (found.rise * (found.shape >= 0)).mean(axis=0)
    instants = np.concatenate([seen.sittings.instant, seen.instant + STEP / 2])
    return np.histogram(instants, timeline.edges, weights=np.concatenate([with_bolus, alone]))[0]


class InsulinNeed(NamedTuple):
    """The further insulin that would have undone what food and insulin leave unexplained.

    Each is a share of the person's mean insulin, in each step. NaN where the doses are unknown.
    """

    by_twin: Floats
    """Given the twin's meals, logged or not."""
    by_log: Floats
    """Given the log's alone."""
    food: Floats
    """What the twin's meals call for."""


def insulin_need(twin: Twin, timeline: Timeline) -> InsulinNeed:
    """The twin's own after-effect of exercise is left out, since that is among the questions."""
    seen, sat = twin.seen, twin.posterior.sat
    count = len(seen.ticks)
    fitted = twin.sitting_food(np.arange(count), np.ones(count), np.zeros(count, np.int64))
    logged = twin.expected_food((sat.shape >= 0).mean(axis=0))
    untrained = seen._replace(trained=np.zeros_like(seen.trained))
    terms = body(twin.posterior.parameters, untrained)
    left, usual = seen.change - terms.change, -terms.insulin.mean()
    eaten = fitted.mean(axis=0) + twin.unlogged_food
    shares = (
        np.where(seen.trusted, x / usual, np.nan) for x in (left - eaten, left - logged, eaten)
    )
    return InsulinNeed(*(np.interp(timeline.starts, seen.instant, share) for share in shares))
