"""`forecast`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from glycause.cli.options import AsOf, Inputs, grouped
from glycause.cli.output import ChartFile, CohortOutput, draw, print_table
from glycause.errors import InputError, is_paper

if TYPE_CHECKING:
    import polars as pl

    from glycause.analyses.forecast import Forecast

commands = Typer()

Method = Annotated[str, Option(help="default, or paper for that of Woldaregay et al.")]
ADVICE = (
    "Warning: glucose is low, or may be within half an hour. Check it, and treat a low as the\n"
    "care team has advised. Many warnings pass without a low, and some lows come without one.\n"
    "The forecast counts on lows being treated, so a rise in it is no reason to wait."
)
MARKS_A_RISK = (
    "Where `predicted` differs from `expected`, it marks a risk of a low or a high.\n"
    "`expected` is the mean outcome, and so the better guess."
)


def paper_options(method: str, **options: Any) -> dict[str, Any] | None:
    """Those of `options` that were given, if the method is the paper's, which alone takes them."""
    given = {name: value for name, value in options.items() if value is not None}
    if is_paper(method):
        return given
    if given:
        raise InputError(f"--{min(given).replace('_', '-')} needs --method paper.")
    return None


@commands.command()
@grouped
def forecast(
    inputs: Inputs,
    output: CohortOutput,
    horizons: Annotated[
        list[str] | None,
        Option(
            "--horizons", "--horizon", metavar="MINUTES", help="From 5 to 120.  [default: 30,60]"
        ),
    ] = None,
    level: Annotated[float, Option(help="The chance that an interval holds.")] = 0.9,
    warn_at: Annotated[
        float | None, Option(help="Warn from this chance of a low in 30 minutes.  [default: 0.15]")
    ] = None,
    since: Annotated[
        str | None,
        Option(
            "--since", "--from", "--start", metavar="TIME", help="Replay from here, and score it."
        ),
    ] = None,
    as_of: AsOf = None,
    chart: ChartFile = None,
    method: Method = "default",
    model: Annotated[str | None, Option(help="Paper: ar, ratio, arma, arx or armax.")] = None,
    order: Annotated[str | None, Option(help="Paper: choose orders by pacf, aic or bic.")] = None,
    memory: Annotated[int | None, Option(help="Paper: how many errors give an interval.")] = None,
) -> None:
    """Where glucose is heading, with a warning of lows.

    A replay prints its scores; --json and -o give every forecast.
    """
    import polars as pl

    from glycause.analyses.consensus import LOW
    from glycause.analyses.forecast import forecast_glucose
    from glycause.analyses.forecast.paper import forecast_by_paper
    from glycause.analyses.forecast.result import WARNING_CHANCE

    paper = paper_options(method, model=model, order=order, memory=memory)
    chosen: Callable[..., Forecast]
    if paper is None:
        chosen = partial(forecast_glucose, warn_at=WARNING_CHANCE if warn_at is None else warn_at)
    elif warn_at is None:
        chosen = partial(forecast_by_paper, **paper)
    else:
        raise InputError("the paper's method gives no warnings. Leave out --warn-at.")
    minutes = _minutes(",".join(horizons or ["30,60"]))
    analysis = partial(chosen, horizons=minutes, level=level, since=since, as_of=as_of)
    result = output.analyse(inputs, analysis)
    draw(result, chart)
    if since is not None:
        empty = "The readings end before any forecast came due."
        output.show(result, _scores(result), glucose=["RMSE", "MAE"], empty=empty)
        if output.is_for_people and result.table["warning"].count():
            print()
            print_table(_warning_scores(result))
        return
    chance = (100 * pl.col("p_low")).round().cast(int)
    worded = pl.when(chance < 1).then(pl.lit("<1%")).when(chance > 99).then(pl.lit(">99%"))
    warning = (
        pl.when(pl.col("glucose") < LOW).then(pl.lit("LOW NOW")).otherwise(pl.lit("MAY GO LOW"))
    )
    marks_a_risk = (result.table["predicted"] != result.table["expected"]).any()
    levels = ["predicted", "expected"] if marks_a_risk else ["predicted"]
    readable = result.table.select(
        "person",
        "time",
        "glucose",
        pl.col("horizon").alias("minutes\nahead"),
        *levels,
        pl.col("lower").alias(low_end := f"{100 * level:g}% from"),
        pl.col("upper").alias("to"),
        worded.otherwise(pl.format("{}%", chance)).alias(f"chance\n<{result.unit.number(LOW)}"),
        pl.when("warning").then(warning).otherwise(pl.lit("")).alias("warning"),
    )
    output.show(result, readable, glucose=["glucose", *levels, low_end, "to"])
    if output.is_for_people and marks_a_risk:
        print(f"\n{MARKS_A_RISK}")
    if output.is_for_people and result.table["warning"].any():
        print(f"\n{ADVICE}")


def _minutes(text: str) -> list[int]:
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"the horizons are {text!r}, but must be minutes, as in 30,60.") from None


def _scores(result: "Forecast") -> "pl.DataFrame":
    """Two rows for each person and horizon: the forecast's, and that of persistence."""
    import polars as pl

    scores = result.scores

    def rows(name: str, prefix: str, *more: pl.Expr) -> pl.DataFrame:
        return scores.select(
            "person",
            pl.col("horizon").alias("minutes\nahead"),
            pl.lit(name).alias("method"),
            "forecasts",
            *(pl.col(prefix + error).alias(error.upper()) for error in ("rmse", "mae")),
            *(pl.col(f"{prefix}zone_{zone}").alias(f"zone {zone.upper()}\n%") for zone in "abcde"),
            *more,
        )

    share = (100 * pl.col("rmse_ratio")).alias("RMSE, % of\npersistence")
    coverage = pl.col("coverage").alias(f"% inside\n{100 * result.level:g}% interval")
    both = [rows("forecast", "", share, coverage), rows("persistence", "persistence_")]
    return pl.concat(both, how="diagonal").sort("person", "minutes\nahead", "method")


def _warning_scores(result: "Forecast") -> "pl.DataFrame":
    import polars as pl

    a_day = pl.when(pl.col("days") >= 1).then(pl.col("false_warnings") / pl.col("days"))
    return result.warning_scores.select(
        "person",
        "days",
        "lows",
        pl.col("caught").alias("warned of\n15 minutes ahead"),
        pl.col("false_warnings").alias("false\nwarnings"),
        a_day.alias("a day"),
    )
