"""`compare` and `changes`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from glycause.cli.options import End, Inputs, Start, grouped
from glycause.cli.output import ChartFile, CohortOutput, draw, print_table
from glycause.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from glycause.record import Unit

commands = Typer()

MAIN_METRICS = ("in_range", "below_70", "below_54", "above_180", "above_250", "mean", "cv")

Span = Annotated[
    tuple[str, str] | None, Option(metavar="FIRST LAST", help="A period, by its two dates.")
]


@commands.command()
@grouped
def compare(
    inputs: Inputs,
    output: CohortOutput,
    change: Annotated[
        str | None, Option(metavar="DATE", help="The first day of the later period.")
    ] = None,
    dates: Annotated[
        Path | None, Option(help="A table with each person's own date: person, change.")
    ] = None,
    days: Annotated[int, Option(help="The length of each period.")] = 14,
    before: Span = None,
    after: Span = None,
    targets: Annotated[str, Option(help="standard, or pregnancy for its ranges.")] = "standard",
    pool: Annotated[bool, Option("--pool", help="Give the mean change of the cohort.")] = False,
    by: Annotated[str | None, Option(help="Pool by this column of --people, such as arm.")] = None,
    control: Annotated[str | None, Option(help="The group to set the others against.")] = None,
    chart: ChartFile = None,
) -> None:
    """Whether glucose changed by more than chance: by default, in the last 14 days.

    `glycause changes` lists the dates on which settings changed.
    """
    import polars as pl

    from glycause.analyses.comparison import compare_periods, pool_comparisons
    from glycause.readers.tables import read_table
    from glycause.record import Result

    each, pooled = None, bool(pool or by or control)
    if dates:
        if change:
            raise InputError("--change and --dates both say when. Leave one out.")
        table = read_table(
            dates,
            ["person", "change"],
            text=["person"],
            dates=["change"],
            date_order=inputs.date_order,
        )
        each = dict(table.drop_nulls("change")["person", "change"].rows())
    analysis = partial(
        compare_periods,
        change=change if each is None else each,
        days=days,
        before=before,
        after=after,
        targets=targets,
        causes=not pooled and (output.is_for_people or chart is not None),
    )
    comparison = output.analyse(inputs, analysis)
    result: Result = comparison
    if pooled:
        result = pool_comparisons(comparison, by=by, control=control)
    elif output.is_for_people and comparison.periods.height == 2:
        for _, period, first, last, count in comparison.periods.iter_rows():
            print(f"{period.capitalize()}: {first} to {last}, with readings on {count} days.")
    draw(result, chart)
    numbers = pl.col("before", "after", "difference", "lower", "upper")
    readable = _readable(result.table.drop("level", strict=False), numbers, result.unit)
    output.show(result, readable)
    if output.is_for_people and comparison.causes.height:
        print("\nHours a week, by likely cause:")
        episodes = pl.format("{} and {}", "episodes_before", "episodes_after")
        print_table(
            comparison.causes.select(
                "person",
                "kind",
                pl.col("title").alias("cause"),
                numbers.round(1),
                episodes=episodes,
            )
        )


@commands.command()
@grouped
def changes(inputs: Inputs, output: CohortOutput, start: Start = None, end: End = None) -> None:
    """The dates on which a pump's settings, or the long-acting dose, changed."""
    import polars as pl

    from glycause.analyses.comparison import find_changes
    from glycause.record.signals import IN_MG_DL, SIGNALS

    result = output.analyse(inputs, partial(find_changes, start=start, end=end))
    unit, setting = result.unit, pl.col("setting")
    labels = {
        name: f"{s.label}, {s.unit.replace('mg/dL', unit.name)}" for name, s in SIGNALS.items()
    }
    divisor = pl.when(setting.is_in(IN_MG_DL)).then(unit.mg_dl).otherwise(1)
    readable = result.table.with_columns(
        (pl.col("before", "after") / divisor).round_sig_figs(3).cast(pl.String),
        setting.replace(labels),
    )
    output.show(result, readable, empty="No lasting change.")


def show_groups(metrics: Any, by: str, output: CohortOutput) -> None:
    """For `metrics --group`, from the result of `summarize_periods`."""
    import polars as pl

    from glycause.analyses.comparison import pool_metrics

    pooled = pool_metrics(metrics, by=by)
    main = pooled.table.filter(pl.col("metric").is_in(MAIN_METRICS))
    output.show(pooled, _readable(main, pl.col("mean", "lower", "upper"), pooled.unit))


def _readable(table: "pl.DataFrame", numbers: "pl.Expr", unit: "Unit") -> "pl.DataFrame":
    """With each `metric` in words, and the mean's `numbers` in the reader's unit."""
    import polars as pl

    from glycause.analyses.metrics import label_of

    labels = [
        label_of(name, unit) + (f", {unit.name}" if name == "mean" else ", %")
        for name in table["metric"]
    ]
    return table.with_columns(
        (numbers / pl.when(metric="mean").then(unit.mg_dl).otherwise(1)).round(1),
        metric=pl.Series(labels, dtype=pl.String),
    )
