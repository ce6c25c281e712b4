"""One call of `read` or `inspect`: find the files, recognise and parse each, and merge them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from glycause.addresses import Status, is_address
from glycause.errors import AmbiguousInputError, InputError
from glycause.readers.cells import Header, key_of
from glycause.readers.contract import FileReader, Options, Part, Reader, SetReader
from glycause.readers.insulins import names_insulin
from glycause.readers.merging.merge import merged
from glycause.readers.merging.overlaps import COVERED
from glycause.readers.source import Source
from glycause.readers.tables import has_table, read_table
from glycause.readers.times import ORDERS
from glycause.readers.walk import source_of, sources_in
from glycause.record import Record, audit, topics
from glycause.record import people as facts
from glycause.record.units import unit_named

UNKNOWN_FILE = "a whole file, in no known format"
_DATA_ENDINGS = (".csv", ".tsv", ".xls", ".xlsx", ".json", ".parquet", ".fit", ".gz")


@dataclass(frozen=True)
class ParsedFiles:
    record: Record
    parts: list[Part]
    """In the order of the audit's `file`, which goes on through `skipped`."""
    skipped: list[Source]
    """The files in folders and zips that no reader knew."""


def read_all(
    readers: Sequence[Reader],
    paths: Sequence[Any],
    *,
    people: Any = None,
    therapy: str | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    input_unit: str | None = None,
    columns: Mapping[str, str] | None = None,
    same_person: bool | None = None,
    progress: Status | None = None,
) -> ParsedFiles:
    if not paths:
        raise InputError("name at least one file.")
    if date_order and date_order.lower() not in ORDERS:
        raise InputError(f"{date_order!r} is not a date order. Use dmy, mdy or ymd.")
    timezone = timezone and facts.timezone_named(timezone)
    facts.checked(pl.DataFrame({"person": "", "therapy": therapy, "timezone": timezone}))
    unit = unit_named(input_unit) if input_unit else None
    options = Options(date_order and date_order.lower(), unit, timezone, columns or {})
    stated = [] if people is None else [read_people(people)]
    with ExitStack() as archives:
        found = [_sources(path, archives, progress) for path in paths]
        claims = {each: _reader(readers, each, options) for group in found for each in group}
        for source in [each for each in claims if not claims[each] and _lists_people(each)]:
            stated.append(read_people(source))
            del claims[source]
        for path, group in zip(paths, found, strict=True):
            is_people = any(claims.values()) and len(group) == 1 and group[0] not in claims
            if not is_people and not any(map(claims.get, group)):
                raise _unknown(group[0].path.parent if is_address(path) else path, group)
        place = {source: index for index, source in enumerate(claims)}
        parts = sorted(_parts(claims, options), key=lambda part: place[part.source])
    groups = [[part for part in parts if part.source in own] for own in map(set, found)]
    groups = [group for group in groups if group]
    known = pl.concat(stated, how="diagonal_relaxed") if stated else None
    try:
        record = merged(groups, known, same_person, therapy=therapy, timezone=timezone)
    except AmbiguousInputError as question:
        if question.option != "timezone":
            raise
        with next(part for part in parts if _is_in_utc(part)).source.blamed():
            raise
    for table in stated:
        _check_matched(table, record, parts, is_named=people is not None and table is stated[0])
    skipped = [source for source, reader in claims.items() if reader is None]
    return ParsedFiles(_with_notes(record, parts, skipped), parts, skipped)


def _sources(given: Any, archives: ExitStack, progress: Status | None) -> list[Source]:
    if not is_address(given):
        return sources_in(given, archives)
    from glycause.readers.sites import Site  # which loads an HTTP client

    return Site.at(given).sources(progress)


def _check_matched(people: pl.DataFrame, record: Record, parts: list[Part], is_named: bool) -> None:
    """One row describes the only person, whatever it calls them, unless they have a code."""
    has_codes = any("person" in part.rows.columns for part in parts)
    if has_codes or not people.height == record.people.height == 1:
        facts.check_matched(people, record.people["person"], spare_rows=not is_named)


def check_not_empty(reading: ParsedFiles) -> None:
    """A file that the user named must give rows, unless it holds another file's settings."""
    account, reason = reading.record.audit, pl.col("reason")
    used = set(
        account.filter(pl.col("outcome").is_in(["kept", "merged"]) | (reason == COVERED))["file"]
    )
    for number, part in enumerate(reading.parts, 1):
        named = part.source.within is None and part.people is None
        if reading.record.table.is_empty() or (named and number not in used):
            lost = account.filter(pl.col("lines").is_not_null(), file=number).top_k(1, by="rows")
            why = "".join(
                f" ({n:,} set aside: {text})" for n, text in lost["rows", "reason"].rows()
            )
            with part.source.blamed():
                kind = part.format if part.format.endswith("table") else f"{part.format} file"
                raise InputError(f"this {kind} has no usable readings or entries{why}.")


