"""How `highs` and `lows` print their episodes."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from glycause.cli.output import MOST_ROWS, Output, R, print_table

if TYPE_CHECKING:
    import polars as pl


def show_episodes(
    output: Output, result: R, extreme: str, recurring: Callable[[R], "pl.DataFrame"], empty: str
) -> None:
    """The episodes, and then what recurs for as many people as a table may have rows."""
    import polars as pl

    table = result.table
    who = ["person"] if table["person"].n_unique() > 1 else []
    confidence = pl.col("confidence").round(2)
    readable = table.select(*who, "start", extreme, "cause", confidence, "evidence")
    output.show(result, readable, glucose=[extreme], empty=empty)
    if output.is_for_people:
        people = table["person"].unique(maintain_order=True).head(MOST_ROWS)
        shown = table.filter(pl.col("person").is_in(people.implode()))
        if (patterns := recurring(replace(result, table=shown))).height:
            print()
            print_table(patterns.select(*who, pl.col("text").alias("what recurs")))
