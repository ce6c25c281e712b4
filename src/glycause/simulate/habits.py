"""How virtual people eat, dose and log, and how their pumps decide.

The ranges of `real` habits are set so that their logs measure as those of real people do, by
`benchmarks.habits_accuracy`. The others are our own choice.
"""

from typing import NamedTuple

import numpy as np

KINDS = ("tidy", "careless", "real")


class VirtualHabits(NamedTuple):
    """Shares are of the meals, days or doses concerned. Chances are for each five minutes."""

    counting_error: float
    """The standard deviation of the logarithm of counted over eaten carbohydrate."""
    missed_bolus: float
    unlogged_meal: float
    unlogged_day: float
    workouts_per_week: float
    corrects_above: float
    """mg/dL."""
    heeds_active_insulin: float
    """The share of insulin still acting that they take off a correction."""
    bedtime: float
    """Hour of the day."""
    corrects_after: float = 90.0
    """Minutes since the last bolus."""
    correcting_chance: float = 0.035
    rage_boluses: float = 0.0
    """Corrections of about twice the calculated size."""
    treats_below: float = 68.0
    wary_below: float = 0.0
    """Awake, they may also eat when glucose would be under this in half an hour."""
    treatment: float = 15.0
    """Grams."""
    over_treats: float = 0.0
    unlogged_treatment: float = 0.6
    unlogged_dose: float = 0.02
    """With pens."""
    logs_with_bolus: bool = False
    overdoses: float = 0.0
    """Scales the share of meals half eaten or doubly dosed, and of days with too much basal."""
    slow_food: float = 0.0
    """The largest share of a meal that arrives hours late, as with fat and protein."""
    unsteadiness: float = 0.0
    """The spread of the logarithm of insulin sensitivity from hour to hour."""
    snacks_per_day: float = 0.0
    """Neither logged nor dosed for."""
    late_bolus: float = 0.0
    split_bolus: float = 0.0
    intuition: float = 0.0
    """How far a dose follows what is on the plate, rather than the grams that they log."""
    failed_sets_per_month: float = 0.0
    dawn_rise: float = 0.0
    """The share of insulin sensitivity that is lost around 06:00."""


class Controller(NamedTuple):
    """An automated pump. It copies no product."""

    looks_ahead: float = 30.0
    """Minutes."""
    stops_at: float = 85.0
    """The expected mg/dL at which basal stops. It is as scheduled 45 mg/dL higher."""
    most_basal: float = 1.8
    """Times the schedule."""
    corrects_above: float = 180.0
    corrects_every: float = 60.0
    """Minutes."""
    correction_share: float = 0.6
    heeds_active_insulin: float = 1.0


EAGER = Controller(30.0, 75.0, 2.5, 170.0, 30.0, 0.4, 0.5)


def draw_habits(random: np.random.Generator, kind: str) -> VirtualHabits:
    tidy = VirtualHabits(
        counting_error=random.uniform(0.15, 0.35),
        missed_bolus=random.uniform(0.02, 0.12),
        unlogged_meal=random.uniform(0.0, 0.15),
        unlogged_day=random.uniform(0.0, 0.08),
        workouts_per_week=random.uniform(0.5, 4.5),
        corrects_above=random.uniform(180, 240),
        heeds_active_insulin=random.uniform(0.2, 1.0),
        bedtime=random.uniform(22, 24),
    )
    if kind == "tidy":
        return tidy
    careless = tidy._replace(
        counting_error=random.uniform(0.05, 0.3),
        corrects_above=random.uniform(150, 230),
        heeds_active_insulin=random.uniform(0, 1),
        bedtime=random.uniform(21, 24.5),
        corrects_after=60.0,
        correcting_chance=0.06,
        rage_boluses=random.uniform(0, 0.4),
        treatment=20.0,
        overdoses=1.0,
        slow_food=random.uniform(0, 0.3),
        unsteadiness=random.uniform(0, 0.15),
    )
    if kind == "careless":
        return careless
    return careless._replace(
        counting_error=random.uniform(0.15, 0.45),
        missed_bolus=random.uniform(0.02, 0.18),
        unlogged_meal=random.uniform(0.0, 0.4),
        corrects_after=random.uniform(45, 180),
        correcting_chance=random.uniform(0, 0.12),
        rage_boluses=random.uniform(0, 0.15),
        treats_below=random.uniform(65, 85),
        wary_below=random.uniform(50, 110),
        over_treats=random.uniform(0.2, 0.6),
        unlogged_treatment=random.uniform(0.55, 0.95),
        unlogged_dose=random.uniform(0.01, 0.12),
        logs_with_bolus=bool(random.random() < 0.5),
        overdoses=0.3,
        slow_food=random.uniform(0.1, 0.6),
        unsteadiness=random.uniform(0.05, 0.2),
        snacks_per_day=random.uniform(0, 1.6),
        late_bolus=random.uniform(0.03, 0.3),
        split_bolus=max(random.uniform(-0.1, 0.2), 0.0),
        intuition=random.uniform(0, 0.6),
        failed_sets_per_month=random.uniform(0, 2),
        dawn_rise=max(random.uniform(-0.25, 0.25), 0.0),
    )
