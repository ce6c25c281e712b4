"""Breakfast, lunch and dinner: how each usually goes, and what a person could do about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from glycause.analyses.consensus import HIGH, LOW
from glycause.analyses.freshness import NO_READINGS
from glycause.analyses.meals.listing import (
    MEALTIMES,
    MINUTES,
    SCHEMA,
    curves,
    list_meals,
    possible_meals,
)
from glycause.analyses.replays import Replayed, replayed
from glycause.arrays import Floats
from glycause.record import NoAnswer, Record, Result, Unit, unanswered
from glycause.record.record import Moment, period_bounds
from glycause.record.track import as_minutes
from glycause.timeline import Timeline
from glycause.twin import Twin, twins_of
from glycause.twin.observed import TICK

QUESTION = "Meals"
FEWEST = 5
"""Meals of one name with readings, to say how it usually goes."""
MOST, OFTEN = 0.5, 0.25
"""Shares of them."""
AHEAD = 10
"""Minutes before eating at which a timely bolus is taken."""
SAFE_AHEAD = 90
"""mg/dL. From lower glucose, a bolus is not replayed any earlier."""
WORTHWHILE, HARMLESS = 0.5, 0.1
"""Hours a week: fewer high, and more low."""
WEEK = 7 * 24 / 100
"""Hours a week in a point of time."""

_MEDIANS = ("carbs", "grams_per_unit", "bolus_minutes", "before", "peak", "after")
_WHAT = {"person": pl.String(), "meal": pl.String()}
SUMMARY = pl.Schema(
    {
        **_WHAT,
        "meals": pl.Int64(),
        **dict.fromkeys(_MEDIANS, pl.Float64()),
        **dict.fromkeys(("began_high", "peaked_high", "ended_high", "went_low"), pl.Int64()),
        **dict.fromkeys(("ate_again", "late", "no_bolus"), pl.Int64()),
        "pattern": pl.String(),
        "finding": pl.String(),
    }
)
CURVES = pl.Schema(
    {**_WHAT, "time": pl.Datetime("us"), "minutes": pl.Int64(), "glucose": pl.Float64()}
)


@dataclass(frozen=True, kw_only=True, eq=False)
class MealReview(Result):
    """A row per meal. `peak` is the highest of the next three hours, and `after` is at their end.

    `source` is `log`, or else `bolus` or `trace` for food that the twin found, whose `carbs` are
    its estimate. `bolus_minutes` run from `time` to the first bolus. `late` goes by when eating
    `began`, as the rise in glucose tells it. A `bolus` of 0 is none, and a null one is unknown.
    """

    summary: pl.DataFrame
    """A row per person and mealtime: medians, counts, and the `pattern` with its `finding`."""
    curves: pl.DataFrame
    """Glucose every 15 `minutes` around each breakfast, lunch and dinner."""


def review_meals(
    record: Record, *, start: Moment | None = None, end: Moment | None = None
) -> MealReview:
    """Glucose before, at the peak and after each meal, with its bolus and that bolus's timing.

    Parameters
    ----------
    start, end
        The first and last date or time of the meals. The twin still learns from the whole record.

    Returns
    -------
    MealReview
        Glucose is in mg/dL, food in grams and insulin in units.
    """
    parts = [(SCHEMA.to_frame().drop("instant"), SUMMARY.to_frame(), CURVES.to_frame())]
    skipped = []
    first, last = period_bounds(start, end)
    for person, fitted in zip(record.each(), twins_of(record), strict=True):
        if "glucose" not in person.signals:
            skipped.append(NoAnswer(person.person, QUESTION, NO_READINGS))
            continue
        twin = fitted if isinstance(fitted, Twin) else None
        meals = list_meals(twin.timeline if twin else Timeline(person), twin)
        if twin:
            meals = pl.concat([meals, possible_meals(twin)]).sort("instant", maintain_order=True)
        meals = meals.filter(pl.col("time").is_between(first, last))
        main = meals.filter(pl.col("meal").is_in(MEALTIMES))
        summary = _summary(main.drop_nulls(["before", "peak", "after"]), person, twin, record.unit)
        if summary.is_empty():
            reason = f"Fewer than {FEWEST} breakfasts, lunches or dinners have sensor readings."
            reason = reason if meals.height else "No meals are logged, and none could be found."
            skipped.append(NoAnswer(person.person, QUESTION, reason))
        parts.append((meals.drop("instant"), summary, _curves(main, person)))
    table, summary, traces = (pl.concat(each) for each in zip(*parts, strict=True))
    return MealReview(
        table=table,
        summary=summary,
        curves=traces,
        unanswered=unanswered(skipped),
        unit=record.unit,
    )


def _curves(meals: pl.DataFrame, person: Record) -> pl.DataFrame:
    minutes, glucose = MINUTES[::3], curves(person, meals["instant"].to_numpy())[:, ::3]
    rows = meals["person", "meal", "time"][np.repeat(np.arange(meals.height), len(minutes))]
    columns = {"minutes": np.tile(minutes, meals.height), "glucose": glucose.ravel()}
    return rows.hstack(pl.DataFrame(columns, nan_to_null=True))


def _summary(meals: pl.DataFrame, person: Record, twin: Twin | None, unit: Unit) -> pl.DataFrame:
    recorded = person.recorded_unit
    low, high = recorded.lower_limit(LOW), recorded.upper_limit(HIGH)
    rows = []
    for name in MEALTIMES:
        if (own := meals.filter(meal=name)).height < FEWEST:
            continue
        row = own.select(
            pl.col("person", "meal").first(),
            pl.len().alias("meals"),
            pl.col("carbs", "before", "peak", "after").median(),
            # Food that was found from its bolus is dated by it, so it says nothing of the delay.
            _median_of_enough(pl.col("bolus_minutes").filter(source="log")),
            _median_of_enough(pl.col("grams_per_unit")),
            high_peak=pl.col("peak").filter(pl.col("peak") > high).median(),
            high_end=pl.col("after").filter(pl.col("after") > high).median(),
            began_high=(pl.col("before") > high).sum(),
            peaked_high=(pl.col("peak") > high).sum(),
            ended_high=(pl.col("after") > high).sum(),
            went_low=(pl.col("lowest") < low).sum(),
            ate_again=pl.col("ate_again").sum(),
            late=pl.col("late").sum(),
            no_bolus=(pl.col("bolus") == 0).sum(),
        ).row(0, named=True)
        pattern, finding = _pattern(row, unit)
        if pattern in ("ends_high", "peaks_high"):
            finding = " ".join([finding, *_habits(row, _earlier(own, twin) if twin else None)])
        rows.append(row | {"pattern": pattern, "finding": finding})
    return pl.DataFrame(rows, SUMMARY)


def _median_of_enough(values: pl.Expr) -> pl.Expr:
    return pl.when(values.count() >= FEWEST).then(values.median())


def _pattern(row: dict[str, Any], unit: Unit) -> tuple[str, str]:
    """Lows come first."""
    meal, meals = row["meal"].capitalize(), row["meals"]

    def days(count: str) -> str:
        return f"on {row[count]} of {meals} days"

    ends_high = ""
    if row["ended_high"] >= MOST * meals:
        ends_high = f"ends high {days('ended_high')}, typically at {unit.text(row['high_end'])}"
    if row["went_low"] >= max(OFTEN * meals, 3):
        also = f" It {ends_high}." * bool(ends_high)
        return (
            "goes_low",
            f"{meal} is followed by a low within four hours {days('went_low')}.{also}",
        )
    if ends_high:
        already = f" Glucose was high before it on {row['began_high']}."
        again = f" More food followed within three hours on {row['ate_again']}."
        return "ends_high", (
            f"{meal} {ends_high} after three hours."
            + already * (row["began_high"] >= OFTEN * meals)
            + again * (row["ate_again"] >= MOST * meals)
        )
    if row["peaked_high"] >= MOST * meals:
        return "peaks_high", (
            f"{meal} goes high {days('peaked_high')}, with a typical peak of "
            f"{unit.text(row['high_peak'])}, and is still high after three hours on "
            f"{row['ended_high'] or 'none'}."
        )
    return "in_range", (
        f"{meal} stays at or under {unit.text(HIGH)} on {meals - row['peaked_high']} of {meals} "
        f"days, and is followed by a low on {row['went_low'] or 'none'}."
    )


def _habits(row: dict[str, Any], earlier: Replayed | None) -> list[str]:
    said = []
    if row["no_bolus"] >= OFTEN * row["meals"]:
        said.append(f"No bolus is logged for it on {row['no_bolus']}.")
    if row["late"] >= OFTEN * row["meals"]:
        said.append(f"The bolus seems to come well after eating begins on {row['late']}.")
    if earlier and -earlier.highs * WEEK >= WORTHWHILE and earlier.lows * WEEK <= HARMLESS:
        saved, most, least = (-WEEK * each for each in earlier[:3])
        said.append(
            f"In a replay, taking the bolus {AHEAD} minutes before eating saves about {saved:.1f} "
            f"hours high a week ({max(least, 0):.1f} to {most:.1f}), with hardly more lows."
        )
    return said


def _earlier(meals: pl.DataFrame, twin: Twin) -> Replayed | None:
    """Had each of these meals' boluses been given `AHEAD` of eating, or as early as it was."""
    starts = twin.timeline.starts[: len(twin.seen.insulin)]
    first = int(np.searchsorted(twin.seen.instant, meals["instant"][0] - 3 * 60))
    meals = meals.filter(pl.col("bolus") > 0, pl.col("before") >= SAFE_AHEAD)
    instant, units = meals["instant"].to_numpy(), meals["bolus"].to_numpy()
    given = instant + meals["bolus_minutes"].to_numpy()
    timely = instant + as_minutes(meals["began"]) - as_minutes(meals["time"]) - AHEAD

    def on_ticks(instants: Floats) -> Floats:
        ticks = np.searchsorted(starts, instants - TICK / 2).clip(max=len(starts) - 1)
        return np.bincount(ticks, units, len(starts)).astype(np.float64)

    if meals.is_empty():
        return None
    return replayed(twin, on_ticks(np.minimum(timely, given)) - on_ticks(given), first)
