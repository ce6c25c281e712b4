"""A hand-kept spreadsheet or a plain table: a column per signal, or a row per entry."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import polars as pl

from glycause.errors import InputError
from glycause.readers.cells import folded, key_of, numbers
from glycause.readers.contract import Options, Part
from glycause.readers.diary_columns import (
    ROLES,
    Layout,
    in_light_of_cells,
    is_usable,
    layout_of,
    with_unit_row,
)
from glycause.readers.diary_times import in_another_month, log_of, on_the_day_before
from glycause.readers.entries import DiaryColumn, RowBuilder, by_label, labelled
from glycause.readers.facts import facts_in
from glycause.readers.insulins import names_insulin
from glycause.readers.interpolated_gaps import LONGEST_STRAIGHT, straight_minutes
from glycause.readers.meanings import (
    ANY_GLUCOSE,
    ANY_INSULIN,
    IGNORE,
    UNKNOWN,
    UNRELATED,
    Meaning,
    keys_named,
    meaning,
)
from glycause.readers.other_columns import doubts
from glycause.readers.persons import mistyped
from glycause.readers.source import Source
from glycause.readers.tables import Table, has_table, label, stack, tables_in
from glycause.record import topics
from glycause.record.signals import GLUCOSE_SIGNALS

FORMAT = "plain table"
SPARSEST_SENSOR = 45
"""Minutes between readings beyond which glucose of unstated origin comes from a meter."""
SHORTEST_BASAL_GAP = 4 * 60
FLOWSHEET_GAPS = (15, 150)
"""Minutes between the rows of a chart on which an infusion's rate is written at every check."""

_NO_RATE = r"bolus|correct|meal|\bs\W?c\b|subcut|inject|other_insulin"
_DOSES = (ANY_INSULIN, "bolus", "other_insulin")


def recognise(source: Source) -> bool:
    return has_table(source, lambda header: is_usable(header, {}))


def parse(source: Source, options: Options) -> Part:
    named = options.columns
    if unknown := set(named) - set(ROLES):
        raise InputError(f"{min(unknown)!r} is no role for a column. Use: {', '.join(ROLES)}.")
    tables = tables_in(source, lambda header: is_usable(header, named))
    sheets = [_DiarySheet.of(table, options) for table in tables]
    _check_found(named, sheets)
    own = [stack(sheet.rows()) for sheet in sheets]
    _check_one_person(own)
    rows = stack(own).drop("is_unsure", strict=False)
    unit = next((unit for sheet in sheets for unit in sheet.entries.units), None)
    first = sheets[0]
    facts = facts_in(first.table, first.entries.log, first.layout)
    rows = stack([rows, *mistyped(rows)])
    return Part(source, FORMAT, rows, unit, first.entries.log.order, people=facts)


