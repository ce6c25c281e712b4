"""Builds the classifiers of highs and lows, and scores them on real people left out.

Replays of virtual people know the true cause, but real traces stray from their logs far more. So
every member also learns from `excursions_real`, and some from that alone.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import jax
import numpy as np
import polars as pl

import glycause as gc
from benchmarks.excursions_people import thinned, varied_person, virtual_person
from benchmarks.excursions_real import accepted, data_sets, edited
from benchmarks.excursions_truth import of_highs, of_lows
from benchmarks.harness import print_table
from glycause.analyses.excursions.classifier import logits, standardised
from glycause.analyses.excursions.events import Events, events_by_person
from glycause.analyses.excursions.terms import Terms, twin_for
from glycause.analyses.highs import verdicts as highs
from glycause.analyses.highs.causes import DOSING_CAUSES, LATE, MEAL, MISSED, SMALL, SPIKE, UNCLEAR
from glycause.analyses.highs.features import features
from glycause.analyses.highs.logged import Logged
from glycause.analyses.highs.rises import Rises
from glycause.analyses.lows import verdicts as lows
from glycause.analyses.lows.causes import CAUSES
from glycause.analyses.lows.features import features as low_features
from glycause.analyses.lows.signs import Signs
from glycause.studies.training import random_layers, train
from glycause.timeline.meals import NO_LOWS
from glycause.twin import Twin
from glycause.weights import save_weights

PEOPLE, IN_PHASES = 2688, 768
"""The last so many are all varied, and their stomachs empty in two phases."""
SEED, FOLDS = 1, 3
WIDTH, BATCH, DECAY = 64, 256, 0.1
UNCLEAR_WEIGHT = 0.5
"""Of a virtual episode that no one fix clearly averts."""


class Recipe(NamedTuple):
    members: int
    steps: int
    dropout: float
    shares: dict
    """Of each minibatch, by the source of its examples."""


RECIPES = (
    Recipe(7, 12000, 0.07, {"replayed": 0.73, "model-labelled": 0.15, "edited": 0.12}),
    Recipe(2, 700, 0.3, {"model-labelled": 0.8, "edited": 0.2}),
)


class Examples(NamedTuple):
    source: str
    features: dict
    causes: list
    """For each episode, those that count as right, the likeliest first."""
    weight: np.ndarray


class Version(NamedTuple):
    """A real person's log, as it is or edited, and the causes of one kind of its episodes."""

    data_set: str
    fold: int
    record: gc.Record
    kind: str
    events: Events
    source: str
    causes: list


def high_features(twin, events):
    rises = Rises.of(twin.timeline, events)
    logged = Logged.of(twin.timeline, events, rises)
    judged = logged.boluses_known & rises.seen & ~rises.resumes
    return features(Terms(twin, NO_LOWS), events, rises, logged), judged


def fall_features(twin, events):
    signs = Signs.of(twin.timeline.person, events, twin)
    return low_features(signs.fall, signs.activity, signs.pressed), signs.fall.boluses_logged


FEATURES = {"high": high_features, "low": fall_features}
CLASSES = {"high": (*DOSING_CAUSES, UNCLEAR), "low": (*CAUSES, UNCLEAR)}
JUDGES = {"high": (highs, gc.explain_highs), "low": (lows, gc.explain_lows)}


