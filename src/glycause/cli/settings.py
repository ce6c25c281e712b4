"""`meals` and `settings`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from glycause.cli.options import AsOf, End, Inputs, Start, grouped
from glycause.cli.output import ChartFile, CohortOutput, draw, print_table

if TYPE_CHECKING:
    from glycause.analyses.meals import MealReview
    from glycause.record import Record

commands = Typer()

DISCUSS = (
    "The factor multiplies the present setting: a larger ratio gives less insulin. Highs and lows\n"
    "are points of time in a replay of these days. Change one thing at a time, with the\n"
    "care team: glycause is research software, and this advice has treated only virtual people."
)


@commands.command()
@grouped
def meals(
    inputs: Inputs,
    output: CohortOutput,
    each: Annotated[bool, Option("--each", help="Print every meal, not the medians.")] = False,
    start: Start = None,
    end: End = None,
    chart: ChartFile = None,
) -> None:
    """How breakfast, lunch and dinner go: glucose before, at the peak and after, and the bolus."""
    review = output.analyse(inputs, partial(_meals, start=start, end=end, drawn=bool(chart)))
    draw(review, chart)
    shown = ("carbs", "grams_per_unit", "bolus_minutes", "before", "peak", "after")
    readable = (
        review.table.select("person", "time", "meal", "source", "bolus", *shown)
        if each
        else review.summary.select("person", "meal", "meals", *shown)
    )
    output.show(review, readable, glucose=shown[-3:])
    if output.is_for_people and review.summary.height:
        print()
        print_table(review.summary["person", "finding"])


@commands.command()
@grouped
def settings(
    inputs: Inputs,
    output: CohortOutput,
    days: Annotated[int, Option(help="How many of the last days are the evidence.")] = 14,
    as_of: AsOf = None,
    chart: ChartFile = None,
) -> None:
    """Whether basal rates, carb ratios or the correction factor should change, and by how much."""
    import polars as pl

    from glycause.analyses.settings import review_settings

    review = output.analyse(inputs, partial(review_settings, days=days, as_of=as_of))
    draw(review, chart)
    scale = pl.when(pl.col("setting") == "correction_factor").then(review.unit.mg_dl).otherwise(1)

    def figure(value: pl.Expr) -> pl.Expr:
        return value.round(2).cast(pl.String)

    readable = review.table.select(
        "person",
        pl.col("name").alias("setting"),
        figure(pl.col("programmed", "in_use") / scale),
        figure(pl.col("factor")),
        pl.col("insulin") + pl.when("first").then(pl.lit(", first")).otherwise(pl.lit("")),
        *("highs", "lows", "reason"),
    )
    output.show(review, readable)
    if output.is_for_people and review.table.height:
        print(f"\n{DISCUSS}")


def _meals(record: "Record", *, start: str | None, end: str | None, drawn: bool) -> "MealReview":
    """The curves serve only a chart, and those of 10,000 people would take 3 GB."""
    from glycause.analyses.meals import review_meals

    review = review_meals(record, start=start, end=end)
    return review if drawn else replace(review, curves=review.curves.clear())
