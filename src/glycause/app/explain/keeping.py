"""The library in the app: keep a person, open them, add to their record, delete them.

Anybody with an account on this computer can reach the app's port. So the library opens only to a
page that has the token from the address which the app printed.
"""

import secrets
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Header, Request
from fastapi.responses import HTMLResponse

from glycause.app.explain.uploads import AllHeld, Held, Upload, Uploads
from glycause.app.pages import page
from glycause.errors import InputError
from glycause.library import Kept, Library

router = APIRouter()

LOCKED = (
    "What is kept on this computer opens only from the whole address that “glycause app” printed "
    "when it started. Open that address once in this browser."
)


async def _library(request: Request, token: Annotated[str, Header()] = "") -> Library | None:
    state = request.app.state
    return state.library if secrets.compare_digest(token.encode(), state.token.encode()) else None


async def _unlocked(library: Annotated[Library | None, Depends(_library)]) -> Library:
    if library is None:
        raise InputError(LOCKED)
    return library


Unlocked = Annotated[Library, Depends(_unlocked)]


@router.post("/library/token")
async def redeem(request: Request, ticket: str) -> str | None:
    """The token, once. The browser is started with a ticket, as others can see its command line."""
    state = request.app.state
    if not secrets.compare_digest(ticket.encode(), state.ticket.encode()):
        return None
    state.ticket = secrets.token_urlsafe(16)
    return str(state.token)


@router.get("/library")
def kept_people(library: Annotated[Library | None, Depends(_library)]) -> HTMLResponse:
    return page("library.html", library=library, people=list(library or ()), locked=LOCKED)


@router.post("/uploads/{key}/keep")
def keep(
    upload: Held,
    library: Unlocked,
    uploads: AllHeld,
    name: Annotated[str, Form()] = "",
    person: str | None = None,
) -> dict[str, str]:
    record = upload.person(person)
    return _opened(library.keep(name, record, upload.marks_of(record)), uploads)


@router.post("/uploads/{key}/add")
def add(upload: Held, library: Unlocked) -> None:
    """Store the files that were dropped on a kept person. Until now they were only shown."""
    with upload.lock:
        if upload.kept is None or not upload.can_be_added:
            raise InputError("Only files of the same person can be added to a kept record.")
        upload.start_from(library[upload.kept.code].save(person=upload.record))


@router.post("/library/{code}/open")
def open_kept(code: str, library: Unlocked, uploads: AllHeld) -> dict[str, str]:
    return _opened(library[code], uploads)


@router.post("/library/{code}/delete")
def delete(code: str, library: Unlocked, uploads: AllHeld) -> dict[str, str]:
    kept = library[code]
    uploads.forget(uploads.of(kept))
    kept.delete()
    return {}


def _opened(kept: Kept, uploads: Uploads) -> dict[str, str]:
    if not (upload := uploads.of(kept)):
        upload = Upload()
        upload.start_from(kept)
    return {"upload": uploads.hold(upload).key, "kept": kept.code}
