"""Lows for a clinician to label: a table and a page, with no verdict, and logs only if asked."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from glycause.analyses.excursions.events import Events, events_by_person
from glycause.analyses.lows.shape import WINDOW, sampled
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.track import as_minutes, as_times
from glycause.report.html import render
from glycause.report.strips import strip
from glycause.report.subject import Subject
from glycause.report.svg import Shade
from glycause.studies.lows.examples import AROUND
from glycause.studies.lows.labelling import event_codes


@dataclass(frozen=True, kw_only=True, eq=False)
class Worksheet(Result):
    """A row per low to label, in random order: `event, label` (empty), `person, start, minutes`,
    any `logs`, and glucose in mg/dL from `g-360` to `g+360` minutes."""


def worksheet(
    record: Record,
    count: int = 200,
    *,
    with_logs: bool = False,
    events: str = "consensus",
    seed: int = 0,
) -> Worksheet:
    """A sample of lows, spread evenly over people and, for each, over the hours of the day.

    It is blinded unless `with_logs`, and the same seed gives the same lows either way.
    """
    if count < 1:
        raise InputError("the count must be at least 1.")
    tables, skipped = [], []
    for person, lows in events_by_person(record, events):
        if isinstance(lows, NoAnswer):
            skipped.append(lows)
        elif len(lows.onset):
            tables.append(_rows(person, lows, with_logs))
    if not tables:
        raise InputError("there are no lows in this data.")
    turn = pl.int_range(pl.len())
    shuffled = pl.concat(tables).sample(fraction=1, shuffle=True, seed=seed)
    by_hour = shuffled.sort(turn.over("person", pl.col("start").dt.hour()), maintain_order=True)
    chosen = by_hour.sort(turn.over("person"), maintain_order=True).head(count)
    table = chosen.sample(fraction=1, shuffle=True, seed=seed)
    return Worksheet(table=table, unanswered=unanswered(skipped), unit=record.unit)


def worksheet_page(record: Record, sheet: Worksheet) -> str:
    """The twelve hours around each low, in the order of the worksheet's rows."""
    table = sheet.table
    if "logs" not in table.columns:
        record = replace(record, table=record.table.filter(signal="glucose"))
    rows = table.select("event", "person", "minutes", clock=pl.lit(as_minutes(table["start"])))
    traces = {}
    for (name,), lows in rows.group_by("person"):
        subject = Subject.of(record.only(name).in_unit(sheet.unit.name))
        for event, _, minutes, clock in lows.iter_rows():
            low = Shade(clock, clock + minutes)
            traces[event] = strip(
                subject, clock - WINDOW, clock + WINDOW, event, [low], fitted=True
            )
    lows_in_order = [(event, traces[event]) for event in table["event"]]
    return render("worksheet.html", lows=lows_in_order, signals=record.signals, unit=sheet.unit)


def _rows(person: Record, lows: Events, with_logs: bool) -> pl.DataFrame:
    glucose, missing = sampled(person.track("glucose"), lows.onset[:, None] + AROUND)
    trace = np.where(missing, np.nan, glucose.round())
    columns = {
        "event": event_codes(person.person, lows),
        "label": pl.Series([None] * len(trace), dtype=pl.String),
        "person": [person.person] * len(trace),
        "start": as_times(lows.clock),
        "minutes": lows.minutes.astype(np.int64),
        **({"logs": [_logs(person, onset) for onset in lows.onset]} if with_logs else {}),
        **{f"g{minute:+.0f}": values for minute, values in zip(AROUND, trace.T, strict=True)},
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _logs(person: Record, onset: float) -> str:
    entries = []
    for signal, unit in (("bolus", "U"), ("carbs", "g"), ("long_acting", "U")):
        track = person.track(signal)
        for row in range(*np.searchsorted(track.instant, [onset - WINDOW, onset + WINDOW])):
            amount = "?" if np.isnan(track.value[row]) else f"{track.value[row]:g}"
            minute = round(track.instant[row] - onset)
            entries.append((minute, f"{signal} {amount} {unit} at {minute:+} min"))
    return "; ".join(text for _, text in sorted(entries))
