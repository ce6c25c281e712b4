"""The meal model of Dalla Man, Rizza and Cobelli 2007 (IEEE Trans Biomed Eng 54, 1740-1749).

Insulin comes through the skin, as in their version for type 1 diabetes. This body is the test:
nothing is trained or tuned on it. Its stomach empties unevenly, its uptake saturates, and insulin
reaches the liver hours after the muscles, none of which the other bodies or the twin have.
Exercise, the defence against lows and the spreads are ours.
"""

from typing import NamedTuple

import numpy as np

from glycause.arrays import Floats
from glycause.compiled import kernel
from glycause.simulate.chance import about
from glycause.simulate.hovorka import STEP

# The paper's means for healthy adults. Glucose is in mg/kg, insulin in pmol/kg, rates in 1/min.
GLUCOSE_VOLUME, INSULIN_VOLUME = 1.88, 0.05  # VG in dL/kg, VI in L/kg
TO_TISSUE, FROM_TISSUE = 0.065, 0.079  # k1, k2
FROM_LIVER, TO_LIVER, LIVER_CLEARS, BODY_CLEARS = 0.19, 0.484, 0.285, 0.194  # m1 to m4
FASTEST, SLOWEST, ABSORPTION = 0.0558, 0.008, 0.057  # kmax (and kgri), kmin, kabs
SLOWS_AT, RECOVERS_AT, BIOAVAILABILITY = 0.82, 0.01, 0.9  # b, c, f
BRAIN, HALF_SATURATION = 1.0, 225.59  # Fcns, Km0
EXCRETION, RENAL_THRESHOLD = 0.0005, 339.0  # ke1, ke2
DISSOCIATION, SLOW_UPTAKE, FAST_UPTAKE = 0.0164, 0.0018, 0.0182  # kd, ka1, ka2: under the skin

_RESTING = 120.0
_PMOL_PER_UNIT = 6000.0
_TYPICAL_INSULIN_PEAK, _TYPICAL_CARB_PEAK = 55.0, 45.0


class DallaManBody(NamedTuple):
    weight_kg: float
    basal_insulin: float
    """Ib: the pmol/L that holds glucose at rest."""
    production: float
    """EGPb, mg/kg/min."""
    liver_glucose: float
    liver_insulin: float
    """kp2 and kp3: how far each holds back the liver."""
    liver_delay: float
    """ki."""
    muscle_insulin: float
    """Vmx."""
    muscle_delay: float
    """p2U."""
    insulin_peak: float
    carb_peak: float
    """Minutes, which stretch the time of the skin and of the gut."""
    exercise: float
    """The share by which each MET of effort raises uptake."""


def draw(random: np.random.Generator) -> DallaManBody:
    sensitivity = about(random, 1.0, 0.3)
    return DallaManBody(
        weight_kg=about(random, 75, 0.15),
        basal_insulin=about(random, 55 / sensitivity**0.5, 0.2),
        production=about(random, 2.2, 0.12),
        liver_glucose=about(random, 0.003, 0.4),
        liver_insulin=about(random, 0.009 * sensitivity, 0.3),
        liver_delay=about(random, 0.0079, 0.3),
        muscle_insulin=about(random, 0.047 * sensitivity, 0.25),
        muscle_delay=about(random, 0.0331, 0.3),
        insulin_peak=about(random, _TYPICAL_INSULIN_PEAK, 0.15),
        carb_peak=about(random, _TYPICAL_CARB_PEAK, 0.18),
        exercise=about(random, 0.15, 0.25),
    )


@kernel
def _tissue_at_rest(body: DallaManBody) -> float:
    return (BRAIN - body.production + TO_TISSUE * _RESTING * GLUCOSE_VOLUME) / FROM_TISSUE


@kernel
def _emptying(stomach: float, meal: float) -> float:
    """Quick from a full stomach, slow in between, and quick again from one nearly empty."""
    full = np.tanh(2.5 * (stomach - SLOWS_AT * meal) / (meal * (1 - SLOWS_AT)))
    empty = np.tanh(2.5 * (stomach - RECOVERS_AT * meal) / (meal * RECOVERS_AT))
    return float(SLOWEST + (FASTEST - SLOWEST) / 2 * (full - empty + 2))


