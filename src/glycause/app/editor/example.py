"""A small network and data drawn from it, for a first try."""

import numpy as np
import polars as pl

from glycause.engines import dbn
from glycause.engines.dbn import Evidence, Network, Node

_TRUTH = Network(
    [
        Node("meal", ["no", "yes"], table=[0.7, 0.3]),
        Node(
            "resistance",
            ["A", "B"],
            hidden=True,
            previous=["resistance"],
            initial=[0.6, 0.4],
            table=[[0.92, 0.08], [0.12, 0.88]],
        ),
        Node(
            "glucose",
            ["low", "in range", "high"],
            previous=["meal"],
            parents=["resistance"],
            initial=[[0.1, 0.8, 0.1], [0.02, 0.28, 0.7]],
            table=[[[0.2, 0.77, 0.03], [0.01, 0.34, 0.65]], [[0.03, 0.77, 0.2], [0.0, 0.1, 0.9]]],
        ),
        Node(
            "thirst",
            ["no", "yes"],
            parents=["glucose"],
            table=[[0.95, 0.05], [0.9, 0.1], [0.4, 0.6]],
        ),
    ]
)


def example() -> tuple[Network, pl.DataFrame]:
    """The structure without its tables, and 100 sequences with a tenth of the glucose missing."""
    drawn = dbn.sample(_TRUTH, Evidence.blank(_TRUTH, [16] * 100))
    gaps = np.random.default_rng(1).random(len(drawn)) < 0.1
    table = drawn.observe("glucose", None, at=gaps).table.drop("resistance")
    table = table.with_columns(sequence=pl.format("person {}", pl.col("sequence") + 1))
    return _TRUTH.without_tables(_TRUTH.names), table
