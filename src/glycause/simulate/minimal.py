"""A minimal model in the manner of Bergman's, with wide ranges of our own choice."""

from typing import NamedTuple

import numpy as np

from glycause.arrays import Floats
from glycause.compiled import kernel
from glycause.simulate.chance import about
from glycause.simulate.hovorka import STEP

_RESTING = 120.0
"""The mg/dL towards which glucose tends on the right basal rate."""


class MinimalBody(NamedTuple):
    weight_kg: float
    basal_need: float
    """U/h."""
    per_unit: float
    per_gram: float
    """mg/dL, before the body makes any of it up."""
    insulin_peak: float
    """Minutes to the fastest action, through three equal compartments."""
    carb_peak: float
    restoring: float
    """The share of its distance from rest that glucose makes up by itself, per minute."""
    proportional: float
    """0 where insulin lowers glucose alike at any level, and 1 where it does so in proportion."""
    exercise: float
    """mg/dL a minute for each MET of effort."""
    after_effect: float
    """The share by which each recent MET hour strengthens insulin."""


def draw(random: np.random.Generator) -> MinimalBody:
    daily = about(random, 42, 0.35)
    per_unit = about(random, 1800 / daily, 0.3)
    return MinimalBody(
        weight_kg=about(random, 75, 0.15),
        basal_need=about(random, daily / 50, 0.2),
        per_unit=per_unit,
        per_gram=per_unit / about(random, 450 / daily, 0.2),
        insulin_peak=random.uniform(56, 110),
        carb_peak=random.uniform(22, 60),
        restoring=about(random, 0.002, 0.7),
        proportional=random.uniform(0, 1),
        exercise=about(random, 0.17, 0.4),
        after_effect=random.uniform(0, 0.06),
    )


@kernel
def advance(
    state: Floats,
    body: MinimalBody,
    insulin: float,
    carbs: float,
    sugar: float,
    mets: float,
    sensitivity: float,
) -> tuple[float, float]:
    """`state` holds glucose, insulin (3 stores), food (2), sugar, effort and sensed glucose."""
    glucose = state[0]
    insulin_rate, carb_rate = 2 * STEP / body.insulin_peak, STEP / body.carb_peak
    acting, absorbed = state[3] * insulin_rate, state[5] * carb_rate + state[6] * 0.3
    effort = max(mets - 2.0, 0.0)
    state[3] += (state[2] - state[3]) * insulin_rate
    state[2] += (state[1] - state[2]) * insulin_rate
    state[1] += insulin - state[1] * insulin_rate
    state[5] += (state[4] - state[5]) * carb_rate
    state[4] += carbs - state[4] * carb_rate + 1e-20
    state[6] += sugar - state[6] * 0.3 + 1e-20
    state[7] += effort * STEP / 60 - state[7] * STEP / 480 + 1e-20
    gain = sensitivity * (1 + body.after_effect * state[7])
    level = 1 + body.proportional * (glucose / 140 - 1)
    lowered = (acting * gain - body.basal_need * STEP / 60) * level
    change = body.per_gram * absorbed - body.per_unit * lowered
    change += STEP * body.restoring * (_RESTING - glucose) + 0.15 * max(60 - glucose, 0.0)
    change -= STEP * body.exercise * effort * glucose / _RESTING
    state[0] = max(glucose + change, 20.0)
    state[8] += 0.5 * (state[0] - state[8])
    return state[0], state[8]


def fasting(body: MinimalBody, glucose: float) -> tuple[Floats, float]:
    """The steady state at `glucose` mg/dL, and the basal rate in U/h that holds it."""
    level = 1 + body.proportional * (glucose / 140 - 1)
    rate = body.basal_need + 60 * body.restoring * (_RESTING - glucose) / (body.per_unit * level)
    stored = rate / 60 * body.insulin_peak / 2
    return np.array([glucose, stored, stored, stored, 0.0, 0.0, 0.0, 0.0, glucose]), rate
