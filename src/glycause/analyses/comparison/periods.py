"""One person's metrics in two periods, with an interval for each difference."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.comparison.causes import SCHEMA as CAUSES
from glycause.analyses.comparison.causes import side_by_side
from glycause.analyses.comparison.intervals import days_read, margin, mean_of, relative_variation
from glycause.analyses.consensus import ENOUGH_DAYS, Targets, targets_named
from glycause.analyses.freshness import NO_READINGS
from glycause.analyses.metrics import coefficient_of_variation, in_ranges
from glycause.analyses.profile import SCHEMA as PROFILE
from glycause.analyses.profile import glucose_profile
from glycause.arrays import Floats
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.record import Moment, as_datetime
from glycause.record.track import DAY

BETTER, WORSE, UNCLEAR = "better", "worse", "no clear change"
LEVEL_OF_MEAN, LEVEL_IN_RANGE, LEVEL_OF_OTHERS = 0.95, 0.98, 0.99
"""Of the intervals. Together they call a change in any metric in under 5% of unchanged months."""
FEWEST_DAYS, MOST_DAYS = 5, 3660
"""In a period. A day counts towards the fewest if it has readings for half of it."""
QUESTION = "Comparison"

SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("person", "metric"), pl.String()),
        **dict.fromkeys(("before", "after", "difference", "lower", "upper"), pl.Float64()),
        "verdict": pl.String(),
        "level": pl.Float64(),
    }
)
PERIODS = pl.Schema(
    {
        **dict.fromkeys(("person", "period"), pl.String()),
        **dict.fromkeys(("first", "last"), pl.Date()),
        "days": pl.Int64(),
    }
)
Span = tuple[Moment, Moment]


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison(Result):
    """A row per person and `metric`. `lower` and `upper` bound `difference` at that `level`."""

    periods: pl.DataFrame
    """`person, period, first, last, days`: the days with readings `before` and `after`."""
    profiles: pl.DataFrame
    """The table of `glucose_profile`, with a `period`."""
    causes: pl.DataFrame
    """A row per `kind` (`low` or `high`) and `cause`: its hours a week `before` and `after`, their
    `difference` with a 95% interval, and the counts of episodes."""
    people: pl.DataFrame


class Difference(NamedTuple):
    metric: str
    before: float
    after: float
    difference: float
    lower: float
    upper: float
    verdict: str
    level: float


class _Period(NamedTuple):
    name: str
    first: date
    last: date


def compare_periods(
    record: Record,
    *,
    change: Moment | Mapping[str, Moment] | None = None,
    days: int = ENOUGH_DAYS,
    before: Span | None = None,
    after: Span | None = None,
    targets: str = "standard",
    causes: bool = True,
) -> Comparison:
    """Whether each person's glucose changed by more than it varies from day to day.

    A verdict says that glucose changed, not that the change in treatment was the cause.

    Parameters
    ----------
    change
        The first date of the later period, or each person's by their name.
        By default, the later period is each person's last `days`. `find_changes` suggests dates.
    days
        The length of each period.
    before, after
        Any two periods instead, each as its first and last date.
    targets
        `pregnancy` compares the time in its own ranges.
    causes
        Whether to set the causes of highs and lows side by side. That fits each person's twin,
        which takes far longer than all the rest.

    Returns
    -------
    Comparison
        Shares of time are in percent, and the mean in mg/dL.
    """
    goal, given = targets_named(targets), _given(change, days, before, after)
    dates = (
        change if isinstance(change, Mapping) else dict.fromkeys(record.people["person"], change)
    )
    rows, spans, profiles, skipped = [], [], [PROFILE.to_frame()], []
    by_cause = [CAUSES.to_frame()]
    for person in record.each():
        if person.person not in dates or not len(person.track("glucose")):
            reason = NO_READINGS if person.person in dates else "No date of a change is given."
            skipped.append(NoAnswer(person.person, QUESTION, reason))
            continue
        periods = given or _around(person, dates[person.person], days)
        parts = [person.between(period.first, period.last) for period in periods]
        if not (found := differences(parts, goal)):
            skipped.append(NoAnswer(person.person, QUESTION, _too_little(periods, parts)))
            continue
        rows += [(person.person, *row) for row in found]
        if causes:
            by_cause.append(side_by_side(person, parts))
        for period, part in zip(periods, parts, strict=True):
            read = days_read(part).astype("datetime64[D]").tolist()
            spans.append((person.person, period.name, read[0], read[-1], len(read)))
            profiles.append(glucose_profile(part).table.with_columns(period=pl.lit(period.name)))
    return Comparison(
        table=pl.DataFrame(rows, schema=SCHEMA, orient="row"),
        periods=pl.DataFrame(spans, schema=PERIODS, orient="row"),
        profiles=pl.concat(profiles, how="diagonal"),
        causes=pl.concat(by_cause),
        people=record.people,
        unanswered=unanswered(skipped),
        unit=record.unit,
    )


def differences(parts: list[Record], goal: Targets) -> list[Difference]:
    """Between one person's two periods; none if either has too few days."""
    if min(map(_days_worn, parts)) < FEWEST_DAYS:
        return []
    earlier, later = (_estimates(part, goal) for part in parts)
    first, second = (len(days_read(part)) for part in parts)
    found = []
    for metric, (before, one) in earlier.items():
        after, other = later[metric]
        level = {"mean": LEVEL_OF_MEAN, goal.in_range: LEVEL_IN_RANGE}.get(metric, LEVEL_OF_OTHERS)
        spread = margin(one, other, (first, second), level) * np.array([-1, 1])
        ends = after * np.exp(spread) if metric in ("mean", "cv") else (after + spread).clip(0, 100)
        change, lower, upper = (np.append(after, ends) - before).round(9).tolist()
        judged = verdict(metric, lower, upper)
        found.append(Difference(metric, before, after, change, lower, upper, judged, level))
    return found


