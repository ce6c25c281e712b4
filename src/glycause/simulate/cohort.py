"""Virtual people with type 1 diabetes: their records, and the truth behind them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl

from glycause.arrays import Floats, Integers
from glycause.errors import InputError
from glycause.record import Record, audit, tidy
from glycause.record.people import SCHEMA as PEOPLE
from glycause.record.signals import SENSOR_LIMITS
from glycause.simulate.devices import Column, observe, other_make, sensor_error
from glycause.simulate.hovorka import STEP
from glycause.simulate.lapses import with_lapses
from glycause.simulate.living import BodyInputs, Life, live, run_open_loop
from glycause.simulate.person import Person, draw_person
from glycause.simulate.routine import PER_HOUR, Event, Routine, draw_routine

FIRST_DAY = date(2026, 1, 5)
"""A Monday."""
MOST_DAYS = 3660
STRONGEST_EVENT = 3


@dataclass(frozen=True, eq=False)
class Simulation:
    """One virtual person. Arrays have a value per five minutes, from midnight on `FIRST_DAY`."""

    record: Record
    """What their devices and logbook show."""
    person: Person
    routine: Routine
    life: Life
    pressure: Floats
    """The factor by which lying on the sensor lowered each reading."""

    def step_at(self, moment: datetime) -> int:
        """The place of a moment in the arrays."""
        return (moment - datetime.combine(FIRST_DAY, time.min)) // timedelta(minutes=STEP)

    @property
    def ideal(self) -> BodyInputs:
        """The inputs with every dose as it should have been, and no exercise."""
        doses, routine, actual = self.person.ideal, self.routine, self.life.inputs
        return actual._replace(
            meal_bolus=routine.covers / doses.carb_ratio / routine.sensitivity
            + self.life.ideal_top_up,
            correction=self.life.ideal_correction,
            auto_bolus=np.zeros_like(actual.auto_bolus),
            basal=doses.basal_rate / PER_HOUR / routine.sensitivity,
            mets=np.minimum(actual.mets, 2.0),
        )

    def replay(self, first: int, stop: int, **changed: Floats) -> Floats:
        """Plasma glucose (mg/dL) from step `first` up to `stop`, had some inputs been different.

        Each keyword names a field of `BodyInputs` and gives its values for the whole simulation;
        they apply from `first` on. All else stays as it happened, so nobody reacts to the change.
        """
        hour = first // PER_HOUR
        lead = first - hour * PER_HOUR
        stretch = BodyInputs(*(values[first - lead : stop].copy() for values in self.life.inputs))
        for name, values in changed.items():
            getattr(stretch, name)[lead:] = values[first:stop]
        state, glucose = self.life.hourly_states[hour].copy(), self.life.plasma[first - lead]
        return run_open_loop(state, glucose, self.person.body, stretch)[lead:]


def simulate_person(
    days: int = 90,
    *,
    seed: int | Sequence[int] = 0,
    therapy: str | None = None,
    interval: int = 5,
    watch: bool = True,
    events: Sequence[Event] = (),
    name: str = "virtual",
    body: str = "hovorka",
    habits: str = "tidy",
) -> Simulation:
    """A virtual adult with type 1 diabetes.

    Parameters
    ----------
    therapy
        `injections`, `pump` or `automated`. By default one of the first two, by chance.
    interval
        Minutes between sensor readings: 5, 10 or 15.
    watch
        Whether they wear one, for heart rate, activity, skin temperature and sleep.
    events
        Infections, feasts and failed infusion sets.
    body
        Whose equations: `hovorka`, `minimal` or `dalla_man`. The last is kept for testing.
    habits
        `tidy`; `careless`, who now and then take far too much insulin; or `real`, who also snack,
        dose and log as people in public data do, and whose bodies differ more.

    Returns
    -------
    Simulation
        Its `record` is what their devices show, and the rest is the truth behind it.
    """
    if not 1 <= days <= MOST_DAYS or interval not in (5, 10, 15):
        raise InputError(f"days must be 1 to {MOST_DAYS}, and the interval 5, 10 or 15 minutes.")
    for kind, day, length, strength in events:
        if not (0 <= day < days and length > 0 and 0 <= strength <= STRONGEST_EVENT):
            raise InputError(
                f"the {kind} must start from day 0 to before day {days}, last some time, and have "
                f"a strength from 0 to {STRONGEST_EVENT}."
            )
    random = np.random.default_rng(seed)
    person = draw_person(random, therapy, body, habits)
    routine = draw_routine(random, person, days, events)
    error, pressure = sensor_error(random, routine)
    if habits != "tidy":
        routine = with_lapses(random, person, routine)
        error, pressure = other_make(random, error, pressure)
    life = live(random, person, routine, error)
    columns = observe(random, person, routine, life, interval // STEP, watch)
    return Simulation(as_record(name, person, columns), person, routine, life, pressure)


def simulate_cohort(
    people: int,
    days: int = 90,
    *,
    seed: int = 0,
    therapy: str | None = None,
    interval: int = 5,
    watch: bool = True,
    events: Sequence[Event] = (),
    body: str = "hovorka",
    habits: str = "tidy",
) -> Record:
    """The joint record of several virtual people. `simulate_person` explains the options.

    Returns
    -------
    Record
        What their devices and logs hold, with glucose in mg/dL. For the truth behind one person,
        use `simulate_person`.
    """
    if people < 1:
        raise InputError("there must be at least one person.")
    names = (f"virtual-{number:0{len(str(people))}}" for number in range(1, people + 1))
    records = [
        simulate_person(
            days,
            seed=(seed, index),
            therapy=therapy,
            interval=interval,
            watch=watch,
            events=events,
            name=name,
            body=body,
            habits=habits,
        ).record
        for index, name in enumerate(names)
    ]
    return Record(
        *(pl.concat(getattr(r, part) for r in records) for part in ("table", "people", "audit"))
    )


def as_record(name: str, person: Person, columns: list[Column]) -> Record:
    """Simulated rows are clean, so they skip the screening of `Record.assemble`."""
    counts = [len(column.steps) for column in columns]
    steps = np.concatenate([column.steps for column in columns])
    order = np.argsort(steps, kind="stable")
    which = np.repeat(np.arange(len(columns), dtype=np.uint32), counts)[order]
    values = np.concatenate([column.values for column in columns])[order]
    minutes = np.concatenate([np.broadcast_to(c.minutes, len(c.steps)) for c in columns])[order]
    signals = pl.Series([column.signal for column in columns])
    times = _times(steps[order])
    table = pl.DataFrame(
        {
            "time": times,
            "signal": signals.gather(which),
            "value": values,
            "minutes": minutes,
            "instant": times,
        },
        nan_to_null=True,
    )
    is_glucose, (lowest, highest) = pl.lit(pl.Series(which == 0)), SENSOR_LIMITS
    flag = (
        pl.when(is_glucose & (pl.col("value") == lowest))
        .then(pl.lit("below_limit"))
        .when(is_glucose & (pl.col("value") == highest))
        .then(pl.lit("above_limit"))
    )
    table = tidy.conform(table.with_columns(person=pl.lit(name), flag=flag))
    facts = {
        "person": name,
        "unit": "mg/dL",
        "age": person.age,
        "weight_kg": round(person.body.weight_kg, 1),
        "resting_heart_rate": person.resting_heart_rate,
        "diabetes": "type1",
        "therapy": person.therapy,
    }
    kept = [
        {"person": name, "format": "simulator", "signal": signal, "outcome": "kept", "rows": count}
        for signal, count in zip(signals, counts, strict=True)
        if count
    ]
    return Record(table, pl.DataFrame([facts], PEOPLE), pl.DataFrame(kept, audit.SCHEMA))


def _times(steps: Integers) -> pl.Series:
    return pl.Series(
        np.datetime64(FIRST_DAY, "us") + steps * np.timedelta64(STEP * 60_000_000, "us")
    )
