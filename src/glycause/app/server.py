"""Putting the app together, and serving it to this computer alone."""

import secrets
import socket
import threading
import webbrowser

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles

from glycause.analyses.what_if import change_doses, what_if
from glycause.app import editor, explain
from glycause.app.guard import guard
from glycause.errors import InputError
from glycause.library import Library
from glycause.report import Subject, person_page
from glycause.simulate import simulate_person

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8400
"""The same each time, so that a page which is open works again after a restart."""


def create_app(library: Library | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.uploads = explain.Uploads()
    app.state.library = library or Library()
    app.state.token, app.state.ticket = secrets.token_urlsafe(16), secrets.token_urlsafe(16)
    app.middleware("http")(guard)
    app.exception_handler(InputError)(_refuse)
    app.mount("/htmx", StaticFiles(packages=[("django_htmx", "static/django_htmx")]))
    app.mount("/static", StaticFiles(packages=[("glycause.app", "static")]))
    app.include_router(explain.router)
    app.include_router(editor.router)
    return app


def serve(port: int | None = None, *, browser: bool = True) -> None:
    """Serve until interrupted. Port 0 takes any free one, as does None if the usual is taken."""
    app, listener = create_app(), _listen(port)
    address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
    print(f"glycause is at {address}#token={app.state.token} (Ctrl+C stops it)", flush=True)
    threading.Thread(target=_warm_up, daemon=True).start()
    if browser:
        once = f"{address}#ticket={app.state.ticket}"
        threading.Thread(target=webbrowser.open, args=(once,), daemon=True).start()
    with listener:
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise InputError(f"port {port} cannot be used. Choose another with --port.") from error


def _refuse(request: Request, error: InputError) -> Response:
    return PlainTextResponse(str(error), status_code=422)


def _warm_up() -> None:
    """Load the models and the compiled code while the user is still looking for their file."""
    subject = Subject.of(simulate_person(21).record)
    person_page(subject)
    what_if(subject.whole, change_doses(subject.whole, bolus=0.9))
