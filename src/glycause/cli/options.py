"""Options that many commands share."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from glycause.addresses import Status, as_typed, is_address
from glycause.errors import TABLE_ENDINGS, InputError

if TYPE_CHECKING:
    from glycause.record import Record

T = TypeVar("T")

FILES = "Exports, folders, zips, tidy tables, or a Nightscout address: 'https://HOST?token=TOKEN'."

_WRITTEN = ("output", "choices")
"""The options that name a table to write."""

Start = Annotated[
    str | None, Option("--from", "--start", metavar="DATE", help="The first day to include.")
]
End = Annotated[
    str | None, Option("--to", "--end", metavar="DATE", help="The last day to include.")
]
AsOf = Annotated[
    str | None, Option(metavar="TIME", help="Ignore later rows. By default, the last row.")
]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Workers = Annotated[
    int | None,
    Option(min=1, help="Processes for a cohort, of about 0.5 GB each. By default, up to 4."),
]
DateOrder = Annotated[str | None, Option(help="dmy or mdy, if a file leaves it open.")]
InputUnit = Annotated[str | None, Option(help="mg/dL or mmol/L, if a file does not say.")]
SamePerson = Annotated[
    bool | None,
    Option("--same-person/--different-people", help="Whose the files are, if they leave it open."),
]
ShownUnit = Annotated[
    str | None, Option("--unit", help="Show mg/dL or mmol/L, not the input's unit.")
]


@dataclass(frozen=True)
class Inputs:
    """The files to read, and what they may not say themselves."""

    files: Annotated[list[Path], Argument(help=FILES)]
    people: Annotated[Path | None, Option(help="A table with a row of facts per person.")] = None
    therapy: Annotated[str | None, Option(help="injections, pump, automated or none.")] = None
    timezone: Annotated[str | None, Option(help="Such as Europe/Oslo.")] = None
    date_order: DateOrder = None
    input_unit: InputUnit = None
    same_person: SamePerson = None
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=HEADER",
            help="What a diary's column holds, such as time=When or bolus=Pen. Repeat for each.",
        ),
    ] = None

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `glycause.read`."""
        columns: dict[str, str] = {}
        for pair in self.column or ():
            role, _, header = pair.partition("=")
            if not header:
                raise InputError(f"--column {pair}: write it as ROLE=HEADER, such as time=When.")
            role = role.strip().lower()
            columns[role] = f"{columns[role]},{header}" if role in columns else header
        names = (each.name for each in fields(Inputs) if each.name not in ("files", "column"))
        given = {name: getattr(self, name) for name in names}
        return {**given, "columns": columns}

    def read(self) -> "Record":
        from glycause.readers import read

        return self.given_to(read)

    def given_to(self, reader: Callable[..., T]) -> T:
        """Call `glycause.read` or `glycause.inspect`."""
        with fetching(self.files) as (sources, progress):
            return reader(*sources, progress=progress, **self.options)


@contextmanager
def fetching(files: list[Path]) -> Iterator[tuple[list[Path | str], Status | None]]:
    """The files and addresses, and a line on a terminal that says how far a site has been read."""
    sources = [as_typed(path) for path in files]
    if not (any(map(is_address, sources)) and sys.stderr.isatty()):
        yield sources, None
        return
    from rich.console import Console

    with Console(stderr=True).status("Asking the Nightscout site") as status:
        yield sources, status.update


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass, whose fields Typer then sees as separate options."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(each.annotation).parameters
        for name, each in own.items()
        if isinstance(each.annotation, type) and is_dataclass(each.annotation)
    }

    @wraps(command)
    def run(**values: Any) -> None:
        _spare_inputs(command.__name__, values)
        for name, members in groups.items():
            values[name] = own[name].annotation(**{each: values.pop(each) for each in members})
        command(**values)

    flat = [each for name, each in own.items() if name not in groups]
    flat += [each for members in groups.values() for each in members.values()]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    run.__dict__["__signature__"] = signature
    return run


def _spare_inputs(command: str, values: dict[str, Any]) -> None:
    """Refuse to write a result over a file that it is made from, which may be the only copy."""
    # A model that is trained further may take its own place.
    passed_over = (*_WRITTEN, "model") if command == "train" else _WRITTEN
    given = (value for name, value in values.items() if name not in passed_over)
    named = [each for value in given for each in (value if isinstance(value, list) else [value])]
    for name in _WRITTEN:
        target = values.get(name)
        if target and target.is_file() and any(_holds(each, target) for each in named):
            raise InputError(
                f"{target}: this is one of the inputs, or lies in a folder of them. "
                f"Give --{name} another name."
            )


def _holds(given: object, file: Path) -> bool:
    """Whether an argument names this file, or a folder in which it would be read."""
    # Unlike pathlib's, these tests take text of any length.
    if isinstance(given, Path) and os.path.isdir(given):  # noqa: PTH112
        is_table = file.suffix.lower() in TABLE_ENDINGS
        return is_table and any(each.is_file() and file.samefile(each) for each in given.rglob("*"))
    return isinstance(given, str | Path) and os.path.isfile(given) and file.samefile(given)  # noqa: PTH113
