"""Measuring the past 24 hours, and learning what is usual for the person."""

import numpy as np

from glycause.analyses.illness import state as column
from glycause.analyses.illness.signs import (
    BOLUS_SIZE,
    BOLUSES,
    CARBS,
    GLUCOSE,
    HOURLY,
    LEVELS,
    PER_CARB,
    PUMP,
    SIGN_COUNT,
    Design,
)
from glycause.analyses.illness.state import State
from glycause.arrays import Floats
from glycause.compiled import kernel

MEMORY_DAYS = 21.0
"""The time constant with which usual values forget."""
LEARNING_DAYS = 5.0
"""A sign counts once it has been measured for so many days."""
FEWEST_HOURS = 10
"""Of the past 24, for a level to be known."""

_FURTHEST = 2.5
"""Standard deviations at which values are winsorised for learning."""
_SETTLING_DAYS = 2.0
"""Until then, a usual value is too rough for the spread around it to be learnt."""
_SCATTER_PRIOR_DAYS = 5.0
_WEEKDAY_RATE, _WEEKDAY_SHARE = 0.1, 0.5
_HOURLY_SCATTER = 1.7
"""An hour's typical mean absolute deviation, in units of the day-to-day standard deviation."""
_DRIFT_DAYS, _USUAL_DRIFT, _WIDEST = 3.0, 0.2, 1.5
"""The variance of a mean over some days is usually this share of one day's. Where it is more, the
person's days come in runs, and the standard deviation is widened, by at most this factor."""
_LEVEL_SHIFT = 1.3
"""The standard deviations of drift at which a log has changed, as when it is kept more fully."""
_SD_PER_SCATTER = 1.25
_FEWEST_ENTRIES = 0.5
"""A log with less than this share of its usual entries has lapsed, and says nothing of totals."""


