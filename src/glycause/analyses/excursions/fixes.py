"""What other doses would have made of one episode, by the twin's replay."""

from collections.abc import Iterable

import numpy as np

from glycause.analyses.consensus import HIGH, LOW
from glycause.analyses.excursions.terms import Terms
from glycause.analyses.excursions.wording import dose_of
from glycause.arrays import Floats
from glycause.timeline.meals import Log
from glycause.twin.equations import insulin_acting
from glycause.twin.observed import PER_HOUR, STEP, TICK, TICKS
from glycause.twin.replay import difference

Doses = Iterable[tuple[float, float]]
"""Instants, and the units to add at each."""

FOLLOWED = 6 * PER_HOUR
"""Steps after the onset in which a fix must bring no low."""
MARGIN = LOW + 10.0
LEAST_SAVED = 15
"""Minutes of a high, for a fix to count."""


def moved(log: Log, bolus: int, instant: float) -> Doses:
    """The change that gives a bolus's dose at another time."""
    amount = log.boluses.amount[dose_of(log, bolus)].sum()
    return [(instant, amount), (log.boluses.instant[bolus], -amount)]


def minutes_saved(terms: Terms, doses: Doses, onset: float, minutes: float) -> float:
    """Of a high, by as much of a change in doses as keeps glucose clear of a low."""
    instants, real, change = _replayed(terms, doses, onset)
    lowered = (change < -1) & (real + change < MARGIN)
    share = ((real - MARGIN)[lowered] / -change[lowered]).min(initial=1.0).clip(min=0)
    during = onset + np.arange(0, min(minutes, FOLLOWED * STEP), TICK)
    before, after = (np.interp(during, instants, g) > HIGH for g in (real, real + share * change))
    return float(TICK * max(before.sum() - after.sum(), 0))


def _replayed(terms: Terms, doses: Doses, onset: float) -> tuple[Floats, Floats, Floats]:
    """For each step from the first dose: its start, the real glucose, and the best estimate."""
    twin, seen, best = terms.twin, terms.twin.seen, terms.twin.draws[:1]
    given, amounts = np.transpose(list(doses))
    first, now = terms.step_at(np.array([min(given.min(), onset), onset]))
    part = slice(first, now + FOLLOWED)
    instants = seen.instant[part]
    ticks = np.rint((given - instants[0]) / TICK).astype(np.int64).clip(min=0)
    units = np.asarray(np.bincount(ticks, amounts, len(instants) * TICKS), np.float64)
    more = insulin_acting(units, best)[: len(instants)]
    course = [each[part] for each in (seen.glucose, twin.body.acting, seen.effort, seen.trained)]
    change = difference(best, seen.slot[part], np.array(course), more, 0 * more)
    return instants, seen.glucose[part], change[:-1, 0]
