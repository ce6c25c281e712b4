"""Why the highs happened: each high with its evidence, and the worst and latest with traces."""

from typing import Any

import polars as pl
from markupsafe import Markup

from glycause.analyses.consensus import HIGH
from glycause.analyses.highs import causes
from glycause.report.episodes import LIKELY, ShownEpisode, listed, shades
from glycause.report.html import day, render
from glycause.report.section import Section
from glycause.report.strips import strip
from glycause.report.subject import Subject

TITLE = "Why the highs happened"
TRACES = 10
BEFORE, AFTER, LONGEST = 4 * 60, 4 * 60, 20 * 60
"""Minutes of a trace around the onset. It runs on to the end of a longer high."""


def build(subject: Subject) -> Section | None:
    """Where episodes cannot be timed, the section on lows says so."""
    table = subject.highs.table
    if table.is_empty():
        return None
    html = render(
        "highs.html",
        total=table.height,
        without_boluses=table.filter(basis="glucose").height,
        cards=_listed(subject, table),
        signals=subject.history.signals,
        unit=subject.unit,
    )
    return Section(TITLE, html)


def _listed(subject: Subject, table: pl.DataFrame) -> list[ShownEpisode]:
    spans = shades(table, "high") + shades(subject.lows.table, "low")

    def trace(row: dict[str, Any]) -> Markup:
        description = f"The hours around the high of {day(row['start'])} at {row['start']:%H:%M}"
        window = row["clock"] - BEFORE, row["clock"] + min(max(AFTER, row["minutes"]), LONGEST)
        return strip(subject, *window, description, spans, fitted=True)

    return [
        ShownEpisode(
            row,
            causes.TITLES[row["cause"]],
            row["confidence"] >= LIKELY,
            trace(row) if row["drawn"] else None,
        )
        for row in listed(table, pl.col("peak") - HIGH, TRACES).iter_rows(named=True)
    ]
