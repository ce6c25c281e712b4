"""What the model sees at a reading. Nothing here looks at a later row.

Arrays here have a row per feature, and a column per reading.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.forecast.baseline import NEAR_LOW, NO_BASELINE, Baselines, Usual, hours_of
from glycause.arrays import Floats, Integers
from glycause.record import Track
from glycause.record.track import DAY, EMPTY, OUTAGE
from glycause.timeline.action import carbs_absorbed, insulin_acted
from glycause.timeline.activity import BRISK_STEPS, MODERATE, WORKOUT_METS, WORKOUT_MINUTES
from glycause.timeline.insulin import pumped_so_far

LONGEST_STEP = 20
"""Minutes between two readings up to which the glucose between them counts as known."""
HISTORY = 12 * 60
"""Minutes back that the features reach."""
LOOKBACK = {
    "glucose": HISTORY + 60,
    **dict.fromkeys(("bolus", "auto_bolus", "carbs"), HISTORY),
    **dict.fromkeys(("steps", "mets", "exercise", "heart_rate"), HISTORY),
    "basal_rate": HISTORY + OUTAGE + 60,
}
"""The signals that are used, and how many minutes old a row can be and still matter."""

EXACT = ("recent slope", "level", "log glucose", "under 90", "above low")
"""The features that training leaves free of noise."""

Tracks = Mapping[str, Track]

_BY_HAND = ("bolus", "carbs")
_LAGS = np.array([0.0, 5, 10, 15, 20, 25, 30, 40, 50, 60, 75, 90, 120, 180, 240])
_DOSE_AGES = np.array([0.0, 10, 20, 30, 45, 60, 90, 120, 180, 240, 360])
_PUMP_AGES = np.array([0.0, 10, 30, 60, 120, 240, HISTORY])
_ACTIVITY_AGES = np.array([0.0, 15, 30, 60, 240, HISTORY])
_SPANS = np.array([32.0, 122, 242, HISTORY])
"""A little over whole hours, so that no reading falls on an edge."""
_AHEAD = np.array([0.0, 30, 60, 120])
_AROUND = np.arange(-2, 4)
"""Half hours from now."""

_ages = (_DOSE_AGES[:-1] + _DOSE_AGES[1:])[:, None] / 2 + _AHEAD
_INSULIN_TO_COME, _CARBS_TO_COME = (np.diff(f(_ages)).T for f in (insulin_acted, carbs_absorbed))


def features(
    tracks: Tracks, rows: Integers, baselines: Baselines, day: Integers
) -> dict[str, Floats]:
    """Named groups of features, each of order one, for some `rows` of glucose and their days."""
    glucose, usual = tracks["glucose"], baselines.usual(day)
    now, minute_of_day = glucose.instant[rows], glucose.minute_of_day[rows]
    return {
        **_trace(glucose, rows, usual),
        **_logs(tracks, now, usual),
        **_routine(baselines.usual_day(day, minute_of_day, _AROUND), minute_of_day, usual),
        **_activity(tracks, now),
    }


@cache
def feature_names() -> tuple[str, ...]:
    """In order. They are stored with the weights."""
    tracks, first = dict.fromkeys(LOOKBACK, EMPTY), np.zeros(1, np.int64)
    groups = features(
        tracks | {"glucose": Track(*np.ones((4, 1)))}, first, Baselines(NO_BASELINE[None]), first
    )
    return tuple(f"{name} {n + 1}" for name, group in groups.items() for n in range(group.size))


def _trace(glucose: Track, rows: Integers, usual: Usual) -> dict[str, Floats]:
    now, level, swing = glucose.instant[rows], glucose.value[rows], usual.swing
    firsts = glucose.instant.searchsorted(now - _SPANS[:, None])
    # Lines join the readings, but stay level back into a gap longer than `HISTORY`.
    lagged = np.maximum(now - _LAGS[:, None], glucose.instant[firsts[-1]])
    past = np.interp(lagged, glucose.instant, glucose.value)
    slopes = (past[:-1] - past[1:]) * (30 / np.diff(_LAGS)[:, None]) / swing

    def recent(amounts: Floats) -> Floats:
        """Totals over the readings in each of `_SPANS`."""
        so_far = np.append(0.0, amounts.cumsum())
        return np.asarray(so_far[rows + 1] - so_far[firsts])

    hours = hours_of(glucose)
    worn = recent(hours)
    step = np.abs(np.diff(glucose.value, prepend=glucose.value[0]))
    step[1:][glucose.spacing > LONGEST_STEP] = 0
    near_low = recent(hours * (glucose.value < NEAR_LOW))
    apart = now - glucose.instant[np.maximum(rows - 1, 0)]
    heading = level + 20 * (level - past[3]) / _LAGS[3]
    return {
        "recent slope": slopes[:9],
        "level": (level - usual.level) / (2 * swing),
        "log glucose": 3 * np.log(level / 140),
        "under 90": np.maximum(90 - level, 0) / 20,
        "above low": 2 * np.tanh((np.array([level, heading]) - LOW) / 30) - 1,
        "earlier slope": slopes[9:],
        "over 300": np.maximum(level - 300, 0) / 50,
        "lowest": np.tanh((np.array([past[:10].min(axis=0), past[9:].min(axis=0)]) - LOW) / 40),
        "highest": (past[:13].max(axis=0) - level) / (2 * swing),
        "roughness": np.log(np.abs(slopes[:6] - slopes[1:7]).mean(axis=0) + 0.1),
        "movement": np.log(recent(step)[1:] / worn[1:] / (2 * swing) + 0.1),
        "recent level": (recent(hours * glucose.value)[2:] / worn[2:] - usual.level) / swing,
        "recently near low": 2 * np.sqrt(near_low[2:] / worn[2:]),
        "last step": np.log(np.clip(apart, 5, 180) / 5),
        "density": np.minimum((rows + 1 - firsts[:2]) * 5 / _SPANS[:2, None], 1),
    }


def _logs(tracks: Tracks, now: Floats, usual: Usual) -> dict[str, Floats]:
    # Taking amounts relative to the person's usual ones removes their size and sensitivity.
    chosen = _doses(tracks["bolus"], now, usual.bolus)
    automatic = _doses(tracks["auto_bolus"], now, usual.bolus)
    insulin, carbs = chosen + automatic, _doses(tracks["carbs"], now, usual.meal)
    entries = (tracks[s].instant.searchsorted([now - HISTORY, now], "right") for s in _BY_HAND)
    extra, pumping = _pump(tracks["basal_rate"], now)
    return {
        "insulin to come": 6 * _INSULIN_TO_COME @ np.minimum(insulin, 3),
        "carbs to come": 6 * _CARBS_TO_COME @ np.minimum(carbs, 3),
        "insulin by age": np.sqrt(insulin),
        "carbs by age": np.sqrt(carbs),
        "automatic": np.sqrt(np.add.reduceat(automatic, [0, 3, 6])),
        "pump": 9 * extra / usual.bolus,
        # An empty log is unknown, not a time without insulin or food.
        "logged": np.array([*(so_far > earlier for earlier, so_far in entries), pumping], float),
    }


def _routine(profiles: Floats, minute_of_day: Floats, usual: Usual) -> dict[str, Floats]:
    level, change, movement, dosing, eating = profiles
    angle, swing = minute_of_day * (2 * np.pi / DAY), usual.swing
    sine, cosine = np.sin(angle), np.cos(angle)
    return {
        "clock": np.array([sine, cosine, 2 * sine * cosine, cosine**2 - sine**2]),
        "usual change": 2 * change[1:] / swing,
        "usual level": level[2::2] / 25,
        "usual movement": 4 * movement[2:5] / swing,
        "usual dosing": 3 * dosing[:5] / usual.bolus,
        "usual eating": 3 * eating[:5] / usual.meal,
        "mean glucose": 4 * np.log(usual.level / 150),
        "swing": 3 * np.log(swing / 24),
        "range": 2 * np.log(usual.distance / swing / 2),
        "time near low": np.log(usual.near_low / 0.08 + 0.1),
        "time low": np.log(usual.low / 0.025 + 0.1),
        "sensor noise": np.log(16 * usual.squared_bend / swing**2 + 0.01),
        "momentum": 6 * usual.momentum / swing**2 - 1.5,
    }


def _by_age(instants: Floats, amounts: Floats, now: Floats, ages: Floats) -> Floats:
    """The total of the amounts whose age is from each of `ages` up to the next."""
    if not len(instants):
        return np.zeros((len(ages) - 1, len(now)))
    so_far = np.append(0.0, amounts.cumsum())[instants.searchsorted(now - ages[:, None], "right")]
    return np.asarray(so_far[:-1] - so_far[1:])


def _doses(track: Track, now: Floats, usual: Floats) -> Floats:
    """By age, as multiples of the `usual` amount, which an entry without one is taken to be."""
    doses = _by_age(track.instant, np.nan_to_num(track.value), now, _DOSE_AGES) / usual
    if len(unstated := track.instant[np.isnan(track.value)]):
        doses += _by_age(unstated, np.ones(len(unstated)), now, _DOSE_AGES)
    return doses


def _pump(rates: Track, now: Floats) -> tuple[Floats, Floats]:
    """Units pumped in each recent stretch beyond the mean rate, and whether any rate is known."""
    if not len(rates):
        return np.zeros((len(_PUMP_AGES) - 2, len(now))), np.zeros(len(now))
    # The mean rate of a clock hour, as Tandem exports it, shows how the pump answered the glucose
    # of that whole hour. So it counts only once the hour is over.
    hourly = (rates.minutes == 60) & (rates.minute_of_day % 60 == 0)
    known_from = rates.instant + 60 * hourly
    order = np.argsort(known_from, kind="stable")
    known = Track(known_from[order], rates.clock[order], rates.value[order], rates.minutes[order])
    units, minutes = (a[:-1] - a[1:] for a in pumped_so_far(known, now - _PUMP_AGES[:, None]))
    covered = minutes.sum(axis=0)
    return (units - units.sum(axis=0) / np.maximum(covered, 1) * minutes)[:-1], covered > 1e-3


def _activity(tracks: Tracks, now: Floats) -> dict[str, Floats]:
    """Effort, and the rise in heart rate, in each recent stretch."""
    steps, mets, logged, pulse = (tracks[s] for s in ("steps", "mets", "exercise", "heart_rate"))

    def effort(track: Track, met_minutes: Floats) -> Floats:
        # A watch's total for a stretch of time is not known until that has ended.
        ends = track.instant + np.nan_to_num(track.minutes)
        usable = np.flatnonzero(ends - track.instant <= HISTORY - _ACTIVITY_AGES[-2])
        order = usable[np.argsort(ends[usable], kind="stable")]
        return _by_age(ends[order], met_minutes[order], now, _ACTIVITY_AGES[:-1])

    def above_rest(track: Track, minutes: float) -> Floats:
        intensity = np.maximum(np.nan_to_num(track.value, nan=WORKOUT_METS) - 1.2, 0)
        return np.asarray(intensity * np.nan_to_num(track.minutes, nan=minutes))

    efforts = (
        effort(steps, (MODERATE - 1) * steps.value / BRISK_STEPS),
        effort(mets, above_rest(mets, 1)),
        effort(logged, above_rest(logged, WORKOUT_MINUTES)),
    )
    beats = _by_age(pulse.instant, pulse.value, now, _ACTIVITY_AGES)
    counts = _by_age(pulse.instant, np.ones(len(pulse)), now, _ACTIVITY_AGES)
    mean = beats.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return {
        "exertion": np.log1p(np.maximum.reduce(efforts) / np.diff(_ACTIVITY_AGES[:-1])[:, None]),
        "quickening": (beats - mean * counts)[:3] / np.maximum(counts[:3], 1) / 20,
    }
