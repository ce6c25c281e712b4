"""One stay as arrays, and what was known of it at a given instant. Times are minutes since 1970."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from glycause.analyses.consensus import HIGH, LOW
from glycause.arrays import Booleans, Floats
from glycause.record import Record, Track
from glycause.record.signals import GLUCOSE_SIGNALS
from glycause.record.track import DAY, EMPTY, OUTAGE, as_minutes
from glycause.timeline.action import carbs_absorbed, insulin_acted

MEMORY = DAY
"""Minutes of readings from which a patient's state is inferred."""
WARM_UP = 4 * 60
"""Minutes before the first of them in which insulin and feed are already followed."""
STEP = 15
SENSOR_SPACING = 30
"""A sensor's errors persist, so it counts as one reading in this many minutes."""
FASTEST_FEED, FEED_STEP = 30.0, 12.0
"""g/h. Dextrose that runs faster, or has just risen by more, is a bolus and will not go on."""
TYPICAL_WEIGHT = 80.0
NO_INSULIN_UNDER = 100
"""mg/dL. A reading under this is always believed, since stopping in error does less harm."""
SAFE_FROM = 120
"""mg/dL. From here up to a higher band, glucose does no harm, and is led back gently."""
JUMP, JUMP_AN_HOUR = 100, 120
"""Glucose does not change by more than `JUMP` mg/dL, plus so much for each hour."""
TIME_TO_FALL = 30
"""Minutes after which any fall is believed: doubting it would leave the pump running."""
SAME_CHECK = 10
"""Readings within this many minutes are one check, and a low among them counts."""
ACTED_ON = 15
"""Minutes in which staff act on a reading."""
LONGEST_INTERVAL = 4
"""Hours. Readings that are further apart show no trend."""
PAUSE = 6 * 60
"""Minutes for which a stopped infusion counts as paused, and may resume without two highs."""
MOMENT = 1e-3

STEPS = np.dtype([(name, float) for name in ("hours", "insulin", "feed", "sugar", "reading")])
"""A stretch of time: mean U/h and g/h for a patient of typical weight, and the reading at its end
(NaN without one). `feed` may pass through the gut, and `sugar` is already in the blood."""
Steps = np.ndarray[Any, Any]

_ARRIVAL: dict[str, Callable[[Floats], Floats]] = {
    "iv_bolus": lambda minutes: np.clip(minutes / 5, 0, 1),
    "bolus": insulin_acted,
    "auto_bolus": insulin_acted,
    "other_insulin": insulin_acted,
    "premixed": lambda minutes: 0.3 * insulin_acted(minutes) + 0.7 * np.clip(minutes / 720, 0, 1),
    "long_acting": lambda minutes: np.clip(minutes / DAY, 0, 1),
    "carbs": carbs_absorbed,
}
"""The share of each kind of dose that has reached the blood some minutes after it."""
INJECTIONS = tuple(signal for signal in _ARRIVAL if signal not in ("iv_bolus", "carbs"))
SIGNALS = (*GLUCOSE_SIGNALS, "ketones", "insulin_infusion", "basal_rate", "dextrose", *_ARRIVAL)
"""All that advice rests on."""


class Measurement(NamedTuple):
    instant: float
    value: float


