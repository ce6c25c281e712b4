"""For a diary of fingersticks: the checks at each time of day, and the lows among them."""

import numpy as np
import polars as pl

from glycause.analyses.consensus import LOW, VERY_HIGH
from glycause.analyses.metrics import in_ranges
from glycause.record.signals import GLUCOSE_SIGNALS
from glycause.report.html import count, day, render
from glycause.report.section import HIGHS, LOWS, Finding, Section
from glycause.report.subject import Subject

PARTS = {"Night": 0, "Early morning": 6, "Late morning": 10, "Afternoon": 14, "Evening": 18}
"""The hour at which each part of the day begins."""
MOST_LOWS = 20
FEWEST_CHECKS = 5
"""In a part of the day, for a finding about it."""
OFTEN = 0.25


def build(subject: Subject) -> Section:
    goal, record = subject.targets, subject.record
    checks = record.table.filter(pl.col("signal").is_in(GLUCOSE_SIGNALS))
    inside = in_ranges(checks["value"].to_numpy(), record.recorded_unit)
    starts = np.array(list(PARTS.values()))
    checks = checks.with_columns(
        part=starts.searchsorted(checks["time"].dt.hour().to_numpy(), side="right") - 1,
        low=inside["below_70"],
        very_low=inside["below_54"],
        in_range=inside[goal.in_range],
        high=inside[f"above_{goal.high}"],
        very_high=inside["above_250"],
    )
    parts = checks.group_by("part").agg(
        pl.col("low", "in_range", "high").sum(), checks=pl.len(), median=pl.col("value").median()
    )
    lows = checks.filter("low")
    html = render(
        "checks.html",
        subject=subject,
        parts=parts.sort("part").to_dicts(),
        names=list(PARTS),
        hours=[*PARTS.values(), 24],
        lows=lows.sort("value").head(MOST_LOWS).sort("time").to_dicts(),
        summary=_in_range(subject, checks),
        more=max(lows.height - MOST_LOWS, 0),
    )
    findings = _lows(subject, lows), _highs(subject, checks), _highest(subject, parts)
    return Section("Glucose checks", html, tuple(filter(None, findings)))


def _in_range(subject: Subject, checks: pl.DataFrame) -> str:
    unit, goal = subject.unit, subject.targets
    text = (
        f"Of {count(checks.height, 'check')}, {checks['in_range'].sum():,} were in range "
        f"({unit.number(goal.low)}–{unit.text(goal.high)})"
    )
    if very_high := checks["very_high"].sum():
        text += f" and {very_high:,} over {unit.text(VERY_HIGH)}"
    return f"{text}. Checks do not show what happens between them."


def _gain(checks: int) -> str:
    return f"Up to {count(checks, 'more check')} in range over as many days."


def _lows(subject: Subject, lows: pl.DataFrame) -> Finding | None:
    if lows.is_empty():
        return None
    time, lowest = lows.sort("value")["time", "value"].row(0)
    text = (
        f"{count(lows.height, 'check')} showed a low, under {subject.unit.text(LOW)}. The lowest "
        f"was {subject.unit.text(lowest)}, on {day(time)} at {time:%H:%M}."
    )
    return Finding(text, 90 if lows["very_low"].any() else 75, LOWS, _gain(lows.height))


def _highs(subject: Subject, checks: pl.DataFrame) -> Finding | None:
    if (high := checks["high"].sum()) < max(FEWEST_CHECKS, OFTEN * checks.height):
        return None
    limit = subject.unit.text(subject.targets.high)
    gain = _gain(int(high))
    return Finding(f"{high:,} of {checks.height:,} checks were over {limit}.", 60, HIGHS, gain)


def _highest(subject: Subject, parts: pl.DataFrame) -> Finding | None:
    enough = parts.filter(pl.col("checks") >= FEWEST_CHECKS).sort("median")
    if enough.height < 2 or 2 * (top := enough.row(-1, named=True))["high"] <= top["checks"]:
        return None
    return Finding(
        f"{list(PARTS)[top['part']]} checks are the highest: {top['high']:,} of {top['checks']:,} "
        f"were above range, typically {subject.unit.text(top['median'])}.",
        55,
        HIGHS,
    )
