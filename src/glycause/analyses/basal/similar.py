"""What followed each choice in earlier patients whose latest nights were alike."""

from typing import Any

import polars as pl

from glycause.analyses.basal.logbook import CLIMB, NEAR_LOW
from glycause.analyses.basal.verdict import KEEP, LOWER, RAISE

CHOICES = (RAISE, KEEP, LOWER)
OUTCOMES = ("low", "normal", "above")
"""A next night is low, normal, or above: elevated or high."""
NEXT_NIGHTS = 2
ENOUGH_PATIENTS = 10
"""A choice with fewer is shown, but never compared with another."""
NO_CHOICES = pl.Schema(
    {
        **dict.fromkeys(("person", "situation", "choice"), pl.String()),
        "patients": pl.Int64(),
        **{f"{name}{end}": pl.Float64() for name in OUTCOMES for end in ("", "_lower", "_upper")},
    }
).to_frame()

_Z = 1.96
_SIGN_OF_CHOICE = {1: RAISE, 0: KEEP, -1: LOWER}
_LIKENESS = ("close", "loose")


def choices(patients: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """Three rows for each patient whose last night is known, from their nights and `experience`.

    Situations are first compared closely: the last night, the night before, and the change of dose
    between them. Unless two choices then have enough patients, the last night alone is compared.
    An earlier patient counts once for a choice, with the mean of all the times that they had it.
    """
    latest = pl.col("night") == pl.col("as_of").dt.date()
    now = (
        _situations(patients)
        .filter(latest)
        .unpivot(_LIKENESS, index="person", variable_name="likeness", value_name="situation")
    )
    now = now.drop_nulls().join(pl.DataFrame({"choice": CHOICES}), how="cross")
    each = earlier.with_columns(patients=pl.lit(1))
    sums, keys = ("patients", *OUTCOMES), ("likeness", "situation", "choice")
    table = now.join(each.group_by(keys).agg(pl.col(sums).sum()), on=keys, how="left")
    # A patient is no evidence for themselves.
    table = table.join(each, on=("person", *keys), how="left", suffix="_own").with_columns(
        pl.col(name).fill_null(0) - pl.col(f"{name}_own").fill_null(0) for name in sums
    )
    close = pl.col("likeness") == "close"
    enough = (close & (pl.col("patients") >= ENOUGH_PATIENTS)).sum().over("person") >= 2
    order = pl.col("choice").cast(pl.Enum(CHOICES))
    table = table.filter(close == enough).sort("person", order)
    shares = (column for name in OUTCOMES for column in _wilson(name))
    return table.select("person", "situation", "choice", pl.col("patients").cast(int), *shares)


def clearly_better(rows: list[dict[str, Any]], than: str, allowed: tuple[str, ...]) -> str | None:
    """An allowed choice whose next nights beat those after `than`, beyond both intervals.

    It must have fewer lows and no clearly fewer normal nights, or more normal nights and no more
    lows.
    """
    known = {row["choice"]: row for row in rows if row["patients"] >= ENOUGH_PATIENTS}
    if than not in known:
        return None
    usual = known[than]
    for choice in reversed(allowed):
        if other := known.get(choice):
            safer = other["low_upper"] < usual["low_lower"] and other["normal"] >= usual["normal"]
            better = other["normal_lower"] > usual["normal_upper"] and other["low"] <= usual["low"]
            if safer or better:
                return choice
    return None


def _situations(nights: pl.DataFrame) -> pl.DataFrame:
    """Add each night's situation in words, `close` and `loose`, and the `change` of dose before."""
    kind, lowest = pl.col("class"), pl.col("lowest")
    usable = (pl.col("observed") | (kind == "low")) & pl.col("other_insulin").is_null()
    drift = pl.col("morning") - pl.col("bedtime")
    detail = (
        pl.when(kind == "low")
        .then(pl.when("severe").then(pl.lit("very low")).otherwise(kind))
        .when(lowest < NEAR_LOW)
        .then(pl.lit("nearly low"))
        .when(drift >= CLIMB)
        .then(kind + " and climbing")
        .when(drift <= -CLIMB)
        .then(kind + " and falling")
        .otherwise(kind)
    )
    corrected = pl.when("correction").then(pl.lit(" with a correction")).otherwise(pl.lit(""))
    change = pl.col("dose").diff().over("person").sign().cast(pl.Int8)
    nights = nights.with_columns(
        known=pl.when(usable).then(kind),
        loose=pl.when(usable).then(detail + corrected),
        change=change.replace_strict(_SIGN_OF_CHOICE, default=None, return_dtype=pl.String),
    )
    before = pl.col("known").shift().over("person")
    done = pl.col("change").replace({RAISE: "raised", KEEP: "kept", LOWER: "lowered"})
    return nights.with_columns(close=pl.format("{}, dose {}, then {}", before, done, "loose"))


def experience(history: pl.DataFrame) -> pl.DataFrame:
    """For each patient, situation and choice, the share of next nights with each outcome."""
    nights = _situations(history)
    ahead = [pl.col("known").shift(-n).over("person") for n in range(1, NEXT_NIGHTS + 1)]
    low, normal = (pl.mean_horizontal(night == name for night in ahead) for name in OUTCOMES[:2])
    cases = nights.select(
        "person",
        *_LIKENESS,
        choice=pl.col("change").shift(-1).over("person"),
        low=pl.when(ahead[0].is_not_null()).then(low),
        normal=normal,
        above=1 - low - normal,
    ).unpivot(
        _LIKENESS,
        index=("person", "choice", *OUTCOMES),
        variable_name="likeness",
        value_name="situation",
    )
    return cases.drop_nulls().group_by("person", "likeness", "situation", "choice").mean()


def _wilson(name: str) -> list[pl.Expr]:
    """A sum over patients as a percent, with its 95% interval (Wilson 1927).

    A patient's mean varies no more than one night would, so the interval errs on the wide side.
    """
    n = pl.when(pl.col("patients") > 0).then("patients")
    share = (pl.col(name) / n).clip(0, 1)
    centre = share + _Z**2 / (2 * n)
    spread = _Z * (share * (1 - share) / n + _Z**2 / (4 * n**2)).sqrt()
    ends = {"lower": centre - spread, "upper": centre + spread}
    return [
        (100 * share).round(6).alias(name),
        *((100 * v / (1 + _Z**2 / n)).round(6).abs().alias(f"{name}_{k}") for k, v in ends.items()),
    ]
