"""When no dose is given, as lists of named conditions. Each gives its reason, or else nothing."""

from collections.abc import Sequence
from datetime import timedelta
from statistics import median

import polars as pl

from glycause.analyses.basal import urgent
from glycause.analyses.basal.doses import DAILY
from glycause.analyses.basal.logbook import (
    FORTNIGHT,
    MONTH,
    NIGHTS,
    WEEK,
    Logbook,
    Night,
)
from glycause.analyses.basal.nights import UNSTATED
from glycause.analyses.basal.urgent import when
from glycause.record.signals import INSULIN_SIGNALS
from glycause.record.topics import CRISIS, DOSE, DOSE_CHANGE, INJECTION

STALE = timedelta(hours=36)
"""With no reading for this long, a whole night and a day have gone unseen."""
SLIP, JUMP = 1.75, 1.3
"""Factors that may be a slip in the log: against the usual dose, and from one day to the next."""

_OF_KETONES = (pl.col("signal") == "ketones") | pl.col("reason").str.ends_with(CRISIS.name)
_NOTE_ON_A_DOSE = pl.col("reason").is_in([each.in_note for each in (DOSE_CHANGE, DOSE, INJECTION)])


# Urgent care, and no dose


def ketones(logbook: Logbook) -> str | None:
    return urgent.ketones(logbook.latest, logbook.unit)


def stated_crisis(logbook: Logbook) -> str | None:
    if not logbook.person.fact("ketoacidosis_or_hyperosmolar"):
        return None
    return "Get urgent care: ketoacidosis or a hyperosmolar state needs its own protocol."


def extreme_glucose(logbook: Logbook) -> str | None:
    return urgent.extreme_glucose(logbook.latest, logbook.unit)


def days_of_high_glucose(logbook: Logbook) -> str | None:
    return urgent.days_of_high_glucose(logbook.latest, logbook.unit)


def unread_ketones(logbook: Logbook) -> str | None:
    """Ketones as `HI` or `+++`, or a note about them, may be the worst news in the file."""
    if (lost := logbook.person.unread).is_empty() or lost.filter(_OF_KETONES).is_empty():
        return None
    if words := logbook.unread(["ketones"], urgent.KETONES_COUNT, _OF_KETONES):
        return f"If ketones are raised, get urgent care now. {words}"
    return None


URGENT = (ketones, stated_crisis, days_of_high_glucose, extreme_glucose, unread_ketones)


# No answer


def pump(logbook: Logbook) -> str | None:
    stated = logbook.person.fact("therapy") in ("pump", "automated")
    if stated or _had("pump", logbook.days(FORTNIGHT)):
        return "These rules are for daily injections, not for a pump."
    return None


def premixed(logbook: Logbook) -> str | None:
    if _had("premixed", logbook.days(FORTNIGHT)):
        return "The long-acting part of premixed insulin cannot be changed on its own."
    return None


def intravenous(logbook: Logbook) -> str | None:
    if _had("intravenous", logbook.days(NIGHTS)[-NIGHTS:]):
        return "Intravenous insulin was still running in the last days."
    return None


def pregnancy(logbook: Logbook) -> str | None:
    if logbook.person.fact("pregnant"):
        return "These rules do not aim for the lower targets of pregnancy."
    return None


def unread_input(logbook: Logbook) -> str | None:
    """One dose that was missed or extra bears only on the nights around it."""
    signals = ("glucose", *INSULIN_SIGNALS, "carbs", "ketones")
    lately = logbook.unread(signals, timedelta(WEEK))
    return lately or logbook.unread(signals, timedelta(MONTH), ~_NOTE_ON_A_DOSE)


def unstated_insulin(logbook: Logbook) -> str | None:
    if not _had(UNSTATED, logbook.days(NIGHTS)):
        return None
    return (
        "Some insulin in the last days is of no stated kind, and may be long-acting or premixed. "
        "Name it in the file."
    )


def no_injections(logbook: Logbook) -> str | None:
    if any(night.injected for night in logbook.days(FORTNIGHT)):
        return None
    return f"No long-acting insulin is logged in the last {FORTNIGHT} days."


def stale(logbook: Logbook) -> str | None:
    last = max(filter(None, (night.last_reading for night in logbook.days(MONTH))), default=None)
    if last is None or logbook.as_of is None or logbook.as_of - last <= STALE:
        return None
    return (
        f"The last reading, at {when(last)}, is too old to dose by at {when(logbook.as_of)}. "
        "Measure again."
    )


def too_few_nights(logbook: Logbook) -> str | None:
    if (seen := len(logbook.seen(FORTNIGHT))) < NIGHTS:
        return (
            f"Of the last {FORTNIGHT} nights {seen} were observed, and {NIGHTS} are needed: by "
            "a sensor, or by checks at 00:00, 03:00, 05:00 and 07:00."
        )
    if not any(night.kind for night in logbook.nights(NIGHTS)):
        return f"None of the last {NIGHTS} nights was observed."
    return None


def not_daily(logbook: Logbook) -> str | None:
    days = logbook.days(FORTNIGHT)
    dosed = [night.night for night in days if night.injected]
    if len(dosed) < 2 or max(dosed[-1] - dosed[-2], days[-1].night - dosed[-1]) > DAILY:
        return "Long-acting insulin is weekly, or has not been logged every day of late."
    return None


OBSTACLES = (
    *(pump, premixed, intravenous, pregnancy, unread_input, unstated_insulin),
    *(no_injections, stale, too_few_nights, not_daily),
)


# No dose to step from: the direction `lower`, or else no answer


def logged_twice(logbook: Logbook) -> str | None:
    twice = [night.twice for night in logbook.days(WEEK) if night.injected]
    # An earlier pair only leaves a gap, unless most days have one.
    if not (twice[-1] or 2 * sum(map(bool, twice)) > len(twice)):
        return None
    return (
        f"Is the long-acting entry at {when(max(filter(None, twice)))} a second injection, or the "
        "one before it logged twice? Keep one entry, with the whole amount."
    )


def no_whole_dose(logbook: Logbook) -> str | None:
    if all(night.dose is None for night in logbook.days(NIGHTS)):
        return f"No whole daily dose is logged for the last {NIGHTS} nights."
    return "The latest dose is logged as zero." if logbook.doses[-1] == 0 else None


def unusual_dose(logbook: Logbook) -> str | None:
    *earlier, dose = logbook.doses
    if not earlier:
        return None
    usual = median(earlier[-WEEK:])

    def far(other: float, factor: float) -> bool:
        return abs(dose - other) > 2 and not other / factor < dose < other * factor

    if far(usual, SLIP) or (far(usual, JUMP) and far(earlier[-1], JUMP)):
        return f"The latest dose, {dose:g} U, is far from those before it, so check the log."
    return None


DOUBTS = (logged_twice, no_whole_dose, unusual_dose)


def _had(insulin: str, nights: Sequence[Night]) -> bool:
    return any(night.other_insulin == insulin for night in nights)
