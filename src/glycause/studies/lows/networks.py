"""The paper's four neural networks. It gives no layers, so all of these sizes are ours."""

from collections.abc import Callable
from functools import cache

import numpy as np

from glycause.analyses.lows.causes import PAPER_CAUSES
from glycause.analyses.lows.network import Features, layers, patches
from glycause.arrays import Floats, Integers, softmax
from glycause.errors import needs_extra
from glycause.studies.training import Loss, random_layers, train
from glycause.weights import Array, Weights

with needs_extra("train"):
    import jax
    import jax.numpy as jnp
    import optax

Forward = Callable[[Weights, Features], Array]
Predictor = Callable[[Features], Floats]

CLASSES = len(PAPER_CAUSES)
BATCH, EPOCHS, MOST_STEPS = 64, 12, 3000
_MEMORY, _CODE, _FILTERS, _WIDTHS, _MODULES = 32, 12, 8, (3, 5, 11), 3


def class_weights(labels: Integers) -> Floats:
    """The root of inverse frequency: the paper found small weights better than none or large."""
    weights = np.bincount(labels, minlength=CLASSES).clip(min=1) ** -0.5
    return np.asarray(weights / weights[labels].mean())


def initial_weights(
    random: np.random.Generator, features: Features, filters: int = 24, width: int = 64
) -> dict[str, Array]:
    """Weights for `network.layers`, sized for these features."""
    _, steps, channels = features.series.shape
    positions = len(patches(len(patches(steps, 5)), 3))
    shapes = {
        "first": (5, channels, filters),
        "second": (3, filters, filters),
        "dense": (positions * filters, width),
        "hidden": (width, width),
        "output": (width, CLASSES),
        "numbers": (features.numbers.shape[1], width),
    }
    weights = random_layers(random, shapes)
    del weights["numbers_bias"]  # They join the dense layer, which has one.
    return weights | {"numbers": weights["numbers"] / 2, "output": weights["output"] / 10}


def fit_hypocnn(features: Features, labels: Integers, seed: int) -> Weights:
    random = np.random.default_rng(seed)
    return _fit(_hypocnn, initial_weights(random, features), features, labels, random)


def hypocnn(features: Features, labels: Integers, unlabelled: Features, seed: int) -> Predictor:
    return _predictor(_hypocnn, fit_hypocnn(features, labels, seed))


def autoencoder(features: Features, labels: Integers, unlabelled: Features, seed: int) -> Predictor:
    """Convolutions learn to squeeze every low through 12 numbers, and then to classify."""
    random = np.random.default_rng(seed)
    every = Features(*map(np.concatenate, zip(features, unlabelled, strict=True)))
    weights = initial_weights(random, features)
    width, steps = len(weights["hidden"]), features.series.shape[1]
    shapes = {"hidden": (width, _CODE), "output": (_CODE, CLASSES), "unfold": (_CODE, width)}
    weights |= random_layers(random, {**shapes, "restore": (width, steps)})

    def batch() -> Features:
        return every.take(random.integers(len(every.series), size=BATCH))

    pretrained = train(_reconstruction, weights, batch, steps=_steps(len(every.series)))
    return _predictor(_hypocnn, _fit(_hypocnn, pretrained, features, labels, random))


def recurrent(features: Features, labels: Integers, unlabelled: Features, seed: int) -> Predictor:
    """One layer of gated recurrent units (Cho et al. 2014)."""
    random = np.random.default_rng(seed)
    shapes = {
        "given": (features.series.shape[2], 3 * _MEMORY),
        "kept": (_MEMORY, 3 * _MEMORY),
        "output": (_MEMORY + features.numbers.shape[1], CLASSES),
    }
    return _predictor(
        _recurrent, _fit(_recurrent, random_layers(random, shapes), features, labels, random)
    )


