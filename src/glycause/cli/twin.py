"""`twin`, `what-if` and `validate-twin`."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from glycause.cli.options import End, Inputs, Start, grouped
from glycause.cli.output import ChartFile, CohortOutput, draw
from glycause.errors import InputError, check_choice

if TYPE_CHECKING:
    import polars as pl

    from glycause.analyses.what_if import WhatIf
    from glycause.record import Record, Unit

commands = Typer()

TABLES = ("parameters", "hours", "meals", "failures")
NOT_SETTINGS = (
    "Intervals are 90%. These describe a model, and are no settings for a pump: the body makes up\n"
    "part of every dose, so its sensitivity is often about half of a programmed correction factor."
)


@commands.command()
@grouped
def twin(
    inputs: Inputs,
    output: CohortOutput,
    show: Annotated[
        str, Option(help="parameters, hours, meals or (delivery) failures.")
    ] = "parameters",
    start: Start = None,
    end: End = None,
    chart: ChartFile = None,
) -> None:
    """Fit a model of each person: sensitivity, carb ratio, basal need, and unlogged food."""
    import polars as pl

    from glycause.analyses.twin import UNITS, fit_twin

    check_choice("--show", show, TABLES)
    twins = output.analyse(inputs, partial(fit_twin, start=start, end=end))
    draw(twins, chart)
    failures = twins.delivery_failures
    table = dict(zip(TABLES, (twins.table, twins.by_hour, twins.meals, failures), strict=True))
    readable = table[show]
    if show in ("parameters", "hours"):
        units = UNITS | ({"basal_need": "U an hour"} if show == "hours" else {})
        readable = _in_unit(
            readable.with_columns(unit=pl.col("parameter").replace(units)), twins.unit
        )
    empty = "No delivery failure was found." if show == "failures" else "Nothing found."
    output.show(replace(twins, table=table[show]), readable, glucose=["highest"], empty=empty)
    if output.is_for_people and show == "parameters" and twins.table.height:
        likely = twins.meals.filter(pl.col("source") != "log", pl.col("chance") >= 0.5)
        print(f"\nLikely food that is not in the log: {likely.height:,} times (--show meals).")
        print(f"Possible failures of insulin delivery: {failures.height:,} (--show failures).")
        print(NOT_SETTINGS)


@commands.command()
@grouped
def what_if(
    inputs: Inputs,
    output: CohortOutput,
    bolus: Annotated[str | None, Option(metavar="PERCENT", help="Such as +20% or -10%.")] = None,
    bolus_earlier: Annotated[float, Option(metavar="MINUTES", help="Negative is later.")] = 0,
    basal: Annotated[str | None, Option(metavar="PERCENT", help="Pump or long-acting.")] = None,
    hours: Annotated[str | None, Option(help="Change only these hours, such as 22-6.")] = None,
    start: Annotated[
        str | None, Option("--from", metavar="TIME", help="Change only doses from then.")
    ] = None,
    end: Annotated[
        str | None, Option("--to", metavar="TIME", help="Change only doses up to then.")
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="TIME", help="Leave out this dose. Can be repeated.")
    ] = None,
    changed: Annotated[
        Path | None, Option(help="An edited copy of the tidy table that `convert` writes.")
    ] = None,
    chart: ChartFile = None,
) -> None:
    """Replay the real trace with other doses or meals."""
    import polars as pl

    edits: dict[str, Any] = {"bolus": _factor("--bolus", bolus), "basal": _factor("--basal", basal)}
    if not (bolus or basal or bolus_earlier or without or changed):
        raise InputError(
            "say what to change: --bolus, --bolus-earlier, --basal, --without or --changed."
        )
    other = replace(inputs, files=[changed]).read() if changed else None
    edits |= {"bolus_minutes": -bolus_earlier, "hours": _hours(hours), "without": without or ()}
    result = output.analyse(inputs, partial(_replay, other, start=start, end=end, **edits))
    draw(result, chart)
    shown = pl.when(pl.col("metric") == "mean")
    readable = result.summary.with_columns(
        pl.col("actual", "change", "lower", "upper") / shown.then(result.unit.mg_dl).otherwise(1),
        unit=shown.then(pl.lit(result.unit.name)).otherwise(pl.lit("% of time")),
        metric=pl.col("metric").replace(
            ["in_range", "below_70", "above_180"], ["in range", "low", "high"]
        ),
    )
    output.show(result, readable)
    if output.is_for_people and result.table.height:
        if not result.table["change"].abs().max():
            print("\nNo logged dose or meal was changed by this.")
        print("\nLower and upper are the 90% interval of the change.", *result.caveats, sep="\n")


@commands.command()
@grouped
def validate_twin(
    inputs: Inputs,
    output: CohortOutput,
    start: Start = None,
    end: End = None,
    chart: ChartFile = None,
) -> None:
    """Fit the twin to the first half of a record, and predict the meals of the second."""
    from glycause.analyses import validation

    result = output.analyse(inputs, partial(validation.validate_twin, start=start, end=end))
    draw(result, chart)
    names = dict(zip(validation.METHODS, ("twin", "equations", "average meal"), strict=True))
    output.show(result, result.errors.rename(names), glucose=list(names.values()))
    if output.is_for_people and result.table.height:
        print("\nEach is the root mean square error in the four hours after later meals.")


def _replay(changed: "Record | None", record: "Record", **edits: Any) -> "WhatIf":
    from glycause.analyses.what_if import change_doses, what_if

    return what_if(record, change_doses(changed or record, **edits))


def _in_unit(figures: "pl.DataFrame", unit: "Unit") -> "pl.DataFrame":
    import polars as pl

    scale = pl.when(pl.col("unit").str.starts_with("mg/dL")).then(unit.mg_dl).otherwise(1)
    return figures.with_columns(
        pl.col("value", "lower", "upper") / scale,
        pl.col("unit").str.replace("mg/dL", unit.name, literal=True),
        pl.col("parameter").str.replace_all("_", " "),
    )


def _factor(option: str, text: str | None) -> float:
    if text is None:
        return 1.0
    if not (match := re.fullmatch(r"([+-][0-9]+(?:\.[0-9]+)?) ?%", text.strip())):
        raise InputError(
            f"{option} {text}: write a percentage with its sign, such as +20% or -10%."
        )
    return 1 + float(match[1]) / 100


def _hours(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (
        match := re.fullmatch(r"([0-9]{1,2})(?::00)? ?[-–] ?([0-9]{1,2})(?::00)?", text.strip())
    ):
        raise InputError(f"--hours {text}: write two whole hours, such as 22-6.")
    return int(match[1]), int(match[2])
