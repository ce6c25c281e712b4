"""Nightscout: entries, treatments and profiles, as the loops and sensor apps write them.

A schedule keeps to its profile's zone. If that is UTC or is not understood, it keeps to the user's,
to another profile's, or to the offsets on the rows. tconnectsync's "targets" are alert levels, and
are not read. What apps other than iAPS write is known from their source, not from real exports.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC
from pathlib import PurePath
from zoneinfo import ZoneInfo

import polars as pl

from glycause.readers import pump
from glycause.readers.contract import Options, Part
from glycause.readers.devices.nightscout import tables
from glycause.readers.devices.nightscout.basal import basal_rows
from glycause.readers.devices.nightscout.entries import entry_rows, with_limits
from glycause.readers.devices.nightscout.events import (
    TCONNECTSYNC,
    TIME_FIELDS,
    Treatment,
    events_of,
    in_order,
)
from glycause.readers.devices.nightscout.profiles import (
    FIELDS,
    StoredProfile,
    profiles_of,
    programmed_rows,
    programmes_of,
)
from glycause.readers.devices.nightscout.treatments import amount_rows
from glycause.readers.documents import (
    Document,
    Row,
    Zones,
    documents_in,
    frame_of,
    in_zones,
    nested,
    zones_of,
    zones_stated,
)
from glycause.readers.identity import study_code
from glycause.readers.notes import noted
from glycause.readers.schedules import on_clocks
from glycause.readers.source import Source
from glycause.readers.timed_rows import TimedRows, told_apart
from glycause.readers.unread import unread_fields
from glycause.record import MG_DL
from glycause.record.signals import SETTING_SIGNALS

__all__ = ["FORMAT", "entry_rows", "parse_set", "recognise", "treatment_rows"]

FORMAT = "Nightscout"

_ALWAYS_READ = (
    *(*TIME_FIELDS, "startDate", "utcOffset", "_id", "pumpId", "pump_event_id"),
    *("sgv", "mbg", "insulin", "carbs", "store"),
)
_LASTING = ("duration", "durationInMilliseconds")
_READ = {
    **dict.fromkeys(("carbs", "exercise", "auto_bolus"), _LASTING),
    "bolus": (*_LASTING, "relative", "enteredinsulin"),
    "fingerstick": ("glucose",),
    "basal_rate": (*_LASTING, "amount", "absolute", "percent", "rate"),
    **dict.fromkeys(
        SETTING_SIGNALS,
        (
            *(*_LASTING, "percentage", "timeshift", "originalDuration", "originalEnd"),
            *("targetBottom", "targetTop", "correctionRange", "insulinNeedsScaleFactor"),
        ),
    ),
}
"""The further fields that are read, in a type of event that gives each signal."""

_Numbered = list[tuple[int, Document]]


def treatment_rows(treatments: Iterable[Document]) -> list[Row]:
    """What treatments say without a profile. A row's `line` is its treatment's place, from 1."""
    events = events_of(enumerate(treatments, 1))
    return [*amount_rows(events), *basal_rows(in_order(events))]


def recognise(source: Source) -> bool:
    if source.is_json:
        return bool(re.search(r'"(sgv|mbg|eventType|defaultProfile)"\s*:', source.head))
    return tables.is_table(source)


def parse_set(sources: Sequence[Source], options: Options) -> Iterator[Part]:
    sites: dict[object, list[Source]] = {}
    for source in sources:
        site = study_code(source.within) or (source.within or PurePath()).parent
        sites.setdefault(site, []).append(source)
    for files in sites.values():
        yield from _site(files, options)


def _site(sources: Sequence[Source], options: Options) -> Iterator[Part]:
    """The files of one site are read as one log: a rate in one may end in the next."""
    files, stops = [], [0]
    for source in sources:
        with source.blamed():
            own = _documents(source, options)
        files.append([(stops[-1] + line, each) for line, each in own])
        stops.append(max((line for line, _ in files[-1]), default=stops[-1]))
    entries, treatments, saved = _by_collection(pair for own in files for pair in own)
    events, profiles = events_of(treatments), profiles_of(saved)
    rows = _rows(entries, events, profiles, options.timezone)
    unit = profiles[-1].unit if profiles else None
    facts = pl.DataFrame({"therapy": _therapy(rows, events)})
    # A scheduled rate stands on no line, and goes with the temporary one beside it.
    rows = rows.with_columns(place=pl.col("line").forward_fill().backward_fill().over("signal"))
    for source, documents, start, stop in zip(sources, files, stops, stops[1:], strict=False):
        held = rows.filter(pl.col("place").fill_null(stops[-1]).is_between(start + 1, stop))
        unread = _unread(documents, held)
        held = held.drop("place").with_columns(pl.col("line") - start)
        yield Part(source, FORMAT, held, unit or MG_DL, people=facts, unread=unread)


def _documents(source: Source, options: Options) -> _Numbered:
    if source.is_json:
        return list(enumerate(documents_in(source), 1))
    return tables.documents_of(source, options)


def _by_collection(documents: Iterable[tuple[int, Document]]) -> tuple[_Numbered, ...]:
    """Entries, treatments and profiles."""
    found: tuple[_Numbered, ...] = ([], [], [])
    for pair in documents:
        each = pair[1]
        is_entry = "sgv" in each or "mbg" in each or each.get("type") == "sgv"
        found[0 if is_entry else 2 if "store" in each else 1].append(pair)
    return found


def _rows(
    entries: _Numbered,
    events: Sequence[Treatment],
    profiles: Sequence[StoredProfile],
    given: str | None,
) -> pl.DataFrame:
    amounts = told_apart(frame_of(amount_rows(events)), by="entry")
    logged = pl.concat([with_limits(frame_of(entry_rows(entries))), amounts])
    dated = in_order(events)
    programmes = programmes_of(dated, profiles)
    claims = [(each.since, nested(each.stored(), "timezone")) for each in profiles]
    zones: Zones = [(0.0, ZoneInfo(given))] if given else zones_of(claims)
    zones = zones or [(each.since, each.zone) for each in programmes if each.zone]
    clocks = zones or zones_stated(pl.concat([logged, _stamps(dated)]))
    # Times without an offset are on the pump's own clock already.
    if local := bool(dated) and all(each.when.local for each in dated):
        programmes = [each._replace(zone=UTC) for each in programmes]
    programmes = on_clocks(programmes, clocks)
    rows = pl.concat([logged, frame_of(basal_rows(dated, programmes))])
    if spells := pump.spells_in(rows):
        settings = frame_of(programmed_rows(programmes, dated, spells, local))
        rows = pl.concat([rows, in_zones(settings, clocks)])
    rows = pl.concat([rows, *_noted(dated)], how="diagonal_relaxed")
    return pump.one_per_change(in_zones(rows, zones))


def _stamps(events: Sequence[Treatment]) -> pl.DataFrame:
    return frame_of(Row(*each.when, each.line, "", None) for each in events)


def _noted(events: Sequence[Treatment]) -> Iterator[pl.DataFrame]:
    """Only people's own notes, since a device's alerts speak of lows that never came."""
    written = (each for each in events if each.notes and each.kind != "announcement")
    own = [each for each in written if not TCONNECTSYNC.search(each.app)]
    return noted(
        TimedRows(_stamps(own), None), pl.Series([each.notes for each in own], dtype=pl.String)
    )


def _therapy(rows: pl.DataFrame, events: Sequence[Treatment]) -> str | None:
    rates = [each for each in events if each.kind == "temp basal"]
    chooses = any(each.is_automatic for each in rates) or any(e.starts_auto_mode for e in events)
    if chooses or "auto_bolus" in rows["signal"]:
        return "automated"
    return "pump" if rates else None


def _unread(documents: _Numbered, rows: pl.DataFrame) -> Counter[str]:
    """The fields that went unused, for each type of entry or event."""
    kinds: defaultdict[str, _Numbered] = defaultdict(list)
    for pair in documents:
        each = pair[1]
        kind = each.get("eventType") or each.get("type") or ("profile" if "store" in each else "")
        kinds[str(kind)].append(pair)
    unread = Counter[str]()
    for kind, own in kinds.items():
        signals = rows["signal"].filter(rows["line"].is_in([line for line, _ in own])).unique()
        read = {*_ALWAYS_READ, *(name for signal in signals for name in _READ.get(signal, ()))}
        unread += unread_fields([each for _, each in own], read, of=kind)
    stored = (profile.stored() for profile in profiles_of(kinds["profile"]))
    settings = [each for each in stored if isinstance(each, dict)]
    return unread + unread_fields(settings, FIELDS.values(), of="profile")
