"""Reading dropped files. One that cannot be used is passed over, and costs the others nothing."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from glycause.errors import AmbiguousInputError, InputError, Question
from glycause.readers import READERS, diary, read
from glycause.readers.walk import source_of
from glycause.record import Record


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header of each role, where the user has chosen them."""


class GivenOptions(BaseModel, frozen=True):
    """What the user has said where the files leave it open. These are options of `read`."""

    date_order: str | None = None
    timezone: str | None = None
    input_unit: str | None = None
    same_person: bool | None = None
    therapy: str | None = None


@dataclass
class ReadOutcome:
    """A record, or a question, or neither if no file could be used. Files go by their keys."""

    record: Record | None = None
    question: Question | None = None
    doubt: str = ""
    """Why the question is asked, or else what stopped the reading of all the files."""
    passed_over: dict[str, str] = field(default_factory=dict)
    """The reason for each."""
    headers: dict[str, list[str]] = field(default_factory=dict)
    """Those of each table whose columns the user may choose."""


def read_files(files: Mapping[str, File], answers: GivenOptions) -> ReadOutcome:
    """They touch the disk only here, in a private folder."""
    reading = ReadOutcome()
    with TemporaryDirectory(prefix="glycause-") as folder:
        paths = {key: Path(folder, key, _plain_name(file.name)) for key, file in files.items()}
        for key, path in paths.items():
            path.parent.mkdir()
            path.write_bytes(files[key].content)
        while usable := {key: paths[key] for key in paths if key not in reading.passed_over}:
            try:
                reading.record = _read({usable[key]: files[key] for key in usable}, answers)
                break
            except InputError as error:
                words = _for_the_page(error, {paths[key]: files[key].name for key in paths})
                blamed = [key for key, path in usable.items() if str(path) in str(error)]
                if isinstance(error, AmbiguousInputError):
                    reading.question = error.option
                if reading.question or not blamed:
                    reading.doubt = words
                    break
                # Of two that do not go together, the later gives way.
                key = blamed[-1]
                reading.passed_over[key] = words.removeprefix(f"{files[key].name}: ")
                if "--column" in str(error):
                    reading.headers[key] = _headers(paths[key])
        tables = (key for key in paths if files[key].columns or _is_plain_table(paths[key]))
        reading.headers |= {key: _headers(paths[key]) for key in tables}
    return reading


def _read(files: Mapping[Path, File], answers: GivenOptions) -> Record:
    """`read` takes one choice of columns, so among other files such a table is converted first."""
    options = answers.model_dump()
    if len(files) == 1:
        [(path, file)] = files.items()
        return read(path, columns=file.columns, **options)
    paths = []
    for path, file in files.items():
        paths.append(path.with_name(f"{path.name}.parquet") if file.columns else path)
        if file.columns:
            _read({path: file}, answers).write(paths[-1])
    return read(*paths, **options)


def _is_plain_table(path: Path) -> bool:
    """No vendor's export, and so it may have a column that was not understood."""
    with suppress(InputError):
        source = source_of(path)
        return next((each for each in READERS if each.recognise(source)), None) is diary
    return False


def _headers(path: Path) -> list[str]:
    """The first of the rows that have the most cells filled."""
    rows: list[list[str]] = []
    with suppress(InputError):
        sheets = source_of(path).headers
        rows = [[name for name in row.names if name] for sheet in sheets for row in sheet]
    return max(rows, key=len, default=[])


def _for_the_page(error: InputError, names: Mapping[Path, str]) -> str:
    """With the files' own names, and without the sentences about command-line options."""
    words = str(error)
    for path, name in names.items():
        words = words.replace(f"{path}.parquet", name).replace(str(path), name)
    first, *rest = re.split(r"(?<=\.) (?=[A-Z])", words)
    return " ".join([first, *(sentence for sentence in rest if " --" not in sentence)])


def _plain_name(name: str) -> str:
    """Some formats keep a study code in the file's name, so as much of it stays as is safe."""
    kept = "".join(c if c.isalnum() or c in "-_. " else "_" for c in PureWindowsPath(name).name)
    return kept[-60:].strip(". ") or "file"
