"""Names for the array types that the package passes around, and what NumPy lacks for them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]

_thread_pools = cache(ThreadpoolController)


def one_thread() -> Any:
    """A context without BLAS's threads, which only spin on matrices as small as a person's."""
    return _thread_pools().limit(limits=1, user_api="blas")


def runs(mask: Booleans) -> tuple[Integers, Integers]:
    """Where each run of true values starts, and the index just past its end."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def percentiles(values: Floats, weights: Floats, percents: Sequence[float]) -> Floats:
    """Weighted percentiles. With equal weights, they are those of `np.percentile`."""
    if weights.min() == weights.max():
        values = np.sort(values)
    else:
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    middles = np.cumsum(weights) - weights / 2
    wanted = middles[0] + np.asarray(percents) / 100 * (middles[-1] - middles[0])
    return np.asarray(np.interp(wanted, middles, values))


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def sigmoid(score: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(score / 2))
