"""What the reports of one state say about its true value.

Probabilities are taken as posteriors, unless they only repeat a report's accuracy or its
complement.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glycause.arrays import Booleans, Floats, Integers
from glycause.engines.causal.panel import Panel
from glycause.engines.causal.windows import shifted

_RAREST = 1e-4


class Reports(NamedTuple):
    rate: float
    """How often the state truly holds."""
    evidence: Floats
    """The chance of the state given the report alone, from even odds. 0.5 where missing."""
    unbiased: Floats
    """The report, stretched so that its expectation is the true state."""
    noise: Floats
    """The variance that errors add to `unbiased`. It is huge where the report says nothing."""


def read_reports(panel: Panel, index: int) -> Reports:
    evidence, reports = panel.probability(index), panel.values[index]
    false_positive, false_negative = panel.false_positive[index], panel.false_negative[index]
    if soft := ((reports > 0) & (reports < 1)).any():
        reports, false_positive = (evidence > 0.5) * 1.0, np.minimum(evidence, 1 - evidence)
        false_negative = false_positive = np.nan_to_num(false_positive, nan=0.5)
    known = ~np.isnan(evidence)
    signal = np.where(known, 1 - false_positive - false_negative, 0.0).clip(1e-9)
    unbiased = np.where(signal > 1e-9, reports - false_positive, 0.0) / signal
    rate = float(np.clip(signal**2 @ unbiased / (signal @ signal), _RAREST, 1 - _RAREST))
    if soft and _includes_base_rate(evidence, rate):
        return _from_posteriors(evidence)
    errors = rate * false_negative * (1 - false_negative)
    errors = errors + (1 - rate) * false_positive * (1 - false_positive)
    noise = np.where(signal > 1e-9, errors, 1.0) / signal**2
    return Reports(rate, graded(np.where(known, evidence, 0.5)), unbiased, noise)


def graded(evidence: Floats) -> Floats:
    """Evidence as the mean of its grade: none, weak, fair, strong or certain, for or against.

    Little is lost, and steps then share so few patterns that fitting is several times faster.
    """
    lead = 2 * evidence - 1
    grade = (np.sign(lead) * np.ceil(np.abs(lead) * 3 + 1e-9)).astype(np.int64) + 4
    return np.asarray((np.bincount(grade, evidence) / np.bincount(grade).clip(1))[grade])


def _includes_base_rate(chances: Floats, rate: float) -> bool:
    """Whether probabilities are posteriors, rather than a report's accuracy or its complement.

    In the second case, reports of every accuracy are positive as often as the base rate implies.
    """
    chances = chances[np.abs(chances - 0.5) > 0]
    accuracy = np.maximum(chances, 1 - chances)
    surprise = (chances > 0.5) - (accuracy * rate + (1 - accuracy) * (1 - rate))
    band = (20 * accuracy).astype(np.int64)
    counts = np.bincount(band)
    return bool((np.abs(np.bincount(band, surprise)) > 0.02 * counts + 2 * counts**0.5).any())


def _from_posteriors(chances: Floats) -> Reports:
    known = np.abs(chances - 0.5) > 0
    rate = float(np.clip(chances[known].mean(), _RAREST, 1 - _RAREST))
    chances = np.where(known, chances, rate)
    evidence = chances * (1 - rate) / (chances * (1 - rate) + (1 - chances) * rate)
    return Reports(
        rate, graded(np.where(known, evidence, 0.5)), chances, np.where(known, 0.0, 1e18)
    )


def overstated(reports: Sequence[Reports], person: Integers) -> Booleans:
    """Which states are reported too seldom, or too tellingly, for their false-positive rate.

    A state cannot be rarer than never, or than its occurrences just before another. Where the
    stated rate implies that, by a wide margin, the errors must be misses.
    """
    weights = 1 / (0.25 + np.array([each.noise for each in reports]))
    before = shifted(weights * [each.unbiased for each in reports], 1, person)
    before[np.isnan(before)] = 0
    slack = weights * [1.5 - each.unbiased for each in reports]
    return np.asarray((before @ slack.T < -4 * np.sqrt(before**2 @ slack.T**2)).any(axis=1))
