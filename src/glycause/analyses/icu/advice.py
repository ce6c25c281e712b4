"""The infusion rate to run next for each stay, with what to expect of it and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from glycause.analyses.icu import refusals
from glycause.analyses.icu.course import StayCourse, StayResult, course_table, with_times
from glycause.analyses.icu.dosing import NextReading, least_risk_rate, outlook
from glycause.analyses.icu.limits import TRICKLE, DosingCase, Limits
from glycause.analyses.icu.network import Knowledge, Model, infer, network_of
from glycause.analyses.icu.physiology import unit_effect, updated
from glycause.analyses.icu.stay import (
    LONGEST_INTERVAL,
    MEMORY,
    NO_INSULIN_UNDER,
    PAUSE,
    Situation,
    Stay,
)
from glycause.analyses.unread import low_text
from glycause.arrays import Floats
from glycause.engines import dbn
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Unit, unanswered
from glycause.record.cohort import quick
from glycause.record.record import Moment, as_datetime

TARGET = (140, 180)
"""mg/dL. Aiming at 81 to 108 instead raised mortality (NICE-SUGAR 2009)."""
MAX_RATE = 20.0
RESCUE_RECHECK, EARLY_RECHECK = 15, 30
"""Minutes: after a low; and near one, in a fast fall, on an untreated high, or while insulin
must not stay off."""
WORRYING = 0.05
"""A chance of a low that earns an early recheck."""
LEAST_CHANGE = 0.05
"""A share of the rate by which it is not worth changing."""
LEFT_BEHIND = timedelta(hours=2)
"""A reading that is this much older than another stay's last row is too old to dose by."""
QUESTION = "Infusion rate"
_AT_ONCE = 500
"""Situations that are filtered together, which bounds the memory."""


class Advice(NamedTuple):
    rate: float | None
    predicted: float | None
    lower: float | None
    upper: float | None
    p_low: float | None
    recheck_minutes: int
    reason: str


