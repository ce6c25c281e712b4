"""A person's latest weeks as the rules see them: nights, lows, doses, and signs of a crisis."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from math import inf
from statistics import median, median_low
from typing import NamedTuple, Self, TypeVar

import polars as pl

from glycause.analyses.basal import lows, urgent
from glycause.analyses.basal.nights import LONGEST_GAP, readings, times_of_asking
from glycause.analyses.consensus import HIGH, TIGHT_HIGH
from glycause.analyses.unread import unread_input
from glycause.record import Record, Unit
from glycause.record.track import as_minutes
from glycause.timeline.days import DAY_STARTS

NIGHTS, WEEK, FORTNIGHT, MONTH = 3, 7, 14, 28
"""The spans that the rules look back over, in nights."""
LONG = 12
"""Observed nights in a month that make a record long, as a fortnight's export is."""
STANDS = 10
"""Mornings for which a sign counts while the dose stays. One good night does not undo it."""
NEAR_LOW = 80
"""mg/dL: the foot of the usual fasting target. Waiting for a real low would mean having one."""
CLIMB = 20
"""mg/dL from bedtime to morning that is more than measuring error."""
FURTHER = 0.2
"""The share by which a high at bedtime must grow, before the night adds to the evening's fault."""
FALL = 50
"""mg/dL from bedtime to morning: the BeAM value that marks too much basal insulin."""
CHANGE = 0.05
"""A smaller share of the dose is no real change."""
EVENING = 16
"""From this hour, an injection is the last before the night."""
WATCHED = timedelta(hours=1)
"""With no reading from this long before an injection on, the readings may have stopped."""

_Row = TypeVar("_Row", "Night", "LowEpisode", urgent.Observation)


class Night(NamedTuple):
    """A row of `night_table`. `taken` is its dose or, where that is unknown, the last known."""

    night: date
    kind: str | None
    dose: float | None
    taken: float | None
    injected: datetime | None
    twice: datetime | None
    last_reading: datetime | None
    observed: bool
    bedtime: float | None
    lowest: float
    highest: float
    at_three: float | None
    morning: float | None
    correction: bool
    bolus_fall: float
    ate: bool
    other_insulin: str | None

    @property
    def high_at_bedtime(self) -> bool:
        # Rounded, so that 10.0 mmol/L is in range.
        return self.bedtime is not None and round(self.bedtime) > HIGH

    @property
    def climbed(self) -> bool:
        """Whether glucose rose out of range with no food to blame. A correction hides the rise."""
        end = self.highest if self.correction else self.morning
        if end is None or self.bedtime is None or self.ate:
            return False
        least = FURTHER * self.bedtime if self.high_at_bedtime else CLIMB
        return end >= TIGHT_HIGH and end - self.bedtime >= least

    @property
    def fall(self) -> float:
        """mg/dL from bedtime to morning, or 0 if either is unknown."""
        return 0 if self.bedtime is None or self.morning is None else self.bedtime - self.morning

    @property
    def fell(self) -> bool:
        """Whether glucose fell far, beyond what boluses did. Above range, the kidneys do that."""
        return self.fall - self.bolus_fall >= FALL and round(self.morning or 0) <= HIGH

    @property
    def nearly_low(self) -> bool:
        """Whether it went under `NEAR_LOW`, and would have without any correction."""
        return bool(self.kind) and self.lowest + self.correction * self.bolus_fall < NEAR_LOW

    @property
    def pending(self) -> bool:
        """Of the coming night: whether it has begun, or has its dose and nobody is watching."""
        if self.lowest is not None:
            return True
        if self.injected is None or DAY_STARTS <= 60 * self.injected.hour < 60 * EVENING:
            return False
        return self.last_reading is None or self.last_reading < self.injected - WATCHED


class LowEpisode(NamedTuple):
    """A row of `find_lows`, with the dose that was `taken` for its night."""

    night: date
    time: datetime
    ended: datetime
    lowest: float
    taken: float | None
    asleep: bool
    severe: bool
    brief: bool
    since_bolus: int | None
    corrected: bool
    explained: bool
    after_meal: bool
    began_on_bolus: bool
    ended_on_bolus: bool

    @property
    def is_basal(self) -> bool:
        """Whether it was a real low in the night, which no late meal's bolus accounts for."""
        return self.asleep and not (self.brief or self.after_meal)


