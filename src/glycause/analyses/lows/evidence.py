"""The evidence for each verdict, in sentences that can be checked against the log."""

from itertools import compress
from math import isnan

import numpy as np

from glycause.analyses.consensus import HIGH
from glycause.analyses.excursions import wording
from glycause.analyses.excursions.automation import NOT_LOGGED
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.wording import about, sentences, time_of_day
from glycause.analyses.lows import causes
from glycause.analyses.lows.accounts import Accounts, last_bolus
from glycause.analyses.lows.activity import FEWEST_MINUTES, WALK, Activity
from glycause.analyses.lows.artefacts import LEAP_MINUTES
from glycause.analyses.lows.effects import (
    LATELY,
    UNSPLIT,
    Fall,
    last_meals,
    unsplit_doses,
)
from glycause.analyses.lows.shape import BEFORE, LEAST_SEEN, WINDOW, Traces
from glycause.analyses.lows.verdicts import CLEAR_RISE, LowVerdicts, pump_had_reason
from glycause.arrays import Floats
from glycause.record import Record, Unit
from glycause.record.track import DAY
from glycause.timeline.entries import Entries, median
from glycause.timeline.meals import Log, read_log

_NOUNS = {
    causes.BASAL: "basal insulin",
    causes.CORRECTION: "a correction",
    causes.MEAL: "a meal bolus",
    causes.EXERCISE: "exercise",
    causes.AUTOMATED: "automated delivery",
}
SAME_DAY = 16 * 60
"""Long-acting doses within so many minutes add up."""
DOUBLED = 1.3
"""Times the usual, from which they are told of whatever the cause."""


def evidence(person: Record, events: Events, verdicts: LowVerdicts) -> list[str]:
    signs = verdicts.signs
    logs = Accounts(person, signs.fall) if signs.fall else None
    unsplit = unsplit_doses(person, events.onset) if verdicts.used_logs else {}
    meals = last_meals(person, events.onset) if verdicts.used_logs else {}
    log = signs.fall.terms.log if signs.fall else read_log(person, events.onset)
    shapes, texts = _shapes(events, signs.traces, person.unit), []
    too_little = (signs.traces.seen < LEAST_SEEN).tolist()
    injections = _long_acting(person, events, verdicts.cause) if verdicts.used_logs else {}
    provoked = pump_had_reason(signs.traces).tolist()
    for low, (cause, basis) in enumerate(zip(verdicts.cause, verdicts.basis, strict=True)):
        if basis == "meter":
            reading = person.unit.text(signs.meter[low])
            text = f"A meter read {reading} as the sensor went low. It stays in the totals."
        elif cause == causes.ARTEFACT:
            text = (
                f"{_sign_of_artefact(signs.leap[:, low], person.unit)} Treat it as a real low "
                "unless a meter shows otherwise. It stays in the totals."
            )
        elif signs.activity and cause == causes.EXERCISE:
            workout = _exercise(signs.activity, events, low)
            text = sentences(workout, logs.insulin(low) if logs else "")
        elif logs and basis == "logs" and cause != causes.UNCLEAR:
            text = logs.account(cause, low)
        elif verdicts.takes_insulin is False:
            text = f"{shapes[low]} No insulin is taken, so that is not the cause."
        elif logs and basis == "logs":
            text = sentences(
                "No one cause stands out.", logs.fall_in_glucose(low), logs.insulin(low)
            )
        else:
            reading = _reading_of_shape(cause, too_little[low], verdicts.takes_insulin)
            text = sentences(shapes[low], reading, _shortfall(unsplit.get(low), signs.fall, low))
        if verdicts.used_logs and (basis != "logs" or not logs):
            text = sentences(text, _boluses_before(log, events.onset[low]))
        if low in meals and (cause in (causes.EXERCISE, causes.BASAL) or basis == "glucose"):
            grams, clock = meals[low]
            text = sentences(text, f"{wording.grams(grams)} at {time_of_day(clock)} was logged.")
        if logs and cause not in (causes.AUTOMATED, causes.ARTEFACT):
            text = sentences(text, logs.background(low))
        text = sentences(text, injections.get(low, ""))
        if signs.activity and cause not in (causes.EXERCISE, causes.ARTEFACT):
            text = sentences(text, _activity_aside(signs.activity, low))
        if signs.pump_unknown[low]:
            text = sentences(text, _hidden_insulin(cause, provoked[low]))
        texts.append(sentences(text, _low_before(events, low)))
    for low in np.flatnonzero(verdicts.contributing.any(axis=1)).tolist():
        others = ", ".join(compress(_NOUNS.values(), verdicts.contributing[low]))
        texts[low] += f" Also possible: {others}."
    return texts


