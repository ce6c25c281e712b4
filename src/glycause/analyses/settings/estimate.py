"""How much more or less insulin each setting needs, from all the stretches at once.

A stretch's miss is the sum, over settings, of the share of insulin that each lacks times what its
insulin did there. This is a Bayesian linear regression with Student's errors, so that a miscounted
meal or an unseen workout counts for little, and a meal is not blamed for too little basal.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from glycause.analyses.settings.regimen import (
    BASAL,
    CARB_RATIO,
    CORRECTION_FACTOR,
    SETTINGS,
    Setting,
)
from glycause.analyses.settings.stretches import Stretch
from glycause.arrays import Floats

SHARED_SD, OWN_SD = {BASAL: 0.16, CARB_RATIO: 0.22, CORRECTION_FACTOR: 0.22}, 0.06
"""Prior standard deviations of the share: for all settings of a kind, and for each on its own."""
CARRY_OVER_SD = 0.15
"""The same for the share of a start off target that outlasts a stretch, beyond the twin's figure.
Without this term, nights that begin high after a weak dinner bolus are laid to basal."""
DEGREES_OF_FREEDOM = 4
ITERATIONS = 8

_SHARED = np.array(
    [[SHARED_SD[one.kind] * (one.kind == other.kind) for one in SETTINGS] for other in SETTINGS]
)
_PRIOR = np.pad(_SHARED**2, (0, 1)) + np.diag([*[OWN_SD] * len(SETTINGS), CARRY_OVER_SD]) ** 2


class NeedEstimate(NamedTuple):
    """A normal distribution of the share of further insulin that each of `SETTINGS` needs."""

    mean: Floats
    covariance: Floats

    def of(self, setting: Setting, kept: Collection[Setting] = ()) -> tuple[float, float]:
        """Its mean and standard deviation, given that the `kept` settings stay as they are.

        Otherwise a ratio could be weakened to make room for more basal that is never given. It is
        0 if the two differ in sign: a ratio is not to make up for a fault in basal.
        """
        at, fixed = SETTINGS.index(setting), [SETTINGS.index(each) for each in kept]
        shared = self.covariance[fixed, at]
        gain = np.linalg.solve(self.covariance[np.ix_(fixed, fixed)], shared)
        mean = self.mean[at] - gain @ self.mean[fixed]
        standard_error = np.sqrt(self.covariance[at, at] - gain @ shared)
        return float(mean * (mean * self.mean[at] > 0)), float(standard_error)


def estimate_need(stretches: Sequence[Stretch]) -> NeedEstimate:
    terms = [np.append(each.lowered, each.start) / each.noise for each in stretches]
    lowered = np.reshape(terms, (-1, len(_PRIOR)))
    miss = np.array([each.miss / each.noise for each in stretches])
    weights = np.ones(len(miss))
    for _ in range(ITERATIONS):
        covariance = np.linalg.inv(np.linalg.inv(_PRIOR) + (lowered.T * weights) @ lowered)
        share = covariance @ (lowered.T * weights) @ miss
        weights = (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + (miss - lowered @ share) ** 2)
    return NeedEstimate(share[:-1], np.asarray(covariance[:-1, :-1]))
