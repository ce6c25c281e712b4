"""How `make docs` builds the manual. Its pages load nothing from elsewhere."""

import sys
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

sys.path.append(str(Path(__file__).parent))

project = html_title = "glycause"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "directives"]

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4

default_role = "code"
autodoc_class_signature = "separated"
autodoc_member_order = "bysource"
napoleon_google_docstring = napoleon_use_param = napoleon_use_rtype = False
python_maximum_signature_line_length = 80
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["manual.css"]
html_copy_source = html_show_copyright = html_show_sphinx = False
html_show_search_summary = False  # A page that is opened as a file cannot fetch the others.

_FROM_THE_ROOT = {
    "](docs/": "](",
    'src="docs/': 'src="',
    "](README.md": "](index.md",
    "](LICENSE": "](../LICENSE",
}


def _relink(app: Sphinx, path: Path, parent: str, text: list[str]) -> None:
    """The pages at the repository's root are included here, so their links must move too."""
    for there, here in _FROM_THE_ROOT.items():
        text[0] = text[0].replace(there, here)


def setup(app: Sphinx) -> None:
    app.connect("include-read", _relink)
    app.add_lexer("csv", TextLexer)