@dataclass(frozen=True)
class _DiarySheet:
    table: Table
    layout: Layout
    entries: RowBuilder
    named: Mapping[str, str]

    @classmethod
    def of(cls, table: Table, options: Options) -> "_DiarySheet":
        table = with_unit_row(table)
        layout = in_light_of_cells(layout_of(table.header, options.columns), table)
        minutes = table.number(layout.at.get("minutes")).fill_nan(None)
        entries = RowBuilder(log_of(table, layout, options), options.unit, minutes)
        return cls(table, layout, entries, options.columns)

    def cells(self, role: str) -> pl.Series:
        return self.table.text(self.layout.at.get(role))

    def rows(self) -> Iterator[pl.DataFrame]:
        log, wide, long = self.entries.log, list(self._wide()), list(self._long())
        _check_one_bed([column for own in wide for column in own])
        readings = [own for own in wide if own and own[0].is_glucose]
        for signal in dict.fromkeys(each.meaning.signal for each in long if each.is_glucose):
            readings.append([each for each in long if each.meaning.signal == signal])
        for number, own in enumerate(readings):
            rows = stack(map(self.entries.readings, own))
            yield _by_pace(rows.sort("line") if len(own) > 1 else rows).with_columns(device=number)
        amounts = [each for own in (*wide, long) for each in own if not each.is_glucose]
        for column in amounts:
            yield from self._if_a_rate(column)
        yield from self.entries.amounts(amounts)
        beyond = range(len(self.table.header), self.table.cells.width - 1)
        yield from doubts(self.table, log, self.layout.others | dict.fromkeys(beyond, UNKNOWN))
        yield from on_the_day_before(log)
        yield from in_another_month(log)

    def _wide(self) -> Iterator[list[DiaryColumn]]:
        """Each column, split where the cells beside it give its unit or its kind of insulin."""
        units = self.cells("unit")
        for index, found in self.layout.signals.items():
            column = DiaryColumn(self.table.header.names[index], found, self.table.text(index))
            if column.is_glucose and units.count() and not self.layout.is_long:
                yield _split(
                    column, units.clear(len(units)), units, lambda column, *_: column.meaning
                )
            elif found.signal in (*_DOSES, "long_acting") and not self.layout.is_long:
                rates = units.set(~units.str.contains("(?i)/h").fill_null(False), None)
                kinds, ways = self.cells("insulin_kind"), self.cells("route").fill_null(rates)
                is_plain = not kinds.count() and not ways.count()
                yield [column] if is_plain else _split(column, kinds, ways, self._dose)
            else:
                yield [column]

    def _dose(self, column: DiaryColumn, kind: str, way: str) -> Meaning:
        """The meaning of a dose, given its kind of insulin and its route or unit."""
        own, header = meaning(kind, self.named), column.meaning
        if own.signal == "premixed" or (own == UNRELATED and not names_insulin(column.name)):
            return own
        if header.signal == "long_acting":
            return header
        if re.search(r"(?i)/h|\bi\.?v\b|intraven|infus|drip", f"{kind} {way}"):
            unit = "".join(re.findall(r"[(\[].*", column.name))
            return meaning(f"insulin {kind} {way} {unit}", {})
        if own.signal in ("bolus", "long_acting"):
            return own
        is_open = header.signal != "bolus" and "insulin_kind" in self.layout.at
        return Meaning("other_insulin") if is_open else header

    def _long(self) -> Iterator[DiaryColumn]:
        if not self.layout.is_long:
            return
        labels, is_dose = (
            self.cells("kind"),
            self.table.says(self.layout.at["kind"], "insulin|bolus"),
        )
        for role in ("insulin_kind", "route"):
            labels = (labels + " " + self.cells(role)).zip_with(is_dose, labels).fill_null(labels)
        stated = self.table.header.units.get(self.layout.at["value"])
        yield from labelled(self.cells("value"), labels, self.cells("unit"), stated, self.named)

    def _if_a_rate(self, column: DiaryColumn) -> Iterator[pl.DataFrame]:
        """`Basal` and `Insulin` are injections in a diary, but rates on a pump or a ward."""
        signal, log = column.meaning.signal, self.entries.log_of(column)
        is_named = any(key_of(column.name) in keys_named(given) for given in self.named.values())
        if is_named or signal not in (*_DOSES, "long_acting"):
            return
        is_given = (numbers(column.cells) > 0).fill_null(False)
        apart = _minutes_apart(log.stamps.filter(is_given))
        if signal == "long_acting":
            if len(apart) > 4 and apart.is_between(1, SHORTEST_BASAL_GAP).sum() > len(apart) / 2:
                raise InputError(
                    f"{column.name!r} is filled in too often for injections. If it is a pump's "
                    f'rate in U/h, say so with --column "basal_rate={column.name}".'
                )
        elif not re.search(_NO_RATE, folded(column.name)):
            is_hourly = apart.is_between(*FLOWSHEET_GAPS).sum() > 0.75 * apart.count()
            hours = self.entries.log.time.dt.truncate("1h").n_unique()
            if is_hourly and is_given.sum() > hours / 2:
                reason = f"{column.name[:40]!r} is filled in as often as {topics.RATE_OR_DOSE.name}"
                yield log.rows("insulin_infusion", float("nan"), is_given, reason=reason)


