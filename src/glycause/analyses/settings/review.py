"""The review of each person's settings, from their last days."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from glycause.analyses.basal import refusals, urgent
from glycause.analyses.basal.doses import check_doses
from glycause.analyses.basal.logbook import Logbook, logbooks
from glycause.analyses.basal.nights import night_table
from glycause.analyses.basal.rules import lows_on_boluses
from glycause.analyses.basal.verdict import KEEP, LOWER, RAISE, STEP, Verdict, judge, next_dose
from glycause.analyses.illness import detect_illness
from glycause.analyses.lows import explain_lows
from glycause.analyses.replays import Replayed
from glycause.analyses.settings.evidence import assess, replay
from glycause.analyses.settings.lows import LowsAfter
from glycause.analyses.settings.refusals import refusal
from glycause.analyses.settings.regimen import ALL_BASAL, BASAL, LONG_ACTING, Regimen, Setting
from glycause.analyses.settings.rules import Assessment, Decision, decide_all
from glycause.analyses.settings.wording import reason
from glycause.arrays import Booleans
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Result, Unit, unanswered
from glycause.record.record import Moment
from glycause.record.track import DAY, as_minutes
from glycause.twin import Twin, twins_of
from glycause.twin.model import MOST_KEPT
from glycause.twin.observed import PER_DAY

QUESTION = "Settings"
FEWEST_DAYS, USUAL_DAYS, MOST_DAYS = 7, 14, 90
NINETY = 1.645
"""Standard deviations in half of a 90% interval."""

SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("person", "setting"), pl.String()),
        **dict.fromkeys(("from_hour", "to_hour"), pl.Int64()),
        "factor": pl.Float64(),
        **dict.fromkeys(("reason", "name", "insulin", "rule"), pl.String()),
        "first": pl.Boolean(),
        **dict.fromkeys(("programmed", "in_use"), pl.Float64()),
        "stretches": pl.Int64(),
        **dict.fromkeys(("need", "need_lower", "need_upper", *Replayed._fields), pl.Float64()),
    }
)
Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class SettingsReview(Result):
    """A row per person and setting. `factor` multiplies the present setting, and 1 keeps it.

    `insulin` says whether that is `more`, `less` or the `same`: a larger carb ratio or correction
    factor gives less. `rule` names what decided, and `first` marks the one change to try first.
    `programmed` is the device's value and `in_use` that which the doses show, in U/h, g/U or mg/dL
    per U. `need` is the percent of further insulin that the `stretches` point to, before any guard
    rail, and is no advice. `highs` and `lows` are the points of time over 180 and under 70 mg/dL
    that the change alone adds in the twin's replay. Intervals are 90%.
    """


def review_settings(
    record: Record, *, days: int = USUAL_DAYS, as_of: Moment | None = None
) -> SettingsReview:
    """Basal by three hours, the carb ratio by meal, and the correction factor, inside guard rails.

    For pens, the one row for basal is the verdict of `advise_basal`.

    Parameters
    ----------
    days
        How many of the last days are the evidence, from 7 to 90.
    as_of
        The date or time of asking. By default, that of each person's last row.

    Returns
    -------
    SettingsReview
        A row for each setting, with the `factor` by which to multiply it.
    """
    if not FEWEST_DAYS <= days <= MOST_DAYS:
        raise InputError(f"days is {days}, but must be from {FEWEST_DAYS} to {MOST_DAYS}.")
    if record.people.height > MOST_KEPT:
        # So large a record keeps no twins, and each would be fitted for its lows and again here.
        reviews = [review_settings(each, days=days, as_of=as_of) for each in record.each()]
        return SettingsReview.join(reviews)
    record = record if as_of is None else record.between(end=as_of)
    alarms, lows = detect_illness(record, as_of=as_of).table, explain_lows(record).table
    return review_given(record, alarms, lows, days, as_of)


def review_given(
    record: Record, alarms: pl.DataFrame, lows: pl.DataFrame, days: int, as_of: Moment | None = None
) -> SettingsReview:
    """The same from the tables of `detect_illness` and `explain_lows`, where those are at hand."""
    rows, skipped = [], []
    each = zip(logbooks(record, night_table(record, as_of)), twins_of(record), strict=True)
    for logbook, twin in each:
        person, verdict = logbook.person.person, judge(logbook)
        own = alarms.filter(person=person)
        if words := refusal(logbook, verdict, own, days):
            skipped.append(NoAnswer(person, QUESTION, words))
            continue
        check_doses(logbook.person)
        found, open_questions = _review(logbook, verdict, twin, own, lows, days, record.unit)
        first = min((row for row in found if row["factor"] != 1), key=_priority, default=None)
        rows += [row | {"person": person, "first": row is first} for row in found]
        skipped += [NoAnswer(person, *question) for question in open_questions]
    return SettingsReview(
        table=pl.DataFrame(rows, SCHEMA), unanswered=unanswered(skipped), unit=record.unit
    )


def _review(
    logbook: Logbook,
    verdict: Verdict,
    twin: Twin | NoAnswer,
    alarms: pl.DataFrame,
    lows: pl.DataFrame,
    days: int,
    unit: Unit,
) -> tuple[list[Row], list[tuple[str, str]]]:
    """The rows, and each question that stays open with its reason."""
    pumps = bool(refusals.pump(logbook))
    rows, skipped = [], []
    if not pumps and verdict.allowed:
        rows.append(_long_acting(verdict))
    elif not pumps:
        skipped.append(("Basal", verdict.reason))
    rest = QUESTION if pumps else "Carb ratios and correction factor"
    if isinstance(twin, NoAnswer):
        return rows, [*skipped, (rest, twin.reason)]
    regimen = Regimen(twin, days)
    ill = _during(alarms, twin)
    if (have := (regimen.recent & twin.seen.trusted & ~ill).sum() / PER_DAY) < FEWEST_DAYS - 1:
        words = (
            f"Of the last {days} days, {np.floor(have):g} are usual ones with sensor data and "
            f"known doses, and {FEWEST_DAYS - 1} are needed."
        )
        return rows, [*skipped, (rest, words)]

    if not (regimen.rates_known if pumps else twin.seen.basal_logged):
        words = "The record lacks the basal insulin of these days, and every test rests on that."
        return rows, [*skipped, (rest, words)]

    cases = assess(regimen, ill, lows.filter(person=logbook.person.person), unit)
    if regimen.automated or not pumps:
        basal = cases[0]._replace(
            setting=ALL_BASAL, stretches=0, lows=LowsAfter(), in_use=None, programmed=None
        )
        cases = [basal] * pumps + [case for case in cases if case.setting.kind != BASAL]
    deferral = _deferral(logbook, verdict, unit)
    cases = [case._replace(deferral=deferral) for case in cases]
    decisions = decide_all(cases, lambda shares: replay(regimen, shares).lows)
    rows += [_row(*pair) for pair in zip(cases, decisions, strict=True)]
    if rows[0]["name"] == LONG_ACTING.name and rows[0]["factor"] != 1:
        rows[0] |= replay(regimen, {LONG_ACTING: rows[0]["factor"] - 1})._asdict()
    return rows, skipped


def _deferral(logbook: Logbook, verdict: Verdict, unit: Unit) -> str:
    """What must be seen to before any setting gives more insulin, if something must."""
    if caution := urgent.caution(logbook.latest, unit):
        return caution
    if verdict.advice in (RAISE, LOWER):
        return "The long-acting dose comes first."
    if verdict.rule == lows_on_boluses.__name__:
        return "Lows come first, and boluses may have caused some."
    return ""


def _during(alarms: pl.DataFrame, twin: Twin) -> Booleans:
    """An alarm is raised about a day into whatever caused it."""
    clock = twin.seen.clock[:, None]
    starts, ends = (as_minutes(alarms[each]) for each in ("start", "end"))
    return np.asarray(((clock >= starts - DAY) & (clock <= ends)).any(axis=1))


def _named(setting: Setting, factor: float) -> Row:
    share = setting.insulin(factor)
    return {
        "setting": setting.kind,
        "from_hour": setting.hours.first,
        "to_hour": setting.hours.stop,
        "factor": factor,
        "name": setting.name,
        "insulin": "same" if share == 1 else "more" if share > 1 else "less",
    }


def _long_acting(verdict: Verdict) -> Row:
    dose, remark = next_dose(verdict, verdict.advice, pen_step=1.0)
    usual = {RAISE: 1 + STEP, KEEP: 1.0, LOWER: 1 - STEP}[verdict.advice]
    factor = dose / verdict.current if dose and verdict.current else usual
    words = {"reason": f"{verdict.reason} {remark}".strip(), "rule": verdict.rule}
    return _named(LONG_ACTING, factor) | words


def _row(case: Assessment, decision: Decision) -> Row:
    setting = case.setting
    row = _named(setting, decision.factor) | {
        "reason": reason(case, decision),
        "rule": decision.rule,
        "programmed": case.programmed,
        "in_use": case.in_use,
        "stretches": case.stretches,
    }
    # Food that treats lows is seldom logged, and then looks like a need for more insulin.
    if case.is_judged and not (case.has_lows and case.need > 0):
        need = 100 * (case.need + NINETY * case.standard_error * np.array([0, -1, 1]))
        row |= dict(zip(("need", "need_lower", "need_upper"), need.tolist(), strict=True))
    if decision.factor != 1:
        row |= case.replay(setting.insulin(decision.factor) - 1)._asdict()
    return row


def _priority(row: Row) -> tuple[bool, bool, float]:
    """Less insulin before more, the long-acting dose before the rest, and then the largest gain."""
    gain = row.get("lows" if row["insulin"] == "less" else "highs", 0.0)
    return row["insulin"] != "less", row["name"] != LONG_ACTING.name, gain
