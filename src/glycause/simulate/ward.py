"""A virtual intensive care unit, in which a controller sets each patient's insulin infusion.

Every ward has a meter error of 5%.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from glycause.arrays import Floats
from glycause.errors import InputError
from glycause.record import Record
from glycause.simulate.bergman_ward import Bergman
from glycause.simulate.icing import Icing
from glycause.simulate.stressed import Stressed

ADMITTED = datetime(2026, 1, 5, 8)
METER_ERROR = 0.05
"""The standard deviation of a reading, as a share of the true glucose."""
MOST_PATIENT_HOURS = 2_000_000
_SETTLING = 8 * 60
"""Minutes without insulin before admission, in which glucose climbs."""
_RESCUE_MINUTES = 5


class Patients(Protocol):
    sensitivity: Floats

    @property
    def glucose(self) -> Floats:
        """In mg/dL."""

    def advance(self, hour: int, infusion: Floats, enteral: Floats, intravenous: Floats) -> None:
        """Move on by a minute, with insulin in U/h and glucose in g/h."""


Admission = Callable[[NDArray[np.str_], Floats, int, np.random.Generator], Patients]
WARDS: dict[str, Admission] = {"icing": Icing.admit, "hovorka": Stressed.admit, "bergman": Bergman}


class Orders(NamedTuple):
    """What a controller asks for, with a value for each patient."""

    rate: Floats
    """U/h. NaN leaves the pump as it is."""
    bolus: Floats | float = 0.0
    hold_minutes: Floats | float = 0.0
    """The pump stays off for this long first."""


class Bedside:
    """What the staff know: the latest `readings` and the `earlier` ones, the pumps' `rates`, and
    the whole chart."""

    def __init__(self, people: pl.DataFrame) -> None:
        self.people = people
        self.minute = 0
        self.readings, self.rates = np.zeros((2, people.height))
        self.earlier: list[Floats] = []
        self._rows: list[pl.DataFrame] = []

    def record(self) -> Record:
        return Record.assemble(pl.concat(self._rows), self.people)

    def chart(self, signal: str, values: Floats, minutes_later: int = 0) -> None:
        """Write a row for each patient whose value is not NaN."""
        time = pl.lit(ADMITTED) + pl.duration(minutes=self.minute + minutes_later)
        rows = self.people.select("person", time=time, signal=pl.lit(signal), value=values)
        self._rows.append(rows.drop_nans("value"))


Controller = Callable[[Bedside], Orders]


@dataclass(frozen=True)
class WardRun:
    record: Record
    """What was charted."""
    glucose: Floats
    """The truth in mg/dL, shaped (minutes, patients), from the first order on."""
    readings: Floats
    """Those on which orders were given, shaped (orders, patients), like `rates`."""
    rates: Floats
    sensitivity: Floats
    """The truth in the ward's own unit, shaped (hours since admission, patients)."""


