"""What a person's twin says of their body, their meals and their insulin."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from glycause.arrays import Floats
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.record import Moment
from glycause.twin import Twin, figures, findings, twins_of
from glycause.twin.food import PEAKS, PLAIN
from glycause.twin.model import band, scattered
from glycause.twin.observed import FEWEST_MEALS

UNITS = {
    "sensitivity": "mg/dL per U",
    "carb_ratio": "g per U",
    "basal_need": "U a day",
    "insulin_half_acted": "minutes",
    "food_peak": "minutes",
    "glucose_effectiveness": "% an hour",
    "exercise_effect": "mg/dL per MET hour",
}
NARROWED = 0.75
"""The data decided a figure if it left at most this share of the prior's standard deviation."""
UNLOGGED_BASAL = 2.0
"""The factor by which basal need may be out, either way, where no basal insulin is logged."""

_FIGURE = {"value": pl.Float64(), "lower": pl.Float64(), "upper": pl.Float64()}
_WHO = {"person": pl.String()}
SCHEMA = pl.Schema({**_WHO, "parameter": pl.String(), **_FIGURE, "basis": pl.String()})
BY_HOUR = pl.Schema({**_WHO, "parameter": pl.String(), "hour": pl.Int64(), **_FIGURE})


@dataclass(frozen=True, kw_only=True, eq=False)
class Twins(Result):
    """A row per person and parameter, with a 90% interval and its `basis`: `data` or `prior`.

    `sensitivity` is in mg/dL per U, `carb_ratio` in g per U, `basal_need` in U a day,
    `insulin_half_acted` and `food_peak` in minutes, `glucose_effectiveness` in percent an hour, and
    `exercise_effect` in mg/dL per MET hour.
    """

    by_hour: pl.DataFrame
    """The first three parameters for a dose in each hour of the day. Basal need is in U/h."""
    meals: pl.DataFrame
    """A row per meal, logged or found, with its likeliest start and size."""
    delivery_failures: pl.DataFrame
    """A row per stretch of hours in which logged insulin seems not to have arrived."""


def fit_twin(record: Record, *, start: Moment | None = None, end: Moment | None = None) -> Twins:
    """Fit a physiological model to each person's sensor readings, doses and meals.

    The fit is kept with the record, so that `what_if` on the same record does not repeat it.

    Parameters
    ----------
    record
        At least three days of sensor readings with boluses. Food, basal insulin and a watch help.
    start, end
        The period that the twin is to describe, and so is fitted to.

    Returns
    -------
    Twins
        Sensitivity (mg/dL per U), carb ratio (g per U), basal need (U a day) and other parameters,
        with the meals and the delivery failures that the twin found.
    """
    if start or end:
        record = record.between(start, end)
    empty = (SCHEMA, BY_HOUR, pl.Schema(_WHO | findings.MEALS), pl.Schema(_WHO | findings.SPELLS))
    parts, open_questions = [tuple(schema.to_frame() for schema in empty)], []
    for twin in twins_of(record):
        if isinstance(twin, NoAnswer):
            open_questions.append(twin)
            continue
        tables = (*_figures(twin), findings.meals(twin), findings.spells(twin))
        person = pl.lit(twin.timeline.person.person).alias("person")
        parts.append(
            tuple(table.with_columns(person).select("person", *table.columns) for table in tables)
        )
    table, by_hour, meals, failures = (pl.concat(each) for each in zip(*parts, strict=True))
    return Twins(
        table=table,
        by_hour=by_hour,
        meals=meals,
        delivery_failures=failures,
        unanswered=unanswered(open_questions),
        unit=record.unit,
    )


def _figures(twin: Twin) -> tuple[pl.DataFrame, pl.DataFrame]:
    fit, seen = twin.posterior, twin.seen

    def through(parameters: Floats) -> tuple[dict[str, Floats], dict[str, Floats]]:
        hourly = figures.by_hour(parameters)
        return figures.whole_day(parameters, hourly), hourly

    daily, hourly = through(twin.draws)
    before, _ = through(scattered(fit.parameters, np.diag(twin.prior.spread**2)))
    after, _ = through(scattered(fit.parameters, fit.covariance))
    from_data = {n: np.log(after[n]).std() <= NARROWED * np.log(before[n]).std() for n in daily}
    if not seen.counts_carbs:
        from_data["carb_ratio"] = False
    if not seen.basal_logged:
        from_data["basal_need"] = False
        doubt = np.append(1, np.geomspace(1 / UNLOGGED_BASAL, UNLOGGED_BASAL, len(twin.draws) - 1))
        daily["basal_need"], hourly["basal_need"] = (
            each["basal_need"] * doubt for each in (daily, hourly)
        )

    fed = fit.sat.shape >= 0
    usual = fit.habits.shapes @ PEAKS[:PLAIN]
    peaks = ((PEAKS[fit.sat.shape] * fed).sum(axis=1) + usual) / (fed.sum(axis=1) + 1)
    # Slower food and faster insulin look alike, so it is no surer than the speed of insulin.
    daily["food_peak"] = peaks.mean() * daily["insulin_half_acted"] / daily["insulin_half_acted"][0]
    from_data["food_peak"] = fed.sum(axis=1).mean() >= 4 * FEWEST_MEALS

    rows = [(n, *map(float, band(daily[n])), "data" if from_data[n] else "prior") for n in UNITS]
    hours = [
        (n, hour, *map(float, band(each))) for n in hourly for hour, each in enumerate(hourly[n])
    ]
    return (
        pl.DataFrame(rows, list(SCHEMA)[1:], orient="row"),
        pl.DataFrame(hours, list(BY_HOUR)[1:], orient="row"),
    )
