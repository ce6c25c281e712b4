"""Measuring forecasts on people whom the population model has not seen."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.harness import FREE_LIVING, public_data
from glycause import read
from glycause.analyses.consensus import LOW
from glycause.analyses.forecast.days import measured
from glycause.analyses.forecast.scoring import score
from glycause.record import Record
from glycause.studies.forecast_training import Examples, real_examples, simulated_examples, train
from glycause.weights import Weights

FAST = 2.0
"""mg/dL a minute, from which sensors show a steep arrow."""
TRAINING = ("AZT1D", "BrisT1D", "T1D-UOM", "HUPA-UCM")
NEVER_TRAINED_ON = ("Dutch adolescents", "Shanghai")


class Person(NamedTuple):
    data: str
    record: Record


def people_of(data_sets: Sequence[str]) -> list[Person]:
    """Those with readings, by data set and then by their sensor's step."""
    people = []
    for name in data_sets:
        records = map(measured, read(public_data(f"free-living/{FREE_LIVING[name]}")).each())
        worn = (record for record in records if len(record.track("glucose")))
        people += [Person(name, r) for r in sorted(worn, key=lambda r: r.track("glucose").step)]
    return people


def training_examples(people: Sequence[Person]) -> tuple[list[Examples], list[Examples]]:
    """Those of real people, and of virtual ones."""
    return [real_examples(each.record, n) for n, each in enumerate(people)], simulated_examples()


def held_out(people: Sequence[Person], folds: int = 5) -> Iterator[tuple[Person, Weights]]:
    """Each person, with a model trained as the shipped one is, but without their fold."""
    real, virtual = training_examples(people)
    for fold in range(folds):
        weights = train([each for n, each in enumerate(real) if n % folds != fold] + virtual)
        yield from ((person, weights) for person in people[fold::folds])


def with_slope(outcomes: pl.DataFrame) -> pl.DataFrame:
    """Add the mg/dL a minute over about the last quarter of an hour."""
    before = outcomes.select("person", "horizon", earlier="glucose", then="time").sort("then")
    rows = (
        outcomes.with_columns(wanted=pl.col("time") - pl.duration(minutes=14))
        .sort("wanted")
        .join_asof(
            before,
            left_on="wanted",
            right_on="then",
            by=["person", "horizon"],
            tolerance="7m",
            check_sortedness=False,
        )
    )
    minutes = (pl.col("time") - pl.col("then")).dt.total_seconds() / 60
    return rows.with_columns(slope=(pl.col("glucose") - pl.col("earlier")) / minutes)


def by_situation(outcomes: pl.DataFrame) -> pl.DataFrame:
    """`scoring.score` for each horizon, overall and where intervals are hardest to get right."""
    rows, slope = with_slope(outcomes), pl.col("slope")
    age = pl.col("time") - pl.col("time").min().over("person")
    situations: Mapping[str, pl.Expr] = {
        "all": pl.lit(True),
        "first day": age < pl.duration(days=1),
        "low": pl.col("glucose") < LOW,
        "falling fast": slope <= -FAST,
        "rising fast": slope >= FAST,
    }
    return pl.concat(
        score(rows.filter(test), ["horizon"]).select(pl.lit(name).alias("situation"), pl.all())
        for name, test in situations.items()
    )


def low_calibration(outcomes: pl.DataFrame) -> pl.DataFrame:
    """For bands of the stated chance of a low: its mean, and how often a low followed."""
    edges = np.array([0, 0.01, 0.05, 0.2, 0.5, 0.8])
    known = outcomes.drop_nulls("actual")
    band = edges[np.searchsorted(edges, known["p_low"].to_numpy(), "right") - 1]
    return (
        known.group_by(pl.Series("from_chance", band))
        .agg(
            forecasts=pl.len(), stated=pl.col("p_low").mean(), seen=(pl.col("actual") < LOW).mean()
        )
        .sort("from_chance")
    )
