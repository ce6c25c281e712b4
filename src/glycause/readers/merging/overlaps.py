"""Counting each reading and dose once, when several files or uploaders hold it.

Rows that are exactly alike are merged by `record.audit`. Here are the copies that differ a little,
in their clock or their rounding, and the real doses that only look like copies.

For readings, steps, sleep and rates, the finer source counts wherever it covers the time.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from glycause.arrays import Booleans, Floats, Integers
from glycause.record.audit import REPEAT
from glycause.record.people import person_ranks
from glycause.record.signals import SETTING_SIGNALS, SIGNALS
from glycause.record.track import as_minutes

COVERED = "another source covers this time"
SAME_MOMENT, SAME_DOSE = 1.0, 10.0
"""Minutes between two copies of a dose: always, and where most doses of two sources pair up.

One program stamps the start of a bolus and another its end.
"""
SAME_INJECTION = 60.0
"""Minutes between two logs' entries of one long-acting or premixed dose, which people note late."""

_INJECTED = ("long_acting", "premixed")
_ALIKE = ("device", "time", "signal", "value", "minutes")
_REPEATABLE = ("bolus", "carbs", "long_acting")
_SAMPLED = ("glucose", "heart_rate", "skin_temperature")
_LASTING = (
    *("basal_rate", "steps", "mets", "asleep", "light_sleep", "deep_sleep", "rem_sleep"),
    *SETTING_SIGNALS,
)


def with_repeats_apart(rows: pl.DataFrame, signals: Sequence[str] = _REPEATABLE) -> pl.DataFrame:
    """Put a second between equal entries that one device logged in the same minute.

    On a clock without seconds, two real doses can look alike. They are copies instead where the
    file also repeats the row before or after them. A large long-acting dose may be given in two
    halves every day, so its repeats are no sign of copying.
    """
    who, time = [name for name in ["person"] if name in rows.columns], pl.col("time")
    keys = [*who, *(name for name in _ALIKE if name in rows.columns)]
    can_repeat = pl.col("signal").is_in(signals) & (pl.col("value") > 0)
    if "instant" in rows.columns:
        # Programs that state an instant count seconds, so their equal entries are copies.
        can_repeat &= pl.col("instant").is_null()
    entries = rows.filter(can_repeat).select(keys)
    if not entries.is_duplicated().any() or (entries["time"].dt.second() != 0).any():
        return rows
    repeats = pl.struct(keys).is_duplicated() & pl.col("signal").ne_missing("long_acting")
    moments = rows.group_by(*who, time).agg(repeats=repeats.any())
    beside = pl.any_horizontal(pl.col("repeats").shift(k, fill_value=False) for k in (1, -1))
    moments = moments.sort(*who, time).select(*who, time, among_copies=beside)
    rows = rows.join(moments, on=[*who, "time"], how="left", maintain_order="left")
    turn = pl.int_range(pl.len()).over(keys).clip(0, 59)
    apart = pl.when(can_repeat & ~pl.col("among_copies")).then(turn).otherwise(0)
    return rows.with_columns(time + pl.duration(seconds=apart)).drop("among_copies")


def with_copies_marked(rows: pl.DataFrame) -> pl.DataFrame:
    """Give a `reason` to the rows that a better source of the same person already holds."""
    found: dict[str, list[Integers]] = {REPEAT: [], COVERED: []}
    for signal, sources in _sources(rows):
        if len(sources) > 1 or signal == "glucose":
            streams = [_Stream.of(rows, index, signal) for index in sources]
            for reason, index in _copies(signal, _by_detail(signal, streams)):
                found[reason] += [index] if len(index) else []
    for reason, indexes in found.items():
        if indexes:
            reasons = rows["reason"].clone().scatter(np.sort(np.concatenate(indexes)), reason)
            rows = rows.with_columns(reasons)
    return rows


def _sources(rows: pl.DataFrame) -> Iterator[tuple[str, list[Integers]]]:
    """For each signal of each person, the positions of the usable rows from each source."""
    usable = rows.select(pl.col("reason").is_null() & pl.col("instant").is_not_null()).to_series()
    person = person_ranks(rows)
    for signal in (
        rows["signal"].unique().drop_nulls().cast(pl.String).replace("auto_bolus", "bolus").unique()
    ):
        alike = ["bolus", "auto_bolus"] if signal == "bolus" else [signal]
        index = (usable & rows["signal"].is_in(alike)).arg_true()
        origin = rows.select(pl.col("file", "device").gather(index)).with_columns(index=index)
        if signal != "glucose" and origin["file"].n_unique() == origin["device"].n_unique() == 1:
            continue
        for own in origin.with_columns(person=person[index.to_numpy()]).partition_by("person"):
            yield signal, [each["index"].to_numpy() for each in own.partition_by("file", "device")]


