"""Rebuild the glucose-only network of `lows`, and score it on real people that it has not seen.

The real records are T1D-UOM (Alsuhaymi et al. 2025) and HUPA-UCM (Hidalgo et al. 2024), both CC BY.
"""

import numpy as np

import glycause as gc
from benchmarks.harness import print_table, public_data
from benchmarks.lows_recipe import shipped_recipe
from glycause.analyses.excursions.events import Events, events_by_person
from glycause.analyses.lows import shape
from glycause.analyses.lows.network import logits
from glycause.arrays import softmax
from glycause.studies.lows.calibration import train_hypocnn
from glycause.studies.lows.examples import (
    examples_at,
    from_logs,
    from_simulator,
    joined,
)
from glycause.studies.lows.experiments import TIME_ALONE, run_experiments
from glycause.studies.lows.replay import varied_people
from glycause.studies.lows.rule import UNLABELLED, rule_labels
from glycause.studies.lows.scores import Scores, macro_auc, score
from glycause.weights import save_weights

APART = 375
"""Minutes between simulated moments: no two windows overlap, and every time of day comes up."""


def real_records():
    return [gc.read(public_data(f"free-living/{name}")) for name in ("t1d-uom", "hupa-ucm")]


def ordinary_moments(record, every=shape.STEP):
    """Well-logged moments more than an hour from any low, with the label that a low would get."""
    parts = []
    for person, lows in events_by_person(record):
        if isinstance(lows, Events):
            track = person.track("glucose")
            moments = track.instant[:: max(every // track.step, 1)]
            begun = np.searchsorted(lows.onset - 60, moments)
            moments = moments[begun == np.searchsorted(lows.onset + lows.minutes + 60, moments)]
            labels = rule_labels(person, moments)
            known = labels != UNLABELLED
            parts.append(examples_at(person, moments[known], labels[known]))
    return joined(parts)


def build_hypocnn():
    records = real_records()
    lows, moments = joined(map(from_logs, records)), joined(map(ordinary_moments, records))
    finish = shipped_recipe(
        from_simulator(varied_people(5000, seed=2)).labelled,
        joined(ordinary_moments(each.record, APART) for each in varied_people(1000, seed=3)),
        moments,
    )
    no_low = []

    def fit(train):
        weights, unseen = finish(train), moments[~np.isin(moments.person, train.person)]
        no_low.append((softmax(logits(weights, unseen.features())), unseen.label))
        return weights

    trained = train_hypocnn(lows, fit=fit)
    save_weights(trained.weights, shape.MODEL, shape.FEATURES)

    clock = run_experiments(lows, [TIME_ALONE], runs=2).table.select(Scores._fields).row(0)
    ordinary = score(*map(np.concatenate, zip(*no_low, strict=True)))
    print_table(
        f"Glucose only, against the fixed rule, on {len(set(lows.labelled.person))} real people",
        ["", *(name.replace("_", " ") for name in Scores._fields)],
        [
            ("the shipped recipe", *score(trained.chances, trained.labels)),
            ("time of day alone", *clock),
            ("the same networks at times with no low", *ordinary[:2], *[""] * 4),
        ],
    )
    people = np.concatenate([test.person for _, test in lows.folds()])
    rows = [np.flatnonzero(people == name) for name in np.unique(people)]
    draws = np.random.default_rng(0).integers(len(rows), size=(500, len(rows)))
    samples = (np.concatenate([rows[index] for index in draw]) for draw in draws)
    areas = [macro_auc(trained.chances[each], trained.labels[each]) for each in samples]
    print(
        "\n95% interval of the macro AUC, resampling people:",
        *np.percentile(areas, [2.5, 97.5]).round(2),
    )


if __name__ == "__main__":
    build_hypocnn()
