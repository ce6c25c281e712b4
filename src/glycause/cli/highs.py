"""`highs` and `patterns`."""

from functools import partial

from typer import Typer

from glycause.cli.excursions import show_episodes
from glycause.cli.options import End, Inputs, Start, grouped
from glycause.cli.output import CohortOutput, print_table

commands = Typer()


@commands.command()
@grouped
def highs(inputs: Inputs, output: CohortOutput, start: Start = None, end: End = None) -> None:
    """The likely cause of every high, with its confidence and evidence."""
    from glycause.analyses.highs import explain_highs, recurring_patterns

    result = output.analyse(inputs, partial(explain_highs, start=start, end=end))
    show_episodes(output, result, "peak", recurring_patterns, "No highs.")


@commands.command()
@grouped
def patterns(inputs: Inputs, output: CohortOutput, start: Start = None, end: End = None) -> None:
    """What keeps causing highs and lows, with chains of them and dangerous events."""
    import polars as pl

    from glycause.analyses.patterns import find_patterns

    result = output.analyse(inputs, partial(find_patterns, start=start, end=end))
    tables = result.table, result.dangers, result.chains
    who = ["person"] if len({name for each in tables for name in each["person"]}) > 1 else []
    readable = result.table.select(*who, pl.col("text").alias("what recurs"))
    output.show(result, readable)
    for title, table in (("dangerous events", result.dangers), ("chains", result.chains)):
        if output.is_for_people and table.height:
            print()
            print_table(table.select(*who, "start", pl.col("text").alias(title)))