def inception(features: Features, labels: Integers, unlabelled: Features, seed: int) -> Predictor:
    """One residual block of InceptionTime (Ismail Fawaz et al. 2020), with shorter filters."""
    random, channels = np.random.default_rng(seed), features.series.shape[2]
    wide = _FILTERS * (len(_WIDTHS) + 1)
    shapes: dict[str, tuple[int, ...]] = {
        "shortcut": (channels, wide),
        "output": (wide + features.numbers.shape[1], CLASSES),
    }
    for module in range(_MODULES):
        shapes |= {
            f"{part}{module}": (wide if module else channels, _FILTERS) for part in ("neck", "pool")
        }
        shapes |= {f"{width}wide{module}": (width * _FILTERS, _FILTERS) for width in _WIDTHS}
    return _predictor(
        _inception, _fit(_inception, random_layers(random, shapes), features, labels, random)
    )


def _steps(examples: int) -> int:
    return min(max(EPOCHS * examples // BATCH, 100), MOST_STEPS)


def _fit(
    forward: Forward,
    start: Weights,
    features: Features,
    labels: Integers,
    random: np.random.Generator,
) -> Weights:
    """Train with class weights, then take their tilt out again so that chances stay chances."""
    tilt = class_weights(labels)
    targets = np.diag(tilt).astype(np.float32)[labels]

    def batch() -> tuple[Features, Array]:
        rows = random.integers(len(labels), size=BATCH)
        return features.take(rows), targets[rows]

    weights = train(
        _classifying(forward), start, batch, steps=_steps(len(labels)), weight_decay=0.3
    )
    return weights | {"output_bias": weights["output_bias"] - np.log(tilt).astype(np.float32)}


@cache
def _classifying(forward: Forward) -> Loss:
    """Cross-entropy. A row of targets is a low's share in each class, times its weight."""

    def loss(weights: Weights, batch: tuple[Features, Array]) -> Array:
        features, targets = batch
        return optax.softmax_cross_entropy(forward(weights, features), targets).mean()

    return loss


def _predictor(forward: Forward, weights: Weights) -> Predictor:
    return lambda features: softmax(np.asarray(_run(forward, weights, features), np.float64))


_run = jax.jit(lambda forward, weights, features: forward(weights, features), static_argnums=0)


def _dense(weights: Weights, name: str, values: Array) -> Array:
    return values @ weights[name] + weights[f"{name}_bias"]


def _hypocnn(weights: Weights, features: Features) -> Array:
    return layers(weights, features)[-1]


hypocnn_loss = _classifying(_hypocnn)


def _reconstruction(weights: Weights, features: Features) -> Array:
    unfolded = jax.nn.relu(_dense(weights, "unfold", layers(weights, features)[-2]))
    return jnp.square(_dense(weights, "restore", unfolded) - features.series[..., 0]).mean()


def _recurrent(weights: Weights, features: Features) -> Array:
    def step(memory: Array, given: Array) -> tuple[Array, None]:
        new, old = jnp.split(given, 3, -1), jnp.split(_dense(weights, "kept", memory), 3, -1)
        reset, keep = (jax.nn.sigmoid(new[gate] + old[gate]) for gate in (0, 1))
        return keep * memory + (1 - keep) * jnp.tanh(new[2] + reset * old[2]), None

    inputs = _dense(weights, "given", features.series).swapaxes(0, 1)
    memory, _ = jax.lax.scan(step, jnp.zeros((inputs.shape[1], _MEMORY)), inputs)
    return _dense(weights, "output", jnp.hstack([memory, features.numbers]))


def _inception(weights: Weights, features: Features) -> Array:
    def neighbours(values: Array, width: int) -> list[Array]:
        padded = jnp.pad(values, ((0, 0), (width // 2, width // 2), (0, 0)))
        return [padded[:, shift : shift + values.shape[1]] for shift in range(width)]

    values = features.series
    for module in range(_MODULES):
        neck = _dense(weights, f"neck{module}", values)
        branches = [
            _dense(weights, f"{width}wide{module}", jnp.concatenate(neighbours(neck, width), -1))
            for width in _WIDTHS
        ]
        pooled = _dense(weights, f"pool{module}", jnp.stack(neighbours(values, 3)).max(axis=0))
        values = jax.nn.relu(jnp.concatenate([*branches, pooled], -1))
    values = jax.nn.relu(values + _dense(weights, "shortcut", features.series))
    return _dense(weights, "output", jnp.hstack([values.mean(axis=1), features.numbers]))
