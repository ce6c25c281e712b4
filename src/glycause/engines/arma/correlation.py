"""Autocovariance across gaps, and the autoregression that follows from it."""

import numpy as np
from numpy.typing import ArrayLike

from glycause.arrays import Floats
from glycause.engines.arma.model import Model, as_series
from glycause.errors import InputError


def autocovariance(series: ArrayLike, lags: int) -> Floats:
    """The autocovariance at lags 0 to `lags`, in the series' unit squared. Gaps are NaN.

    Without gaps, this is the usual estimate that divides by the length.
    That estimate is the variance less half of the squared differences at the lag, and of the
    squares at both ends. Here the differences come from the pairs that exist. Averaging products
    instead lets every gap add noise larger than the small differences that a smooth series has.

    Returns
    -------
    numpy.ndarray
        Shape (`lags` + 1,). The first is the variance.
    """
    values = as_series(series)
    known = values[~np.isnan(values)]
    if not 0 <= lags < len(known) - 1:
        raise InputError(f"{len(known)} values are too few for {lags} lags.")
    squares = (known - known.mean()) ** 2
    covariance = np.full(lags + 1, squares.mean())
    for lag in range(1, lags + 1):
        differences = values[lag:] - values[:-lag]
        differences = differences[~np.isnan(differences)]
        if not len(differences):
            raise InputError(f"no two values of the series are {lag} apart.")
        inside = differences @ differences / len(differences) * (len(known) - lag)
        covariance[lag] -= (inside + squares[:lag].sum() + squares[-lag:].sum()) / 2 / len(known)
    return covariance


def yule_walker(series: ArrayLike, order: int) -> Model:
    """AR(`order`) by the Yule-Walker equations."""
    ar, _, variance = _levinson(autocovariance(series, order))
    mean = np.nanmean(as_series(series))
    return Model(constant=float(mean * (1 - ar.sum())), ar=ar, variance=variance)


def partial_autocorrelation(series: ArrayLike, lags: int) -> Floats:
    """The partial autocorrelation at lags 1 to `lags`, each from −1 to 1. Gaps are NaN."""
    return _levinson(autocovariance(series, lags))[1]


def order_by_partial_autocorrelation(series: ArrayLike, most: int = 12) -> int:
    """The last lag whose partial autocorrelation is outside the 99% band of white noise."""
    band = 2.576 / np.sqrt(np.isfinite(as_series(series)).sum() or 1)
    outside = np.flatnonzero(np.abs(partial_autocorrelation(series, most)) > band)
    return int(outside[-1]) + 1 if len(outside) else 0


def _levinson(covariance: Floats) -> tuple[Floats, Floats, float]:
    """Coefficients, partial autocorrelations and error variance, by Durbin's recursion.

    It stops early where nothing is left to explain, or where gaps have made the covariances
    inconsistent, so the model is always stationary.
    """
    ar, partial = np.zeros((2, len(covariance) - 1))
    variance = float(covariance[0])
    for order in range(len(ar)):
        unexplained = covariance[order + 1] - ar[:order] @ covariance[order:0:-1]
        if abs(unexplained) >= variance:
            break
        ar[order] = partial[order] = unexplained / variance
        ar[:order] -= partial[order] * ar[:order][::-1]
        variance *= 1 - partial[order] ** 2
    return ar, partial, variance
