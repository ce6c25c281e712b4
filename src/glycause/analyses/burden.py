"""Time out of range by cause, in words that a patient knows."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from glycause.analyses.excursions.recurrence import FEWEST, PERIODS, SURE_ENOUGH
from glycause.analyses.highs import causes as highs
from glycause.analyses.lows import causes as lows

WORTH_TELLING = {"low": 15, "high": 90}
"""Minutes a week."""
_DURING = ["at night", *(f"in the {name}" for name in PERIODS[1:])]


class Wording(NamedTuple):
    title: str
    claim: str | None = None
    """What such episodes seem to do. A cause without one is no finding."""
    fix: str | None = None
    """What the twin replays."""
    basal: int = 0


CAUSES = {
    "low": {
        lows.BASAL: Wording("Too much basal insulin", "come from basal insulin", basal=-1),
        lows.CORRECTION: Wording("After correcting a high", "follow a dose to correct a high"),
        lows.MEAL: Wording("Meal dose too large", "follow a meal dose that was too large"),
        lows.EXERCISE: Wording("Exercise", "follow exercise"),
        lows.AUTOMATED: Wording(
            "Added by the pump", "follow insulin that the pump added by itself"
        ),
        lows.ARTEFACT: Wording("Perhaps a sensor error"),
        lows.UNCLEAR: Wording("Cause not known"),
    },
    "high": {
        highs.MISSED: Wording(
            "Food with no dose", "follow food with no dose logged", "a meal dose"
        ),
        highs.LATE: Wording("Late meal dose", "follow a dose taken late", "an earlier dose"),
        highs.SMALL: Wording(
            "Meal dose fell short", "follow a dose that fell short", "a larger dose"
        ),
        highs.SPIKE: Wording(
            "Food outran the dose", "come before a large enough dose acts", "an earlier dose"
        ),
        highs.REBOUND: Wording("Rebound from a low", "be a rebound from a low"),
        highs.BASAL: Wording("Too little basal insulin", "come from too little basal", basal=1),
        highs.DELIVERY: Wording("Insulin did not arrive", "come from insulin that did not arrive"),
        highs.MEAL: Wording("Food", "follow food"),
        highs.UNCLEAR: Wording("Cause not known"),
    },
}
WITHOUT_LOGS = {"low": [lows.ARTEFACT], "high": [highs.MEAL, highs.REBOUND]}
"""The causes that glucose alone can tell, and that do not suppose insulin."""


class CauseBurden(NamedTuple):
    """One person's highs or lows of one cause."""

    kind: str
    cause: Wording
    minutes: float
    """A week."""
    episodes: pl.DataFrame
    out_of: int

    @property
    def hours(self) -> str:
        return "<0.1" if self.minutes < 3 else f"{self.minutes / 60:.{int(self.minutes < 597)}f}"

    @property
    def sure(self) -> pl.DataFrame:
        """The episodes that patterns count too."""
        return self.episodes.filter(pl.col("confidence") >= SURE_ENOUGH)

    @property
    def is_worth_telling(self) -> bool:
        recurs = self.sure.height >= FEWEST and self.minutes >= WORTH_TELLING[self.kind]
        return bool(self.cause.claim) and recurs

    @property
    def sentence(self) -> str:
        """How many, and when if most of them share a part of the day."""
        sure = self.sure
        text = f"{sure.height} of {self.out_of} {self.kind}s seem to {self.cause.claim}"
        period, most = (sure["start"].dt.hour() // 6).value_counts(sort=True).row(0)
        if 2 * most > sure.height:
            text += f", {'all' if most == sure.height else most} of them {_DURING[period]}"
        doubtful = self.episodes.height - sure.height
        return f"{text}, and {doubtful} more may." if doubtful else f"{text}."


def burdens(kind: str, episodes: pl.DataFrame, weeks: float) -> list[CauseBurden]:
    """From one person's table of highs or lows over so many weeks of wear, the longest first."""
    found = (
        CauseBurden(
            kind,
            CAUSES[kind][own["cause"][0]],
            float(own["minutes"].sum()) / weeks,
            own,
            episodes.height,
        )
        for own in with_known_causes(episodes, kind).partition_by("cause")
    )
    return sorted(found, key=lambda burden: -burden.minutes)


def surest(found: Iterable[CauseBurden]) -> CauseBurden | None:
    """Of those worth telling, the one with the most time in its surer episodes."""
    told = (burden for burden in found if burden.is_worth_telling)
    return max(told, key=lambda burden: float(burden.sure["minutes"].sum()), default=None)


def with_known_causes(episodes: pl.DataFrame, kind: str) -> pl.DataFrame:
    known = (pl.col("basis") != "glucose") | pl.col("cause").is_in(WITHOUT_LOGS[kind])
    return episodes.with_columns(cause=pl.when(known).then("cause").otherwise(pl.lit(lows.UNCLEAR)))
