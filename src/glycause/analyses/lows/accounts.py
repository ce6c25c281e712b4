"""What the log shows before each low, in sentences."""

from math import isnan

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.excursions import wording
from glycause.analyses.excursions.automation import BEARS
from glycause.analyses.excursions.wording import sentences, time_of_day
from glycause.analyses.lows import causes
from glycause.analyses.lows.effects import (
    LATELY,
    LEAST_ACTED,
    Fall,
)
from glycause.analyses.lows.shape import BEFORE, WINDOW
from glycause.arrays import Booleans
from glycause.record import Record
from glycause.timeline.action import insulin_acted
from glycause.timeline.entries import Entries
from glycause.timeline.meals import Log

LEVEL = 5
"""mg/dL."""
LEAST_EXTRA = 0.3
"""Units."""


class Accounts:
    """Sentences about what was logged before each of one person's lows."""

    def __init__(self, person: Record, fall: Fall) -> None:
        self.fall, self.unit, self.log = fall, person.unit, fall.terms.log
        self.automatic = Entries.of(person.track("auto_bolus"), 0.0)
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
        last = last_bolus(self.log, self.fall.events.onset[low])
        return last or "No bolus is logged in the 12 hours before."

    def fall_in_glucose(self, low: int) -> str:
        """From the last peak since any earlier low, or else over all six hours."""
        events, usual = self.fall.events, self.fall.usual_effect["change"][low]
        ended = events.onset[low - 1] + events.minutes[low - 1] if low else -np.inf
        instants = events.onset[low] + BEFORE
        trace = np.nan_to_num(self.fall.terms.glucose(instants)) * (instants >= ended)
        if trace.max() < LOW + LEVEL:
            return ""
        top = np.flatnonzero(trace > trace.max() - LEVEL)[-1]
        then = time_of_day(events.clock[low] + BEFORE[top])
        text = f"Glucose fell from {self.unit.text(trace[top])} at {then}"
        if top > 2 or isnan(usual):
            return f"{text}."
        moves = f"{'falls' if usual < 0 else 'rises'} by {self.unit.text(abs(usual))}"
        moves = moves if abs(usual) >= LEVEL else "stays level"
        return f"{text}; on days with no low it {moves} in those hours."

    def background(self, low: int) -> str:
        """Its automatic boluses, and basal insulin beyond the usual."""
        fall, onset = self.fall, self.fall.events.onset[low : low + 1]
        units, usual = (
            self.automatic.total(onset - BEARS, onset)[0],
            fall.usually_acted["basal"][low],
        )
        extra = fall.acted["basal"][low] - usual
        raised = extra >= max(LEAST_EXTRA, usual / 10) and fall.basal_logged[low]
        return sentences(
            f"Automatic boluses came to {wording.units(units)} in four hours." if units else "",
            f"Over six hours, basal was {extra:.1f} U more than usual." if raised else "",
        )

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
            meal = "with no meal logged"
        level = "" if isnan(glucose) else f", at {self.unit.text(glucose)}"
        acted = (
            f"{self.fall.boluses.share[link]:.0%} of it"
            if isnan(units)
            else f"{self.acted[link]:.1f} U"
        )
        rest = ", with most still to come" * bool(self.fall.boluses.share[link] < 0.5)
        return sentences(
            f"{wording.units(units)} at {time_of_day(log.boluses.clock[entry])} {meal}{level}; "
            f"{acted} had acted by {time_of_day(self.fall.events.clock[low])}{rest}.",
            "That was taken in a low, which should be treated first." * bool(glucose < LOW),
        )

    def _correction(self, low: int) -> str:
        link = self._blamed(low, ~self.fall.terms.for_food)
        return sentences(self._bolus(low, link), self.insulin(low, link))

    def _meal(self, low: int) -> str:
        link = self._blamed(low, self.fall.terms.for_food)
        usual = self._usual_dose(self.fall.boluses.entry[link])
        return sentences(self._bolus(low, link), usual, self.insulin(low, link))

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
            "The dose is no more than usual, so the meal may have been smaller or slower than "
            "counted, or the usual dose too strong.",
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
            self.fall_in_glucose(low),
            self.insulin(low),
        )

    def _automated(self, low: int) -> str:
        units, lately = self.fall.acted["automated"][low], self.fall.acting["automated"][low]
        return sentences(
            f"Of what the pump added by itself, {units:.1f} U acted in the six hours before, and "
            f"{lately:.1f} U in the last two.",
            self.insulin(low),
        )


def last_bolus(log: Log, onset: float) -> str:
    first, stop = np.searchsorted(log.boluses.instant, [onset - 2 * WINDOW, onset])
    return f"The last bolus was {wording.doses(log, [stop - 1])}." if stop > first else ""