def simulate_ward(
    controller: Controller,
    *,
    ward: str | Admission = "icing",
    patients: int = 100,
    hours: int = 48,
    interval: int = 1,
    charted: bool = True,
    seed: int = 0,
) -> WardRun:
    """Treat virtual patients in closed loop. A seed gives every controller the same patients.

    Patients have one reading on admission, and the controller takes over at the next, an hour
    later. Whoever is in charge, a reading under 70 mg/dL gets 12.5 g of dextrose, or 25 g under 50.

    Parameters
    ----------
    ward
        `icing`, `hovorka`, `bergman`, or a function that admits patients of your own.
    interval
        Hours between readings.
    charted
        Whether feeding, weight and the type of diabetes are written down.

    Returns
    -------
    WardRun
        The charted `record`, the true `glucose` (mg/dL) of each minute, the `readings` (mg/dL) and
        `rates` (U/h) of each order, and the true `sensitivity`.
    """
    if isinstance(ward, str) and ward not in WARDS:
        raise InputError(f"{ward!r} is not a ward. Use one of: {', '.join(WARDS)}.")
    if min(patients, interval) < 1 or not interval <= hours <= MOST_PATIENT_HOURS / patients:
        raise InputError(
            "a ward needs a patient, readings an hour or more apart, hours enough for one of them, "
            f"and at most {MOST_PATIENT_HOURS:,} patient-hours."
        )
    rng = np.random.default_rng(seed)
    diabetes = rng.choice(["type1", "type2", "none"], patients, p=[0.08, 0.52, 0.4])
    weight = np.clip(rng.lognormal(np.log(82), 0.22, patients), 42, 170).round()
    bodies = (WARDS[ward] if isinstance(ward, str) else ward)(diabetes, weight, hours + 1, rng)
    enteral, intravenous = _feeding(weight, hours + 1, rng)
    errors = rng.normal(1, METER_ERROR, (hours + 1, patients))
    for _ in range(_SETTLING):
        bodies.advance(0, np.zeros(patients), enteral[0], intravenous[0])

    people = pl.DataFrame({"person": [f"bed{bed + 1:05}" for bed in range(patients)]})
    bedside = Bedside(
        people.with_columns(weight_kg=weight, diabetes=diabetes) if charted else people
    )
    truth, readings, rates = np.empty((hours + 1, 60, patients)), [], []
    for hour in range(hours + 1):
        bedside.minute = 60 * hour
        feed, (bolus, hold, rescue) = enteral[hour] + intravenous[hour], np.zeros((3, patients))
        is_due = hour > 0 and (hour - 1) % interval == 0
        if is_due or hour == 0:
            bedside.earlier += [bedside.readings] * (hour > 0)
            bedside.readings = (bodies.glucose * errors[hour]).round()
            bedside.chart("fingerstick", bedside.readings)
            grams = np.select([bedside.readings < 50, bedside.readings < 70], [25, 12.5])
            rescue = grams * 60 / _RESCUE_MINUTES
        if charted:
            bedside.chart("dextrose", feed + rescue)
            bedside.chart("dextrose", np.where(rescue > 0, feed, np.nan), _RESCUE_MINUTES)
        if is_due:
            bolus, hold = _carry_out(controller(bedside), bedside)
            readings.append(bedside.readings)
            rates.append(bedside.rates)
        for minute in range(60):
            truth[hour, minute] = bodies.glucose
            insulin = bedside.rates * (minute >= hold) + bolus * 60 * (minute == 0)
            infused = intravenous[hour] + rescue * (minute < _RESCUE_MINUTES)
            bodies.advance(hour, insulin, enteral[hour], infused)
    glucose = truth[1:].reshape(-1, patients)
    return WardRun(
        bedside.record(), glucose, np.array(readings), np.array(rates), bodies.sensitivity
    )


def _carry_out(orders: Orders, bedside: Bedside) -> tuple[Floats, Floats]:
    """Set the pumps and chart the orders. Gives each patient's bolus and minutes of hold."""
    rate, bolus, hold = np.broadcast_arrays(*orders)
    bedside.rates = np.where(np.isnan(rate), bedside.rates, rate)
    bedside.chart("iv_bolus", np.where(bolus > 0, bolus, np.nan))
    bedside.chart("insulin_infusion", np.where(hold > 0, 0.0, bedside.rates))
    for minutes in np.unique(hold[hold > 0]):
        resumed = np.where(hold == minutes, bedside.rates, np.nan)
        bedside.chart("insulin_infusion", resumed, int(minutes))
    return bolus, hold


def _feeding(weight_kg: Floats, hours: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Enteral and intravenous glucose in g/h, shaped (hours, patients).

    Seven in ten are fed by tube and two by vein. About every day and a half, feeding is stopped
    for two to six hours.
    """
    count = len(weight_kg)
    route = rng.random(count)
    feed = np.tile((weight_kg * rng.uniform(0.05, 0.11, count)).round(1), (hours, 1))
    stops = rng.random((hours, count)) < 1 / 36
    for hour, patient in np.argwhere(stops[2:]):
        feed[hour + 2 : hour + 2 + rng.integers(2, 7), patient] = 0
    return feed * (route < 0.7), feed * (route > 0.8)
