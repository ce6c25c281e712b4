"""The sections of a person's report, in order. Each is a module with a `build` function."""

from collections.abc import Callable

from glycause.report.section import Missing, Section
from glycause.report.sections import (
    basal,
    causes,
    checks,
    comparison,
    days,
    highs,
    hours,
    illness,
    lows,
    meals,
    overview,
    patterns,
    settings,
    sources,
)
from glycause.report.subject import Subject

Sections = dict[str, Callable[[Subject], Section | Missing | None]]

SECTIONS: Sections = {
    "hours": hours.build,
    "comparison": comparison.build,
    "overview": overview.build,
    "patterns": patterns.build,
    "lows": lows.build,
    "highs": highs.build,
    "meals": meals.build,
    "causes": causes.build,
    "basal": basal.build,
    "settings": settings.build,
    "illness": illness.build,
    "days": days.build,
    "sources": sources.build,
}
DIARY_SECTIONS: Sections = {
    "overview": checks.build,
    "basal": basal.build,
    "sources": sources.build,
}
"""For somebody without a sensor."""
