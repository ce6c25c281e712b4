"""What the templates show, worked out from a workspace by the engine."""

from functools import lru_cache
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
import polars as pl
from markupsafe import Markup

from glycause.app.editor import drawing
from glycause.app.editor.actions import BY_NAME
from glycause.app.editor.workspace import CellEvidence, LoadedTable, State, Workspace
from glycause.arrays import Floats
from glycause.charts.dbn import training_curve
from glycause.engines import dbn
from glycause.engines.dbn import Evidence, Network, Step, TiedClass
from glycause.engines.dbn.encoding import SEQUENCE_COLUMNS, TIME_COLUMNS
from glycause.errors import AmbiguousInputError, InputError
from glycause.report.html import figure

MOST_TABLE_CELLS = 600
MOST_TIMELINE_STATES = 150
SLICES_PER_PAGE = 24
SLICES_WITHOUT_DATA = 8


class TableRows(NamedTuple):
    """The rows of a table that fit the chosen states of its parents, as far as there is room."""

    number: int
    tied: TiedClass
    shown: list[tuple[list[str], Floats]]
    total: int


class SliceGrid(NamedTuple):
    evidence: Evidence
    chances: dict[str, Floats]
    positions: range
    known: int
    """How many slices the data has. The rest are predicted."""
    pages: int


def view(workspace: Workspace) -> dict[str, Any]:
    state = workspace.state
    network, data = state.network, state.data
    values: dict[str, Any] = {
        "workspace": workspace,
        "state": state,
        "network": network,
        "node": network.nodes[state.row] if network.nodes else None,
        "classes": dbn.list_classes(network).to_dicts(),
        "drawing": drawing,
        "by_name": BY_NAME,
        "curve": _curve(tuple(workspace.training.steps)) if workspace.training else None,
        "tables": _tables(state),
        "spare_columns": _spare_columns(network, data) if data else [],
        "findings": _findings(state),
        "address": _address,
        "whole_percent": _whole_percent,
    }
    values |= dict.fromkeys(("evidence", "data_problem", "asked", "timeline", "timeline_problem"))
    if data and network.nodes:
        values |= _reading(workspace)
    if network.trained:
        try:
            evidence = workspace.evidence(to_train=False) if values["evidence"] else None
            values["timeline"] = _timeline(workspace, evidence)
        except InputError as error:
            values["timeline_problem"] = str(error)
    return values


def _reading(workspace: Workspace) -> dict[str, Any]:
    """The data as training would read it, or else what stands in the way, and the field `asked`."""
    try:
        evidence = workspace.evidence(to_train=True)
    except dbn.StepNeededError as error:
        return {"data_problem": f"{error.question} Say so above.", "asked": "step"}
    except dbn.ColumnNeededError as error:
        return {"data_problem": f"{error.question} Choose above."}
    except AmbiguousInputError:
        question = "Do the dates have the day or the month first? Choose above."
        return {"data_problem": question, "asked": "date_order"}
    except InputError as error:
        return {"data_problem": str(error)}
    return {"evidence": evidence, "recut": dbn.recut(workspace.state.network, evidence.network)}


def _address(action: str, **fields: object) -> str:
    return f"{action}?{urlencode(fields)}"


@lru_cache(maxsize=1)
def _curve(steps: tuple[Step, ...]) -> Markup | None:
    if len(steps) < 2:
        return None
    history = pl.DataFrame(list(steps), schema=Step._fields, orient="row")
    best = max(step.objective for step in steps)
    description = (
        f"Training curve: the objective rose from {steps[0].objective:,.1f} to {best:,.1f}."
    )
    return figure(training_curve(history), description)


def _spare_columns(network: Network, data: LoadedTable) -> list[str]:
    """Columns of the data that could become nodes."""
    taken = (*network.names, *TIME_COLUMNS, *SEQUENCE_COLUMNS, data.sequence, data.time)
    names = {name.casefold() for name in taken if name}
    return [
        column
        for column in data.table.columns
        if column.casefold() not in names and "=" not in column and not column.startswith("do(")
    ]


def _whole_percent(chance: float) -> str:
    """What is only nearly certain, or nearly ruled out, does not round to 100 or 0."""
    if 0 < chance < 0.005:
        return "<1"
    return ">99" if 0.995 <= chance < 1 - 1e-12 else f"{100 * chance:.0f}"


def _tables(state: State) -> list[TableRows]:
    network, tables = state.network, []
    for number, tied in enumerate(network.classes, 1):
        if tied.node is network.nodes[state.row] and tied.table is not None:
            axes = [
                [
                    (code, label)
                    for code, label in enumerate(network[parent.name].labels)
                    if state.given.get(str(parent), "") in ("", label)
                ]
                for parent in tied.parents
            ]
            rows = islice(product(*axes), max(MOST_TABLE_CELLS // tied.shape[-1], 1))
            shown = [
                ([label for _, label in row], tied.table[tuple(code for code, _ in row)])
                for row in rows
            ]
            tables.append(TableRows(number, tied, shown, prod(map(len, axes))))
    return tables


def _timeline(workspace: Workspace, data: Evidence | None) -> SliceGrid:
    state, network = workspace.state, workspace.state.network
    if data and state.sequence > len(data.lengths):
        raise InputError(f"The data has only {len(data.lengths):,} sequences.")
    if data and state.sequence:
        known = data.sequence(state.sequence - 1)
    else:
        known = Evidence.blank(network, SLICES_WITHOUT_DATA)
    evidence = _with_findings(known.extend(state.ahead), _findings(state))
    crowded = sum(len(node.states) for node in network.nodes) > MOST_TIMELINE_STATES
    names = [network.names[state.row]] if crowded else network.names
    if workspace.mode == "path":
        path = dbn.most_likely_path(network, evidence)
        chances = {name: np.eye(len(network[name].states))[path[name]] for name in names}
    else:
        answer = dbn.smoothed if workspace.mode == "smoothed" else dbn.filtered
        chances = dict(answer(network, evidence, names).probabilities)
    pages = -(-len(evidence) // SLICES_PER_PAGE)
    start = min(state.page, pages - 1) * SLICES_PER_PAGE
    positions = range(len(evidence))[start : start + SLICES_PER_PAGE]
    return SliceGrid(evidence, chances, positions, len(known), pages)


def _findings(state: State) -> dict[tuple[str, int], CellEvidence]:
    """Those of the sequence in view, by node and position."""
    return {
        (cell.node, cell.position): finding
        for cell, finding in state.findings.items()
        if cell.sequence == state.sequence
    }


def _with_findings(evidence: Evidence, findings: dict[tuple[str, int], CellEvidence]) -> Evidence:
    """The user's word on a node in a slice takes the place of the data's."""
    for (name, at), (tool, weights) in findings.items():
        if at >= len(evidence):
            continue
        evidence = evidence.forget(name, at)
        if tool == "weigh":
            evidence = evidence.weigh(name, weights, at)
        else:
            evidence = getattr(evidence, tool)(name, weights.index(1), at)
    return evidence
