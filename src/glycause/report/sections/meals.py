"""How breakfast, lunch and dinner usually go."""

import re

import polars as pl
from markupsafe import Markup

from glycause.analyses.meals.listing import MINUTES
from glycause.analyses.meals.review import FEWEST
from glycause.analyses.profile import PERCENTILES
from glycause.report.html import render
from glycause.report.plots import percentiles
from glycause.report.section import HIGHS, LOWS, Finding, Missing, Section
from glycause.report.subject import Subject
from glycause.report.svg import AxisLabel

TITLE = "Meals"
NEARLY_ALWAYS = 0.8
"""The share of days on which a meal must peak high, if it does not also end high."""


def build(subject: Subject) -> Section | Missing:
    review = subject.meals
    if review.summary.is_empty():
        needs = f"Needs {FEWEST} breakfasts, lunches or dinners with sensor readings around them"
        return Missing(TITLE, f"{needs}, logged as meals or boluses.")
    main = review.table.filter(pl.col("meal").is_in(review.summary["meal"].implode()))
    html = render(
        "meals.html",
        unit=subject.unit,
        rows=review.summary.to_dicts(),
        found=(main["source"] != "log").sum(),
        curves=_curves(subject),
    )
    return Section(TITLE, html, _findings(review.summary))


def _findings(meals: pl.DataFrame) -> tuple[Finding, ...]:
    """The first sentence on the meal that most often leads to a low, and on the highest."""
    pattern, days = pl.col("pattern"), pl.col("meals")
    peaks_high = (pattern == "peaks_high") & (pl.col("peaked_high") >= NEARLY_ALWAYS * days)
    low = meals.filter(pattern == "goes_low").sort(pl.col("went_low") / days)
    high = meals.filter((pattern == "ends_high") | peaks_high).sort("peak")
    return tuple(
        Finding(re.split(r"(?<=\.) (?=[A-Z])", text)[0], weight, topic)
        for worst, weight, topic in ((low, 73, LOWS), (high, 67, HIGHS))
        for text in worst["finding"].tail(1)
    )


def _curves(subject: Subject) -> dict[str, Markup]:
    """Glucose around each mealtime, on one scale."""
    glucose, review = pl.col("glucose"), subject.meals
    first, span = int(MINUTES[0]), int(MINUTES[-1] - MINUTES[0])
    table = (
        review.curves.group_by("meal", "minutes")
        .agg(glucose.quantile(each / 100, "linear").alias(f"p{each}") for each in PERCENTILES)
        .sort("minutes")
        .with_columns(percent=100 * (pl.col("minutes") - first) / span, top=pl.max("p95"))
    )
    hours = [AxisLabel(100 * (60 * hour - first) / span, f"{hour} h") for hour in range(4)]
    return {
        meal: percentiles(subject, table.filter(meal=meal), hours, f"Glucose around {meal}", 90)
        for meal in review.summary["meal"]
    }
