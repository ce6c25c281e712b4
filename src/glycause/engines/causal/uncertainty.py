"""Ways to say how far an observation can be trusted (Heintzman and Kleinberg 2016, section 3.5)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from glycause.arrays import Floats


class ErrorRates(NamedTuple):
    """For a device that errs more one way than the other. Give it as `accuracy`.

    Each rate is a number, an array with one per column, or an array shaped like the series.
    """

    false_positive: ArrayLike
    """The chance that a state is reported when it is absent."""
    false_negative: ArrayLike
    """The chance that it goes unreported when it is present."""


def soft_states(values: ArrayLike, limits: Sequence[float], spread: ArrayLike) -> Floats:
    """The probability that each value lies below, between and above ascending `limits`.

    Parameters
    ----------
    spread
        The standard deviation of a value's error: a number, or one per value. With 0 the states
        are hard, and a value on a limit belongs to the state above it.

    Returns
    -------
    numpy.ndarray
        Shape (len(limits) + 1, values). Each column sums to 1, or is NaN where the value is.
    """
    beyond = np.asarray(values, dtype=np.float64) - np.asarray(limits)[:, None]
    above = ndtr((beyond + 1e-9) / np.maximum(spread, 1e-12))
    return np.asarray(-np.diff(above, axis=0, prepend=1.0, append=0.0) + 0.0)


def carry_forward(reports: ArrayLike, half_life: float) -> tuple[Floats, Floats]:
    """Fill the gaps in one series with its last report, and say how far to trust each value.

    The accuracy is 1 at a report, and its lead over a coin toss halves every `half_life` steps.
    After five half-lives the series is missing again.

    Returns
    -------
    tuple of numpy.ndarray
        The filled series and its `accuracy`.
    """
    values = np.asarray(reports, dtype=np.float64)
    steps = np.arange(len(values))
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, steps))
    half_lives = (steps - latest) / half_life
    return np.where(half_lives <= 5, values[latest], np.nan), 0.5 + 0.5 ** (1 + half_lives)
