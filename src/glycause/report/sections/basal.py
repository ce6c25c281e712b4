"""How the nights went and, for people on injections, a direction to discuss. Never a dose."""

from dataclasses import replace
from datetime import timedelta

import polars as pl

from glycause.analyses.basal.advice import judge_each
from glycause.analyses.basal.doses import check_doses
from glycause.analyses.basal.logbook import FORTNIGHT, NIGHTS
from glycause.analyses.basal.nights import CLASSES, LONGEST_GAP, night_table
from glycause.analyses.basal.rules import lows_on_boluses
from glycause.analyses.basal.verdict import LOWER, NO_ANSWER, RAISE, Verdict
from glycause.analyses.lows.causes import ARTEFACT
from glycause.errors import InputError
from glycause.record import Record
from glycause.report import plots
from glycause.report.html import render
from glycause.report.section import LOWS, URGENT, Finding, Missing, Section
from glycause.report.subject import Subject

TITLE = "Nights and long-acting insulin"

_WEIGHTS = {LOWER: 82, RAISE: 66}
_SINGLE_DIPS = ("low_night", "nearly_low")
_PREGNANCY = Verdict(
    NO_ANSWER, "These rules do not aim for the lower targets of pregnancy.", "pregnancy"
)


def build(subject: Subject) -> Section | Missing:
    record = _without_artefacts(subject)
    table = night_table(record)
    verdict = judge_each(record, table)[record.person]
    nights = table.filter(pl.col("night").is_between(subject.first_day, subject.last_day))
    observed = nights.filter("observed")
    if needs := _needs(record, observed):
        if not verdict.urgent:
            return Missing(TITLE, needs)
        html = render("basal.html", verdict=verdict, nights=0)
        return Section("Urgent care", html, _findings(verdict, nights))
    injects = "long_acting" in subject.record.signals
    if subject.targets_name.lower() == "pregnancy" and not verdict.urgent:
        verdict = _PREGNANCY
    description = "The range of glucose in each night" + injects * ", and the dose logged before it"
    html = render(
        "basal.html",
        unit=subject.unit,
        nights=observed.height,
        counts={name: observed.filter(pl.col("class") == name).height for name in CLASSES},
        drift=observed.filter(~pl.col("correction"), ~pl.col("ate"), pl.col("class") != "low")
        .select(pl.col("morning") - pl.col("bedtime"))
        .to_series()
        .drop_nulls(),
        figure=plots.nights(subject, nights, description),
        injects=injects,
        verdict=verdict,
    )
    return Section(TITLE if injects else "Nights", html, _findings(verdict, nights))


def _needs(record: Record, observed: pl.DataFrame) -> str | None:
    try:
        check_doses(record)
    except InputError as error:
        return f"Needs a log without impossible doses. {error}"
    if observed.height < NIGHTS:
        return f"Needs {NIGHTS} nights with readings from midnight to 07:00."
    return None


def _without_artefacts(subject: Subject) -> Record:
    """The period and all that advice looks back over, less the lows blamed on the sensor."""
    first = min(subject.first_day, subject.last_day - timedelta(LONGEST_GAP))
    record = subject.latest.between(first - timedelta(1))
    table = record.table
    starts = [start for start, cause in subject.marks.items() if cause == ARTEFACT]
    marked = subject.episodes.table.filter(pl.col("start").is_in(starts), kind="low")
    for start, minutes in marked["start", "minutes"].iter_rows():
        since = (pl.col("time") - start).dt.total_minutes()
        # Episodes are timed on a grid, so their readings can lie a step outside them.
        step = subject.metrics["interval"]
        during = since.is_between(-step, minutes + step)
        table = table.filter(~(during & pl.col("signal").is_in(("glucose", "scan"))))
    return replace(record, table=table)


def _findings(verdict: Verdict, nights: pl.DataFrame) -> tuple[Finding, ...]:
    """One mild dip belongs in the section, but is too little for the top of the report."""
    if verdict.urgent:
        return (Finding(verdict.reason, 100, URGENT),)
    if verdict.rule == lows_on_boluses.__name__:
        # The dose may still be too large, so nothing on the first page is to point to more.
        return (Finding(verdict.reason, _WEIGHTS[LOWER], LOWS, basal=-1),)
    recent = nights.tail(FORTNIGHT)["class"].to_list()
    serious = recent.count("low") > 1 or verdict.rule not in _SINGLE_DIPS
    if not (verdict.advice == RAISE or (verdict.advice == LOWER and serious)):
        return ()
    text = f"{verdict.reason} Ask the care team whether to {verdict.advice} long-acting insulin."
    basal, kind = (1, "high") if verdict.advice == RAISE else (-1, "low")
    gain = f"Nights further from a {kind}."
    if went := recent.count(kind):
        gain = f"Fewer {kind} nights: there were {went} in the last {len(recent)}."
    return (Finding(text, _WEIGHTS[verdict.advice], "Long-acting insulin", gain, basal),)
