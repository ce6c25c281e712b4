"""What the user is working on. It is held in memory, so only what they keep outlives the app."""

import secrets
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from hashlib import sha256
from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, Request
from pydantic import BaseModel

from glycause.app.explain.files import File, GivenOptions, ReadOutcome, read_files
from glycause.app.guard import LARGEST_UPLOAD
from glycause.errors import InputError
from glycause.library import Kept, Marks
from glycause.record import Record
from glycause.report import Subject
from glycause.simulate import simulate_person

T = TypeVar("T")

MOST_HELD = 4
KEPT = "kept"
"""The key of the file that came from the library."""


class Choices(BaseModel, frozen=True):
    """What is on show. The page's address holds these, so a reload or Back finds them again."""

    person: str | None = None
    start: date | None = None
    end: date | None = None
    unit: str | None = None
    targets: str = "standard"


@dataclass(eq=False)
class Upload:
    """The files dropped so far, and what the user has said of them."""

    is_demo: bool = False
    files: dict[str, File] = field(default_factory=dict)
    answers: GivenOptions = field(default_factory=GivenOptions)
    marks: dict[str, Marks] = field(default_factory=dict)
    """By person."""
    kept: Kept | None = None
    key: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    lock: threading.RLock = field(default_factory=threading.RLock)
    _latest: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def add(self, files: Iterable[File]) -> None:
        """A file that is here already is not added again."""
        new = {sha256(file.content).hexdigest()[:16]: file for file in files}
        new = {key: file for key, file in new.items() if key not in self.files}
        if sum(len(file.content) for file in (self.files | new).values()) > LARGEST_UPLOAD:
            raise InputError(f"Together, the files can be at most {LARGEST_UPLOAD // 2**20} MB.")
        if new:
            self.files = self.files | new
            # It was said of the earlier files, and these may be somebody else's.
            self.answers = self.answers.model_copy(update={"same_person": None})

    def start_from(self, kept: Kept) -> None:
        """Hold what the library has of a person, and nothing else."""
        self.kept, self.answers = kept, GivenOptions()
        self.files = {KEPT: File(kept.name, kept.original.read_bytes())}
        self.marks = {self.record.person: kept.marks}

    def latest(self, name: str, given: object, make: Callable[[], T]) -> T:
        """What `make` gives. It is made again only if `given` has changed since the last time."""
        with self.lock:
            if name not in self._latest or self._latest[name][0] != given:
                self._latest[name] = given, make()
            return cast(T, self._latest[name][1])

    @property
    def reading(self) -> ReadOutcome:
        if self.is_demo:
            return self.latest("reading", None, lambda: ReadOutcome(simulate_person().record))
        given = self.files, self.answers
        return self.latest("reading", given, lambda: read_files(*given))

    @property
    def record(self) -> Record:
        if (record := self.reading.record) is None:
            raise InputError("No file has been read yet.")
        return record

    @property
    def people(self) -> list[str]:
        """Those with sensor readings or, if there are none, everybody."""
        record = self.record
        return self.latest("people", record, lambda: _wearers(record))

    @property
    def can_be_added(self) -> bool:
        """Whether this is a kept person's record and more, and nobody else's."""
        reading = self.reading
        used = self.files.keys() - reading.passed_over.keys()
        if reading.record is None or reading.record.people.height > 1 or KEPT not in used:
            return False
        return len(used) > 1 or self.answers.therapy is not None

    def person(self, name: str | None) -> Record:
        """The one who is named, or the only one."""
        people = self.people
        return self.record.only(name if name and len(people) > 1 else people[0])

    def marks_of(self, person: Record) -> Marks:
        return self.marks.get(person.person, Marks())

    def mark(self, name: str | None, change: Callable[[Marks], Marks]) -> None:
        """A kept person's marks are stored at once."""
        with self.lock:
            person = self.person(name)
            marks = change(self.marks_of(person))
            if self.kept and self.record.people.height == 1:
                self.kept = self.kept.save(marks=marks)
            self.marks[person.person] = marks

    def subject(self, choices: Choices) -> Subject:
        """Its record is the same object for as long as it can be, since twins are kept with it."""
        person = self.person(choices.person)
        marks = self.marks_of(person)
        given = self.record, person.person, choices.unit
        whole = self.latest("person", given, lambda: person.in_unit(choices.unit))
        period = whole, choices.targets, choices.start, choices.end, marks.left_out
        plain = self.latest("period", period, lambda: Subject.of(*period))
        causes = {**plain.marks, **marks.causes}
        return self.latest("subject", (plain, causes), lambda: replace(plain, marks=causes))


def _wearers(record: Record) -> list[str]:
    names = [person.person for person in record.each() if "glucose" in person.table["signal"]]
    return names or record.people["person"].to_list()


class Uploads:
    """The few that were used last, each behind a key that cannot be guessed."""

    def __init__(self) -> None:
        self._held: dict[str, Upload] = {}

    def hold(self, upload: Upload) -> Upload:
        others = [pair for pair in self._held.items() if pair[1] is not upload]
        self._held = dict([*others, (upload.key, upload)][-MOST_HELD:])
        return upload

    def get(self, key: str) -> Upload | None:
        upload = self._held.get(key)
        return upload and self.hold(upload)

    def of(self, kept: Kept) -> Upload | None:
        """Where a kept person is open. Tabs share it, so none overwrites another's marks."""
        opened = (each for each in self._held.values() if each.kept and each.kept.code == kept.code)
        return next(opened, None)

    def forget(self, upload: Upload | None) -> None:
        self._held = {key: each for key, each in self._held.items() if each is not upload}


async def _uploads(request: Request) -> Uploads:
    uploads: Uploads = request.app.state.uploads
    return uploads


AllHeld = Annotated[Uploads, Depends(_uploads)]


async def _upload(key: str, uploads: AllHeld) -> Upload:
    if upload := uploads.get(key):
        return upload
    raise InputError("These files are no longer held. Drop them again.")


Held = Annotated[Upload, Depends(_upload)]
