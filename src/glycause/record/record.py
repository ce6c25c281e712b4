"""`Record`: the observations of one person or a cohort, on one timeline."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from glycause import notebook
from glycause.arrays import Booleans, Floats
from glycause.errors import InputError
from glycause.files import StrPath, writable, write_table
from glycause.record import audit, tidy
from glycause.record.clock import with_instants
from glycause.record.people import check_matched, names_in, people_table, with_unread
from glycause.record.signals import GLUCOSE_SIGNALS, SETTING_SIGNALS, SIGNALS
from glycause.record.track import EMPTY, Track, as_times
from glycause.record.units import MG_DL, Unit, unit_named
from glycause.record.unread import SCHEMA as UNREAD

Moment = datetime | date | str


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """The observations of one person or a cohort: a tidy table, and what is known of each person.

    Build one with `glycause.read` or `Record.from_table`. It never changes: methods return a copy.
    Glucose is in mg/dL, insulin in U or U/h, carbohydrate in g, and `time` is on the wall clock.
    """

    table: pl.DataFrame
    """A row per observation (`tidy.SCHEMA`), in order of person and then of instant."""
    people: pl.DataFrame
    """A row per person, in the same order."""
    audit: pl.DataFrame
    """How many rows were kept, merged and set aside, with the reasons."""
    shown_in: Unit | None = None
    """The unit for text and charts, where it should not be the recorded one."""
    unread: pl.DataFrame = field(default_factory=UNREAD.to_frame)
    """Each row that could bear on a dose, and was not understood (`record.unread.SCHEMA`)."""

    def __post_init__(self) -> None:
        vars(self)["audit"] = writable(self.audit)

    @classmethod
    def from_table(cls, frame: Any, people: Any = None) -> Self:
        """A record from a tidy table.

        Parameters
        ----------
        frame
            A Polars or pandas frame with `person`, `time`, `signal` and `value`, and optionally
            `utc_offset` (minutes), `minutes` and `flag`. Glucose is in mg/dL.
        people
            A frame with `person` and any of the columns in `record.people.SCHEMA`.

        Returns
        -------
        Record
            Sorted and screened. Its `audit` has the rows that were merged or set aside.
        """
        rows, stated = tidy.parse(tidy.as_polars(frame))
        if people is None:
            return cls.assemble(rows, stated)
        known = with_unread(tidy.as_polars(people))
        check_matched(known, names_in(rows), spare_rows=True)
        return cls.assemble(rows, known, stated)

    @classmethod
    def assemble(cls, rows: pl.DataFrame, *people: pl.DataFrame) -> Self:
        """Screen, merge and sort typed rows, which may also have the columns of `audit.ORIGIN`."""
        rows = tidy.conform(rows, {**audit.ORIGIN, "signal": rows.schema["signal"]})
        known = people_table(names_in(rows), *people)
        kept, account, unread = audit.screen(with_instants(rows, known))
        return cls(tidy.conform(kept), known, account, unread=unread)

    def __repr__(self) -> str:
        signals = ", ".join(sorted(self.signals))
        return f"Record(people={self.people.height}, rows={self.table.height}, signals=[{signals}])"

    def _repr_html_(self) -> str:
        """A row per signal, so that a cohort takes no more room than one person."""
        signals = self.table.group_by("signal").agg(
            people=pl.col("person").n_unique(),
            rows=pl.len(),
            first=pl.col("time").min(),
            last=pl.col("time").max(),
        )
        glossary = pl.DataFrame(
            {"signal": list(SIGNALS), "unit": [each.unit for each in SIGNALS.values()]}
        )
        table = glossary.join(signals, on="signal", maintain_order="left")
        aside = self.audit.filter(outcome="set aside")["rows"].sum()
        notes = [f"Rows set aside: {aside:,}. The reasons are in .audit."] if aside else []
        whose = self.person if self.people.height == 1 else f"{self.people.height:,} people"
        return notebook.html(f"Record of {whose}", table, notes, most_rows=len(SIGNALS))

    @cached_property
    def signals(self) -> frozenset[str]:
        """The names of the signals that have a row, such as `glucose` and `bolus`."""
        return frozenset(self.table["signal"].unique())

    @cached_property
    def observed(self) -> pl.DataFrame:
        """`table` without the programmed settings. This says when a record starts and ends."""
        if self.signals.isdisjoint(SETTING_SIGNALS):
            return self.table
        return self.table.filter(~pl.col("signal").is_in(SETTING_SIGNALS))

    @cached_property
    def recorded_unit(self) -> Unit:
        """The unit whose limits class the readings: the one everybody shares, or else mg/dL."""
        names = set(self.people["unit"])
        return unit_named(name) if len(names) == 1 and (name := names.pop()) else MG_DL

    @property
    def unit(self) -> Unit:
        """The unit for what people read."""
        return self.shown_in or self.recorded_unit

    def in_unit(self, unit: str | None) -> Self:
        """The same record, with its text and charts in `mg/dL` or `mmol/L`."""
        return replace(self, shown_in=unit_named(unit)) if unit else self

    def between(self, start: Moment | None = None, end: Moment | None = None) -> Self:
        """The rows from `start` to `end` on the wall clock. An `end` date includes its day."""
        if start is None and end is None:
            return self
        table, unread, time = self.table, self.unread, pl.col("time")
        first, last = period_bounds(start, end)
        if start is not None:
            table = table.filter(time >= first)
            unread = unread.remove((first - time).dt.total_seconds() / 60 > pl.col("minutes"))
        if end is not None:
            table, unread = table.filter(time <= last), unread.remove(time > last)
        return replace(self, table=table, unread=unread)

    def without_readings(self, days: Collection[date]) -> Self:
        """Less the glucose of some days. Doses and meals stay, as they act on the day after."""
        if not days:
            return self
        on_those_days = pl.col("time").dt.date().is_in(sorted(days))
        table = self.table.remove(pl.col("signal").is_in(GLUCOSE_SIGNALS), on_those_days)
        return replace(self, table=table)

    def only(self, *codes: str | int) -> Self:
        """The record of the people with these codes. An unknown code is an `InputError`."""
        names = [str(code) for code in codes]
        _, (_, everybody), *_ = self._layout
        if unknown := set(names).difference(everybody):
            raise InputError(f"there is no person {min(unknown)!r} in the data.")
        if len(set(names)) == self.people.height:
            return self
        table, people, account, unread = (
            pl.concat(
                [
                    frame.clear(),
                    *(frame.slice(*where[name]) for name in sorted(set(names)) if name in where),
                ]
            )
            for frame, where in self._layout
        )
        return replace(self, table=table, people=people, audit=account, unread=unread)

    def each(self) -> Iterator[Self]:
        """A record for every person, including those without rows."""
        if self.people.height == 1:
            yield self
            return
        for name in self.people["person"]:
            table, people, account, unread = (
                frame.slice(*where.get(name, (0, 0))) for frame, where in self._layout
            )
            yield replace(self, table=table, people=people, audit=account, unread=unread)

    @property
    def person(self) -> str:
        """The name of the only person."""
        return str(self.fact("person"))

    def fact(self, column: str) -> Any:
        """What `people` says of the only person, or None."""
        self._require_one()
        return self.people[column][0] if column in self.people.columns else None

    def track(self, signal: str, *, without: str | None = None) -> Track:
        """One signal of the only person as arrays, less any rows that have the flag `without`."""
        self._require_one()
        if (key := (signal, without)) not in self._tracks:
            chosen = self.table["signal"] == signal
            if without:
                chosen &= self.table["flag"].ne_missing(without)
            self._tracks[key] = Track.from_rows(self.table, chosen) if chosen.any() else EMPTY
        return self._tracks[key]

    def write(self, path: StrPath) -> None:
        """Save the tidy table as CSV or Parquet. Reading it back gives the same results."""
        write_table(tidy.for_file(self.table, self.people, self.unread), path)

    @cached_property
    def _layout(self) -> list[tuple[pl.DataFrame, dict[str, tuple[int, int]]]]:
        frames = (self.table, self.people, self.audit, self.unread)
        return [(frame, _places(frame)) for frame in frames]

    @cached_property
    def _tracks(self) -> dict[tuple[str, str | None], Track]:
        return {}

    def _require_one(self) -> None:
        if self.people.height != 1:
            raise InputError(f"this needs one person, but there are {self.people.height}.")


def as_datetime(moment: Moment, *, end_of_day: bool = False) -> datetime:
    """A wall-clock time from a date, a time, or ISO 8601 text for either."""
    if isinstance(moment, str):
        try:
            moment = (date if len(moment) <= 10 else datetime).fromisoformat(moment)
        except ValueError:
            raise InputError(
                f"{moment!r} is not a date. Write it as 2026-03-31 or 2026-03-31T14:00."
            ) from None
    if isinstance(moment, datetime):
        return moment.replace(tzinfo=None)
    return datetime.combine(moment, time.max if end_of_day else time.min)


def period_bounds(start: Moment | None, end: Moment | None) -> tuple[datetime, datetime]:
    """The first and last wall-clock time of a period. An `end` date includes its day."""
    first = datetime.min if start is None else as_datetime(start)
    last = datetime.max if end is None else as_datetime(end, end_of_day=True)
    if first > last:
        raise InputError(f"the period starts on {start}, which is after its end on {end}.")
    return first, last


def in_period(clock: Floats, start: Moment | None, end: Moment | None) -> Booleans:
    """Which wall-clock minutes lie within `period_bounds`."""
    times, (first, last) = as_times(clock), period_bounds(start, end)
    return np.asarray((times >= np.datetime64(first)) & (times <= np.datetime64(last)))


def in_days(column: str, start: Moment | None, end: Moment | None) -> pl.Expr:
    """Whether a column's dates are among the days that `period_bounds` touch."""
    first, last = period_bounds(start, end)
    return pl.col(column).is_between(first.date(), last.date())


def _places(frame: pl.DataFrame) -> dict[str, tuple[int, int]]:
    """Each person's first row and number of rows, in a frame that keeps their rows together."""
    runs = frame["person"].rle().struct.unnest()
    stops = runs["len"].cum_sum()
    return {name: (stop - n, n) for (n, name), stop in zip(runs.rows(), stops, strict=True)}
