"""How far a metric of some days would vary by chance. The unit of evidence is a day."""

from typing import NamedTuple

import numpy as np

from glycause.arrays import Floats, Integers
from glycause.record import Record
from glycause.record.track import DAY

USUAL_AUTOCORRELATION, PRIOR_DAYS = 0.15, 100
"""Of one day's metric with the next's, in free-living people; and the days that this counts as."""
HIGHEST_AUTOCORRELATION = 0.7


class Estimate(NamedTuple):
    value: float
    influence: Floats
    """What each calendar day adds to the estimate's error, to first order; 0 without readings."""


def days_read(period: Record) -> Integers:
    """The calendar days with sensor readings, counted from 1970."""
    return np.unique(period.track("glucose").clock // DAY).astype(np.int64)


def mean_of(values: Floats, minutes: Floats, day: Integers) -> Estimate:
    """The mean over time of readings that stand for `minutes`, on days that count from 0."""
    shares = minutes / minutes.sum()
    mean = float(shares @ values)
    return Estimate(mean, np.bincount(day, shares * (values - mean)).astype(float))


def relative_variation(values: Floats, minutes: Floats, day: Integers) -> Floats:
    """The `influence` of each day on the logarithm of the coefficient of variation."""
    mean = mean_of(values, minutes, day)
    variance = mean_of((values - mean.value) ** 2, minutes, day)
    return variance.influence / (2 * variance.value or 1) - mean.influence / mean.value


def margin(before: Floats, after: Floats, days: tuple[int, int], level: float) -> float:
    """Half the width of the interval for a difference, from each period's `influence`.

    It is Welch's interval, widened as for a first-order autoregression between days. A fortnight
    says little of that autocorrelation, so the usual one has the larger say until months are seen.
    """
    counts, squares = np.array(days), np.array([before @ before, after @ after])
    if squares.sum() < 1e-18:
        return 0.0
    variances, total = squares * counts / (counts - 1), counts.sum()
    lagged = before[1:] @ before[:-1] + after[1:] @ after[:-1]
    own = lagged / squares.sum() + 2 / total  # Taking out two means lowers it by about as much.
    shrunk = (PRIOR_DAYS * USUAL_AUTOCORRELATION + total * own) / (PRIOR_DAYS + total)
    rho = min(max(shrunk, 0), HIGHEST_AUTOCORRELATION)
    return welch_margin(variances, counts, level) * float(np.sqrt((1 + rho) / (1 - rho)))


def welch_margin(variances: Floats, counts: Integers, level: float) -> float:
    """For a sum or difference of means with these variances, each of so many observations."""
    from scipy.special import stdtrit

    if not variances.sum():
        return 0.0
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(variances.sum()))
