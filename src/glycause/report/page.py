"""A person's page: the findings, then every section that their data allows."""

import warnings
from typing import NamedTuple

from markupsafe import Markup
from polars.exceptions import PanicException

from glycause.analyses.consensus import ENOUGH_WEAR
from glycause.report.html import render
from glycause.report.section import HIGHS, LOWS, URGENT, Finding, Missing, Section
from glycause.report.sections import DIARY_SECTIONS, SECTIONS, Sections
from glycause.report.subject import Subject

TITLE = "Glucose report"
MOST_TOPICS, MOST_FINDINGS = 3, 3
"""On the first page, and under each of those topics."""


class Headline(NamedTuple):
    title: str
    texts: list[str]
    gain: str | None
    anchor: str
    """The section with the evidence."""


def person_page(subject: Subject, *, named: bool = False) -> str:
    """The whole report as a document. `named` puts the person's study code in the heading."""
    title = f"{TITLE}: {subject.record.person}" if named else TITLE
    return render("person.html", title=title, report=report_body(subject, title))


def report_body(subject: Subject, title: str = TITLE) -> Markup:
    """The report as a fragment, for a page that has the shared stylesheet."""
    wanted = SECTIONS if subject.has_sensor else DIARY_SECTIONS
    built = _build(subject, wanted)
    sections = {name: part for name, part in built.items() if isinstance(part, Section)}
    topics = _topics(sections)
    return render(
        "report.html",
        subject=subject,
        title=title,
        topics=topics,
        is_urgent=any(topic.title == URGENT for topic in topics),
        sections=sections,
        missing=[part for part in built.values() if isinstance(part, Missing)],
        failed=[name for name in wanted if name not in built],
        enough_wear=ENOUGH_WEAR,
    )


def _topics(sections: dict[str, Section]) -> list[Headline]:
    """The weightiest of those that are urgent or promise a gain.

    Where anything points to less basal insulin, nothing here points to more.
    """
    found = [(each, name) for name, section in sections.items() for each in section.findings]
    less = any(finding.basal < 0 for finding, _ in found)
    told: dict[str, list[Finding]] = {}
    anchors = {topic: topic.lower() for topic in (LOWS, HIGHS) if topic.lower() in sections}
    for finding, name in sorted(found, key=lambda pair: -pair[0].weight):
        if not (less and finding.basal > 0):
            told.setdefault(finding.topic, []).append(finding)
            anchors.setdefault(finding.topic, name)
    topics = []
    for title, findings in told.items():
        leading = sorted(findings, key=lambda finding: not finding.gain)[:MOST_FINDINGS]
        if (gain := leading[0].gain) or title == URGENT:
            topics.append(Headline(title, [each.text for each in leading], gain, anchors[title]))
    return topics[:MOST_TOPICS]


def _build(subject: Subject, wanted: Sections) -> dict[str, Section | Missing | None]:
    """The sections that could be made. A fault in one must not cost the reader the others."""
    built = {}
    for name, build in wanted.items():
        try:
            built[name] = build(subject)
        except (Exception, PanicException) as error:
            warnings.warn(f"the {name} section failed: {error!r}", RuntimeWarning, stacklevel=1)
    return built
