"""Letting the public functions take files and frames, where the analyses take a `Record`."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import wraps
from typing import (
    Any,
    Concatenate,
    ParamSpec,
    Protocol,
    TypeVar,
    get_args,
    overload,
    runtime_checkable,
)

import polars as pl

from glycause.arrays import one_thread
from glycause.errors import AmbiguousInputError, InputError
from glycause.files import StrPath
from glycause.record import Record, tidy
from glycause.record.partitions import Partitions

P = ParamSpec("P")
R = TypeVar("R")
_Analysis = Callable[[Record], R]


@runtime_checkable
class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, which is slow to import."""

    def isna(self) -> Any: ...


Readable = StrPath | pl.DataFrame | pl.LazyFrame | PandasFrame
Data = Record | Readable | Iterable[Readable]
"""A record, or what `read` takes: a path or a frame, or a list of them."""


def as_record(data: Data | Partitions) -> Record | Partitions:
    """Files and frames are read as `read` reads them, without options."""
    if isinstance(data, Record | Partitions):
        return data
    from glycause.readers import read

    for source in (sources := _each(data)):
        if not isinstance(source, str | os.PathLike | pl.DataFrame | pl.LazyFrame | PandasFrame):
            raise InputError(
                "expected one Record, or paths or frames as `read` takes them, "
                f"not {type(source).__name__}."
            )
    try:
        return read(*sources)
    except AmbiguousInputError as question:
        question.add_note(f"In Python, pass glycause.read(data, {question.option}=...) instead.")
        raise


def as_cohort(data: Data | Partitions) -> Record | Partitions:
    """Tidy Parquet stays on disk. Everything else is read at once."""
    if isinstance(data, Record | Partitions):
        return data
    sources = _each(data)
    return (all(map(_is_path, sources)) and find_partitions(*sources)) or as_record(sources)


def find_partitions(*paths: StrPath) -> Partitions | None:
    """Tidy Parquet, to be loaded a few people at a time as `read` would load it."""
    found = Partitions.find(*paths)
    return found and replace(found, parse=_with_further_columns)


def _with_further_columns(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A column of notes or ages can rule out advice, and only the tidy table's reader sees that."""
    if frame.is_empty() or all(map(tidy.is_own, frame.columns)):
        return tidy.parse(frame)
    from glycause.readers.tidy import parse_batch

    return parse_batch(frame)


def _counts(table: Any) -> Any:
    from glycause.readers.counts import read_counts

    return read_counts(table) if _is_path(table) else table


def _places(table: Any) -> Any:
    from glycause.readers.counts import read_places

    return read_places(table) if _is_path(table) else table


def _homes(table: Any) -> Any:
    from glycause.readers.counts import read_homes

    return read_homes(table) if _is_path(table) else table


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("record", "changed", "history", "cohort"), as_record),
    "counts": _counts,
    "places": _places,
    "homes": _homes,
}
"""How each argument is read, unless it takes `Partitions`. Its name means the same everywhere."""


@overload
def reading(function: Callable[Concatenate[Record, P], R]) -> Callable[Concatenate[Data, P], R]: ...
@overload
def reading(
    function: Callable[Concatenate[_Analysis[R], Record, P], R],
) -> Callable[Concatenate[_Analysis[R], Data | Partitions, P], R]: ...
def reading(function: Callable[..., R]) -> Callable[..., R]:
    """`function` as `glycause` offers it: data that comes as files or frames is read first."""
    signature = inspect.signature(function)

    @wraps(function)
    def public(*args: Any, **options: Any) -> R:
        try:
            call = signature.bind(*args, **options)
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}") from None
        for name, given in call.arguments.items():
            if name in _READERS and given is not signature.parameters[name].default:
                streams = Partitions in get_args(signature.parameters[name].annotation)
                call.arguments[name] = (as_cohort if streams else _READERS[name])(given)
        with one_thread():
            return function(*call.args, **call.kwargs)

    public.__module__ = "glycause"  # Pickle looks for it there.
    return public


def _each(data: Any) -> list[Any]:
    return list(data) if isinstance(data, list | tuple | set | Iterator) else [data]


def _is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)
