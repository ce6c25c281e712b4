"""Splitting the fall before each low into the effects of what was logged, by the person's twin."""

from typing import NamedTuple, Self

import numpy as np

from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.terms import Terms, basal_assumed, has_pump
from glycause.analyses.lows.shape import BEFORE, WINDOW
from glycause.arrays import Booleans, Floats, Integers
from glycause.record import Record
from glycause.timeline.action import carbs_absorbed
from glycause.timeline.days import is_logged
from glycause.timeline.entries import Entries
from glycause.timeline.meals import SAME_SITTING, SMALLEST_MEAL, USUAL_MEAL
from glycause.twin.equations import insulin_acting
from glycause.twin.observed import PER_DAY, STEP, TICKS

INPUTS = ("meal_bolus", "other_bolus", "automated", "basal", "carbs", "activity")
LATELY, RECENT = 2 * 60, 4 * 60
"""Minutes before a low: in which insulin was driving it, and for which the log must speak."""
FEWEST_ENTRIES = 2
"""One entry in a day is an occasional note, not a log, unless a pump made it."""
FEWEST_DAYS = 3
"""Without a low, before anything is called usual."""
LARGEST_DRIFT, STEEPEST_DRIFT = 120, 100
"""mg/dL that basal insulin is believed to take off at most: in six hours, and in one."""
LEAST_ACTED = 0.05
"""A bolus of which a smaller share had acted is no evidence."""
SPENT = 5 * 60
"""Minutes after which a bolus is not blamed, however slow the twin takes its action to be."""
UNSPLIT = {
    "premixed": "premixed insulin",
    "other_insulin": "insulin of unstated kind",
    "iv_bolus": "intravenous insulin",
}
"""Doses whose action is not known, so that the boluses around them are not the whole story. Of
several, the last kind is named."""


class Links(NamedTuple):
    """A row for each entry in the six hours before each low."""

    low: Integers
    entry: Integers
    share: Floats
    effect: Floats
    """How much of the entry had acted by the onset, and the mg/dL that this had brought."""


class Fall(NamedTuple):
    """The six hours before each of a person's lows. Arrays have a row per low."""

    events: Events
    terms: Terms
    boluses: Links
    carbs: Links
    effect: dict[str, Floats]
    usual_effect: dict[str, Floats]
    """mg/dL, for the `change` and each of `INPUTS`. What is usual is NaN with too few days."""
    acted: dict[str, Floats]
    usually_acted: dict[str, Floats]
    acting: dict[str, Floats]
    """Units of each kind of insulin. The last are those of `LATELY` alone."""
    last_hour: Floats
    """The mg/dL by which glucose fell in it."""
    boluses_logged: Booleans
    carbs_logged: Booleans
    basal_logged: Booleans

    @classmethod
    def of(cls, terms: Terms, events: Events) -> Self:
        log, seen, onset = terms.log, terms.twin.seen, events.onset
        begun = np.searchsorted(onset - WINDOW - 60, seen.instant)
        calm = begun == np.searchsorted(onset + events.minutes + WINDOW, seen.instant)
        ordinary = calm & seen.trusted
        unknown = 0 if ordinary.sum() >= FEWEST_DAYS * PER_DAY else np.nan

        def totals(flows: dict[str, Floats], minutes: int = WINDOW) -> dict[str, Floats]:
            return {name: terms.total(flows[name], onset - minutes, onset) for name in flows}

        def usual(flows: dict[str, Floats]) -> dict[str, Floats]:
            means = totals({name: terms.usual(flows[name], ordinary) for name in flows})
            return {name: means[name] + unknown for name in means}

        flows = {name: terms.flows[name] for name in INPUTS}
        timeline = terms.twin.timeline
        person, now = timeline.person, terms.glucose(onset)
        unsplit = np.isin(range(len(onset)), list(unsplit_doses(person, onset)))
        fewest = 1 if has_pump(person) else FEWEST_ENTRIES
        return cls(
            events=events,
            terms=terms,
            boluses=_boluses(terms, onset),
            carbs=_carbs(terms, onset),
            effect={"change": now - terms.glucose(onset - WINDOW)} | totals(flows),
            usual_effect=usual({"change": seen.change} | flows),
            acted=totals(terms.acting),
            usually_acted=usual(terms.acting),
            acting=totals(terms.acting, LATELY),
            last_hour=terms.glucose(onset - 60) - now,
            boluses_logged=_covers(log.boluses, events, fewest) & ~unsplit,
            carbs_logged=_covers(log.carbs, events, FEWEST_ENTRIES),
            basal_logged=seen.basal_logged & ~basal_assumed(timeline, onset[:, None] + BEFORE),
        )

    @property
    def lowering(self) -> dict[str, Floats]:
        """The mg/dL of `acting`, by the person's usual factor."""
        factor = self.terms.twin.seen.usual_factor
        return {name: units * factor for name, units in self.acting.items()}

    @property
    def dose_missing(self) -> Booleans:
        """Where glucose plunged on little or no logged insulin, as with a gap in the log."""
        unexplained = self.effect["change"] - sum(self.effect[name] for name in INPUTS)
        bolused = np.isin(np.arange(len(unexplained)), self.boluses.low)
        lowered = sum(self.lowering.values()) - self.lowering["basal"]
        trace = self.terms.glucose(self.events.onset[:, None] - np.arange(0.0, 181, 15))
        steepest = np.fmax.reduce(trace[:, 4:] - trace[:, :-4], axis=1)
        plunged = (steepest > STEEPEST_DRIFT) & (lowered < steepest / 4)
        return np.asarray(
            plunged | ~bolused & (np.maximum(unexplained, self.effect["change"]) < -LARGEST_DRIFT)
        )

    @property
    def overcorrected(self) -> Booleans:
        """Whether the `RECENT` corrections were enough for the whole fall, by the usual factor."""
        trace = self.terms.glucose(self.events.onset[:, None] - np.arange(0.0, RECENT + 1, 15))
        effect = self.given(~self.terms.for_food, RECENT) * self.terms.twin.seen.usual_factor
        return np.asarray(effect >= np.fmax.reduce(trace, axis=1) - trace[:, 0])

    def given(self, chosen: Booleans, minutes: int) -> Floats:
        """The units of some of the log's boluses in so many minutes before."""
        boluses, onset = self.terms.log.boluses, self.events.onset
        return boluses._replace(amount=boluses.amount * chosen).total(onset - minutes, onset)

    def had(self, chosen: Booleans) -> Booleans:
        """Whether any of some of the log's boluses was acting."""
        links = self.boluses
        return np.isin(np.arange(len(self.last_hour)), links.low[chosen[links.entry] & self.active])

    @property
    def active(self) -> Booleans:
        """For each of `boluses`, whether it had begun to act, and was not yet `SPENT`."""
        boluses, links = self.terms.log.boluses, self.boluses
        ended = (boluses.instant + boluses.minutes)[links.entry]
        return (links.share >= LEAST_ACTED) & (self.events.onset[links.low] - ended <= SPENT)

    @property
    def excess(self) -> Floats:
        """For each of `boluses`, the units beyond what the person's own habits would give."""
        log, entry, factor = self.terms.log, self.boluses.entry, self.terms.twin.seen.usual_factor
        correcting = np.nan_to_num(self.terms.glucose_at_bolus[entry] - 115) / factor
        called_for = log.grams[entry] / log.ratio + correcting / 2
        shared = np.maximum(log.shared, log.boluses.amount)[entry]
        return np.asarray(log.boluses.amount[entry] * (1 - called_for / shared))


