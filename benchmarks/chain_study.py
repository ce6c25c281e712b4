"""Virtual regions whose residents live the days of real people, as the real detector scored them.

The detector runs once over each stretch of a real record, as it was and with an illness laid over
it. A region then draws its residents from that pool.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.outbreaks_study import MAX_DAYS, MAX_KM, recurrence
from glycause import Record, detect_illness
from glycause.analyses.outbreaks.counts import GRADE_COLUMNS
from glycause.analyses.outbreaks.pooling import person_days
from glycause.arrays import Floats, Integers
from glycause.engines.scan import circles_on_earth, find_clusters, find_graded_clusters
from glycause.simulate.region import Outbreak, Region
from glycause.studies.illness import Change

HISTORY, FOLLOWED = 14, 10
"""Days of a record before the first onset, and after each."""
BEFORE = FOLLOWED + MAX_DAYS
"""The days before an onset that a scan can reach."""
EVERY = timedelta(hours=53)
UNSCORED = (0, 0, -1)
"""A day is whether the person was monitored, whether they were a case, and their grade."""


class Donor(NamedTuple):
    """What the detector made of one real person."""

    days: Integers
    """(days, 3): the record as it was, after its `HISTORY`."""
    healthy: Integers
    ill: Integers
    """(onsets, `BEFORE` + `FOLLOWED`, 3): the same stretches, without and with the illness."""
    onsets: Integers
    """The row in `days` of each."""

    def past(self, length: int) -> Integers:
        """(days, grades): how many days of each grade are in each day's past of that `length`.

        A record repeats end to start, but the days within a week of that one never come round.
        """
        grades = (self.days[:, 2:] == np.arange(len(GRADE_COLUMNS))).astype(np.int8)
        others = len(grades) - 2 * MAX_DAYS + 1
        lags = MAX_DAYS + np.arange(length) % others
        return sum((np.roll(grades, lag, axis=0) for lag in lags), 0 * grades)


class Lives(NamedTuple):
    """What the residents of a region live through."""

    days: Integers
    """(residents, days, 3), with a window of days more in front."""
    past: Integers
    """(residents, days, grades), as `Donor.past`."""


def donor(person: Record, illness: Callable[[], Change]) -> Donor:
    """Onsets are at all hours, on any day that was scored. What follows may have gaps."""
    first, last = person.table.filter(signal="glucose")["time"].gather([0, -1])
    first, whole = first + timedelta(HISTORY), _scored(person)
    count = (last - timedelta(FOLLOWED) - first) // EVERY + 1
    onsets = [at for n in range(count) if (at := first + n * EVERY).date() in whole["date"]]

    def stretch(scored: pl.DataFrame, onset: datetime) -> Integers:
        return _laid_out(scored, onset - timedelta(BEFORE), BEFORE + FOLLOWED)

    ill = (_scored(illness()(person.between(end=at + timedelta(FOLLOWED)), at)) for at in onsets)
    return Donor(
        _laid_out(whole, first, max((last - first).days, 0)),
        np.array([stretch(whole, onset) for onset in onsets]),
        np.array([stretch(*each) for each in zip(ill, onsets, strict=True)]),
        np.array([(onset.date() - first.date()).days for onset in onsets]),
    )


def _scored(person: Record) -> pl.DataFrame:
    return person_days(detect_illness(person).days)


def _laid_out(scored: pl.DataFrame, first: datetime, days: int) -> Integers:
    laid = np.full((days, 3), UNSCORED, np.int8)
    day = (scored["date"] - first.date()).dt.total_days().to_numpy()
    inside = (day >= 0) & (day < days)
    laid[day[inside]] = scored["monitored", "cases", "grade"].to_numpy()[inside]
    return laid


def draw_donors(groups: Sequence[Sequence[Donor]], residents: int, random) -> Integers:
    """Each group gives an equal share. Within it, every region weighs the people anew.

    That is the Bayesian bootstrap, so the results take in how few the real people are.
    """
    chances = np.concatenate([random.dirichlet(np.ones(len(group))) for group in groups])
    return random.choice(len(chances), residents, p=chances / len(groups))


def quiet_days(donors: Sequence[Donor], whose: Integers, days: int, past: int, random) -> Lives:
    """Records repeat end to start. Every day has `past` days of past."""
    lengths = np.array([len(each.days) for each in donors])
    day = random.integers(lengths[whose])[:, None] + np.arange(MAX_DAYS - 1 + days)
    at = (lengths.cumsum() - lengths)[whose, None] + day % lengths[whose, None]
    pools = zip(*((each.days, each.past(past)) for each in donors), strict=True)
    return Lives(*(np.concatenate(pool)[at] for pool in pools))


def outbreak_days(
    donors: Sequence[Donor],
    whose: Integers,
    region: Region,
    outbreak: Outbreak,
    others: float,
    past: int,
    random,
) -> Lives:
    """`FOLLOWED` days from day 0. Ill and well are drawn from the same stretches.

    `others` is the share of people everywhere who fall ill as well.
    """
    counts = np.array([len(each.ill) for each in donors])
    stretch = (counts.cumsum() - counts)[whose] + random.integers(counts[whose])
    onsets = region.onsets(random, outbreak)
    is_ill = np.isfinite(onsets)
    onsets = np.where(is_ill, onsets, random.uniform(0, outbreak.days, len(onsets))).astype(int)
    is_ill |= random.random(len(onsets)) < others
    day = BEFORE - onsets[:, None] + np.arange(1 - MAX_DAYS, FOLLOWED)
    pool = np.concatenate([[each.healthy, each.ill] for each in donors], axis=1)
    earlier = np.concatenate([each.past(past)[each.onsets] for each in donors])[stretch, None]
    days = pool[is_ill.astype(int)[:, None], stretch[:, None], day]
    return Lives(days, earlier.repeat(days.shape[1], axis=1))


def signals(region: Region, lives: Lives, *, graded: bool, anywhere: bool) -> Iterator[float]:
    """Day by day, the recurrence interval of the strongest cluster that touches the area."""
    circles = circles_on_earth(*region.places["latitude", "longitude"].to_numpy().T, MAX_KM)

    def by_place(values: Floats) -> Integers:
        sums = [np.bincount(region.homes, each, region.places.height) for each in values.T]
        return np.array(sums, np.int64).T

    area, days = region.area | anywhere, lives.days
    monitored, cases = by_place(days[..., 0]), by_place(days[..., 1])
    for day in range(MAX_DAYS - 1, days.shape[1]):
        if graded:
            people = by_place(days[:, day, 2:] == np.arange(len(GRADE_COLUMNS)))
            past = by_place(lives.past[:, day])[:, None]
            yield recurrence(area, find_graded_clusters, people, circles, past=past)
        else:
            seen = np.s_[:, : day + 1]
            yield recurrence(area, find_clusters, cases[seen], circles, at_risk=monitored[seen])
