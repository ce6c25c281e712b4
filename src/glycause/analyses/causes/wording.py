"""Findings in plain words."""

from collections.abc import Mapping
from typing import Any

from glycause.analyses.causes.result import NEED
from glycause.record import Unit

Row = Mapping[str, Any]
OVER_A_DAY = {
    "glucose": "Mean glucose",
    "high": "Time high",
    "low": "Time low",
    NEED: "Need for insulin",
}
"""What each effect is called, where it is of a circumstance."""
ABOUT_NEED = (
    "The need for insulin is what is left once food, logged or not, and doses are accounted for. "
    "Doses that are not logged look like a lower need. Talk it over before changing any dose."
)


def later(row: Row) -> str:
    first, last = row["from_minutes"], row["to_minutes"]
    if (first, last) == (0, 60):
        return "in the next hour"
    return f"{span(first, last)} later".replace(" h ", " hours ").replace(" min ", " minutes ")


def span(first: int, last: int) -> str:
    return f"{first}–{last} min" if first % 60 or last % 60 else f"{first // 60}–{last // 60} h"


def signed(size: float, effect: str, unit: Unit) -> str:
    """A size with its sign: in `unit` for glucose, and otherwise in hundredths."""
    number = _number(abs(size), effect, unit)
    return number if float(number) == 0 else f"{'+' if size > 0 else '−'}{number}"


def measured(number: str, effect: str, unit: Unit) -> str:
    if effect == NEED:
        return f"{number}%"
    points = "point" if number.lstrip("+−") == "1" else "points"
    return f"{number} {unit.name if effect == 'glucose' else points}"


def _number(size: float, effect: str, unit: Unit) -> str:
    if effect == "glucose":
        return unit.number(size)
    return f"{100 * size:.{1 if size < 0.0095 else 0}f}"
