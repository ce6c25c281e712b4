"""Adapting the population model to one person, from how their earlier forecasts turned out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glycause.analyses.forecast.baseline import NO_BASELINE
from glycause.analyses.forecast.days import History
from glycause.analyses.forecast.network import KNOTS, MEDIAN, QUANTILES, forward
from glycause.arrays import Booleans, Floats
from glycause.weights import Weights

_FIRST_UPDATES, _WEEK = (1, 2, 4), 7
"""An update follows so many days with readings, and then each week of them."""
_DENSE_DAYS, _DENSE, _SPARSE = 14, 15.0, 70.0
"""Minutes between the readings that are learnt from, in the first days and later. Neighbours teach
much the same, and 70 moves round the clock."""
_RIDGE_HOURS = 450.0
"""How firmly the correction is held at zero, in hours of the person's own data."""
_KEPT_PER_DAY = 0.995
_TAILS = np.minimum(QUANTILES, 1 - QUANTILES)
_SIDES = np.sign(QUANTILES - 0.5)
_STRETCH_RATE = 0.03 / _TAILS**0.85
"""How far a day of misses at the wrong rate moves a quantile. Rare ones move more cautiously."""
_INNER, _MISSES_PER_STRETCH = (_TAILS > 0.01) & (_SIDES != 0), 0.16
"""The quantiles that are missed often enough to show within days whether all are too wide."""
_STRETCH_LIMITS = np.log([0.5, 2.5])
_FIRST_STRETCH = np.log(1.1)
"""A new person's errors are larger than those that the network was fitted to."""


class Prediction(NamedTuple):
    """Changes from some readings, in the network's units."""

    terms: Floats
    """(readings, terms): what the person's correction is linear in."""
    population: Floats
    mean: Floats
    """(readings, knots): without that correction, and with it."""
    quantiles: Floats
    """(readings, knots, quantiles)."""


@dataclass(frozen=True)
class Adaptation:
    """All that was learnt from the `days` with readings before the instant `start`."""

    products: NDArray[np.float32]
    cross_products: NDArray[np.float32]
    """The normal equations of a ridge regression of the network's errors."""
    stretch: Floats
    """(knots, quantiles): the logarithm of a factor on each quantile's distance from the median."""
    baselines: Floats
    days: int = 0
    start: float = -np.inf

    @classmethod
    def initial(cls, weights: Weights) -> Self:
        terms = 1 + len(weights["direct"]) + len(weights["mean"])
        stretch = np.full((len(KNOTS), len(QUANTILES)), _FIRST_STRETCH)
        products, cross_products = (np.zeros((terms, n), np.float32) for n in (terms, len(KNOTS)))
        return cls(products, cross_products, stretch, NO_BASELINE)

    @cached_property
    def correction(self) -> NDArray[np.float32]:
        """(terms, knots)."""
        ridge = _RIDGE_HOURS * np.eye(len(self.products), dtype=np.float32)
        return np.asarray(np.linalg.solve(self.products + ridge, self.cross_products), np.float32)

    def prediction(self, weights: Weights, inputs: Floats) -> Prediction:
        hidden, population, distances = forward(weights, inputs)
        terms = np.vstack([np.ones(len(hidden), inputs.dtype), inputs.T, hidden.T]).T
        mean = population + terms @ self.correction
        median = distances[..., MEDIAN]
        quantiles = distances - _for_each_quantile(median)
        quantiles *= np.exp(self.stretch).astype(inputs.dtype)
        return Prediction(terms, population, mean, quantiles + _for_each_quantile(mean + median))


def _for_each_quantile(at_knots: Floats) -> Floats:
    """Repeating is several times quicker than broadcasting along so short an axis."""
    return at_knots[..., None].repeat(len(QUANTILES), axis=-1)


def updates(days: History, before: Adaptation, weights: Weights) -> Iterator[Adaptation]:
    """Each later adaptation that `days` bring, which start where `before` does."""
    age = before.days + np.arange(len(days.starts))
    due = 1 + np.flatnonzero(np.isin(age[1:], _FIRST_UPDATES) | (age[1:] % _WEEK == 0))
    if not len(due):
        return
    apart = np.where(age < _DENSE_DAYS, _DENSE, _SPARSE)
    origins, changes = days.examples(apart)
    origins = origins.at(slice(origins.day.searchsorted(due[-1])))
    # Single precision halves the time. Forecasts themselves need double, or else their last digit
    # would depend on which others are computed with them.
    inputs = days.inputs(origins, np.float32)
    for first, stop in pairwise([0, *due.tolist()]):
        part = slice(*origins.day.searchsorted([first, stop]))
        prediction = before.prediction(weights, inputs[part])
        terms, errors = prediction.terms, (changes[part] - prediction.population).clip(-4, 4)
        kept, hours = _KEPT_PER_DAY ** (stop - first), float(apart[first]) / 60
        crossed = terms.T @ errors.astype(np.float32)
        before = Adaptation(
            products=kept * before.products + hours * (terms.T @ terms),
            cross_products=kept * before.cross_products + hours * crossed,
            stretch=_recalibrated(
                before, _for_each_quantile(changes[part]) > prediction.quantiles, hours
            ),
            baselines=days.baselines.sums[stop],
            days=int(age[stop]),
            start=float(days.starts[stop]),
        )
        yield before


def _recalibrated(before: Adaptation, exceeded: Booleans, hours_each: float) -> Floats:
    """Adaptive conformal inference (Gibbs and Candès 2021): widen after misses, else narrow."""
    count = len(exceeded)
    excess = (exceeded.sum(axis=0) - count * (1 - QUANTILES)) * _SIDES * hours_each / 24
    days = (before.products[0, 0] + count * hours_each) / 24
    overall = excess[:, _INNER].mean() / _MISSES_PER_STRETCH / (0.7 * days + 1)
    return np.asarray(np.clip(before.stretch + overall + _STRETCH_RATE * excess, *_STRETCH_LIMITS))
