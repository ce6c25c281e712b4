"""A row for each meal, logged or found, with its bolus and the glucose around it."""

import numpy as np
import polars as pl

from glycause.analyses.consensus import LOW
from glycause.arrays import Booleans, Floats
from glycause.record import Record
from glycause.record.track import as_minutes, as_times
from glycause.timeline import Timeline
from glycause.timeline.days import day_number
from glycause.timeline.entries import Entries
from glycause.timeline.meals import SAME_SITTING, SMALLEST_MEAL, WITH_MEAL, sittings
from glycause.timeline.nights import Hours
from glycause.twin import Twin, findings

MEALTIMES = {"breakfast": Hours(4, 11), "lunch": Hours(11, 16), "dinner": Hours(16, 24)}
"""The largest meal in each of these has its name. Other food is a `snack`, or a `treatment`."""
AFTER = 180
"""Minutes from a meal to the reading `after` it."""
MINUTES = np.arange(-60, 241, 5)
"""Of a meal's curve."""
LATE, LATEST = 15, 90
"""Minutes from the start of eating. A bolus after the first is late, and after the second it is a
correction."""
LIKELY = 0.5
"""The chance from which food that the twin found counts as a meal. Below it, it is `possible`."""

SCHEMA = pl.Schema(
    {
        "person": pl.String(),
        "time": pl.Datetime("us"),
        "meal": pl.String(),
        **dict.fromkeys(("carbs", "bolus", "bolus_minutes"), pl.Float64()),
        **dict.fromkeys(("before", "peak", "after", "lowest", "grams_per_unit"), pl.Float64()),
        "source": pl.String(),
        "chance": pl.Float64(),
        "began": pl.Datetime("us"),
        "late": pl.Boolean(),
        "ate_again": pl.Boolean(),
        "instant": pl.Float64(),
    }
)


def list_meals(timeline: Timeline, twin: Twin | None) -> pl.DataFrame:
    """In `SCHEMA`. Without a twin, there are only the logged ones."""
    meals = _with_glucose(_with_boluses(_eaten(timeline, twin), timeline), timeline.person)
    waited = pl.col("bolus_minutes") + (pl.col("time") - pl.col("began")).dt.total_minutes()
    counted = (pl.col("source") == "log") & (pl.col("bolus") > 0)
    return meals.with_columns(
        person=pl.lit(timeline.person.person),
        meal=_names(meals, timeline.person.recorded_unit.lower_limit(LOW)),
        grams_per_unit=pl.when(counted).then(pl.col("carbs") / pl.col("bolus")),
        late=waited > LATE,
        ate_again=(pl.col("instant").shift(-1) - pl.col("instant") < AFTER).fill_null(False),
    ).select(pl.col(name).cast(kind) for name, kind in SCHEMA.items())


def possible_meals(twin: Twin) -> pl.DataFrame:
    """In `SCHEMA`: where a meal was due and the trace allows one, but does not make it likely."""
    person = twin.timeline.person
    found = _timed(findings.meals(twin).filter(pl.col("chance") < LIKELY, source="trace"), person)
    meals = _with_glucose(found.drop("bolus"), person).with_columns(
        person=pl.lit(person.person), meal=pl.lit("possible")
    )
    return pl.concat([SCHEMA.to_frame(), meals], how="diagonal").select(*SCHEMA)


def _with_glucose(meals: pl.DataFrame, person: Record) -> pl.DataFrame:
    traces = curves(person, meals["instant"].to_numpy())
    during = traces[:, (MINUTES > 0) & (MINUTES <= AFTER)]
    # The highest of a few readings is no peak.
    seen = np.where(np.isnan(during).mean(axis=1) <= 0.25, 1.0, np.nan)
    glucose = {
        "before": traces[:, MINUTES == 0].ravel(),
        "peak": np.fmax.reduce(during, axis=1) * seen,
        "after": during[:, -1],
        "lowest": np.fmin.reduce(traces[:, MINUTES > SAME_SITTING], axis=1),
    }
    return meals.hstack(pl.DataFrame(glucose, nan_to_null=True))


def curves(person: Record, instants: Floats) -> Floats:
    """(meals, `MINUTES`): mg/dL, or NaN."""
    grid = (instants[:, None] + MINUTES).ravel()
    return person.track("glucose").interpolated(grid).reshape(-1, len(MINUTES))