@dataclass(frozen=True)
class Logbook:
    """One person on one morning."""

    person: Record
    past: Sequence[Night]
    """The nights that are over, or that were already low."""
    coming: Sequence[Night]
    """The night to come or under way, unless it is in `past`."""
    every_low: Sequence[LowEpisode]
    doses: Sequence[float]
    """The whole daily doses up to now, also on an `earlier` morning."""
    is_long: bool
    """Whether there are by now enough nights to tell a pattern from chance."""
    latest: urgent.Latest
    as_of: datetime | None
    """None for somebody with no rows."""

    @property
    def unit(self) -> Unit:
        return self.person.unit

    def unread(
        self, signals: Collection[str], span: timedelta, only: pl.Expr | None = None
    ) -> str | None:
        """What was set aside or not understood, from `span` before the last row on."""
        if (person := self.person).unread.height and only is not None:
            person = replace(person, unread=person.unread.filter(only))
        instants = self.person.observed["instant"]
        last = as_minutes(instants.tail(1))[0] if len(instants) else -inf
        return unread_input(person, signals, start=last - span.total_seconds() / 60, end=inf)

    def nights(self, span: int) -> Sequence[Night]:
        return self.past[-span:]

    def days(self, span: int) -> list[Night]:
        """The last nights and the one to come, whose row holds the day so far."""
        return [*self.past[-span:], *self.coming]

    def seen(self, span: int) -> list[Night]:
        return [night for night in self.past[-span:] if night.observed]

    def lows(self, span: int) -> list[LowEpisode]:
        """The lows of `days`, the lowest first."""
        if not (days := self.days(span)):
            return []
        return [low for low in self.every_low if days[0].night <= low.night <= days[-1].night]

    def night_lows(self, span: int) -> list[LowEpisode]:
        """The lows in the night that no cut of the dose has answered yet."""
        return [low for low in self.lows(span) if low.is_basal and not self.cut_since(low)]

    def cut_since(self, then: Night | LowEpisode) -> bool:
        return bool(then.taken and self.doses and self.doses[-1] <= (1 - CHANGE) * then.taken)

    def raised_since(self, then: Night) -> bool:
        return then.taken is not None and self.doses[-1] > then.taken

    @property
    def usual_dose(self) -> float:
        """The median of the last week or fortnight, whichever is less."""
        return min(median_low(self.doses[-span:]) for span in (WEEK, FORTNIGHT))

    @property
    def usual_lowest(self) -> float:
        """mg/dL: how far down a typical night of the last fortnight went."""
        return median([night.lowest for night in self.seen(FORTNIGHT)] or [0])

    @cached_property
    def mornings(self) -> list[Self]:
        """This morning and those before it whose signs still count, the latest first."""
        ends = range(len(self.past) - 1, 0, -1)[: STANDS - 1]
        return [self, *(replace(self, past=self.past[:end], coming=()) for end in ends)]


def logbooks(record: Record, nights: pl.DataFrame) -> Iterator[Logbook]:
    """That of each person, from a record that ends at `as_of` and its `night_table`."""
    glucose, boluses = readings(record), lows.boluses(record, nights)
    nights = lows.with_bolus_falls(nights, boluses).with_columns(
        kind="class", taken=pl.col("dose").forward_fill().backward_fill().over("person")
    )
    nights = nights.group_by("person").tail(LONGEST_GAP + 1)
    found = lows.find_lows(glucose, boluses).join(
        nights["person", "night", "taken"], on=("person", "night")
    )
    nights_of = _rows(nights, Night)
    lows_of = _rows(found.sort("lowest", "time", descending=(False, True)), LowEpisode)
    read, ketones = (_rows(each, urgent.Observation) for each in urgent.latest(record, glucose))
    asked = times_of_asking(nights)
    for person in record.each():
        name = person.person
        rows = nights_of[name]
        over = len(rows) if rows and rows[-1].kind else len(rows) - 1
        yield Logbook(
            person=person,
            past=rows[:over],
            coming=rows[over:],
            every_low=lows_of[name],
            doses=[night.dose for night in rows if night.dose is not None],
            is_long=sum(night.observed for night in rows[:over][-MONTH:]) >= LONG,
            latest=urgent.Latest(read[name], ketones[name]),
            as_of=asked.get(name),
        )


def _rows(table: pl.DataFrame, kind: type[_Row]) -> dict[str, list[_Row]]:
    found = defaultdict(list)
    for person, *row in table.select("person", *kind.__annotations__).iter_rows():
        found[person].append(kind(*row))
    return found
