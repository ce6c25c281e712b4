"""The forecasts of Woldaregay et al. (2016): autoregression, with intervals from recent errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.forecast.days import during
from glycause.analyses.forecast.result import Estimates, Forecast, Request, no_estimates, run
from glycause.arrays import Floats, Integers
from glycause.engines import arma
from glycause.engines.arma.model import delayed
from glycause.errors import InputError, check_choice
from glycause.record import Record, Track
from glycause.record.record import Moment

ORDERS = {"ar": (5, 0), "ratio": (5, 0), "arma": (3, 2), "arx": (5, 0), "armax": (3, 2)}
"""The paper's. It gives none for the models with inputs, which take those of the ones without."""
CHOICES = ("paper", "pacf", "aic", "bic")
FEWEST_READINGS = 200
INPUT_MINUTES = 60
_MOST_AR, _MOST_MA = 8, 3
_LONGEST_GAP = 400
"""Steps. A longer gap is shortened to this, which nothing remembers across."""


def forecast_by_paper(
    record: Record,
    *,
    model: str = "ar",
    order: str = "paper",
    memory: int = 288,
    horizons: Sequence[int] = (30, 60),
    level: float = 0.9,
    since: Moment | None = None,
    as_of: Moment | None = None,
) -> Forecast:
    """As `forecast_glucose`, with a model fitted to the readings before the first forecast.

    Parameters
    ----------
    model
        `ar` (by Yule-Walker), `ratio` (the same, on ratios of consecutive readings), `arma`, or
        `arx` and `armax`, which add insulin, carbs and steps.
    order
        `paper`, or chosen by `pacf` (the partial autocorrelation), `aic` or `bic`.
    memory
        How many of the latest errors give the interval.

    Returns
    -------
    Forecast
        A row for each reading and horizon, in mg/dL. `p_low` and `warning` are null.
    """
    method = Autoregression(model.lower(), order.lower(), memory)
    return run(method, record, Request(horizons, level), since, as_of)


class Slots(NamedTuple):
    """Readings laid out a sensor's step apart, by their past alone."""

    minutes: int
    slots: Integers
    """Where each reading falls. Of several in a slot, only the first is used."""
    used: Integers
    glucose: Floats
    instants: Floats

    @classmethod
    def of(cls, readings: Track, minutes: int) -> "Slots":
        slots = np.zeros(len(readings), np.int64)
        latest, slot = readings.instant[0], 0
        for index, instant in enumerate(readings.instant.tolist()):
            if (apart := instant - latest) >= 0.7 * minutes:
                latest, slot = instant, slot + min(round(apart / minutes), _LONGEST_GAP)
            slots[index] = slot
        used = np.unique(slots, return_index=True)[1]
        glucose = np.full(slot + 1, np.nan)
        glucose[slots[used]] = readings.value[used]
        instants = np.interp(np.arange(slot + 1), slots[used], readings.instant[used])
        return cls(minutes, slots, used, glucose, instants)


@dataclass(frozen=True)
class Autoregression:
    model: str = "ar"
    order: str = "paper"
    memory: int = 288

    def __post_init__(self) -> None:
        check_choice("the model", self.model, ORDERS)
        check_choice("the order", self.order, CHOICES)
        if self.memory < 10:
            raise InputError(f"the memory is {self.memory}, but must be at least 10 errors.")

    def __call__(self, person: Record, first: float, request: Request) -> Estimates:
        readings = person.track("glucose")
        earlier = during(readings, -np.inf, first)
        wanted = len(readings) - len(earlier)
        if len(earlier) < FEWEST_READINGS:
            why = f"The history is too short: {len(earlier)} readings, of {FEWEST_READINGS} needed."
            return no_estimates(wanted, request, why)
        steps = Slots.of(readings, earlier.step)
        ahead = request.minutes / steps.minutes
        try:
            paths = self._paths(person, steps, steps.slots[len(earlier) - 1] + 1, ahead.max())
        except InputError as error:
            return no_estimates(wanted, request, f"The model cannot be fitted: {error}")
        whole = np.arange(paths.shape[1])
        blend = np.array([np.interp(ahead, whole, one) for one in np.eye(len(whole))])
        bands = np.full((3, *paths.shape), steps.glucose[:, None])
        for step in (np.flatnonzero(blend[1:].any(axis=1)) + 1).tolist():
            errors = steps.glucose - delayed(paths[:, step], step)
            bands[:, :, step] = paths[:, step] + self._margins(errors, request.level)
        values = no_estimates(len(readings), request, "").values
        values[:4, steps.used] = (bands[[0, 1, 2, 0]] @ blend)[:, steps.slots[steps.used]]
        why = "The model needs an unbroken run of evenly spaced readings, and some recent errors."
        return Estimates(values[:, len(earlier) :], why)

    def _paths(self, person: Record, steps: Slots, known: int, ahead: float) -> Floats:
        """(slots, 1 + steps): each reading, and the glucose expected to follow it."""
        glucose, count = steps.glucose, int(np.ceil(ahead))
        series = glucose / delayed(glucose, 1) if self.model == "ratio" else glucose
        inputs = _inputs(person, steps) if self.model.endswith("x") else np.empty((len(series), 0))
        lags = max(1, min(INPUT_MINUTES // steps.minutes, 12))
        expected = self._fit(series[:known], inputs[:known], lags).forecast(series, count, inputs)
        if self.model == "ratio":
            expected = glucose[:, None] * expected.cumprod(axis=1)
        return np.column_stack([glucose, expected])

    def _fit(self, series: Floats, inputs: Floats, lags: int) -> arma.Model:
        ar, ma = ORDERS[self.model]
        if self.order == "pacf":
            ar = arma.order_by_partial_autocorrelation(series, _MOST_AR)
        elif self.order != "paper":
            most = (_MOST_AR // 2, _MOST_MA) if ma else (_MOST_AR, 0)
            ar, ma = arma.select_order(
                series, *most, criterion=self.order, inputs=inputs, input_lags=lags
            )
        if self.model in ("ar", "ratio"):
            return arma.yule_walker(series, ar)
        return arma.fit(series, ar, ma, inputs=inputs, input_lags=lags)

    def _margins(self, errors: Floats, level: float) -> Floats:
        """(3, slots): zero, and the empirical quantiles of the errors known by each slot."""
        known = np.isfinite(errors)
        seen, latest = pl.Series(errors[known]), np.cumsum(known)
        margins = [np.zeros(len(errors))]
        for share in ((1 - level) / 2, (1 + level) / 2):
            rolling = seen.rolling_quantile(share, "linear", self.memory, min_samples=10)
            margins.append(np.append(np.nan, rolling.to_numpy())[latest])
        return np.array(margins)


def _inputs(person: Record, steps: Slots) -> Floats:
    """(slots, 3): the insulin, carbs and steps that became known since the slot before."""

    def totals(signal: str, when_over: bool = False) -> Floats:
        track = person.track(signal)
        known_at = track.instant + np.nan_to_num(track.minutes) * when_over
        slot = np.searchsorted(steps.instants, known_at)
        sums = np.bincount(slot, np.nan_to_num(track.value), len(steps.instants) + 1)
        return sums[:-1].astype(np.float64)

    amounts = [totals("bolus") + totals("auto_bolus"), totals("carbs"), totals("steps", True)]
    # What happened before the record or during a gap did not all happen in one step.
    return np.column_stack(amounts) * np.isfinite(delayed(steps.glucose, 1))[:, None]
