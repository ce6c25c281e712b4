"""`illness`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from glycause.cli.forecast import Method, paper_options
from glycause.cli.options import AsOf, Inputs, grouped
from glycause.cli.output import ChartFile, CohortOutput, draw
from glycause.errors import InputError

commands = Typer()


@commands.command()
@grouped
def illness(
    inputs: Inputs,
    output: CohortOutput,
    false_alarms: Annotated[
        float | None, Option(help="How many to accept in a healthy year.  [default: 4]")
    ] = None,
    as_of: AsOf = None,
    chart: ChartFile = None,
    homes: Annotated[
        Path | None,
        Option(help="A table of person, place: give the daily counts that `outbreaks` scans."),
    ] = None,
    method: Method = "default",
    detector: Annotated[
        str | None, Option(help="Paper: interval, z-score, both or either.")
    ] = None,
    threshold: Annotated[float | None, Option(help="Paper: the z-score that is high.")] = None,
    window_hours: Annotated[float | None, Option(help="Paper: the z-score's window.")] = None,
) -> None:
    """When days were unusual for a person, as in an infection or a stomach bug."""
    import polars as pl

    from glycause.analyses.illness import DEFAULT_FALSE_ALARMS, Alarms, detect_illness
    from glycause.analyses.illness.paper import detect_by_paper
    from glycause.analyses.outbreaks import count_by_place
    from glycause.readers.counts import read_homes

    paper = paper_options(method, detector=detector, threshold=threshold, window_hours=window_hours)
    chosen: Callable[..., Alarms]
    if paper is None:
        rate = DEFAULT_FALSE_ALARMS if false_alarms is None else false_alarms
        chosen = partial(detect_illness, false_alarms=rate)
    elif false_alarms is None:
        chosen = partial(detect_by_paper, **paper)
    else:
        raise InputError("the paper's method has no rate of false alarms. Set its --threshold.")
    places = read_homes(homes) if homes else None
    result = output.analyse(inputs, partial(chosen, as_of=as_of))
    judged = result.control.drop_nulls("score")
    draw(result, chart, judged)
    if places is not None:
        output.show(replace(result, table=count_by_place(result, places)))
        return

    end = pl.col("end").dt.to_string("%Y-%m-%d %H:%M")
    end = pl.when(pl.col("ended") == "no data").then(end + " (no data)").otherwise(end)
    readable = result.table.select(
        "person", "start", end.fill_null("ongoing").alias("end"), "kind", "evidence"
    )
    days = judged.select("person", pl.col("time").dt.date()).n_unique()
    tally = f"Alarms: {readable.height or 'none'}. Days that could be judged: {days:,}."
    output.show(result, readable, empty=tally)
    if judged.height and output.is_for_people:
        if readable.height or result.unanswered.height:
            print(tally)
        for kind, advice in result.table["kind", "advice"].unique(maintain_order=True).rows():
            print(f"\nAdvice while a {kind} lasts:\n{advice}")
        print("", *result.caveats, sep="\n")
