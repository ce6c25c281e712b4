"""The hours a week that each cause of highs and lows took, in two periods."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from glycause.analyses.comparison.intervals import Estimate, days_read, margin
from glycause.analyses.highs import causes as high_causes
from glycause.analyses.highs import explain_highs
from glycause.analyses.lows import causes as low_causes
from glycause.analyses.lows import explain_lows
from glycause.record import Record
from glycause.record.track import DAY, as_minutes

LEVEL = 0.95
WEEK = 7 * 24
"""Hours."""
TITLES = {"low": low_causes.TITLES, "high": high_causes.TITLES}

SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("person", "kind", "cause", "title"), pl.String()),
        **dict.fromkeys(("before", "after", "difference", "lower", "upper"), pl.Float64()),
        **dict.fromkeys(("episodes_before", "episodes_after"), pl.Int64()),
    }
)


def side_by_side(person: Record, parts: Sequence[Record]) -> pl.DataFrame:
    """In `SCHEMA`: lows and then highs, each with its largest cause first."""
    times = pl.concat(part.table["time"] for part in parts)
    start, end = times.dt.date().sort().gather([0, -1])
    episodes = {
        "low": explain_lows(person, start=start, end=end).table,
        "high": explain_highs(person, start=start, end=end).table,
    }
    rows = [
        (person.person, kind, cause, TITLES[kind].get(cause, cause), *figures)
        for kind, table in episodes.items()
        for cause, *figures in hours_by_cause(table, parts)
    ]
    return pl.DataFrame(rows, SCHEMA, orient="row").sort(
        pl.col("kind") == "high", -pl.col("before") - pl.col("after"), "cause"
    )


def hours_by_cause(episodes: pl.DataFrame, parts: Sequence[Record]) -> Iterator[tuple[Any, ...]]:
    """Each cause among one person's highs or lows, and its figures in the order of `SCHEMA`."""
    first, second = (len(days_read(part)) for part in parts)
    for (cause,), own in episodes.group_by("cause"):
        (before, earlier), (after, later) = (_hours_a_week(own, part) for part in parts)
        if earlier or later:
            change = after.value - before.value
            spread = margin(before.influence, after.influence, (first, second), LEVEL)
            ends = max(change - spread, 0 - before.value), change + spread
            yield cause, before.value, after.value, change, *ends, earlier, later


def _hours_a_week(episodes: pl.DataFrame, part: Record) -> tuple[Estimate, int]:
    """Of time with readings, and the count. An episode belongs to the day on which it began."""
    track = part.track("glucose")
    first = track.clock.min() // DAY
    read = np.bincount((track.clock // DAY - first).astype(int), track.weights)
    day = (as_minutes(episodes["start"]) // DAY - first).astype(int)
    within = (day >= 0) & (day < len(read))
    minutes = np.bincount(day[within], episodes["minutes"].to_numpy()[within], len(read))
    share = float(minutes.sum() / read.sum())
    influence = (minutes - share * read) / read.sum()
    return Estimate(WEEK * share, np.asarray(WEEK * influence)), int(within.sum())
