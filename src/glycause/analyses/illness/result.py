"""What an illness detector gives back, whichever method it uses."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

import polars as pl

from glycause.record import Record, Result
from glycause.record.signals import INSULIN_SIGNALS

QUESTION = "Illness"
STALE = timedelta(hours=3)
"""Longer than a change of sensor takes."""

RISE, FALL = "rise", "fall"
ADVICE = {
    RISE: "Unusual for this person: perhaps {}. Check ketones, and follow the sick-day plan.",
    FALL: "Smaller doses than usual for this person: perhaps a stomach bug, or a fast. "
    "Watch for lows, but do not stop insulin. If unwell or high, check ketones and follow the "
    "sick-day plan.",
}
NO_ALARM = "No alarm does not rule out illness: many illnesses raise none."
BUILDS_UP = "An alarm builds up over days, so the 24 hours before it may show only part of why."
CAUTIOUS_DAYS = 3
LONG_ALARM = (
    f"After {CAUTIOUS_DAYS} days a change starts to count as the new usual, so the end of a longer "
    "alarm does not mean recovery."
)

_DAYS = pl.Schema(
    {
        "person": pl.String(),
        "date": pl.Date(),
        **dict.fromkeys(("scored", "already_in_alarm", "began"), pl.Boolean()),
        "grade": pl.Int64(),
    }
)
_SIGNS = pl.Schema(
    {
        "person": pl.String(),
        "time": pl.Datetime("us"),
        "sign": pl.String(),
        **dict.fromkeys(("value", "usual", "lower", "upper"), pl.Float32()),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Alarms(Result):
    """`table` has a row per alarm, with its `evidence` and `advice` in words.

    `start` is when it could first be raised. `end` is null while it lasts, and `ended` says
    whether things were back to `usual` then, or there was `no data` left to judge by. Its
    `kind` is a `rise` in glucose or the need for insulin, or a `fall` in food and doses.
    """

    control: pl.DataFrame
    """`person, time, score, in_alarm, feast` for each hour. An alarm starts at a `score` of 1.
    It is null where the person could not be judged."""
    days: pl.DataFrame = field(default_factory=_DAYS.to_frame)
    """`person, date, scored, already_in_alarm, began, grade`. The `grade` is how strongly the days
    up to that one point to illness, from 0 to 4, whether or not there is an alarm."""
    signs: pl.DataFrame = field(default_factory=_SIGNS.to_frame)
    """`person, time, sign, value, usual, lower, upper`: once a day and as an alarm begins, each
    sign over the past 24 hours, beside its usual value and two standard deviations around that."""

    @property
    def caveats(self) -> list[str]:
        """What to tell a reader, so that they are not misled."""
        lasted = self.table["end"] - self.table["start"]
        applies = {
            BUILDS_UP: self.table.height and self.signs.height,  # The paper's method has no signs.
            NO_ALARM: True,
            LONG_ALARM: (lasted > timedelta(CAUTIOUS_DAYS)).any(),
        }
        return [caveat for caveat, holds in applies.items() if holds]


def with_advice(alarms: pl.DataFrame, people: Iterable[Record]) -> pl.DataFrame:
    alarmed = set(alarms["person"])
    reasons = {each.person: _reasons_for_rise(each) for each in people if each.person in alarmed}
    advice = [ADVICE[kind].format(reasons[name]) for name, kind in alarms["person", "kind"].rows()]
    return alarms.with_columns(advice=pl.Series(advice, dtype=pl.String))


def _reasons_for_rise(person: Record) -> str:
    """Only those that this person's treatment allows."""
    if not person.signals.isdisjoint(("basal_rate", "auto_bolus", "site_change")):
        return "illness, missed insulin or a failed infusion set"
    if not person.signals.isdisjoint(INSULIN_SIGNALS):
        return "illness or missed insulin"
    return "illness or missed treatment"
