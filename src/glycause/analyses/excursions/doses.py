"""The boluses that a reader of the log would take to be for food."""

import numpy as np

from glycause.arrays import Booleans, Floats, Integers
from glycause.record.track import DAY
from glycause.timeline.meals import SAME_SITTING, USUAL_BOLUS, Log

NONE = -1
"""In place of an index into the log."""
MEAL_SIZED = 0.4
"""The share of a usual meal's dose from which a bolus with no logged food may be for some."""
FEWEST_MEALS = 5
LEAD = 10
"""Minutes. A dose that comes closer to an onset had no part in it."""
BEFORE, AFTER = 6 * 60, 2 * 60
"""Minutes around an episode's onset in which its doses lie."""


def usual_dose(log: Log) -> float:
    """Units for a meal. Where few meals are logged, those of the larger boluses."""
    if log.with_meal.sum() >= FEWEST_MEALS:
        return float(np.median(log.shared[log.with_meal]))
    return float(np.quantile(log.shared, 0.7)) if len(log.shared) else USUAL_BOLUS


def meal_sized(log: Log) -> Booleans:
    """For each bolus, whether it went with a logged meal, or is large enough for one."""
    return log.with_meal | (log.shared >= MEAL_SIZED * usual_dose(log))


def any_between(log: Log, chosen: Booleans, since: Floats, until: Floats) -> Booleans:
    """Whether one of some boluses came from each instant to another."""
    return log.boluses._replace(amount=chosen.astype(float)).total(since, until) > 0


def usually_around(log: Log, times: Floats) -> Integers:
    """The count of all boluses within an hour of each time of day."""
    by_clock = np.sort((log.boluses.clock[:, None] % DAY + [-DAY, 0, DAY]).ravel())
    first, stop = np.searchsorted(by_clock, times % DAY + np.array([[-60], [60]]))
    return np.asarray(stop - first)


def meal_doses(log: Log, onset: Floats) -> tuple[Integers, Integers]:
    """For each onset, the last meal's dose at least `LEAD` before it, and the next.

    Each is the first bolus of its sitting, or `NONE`.
    """
    doses = np.flatnonzero(meal_sized(log))
    doses = doses[np.diff(log.boluses.instant[doses], prepend=-np.inf) > SAME_SITTING]
    later = np.searchsorted(log.boluses.instant[doses], onset - LEAD)
    chosen = np.concatenate([[NONE], doses, [NONE]])[np.stack([later, later + 1])]
    minutes = of_entries(log.boluses.instant, chosen) - onset
    last, following = np.where((minutes > -BEFORE) & (minutes < AFTER), chosen, NONE)
    return last, following


def of_entries(values: Floats, chosen: Integers) -> Floats:
    """The value of each chosen entry, and NaN for `NONE`."""
    return np.asarray(np.append(values, np.nan)[chosen])
