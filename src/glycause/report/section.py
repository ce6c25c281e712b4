"""What each section of a report gives back."""

from typing import NamedTuple

from markupsafe import Markup

URGENT, LOWS, HIGHS = "Urgent", "Lows", "Highs"
"""Topics on which several sections have findings."""


class Finding(NamedTuple):
    """One or two plain sentences for the top of the report."""

    text: str
    weight: int
    """100 for urgent care, 90 for danger, 70 for an explanation, 50 for a description."""
    topic: str
    """Findings on one topic are told together, under this heading."""
    gain: str | None = None
    """What to expect of dealing with it. A finding with none adds to one of its topic that has."""
    basal: int = 0
    """1 if it points to more basal or long-acting insulin, and -1 if to less."""


class Section(NamedTuple):
    title: str
    html: Markup
    findings: tuple[Finding, ...] = ()


class Missing(NamedTuple):
    """A section that the data does not allow, and what would unlock it."""

    title: str
    needs: str