def _eaten(timeline: Timeline, twin: Twin | None) -> pl.DataFrame:
    """The log's own times and grams where it has them, and else the twin's."""
    carbs = timeline.log.carbs
    instant, grams, units = sittings(timeline.log)
    clock = as_times(
        timeline.person.track("carbs").clock_at(instant) if len(carbs.instant) else instant
    )
    stated = np.where(unstated(carbs, instant, instant + SAME_SITTING), np.nan, grams)
    columns = {"instant": instant, "time": clock, "carbs": stated, "bolus": units}
    meals = pl.DataFrame(columns, nan_to_null=True).filter(grams >= SMALLEST_MEAL)
    meals = meals.with_columns(source=pl.lit("log"), chance=1.0, began="time", after_low=False)
    if twin is None:
        return meals
    found = findings.meals(twin)
    began = found.filter(pl.col("chance") >= LIKELY, source="log").select(
        pl.col("time").alias("began"), time="logged_time"
    )
    meals = meals.update(began.unique("time"), on="time")
    found = found.filter(
        pl.col("source") != "log", pl.col("chance") >= LIKELY, pl.col("carbs") >= SMALLEST_MEAL
    )
    return pl.concat([meals, _timed(found, timeline.person).select(meals.columns)]).sort("instant")


def _timed(found: pl.DataFrame, person: Record) -> pl.DataFrame:
    """The twin's meals, at the time of their bolus if they have one."""
    time = pl.coalesce("logged_time", "time")
    found = found.with_columns(pl.col("carbs").round(), began="time", time=time)
    wall = as_minutes(found["time"])
    return found.with_columns(instant=wall - (person.track("glucose").clock_at(wall) - wall))


def _with_boluses(meals: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """A meal with no bolus near it takes one that came later, if that had no food of its own."""
    boluses, instant = timeline.log.boluses, meals["instant"].to_numpy()
    units = meals["bolus"].to_numpy()
    ends = np.concatenate([[-np.inf], instant[units > 0], [np.inf]])
    earlier = ends[np.searchsorted(ends, instant) - 1]
    since = np.maximum(instant - WITH_MEAL, (earlier + instant) / 2)
    sat = sittings(timeline.log)
    alone = np.append(sat.instant[sat.grams == 0], np.inf)
    belated = np.searchsorted(alone, instant)
    until = np.minimum(instant + LATEST, np.append(instant[1:], np.inf)[: len(instant)] - 1)
    takes = (units == 0) & (alone[belated] <= until)
    units = np.where(takes, np.append(sat.units[sat.grams == 0], 0)[belated], units)
    first = np.append(boluses.instant, np.nan)[np.searchsorted(boluses.instant, since)]
    first = np.where(takes, alone[belated], first)

    step = (np.searchsorted(timeline.starts, instant, "right") - 1).clip(min=0)
    known = (units > 0) | timeline.insulin.boluses_known[step]
    known &= (units == 0) | ~unstated(boluses, first, np.maximum(first, instant) + WITH_MEAL)
    columns = {
        "bolus": np.where(known, units, np.nan),
        "bolus_minutes": np.where(units > 0, np.rint(first - instant), np.nan),
    }
    return meals.with_columns(pl.DataFrame(columns, nan_to_null=True))


def unstated(entries: Entries, since: Floats, until: Floats) -> Booleans:
    """Whether an entry between each pair of instants gives no amount."""
    vague = entries.instant[np.isnan(entries.stated)]
    return np.asarray(np.searchsorted(vague, until, "right") > np.searchsorted(vague, since))


def _names(meals: pl.DataFrame, low: float) -> pl.Expr:
    clock = as_minutes(meals["time"])
    holds = [hours.hold(clock) for hours in MEALTIMES.values()]
    mealtime = pl.lit(pl.Series("mealtime", np.select(holds, list(MEALTIMES), "snack"), pl.String))
    dosed = pl.col("bolus_minutes").is_not_null()
    treats = (pl.col("after_low") | (pl.col("before") < low).fill_null(False)) & ~dosed
    # What is logged counts before what is found, since that may be the same meal's slow part.
    size = pl.col("carbs").fill_null(2 * SMALLEST_MEAL)
    order = pl.struct(~treats, (pl.col("source") != "trace") & (size >= 2 * SMALLEST_MEAL), size)
    day = pl.lit(pl.Series("day", day_number(clock)))
    largest = order.rank("ordinal", descending=True).over(day, mealtime) == 1
    return (
        pl.when(treats)
        .then(pl.lit("treatment"))
        .when(largest)
        .then(mealtime)
        .otherwise(pl.lit("snack"))
    )
