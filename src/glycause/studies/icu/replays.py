"""Scoring both methods on real stays."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from glycause.analyses.icu import Replay, paper, slice_stays
from glycause.analyses.icu.network import Model, opened
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Result, unanswered

FOLDS = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class PaperScores(Result):
    """A row per case of four slices: `person, time, glucose, given, rate, next_glucose`."""

    wins: pl.DataFrame
    correlations: pl.DataFrame


def score_replay(replay: Replay) -> pl.DataFrame:
    """How well a replay predicted each next reading, and its advice beside what was given.

    Returns
    -------
    polars.DataFrame
        One row. `error` and `no_change_error` are mean absolute errors, and `width` is the median
        of the 90% interval, all in mg/dL. `coverage` is the percent of readings inside it.
        `mean_advised` and `mean_given` are in U/h.
    """
    actual, advised = pl.col("next_glucose"), pl.col("rate").is_not_null()
    return replay.table.select(
        stays=pl.col("person").n_unique(),
        readings=pl.len(),
        error=(pl.col("predicted") - actual).abs().mean(),
        no_change_error=(pl.col("glucose") - actual).abs().mean(),
        coverage=100 * actual.is_between("lower", "upper").mean(),
        width=(pl.col("upper") - pl.col("lower")).median(),
        advised=advised.sum(),
        mean_advised=pl.col("rate").mean(),
        mean_given=pl.col("given").filter(advised).mean(),
    )


def score_steadiness(replay: Replay) -> pl.DataFrame:
    """How often advice does what a pharmacist would expect.

    Steady is two readings in the band within 20 mg/dL of each other, under 2 U/h or more.

    Returns
    -------
    polars.DataFrame
        `moments, expected, count, share`: a row for each kind of moment, with what is expected
        then, and the percent of them at which advice did it.
    """
    glucose, rate, current = pl.col("glucose"), pl.col("rate"), pl.col("current_rate").round(2)
    before, earlier = (glucose.shift(back).over("person") for back in (1, 2))
    low, high = replay.target_low, replay.target_high
    in_band = glucose.is_between(low, high) & before.is_between(low, high)
    is_steady = in_band & ((glucose - before).abs() <= 20) & (current >= 2)
    is_falling = (glucose < before) & (before < earlier)
    checks = (
        ("steady in the band", "within 15%", is_steady, (rate / current - 1).abs() <= 0.1501),
        ("above it and rising", "no cut", (glucose > high) & (glucose > before), rate >= current),
        ("above it and falling", "no rise", (glucose > high) & is_falling, rate <= current),
    )
    return pl.concat(
        replay.table.select(met=met, applies=applies & rate.is_not_null())
        .filter("applies")
        .select(
            moments=pl.lit(moments),
            expected=pl.lit(expected),
            count=pl.len(),
            share=100 * pl.col("met").mean(),
        )
        for moments, expected, applies, met in checks
    )


def score_paper(record: Record, *, model: Model = None, seed: int = 0) -> PaperScores:
    """The paper's evaluation. Without a `model`, each fifth of the stays is held out in turn."""
    slices = slice_stays(record)
    cases = paper.windows(slices)
    names = cases["person"].unique(maintain_order=True)
    if len(names) < (2 if model is None else 1):
        raise InputError(
            "the paper's evaluation needs stays with four readings in a row, about two hours "
            f"apart, during an infusion: two, or one with a model. There are {len(names)}."
        )
    if model is not None:
        rates = paper.doses(opened(model), cases)
    else:
        rates, shuffled = np.empty(cases.height // paper.WINDOW), names.shuffle(seed)
        for fold in range(min(FOLDS, len(names))):
            held_out = pl.col("person").is_in(shuffled.gather_every(FOLDS, fold).implode())
            network = paper.train(slices.filter(~held_out), seed=seed)
            rows = cases.gather_every(paper.WINDOW).select(held_out).to_series().to_numpy()
            rates[rows] = paper.doses(network, cases.filter(held_out))
    table = cases.gather_every(paper.WINDOW, 2).select(
        "person",
        "time",
        "glucose",
        given="insulin",
        rate=rates,
        next_glucose=cases["glucose"].gather_every(paper.WINDOW, 3),
    )
    left_out = record.people.filter(~pl.col("person").is_in(names.implode()))["person"]
    reason = "There are no four readings in a row during an insulin infusion."
    return PaperScores(
        table=table,
        wins=paper.win_counts(table),
        correlations=paper.correlations(table),
        unanswered=unanswered(NoAnswer(name, "Replay", reason) for name in left_out),
        unit=record.unit,
    )
