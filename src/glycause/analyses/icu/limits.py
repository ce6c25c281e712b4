"""The most and the least that may be advised, whatever a model says: a named rule each.

A ceiling outranks a floor. None of either falls as the latest reading rises.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.icu.stay import (
    ACTED_ON,
    MOMENT,
    NO_INSULIN_UNDER,
    PAUSE,
    SAFE_FROM,
    SAME_CHECK,
    Situation,
)
from glycause.analyses.unread import low_text
from glycause.record import Unit

GREATEST_RISE = 4.0
"""U/h in an hour: the Yale protocol's largest step."""
TRICKLE = 0.3
"""U/h. Without any insulin, type 1 diabetes turns to ketoacidosis within hours."""
AFTER_LOW, AFTER_PAUSE = 0.5, 0.75
"""The share of the earlier rate at which an infusion resumes, as in the Yale protocol."""
RELAPSE, WARY = 60, 180
"""Minutes after a low without insulin, as the dextrose for it wears off; then at a lower rate."""
NOTABLE_FALL, BRISK_FALL, FAST_FALL = 30, 60, 100
"""mg/dL in an hour: more than a meter's error, as fast as is wanted, and too fast at any level."""
STEADY_FALL, PATIENCE = 10, 12
"""A fall is on its way to the band at so many mg/dL an hour, or if it arrives in so many hours."""
STEADY_WITHIN = 20
"""mg/dL by which two steady readings may differ."""
TRIM, LEAST_TRIM = 0.15, 0.1
"""The most by which a steady patient's rate changes: a share of it, or the pump's least step."""
STEP, LEAST_STEP = 0.5, 1.0
"""The same for a patient who is not steady, but at a safe level."""
LEVEL_FROM = 110
"""mg/dL from which a cut is gentle too, if glucose is not falling."""
PUSH = 0.1
"""The least share by which a rate rises when it has left glucose high at three checks."""
INJECTED_LATELY = 120
"""Minutes in which an injection may not yet show in the readings."""
LEAST_FEED = 2.5
SHORTEST_FEED = 45
"""g/h and minutes. Less than either is the carrier of some drug, or a push, not feeding."""
AFTER_FEED, GUT_EMPTIES = 0.7, 120
"""The share of the rate that may remain when feeding stops or is more than halved, and for how
many minutes. The gut goes on supplying glucose at first, so readings do not yet show the stop."""

_STEADY = "Glucose is steady, so the rate changes little."


class Limit(NamedTuple):
    rate: float
    reason: str
    is_urgent: bool = False
    """Whether glucose should be measured again early."""


@dataclass(frozen=True)
class DosingCase:
    """A situation, beside what advice is to aim at."""

    situation: Situation
    target: tuple[float, float]
    max_rate: float
    unit: Unit

    @cached_property
    def band(self) -> tuple[float, float]:
        """The target, widened to take in readings that were rounded to its ends."""
        recorded = self.situation.stay.record.recorded_unit
        return recorded.lower_limit(self.target[0]), recorded.upper_limit(self.target[1])

    @cached_property
    def safe_from(self) -> float:
        recorded = self.situation.stay.record.recorded_unit
        return min(self.band[0], recorded.lower_limit(SAFE_FROM))

    @cached_property
    def trickle(self) -> float:
        """The U/h that this patient cannot do without."""
        return TRICKLE if self.situation.stay.facts["diabetes"] == "type1" else 0.0

    @cached_property
    def steady_range(self) -> tuple[float, float] | None:
        """Where the latest reading must lie if the running rate is to have held glucose steady."""
        low, high = self.safe_from, self.band[1]
        before = self.situation.checks[1][-2:-1]
        if not (self.situation.rate_when_measured and len(before) and low <= before[0] <= high):
            return None
        return max(low, before[0] - STEADY_WITHIN), min(high, before[0] + STEADY_WITHIN)

    @cached_property
    def was_injected(self) -> bool:
        """An injection that has yet to act is a reason to cut that the readings cannot show."""
        return self.situation.injected(INJECTED_LATELY) > self.situation.rate_when_measured


Rule = Callable[[DosingCase], Limit | None]


def low(case: DosingCase) -> Limit | None:
    lowest = case.situation.lowest
    if case.situation.is_low:
        level = low_text(case.situation.stay.record, lowest, case.unit)
        found = "Low, under the meter's range" if level == "LO" else f"Low at {level}"
        return Limit(0, f"{found}: give dextrose now to treat it.", True)
    if lowest < NO_INSULIN_UNDER:
        return Limit(0, f"No insulin is given under {case.unit.text(NO_INSULIN_UNDER)}.", True)
    if lowest < case.safe_from and case.situation.checks[1][-2:].min() < NO_INSULIN_UNDER:
        return Limit(0, f"Insulin waits until glucose is back at {case.unit.text(SAFE_FROM)}.")
    return None


