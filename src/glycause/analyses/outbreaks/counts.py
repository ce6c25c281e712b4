"""The tables of counts and places: checking them, and laying them out as arrays."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from glycause.analyses.illness.signs import GRADES
from glycause.arrays import Integers
from glycause.engines.scan import Circles, circles_on_earth
from glycause.errors import InputError
from glycause.record.tidy import as_polars

HISTORY_DAYS = 63
"""Days that are kept one by one, for curves and for usual levels."""
GRADE_COLUMNS = tuple(f"grade_{grade}" for grade in range(len(GRADES) + 1))


@dataclass(frozen=True)
class Grid:
    """Arrays have a row per place and a column per day, up to `end`."""

    places: pl.DataFrame
    end: date
    cases: Integers
    monitored: Integers | None
    earlier: Integers
    """Each place's cases before the first column."""
    grades: Integers | None
    """(places, days, grades): the people of each, if all the rows of the last day say."""

    @classmethod
    def of(cls, counts: pl.DataFrame, places: pl.DataFrame, end: date, days: int) -> "Grid":
        rows = counts.join(places.select("place").with_row_index("row"), on="place")
        age = (np.datetime64(end) - rows["date"].to_numpy()).astype(np.int64)
        days = min(days, int(age.max()) + 1)
        cell = rows["row"].to_numpy().astype(np.int64) * (days + 1) + (days - age).clip(min=0)

        def laid_out(name: str) -> Integers:
            sums = np.bincount(cell, rows[name].fill_null(0).to_numpy(), places.height * (days + 1))
            return sums.astype(np.int64).reshape(places.height, days + 1)

        cases = laid_out("cases")
        monitored = laid_out("monitored")[:, 1:] if "monitored" in counts.columns else None
        grades = None
        if has_grades(counts, end):
            grades = np.dstack([laid_out(name)[:, 1:] for name in GRADE_COLUMNS])
        return cls(places, end, cases[:, 1:], monitored, cases[:, 0], grades)

    def without(self, places: Collection[str]) -> "Grid":
        kept = ~self.places["place"].is_in(list(places)).to_numpy()
        return Grid(
            self.places.filter(kept),
            self.end,
            self.cases[kept],
            None if self.monitored is None else self.monitored[kept],
            self.earlier[kept],
            None if self.grades is None else self.grades[kept],
        )

    def circles(self, max_km: float) -> Circles:
        latitude, longitude = self.places["latitude", "longitude"].to_numpy().T
        return circles_on_earth(latitude, longitude, max_km)

    def span(self, days: int) -> dict[str, date]:
        return {"start": self.end - timedelta(days - 1), "end": self.end}


def has_grades(counts: pl.DataFrame, day: date | None = None) -> bool:
    """Whether every row of a day, by default the last, has grades."""
    rows = counts.filter(pl.col("date") == (day or pl.max("date")))
    return bool(rows.height) and GRADE_COLUMNS[0] in rows and not rows[GRADE_COLUMNS[0]].has_nulls()


def with_signs(counts: pl.DataFrame) -> pl.DataFrame:
    """The dates that have grades throughout, with everybody above grade 0 as that day's cases."""
    return counts.filter(pl.col(GRADE_COLUMNS[0]).is_not_null().all().over("date")).select(
        "place",
        "date",
        cases=pl.sum_horizontal(GRADE_COLUMNS[1:]),
        monitored=pl.sum_horizontal(GRADE_COLUMNS),
    )


def checked_places(places: Any) -> pl.DataFrame:
    """`place, latitude, longitude`, in order of name so that the order of rows cannot matter."""
    table = _Table("places", places, "latitude", "longitude")
    checked = pl.DataFrame(
        [table.names(), table.numbers("latitude", -90, 90), table.numbers("longitude", -180, 180)]
    ).unique()
    if len(twice := checked["place"].filter(checked["place"].is_duplicated())):
        raise InputError(f"places: {twice.min()!r} has two positions. Give each place one row.")
    return checked.sort("place")


