"""The dynamic Bayesian network over what kind of patient this is, a slice for each reading.

Its hidden nodes are the `TRAITS`. Physiology says how likely each reading is for every
combination of them, and that enters as soft evidence. So data can change how common each kind
of patient is and how often one turns into another, but never what insulin does.

Each combination has its own Kalman filter. Inference over the nodes is exact, but that each filter
keeps its own history when the nodes change is an approximation. The built-in tables are fitted to
no real stays, whose licence (ODbL) keeps them out of shipped models.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from glycause.analyses.icu.physiology import KINDS, TRAITS, Beliefs, follow, unit_effect
from glycause.analyses.icu.stay import Situation
from glycause.arrays import Floats
from glycause.engines import dbn
from glycause.errors import InputError
from glycause.files import StrPath
from glycause.record.people import CHOICES

Model = dbn.Network | StrPath | None
"""A network from `train_infusion_model`, its file, or None for the built-in one."""

TRUST = 30.0
"""How many observations each row of the built-in tables counts as, in training."""
_DIABETES = CHOICES["diabetes"]


class Knowledge(NamedTuple):
    """What is believed of a patient just before their latest reading."""

    beliefs: Beliefs
    chances: Floats
    """Of each of `KINDS`."""
    sensitivities: Floats
    """After each earlier reading, as `unit_effect` in a patient of typical weight."""


@cache
def built_in() -> dbn.Network:
    """Broad tables that are fitted to nothing, so that no ward's habits are assumed."""

    def lasting(trait: str, shares: Sequence[object], kept: float, *parents: str) -> dbn.Node:
        """At each reading, a state is kept with this chance, or else drawn afresh."""
        initial, count = np.array(shares), len(TRAITS[trait])
        same = np.eye(count).reshape(count, *(1 for _ in parents), count)
        return dbn.Node(
            trait,
            list(TRAITS[trait]),
            hidden=True,
            previous=[trait],
            parents=parents,
            initial=initial,
            table=kept * same + (1 - kept) * initial,
        )

    return dbn.Network(
        [
            dbn.Node("diabetes", _DIABETES, table=[0.1, 0.5, 0.4]),
            lasting("sensitivity", [0.25, 0.4, 0.35], 0.98),
            lasting("action", [0.5, 0.5], 0.999),
            lasting("secretion", [[0.8, 0.2], [0.5, 0.5], [0.3, 0.7]], 0.995, "diabetes"),
            lasting("route", [0.35, 0.65], 0.995),
            lasting("course", [0.25, 0.27, 0.25, 0.23], 0.95),
        ]
    )


def opened(model: dbn.Network | StrPath) -> dbn.Network:
    return model if isinstance(model, dbn.Network) else dbn.load(model)


def network_of(model: Model) -> dbn.Network:
    """The network that `model` names, if it is one that may give advice."""
    if model is None:
        return built_in()
    network = opened(model)
    for node in built_in().nodes:
        if node.name not in network.names or network[node.name].states != node.states:
            raise InputError(
                f"this model cannot give advice: it has no node {node.name!r} with the states "
                f"{', '.join(node.states)}. Make one with `glycause icu train`. A model of the "
                "paper's kind is unsafe to dose by, and is only for `glycause icu evaluate`."
            )
    network.tables()
    return network


def infer(network: dbn.Network, situations: Sequence[Situation]) -> list[Knowledge]:
    """Filter each situation's readings, all but the latest."""
    if not situations:
        return []
    beliefs, sensitivities, evidence = _follow(network, situations)
    chances = dbn.filtered(evidence.network, evidence, ["kind"])["kind"]
    parts = np.split(chances, evidence.lengths.cumsum()[:-1])
    return [
        Knowledge(own, part[-1], (part[:-1] * unit_effect(own, levels)).sum(axis=1))
        for own, levels, part in zip(beliefs, sensitivities, parts, strict=True)
    ]


def fit(
    situations: Sequence[Situation],
    iterations: int,
    progress: Callable[[dbn.Step], object] | None,
) -> dbn.Network:
    """The built-in tables, moved by EM towards what these situations show."""
    *_, evidence = _follow(built_in(), situations)
    learned = dbn.learn(
        evidence.network,
        evidence,
        prior=0,
        trust=TRUST,
        fixed=["kind"],
        restarts=1,
        iterations=iterations,
        tolerance=1e-5,
        progress=progress,
    )
    return dbn.Network(learned.network.nodes[:-1])


def _follow(
    network: dbn.Network, situations: Sequence[Situation]
) -> tuple[list[Beliefs], list[Floats], dbn.Evidence]:
    """Evidence on a further node, `kind`, which only names the combination of traits."""
    shape = [*(len(states) for states in TRAITS.values()), len(KINDS)]
    names = [str(number) for number in range(len(KINDS))]
    table = np.eye(len(KINDS)).reshape(shape)
    kind = dbn.Node("kind", names, hidden=True, parents=list(TRAITS), table=table)

    beliefs = [KINDS.copy() for _ in situations]
    likelihoods, sensitivities = zip(
        *(follow(own, each.past) for own, each in zip(beliefs, situations, strict=True)),
        strict=True,
    )
    lengths = [len(each) for each in likelihoods]
    types = (each.stay.facts["diabetes"] for each in situations)
    codes = [_DIABETES.index(each) if each else dbn.MISSING for each in types]
    evidence = dbn.Evidence.from_codes(
        dbn.Network([*network.nodes, kind]), {"diabetes": np.repeat(codes, lengths)}, lengths
    )
    return beliefs, list(sensitivities), evidence.weigh("kind", np.concatenate(likelihoods))
