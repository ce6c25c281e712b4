"""A virtual region, in which outbreaks and holidays happen to monitored people.

`simulate_counts` plays out people's alarms by chance, which is quick enough for years of a large
region. `simulate_residents` gives each person a body and devices, and leaves alarms to a detector.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.arrays import Booleans, Floats, Integers
from glycause.record import Record
from glycause.simulate.cohort import FIRST_DAY, simulate_person
from glycause.simulate.routine import Event

SIDE_KM, TOWNS = 100, 8
KM_PER_DEGREE, CENTRE = 111.2, (60.8, 10.9)

ALARMS_A_DAY = 6 / 365
ALARM_DAYS = 3
WORN = 0.9
"""A healthy person's false alarms, their mean length, and the share of days with enough data."""
WEEKEND, HOLIDAY = 1.2, 2.8
"""How many times more often alarms start on such days."""
NOTICED, NOTICED_WITHIN = 0.7, 4
"""The share of infections that raise an alarm, evenly over so many days."""


class Outbreak(NamedTuple):
    """`share` of the people in the region's `area` fall ill, evenly over `days` from `day`."""

    day: int
    share: float = 0.08
    days: float = 3


@dataclass(frozen=True, eq=False)
class Region:
    places: pl.DataFrame
    """`place, latitude, longitude`."""
    homes: Integers
    """The row in `places` of each person."""
    area: Booleans
    """The neighbouring places in which an outbreak happens."""

    def onsets(self, random: np.random.Generator, outbreak: Outbreak | None) -> Floats:
        """The day on which each person falls ill, or infinity."""
        onsets = np.full(len(self.homes), np.inf)
        if outbreak:
            exposed = np.flatnonzero(self.area[self.homes])
            ill = random.choice(exposed, round(outbreak.share * len(exposed)), replace=False)
            onsets[ill] = outbreak.day + random.uniform(0, outbreak.days, len(ill))
        return onsets


def draw_region(
    people: int = 20_000, *, places: int = 200, area_share: float = 0.1, seed: int = 0
) -> Region:
    """Towns of unequal size and the country between them, with an area around a random home.

    Returns
    -------
    Region
        The `places`, with their coordinates in degrees, each person's place in `homes`, and the
        `area` in which an outbreak happens.
    """
    random = np.random.default_rng(seed)
    towns = random.uniform(-0.4, 0.4, (TOWNS, 2)) * SIDE_KM
    urban = np.arange(places) < 0.6 * places
    in_town = random.choice(towns, places, p=random.dirichlet(np.full(TOWNS, 2.0)))
    in_town += random.normal(0, 4, (places, 2))
    km = np.where(urban[:, None], in_town, random.uniform(-0.5, 0.5, (places, 2)) * SIDE_KM)
    size = random.lognormal(0, 0.5, places) * np.where(urban, 3, 1)
    homes = random.choice(places, people, p=size / size.sum())

    nearest = np.argsort(np.linalg.norm(km - km[homes[0]], axis=1))
    held = np.bincount(homes, minlength=places)[nearest].cumsum()
    area = np.isin(np.arange(places), nearest[: np.abs(held - area_share * people).argmin() + 1])
    table = {
        "place": [f"P{number:0{len(str(places))}}" for number in range(places)],
        "latitude": CENTRE[0] + km[:, 1] / KM_PER_DEGREE,
        "longitude": CENTRE[1] + km[:, 0] / KM_PER_DEGREE / np.cos(np.radians(CENTRE[0])),
    }
    return Region(pl.DataFrame(table), homes, area)


def simulate_counts(
    region: Region,
    days: int,
    *,
    outbreak: Outbreak | None = None,
    holidays: Collection[int] = (),
    seed: int = 0,
) -> pl.DataFrame:
    """The daily counts that monitoring a region would give.

    People differ in how often they raise a false alarm. An infection goes unseen if its alarm
    would start during another, or on a day without data.

    Returns
    -------
    polars.DataFrame
        `place, date, cases, monitored`, in people, for each day from `FIRST_DAY`, which is day 0.
    """
    random = np.random.default_rng((seed, 1))
    people, places = len(region.homes), region.places.height
    rate = ALARMS_A_DAY * random.gamma(2, 1 / 2, people)
    noticed_on = np.floor(
        region.onsets(random, outbreak) + random.uniform(0, NOTICED_WITHIN, people)
    )
    noticed_on[random.random(people) > NOTICED] = np.inf
    in_alarm = random.random(people) < rate * ALARM_DAYS
    cases, monitored = np.zeros((2, days, places), np.int64)
    for day in range(days):
        in_alarm &= random.random(people) > 1 / ALARM_DAYS
        at_risk = ~in_alarm & (random.random(people) < WORN)
        factor = HOLIDAY if day in holidays else WEEKEND if day % 7 >= 5 else 1
        begins = at_risk & ((random.random(people) < rate * factor) | (noticed_on == day))
        in_alarm |= begins
        cases[day] = np.bincount(region.homes[begins], minlength=places)
        monitored[day] = np.bincount(region.homes[at_risk], minlength=places)
    dates = pl.date_range(FIRST_DAY, FIRST_DAY + timedelta(days - 1), eager=True).to_frame("date")
    return dates.join(region.places, how="cross", maintain_order="left_right").select(
        "place", "date", cases=pl.Series(cases.ravel()), monitored=pl.Series(monitored.ravel())
    )


def simulate_residents(
    region: Region,
    days: int,
    *,
    outbreak: Outbreak | None = None,
    holidays: Collection[int] = (),
    seed: int = 0,
) -> Iterator[Record]:
    """Each person's record, in the order of `region.homes`.

    Most people feast on a holiday. Half log no carbs, so that their feast looks like illness.
    """
    random = np.random.default_rng((seed, 1))
    for number, onset in enumerate(region.onsets(random, outbreak)):
        events = [Event("feast", day, 1, strength=1.7) for day in holidays if random.random() < 0.8]
        events += [Event("infection", onset, 6)] if np.isfinite(onset) else []
        record = simulate_person(
            days, seed=(seed, 2, number), interval=15, watch=False, events=events, name=f"v{number}"
        ).record
        unlogged = record.table.filter(pl.col("signal") != "carbs")
        yield replace(record, table=unlogged) if number % 2 else record
