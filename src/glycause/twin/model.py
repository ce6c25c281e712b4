"""`Twin`: a fitted model of one person, and the questions that can be put to it."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from glycause.arrays import Floats, Integers
from glycause.record import NoAnswer, Record
from glycause.record.signals import INSULIN_SIGNALS
from glycause.timeline import Timeline
from glycause.twin.equations import (
    GRAM_BY_CLOCK,
    NEED,
    PER_GRAM,
    PER_UNIT,
    RESTORING,
    Body,
    Prior,
    body,
    by_clock,
    insulin_acting,
    prior,
)
from glycause.twin.food import CURVES, PLAIN, SHIFTS, expected_rise
from glycause.twin.habits import Occasions
from glycause.twin.moves import UNLOGGED_TICK
from glycause.twin.observed import PER_DAY, TICK, TICKS, Observed, observe, with_setting
from glycause.twin.pulses import laid
from glycause.twin.replay import difference
from glycause.twin.sampler import KEPT, Posterior, sample

T = TypeVar("T")

FEWEST_DAYS = 3
"""Of sensor data with the doses known."""
MOST_KEPT = 50
"""People in a record. The twin of 90 days takes about 9 MB."""
DRAWS = 2 * KEPT
MODEL_ERROR = {(PER_UNIT, PER_GRAM): 0.2, (PER_GRAM,): 0.17, (NEED,): 0.14, (RESTORING,): 0.35}
"""Standard deviations that the fit cannot see, because a body is not these equations. Each moves
some logarithms together. They were set on the Hovorka and minimal bodies."""


@dataclass(frozen=True, eq=False)
class Twin:
    """Series have a value per step of `seen`. Draws of meals have `KEPT` rows."""

    timeline: Timeline
    seen: Observed
    occasions: Occasions
    prior: Prior
    posterior: Posterior

    @classmethod
    def fit(cls, person: Record, seed: int = 0) -> Self | NoAnswer:
        """The twin of the only person in a record, or why there can be none."""
        timeline = Timeline(person, TICK)
        if reason := lacking(timeline):
            return NoAnswer(person.person, "Twin", reason)
        seen = observe(timeline)
        programmed = None
        if "carb_ratio" in person.signals:
            programmed = with_setting(person, "carb_ratio", seen.daily_units)
        beliefs, occasions = prior(seen, programmed), Occasions.of(seen)
        return cls(timeline, seen, occasions, beliefs, sample(seen, occasions, beliefs, seed))

    @cached_property
    def draws(self) -> Floats:
        """(1 + `DRAWS`, parameters): the best estimate, and then draws that bodies could be."""
        covariance = self.posterior.covariance.copy()
        for together, spread in MODEL_ERROR.items():
            covariance[np.ix_(together, together)] += spread**2
        return scattered(self.posterior.parameters, covariance)

    @cached_property
    def body(self) -> Body:
        """What insulin, exercise and the body did in each step, by the best estimate."""
        return body(self.posterior.parameters, self.seen)._replace(slopes=np.empty(0))

    @cached_property
    def per_gram(self) -> Floats:
        """mg/dL in each quarter of the day."""
        return by_clock(self.posterior.parameters, PER_GRAM, GRAM_BY_CLOCK)

    @cached_property
    def eating_starts(self) -> Integers:
        """(draws, sittings): the tick at which eating began."""
        return np.asarray(self.seen.ticks + SHIFTS[self.posterior.sat.shift]).clip(min=0)

    def sitting_food(self, sittings: Integers, shares: Floats, ticks_later: Integers) -> Floats:
        """(draws, steps): the mg/dL from some shares of the food that was had at some sittings."""
        sat, count = self.posterior.sat, len(self.seen.glucose)
        moved = (self.eating_starts[:, sittings] + ticks_later).clip(0, count * TICKS)
        rows = zip(sat.shape[:, sittings], moved, sat.rise[:, sittings] * shares, strict=True)
        return np.array(
            [
                laid(CURVES[shape, tick % TICKS], tick // TICKS, rise[None], count)[0, :count]
                for shape, tick, rise in rows
            ]
        )

    def usual_food(self, ticks: Integers, grams: Floats) -> Floats:
        """The mg/dL in each step from meals of the person's usual speed."""
        curve = np.tensordot(self.posterior.habits.shapes, CURVES[:PLAIN], 1)
        step, count = ticks // TICKS, len(self.seen.glucose)
        rise = grams * self.per_gram[self.seen.slot[step]]
        return laid(curve[ticks % TICKS], step, rise[None], count)[0, :count]

    def expected_food(self, fed: Floats) -> Floats:
        """The mg/dL in each step that the log implies, given each sitting's chance of food."""
        seen = self.seen
        rise = expected_rise(self.posterior.parameters, seen)[0] * fed
        return self.usual_food(seen.ticks, rise / self.per_gram[seen.slot[seen.ticks // TICKS]])

    @cached_property
    def unlogged_food(self) -> Floats:
        """The mean mg/dL in each step from food that the log gives no sign of."""
        shape, _, rise = self.posterior.unlogged
        draw, step = np.nonzero(shape >= 0)
        curves, sizes = CURVES[shape[draw, step], UNLOGGED_TICK], rise[draw, step] / KEPT
        return laid(curves, step.copy(), sizes[None], shape.shape[1])[0, : shape.shape[1]]

    def replay(self, units: Floats, food: Floats | None = None, first: int = 0) -> Floats:
        """(steps + 1, rows of `draws`): the change in glucose, in mg/dL, with all else as it was.

        Nobody reacts to it: neither the person, nor a pump.

        Parameters
        ----------
        units
            The further insulin in each tick, from the start of step `first`. Its length says how
            far to go, so that a few hours take little time.
        food
            (draws of meals, steps): the further mg/dL, as from `sitting_food`.
        """
        seen, part = self.seen, slice(first, first + len(units) // TICKS)
        more = insulin_acting(units, self.draws)
        eaten = np.zeros_like(more)
        if food is not None:
            per_gram = np.exp(self.draws[:, PER_GRAM] - self.draws[0, PER_GRAM])
            eaten = np.vstack([food.mean(axis=0), food, food]).T.copy() * per_gram
        course = [
            each[part] for each in (seen.glucose, self.body.acting, seen.effort, seen.trained)
        ]
        return difference(self.draws, seen.slot[part], np.array(course), more, eaten)


def once_per_twin(find: Callable[[Twin], T]) -> Callable[[Twin], T]:
    """Keep what `find` gives for as long as its twin lives: several analyses ask for the same."""
    found: WeakKeyDictionary[Twin, T] = WeakKeyDictionary()

    @wraps(find)
    def kept(twin: Twin) -> T:
        if twin not in found:
            found[twin] = find(twin)
        return found[twin]

    return kept


def scattered(mean: Floats, covariance: Floats) -> Floats:
    """The mean, and then `DRAWS` points in mirrored pairs that have just this covariance."""
    normal = np.random.default_rng(0).standard_normal((DRAWS // 2, len(mean)))
    offsets = np.linalg.qr(normal)[0] * np.sqrt(DRAWS // 2) @ np.linalg.cholesky(covariance).T
    return np.asarray(mean + np.vstack([np.zeros_like(mean), offsets, -offsets]))


def band(drawn: Floats) -> tuple[Floats, Floats, Floats]:
    """The best estimate and its 90% interval, from values for `Twin.draws` on the last axis."""
    best, ordered, outside = drawn[..., 0], np.sort(drawn[..., 1:]), DRAWS // 20
    lower, upper = ordered[..., outside - 1], ordered[..., -outside]
    return best, np.minimum(lower, best), np.maximum(upper, best)


_FITTED: WeakKeyDictionary[Record, list[Twin | NoAnswer]] = WeakKeyDictionary()


def twins_of(record: Record) -> Iterable[Twin | NoAnswer]:
    """The fitted twin of each person.

    A record never changes, so a small one's twins are kept for as long as it is.

    Returns
    -------
    iterable of Twin or NoAnswer
        In the order of `record.people`. A `NoAnswer` says why that person can have no twin.
    """
    if record.people.height > MOST_KEPT:
        return map(Twin.fit, record.each())
    if record not in _FITTED:
        # A twin holds its person, who must not be the key if that is ever to be let go.
        _FITTED[record] = [Twin.fit(copy(person)) for person in record.each()]
    return _FITTED[record]


def lacking(timeline: Timeline) -> str | None:
    """Why no twin can be fitted, if that is so."""
    person = timeline.person
    if not len(person.track("glucose")):
        return "There are no sensor readings."
    if person.signals.isdisjoint(INSULIN_SIGNALS):
        return "No insulin is logged, and a twin is fitted to what doses did."
    if not any((person.track(signal).value > 0).any() for signal in ("bolus", "premixed")):
        return "No boluses are logged with their units, and a twin is fitted to what those did."
    days = (timeline.insulin.boluses_known & ~np.isnan(timeline.glucose)).sum() / TICKS / PER_DAY
    if days < FEWEST_DAYS:
        have = np.floor(10 * days) / 10
        return f"{have:g} days have both sensor data and known doses, and {FEWEST_DAYS} are needed."
    return None
