"""Who in a clinic needs attention first, and why."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from glycause.analyses.burden import burdens, surest
from glycause.analyses.comparison.periods import WORSE, Difference, differences
from glycause.analyses.consensus import ENOUGH_DAYS, ENOUGH_WEAR, Targets, targets_named
from glycause.analyses.freshness import NO_READINGS
from glycause.analyses.highs import explain_highs
from glycause.analyses.illness import detect_illness
from glycause.analyses.lows import explain_lows
from glycause.analyses.metrics import glycaemia_risk_index, time_in_ranges
from glycause.analyses.worst_hours import worst_hours
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.record import Moment, as_datetime
from glycause.record.track import DAY, as_times

DROP = 10
"""Points of time in range that count as a drop if the mean rose by more than chance."""
UP_TO_DATE = timedelta(7)
"""How far a person's last reading may lag behind a clinic's."""
LITTLE_WEAR = "little wear"
_SHARES = ("below_54", "below_70", "in_range", "above_180", "above_250")

SCHEMA = pl.Schema(
    {
        "person": pl.String(),
        "rank": pl.Int64(),
        "flags": pl.List(pl.String()),
        "finding": pl.String(),
        "cause": pl.String(),
        **dict.fromkeys((*_SHARES, "gri", "range_change", "wear"), pl.Float64()),
        "last": pl.Date(),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Triage(Result):
    """A row per person, the most urgent first. `finding` explains the first of their `flags`.

    `cause` says what most of those lows or highs come from, if causes were asked for.
    Shares and `wear` are percent of the period, and `last` is the date of the last reading.
    """

    unranked: pl.DataFrame
    """The same rows, each as it would be if that person were the only one."""

    @classmethod
    def of(cls, unranked: pl.DataFrame, **others: Any) -> Self:
        """The list that these rows make together."""
        return cls(table=_ranked(_with_laggards(unranked)), unranked=unranked, **others)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Ranks, and who lags behind, are known only once everybody is together."""
        joined = super().join(parts)
        return cls.of(joined.unranked, unanswered=joined.unanswered, unit=joined.unit)