def checked_homes(homes: Any) -> pl.DataFrame:
    """`person, place`."""
    table = _Table("homes", homes, "person")
    checked = pl.DataFrame([table.names("person"), table.names()]).unique()
    if len(twice := checked["person"].filter(checked["person"].is_duplicated())):
        raise InputError(f"homes: {twice.min()!r} has two places. Give each person one row.")
    return checked


def checked_counts(counts: Any, places: pl.DataFrame) -> pl.DataFrame:
    """`place, date, cases` and perhaps `monitored` and the grades, typed."""
    table = _Table("counts", counts, "date", "cases")
    checked = pl.DataFrame([table.names(), table.dates(), table.whole_numbers("cases")])
    known = checked["place"].is_in(places["place"].implode())
    table.require(known, "place", "one of those in the table of places")
    grades = [name for name in table.rows.columns if re.fullmatch(r"grade_\d+", name)]
    if grades and ({*grades} != {*GRADE_COLUMNS} or "monitored" not in table.rows.columns):
        raise InputError(f"counts with grades need monitored and just {', '.join(GRADE_COLUMNS)}.")
    if "monitored" not in table.rows.columns:
        return checked
    if grades:
        blank = table.rows.select(pl.all_horizontal(pl.col(grades).is_null())).to_series()
        checked = checked.with_columns(table.whole_numbers(name, blank) for name in GRADE_COLUMNS)
    checked = checked.with_columns(table.whole_numbers("monitored"))
    table.require(checked["cases"] <= checked["monitored"], "cases", "at most `monitored`")
    once = checked.select(pl.struct("place", "date").is_first_distinct()).to_series()
    table.require(once, "date", "new for this place: with `monitored`, give one row a day")
    return checked


class _Table:
    """A user's table, whose faults are reported by row, or by its `line` if it has them."""

    def __init__(self, name: str, frame: Any, *columns: str) -> None:
        self.name, self.rows = name, as_polars(frame).rename(lambda each: each.strip().lower())
        needed = ("place", *columns)
        if missing := [each for each in needed if each not in self.rows.columns]:
            raise InputError(f"{name} needs {', '.join(needed)}, but has no {missing[0]!r}.")
        if self.rows.is_empty():
            raise InputError(f"{name} has no rows.")

    def require(self, holds: pl.Series, column: str, wanted: str) -> None:
        if len(wrong := (~holds.fill_null(False)).arg_true()):
            found = self.rows[column][wrong[0]]
            shown = "empty" if found is None else repr(str(found).removesuffix(".0"))
            lines = self.rows.get_column("line", default=None)
            where = f"row {wrong[0] + 1}" if lines is None else f"line {lines[wrong[0]]}"
            raise InputError(f"{self.name}, {where}: {column} is {shown}, but must be {wanted}.")

    def names(self, column: str = "place") -> pl.Series:
        names = self.rows[column].cast(pl.String).str.strip_chars().str.normalize("NFC")
        self.require(names != "", column, "a name")
        return names

    def numbers(
        self, column: str, lowest: float, highest: float, blank: pl.Series | bool = False
    ) -> pl.Series:
        numbers = self.rows[column].cast(pl.Float64, strict=False)
        self.require(
            numbers.is_between(lowest, highest) | blank, column, f"{lowest:,} to {highest:,}"
        )
        return numbers

    def whole_numbers(self, column: str, blank: pl.Series | bool = False) -> pl.Series:
        """`blank` marks the rows that may be empty."""
        numbers = self.numbers(column, 0, 100_000_000, blank)
        self.require((numbers == numbers.round()) | blank, column, "a whole number")
        return numbers.cast(pl.Int64)

    def dates(self) -> pl.Series:
        dates = self.rows["date"]
        if dates.dtype in (pl.Date, pl.Datetime):
            dates = dates.dt.date()
        else:
            text = dates.cast(pl.String).str.extract(r"^\s*(\d{4}[-/]\d\d?[-/]\d\d?)(?:$|[T\s])")
            dates = text.str.replace_all("/", "-").str.to_date("%Y-%m-%d", strict=False)
        self.require(dates.is_not_null(), "date", "a date such as 2026-03-31")
        return dates