def training_person(index):
    """Of every eight dozen, half are varied, and half have each body. One dozen is tidy."""
    dozen = index // 12 % 8
    body = ("hovorka", "minimal")[(dozen + index // 96) % 2]
    if (in_phases := index >= PEOPLE - IN_PHASES) or dozen >= 4:
        return thinned(varied_person(body, SEED, index, in_phases=in_phases), index)
    return thinned(virtual_person(body, SEED, index, habits=None if dozen else "tidy"), index)


def replayed_examples(twin, kind, events, truth):
    found, judged = FEATURES[kind](twin, events)
    causes = [[CLASSES[kind][cause]] for cause in truth.cause]
    return Examples("replayed", found, causes, judged * np.where(truth.clear, 1, UNCLEAR_WEIGHT))


def virtual_examples():
    examples = {"high": [], "low": []}
    for simulation in map(training_person, range(PEOPLE)):
        twin = Twin.fit(simulation.record)
        for kind, truth_of in (("high", of_highs), ("low", of_lows)):
            [(_, events)] = events_by_person(simulation.record, kind=kind)
            if isinstance(twin, Twin) and len(events.onset):
                truth = truth_of(simulation, events)
                examples[kind].append(replayed_examples(twin, kind, events, truth))
    return examples


def real_versions():
    for name, cohort in data_sets():
        for number, person in enumerate(cohort.each()):
            for kind in CLASSES:
                [(_, events)] = events_by_person(person, kind=kind)
                if not isinstance(events, Events) or not len(events.onset):
                    continue
                causes = accepted(name, person, kind, events)
                whole = Version(
                    name, number % FOLDS, person, kind, events, "model-labelled", causes
                )
                yield whole
                for record, labels in edited(person, events) if kind == "high" else ():
                    causes = [label.split() for label in labels]
                    yield whole._replace(record=record, source="edited", causes=causes)


def real_examples(version):
    """Food with no bolus is one class. Whether the log can call the bolus missed is a rule."""
    if not (twin := twin_for(version.record, version.record)):
        return []
    found, judged = FEATURES[version.kind](twin, version.events)
    merged = {MEAL: MISSED} if version.kind == "high" else {}
    causes = [[merged.get(cause, cause) for cause in each] for each in version.causes]
    return [Examples(version.source, found, causes, judged * np.array(list(map(bool, causes))))]


def loss(weights, batch):
    """Half the cross-entropy of the likeliest cause, and half that of all the right ones as one."""
    inputs, best, right = batch
    log_chances = jax.nn.log_softmax(logits(weights, inputs))
    any_right = jax.nn.logsumexp(log_chances, axis=-1, where=right)
    return -((log_chances * best).sum(axis=-1) + any_right).mean() / 2


def build(kind, examples, path):
    sources, found, causes, weights = zip(*examples, strict=True)
    weight = np.concatenate(weights)
    used = weight > 0
    source = np.repeat(sources, list(map(len, weights)))[used]
    causes = [each for part in causes for each in part]
    causes = [causes[row] for row in np.flatnonzero(used)]
    best = np.array([each[0] for each in causes])[:, None] == CLASSES[kind]
    right = np.array([[name in each for name in CLASSES[kind]] for each in causes])
    values = np.vstack([np.column_stack(list(each.values())) for each in found])[used]
    scale = {"mean": np.nanmean(values, axis=0), "spread": np.nanstd(values, axis=0) + 0.01}
    columns = standardised(scale, values).astype(np.float32), best, right
    parts = [_members(recipe, columns, source, weight[used]) for recipe in RECIPES]
    layers = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    save_weights(scale | layers, path, list(found[0]))


def _members(recipe, columns, source, weight):
    inputs, best, right = columns
    random, chance = np.random.default_rng(SEED), np.zeros(len(weight))
    for name, share in recipe.shares.items():
        chance[source == name] = share * weight[source == name] / weight[source == name].sum()
    batches = iter(random.choice(len(chance), (recipe.steps, BATCH), p=chance / chance.sum()))

    def next_batch():
        rows = next(batches)
        kept = random.random((BATCH, inputs.shape[1]), np.float32) > recipe.dropout
        return inputs[rows] * kept / (1 - recipe.dropout), best[rows], right[rows]

    shapes = {"hidden": (inputs.shape[1], WIDTH), "output": (WIDTH, best.shape[1])}
    members = [random_layers(random, shapes) for _ in range(recipe.members)]
    start = {name: np.stack([member[name] for member in members]) for name in members[0]}
    return train(loss, start, next_batch, steps=recipe.steps, weight_decay=DECAY)


def held_out(kind, virtual, real):
    """Each real episode's labels, beside its cause by a classifier that never saw that person."""
    judge, explain = JUDGES[kind]
    with TemporaryDirectory() as folder:
        for fold in range(FOLDS):
            model = Path(folder, f"{fold}.npz")
            others = [each for version, found in real if version.fold != fold for each in found]
            build(kind, virtual + others, model)
            with patch.object(judge, "MODEL", model):
                yield from (verdicts(each, explain) for each, _ in real if each.fold == fold)


def verdicts(version, explain):
    known = {name: pl.lit(getattr(version, name)) for name in ("data_set", "kind", "source")}
    labels = pl.Series(version.causes, dtype=pl.List(pl.String))
    return explain(version.record).table.select("cause", "confidence", **known, labels=labels)


def score(episodes):
    """The labels know no `spike`, so it counts as the small bolus that the classifier named."""
    cause, label = pl.col("cause").replace(SPIKE, SMALL), pl.col("labels").list.first()
    right, sure = pl.col("labels").list.contains(cause), pl.col("confidence") >= 0.8
    by_source = {
        "model-labelled": {
            "episodes": pl.len(),
            "accepted": right.mean(),
            "the likeliest": (cause == label).mean(),
            "sure": sure.mean(),
            "accepted, of the sure": right.filter(sure).mean(),
        },
        "edited": {
            "edited": (label == MISSED).sum(),
            "deleted: missed": (cause == MISSED).filter(label == MISSED).mean(),
            "deleted: meal": (cause == MEAL).filter(label == MISSED).mean(),
            "moved: late": (cause == LATE).filter(label == LATE).mean(),
            "untouched: neither": (~cause.is_in([MISSED, LATE])).filter(label == SMALL).mean(),
        },
    }
    episodes = pl.concat([episodes, episodes.with_columns(data_set=pl.lit("all"))])
    for source, figures in by_source.items():
        groups = episodes.filter(label.is_not_null(), source=source).group_by("kind", "data_set")
        table = groups.agg(**figures).sort("kind", "data_set")
        print_table(f"Real people left out of training, {source}", table.columns, table.iter_rows())


def main():
    virtual, tables = virtual_examples(), []
    versions = [(version, real_examples(version)) for version in real_versions()]
    for kind, (judge, _) in JUDGES.items():
        real = [(version, found) for version, found in versions if version.kind == kind]
        build(kind, virtual[kind] + [each for _, found in real for each in found], judge.MODEL)
        tables += held_out(kind, virtual[kind], real)
    score(pl.concat(tables))


if __name__ == "__main__":
    main()
