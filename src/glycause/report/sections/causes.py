"""Circumstances that make a difference: weekends, sleep, exercise, an old infusion set."""

from collections.abc import Sequence

import polars as pl

from glycause.analyses.causes import find_causes
from glycause.analyses.causes.circumstances import CIRCUMSTANCES
from glycause.analyses.causes.days import FEWEST_COMPARED
from glycause.analyses.causes.exposures import CAUSES, usual_causes
from glycause.analyses.causes.result import NEED
from glycause.analyses.causes.wording import Row, later
from glycause.record import Unit
from glycause.report.html import render
from glycause.report.section import HIGHS, LOWS, Finding, Missing, Section
from glycause.report.subject import Subject

TITLE = "What else makes a difference"

# For each effect, the least change worth a headline, and its weight.
_HEADLINES = {"low": (0.02, 68), "glucose": (10, 62), "high": (0.05, 60), NEED: (0.1, 54)}


def build(subject: Subject) -> Section | Missing:
    """That meals raise glucose and boluses lower it is no news, so that is left out."""
    wanted = [name for name in usual_causes(subject.record) if name in (*CIRCUMSTANCES, "activity")]
    start = subject.record.table.select(pl.min("time")).item()
    causes = find_causes(subject.history, causes=wanted, start=start)
    if not (asked := set(causes.estimates["cause"])):
        needs = f"Needs {FEWEST_COMPARED} days of readings, or more logged activity."
        return Missing(TITLE, needs)
    size = pl.col("size")
    news = pl.col("cause").is_in(CIRCUMSTANCES) | ((pl.col("effect") == "low") & (size > 0))
    sound = causes.table.filter(news, verdict="causes")
    rows = sound.filter(size.abs() == size.abs().max().over("cause", "effect")).to_dicts()
    html = render(
        "causes.html",
        effects=[_sentence(row, subject.unit) for row in rows],
        asked=sorted(CAUSES[name].label.lower() for name in asked),
    )
    return Section(TITLE, html, _headlines(rows, subject.unit))


def _sentence(row: Row, unit: Unit) -> str:
    effect, size, cause = row["effect"], abs(row["size"]), CAUSES[row["cause"]]
    up, share = row["size"] > 0, f"{max(100 * size, 1):.0f}"
    if row["cause"] not in CIRCUMSTANCES:
        text = f"After activity, a low {later(row)} is more likely, by about {share} in 100"
    elif effect == "glucose":
        text = f"mean glucose is about {unit.text(size)} {'higher' if up else 'lower'}"
    elif effect == NEED:
        text = f"the body seems to need about {share}% {'more' if up else 'less'} insulin"
    else:
        text = f"glucose is {effect} for about {share}% {'more' if up else 'less'} of the time"
    if circumstance := CIRCUMSTANCES.get(row["cause"]):
        text = f"{circumstance.when}, {text}"
    return f"{text} (seen over {row['events']:,} {cause.events})."


def _headlines(rows: Sequence[Row], unit: Unit) -> tuple[Finding, ...]:
    """The weightiest finding of each cause."""
    headlines: dict[str, Finding] = {}
    for effect, (least, weight) in _HEADLINES.items():
        for row in rows:
            # Fewer lows come with higher glucose, which is then the thing to say.
            size = row["size"] if effect == "low" else abs(row["size"])
            if row["effect"] == effect and size >= least:
                topic = LOWS if effect == "low" else HIGHS
                headlines.setdefault(row["cause"], Finding(_sentence(row, unit), weight, topic))
    return tuple(headlines.values())
