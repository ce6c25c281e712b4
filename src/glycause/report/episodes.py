"""What the sections on highs and lows share: which to show first, and which get a trace."""

from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from glycause.record.track import as_minutes
from glycause.report.svg import Shade

WORST = 2
"""So many are shown unfolded, and printed."""
MOST_LISTED = 300
LIKELY = 0.8
"""The report gives words, not percentages: with logs, confidence is checked only in simulation."""


class ShownEpisode(NamedTuple):
    """An episode as the report shows it."""

    row: dict[str, Any]
    title: str
    likely: bool
    strip: Markup | None


def listed(episodes: pl.DataFrame, beyond: pl.Expr, traces: int) -> pl.DataFrame:
    """Newest first, with a `clock`. So many of the latest and of the worst are `drawn`.

    The `worst` go furthest `beyond` the range for longest, and are listed however old they are.
    """
    rank = (beyond * pl.col("minutes")).rank("ordinal", descending=True)
    age = pl.int_range(pl.len())
    table = episodes.with_columns(clock=as_minutes(episodes["start"])).reverse()
    table = table.with_columns(worst=rank <= WORST, drawn=(age < traces) | (rank <= traces))
    return table.filter(pl.col("drawn") | (age < MOST_LISTED))


def shades(episodes: pl.DataFrame, style: str) -> list[Shade]:
    spans = zip(as_minutes(episodes["start"]).tolist(), episodes["minutes"], strict=True)
    return [Shade(start, start + minutes, style) for start, minutes in spans]
