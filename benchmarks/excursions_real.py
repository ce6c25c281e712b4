"""Real highs and lows with a cause: model-labelled, or made plain by editing the log.

`excursions_labels.csv` has episodes drawn at random from each person. A language model read each
beside ten hours or so of its raw log, given only the meaning of the causes and no verdict of ours.
It named the likeliest cause first, and then any others that it would not mark wrong.
"""

from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import glycause as gc
from benchmarks.harness import public_data
from glycause.analyses.highs.causes import LATE, MISSED, SMALL
from glycause.record.track import as_minutes, as_times

DATA_SETS = {"AZT1D": "azt1d", "T1D-UOM": "t1d-uom", "HUPA-UCM": "hupa-ucm"}
"""All are CC BY 4.0."""


def data_sets():
    for name, folder in DATA_SETS.items():
        yield name, gc.read(public_data(f"free-living/{folder}"))


@cache
def _labels():
    table = pl.read_csv(Path(__file__).with_name("excursions_labels.csv"), try_parse_dates=True)
    return {tuple(key): causes.split() for *key, causes in table.iter_rows()}


def accepted(data_set, person, kind, events):
    """The model-labelled causes of each episode, the likeliest first. Most have none."""
    starts = as_times(events.clock).tolist()
    return [_labels().get((data_set, person.person, kind, start), []) for start in starts]


def edited(person, events):
    """Versions of a record, each with a cause for some of the highs and "" for the others.

    A high after a timely bolus had too small a one. With that bolus and its meal deleted it had
    none, and with both an hour later it had a late one.
    """
    given = np.array([_timely_bolus(person, start) for start in events.clock])
    timely = ~np.isnan(given)
    yield person, np.where(timely, SMALL, "")
    if timely.any():
        near = np.abs(as_minutes(person.table["time"])[:, None] - given[timely]).min(axis=1) <= 15
        chosen = pl.col("signal").is_in(["bolus", "carbs"]) & pl.Series(near)
        later = pl.when(chosen).then(timedelta(hours=1)).otherwise(timedelta(0))
        moved = person.table.with_columns(pl.col("time", "instant") + later).sort("instant")
        for table, cause in ((person.table.remove(chosen), MISSED), (moved, LATE)):
            yield replace(person, table=table), np.where(timely, cause, "")


def _timely_bolus(person, start):
    """The time of the one bolus before a high, if it was for a meal on a level trace, not low."""
    glucose, bolus, carbs = map(person.track, ("glucose", "bolus", "carbs"))
    given = bolus.clock[(bolus.clock > start - 210) & (bolus.clock < start) & (bolus.value > 0)]
    if not len(given) or np.ptp(given) > 10 or not 20 <= start - given[0] <= 120:
        return np.nan
    before = glucose.value[(glucose.clock > given[0] - 45) & (glucose.clock <= given[0] + 5)]
    grams = carbs.value[np.abs(carbs.clock - given[0]) <= 15].sum()
    level = len(before) > 2 and before[-1] - before.min() < 15 and 80 < before.min() < 160
    return given[0] if level and grams >= 20 else np.nan