def recent_low(case: DosingCase) -> Limit | None:
    situation = case.situation
    if not (last := situation.last_low) or (age := situation.now - last.instant) > WARY:
        return None
    if age < RELAPSE - MOMENT:
        return Limit(0, f"It may come back, so wait until {RELAPSE} minutes have passed.", True)
    if not (ran := situation.stay.infusion.highest(last.instant - WARY, last.instant - MOMENT)):
        return None
    kept = situation.rate if situation.lowest > case.band[1] else 0
    return Limit(max(AFTER_LOW * ran, kept), "After a low, the rate is half of what led to it.")


def fast_fall(case: DosingCase) -> Limit | None:
    situation = case.situation
    fall, rate = situation.hourly_fall, situation.rate_when_measured
    ahead, pace = situation.lowest - fall, f"Glucose is falling by {case.unit.text(fall)} an hour"
    if ahead < LOW:
        return Limit(0, f"{pace}, and would be low within one.", True)
    if fall <= NOTABLE_FALL:
        return None
    outcome = "so the rate falls" if rate else "so insulin stays off"
    if ahead < NO_INSULIN_UNDER:
        return Limit(0.5 * rate, f"{pace}, {outcome}.", True)
    if ahead < case.safe_from or fall > FAST_FALL:
        return Limit(0.75 * rate, f"{pace}, {outcome}.", True)
    if fall > BRISK_FALL and situation.rate:
        return Limit(situation.rate, f"{pace}, so the rate does not rise.", True)
    return None


def feeding_fell(case: DosingCase) -> Limit | None:
    situation = case.situation
    now, feed, infusion = situation.now, situation.stay.dextrose, situation.stay.infusion
    since = max(min(now - GUT_EMPTIES, situation.readings[0][-2:][0]), now - PAUSE)
    for end in feed.ends[(feed.ends > since) & (feed.ends <= now)][::-1]:
        fed = min(feed.at(end - MOMENT), feed.at(end - SHORTEST_FEED))
        ran = infusion.at(end - MOMENT) or situation.rate
        if ran and fed >= LEAST_FEED and situation.feed < fed / 2:
            return Limit(AFTER_FEED * ran, "Feeding has stopped or fallen, so insulin falls too.")
    return None


def not_yet_needed(case: DosingCase) -> Limit | None:
    situation, (instants, values) = case.situation, case.situation.readings
    before = instants.searchsorted(instants[-1] - SAME_CHECK) - 1
    is_twice_high = before >= 0 and min(*values[before:], situation.lowest) > case.band[1]
    if is_twice_high or situation.is_under_way:
        return None
    return Limit(0, f"An infusion starts after two readings over {case.unit.text(case.target[1])}.")


def under_the_band(case: DosingCase) -> Limit | None:
    if case.situation.lowest >= case.band[0]:
        return None
    most = max(case.situation.rate, case.trickle)
    return Limit(most, "Under the target, the rate does not rise.")


def resuming(case: DosingCase) -> Limit | None:
    situation = case.situation
    if situation.rate or situation.lowest > case.band[1]:
        return None
    if not (ran := situation.stay.infusion.last_rate(situation.now - MOMENT)):
        return None
    return Limit(
        max(AFTER_PAUSE * ran, TRICKLE), "Within the target, insulin resumes at a lower rate."
    )


def steady_fall(case: DosingCase) -> Limit | None:
    instants, values = case.situation.checks
    if len(values) < 3 or not values[0] > values[1] > values[2] or values[1] <= case.band[1]:
        return None
    pace = (values[0] - values[2]) * 60 / (instants[2] - instants[0])
    if pace < STEADY_FALL and values[2] - case.band[1] > PATIENCE * pace:
        return None
    return Limit(
        max(case.situation.rate, case.trickle),
        "Glucose is falling steadily, so the rate does not rise.",
    )


def unknown_fall(case: DosingCase) -> Limit | None:
    situation, stay = case.situation, case.situation.stay
    before = stay.glucose[0].searchsorted(situation.checks[0][-2:][0])
    if not (situation.rate and stay.over_range[before]):
        return None
    return Limit(situation.rate, "The fall from over the meter's range is of unknown size.", True)


