"""Which settings gave the insulin before each recent low, and which of them was its cause."""

from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.consensus import ENOUGH_DAYS, VERY_LOW
from glycause.analyses.lows import causes
from glycause.analyses.lows.marks import BY_THE_USER
from glycause.analyses.settings.regimen import (
    BASAL,
    CARB_RATIO,
    CORRECTION_FACTOR,
    Regimen,
    Setting,
)
from glycause.arrays import Booleans, Floats
from glycause.record.track import DAY, as_minutes
from glycause.timeline.action import INSULIN_DURATION
from glycause.timeline.days import day_number
from glycause.timeline.nights import IN_BED
from glycause.twin.observed import TICK

LEADS = 4 * 60
"""Minutes before a low in which insulin leads into it. A bolus does for as long as it acts, unless
another meal's has come since."""
RECENT, RECENT_IF_DEEP = 3 * DAY, 7 * DAY
"""For so long, a single low rules out more insulin before it."""
_CAUSES = {BASAL: causes.BASAL, CARB_RATIO: causes.MEAL, CORRECTION_FACTOR: causes.CORRECTION}


class LowsAfter(NamedTuple):
    """The lows of the last fortnight that one setting's insulin led into."""

    days: int = 0
    caused: int = 0
    """The days with one, and those on which `explain_lows` names that insulin as the cause."""
    recent: bool = False
    headed_off: int = 0
    """The days on which food was taken for a low, or to prevent one."""


def lows_after(regimen: Regimen, setting: Setting, lows: pl.DataFrame) -> LowsAfter:
    """From the person's rows of `explain_lows`."""
    first, now = regimen.twin.seen.clock[[regimen.first, -1]]
    since = max(first, now - ENOUGH_DAYS * DAY)
    onsets, cause = as_minutes(lows["start"]), lows["cause"].to_numpy()
    treated = as_minutes(regimen.eaten.filter(meal="treatment")["time"])
    deep = lows["nadir"].to_numpy() < regimen.person.recorded_unit.lower_limit(VERY_LOW)
    led = _led_by(regimen, setting, onsets) & (onsets >= since)
    most = setting.holds(onsets - LEADS / 2) if setting.kind == BASAL else True
    # Sleepers lie on their sensors. By day, a suspected artefact still stands against more insulin.
    marked = (lows["basis"] == BY_THE_USER).to_numpy()
    false = (cause == causes.ARTEFACT) & (IN_BED.hold(onsets) | marked)
    return LowsAfter(
        days=_days(onsets[led & ~false]),
        caused=_days(onsets[led & most & (cause == _CAUSES[setting.kind])]),
        recent=bool((now - onsets <= np.where(deep, RECENT_IF_DEEP, RECENT))[led].any()),
        headed_off=_days(treated[_led_by(regimen, setting, treated) & (treated >= since)]),
    )


def _led_by(regimen: Regimen, setting: Setting, onsets: Floats) -> Booleans:
    """Whether its insulin was given in the hours before each low, or may have been."""
    if setting.kind == BASAL:
        return np.asarray(setting.holds(onsets[:, None] - np.arange(0, LEADS, TICK)).any(axis=1))

    def since_last(times: Floats) -> Floats:
        times = np.sort(np.append(times, -np.inf))
        return np.asarray(onsets - times[np.searchsorted(times, onsets, "right") - 1])

    line, (_, grams, units) = regimen.twin.timeline, regimen.twin.seen.sittings
    own = units if setting.kind == CARB_RATIO else regimen.at_sittings(setting)
    times = np.append(regimen.sitting_clock[own > 0], line.clock[~line.insulin.boluses_known])
    age = since_last(times[setting.holds(times)])
    latest = age <= since_last(regimen.sitting_clock[(units > 0) & (grams > 0)])
    return np.asarray(age < np.where(latest, INSULIN_DURATION, LEADS))


def _days(clock: Floats) -> int:
    return len(set(day_number(clock)))