@kernel
def remember_hour(state: State, summary: Floats, spread: Floats, pace: float) -> None:
    """Add an hour to the past 24, and teach it to the usual day at `pace` times the full rate."""
    slot, of_day = state.hour % 24, (state.hour + state.offset // 60) % 24
    for amount in range(LEVELS, len(summary)):
        state.recent[amount, slot] = summary[amount]
    for level in range(LEVELS):
        state.recent[level, slot] = np.nan
        if np.isnan(summary[level]):
            continue
        days = float(state.profile_days[level, of_day])
        state.profile_days[level, of_day] = min(days + 1, MEMORY_DAYS)
        if days == 0:
            state.profile[level, of_day] = summary[level]
            state.scatter[level, of_day] = _HOURLY_SCATTER * spread[level]
            continue
        scatter = state.scatter[level, of_day]
        furthest = _FURTHEST * _SD_PER_SCATTER * scatter
        distance = min(max(summary[level] - state.profile[level, of_day], -furthest), furthest)
        state.recent[level, slot] = distance
        if level == GLUCOSE:
            state.beyond[slot] = summary[level] - state.profile[level, of_day] - distance
        state.profile[level, of_day] += distance * min(pace / (days + 1), 0.5)
        scatter += min(pace, 1.0) * (abs(distance) - scatter) / (days + _SCATTER_PRIOR_DAYS)
        state.scatter[level, of_day] = max(scatter, spread[level] / 4)


@kernel
def measure(state: State, summary: Floats, values: Floats) -> None:
    """Fill `values` with each sign, or NaN where it is unknown."""
    for level in range(LEVELS):
        values[level] = _level(state, level)
    of_day = (state.hour + state.offset // 60) % 24
    state.usual[HOURLY] = state.profile[GLUCOSE, of_day]
    values[HOURLY] = summary[GLUCOSE] if state.profile_days[GLUCOSE, of_day] > 1 else np.nan

    boluses = squares = carbs = pumped = pump_hours = doses = meals = 0.0
    meal_insulin = dosed_carbs = 0.0
    for slot in range(24):
        bolus, meal = state.recent[column.BOLUS, slot], state.recent[column.CARBS, slot]
        if bolus > 0:
            boluses, squares, doses = boluses + bolus, squares + bolus * bolus, doses + 1
        if meal > 0:
            carbs, meals = carbs + meal, meals + 1
        if state.recent[column.PUMPED, slot] >= 0:
            pumped, pump_hours = pumped + state.recent[column.PUMPED, slot], pump_hours + 1
        meal_insulin += max(0.0, state.recent[column.MEAL_BOLUS, slot])
        dosed_carbs += max(0.0, state.recent[column.DOSED_CARBS, slot])
    values[BOLUSES] = np.log(boluses) if _kept_up(state, 0, BOLUSES, doses) else np.nan
    values[CARBS] = np.log(carbs) if _kept_up(state, 1, CARBS, meals) else np.nan
    values[BOLUS_SIZE] = np.log(squares / boluses)
    both = meal_insulin > 0 and dosed_carbs > 0
    values[PER_CARB] = np.log(10 * meal_insulin / dosed_carbs) if both else np.nan
    values[PUMP] = np.log(pumped * 24 / pump_hours) if pumped > 0 and pump_hours > 20 else np.nan


@kernel
def _level(state: State, level: int) -> float:
    """The usual level plus the past day's distance from it, in which steady hours weigh most."""
    distance = beyond = weights = hours = usual = usual_hours = 0.0
    for slot in range(24):
        of_day = (slot + state.offset // 60) % 24
        if state.profile_days[level, of_day] > 0:
            usual, usual_hours = usual + state.profile[level, of_day], usual_hours + 1
            if not np.isnan(state.recent[level, slot]):
                weight = 1 / (state.scatter[level, of_day] * state.scatter[level, of_day])
                distance += weight * state.recent[level, slot]
                beyond += weight * state.beyond[slot]
                weights, hours = weights + weight, hours + 1
    if hours < FEWEST_HOURS:
        return np.nan
    state.usual[level] = usual / usual_hours
    if level == GLUCOSE:
        state.glucose = usual / usual_hours + (distance + beyond) / weights
    return usual / usual_hours + distance / weights


@kernel
def _kept_up(state: State, log: int, sign: int, entries: float) -> bool:
    """Whether a log spans the past day with about its usual entries, which this also learns."""
    state.logged_hours[log] = min(state.logged_hours[log] + 1, 24) if entries else 0
    if state.logged_hours[log] < 24:
        return False
    state.entries[log] += (entries - state.entries[log]) / (24 * state.days_learnt[sign] + 1)
    return bool(entries > _FEWEST_ENTRIES * state.entries[log])


@kernel
def compare(
    state: State, values: Floats, tables: Design, pace: float, usual: Floats, deviation: Floats
) -> None:
    """Fill in each sign's `usual` value for this weekday and its standard `deviation`, then learn.

    Both are NaN for a sign that is unknown now, or that is still being learnt.
    """
    spread = tables.spread
    weekday = (state.hour + state.offset // 60 - 12) // 24 % 7
    for sign in range(SIGN_COUNT):
        usual[sign] = deviation[sign] = np.nan
        if np.isnan(values[sign]):
            continue
        days, is_log = state.days_learnt[sign], LEVELS <= sign < HOURLY
        if days == 0:
            state.variance[sign] = spread[sign] * spread[sign]
            state.drift[sign] = state.drift_variance[sign] = 0
            for each in range(7):
                state.weekday[sign, each] = 0
        expected = state.usual[sign] + _WEEKDAY_SHARE * state.weekday[sign, weekday]
        sd = _deviation(state, sign, spread)
        if days >= LEARNING_DAYS:
            usual[sign] = expected
            in_runs = np.sqrt(state.drift_variance[sign] / _USUAL_DRIFT)
            deviation[sign] = min(max(in_runs, sd), _WIDEST * sd)
        surprise = values[sign] - expected
        if days >= _SETTLING_DAYS:
            surprise = min(max(surprise, -_FURTHEST * sd), _FURTHEST * sd)
            drift = state.drift[sign] + (surprise - state.drift[sign]) / (24 * _DRIFT_DAYS)
            rate = min(pace, 1.0) / (24 * (days - _SETTLING_DAYS + tables.prior_days[sign]))
            residual = surprise - drift if is_log else surprise
            state.variance[sign] += rate * (residual * residual - state.variance[sign])
            state.drift_variance[sign] += rate * (drift * drift - state.drift_variance[sign])
            state.drift[sign] = drift
        if days >= LEARNING_DAYS:
            news = surprise - (1 - _WEEKDAY_SHARE) * state.weekday[sign, weekday]
            state.weekday[sign, weekday] += min(pace, 1.0) * news * _WEEKDAY_RATE / 24
        state.usual[sign] += (pace if days >= LEARNING_DAYS else 1) * surprise / (24 * days + 1)
        state.days_learnt[sign] = min(days + 1 / 24, MEMORY_DAYS)


@kernel
def relearn_shifted(state: State, spread: Floats) -> None:
    """Start again with each sign whose log has changed for good, lest the step pass for spread."""
    for sign in range(LEVELS, HOURLY):
        if abs(state.drift[sign]) > _LEVEL_SHIFT * _deviation(state, sign, spread):
            state.days_learnt[sign] = 0


@kernel
def _deviation(state: State, sign: int, spread: Floats) -> float:
    return float(max(np.sqrt(state.variance[sign]), spread[sign] / 4))
