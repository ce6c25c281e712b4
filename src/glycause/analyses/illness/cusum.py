"""Adding up the evidence for each pattern, hour by hour (a CUSUM), and raising alarms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glycause.analyses.consensus import VERY_HIGH
from glycause.analyses.illness.hourly import HourlySummary, summarise_hours
from glycause.analyses.illness.result import CAUTIOUS_DAYS
from glycause.analyses.illness.rows import Rows
from glycause.analyses.illness.signs import (
    BOLUS_SIZE,
    CARBS,
    FEAST,
    GLUCOSE,
    HOURLY,
    INFECTION,
    PER_CARB,
    SHARP_RISE,
    SIGN_COUNT,
    STOMACH_BUG,
    Design,
    design,
)
from glycause.analyses.illness.state import State, States
from glycause.analyses.illness.usual import compare, measure, relearn_shifted, remember_hour
from glycause.arrays import Floats, Integers
from glycause.compiled import kernel
from glycause.record.track import DAY

SCORED, IN_ALARM, BEGAN, ENDED, FEASTING, FALLING = 1, 2, 4, 8, 16, 32
"""What an hour can hold, as bits. A day's bits are those of its hours, except that `IN_ALARM`
says how it began."""

LOST_HOURS = 48
"""After so long without a score, evidence is dropped and an alarm ends for want of data."""
_FURTHEST_DAY, _FURTHEST_HOUR = 2.0, 2.5
"""Standard deviations at which evidence is winsorised, since healthy days have heavy tails."""
_CEILING, _BACK_TO_USUAL = 1.1, 0.6
"""Shares of the limit. The ceiling lets an alarm end soon after its cause does."""
_QUIET = 0.3
"""The share of the limit under which a lasting change in a log is no illness in the making."""
_ALARM_HOURS = 15.0
"""During an alarm no pattern moves more slowly than this, for the same reason."""
_FADING_HOURS = 48.0
"""The time constant with which graded evidence fades. Healthy people drift for weeks, and would
otherwise outweigh those who have just fallen ill."""
_WITHOUT_DOSES = 1.45
"""How much more slowly an infection's alarm builds up when no dose bears it out, since healthy
glucose has long runs."""
_DRAG = 1.0
"""What each sample costs an alarm, which so ends unless evidence keeps coming."""
_CAUTIOUS_PACE, _ACCEPTING_PACE = 0.5, 4.0
"""How fast usual values are learnt in an alarm: slowly at first, and then fast, since a change that
lasts is more often a new sensor or routine than an illness."""
_NEVER_ACCEPTED = float(np.log(VERY_HIGH))
"""Nothing is learnt in an alarm while the past day's glucose is this high, so the alarm lasts."""


class HourlyScores(NamedTuple):
    """What was seen at the end of each hour: one person's hours, then the next one's."""

    person: Integers
    clock: Integers
    """Wall-clock minute."""
    flags: NDArray[np.uint8]
    day: Integers
    """The date, counted from 1970. It never goes back, even where the clock does."""
    day_flags: NDArray[np.uint8]
    alarm_start: Integers
    score: NDArray[np.float32]
    """The evidence as a share of the limit."""
    log_ratio: NDArray[np.float32]
    """The graded evidence: the highest fading sum of log likelihood ratios."""
    signs: NDArray[np.float32]
    """(hours, 3, signs): each sign's value, usual value and standard deviation."""


def score_hours(states: States, rows: Rows, until: Integers, limit: float) -> HourlyScores:
    """Move each state on, in place, to the start of its hour in `until`."""
    hours = summarise_hours(states, rows, until)
    total = len(hours.person)
    scores = HourlyScores(
        hours.person,
        np.empty(total, np.int64),
        np.empty(total, np.uint8),
        np.empty(total, np.int64),
        np.empty(total, np.uint8),
        np.empty(total, np.int64),
        np.empty(total, np.float32),
        np.empty(total, np.float32),
        np.empty((total, 3, SIGN_COUNT), np.float32),
    )
    if total:
        _score(states, hours, design(), limit, scores, np.empty((4, SIGN_COUNT)))
    return scores


