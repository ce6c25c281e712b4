"""What the user can do. An action takes a form's fields, and may say in words what it did.

Nodes go by name, so that an action from a page that lags behind cannot hit another node.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from pydantic import Field, validate_call
from starlette.datastructures import UploadFile

from glycause.app.editor import edits
from glycause.app.editor.example import example
from glycause.app.editor.workspace import Cell, CellEvidence, LoadedTable, Mode, Tool, Workspace
from glycause.engines import dbn
from glycause.engines.dbn import Network, Node, Parent
from glycause.engines.dbn.network import MOST_STATES
from glycause.errors import InputError
from glycause.readers.network_data import read_cells

Action = Callable[..., str | None]
ACTIONS: dict[str, Action] = {}

Count = Annotated[int, Field(ge=0)]

# A choice of column that leaves it to be found by its name.
BY_NAME = "*"
MOST_WEIGHT = 8

_DEFINED = ("name", "states", "hidden", "binning", "edges")
# Evidence is about the slices of one table, and so goes with it.
_NO_EVIDENCE: dict[str, Any] = {"findings": {}, "sequence": 1, "page": 0}


def action(function: Action) -> Action:
    ACTIONS[function.__name__] = validate_call(config={"arbitrary_types_allowed": True})(function)
    return function


@action
def look(workspace: Workspace) -> None:
    """Change nothing."""


@action
def new(workspace: Workspace) -> str:
    workspace.edit("starting a new network", Network([]))
    return "Started an empty network. Undo brings back the last one."


@action
def open_example(workspace: Workspace) -> str:
    network, table = example()
    workspace.edit(
        "opening the example", network, data=LoadedTable("example data", table), **_NO_EVIDENCE
    )
    workspace.opened = network
    return "Opened the example, with its data. Train it next."


@action
def open_model(workspace: Workspace, file: UploadFile) -> str:
    name = file.filename or "the file"
    network = dbn.from_json(file.file.read(), name)
    workspace.edit(f"opening {name}", network)
    workspace.opened = network
    return f"Opened {name}."


@action
def undo(workspace: Workspace) -> str | None:
    if workspace.is_training:
        return stop(workspace)
    if not workspace.earlier:
        return "There is nothing to undo."
    return f"Undid {workspace.restore(workspace.earlier, workspace.later)}."


@action
def redo(workspace: Workspace) -> str:
    if not workspace.later:
        return "There is nothing to redo."
    return f"Redid {workspace.restore(workspace.later, workspace.earlier)}."


@action
def select(workspace: Workspace, node: str) -> None:
    workspace.show(row=workspace.state.network.column(workspace.node(node).name), given={})


@action
def add(workspace: Workspace, name: str) -> str:
    """A node that is named like a column of the data gets its states from there."""
    name, network, data = name.strip(), workspace.state.network, workspace.state.data
    columns = (
        [each for each in data.table if each.name.casefold() == name.casefold()] if data else []
    )
    node = edits.node_for(columns[0].alias(name)) if columns else Node(name, edits.NO_YES)
    workspace.edit(f"adding {name}", edits.add(network, node), row=len(network.nodes))
    return f"Added {name}."


@action
def remove(workspace: Workspace, node: str) -> str:
    name = workspace.node(node).name
    workspace.edit(f"removing {name}", edits.remove(workspace.state.network, name))
    return f"Removed {name}."


@action
def move(workspace: Workspace, node: str, by: int) -> None:
    name, network = workspace.node(node).name, workspace.state.network
    if 0 <= (to := network.column(name) + by) < len(network.nodes):
        workspace.edit(f"moving {name}", edits.move(network, name, to), row=to)


@action
def define(
    workspace: Workspace,
    node: str,
    name: str,
    hidden: bool,
    reading: Literal["names", "kmeans", "quantiles", "edges"] = "names",
    states: str | None = None,
    count: Annotated[int, Field(ge=1, le=MOST_STATES)] | None = None,
    edges: str | None = None,
) -> None:
    """A node that is cut by training has a `count` of states, and any other their names."""
    old, state = workspace.node(node), workspace.state
    if states is not None:
        names = tuple(filter(None, map(str.strip, states.splitlines())))
    else:
        names = (
            tuple(old.states) if count in (None, len(old.states)) else dbn.uncut_names(count or 0)
        )
    new = edits.with_kind(edits.with_states(old, names, reading, edges), hidden=hidden)
    new = replace(new, name=name.strip())
    if all(getattr(new, field) == getattr(old, field) for field in _DEFINED):
        return
    findings = {
        cell._replace(node=new.name) if cell.node == old.name else cell: finding
        for cell, finding in state.findings.items()
        if cell.node != old.name or edits.same_meaning(old, new)
    }
    network = edits.redefine(state.network, old, new)
    workspace.edit(f"the change to {old.name}", network, findings=findings)
    workspace.renamed = {old.name: new.name}


@action
def link(workspace: Workspace, source: str, target: str, lag: int, linked: bool = True) -> str:
    if lag not in (0, 1):
        raise InputError("An edge cannot run back in time. Draw it from left to right.")
    parent, child = Parent(workspace.node(source).name, lag), workspace.node(target)
    edge = f"{parent} → {child.name}"
    if linked == (parent.name in (child.previous if lag else child.parents)):
        return f"{edge} is {'there' if linked else 'gone'} already."
    network = edits.link(workspace.state.network, parent, child.name, linked=linked)
    workspace.edit(f"{'drawing' if linked else 'removing'} {edge}", network)
    return f"{'Drew' if linked else 'Removed'} {edge}."


@action
def open_data(workspace: Workspace, file: UploadFile) -> str:
    name = file.filename or "the file"
    with TemporaryDirectory(prefix="glycause-") as folder:
        path = Path(folder, "data")
        path.write_bytes(file.file.read())
        try:
            data = LoadedTable(name, read_cells(path))
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
    workspace.change(f"loading {name}", data=data, **_NO_EVIDENCE)
    return f"Loaded {name}."


@action
def arrange(
    workspace: Workspace,
    sequence: str,
    time: str,
    step: str = "",
    date_order: Literal["", "dmy", "mdy"] = "",
) -> None:
    if data := workspace.state.data:
        arranged = data._replace(
            sequence=None if sequence == BY_NAME else sequence,
            time=None if time == BY_NAME else time,
            step=step.strip() or None,
            date_order=date_order or None,
        )
        workspace.change(f"arranging {data.name}", data=arranged, **_NO_EVIDENCE)


@action
def train(workspace: Workspace, prior: float, restarts: int, iterations: int) -> None:
    workspace.train(prior=prior, restarts=restarts, iterations=iterations)


@action
def stop(workspace: Workspace) -> str | None:
    if not workspace.is_training:
        return None
    workspace.stop_training()
    return "Stopped the training. The tables are as they were."


@action
def untrain(workspace: Workspace) -> str:
    network = workspace.state.network
    workspace.edit("clearing the tables", network.without_tables(network.names))
    return "Cleared the tables. The next training starts afresh."


@action
def narrow(workspace: Workspace, /, **given: str) -> None:
    workspace.show(given=given)


@action
def ask(
    workspace: Workspace,
    mode: Mode,
    tool: Tool,
    ahead: Annotated[int, Field(ge=0, le=1000)],
    sequence: Count | None = None,
) -> None:
    workspace.mode, workspace.tool = mode, tool
    workspace.show(ahead=ahead)
    if sequence not in (None, workspace.state.sequence):
        workspace.show(sequence=sequence, page=0)


@action
def turn(workspace: Workspace, page: Count) -> None:
    workspace.show(page=page)


@action
def mark(workspace: Workspace, node: str, state: Count, position: Count) -> None:
    """Soft evidence doubles a weight, up to a limit. Other evidence goes when given again."""
    name, states = workspace.node(node).name, len(workspace.node(node).states)
    if state >= states:
        raise InputError(f"{name} no longer has that state.")
    cell, findings = Cell(workspace.state.sequence, name, position), dict(workspace.state.findings)
    old = findings.pop(cell, None)
    weights = [float(code == state) for code in range(states)]
    if workspace.tool == "weigh":
        weights = list(old.weights) if old and old.tool == "weigh" else [1.0] * states
        weights[state] = 2 * weights[state] if weights[state] < MOST_WEIGHT else 1
    finding = CellEvidence(workspace.tool, tuple(weights))
    if finding not in (old, CellEvidence("weigh", (1,) * states)):
        findings[cell] = finding
    what = "setting" if cell in findings else "taking back"
    workspace.change(f"{what} evidence on {name}", findings=findings)


@action
def clear(workspace: Workspace) -> str:
    workspace.change("clearing your evidence", findings={})
    return "Cleared your evidence, in every sequence."
