"""Why the lows happened: each low with its trace and evidence."""

from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from glycause.analyses.consensus import LOW
from glycause.analyses.lows import Lows, causes
from glycause.analyses.lows.attribution import attributions
from glycause.analyses.lows.marks import BY_THE_USER
from glycause.analyses.lows.shape import BEFORE, STEP, WINDOW, shape_model
from glycause.report.episodes import LIKELY, ShownEpisode, listed, shades
from glycause.report.html import day, render
from glycause.report.section import Missing, Section
from glycause.report.strips import strip
from glycause.report.subject import Subject
from glycause.report.svg import Shade

TITLE = "Why the lows happened"
TRACES = 15
AFTER, LONGEST = 2 * 60, 8 * 60
"""Minutes of a trace after the onset. It runs on to the end of a longer low."""


def build(subject: Subject) -> Section | Missing | None:
    result = subject.lows
    table = result.table
    if result.unanswered.height:
        return Missing(TITLE, f"{result.unanswered['reason'][0]} Add a sensor's export.")
    if table.is_empty():
        return None
    html = render(
        "lows.html",
        total=table.height,
        from_shape=table.filter(pl.col("cause") != causes.ARTEFACT, basis="glucose").height,
        cards=_listed(subject, result),
        signals=subject.history.signals,
        unit=subject.unit,
    )
    return Section(TITLE, html)


def _listed(subject: Subject, result: Lows) -> list[ShownEpisode]:
    table = listed(result.table, LOW - pl.col("nadir"), TRACES)
    spans = shades(result.table, "low")
    return [
        ShownEpisode(
            row,
            _title(row),
            row["confidence"] >= LIKELY and row["basis"] != "glucose",
            _trace(subject, row, spans) if row["drawn"] else None,
        )
        for row in table.iter_rows(named=True)
    ]


def _title(row: dict[str, Any]) -> str:
    marked = row["basis"] == BY_THE_USER and row["cause"] == causes.ARTEFACT
    return "Marked as an artefact" if marked else causes.TITLES[row["cause"]]


def _trace(subject: Subject, row: dict[str, Any], spans: list[Shade]) -> Markup:
    start: datetime = row["start"]
    clock, attributed = row["clock"], []
    if row["basis"] == "glucose" and row["cause"] in causes.PAPER_CAUSES:
        track = subject.whole.track("glucose")
        nearest = np.abs(track.clock - clock).argmin()
        onset = np.array([clock + track.instant[nearest] - track.clock[nearest]])
        shares = attributions(shape_model(), track, onset)[
            0, :, causes.PAPER_CAUSES.index(row["cause"])
        ]
        attributed = [
            Shade(
                clock + minute - STEP / 2,
                clock + minute + STEP / 2,
                "attributed",
                share / shares.max(),
            )
            for minute, share in zip(BEFORE.tolist(), shares.tolist(), strict=True)
            if share > 0.2 * abs(shares.max())
        ]
    description = f"The hours around the low of {day(start)} at {start:%H:%M}"
    end = clock + min(max(AFTER, row["minutes"] + STEP), LONGEST)
    return strip(
        subject, clock - WINDOW - STEP, end, description, [*attributed, *spans], fitted=True
    )
