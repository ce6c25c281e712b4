"""The glucose-insulin model of Hovorka et al. 2004 (Physiol Meas 25, 905-920), per kg of body.

Two additions are ours, because the published model has neither exercise nor any defence against
a low: activity raises glucose uptake at once and insulin sensitivity for hours, and the liver
releases more glucose under 3.3 mmol/L.
"""

from typing import NamedTuple

import numpy as np

from glycause.arrays import Floats
from glycause.compiled import kernel
from glycause.record.units import MMOL_L
from glycause.simulate.chance import about

STEP = 5
"""Minutes that `advance` moves on, in Euler steps of one minute."""

# The state vector, with the paper's symbols.
PLASMA, TISSUE = 0, 1  # Q1, Q2: glucose, mmol/kg
DEPOT, ABSORBING, INSULIN = 2, 3, 4  # S1, S2 in mU/kg; I in mU/L
TRANSPORT, DISPOSAL, SUPPRESSION = 5, 6, 7  # x1, x2, x3: the actions of insulin
# 8 to 11: food in the stomach and gut, and fast sugar, in mmol/kg; the after-effect of exercise
SENSED = 12  # interstitial glucose, mmol/L
STATES = 13

# Tables 1 and 2 of the paper.
TRANSFER = 0.066  # k12, 1/min
DEACTIVATION = (0.006, 0.06, 0.03)  # ka1 to ka3, 1/min
SENSITIVITY = (51.2e-4, 8.2e-4, 520e-4)  # SIT, SID in 1/min per mU/L; SIE per mU/L
ELIMINATION = 0.138  # ke, 1/min
INSULIN_VOLUME, GLUCOSE_VOLUME = 0.12, 0.16  # VI, VG, L/kg
BIOAVAILABILITY = 0.8  # AG

MG_DL = MMOL_L.mg_dl
_MMOL_PER_GRAM = 100 / MG_DL
_SENSOR_LAG, _SUGAR_TIME, _RECOVERY_TIME = 8.0, 12.0, 480.0  # minutes


class HovorkaBody(NamedTuple):
    """What differs between people. The defaults are the paper's means."""

    weight_kg: float = 70.0
    sensitivity: float = 1.0
    """Scales all three actions of insulin."""
    production: float = 0.0161
    """EGP0: the liver's output without insulin, mmol/kg/min."""
    uptake: float = 0.0097
    """F01: glucose used regardless of insulin, mmol/kg/min."""
    insulin_peak: float = 55.0
    """Minutes from an injection to its fastest absorption."""
    carb_peak: float = 40.0
    exercise_uptake: float = 0.0012
    """Extra glucose used for each MET above rest at 7 mmol/L, mmol/kg/min."""


def draw(random: np.random.Generator) -> HovorkaBody:
    """An adult with type 1 diabetes. The spreads are our own choice."""
    uptake = about(random, 0.0097, 0.08)
    return HovorkaBody(
        weight_kg=about(random, 75, 0.15),
        sensitivity=about(random, 0.55, 0.3),
        production=uptake * about(random, 1.85, 0.08),
        uptake=uptake,
        insulin_peak=about(random, 55, 0.15),
        carb_peak=about(random, 45, 0.18),
        exercise_uptake=about(random, 0.0012, 0.25),
    )


@kernel
def plasma_glucose(state: Floats) -> float:
    """In mg/dL."""
    return float(state[PLASMA] * (MG_DL / GLUCOSE_VOLUME))


