"""What one tab of the editor holds. It lives in memory, so nothing outlives the app."""

import secrets
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import polars as pl

from glycause.app.editor.training import Training
from glycause.engines import dbn
from glycause.engines.dbn import Evidence, Network, Node
from glycause.errors import InputError
from glycause.readers.network_data import interpret

MOST_UNDONE = 100

Tool = Literal["observe", "do", "weigh"]
Mode = Literal["smoothed", "filtered", "path"]


class LoadedTable(NamedTuple):
    name: str
    table: pl.DataFrame
    sequence: str | None = None
    time: str | None = None
    step: str | None = None
    date_order: str | None = None


class Cell(NamedTuple):
    sequence: int
    node: str
    position: int


class CellEvidence(NamedTuple):
    """What the user has said about one node in one slice."""

    tool: Tool
    weights: tuple[float, ...]
    """For each state; 1 and 0 unless the evidence is soft."""


@dataclass(frozen=True, eq=False)
class State:
    """All that Undo brings back: the work, and the part of it that was in view."""

    network: Network = field(default_factory=lambda: Network([]))
    data: LoadedTable | None = None
    findings: Mapping[Cell, CellEvidence] = field(default_factory=dict)
    row: int = 0
    """Of the selected node."""
    given: Mapping[str, str] = field(default_factory=dict)
    """The states of parents that the shown tables are narrowed to."""
    sequence: int = 1
    """Counted from 1. Sequence 0 has no data."""
    page: int = 0
    ahead: int = 4
    version: str = field(default_factory=secrets.token_hex)
    """Changes with the network, so that the page knows when to fetch the model file."""


class Change(NamedTuple):
    what: str
    """As it follows "Undid", such as "removing glucose"."""
    state: State
    """The one that undoing or redoing it leads to."""


class Workspace:
    def __init__(self, state: State) -> None:
        self.lock = threading.Lock()
        self.state = state
        self.earlier: deque[Change] = deque(maxlen=MOST_UNDONE)
        self.later: deque[Change] = deque()
        self.opened: Network | None = None
        """The network as it came from a file, which needs no saving."""
        self.mode: Mode = "smoothed"
        self.tool: Tool = "observe"
        self.training: Training | None = None
        self.is_training = False
        self.notice: str | None = None
        """For the next page to show."""
        self.renamed: dict[str, str] = {}
        """New names by old, for actions that were sent before the page had heard of them."""
        self._encoded: dict[bool, Evidence] = {}

    def copy(self) -> "Workspace":
        with self.lock:
            copy = Workspace(self.state)
            copy.earlier, copy.later = self.earlier.copy(), self.later.copy()
            copy.opened, copy.mode, copy.tool = self.opened, self.mode, self.tool
            return copy

    def node(self, name: str) -> Node:
        network = self.state.network
        for each in (name, self.renamed.get(name)):
            if each in network.names:
                return network[each]
        raise InputError(f"{name} is no longer there.")

    def change(self, what: str, **changes: Any) -> None:
        """Make a change that can be undone."""
        self.earlier.append(Change(what, self.state))
        self.later.clear()
        self.show(**changes)

    def edit(self, what: str, network: Network, **changes: Any) -> None:
        """Change the network. Evidence stays on the nodes whose states stay."""
        old = {(node.name, node.labels) for node in self.state.network.nodes}
        kept = {node.name for node in network.nodes if (node.name, node.labels) in old}
        following = {
            "findings": {at: each for at, each in self.state.findings.items() if at.node in kept},
            "row": max(min(self.state.row, len(network.nodes) - 1), 0),
            "given": {},
        }
        self.change(what, network=network, version=secrets.token_hex(), **following | changes)

    def show(self, **changes: Any) -> None:
        """Change what is in view, which is no step to undo."""
        self._enter(replace(self.state, **changes))

    def restore(self, source: deque[Change], target: deque[Change]) -> str:
        """Undo or redo the last change in `source`, and say which it was."""
        what, state = source.pop()
        target.append(Change(what, self.state))
        self._enter(state)
        return what

    def evidence(self, *, to_train: bool) -> Evidence:
        """The data as the network reads it, or as it will once training has found its cuts."""
        network, data = self.state.network, self.state.data
        if data is None:
            raise InputError("Load data first.")
        if to_train not in self._encoded:
            table = interpret(data.table, network, time=data.time, date_order=data.date_order)
            reader = dbn.discretize(network, table) if to_train else network
            self._encoded[to_train] = dbn.encode(
                reader, table, sequence=data.sequence, time=data.time, step=data.step
            )
        return self._encoded[to_train]

    def train(self, **options: Any) -> None:
        evidence = self.evidence(to_train=True)
        self.stop_training()
        self.training, self.is_training = Training(evidence, **options), True
        self.training.start()

    def stop_training(self) -> None:
        if self.training:
            self.training.stopped = True
        self.training, self.is_training = None, False

    def collect_training(self) -> None:
        """Take over the tables of a training that has ended."""
        training = self.training
        if training and self.is_training and not training.is_alive():
            if training.fit:
                self.edit("the training", training.fit.network)
            self.training, self.is_training = training, False

    def _enter(self, state: State) -> None:
        if state.network is not self.state.network or state.data is not self.state.data:
            self.stop_training()
            self._encoded = {}
        self.state = state
