"""`explain_lows`: a cause, a confidence and the evidence for every low."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from glycause.analyses.excursions.events import Events, events_by_person
from glycause.analyses.excursions.terms import twin_for
from glycause.analyses.lows.activity import Activity
from glycause.analyses.lows.causes import ARTEFACT, INPUT_CAUSES, PAPER_CAUSES
from glycause.analyses.lows.effects import INPUTS, Fall
from glycause.analyses.lows.evidence import evidence
from glycause.analyses.lows.marks import marks_in, overruled
from glycause.analyses.lows.paper import judge_as_paper
from glycause.analyses.lows.shape import shape_model
from glycause.analyses.lows.verdicts import LowVerdicts, judge
from glycause.errors import is_paper
from glycause.files import StrPath
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.record import Moment, as_datetime, period_bounds
from glycause.record.track import as_times
from glycause.weights import Weights

Columns = dict[str, Any]

_KEY = {"person": pl.String(), "start": pl.Datetime("us")}
SCHEMA = pl.Schema(
    {
        **_KEY,
        "minutes": pl.Int64(),
        "nadir": pl.Float64(),
        "cause": pl.String(),
        "confidence": pl.Float64(),
        "contributing": pl.String(),
        "basis": pl.String(),
        **{f"p_{cause}": pl.Float64() for cause in PAPER_CAUSES},
        "evidence": pl.String(),
    }
)
_BITS = 1 << np.arange(len(INPUT_CAUSES))
_SETS = np.array([" ".join(compress(INPUT_CAUSES, n & _BITS)) for n in range(_BITS.sum() + 1)])
_PARTS = ("change", *INPUTS, "unexplained")
_EFFECTS = pl.Schema(
    {**_KEY, **{f"{when}{part}": pl.Float64() for when in ("", "usual_") for part in _PARTS}}
)
_ENTRIES = pl.Schema(
    {
        **_KEY,
        "input": pl.String(),
        "time": pl.Datetime("us"),
        **dict.fromkeys(("amount", "share_acted", "effect"), pl.Float64()),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Lows(Result):
    """A row per low.

    `confidence` is the chance that `cause` is right; for `unclear`, that of the best candidate.
    `contributing` lists other causes that may be the main one.
    `basis` is `logs`, `glucose`, `meter` or `user`. The `p_` columns share out the paper's causes.
    """

    effects: pl.DataFrame
    """For each low with logged boluses, the `change` in mg/dL over the six hours before, split by
    input. The `usual_` columns give the same for that clock time on days with no low."""
    entries: pl.DataFrame
    """Each bolus and meal in those six hours, with its own effect."""


def explain_lows(
    record: Record,
    glucose_only: bool = False,
    *,
    method: str = "default",
    events: str = "consensus",
    model: StrPath | Weights | None = None,
    artefacts: Collection[datetime] = (),
    start: Moment | None = None,
    end: Moment | None = None,
) -> Lows:
    """The likely cause of every low.

    Parameters
    ----------
    glucose_only
        Ignore the logs, and judge by the shape of the trace, as is done wherever there are none.
    method
        `paper` follows Cederblad et al. 2023: their events and three causes, from glucose alone.
    events
        `consensus` episodes under 70 mg/dL, or the `paper`'s readings under 3.5 mmol/L.
    model
        A file from `glycause lows train`, or its weights, in place of the shipped network.
    artefacts
        The `start` of each low that the user has marked as a sensor artefact, besides the
        causes that the record's `marked_low` rows give.
    start, end
        The lows to list. All days are learnt from, so a low has one cause whatever the period.

    Returns
    -------
    Lows
        A row per low, with its `nadir` in mg/dL and its length in `minutes`.
    """
    weights, as_paper = shape_model(model), is_paper(method)
    rows, effects, entries, skipped = [], [], [], []
    for person, lows in events_by_person(record, "paper" if as_paper else events):
        if isinstance(lows, NoAnswer):
            skipped.append(lows)
        elif lows.within(start, end).any():
            twin = None if as_paper or glucose_only else twin_for(person, record)
            verdicts = (
                judge_as_paper(person, lows, weights)
                if as_paper
                else judge(person, lows, weights, twin, use_logs=not glucose_only)
            )
            rows.append(_rows(person, lows, verdicts))
            if (signs := verdicts.signs).fall and signs.activity:
                effects.append(_effects(person.person, signs.fall, signs.activity))
                entries += _entries(person.person, signs.fall)

    listed = pl.col("start").is_between(*period_bounds(start, end))
    names = pl.col("contributing").str.extract_all(r"\w+")
    table = _frame(rows, SCHEMA).filter(listed).with_columns(names)
    marked = dict.fromkeys(map(as_datetime, artefacts), ARTEFACT)
    for person in record.each():
        table = overruled(table, person.person, marks_in(person) | marked)
    return Lows(
        table=table,
        effects=_frame(effects, _EFFECTS).filter(listed),
        entries=_frame(entries, _ENTRIES).filter(listed).sort("person", "start", "time", "input"),
        unanswered=unanswered(skipped),
        unit=record.unit,
    )


def _rows(person: Record, events: Events, verdicts: LowVerdicts) -> Columns:
    return {
        "person": [person.person] * len(events.onset),
        "start": as_times(events.clock),
        "minutes": events.minutes.astype(np.int64),
        "nadir": events.extreme,
        "cause": verdicts.cause,
        "confidence": verdicts.confidence,
        "contributing": _SETS[verdicts.contributing @ _BITS].tolist(),
        "basis": verdicts.basis,
        **{f"p_{cause}": p for cause, p in zip(PAPER_CAUSES, verdicts.three.T, strict=True)},
        "evidence": evidence(person, events, verdicts),
    }


def _effects(name: str, fall: Fall, activity: Activity) -> Columns:
    logged = fall.boluses_logged
    columns: Columns = {
        "person": [name] * logged.sum(),
        "start": as_times(fall.events.clock[logged]),
    }
    # What nothing recorded is unknown, not zero.
    known = {"carbs": fall.carbs_logged, "activity": activity.watched | (activity.minutes > 0)}
    for prefix, effect in (("", fall.effect), ("usual_", fall.usual_effect)):
        parts = effect | {"unexplained": effect["change"] - sum(effect[each] for each in INPUTS)}
        for part, values in parts.items():
            columns[prefix + part] = np.where(known.get(part, True), values.round(9), np.nan)[
                logged
            ]
    return columns


def _entries(name: str, fall: Fall) -> list[Columns]:
    log = fall.terms.log
    kinds = np.where(fall.terms.for_food[fall.boluses.entry], *INPUTS[:2]).tolist()
    return [
        {
            "person": [name] * len(links.low),
            "start": as_times(fall.events.clock[links.low]),
            "input": kind,
            "time": as_times(logged.clock[links.entry]),
            "amount": logged.stated[links.entry],
            "share_acted": links.share,
            "effect": links.effect,
        }
        for kind, logged, links in (
            (kinds, log.boluses, fall.boluses),
            (["carbs"] * len(fall.carbs.low), log.carbs, fall.carbs),
        )
    ]


def _frame(parts: list[Columns], schema: pl.Schema) -> pl.DataFrame:
    """One frame for a whole batch, since one for each person would take longer than the rest."""
    if not parts:
        return schema.to_frame()
    columns = {
        name: [text for part in parts for text in part[name]]
        if kind == pl.String
        else np.concatenate([part[name] for part in parts])
        for name, kind in schema.items()
    }
    return pl.DataFrame(columns, schema, nan_to_null=True)
