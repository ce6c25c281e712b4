"""What the classifier is told of each high."""

import numpy as np

from glycause.analyses.excursions.classifier import Features
from glycause.analyses.excursions.doses import NONE, of_entries, usual_dose
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.features import over_spans, shared_features
from glycause.analyses.excursions.terms import Terms
from glycause.analyses.highs.logged import Logged
from glycause.analyses.highs.rises import Rises
from glycause.arrays import Floats
from glycause.timeline.meals import USUAL_MEAL
from glycause.timeline.nights import SMALL_HOURS
from glycause.twin.observed import PER_HOUR, STEP

AROUND = np.array([-6.0, -3, -1.5, 0, 1.5, 3, 6])
"""Hours from the onset."""
BEFORE, AT_FIRST = 6 * PER_HOUR, 4 * PER_HOUR
"""Steps: what acted from so long before a high is weighed, by its effect on so much of it."""
RESTORED = 4 * PER_HOUR
"""Steps in which a body undoes about two thirds of a change in glucose by itself."""


def features(terms: Terms, events: Events, rises: Rises, logged: Logged) -> Features:
    return (
        shared_features(terms, events)
        | _of_the_rise(terms, events, rises)
        | _of_the_log(terms, rises, logged)
        | _effects(terms, events)
        | over_spans(terms, events.onset, "unexplained", _unexplained(terms), AROUND)
    )


def _of_the_rise(terms: Terms, events: Events, rises: Rises) -> Features:
    clock = rises.start + events.clock - events.onset
    return {
        "minutes of rise": np.log(events.onset - rises.start + 15),
        "minutes unread": np.sqrt(rises.unread),
        "base": rises.base,
        "climb": np.arcsinh(rises.climb / 30),
        "steepest": np.arcsinh(rises.steepest / 30),
        "lowest": np.minimum(rises.lowest, 120),
        "heading": np.minimum(rises.heading, 120),
        "minutes from the lowest": np.arcsinh((rises.start - rises.lowest_at) / 15),
        "small hours": 1.0 * SMALL_HOURS.hold(clock),
        "seen": 1.0 * rises.seen,
        "resumes": 1.0 * rises.resumes,
    } | {
        f"gain in {minutes} minutes": np.arcsinh(
            (terms.glucose(rises.start + minutes) - rises.base) / 20
        )
        for minutes in (-30, 15, 30, 60)
    }


def _of_the_log(terms: Terms, rises: Rises, logged: Logged) -> Features:
    log = terms.log
    with_meals = log.with_meal.sum() / max(len(log.with_meal), 1)
    found: Features = {
        "share of boluses at that time": np.sqrt(logged.habit),
        "paused": np.sqrt(logged.paused),
        "starved": np.sqrt(logged.starved),
        "long-acting skipped": 1.0 * logged.skipped,
        "whole log": 1.0 * logged.whole,
        "meal's wait": np.sqrt(np.nan_to_num(logged.wait)),
        "share of boluses with a meal": np.full(len(rises.start), with_meals),
    }
    chosen = (
        ("meal", log.carbs, logged.meal, USUAL_MEAL),
        ("undosed meal", log.carbs, logged.undosed, USUAL_MEAL),
        ("timely bolus", log.boluses, logged.timely, usual_dose(log)),
        ("late bolus", log.boluses, logged.late, usual_dose(log)),
    )
    for name, entries, entry, usual in chosen:
        instant, amount = (of_entries(each, entry) for each in (entries.instant, entries.amount))
        found |= {
            name: 1.0 * (entry != NONE),
            f"{name}'s size": np.sqrt(np.nan_to_num(amount) / usual),
            f"{name}'s minutes into the rise": np.arcsinh((instant - rises.start) / 20),
            f"{name}'s mg/dL into the rise": np.arcsinh((terms.glucose(instant) - rises.base) / 20),
        }
    return found


def _effects(terms: Terms, events: Events) -> Features:
    """The mean mg/dL that each term added to the first hours of the high."""
    flows, steps = terms.flows, np.arange(-BEFORE, AT_FIRST)
    first, stop = steps.clip(min=0), np.ceil(events.minutes[:, None] / STEP).clip(max=AT_FIRST)
    fresh, faded = (np.exp((steps - at) / RESTORED) for at in (first, np.maximum(stop, first)))
    left = (fresh - faded) * RESTORED / stop
    step = (terms.step_at(events.onset)[:, None] + steps).clip(0, len(terms.twin.seen.glucose) - 1)
    nets = {
        "dosed food": flows["on time"] + flows["dosed late"] + flows["meal_bolus"],
        "undosed food": flows["corrected"] + flows["after a dose"] + flows["undosed"],
        "logged food": flows["carbs"] + flows["meal_bolus"],
        "background": flows["basal"] + flows["drift"],
        "unexplained": _unexplained(terms),
    }
    return {
        f"effect of {name}": np.arcsinh((flow[step] * left).sum(axis=1) / 20)
        for name, flow in (flows | nets).items()
    }


def _unexplained(terms: Terms) -> Floats:
    """The change in each step that logged food and insulin leave, beyond the person's mean."""
    seen = terms.twin.seen
    left = seen.change - terms.twin.body.change - terms.flows["carbs"]
    return np.asarray(left - left.mean())
