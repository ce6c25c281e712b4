"""What is scanned, and how replicates of it without any cluster are drawn.

Arrays have a row per window and a column per place. Window `n` holds the last `n + 1` days.
Replicates are drawn one by one but scanned place by place, so they come with a row per place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from glycause.arrays import Floats, Integers
from glycause.engines.scan.likelihood import BERNOULLI, GRADED, POISSON, Counts, Window, tilts
from glycause.engines.scan.urns import draw

FEWEST_CASES = 2
"""One case is no cluster."""
HIGHEST_SCORE = 4
"""Rare high grades come mostly from people who log, whose areas would else alert too often."""
PRIOR_DAYS = 1
"""How many days of a place's own past weigh as much as taking it to be like the others."""
HIGHEST_USUAL = 1.5
"""How many times the others' mean score a healthy area without a past may have."""


@dataclass(frozen=True)
class Cases:
    """The Bernoulli model, or the space-time permutation model."""

    cases: Integers
    urns: Integers
    """Whom each day's cases could have been: that day's people, or else any of the cases."""
    windows: list[Window]

    @classmethod
    def of(cls, cases: Integers, at_risk: Integers | None, max_days: int) -> Self:
        so_far = cases.T[::-1][:max_days].cumsum(axis=0)
        totals = so_far.sum(axis=1).astype(float)
        if at_risk is None:
            urns, total = np.broadcast_to(cases.sum(axis=1), so_far.shape), float(cases.sum())
            expected = (urns[0] * (n / max(total, 1)) for n in totals)
            windows = [Window(POISSON, each, total, total, FEWEST_CASES) for each in expected]
        else:
            urns = at_risk.T[::-1][:max_days]
            people = zip(np.ascontiguousarray(urns.cumsum(axis=0), float), totals, strict=True)
            windows = [Window(BERNOULLI, each, each.sum(), n, FEWEST_CASES) for each, n in people]
        return cls(so_far, urns, windows)

    @property
    def scores(self) -> Integers:
        return self.cases

    def replicates(self, random: np.random.Generator, count: int) -> Iterator[Counts]:
        taken = np.zeros((count, self.cases.shape[1]), np.int32)
        so_far, daily = taken.T.copy(), np.diff(self.cases.sum(axis=1), prepend=0)
        for cases, urn, window in zip(daily, self.urns, self.windows, strict=True):
            # The Bernoulli model has a new urn each day. The other goes on with the same one.
            (taken if window.model == BERNOULLI else so_far).fill(0)
            draw(random, urn, int(cases), taken)
            so_far += taken.T
            yield so_far


@dataclass(frozen=True)
class Grades:
    """One day's people by grade. A person's days are not independent, so none are added up."""

    people: Integers
    """(places, grades)."""
    worth: Integers
    """Each grade's score."""
    windows: list[Window]

    @classmethod
    def of(cls, people: Integers, past: Integers | None) -> Self:
        worth = np.minimum(2 ** np.arange(people.shape[1]) // 2, HIGHEST_SCORE)
        sizes, totals = people.sum(axis=1).astype(float), people.sum(axis=0)
        more_than_one = int(worth[totals > 0].max(initial=0)) + 1
        table = tilts(worth, totals)
        window = Window(GRADED, sizes, sizes.sum(), float(totals @ worth), more_than_one, table)
        if past is not None and sizes.any():
            usual = _usual_weights(past, worth, sizes)
            window = window._replace(usual=usual, allowance=_allowance(past, sizes))
        return cls(people, worth, [window])

    @property
    def cases(self) -> Integers:
        return np.asarray(self.people[None, :, 1:].sum(axis=2))

    @property
    def scores(self) -> Integers:
        return (self.people @ self.worth)[None]

    def replicates(self, random: np.random.Generator, count: int) -> Iterator[Counts]:
        """From the highest grade down, so that `taken` holds those at a grade or above it."""
        taken, scores = np.zeros((2, count, len(self.people)), np.int32)
        urn, totals = self.people.sum(axis=1), self.people.sum(axis=0)
        for grade in range(len(self.worth) - 1, 0, -1):
            draw(random, urn, int(totals[grade]), taken)
            scores += int(self.worth[grade] - self.worth[grade - 1]) * taken
        yield scores.T.copy()


def _usual_weights(past: Integers, worth: Integers, sizes: Floats) -> Floats:
    """Indirect standardisation: a place with twice its share of past scores weighs double."""
    scores, people = past @ worth, past.sum(axis=2)
    if not scores.any():
        return sizes
    expected = people @ (scores.sum(axis=0) / people.sum(axis=0).clip(min=1))
    prior = PRIOR_DAYS * sizes.clip(min=1) * scores.sum() / people.sum()
    weights = sizes * (scores.sum(axis=1) + prior) / (expected + prior)
    return np.asarray(weights * sizes.sum() / weights.sum())


def _allowance(past: Integers, sizes: Floats) -> Floats:
    """The weight that shrinking towards the others would take from an area at `HIGHEST_USUAL`."""
    days = past.sum(axis=(1, 2)) / sizes.clip(min=1)
    return np.asarray(sizes * (HIGHEST_USUAL - 1) * PRIOR_DAYS / (PRIOR_DAYS + days))


Model = Cases | Grades
