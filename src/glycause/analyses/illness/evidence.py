"""An alarm's evidence in words."""

from math import exp

import numpy as np
from numpy.typing import NDArray

from glycause.analyses.illness.signs import GLUCOSE, HOURLY, LEVELS, SIGNS
from glycause.record import Unit

_NOTABLE = 1.0
"""Standard deviations from usual at which a sign is worth a mention."""


def describe(seen: NDArray[np.float32], unit: Unit, *, falling: bool) -> str:
    """The signs that stand out, strongest first. `seen` is one hour of `HourlyScores.signs`."""
    z = np.nan_to_num((seen[0] - seen[1]) / seen[2])
    z[GLUCOSE] *= -1 if falling else 1
    z[LEVELS:HOURLY] = abs(z[LEVELS:HOURLY])  # less insulin or more food may be the very cause

    def phrase(index: int) -> str:
        sign = SIGNS[index]
        now, usual = (exp(x) if sign.logarithmic else x for x in seen[:2, index].tolist())
        digits, side = f".{sign.decimals}f", "above" if now >= usual else "below"
        if index == HOURLY:
            return f"{sign.label} {unit.text(now)} (usually {unit.number(usual)})"
        # A level is a weighted comparison of hours, and no mean that a device would show.
        if index == GLUCOSE and abs(now / usual - 1) < 0.03:
            return f"{sign.label} about as usual"
        if index == GLUCOSE:
            return f"{sign.label} about {abs(now / usual - 1):.0%} {side} usual"
        if index < LEVELS:
            return f"{sign.label} about {abs(now - usual):{digits}} {sign.unit} {side} usual"
        return f"{sign.label} {now:{digits}} {sign.unit} (usually {usual:{digits}})"

    daily = [n for n in np.argsort(-z[:HOURLY]).tolist() if z[n] >= _NOTABLE or n == GLUCOSE]
    latest = f" In the last hour: {phrase(HOURLY)}." if abs(z[HOURLY]) >= 2 * _NOTABLE else ""
    return f"Over 24 hours: {'; '.join(map(phrase, daily))}.{latest}"
