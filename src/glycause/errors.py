"""The errors that users are meant to see."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import PurePath
from typing import Literal

Question = Literal["date_order", "timezone", "input_unit", "same_person"]
TABLE_ENDINGS = (".csv", ".json", ".parquet")


class InputError(ValueError):
    """Input that cannot be used. The message says where, what was found, and the remedy."""


class AmbiguousInputError(InputError):
    """Only the user can settle this. `option` is the argument of `read` that takes the answer."""

    def __init__(self, message: str, option: Question) -> None:
        super().__init__(message)
        self.option = option

    def __reduce__(self) -> tuple[type, tuple[str, Question]]:
        return type(self), (str(self), self.option)


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message gives the install command."""


def check_choice(name: str, given: object, choices: Collection[str]) -> None:
    if given not in choices:
        *most, last = choices
        raise InputError(f"{name} is {given!r}, but must be {', '.join(most)} or {last}.")


def check_ending(path: str | PathLike[str], *endings: str) -> None:
    """Of a file that is to be written, so that a slip cannot write over one of another kind."""
    if PurePath(path).suffix.lower() not in endings:
        *most, last = endings
        listed = f"{', '.join(most)} or {last}" if most else last
        raise InputError(f"{path}: the name must end in {listed}.")


def is_paper(method: str) -> bool:
    """Whether `method` asks for a paper's own method, and not for the default."""
    check_choice("method", method, ("default", "paper"))
    return method == "paper"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, which comes with the {extra!r} extra. "
            f'In the glycause checkout, run: pip install ".[{extra}]"'
        ) from error
