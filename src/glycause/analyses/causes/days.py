"""The default method for circumstances: days with one, beside nearby days without it.

Insulin is not held fixed, because doses answer glucose and would hide most of a true effect. The
twin accounts for them instead: `insulin_need` is the change in glucose that its food and insulin
leave unexplained, with the logged grams held fixed.
"""

import numpy as np
import polars as pl

from glycause.analyses.causes.accounting import InsulinNeed, insulin_need
from glycause.analyses.causes.circumstances import (
    CIRCUMSTANCES,
    Stretches,
    effort_of,
    is_weekend,
    mean_between,
)
from glycause.analyses.causes.exposures import CAUSES
from glycause.analyses.causes.result import FEWEST_DAYS, NEED, Answer, estimated
from glycause.analyses.causes.states import States
from glycause.analyses.consensus import HIGH, LOW
from glycause.arrays import Booleans, Floats
from glycause.engines.causal.calendar import Calendar
from glycause.engines.causal.regression import adjusted_effect
from glycause.record.track import DAY
from glycause.timeline.insulin import usual_by_clock
from glycause.twin import Twin

FEWEST_COMPARED = 20
"""Days with and without a circumstance. With fewer, each day's link to the last biases the fit."""
NEARBY = 14 * DAY
"""Days are compared within about this long, so that seasons and changes of dose drop out."""
FOOD_ERROR = 0.25
"""The share by which a twin may misjudge food. That passes for a need on days with more of it."""


class DayComparisons:
    """One person's outcomes, which all of their circumstances share."""

    def __init__(self, timeline: States, twin: Twin | None) -> None:
        self.timeline, states = timeline, timeline.glucose_states(LOW, HIGH)
        self.effects = {"glucose": timeline.glucose} | {e: states[e] for e in ("high", "low")}
        self.need = None if twin is None else insulin_need(twin, timeline)

    def ask(self, cause: str) -> Answer:
        label, events, data = CAUSES[cause]
        stretches = CIRCUMSTANCES[cause].stretches(self.timeline)
        known = ~np.isnan(stretches.present + self._during(stretches, self.timeline.glucose))
        known &= self.timeline.counts(stretches.start)
        stretches = Stretches(*(column[known] for column in stretches))
        if not known.any():
            return Answer.none(label, f"No whole day has {data}.")
        if (count := len(stretches.start)) < FEWEST_COMPARED:
            return Answer.none(
                label, f"{FEWEST_COMPARED} days with {data} are needed, not {count}."
            )
        if (count := int(stretches.present.sum())) < FEWEST_DAYS:
            return Answer.none(label, f"{FEWEST_DAYS} {events} are needed, not {count}.")

        context, rows, reasons = self._context(cause, stretches), [], []
        for effect, values in self.effects.items():
            days = FEWEST_DAYS if effect == "glucose" else self._days_with(stretches, values > 0.5)
            if days < FEWEST_DAYS:
                reasons.append(
                    (
                        f"{label} and {effect}s",
                        f"{FEWEST_DAYS} days with {effect}s are needed, not {days}.",
                    )
                )
            else:
                rows.append(self._compared(cause, effect, stretches, [values], context))
        if self.need is not None:
            rows.append(self._of_need(cause, stretches, self.need, context))
            if rows[-1].is_empty():
                reasons.append(
                    (f"{label} and the need for insulin", "Too few days have known doses.")
                )
        if rows[0].is_empty():
            return Answer.none(label, "Too few of the days around them differ, to compare with.")
        return Answer(pl.concat(rows), estimated([]), reasons)

    def _of_need(
        self, cause: str, stretches: Stretches, need: InsulinNeed, context: list[Floats]
    ) -> pl.DataFrame:
        food = self._compared(cause, NEED, stretches, [need.food], context)
        doubt = FOOD_ERROR * float(food["size"].sum())
        grams = self._during(stretches, np.nan_to_num(self.timeline.entries("carbs")[1]))
        row = self._compared(cause, NEED, stretches, [need.by_twin, need.by_log], [*context, grams])
        return row.with_columns((pl.col("error") ** 2 + doubt**2).sqrt())

    def _compared(
        self,
        cause: str,
        effect: str,
        stretches: Stretches,
        readings: list[Floats],
        context: list[Floats],
    ) -> pl.DataFrame:
        """The row for an effect, from one reading of it or two. It has none if too few days do."""
        clock, step = self.timeline.clock, self.timeline.step
        outcomes = np.array(
            [self._during(stretches, x - usual_by_clock(x, clock, step)) for x in readings]
        )
        present = stretches.present[~np.isnan(outcomes[0])]
        rarer = min(present.sum(), (1 - present).sum())
        if len(present) < FEWEST_COMPARED or rarer < FEWEST_DAYS or np.nanstd(outcomes) < 1e-9:
            return estimated([])
        estimate = adjusted_effect(
            stretches.present, outcomes, np.array(context), _calendar(stretches.start)
        )
        if estimate is None:
            return estimated([])
        size, error, freedom = estimate
        row = {"cause": cause, "effect": effect, "from_minutes": 0, "events": int(present.sum())}
        row |= {"to_minutes": 60 * CIRCUMSTANCES[cause].hours, "freedom": freedom[0]}
        row |= {
            "size": size[0],
            "error": error[0],
            "check_size": size[-1],
            "check_error": error[-1],
        }
        return estimated([row], self.timeline.person.person)

    def _context(self, cause: str, stretches: Stretches) -> list[Floats]:
        """Glucose the day before, whether it is the weekend, and the same day's exercise."""
        timeline, since = self.timeline, stretches.since
        columns = [mean_between(timeline, timeline.glucose, since - DAY, since)]
        if cause != "weekend":
            columns.append(self._during(stretches, is_weekend(timeline.clock)))
        if cause == "exercise_yesterday":
            columns.append(self._during(stretches, effort_of(timeline)))
        return [
            np.nan_to_num(x, nan=float(np.nanmean(x))) for x in columns if not np.isnan(x).all()
        ]

    def _during(self, stretches: Stretches, values: Floats) -> Floats:
        return mean_between(self.timeline, values, stretches.start, stretches.stop)

    def _days_with(self, stretches: Stretches, state: Booleans) -> int:
        return int((self._during(stretches, state.astype(np.float64)) > 0).sum())


def _calendar(starts: Floats) -> Calendar:
    """Each stretch is a block of its own, in one of some equal periods of about `NEARBY`."""
    span, nobody = np.ptp(starts) + 1, np.zeros(len(starts), np.int64)
    period = (starts - starts[0]) / span * max(round(span / NEARBY), 1)
    return Calendar(nobody, period.astype(np.int64), np.arange(len(starts)), nobody)
