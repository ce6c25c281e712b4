"""Every day on its own line, with all of its signals."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl
from markupsafe import Markup

from glycause.analyses.burden import CAUSES, with_known_causes
from glycause.analyses.lows.causes import UNCLEAR
from glycause.analyses.metrics import mean_over_time, time_in_ranges
from glycause.record.track import DAY, as_minutes
from glycause.report.episodes import shades
from glycause.report.html import day, percent, render
from glycause.report.section import Section
from glycause.report.strips import Notes, strip
from glycause.report.subject import Subject

MOST_DAYS = 366


class Day(NamedTuple):
    date: date
    summary: str
    strip: Markup


def build(subject: Subject) -> Section:
    glucose, record = subject.record.track("glucose"), subject.record
    episodes, notes = subject.episodes.table, _notes(subject)
    spans = [span for kind in CAUSES for span in shades(episodes.filter(kind=kind), kind)]
    numbers = glucose.clock // DAY
    days = []
    for number in np.unique(numbers)[::-1][:MOST_DAYS]:
        when, today = date(1970, 1, 1) + timedelta(number), numbers == number
        values, minutes = glucose.value[today], glucose.weights[today]
        in_range = time_in_ranges(values, minutes, record.recorded_unit)[subject.targets.in_range]
        mean = subject.unit.text(mean_over_time(values, minutes))
        summary = f"{percent(in_range)} in range, mean {mean}"
        if minutes.sum() < 0.7 * DAY:
            summary += ", part of the day"
        description = f"{day(when)}: {summary}"
        drawn = strip(subject, number * DAY, (number + 1) * DAY, description, spans, notes=notes)
        days.append(Day(when, summary, drawn))
    html = render(
        "days.html",
        days=days,
        signals=record.signals,
        cut=len(days) == MOST_DAYS,
        found=bool(notes.meals),
        unit=subject.unit,
    )
    return Section("Day by day", html)


def _notes(subject: Subject) -> Notes:
    """Lows are named before highs, and longer episodes before shorter ones."""
    causes = []
    for kind, table in (("low", subject.lows.table), ("high", subject.highs.table)):
        known = with_known_causes(table, kind).filter(pl.col("cause") != UNCLEAR)
        known = known.sort("minutes", "start", descending=True)
        titles = (CAUSES[kind][cause].title for cause in known["cause"])
        causes += list(zip(as_minutes(known["start"]).tolist(), titles, strict=True))
    found = subject.meals.table.filter(pl.col("source") != "log", pl.col("meal") != "possible")
    meals = zip(as_minutes(found["time"]).tolist(), found["carbs"].to_numpy().tolist(), strict=True)
    return Notes(causes, list(meals))
