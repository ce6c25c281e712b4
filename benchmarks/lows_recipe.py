"""How the shipped glucose-only network is taught: by simulators first, then by real records.

Real lows with good logs are few. So the network also learns the fixed rule's label at every other
logged moment, and half of each real label comes from a teacher, which has learnt that rule from
simulated logs that have no gaps or slips.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glycause.analyses.lows.network import Features, logits
from glycause.analyses.lows.shape import Traces
from glycause.arrays import Floats, softmax
from glycause.studies.lows.examples import AROUND, LabelledLows
from glycause.studies.lows.networks import CLASSES, class_weights, hypocnn_loss, initial_weights
from glycause.studies.training import train
from glycause.weights import Array, Weights

_ONSET = int(np.flatnonzero(AROUND == 0)[0])


class _Source(NamedTuple):
    features: Features
    targets: Array
    odds: Floats
    """The running total of each example's weight in the draw."""


def shipped_recipe(
    replayed: LabelledLows,
    simulated_moments: LabelledLows,
    real_moments: LabelledLows,
    seed: int = 0,
) -> Callable[[LabelledLows], Weights]:
    """Pre-train on the simulated examples, and return what finishes training on some real lows.

    That uses the `real_moments` of those lows' people only, so that folds stay apart.
    """
    random = np.random.default_rng(seed)
    causes, rough_causes = _source(replayed), _source(_roughened(replayed, random))
    rule = _source(_roughened(simulated_moments, random))

    def trained(
        mix: Sequence[tuple[_Source, int]], steps: int, start: Weights | None = None
    ) -> Weights:
        first = start or initial_weights(random, causes.features, filters=32, width=96)
        rate = 1.5e-3 if start else 3e-3
        return train(
            hypocnn_loss,
            first,
            lambda: _batch(mix, random),
            steps=steps,
            learning_rate=rate,
            weight_decay=0.25,
        )

    teacher = trained([(rule, 256)], 1500)
    pretrained = trained([(causes, 128), (rough_causes, 64), (rule, 64)], 5000)

    def finish(lows: LabelledLows) -> Weights:
        moments = _source(real_moments[np.isin(real_moments.person, lows.person)], teacher)
        mix = [(moments, 56), (_source(lows.labelled, teacher), 8), (causes, 160), (rule, 32)]
        return trained(mix, 1000, pretrained)

    return finish


def _source(examples: LabelledLows, teacher: Weights | None = None) -> _Source:
    """Moments near a low's glucose are drawn most, and a long record does not drown short ones."""
    features, targets = examples.features(), np.eye(CLASSES)[examples.label]
    if teacher:
        targets = (targets + softmax(logits(teacher, features))) / 2
    _, whose, sizes = np.unique(examples.person, return_inverse=True, return_counts=True)
    nearness = np.exp(-(examples.traces.glucose[:, _ONSET] - 80).clip(min=0) / 40)
    weighted = targets * class_weights(examples.label) ** 0.5
    return _Source(features, weighted.astype(np.float32), np.cumsum(nearness / sizes[whose] ** 0.5))


def _batch(
    mix: Sequence[tuple[_Source, int]], random: np.random.Generator
) -> tuple[Features, Array]:
    parts = []
    for source, count in mix:
        rows = np.searchsorted(source.odds, random.random(count) * source.odds[-1])
        parts.append((*source.features.take(rows), source.targets[rows]))
    series, numbers, targets = map(np.concatenate, zip(*parts, strict=True))
    return Features(series, numbers), targets


def _roughened(examples: LabelledLows, random: np.random.Generator) -> LabelledLows:
    """Real traces wander for reasons that no simulator has, and real days are less alike."""
    traces, count = examples.traces, len(examples)
    strength, wander = random.random((count, 1)), np.zeros(traces.glucose.shape)
    shocks = random.normal(size=(count, _ONSET + 2))
    for step in reversed(range(_ONSET)):
        wander[:, step] = 0.85 * wander[:, step + 1] + shocks[:, step : step + 3].sum(axis=1)

    def blurred(values: Floats, spread: float) -> Floats:
        return values + strength * random.normal(0, spread, values.shape)

    regular = random.uniform(0.5, 1.2, (count, 1))
    rough = Traces(
        traces.glucose * np.exp(0.03 * strength * wander),
        traces.missing,
        blurred(traces.usual_change * regular, 1.5),
        blurred(traces.usual_rise * regular, 1.0),
        blurred(traces.numbers, 0.4),
    )
    return replace(examples, traces=rough)
