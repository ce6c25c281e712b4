"""How well a finished model does on labelled lows. This needs NumPy alone."""

from dataclasses import dataclass

import polars as pl

from glycause.analyses.lows.network import logits
from glycause.analyses.lows.shape import shape_model
from glycause.arrays import Floats, Integers, softmax
from glycause.files import StrPath
from glycause.record import Result
from glycause.studies.lows.examples import LabelledLows
from glycause.studies.lows.scores import confusion, roc_curves, score


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation(Result):
    """One row of `scores.Scores`."""

    roc: pl.DataFrame
    confusion: pl.DataFrame

    @classmethod
    def of(cls, chances: Floats, labels: Integers) -> "Evaluation":
        table = pl.DataFrame(
            [score(chances, labels)._asdict()],
            schema_overrides={"right_when_confident": pl.Float64},
        )
        return cls(
            table=table, roc=roc_curves(chances, labels), confusion=confusion(chances, labels)
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Study(Result):
    """A row per trial: the mean of its `scores.Scores` over the runs.

    `lower` and `upper` bound the mean macro AUC at 95%. As in the paper they show how much
    initialisation matters, and not how much it would differ on other people.
    """


def evaluate(examples: LabelledLows, model: StrPath | None = None) -> Evaluation:
    """Score the shipped network, or a file from `train`, on people that it was not trained on."""
    weights, known = shape_model(model), examples.labelled
    known.require_enough(people=1)
    return Evaluation.of(softmax(logits(weights, known.features())), known.label)
