"""What a report is about."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from glycause.analyses.consensus import ENOUGH_DAYS, Targets, targets_named
from glycause.analyses.episodes import Episodes, find_episodes
from glycause.analyses.highs import Highs, explain_highs
from glycause.analyses.illness import Alarms, detect_illness
from glycause.analyses.lows import Lows, explain_lows
from glycause.analyses.lows.causes import ARTEFACT
from glycause.analyses.lows.marks import marks_in, overruled
from glycause.analyses.meals import MealReview, review_meals
from glycause.analyses.metrics import Metrics, summarize
from glycause.errors import InputError
from glycause.record import Record, Result, Unit
from glycause.record.record import Moment, as_datetime
from glycause.record.signals import GLUCOSE_SIGNALS, INSULIN_SIGNALS
from glycause.record.track import DAY, as_times

R = TypeVar("R", bound=Result)

USUAL_DAYS, MOST_DAYS = 90, 36_600
WEEK = 7
_BEARING_ON_A_DOSE = (*GLUCOSE_SIGNALS, *INSULIN_SIGNALS, "ketones")


@dataclass(frozen=True, eq=False)
class Subject:
    """One person over one period, with the results that several sections use."""

    record: Record
    """The period alone."""
    history: Record
    """Everything up to the end of the period."""
    latest: Record
    """The same, and the doses and checks after the last reading, up to any chosen end."""
    whole: Record
    """Up to the last day of readings, so that an episode has the same cause for any period."""
    first_day: date
    last_day: date
    span: tuple[date, date]
    """The first and last day with readings, in the whole record."""
    targets_name: str
    left_out: tuple[date, ...]
    """Days whose readings the user chose to ignore."""
    marks: Mapping[datetime, str]
    """The causes that the user gave to lows, by their starts."""

    @classmethod
    def of(
        cls,
        person: Record,
        targets: str = "standard",
        start: Moment | None = None,
        end: Moment | None = None,
        leave_out: Iterable[Moment] = (),
        artefacts: Iterable[Moment] = (),
        days: int | None = None,
    ) -> Self:
        """The period from `start` to `end`, or else the last `days`, trimmed to the readings.

        Readings are a sensor's or, for somebody without one, their checks.
        """
        check_days(days, start)
        signals = ["glucose"] if "glucose" in person.signals else GLUCOSE_SIGNALS
        if not len(read := _days(person, signals)):
            raise InputError("there are no glucose readings to report on. Add the sensor's export.")
        ignored = tuple(sorted({moment.date() for moment in _moments(leave_out)}))
        whole = person.without_readings(ignored)
        latest = whole.between(end=end)
        chosen = _days(latest.between(start, end), signals)
        if not len(chosen):
            raise InputError(
                "there are no readings on the chosen days. "
                f"The first is on {read.min()}, and the last on {read.max()}."
            )
        if start is None:
            chosen = chosen[chosen > chosen.max() - (days or USUAL_DAYS)]
        first, last = chosen.min().item(), chosen.max().item()
        whole = _until(whole, _days(whole, signals).max().item())
        history = _until(whole, last if end is None else min(_end_of(last), _end_of(end)))
        period, span = history.between(first).between(start), (read.min().item(), read.max().item())
        later = ~pl.col("signal").is_in(_BEARING_ON_A_DOSE) & (pl.col("time") > _end_of(last))
        latest = replace(latest, table=latest.table.remove(later))
        marks = marks_in(person) | dict.fromkeys(_moments(artefacts), ARTEFACT)
        return cls(period, history, latest, whole, first, last, span, targets, ignored, marks)

    @property
    def has_sensor(self) -> bool:
        return "glucose" in self.record.signals

    @property
    def days(self) -> int:
        return (self.last_day - self.first_day + timedelta(1)).days

    @property
    def unit(self) -> Unit:
        return self.record.unit

    @property
    def targets(self) -> Targets:
        return targets_named(self.targets_name)

    @cached_property
    def weeks(self) -> float:
        """Of sensor wear. A shorter record is not scaled up to a week."""
        return max(float(self.record.track("glucose").weights.sum()) / (WEEK * DAY), 1)

    @property
    def a_week(self) -> str:
        """What to call an amount that was divided by `weeks`."""
        return "a week" if self.weeks > 1 else "in all"

    @cached_property
    def summary(self) -> Metrics:
        return summarize(self.record)

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return self.summary.table.row(0, named=True)

    @property
    def meets_targets(self) -> bool:
        """Whether there is enough data to judge, and every share of time is on target."""
        if not (self.has_sensor and self.targets.goals and self.metrics["enough_data"]):
            return False
        return all(goal.met_by(self.metrics[goal.metric]) for goal in self.targets.goals)

    @cached_property
    def episodes(self) -> Episodes:
        """Those that begin in the period, as `highs` and `lows` list them."""
        return self._in_period(find_episodes(self.whole))

    @cached_property
    def _bounds(self) -> tuple[datetime, datetime]:
        start, end = self.record.table.select(start=pl.min("time"), end=pl.max("time")).row(0)
        return start, end

    @cached_property
    def explained(self) -> tuple[Lows, Highs]:
        """The episodes of the period, and of the days before it that it may be compared with."""
        start, end = self.first_day - timedelta(max(self.days, ENOUGH_DAYS)), self._bounds[1]
        lows = explain_lows(self.whole, start=start, end=end)
        marked = replace(lows, table=overruled(lows.table, self.record.person, self.marks))
        return marked, explain_highs(self.whole, start=start, end=end)

    @cached_property
    def lows(self) -> Lows:
        return self._in_period(self.explained[0])

    @cached_property
    def highs(self) -> Highs:
        return self._in_period(self.explained[1])

    @cached_property
    def illness(self) -> Alarms:
        return detect_illness(self.history)

    @cached_property
    def meals(self) -> MealReview:
        return review_meals(self.history, start=self.first_day)

    def _in_period(self, found: R) -> R:
        return replace(found, table=found.table.filter(pl.col("start").is_between(*self._bounds)))


def check_days(days: int | None, start: Moment | None) -> None:
    if days is not None and not (1 <= days <= MOST_DAYS and start is None):
        raise InputError(f"days must be from 1 to {MOST_DAYS:,}, and does not go with a start.")


def _until(person: Record, end: Moment) -> Record:
    """The same object if nothing is cut: a twin is kept with its record, and so is fitted once."""
    part = person.between(end=end)
    return person if part.table.height == person.table.height else part


def _end_of(moment: Moment) -> datetime:
    return as_datetime(moment, end_of_day=True)


def _days(person: Record, signals: Iterable[str]) -> NDArray[np.datetime64]:
    clock = np.concatenate([person.track(signal).clock for signal in signals])
    return as_times(clock).astype("datetime64[D]")


def _moments(given: Iterable[Moment]) -> tuple[datetime, ...]:
    return tuple(map(as_datetime, [given] if isinstance(given, Moment) else given))
