"""Glooko: a zip with a file for each kind of entry. Headers are translated, and file names not.

Daily totals are set aside. A pump's schedule cannot be told from the rates that its algorithm set.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from glycause.errors import InputError
from glycause.readers import pump
from glycause.readers.cells import Glucose, Header
from glycause.readers.contract import Options, Part
from glycause.readers.identity import Identity
from glycause.readers.insulins import insulin_signals
from glycause.readers.notes import noted
from glycause.readers.schedules import used_by_boluses
from glycause.readers.source import Source
from glycause.readers.tables import Table, TimedRows, label, stack, table_in
from glycause.record import MG_DL, MMOL_L

FORMAT = "Glooko"
LIMIT_CODES = {MMOL_L: {"0.1": "Low", "111.1": "High"}, MG_DL: {"1.0": "Low", "2001.0": "High"}}
"""What a Tandem pump writes for its sensor's limits."""

_MOVED = (
    "columns of this Glooko file have been moved or removed, and glycause does not know their "
    "names. Use the original export."
)
_NAMED = r"(?i)(?<![a-z])(manual_insulin|cgm_carbs|[a-z]+)_data_\d"
_TITLE = r"[^:|]+:[^:]*\|[^:|\d]+:[^:]*\d[^:]* [-–] [^:]*\d\|*"
"""`Name:…|Date Range:… - …`, with bars between the cells."""
_OPTIONAL = _TYPE, _RATIO = "insulin.?type?", "carbsratio|kohlenhydratverhaltnis"
_CARBS, _MINUTES = "(carbs|kohlenhydrat)(?!ratio|verh).*", "(duration|dauer).*"
_DELIVERED = "insulindelivered.*|abgegebenesinsulin.*"
_COLUMNS = {
    "bolus": {
        1: _TYPE,
        3: _CARBS,
        4: _RATIO,
        5: _DELIVERED,
        7: "extendeddelivery.*|verzogerteabgabe.*",
    },
    "basal": {1: _TYPE, 2: _MINUTES, 4: "rate", 5: _DELIVERED},
    "insulin": {2: "totalinsulin.*|insulingesamt.*"},
    "manual_insulin": {1: "name", 2: "value|wert", 3: _TYPE},
    "carbs": {1: _CARBS},
    "cgm_carbs": {1: _CARBS},
    "food": {2: _CARBS},
    "exercise": {3: _MINUTES},
    "alarms": {1: "alarm.*"},
    "notes": {1: "value|wert"},
}
"""Where each file's columns stand in every language, and their names in case they have moved."""
_CHANGES = {
    "reservoir_change": "^(cartridge.loaded|reservoir.change|pod.a[ck]tiv)",
    "site_change": "^(prime.cannula|cannula.filled|pod.a[ck]tiv)",
    "sensor_change": "^cgm.sensor.change",
}
"""Among the alarms and events."""


def _title_and_header(source: Source) -> tuple[Header | None, Header | None]:
    """People delete the title to open the file elsewhere. Its name and last column then tell."""
    rows = [row for sheet in source.headers[:1] for row in sheet if any(row.names)]
    for at, title in enumerate(rows[:-1]):
        if re.fullmatch(_TITLE, "|".join(title.names)):
            return title, max(rows[at + 1 :], key=_words_in)
    is_named = re.search(_NAMED, source.path.name)
    return None, next((row for row in rows[:2] if is_named and row.has(".*seri.*")), None)


def _words_in(row: Header) -> int:
    """A header has more cells without digits than any row above or below it."""
    return sum(bool(name) and not re.search(r"\d", name) for name in row.names)


def recognise(source: Source) -> bool:
    return _title_and_header(source)[1] is not None


def parse(source: Source, options: Options) -> Part:
    title, header = _title_and_header(source)
    table = table_in(source, lambda row: row is header)
    when = _time_column(table)
    log = table.dated(when, order=options.date_order)
    kind, unit, found = _kind(source, table.header), None, []
    if kind in ("cgm", "bg"):
        glucose = _glucose(table, when, options)
        signal, unit = "glucose" if kind == "cgm" else "fingerstick", glucose.unit
        found = [log.rows(signal, glucose, device=table.text(".*seri.*"))]
    elif kind in _COLUMNS:
        dated = table.text(when).is_not_null()
        found = list(_entries(kind, table, _columns(kind, table.header, when), log, dated))
    identity = Identity.of(title.names[0].partition(":")[2] if title else None)
    return Part(source, FORMAT, pump.one_per_change(stack(found)), unit, log.order, identity)


