"""The evidence for each verdict, in sentences that can be checked against the log."""

from itertools import compress
from math import isnan

import numpy as np

from glycause.analyses.consensus import HIGH
from glycause.analyses.excursions import wording
from glycause.analyses.excursions.automation import NOT_LOGGED
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.fixes import share_too_much
from glycause.analyses.excursions.recurrence import SURE_ENOUGH
from glycause.analyses.excursions.wording import about, sentences, time_of_day
from glycause.analyses.lows import causes
from glycause.analyses.lows.activity import FEWEST_MINUTES, WALK, Activity
from glycause.analyses.lows.artefacts import LEAP_MINUTES
from glycause.analyses.lows.effects import (
    LATELY,
    LEAST_ACTED,
    UNSPLIT,
    Fall,
    last_meals,
    unsplit_doses,
)
from glycause.analyses.lows.shape import BEFORE, LEAST_SEEN, WINDOW, Traces
from glycause.analyses.lows.verdicts import CLEAR_RISE, Verdicts, pump_had_reason
from glycause.arrays import Booleans, Floats
from glycause.record import Record, Unit
from glycause.record.track import DAY
from glycause.timeline.action import insulin_acted
from glycause.timeline.entries import Entries, median
from glycause.timeline.meals import Log, read_log

_NOUNS = {
    causes.BASAL: "basal insulin",
    causes.CORRECTION: "a correction",
    causes.MEAL: "a meal bolus",
    causes.EXERCISE: "exercise",
    causes.AUTOMATED: "automated delivery",
}
_ORDINARY = "on days with no low"
SAME_DAY = 16 * 60
"""Long-acting doses within so many minutes add up."""
LEVEL = 5
"""mg/dL."""


def evidence(person: Record, events: Events, verdicts: Verdicts) -> list[str]:
    signs = verdicts.signs
    logs = _Logs(person, signs.fall, verdicts.confidence) if signs.fall else None
    unsplit = unsplit_doses(person, events.onset) if verdicts.used_logs else {}
    meals = last_meals(person, events.onset) if verdicts.used_logs else {}
    log = signs.fall.terms.log if signs.fall else read_log(person, events.onset)
    shapes, texts = _shapes(events, signs.traces, person.unit), []
    too_little = (signs.traces.seen < LEAST_SEEN).tolist()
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
            text = f"No one cause stands out. {logs.fall_in_glucose(low)} {logs.insulin(low)}"
        else:
            reading = _reading_of_shape(cause, too_little[low], verdicts.takes_insulin)
            text = sentences(shapes[low], reading, _shortfall(unsplit.get(low), signs.fall, low))
        if verdicts.used_logs and (basis != "logs" or not logs):
            text = sentences(text, _boluses_before(log, events.onset[low]))
        if low in meals and (cause == causes.EXERCISE or basis == "glucose"):
            grams, clock = meals[low]
            text = sentences(text, f"{wording.grams(grams)} at {time_of_day(clock)} was logged.")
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
    return f"Boluses before: {wording.doses(log, given)}." if given else _last_bolus(log, onset)


def _last_bolus(log: Log, onset: float) -> str:
    first, stop = np.searchsorted(log.boluses.instant, [onset - 2 * WINDOW, onset])
    return f"The last bolus was {wording.doses(log, [stop - 1])}." if stop > first else ""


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


