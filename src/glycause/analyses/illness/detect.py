"""The detector over whole records."""

from datetime import timedelta

import numpy as np
import polars as pl

from glycause.analyses.freshness import NO_READINGS, Present, present
from glycause.analyses.illness.cusum import (
    BEGAN,
    FEASTING,
    IN_ALARM,
    LOST_HOURS,
    SCORED,
    HourlyScores,
    score_hours,
)
from glycause.analyses.illness.incremental import alarm_table, day_table, hour_of, last_of_each_day
from glycause.analyses.illness.paper import detect_by_paper
from glycause.analyses.illness.result import QUESTION, STALE, Alarms, with_advice
from glycause.analyses.illness.rows import as_rows
from glycause.analyses.illness.signs import DEFAULT_FALSE_ALARMS, HOURLY, SIGNS, control_limit
from glycause.analyses.illness.state import new_states
from glycause.analyses.illness.usual import FEWEST_HOURS
from glycause.errors import is_paper
from glycause.record import NoAnswer, Record, unanswered
from glycause.record.cohort import quick
from glycause.record.record import Moment
from glycause.record.track import as_times

_PEOPLE_AT_ONCE = 20
_NOTHING_LEFT = timedelta(hours=LOST_HOURS + 48)
"""So long after the last reading, every alarm has ended, and there is no need to look further."""
_TOO_SHORT = (
    "The history is too short: learning what is usual takes about a week of sensor readings."
)
_TOO_THIN = f"The sensor was worn in fewer than {FEWEST_HOURS} of the last 24 hours."


@quick
def detect_illness(
    record: Record,
    *,
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    as_of: Moment | None = None,
    method: str = "default",
) -> Alarms:
    """Find when each person's days were unusual for them, in the ways that illness makes them.

    No alarm does not mean that a person is well.

    Parameters
    ----------
    record
        Sensor readings, with any doses, meals, heart rate and skin temperature.
    false_alarms
        About how many alarms to accept in a healthy year, from 0.5 to 24.
    as_of
        Ignore later rows. By default it is the person's last row.
    method
        `paper` runs `paper.detect_by_paper`, which has a threshold in place of `false_alarms`.

    Returns
    -------
    Alarms
        A row for each alarm, with the evidence of each hour and the grade of each day.
    """
    limit = control_limit(false_alarms)
    if is_paper(method) and record.people.height:
        return detect_by_paper(record, as_of=as_of)
    record, names = record.between(end=as_of), record.people["person"]
    firsts = range(0, len(names) or 1, _PEOPLE_AT_ONCE)
    batches = (record.only(*names[first : first + _PEOPLE_AT_ONCE]) for first in firsts)
    return Alarms.join([_detect(batch, limit, as_of) for batch in batches])


def _detect(batch: Record, limit: float, as_of: Moment | None) -> Alarms:
    people, names = list(batch.each()), batch.people["person"]
    rows = as_rows(batch.table, names)
    presents = [present(person, as_of) for person in people]
    until = np.array(
        [
            hour_of(p.instant - max(p.age - _NOTHING_LEFT, timedelta())) if p else 0
            for p in presents
        ],
        np.int64,
    )
    first = np.minimum(rows.first_glucose(len(people)) / 60, until)
    scores = score_hours(new_states(np.floor(first).astype(np.int64)), rows, until, limit)
    scored = scores.flags & SCORED > 0
    bounds = np.searchsorted(scores.person, np.arange(len(people) + 1))
    missing = (
        _no_answer(name, presents[n], scored[bounds[n] : bounds[n + 1]].tolist())
        for n, name in enumerate(names)
    )
    control = {
        "person": names.gather(scores.person),
        "time": as_times(scores.clock.astype(float)),
        "score": np.where(scored, scores.score, np.nan),
        "in_alarm": scores.flags & IN_ALARM > 0,
        "feast": scores.flags & FEASTING > 0,
    }
    return Alarms(
        table=with_advice(alarm_table(scores, names, [person.unit for person in people]), people),
        unanswered=unanswered(filter(None, missing)),
        unit=batch.unit,
        control=pl.DataFrame(control, nan_to_null=True),
        days=day_table(scores, names),
        signs=_daily_signs(scores, names),
    )


def _no_answer(person: str, now: Present | None, scored: list[bool]) -> NoAnswer | None:
    if now is None or not any(scored):
        return NoAnswer(person, QUESTION, _TOO_SHORT if now else NO_READINGS)
    reason = now.staleness(STALE) or (None if scored[-1] else _TOO_THIN)
    return NoAnswer(person, f"{QUESTION} now", reason) if reason else None


def _daily_signs(scores: HourlyScores, names: pl.Series) -> pl.DataFrame:
    daily = np.union1d(last_of_each_day(scores), np.flatnonzero(scores.flags & BEGAN))
    day, sign = np.nonzero(np.isfinite(scores.signs[daily, 1, :HOURLY]))
    value, usual, deviation = scores.signs[daily[day], :, sign].T
    logarithmic = np.array([each.logarithmic for each in SIGNS])[sign]
    columns = {
        "value": value,
        "usual": usual,
        "lower": usual - 2 * deviation,
        "upper": usual + 2 * deviation,
    }
    return pl.DataFrame(
        {
            "person": names.gather(scores.person[daily[day]]),
            "time": as_times(scores.clock[daily[day]].astype(float)),
            "sign": pl.Series([each.name for each in SIGNS]).gather(sign),
            **{name: np.exp(x, out=x.copy(), where=logarithmic) for name, x in columns.items()},
        }
    )
