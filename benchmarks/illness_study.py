"""The real people on whom illness is measured, and courses other than the detector's own."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.harness import FREE_LIVING, public_data
from glycause import Record, read

HALF_UNSEEN = ("AZT1D", "BrisT1D")
"""Every second person of these is unseen by the detector's design, bar two constants that were set
on everybody: the pace of alarms without doses, and that of a stomach bug."""


class Person(NamedTuple):
    record: Record
    data_set: str
    unseen: bool
    logs: bool
    """Whether boluses are logged."""


def real_people() -> list[Person]:
    return [
        Person(person, name, name in HALF_UNSEEN and number % 2 == 1, "bolus" in person.signals)
        for name, folder in FREE_LIVING.items()
        for number, person in enumerate(read(public_data(f"free-living/{folder}")).each())
        if "glucose" in person.signals
    ]


class Course(NamedTuple):
    """An illness. Changes are shares of the usual value, at its height. All are assumptions."""

    rise_hours: float
    height_hours: float
    glucose: float
    bolus: float
    carbs: float
    skipped: float = 0.0
    """The share of quarter days whose meals and boluses are left out."""

    def __call__(self, record: Record, onset: datetime) -> Record:
        """Lay it over a record. It passes off over a day."""
        hours = (pl.col("time") - onset).dt.total_seconds() / 3600
        left = self.rise_hours + self.height_hours + 24 - hours
        height = pl.min_horizontal(hours / self.rise_hours, left / 24).clip(0, 1)
        changes = {"glucose": self.glucose, "bolus": self.bolus, "carbs": self.carbs}
        change = pl.col("signal").replace_strict(changes, default=0.0)
        lot = hours // 6 * (np.sqrt(5) - 1) / 2 % 1  # spreads them evenly, in no rhythm
        skipped = pl.col("signal").is_in(["bolus", "carbs"]) & (lot < self.skipped * height)
        table = record.table.filter(~skipped).with_columns(pl.col("value") * (1 + change * height))
        return replace(record, table=table)


FAMILY = {
    "fast": (Course(4, 12, 0.2, 0.1, -0.4), Course(12, 48, 0.45, 0.5, -0.1)),
    "slow": (Course(48, 48, 0.1, 0.1, -0.2), Course(96, 120, 0.3, 0.4, 0)),
    "doses unchanged": (Course(12, 48, 0.15, 0, 0), Course(36, 96, 0.35, 0, 0)),
    "stomach bug": (Course(3, 24, -0.2, -0.5, -0.5, 0.1), Course(12, 60, -0.05, -0.2, -0.2, 0.5)),
}
"""The ends of the ranges from which each kind's courses are drawn."""


def draw_course(kind: str, random: np.random.Generator) -> Course:
    return Course(*random.uniform(*FAMILY[kind]).tolist())
