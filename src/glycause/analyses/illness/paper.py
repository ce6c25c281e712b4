"""The detector of Woldaregay et al. (2016): a one-step prediction interval and a moving z-score."""

from datetime import timedelta

import numpy as np
import polars as pl

from glycause.analyses.forecast.days import during, measured
from glycause.analyses.forecast.paper import Autoregression
from glycause.analyses.forecast.result import HORIZONS, Request
from glycause.analyses.freshness import NO_READINGS, present
from glycause.analyses.illness.result import QUESTION, RISE, STALE, Alarms, with_advice
from glycause.arrays import Floats
from glycause.engines.arma.model import delayed
from glycause.errors import InputError, check_choice
from glycause.record import NoAnswer, Record, Unit, unanswered
from glycause.record.record import Moment
from glycause.record.track import DAY, as_times

DETECTORS = ("interval", "z-score", "both", "either")
TRAINING_DAYS = 7
QUIET = timedelta(hours=1)
"""The paper flags single readings. Here an alarm lasts until none has been flagged for so long."""


def detect_by_paper(
    record: Record,
    *,
    detector: str = "both",
    threshold: float = 3.0,
    window_hours: float = 24.0,
    level: float = 0.99,
    as_of: Moment | None = None,
) -> Alarms:
    """Flag high readings, with an AR(5) model fitted to each person's first week.

    Parameters
    ----------
    record, as_of
        As in `detect_illness`.
    detector
        Whether a reading must be above the prediction `interval`, have a high `z-score`, `both`
        or `either`.
    threshold, window_hours
        The z-score that counts as high, against the readings of so many hours before.
    level
        The chance that a reading falls inside the interval, from 0.5 to 0.99.

    Returns
    -------
    Alarms
        A row for each run of flagged readings. It has no `days` or `signs`.
    """
    check_choice("the detector", detector, DETECTORS)
    if not (threshold > 0 and 0.5 <= window_hours <= 24 * 90):
        raise InputError("the threshold must be above 0, and the window half an hour to 90 days.")
    parts = []
    for person in map(measured, record.between(end=as_of).each()):
        judged = _judged(person, timedelta(hours=window_hours), level)
        above, high = pl.col("glucose") > pl.col("upper"), pl.col("z") >= threshold
        flagged = dict(zip(DETECTORS, (above, high, above & high, above | high), strict=True))
        judged = judged.with_columns(flagged=flagged[detector].fill_null(False))
        latest = pl.when("flagged").then("instant").forward_fill()
        judged = judged.with_columns(in_alarm=(pl.col("instant") - latest < QUIET).fill_null(False))
        control = judged.select(
            "person", "time", score=pl.col("z") / threshold, in_alarm="in_alarm", feast=False
        )
        parts.append(
            Alarms(
                table=with_advice(_alarms(judged, person.unit), [person]),
                unanswered=unanswered(_no_answers(person, as_of, judged.height)),
                unit=person.unit,
                control=control,
            )
        )
    return Alarms.join(parts)


def _judged(person: Record, window: timedelta, level: float) -> pl.DataFrame:
    """Each reading after the first week, with its z-score and the top of its interval."""
    glucose = person.track("glucose")
    first = glucose.instant[0] + TRAINING_DAYS * DAY if len(glucose) else np.inf
    value = pl.col("glucose")
    mean = value.rolling_mean_by("instant", window, closed="left")
    deviation = value.rolling_std_by("instant", window, closed="left", min_samples=3)
    readings = pl.DataFrame(
        {
            "instant": as_times(glucose.instant),
            "time": as_times(glucose.clock),
            "glucose": glucose.value,
        }
    )
    z = pl.when(deviation > 1e-6).then((value - mean) / deviation)
    later = readings.with_columns(person=pl.lit(person.person), z=z).tail(
        len(during(glucose, first))
    )
    upper = _upper_limits(person, first, level) if later.height else np.empty(0)
    return later.with_columns(pl.Series("upper", upper, nan_to_null=True))


def _upper_limits(person: Record, first: float, level: float) -> Floats:
    glucose = person.track("glucose")
    step = during(glucose, -np.inf, first).step
    horizon = min(max(step, HORIZONS[0]), HORIZONS[1])
    upper = Autoregression()(person, first, Request([horizon], level)).values[2, :, 0]
    instants, lag = during(glucose, first).instant, max(round(horizon / step), 1)
    on_time = np.abs(instants - delayed(instants, lag) - horizon) <= 0.3 * horizon
    return np.where(on_time, delayed(upper, lag), np.nan)


def _alarms(judged: pl.DataFrame, unit: Unit) -> pl.DataFrame:
    changes = judged.filter(pl.col("in_alarm") != pl.col("in_alarm").shift(fill_value=False))
    began = changes.with_columns(end=pl.col("time").shift(-1)).filter("in_alarm")
    evidence = [
        f"Glucose {unit.text(glucose)}"
        + ("" if upper is None else f"; predicted at most {unit.number(upper)}")
        + ("." if z is None else f"; z-score {z:.1f}.")
        for glucose, upper, z in began["glucose", "upper", "z"].iter_rows()
    ]
    return began.select(
        "person",
        start="time",
        end="end",
        ended=pl.when(pl.col("end").is_not_null()).then(pl.lit("usual")),
        kind=pl.lit(RISE),
        evidence=pl.Series(evidence, dtype=pl.String),
    )


def _no_answers(person: Record, as_of: Moment | None, judged: int) -> list[NoAnswer]:
    now = present(person, as_of)
    if now is None or not judged:
        short = f"The history is too short: the model is fitted to the first {TRAINING_DAYS} days."
        return [NoAnswer(person.person, QUESTION, short if now else NO_READINGS)]
    reason = now.staleness(STALE)
    return [NoAnswer(person.person, f"{QUESTION} now", reason)] if reason else []
