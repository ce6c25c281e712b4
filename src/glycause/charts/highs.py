"""Highs by time of day and cause."""

from glycause.analyses.highs import Highs, causes
from glycause.charts import palette
from glycause.charts.excursions import by_time_of_day
from glycause.charts.style import Chart, one_person

COLOURS = {
    causes.MISSED: palette.CARBS,
    causes.LATE: palette.VERY_HIGH,
    causes.SMALL: palette.INSULIN,
    causes.SPIKE: palette.ACTIVITY,
    causes.MEAL: palette.CARBS,
    causes.REBOUND: palette.LOW,
    causes.BASAL: palette.IN_RANGE,
    causes.DELIVERY: palette.LINE,
    causes.UNCLEAR: palette.MUTED,
}


def draw(result: Highs, *, person: str | None = None) -> Chart:
    return by_time_of_day(one_person(result.table, person), causes.TITLES, COLOURS)
