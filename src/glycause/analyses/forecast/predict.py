"""The default forecast: the population model, adapted to the person."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.forecast.days import TREND, History, Origins, tracks_of
from glycause.analyses.forecast.distribution import Distribution
from glycause.analyses.forecast.features import Tracks, feature_names
from glycause.analyses.forecast.network import population
from glycause.analyses.forecast.personal import Adaptation, updates
from glycause.analyses.forecast.result import (
    WARNING_CHANCE,
    WARNING_MINUTES,
    Estimates,
    Forecast,
    Request,
    no_estimates,
    run,
)
from glycause.arrays import Floats, one_thread
from glycause.errors import InputError, is_paper
from glycause.record import Record
from glycause.record.cohort import quick
from glycause.record.record import Moment
from glycause.weights import Weights

TOO_SHORT = (
    f"The history is too short: a forecast needs an earlier reading from {TREND[0]} minutes to "
    f"{TREND[1] // 60} hours before."
)
_LOWEST, _HIGHEST = 39.0, 600.0
"""mg/dL, just past what sensors report."""


@quick
def forecast_glucose(
    record: Record,
    *,
    horizons: Sequence[int] = (30, 60),
    level: float = 0.9,
    warn_at: float = WARNING_CHANCE,
    since: Moment | None = None,
    as_of: Moment | None = None,
    method: str = "default",
    weights: Weights | None = None,
) -> Forecast:
    """Forecast each person's sensor glucose, assuming that they go on as they usually do.

    Parameters
    ----------
    record
        Sensor readings, with any doses, meals and activity.
    horizons
        Minutes ahead, from 5 to 120.
    level
        The chance that glucose falls inside the interval, from 0.5 to 0.99.
    warn_at
        Warn from this chance of a low in 30 minutes, from 0.01 to 0.9. The default gives about one
        false warning a day. A smaller one catches more lows, and gives more.
    since
        Replay history: forecast from every reading from this time on, each from its own past.
        By default, forecast from the last reading.
    as_of
        Ignore later rows, and judge by this time whether the last reading is stale. By default it
        is the person's last row.
    method
        `paper` gives the AR(5) model of Woldaregay et al. (2016), which never warns.
    weights
        A population model from `studies.forecast_training.train`, in place of the shipped one.

    Returns
    -------
    Forecast
        A row for each reading and horizon, in mg/dL, with the chance of a low and a warning.
    """
    if is_paper(method):
        from glycause.analyses.forecast.paper import forecast_by_paper

        return forecast_by_paper(record, horizons=horizons, level=level, since=since, as_of=as_of)
    if weights and len(weights["direct"]) != len(feature_names()):
        raise InputError("the weights are for other features than this version has. Train again.")
    adapted = partial(_from_the_start, weights or population())
    return run(adapted, record, Request(horizons, level, warn_at), since, as_of)


def _from_the_start(weights: Weights, person: Record, first: float, request: Request) -> Estimates:
    return answer(tracks_of(person), Adaptation.initial(weights), weights, first, request)[0]


def answer(
    tracks: Tracks, before: Adaptation, weights: Weights, first: float, request: Request
) -> tuple[Estimates, Adaptation]:
    """Forecasts from each reading from the instant `first` on, and the latest adaptation."""
    days = History(tracks, before.start, before.baselines)
    wanted = days.since(first)
    instants, parts = days.glucose.instant[wanted.row], [no_estimates(0, request, "").values]
    with one_thread():
        for update in chain(updates(days, before, weights), [None]):
            period = (before.start, update.start if update else np.inf)
            origins = wanted.at(slice(*instants.searchsorted(period)))
            if len(origins.row):
                parts.append(_forecast_from(days, origins, before, weights, request))
            before = update or before
    return Estimates(np.concatenate(parts, axis=1), TOO_SHORT), before


def _forecast_from(
    days: History, origins: Origins, adaptation: Adaptation, weights: Weights, request: Request
) -> Floats:
    """`Estimates.values` for some readings."""
    glucose, scale = days.glucose.value[origins.row], days.scale(origins)
    prediction = adaptation.prediction(weights, days.inputs(origins))
    now = glucose[:, None]
    at_knots = (
        now + scale * prediction.mean,
        now[..., None] + scale[..., None] * prediction.quantiles,
    )
    ahead = Distribution.between_knots(*at_knots, request.minutes)
    soon = Distribution.between_knots(*at_knots, np.array([WARNING_MINUTES]))
    predicted = ahead.cautious_estimate()
    lower, upper = (ahead.quantile((1 + side * request.level) / 2) for side in (-1, 1))
    levels = np.array(
        [predicted, np.minimum(lower, predicted), np.maximum(upper, predicted), ahead.mean]
    )
    levels = levels.clip(np.minimum(now, _LOWEST), np.maximum(now, _HIGHEST))
    warning = (now < LOW) | (soon.chance_under(LOW).round(3) >= request.warn_at)
    values = np.broadcast_arrays(*levels, ahead.chance_under(LOW), warning)
    return np.where(days.has_trend(origins)[:, None], values, np.nan)
