"""Printing results for people, and writing them for programs."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from glycause.cli.options import Inputs, ShownUnit, Workers
from glycause.errors import TABLE_ENDINGS, check_ending

if TYPE_CHECKING:
    import polars as pl
    from rich.table import Table

    from glycause.record import Record, Result, Unit

T = TypeVar("T")
R = TypeVar("R", bound="Result")

MOST_ROWS = 200
PIPED_WIDTH, SHORT_CELL = 100, 30
"""Characters: in a line that goes to a file or a pipe, and in a cell that is then never broken."""


def _ending_in(*endings: str) -> Callable[[Path | None], Path | None]:
    """Checks the name of a file to write before the work starts, and not once it is done."""

    def checked(path: Path | None) -> Path | None:
        if path:
            check_ending(path, *endings)
        return path

    return checked


ChartFile = Annotated[
    Path | None, Option(help="Also draw it, as .svg or .png.", callback=_ending_in(".svg", ".png"))
]
TableFile = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        help="Write the table as .csv, .json or .parquet.",
        callback=_ending_in(*TABLE_ENDINGS),
    ),
]


@dataclass(frozen=True)
class Output:
    """Where a result goes."""

    json: Annotated[bool, Option("--json", help="Print the table as JSON, in mg/dL.")] = False
    output: TableFile = None

    @property
    def is_for_people(self) -> bool:
        return not (self.json or self.output)

    def send(self, table: "pl.DataFrame") -> None:
        """Give programs the table: as a file, whose name is then printed, or as JSON."""
        from glycause.files import as_json, write_table

        if self.output:
            write_table(table, self.output)
        if self.json:
            print(as_json(table))
        elif self.output:
            print(self.output)

    def show(
        self,
        result: "Result",
        readable: "pl.DataFrame | None" = None,
        *,
        glucose: Sequence[str] = (),
        empty: str = "Nothing found.",
    ) -> None:
        """Send `result.table` to a program, or print `readable` for a person.

        `glucose` names the columns of `readable` that hold mg/dL.
        """
        self.send(result.table)
        if self.is_for_people:
            table = result.table if readable is None else readable
            if table.height:
                print_table(table, result.unit, glucose)
            elif result.unanswered.is_empty():
                print(empty)
        stream = sys.stdout if self.is_for_people else sys.stderr
        for person, question, reason in result.unanswered.iter_rows():
            whose = f" for {person}" if person not in (None, "person") else ""
            print(_printable(f"{question}{whose}: no answer. {reason}"), file=stream)


@dataclass(frozen=True)
class CohortOutput(Output):
    """For results that are made person by person, here or on a cluster."""

    unit: ShownUnit = None
    workers: Workers = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None

    def analyse(self, inputs: Inputs, analysis: Callable[["Record"], R]) -> R:
        """Run an analysis that treats each person on their own."""
        from glycause.cli.cohorts import cluster, open_cohort
        from glycause.record.cohort import map_cohort

        with cluster(self.scheduler) as executor:
            cohort = open_cohort(inputs, self.unit)
            return map_cohort(
                analysis, cohort, executor=executor, workers=self.workers, progress=batches_done
            )


def draw(
    result: "Result", path: Path | None, rows: "pl.DataFrame | None" = None, **options: Any
) -> None:
    """Nothing is drawn without `rows`, which by default are those of the result's table."""
    if path and (result.table if rows is None else rows).height:
        from glycause.charts import chart
        from glycause.charts.style import write_chart

        write_chart(chart(result, **options), path)


def print_table(
    table: "pl.DataFrame", unit: "Unit | None" = None, glucose: Sequence[str] = ()
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name, kind in table.schema.items():
        title = name.replace("_", " ") + (f"\n{unit.name}" if unit and name in glucose else "")
        shown.add_column(
            Text(_printable(title)),
            justify="right" if kind.is_numeric() else "left",
            overflow="fold",
        )
    for row in table.head(MOST_ROWS).iter_rows(named=True):
        shown.add_row(
            *(Text(_cell(v, unit if name in glucose else None)) for name, v in row.items())
        )
    if sys.stdout.isatty():
        Console().print(shown)
    else:
        print(_as_text(shown))
    if table.height > MOST_ROWS:
        print(f"… and {table.height - MOST_ROWS:,} more rows. Use -o or --json to get them all.")


def progress(
    items: Iterable[T], description: str = "Working", total: int | None = None
) -> Iterable[T]:
    """Show a bar on standard error while `items` is gone through, if that is a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True), transient=True)


def batches_done(batches: Iterable[T], total: int) -> Iterable[T]:
    return progress(batches, "Going through the people", total) if total > 1 else batches


def _as_text(table: "Table") -> str:
    """Only sentences are wrapped, so that each figure stays on the first line of its row."""
    from rich.console import Console

    least = 0
    for column in table.columns:
        longest = max((len(str(cell)) for cell in column.cells), default=0)
        if longest <= SHORT_CELL:
            column.width = max(longest, *map(len, str(column.header).split("\n")))
        least += (column.width or SHORT_CELL) + 2
    console = Console(width=max(PIPED_WIDTH, least), color_system=None)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(map(str.rstrip, captured.get().splitlines()))


def _cell(value: Any, unit: "Unit | None") -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case float() | int() if unit:
            return unit.number(value)
        case float():
            return f"{value:z.1f}" if abs(value) >= 1 or value == 0 else f"{value:.2g}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case list():
            return _printable(", ".join(map(str, value)))
    return _printable(str(value))


def _printable(text: str) -> str:
    """Text from a file must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
