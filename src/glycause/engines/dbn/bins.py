"""Turning numbers into states."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from glycause.arrays import Floats, Integers
from glycause.errors import InputError, check_choice

METHODS = ("kmeans", "quantiles")

# With more distinct values than this, k-means cuts only at this many places.
MOST_CUTS = 1_000
"""With more distinct values than this, k-means chooses among so many places to cut."""


def find_edges(values: ArrayLike, states: int, method: str = "kmeans") -> tuple[float, ...]:
    """Where to cut numbers into `states` bins, none of them empty. NaN is left out.

    `kmeans` gives the least squared error, and `quantiles` bins as equal in count as ties allow.
    Each edge lies midway between two neighbouring values.

    Returns
    -------
    tuple of float
        The rising edges between the bins, in the unit of `values`.
    """
    check_choice("the binning", method, METHODS)
    numbers = np.asarray(values, dtype=float)
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if not 1 <= states <= len(distinct):
        raise InputError(
            f"{len(distinct)} different values cannot fill {states} states. "
            "Use fewer states, or give the edges."
        )
    cuts = _kmeans(distinct, counts, states) if method == "kmeans" else _quantiles(counts, states)
    return tuple(_midway(distinct[cut - 1], distinct[cut]) for cut in cuts)


def bin_labels(edges: Sequence[float], first: str = "<{}", last: str = "{}+") -> tuple[str, ...]:
    """Names for the states that edges make, such as `<70`, `70 to 180` and `180+`."""
    if not (texts := [f"{edge:.12g}" for edge in edges]):
        return ("any",)
    between = (f"{low} to {high}" for low, high in pairwise(texts))
    return (first.format(texts[0]), *between, last.format(texts[-1]))


def range_names(edges: Sequence[float]) -> tuple[str, ...]:
    """The same in words: `under 70`, `70 to 180` and `180 and over`."""
    return bin_labels(edges, "under {}", "{} and over")


def uncut_names(states: int) -> tuple[str, ...]:
    """Names that stand in for ranges until the edges are found."""
    return tuple(f"range {number}" for number in range(1, states + 1))


def as_number(text: str) -> float:
    """The number that a text spells, or NaN."""
    try:
        return float(text)
    except ValueError:
        return np.nan


def _midway(below: float, above: float) -> float:
    """The midpoint, with no more digits than it takes to stay close to it."""
    middle = (below + above) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(
        (edge for edge in rounded if edge > below and abs(edge - middle) <= (above - below) / 20),
        float(above),
    )


def _quantiles(counts: Integers, states: int) -> list[int]:
    """Each bin takes its share of what is left, so that a common value fills only one."""
    below = np.concatenate([[0], counts.cumsum()])
    cuts = [0]
    for left in range(states, 1, -1):
        goal = below[cuts[-1]] + (below[-1] - below[cuts[-1]]) / left
        possible = below[cuts[-1] + 1 : len(counts) - left + 2]
        cuts.append(cuts[-1] + 1 + int(abs(possible - goal).argmin()))
    return cuts[1:]


def _kmeans(distinct: Floats, counts: Integers, states: int) -> list[int]:
    """Clusters on a line are intervals, so dynamic programming finds the best (Fisher 1958)."""
    places = np.arange(len(distinct) + 1)
    if len(distinct) > MOST_CUTS:
        by_rank = np.linspace(0, len(distinct), max(MOST_CUTS // 2, states + 1)).astype(int)
        by_value = distinct.searchsorted(np.linspace(distinct[0], distinct[-1], MOST_CUTS // 2))
        places = np.union1d(by_rank, by_value)
    centred = distinct - np.average(distinct, weights=counts)
    count, total = (np.append(0, each.cumsum())[places] for each in (counts, counts * centred))
    # The least squared error within bins is the greatest between them.
    inside = count - count[:, None]
    gain = np.where(inside > 0, (total - total[:, None]) ** 2 / inside.clip(1), -np.inf)
    best, choices = gain[0], []
    for _ in range(states - 1):
        options = best[:, None] + gain
        best = options.max(axis=0)
        choices.append(options.argmax(axis=0))
    cuts = [len(places) - 1]
    for choice in reversed(choices):
        cuts.append(choice[cuts[-1]])
    return [int(places[cut]) for cut in cuts[:0:-1]]
