"""`convert` and `inspect`."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

from typer import Option, Typer

from glycause.cli.options import Inputs, grouped
from glycause.cli.output import Output, TableFile, print_table

commands = Typer()

MOST_RANGES = 6


@commands.command()
@grouped
def convert(
    inputs: Inputs,
    output: TableFile = None,
    json: Annotated[bool, Option("--json", help="Print the table as JSON.")] = False,
) -> None:
    """Turn exports into one tidy table."""
    import polars as pl

    from glycause.files import as_json
    from glycause.record.signals import SIGNALS
    from glycause.record.tidy import with_unread

    record = inputs.read()
    if output:
        record.write(output)
    if json:
        print(as_json(with_unread(record.table, record.unread)))
    elif output:
        print(output)
    else:
        units = {name: signal.unit for name, signal in SIGNALS.items()}
        value = pl.col("value").round(3).cast(pl.String).str.strip_suffix(".0")
        unit = pl.col("signal").replace(units).alias("unit")
        print_table(record.table.select("person", "time", "signal", value, unit, "minutes", "flag"))


@commands.command()
@grouped
def inspect(
    inputs: Inputs,
    output: Output,
    rows: Annotated[
        bool, Option("--rows", help="List every row that was not kept, by file and line.")
    ] = False,
) -> None:
    """What each file is, what it covers, and which rows were left out."""
    import polars as pl

    from glycause import readers
    from glycause.record import Result

    found = inputs.given_to(readers.inspect)
    if rows:
        output.show(Result(table=found.rows_left_out()), empty="Every row was kept.")
        return
    if not output.is_for_people:
        output.show(found)
        return
    print_table(found.files.with_columns(pl.col("format").fill_null("skipped")))
    if found.table.height:
        print()
        print_table(found.table.rename({"day_percent": "days %", "active_percent": "wear %"}))
    notes = found.audit.drop_nulls("reason").sort("file", maintain_order=True)
    if notes.is_empty():
        print("\nEvery row was kept.")
        return
    print()
    lines = pl.Series([_ranges(each or ()) for each in notes["lines"].to_list()])
    print_table(notes.select("file", "person", "signal", "rows", "outcome", "reason", lines=lines))


def _ranges(lines: Sequence[int]) -> str:
    """`3-5, 9`, cut short where it would not fit."""
    numbered = enumerate(sorted(set(lines)))
    runs = [[line for _, line in run] for _, run in groupby(numbered, lambda at: at[1] - at[0])]
    texts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MOST_RANGES]]
    return ", ".join(texts) + (" … (all with --rows)" if len(runs) > MOST_RANGES else "")
