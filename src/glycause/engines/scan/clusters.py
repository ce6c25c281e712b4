"""The most likely clusters that last until the final day, and their Monte Carlo p-values."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from glycause.arrays import Booleans, Floats, Integers
from glycause.engines.scan.circles import Circles
from glycause.engines.scan.likelihood import best_circles, raise_maxima
from glycause.engines.scan.models import Cases, Grades, Model
from glycause.errors import InputError

BLOCK = 256
"""Replicates that are scanned together. Blocks have their own seeds, whatever the cores."""
MOST_REPLICATES = 99_999
LARGEST_URN = 999_999_999
MOST_GRADES, MOST_GRADED = 6, 100_000_000
"""Within these, every sum of scores fits in 32 bits."""


class Cluster(NamedTuple):
    """A circle over the last `days`, with its cases and its log-likelihood ratio."""

    places: Integers
    """From the centre outwards."""
    radius: float
    days: int
    observed: int
    expected: float
    llr: float
    p_value: float


def find_clusters(
    cases: Integers,
    circles: Circles,
    *,
    at_risk: Integers | None = None,
    max_days: int = 7,
    max_share: float = 1.0,
    replicates: int = 999,
    seed: int = 0,
) -> list[Cluster]:
    """The most likely cluster, then those apart from it that beat at least one replicate.

    Parameters
    ----------
    cases
        A row per place and a column per day. Days before the last `max_days` may be summed
        into one column.
    at_risk
        People, cases included, in the same shape. With it the model is Bernoulli, and a zone is
        compared with all other places in the same window. Without it the model is the space-time
        permutation. Replicates of both keep each day's total.
    max_share
        The largest share of the people (or, without `at_risk`, of the cases) in one circle.

    Returns
    -------
    list of Cluster
        In falling order of log likelihood ratio, with radii in the unit of `circles`.
    """
    sizes = cases if at_risk is None else at_risk
    if max_days < 1:
        raise InputError("a scan needs at least 1 day.")
    if cases.min() < 0 or (cases > sizes).any():
        raise InputError("cases must lie between 0 and the number of people at risk.")
    if max(cases.sum(), sizes.sum(axis=0).max()) > LARGEST_URN:
        raise InputError(f"a scan takes at most {LARGEST_URN:,} cases, or people on one day.")
    model = Cases.of(cases, at_risk, max_days)
    return _scan(model, circles, sizes.sum(axis=1), max_share, replicates, seed)


def find_graded_clusters(
    people: Integers,
    circles: Circles,
    *,
    past: Integers | None = None,
    max_share: float = 1.0,
    replicates: int = 999,
    seed: int = 0,
) -> list[Cluster]:
    """As `find_clusters`, for one day on which each person has a grade of evidence.

    A zone is compared with all other places by its mean score, and replicates deal the day's grades
    among its people. A cluster's `observed` and `expected` are people above grade 0.

    Parameters
    ----------
    people
        A row per place and a column per grade, from 0. Grade 1 scores 1, and each further grade
        twice the one before, up to 4.
    past
        (places, days, grades): the same for earlier days. A zone must then stand out against its
        usual share of the scores, as well as against its share of the people, and by a margin
        that shrinks as its past grows.

    Returns
    -------
    list of Cluster
        In falling order of log likelihood ratio. Each is of one day.
    """
    if people.min() < 0 or not 2 <= people.shape[1] <= MOST_GRADES or people.sum() > MOST_GRADED:
        raise InputError(f"a scan takes 2 to {MOST_GRADES} grades, of 0 to {MOST_GRADED:,} people.")
    return _scan(Grades.of(people, past), circles, people.sum(axis=1), max_share, replicates, seed)


def _scan(
    model: Model, circles: Circles, sizes: Integers, max_share: float, replicates: int, seed: int
) -> list[Cluster]:
    if not 1 <= replicates <= MOST_REPLICATES or not 0 < max_share <= 1 or seed < 0:
        raise InputError(
            f"a scan needs 1 to {MOST_REPLICATES:,} replicates, a share above 0 and up to 1, "
            "and a seed of 0 or more."
        )
    closes = circles.closes
    if max_share < 1:
        closes &= circles.totals(sizes) <= max_share * sizes.sum()
    windows = zip(np.ascontiguousarray(model.scores, float), model.windows, strict=True)
    best = (best_circles(scores, circles.members, closes, window) for scores, window in windows)
    ratios, spans = zip(*best, strict=True)
    days = np.argmax(ratios, axis=0)
    centres = np.arange(len(sizes))
    llr, size = np.array(ratios)[days, centres], np.array(spans)[days, centres]
    if not llr.any():
        return []
    toured = circles.members[circles.tour], closes[circles.tour]
    block = partial(_null_maxima, model, *toured, min(replicates, BLOCK))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        blocks = threads.map(block, np.random.default_rng(seed).spawn(-(-replicates // BLOCK)))
        maxima = np.concatenate(list(blocks))[:replicates]
    radius = circles.radius[centres, size - 1]
    ranked = np.lexsort((radius, -llr.round(9)))[: np.count_nonzero(llr)]
    clusters: list[Cluster] = []
    for centre, places in circles.apart(ranked, size):
        p_value = (1 + int((maxima >= llr[centre] - 1e-9).sum())) / (1 + replicates)
        if clusters and p_value == 1:
            break
        cases, window = model.cases[days[centre]], model.windows[days[centre]]
        weight = max(each[places].sum() for each in (window.weights, window.usual) if len(each))
        clusters.append(
            Cluster(
                places,
                float(radius[centre]),
                int(days[centre]) + 1,
                int(cases[places].sum()),
                float(weight * cases.sum() / window.weights.sum()),
                float(llr[centre]),
                p_value,
            )
        )
    return clusters


def _null_maxima(
    model: Model, members: Integers, closes: Booleans, count: int, random: np.random.Generator
) -> Floats:
    maxima = np.zeros(count)
    for scores, window in zip(model.replicates(random, count), model.windows, strict=True):
        raise_maxima(maxima, scores, members, closes, window)
    return maxima
