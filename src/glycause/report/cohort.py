"""The report of a cohort: a page for each person, and an overview, most urgent first."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import polars as pl

from glycause.analyses.metrics import Metrics
from glycause.analyses.triage import Triage
from glycause.charts import chart
from glycause.files import write_text
from glycause.record import Record
from glycause.record.cohort import Progress, map_cohort
from glycause.record.partitions import Partitions
from glycause.report.html import figure, render
from glycause.report.page import person_page
from glycause.report.subject import Subject

MOST_BARS = 200


@dataclass(frozen=True, kw_only=True, eq=False)
class _Written(Metrics):
    """Each person's figures and the `link` to their page, and their row of the clinic list."""

    unranked: pl.DataFrame


def write_cohort(
    cohort: Record | Partitions,
    target: Path,
    subject_of: Callable[[Record], Subject],
    ranking: Callable[[Record], Triage],
    workers: int | None,
    progress: Progress | None,
) -> None:
    home = target.resolve().parent

    def write_person(person: Record) -> _Written:
        subject, link = subject_of(person), f"{target.stem}-people/{_file_name(person.person)}"
        write_text(home / link, person_page(subject, named=True))
        episodes = subject.episodes
        lows = None if episodes.unanswered.height else episodes.table.filter(kind="low").height
        own = {"person": person.person, "link": link, "until": subject.last_day, "lows": lows}
        row = pl.DataFrame(own, schema_overrides={"lows": pl.Int64})
        return _Written(
            table=row.join(subject.summary.table, on="person", how="left"),
            unranked=ranking(subject.history).unranked,
            unit=subject.unit,
        )

    written = map_cohort(write_person, cohort, workers=workers, batch_people=1, progress=progress)
    ranks = Triage.of(written.unranked).table
    people = written.table.join(
        ranks["person", "rank", "flags", "finding", "cause"], on="person", how="left"
    ).sort("rank", "person", nulls_last=True)
    metrics = Metrics(table=people.drop_nulls("in_range"), unit=written.unit)
    bars = None
    if 0 < metrics.table.height <= MOST_BARS:
        bars = figure(chart(metrics), "Time in ranges for each person. The table has the figures.")
    overview = render(
        "cohort.html",
        people=people.to_dicts(),
        unit=metrics.unit,
        bars=bars,
        middle=metrics.table.select("in_range", "below_70").median().row(0, named=True),
        without=written.unanswered.to_dicts(),
    )
    write_text(target, overview)


def _file_name(person: str) -> str:
    """Safe on any file system, and different for names that differ only in what it must drop."""
    plain = re.sub(r"[^a-z0-9]+", "-", person.lower())[:40].strip("-")
    mark = "" if plain == person else "_" + sha256(person.encode()).hexdigest()[:8]
    return f"person-{plain}{mark}.html"