def verdict(metric: str, lower: float, upper: float) -> str:
    """More is better for time in a range, and less for everything else."""
    if lower <= 0 <= upper:
        return UNCLEAR
    return BETTER if (lower > 0) == metric.startswith("in_") else WORSE


def _given(change: object, days: int, before: Span | None, after: Span | None) -> list[_Period]:
    """The periods that were named by their dates, if any, once the options are checked."""
    if not FEWEST_DAYS <= days <= MOST_DAYS:
        raise InputError(f"days is {days}, but a period needs {FEWEST_DAYS} to {MOST_DAYS:,}.")
    if before is None and after is None:
        return []
    if before is None or after is None or change is not None:
        raise InputError("give the date of a change, or else both periods: before and after.")
    earlier, later = (
        _Period(name, *(as_datetime(moment).date() for moment in span))
        for name, span in (("before", before), ("after", after))
    )
    if not earlier.first <= earlier.last < later.first <= later.last:
        raise InputError("each period must run forwards, and the first end before the second.")
    return [earlier, later]


def _around(person: Record, change: Moment | None, days: int) -> list[_Period]:
    if change is None:
        change = date(1970, 1, 1) + timedelta(person.track("glucose").clock.max() // DAY + 1 - days)
    day, length, one = as_datetime(change).date(), timedelta(days), timedelta(1)
    return [_Period("before", day - length, day - one), _Period("after", day, day + length - one)]


def _days_worn(part: Record) -> int:
    if not len(track := part.track("glucose")):
        return 0
    _, day = np.unique(track.clock // DAY, return_inverse=True)
    return int((np.bincount(day, track.weights) >= DAY / 2).sum())


def _too_little(periods: list[_Period], parts: list[Record]) -> str:
    worn, period = min(zip(map(_days_worn, parts), periods, strict=True))
    return (
        f"From {period.first} to {period.last}, the sensor covers half of the day on {worn} of "
        f"the {FEWEST_DAYS} days that are needed."
    )


def _estimates(part: Record, goal: Targets) -> dict[str, tuple[float, Floats]]:
    """Each metric, and each day's influence on it or, for the mean and CV, on its logarithm."""
    track = part.track("glucose")
    day = (track.clock // DAY - track.clock.min() // DAY).astype(np.int64)
    values, minutes = track.value, track.weights
    inside, mean = in_ranges(values, part.recorded_unit), mean_of(values, minutes, day)
    shares = [goal.in_range, f"below_{goal.low}", "below_54", f"above_{goal.high}", "above_250"]
    return {
        **{name: mean_of(np.where(inside[name], 100.0, 0.0), minutes, day) for name in shares},
        "mean": (mean.value, mean.influence / mean.value),
        "cv": (coefficient_of_variation(values, minutes), relative_variation(values, minutes, day)),
    }
