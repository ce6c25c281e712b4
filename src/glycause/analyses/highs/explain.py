"""`explain_highs`: a cause, a confidence and the evidence for every high."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from glycause.analyses.excursions.events import Events, events_by_person
from glycause.analyses.excursions.terms import Terms, twin_for
from glycause.analyses.highs.card import Card
from glycause.analyses.highs.evidence import evidence
from glycause.analyses.highs.logged import Logged
from glycause.analyses.highs.rises import Rises
from glycause.analyses.highs.verdicts import judge
from glycause.arrays import Booleans
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.record import Moment
from glycause.record.track import as_times
from glycause.timeline import Timeline
from glycause.timeline.meals import NO_LOWS
from glycause.twin import Twin

SCHEMA = pl.Schema(
    {
        "person": pl.String(),
        "start": pl.Datetime("us"),
        "minutes": pl.Int64(),
        "peak": pl.Float64(),
        "cause": pl.String(),
        "confidence": pl.Float64(),
        "contributing": pl.List(pl.String()),
        "basis": pl.String(),
        "rise": pl.Datetime("us"),
        "minutes_saved": pl.Float64(),
        "evidence": pl.String(),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Highs(Result):
    """A row per high.

    `confidence` is the chance that `cause` is right; for `unclear`, that of the best candidate.
    `contributing` lists other causes that may be the main one. `basis` is `logs` where boluses are
    known, and else `glucose`. `rise` is when glucose began to climb. `minutes_saved` is the time
    high that the fix in the evidence would have saved, by the twin, without bringing a low.
    """


def explain_highs(
    record: Record, *, start: Moment | None = None, end: Moment | None = None
) -> Highs:
    """The likely cause of every high of `find_episodes`.

    Parameters
    ----------
    start, end
        The highs to list. All days are learnt from, so a high has one cause whatever the period.

    Returns
    -------
    Highs
        A row per high, with its `peak` in mg/dL and its length in `minutes`.
    """
    tables, skipped = [SCHEMA.to_frame()], []
    for person, highs in events_by_person(record, kind="high"):
        if isinstance(highs, NoAnswer):
            skipped.append(highs)
        elif (listed := highs.within(start, end)).any():
            tables.append(_explained(person, twin_for(person, record), highs, listed))
    return Highs(table=pl.concat(tables), unanswered=unanswered(skipped), unit=record.unit)


def _explained(person: Record, twin: Twin | None, events: Events, listed: Booleans) -> pl.DataFrame:
    timeline, terms = (twin.timeline, Terms(twin, NO_LOWS)) if twin else (Timeline(person), None)
    rises = Rises.of(timeline, events)
    logged = Logged.of(timeline, events, rises)
    verdicts = judge(events, rises, logged, terms)
    cards = (
        Card(timeline, terms, events, rises, logged, n) for n in np.flatnonzero(listed).tolist()
    )
    texts, saved = zip(*(evidence(card, verdicts) for card in cards), strict=True)
    columns = {
        "person": [person.person] * len(listed),
        "start": as_times(events.clock),
        "minutes": events.minutes.astype(np.int64),
        "peak": events.extreme,
        "cause": verdicts.cause,
        "confidence": verdicts.confidence,
        "contributing": verdicts.contributing,
        "basis": np.where(verdicts.from_logs, "logs", "glucose"),
        "rise": as_times(rises.start + events.clock - events.onset),
    }
    table = pl.DataFrame(columns, {name: SCHEMA[name] for name in columns}).filter(listed)
    return table.with_columns(
        minutes_saved=pl.Series(np.array(saved), nan_to_null=True), evidence=pl.Series(texts)
    )
