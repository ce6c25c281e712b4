"""What keeps going wrong: dangerous events, the costliest patterns, and chains."""

from dataclasses import replace
from datetime import timedelta

import polars as pl

from glycause.analyses.burden import with_known_causes
from glycause.analyses.excursions.recurrence import ANY_TIME
from glycause.analyses.patterns.ranking import Patterns, patterns_among
from glycause.report.html import day, render
from glycause.report.section import HIGHS, LOWS, Finding, Section
from glycause.report.subject import Subject

TITLE, EVENTS = "What keeps happening", "Single events to talk over"
CHAINS = "When one led to the next"
MOST_SHOWN = 3
"""Of dangerous events, and of chains."""
RECENT = timedelta(14)
_TOPICS = {"night_correction": LOWS, "no_insulin": HIGHS, "long_high": HIGHS}


def build(subject: Subject) -> Section | None:
    highs = replace(subject.highs, table=with_known_causes(subject.highs.table, "high"))
    lows = replace(subject.lows, table=with_known_causes(subject.lows.table, "low"))
    found = patterns_among(highs, lows, subject.record)
    # The first page has the causes that keep to no time of day.
    timed = found.table.filter(pl.col("period") != ANY_TIME)
    if not (timed.height or found.dangers.height or found.chains.height):
        return None
    longest = found.chains.sort("episodes", "start", descending=True).head(MOST_SHOWN)
    html = render(
        "patterns.html",
        patterns=timed["text"].to_list(),
        dangers=found.dangers.select("start", "text").rows(),
        chains=longest.select("start", "text").rows(),
        all_chains=found.chains.height,
        most_shown=MOST_SHOWN,
        events=EVENTS,
        chains_title=CHAINS,
    )
    title = TITLE if timed.height else EVENTS if found.dangers.height else CHAINS
    return Section(title, html, _findings(found, subject))


def _findings(found: Patterns, subject: Subject) -> tuple[Finding, ...]:
    """The latest danger of each kind, if it is recent. The overview tells of long lows."""
    recent = found.dangers.filter(pl.col("start").dt.date() > subject.last_day - RECENT)
    return tuple(
        Finding(f"On {day(start)}, {text[0].lower()}{text[1:]}", 70, topic)
        for danger, topic in _TOPICS.items()
        for start, text in recent.filter(danger=danger).head(1).select("start", "text").rows()
    )
