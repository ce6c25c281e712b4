"""The patterns that doses and nights form across patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import NamedTuple, Self

import polars as pl

from glycause.analyses.basal import differential, paper
from glycause.engines.sequences import mine, supports
from glycause.errors import InputError, check_choice
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.record import Moment, in_days

METHODS = {"default": differential, "paper": paper}
LONGEST_ANCHORED = 28
"""Symbols, so two weeks. In a small cohort, longer patterns only retell one patient's stay."""

_SCHEMA = pl.Schema(
    {
        "pattern": pl.String(),
        "support": pl.Float64(),
        "people": pl.Int64(),
        "length": pl.Int64(),
    }
)
_NO_SEQUENCE = "No night of glucose readings follows a dose of daily long-acting insulin."


@dataclass(frozen=True, kw_only=True, eq=False)
class Nights(Result):
    """A row per person and `night`, which is the date of its morning.

    `dose` is the long-acting insulin of the day before, and `class` is `low`, `normal`, `elevated`
    or `high`. The paper's method adds `dose_per_10kg`. The default adds `injections`, `observed`,
    `source`, the glucose at `bedtime` and in the `morning`, its `lowest` and `highest`, whether
    there was a `correction` bolus, and any `other_insulin` (pump, premixed, intravenous or
    of unstated kind).
    """


class MiningOptions(NamedTuple):
    """The options of `mine_basal_patterns`."""

    method: str
    min_support: float
    anchored: bool
    min_length: int
    max_length: int


@dataclass(frozen=True, kw_only=True, eq=False)
class BasalPatterns(Result):
    """A row per pattern, the most supported first. `support` is the share of `people`, 0 to 1."""

    sequences: pl.DataFrame
    """`person, sequence`: what was mined."""
    mining: MiningOptions

    def matching(self, patient: Record) -> Self:
        """The patterns that agree with a new patient's days so far, and go on from there.

        Returns
        -------
        BasalPatterns
            Those rows, with their support unchanged.
        """
        if patient.people.height != 1:
            raise InputError(f"matching needs one patient, but there are {patient.people.height}.")
        found = sequences_of(patient, self.mining.method, self.mining.anchored)
        if found.is_empty():
            skipped = [NoAnswer(patient.person, "Matching patterns", _NO_SEQUENCE)]
            return replace(self, table=self.table.clear(), unanswered=unanswered(skipped))
        so_far, anchored = found["sequence"][0].to_list(), self.mining.anchored
        fits = [
            supports(pattern.split(",")[:-1], so_far, anchored=anchored)
            for pattern in self.table["pattern"]
        ]
        table = self.table.filter(pl.Series(fits, dtype=pl.Boolean))
        return replace(self, table=table, unanswered=unanswered())

    def adding(self, discharged: Record) -> "BasalPatterns":
        """Mine again with more patients. One who is already here is replaced.

        Returns
        -------
        BasalPatterns
            The patterns of all the patients together, mined with the same options.
        """
        stay = ~pl.col("person").is_in(discharged.people["person"].implode())
        found = sequences_of(discharged, self.mining.method, self.mining.anchored)
        skipped = self.unanswered.filter(stay, question="Sequence")
        return mine_sequences(
            pl.concat([self.sequences.filter(stay), found]).sort("person"),
            self.mining,
            [*map(NoAnswer._make, skipped.rows()), *_without(discharged, found, "Sequence")],
        )


def find_nights(
    record: Record,
    *,
    method: str = "default",
    start: Moment | None = None,
    end: Moment | None = None,
) -> Nights:
    """Each night's class, beside the long-acting dose before it.

    Parameters
    ----------
    method
        `default`, or `paper` for Table 3 of Deja et al. 2015, which needs each patient's weight.
    start, end
        The first and last morning to answer for. The first night keeps the dose before it.

    Returns
    -------
    Nights
        A row per person and night, with glucose in mg/dL and the dose in U.
    """
    every = _method(method).nights(record)
    table = every.filter(in_days("night", start, end))
    outside = every.join(table, on="person", how="anti")["person"].unique(maintain_order=True)
    skipped = _without(record, every, "Nights")
    skipped += [NoAnswer(person, "Nights", "There are none in this period.") for person in outside]
    return Nights(table=table, unanswered=unanswered(skipped), unit=record.unit)


def mine_basal_patterns(
    record: Record,
    *,
    min_support: float = 0.1,
    method: str = "default",
    anchored: bool = True,
    min_length: int | None = None,
    max_length: int | None = None,
) -> BasalPatterns:
    """The sequences of dose changes and nights that many patients share.

    Parameters
    ----------
    min_support
        The least share, 0 to 1, of the patients with a sequence who must have a pattern.
    method
        `default`, or `paper` for that of Deja et al. 2015, which needs each patient's weight.
    anchored
        Whether a pattern starts at admission, or may be any subsequence.
    min_length, max_length
        In symbols, of which a day has two. By default at least 3 (5 for `paper`), and at most 28
        or, for subsequences, which multiply with their length, the same as the least.

    Returns
    -------
    BasalPatterns
        A row per pattern, with the share of patients who have it.
    """
    shortest = _method(method).MIN_LENGTH if min_length is None else min_length
    if max_length is None:
        max_length = max(shortest, LONGEST_ANCHORED) if anchored else shortest
    mining = MiningOptions(method, min_support, anchored, shortest, max_length)
    found = sequences_of(record, method, anchored)
    return mine_sequences(found, mining, _without(record, found, "Sequence"))


def sequences_of(record: Record, method: str = "default", anchored: bool = True) -> pl.DataFrame:
    """`person, sequence` (a list of symbols) for everybody with a dose and a night after it."""
    days: pl.DataFrame = _method(method).symbols(_method(method).nights(record))
    days = days.filter("anchored") if anchored else days
    flat = days.select("person", sequence=pl.concat_list("dose", "glucose")).explode("sequence")
    found = flat.drop_nulls().group_by("person", maintain_order=True).agg("sequence")
    return found.filter(pl.col("sequence").list.len() > 1)


def mine_sequences(
    sequences: pl.DataFrame, mining: MiningOptions, skipped: Sequence[NoAnswer] = ()
) -> BasalPatterns:
    """The patterns in a frame of `person, sequence`."""
    found = mine(
        sequences["sequence"].to_list(),
        min_support=mining.min_support,
        anchored=mining.anchored,
        min_length=mining.min_length,
        max_length=mining.max_length,
    )
    rows = [(",".join(p.symbols), p.support, p.sequences, len(p.symbols)) for p in found]
    table = pl.DataFrame(rows, _SCHEMA, orient="row").sort(-pl.col("people"), "length", "pattern")
    if table.is_empty():
        reason = (
            f"No pattern of {mining.min_length} or more symbols is shared by "
            f"{100 * mining.min_support:g}% of the {sequences.height} patients with a sequence."
        )
        skipped = [*skipped, NoAnswer(None, "Patterns", reason)]
    return BasalPatterns(
        table=table, unanswered=unanswered(skipped), sequences=sequences, mining=mining
    )


def _method(name: str) -> ModuleType:
    check_choice("method", name, METHODS)
    return METHODS[name]


def _without(record: Record, table: pl.DataFrame, question: str) -> list[NoAnswer]:
    absent = record.people.join(table, on="person", how="anti", maintain_order="left")
    return [NoAnswer(person, question, _NO_SEQUENCE) for person in absent["person"]]