@kernel
def _score(
    states: States,
    hours: HourlySummary,
    tables: Design,
    limit: float,
    scores: HourlyScores,
    scratch: Floats,
) -> None:
    values, usual, deviation, z = scratch[0], scratch[1], scratch[2], scratch[3]
    for index in range(len(hours.person)):
        state, summary = states[hours.person[index]], hours.summary[index]
        state.offset = hours.offset[index]
        pace = _pace(state)
        remember_hour(state, summary, tables.spread, pace)
        measure(state, summary, values)
        compare(state, values, tables, pace, usual, deviation)
        if pace > 1 or _highest(state.sums) < _QUIET * limit:
            relearn_shifted(state, tables.spread)
        for sign in range(SIGN_COUNT):
            scores.signs[index, 0, sign] = values[sign]
            scores.signs[index, 1, sign] = usual[sign]
            scores.signs[index, 2, sign] = deviation[sign]
        scores.signs[index, 0, GLUCOSE] = state.glucose
        state.hour += 1
        clock = state.hour * 60 + state.offset
        if clock // DAY > state.day:
            state.day, state.day_flags = clock // DAY, IN_ALARM if state.in_alarm else 0

        flags = 0
        for pattern in range(FEAST):
            state.fading[pattern] *= 1 - 1 / _FADING_HOURS
        if not np.isnan(usual[GLUCOSE]):
            feasting = _accumulate(state, values, usual, deviation, z, tables, limit)
            flags, state.unscored_hours = SCORED + FEASTING * feasting, 0
        elif state.unscored_hours < LOST_HOURS:
            state.unscored_hours += 1
        else:
            _forget(state)
        evidence = _highest(state.sums) / limit
        if state.in_alarm and evidence < _BACK_TO_USUAL:
            state.in_alarm = False
            flags |= ENDED
            _forget(state)
        elif flags & SCORED and not state.in_alarm and evidence >= 1:
            state.in_alarm, state.alarm_start = True, clock
            flags |= BEGAN + FALLING * (state.sums[STOMACH_BUG] / limit >= 1)
        state.day_flags |= flags
        scores.flags[index] = flags + IN_ALARM * state.in_alarm
        scores.clock[index], scores.score[index] = clock, evidence
        scores.day[index], scores.day_flags[index] = state.day, state.day_flags
        scores.alarm_start[index] = state.alarm_start
        scores.log_ratio[index] = _highest(state.fading)


@kernel
def _pace(state: State) -> float:
    if not state.in_alarm:
        return 1.0
    if state.glucose > _NEVER_ACCEPTED:
        return 0.0
    lasted = state.hour * 60 + state.offset - state.alarm_start
    return _CAUTIOUS_PACE if lasted < CAUTIOUS_DAYS * DAY else _ACCEPTING_PACE


@kernel
def _forget(state: State) -> None:
    for pattern in range(FEAST):
        state.sums[pattern] = 0


@kernel
def _highest(sums: NDArray[np.float32]) -> float:
    highest = 0.0
    for pattern in range(FEAST):
        highest = max(highest, sums[pattern])
    return highest


@kernel
def _accumulate(
    state: State,
    values: Floats,
    usual: Floats,
    deviation: Floats,
    z: Floats,
    tables: Design,
    limit: float,
) -> bool:
    """Add each pattern's log likelihood ratio against a usual day, or a feast if that fits better.

    Returns whether it does.
    """
    known = 0
    for sign in range(SIGN_COUNT):
        z[sign] = 0.0
        if not np.isnan(usual[sign]):
            known += 1 << sign
            score = (values[sign] - usual[sign]) / deviation[sign]
            furthest = _FURTHEST_HOUR if sign == HOURLY else _FURTHEST_DAY
            z[sign] = min(max(score, -furthest), furthest)
    precision, dosed = tables.precision[known], not np.isnan(usual[BOLUS_SIZE])
    feast = 0.0
    if z[CARBS] > 0.5 and z[PER_CARB] < 1.5:  # more food, at about the usual dose for it
        feast = max(_log_ratio(z, deviation, precision, tables, FEAST), 0.0)
    for pattern in range(FEAST):
        news = _log_ratio(z, deviation, precision, tables, pattern)
        news -= 0.0 if pattern == SHARP_RISE else feast
        if pattern == STOMACH_BUG and not dosed:
            news = min(news, -_DRAG)  # Lower glucose by itself is more often a good week.
        hours = tables.hours_per_sample[pattern]
        state.fading[pattern] = max(state.fading[pattern] + news / hours, 0.0)
        if pattern == INFECTION and not dosed:
            hours *= _WITHOUT_DOSES
        if state.in_alarm:
            news, hours = news - _DRAG, min(hours, _ALARM_HOURS)
        total = state.sums[pattern] + news / hours
        state.sums[pattern] = min(max(total, 0.0), _CEILING * limit)
    return feast > 1


@kernel
def _log_ratio(
    z: Floats, deviation: Floats, precision: Floats, tables: Design, pattern: int
) -> float:
    """For normal `z`, of a mean that the pattern has shifted against a mean of zero."""
    shifts = tables.shifts[pattern]
    along = squared_length = 0.0
    for one in range(SIGN_COUNT):
        if shifts[one] == 0 or precision[one, one] == 0:
            continue
        for other in range(SIGN_COUNT):
            if precision[one, other] != 0:
                weight = shifts[one] / deviation[one] * precision[one, other]
                along += weight * z[other]
                squared_length += weight * shifts[other] / deviation[other]
    share = min(1.0, tables.largest[pattern] / np.sqrt(squared_length))
    return float(share * along - share * share * squared_length / 2)
