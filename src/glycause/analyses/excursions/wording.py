"""Times, doses and meals as evidence gives them."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from glycause.record import Unit
from glycause.record.signals import SENSOR_LIMITS
from glycause.record.track import DAY
from glycause.timeline.meals import WITH_MEAL, Log

NO_BASAL = "The log lacks basal insulin for some of these hours, so the usual is assumed."
MOST_LISTED = 6
ONE_DOSE = 5
"""Boluses within so many minutes of each other are one dose."""


def time_of_day(clock: float) -> str:
    hour, minute = divmod(int(clock % DAY), 60)
    return f"{hour:02}:{minute:02}"


def about(minutes: float) -> str:
    """An estimated duration, no finer than it is known."""
    if minutes < 55:
        return f"about {10 * max(round(minutes / 10), 1)} minutes"
    hours = round(minutes / 30) / 2
    return "about an hour" if hours == 1 else f"about {hours:g} hours"


def level(glucose: float, unit: Unit) -> str:
    """Most sensors give their limit for anything over it."""
    return unit.text(glucose) + " or more" * bool(abs(glucose - SENSOR_LIMITS[1]) < 1)


def units(amount: float) -> str:
    return "an unlogged amount" if isnan(amount) else f"{amount:.{1 + (amount < 0.095)}f} U"


def grams(amount: float) -> str:
    return "a meal" if isnan(amount) else f"{amount:.0f} g"


def dose_of(log: Log, bolus: int) -> slice:
    """The boluses that count as one dose with this one."""
    given = log.boluses.instant
    return slice(*np.searchsorted(given, given[bolus] + np.array([-ONE_DOSE, ONE_DOSE + 0.01])))


def meal_of(log: Log, bolus: int) -> str:
    """The food that is nearer to a bolus's dose than to any other. Empty if there is none."""
    given, eaten, dose = log.boluses.instant, log.carbs.instant, dose_of(log, bolus)
    near = np.flatnonzero(np.abs(eaten - given[bolus]) <= WITH_MEAL)
    nearest = np.abs(eaten[near, None] - given).argmin(axis=1)
    own = log.carbs.stated[near[(dose.start <= nearest) & (nearest < dose.stop)]]
    # The log's own total leaves out what was taken for a low.
    return grams(np.minimum(own.sum(), log.grams[bolus])) if len(own) else ""


def doses(log: Log, chosen: Sequence[int], with_meals: bool = True) -> str:
    """Each bolus with its food and its time, or their sum if they are many."""
    boluses = log.boluses
    if len(chosen) > MOST_LISTED:
        first, last = (time_of_day(boluses.clock[each]) for each in (chosen[0], chosen[-1]))
        total = boluses.stated[list(chosen)].sum()
        return f"{units(total)} in {len(chosen)} boluses from {first} to {last}"

    def told(bolus: int) -> str:
        dose = dose_of(log, bolus)
        largest = bolus == dose.start + boluses.amount[dose].argmax()
        meal = meal_of(log, bolus) if with_meals and largest else ""
        food = f" for {meal}" if meal else ""
        return f"{units(boluses.stated[bolus])}{food} at {time_of_day(boluses.clock[bolus])}"

    return listed([told(bolus) for bolus in chosen])


def listed(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def sentences(*parts: str) -> str:
    return " ".join(part[0].upper() + part[1:] for part in parts if part)