@kernel
def advance(
    state: Floats,
    body: HovorkaBody,
    insulin: float,
    carbs: float,
    sugar: float,
    mets: float,
    sensitivity: float,
) -> tuple[float, float]:
    """Move `state` on by `STEP` minutes, given the units and grams that arrive at their start.

    Returns the new plasma and interstitial glucose, in mg/dL.
    """
    q1, q2, s1, s2, plasma_insulin = state[0], state[1], state[2], state[3], state[4]
    x1, x2, x3, stomach, gut = state[5], state[6], state[7], state[8], state[9]
    fast, trained, sensed = state[10], state[11], state[12]
    per_kg, insulin_rate, carb_rate = 1 / body.weight_kg, 1 / body.insulin_peak, 1 / body.carb_peak
    dose = insulin * per_kg * (1000 / STEP)
    stomach += carbs * per_kg * (BIOAVAILABILITY * _MMOL_PER_GRAM)
    fast += sugar * per_kg * _MMOL_PER_GRAM
    effort = max(mets - 2.0, 0.0)
    trained += STEP * (effort * 0.0008 * (1 - trained) - trained * (1 / _RECOVERY_TIME))
    gain = body.sensitivity * sensitivity * (1 + trained)
    muscle = body.exercise_uptake * effort * (1 / 7)
    for _ in range(STEP):
        glucose = q1 * (1 / GLUCOSE_VOLUME)
        used = body.uptake * min(1.0, glucose * (1 / 4.5)) + muscle * glucose
        excreted = 0.003 * GLUCOSE_VOLUME * max(glucose - 9.0, 0.0)
        produced = body.production * (max(1 - x3, 0.0) + 0.4 * max(3.3 - glucose, 0.0))
        eaten = gut * carb_rate + fast * (1 / _SUGAR_TIME)
        moved = min(x1, 0.8) * q1 - TRANSFER * q2
        q1 += produced + eaten - used - excreted - moved
        q2 += moved - x2 * q2
        action = gain * plasma_insulin
        x1 += DEACTIVATION[0] * (SENSITIVITY[0] * action - x1)
        x2 += DEACTIVATION[1] * (SENSITIVITY[1] * action - x2)
        x3 += DEACTIVATION[2] * (SENSITIVITY[2] * action - x3)
        plasma_insulin += s2 * insulin_rate * (1 / INSULIN_VOLUME) - ELIMINATION * plasma_insulin
        s2 += (s1 - s2) * insulin_rate
        s1 += dose - s1 * insulin_rate
        gut += (stomach - gut) * carb_rate
        stomach -= stomach * carb_rate
        # The floor keeps the value out of the denormal range, where arithmetic is slow.
        fast = max(fast * (1 - 1 / _SUGAR_TIME), 1e-30)
        sensed += (glucose - sensed) * (1 / _SENSOR_LAG)
    state[0], state[1], state[2], state[3], state[4] = q1, q2, s1, s2, plasma_insulin
    state[5], state[6], state[7], state[8], state[9] = x1, x2, x3, stomach, gut
    state[10], state[11], state[12] = fast, trained, sensed
    return plasma_glucose(state), sensed * MG_DL


@kernel
def fasting(body: HovorkaBody, glucose: float) -> tuple[Floats, float]:
    """The steady state at `glucose` mg/dL (81 to 162), and the basal rate in U/h that holds it."""
    q1 = glucose / MG_DL * GLUCOSE_VOLUME
    least, most = 0.0, 1 / SENSITIVITY[2]
    for _ in range(50):
        action = (least + most) / 2
        x1, x2, x3 = SENSITIVITY[0] * action, SENSITIVITY[1] * action, SENSITIVITY[2] * action
        q2 = x1 * q1 / (TRANSFER + x2)
        if body.production * (1 - x3) > body.uptake + x2 * q2:
            least = action
        else:
            most = action
    insulin = action / body.sensitivity
    infusion = insulin * ELIMINATION * INSULIN_VOLUME
    state = np.zeros(STATES)
    state[PLASMA], state[TISSUE], state[SENSED] = q1, q2, glucose / MG_DL
    state[DEPOT], state[ABSORBING] = infusion * body.insulin_peak, infusion * body.insulin_peak
    state[INSULIN], state[TRANSPORT], state[DISPOSAL], state[SUPPRESSION] = insulin, x1, x2, x3
    return state, infusion * body.weight_kg * 60 / 1000
