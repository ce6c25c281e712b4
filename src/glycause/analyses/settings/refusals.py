"""When no setting is reviewed, as a list of named conditions. Some are those of `advise_basal`."""

from datetime import datetime, timedelta

import polars as pl

from glycause.analyses.basal import refusals
from glycause.analyses.basal.logbook import Logbook
from glycause.analyses.basal.urgent import when
from glycause.analyses.basal.verdict import Verdict
from glycause.analyses.freshness import NO_READINGS, present
from glycause.analyses.illness.result import CAUTIOUS_DAYS
from glycause.record.signals import INSULIN_SIGNALS, SETTING_SIGNALS, SIGNALS

_OTHER_INSULIN = ("premixed", "other_insulin", "insulin_infusion", "iv_bolus")


def refusal(logbook: Logbook, verdict: Verdict, alarms: pl.DataFrame, days: int) -> str | None:
    """The first reason that there is. `verdict` is on long-acting insulin, and knows of crises."""
    if verdict.urgent:
        return verdict.reason
    reasons = (
        refusals.pregnancy(logbook),
        refusals.unread_input(logbook),
        unread_settings(logbook, days),
        other_insulin(logbook, days),
        no_sensor(logbook),
        illness(logbook, alarms),
    )
    return next(filter(None, reasons), None)


def unread_settings(logbook: Logbook, days: int) -> str | None:
    signals = ("glucose", "carbs", *INSULIN_SIGNALS, *SETTING_SIGNALS)
    return logbook.unread(signals, timedelta(days + 1))


def other_insulin(logbook: Logbook, days: int) -> str | None:
    since = (logbook.as_of or datetime.max) - timedelta(days)
    for signal in _OTHER_INSULIN:
        if logbook.person.table.filter(pl.col("time") > since, signal=signal).height:
            return (
                f"The last {days} days have {SIGNALS[signal].label.lower()}. Only pumps, and "
                "long-acting with mealtime insulin, are reviewed."
            )
    return None


def no_sensor(logbook: Logbook) -> str | None:
    now = present(logbook.person, logbook.as_of)
    return now.staleness(refusals.STALE) if now else NO_READINGS


def illness(logbook: Logbook, alarms: pl.DataFrame) -> str | None:
    if alarms.is_empty() or logbook.as_of is None:
        return None
    start, end, advice = alarms["start", "end", "advice"].row(-1)
    if end is not None and logbook.as_of - end > timedelta(CAUTIOUS_DAYS):
        return None
    return (
        f"An illness alarm began at {when(start)}. {advice} "
        f"Ask again after {CAUTIOUS_DAYS} usual days."
    )
