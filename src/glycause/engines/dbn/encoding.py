"""From a table with a row per slice and a column per node, to evidence."""

import numpy as np
import polars as pl

from glycause.arrays import Floats, Integers
from glycause.engines.dbn.cells import as_codes, as_numbers, as_text, numbers_among, refuse
from glycause.engines.dbn.evidence import MISSING, Evidence
from glycause.engines.dbn.network import Network, Node
from glycause.engines.dbn.scale import check_unit, fitted
from glycause.engines.dbn.slices import ColumnNeededError, arrange
from glycause.errors import InputError

# The columns that are looked for, in this order, when none is named.
SEQUENCE_COLUMNS = ("sequence", "stay", "person", "patient", "subject")
TIME_COLUMNS = ("slice", "time")


def discretize(network: Network, table: pl.DataFrame) -> Network:
    """The network as it is to be trained on a table, with edges that suit its numbers.

    A node's `binning` finds edges where it has none, and where the numbers lie wholly outside
    those that it was cut for. The tables that were about the old states are then dropped.

    Returns
    -------
    Network
        The same nodes, with edges in the unit of their columns.
    """
    columns = _Columns(table)

    def for_table(node: Node) -> Node:
        if node.hidden or not node.numeric:
            return node
        if node.edges is None:
            as_numbers(columns.need(node.name))
        column = columns.get(node.name)
        return node if column is None else fitted(node, numbers_among(column))

    cut = Network(map(for_table, network.nodes))
    return cut.without_tables(recut(network, cut))


def recut(before: Network, after: Network) -> list[str]:
    """The nodes whose edges `discretize` replaced."""
    return [node.name for node in before.nodes if node.edges not in (None, after[node.name].edges)]


def encode(
    network: Network,
    table: pl.DataFrame,
    *,
    sequence: str | None = None,
    time: str | None = None,
    step: str | None = None,
) -> Evidence:
    """The evidence in a table that has a column for each observed node.

    A cell holds the name of a state, a number if the node has edges, or nothing. A column
    `do(node)` holds states that were set, and columns `node=state` hold soft evidence.

    Parameters
    ----------
    sequence
        The column that tells sequences apart, or "" if the table is one sequence.
    time
        The column that orders slices; by default `slice` or `time`. "" takes the rows in order.
        Whole numbers count slices, so one that is skipped is a slice with no values.
    step
        How long a slice lasts where `time` holds dates and times, such as "1h". A gap of several
        steps becomes slices with no values. By default it is found from the times, if they are
        regular. "row" makes each row the next slice.

    Returns
    -------
    Evidence
        A row for each slice of each sequence, in order.
    """
    columns = _Columns(table)
    if table.is_empty():
        raise InputError("the data has no rows.")
    seen, forced, weighed = {}, {}, {}
    for node in network.nodes:
        if (column := columns.get(f"do({node.name})")) is not None:
            forced[node.name] = as_codes(node, column)
        if (weights := _likelihoods(node, columns)) is not None:
            weighed[node.name] = weights
        column = columns.get(node.name)
        optional = node.name in forced or node.name in weighed
        if not node.hidden and (column is not None or not optional):
            seen[node.name] = _codes(node, columns.need(node.name))

    times = columns.choose(time, TIME_COLUMNS)
    sequences = _sequences(columns, sequence)
    if time is None and times is None:
        _check_no_order(columns, sequences)
    evidence, rows = arrange(network, sequences, times, step)
    for name, codes in seen.items():
        evidence[name][rows] = codes
    for name, codes in forced.items():
        given = codes != MISSING
        evidence[name][rows[given]] = codes[given]
        evidence.forced[rows[given], network.column(name)] = True
    for name, weights in weighed.items():
        spread = np.ones((len(evidence), weights.shape[1]))
        spread[rows] = weights
        evidence = evidence.weigh(name, spread)
    return evidence


class _Columns:
    """Finds columns whatever their letter case, and remembers which were asked for."""

    def __init__(self, table: pl.DataFrame) -> None:
        if not isinstance(table, pl.DataFrame):
            raise InputError(
                "the data must be a Polars frame. Make one with polars.DataFrame or "
                "polars.from_pandas."
            )
        self.table = table
        self.unused = list(table.columns)

    def get(self, name: str) -> pl.Series | None:
        found = [each for each in self.table.columns if _key(each) == _key(name)]
        if len(found) > 1:
            raise InputError(f"the columns {' and '.join(map(repr, found))} clash. Keep one.")
        self.unused = [each for each in self.unused if each not in found]
        return self.table[found[0]] if found else None

    def need(self, name: str) -> pl.Series:
        if (column := self.get(name)) is None:
            raise InputError(
                f"the data has no column {name!r}. Its columns are "
                f"{', '.join(self.table.columns)}. Rename one, or add it, even if empty."
            )
        return column

    def choose(self, named: str | None, usual: tuple[str, ...]) -> pl.Series | None:
        if named is not None:
            return self.need(named) if named else None
        unused = set(map(_key, self.unused))
        return next((self.get(name) for name in usual if name in unused), None)


def _key(name: str) -> str:
    return "".join(name.replace("_", " ").casefold().split())


def _sequences(columns: _Columns, name: str | None) -> pl.Series:
    found = columns.choose(name, SEQUENCE_COLUMNS)
    if found is None and name is None and columns.unused:
        raise ColumnNeededError(
            f"Does a column tell sequences apart, such as {' or '.join(columns.unused[:5])}?",
            'Name it with --sequence, or give --sequence "" if all rows are one sequence.',
        )
    if found is None:
        return pl.zeros(columns.table.height, pl.Int64, eager=True)
    names = found if found.dtype.is_integer() else as_text(found)
    refuse(found, as_text(names) == "", "Every row must say which sequence it is in.")
    return names


def _check_no_order(columns: _Columns, sequences: pl.Series) -> None:
    """Rows are taken in their order only if no column looks as if it might give another."""
    for name in columns.unused:
        places = pl.DataFrame({"sequence": sequences, "place": as_text(columns.table[name])})
        if places["place"].str.contains(r"^-?\d[^.]*(\.0*)?$|^\d+[-/.]\d+[-/.]").all() and (
            places.is_unique().all()
        ):
            raise ColumnNeededError(
                f"Does the column {name} order the slices?",
                'Name it with --time, or give --time "" if each row is the next slice.',
            )


def _codes(node: Node, column: pl.Series) -> Integers:
    if node.span:
        check_unit(node, numbers_among(column))
    return as_codes(node, column)


def _likelihoods(node: Node, columns: _Columns) -> Floats | None:
    names = [f"{node.name}={state}" for state in node.states]
    if not any(_key(each).startswith(_key(f"{node.name}=")) for each in columns.table.columns):
        return None
    weights = np.column_stack([as_numbers(columns.need(name)) for name in names])
    weights[np.isnan(weights).all(axis=1)] = 1
    wrong = ~((weights >= 0).all(axis=1) & (weights > 0).any(axis=1))
    remedy = "Soft evidence needs a number for every state: none below 0, and one above."
    refuse(columns.need(names[0]), pl.Series(np.asarray(wrong)), remedy)
    return weights
