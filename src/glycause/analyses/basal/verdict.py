"""From the rules to one verdict, and from a verdict to a dose."""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from math import ceil, floor
from typing import NamedTuple

from glycause.analyses.basal import refusals, rules, urgent
from glycause.analyses.basal.logbook import NIGHTS, WEEK, Logbook
from glycause.analyses.basal.rules import Indication
from glycause.analyses.consensus import TIGHT_HIGH, VERY_LOW

RAISE, KEEP, LOWER, NO_ANSWER = "raise", "keep", "lower", "no answer"

STEP, LARGEST_STEP = 0.1, 0.2
"""Shares of the daily dose."""

Condition = Callable[[Logbook], str | None]


class Verdict(NamedTuple):
    advice: str
    reason: str
    rule: str
    """The name of the condition that decided."""
    allowed: tuple[str, ...] = ()
    """The choices inside the guard rails."""
    current: float | None = None
    """The daily dose now, if it is sure enough to step from."""
    usual: float | None = None
    """The usual dose, above which `lower` never ends."""
    too_much: float | None = None
    """The dose that was found to be too much."""
    urgent: bool = False
    low_now: str = ""
    """What to do first at the time of asking. A look back at the record leaves it out."""


class Match(NamedTuple):
    rule: str
    words: str
    taken: float | None = None


def judge(logbook: Logbook) -> Verdict:
    """What the rules say. No verdict leaves a recent severe low unnamed."""
    if crisis := _first(refusals.URGENT, logbook):
        return _naming_lows(Verdict(NO_ANSWER, crisis.words, crisis.rule, urgent=True), logbook)
    verdict = _naming_lows(_titrate(logbook), logbook)
    caution = "" if (low_now := _low_now(logbook)) else urgent.caution(logbook.latest, logbook.unit)
    return verdict._replace(reason=f"{caution} {verdict.reason}".strip(), low_now=low_now)


def next_dose(verdict: Verdict, advice: str, pen_step: float) -> tuple[float | None, str]:
    """The new dose, about 10% away in whole steps of the pen, and any remark on it."""
    dose, usual = verdict.current, verdict.usual
    if dose is None or usual is None or advice == KEEP:
        return dose, ""
    change = pen_step * max(floor(STEP * dose / pen_step + 0.5), 1)
    most = LARGEST_STEP * dose + 1e-9
    if change > most:
        return None, f"A step of {pen_step:g} U is over 20% of the dose, so no dose is given."
    if advice == RAISE:
        return round(dose + change, 3), ""
    ceiling = usual * (1 - STEP / 2) if (verdict.too_much or dose) <= usual else usual
    change = max(change, pen_step * ceil((dose - ceiling) / pen_step - 1e-9))
    if change > most:
        return None, f"The latest dose is well over the usual {usual:g} U, so no dose is given."
    return round(dose - change, 3), ""


def _titrate(logbook: Logbook) -> Verdict:
    if obstacle := _first(refusals.OBSTACLES, logbook):
        return Verdict(NO_ANSWER, obstacle.words, obstacle.rule)
    doubt = _first(refusals.DOUBTS, logbook)
    excess = _standing(rules.SEVERE, logbook) or _standing(
        rules.TOO_MUCH, logbook, rules.high_since
    )
    if excess and (conflict := _first([rules.lows_on_boluses], logbook)):
        return Verdict(NO_ANSWER, conflict.words, conflict.rule)
    if doubt and excess:
        return Verdict(LOWER, f"{excess.words} {doubt.words}", excess.rule, (LOWER,))
    if doubt:
        return Verdict(NO_ANSWER, doubt.words, doubt.rule)
    doses = logbook.doses[-1], logbook.usual_dose
    if excess:
        return Verdict(LOWER, excess.words, excess.rule, (LOWER,), *doses, excess.taken)

    last = logbook.past[-1]
    safe = (KEEP, LOWER) if last.kind and last.lowest < TIGHT_HIGH else (KEEP,)
    if not (climb := _standing([rules.nightly_climb], logbook, rules.climb_over)):
        kept = next(_all(rules.REASONS_TO_KEEP, logbook))
        may_raise = last.climbed and not _first((*rules.BARS, *rules.GAPS), logbook)
        return Verdict(KEEP, kept.words, kept.rule, (RAISE,) * may_raise + safe, *doses)
    if bar := _first(rules.BARS, logbook):
        return Verdict(KEEP, f"{climb.words}, but {bar.words}.", bar.rule, safe, *doses)
    if gap := _first(rules.GAPS, logbook):
        # A gap is no evidence against a rise that was already advised.
        reason = f"{climb.words}, but {gap.words}."
        if any(map(_was_clear_climb, logbook.mornings[1:])):
            return Verdict(NO_ANSWER, reason, gap.rule)
        return Verdict(KEEP, reason, gap.rule, safe, *doses)
    dosed = any(night.dose for night in logbook.coming)
    wait = " That holds only if the next night has none either." * dosed
    return Verdict(RAISE, f"{climb.words}, with no low.{wait}", climb.rule, (RAISE, *safe), *doses)


def _low_now(logbook: Logbook) -> str:
    last = max(filter(None, (night.last_reading for night in logbook.days(1))), default=None)
    if last and last == logbook.as_of and any(low.ended == last for low in logbook.lows(1)):
        return f"The last reading, at {urgent.when(last)}, is low: treat that first."
    return ""


def _was_clear_climb(morning: Logbook) -> bool:
    return bool(rules.nightly_climb(morning)) and not _first(rules.GAPS, morning)


def _all(conditions: Iterable[Condition], logbook: Logbook) -> Iterator[Match]:
    return (Match(each.__name__, words) for each in conditions if (words := each(logbook)))


def _first(conditions: Iterable[Condition], logbook: Logbook) -> Match | None:
    return next(_all(conditions, logbook), None)


def _standing(
    signs: Iterable[Callable[[Logbook], Indication | None]],
    logbook: Logbook,
    undone: Callable[[Logbook], bool] = lambda _: False,
) -> Match | None:
    """The first of the signs that showed on a recent morning, and was not `undone` since."""
    mornings = list(takewhile(lambda morning: not undone(morning), logbook.mornings))
    for sign in signs:
        for morning in mornings:
            if found := sign(morning):
                return Match(sign.__name__, *found)
    return None


def _naming_lows(verdict: Verdict, logbook: Logbook) -> Verdict:
    """Add the worst recent low: any, where there is no answer, and one under 54 mg/dL always."""
    deep = [low for low in logbook.lows(WEEK) if round(low.lowest) < VERY_LOW]
    if not (lows := deep or (logbook.lows(NIGHTS) if verdict.advice == NO_ANSWER else [])):
        return verdict
    reason, worst = verdict.reason, lows[0]
    if (named := rules.level_and_time(worst, logbook)) not in reason:
        reason += f" Glucose {'also ' * ('fell to' in reason)}fell to {named}."
    if verdict.advice != LOWER and any(low.severe and not logbook.cut_since(low) for low in deep):
        reason += " Tell the care team of so deep a low before the next dose."
    return verdict._replace(reason=reason)
