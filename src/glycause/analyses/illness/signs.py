"""The signs that are watched, and how trouble and a feast would move them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from glycause.arrays import Floats
from glycause.errors import InputError


class DailySign(NamedTuple):
    name: str
    label: str
    unit: str
    decimals: int
    logarithmic: bool
    """Whether it is compared with usual as a ratio, rather than as a difference."""
    spread: float
    """A typical day-to-day standard deviation, which serves until the person's own is known."""
    prior_days: float = 7.0
    """How many of the person's own days that counts for."""


SIGNS = (
    DailySign("glucose", "glucose", "mg/dL", 0, True, 0.13, prior_days=3),
    DailySign("heart_rate", "resting heart rate", "beats a minute", 0, False, 3.5),
    DailySign("temperature", "skin temperature", "°C", 1, False, 0.3),
    DailySign("boluses", "boluses", "U", 1, True, 0.3),
    DailySign("bolus_size", "typical bolus", "U", 1, True, 0.25),
    DailySign("pump_insulin", "basal and automatic insulin", "U", 1, True, 0.15),
    DailySign("carbs", "carbs", "g", 0, True, 0.35),
    # With a bolus calculator this hardly varies, and by eye it varies widely.
    DailySign("insulin_per_carb", "insulin at meals", "U per 10 g", 2, True, 0.33, prior_days=1.5),
    DailySign("hourly_glucose", "glucose", "mg/dL", 0, True, 0.3),
)
"""All but the last describe the past 24 hours."""
GLUCOSE, HEART_RATE, TEMPERATURE, BOLUSES, BOLUS_SIZE, PUMP, CARBS, PER_CARB, HOURLY = range(9)
SIGN_COUNT = len(SIGNS)
LEVELS = 3
"""The first signs are levels, which have a usual value for each hour of the day."""


class Alternative(NamedTuple):
    shifts: dict[int, float]
    """How far it moves each sign: by the logarithm of a ratio, or in the sign's own unit."""
    hours_per_sample: float
    """How many hourly values, whose days overlap, hold as much news as one independent sample.
    It is set higher for patterns that healthy days often mimic."""
    largest: float = 2.5
    """The standard deviations, over all signs, to which the shifts are scaled down if they come to
    more. Else a very regular person's milder illness is missed."""


# Assumed, as no open data has illness labels: glucose +16%, boluses +39% and carbs −28%.
_INFECTION = {GLUCOSE: 0.15, BOLUSES: 0.33, BOLUS_SIZE: 0.3, CARBS: -0.33, PER_CARB: 0.66}
_FEVER = {HEART_RATE: 7.0, TEMPERATURE: 0.5}
_EATING_LESS = {GLUCOSE: -0.15, BOLUSES: -0.6, BOLUS_SIZE: -0.5, PUMP: -0.1, CARBS: -0.7}
PATTERNS = {
    "infection": Alternative(_INFECTION, 21, largest=1.5),
    "infection with fever": Alternative(_INFECTION | _FEVER, 30),
    "fever": Alternative({GLUCOSE: 0.1} | _FEVER, 72),
    "rise that a pump fights": Alternative({GLUCOSE: 0.15, PUMP: 0.35}, 54),
    "lasting rise": Alternative({GLUCOSE: 0.28}, 36),
    "sharp rise": Alternative({HOURLY: 0.9}, 12),
    "stomach bug": Alternative(_EATING_LESS, 37),
    "feast": Alternative(
        {GLUCOSE: 0.08, BOLUSES: 0.35, BOLUS_SIZE: 0.35, PUMP: 0.05, CARBS: 0.45}, 24
    ),
}
INFECTION, SHARP_RISE, STOMACH_BUG, FEAST = map(
    list(PATTERNS).index, ("infection", "sharp rise", "stomach bug", "feast")
)
"""The patterns before the feast raise alarms. It can explain away all but a sharp rise, as many
hours of very high glucose call for a ketone check whatever was eaten."""

_CORRELATIONS = {
    (GLUCOSE, BOLUSES): 0.2,
    (GLUCOSE, PUMP): 0.3,
    (GLUCOSE, PER_CARB): 0.1,
    (BOLUSES, BOLUS_SIZE): 0.5,
    (BOLUSES, CARBS): 0.4,
    (BOLUSES, PER_CARB): 0.1,
    (BOLUS_SIZE, CARBS): 0.25,
    (BOLUS_SIZE, PER_CARB): 0.2,
    (CARBS, PER_CARB): -0.4,
}

GRADES = (2.5, 5.0, 10.0, 20.0)
"""The likelihood ratios, of a pattern against usual days, from which evidence has grades 1 to 4."""

DEFAULT_FALSE_ALARMS = 4.0
FALSE_ALARM_RANGE = (0.5, 24.0)
_LIMIT_AT_ONE_A_YEAR, _LIMIT_EXPONENT = 4.6, -0.33


class Design(NamedTuple):
    """The tables above as arrays, for the compiled loop."""

    spread: Floats
    prior_days: Floats
    shifts: Floats
    """(patterns, signs)."""
    hours_per_sample: Floats
    largest: Floats
    precision: Floats
    """(2 ** signs, signs, signs): inverse correlations for each set of known signs, as bits."""


@cache
def design() -> Design:
    moves, hours, largest = zip(*PATTERNS.values(), strict=True)
    shifts = np.array([[move.get(sign, 0.0) for sign in range(SIGN_COUNT)] for move in moves])
    correlation = np.eye(SIGN_COUNT)
    for (one, other), value in _CORRELATIONS.items():
        correlation[one, other] = correlation[other, one] = value
    known = np.arange(2**SIGN_COUNT)[:, None] >> np.arange(SIGN_COUNT) & 1
    both = known[:, :, None] * known[:, None, :]
    precision = np.linalg.inv(np.where(both, correlation, np.eye(SIGN_COUNT))) * both
    spread, prior_days = np.array([(sign.spread, sign.prior_days) for sign in SIGNS]).T.copy()
    return Design(spread, prior_days, shifts, np.array(hours, float), np.array(largest), precision)


def control_limit(false_alarms: float) -> float:
    """The evidence, as a log likelihood ratio, that gives about so many alarms a healthy year.

    Real days have heavy tails, so the rate falls as a power of the limit, not exponentially. The
    two constants are fitted to the development people of `benchmarks.illness_accuracy`, with a
    margin of a quarter for others.
    """
    least, most = FALSE_ALARM_RANGE
    if not least <= false_alarms <= most:
        raise InputError(
            f"false alarms a year is {false_alarms:g}, but must be from {least:g} to {most:g}."
        )
    return float(_LIMIT_AT_ONE_A_YEAR * false_alarms**_LIMIT_EXPONENT)
