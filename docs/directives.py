"""Two directives that write the reference from the code, so that it cannot fall behind."""

import inspect
import re
from pkgutil import resolve_name

import typer
from docutils.nodes import Node
from sphinx.application import Sphinx
from sphinx.domains.python import PythonDomain
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

import glycause
from glycause.cli import commands
from glycause.record.result import Result

_SHORT_TYPES = {
    r"[~\w.]*_Buffer \|.*?_NestedSequence\[complex \| bytes \| str\]": "ArrayLike",
    r"[~\w.]*ndarray\[tuple\[[~\w.]+, \.\.\.\], [~\w.]*dtype\[([~\w.]+)\]\]": r"NDArray[\1]",
    r"<built-in function (\w+)>": r"\1",
}


class Api(SphinxDirective):
    """The docstring of each name listed, and of the result class that each function returns."""

    has_content = True

    def run(self) -> list[Node]:
        lines = []
        for name in filter(None, self.content):
            for each in members(name):
                lines += self._entry(each)
        return self.parse_text_to_nodes("\n".join(["```{eval-rst}", *lines, "```"]))

    def _entry(self, name: str) -> list[str]:
        found = resolve_name(name)
        shown = self.env.current_document.setdefault("shown", set())
        if not callable(found) or found in shown:
            return []
        shown.add(found)
        if inspect.isclass(found):
            members = "   :members:\n   :undoc-members:\n   :exclude-members: __init__, __new__"
            return [f".. autoclass:: {name}", members, ""]
        returned = inspect.signature(found).return_annotation
        if inspect.isclass(returned) and issubclass(returned, Result):
            result = self._entry(f"{returned.__module__}.{returned.__name__}")
            return [f".. autofunction:: {name}", "", *result]
        return [f".. autofunction:: {name}", ""]


def members(name: str) -> list[str]:
    """A module stands for its public names."""
    found = resolve_name(name)
    if not inspect.ismodule(found):
        return [name]
    own = (key for key, value in vars(found).items() if inspect.getmodule(value) is found)
    public = getattr(found, "__all__", [key for key in own if not key.startswith("_")])
    return [member for key in public for member in members(f"{name}.{key}")]


class Commands(SphinxDirective):
    """What `--help` says of every command."""

    def run(self) -> list[Node]:
        text = "\n".join(_helps(typer.main.get_command(commands), "glycause"))
        return self.parse_text_to_nodes(text, allow_section_headings=True)


def _helps(group, path: str) -> list[str]:
    sections = []
    for name, command in group.commands.items():
        context = command.context_class(command, info_name=f"{path} {name}", terminal_width=84)
        heading = context.info_name.removeprefix("glycause ")
        sections.append(f"## {heading}\n\n```text\n{command.get_help(context)}\n```\n")
        if hasattr(command, "commands"):
            sections += _helps(command, context.info_name)
    return sections


def _with_short_types(directive: type[SphinxDirective]) -> type[SphinxDirective]:
    """Python spells NumPy's aliases out, and `ArrayLike` alone then fills three lines."""

    class Shortened(directive):
        def run(self) -> list[Node]:
            for spelt_out, short in _SHORT_TYPES.items():
                self.arguments[0] = re.sub(spelt_out, short, self.arguments[0])
                if "type" in self.options:
                    self.options["type"] = re.sub(spelt_out, short, self.options["type"])
            return super().run()

    return Shortened


def _keep_whole(app: Sphinx, what: str, name: str, obj, options, lines: list[str]) -> None:
    """Napoleon takes all before an attribute's first colon for its type, so give it none."""
    if what in ("attribute", "property") and lines and lines[0]:
        lines[0] = f": {lines[0]}"


def _drop_filler(app: Sphinx, what: str, name: str, obj, options, lines: list[str]) -> None:
    """Python gives each field of a named tuple a docstring that only says where it stands."""
    lines[:] = [line for line in lines if not line.startswith("Alias for field number")]


def _warn_of_missing_names(app: Sphinx, env: BuildEnvironment) -> None:
    for name in glycause.__all__:
        if f"glycause.{name}" not in env.domains.python_domain.objects:
            logging.getLogger(__name__).warning("glycause.%s is not in the reference", name)


def setup(app: Sphinx) -> None:
    app.add_directive("api", Api)
    app.add_directive("commands", Commands)
    for name in ("function", "method", "attribute", "property"):
        shortened = _with_short_types(PythonDomain.directives[name])
        app.add_directive_to_domain("py", name, shortened, override=True)
    app.connect("autodoc-process-docstring", _keep_whole, priority=0)
    app.connect("autodoc-process-docstring", _drop_filler)
    app.connect("env-check-consistency", _warn_of_missing_names)