def gentle_rise(case: DosingCase) -> Limit | None:
    situation, steady = case.situation, case.steady_range
    ran = situation.rate_when_measured
    if not ran or situation.lowest > case.band[1]:
        return None
    trimmed = max(situation.rate, ran + max(TRIM * ran, LEAST_TRIM))
    if steady and situation.lowest <= steady[1]:
        return Limit(trimmed, _STEADY)
    if situation.hourly_fall > 0:
        return Limit(trimmed, "Glucose is in the target and falling, so the rate rises little.")
    most = max(situation.rate, ran + max(STEP * ran, LEAST_STEP))
    return Limit(most, "Within the target, the rate rises by half at most.")


def greatest_rise(case: DosingCase) -> Limit:
    """Asking again on the same reading, or within the hour, must not earn a second rise."""
    situation = case.situation
    earlier = situation.stay.infusion.at(min(situation.measured - MOMENT, situation.now - 55))
    most = max(situation.rate, min(situation.rate, earlier) + GREATEST_RISE)
    return Limit(most, f"The rate rises by at most {GREATEST_RISE:g} U/h in an hour.")


def highest_rate(case: DosingCase) -> Limit:
    reason = f"{case.max_rate:g} U/h is the most allowed; ask a physician to review."
    return Limit(case.max_rate, reason)


def type_1(case: DosingCase) -> Limit | None:
    if not case.trickle or case.situation.lowest < case.safe_from:
        return None
    return Limit(TRICKLE, "In type 1 diabetes, some insulin must go on.")


def staying_high(case: DosingCase) -> Limit | None:
    situation = case.situation
    if situation.lowest - max(situation.hourly_fall, 0) <= case.band[1]:
        return None
    return Limit(situation.rate, "Glucose is staying above the target, so the rate does not fall.")


def stuck_high(case: DosingCase) -> Limit | None:
    """A model may believe that more insulin is futile here. It is worth trying all the same."""
    situation, (instants, values) = case.situation, case.situation.checks
    if len(values) < 3 or values.min() <= case.band[1] + STEADY_WITHIN:
        return None
    has_risen = situation.rate > situation.stay.infusion.at(instants[0] + ACTED_ON)
    if has_risen or values[2] <= values[0] - STEADY_FALL or case.was_injected:
        return None
    return Limit((1 + PUSH) * situation.rate, "This rate has not brought glucose down.")


def gentle_cut(case: DosingCase) -> Limit | None:
    situation, steady = case.situation, case.steady_range
    ran = situation.rate_when_measured
    is_level = situation.lowest >= LEVEL_FROM and situation.hourly_fall < STEADY_FALL
    if case.was_injected or not (is_level or situation.lowest >= case.safe_from):
        return None
    if steady and situation.lowest >= steady[0]:
        return Limit(min(situation.rate, ran - max(TRIM * ran, LEAST_TRIM)), _STEADY)
    # A rate that was raised late has not yet shown what it does.
    proved = situation.stay.infusion.at(situation.checks[0][-2:][0] + ACTED_ON) or ran
    return Limit(min(situation.rate, STEP * min(ran, proved)), "The cut is made in steps.")


CEILINGS: tuple[Rule, ...] = (
    *(low, recent_low, fast_fall, feeding_fell, not_yet_needed, under_the_band, resuming),
    *(steady_fall, unknown_fall, gentle_rise, highest_rate, greatest_rise),
)
"""Of two that allow the same rate, the earlier gives the reason."""
FLOORS: tuple[Rule, ...] = (staying_high, stuck_high, gentle_cut, type_1)


class Limits(NamedTuple):
    """The strictest rule on each side, rounded inwards to the pump's 0.1 U/h."""

    least: Limit
    most: Limit
    is_urgent: bool

    @classmethod
    def of(cls, case: DosingCase) -> "Limits":
        floors, ceilings = (
            [limit for rule in rules if (limit := rule(case))] for rules in (FLOORS, CEILINGS)
        )
        least = max(floors, key=lambda limit: limit.rate, default=Limit(0, ""))
        most = min(ceilings, key=lambda limit: limit.rate)
        current = case.situation.rate
        return cls(
            least._replace(rate=_rounded(least.rate, ceil, current)),
            most._replace(rate=_rounded(most.rate, floor, current)),
            any(limit.is_urgent for limit in ceilings),
        )

    def hold(self, rate: float) -> tuple[float, str]:
        """The nearest rate that is allowed, and the reason if a rule decided it."""
        if max(rate, self.least.rate) > self.most.rate or not self.most.rate:
            return self.most.rate, self.most.reason
        if rate < self.least.rate:
            return self.least.rate, self.least.reason
        return rate, self.most.reason if self.most.is_urgent else ""


def _rounded(rate: float, towards: Callable[[float], int], current: float) -> float:
    """The running rate stays as it is, since the pump can evidently give it."""
    return rate if rate == current else towards(float(np.round(rate * 10, 6))) / 10
