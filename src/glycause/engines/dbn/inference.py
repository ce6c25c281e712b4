"""Exact answers about sequences. The names say which evidence each has seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from glycause.arrays import Floats, Integers
from glycause.engines.dbn.circuit import Circuit, flatten
from glycause.engines.dbn.evidence import Evidence
from glycause.engines.dbn.network import Network
from glycause.engines.dbn.sweep import FILTER, LIKELIHOOD, MAXIMIZE, SMOOTH
from glycause.errors import InputError


@dataclass(frozen=True, eq=False)
class Marginals:
    """The chance of each state of some nodes. `marginals[node]` is an array of rows × states."""

    network: Network
    index: pl.DataFrame
    """`sequence` and `slice` of each row."""
    probabilities: Mapping[str, Floats]

    def __getitem__(self, node: str) -> Floats:
        return self.probabilities[node]

    def take(self, rows: Integers) -> "Marginals":
        """The posterior of some rows, by their positions."""
        chances = {node: each[rows] for node, each in self.probabilities.items()}
        return Marginals(self.network, self.index[rows], chances)

    @property
    def table(self) -> pl.DataFrame:
        """`sequence, slice, node, state, probability`."""
        nodes = [self.network[name] for name in self.probabilities]
        labels = pl.DataFrame(
            [(node.name, state) for node in nodes for state in node.states],
            schema=["node", "state"],
            orient="row",
        )
        return self.index.join(labels, how="cross", maintain_order="left_right").with_columns(
            probability=np.hstack(list(self.probabilities.values())).ravel()
        )


def filtered(network: Network, evidence: Evidence, nodes: Sequence[str] | None = None) -> Marginals:
    """Each slice given the evidence up to and including it.

    Returns
    -------
    Marginals
        A row for each slice of `evidence`, for the `nodes` named or else for all.
    """
    return _posterior(FILTER, network, evidence, nodes)


def smoothed(network: Network, evidence: Evidence, nodes: Sequence[str] | None = None) -> Marginals:
    """Each slice given the evidence of its whole sequence, later slices included.

    Returns
    -------
    Marginals
        A row for each slice of `evidence`, for the `nodes` named or else for all.
    """
    return _posterior(SMOOTH, network, evidence, nodes)


def predicted(
    network: Network,
    evidence: Evidence,
    nodes: Sequence[str] | None = None,
    *,
    steps: int = 1,
    do: Mapping[str, str] | None = None,
) -> Marginals:
    """The `steps` slices after the end of each sequence, with the nodes in `do` set in them all.

    For a plan that changes with time, filter `evidence.extend(steps).do(...)`.

    Returns
    -------
    Marginals
        `steps` rows for each sequence, for the `nodes` named or else for all.
    """
    if steps < 1:
        raise InputError(f"{steps} slices cannot be predicted. Ask for 1 or more.")
    longer, future = evidence.extend(steps), range(-steps, 0)
    for node, state in (do or {}).items():
        longer = longer.do(node, state, at=future)
    return filtered(network, longer, nodes).take(longer.rows(future))


def most_likely_path(network: Network, evidence: Evidence) -> Evidence:
    """The evidence with all that is hidden or missing filled in by its likeliest joint states."""
    chosen = _posterior(MAXIMIZE, network, evidence, None)
    codes = np.column_stack([chosen[name].argmax(axis=1) for name in network.names])
    return replace(evidence, codes=codes)


def log_likelihood(network: Network, evidence: Evidence) -> Floats:
    """For each sequence, the natural logarithm of the chance of its evidence."""
    tables = flatten(network.tables())
    logs = Circuit(network, evidence).run(LIKELIHOOD, tables).logs
    return np.add.reduceat(logs, evidence.rows(0))


def _posterior(
    mode: int, network: Network, evidence: Evidence, nodes: Sequence[str] | None
) -> Marginals:
    tables = flatten(network.tables())
    asked = network.named(nodes or network.names)
    outcome = Circuit(network, evidence, asked).run_possible(mode, tables)
    return Marginals(network, evidence.index, outcome.posteriors)
