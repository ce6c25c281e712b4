"""From the features of an episode to the chance of each cause: a few small perceptrons, averaged.

`benchmarks.excursions_model` trains them.
"""

from pathlib import Path

import numpy as np

from glycause.arrays import Booleans, Floats, softmax
from glycause.weights import Array, Weights, shipped_weights

Features = dict[str, Floats]
"""A value per episode under each name. NaN counts as the mean of the training set."""

LEAST_CHANCE, CONTRIBUTES = 0.3, 0.2
"""A cause with the first is named. Another with the second is listed beside it."""
MOST_BY_DEFAULT = 0.5
SUREST = 0.95
"""No real log is whole enough for more."""
FURTHEST = 4.0
"""Standard deviations. Real people go beyond the training set, and count as at its edge."""


def chances(model: Path, features: Features, met: dict[str, Booleans]) -> Floats:
    """(episodes, causes of `met`). What is left of 1 is the chance that none can be named.

    A cause whose conditions are not met has none. Its share goes to the others, but lifts none
    past `MOST_BY_DEFAULT`.
    """
    weights = shipped_weights(model, tuple(features))
    inputs = standardised(weights, np.column_stack(list(features.values())))
    learnt = softmax(logits(weights, inputs)).mean(axis=0)
    kept = learnt * np.column_stack([*met.values(), np.ones(len(learnt))])
    given_those = kept / kept.sum(axis=1, keepdims=True).clip(min=1e-9)
    return np.asarray(np.maximum(kept, given_those.clip(max=MOST_BY_DEFAULT)))[:, :-1].clip(
        max=SUREST
    )


def standardised(weights: Weights, values: Floats) -> Array:
    scores = np.nan_to_num((values - weights["mean"]) / weights["spread"])
    return scores.clip(-FURTHEST, FURTHEST)


def logits(weights: Weights, inputs: Array) -> Array:
    """(members, episodes, causes and `unclear`), in NumPy or JAX."""
    hidden = inputs @ weights["hidden"] + weights["hidden_bias"][:, None]
    return (hidden * (hidden > 0)) @ weights["output"] + weights["output_bias"][:, None]
