"""How well basal patterns foretell new patients, and what following them does on a virtual ward."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from glycause.analyses.basal import BasalPatterns, advise_basal, find_nights, mine_basal_patterns
from glycause.analyses.basal.logbook import NIGHTS
from glycause.analyses.basal.patterns import mine_sequences, sequences_of
from glycause.analyses.consensus import HIGH, LOW, TIGHT_HIGH, VERY_LOW
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.simulate.children import Controller, simulate_children

FIRST_DAYS = 4
"""Symbols that a new patient is matched on: two doses and their nights."""
UNCHANGED = "d0"

_SCORES = pl.Schema(
    {
        "fold": pl.String(),
        "people": pl.Int64(),
        "coverage": pl.Float64(),
        "decisions": pl.Int64(),
        "matched": pl.Float64(),
        "accuracy": pl.Float64(),
        "always_keep": pl.Float64(),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class CrossValidation(Result):
    """A row per `fold`, and one for `all`. Shares are percent.

    `coverage` is the share of held-out `people` whose first two nights some pattern goes on from.
    Of their dose `decisions`, a pattern `matched` some. `accuracy` is how often the most supported
    one, or else keeping the dose, named the decision, beside `always_keep`.
    """

    patterns: pl.DataFrame
    """`fold, pattern, support, held_out_support`, as in Tables 5 and 6 of Deja et al. 2015."""


def cross_validate(
    record: Record,
    *,
    method: str = "default",
    min_support: float = 0.1,
    folds: int = 5,
    seed: int = 0,
) -> CrossValidation:
    """Mine anchored patterns without some of the patients, and try them on those.

    Parameters
    ----------
    method, min_support
        As in `mine_basal_patterns`.
    folds, seed
        Into how many parts the patients are split, at random.

    Returns
    -------
    CrossValidation
        A row per fold and one for all, with the percent of patients covered and of doses foretold.
    """
    if folds < 2:
        raise InputError("there must be at least 2 folds.")
    whole = mine_basal_patterns(record, method=method, min_support=min_support)
    patients = whole.sequences.filter(pl.col("sequence").list.len() >= FIRST_DAYS)
    if patients.height < folds:
        reason = f"{patients.height} patients have two nights in a row, and {folds} are needed."
        return CrossValidation(
            table=_SCORES.to_frame(),
            patterns=pl.DataFrame(),
            unanswered=unanswered([NoAnswer(None, "Cross-validation", reason)]),
        )
    fold_of = np.random.default_rng(seed).permutation(patients.height) % folds
    tallies, tables = {}, []
    for fold in range(folds):
        name, held_out = str(fold + 1), patients.filter(fold_of == fold)
        mined = mine_sequences(patients.filter(fold_of != fold), whole.mining)
        tallies[name] = _tally(mined, held_out["sequence"].to_list())
        stays = held_out["sequence"].list.join(",") + ","
        shares = [stays.str.starts_with(f"{each},").mean() for each in mined.table["pattern"]]
        tables.append(
            mined.table.with_columns(
                fold=pl.lit(name), held_out_support=pl.Series(shares, dtype=pl.Float64)
            ).select("fold", "pattern", "support", "held_out_support")
        )
    tallies["all"] = [sum(column) for column in zip(*tallies.values(), strict=True)]
    rows = [
        (name, people, 100 * covered / people, decisions, *(100 * n / decisions for n in counts))
        for name, (people, covered, decisions, *counts) in tallies.items()
    ]
    return CrossValidation(
        table=pl.DataFrame(rows, _SCORES, orient="row"),
        patterns=pl.concat(tables),
        unanswered=whole.unanswered.filter(question="Sequence"),
    )


def next_symbols(patterns: BasalPatterns) -> dict[tuple[str, ...], str]:
    """For each beginning, the symbol with which the most supported anchored pattern goes on."""
    following: dict[tuple[str, ...], str] = {}
    for pattern in patterns.table["pattern"]:
        symbols = pattern.split(",")
        for length, symbol in enumerate(symbols):
            following.setdefault(tuple(symbols[:length]), symbol)
    return following


def following_advice(history: Record | None = None) -> Controller:
    """Give the dose that `advise_basal` names. With a direction alone, the dose stays."""

    def controller(record: Record) -> dict[str, float]:
        advice = advise_basal(record, history=history, follow_history=True).table
        return dict(advice["person", "dose"].drop_nulls().rows())

    return controller


def following_paper(history: Record) -> Controller:
    """Follow the paper's most supported matching pattern, by one unit per 10 kg; else keep."""
    following = next_symbols(mine_basal_patterns(history, method="paper"))

    def controller(record: Record) -> dict[str, float]:
        nights = find_nights(record, method="paper").table.unique("person", keep="last")
        children = sequences_of(record, "paper").join(nights, on="person")
        children = children.join(record.people, on="person")
        doses = {}
        for child in children.iter_rows(named=True):
            if change := {"d+": 1, "d-": -1}.get(following.get(tuple(child["sequence"]), "")):
                units = (child["dose_per_10kg"] + change) * child["weight_kg"] / 10
                doses[child["person"]] = max(round(units), 1.0)
        return doses

    return controller


def trial(
    controllers: Mapping[str, Controller | None],
    children: int = 200,
    nights: int = 14,
    *,
    seed: int = 1,
    sensor: bool = True,
) -> pl.DataFrame:
    """Treat the same virtual children under each controller, where None is the ward's doctors.

    Parameters
    ----------
    controllers
        By name, functions from the record so far to each child's next dose in U.
    sensor
        Whether the children wear one, besides the four spot checks.

    Returns
    -------
    polars.DataFrame
        A row per `controller` and `person`, with the percent of their nights that, by true glucose,
        were `low`, `very_low`, `normal` (70 to 140 mg/dL) and `in_range` (70 to 180).
        `low_once_advised` leaves out the first three nights, which no advice can reach.
    """
    lowest, highest = pl.col("lowest"), pl.col("highest")
    shares = {
        "low": lowest < LOW,
        "low_once_advised": (lowest < LOW).filter(pl.col("night") > NIGHTS),
        "very_low": lowest < VERY_LOW,
        "normal": (lowest >= LOW) & (highest < TIGHT_HIGH),
        "in_range": (lowest >= LOW) & (highest <= HIGH),
    }
    return pl.concat(
        simulate_children(children, nights, seed=seed, controller=controller, sensor=sensor)
        .truth.group_by(pl.lit(name).alias("controller"), "person", maintain_order=True)
        .agg(**{column: 100 * happened.mean() for column, happened in shares.items()})
        for name, controller in controllers.items()
    )


def _tally(patterns: BasalPatterns, sequences: Sequence[list[str]]) -> list[int]:
    """People, those covered, decisions, those matched, those foretold, and those to keep."""
    following = next_symbols(patterns)
    decisions = [
        (following.get(tuple(sequence[:day])), sequence[day])
        for sequence in sequences
        for day in range(2, len(sequence), 2)
    ]
    return [
        len(sequences),
        sum(tuple(sequence[:FIRST_DAYS]) in following for sequence in sequences),
        len(decisions),
        sum(guess is not None for guess, _ in decisions),
        sum((guess or UNCHANGED) == made for guess, made in decisions),
        sum(made == UNCHANGED for _, made in decisions),
    ]
