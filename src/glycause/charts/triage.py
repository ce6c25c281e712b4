"""Time in ranges of the people who most need attention, in that order."""

from glycause.analyses.triage import Triage
from glycause.charts.metrics import range_bars
from glycause.charts.style import Chart, one_person
from glycause.errors import InputError


def draw(triage: Triage, *, person: str | None = None, people: int = 50) -> Chart:
    table = triage.table.head(people) if person is None else one_person(triage.table, person)
    if table.is_empty():
        raise InputError("there is nobody to draw. The result's `unanswered` says why.")
    return range_bars(table)
