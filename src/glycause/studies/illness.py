"""Measuring illness detectors on real records, over which an assumed infection is laid."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.consensus import ENOUGH_WEAR
from glycause.analyses.forecast.days import measured
from glycause.analyses.illness import Alarms
from glycause.arrays import Floats
from glycause.record import Record, Track
from glycause.record.track import DAY
from glycause.timeline.days import is_logged, logged_days

Detector = Callable[[Record], Alarms]
Change = Callable[[Record, datetime], Record]
"""Lays something over a record from an onset."""

WITHIN = timedelta(hours=96)
INFECTION = {"glucose": 0.16, "bolus": 0.39, "carbs": -0.28}
"""The assumed relative changes. They are reached over 24 hours, and stay."""


def infect(
    record: Record, onset: datetime, *, strength: float = 1.0, heart_rate: float = 0.0
) -> Record:
    """The record with `strength` times `INFECTION`, and `heart_rate` more beats a minute."""
    ramp = ((pl.col("time") - onset).dt.total_seconds() / 86400).clip(0, 1)
    change = pl.col("signal").replace_strict(INFECTION, default=0.0)
    beats = (pl.col("signal") == "heart_rate") * heart_rate
    value = pl.col("value") * (1 + strength * change * ramp) + beats * ramp
    return replace(record, table=record.table.with_columns(value))


def add_rise(
    record: Record, onset: datetime, *, rate: float, height: float, hours: float
) -> Record:
    """The simulated rise of Woldaregay et al. (2016), added to glucose alone.

    It climbs at `rate` mg/dL a minute to `height`, and starts to fall as fast after `hours`.
    """
    minutes = (pl.col("time") - onset).dt.total_seconds() / 60
    rise = (rate * minutes).clip(0, min(height, rate * hours * 60))
    fall = (rate * (minutes - hours * 60)).clip(lower_bound=0)
    added = (rise - fall).clip(lower_bound=0) * (pl.col("signal") == "glucose")
    return replace(record, table=record.table.with_columns(pl.col("value") + added))


class Onset(NamedTuple):
    """A moment at which one person could have fallen ill."""

    person: Record
    """Up to `WITHIN` after the onset."""
    onset: datetime
    logs: bool
    """Whether boluses and carbs were logged on most of those days, and for a week before."""
    watch: bool
    """Likewise for a heart rate that was not stuck at one value."""


def trials(record: Record, every: timedelta = timedelta(hours=53)) -> list[Onset]:
    """Onsets at all hours, after two weeks of history, where the sensor was then mostly worn."""
    found = []
    for person in record.each():
        worn = np.unique(measured(person).track("glucose").clock // 60) * 60
        beats = person.table.filter(signal="heart_rate")
        pulse = Track.from_rows(beats.filter(pl.col("value").diff() != 0))
        span, step = (x / timedelta(minutes=1) for x in (WITHIN, every))
        for onset in np.arange(worn[0] + 14 * DAY, worn[-1] - span, step) if len(worn) else ():
            before, until = np.searchsorted(worn, [onset, onset + span])
            if before >= 10 * 24 and (until - before) * 60 >= span * ENOUGH_WEAR / 100:
                logs = all(_is_kept(person.track(s), onset) for s in ("bolus", "carbs"))
                at = datetime(1970, 1, 1) + timedelta(minutes=float(onset))
                watch = _is_kept(pulse, onset)
                found.append(Onset(person.between(end=at + WITHIN), at, logs, watch))
    return found


def _is_kept(log: Track, onset: float) -> bool:
    before = (logged_days(log) < onset // DAY).sum()
    return bool(before >= 7 and is_logged(log, onset + DAY * np.arange(0.5, 4)).sum() >= 3)


def delays(detector: Detector, moments: Sequence[Onset], change: Change) -> Floats:
    """Hours from each onset to the next new alarm, once `change` is laid over the record.

    It is infinite if there is none within `WITHIN`, even where an earlier alarm was still on.
    """
    hours = np.full(len(moments), np.inf)
    for index, (person, onset, *_) in enumerate(moments):
        starts = detector(change(person, onset)).table["start"]
        if len(later := starts.filter(starts > onset)):
            hours[index] = (later[0] - onset) / timedelta(hours=1)
    return hours


class AlarmRate(NamedTuple):
    """The alarms in records taken as healthy, over the time that could be judged."""

    years: float
    alarms_a_year: float
    percent_of_time: float


def alarm_rate(alarms: Alarms) -> AlarmRate:
    lasts = (pl.col("time").shift(-1).over("person") - pl.col("time")).dt.total_seconds() / 3600
    looks = alarms.control.with_columns(hours=lasts.clip(0, 1))
    judged = looks.filter(pl.col("score").is_not_null())["hours"].sum()
    years = float(judged) / (365.25 * 24)
    in_alarm = float(looks.filter("in_alarm")["hours"].sum()) / float(judged)
    return AlarmRate(years, alarms.table.height / years, 100 * in_alarm)


def roc(
    detector: Callable[[float], Detector],
    settings: Sequence[float],
    record: Record,
    moments: Sequence[Onset],
    change: Change = infect,
) -> pl.DataFrame:
    """A ROC curve, with a row for each setting of a detector.

    `found` is the percent of `moments` with a new alarm within `WITHIN` once `change` is laid over
    them, and `chance` the same without it. The other columns are those of `AlarmRate`.
    """
    rows = []
    for setting in settings:
        healthy = detector(setting)(record)
        starts = healthy.table.partition_by("person", as_dict=True)
        by_chance = [
            (key := (person.person,)) in starts
            and starts[key]["start"].is_between(onset, onset + WITHIN, "right").any()
            for person, onset, *_ in moments
        ]
        found = np.isfinite(delays(detector(setting), moments, change))
        shares = {"found": 100 * found.mean(), "chance": 100 * np.mean(by_chance)}
        rows.append({"setting": float(setting), **shares, **alarm_rate(healthy)._asdict()})
    return pl.DataFrame(rows)


def best_setting(curve: pl.DataFrame) -> float:
    """The setting on a ROC curve that finds the most beyond chance (Youden's index)."""
    return float(curve.sort(pl.col("found") - pl.col("chance"))["setting"][-1])
