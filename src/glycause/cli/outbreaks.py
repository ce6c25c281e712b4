"""`outbreaks`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from glycause.cli.options import AsOf, DateOrder, End, Seed, grouped
from glycause.cli.output import Output

commands = Typer()

SHOWN_PLACES = 6


@commands.command()
@grouped
def outbreaks(
    counts: Annotated[Path, Argument(help="Of place, date, cases; or from illness --homes.")],
    places: Annotated[Path, Argument(help="A table of place, latitude, longitude.")],
    max_km: Annotated[float, Option(help="The largest radius of a cluster.")],
    output: Output,
    max_days: Annotated[int, Option(help="The longest cluster.")] = 7,
    end: End = None,
    as_of: AsOf = None,
    replicates: Annotated[int, Option(help="Of the Monte Carlo test.")] = 999,
    seed: Seed = 0,
    max_share: Annotated[float, Option(help="The largest share of people in a cluster.")] = 1.0,
    alert_days: Annotated[float, Option(help="Alert from this recurrence interval on.")] = 365,
    graded: Annotated[bool, Option(help="Scan the grades, where the counts have them.")] = True,
    method: Annotated[str, Option(help="default, or paper for a count threshold.")] = "default",
    threshold: Annotated[int | None, Option(help="The count for --method paper.")] = None,
    date_order: DateOrder = None,
) -> None:
    """Clusters of cases in space and time."""
    import polars as pl

    from glycause.analyses.outbreaks import find_outbreaks
    from glycause.readers.counts import read_counts, read_places

    result = find_outbreaks(
        read_counts(counts, date_order),
        read_places(places),
        max_km=max_km,
        max_days=max_days,
        end=end,
        as_of=as_of,
        replicates=replicates,
        seed=seed,
        max_share=max_share,
        alert_days=alert_days,
        graded=graded,
        method=method,
        threshold=threshold,
    )
    members = pl.col("places").list
    more = pl.when(members.len() > SHOWN_PLACES).then(
        pl.format(" and {} more", members.len() - SHOWN_PLACES)
    )
    readable = result.table.select(
        pl.concat_str(members.head(SHOWN_PLACES).list.join(", "), more, ignore_nulls=True),
        "start",
        "end",
        "observed",
        "expected",
        pl.col("llr").alias("LLR"),
        pl.col("p_value").alias("p"),
        pl.col("recurrence_days").round().cast(pl.Int64).alias("by chance\nonce in, days"),
        "alert",
    )
    output.show(result, readable, empty="No place has more cases than expected.")
    stream = sys.stdout if output.is_for_people else sys.stderr
    if result.table["graded"].any() and output.is_for_people:
        print("\nObserved and expected are people with signs of illness, of any grade.")
    last, unknown = result.counts["date"].max(), set(result.unanswered["question"])
    if last and not (result.table["alert"].any() or unknown & {"Clusters", "Alerts"}):
        print(f"No area is alerted, in the counts up to {last!s}.", file=stream)
    for start, _, observed, usual, _ in result.everywhere.iter_rows():
        print(
            f"A rise everywhere: {observed:,} cases since {start}, where {usual:,.0f} are usual.",
            file=stream,
        )