def read_people(given: Any) -> pl.DataFrame:
    """A table of people, or its file. Columns that a record lacks, such as names, are left out."""
    numeric = [name for name, kind in facts.SCHEMA.items() if kind.is_numeric()]
    text = [name for name in facts.SCHEMA if name not in numeric]
    source = source_of(given)
    with source.blamed():
        # Further columns are only searched for words, so their dates and numbers need not be clear.
        known = set(map(key_of, facts.SCHEMA))
        rows = (row for sheet in source.headers for row in sheet if row.has("person"))
        text += [name for row in rows for name in row.names if name and key_of(name) not in known]
        table = read_table(given, ["person"], text=text, numeric=numeric)
        table = facts.with_unread(table)
        table = table.select(n for n in (*facts.SCHEMA, facts.UNREAD) if n in table.columns)
        if len(twice := table.unique().filter(pl.col("person").is_duplicated())):
            raise InputError(f"{twice['person'][0]!r} has two rows that differ. Keep one.")
    return table


def _lists_people(source: Source) -> bool:
    """Whether a file that came with the data is a table of people, such as `people.csv`."""
    others = "|".join(key_of(name) for name in facts.SCHEMA if name != "person")
    return _holds_data(source) and has_table(source, lambda header: header.has("person", others))


def _holds_data(source: Source) -> bool:
    """Whether a file is meant to be read. Folders also hold letters, pictures and notes."""
    return source.within is None or source.path.suffix.lower() in _DATA_ENDINGS


def _reader(readers: Sequence[Reader], source: Source, options: Options) -> Reader | None:
    try:
        with source.blamed():
            found = next((reader for reader in readers if reader.recognise(source)), None)
    except InputError:
        if _holds_data(source):
            raise
        return None
    # The last reader takes any table whose columns the user has named.
    described = options.columns and _holds_data(source) and any(source.headers)
    return found or (readers[-1] if described else None)


def _parts(claims: Mapping[Source, Reader | None], options: Options) -> Iterator[Part]:
    for reader in dict.fromkeys(filter(None, claims.values())):
        sources = [source for source, claimant in claims.items() if claimant is reader]
        if isinstance(reader, SetReader):
            yield from reader.parse_set(sources, options)
        else:
            yield from _one_by_one(reader, sources, options)


def _one_by_one(reader: FileReader, sources: Sequence[Source], options: Options) -> list[Part]:
    """A file that leaves its date order open takes that of the same export's other files."""
    parts, open_ = [], []
    for source in sources:
        try:
            with source.blamed():
                parts.append(reader.parse(source, options))
        except AmbiguousInputError as error:
            if error.option != "date_order":
                raise
            open_.append((source, error))
    for source, question in open_:
        folders = source.path.parents[:2]
        beside = [part for part in parts if part.source.path.parent in folders]
        orders = {part.date_order for part in beside} & {"dmy", "mdy"}
        if len(orders) != 1 or source.within is None:
            raise question
        with source.blamed():
            parts.append(reader.parse(source, replace(options, date_order=orders.pop())))
    return parts


def _is_in_utc(part: Part) -> bool:
    if "instant" not in part.rows.columns:
        return False
    return (part.rows["time"].is_null() & part.rows["instant"].is_not_null()).any()


def _unknown(path: Any, sources: Sequence[Source]) -> InputError:
    if len(sources) != 1:
        return InputError(f"{path}: it holds no file in a format that glycause knows.")
    source = sources[0]
    if source.frame is None and not source.start.strip(b"[]{} \t\r\n\xef\xbb\xbf"):
        cause = "the file is empty."
    elif not (source.head or source.is_workbook or source.is_typed):
        cause = "this is a binary file, not an export that glycause knows."
    elif any(len(row) > 1 for sheet in source.headers for row in sheet):
        cause = (
            "this is not an export that glycause knows, and no header names a time and a value. "
            "Name its columns with --column time=HEADER --column glucose=HEADER."
        )
    else:
        cause = "this is not a format that glycause knows."
    return InputError(f"{source.path}: {cause}")


def _with_notes(record: Record, parts: Sequence[Part], skipped: Sequence[Source]) -> Record:
    """Note in the audit the numbers that no reader took, and skipped files that may hold data."""
    whose = record.people["person"][0] if record.people.height == 1 else None
    last_of = {part.source: part for part in parts}
    notes = [
        {
            "file": number,
            "format": part.format,
            "outcome": audit.NOT_READ,
            "reason": what,
            "rows": n,
        }
        for number, part in enumerate(parts, 1)
        for what, n in {
            **(part.source.columns.unread() if last_of[part.source] is part else {}),
            **part.unread,
        }.items()
    ]
    notes += [
        {"file": number, "outcome": "set aside", "reason": UNKNOWN_FILE, "rows": 1}
        for number, source in enumerate(skipped, len(parts) + 1)
        if _holds_data(source)
    ]
    more = pl.DataFrame(notes, audit.SCHEMA).with_columns(person=pl.lit(whose, pl.String))
    doubts = [
        {"person": whose, "file": number, "minutes": 0, "reason": topics.FILE.name}
        for number, source in enumerate(skipped, len(parts) + 1)
        if whose and _holds_data(source) and has_table(source, _has_doses)
    ]
    unread = pl.concat([record.unread, pl.DataFrame(doubts, record.unread.schema)])
    return replace(record, audit=pl.concat([record.audit, more]), unread=unread)


def _has_doses(header: Header) -> bool:
    return len(header) > 1 and any(len(name) < 40 and names_insulin(name) for name in header.names)
