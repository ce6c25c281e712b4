"""Critically ill patients by the equations of Hovorka et al. 2004, made insulin resistant.

Unlike ICING's, their glucose barely corrects itself, insulin acts in three ways and does not
saturate, the kidneys spill glucose, feed is absorbed quickly, and sensitivity follows the clock and
changes in jumps. Secretion, resistance and its course are our assumptions.
"""

import numpy as np
from numpy.typing import NDArray

from glycause.arrays import Floats
from glycause.record.units import MMOL_L
from glycause.simulate import hovorka
from glycause.simulate.chance import autoregressive
from glycause.simulate.icing import MILLIMOLES_A_MINUTE, MILLIUNITS_A_MINUTE

_TYPICAL = hovorka.HovorkaBody()
_ACTIONS, _RATES = np.array(hovorka.SENSITIVITY)[:, None], np.array(hovorka.DEACTIVATION)[:, None]


class Stressed:
    """A group of patients, who move on together a minute at a time.

    Parameters
    ----------
    sensitivity
        A multiple of the published sensitivities, shaped (hours, patients).
    secretion
        Each patient's own insulin, in mU/kg/min for each mmol/L above 4.
    """

    def __init__(self, sensitivity: Floats, secretion: Floats, weight_kg: Floats) -> None:
        self.sensitivity, self.secretion, self.weight_kg = sensitivity, secretion, weight_kg
        self.plasma = np.full(len(weight_kg), 12 * hovorka.GLUCOSE_VOLUME)
        self.tissue, self.insulin, self.stomach, self.gut = np.zeros((4, len(weight_kg)))
        self.actions = np.zeros((3, len(weight_kg)))

    @classmethod
    def admit(
        cls, diabetes: NDArray[np.str_], weight_kg: Floats, hours: int, rng: np.random.Generator
    ) -> "Stressed":
        """About once a day, sensitivity jumps (a steroid, a vasopressor) and then fades back."""
        count, hour = len(diabetes), np.arange(hours)[:, None]
        usual = rng.lognormal(np.log(0.22), 0.45, count)
        jumps = (rng.random((hours, count)) < 1 / 24) * rng.normal(0, 0.3, (hours, count))
        shocks = (jumps + rng.normal(0, 0.045, (hours, count))) * rng.lognormal(0.1, 0.45, count)
        course = autoregressive(shocks, 0.93)
        daily = 0.08 * np.sin(2 * np.pi * (hour / 24 + rng.random(count)))
        trend = hour / 48 * rng.normal(0.15, 0.2, count)
        own = np.select([diabetes == "type1", diabetes == "type2"], [0.0, 0.025], 0.045)
        sensitivity = usual * np.exp(course + daily + trend)
        return cls(sensitivity, own * rng.lognormal(0, 0.3, count), weight_kg)

    @property
    def glucose(self) -> Floats:
        return np.asarray(self.plasma * (MMOL_L.mg_dl / hovorka.GLUCOSE_VOLUME))

    def advance(self, hour: int, infusion: Floats, enteral: Floats, intravenous: Floats) -> None:
        glucose, per_kg = self.plasma / hovorka.GLUCOSE_VOLUME, 1 / self.weight_kg
        transport, disposal, suppression = self.actions
        used = _TYPICAL.uptake * np.minimum(1, glucose / 4.5)
        excreted = 0.003 * hovorka.GLUCOSE_VOLUME * np.maximum(glucose - 9, 0)
        produced = _TYPICAL.production * np.maximum(1 - suppression, 0)
        emptied, absorbed = self.stomach / _TYPICAL.carb_peak, self.gut / _TYPICAL.carb_peak
        supply = (absorbed + intravenous * MILLIMOLES_A_MINUTE) * per_kg + produced
        moved = transport * self.plasma - hovorka.TRANSFER * self.tissue
        secreted = self.secretion * np.clip(glucose - 4, 0, 12)
        arriving = (infusion * MILLIUNITS_A_MINUTE * per_kg + secreted) / hovorka.INSULIN_VOLUME
        self.plasma = self.plasma + supply - used - excreted - moved
        self.tissue = self.tissue + moved - disposal * self.tissue
        self.actions += _RATES * (_ACTIONS * self.sensitivity[hour] * self.insulin - self.actions)
        self.insulin = self.insulin * (1 - hovorka.ELIMINATION) + arriving
        self.gut = self.gut + emptied - absorbed
        fed = hovorka.BIOAVAILABILITY * enteral * MILLIMOLES_A_MINUTE
        self.stomach = self.stomach + fed - emptied