class _Logs:
    """Sentences about what was logged before each of one person's lows."""

    def __init__(self, person: Record, fall: Fall, confidence: Floats) -> None:
        self.fall, self.unit, self.log = fall, person.unit, fall.terms.log
        self.injections = Entries.of(person.track("long_acting"), 0.0)
        self.sure = confidence >= SURE_ENOUGH
        onset = fall.events.onset
        self.bounds = np.searchsorted(fall.boluses.low, np.arange(len(fall.last_hour) + 1)).tolist()
        self.acted = self.log.boluses.amount[fall.boluses.entry] * fall.boluses.share
        # Of several boluses, the one to name is that which was acting most as glucose fell.
        age = onset[fall.boluses.low] - self.log.boluses.instant[fall.boluses.entry]
        lately = insulin_acted(age) - insulin_acted(age - LATELY)
        self.blame = self.log.boluses.amount[fall.boluses.entry] * lately

    def account(self, cause: str, low: int) -> str:
        return {
            causes.BASAL: self._basal,
            causes.CORRECTION: self._correction,
            causes.MEAL: self._meal,
            causes.AUTOMATED: self._automated,
        }[cause](low)

    def insulin(self, low: int, named: int | None = None) -> str:
        """Every bolus of the six hours, but for the link that is already `named`."""
        entries = [int(self.fall.boluses.entry[n]) for n in self._links(low) if n != named]
        if entries:
            which = "Boluses before" if named is None else "Other boluses"
            return f"{which}: {wording.doses(self.log, entries)}."
        if named is not None or not self.fall.boluses_logged[low]:
            return ""
        last = _last_bolus(self.log, self.fall.events.onset[low])
        return last or "No bolus is logged in the 12 hours before."

    def fall_in_glucose(self, low: int) -> str:
        change, usual = self.fall.effect["change"][low], self.fall.usual_effect["change"][low]
        if isnan(change):
            return ""
        trace = self.fall.terms.glucose(self.fall.events.onset[low] + BEFORE)
        if np.nanmax(trace) - trace[0] >= CLEAR_RISE:
            then = time_of_day(self.fall.events.clock[low] + BEFORE[np.nanargmax(trace)])
            return f"Glucose fell from {self.unit.text(np.nanmax(trace))} at {then}."
        since = time_of_day(self.fall.events.clock[low] - WINDOW)
        if change > -LEVEL:
            return f"Glucose was already about as low at {since}."
        text = f"Glucose fell by {self.unit.text(-change)} from {since}"
        if isnan(usual):
            return f"{text}."
        moves = f"{'falls' if usual < 0 else 'rises'} by {self.unit.text(abs(usual))}"
        moves = moves if abs(usual) >= LEVEL else "stays level"
        return f"{text}; {_ORDINARY} it {moves} in those hours."

    def _links(self, low: int) -> range:
        return range(self.bounds[low], self.bounds[low + 1])

    def _blamed(self, low: int, chosen: Booleans) -> int:
        links = self.fall.boluses
        acting = (n for n in self._links(low) if self.fall.active[n])
        return max((n for n in acting if chosen[links.entry[n]]), key=self.blame.__getitem__)

    def _bolus(self, low: int, link: int) -> str:
        log, entry = self.log, self.fall.boluses.entry[link]
        units, glucose = log.boluses.stated[entry], self.fall.terms.glucose_at_bolus[entry]
        if log.with_meal[entry]:
            own, dose = wording.meal_of(log, entry), log.boluses.stated[wording.dose_of(log, entry)]
            whole = f"as part of {wording.units(dose.sum())} " * (len(dose) > 1)
            meal = f"{whole}for {own}" if own else "near a meal that had another bolus"
        elif log.grams[entry]:
            meal = f"with only {log.grams[entry]:.0f} g logged near it"
        else:
            certain = self.fall.carbs_logged[low] and not self.fall.terms.for_food[entry]
            meal = "with no meal" if certain else "with no meal logged"
        level = "" if isnan(glucose) else f", at {self.unit.text(glucose)}"
        acted = (
            f"{self.fall.boluses.share[link]:.0%} of it"
            if isnan(units)
            else f"{self.acted[link]:.1f} U"
        )
        return (
            f"{wording.units(units)} at {time_of_day(log.boluses.clock[entry])} {meal}{level}; "
            f"{acted} had acted by {time_of_day(self.fall.events.clock[low])}."
        )

    def _less(self, low: int, link: int) -> str:
        boluses, entry, events = self.log.boluses, self.fall.boluses.entry[link], self.fall.events
        dose = [(boluses.instant[entry], boluses.amount[entry])]
        span = events.onset[low], events.minutes[low], events.extreme[low]
        share = share_too_much(self.fall.terms, dose, *span)
        if not (self.sure[low] and self.fall.terms.personal and 0 < share <= 1):
            return ""
        less = "Without it" if share > 0.85 else f"With about {10 * np.ceil(10 * share):.0f}% less"
        return f"{less}, a replay of this one fall stays in range."

    def _correction(self, low: int) -> str:
        link = self._blamed(low, ~self.fall.terms.for_food)
        return sentences(self._bolus(low, link), self._less(low, link), self.insulin(low, link))

    def _meal(self, low: int) -> str:
        link = self._blamed(low, self.fall.terms.for_food)
        usual = self._usual_dose(self.fall.boluses.entry[link])
        return sentences(
            self._bolus(low, link), usual, self._less(low, link), self.insulin(low, link)
        )

    def _usual_dose(self, entry: int) -> str:
        log = self.log
        if not log.with_meal[entry]:
            return "It looks more like a dose for unlogged food than a correction."
        if isnan(log.stated_grams[entry] + log.boluses.stated[entry]) or log.with_meal.sum() < 10:
            return ""
        usual, meal = log.grams[entry] / log.ratio, f"{log.grams[entry]:.0f} g"
        split = log.shared[entry] > log.boluses.amount[entry] + LEAST_ACTED
        whole = f"In all, {meal} got {log.shared[entry]:.1f} U." if split else ""
        if log.shared[entry] > 1.1 * usual:
            return sentences(whole, f"The usual dose for {meal} is {usual:.1f} U.")
        return sentences(
            whole,
            "That is no more than usual, so the meal may have been smaller or slower than counted, "
            "or the usual dose too strong.",
        )

    def _basal(self, low: int) -> str:
        acting = {name: units[low] for name, units in self.fall.acting.items()}
        boluses = acting["meal_bolus"] + acting["other_bolus"]
        acted = [f"{acting['basal']:.1f} U of basal"] if self.fall.basal_logged[low] else []
        acted += (
            [f"{boluses:.1f} U from boluses"] if self.fall.active[self._links(low)].any() else []
        )
        return sentences(
            f"In the two hours before, {wording.listed(acted)} acted." if acted else "",
            "" if self.fall.basal_logged[low] else wording.NO_BASAL,
            self._basal_dose(low),
            self.fall_in_glucose(low),
            self.insulin(low),
        )

    def _basal_dose(self, low: int) -> str:
        doses, onset = self.injections, self.fall.events.onset[low]
        first, stop = np.searchsorted(doses.instant, [onset - DAY, onset])
        if stop > first and doses.stated[stop - 1] > 0:
            first = int(np.searchsorted(doses.instant, doses.instant[stop - 1] - SAME_DAY))
            told = [
                f"{doses.amount[n]:g} U at {time_of_day(doses.clock[n])}"
                for n in range(first, stop)
            ]
            usual = median(doses.total(doses.instant - SAME_DAY, doses.instant + 1), 0)
            same = doses.amount[first:stop].sum() == usual
            beside = "as usual" if same else f"against a usual {usual:g} U"
            return f"Long-acting insulin was {wording.listed(told)}, {beside}."
        extra = self.fall.acted["basal"][low] - self.fall.usually_acted["basal"][low]
        text = f"Over six hours, basal was {extra:.1f} U more than usual."
        return text if extra >= 0.3 and self.fall.basal_logged[low] else ""

    def _automated(self, low: int) -> str:
        units, lately = self.fall.acted["automated"][low], self.fall.acting["automated"][low]
        return sentences(
            f"Of what the pump added by itself, {units:.1f} U acted in the six hours before, and "
            f"{lately:.1f} U in the last two.",
            self.insulin(low),
        )
