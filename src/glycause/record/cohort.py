"""Running a per-person analysis over a cohort, a batch of whole people at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import polars as pl

from glycause.errors import InputError
from glycause.files import StrPath
from glycause.record.partitions import Partitions, Share, shares
from glycause.record.people import check_matched
from glycause.record.record import Record
from glycause.record.result import NoAnswer, Result, unanswered

R = TypeVar("R", bound=Result)
F = TypeVar("F", bound=Callable[..., Result])
Progress = Callable[[Iterator[Any], int], Iterable[Any]]
"""Wraps the steps of long work, given how many there are."""

BATCH_PEOPLE = 100
FEWEST_BATCHES = 8
"""So that a small cohort with a slow analysis still has work for every core."""
ROWS_PER_PERSON = 1000
"""What a person costs an analysis, however few their rows."""
MOST_WORKERS = 4
"""Each holds up to 0.6 GB. That leaves 1.6 of 4 GB for the results of 10,000 people."""


class _Pace(NamedTuple):
    rows_per_worker: int
    """About a second of work, which is what a worker takes to start."""
    batch_rows: int
    """The most. A batch's twins are all in memory at once, and a larger one is no quicker."""


_WITH_TWINS, _QUICK = _Pace(50_000, 200_000), _Pace(2_500_000, 1_000_000)


class _Batch(NamedTuple):
    names: list[str]
    load: Callable[..., Record]
    """Gives the record of the people that it is called with."""
    rows: int


def quick(analysis: F) -> F:
    """Mark an analysis that fits no twin, so that `map_cohort` gives a worker more of it."""
    vars(analysis)["pace"] = _QUICK
    return analysis


def map_cohort(
    analysis: Callable[[Record], R],
    cohort: Record | Partitions | StrPath,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    batch_people: int = BATCH_PEOPLE,
    progress: Progress | None = None,
) -> R:
    """Apply a per-person analysis to a cohort of any size, and join the results.

    A person whose data fails is listed in `unanswered`, and the others go on.

    Parameters
    ----------
    analysis
        Such as `summarize`, or a `functools.partial` of it.
    cohort
        A record, or what `read` takes. Tidy Parquet files are never all in memory.
    executor
        Where the batches run, such as a Dask client's ``get_executor()``.
    workers
        How many processes to use without an `executor`; 1 is this process alone. By default, as
        many as the cohort's size repays, up to one for each core and four in all, which keeps
        10,000 people within 4 GB. Each further one needs about 0.5 GB.
    batch_people
        The most people in a batch.
    progress
        Given the batches' outcomes and their number, it yields the outcomes, as `tqdm` does.

    Returns
    -------
    Result
        Of the class that `analysis` returns, with the rows of everybody.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}, but must be 1 or more.")
    pace = _pace_of(analysis)
    batches = _batches(cohort, batch_people, pace.batch_rows, executor)
    if executor is None and (count := workers or _workers_for(pace, batches)) > 1:
        executor = _pool(count)
    outcomes = (executor.map if executor else map)(partial(_analyse, analysis), batches)
    results: list[R] = []
    failures: list[NoAnswer] = []
    for found, failed in progress(outcomes, len(batches)) if progress else outcomes:
        results += found
        failures += failed
    if not results:
        raise InputError(failures[0].reason if failures else "there is nobody in the data.")
    joined = type(results[0]).join(results)
    return replace(joined, unanswered=pl.concat([joined.unanswered, unanswered(failures)]))


def _batches(
    cohort: Record | Partitions | StrPath, most: int, most_rows: int, executor: Executor | None
) -> list[_Batch]:
    if isinstance(cohort, Record):
        sizes = {person.person: person.table.height for person in cohort.each()}
        return [
            _Batch(names, cohort.only(*names).only, n)
            for names, n in _group(sizes, most, most_rows)
        ]

    partitions = cohort if isinstance(cohort, Partitions) else Partitions.find(cohort)
    if partitions is None:
        raise InputError(f"{cohort}: expected tidy Parquet files and nothing else.")
    homes: dict[str, list[Share]] = defaultdict(list)
    for found in (executor.map if executor else map)(shares, partitions.files):
        for share in found:
            homes[share.person].append(share)
    sizes = {name: sum(share.rows for share in homes[name]) for name in sorted(homes)}
    if partitions.people is not None:
        check_matched(partitions.people, pl.Series(list(sizes), dtype=pl.String))
    batches = []
    for names, rows in _group(sizes, most, most_rows):
        files = tuple(sorted({share.file for name in names for share in homes[name]}))
        batches.append(_Batch(names, replace(partitions, files=files).only, rows))
    return batches


def _group(sizes: dict[str, int], most: int, most_rows: int) -> Iterator[tuple[list[str], int]]:
    """The people of each batch, and how many rows they have."""
    most = min(most, max(len(sizes) // FEWEST_BATCHES, 1))
    names: list[str] = []
    rows = 0
    for name, size in sizes.items():
        if names and (len(names) == most or rows + size > most_rows):
            yield names, rows
            names, rows = [], 0
        names.append(name)
        rows += size
    if names:
        yield names, rows


def _analyse(analysis: Callable[[Record], R], batch: _Batch) -> tuple[list[R], list[NoAnswer]]:
    """The results of a batch. If it fails, its halves are tried, down to the people at fault."""
    names = batch.names
    try:
        return [analysis(batch.load(*names))], []
    except InputError as error:
        reason = str(error)
    except (ArithmeticError, LookupError, ValueError, pl.exceptions.PolarsError) as error:
        reason = f"The data could not be analysed ({type(error).__name__}: {error})."
    if len(names) == 1:
        return [], [NoAnswer(names[0], "Analysis", reason)]
    half = len(names) // 2
    first, second = (
        _analyse(analysis, batch._replace(names=part)) for part in (names[:half], names[half:])
    )
    return first[0] + second[0], first[1] + second[1]


def _pace_of(analysis: Callable[[Record], R]) -> _Pace:
    while isinstance(analysis, partial):
        analysis = analysis.func
    return getattr(analysis, "pace", _WITH_TWINS)


def _workers_for(pace: _Pace, batches: Sequence[_Batch]) -> int:
    rows = sum(batch.rows + ROWS_PER_PERSON * len(batch.names) for batch in batches)
    wanted = min(rows // pace.rows_per_worker, len(batches))
    if wanted < 2:
        return 1
    from loky import cpu_count

    return int(min(wanted, cpu_count(), MOST_WORKERS))


def _pool(workers: int) -> Executor:
    """Unlike the standard pool, loky's works from notebooks and from scripts without a guard."""
    from loky import get_reusable_executor

    one_thread = dict.fromkeys(
        ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"
    )
    pool: Executor = get_reusable_executor(workers, env=one_thread)
    return pool
