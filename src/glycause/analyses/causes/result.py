"""What `find_causes` gives, and the step from estimates to findings with a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from glycause.analyses.causes.circumstances import CIRCUMSTANCES
from glycause.engines.causal.multiplicity import q_values
from glycause.engines.causal.regression import EffectEstimate
from glycause.engines.causal.windows import Window
from glycause.record import NoAnswer, Result, Unit, unanswered

FEWEST_DAYS = 5
"""Days that must have the cause, and days that must have the effect."""
NEED = "insulin_need"
CHECK = 1.645
"""Standard errors by which a finding must keep its sign in the check: a one-sided test at 5%."""
ESTIMATES = pl.Schema(
    {
        "person": pl.String(),
        "cause": pl.String(),
        "effect": pl.String(),
        "from_minutes": pl.Int64(),
        "to_minutes": pl.Int64(),
        "size": pl.Float64(),
        "error": pl.Float64(),
        "freedom": pl.Float64(),
        "events": pl.Int64(),
        "amount": pl.Float64(),
        "people": pl.Int64(),
        "scope": pl.String(),
        "check_size": pl.Float64(),
        "check_error": pl.Float64(),
    }
)
QUESTION = ("cause", "effect", "from_minutes", "to_minutes")
FINDINGS = ("person", *QUESTION, "size", "lower", "upper", "q_value", "verdict", "reason")

_NOT_A_CAUSE = {
    "bolus": "Insulin cannot raise glucose. People take it when glucose is about to rise, "
    "often for food that is not logged.",
    "meal": "Food cannot lower glucose. The insulin taken with it can, and people also eat "
    "when glucose is about to fall.",
    "low_earlier": "Whatever brought the first low may still be at work, so take it as a warning "
    "and not as the cause.",
}
_CONFOUNDED = (
    "The course of a bolus",
    "Boluses come when glucose is about to rise, often for food that is not logged or is "
    "miscounted, and that hides what they do.",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Causes(Result):
    """`table` has the findings alone.

    `size`, with its 95% interval from `lower` to `upper`, is in mg/dL where the effect is
    `glucose`, a share of the usual insulin where it is `insulin_need`, and otherwise a change in
    probability. `events` counts the evidence, and `amount` is the median meal (g) or bolus (U).
    `scope` says whom a row describes: a `person`, `these people` or a `population`, of whom
    `people` gave data.
    """

    estimates: pl.DataFrame
    """Every question that was answered, whether or not it gave a finding.

    `check_size` and `check_error` answer it again under the other reading of unlogged food: with
    the twin's meals for an event, and without them for `insulin_need`.
    """
    curves: pl.DataFrame
    """The effect on glucose in each quarter of an hour. These are drawn, not tested."""


class Query(NamedTuple):
    """Those of `find_causes`, once checked."""

    causes: Sequence[str]
    windows: Sequence[Window]
    fdr: float
    soft: bool
    period: tuple[datetime, datetime]


class Answer(NamedTuple):
    """Estimates that are yet to be tested."""

    estimates: pl.DataFrame
    curve: pl.DataFrame
    reasons: list[tuple[str, str]]
    """The questions left open, and why."""

    @classmethod
    def none(cls, question: str, reason: str) -> Self:
        return cls(estimated([]), estimated([]), [(question, reason)])


def estimated(rows: Iterable[Mapping[str, Any]], person: str | None = None) -> pl.DataFrame:
    """One person's rows of `ESTIMATES`."""
    whose = {"person": person, "people": 1, "scope": "person"}
    return pl.DataFrame([{**whose, **row} for row in rows], ESTIMATES)


def with_intervals(estimates: pl.DataFrame) -> pl.DataFrame:
    estimate = EffectEstimate(*(estimates[name].to_numpy() for name in EffectEstimate._fields))
    return estimates.with_columns(
        lower=estimate.size - estimate.margin,
        upper=estimate.size + estimate.margin,
        p_value=estimate.p_value,
    )


def tested(estimates: pl.DataFrame) -> pl.DataFrame:
    """Intervals and q-values for one family of questions: a person's, or a cohort's.

    Where one sign is impossible, the other gets three quarters of the two-sided allowance.
    Circumstances must also pass among themselves, or the plain effects of meals would ease them in.
    """
    table = with_intervals(estimates)
    weights = table.select(1 + _plausibility() / 2).to_series().to_numpy()
    p_values, lasting = table["p_value"].to_numpy(), table["cause"].is_in(CIRCUMSTANCES).to_numpy()
    rates = q_values(p_values, weights)
    rates[lasting] = np.maximum(rates[lasting], q_values(p_values[lasting]))
    return table.with_columns(q_value=rates)


def _plausibility() -> pl.Expr:
    """1 where a size has the only possible sign, −1 for the other, and 0 where both can be."""
    upward = pl.col("effect").replace_strict({"glucose": 1, "high": 1, "low": -1}, default=0)
    possible = pl.col("cause").replace_strict({"meal": 1, "bolus": -1}, default=0)
    return pl.col("size").sign() * upward * possible


def findings(estimates: pl.DataFrame, fdr: float) -> pl.DataFrame:
    """The estimates that pass, and hold in the check. Those that cannot be causes `accompany`."""
    holds = pl.col("size").sign() * pl.col("check_size") >= CHECK * pl.col("check_error")
    companion = (_plausibility() < 0) | (pl.col("cause") == "low_earlier")
    passed = estimates.filter(pl.col("q_value") <= fdr, holds.fill_null(True)).with_columns(
        verdict=pl.when(companion).then(pl.lit("accompanies")).otherwise(pl.lit("causes")),
        reason=pl.when(companion).then(
            pl.col("cause").replace_strict(_NOT_A_CAUSE, default=None, return_dtype=pl.String)
        ),
    )
    return passed.select(*FINDINGS, "events", "amount", "people", "scope")


def concluded(person: str | None, answers: list[Answer], fdr: float, unit: Unit) -> Causes:
    """The result for a person or a cohort.

    A rise after boluses tells only why they were taken, so it is neither a finding nor a curve.
    """
    estimates = tested(pl.concat(answer.estimates for answer in answers))
    curves = with_intervals(pl.concat(answer.curve for answer in answers))
    reasons = [reason for answer in answers for reason in answer.reasons]
    if curves.filter(pl.col("lower") > 0, cause="bolus").height:
        curves, reasons = curves.remove(cause="bolus"), [*reasons, _CONFOUNDED]
    return Causes(
        table=findings(estimates, fdr).remove(cause="bolus", verdict="accompanies"),
        estimates=estimates,
        curves=curves,
        unanswered=unanswered(NoAnswer(person, *reason) for reason in reasons),
        unit=unit,
    )