class Rate(NamedTuple):
    """A pump's settings. Each lasts from its start to its end, and it is off in between."""

    starts: Floats
    ends: Floats
    values: Floats

    @classmethod
    def of(cls, track: Track, longest: float) -> "Rate":
        """A setting that states no duration lasts at most `longest` minutes."""
        lasts = np.where(np.isnan(track.minutes), longest, track.minutes)
        return cls(track.instant, track.ends_after(lasts), track.value)

    def at(self, instant: float) -> float:
        """A setting that ends at this very instant still counts: the next may not be charted."""
        index = self.starts.searchsorted(instant, side="right") - 1
        return float(self.values[index]) if index >= 0 and instant <= self.ends[index] else 0.0

    def given(self, edges: Floats) -> Floats:
        """The units or grams delivered between edges."""
        if not len(self.starts):
            return np.zeros(len(edges) - 1)
        lasts = self.ends - self.starts
        before = np.append(0.0, np.cumsum(self.values[:-1] * lasts[:-1]))
        index = np.maximum(self.starts.searchsorted(edges, side="right") - 1, 0)
        under_way = np.minimum(np.maximum(edges - self.starts[index], 0), lasts[index])
        return np.asarray(np.diff(before[index] + self.values[index] * under_way) / 60)

    def backdated(self, before: float) -> "Rate":
        """With the first setting begun long ago, if it is charted before that instant."""
        if not len(self.starts) or self.starts[0] >= before:
            return self
        return self._replace(starts=np.append(self.starts[0] - DAY, self.starts[1:]))

    def last_ran(self, instant: float) -> float:
        """The latest moment up to `instant` at which the pump ran, or minus infinity."""
        ran = (self.values > 0) & (self.starts <= instant)
        return min(float(self.ends[ran].max(initial=-np.inf)), instant)

    def last_rate(self, instant: float) -> float:
        """The setting at which the pump last ran, up to `instant`, or 0."""
        return float(self.values[(self.values > 0) & (self.starts <= instant)][-1:].sum())

    def highest(self, start: float, end: float) -> float:
        return float(self.values[(self.ends > start) & (self.starts <= end)].max(initial=0))


class Stay:
    """The signals of one person that bear on an insulin infusion."""

    def __init__(self, person: Record, tracks: Mapping[str, Track]) -> None:
        self.record, self.facts, self._tracks = person, person.people.row(0, named=True), tracks
        self.person: str = self.facts["person"]
        self.infusion = Rate.of(self.track("insulin_infusion"), OUTAGE)
        self.low_limit = person.recorded_unit.lower_limit(LOW)
        self.dextrose = Rate.of(self.track("dextrose"), np.inf)

    @classmethod
    def all_in(cls, record: Record) -> list["Stay"]:
        """Stays are many and short, so one sort is far quicker than `Record.track` for each."""
        ordered = record.table.sort("person", "signal", maintain_order=True)
        sizes = ordered.group_by("person", "signal", maintain_order=True).len()
        columns, start = astuple(Track.from_rows(ordered)), 0
        tracks: dict[str, dict[str, Track]] = defaultdict(dict)
        for person, signal, size in sizes.iter_rows():
            tracks[person][signal] = Track(*(each[start : start + size] for each in columns))
            start += size
        return [cls(person, tracks[person.person]) for person in record.each()]

    def track(self, signal: str) -> Track:
        return self._tracks.get(signal, EMPTY)

    def instant_of(self, moment: datetime | None) -> float:
        """When the wall clock showed `moment`, given a record that ends by then.

        None is the last row. An empty stay gives minus infinity.
        """
        table = self.record.observed
        if table.is_empty():
            return -np.inf
        last = table["instant"][-1]
        return _minutes(last if moment is None else moment + (last - table["time"][-1]))

    @cached_property
    def glucose(self) -> tuple[Floats, Floats]:
        """The instants and values of all readings. Of two at one instant, the lower counts."""
        tracks = [self.track(signal) for signal in GLUCOSE_SIGNALS]
        instants = np.concatenate([each.instant for each in tracks])
        values = np.concatenate([each.value for each in tracks])
        order = np.lexsort((values, instants))
        instants, first = np.unique(instants[order], return_index=True)
        return instants, values[order][first]

    @cached_property
    def over_range(self) -> Booleans:
        """The readings that only say `HI`: the true value is higher, by however much."""
        table, (instants, _) = self.record.table, self.glucose
        if table["flag"].null_count() == table.height:
            return np.zeros(len(instants), bool)
        flagged = table.filter(pl.col("signal").is_in(GLUCOSE_SIGNALS), flag="above_limit")
        return np.isin(instants, as_minutes(flagged["instant"]))

    @cached_property
    def jumps(self) -> Booleans:
        """The readings that are too far from both of the two before them to be believed."""
        instants, values = self.glucose
        far = (values >= NO_INSULIN_UNDER) & (np.arange(len(values)) > 0)
        since_last = np.diff(instants, prepend=instants[:1])
        for back in (1, 2):
            minutes, change = instants[back:] - instants[:-back], values[back:] - values[:-back]
            is_doubted = (change > 0) | (minutes < TIME_TO_FALL)
            # The earlier reading can only excuse a rise by showing that the last one was amiss.
            hours = np.where(change > 0, since_last[back:], minutes) / 60
            far[back:] &= is_doubted & (np.abs(change) > JUMP + JUMP_AN_HOUR * hours)
        return far

    def clock_at(self, instants: Any) -> Floats:
        """What the wall clock showed at an instant, or at many. The stay must have a reading."""
        return next(filter(len, map(self.track, GLUCOSE_SIGNALS))).clock_at(instants)[()]


