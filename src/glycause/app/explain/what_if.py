"""What if a bolus or a meal, on one day or around one episode, had been otherwise."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import Field, NaiveDatetime

from glycause.analyses.what_if import what_if
from glycause.app.explain.uploads import Choices, Held
from glycause.app.pages import page
from glycause.errors import InputError
from glycause.record import Record
from glycause.record.track import as_minutes
from glycause.report.strips import strip
from glycause.report.svg import ReplayTrace

router = APIRouter()

LARGEST_PERCENT, FURTHEST_MOVE = 200, 120
"""The twin knows a person only near what they really did."""
ACTS_FOR = timedelta(hours=6)
"""How far the trace runs past the last entry that can change, so that no late low is hidden."""
AFTER_ONSET = timedelta(hours=2)

_IS_CHANGED = (pl.col("percent") != 100) | (pl.col("shift") != 0)


class Scenario(Choices, frozen=True):
    """A `day` or the `onset` of an episode, and a size and a shift for each of its entries."""

    day: date | None = None
    onset: NaiveDatetime | None = None
    percent: tuple[Annotated[int, Field(ge=0, le=LARGEST_PERCENT)], ...] = ()
    minutes: tuple[Annotated[int, Field(ge=-FURTHEST_MOVE, le=FURTHEST_MOVE)], ...] = ()

    @property
    def span(self) -> tuple[datetime, datetime]:
        """When the entries are that can change."""
        if self.onset:
            return self.onset - ACTS_FOR, self.onset + AFTER_ONSET
        if self.day:
            return datetime.combine(self.day, time.min), datetime.combine(self.day, time.max)
        raise InputError("A what-if needs a day or an episode.")


@router.get("/uploads/{key}/what-if")
def replay(upload: Held, scenario: Annotated[Scenario, Query()]) -> HTMLResponse:
    subject = upload.subject(scenario)
    entries = _entries(subject.whole, scenario)
    changed = _changed(subject.whole, entries)
    with upload.lock:
        result = what_if(subject.whole, changed)
    first, last = scenario.span
    if entries.height:
        first = min(first, entries["time"][0] - timedelta(minutes=FURTHEST_MOVE))
        last = max(last, entries["time"][-1] + ACTS_FOR)
    rows = result.table.filter(pl.col("time").is_between(first, last))
    values: dict[str, Any] = {"chart": None}
    if rows.height:
        traces = rows.select("glucose", pl.col("change", "lower", "upper") + pl.col("glucose"))
        start, end = as_minutes(pl.Series([first, last]))
        values = {
            "chart": strip(
                replace(subject, history=changed.between(first - timedelta(1), last)),
                start,
                end,
                "The sensor's trace, and the twin's with the change. The table has the figures.",
                replay=ReplayTrace(as_minutes(rows["time"]), *traces.drop("glucose").to_numpy().T),
            ),
            "extremes": {"Lowest": traces.min().row(0), "Highest": traces.max().row(0)},
        }
    return page(
        "what_if.html",
        scenario=scenario,
        entries=entries.with_columns(is_changed=_IS_CHANGED).to_dicts(),
        reasons=result.unanswered["reason"].to_list(),
        caveats=result.caveats,
        unit=subject.unit,
        largest=LARGEST_PERCENT,
        furthest=FURTHEST_MOVE,
        **values,
    )


def _entries(person: Record, scenario: Scenario) -> pl.DataFrame:
    """The boluses and meals that can change: `row, time, signal, value, percent, shift`."""
    entries = person.table.with_row_index("row").filter(
        pl.col("signal").is_in(["bolus", "carbs"]),
        pl.col("value") > 0,
        pl.col("time").is_between(*scenario.span),
    )
    percent = scenario.percent or (100,) * entries.height
    shift = scenario.minutes or (0,) * entries.height
    if not len(percent) == len(shift) == entries.height:
        raise InputError("The record has changed. Close this, and open it again.")
    edits = pl.DataFrame({"percent": percent, "shift": shift}, {"percent": int, "shift": int})
    return entries.select("row", "time", "signal", "value").hstack(edits)


def _changed(person: Record, entries: pl.DataFrame) -> Record:
    edits = entries.select("row", "percent", "shift")
    table = (
        person.table.with_row_index("row")
        .join(edits, on="row", how="left", maintain_order="left")
        .remove(percent=0)
        .with_columns(
            pl.col("value") * (pl.col("percent").fill_null(100) / 100),
            pl.col("time", "instant") + pl.duration(minutes=pl.col("shift").fill_null(0)),
        )
    )
    return replace(person, table=table.drop(edits.columns).sort("instant", maintain_order=True))
