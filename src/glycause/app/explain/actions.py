"""What the user can do to an upload. One that opens another answers with its key."""

from dataclasses import replace
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Request, UploadFile
from pydantic import NaiveDatetime

from glycause.app.explain.files import File, GivenOptions
from glycause.app.explain.uploads import KEPT, AllHeld, Held, Upload
from glycause.errors import InputError
from glycause.record.people import timezone_named

router = APIRouter(prefix="/uploads")

Field = Annotated[str | None, Form()]


@router.post("")
def add_files(files: list[UploadFile], uploads: AllHeld, upload: str = "") -> dict[str, str] | None:
    """They join the `upload` that is open, unless that is the demo."""
    held = uploads.get(upload)
    target = Upload() if held is None or held.is_demo else held
    target.add(File(file.filename or "", file.file.read()) for file in files)
    return None if target is held else {"upload": uploads.hold(target).key}


@router.post("/demo")
def open_demo(uploads: AllHeld) -> dict[str, str]:
    return {"upload": uploads.hold(Upload(is_demo=True)).key}


@router.post("/{key}/files/{file}/remove")
def remove_file(upload: Held, file: str) -> None:
    upload.files = {key: each for key, each in upload.files.items() if key != file or key == KEPT}


@router.post("/{key}/files/{file}/columns")
async def choose_columns(upload: Held, file: str, request: Request) -> None:
    async with request.form() as form:
        columns = {role: str(header) for role, header in form.items() if header}
    if len(set(columns.values())) < len(columns):
        raise InputError("A column can hold only one thing. Choose each once.")
    if file in upload.files:
        upload.files = upload.files | {file: replace(upload.files[file], columns=columns)}


@router.post("/{key}/answers")
async def answer(upload: Held, request: Request) -> None:
    async with request.form() as form:
        given = {option: str(value) or None for option, value in form.items()}
    if zone := given.get("timezone"):
        given["timezone"] = timezone_named(zone)
    upload.answers = GivenOptions.model_validate(upload.answers.model_dump() | given)


@router.post("/{key}/days/{day}")
def mark_day(upload: Held, day: date, left_out: bool, person: str | None = None) -> None:
    upload.mark(person, lambda marks: marks.with_day(day, left_out=left_out))


@router.post("/{key}/lows/{start}")
def mark_low(
    upload: Held, start: NaiveDatetime, cause: Field = None, person: str | None = None
) -> None:
    upload.mark(person, lambda marks: marks.with_cause(start, cause or None))
