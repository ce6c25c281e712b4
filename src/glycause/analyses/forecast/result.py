"""What is asked of a forecast, and what it gives back, whichever method makes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.forecast.days import during, glucose_at, measured
from glycause.analyses.forecast.scoring import score, score_warnings
from glycause.analyses.freshness import NO_READINGS, present
from glycause.arrays import Floats
from glycause.errors import InputError
from glycause.record import MG_DL, NoAnswer, Record, Result, Track, Unit, unanswered
from glycause.record.record import Moment, as_datetime
from glycause.record.track import EMPTY, as_minutes, as_times

QUESTION = "Forecast"
HORIZONS = (5, 120)
LEVELS = (0.5, 0.99)
WARNING_MINUTES = 30
WARNING_CHANCE, WARNING_CHANCES = 0.15, (0.01, 0.9)
"""The chance of a low, `WARNING_MINUTES` ahead, that warns by default; and its limits."""
COLUMNS = ("predicted", "lower", "upper", "expected", "p_low", "warning")
STALE = timedelta(minutes=20)
"""A 15-minute sensor's next reading is overdue after this."""
_SHOWN_MINUTES = 180


@dataclass(frozen=True, kw_only=True, eq=False)
class Forecast(Result):
    """`table` has a row per forecast and horizon.

    `time` and `glucose` are those of the reading that it starts from. `predicted`, `lower`, `upper`
    and `p_low`, the chance of being under 70 mg/dL, are for `horizon` minutes later. `expected` is
    the mean, which `predicted` leaves where that would hide a low or a high. `warning` says that
    glucose is low or may be in half an hour, whatever the horizon.
    """

    level: float
    """The chance that glucose falls from `lower` to `upper`."""
    readings: pl.DataFrame
    """`person, time, glucose` from three hours before the first forecast."""
    outcomes: pl.DataFrame
    """`table` with `actual`: what glucose turned out to be, or null."""

    @property
    def scores(self) -> pl.DataFrame:
        """For each person and horizon, how a replay did beside persistence. See `scoring.score`."""
        return score(self.outcomes)

    @property
    def warning_scores(self) -> pl.DataFrame:
        """For each person, the lows that a replay warned of. See `scoring.score_warnings`."""
        return score_warnings(self.table, self.readings)


@dataclass(frozen=True)
class Request:
    horizons: Sequence[int]
    level: float
    warn_at: float = WARNING_CHANCE

    def __post_init__(self) -> None:
        wrong = [h for h in self.horizons if not HORIZONS[0] <= h <= HORIZONS[1] or h != int(h)]
        if wrong or not len(self.horizons):
            raise InputError(
                f"the horizon is {wrong[0] if wrong else 'missing'}, but must be whole minutes "
                f"from {HORIZONS[0]} to {HORIZONS[1]}."
            )
        chances = (
            ("level", self.level, LEVELS),
            ("chance to warn at", self.warn_at, WARNING_CHANCES),
        )
        for name, chance, (least, most) in chances:
            if not least <= chance <= most:
                raise InputError(f"the {name} is {chance:g}, but must be from {least} to {most}.")

    @property
    def minutes(self) -> Floats:
        return np.unique(np.asarray(self.horizons, np.float64))


class Estimates(NamedTuple):
    """A method's forecasts from each of a person's readings, from some instant on."""

    values: Floats
    """(`COLUMNS`, readings, horizons). NaN where none."""
    why_not: str
    """What a reading without a forecast lacked."""


Method = Callable[[Record, float, Request], Estimates]
"""Given a person, and the instant of the first reading to forecast from."""


def run(
    method: Method, record: Record, request: Request, since: Moment | None, as_of: Moment | None
) -> Forecast:
    """Forecast from each person's last reading if it is fresh, or from every one `since` a time."""
    earliest = None if since is None else as_minutes(pl.Series([as_datetime(since)]))[0]
    parts = []
    for person in map(measured, record.between(end=as_of).each()):
        glucose, now = person.track("glucose"), present(person, as_of)
        why_not: str | None
        if now is None:
            why_not = NO_READINGS
        elif earliest is None:
            why_not, wanted = now.staleness(STALE), glucose.instant[-1:]
        else:
            wanted = glucose.instant[glucose.clock >= earliest]
            why_not = None if len(wanted) else f"There are no sensor readings since {since}."
        first = np.inf if why_not else wanted[0]
        estimates = no_estimates(0, request, why_not or "")
        if not why_not:
            estimates = method(person, first, request)
        parts.append(assemble(person.person, person.unit, glucose, first, request, estimates))
    return joined(parts, request)


def joined(parts: Sequence[Forecast], request: Request) -> Forecast:
    """Everybody's results as one, which has its columns even if there is nobody."""
    if parts:
        return Forecast.join(parts)
    nothing = assemble("", MG_DL, EMPTY, 0, request, no_estimates(0, request, ""))
    return replace(nothing, unanswered=unanswered())


def no_estimates(readings: int, request: Request, why_not: str) -> Estimates:
    return Estimates(np.full((len(COLUMNS), readings, len(request.minutes)), np.nan), why_not)


def assemble(
    person: str, unit: Unit, glucose: Track, first: float, request: Request, estimates: Estimates
) -> Forecast:
    """One person's result, from the estimates for their readings from the instant `first` on."""
    origins, horizons = during(glucose, first), request.minutes
    answered = np.isfinite(estimates.values[:3]).all(axis=(0, 2))
    values = estimates.values[:, answered].reshape(len(COLUMNS), -1)
    predicted, lower, upper, expected, p_low, warning = values
    later = (origins.instant[answered, None] + horizons).ravel()
    outcomes = pl.DataFrame(
        {
            "person": pl.Series([person]).new_from_index(0, len(later)),
            "time": as_times(origins.clock[answered]).repeat(len(horizons)),
            "horizon": np.tile(horizons.astype(np.int64), answered.sum()),
            "predicted": predicted.round(1),
            "lower": lower.round(1),
            "upper": upper.round(1),
            "p_low": p_low.round(3),
            "glucose": origins.value[answered].repeat(len(horizons)),
            "expected": expected.round(1),
            "warning": pl.Series(warning, nan_to_null=True).cast(pl.Boolean),
            "actual": glucose_at(glucose, later) if len(later) else later,
        },
        nan_to_null=True,
    )
    shown = during(glucose, first - _SHOWN_MINUTES)
    name = pl.Series([person]).new_from_index(0, len(shown))
    readings = pl.DataFrame({"person": name, "time": as_times(shown.clock), "glucose": shown.value})
    left_out = len(origins) - answered.sum()
    asked = f"{QUESTION} at {left_out:,} of {len(origins):,} readings" if len(later) else QUESTION
    missing = [NoAnswer(person, asked, estimates.why_not)] if left_out or not len(later) else []
    return Forecast(
        table=outcomes[:, :-1],
        unanswered=unanswered(missing),
        unit=unit,
        level=request.level,
        readings=readings,
        outcomes=outcomes,
    )