@dataclass(frozen=True)
class Review:
    """One person's latest days, and what came before them."""

    history: Record
    last_day: date
    days: int
    targets: Targets
    alarm: tuple[datetime, str] | None
    """The start and the advice of an illness alarm that is still on."""

    @cached_property
    def periods(self) -> list[Record]:
        """The readings of the one before, and of the latest."""
        table = self.history.table
        back = (np.datetime64(self.last_day) - table["time"].to_numpy().astype("M8[D]")).astype(int)
        read = (table["signal"] == "glucose").to_numpy()
        rows = (np.flatnonzero(read & (back // self.days == each)) for each in (1, 0))
        return [replace(self.history, table=table[each]) for each in rows]

    @cached_property
    def shares(self) -> dict[str, float]:
        if not len(glucose := self.periods[1].track("glucose")):
            return {}
        return time_in_ranges(glucose.value, glucose.weights, self.history.recorded_unit)

    @cached_property
    def changes(self) -> dict[str, Difference]:
        return {each.metric: each for each in differences(self.periods, self.targets)}

    @cached_property
    def wear(self) -> float:
        glucose = self.periods[1].track("glucose")
        worn = glucose.weights.sum() if len(glucose) else 0
        return float(min(100 * worn / (self.days * DAY), 100))

    def missed(self, *metrics: str) -> str | None:
        """The first of these shares that misses its target, with the hours in which it gathers."""
        for goal in (
            goal for name in metrics for goal in self.targets.goals if goal.metric == name
        ):
            if self.shares and not goal.met_by(share := self.shares[goal.metric]):
                side, _, limit = goal.metric.partition("_")
                words = f"{side.capitalize()} {self.history.unit.text(int(limit))} for "
                words += f"{share:.{int(share < 10)}f}% of the time (target: under {goal.bound}%)"
                hours = worst_hours(self.periods[1], goal.metric)
                return f"{words}, most of all from {hours.span}." if hours else f"{words}."
        return None

    def main_cause(self, kind: str) -> str:
        """Of the latest lows or highs, as the person's report would judge each of them."""
        explain = explain_lows if kind == "low" else explain_highs
        start = self.last_day - timedelta(self.days - 1)
        episodes = explain(self.history, start=start, end=self.last_day).table
        main = surest(burdens(kind, episodes, max(self.wear / 100 * self.days / 7, 1)))
        return main.sentence if main else f"No one cause of the {kind}s stands out."


def very_low(review: Review) -> str | None:
    return review.missed("below_54")


def illness_alarm(review: Review) -> str | None:
    if not review.alarm:
        return None
    since, advice = review.alarm
    return f"Alarm since {since.day} {since:%b}. {advice}"


def low(review: Review) -> str | None:
    return review.missed(f"below_{review.targets.low}")


def drop_in_range(review: Review) -> str | None:
    if not (change := review.changes.get(review.targets.in_range)):
        return None
    has_risen = review.changes["mean"].verdict == WORSE and change.difference <= -DROP
    if change.verdict != WORSE and not has_risen:
        return None
    return f"Time in range fell from {change.before:.0f}% to {change.after:.0f}%."


def high(review: Review) -> str | None:
    return review.missed("above_250", f"above_{review.targets.high}")


def little_wear(review: Review) -> str | None:
    if review.wear >= ENOUGH_WEAR:
        return None
    return f"The sensor covers only {review.wear:.0f}% of the last {review.days} days."


FLAGS: dict[str, tuple[Callable[[Review], str | None], pl.Expr]] = {
    "very low": (very_low, pl.col("below_54")),
    "illness alarm": (illness_alarm, pl.col("gri")),
    "low": (low, pl.col("below_70")),
    "drop in range": (drop_in_range, -pl.col("range_change")),
    "high": (high, pl.col("gri")),
    LITTLE_WEAR: (little_wear, -pl.col("wear")),
}
"""From the most urgent down: when each is raised, and what ranks the people whom it leads."""


def episodes_behind(flags: Sequence[str]) -> str | None:
    """The kind of episode that the first flag is about, if any."""
    if not flags or flags[0] == LITTLE_WEAR:
        return None
    return "low" if flags[0] in ("very low", "low") else "high"


def triage(
    record: Record,
    *,
    days: int = ENOUGH_DAYS,
    as_of: Moment | None = None,
    targets: str = "standard",
    causes: bool = False,
) -> Triage:
    """Rank a cohort by who needs attention.

    Parameters
    ----------
    record
        The cohort.
    days
        How many to judge by. A drop is against as many before them.
    as_of
        The last date of everybody's period. By default, that of each person's last reading.
    targets
        `standard`, `pregnancy`, `older` or `high-risk`. A pregnant person always gets pregnancy's.
    causes
        Also find the main cause for each person who is flagged. That fits their twin, which takes
        far longer than the ranking.

    Returns
    -------
    Triage
        A row per person with sensor readings, the most urgent first.
    """
    if not 1 <= days <= 366:
        raise InputError(f"days is {days}, but must be from 1 to 366.")
    if not (usual := targets_named(targets)).goals:
        raise InputError("flags need targets. Use standard, pregnancy, older or high-risk.")
    record = record if as_of is None else record.between(end=as_of)
    ongoing = detect_illness(record, as_of=as_of).table.filter(pl.col("end").is_null())
    alarms = ongoing["person", "start", "advice"].rows_by_key("person", unique=True)
    rows, skipped = [], []
    for person in record.each():
        if not len(glucose := person.track("glucose")):
            skipped.append(NoAnswer(person.person, "Triage", NO_READINGS))
            continue
        last = as_times(glucose.clock[-1:]).tolist()[0].date()
        goal = targets_named("pregnancy") if person.fact("pregnant") else usual
        end = last if as_of is None else as_datetime(as_of).date()
        review = Review(person, end, days, goal, alarms.get(person.person))
        row = _row(review) | {"last": last}
        if causes and (kind := episodes_behind(row["flags"])):
            row["cause"] = review.main_cause(kind)
        rows.append(row)
    table = pl.DataFrame(rows, schema=SCHEMA)
    return Triage.of(table, unanswered=unanswered(skipped), unit=record.unit)


def _row(review: Review) -> dict[str, Any]:
    found = {flag: words for flag, (check, _) in FLAGS.items() if (words := check(review))}
    change, shares = review.changes.get(review.targets.in_range), review.shares
    return {
        "person": review.history.person,
        "flags": list(found),
        "finding": next(iter(found.values()), "No target for lows or highs is missed."),
        **{name: shares.get(name) for name in _SHARES},
        "gri": glycaemia_risk_index(shares) if shares else None,
        "range_change": change and change.difference,
        "wear": review.wear,
    }


def _with_laggards(table: pl.DataFrame) -> pl.DataFrame:
    """Where most people's readings are up to date, those of the others have stopped coming."""
    flags, last = pl.col("flags"), pl.col("last")
    lags = last < last.max() - UP_TO_DATE
    stopped = lags & (lags.mean() <= 0.5) & ~flags.list.contains(LITTLE_WEAR)
    words = pl.format("No readings since {}.", last.dt.to_string("%-d %b %Y"))
    before = pl.when(flags.list.len() > 0).then(pl.format(" Until then: {}", "finding"))
    return table.with_columns(
        flags=pl.when(stopped).then(flags.list.concat(pl.lit(LITTLE_WEAR))).otherwise(flags),
        finding=pl.when(stopped).then(words + before.fill_null("")).otherwise("finding"),
    )


def _ranked(table: pl.DataFrame) -> pl.DataFrame:
    first = pl.col("flags").list.first()
    urgency = first.replace_strict(list(FLAGS), range(len(FLAGS)), default=len(FLAGS))
    size = pl.coalesce(*(pl.when(first == flag).then(by) for flag, (_, by) in FLAGS.items()), "gri")
    ordered = table.sort(urgency, -size, "person", nulls_last=True)
    return ordered.with_columns(rank=pl.int_range(1, pl.len() + 1))
