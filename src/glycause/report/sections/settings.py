"""Settings to discuss with the care team. Directions alone, and never a dose."""

from typing import Any

import polars as pl

from glycause.analyses.excursions.wording import about
from glycause.analyses.settings.regimen import BASAL, BLOCK, LONG_ACTING
from glycause.analyses.settings.review import FEWEST_DAYS, USUAL_DAYS, review_given
from glycause.analyses.settings.rules import set_by_the_pump
from glycause.record.track import DAY
from glycause.report.html import render
from glycause.report.section import Finding, Missing, Section
from glycause.report.subject import WEEK, Subject

TITLE = "Settings to discuss"
POINT, LEAST_TOLD = WEEK * DAY / 100, 5
"""Minutes a week: in a point of time, and the fewest that are worth telling."""
_WEIGHTS = {"less": 81, "more": 67}


def build(subject: Subject) -> Section | Missing:
    if needs := _needs(subject):
        return Missing(TITLE, needs)
    days = min(subject.days, USUAL_DAYS)
    review = review_given(subject.history, subject.illness.table, subject.explained[0].table, days)
    # Long-acting insulin has a section of its own.
    table = review.table.filter(pl.col("name") != LONG_ACTING.name)
    if table.is_empty():
        return Missing(TITLE, review.unanswered["reason"][-1])
    automatic = table["rule"] == set_by_the_pump.__name__
    rows: list[dict[str, Any]] = [
        row | {"value": _programmed(row, subject)} for row in table.filter(~automatic).to_dicts()
    ]
    html = render(
        "settings.html",
        rows=rows,
        days=days,
        point=POINT / 60,
        automated=automatic.any(),
        block=BLOCK,
    )
    findings = (_finding(row, days) for row in rows if row["first"])
    return Section(TITLE, html, tuple(findings))


def _needs(subject: Subject) -> str | None:
    if subject.targets_name.lower() not in ("standard", "none"):
        return "Settings are reviewed only against the standard targets."
    if subject.days < FEWEST_DAYS or "bolus" not in subject.record.signals:
        return f"Needs {FEWEST_DAYS} days with logged boluses."
    if len(subject.latest.track("ketones")) > len(subject.history.track("ketones")):
        return "Needs sensor readings from after the last test of ketones."
    return None


def _programmed(row: dict[str, Any], subject: Subject) -> str | None:
    if (value := row["programmed"]) is None:
        return None
    if row["setting"] == "correction_factor":
        return f"{subject.unit.text(value)} per U"
    return f"{value:.2f} U/h on average" if row["setting"] == BASAL else f"{value:.3g} g per U"


def _finding(row: dict[str, Any], days: int) -> Finding:
    more = row["insulin"] == "more"
    change = f"the {row['name']} should give {row['insulin']} insulin"
    helped, harmed = ("high", "low") if more else ("low", "high")
    saved, added = -row[f"{helped}s"] * POINT, row[f"{harmed}s"] * POINT
    gain = None
    if saved >= LEAST_TOLD:
        cost = f", and added {about(added)} {harmed}" if added >= LEAST_TOLD else ""
        gain = f"In a computer replay, a small change saved {about(saved)} {helped} a week{cost}."
    basal = (1 if more else -1) * (row["setting"] == BASAL)
    # The rest of the page may cover a longer period, with other figures.
    text = f"Ask the care team whether {change}, going by the last {days} days. {row['reason']}"
    return Finding(text, _WEIGHTS[row["insulin"]], "A setting", gain, basal)