class _Stream(NamedTuple):
    """The possible values of one signal from one source, in order of time."""

    row: Integers
    at: Floats
    value: Floats
    minutes: Floats

    @classmethod
    def of(cls, rows: pl.DataFrame, index: Integers, signal: str) -> "_Stream":
        instant, value, minutes = (rows[name][index] for name in ("instant", "value", "minutes"))
        known, amount = SIGNALS[signal], value.to_numpy()
        possible = (known.lowest <= amount) & (amount <= known.highest)
        if not known.needs_value:
            possible |= value.is_null().to_numpy()
        stream = cls(index, as_minutes(instant), amount, np.nan_to_num(minutes.to_numpy()))
        return stream.only(possible).joined()

    def only(self, chosen: Booleans | Integers) -> "_Stream":
        return _Stream(self.row[chosen], self.at[chosen], self.value[chosen], self.minutes[chosen])

    def joined(self, *others: "_Stream") -> "_Stream":
        whole = _Stream(*map(np.concatenate, zip(self, *others, strict=True))) if others else self
        return whole.only(np.argsort(whole.at, kind="stable"))

    @property
    def step(self) -> int:
        apart = np.diff(self.at)
        return round(np.median(apart[apart > 0])) if (apart > 0).any() else 5

    def nearest(self, at: Floats) -> Integers:
        return np.searchsorted((self.at[1:] + self.at[:-1]) / 2, at)


def _by_detail(signal: str, streams: list[_Stream]) -> list[_Stream]:
    """The finest and fullest first. Some apps only tick an injection, whose amount others give."""
    sampled = len(streams) > 1 and signal in (*_SAMPLED, *_LASTING)
    streams = sorted(streams, key=lambda each: (sampled and max(each.step, 5), -len(each.row)))
    if signal in _INJECTED:
        streams = [s.only(np.isnan(s.value) == ticked) for ticked in (False, True) for s in streams]
    return [each for each in streams if len(each.row)]


def _copies(signal: str, streams: list[_Stream]) -> Iterator[tuple[str, Integers]]:
    """Keep of each source what the ones before it lack."""
    kept = None
    for stream in streams:
        if signal == "glucose":
            echo = np.append(False, (np.diff(stream.at) < 0.5) & (np.diff(stream.value) == 0))
            yield REPEAT, stream.row[echo]
            stream = stream.only(~echo)
        if kept is None:
            kept = stream
            continue
        nearest = kept.only(kept.nearest(stream.at))
        alike = np.isclose(stream.value, nearest.value, rtol=0.015, equal_nan=True)
        if signal in _SAMPLED:
            taken = np.abs(stream.at - nearest.at) <= (7.5 if kept.step == 15 else 2.5)
        elif signal in _LASTING:
            taken = _within(stream.at + stream.minutes / 2, kept) | (stream.at == nearest.at)
        else:
            taken = alike = _paired(stream, kept, is_injected=signal in _INJECTED)
        yield REPEAT, stream.row[taken & alike]
        yield COVERED, stream.row[taken & ~alike]
        kept = kept.joined(stream.only(~taken))


def _within(at: Floats, spans: _Stream) -> Booleans:
    latest = np.searchsorted(spans.at, at, side="right") - 1
    reach = np.maximum.accumulate(spans.at + spans.minutes)
    return np.asarray((latest >= 0) & (at < reach[latest]))


def _paired(events: _Stream, kept: _Stream, *, is_injected: bool) -> Booleans:
    """Which events have a partner of the same amount. No partner is used twice."""
    reach = SAME_INJECTION + SAME_MOMENT if is_injected else SAME_DOSE
    first, stop = (np.searchsorted(kept.at, events.at + k * reach) for k in (-1, 1))
    counts = np.minimum(stop - first, 50)
    own = np.repeat(np.arange(len(counts)), counts)
    other = first[own] + np.arange(len(own)) - np.repeat(np.cumsum(counts) - counts, counts)
    alike = np.isclose(events.value[own], kept.value[other], 0.005, 0.006, equal_nan=True)
    alike |= is_injected & np.isnan(events.value[own])
    own, other = own[alike], other[alike]
    gap, used = np.full(len(counts), np.inf), set()
    for apart, one, partner in sorted(
        zip(np.abs(events.at[own] - kept.at[other]), own, other, strict=True)
    ):
        if np.isinf(gap[one]) and partner not in used:
            gap[one] = apart
            used.add(partner)
    shared = (events.at > kept.at[0] - SAME_DOSE) & (events.at < kept.at[-1] + SAME_DOSE)
    shifted = np.isfinite(gap) & (gap >= SAME_MOMENT)
    one_pump = shifted.sum() >= 3 and len(used) > shared.sum() / 2
    return gap < (reach if one_pump or is_injected else SAME_MOMENT)
