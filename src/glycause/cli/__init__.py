"""The command line. A command parses its options, calls one function and prints the result.

Modules here import the library inside their commands, so that `--help` starts at once.
"""

import atexit
import gc
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from glycause.addresses import without_token
from glycause.cli import (
    app,
    basal,
    causes,
    comparison,
    data,
    dbn,
    forecast,
    highs,
    icu,
    illness,
    lows,
    metrics,
    monitor,
    outbreaks,
    report,
    settings,
    simulate,
    triage,
    twin,
)
from glycause.errors import InputError, MissingExtraError


class _HidingTokens(TyperGroup):
    """A usage error repeats the argument that it is about, which may hold a site's token."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := vars(error).get("message"), str):
                vars(error)["message"] = without_token(message)
            raise


commands = typer.Typer(
    cls=_HidingTokens,
    help="Why glucose went wrong, and what comes next.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in (
    *(report, triage, app, metrics, comparison, highs, lows, causes, settings, twin),
    *(forecast, illness, basal, outbreaks, monitor, icu, dbn, data, simulate),
):
    commands.add_typer(_module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("glycause", version("glycause"))
        raise typer.Exit


@commands.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    pass


def _collect_seldom() -> None:
    """Libraries make objects that last, and searching them for garbage costs a tenth of a run."""
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        _collect_seldom()
        # BLAS's threads only spin on matrices as small as a person's, and take time to start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        commands(arguments, prog_name="glycause")
    except (InputError, MissingExtraError) as error:
        print(without_token(f"error: {error}"), file=sys.stderr)
        sys.exit(2)
