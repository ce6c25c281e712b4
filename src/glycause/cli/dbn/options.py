"""Where a network's data comes from, what evidence is added to it, and where answers go."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glycause.cli.options import DateOrder
from glycause.cli.output import Output, print_table
from glycause.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from glycause.arrays import Booleans
    from glycause.engines.dbn import Evidence, Network

Model = Annotated[Path, Argument(help="A model file.", show_default=False)]
Nodes = Annotated[
    list[str] | None, Option("--node", help="A node to report; can be repeated. Default: all.")
]
Do = Annotated[
    list[str] | None, Option(metavar="NODE=STATE[@SLICE]", help="Set a state from outside.")
]
Database = Annotated[
    str | None,
    Option(envvar="GLYCAUSE_DBN_DATABASE", metavar="URL", help="An SQLite file, or a URL."),
]


@dataclass(frozen=True)
class DataSource:
    """A table with a row per slice and a column per observed node."""

    file: Annotated[
        Path | None, Argument(help="CSV, Parquet or a workbook, with a row per slice.")
    ] = None
    query: Annotated[str | None, Option(help="A SELECT on --database, in place of a file.")] = None
    sequence: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that tells sequences apart.")
    ] = None
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that orders the slices.")
    ] = None
    step: Annotated[
        str | None,
        Option(help="How long a slice lasts, such as 1h, or 'row' to take no notice of gaps."),
    ] = None
    date_order: DateOrder = None

    def read(
        self, network: "Network", database: str | None, *, find_edges: bool = False
    ) -> "Evidence":
        from glycause.engines.dbn import discretize, encode
        from glycause.readers.network_data import interpret

        cells = self._cells(database)
        try:
            table = interpret(cells, network, time=self.time, date_order=self.date_order)
            binned = discretize(network, table) if find_edges else network
            return encode(binned, table, sequence=self.sequence, time=self.time, step=self.step)
        except InputError as error:
            raise InputError(f"{self.file or 'the query'}: {error}") from None

    def _cells(self, database: str | None) -> "pl.DataFrame":
        if self.file and not self.query:
            from glycause.readers.network_data import read_cells

            return read_cells(self.file)
        if self.query and database and not self.file:
            from glycause.readers.sql import read_query

            return read_query(database, self.query)
        raise InputError("give the data either as a file, or with --database and --query.")


@dataclass(frozen=True)
class EvidenceOptions:
    """Evidence from the command line, which takes the place of the data's where both speak."""

    slices: Annotated[
        int | None, Option(min=1, help="In place of data, one sequence of this many empty slices.")
    ] = None
    see: Annotated[
        list[str] | None,
        Option(metavar="NODE=STATE[@SLICE]", help="Observe a state. SLICE is a number or 'last'."),
    ] = None
    do: Do = None
    weigh: Annotated[
        list[str] | None,
        Option(metavar="NODE=L1,L2,…[@SLICE]", help="Soft evidence: a likelihood for each state."),
    ] = None

    def evidence(
        self, model: Path, data: DataSource, database: str | None, ahead: int = 0
    ) -> "Evidence":
        from glycause.engines.dbn import Evidence

        network = load_trained(model)
        if self.slices and (data.file or data.query):
            raise InputError("--slices stands in for data. Give one or the other.")
        known = (
            Evidence.blank(network, self.slices) if self.slices else data.read(network, database)
        )
        return self.apply(known.extend(ahead), ahead)

    def apply(self, evidence: "Evidence", ahead: int = 0) -> "Evidence":
        """Where the last slices lie `ahead`, evidence that names no slice is about those."""
        from glycause.engines.dbn.bins import as_number

        for kind in ("see", "do", "weigh"):
            for text in getattr(self, kind) or ():
                node, equals, rest = text.partition("=")
                if not equals:
                    raise InputError(f"--{kind} {text}: write it as NODE=…, or NODE=…@SLICE.")
                state, place = rest.rsplit("@", 1) if "@" in rest else (rest, None)
                at = _rows(evidence, place, ahead)
                evidence = evidence.forget(node, at)
                if kind == "weigh":
                    weights = [as_number(each) for each in state.split(",")]
                    evidence = evidence.weigh(node, weights, at)
                else:
                    evidence = (evidence.do if kind == "do" else evidence.observe)(node, state, at)
        return evidence


def load_trained(model: Path) -> "Network":
    from glycause.engines.dbn import load

    if not (network := load(model)).trained:
        raise InputError(f"{model}: some tables are missing. Run glycause dbn train first.")
    return network


def _rows(evidence: "Evidence", place: str | None, ahead: int) -> "Booleans | range | int | None":
    if place is None:
        return range(-ahead, 0) if ahead else None
    if place == "last":
        return -ahead - 1
    numbers = evidence.index["slice"]
    if not (named := numbers.cast(str) == place).any():
        raise InputError(
            f"there is no slice {place!r}. Use 'last', or a number from {numbers.min()!s} to "
            f"{numbers.max()!s}."
        )
    return named.to_numpy()


@dataclass(frozen=True)
class QueryOutput(Output):
    """Where a table of answers goes, which may also be a database."""

    json: Annotated[bool, Option("--json", help="Print the table as JSON.")] = False
    database: Database = None
    into: Annotated[str | None, Option(metavar="TABLE", help="Write the table to --database.")] = (
        None
    )
    if_exists: Annotated[str, Option(help="fail, append or replace, for --into.")] = "fail"

    def __post_init__(self) -> None:
        if self.into and not self.database:
            raise InputError("--into names a table. Say in which database, with --database.")

    def give(self, table: "pl.DataFrame", readable: "pl.DataFrame | None" = None) -> None:
        self.send(table)
        if self.into and self.database:
            from glycause.readers.sql import write_rows

            write_rows(self.database, self.into, table, if_exists=self.if_exists)
        elif self.is_for_people:
            print_table(table if readable is None else readable)
