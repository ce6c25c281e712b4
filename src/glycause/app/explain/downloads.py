"""The report and its tables as files, for the period and in the unit that are on the screen."""

from collections.abc import Callable
from io import BytesIO
from typing import Annotated

import polars as pl
import polars.selectors as cs
from fastapi import APIRouter, Query
from fastapi.responses import Response

from glycause.analyses.causes import find_causes
from glycause.analyses.causes.result import NEED
from glycause.app.explain.uploads import Choices, Held
from glycause.errors import check_choice
from glycause.files import as_csv
from glycause.record import Unit, tidy
from glycause.record.signals import IN_MG_DL, SIGNALS
from glycause.report import Subject, person_page

router = APIRouter(prefix="/uploads/{key}")

Chosen = Annotated[Choices, Query()]

_GLUCOSE = cs.matches(r"^((day_|night_)?mean|sd|median|mage|modd|conga(_24)?|extreme|nadir|peak)$")
"""The columns of results that hold mg/dL."""


def _data(subject: Subject) -> pl.DataFrame:
    """A row per observation, with its value in the column of its signal, which names the unit."""
    record = subject.record
    rows = tidy.with_unread(record.table, record.unread)
    columns = []
    for name in (name for name in SIGNALS if name in record.signals):
        value = pl.when(signal=name).then("value").alias(name)
        if name in IN_MG_DL:
            columns.append(_in_unit(value, subject.unit, SIGNALS[name].unit))
        else:
            columns.append(value.name.suffix(f" ({SIGNALS[name].unit})"))
    table = rows.select("person", "time", "signal", *columns, cs.exclude(*tidy.REQUIRED, "instant"))
    return table.select(column for column in table if column.count())


def _causes(subject: Subject) -> pl.DataFrame:
    """Effects on glucose, on the need for insulin and on a chance have columns of their own."""
    table = find_causes(subject.history, start=subject.first_day).table
    sizes = cs.by_name("size", "lower", "upper", "error", require_all=False)
    return table.with_columns(
        _in_unit(pl.when(effect="glucose").then(sizes), subject.unit),
        pl.when(pl.col("effect").is_in(["low", "high"])).then(sizes).name.suffix(" (probability)"),
        pl.when(effect=NEED).then(sizes).name.suffix(" (share of usual insulin)"),
    ).drop(sizes)


def _in_unit(mg_dl: pl.Expr, unit: Unit, header: str = "mg/dL") -> pl.Expr:
    shown = (mg_dl / unit.mg_dl).round(unit.decimals + 1)
    return shown.name.suffix(f" ({header.replace('mg/dL', unit.name)})")


TABLES: dict[str, Callable[[Subject], pl.DataFrame]] = {
    "data": _data,
    "metrics": lambda subject: subject.summary.table,
    "episodes": lambda subject: subject.episodes.table,
    "highs": lambda subject: subject.highs.table,
    "lows": lambda subject: subject.lows.table,
    "causes": _causes,
}


@router.get("/report.html")
def report(upload: Held, choices: Chosen) -> Response:
    return _download("glucose-report.html", "text/html", person_page(upload.subject(choices)))


@router.get("/record.parquet")
def record(upload: Held, choices: Chosen) -> Response:
    """The tidy table, which glycause reads back whole."""
    person = upload.subject(choices).record
    person, file = upload.marks_of(person).applied(person), BytesIO()
    tidy.for_file(person.table, person.people, person.unread).write_parquet(file)
    return _download("record.parquet", "application/vnd.apache.parquet", file.getvalue())


@router.get("/{name}.csv")
def table(upload: Held, name: str, choices: Chosen) -> Response:
    check_choice("the table", name, TABLES)
    subject = upload.subject(choices)
    whole = TABLES[name](subject)
    glucose = whole.select(_GLUCOSE).columns
    shown = whole.select(
        _in_unit(pl.col(column), subject.unit) if column in glucose else pl.col(column)
        for column in whole.columns
    )
    return _download(f"{name}.csv", "text/csv", as_csv(shown))


def _download(name: str, kind: str, content: str | bytes) -> Response:
    return Response(
        content, media_type=kind, headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )
