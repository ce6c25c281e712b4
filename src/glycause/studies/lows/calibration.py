"""Training a HypoCNN whose confidence can be believed on people that it has not seen."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from glycause.analyses.lows.network import logits
from glycause.arrays import Floats, Integers, softmax
from glycause.studies.lows.examples import LabelledLows
from glycause.studies.lows.networks import fit_hypocnn
from glycause.weights import Weights

Progress = Callable[[list[Any]], Iterable[Any]]
"""Wraps the steps of long work, as `tqdm` or `rich.progress.track` do."""


class Trained(NamedTuple):
    weights: Weights
    """For `glycause.weights.save_weights`."""
    chances: Floats
    labels: Integers
    """For every labelled low, from a network that was trained without its person."""


def train_hypocnn(
    examples: LabelledLows,
    *,
    fit: Callable[[LabelledLows], Weights] | None = None,
    seed: int = 0,
    progress: Progress = iter,
) -> Trained:
    """Cross-validate by person, train on everybody, and soften by what the folds showed.

    `fit` replaces the plain training on the labelled lows.
    """

    def plain(chosen: LabelledLows) -> Weights:
        return fit_hypocnn(chosen.labelled.features(), chosen.labelled.label, seed)

    examples.require_enough()
    fit = fit or plain
    held = [
        (logits(fit(train), test.features()), test.label)
        for train, test in progress(list(examples.folds(seed=seed)))
    ]
    scores, labels = map(np.concatenate, zip(*held, strict=True))
    scale, weights = best_scale(scores, labels), dict(fit(examples))
    weights |= {name: weights[name] * scale for name in ("output", "output_bias")}
    return Trained(weights, softmax(scores * scale), labels)


def best_scale(scores: Floats, labels: Integers) -> float:
    """The factor on the logits that makes the labels likeliest: temperature scaling."""
    scales = np.geomspace(0.05, 2, 100)
    likelihoods = [
        np.log(softmax(scores * scale)[np.arange(len(labels)), labels] + 1e-12).sum()
        for scale in scales
    ]
    return float(scales[np.argmax(likelihoods)])
