"""The rate with the least expected risk, and the reading that is expected under a rate."""

from typing import NamedTuple

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.icu.network import Knowledge
from glycause.analyses.icu.physiology import (
    Beliefs,
    move,
    predict,
    spread,
    updated,
)
from glycause.analyses.icu.stay import SAFE_FROM, Situation, Steps
from glycause.arrays import Floats
from glycause.compiled import kernel

LOOK_BEYOND = 1.5
"""Hours after the next check for which a rate is judged, since insulin acts late."""
SCENARIOS = 12
TOP_MARGIN, BOTTOM_MARGIN = 0.045, 0.06
"""How far inside the band's ends risk begins, as a share."""
BLUR = 0.8
"""The part of the next check's uncertainty that is counted: the rate can be corrected then."""
HIGH_WEIGHT, HARMLESS = 2.0, 0.15
"""Of the squared distance above the band; and of the distance under it, down to `SAFE_FROM`."""
WARY_OF, LOW_WEIGHT = 88.0, 15.0
"""Risk climbs steeply for the outcomes that are under so many mg/dL."""
EXPOSURE = 0.02
"""The risk of rising to a high rate where sensitivity wanders: if that leaps, a low follows.
The running rate is not charged, since the readings show how the patient bears it."""
INERTIA, STEADINESS, LEAST_SCALE = 0.004, 0.012, 3.0
"""The risk that is charged for a change and for its square, as a share of the rate plus so many
U/h. The first leaves the rate alone until a change is worth making."""
RESTLESS = 0.03
"""The `jitter` at which both are doubled: a jump that glucose makes by itself is not chased."""
SAMPLING = 0.03
"""A further error of the next reading, as a share: it may come from another site or device."""
_SCALE = 100 * 1.06 ** np.arange(33)
"""The readings, from 100 to 645 mg/dL, between which the rate is interpolated."""


class NextReading(NamedTuple):
    """The next reading in mg/dL, with its 90% interval and the chance that it is under 70."""

    predicted: float
    lower: float
    upper: float
    p_low: float


def least_risk_rate(
    situation: Situation,
    knowledge: Knowledge,
    *,
    band: tuple[float, float],
    hours: float,
    most: float,
) -> float:
    """The U/h, up to `most`, to run for the next `hours`.

    The best rate is found for each reading on a fixed scale, as if it were the latest, and is
    never let fall along that scale. So under any model, a higher reading never earns less insulin.
    """
    reading, scale = situation.latest, situation.scale
    readings = _SCALE[: _SCALE.searchsorted(reading) + 1]
    steps, phases = situation.onward(hours, LOOK_BEYOND)
    beliefs, chances, _ = knowledge
    current, most = situation.rate_when_measured * scale, most * scale
    rates = _best_rates(beliefs, chances, readings, steps, phases, *band, current, most)
    return float(np.interp(reading, readings, np.maximum.accumulate(rates))) / scale


def outlook(
    situation: Situation, knowledge: Knowledge, *, rate: float, hours: float
) -> NextReading:
    """What to expect if `rate` U/h runs for `hours` from now."""
    steps, phases = situation.onward(hours)
    beliefs, chances = updated(knowledge.beliefs, knowledge.chances, situation.latest)
    return NextReading(*_outlook(beliefs, chances, steps, phases * rate * situation.scale))


