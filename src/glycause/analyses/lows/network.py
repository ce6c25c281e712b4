"""A small convolutional network, our HypoCNN, and its gradient.

Two strided convolutions read a series, and two dense layers join them with some plain numbers.
The forward pass uses only indexing and arithmetic, so it runs on NumPy and JAX arrays alike.
"""

from typing import Any, NamedTuple

import numpy as np

from glycause.arrays import Floats, Integers
from glycause.weights import Array, Weights

CONVOLUTIONS = ("first", "second")
STRIDE = 2
_BATCH = 1024


class Features(NamedTuple):
    series: Array
    """Shaped (lows, steps, channels)."""
    numbers: Array
    """Shaped (lows, numbers)."""

    def take(self, rows: Any) -> "Features":
        return Features(self.series[rows], self.numbers[rows])


def layers(weights: Weights, features: Features) -> list[Array]:
    """The output of every layer. The last holds the logits."""
    outputs, values = [], features.series
    for name in CONVOLUTIONS:
        width, _, filters = weights[name].shape
        reach = patches(values.shape[1], width)
        flat = weights[name].reshape(-1, filters)
        summed = values[:, reach].reshape(-1, len(flat)) @ flat + weights[f"{name}_bias"]
        values = _relu(summed).reshape(-1, len(reach), filters)
        outputs.append(values)
    joined = values.reshape(-1, len(weights["dense"])) @ weights["dense"]
    dense = _relu(joined + features.numbers @ weights["numbers"] + weights["dense_bias"])
    hidden = _relu(dense @ weights["hidden"] + weights["hidden_bias"])
    return [*outputs, dense, hidden, hidden @ weights["output"] + weights["output_bias"]]


def logits(weights: Weights, features: Features) -> Floats:
    """The forward pass in NumPy, in batches that stay in the processor's cache."""
    starts = range(0, max(len(features.series), 1), _BATCH)
    batches = (features.take(slice(first, first + _BATCH)) for first in starts)
    return np.concatenate([layers(weights, batch)[-1] for batch in batches], dtype=np.float64)


def series_gradient(weights: Weights, features: Features, direction: Floats) -> Floats:
    """How `logits @ direction` changes with each value of the series, by backpropagation."""
    first, second, dense, hidden, _ = layers(weights, features)
    slope = (direction @ weights["output"].T) * (hidden > 0)
    slope = (slope @ weights["hidden"].T) * (dense > 0)
    slope = (slope @ weights["dense"].T).reshape(second.shape)
    for name, given, made in (("second", first, second), ("first", features.series, first)):
        arriving, slope = slope * (made > 0), np.zeros(given.shape)
        reach = patches(given.shape[1], len(weights[name]))
        for steps, tap in zip(reach.T, weights[name], strict=True):
            slope[:, steps] += arriving @ tap.T
    return np.asarray(slope)


def patches(steps: int, width: int) -> Integers:
    """The steps that each position of a convolution reads. The last always reads the newest."""
    firsts = np.arange((steps - width) % STRIDE, steps - width + 1, STRIDE)
    return firsts[:, None] + np.arange(width)


def _relu(values: Array) -> Array:
    return values * (values > 0)
