"""A twin's account of the trace: the mg/dL that each kind of dose, food and effort brought."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glycause.analyses.consensus import HIGH
from glycause.analyses.excursions.doses import FEWEST_MEALS, usual_dose, usually_around
from glycause.arrays import Booleans, Floats, Integers
from glycause.record import Record
from glycause.record.track import DAY
from glycause.timeline import Timeline
from glycause.timeline.entries import median
from glycause.timeline.insulin import is_automated, usual_by_clock
from glycause.timeline.meals import SMALLEST_MEAL, WITH_MEAL, Log, read_log
from glycause.timeline.nights import BETWEEN_MEALS
from glycause.twin import Twin, twins_of
from glycause.twin.equations import AFTER_EFFECT, insulin_acting, prior
from glycause.twin.food import CURVES
from glycause.twin.habits import LOGGED, TREATING, Occasions
from glycause.twin.model import MOST_KEPT, lacking
from glycause.twin.moves import UNLOGGED_TICK
from glycause.twin.observed import PER_DAY, STEP, TICK, TICKS, lately, observe
from glycause.twin.pulses import laid
from glycause.twin.sampler import KEPT, sample

FOODS = ("on time", "for a low", "dosed late", "corrected", "after a dose", "undosed")
"""Food, by the first of these that fits its start."""
ON_TIME, LATE, LINGERS = 15, 100, 180
"""Minutes from the start of food: to a timely bolus, to a late one, and back to an earlier one."""
CORRECTS_ABOVE = 150
"""mg/dL. Under this, a bolus by day was for food if it has the size, or the day has none logged."""
WHOLE_MEAL = 0.6
"""On such a day, so was any with this share of a usual meal's dose, at a usual time."""
NOTHING_TO_CORRECT = 100
"""mg/dL."""
SELDOM = 0.25
"""With food beside a smaller share of the boluses, no day's food counts as logged."""
FEWEST_HOURS = 4
"""Of readings with the doses known, for a twin that rests on its priors."""


def twin_for(person: Record, record: Record) -> Twin | None:
    """That of one of a record's people, if they log boluses. With too few days, a typical one.

    Other analyses of a small record share its twins. Of a large one, only this person is fitted.
    """
    fitted = record if record.people.height <= MOST_KEPT else person
    twin = list(twins_of(fitted))[fitted.people["person"].to_list().index(person.person)]
    return twin if isinstance(twin, Twin) else _typical(person)


def _typical(person: Record) -> Twin | None:
    if "bolus" not in person.signals or not len(person.track("glucose")):
        return None
    timeline = Timeline(person, TICK)
    known = timeline.insulin.boluses_known & ~np.isnan(timeline.glucose)
    if known.sum() * TICK < FEWEST_HOURS * 60 or not timeline.insulin.bolus[known].any():
        return None
    seen = observe(timeline)
    beliefs, occasions = prior(seen), Occasions.of(seen)
    return Twin(timeline, seen, occasions, beliefs, sample(seen, occasions, beliefs, seed=0))


def has_pump(person: Record) -> bool:
    """A pump notes every bolus, whereas a pen's log may lack any of them."""
    therapy = person.fact("therapy")
    return therapy in ("pump", "automated") if therapy else "basal_rate" in person.signals


def at_ticks(timeline: Timeline, values: Floats | Booleans, instants: Floats) -> Floats:
    """The value of the step nearest to each instant; NaN outside the timeline."""
    tick = np.searchsorted(timeline.starts, instants - timeline.step / 2).clip(max=len(values) - 1)
    return np.where(np.abs(timeline.starts[tick] - instants) <= timeline.step, values[tick], np.nan)


def basal_assumed(timeline: Timeline, instants: Floats) -> Booleans:
    """Whether the log lacks basal insulin at a fifth or more of each row of instants."""
    assumed = at_ticks(timeline, timeline.insulin.assumed, instants) > 0
    return np.asarray(assumed.mean(axis=-1) >= 0.2)