@kernel
def _best_rates(
    beliefs: Beliefs,
    chances: Floats,
    readings: Floats,
    steps: Steps,
    phases: Floats,
    bottom: float,
    top: float,
    current: float,
    most: float,
) -> Floats:
    rates, unit = np.empty(len(readings)), current + LEAST_SCALE
    for index, reading in enumerate(readings):
        informed, weights = updated(beliefs, chances, reading)
        drawn = np.searchsorted(np.cumsum(weights), (np.arange(SCENARIOS) + 0.5) / SCENARIOS)
        scenarios, variances = informed[drawn], np.empty(SCENARIOS)
        for number, kind in enumerate(informed[drawn]):
            for place, phase in enumerate(phases):
                if phase < 2:
                    predict(kind, steps[place], phase * current)
            variances[number] = BLUR**2 * (spread(kind) ** 2 - kind.meter**2)
        reluctance = 1 + (scenarios["jitter"].mean() / RESTLESS) ** 2
        exposure = EXPOSURE * (scenarios["wander"] ** 2).mean()
        low, high = 0.0, most
        while high - low > 0.04:
            rate = current if low < current < high else (low + high) / 2
            less = _risk(scenarios, variances, steps, phases, bottom, top, rate - 0.01)
            more = _risk(scenarios, variances, steps, phases, bottom, top, rate + 0.01)
            slope = (more - less) / 0.02
            charge = reluctance * (INERTIA + 2 * STEADINESS * abs(rate - current) / unit) / unit
            wants_more, wants_less = slope + 2 * exposure * rate + charge < 0, slope > charge
            if rate == current and not (wants_more or wants_less):
                low = high = current
            elif wants_more if rate >= current else not wants_less:
                low = rate
            else:
                high = rate
        rates[index] = high if high == most else low
    return rates


@kernel
def _risk(
    scenarios: Beliefs,
    variances: Floats,
    steps: Steps,
    phases: Floats,
    bottom: float,
    top: float,
    rate: float,
) -> float:
    """The mean risk of running `rate` from now on: how far glucose is outside the band.

    Distances are logarithmic. Inside the band, only the chance of leaving it counts.
    """
    scenarios, safe, total, hours = scenarios.copy(), min(bottom, SAFE_FROM), 0.0, 0.0
    for index, step in enumerate(steps):
        is_ahead = phases[index] > 0
        hours += step.hours * is_ahead
        for number, kind in enumerate(scenarios):
            move(kind, step, rate * is_ahead)
            glucose, variance = kind.glucose, variances[number]
            over = _excess(_log_ratio(glucose, top) + TOP_MARGIN, variance)
            under = HARMLESS * _excess(_log_ratio(bottom, glucose) + BOTTOM_MARGIN, variance)
            under += (1 - HARMLESS) * _excess(_log_ratio(safe, glucose) + BOTTOM_MARGIN, variance)
            low = _excess(WARY_OF / glucose - 1, variance)
            risk = over + HIGH_WEIGHT * over**2 + under + LOW_WEIGHT * low**2
            total += step.hours * is_ahead * risk
    return total / hours / len(scenarios)


@kernel
def _log_ratio(value: float, other: float) -> float:
    """Within 2% of the logarithm up to a factor of two, and much quicker."""
    return float((value - other) / np.sqrt(value * other))


@kernel
def _excess(mean: float, variance: float) -> float:
    """The expected part above zero of a heavy-tailed quantity (t with 2 degrees of freedom)."""
    return float(mean + np.sqrt(mean**2 + variance)) / 2


@kernel
def _outlook(
    beliefs: Beliefs, weights: Floats, steps: Steps, rates: Floats
) -> tuple[float, float, float, float]:
    centres, scales = np.empty(len(beliefs)), np.empty(len(beliefs))
    for number, kind in enumerate(beliefs):
        for index, step in enumerate(steps):
            predict(kind, step, rates[index])
        centres[number], scales[number] = np.log(kind.glucose), np.hypot(spread(kind), SAMPLING)
    return (
        _quantile(0.5, weights, centres, scales),
        _quantile(0.05, weights, centres, scales),
        _quantile(0.95, weights, centres, scales),
        _share_under(np.log(LOW), weights, centres, scales),
    )


@kernel
def _share_under(value: float, weights: Floats, centres: Floats, scales: Floats) -> float:
    """Of a mixture of t distributions, whose integral has a closed form at 4 degrees of freedom."""
    total = 0.5
    for index in range(len(weights)):
        distance = value - centres[index]
        sine = distance / np.sqrt(distance**2 + 4 * scales[index] ** 2)
        total += weights[index] * sine * (3 - sine**2) / 4
    return total


@kernel
def _quantile(share: float, weights: Floats, centres: Floats, scales: Floats) -> float:
    low, high = 2.0, 8.0
    for _ in range(14):
        middle = (low + high) / 2
        is_under = _share_under(middle, weights, centres, scales) < share
        low, high = (middle, high) if is_under else (low, middle)
    return float(np.exp((low + high) / 2))
