"""A cohort that stays on disk as tidy Parquet, and is loaded a few people at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple, Self

import polars as pl

from glycause.errors import InputError
from glycause.files import StrPath
from glycause.record import tidy
from glycause.record.record import Record

Parser = Callable[[pl.DataFrame], tuple[pl.DataFrame, pl.DataFrame]]
"""From some rows of a file to typed rows and the facts about their people."""


class Share(NamedTuple):
    """How many of a person's rows one file holds."""

    person: str
    file: Path
    rows: int


@dataclass(frozen=True, eq=False)
class Partitions:
    """Tidy Parquet files, split in any way. Loading is quickest if each holds few people."""

    files: tuple[Path, ...]
    people: pl.DataFrame | None = None
    facts: dict[str, str | None] = field(default_factory=dict)
    """What is true of everybody, such as their `timezone`."""
    unit: str | None = None
    """The unit for text and charts, where it should not be the recorded one."""
    parse: Parser = tidy.parse
    """`inputs.find_partitions` gives one that also reads any further columns."""

    @classmethod
    def find(cls, *paths: StrPath) -> Self | None:
        """The files in `paths` if they are all tidy Parquet, less hidden files and markers."""
        files = sorted({file.resolve() for path in paths for file in _files(Path(path))})
        return cls(tuple(files)) if files and all(map(_is_tidy, files)) else None

    def only_person(self) -> Record | None:
        """The record of the one person whom the files hold, or None if there are several."""
        names: set[str] = set()
        for file in self.files:
            names.update(share.person for share in shares(file))
            if len(names) > 1:
                return None
        return self.only(*names) if names else None

    def only(self, *names: str) -> Record:
        """The record of some people."""
        person = pl.col("person")
        # The bounds let Polars skip row groups by their statistics.
        wanted = person.is_between(pl.lit(min(names)), pl.lit(max(names))) & person.is_in(names)
        parts = [self.parse(_scan(file).filter(wanted).collect()) for file in self.files]
        stated = [pl.DataFrame({"person": names, **self.facts})]
        if self.people is not None:
            stated.insert(0, self.people.filter(person.cast(pl.String).is_in(names)))
        rows = pl.concat([rows for rows, _ in parts], how="diagonal_relaxed")
        record = Record.assemble(rows, *stated, *(people for _, people in parts))
        return record.in_unit(self.unit)


def shares(file: Path) -> list[Share]:
    """Whose rows a file holds."""
    try:
        counts = _scan(file).group_by("person").len().collect()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"{file}: this is not a whole tidy table in Parquet.") from error
    if counts["person"].has_nulls():
        raise InputError(f"{file}: a row has no person.")
    return [Share(person, file, rows) for person, rows in counts.iter_rows()]


def is_hidden(place: PurePath) -> bool:
    """Whether a system or a program left this file in a folder for itself, as with `_SUCCESS`."""
    is_marker = place.name.startswith("_") and not place.suffix
    return is_marker or any(
        part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in place.parts
    )


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    return [path / place for place in inside if not is_hidden(place)]


def _is_tidy(file: Path) -> bool:
    if file.suffix.lower() != ".parquet" or not file.is_file():
        return False
    try:
        return tidy.is_typed(_scan(file).collect_schema())
    except (pl.exceptions.PolarsError, OSError):
        return True  # `shares` names a damaged file without loading all the others.


def _scan(file: Path) -> pl.LazyFrame:
    rows = pl.scan_parquet(file, hive_partitioning=False, glob=False).rename(str.lower)
    return tidy.with_folder_keys(rows, file).with_columns(
        pl.selectors.by_name("person", require_all=False).cast(pl.String)
    )