def unsplit_doses(person: Record, onset: Floats) -> dict[int, tuple[str, float, float]]:
    """For lows after a dose of `UNSPLIT`: its signal, its units (or NaN) and its clock time."""
    found = {}
    for signal in filter(person.signals.__contains__, UNSPLIT):
        doses = Entries.of(person.track(signal), 0.0)
        for low, dose in zip(*doses.between(onset - WINDOW, onset), strict=True):
            found[int(low)] = (signal, doses.stated[dose], doses.clock[dose])
    return found


def last_meals(person: Record, onset: Floats) -> dict[int, tuple[float, float]]:
    """For lows within `LATELY` of a full meal: its grams (or NaN) and its clock time."""
    carbs = Entries.of(person.track("carbs"), USUAL_MEAL)
    return {
        int(low): (carbs.stated[meal], carbs.clock[meal])
        for low, meal in zip(*carbs.between(onset - LATELY, onset - SAME_SITTING), strict=True)
        if carbs.amount[meal] >= 3 * SMALLEST_MEAL
    }


def _boluses(terms: Terms, onset: Floats) -> Links:
    """An extended bolus is taken as four equal parts."""
    twin, boluses, steps = terms.twin, terms.log.boluses, WINDOW // STEP
    low, entry = boluses.between(onset - WINDOW, onset)
    given, amount = boluses.instant[entry], boluses.amount[entry]
    acted = np.append(0, insulin_acting(np.eye(1, steps * TICKS)[0], twin.draws[:1]).cumsum())
    ages = (onset[low] - given)[:, None] - boluses.minutes[entry, None] * (np.arange(4) + 0.5) / 4
    share = np.interp(ages, STEP * np.arange(steps + 1), acted).mean(axis=1)
    strength = terms.total(twin.body.strength, given, onset[low]) * STEP / (onset[low] - given)
    return Links(low, entry, share, -amount * share * strength)


def _carbs(terms: Terms, onset: Floats) -> Links:
    carbs, twin = terms.log.carbs, terms.twin
    low, entry = carbs.between(onset - WINDOW, onset)
    share = carbs_absorbed(onset[low] - carbs.instant[entry])
    per_gram = twin.per_gram[twin.seen.slot[terms.step_at(carbs.instant[entry])]]
    return Links(low, entry, share, carbs.amount[entry] * share * per_gram)


def _covers(entries: Entries, events: Events, fewest: int) -> Booleans:
    """Whether the log speaks for the hours before each low, so that no entry means none taken."""
    days = is_logged(entries.track(), events.clock[:, None] - [0, RECENT], fewest).all(axis=1)
    first, stop = (np.searchsorted(entries.instant, events.onset - back) for back in (RECENT, 0))
    return np.asarray(days | (stop > first))
