"""Training the population model of `analyses.forecast`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from glycause.analyses.forecast.baseline import NO_BASELINE
from glycause.analyses.forecast.days import History, measured, tracks_of
from glycause.analyses.forecast.features import EXACT, feature_names
from glycause.analyses.forecast.network import KNOTS, QUANTILES, forward
from glycause.arrays import Floats
from glycause.errors import needs_extra
from glycause.record import Record
from glycause.simulate import simulate_person
from glycause.studies import training
from glycause.weights import Array, Weights

with needs_extra("train"):
    import jax
    import jax.numpy as jnp
    import optax

_THERAPIES = ("injections", "pump", "automated")
_WATCH = ("heart_rate", "steps", "mets", "exercise")
_SENSOR_NOISE = (2, 16)
"""The least and the most mg/dL that is added to make a noisier sensor."""
_MINUTES_APART = 2.7
"""Between the examples of a version whose weight is 1."""
_BATCH = 256
_WIDTHS = (128, 48)
_NOISE = 0.3
"""Its standard deviation on most features, which keeps a few people from being memorised."""
_SHARED = 0.3
"""The weight of the error without a person's own correction, which is that of their first day."""


class Examples(NamedTuple):
    """One person's."""

    inputs: NDArray[np.float32]
    outcomes: NDArray[np.float32]
    chance: Floats
    """How often each should be drawn, relative to everybody's."""


def _examples(versions: Sequence[tuple[Record, float]]) -> Examples:
    """What the model would have seen, and what followed, in weighted versions of one record."""
    inputs, outcomes, chance = [], [], []
    for person, weight in versions:
        days = History(tracks_of(person), -np.inf, NO_BASELINE)
        # A version that is seldom drawn needs fewer examples.
        origins, changes = days.examples(np.full(len(days.starts), _MINUTES_APART / weight))
        inputs.append(np.ascontiguousarray(days.inputs(origins, np.float32)))
        outcomes.append(changes.astype(np.float32))
        # Long records count for more than short ones, but not in proportion.
        chance.append(
            np.full(len(changes), weight * len(days.starts) ** 0.5 / max(len(changes), 1))
        )
    return Examples(np.concatenate(inputs), np.concatenate(outcomes), np.concatenate(chance))


def real_examples(person: Record, seed: int = 0) -> Examples:
    """A record as it is, and as it would be with fewer devices, dropouts or a noisier sensor."""
    person, random = measured(person), np.random.default_rng(seed)
    table, signal = person.table, pl.col("signal")
    is_reading = signal == "glucose"
    dropped = is_reading & pl.lit(_dropouts(table["instant"].dt.epoch("s") // (25 * 60), random))
    noise = pl.Series(random.normal(0, random.uniform(*_SENSOR_NOISE), table.height))
    noisy = pl.when(is_reading).then((pl.col("value") + noise).clip(39)).otherwise("value")
    versions = (
        (table, 0.6),
        (table.filter(is_reading), 0.2),
        (table.filter(~signal.is_in((*_WATCH, "carbs"))), 0.08),
        (table.filter(~signal.is_in(_WATCH) & ~dropped), 0.12),
        (table.with_columns(value=noisy), 0.06),
    )
    return _examples([(replace(person, table=rows), weight) for rows, weight in versions])


def _dropouts(stretch: pl.Series, random: np.random.Generator) -> pl.Series:
    """Runs of one to four stretches, which take out about a tenth of the time."""
    _, index = np.unique(stretch.to_numpy(), return_inverse=True)
    lost = np.zeros(index.max() + 1, bool)
    for first in np.flatnonzero(random.random(len(lost)) < 0.05):
        lost[first : first + random.choice([1, 1, 2, 4])] = True
    return pl.Series(lost[index])


def simulated_examples(people: int = 30, seed: int = 0) -> list[Examples]:
    """Virtual people, who show more kinds of therapy and dosing than a few real ones do."""
    simulations = (
        simulate_person(14, seed=(seed, n), therapy=_THERAPIES[n % 3], interval=5 if n % 4 else 15)
        for n in range(people)
    )
    return [_examples([(simulation.record, 0.25)]) for simulation in simulations]


def train(people: Sequence[Examples], *, steps: int = 10_000, seed: int = 0) -> Weights:
    """Fit a population model: the mean by Huber's loss, and the quantiles by pinball loss.

    Each person also gets a linear correction like the one that they would learn in use. It is
    thrown away, but it makes the network leave room for one, and offer it useful features.

    Parameters
    ----------
    people
        From `real_examples` and `simulated_examples`.
    steps
        The number of minibatches.

    Returns
    -------
    Weights
        For the `weights` of `forecast_glucose`.
    """
    inputs, outcomes, chance = (np.concatenate(column) for column in zip(*people, strict=True))
    owners = np.repeat(np.arange(len(people)), [len(person.chance) for person in people])
    random = np.random.default_rng(seed)
    batches = iter(random.choice(len(inputs), (steps, _BATCH), p=chance / chance.sum()))
    noisy = [name.rpartition(" ")[0] not in EXACT for name in feature_names()]
    width = np.float32(_NOISE * 12**0.5) * np.array(noisy)

    def next_batch() -> tuple[Array, Array, Array]:
        rows = next(batches)
        noise = (random.random((_BATCH, len(noisy)), np.float32) - 0.5) * width
        return inputs[rows] + noise, outcomes[rows], owners[rows]

    start = _initial(random, len(noisy), len(people))
    spared = [name for name in start if name == "own" or name.endswith("bias")]
    fitted = training.train(
        _loss,
        start,
        next_batch,
        steps=steps,
        learning_rate=4e-3,
        weight_decay=0.15,
        undecayed=spared,
    )
    return {name: values for name, values in fitted.items() if name != "own"}


def _initial(random: np.random.Generator, inputs: int, people: int) -> Weights:
    (first, second), knots = _WIDTHS, len(KNOTS)
    outputs = {"mean": knots, "spread": knots * len(QUANTILES)}
    shapes = {
        **{name: (second, width) for name, width in outputs.items()},
        **{f"{name}_bias": (width,) for name, width in outputs.items()},
        "direct": (inputs, knots),
        "own": (people, second, knots),
    }
    hidden = training.random_layers(random, {"first": (inputs, first), "second": (first, second)})
    return hidden | {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}


def _loss(weights: Weights, batch: tuple[Array, Array, Array]) -> Array:
    inputs, outcomes, owners = batch
    hidden, mean, distances = forward(weights, inputs, jnp)
    own = 0.3 * weights["own"][owners]  # the factor slows its learning
    error = outcomes - mean - (hidden[..., None] * own).sum(axis=1)
    adapted, shared = (optax.huber_loss(e, delta=3.0).mean() for e in (error, outcomes - mean))
    missed = jax.lax.stop_gradient(error)[..., None] - distances
    # Dividing keeps the outer quantiles, whose loss is small, from being neglected.
    pinball = (QUANTILES - (missed < 0)) * missed / np.sqrt(QUANTILES * (1 - QUANTILES))
    ridge = (own**2).sum(axis=1).mean()
    return (1 - _SHARED) * adapted + _SHARED * shared + pinball.mean() / 4 + ridge / 20
