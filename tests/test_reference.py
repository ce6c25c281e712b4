"""What the manual's reference promises of every name in it."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from docs.directives import members

PAGES = sorted(Path(__file__).parents[1].glob("docs/reference/*.md"))
LISTED = [
    member
    for page in PAGES
    for block in re.findall(r"```\{api\}\n(.*?)```", page.read_text("utf-8"), re.S)
    for name in block.split()
    for member in members(name)
]
FUNCTIONS = [name for name in LISTED if inspect.isfunction(resolve_name(name))]
CLASSES = [name for name in LISTED if inspect.isclass(resolve_name(name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_that_returns_something_says_what(name):
    """An engine's formula may say it in its one line."""
    function = resolve_name(name)
    text = inspect.getdoc(function)
    assert text
    is_formula = ".engines." in name and "\n" not in text
    if inspect.signature(function).return_annotation is not None and not is_formula:
        assert re.search(r"^(Returns|Yields)\n-+\n\S.*\n    \S", text, re.M)


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_and_its_methods_say_what_they_are(name):
    kind = resolve_name(name)
    assert not (kind.__doc__ or "").startswith(f"{kind.__name__}(")
    assert kind.__doc__
    methods = (getattr(kind, key) for key in vars(kind) if not key.startswith("_"))
    assert not [each.__name__ for each in methods if inspect.isroutine(each) and not each.__doc__]