def _shapes(events: Events, traces: Traces, unit: Unit) -> list[str]:
    """Each trace in a sentence: its largest climb, or else the peak that it fell from."""
    glucose = np.where(traces.missing, np.nan, traces.glucose)
    climbs = np.nan_to_num(glucose - np.fmin.accumulate(glucose, axis=1))
    rose = climbs.max(axis=1) >= CLEAR_RISE
    top = np.where(rose, climbs.argmax(axis=1), np.nan_to_num(glucose).argmax(axis=1))
    at_top = np.arange(len(top)), top
    lately = np.nan_to_num(glucose) * (BEFORE >= -LATELY)
    peaks = glucose[at_top], climbs[at_top], BEFORE[top]
    latest = lately.max(axis=1), BEFORE[lately.argmax(axis=1)]
    rows = np.column_stack([traces.seen, *peaks, *latest, events.clock]).tolist()
    texts = []
    for seen, high, climb, when, last, last_at, onset in rows:
        peak, then, now = unit.text(high), time_of_day(onset + when), time_of_day(onset)
        if seen < LEAST_SEEN:
            texts.append("The sensor missed most of the six hours before.")
        elif climb >= CLEAR_RISE:
            start = unit.number(high - climb)
            still = f", was {unit.number(last)} at {time_of_day(onset + last_at)}"
            then += still if last > HIGH and last_at > when else ""
            texts.append(f"Glucose rose from {start} to {peak} by {then}, and was low by {now}.")
        else:
            texts.append(
                f"Glucose fell from {peak} at {then}, with no clear rise before the low at {now}."
            )
    return texts


def _sign_of_artefact(leap: Floats, unit: Unit) -> str:
    before, after = leap
    if isnan(before):
        return (
            "An abrupt drop in the hours of sleep, and as abrupt a return, as when lying on the "
            "sensor."
        )
    return (
        f"The sensor went from {unit.number(before)} to {unit.text(after)} in {LEAP_MINUTES} "
        "minutes, which is faster than insulin acts."
    )


def _reading_of_shape(cause: str, too_little: bool, takes_insulin: bool | None) -> str:
    if too_little:
        return "That leaves too little to go on."
    if cause == causes.UNCLEAR:
        return "That shape fits more than one cause."
    condition = "" if takes_insulin else ", if you take insulin"
    return f"From glucose and the time of day alone, that suggests {_NOUNS[cause]}{condition}."


def _shortfall(unsplit: tuple[str, float, float] | None, fall: Fall | None, low: int) -> str:
    """Why the log could not decide."""
    if unsplit:
        signal, units, clock = unsplit
        dose = "A dose" if isnan(units) else f"{units:g} U"
        return f"{dose} of {UNSPLIT[signal]} at {time_of_day(clock)} may have played a part."
    if fall and fall.boluses_logged[low]:
        return "The log does not explain such a fall, so a dose may be missing from it."
    return "There is no full log of boluses for this time." if fall else ""


def _boluses_before(log: Log, onset: float) -> str:
    """For a verdict that does not rest on them."""
    given = range(*np.searchsorted(log.boluses.instant, [onset - WINDOW, onset]))
    return f"Boluses before: {wording.doses(log, given)}." if given else last_bolus(log, onset)


def _long_acting(person: Record, events: Events, named: list[str]) -> dict[int, str]:
    """The last day's doses, for lows that are put down to basal or follow `DOUBLED` ones."""
    doses, texts = Entries.of(person.track("long_acting"), 0.0), {}
    daily = doses.total(doses.instant - SAME_DAY, doses.instant + 1)
    usual, spans = (
        median(daily, 0),
        np.searchsorted(doses.instant, [events.onset - DAY, events.onset]),
    )
    for low in np.flatnonzero(spans[1] > spans[0]).tolist():
        last = spans[1, low] - 1
        if doses.stated[last] > 0 and (
            named[low] == causes.BASAL or daily[last] >= DOUBLED * usual
        ):
            same_day = range(
                np.searchsorted(doses.instant, doses.instant[last] - SAME_DAY), last + 1
            )
            told = [f"{doses.amount[n]:g} U at {time_of_day(doses.clock[n])}" for n in same_day]
            beside = "as usual" if daily[last] == usual else f"against a usual {usual:g} U"
            texts[low] = f"Long-acting insulin was {wording.listed(told)}, {beside}."
    return texts


def _low_before(events: Events, low: int) -> str:
    if not low or events.onset[low] - events.onset[low - 1] - events.minutes[low - 1] > WINDOW:
        return ""
    lasted = about(events.minutes[low - 1])
    return f"It follows a low at {time_of_day(events.clock[low - 1])}, of {lasted}."


def _hidden_insulin(cause: str, provoked: bool) -> str:
    if cause == causes.ARTEFACT:
        return ""
    suspect = "Glucose had been raised, so what it added may be the cause."
    return sentences(NOT_LOGGED, suspect if provoked and cause != causes.AUTOMATED else "")


def _exercise(activity: Activity, events: Events, low: int) -> str:
    since = events.onset[low] - activity.until[low]
    until = "up to the low" if since < 15 else f"until {time_of_day(events.clock[low] - since)}"
    minutes = (
        f"About {activity.minutes[low]:.0f} minutes of activity in the 12 hours before, {until}, "
        f"against a usual {activity.usual_minutes[low]:.0f}."
    )
    steps = activity.fresh_steps[low]
    return sentences(
        minutes if activity.minutes[low] >= FEWEST_MINUTES else "",
        f"About {round(steps, -2):,.0f} steps in the last three hours." if steps >= WALK else "",
    )


def _activity_aside(activity: Activity, low: int) -> str:
    minutes, steps = activity.fresh_minutes[low], activity.fresh_steps[low]
    done = [f"{minutes:.0f} minutes of activity"] if minutes >= FEWEST_MINUTES else []
    done += [f"{round(steps, -2):,.0f} steps"] if steps >= WALK / 2 else []
    return (
        f"There were also about {wording.listed(done)} in the three hours before." if done else ""
    )
