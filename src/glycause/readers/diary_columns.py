"""What the columns of a hand-kept table hold, by their headers or as the user names them.

Feeds that run side by side add up. A previous, next, prescribed or target value is no reading and
no dose.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from glycause.readers.cells import Header, folded, key_of
from glycause.readers.insulins import names_insulin
from glycause.readers.meanings import (
    ANY_GLUCOSE,
    ANY_INSULIN,
    IGNORE,
    UNIT_ALONE,
    UNRELATED,
    Meaning,
    keys_named,
    meaning,
)
from glycause.readers.persons import identifying
from glycause.readers.tables import Table
from glycause.readers.unread import SAMPLE, holds_numbers
from glycause.record import topics
from glycause.record.signals import GLUCOSE_SIGNALS, INSULIN_SIGNALS, SIGNALS

_FRAME = {
    "time": "(local|device|display|event|reading|measurement|chart(ed)?|recorded|obs(ervation)?)?"
    "(date(and)?time|time(stamp)?)(local|utc)?|timeofday|ts|clock|when|zeit(punkt|stempel)?|uhrzeit"
    "|datum(uhr)?zeit|heure|(fecha)?hora|ora|tijd|tid(s?punkt)?|kl(ockan|ockslag|okken|okkeslett)?",
    "date": "date|day|datum|tag|fecha|data|jour|dato",
    "kind": "(event|entry|record)?(type|kind)|signal|event|entry|what|category|measure(ment)?"
    "|variable|parameter|item|label|observation|art|typ",
    "value": "value|amount|result|reading|quantity|wert|valeur|valor|waarde",
    "unit": "(glucose|bg|value)?(units?|uom)|einheit|unite",
    "minutes": "minutes|duration(min(ute)?s?)?",
    "insulin_kind": "insulin(type|kind|name)|typeofinsulin",
    "route": "(insulin)?route",
}
"""The columns that are no signal, by the `key_of` their header up to any bracket."""
ROLES = (*_FRAME, "person", IGNORE, *SIGNALS)

_NAMES_DRUG = "type|kind|medication|medicine|drug|insulin|product|brand"
_DOSE = "(dose|amount|value|units?)(i?u|units?)?"
_UNIT = r"(?i)mmol/l|mg/dl|(i?u|units?|g|ml)(/h\w*)?"
_BLOOD_GAS = "ph|hco3|pa?co2.*|lactate.*|bicarb.*"


class Layout(NamedTuple):
    at: dict[str, int]
    """The position of each column that frames the entries, by its role."""
    people: dict[int, str]
    """The columns that may tell people apart."""
    meanings: dict[int, Meaning]
    """Those of all other columns, less any that the user said to ignore."""

    @property
    def signals(self) -> dict[int, Meaning]:
        return {index: found for index, found in self.meanings.items() if found.signal}

    @property
    def others(self) -> dict[int, Meaning]:
        return {index: found for index, found in self.meanings.items() if not found.signal}

    @property
    def is_long(self) -> bool:
        return "kind" in self.at and "value" in self.at


def is_usable(header: Header, named: Mapping[str, str]) -> bool:
    if not {"time", "date"} & set(_frame(header, named, "time", "date")):
        return False
    layout = layout_of(header, named)
    return bool(layout.signals or layout.is_long)


def layout_of(header: Header, named: Mapping[str, str]) -> Layout:
    at = _frame(header, named, *_FRAME)
    if "person" in named and (index := header.find(key_of(named["person"]))) is not None:
        at["person"] = index
    if not ("kind" in at and "value" in at):
        # Alone, either is a column like any other, which may hold a note or a dose.
        at = {role: index for role, index in at.items() if role not in ("kind", "value")}
    claimed = _claimed(named)
    people = {
        index: kind
        for index, kind in identifying(header).items()
        if index == at.get("person") or header.keys[index] not in claimed
    }
    return Layout(at, people, meanings_of(header, named, {*at.values(), *people}))


def in_light_of_cells(layout: Layout, table: Table) -> Layout:
    """The layout, where only the cells show what a header such as `Unit` or `Type` stands for."""
    at, people, meanings = dict(layout.at), dict(layout.people), dict(layout.meanings)
    if layout.is_long:
        return layout
    if "unit" in at and holds_numbers(units := table.text(at["unit"])):
        meanings[at.pop("unit")] = Meaning(doubt=topics.INSULIN)
    elif "unit" in at and not units.str.contains(r"(?i)/|mmol|^(i?u|g|units?)$").any():
        people[at.pop("unit")] = "ward"
    for index in list(meanings):
        if "insulin_kind" not in at and re.fullmatch(_NAMES_DRUG, table.header.keys[index]):
            names = table.cells.to_series(index).drop_nulls().unique().head(SAMPLE)
            if not names.str.contains(r"^[\d.,]+$").any() and any(map(names_insulin, names)):
                at["insulin_kind"] = index
    dose = next((i for i in meanings if re.fullmatch(_DOSE, table.header.keys[i])), None)
    if "insulin_kind" in at and dose is not None:
        meanings[dose] = Meaning(ANY_INSULIN)
    has_doses = any(
        each.signal in (ANY_INSULIN, *INSULIN_SIGNALS)
        for index, each in meanings.items()
        if index != at.get("insulin_kind")
    )
    if "insulin_kind" in at and not has_doses:
        meanings.setdefault(at.pop("insulin_kind"), UNRELATED)
    return Layout(at, people, {i: each for i, each in meanings.items() if i not in at.values()})


def with_unit_row(table: Table) -> Table:
    """A second row of headers, which holds only units, joins the first."""
    cells = (
        [(cell or "").strip(" ()[]") for cell in table.cells.row(0)[:-1]]
        if table.cells.height
        else []
    )
    if re.search(r"\d", "".join(cells)) or not any(re.fullmatch(_UNIT, cell) for cell in cells):
        return table
    pairs = zip(table.header.names, cells, strict=False)
    header = Header(f"{name} ({unit})" if name and unit else name for name, unit in pairs)
    return replace(table, cells=table.cells[1:]).renamed(header)


def meanings_of(header: Header, named: Mapping[str, str], taken: set[int]) -> dict[int, Meaning]:
    """The meaning of each column that is not `taken`, in the light of those beside it."""
    ignored = keys_named(named[IGNORE]) if IGNORE in named else set()
    found = {
        index: meaning(name, named)
        for index, name in enumerate(header.names)
        if index not in taken and header.keys[index] not in ignored
    }
    if header.has(_BLOOD_GAS) and (excess := header.find("be(mmoll|meql)?")) in found:
        found[excess] = UNRELATED
    signals = {each.signal for each in found.values()}
    by_unit = [index for index, each in found.items() if each == UNIT_ALONE]
    if len(by_unit) == 1 and signals.isdisjoint([ANY_GLUCOSE, *GLUCOSE_SIGNALS]):
        found[by_unit[0]] = Meaning(ANY_GLUCOSE)
    has_doses = not signals.isdisjoint([ANY_INSULIN, *INSULIN_SIGNALS])
    has_rates = not signals.isdisjoint(["insulin_infusion", "basal_rate"])
    said_already = {topics.INSULIN_TOTAL: has_doses, topics.PLANNED_RATE: has_rates, None: False}
    return {i: UNRELATED if said_already.get(each.doubt) else each for i, each in found.items()}


def _claimed(named: Mapping[str, str]) -> set[str]:
    return {key for given in named.values() for key in keys_named(given)}


def _frame(header: Header, named: Mapping[str, str], *roles: str) -> dict[str, int]:
    bare = Header(re.sub(r"[(\[].*", "", folded(name)) for name in header.names)
    claimed, at = _claimed(named), {}
    for role in roles:
        index = header.find(key_of(named[role])) if role in named else bare.find(_FRAME[role])
        if index is not None and (role in named or header.keys[index] not in claimed):
            at[role] = index
    return at
