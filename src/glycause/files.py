"""Writing files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
import polars.selectors as cs

from glycause.errors import TABLE_ENDINGS, InputError, check_ending

StrPath = str | os.PathLike[str]
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)

# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_START = r"[=+\-@\t\r]"


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once the block has succeeded."""
    target = Path(path)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror or error}).") from error


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())


def as_json(table: pl.DataFrame) -> str:
    """A list with an object per row. Times are ISO 8601."""
    return _iso_times(table).write_json()


def as_csv(table: pl.DataFrame) -> str:
    """CSV in which text stays text: a cell that could be a formula gains a leading apostrophe."""
    return _for_csv(table.lazy()).collect().write_csv()


def write_table(table: pl.DataFrame, path: StrPath) -> None:
    """Write CSV, Parquet or JSON, as the ending of `path` says."""
    check_ending(path, *TABLE_ENDINGS)
    ending = Path(path).suffix.lower()
    # Straight to the file: as text in memory, a cohort's table is several times its own size.
    with replacing(path) as scratch, scratch.open("wb") as file:
        if ending == ".csv":
            _for_csv(table.lazy()).sink_csv(file)
        elif ending == ".json":
            _iso_times(table).write_json(file)
        else:
            table.write_parquet(file)


class _NestedFrame(pl.DataFrame):
    """A frame with columns that Polars refuses to write as CSV."""

    def write_csv(self, *args: Any, **options: Any) -> Any:
        return pl.DataFrame.write_csv(_flat(self), *args, **options)


def writable(table: pl.DataFrame) -> pl.DataFrame:
    """The same frame, whose `write_csv` works though it may hold lists, structs or durations."""
    is_plain = not any(kind.is_nested() or kind == pl.Duration for kind in table.dtypes)
    return table if is_plain or isinstance(table, _NestedFrame) else _NestedFrame(table)


def _for_csv(table: pl.LazyFrame) -> pl.LazyFrame:
    inert = cs.string().str.replace(f"^('*{FORMULA_START})", "'$1")
    return _iso_times(_flat(table).with_columns(inert))


def _flat(table: Frame) -> Frame:
    """Lists are joined by semicolons, structs are JSON, and durations are ISO 8601."""
    return table.with_columns(
        cs.list().cast(pl.List(pl.String)).list.join("; "),
        cs.struct().struct.json_encode(),
        cs.duration().dt.to_string("iso"),
    )


def _iso_times(table: Frame) -> Frame:
    return table.with_columns(cs.datetime().dt.to_string("%Y-%m-%dT%H:%M:%S%.f"))