@dataclass(frozen=True)
class Situation:
    """A stay as it stood at `now`. Nothing later is looked at."""

    stay: Stay
    now: float
    rewound: bool = False
    """Whether a change of rate at this very instant is still to be made."""

    @cached_property
    def count(self) -> int:
        """How many readings there have been."""
        return int(self.stay.glucose[0].searchsorted(self.now, side="right"))

    @property
    def latest(self) -> float:
        return float(self.stay.glucose[1][self.count - 1])

    @property
    def measured(self) -> float:
        """When the latest reading was taken."""
        return float(self.stay.glucose[0][self.count - 1])

    @cached_property
    def lowest(self) -> float:
        """The lowest reading of the latest check."""
        instants, values = self.stay.glucose
        return float(values[instants.searchsorted(self.measured - SAME_CHECK) : self.count].min())

    @property
    def is_low(self) -> bool:
        return self.lowest < self.stay.low_limit

    @cached_property
    def last_low(self) -> Measurement | None:
        """The latest low before the latest check."""
        instants, values = self.stay.glucose
        earlier = instants.searchsorted(self.measured - SAME_CHECK)
        lows = np.flatnonzero(values[:earlier] < self.stay.low_limit)
        return Measurement(instants[lows[-1]], values[lows[-1]]) if len(lows) else None

    @cached_property
    def readings(self) -> tuple[Floats, Floats]:
        """The instants and values of the latest reading, and the credible ones within `MEMORY`."""
        instants, values = self.stay.glucose
        window = slice(instants.searchsorted(self.measured - MEMORY), self.count)
        instants, values, kept = instants[window], values[window], ~self.stay.jumps[window]
        if len(self.stay.track("glucose")):
            slots = (instants[-1] - instants) // SENSOR_SPACING
            by_meter = np.isin(instants, self.stay.track("fingerstick").instant)
            kept &= by_meter | (np.diff(slots, append=-1) != 0)
        kept[-1] = True
        return instants[kept], values[kept]

    @cached_property
    def checks(self) -> tuple[Floats, Floats]:
        """The last three `readings` that are far enough apart to show a trend, or fewer."""
        instants, values = self.readings
        chosen = [len(instants) - 1]
        for index in reversed(range(chosen[0])):
            apart = instants[chosen[0]] - instants[index]
            if len(chosen) < 3 and TIME_TO_FALL <= apart <= 60 * LONGEST_INTERVAL:
                chosen.insert(0, index)
        return instants[chosen], np.append(values[chosen[:-1]], self.lowest)

    @cached_property
    def hourly_fall(self) -> float:
        """In mg/dL, between the last two `checks`; 0 if there is only one."""
        instants, values = self.checks
        return float(-(np.diff(values[-2:]) * 60 / np.diff(instants[-2:])).sum())

    @cached_property
    def rate(self) -> float:
        return self.stay.infusion.at(self.now - self.rewound * MOMENT)

    @cached_property
    def rate_when_measured(self) -> float:
        """The rate at the latest reading, before anybody acted on it. Failing that, `rate`."""
        return self.stay.infusion.at(self.measured - MOMENT) or self.rate

    @property
    def is_under_way(self) -> bool:
        """Whether an infusion is running or paused. In type 1 diabetes, any stop is a pause."""
        stopped_for = self.now - self.stay.infusion.last_ran(self.now - self.rewound * MOMENT)
        is_type_1 = self.stay.facts["diabetes"] == "type1"
        return stopped_for <= PAUSE or (is_type_1 and stopped_for < np.inf)

    def injected(self, minutes: float) -> float:
        """The units that were given under the skin in the last so many minutes."""
        edges = np.array([self.now - minutes, self.now + MOMENT])
        tracks = filter(len, map(self.stay.track, INJECTIONS))
        return sum(float(each.totals(edges)[0]) for each in tracks)

    @cached_property
    def feed(self) -> float:
        """The g/h that are expected to go on."""
        now, lately, earlier = (self.stay.dextrose.at(self.now - back) for back in (0, 20, 65))
        rate = now if now <= lately + FEED_STEP else lately
        return rate if rate <= FASTEST_FEED else min(earlier, FASTEST_FEED)

    @cached_property
    def scale(self) -> float:
        """What a dose in this patient amounts to in one of typical weight."""
        weight = self.stay.facts["weight_kg"] or 0
        return TYPICAL_WEIGHT / min(max(weight, 40), 200) if weight > 0 else 1.0

    @cached_property
    def past(self) -> Steps:
        """The steps up to the latest reading."""
        instants, values = self.readings
        regular = np.arange(instants[-1], instants[0] - WARM_UP, -STEP)
        edges = np.union1d(regular, instants)
        steps = self._steps(edges)
        steps["reading"][edges.searchsorted(instants) - 1] = values
        return steps

    def onward(self, hours: float, beyond: float = 0.0) -> tuple[Steps, Floats]:
        """The steps from the latest reading to `hours` from now, and `beyond` more hours.

        The infusion is left out from now on. The second array gives each step's phase: 0 until
        now, 1 for the `hours`, and 2 beyond them.
        """
        marks = [self.measured, self.now, self.now + 60 * hours]
        edges = np.union1d(np.arange(marks[0], marks[2] + 60 * beyond + 1e-6, STEP), marks)
        return self._steps(edges), np.searchsorted(marks[1:], edges[1:]).astype(float)

    @cached_property
    def _pumps(self) -> tuple[Rate, Rate]:
        """Insulin and dextrose. What is charted as a record opens was most likely running before.

        That holds for insulin only if glucose is not high: on a high, it has just been started.
        """
        stay, (instants, values) = self.stay, self.stay.glucose
        opening = min(instants[0] + 60, self.now)
        insulin = stay.infusion.backdated(opening) if values[0] <= HIGH else stay.infusion
        is_feed = stay.dextrose.values[:1].sum() <= FASTEST_FEED
        return insulin, stay.dextrose.backdated(opening) if is_feed else stay.dextrose

    def _steps(self, edges: Floats) -> Steps:
        stay, hours = self.stay, np.diff(edges) / 60
        until_now = np.minimum(edges, self.now)
        infusion, dextrose = self._pumps
        insulin, is_bolus = infusion.given(until_now), dextrose.values > FASTEST_FEED
        sugar, feed = (
            dextrose._replace(values=dextrose.values * part).given(until_now)
            for part in (is_bolus, ~is_bolus)
        )
        feed += self.feed * np.diff(edges - until_now) / 60
        for signal, arrived in _ARRIVAL.items():
            if len(doses := stay.track(signal)):
                recent = (doses.instant <= self.now) & (doses.instant > edges[0] - DAY)
                shares = np.diff(arrived(edges - doses.instant[recent, None]))
                total = sugar if signal == "carbs" else insulin
                total += np.nan_to_num(doses.value[recent]) @ shares
        steps = np.empty(len(hours), STEPS)
        steps["hours"], steps["reading"] = hours, np.nan
        for name, amount in (("insulin", insulin), ("feed", feed), ("sugar", sugar)):
            steps[name] = amount * self.scale / hours
        return steps


def _minutes(moment: datetime) -> float:
    return (moment - datetime(1970, 1, 1)) / timedelta(minutes=1)
