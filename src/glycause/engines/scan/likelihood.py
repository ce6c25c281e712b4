"""The likelihood ratio of a cylinder, and its maximum in the data and in replicates."""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glycause.arrays import Booleans, Floats, Integers
from glycause.compiled import kernel

Counts = NDArray[np.int32]

POISSON, BERNOULLI, GRADED = range(3)

_TILTS = 1e-3 * np.sinh(np.linspace(-10, 10, 2001))
"""Closest together near 0, where large zones fall."""


class Window(NamedTuple):
    """What every replicate shares with the data, in the last so many days."""

    model: int
    weights: Floats
    """Per place: people, or in the permutation model expected cases."""
    weight: float
    cases: float
    """The totals with which a zone is compared. With grades, cases are scores."""
    fewest: int
    """The cases that a cluster needs."""
    tilts: Floats = np.empty((0, 3))
    usual: Floats = np.empty(0)
    """Other weights, from the past. A zone of the data is held to the higher of its two sums.

    Replicates know only `weights`, so chance in the past can hide a cluster but never make one.
    """
    allowance: Floats = np.empty(0)
    """Further weight for a place inside a zone of the data, as far as its past is too short."""


def tilts(scores: Integers, people: Integers) -> Floats:
    """The people's distribution of scores, with its chances times exp(tilt × score) for many tilts.

    Each row has the mean score, the tilt, and the logarithm of what the chances then sum to.
    """
    chances = np.exp(_TILTS[:, None] * scores) * people / max(people.sum(), 1)
    sums = chances.sum(axis=1).clip(min=np.finfo(float).tiny)
    return np.column_stack([chances @ scores / sums, _TILTS, np.log(sums)])


@kernel
def _term(observed: float, expected: float) -> float:
    return observed * log(observed / expected) if observed > 0 else 0.0


@kernel
def _tilted(score: float, people: float, table: Floats) -> float:
    """The log likelihood ratio of the tilt that fits some people best, against no tilt."""
    low, high = 0, len(table) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table[middle, 0] * people < score else (low, middle)
    below = table[low, 1] * score - table[low, 2] * people
    return float(max(below, table[high, 1] * score - table[high, 2] * people))


@kernel
def log_likelihood_ratio(cases: float, weight: float, window: Window) -> float:
    """Of a higher rate, or mean score, inside a zone than outside it, against one for both."""
    all_cases, all_weight = window.cases, window.weight
    expected = weight * all_cases / all_weight
    if cases < window.fewest or cases <= expected * (1 + 1e-12):
        return 0.0
    if window.model == GRADED:
        outside = _tilted(all_cases - cases, all_weight - weight, window.tilts)
        return _tilted(cases, weight, window.tilts) + outside
    ratio = _term(cases, expected) + _term(all_cases - cases, all_cases - expected)
    if window.model == BERNOULLI:
        well, all_well = weight - cases, all_weight - all_cases
        ratio += _term(well, weight - expected)
        ratio += _term(all_well - well, all_well - weight + expected)
    return ratio


@kernel
def best_circles(
    cases: Floats, members: Integers, closes: Booleans, window: Window
) -> tuple[Floats, Integers]:
    """For each centre, the highest ratio and the size of the smallest circle that reaches it."""
    places = len(members)
    ratios, sizes = np.zeros(places), np.zeros(places, np.int64)
    for centre in range(places):
        inside = weight = usual = allowance = 0.0
        for rank in range(members.shape[1]):
            place = members[centre, rank]
            if place == places:
                break
            inside += cases[place]
            weight += window.weights[place]
            if len(window.usual):
                usual, allowance = usual + window.usual[place], allowance + window.allowance[place]
            if closes[centre, rank]:
                held_to = (max(weight, usual) + allowance) / (1 + allowance / window.weight)
                ratio = log_likelihood_ratio(inside, held_to, window)
                if ratio > ratios[centre]:
                    ratios[centre], sizes[centre] = ratio, rank + 1
    return ratios, sizes


@kernel
def raise_maxima(
    maxima: Floats, counts: Counts, members: Integers, closes: Booleans, window: Window
) -> None:
    """Raise each replicate's maximum to the highest ratio of any circle in this window.

    `counts` has a row per place and a column per replicate.

    The ratio grows with the count. So a circle costs one vectorised sum over the replicates and
    one ratio, that of its largest count, unless this beats the lowest maximum so far.
    """
    places, replicates = counts.shape
    inside, floor = np.zeros(replicates, np.int32), 0.0
    for centre in range(places):
        floor = maxima[0]
        for replicate in range(replicates):
            inside[replicate] = 0
            floor = min(floor, maxima[replicate])
        weight = 0.0
        for rank in range(members.shape[1]):
            place = members[centre, rank]
            if place == places:
                break
            weight += window.weights[place]
            largest, added = np.int32(0), counts[place]
            for replicate in range(replicates):
                count = np.int32(inside[replicate] + added[replicate])
                inside[replicate] = count
                largest = max(largest, count)
            if not closes[centre, rank]:
                continue
            if log_likelihood_ratio(float(largest), weight, window) <= floor:
                continue
            too_few = 0
            for replicate in range(replicates):
                if inside[replicate] > too_few:
                    ratio = log_likelihood_ratio(float(inside[replicate]), weight, window)
                    maxima[replicate] = max(maxima[replicate], ratio)
                    if ratio <= floor:
                        too_few = inside[replicate]
