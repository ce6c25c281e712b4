"""The settings under review, and the insulin that each of them decided."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.meals.listing import MEALTIMES, list_meals, unstated
from glycause.arrays import Booleans, Floats
from glycause.record import Record
from glycause.record.track import DAY
from glycause.timeline.entries import median
from glycause.timeline.insulin import is_automated
from glycause.timeline.meals import SMALLEST_MEAL, WITH_MEAL
from glycause.timeline.nights import Hours
from glycause.twin import Twin
from glycause.twin.equations import NEED, NEED_BY_CLOCK, RESTING, by_clock
from glycause.twin.observed import PER_DAY, PER_HOUR, TICKS

BASAL, CARB_RATIO, CORRECTION_FACTOR = "basal", "carb_ratio", "correction_factor"
UNCORRECTED, CORRECTED = 140, 160
"""mg/dL. Under the first, a meal's bolus is all for the food. From the second, a bolus with no
food is a correction."""


class Setting(NamedTuple):
    kind: str
    hours: Hours
    name: str

    def holds(self, clock: Floats) -> Booleans:
        hour = clock % DAY / 60
        return np.asarray((self.hours.first <= hour) & (hour < self.hours.stop))

    def insulin(self, factor: float) -> float:
        """What a factor on the setting multiplies its insulin by. It is its own inverse."""
        return factor if self.kind == BASAL else 1 / factor


BLOCK = 3
"""Hours of basal. A low rules out a rise in the blocks before it, so long ones seldom rise."""
SETTINGS = (
    *(Setting(BASAL, Hours(h, h + BLOCK), f"basal from {h:02}:00") for h in range(0, 24, BLOCK)),
    *(Setting(CARB_RATIO, hours, f"{meal} carb ratio") for meal, hours in MEALTIMES.items()),
    Setting(CORRECTION_FACTOR, Hours(0, 24), "correction factor"),
)
LONG_ACTING = Setting(BASAL, Hours(0, 24), "long-acting insulin")
ALL_BASAL = LONG_ACTING._replace(name="basal")


@dataclass(frozen=True, eq=False)
class Regimen:
    """A twin's last `days`. Series cover all of its steps or ticks."""

    twin: Twin
    days: int

    @property
    def person(self) -> Record:
        return self.twin.timeline.person

    @cached_property
    def recent(self) -> Booleans:
        instant = self.twin.seen.instant
        return np.asarray(instant > instant[-1] - self.days * DAY)

    @cached_property
    def first(self) -> int:
        return int(self.recent.argmax())

    @cached_property
    def automated(self) -> bool:
        return is_automated(self.person)

    @cached_property
    def rates_known(self) -> bool:
        """Whether what a pump gave on its own is in the record for most of these days."""
        pumped = self.twin.timeline.pumped[self.first * TICKS :]
        known = np.isnan(pumped).mean() < 0.25 and np.nansum(pumped) > 0
        return "basal_rate" in self.person.signals and bool(known)

    @cached_property
    def target(self) -> float:
        """mg/dL: the programmed target, unless that is lower than the twin's resting level."""
        ends = [self.person.track(end).value for end in ("target_low", "target_high")]
        return max(RESTING, float(np.mean([median(each, RESTING) for each in ends])))

    @cached_property
    def basal(self) -> Floats:
        """U in each tick on a usual day. An automated pump has none, so the need stands in."""
        seen = self.twin.seen
        if self.automated:
            usual = by_clock(self.twin.posterior.parameters, NEED, NEED_BY_CLOCK) / PER_HOUR
        else:
            given, slot = self.delivered[self.recent], seen.slot[self.recent]
            usual = np.array([median(given[slot == each], 0) for each in range(PER_DAY)])
        return np.repeat(usual[seen.slot] / TICKS, TICKS)

    @cached_property
    def delivered(self) -> Floats:
        """U of basal insulin in each step."""
        ticks = self.twin.timeline.insulin.basal[: len(self.twin.seen.insulin)]
        return np.asarray(ticks.reshape(-1, TICKS).sum(axis=1))

    @cached_property
    def eaten(self) -> pl.DataFrame:
        """The rows of `list_meals` from the day before the first on, each with its `step`."""
        instants = self.twin.seen.instant
        meals = list_meals(self.twin.timeline, self.twin)
        meals = meals.filter(pl.col("instant").is_between(instants[self.first] - DAY, instants[-1]))
        steps = np.searchsorted(instants, meals["instant"].to_numpy(), "right") - 1
        return meals.with_columns(step=steps.clip(min=0))

    @cached_property
    def sitting_clock(self) -> Floats:
        seen = self.twin.seen
        return seen.sittings.instant + (seen.clock - seen.instant)[seen.ticks // TICKS]

    @cached_property
    def before(self) -> Floats:
        """mg/dL at each sitting."""
        return self.twin.seen.glucose[self.twin.seen.ticks // TICKS]

    def meals(self, setting: Setting) -> Booleans:
        """Which sittings are recent meals in its hours, with stated grams and a bolus."""
        seen, log = self.twin.seen, self.twin.timeline.log
        instant, grams, units = seen.sittings
        near = instant - WITH_MEAL, instant + WITH_MEAL
        vague = unstated(log.carbs, *near) | unstated(log.boluses, *near)
        dosed = (grams >= SMALLEST_MEAL) & (units > 0) & ~vague
        recent = self.recent[seen.ticks // TICKS]
        return np.asarray(dosed & recent & setting.holds(self.sitting_clock))

    def ratio(self, setting: Setting) -> float:
        """The grams that were covered with each unit in its hours, or NaN."""
        _, grams, units = self.twin.seen.sittings
        meals = self.meals(setting)
        plain = meals & (self.before <= max(UNCORRECTED, median(self.before[meals], 0)))
        return median(grams[plain] / units[plain], np.nan)

    @cached_property
    def for_food(self) -> Floats:
        """U at each sitting: a meal's bolus, less what it seems to hold for high glucose."""
        seen = self.twin.seen
        _, grams, units = seen.sittings
        most = 2 * np.maximum(self.before - RESTING, 0) / seen.usual_factor
        own = np.zeros(len(units))
        for setting in (each for each in SETTINGS if each.kind == CARB_RATIO):
            at = self.meals(setting)
            own[at] = units[at] - (units[at] - grams[at] / self.ratio(setting)).clip(0, most[at])
        return own

    @cached_property
    def corrections(self) -> Booleans:
        """Which sittings are recent boluses for high glucose alone."""
        seen = self.twin.seen
        alone = (seen.sittings.grams == 0) & (self.before >= CORRECTED)
        return np.asarray(alone & self.recent[seen.ticks // TICKS])

    def at_sittings(self, setting: Setting) -> Floats:
        """The U at each sitting that a carb ratio or the correction factor decided."""
        if setting.kind == CARB_RATIO:
            return self.for_food * self.meals(setting)
        units = self.twin.seen.sittings.units
        return np.where(self.for_food > 0, units - self.for_food, units * self.corrections)

    def on_ticks(self, units: Floats) -> Floats:
        """From U at each sitting to U in each tick."""
        seen = self.twin.seen
        return np.bincount(seen.ticks, units, len(seen.insulin)).astype(np.float64)

    def decided_by(self, setting: Setting) -> Floats:
        """U in each tick."""
        if setting.kind != BASAL:
            return self.on_ticks(self.at_sittings(setting))
        return self.basal * np.repeat(setting.holds(self.twin.seen.clock), TICKS)
