"""Virtual people for the causes of highs and lows: as the simulator has them, and more varied.

A classifier learns its training people's habits along with their physiology. So `varied_person`
draws each habit from a range that is wider than real people's, and adds faults of its own.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from glycause.simulate import Simulation, simulate_person
from glycause.simulate.cohort import as_record
from glycause.simulate.devices import observe, other_make, sensor_error
from glycause.simulate.lapses import with_lapses
from glycause.simulate.living import live
from glycause.simulate.person import THERAPIES, draw_person, ideal_doses
from glycause.simulate.routine import PER_DAY, PER_HOUR, boxes, draw_routine, spikes

WATCH = ["mets", "steps", "heart_rate", "asleep", "skin_temperature"]
ABSENT = (
    (WATCH, 0.4),
    (["carbs"], 0.1),
    (["basal_rate"], 0.08),
    (["long_acting"], 0.25),
    (["basal_rate", "auto_bolus"], 0.12),
)
"""Signals that a record may lack, as real ones do, and the chance of that."""


def virtual_person(body, seed, index, days=21, habits=None):
    random = np.random.default_rng((seed, index, 1))
    return simulate_person(
        days,
        seed=(seed, index),
        body=body,
        therapy=THERAPIES[index % 3],
        interval=15 if random.random() < 0.2 else 5,
        habits=habits or ("careless" if index % 4 == 3 else "real"),
    )


def varied_person(body, seed, index, days=21, in_phases=False):
    random = np.random.default_rng((seed, index, 2))
    person = draw_person(random, THERAPIES[index % 3], body, "real")
    person = _varied(random, person, quicker=0.6 if in_phases else 1.0)
    routine = draw_routine(random, person, days)
    error, pressure = other_make(random, *sensor_error(random, routine))
    for change in (_night_food, with_lapses, _short_boluses, _short_nights, _no_basal):
        routine = change(random, person, routine)
    routine = _in_phases(random, routine) if in_phases else routine
    life = live(random, person, routine, error)
    columns = observe(random, person, routine, life, 3 if random.random() < 0.2 else 1, True)
    return Simulation(as_record("varied", person, columns), person, routine, life, pressure)


def thinned(simulation, seed):
    random, record = np.random.default_rng(seed), simulation.record
    absent = [name for names, chance in ABSENT if random.random() < chance for name in names]
    table = record.table.filter(~pl.col("signal").is_in(absent))
    return replace(simulation, record=replace(record, table=table))


def _up_to(random, most):
    """None of it, for one person in three."""
    return max(random.uniform(-most / 2, most), 0.0)


def _varied(random, person, quicker):
    body = person.body._replace(
        carb_peak=quicker * person.body.carb_peak * random.lognormal(0.05, 0.25)
    )
    ideal = ideal_doses(body)
    prescribed = person.prescribed._replace(
        basal_rate=ideal.basal_rate * random.lognormal(-0.03, 0.13),
        carb_ratio=ideal.carb_ratio * random.lognormal(0.05, 0.18),
        correction_factor=ideal.correction_factor * random.lognormal(0, 0.2),
    )
    habits = person.habits._replace(
        counting_error=random.uniform(0.05, 0.4),
        missed_bolus=random.uniform(0, 0.2),
        unlogged_meal=_up_to(random, 0.4),
        unlogged_day=_up_to(random, 0.05),
        unlogged_dose=_up_to(random, 0.08),
        unlogged_treatment=random.uniform(0, 1),
        treats_below=random.uniform(60, 80),
        wary_below=_up_to(random, 100),
        treatment=random.uniform(12, 25),
        over_treats=random.uniform(0, 0.6),
        overdoses=random.uniform(0, 1),
        slow_food=_up_to(random, 0.5),
        unsteadiness=random.uniform(0, 0.15),
        snacks_per_day=_up_to(random, 1.2),
        late_bolus=random.uniform(0, 0.35),
        split_bolus=_up_to(random, 0.1),
        failed_sets_per_month=random.uniform(0, 5),
        dawn_rise=_up_to(random, 0.45),
    )
    return person._replace(body=body, ideal=ideal, prescribed=prescribed, habits=habits)


def _night_food(random, person, routine):
    steps, asleep = len(routine.meals), np.flatnonzero(routine.asleep)
    count = random.poisson(_up_to(random, 0.15) * steps / PER_DAY)
    food = spikes(random.choice(asleep, count), random.lognormal(3.3, 0.4, count), steps)
    return routine._replace(meals=routine.meals + food)


def _short_boluses(random, person, routine):
    """Meals that get a half or so of their bolus."""
    steps = len(routine.meals)
    short = random.random(steps) < _up_to(random, 0.3)
    shares = np.where(short, random.uniform(0.3, 0.75, steps), 1)
    return routine._replace(bolused_for=np.rint(routine.bolused_for * shares))


def _short_nights(random, person, routine):
    """Nights on which the body needs more insulin than on others."""
    steps = len(routine.meals)
    midnights = np.arange(0, steps, PER_DAY)
    midnights = midnights[random.random(len(midnights)) < _up_to(random, 0.35)]
    starts = midnights + random.integers(0, 4 * PER_HOUR, len(midnights))
    stops = starts + random.integers(4 * PER_HOUR, 8 * PER_HOUR, len(starts))
    lost = boxes(starts, stops, random.uniform(0.2, 0.5, len(starts)), steps)
    return routine._replace(sensitivity=routine.sensitivity * (1 - lost))


def _in_phases(random, routine):
    """A stomach that lets some of each meal through at once, and the rest after a pause."""
    steps, when = len(routine.meals), np.flatnonzero(routine.meals)
    held = (random.uniform(0.2, 0.7) + random.normal(0, 0.1, len(when))).clip(0, 0.85)
    pause = np.rint(random.uniform(0.5, 2) * PER_HOUR * random.lognormal(0, 0.25, len(when)))
    starts, lasts = when + pause.astype(int), random.integers(3, 2 * PER_HOUR, len(when))
    late = routine.meals[when] * held
    trickle = boxes(starts, starts + lasts, late / lasts, steps).clip(min=0)
    return routine._replace(eaten=routine.meals - spikes(when, late, steps) + trickle)


def _no_basal(random, person, routine):
    """A pump that is taken off for hours, or a long-acting dose that is forgotten."""
    steps, often = len(routine.meals), _up_to(random, 0.12)
    if person.therapy == "injections":
        doses = np.flatnonzero(routine.long_acting)
        starts = doses[random.random(len(doses)) < often] + 2 * PER_HOUR
        stops = starts + PER_DAY
    else:
        starts = random.integers(0, steps, random.poisson(often * steps / PER_DAY))
        stops = starts + random.integers(PER_HOUR, 5 * PER_HOUR, len(starts))
    # A trickle is left, by which an automated pump's share of its schedule is still known.
    kept = 1 - boxes(starts, stops, np.ones(len(starts)), steps).clip(0, 1 - 1e-6)
    taken = np.roll(kept, -2 * PER_HOUR).round()
    return routine._replace(basal=routine.basal * kept, long_acting=routine.long_acting * taken)
