"""From a person's last days to the `Assessment` for each of their settings."""

from functools import cache, partial

import numpy as np
import polars as pl

from glycause.analyses.consensus import LOW, VERY_LOW
from glycause.analyses.meals import MEALTIMES
from glycause.analyses.replays import Replayed, replayed
from glycause.analyses.settings.estimate import estimate_need
from glycause.analyses.settings.lows import LEADS, lows_after
from glycause.analyses.settings.regimen import BASAL, CARB_RATIO, SETTINGS, Regimen, Setting
from glycause.analyses.settings.rules import FEWEST_STRETCHES, Assessment, decide
from glycause.analyses.settings.stretches import Stretch, find_stretches
from glycause.arrays import Booleans, Floats
from glycause.record import Unit
from glycause.record.track import DAY, as_minutes
from glycause.timeline.entries import median
from glycause.twin import findings
from glycause.twin.observed import PER_DAY, STEP, TICKS, lately

LAST_DAYS, LAST_MEALS = 2, 4
"""Of basal and of a ratio: the doses that show what it is now."""


def assess(regimen: Regimen, ill: Booleans, lows: pl.DataFrame, unit: Unit) -> list[Assessment]:
    """For each of `SETTINGS`. The steps in which somebody was `ill` are no evidence.

    `lows` are the person's rows of `explain_lows`.
    """
    seen, readings = regimen.twin.seen, regimen.person.track("glucose")
    stretches = find_stretches(regimen, ill | _failed_sets(regimen))
    recent = readings.instant >= seen.instant[regimen.first]
    below = [
        100 * float(np.average(readings.value[recent] < limit, weights=readings.weights[recent]))
        for limit in map(regimen.person.recorded_unit.lower_limit, (LOW, VERY_LOW))
    ]
    need = estimate_need(stretches)
    found: list[Assessment] = []
    kept: list[Setting] = []
    for setting in SETTINGS:
        own = _testing(setting, stretches)
        used = _used(regimen, setting)
        programmed = _programmed(regimen, setting)
        now = float(programmed[-1]) if len(programmed) else None
        last = LAST_DAYS if setting.kind == BASAL else LAST_MEALS
        case = Assessment(
            setting,
            *need.of(setting, () if setting.kind == BASAL else kept),
            len(own),
            median(np.array([each.end for each in own]), np.nan),
            median(np.array([each.unaided for each in own]), np.nan),
            regimen.target,
            below[0],
            below[1],
            lows=lows_after(regimen, setting, lows),
            late_or_missed=_late_or_missed(regimen, setting),
            moved=_moved(setting, programmed, 1) if now else _moved(setting, used, last),
            automated=regimen.automated,
            replay=cache(partial(_alone, regimen, setting)),
            unit=unit,
            by_fasts=all(each.setting is None for each in own),
            in_use=median(used, 0) or None,
            programmed=now,
        )
        if setting.kind == BASAL and not regimen.automated and decide(case).factor == 1:
            kept.append(setting)
        found.append(case)
    return found


def replay(regimen: Regimen, shares: dict[Setting, float]) -> Replayed:
    """The period again, with a further share of the insulin of some settings."""
    units = np.sum([share * regimen.decided_by(each) for each, share in shares.items()], axis=0)
    return replayed(regimen.twin, units, regimen.first)


def _alone(regimen: Regimen, setting: Setting, share: float) -> Replayed:
    return replay(regimen, {setting: share})


def _testing(setting: Setting, stretches: list[Stretch]) -> list[Stretch]:
    """Few people fast by day. With fasts at other hours, meals say what basal does between them."""
    if setting.kind != BASAL:
        return [each for each in stretches if each.setting == setting]
    within = [each for each in stretches if each.tests(setting)]
    fasts = [each for each in within if each.setting is None]
    elsewhere = sum(each.setting is None for each in stretches) >= FEWEST_STRETCHES
    return within if len(fasts) < FEWEST_STRETCHES and elsewhere else fasts


def _failed_sets(regimen: Regimen) -> Booleans:
    clock, spells = regimen.twin.seen.clock, findings.spells(regimen.twin)
    failed = np.zeros(len(clock), bool)
    for start, minutes in zip(as_minutes(spells["start"]), spells["minutes"], strict=True):
        failed |= (clock >= start) & (clock < start + minutes)
    return lately(failed, LEADS // STEP)


def _late_or_missed(regimen: Regimen, setting: Setting) -> float:
    if setting.kind != CARB_RATIO:
        return 0.0
    [name] = (name for name, hours in MEALTIMES.items() if hours == setting.hours)
    meals = regimen.eaten.filter(pl.col("step") >= regimen.first, meal=name)
    lapsed = meals.select(pl.col("late").fill_null(False) | (pl.col("bolus") == 0)).to_series()
    return float(lapsed.sum()) / max(lapsed.count(), 1)


def _used(regimen: Regimen, setting: Setting) -> Floats:
    """The setting as the doses show it: on each day for basal, and at each meal for a ratio."""
    seen = regimen.twin.seen
    if setting.kind == CARB_RATIO:
        meals = regimen.meals(setting)
        return np.asarray(seen.sittings.grams[meals] / regimen.for_food[meals])
    if setting.kind != BASAL or regimen.automated:
        return np.empty(0)
    within = regimen.recent & setting.holds(seen.clock)
    return _daily(regimen.delivered[within] * PER_DAY / 24, seen.clock[within])


def _programmed(regimen: Regimen, setting: Setting) -> Floats:
    """Its mean over its hours on each day, where the record has that."""
    seen = regimen.twin.seen
    signal = "scheduled_basal" if setting.kind == BASAL else setting.kind
    if not len(track := regimen.person.track(signal, without="temporary")):
        return np.empty(0)
    within = regimen.recent & setting.holds(seen.clock)
    if setting.kind == CARB_RATIO:  # Some pumps show it only at boluses.
        within = np.isin(np.arange(len(within)), seen.ticks[regimen.meals(setting)] // TICKS)
    values = track.last_known(seen.instant[within] + STEP, DAY)
    known = ~np.isnan(values)
    return _daily(values[known], seen.clock[within][known])


def _daily(values: Floats, clock: Floats) -> Floats:
    _, day, count = np.unique(clock // DAY, return_inverse=True, return_counts=True)
    return np.asarray(np.bincount(day, values) / count)


def _moved(setting: Setting, values: Floats, last: int) -> float:
    """The share by which insulin differs from the first half's, in each of the `last` values."""
    if len(values) < 2 * last or not (then := np.median(values[: len(values) // 2])):
        return 0.0
    lately = values[-last:]
    return setting.insulin(float(np.clip(then, lately.min(), lately.max()) / then) or 1) - 1
