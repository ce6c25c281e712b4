"""The report: one offline page that explains a person's data, or an overview of a cohort."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from glycause.analyses.consensus import targets_named
from glycause.analyses.triage import triage
from glycause.errors import check_ending
from glycause.files import StrPath, write_text
from glycause.record import Record
from glycause.record.cohort import Progress
from glycause.record.partitions import Partitions
from glycause.record.record import Moment
from glycause.report.cohort import write_cohort
from glycause.report.page import person_page
from glycause.report.subject import Subject, check_days

__all__ = ["Subject", "person_page", "write_report"]


def write_report(
    record: Record | Partitions,
    path: StrPath = "report.html",
    *,
    targets: str = "standard",
    unit: str | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    days: int | None = None,
    leave_out: Collection[Moment] = (),
    artefacts: Collection[Moment] = (),
    workers: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write the report as one offline page.

    For a cohort, `path` gets an overview, and each person a page in a folder beside it.

    Parameters
    ----------
    record
        One person, or a cohort. Tidy Parquet files are never all in memory.
    path
        The HTML file to write.
    targets
        `standard`, `pregnancy`, `older`, `high-risk` or `none`.
    unit
        `mg/dL` or `mmol/L`. By default, the unit of the data.
    start, end
        The period. By default, the last 90 days that have sensor readings.
    days
        How many of the last days to cover, in place of a `start`.
    leave_out
        Days whose readings are ignored, such as a sensor change or a holiday.
    artefacts
        The starts of lows known to be sensor artefacts. They stay in the totals.
    workers
        How many processes write the pages of a cohort, as in `map_cohort`.
    progress
        Wraps the steps through a cohort, given how many there are.

    Returns
    -------
    pathlib.Path
        The page that was written.
    """
    target = Path(path)
    check_ending(target, ".html", ".htm")
    flagged_by = targets if targets_named(targets).goals else "standard"
    check_days(days, start)

    def subject(person: Record) -> Subject:
        return Subject.of(person.in_unit(unit), targets, start, end, leave_out, artefacts, days)

    if isinstance(record, Partitions):
        record = record.only_person() or record
    if isinstance(record, Record) and record.people.height == 1:
        write_text(target, person_page(subject(record)))
    else:
        ranking = partial(triage, as_of=end, targets=flagged_by, causes=True)
        write_cohort(record, target, subject, ranking, workers, progress)
    return target
