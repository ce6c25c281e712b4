"""The times, doses and readings of one high, in words."""

from dataclasses import dataclass, field
from math import isnan

import numpy as np

from glycause.analyses.excursions import wording
from glycause.analyses.excursions.doses import NONE
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.terms import Terms, at_ticks
from glycause.analyses.excursions.wording import dose_of
from glycause.analyses.highs.logged import Logged
from glycause.analyses.highs.rises import Rises
from glycause.timeline import Timeline

LONG_GAP = 30
"""Minutes without readings that hide when a rise began."""
DRIFT = 180
"""Minutes over which a slow rise is described."""


@dataclass(frozen=True)
class Card:
    """One high, the `index`-th of its person's, and the phrases that its evidence is made of."""

    timeline: Timeline
    terms: Terms | None
    events: Events
    rises: Rises
    logged: Logged
    index: int
    named: set[int] = field(default_factory=set, init=False)
    """The boluses that the card has told of so far."""

    def rise(self) -> str:
        high, rises = self.index, self.rises
        start, base = rises.start[high], rises.base[high]
        if isnan(base) or rises.unread[high] >= LONG_GAP:
            before = "" if isnan(base) else f" from {self.number(base)} at {self.time(start)}"
            return f"Glucose rose{before} to {self.peak()}, with a gap in the readings."
        if rises.brisk[high]:
            since = f"{self.time(start)}, from {self.number(base)}"
            return f"Glucose began to rise at {since}, and reached {self.peak()}."
        ticks = self.events.onset[high] - np.arange(0.0, DRIFT + 1, self.timeline.step)
        glucose = at_ticks(self.timeline, self.timeline.glucose, ticks)
        since = f"{self.number(np.nanmin(glucose))} at {self.time(ticks[np.nanargmin(glucose)])}"
        return f"Glucose crept up from {since} to {self.peak()}."

    def peak(self) -> str:
        peak, top = self.rises.peak[self.index], self.rises.top[self.index]
        return f"{self.with_unit(peak)} by {self.time(top)}"

    def meal(self, meal: int) -> str:
        carbs = self.timeline.log.carbs
        return f"{wording.grams(carbs.stated[meal])} at {self.time(carbs.instant[meal])}"

    def meals(self, meals: list[int]) -> str:
        return wording.listed([self.meal(meal) for meal in meals])

    def logged_meal(self) -> str:
        meal = self.logged.meal[self.index]
        return "" if meal == NONE else f"{self.meal(meal)} was logged."

    def dose(self, bolus: int) -> str:
        log = self.timeline.log
        dose = dose_of(log, bolus)
        self.named.update(range(dose.start, dose.stop))
        amount = wording.units(log.boluses.stated[dose].sum())
        meal = wording.meal_of(log, bolus)
        return f"{amount} for {meal}" if meal and log.with_meal[bolus] else amount

    def doses(self, boluses: list[int], with_meals: bool = True) -> str:
        self.named.update(boluses)
        return wording.doses(self.timeline.log, boluses, with_meals)

    def bolus(self, bolus: int) -> str:
        return f"{self.dose(bolus)} at {self.time(self.timeline.log.boluses.instant[bolus])}"

    def entries_since(self, instant: float) -> tuple[list[int], list[int]]:
        """The meals and the boluses from an instant to the onset."""
        log, span = self.timeline.log, np.array([[instant], [self.events.onset[self.index]]])
        return log.carbs.between(*span)[1].tolist(), log.boluses.between(*span)[1].tolist()

    def glucose_at(self, instant: float) -> float:
        return float(at_ticks(self.timeline, self.timeline.glucose, np.array([instant]))[0])

    def reading(self, instant: float) -> str:
        return f"{self.with_unit(self.glucose_at(instant))} at {self.time(instant)}"

    def time(self, instant: float) -> str:
        return wording.time_of_day(
            instant + self.events.clock[self.index] - self.events.onset[self.index]
        )

    def with_unit(self, glucose: float) -> str:
        return wording.level(glucose, self.timeline.person.unit)

    def number(self, glucose: float) -> str:
        return self.timeline.person.unit.number(glucose)
