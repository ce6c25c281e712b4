"""Whether the last change helped, and this period beside the one before it."""

from datetime import date, timedelta
from typing import Any

import polars as pl

from glycause.analyses.burden import CAUSES, with_known_causes
from glycause.analyses.comparison import Comparison, compare_periods, find_changes
from glycause.analyses.comparison.causes import hours_by_cause
from glycause.analyses.comparison.periods import BETTER, FEWEST_DAYS, MOST_DAYS, UNCLEAR, WORSE
from glycause.analyses.consensus import ENOUGH_DAYS
from glycause.analyses.excursions.wording import listed
from glycause.analyses.metrics import label_of
from glycause.report.html import day, percent, period, render
from glycause.report.section import Missing, Section
from glycause.report.subject import Subject

TITLE = "Compared with before"
SETTINGS = {
    "scheduled_basal": "the basal rate",
    "carb_ratio": "the carb ratio",
    "correction_factor": "the correction factor",
    "target_low": "the glucose target",
    "target_high": "the glucose target",
    "long_acting": "the dose of long-acting insulin",
    "premixed": "the dose of premixed insulin",
}
_ANSWERS = {
    frozenset([BETTER]): "Things got better, though other things may have played a part.",
    frozenset([WORSE]): "Things got worse, though other things may have played a part.",
    frozenset([BETTER, WORSE]): "The result is mixed.",
    frozenset[str](): "It is not clear whether that helped.",
}


def build(subject: Subject) -> Section | Missing:
    (change, around), comparison = _last_change(subject), _with_before(subject)
    if not (change or comparison):
        needs = f"Needs over {2 * FEWEST_DAYS} whole days of readings, or an earlier export too."
        return Missing(TITLE, needs)
    rows = _rows(comparison) if comparison else {}
    html = render(
        "comparison.html",
        unit=subject.unit,
        change=change,
        trend=_told(subject, comparison) if comparison else None,
        titles=_titles(comparison) if comparison else (),
        rows=rows,
        by_cause=_by_cause(subject, main) if (main := around or comparison) else None,
        labels={metric: label_of(metric, subject.unit) for metric in rows},
    )
    return Section("Did the last change help?" if change else TITLE, html)


def _last_change(subject: Subject) -> tuple[str | None, Comparison | None]:
    """The fortnights around the latest lasting change of a setting or a daily dose."""
    changes = find_changes(subject.history).table.filter(pl.col("date") >= subject.first_day)
    if changes.is_empty():
        return None, None
    when = changes["date"][-1]
    what = f"On {day(when)}, {_what_changed(changes.filter(date=when))}."
    if not (comparison := _compared(subject, when, ENOUGH_DAYS)):
        needs = f"It takes {FEWEST_DAYS} days of readings on each side to tell if it helped."
        return f"{what} {needs}", None
    rows = _rows(comparison)
    verdicts = frozenset(rows[metric]["verdict"] for metric in _judged(subject)) - {UNCLEAR}
    return f"{what} {_ANSWERS[verdicts]} {_told(subject, comparison)}", comparison


def _what_changed(changes: pl.DataFrame) -> str:
    moves: dict[str, set[str]] = {}
    for setting, before, after in changes["setting", "before", "after"].rows():
        move = "went up" if after > before else "went down"
        if setting in ("carb_ratio", "correction_factor"):
            move += f" (to give {'less' if after > before else 'more'} insulin)"
        moves.setdefault(SETTINGS[setting], set()).add(move)
    return listed([f"{name} {'changed' if len(w) > 1 else min(w)}" for name, w in moves.items()])


def _with_before(subject: Subject) -> Comparison | None:
    """Against as many days before or, if the files have under a third of them, half with half."""
    for days in (subject.days, subject.days // 2):
        first = subject.last_day - timedelta(days - 1)
        before = (first - subject.span[0]).days
        can_compare = FEWEST_DAYS <= days <= min(MOST_DAYS, 3 * before)
        if can_compare and (comparison := _compared(subject, first, days)):
            return comparison
    return None


def _compared(subject: Subject, first: date, days: int) -> Comparison | None:
    found = compare_periods(
        subject.history, change=first, days=days, targets=subject.targets_name, causes=False
    )
    return found if found.table.height else None


def _by_cause(subject: Subject, comparison: Comparison) -> dict[str, Any]:
    """The hours a week of each cause in both periods, as the chart of hours names and counts it."""
    parts = [subject.history.between(*span) for span in comparison.periods["first", "last"].rows()]
    rows = [
        (kind, CAUSES[kind][cause].title, before, after)
        for kind, found in zip(("low", "high"), subject.explained, strict=True)
        for cause, before, after, *_ in sorted(
            hours_by_cause(with_known_causes(found.table, kind), parts), key=lambda row: -row[1]
        )
    ]
    return {"titles": _titles(comparison), "rows": rows}


def _judged(subject: Subject) -> tuple[str, str]:
    return subject.targets.in_range, f"below_{subject.targets.low}"


def _rows(comparison: Comparison) -> dict[str, dict[str, Any]]:
    return {row["metric"]: row for row in comparison.table.iter_rows(named=True)}


def _titles(comparison: Comparison) -> list[str]:
    return [period(*span) for span in comparison.periods["first", "last"].rows()]


def _told(subject: Subject, comparison: Comparison) -> str:
    def moved(row: dict[str, Any], before: str = "", after: str = "") -> str:
        one, other = percent(row["before"]) + before, percent(row["after"]) + after
        if percent(row["before"]) == percent(row["after"]):
            return f"was {one} and again {other}"
        if row["verdict"] == UNCLEAR:
            return f"was {one} and then {other}, which could be chance"
        return f"{'rose' if row['difference'] > 0 else 'fell'} from {one} to {other}"

    in_range, low = (_rows(comparison)[metric] for metric in _judged(subject))
    dates = (f" ({title})" for title in _titles(comparison))
    return f"Time in range {moved(in_range, *dates)}. Time low {moved(low)}."
