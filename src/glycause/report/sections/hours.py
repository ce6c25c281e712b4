"""Where the time out of range went: hours a week by cause, and the costliest as findings."""

from glycause.analyses.burden import CAUSES, CauseBurden, burdens, surest
from glycause.analyses.consensus import HIGH, LOW
from glycause.analyses.excursions.wording import about
from glycause.analyses.highs import causes as highs
from glycause.analyses.lows import causes as lows
from glycause.report.html import render
from glycause.report.section import HIGHS, LOWS, Finding, Section
from glycause.report.subject import Subject

TITLE = "Where the time out of range went"
LEAST_SAVED = 20
"""Minutes a week."""


def build(subject: Subject) -> Section | None:
    tables = {"low": subject.lows.table, "high": subject.highs.table}
    bars = {kind: burdens(kind, table, subject.weeks) for kind, table in tables.items()}
    if not any(bars.values()):
        return None
    html = render(
        "hours.html",
        bars=bars,
        longest=max(bar.minutes for each in bars.values() for bar in each),
        limits={
            "low": f"under {subject.unit.text(LOW)}",
            "high": f"over {subject.unit.text(HIGH)}",
        },
        a_week=subject.a_week,
        hidden_insulin=bool(bars["low"]) and "auto_total" in subject.record.signals,
    )
    low, high = ([bar for bar in each if bar.is_worth_telling] for each in bars.values())
    after_meals = "goes_low" in subject.meals.summary["pattern"]
    both_ways = after_meals or any(bar.cause == CAUSES["low"][lows.MEAL] for bar in low)
    findings = (_of_highs(subject, bar, both_ways) for bar in high[:3])
    return Section(TITLE, html, tuple(filter(None, (_of_lows(low), *findings))))


def _of_lows(bars: list[CauseBurden]) -> Finding | None:
    if not (bar := surest(bars)):
        return None
    return Finding(bar.sentence, 80 if bar.minutes >= 60 else 66, LOWS, basal=bar.cause.basal)


def _of_highs(subject: Subject, bar: CauseBurden, both_ways: bool) -> Finding | None:
    """They weigh by their hours. `both_ways` says that meal doses also bring lows."""
    cause, weight = bar.cause, 58 + min(round(bar.minutes / 45), 22)
    if cause == CAUSES["high"][highs.MEAL]:  # With no dose to change, it only describes the highs.
        return Finding(bar.sentence, 56, HIGHS) if 2 * bar.episodes.height > bar.out_of else None
    time = f"{bar.hours} hours {subject.a_week}"
    saved = float(bar.episodes["minutes_saved"].sum()) / subject.weeks
    gain = f"Up to {bar.hours} more hours in range {subject.a_week}."
    if both_ways and cause in (CAUSES["high"][highs.SMALL], CAUSES["high"][highs.MISSED]):
        gain += " Other meal doses bring lows, so it lies in matching each dose to its meal."
    elif cause.fix and saved >= LEAST_SAVED:
        gain = f"In a computer replay, {cause.fix} saved {about(saved)} of their {time}."
    return Finding(bar.sentence, weight, f"{HIGHS}: {cause.title.lower()}", gain, cause.basal)
