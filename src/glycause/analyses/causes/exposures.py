"""The causes that can be asked about, as a value for each step of a person's timeline."""

from typing import NamedTuple

import numpy as np

from glycause.analyses.causes.circumstances import CIRCUMSTANCES
from glycause.analyses.causes.states import States
from glycause.arrays import Floats
from glycause.engines.causal.windows import window_mean
from glycause.record import Record
from glycause.timeline.meals import SMALLEST_MEAL, WITH_MEAL


class CauseLabels(NamedTuple):
    label: str
    events: str
    """What its evidence is counted in."""
    data: str


CAUSES = {
    "meal": CauseLabels("Meals", "meals", "logged meals"),
    "bolus": CauseLabels("Boluses", "boluses", "logged boluses"),
    "activity": CauseLabels("Activity", "active spells", "recorded activity"),
    "hard_activity": CauseLabels("Very vigorous activity", "spells", "very vigorous activity"),
    "sleep": CauseLabels("Sleep", "sleeps", "recorded sleep"),
    "exercise_yesterday": CauseLabels("Yesterday's exercise", "active days", "recorded activity"),
    "short_sleep": CauseLabels("Short sleep", "short nights", "recorded sleep"),
    "weekend": CauseLabels("Weekends", "weekend days", "sensor data"),
    "old_set": CauseLabels("An old infusion set", "days on an old set", "logged set changes"),
    "low_earlier": CauseLabels("A low earlier in the day", "days with an early low", "sensor data"),
}
LARGEST_DOSE = 4
"""Amounts count as at most this many times the median, so that a slip of the pen cannot rule."""


def usual_causes(person: Record) -> list[str]:
    """Every further question costs the others power. Only a pump has a set to ask about."""
    has_pump = not person.signals.isdisjoint(("basal_rate", "auto_bolus", "site_change"))
    lasting = [name for name in CIRCUMSTANCES if has_pump or name != "old_set"]
    return ["meal", "bolus", "activity", *lasting]


class Exposure(NamedTuple):
    values: Floats
    """1 for a meal, a median bolus, or a whole step of activity or sleep. NaN where unknown."""
    happens: Floats
    """1 at each event, or at the start of each spell."""
    amount: float | None = None
    """The median meal in grams, or bolus in units, where amounts are logged."""


def exposures(timeline: States) -> dict[str, Exposure]:
    """The causes that are events, and `carbs`, `lone_bolus` and `pump`, to adjust for."""
    carbs, bolus = _doses(timeline, "carbs"), _doses(timeline, "bolus")
    meal = _meals(timeline, carbs)
    near = WITH_MEAL // timeline.step
    with_meal = window_mean(meal.values, (-near, near)) > 0
    zones, intensity = timeline.heart_zones, timeline.intensity
    # A pulse also rises with a low, so it stands in for movement only where that is not recorded.
    by_pulse = np.isnan(timeline.mets)
    active = np.where(by_pulse, zones["aerobic"] + zones["anaerobic"], 1 - intensity["sedentary"])
    return {
        "meal": meal,
        "bolus": bolus,
        "activity": _spells(active),
        "hard_activity": _spells(
            np.where(by_pulse, zones["anaerobic"], intensity["very_vigorous"])
        ),
        "sleep": _spells(timeline.share("asleep")),
        "carbs": carbs,
        "lone_bolus": bolus._replace(values=bolus.values * ~with_meal),
        "pump": _spells(timeline.pumped),
    }


def _doses(timeline: States, signal: str) -> Exposure:
    happens, amounts = timeline.entries(signal)
    median = float(np.median(amounts[happens > 0])) if (happens > 0).any() else 1.0
    stated = (timeline.person.track(signal).value > 0).any()
    return Exposure(np.minimum(amounts / median, LARGEST_DOSE), happens, median if stated else None)


def _meals(timeline: States, carbs: Exposure) -> Exposure:
    if carbs.amount is None:
        return carbs._replace(values=carbs.happens)
    grams = timeline.entries("carbs")[1].round(6)
    enough = grams >= SMALLEST_MEAL
    happens = carbs.happens * enough
    return Exposure(happens, happens, float(np.median(grams[enough])) if enough.any() else None)


def _spells(shares: Floats) -> Exposure:
    return Exposure(shares, np.maximum(np.diff((shares >= 0.5) * 1.0, prepend=0), 0))
