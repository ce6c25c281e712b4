"""All that the detector remembers of a person: a fixed record, saved as its own bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glycause.analyses.illness.signs import FEAST, LEVELS, PUMP, SIGN_COUNT, SIGNS
from glycause.errors import InputError

STATE_VERSION = 2
COLUMNS = 8
GLUCOSE, HEART_RATE, TEMPERATURE, BOLUS, PUMPED, CARBS, MEAL_BOLUS, DOSED_CARBS = range(COLUMNS)
"""The columns of an hour's summary."""
CARRIED_HOURS, STEP = 2, 5
"""Entries are kept for so long, in steps of so many minutes, to be paired with later ones."""

STATE = np.dtype(
    [
        ("version", "<u2"),
        ("offset", "<i2"),  # minutes by which the wall clock is ahead of the instant
        ("hour", "<i4"),  # the next hour to take, counted from 1970
        ("rate", "<f8"),  # the pump's basal rate in U/h, and the minute at which it runs out
        ("rate_ends", "<f8"),
        # The past 24 hours. Levels are held as their distance from usual.
        ("recent", "<f4", (COLUMNS, 24)),
        # What each hour's glucose had beyond the furthest distance that counts as evidence.
        ("beyond", "<f4", (24,)),
        ("glucose", "<f4"),  # the past day's level with that added back, as a logarithm
        # The usual day: each level's mean and mean absolute deviation by hour of the clock.
        ("profile", "<f4", (LEVELS, 24)),
        ("scatter", "<f4", (LEVELS, 24)),
        ("profile_days", "u1", (LEVELS, 24)),
        # Each sign's usual value, what each weekday adds, and the variance around those.
        ("usual", "<f4", (SIGN_COUNT,)),
        ("weekday", "<f4", (SIGN_COUNT, 7)),
        ("variance", "<f4", (SIGN_COUNT,)),
        ("drift", "<f4", (SIGN_COUNT,)),  # the mean surprise of the past few days
        ("drift_variance", "<f4", (SIGN_COUNT,)),
        ("days_learnt", "<f4", (SIGN_COUNT,)),
        ("entries", "<f4", (2,)),  # in how many hours of a usual day boluses and carbs are logged
        ("logged_hours", "u1", (2,)),  # since each of those logs began or resumed, up to 24
        ("entered", "<f4", (2, CARRIED_HOURS * 60 // STEP)),
        # Each pattern's evidence: the sums that raise alarms, and those that give grades.
        ("sums", "<f4", (FEAST,)),
        ("fading", "<f4", (FEAST,)),
        ("alarm_start", "<i8"),  # wall-clock minute
        ("in_alarm", "?"),
        ("unscored_hours", "u1"),
        # The date of the latest hour, and what that day has held so far.
        ("day", "<i4"),
        ("day_flags", "u1"),
    ]
)

_FIELDS = STATE.names or ()
_SHAPES_IN_1 = {
    "recent": (6, 24),
    "entries": (3,),
    "sums": (6,),
    "logged_hours": (0,),
    "entered": (0, 0),
    "fading": (0,),
}
_STATE_1 = np.dtype(
    [(name, STATE[name].base, _SHAPES_IN_1.get(name, STATE[name].shape)) for name in _FIELDS]
)
LAYOUTS = {1: _STATE_1, STATE_VERSION: STATE}
"""Of the versions that can be read."""

States = NDArray[np.void]
State = Any
"""One element of `States`."""


def new_states(first_hours: NDArray[np.int64]) -> States:
    states = np.zeros(len(first_hours), STATE)
    states["version"], states["hour"], states["recent"] = STATE_VERSION, first_hours, np.nan
    states["day"] = first_hours // 24 - 2  # earlier than any date that an hour can have
    return states


def from_bytes(people: Sequence[str], saved: Sequence[bytes]) -> States:
    current = []
    for person, state in zip(people, saved, strict=True):
        layout = LAYOUTS.get(int.from_bytes(state[:2], "little"))
        if layout is None or len(state) != layout.itemsize:
            raise InputError(
                f"the saved illness state of {person!r} is damaged, or from a newer glycause. "
                "Leave it out, and pass the person's readings again."
            )
        current.append(state if layout is STATE else _upgraded(np.frombuffer(state, layout)))
    return np.frombuffer(bytearray().join(current), STATE)


def _upgraded(old: States) -> bytes:
    """What was learnt is kept, and graded evidence starts from the alarms' own.

    Version 1 took automatic boluses without a basal rate for all that a pump gave. Where it may
    have, which leaves a huge variance once rates begin, that sign is learnt anew.
    """
    new = np.zeros(1, STATE)
    for name in _FIELDS:
        shared = tuple(slice(size) for size in map(min, old[name].shape, new[name].shape))
        new[name][shared] = old[name][shared]
    new["version"], new["fading"], new["logged_hours"] = STATE_VERSION, new["sums"], 24
    if not new["rate_ends"][0] or new["variance"][0, PUMP] > (2 * SIGNS[PUMP].spread) ** 2:
        new["days_learnt"][0, PUMP], new["recent"][0, PUMPED] = 0, np.nan
    return new.tobytes()


def to_bytes(states: States) -> list[bytes]:
    saved: list[bytes] = states.view(f"V{STATE.itemsize}").tolist()
    return saved