@kernel
def advance(
    state: Floats,
    body: DallaManBody,
    insulin: float,
    carbs: float,
    sugar: float,
    mets: float,
    sensitivity: float,
) -> tuple[float, float]:
    """As `hovorka.advance`. Sugar passes the stomach without delay."""
    plasma, tissue, bound, free, blood, liver, muscle, signal = state[:8]
    delayed, solid, liquid, gut, meal, trained, sensed = state[8:]
    skin, digestion = _TYPICAL_INSULIN_PEAK / body.insulin_peak, _TYPICAL_CARB_PEAK / body.carb_peak
    bound += insulin * _PMOL_PER_UNIT / body.weight_kg
    solid += carbs * 1000 / body.weight_kg
    gut += sugar * 1000 / body.weight_kg
    meal = max(meal, solid + liquid) if carbs < 5 else solid + liquid
    effort = max(mets - 2.0, 0.0)
    trained += STEP * (effort * 0.0008 * (1 - trained) - trained / 480)
    resting = _tissue_at_rest(body)
    capacity = (body.production - BRAIN) * (HALF_SATURATION + resting) / resting  # Vm0
    emptying = digestion * _emptying(solid + liquid, meal)
    for _ in range(STEP):
        glucose = plasma / GLUCOSE_VOLUME
        excess = sensitivity * (1 + trained) * blood / INSULIN_VOLUME - body.basal_insulin
        produced = body.production - body.liver_insulin * delayed + 0.04 * max(60 - glucose, 0.0)
        produced -= body.liver_glucose * (plasma - _RESTING * GLUCOSE_VOLUME)
        most = max(capacity * (1 + body.exercise * effort) + body.muscle_insulin * muscle, 0.0)
        moved = TO_TISSUE * plasma - FROM_TISSUE * tissue
        lost = BRAIN * min(glucose / 50, 1.0) + EXCRETION * max(plasma - RENAL_THRESHOLD, 0.0)
        plasma += max(produced, 0.0) + BIOAVAILABILITY * ABSORPTION * gut - lost - moved
        tissue += moved - most * tissue / (HALF_SATURATION + tissue)
        muscle += body.muscle_delay * (excess - muscle)
        delayed += body.liver_delay * (signal - delayed)
        signal += body.liver_delay * (excess - signal)
        to_liver = TO_LIVER * blood - FROM_LIVER * liver
        blood += skin * (SLOW_UPTAKE * bound + FAST_UPTAKE * free) - BODY_CLEARS * blood - to_liver
        liver += to_liver - LIVER_CLEARS * liver
        free += skin * (DISSOCIATION * bound - FAST_UPTAKE * free)
        bound -= skin * (DISSOCIATION + SLOW_UPTAKE) * bound
        gut += emptying * liquid - ABSORPTION * gut
        liquid += digestion * FASTEST * solid - emptying * liquid
        solid = max(solid * (1 - digestion * FASTEST), 1e-30)
        sensed += (glucose - sensed) / 10
    values = (plasma, tissue, bound, free, blood, liver, muscle, signal)
    for index, value in enumerate((*values, delayed, solid, liquid, gut, meal, trained, sensed)):
        state[index] = value
    return plasma / GLUCOSE_VOLUME, sensed


def fasting(body: DallaManBody, glucose: float) -> tuple[Floats, float]:
    """The state at rest, which is steady at 120 mg/dL, and the basal rate in U/h that holds it."""
    blood = body.basal_insulin * INSULIN_VOLUME
    liver = TO_LIVER * blood / (FROM_LIVER + LIVER_CLEARS)
    infusion = BODY_CLEARS * blood + LIVER_CLEARS * liver
    bound = infusion * body.insulin_peak / _TYPICAL_INSULIN_PEAK / (DISSOCIATION + SLOW_UPTAKE)
    state = np.zeros(15)
    state[:2] = glucose * GLUCOSE_VOLUME, _tissue_at_rest(body)
    state[2:6] = bound, bound * DISSOCIATION / FAST_UPTAKE, blood, liver
    state[12], state[14] = 1.0, glucose
    return state, infusion * body.weight_kg * 60 / _PMOL_PER_UNIT