def _time_column(table: Table) -> int:
    first_rows = table.cells.head(20).get_columns()[:-1]
    timed = (at for at, cells in enumerate(first_rows) if cells.str.contains(r"\d:\d\d").any())
    return next(timed, 0)


def _kind(source: Source, header: Header) -> str:
    """The file's name says, and otherwise its header."""
    if named := re.search(_NAMED, source.path.name):
        return named[1].lower()
    width = sum(map(bool, header.names))
    if len(header.units) == 1 and width <= 4:
        return "cgm" if width <= 3 or header.has(".*cgm.*") else "bg"
    if len(header.units) == 1 and width >= 8:
        return "bolus"
    if width >= 6 and any("%" in name for name in header.names):
        return "basal"
    raise InputError("only its name tells what this Glooko file holds. Keep the original name.")


def _glucose(table: Table, when: int, options: Options) -> Glucose:
    if not table.header.units and when:
        raise InputError(_MOVED)
    at = next(iter(table.header.units), 1)
    codes = LIMIT_CODES[table.header.units.get(at) or options.unit or MG_DL]
    words = table.number(at).cast(pl.String).replace_strict(codes, default=None)
    column = words.fill_null(table.text(at)).alias(table.cells.columns[at])
    return replace(table, cells=table.cells.with_columns(column)).glucose(at, options.unit)


def _columns(kind: str, header: Header, when: int) -> list[int | None]:
    """By name where that is known, and else by place if nothing seems to have moved."""
    found = {at: header.find(name) for at, name in _COLUMNS[kind].items()}
    if all(found[at] is not None for at, name in _COLUMNS[kind].items() if name not in _OPTIONAL):
        return list(found.values())
    names = (*header.names, *[""] * 8)
    marks = {
        "bolus": list(header.units) == [2] and names[7] and "seri" not in names[7].lower(),
        "basal": "%" in names[3],
    }
    if when or not marks.get(kind, True) or any(to not in (None, at) for at, to in found.items()):
        raise InputError(_MOVED)
    return list(found)


def _entries(
    kind: str, table: Table, at: list[int | None], log: TimedRows, dated: pl.Series
) -> Iterator[pl.DataFrame]:
    match kind:
        case "bolus":
            carbs, ratio, whole, extended = map(table.number, at[1:])
            signal = label(table.says(at[0], "^auto"), "auto_bolus", "bolus")
            at_once = (whole - extended.fill_null(0)).round(4)
            yield log.rows(
                signal, at_once, (at_once != 0) | ((whole == 0) & (carbs.fill_null(0) == 0))
            )
            yield log.rows("bolus", extended, extended != 0, flag="unknown_duration", minutes=0.0)
            yield log.rows("carbs", carbs, carbs != 0)
            yield used_by_boluses(log, carb_ratio=ratio)
        case "basal":
            minutes, rate, delivered = map(table.number, at[1:])
            rate = rate.fill_null((delivered * 60 / minutes).fill_nan(None))
            stopped = table.says(at[0], "suspen|unterbr|stop|paus|sospe|arr")
            rate = rate.set(rate.is_null() & stopped, 0.0)
            # Times are in minutes, so a brief rate can share its start with the one that follows.
            yield log.rows("basal_rate", rate, dated, minutes=minutes).sort("time", "minutes")
        case "insulin":
            yield log.rows("other_insulin", table.number(at[0]), reason="a daily total")
        case "manual_insulin":
            names = table.text(at[0]).fill_null("") + " " + table.text(at[2]).fill_null("")
            yield log.rows(insulin_signals(names), table.number(at[1]))
        case "carbs" | "cgm_carbs":
            yield log.rows("carbs", table.number(at[0]))
        case "food":
            yield log.rows("carbs", table.number(at[0]), dated)
        case "exercise":
            yield log.rows("exercise", None, dated, minutes=table.number(at[0]))
        case "alarms":
            yield from (log.rows(s, None, table.says(at[0], said)) for s, said in _CHANGES.items())
        case "notes":
            yield from noted(log, table.text(at[0]))
