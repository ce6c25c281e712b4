"""Days that were unusual for the person, in the ways that illness makes them."""

import polars as pl

from glycause.analyses.illness import DEFAULT_FALSE_ALARMS
from glycause.record.record import as_datetime
from glycause.report.html import day, render
from glycause.report.section import URGENT, Finding, Missing, Section
from glycause.report.subject import Subject

TITLE = "Unusual days"


def build(subject: Subject) -> Section | Missing:
    found, first = subject.illness, as_datetime(subject.first_day)
    alarms = found.table.filter(pl.col("end").is_null() | (pl.col("end") > first))
    scored = found.control.filter(pl.col("time") >= first).drop_nulls("score")
    if (judged := scored["time"].dt.date().n_unique()) < 2:
        return Missing(TITLE, "Needs more than a week of readings, to learn what is usual.")
    html = render(
        "illness.html",
        alarms=alarms.reverse().to_dicts(),
        judged=judged,
        caveats=found.caveats,
        false_alarms=DEFAULT_FALSE_ALARMS,
        gaps=found.unanswered.height,
    )
    return Section(TITLE, html, _findings(alarms.with_columns(pl.col("start").clip(first))))


def _findings(alarms: pl.DataFrame) -> tuple[Finding, ...]:
    """Only an alarm that is still on belongs on the first page."""
    return tuple(
        Finding(
            f"An alarm was on from {day(start)} to the end of these readings. {advice}",
            95,
            URGENT,
        )
        for start, advice in alarms.filter(pl.col("end").is_null())["start", "advice"].rows()
    )
