"""`metrics` and `episodes`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from glycause.cli.comparison import show_groups
from glycause.cli.options import End, Inputs, Start, grouped
from glycause.cli.output import CohortOutput

commands = Typer()


@commands.command()
@grouped
def metrics(
    inputs: Inputs,
    output: CohortOutput,
    start: Start = None,
    end: End = None,
    by: Annotated[
        str | None, Option(help="week, month, or a file of visits: person, visit, start, end.")
    ] = None,
    group: Annotated[
        str | None, Option(help="Give the means for each value of this column of --people.")
    ] = None,
) -> None:
    """Time in ranges and the other consensus metrics.

    The printed table has the main ones; --json and -o give them all.
    """
    import polars as pl

    from glycause.analyses.comparison import summarize_periods
    from glycause.analyses.consensus import HIGH, LOW, VERY_HIGH, VERY_LOW
    from glycause.analyses.metrics import summarize
    from glycause.readers.tables import read_table

    periods: Any = by or ("all" if group else None)
    if by and Path(by).suffix:
        periods = read_table(
            by,
            ["person", "visit", "start", "end"],
            text=["person", "visit"],
            dates=["start", "end"],
            date_order=inputs.date_order,
        )
    analysis: Any = summarize if periods is None else partial(summarize_periods, by=periods)
    result = output.analyse(inputs, partial(analysis, start=start, end=end))
    if group:
        show_groups(result, group, output)
        return
    number = result.unit.number
    readable = result.table.select(
        pl.selectors.by_name("person", "period", require_all=False),
        "days",
        pl.col("active_percent").alias("wear\n%"),
        "mean",
        pl.col("cv").alias("CV\n%"),
        pl.when("enough_data").then("gmi").alias("GMI\n%"),
        *(pl.col(f"below_{x}").alias(f"<{number(x)}\n%") for x in (VERY_LOW, LOW)),
        pl.col("in_range").alias("in range\n%"),
        *(pl.col(f"above_{x}").alias(f">{number(x)}\n%") for x in (HIGH, VERY_HIGH)),
        pl.col("gri").alias("GRI"),
    )
    output.show(result, readable, glucose=["mean"])


@commands.command()
@grouped
def episodes(inputs: Inputs, output: CohortOutput, start: Start = None, end: End = None) -> None:
    """Every episode of low and high glucose."""
    from glycause.analyses.episodes import find_episodes

    result = output.analyse(inputs, partial(find_episodes, start=start, end=end))
    output.show(
        result, result.table.drop("instant"), glucose=["extreme", "mean"], empty="No episodes."
    )