SCHEMA = pl.Schema(
    {
        "person": pl.String(),
        **dict.fromkeys(("rate", *NextReading._fields), pl.Float64()),
        "recheck_minutes": pl.Int64(),
        "reason": pl.String(),
        **dict.fromkeys(("time", "glucose", "current_rate"), pl.Float64()),
        **dict.fromkeys(("predicted_unchanged", "sensitivity", "measured"), pl.Float64()),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class InfusionAdvice(StayResult):
    """A row per stay. `rate` is in U/h, and is null where no advice can be given.

    `predicted`, `lower` and `upper` (90%) are for a reading `hours` after `time` at that rate,
    and `p_low` is the chance that it is under 70 mg/dL. `predicted_unchanged` is for
    `current_rate`, and `sensitivity` is the mg/dL that a unit removes at 150 mg/dL and 2 U/h.
    `measured` is the time of the latest reading, and `course` covers the last day.

    `recheck_minutes` is `hours` in minutes, but 15 after a low, 0 without advice, and 30 near a
    low, in a fast fall, on an untreated high or while insulin must not stay off.
    """

    hours: float

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The last row of a file may be in another batch than the stays that it leaves behind."""
        return super().join(parts)._without_stale()

    def _without_stale(self) -> Self:
        is_stale = pl.col("time").max() - pl.col("measured") >= LEFT_BEHIND
        stale = unanswered(
            NoAnswer(row["person"], QUESTION, _left_behind(row, self.unit))
            for row in self.table.filter(is_stale).drop_nulls("rate").iter_rows(named=True)
        )
        blank = dict.fromkeys(("rate", *NextReading._fields, "predicted_unchanged", "sensitivity"))
        withdrawn = stale.select("person", "reason", recheck_minutes=0, **blank)
        return replace(
            self,
            table=self.table.update(withdrawn, on="person", include_nulls=True),
            unanswered=pl.concat([self.unanswered, stale]),
        )


@dataclass(frozen=True)
class Policy:
    """What advice is to aim at, checked."""

    network: dbn.Network
    target: tuple[float, float]
    hours: float
    max_rate: float
    unit: Unit

    def __post_init__(self) -> None:
        check_target(self.target)
        if not 0.25 <= self.hours <= LONGEST_INTERVAL:
            raise InputError(
                f"hours is {self.hours:g}, but the next reading must be 0.25 to "
                f"{LONGEST_INTERVAL} hours away."
            )
        if not 0 < self.max_rate <= 50:
            raise InputError(f"max_rate is {self.max_rate:g}, but must be over 0, up to 50 U/h.")

    def knowledge(self, situations: Sequence[Situation]) -> Iterator[Knowledge]:
        waiting = iter(situations)
        while batch := list(islice(waiting, _AT_ONCE)):
            yield from infer(self.network, batch)

    def advise(self, situation: Situation, knowledge: Knowledge) -> Advice:
        """For a situation that `refusals.refusal` has let through."""
        case = DosingCase(situation, self.target, self.max_rate, self.unit)
        limits = Limits.of(case)
        best = self._best_rate(situation, knowledge) if limits.most.rate else 0.0
        rate, rule = limits.hold(best)
        expected = outlook(situation, knowledge, rate=rate, hours=self.hours)
        warning = "" if rate else refusals.staying_off(situation)
        reasons = (
            self._action(situation, rate, expected),
            self._earlier_low(situation),
            "Injected insulin has yet to act."
            if case.was_injected and rate < situation.rate
            else "",
            rule,
            _only_injections(situation),
            warning,
            refusals.lost_input(situation),
        )
        is_untreated = not rate and situation.lowest > self.target[1]
        recheck = round(60 * self.hours)
        if limits.is_urgent or warning or is_untreated or expected.p_low >= WORRYING:
            recheck = min(recheck, EARLY_RECHECK)
        if situation.is_low:
            recheck = RESCUE_RECHECK
        return Advice(round(rate, 2), *expected, recheck, " ".join(filter(None, reasons)))

    def _best_rate(self, situation: Situation, knowledge: Knowledge) -> float:
        best = least_risk_rate(
            situation, knowledge, band=self.target, hours=self.hours, most=self.max_rate + 0.1
        )
        current = situation.rate
        if abs(best - current) < max(LEAST_CHANGE * current, 0.1):
            return current
        return round(best, 1) if best >= min(TRICKLE, current or TRICKLE) else 0.0

    def _earlier_low(self, situation: Situation) -> str:
        low = situation.last_low
        if situation.is_low or not low or (age := situation.now - low.instant) > PAUSE:
            return ""
        ago = f"{age:.0f} minutes" if age < 120 else f"{age / 60:.0f} hours"
        level = low_text(situation.stay.record, low.value, self.unit)
        return f"There was a {'reading' if level == 'LO' else 'low'} of {level} {ago} ago."

    def _action(self, situation: Situation, rate: float, expected: NextReading) -> str:
        rate, current = round(rate, 2), round(situation.rate, 2)
        if not rate:
            action = "Stop insulin" if situation.rate else "Leave insulin off"
        elif not current:
            action = f"{'Resume' if situation.is_under_way else 'Start'} at {rate:g} U/h"
        elif rate == current:
            action = f"Stay at {rate:g} U/h"
        else:
            action = f"{'Raise' if rate > current else 'Lower'} from {current:g} to {rate:g} U/h"
        if situation.lowest < NO_INSULIN_UNDER:
            return f"{action}."
        now, then = self.unit.number(situation.latest), self.unit.text(expected.predicted)
        return f"{action}: glucose should go from {now} to about {then}."


@quick
def advise_infusion(
    record: Record,
    *,
    target: tuple[float, float] = TARGET,
    hours: float = 1,
    model: Model = None,
    max_rate: float = MAX_RATE,
    as_of: Moment | None = None,
) -> InfusionAdvice:
    """The intravenous insulin rate with the least expected risk, for each adult in intensive care.

    Parameters
    ----------
    record
        Glucose readings and `insulin_infusion`. Feeding (`dextrose`), other insulin, weight and
        the type of diabetes are used where they are known.
    target
        The band to stay in, in mg/dL.
    hours
        Until the next reading.
    model
        A network from `train_infusion_model`, or its file. The rules of safety hold for any.
    max_rate
        U/h that advice never passes.
    as_of
        The time of the advice. By default it is each stay's last row, and a stay whose last
        reading is hours older than the rest of the record gets none.

    Returns
    -------
    InfusionAdvice
        A row per stay: the rate in U/h, the glucose expected on it in mg/dL, and the reason.
    """
    policy = Policy(network_of(model), target, hours, max_rate, record.unit)
    moment = None if as_of is None else as_datetime(as_of, end_of_day=True)
    stays = Stay.all_in(record.between(end=moment))
    situations = [Situation(stay, stay.instant_of(moment)) for stay in stays]
    reasons = [refusals.refusal(each, record.unit) for each in situations]
    known = policy.knowledge([s for s, why in zip(situations, reasons, strict=True) if not why])
    rows, courses, refused = [], [], []
    for situation, why in zip(situations, reasons, strict=True):
        stay, now, levels = situation.stay, situation.now, np.empty(0)
        if why:
            refused.append(NoAnswer(stay.person, QUESTION, why))
            row = no_advice(why)._asdict()
        else:
            knowledge = next(known)
            levels = sensitivities(situation, knowledge)
            unchanged = outlook(situation, knowledge, rate=situation.rate, hours=hours)
            row = policy.advise(situation, knowledge)._asdict()
            row |= {"predicted_unchanged": unchanged.predicted, "sensitivity": levels[-1]}
        if situation.count:
            instants = situation.readings[0][: len(levels)]
            courses.append(StayCourse(stay, now - MEMORY, now, instants, levels))
            row |= {"time": stay.clock_at(now), "glucose": situation.latest}
            row |= {"current_rate": situation.rate, "measured": stay.clock_at(situation.measured)}
        rows.append({"person": stay.person, **row})
    advice = InfusionAdvice(
        table=with_times(pl.DataFrame(rows, schema=SCHEMA), "measured"),
        course=course_table(courses),
        target_low=target[0],
        target_high=target[1],
        hours=hours,
        unanswered=unanswered(refused),
        unit=record.unit,
    )
    return advice._without_stale()


def check_target(target: tuple[float, float]) -> None:
    if len(target) != 2 or not 80 <= target[0] < target[1] <= 300:
        raise InputError(
            f"the target is {tuple(target)}. Give its lower and upper end in mg/dL, "
            "between 80 and 300, such as 140 and 180."
        )


def no_advice(reason: str) -> Advice:
    return Advice(None, None, None, None, None, 0, reason)


def _only_injections(situation: Situation) -> str:
    """A column that is headed only `Insulin` is read as injections, but may have meant a rate."""
    if len(situation.stay.infusion.starts) or not situation.injected(MEMORY):
        return ""
    return "All charted insulin was read as injections. If a drip is running, chart it in U/h."


def _left_behind(row: dict[str, Any], unit: Unit) -> str:
    reason = (
        f"The last reading, {unit.text(row['glucose'])} at {row['measured']:%Y-%m-%d %H:%M}, is "
        "hours older than the rest of the file. Measure again."
    )
    was_urgent = row["glucose"] < NO_INSULIN_UNDER
    return f"{reason} At that time: {row['reason']}" if was_urgent else reason


def sensitivities(situation: Situation, knowledge: Knowledge) -> Floats:
    """The mg/dL that a unit removes, as believed after each of the situation's readings."""
    beliefs, chances = updated(knowledge.beliefs, knowledge.chances, situation.latest)
    latest = chances @ unit_effect(beliefs, beliefs["sensitivity"])
    return np.append(knowledge.sensitivities, latest) * situation.scale