def _minutes_apart(stamps: pl.DataFrame) -> pl.Series:
    apart = pl.coalesce("time", "instant").diff().dt.total_minutes().abs()
    return stamps.select(apart.over("person") if "person" in stamps.columns else apart).to_series()


def _split(
    column: DiaryColumn,
    kinds: pl.Series,
    units: pl.Series,
    meaning_of: Callable[[DiaryColumn, str, str], Meaning],
) -> list[DiaryColumn]:
    """The filled cells of a column, apart for each kind and unit that stands beside them."""
    at = column.cells.is_not_null().arg_true()
    cells, kinds, units = (each.gather(at) for each in (column.cells, kinds, units))
    return [
        each._replace(name=column.name, at=at.gather(rows))
        for each in by_label(cells, kinds, units, partial(meaning_of, column))
        if (rows := each.at) is not None
    ]


def _by_pace(rows: pl.DataFrame) -> pl.DataFrame:
    """Glucose of unstated origin is a sensor's only if it comes at a sensor's pace."""
    if rows.is_empty() or rows["signal"][0] not in (ANY_GLUCOSE, "glucose"):
        return rows
    when = rows["time"].fill_null(rows["instant"])
    apart = pl.col("when").sort().diff().dt.total_minutes()
    spacing = apart.filter(apart > 0).median()
    spacing = spacing.over("person") if "person" in rows.columns else spacing
    sparse = (spacing > SPARSEST_SENSOR).fill_null(False)
    straight = pl.lit(straight_minutes(when, rows["value"])) > LONGEST_STRAIGHT
    drawn = label(straight & (pl.col("value").diff() != 0) & ~sparse, "interpolated")
    return (
        rows.with_columns(when=when)
        .with_columns(
            pl.col("flag").fill_null(drawn),
            signal=label(sparse & (rows["signal"][0] == ANY_GLUCOSE), "fingerstick", "glucose"),
        )
        .drop("when")
    )


def _check_found(named: Mapping[str, str], sheets: list[_DiarySheet]) -> None:
    if not sheets:
        raise InputError(
            "no row has headers for both a time and a value. Check the names given with "
            "--column, such as --column time=HEADER --column glucose=HEADER."
        )
    for role, given in named.items():
        labels = (s.cells(each).drop_nulls() for s in sheets for each in ("kind", "insulin_kind"))
        seen = {key_of(name) for own in labels for name in own.unique()}
        seen = seen.union(*(sheet.table.header.keys for sheet in sheets))
        if role != IGNORE and not keys_named(given) & seen:
            raise InputError(f"there is no column {given!r}, which was named as {role}.")


def _check_one_bed(columns: list[DiaryColumn]) -> None:
    whose = r"\b(?:bed|patient|pt|room)\W*(\d+|[a-z]\b)"
    if len({code for each in columns for code in re.findall(whose, folded(each.name))}) > 1:
        raise InputError(
            "the columns seem to be of several patients. Put them below each other, with a "
            "column named person."
        )


def _check_one_person(sheets: list[pl.DataFrame]) -> None:
    if len(sheets) < 2 or any("person" in rows.columns for rows in sheets):
        return
    spans = (
        rows.filter(pl.col("signal").is_in(GLUCOSE_SIGNALS), pl.col("time").is_not_null())
        .group_by("signal")
        .agg(first=pl.col("time").min(), last=pl.col("time").max())
        .rows()
        for rows in sheets
    )
    for one, other in combinations((span for own in spans for span in own), 2):
        # One sheet may end with the row that the next begins with.
        if one[0] == other[0] and max(one[1], other[1]) < min(one[2], other[2]):
            raise InputError(
                "several sheets hold glucose for the same days, so they may be different people. "
                "Add a column named person, or save each sheet as a file of its own."
            )
