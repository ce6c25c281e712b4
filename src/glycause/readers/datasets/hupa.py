"""HUPA-UCM (Hidalgo et al. 2024): a file per person, which the authors put on a 5-minute grid.

They filled the gaps in glucose with straight lines. Those are flagged, or set aside where they last
over two hours. Carbohydrate is in servings.
"""

import re

import numpy as np
import polars as pl

from glycause.readers.cells import Header
from glycause.readers.contract import Options, Part
from glycause.readers.devices import libre
from glycause.readers.interpolated_gaps import FILLED, LONGEST_STRAIGHT, straight_minutes
from glycause.readers.source import Source
from glycause.readers.tables import Table, TimedRows, has_table, label, stack, table_in

FORMAT = "HUPA-UCM"
STEP, STEPS_A_DAY = 5.0, 288
SERVING = 10.0
"""Grams. Some people's entries are in grams already."""
LONGEST_SUSPENSION = 3 * 60
"""Minutes of zeros beyond which they stand for no record, not for a stopped pump."""


def _is_header(header: Header) -> bool:
    return header.has("time", "glucose", "basalrate", "bolusvolumedelivered", "carbinput")


def recognise(source: Source) -> bool:
    return has_table(source, _is_header)


def parse(source: Source, options: Options) -> Part:
    table = table_in(source, _is_header)
    table = table.where(table.text("time").str.contains(r"\d"))
    log = table.dated("time", order=options.date_order)
    glucose, heart = table.glucose("glucose", options.unit), table.number("heartrate")
    straight = pl.Series(straight_minutes(log.time, glucose.value))
    # A sensor does rest at its limit for hours.
    filled = (straight > LONGEST_STRAIGHT) & ~glucose.value.is_in(libre.LIMITS)
    not_worn = label(pl.Series(straight_minutes(log.time, heart)) > 30, FILLED)
    bolus, (basal, therapy) = table.number("bolusvolumedelivered"), _basal(table, log)
    rows = stack(
        [
            log.rows(
                "glucose",
                glucose,
                flag=label(straight > 0, "interpolated"),
                reason=label(filled, FILLED),
            ),
            log.rows("heart_rate", heart, reason=not_worn),
            log.rows("steps", table.number("steps"), minutes=STEP, reason=not_worn),
            log.rows("bolus", bolus, bolus != 0),
            _carbs(table.number("carbinput"), log),
            basal,
        ]
    )
    people = pl.DataFrame({"diabetes": "type1", "therapy": therapy})
    part = Part(source, FORMAT, rows, glucose.unit, log.order, people=people)
    code = re.match(r"(?i)HUPA([0-9]{4})", source.path.name)
    return part.of_person(code[1]) if code else part


def _carbs(entered: pl.Series, log: TimedRows) -> pl.DataFrame:
    meals = entered.filter(entered > 0).to_numpy()
    if len(meals) and (meals == 1).all():
        return log.rows("carbs", None, entered > 0)
    in_grams = len(meals) and np.median(meals) >= 15
    return log.rows("carbs", entered * (1 if in_grams else SERVING), entered != 0)


def _basal(table: Table, log: TimedRows) -> tuple[pl.DataFrame, str | None]:
    """Pump rates, or the injections that the authors spread evenly over the following day."""
    per_step = table.number("basalrate")
    if not (per_step > 0).any():
        return stack([]), None
    rises = np.diff(np.nan_to_num(per_step.to_numpy(), posinf=0, neginf=0), prepend=0) * STEPS_A_DAY
    # A fall within the first day ends a dose from before the file.
    earlier = np.minimum(rises[1:STEPS_A_DAY], 0)
    rises[0] += earlier.sum()
    rises[1:STEPS_A_DAY] -= earlier
    days = np.pad(rises, (0, -len(rises) % STEPS_A_DAY)).reshape(-1, STEPS_A_DAY)
    # The file's three decimals give a dose to within 0.15 U.
    doses = (days.cumsum(axis=0).ravel()[: len(rises)] * 2).round() / 2
    given = doses[doses != 0]
    if 1 < len(given) <= 3 * len(days) and (given >= 1).all():
        flag = "uncertain_time" if per_step.n_unique() == 1 else None
        rows = log.rows("long_acting", pl.Series(doses), pl.Series(doses > 0), flag=flag)
        return rows, "injections"
    run = per_step.to_frame("rate").select(pl.len().over(pl.col("rate").rle_id())).to_series()
    unrecorded = label(
        (per_step == 0) & (run * STEP > LONGEST_SUSPENSION), "zeros that stand for no record"
    )
    return log.rows(
        "basal_rate", (per_step * 60 / STEP).round(4), minutes=STEP, reason=unrecorded
    ), "pump"