@dataclass(frozen=True, eq=False)
class Terms:
    twin: Twin
    lows: Floats
    """Their onsets. Food taken in a low is its treatment, and not the meal of an earlier bolus."""

    @cached_property
    def personal(self) -> bool:
        """Whether the twin was fitted to enough days for its replays to be quoted."""
        return lacking(self.twin.timeline) is None

    @cached_property
    def log(self) -> Log:
        return read_log(self.twin.timeline.person, self.lows)

    @cached_property
    def glucose_at_bolus(self) -> Floats:
        return self.glucose(self.log.boluses.instant)

    @cached_property
    def for_food(self) -> Booleans:
        """For each bolus, whether it went with a meal: one that was logged, or that shows.

        One that was mostly for a high is a correction, whatever snack it also covered.
        """
        twin, seen, given = self.twin, self.twin.seen, self.log.boluses.instant
        grams = twin.posterior.sat.rise / twin.per_gram[seen.slot[seen.ticks // TICKS]]
        shows = ((grams >= SMALLEST_MEAL).mean(axis=0) >= 0.5) & (twin.occasions.kind != LOGGED)
        step, sitting = (
            self.step_at(given),
            np.searchsorted(seen.sittings.instant, given, "right") - 1,
        )
        log, level = self.log, self.glucose_at_bolus
        by_day = ~BETWEEN_MEALS.hold(log.boluses.clock)
        unlogged = ~seen.carbs_logged[step] | (log.with_meal.sum() + 1 < SELDOM * len(given))
        shown = np.append(shows, False)[sitting] & ~(level > np.where(by_day, HIGH, CORRECTS_ABOVE))
        meal_sized = log.shared >= median(log.shared[log.with_meal], np.inf) / 2
        likely = (unlogged | meal_sized) & (level < CORRECTS_ABOVE)
        mealtime = usually_around(log, log.boluses.clock) >= FEWEST_MEALS
        habitual = mealtime & (log.shared >= WHOLE_MEAL * usual_dose(log))
        likely = by_day & (likely | unlogged & habitual)
        corrects = (level - CORRECTS_ABOVE) / seen.usual_factor > log.grams / log.ratio
        return np.asarray(log.with_meal & ~corrects | shown | likely | (level < NOTHING_TO_CORRECT))

    @cached_property
    def given(self) -> dict[str, Floats]:
        """Units in each tick. What an automated pump adds to its usual rate is its own doing."""
        timeline, seen = self.twin.timeline, self.twin.seen
        insulin, count = timeline.insulin, len(seen.insulin)
        for_meals = self.log.boluses.track(self.for_food).totals(timeline.edges)
        for_meals, added = np.minimum(for_meals, insulin.bolus), insulin.automatic
        if is_automated(timeline.person):
            usual = usual_by_clock(insulin.pumped, timeline.clock, TICK)
            added = added + np.nan_to_num(insulin.pumped - usual).clip(min=0)
        chosen = {"meal_bolus": for_meals, "other_bolus": insulin.bolus - for_meals}
        given = {name: units[:count] for name, units in (chosen | {"automated": added}).items()}
        return given | {"basal": seen.insulin - sum(given.values())}

    @cached_property
    def acting(self) -> dict[str, Floats]:
        """The units of each kind that act in each step."""
        best, before = self.twin.draws[:1], self.twin.seen.daily_basal / PER_DAY / TICKS
        return {
            name: insulin_acting(units, best, before * (name == "basal"))[:, 0]
            for name, units in self.given.items()
        }

    @cached_property
    def flows(self) -> dict[str, Floats]:
        """mg/dL in each step. Basal insulin counts by how far it is from the body's need."""
        twin, body, seen = self.twin, self.twin.body, self.twin.seen
        rested = body.strength / (1 + np.exp(twin.draws[0, AFTER_EFFECT]) * seen.trained)
        flows = {name: -rested * units for name, units in self.acting.items()}
        flows["basal"] = flows["basal"] + body.needed
        flows["activity"] = body.exercise - (body.strength - rested) * body.acting
        logged = twin.occasions.kind == LOGGED
        flows["carbs"] = twin.usual_food(seen.ticks[logged], seen.sittings.grams[logged])
        return flows | {"drift": twin.posterior.drift[: len(rested)]} | self._foods()

    def _foods(self) -> dict[str, Floats]:
        """Each draw's meals are sorted into `FOODS`, so a doubtful one is shared among several."""
        twin, count = self.twin, len(self.twin.seen.glucose)
        sat, unlogged = twin.posterior.sat, twin.posterior.unlogged
        fed, found = sat.shape >= 0, unlogged.shape >= 0
        ticks = np.append(twin.eating_starts[fed], found.nonzero()[1] * TICKS + UNLOGGED_TICK)
        ticks = ticks.clip(max=count * TICKS - 1)
        curves = CURVES[np.append(sat.shape[fed], unlogged.shape[found]), ticks % TICKS]
        rises = np.append(sat.rise[fed], unlogged.rise[found]) / KEPT
        starts, boluses = twin.timeline.starts[: count * TICKS], self.log.boluses
        for_meals = boluses._replace(amount=boluses.amount * self.log.with_meal)
        fits = [
            boluses.total(starts - WITH_MEAL, starts + ON_TIME + 1) > 0,
            lately(twin.occasions.setting == TREATING, 2).repeat(TICKS),
            for_meals.total(starts, starts + LATE) > 0,
            boluses.total(starts, starts + LATE) > 0,
            boluses.total(starts - LINGERS, starts) > 0,
            np.ones(len(starts), bool),
        ]
        kind = np.argmax(fits, axis=0)[ticks]
        return {
            name: laid(curves[chosen], ticks[chosen] // TICKS, rises[None, chosen], count)[
                0, :count
            ]
            for name, chosen in zip(FOODS, kind == np.arange(len(FOODS))[:, None], strict=True)
        }

    def glucose(self, instants: Floats) -> Floats:
        return at_ticks(self.twin.timeline, self.twin.timeline.glucose, instants)

    def step_at(self, instants: Floats) -> Integers:
        return np.asarray(np.searchsorted(self.twin.seen.instant, instants, "right") - 1).clip(
            min=0
        )

    def total(self, flow: Floats | Booleans, since: Floats, until: Floats) -> Floats:
        """The sum of a value per step, from each instant to another."""
        starts = self.twin.seen.instant
        edges, so_far = np.append(starts, starts[-1] + STEP), np.append(0, flow.cumsum())
        return np.asarray(np.interp(until, edges, so_far) - np.interp(since, edges, so_far))

    def usual(self, flow: Floats, counted: Booleans) -> Floats:
        """For each step, the mean at its time of day over the `counted` steps."""
        return usual_by_clock(np.where(counted, flow, np.nan), self.twin.seen.clock % DAY, STEP)
