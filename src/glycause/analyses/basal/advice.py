"""Whether to raise, keep or lower a daily long-acting dose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import polars as pl

from glycause.analyses.basal import similar
from glycause.analyses.basal.doses import check_doses
from glycause.analyses.basal.logbook import logbooks
from glycause.analyses.basal.nights import night_table, times_of_asking
from glycause.analyses.basal.refusals import STALE
from glycause.analyses.basal.urgent import when
from glycause.analyses.basal.verdict import NO_ANSWER, RAISE, Verdict, judge, next_dose
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, Result, unanswered
from glycause.record.cohort import quick
from glycause.record.record import Moment

QUESTION = "Basal advice"
SCHEMA = pl.Schema(
    {
        "person": pl.String(),
        "advice": pl.String(),
        "dose": pl.Float64(),
        "reason": pl.String(),
        "current_dose": pl.Float64(),
        "basis": pl.String(),
        "as_of": pl.Datetime("us"),
        "rule": pl.String(),
        "urgent": pl.Boolean(),
    }
)

# A ward asks again and again with the same history, and a record never changes.
_HISTORIES: WeakKeyDictionary[Record, pl.DataFrame] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True, eq=False)
class BasalAdvice(Result):
    """A row per person, for their next injection after `as_of`.

    `dose` is the new daily total in U, `basis` is `rules` or `history`, and `rule` names the
    condition that decided. Where care is `urgent` there is no answer, and the reason says why.
    """

    choices: pl.DataFrame
    """A row per person and `choice`: how many similar `patients` had it in this `situation`, and
    the percent of their next nights that were `low`, `normal` or `above`, with 95% intervals.
    These are observations: doctors had their reasons, which the records may not show."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The last row of a file may be in another batch than the people it leaves behind."""
        return super().join(parts)._without_stale()

    def _without_stale(self) -> Self:
        """More insulin is not advised from nights that the rest of the file shows to be past."""
        is_stale = pl.col("as_of").max() - pl.col("as_of") > STALE
        rises = self.table.filter(is_stale, advice=RAISE)
        stale = unanswered(
            NoAnswer(
                person,
                QUESTION,
                f"The record ends at {when(time)}, days before the rest of the file. Measure "
                f"again, or ask about that day with --as-of {time:%Y-%m-%dT%H:%M}.",
            )
            for person, time in rises["person", "as_of"].rows()
        )
        blank = dict.fromkeys(("dose", "current_dose", "basis"))
        withdrawn = stale.select("person", "reason", **blank).with_columns(
            advice=pl.lit(NO_ANSWER), rule=pl.lit("stale")
        )
        return replace(
            self,
            table=self.table.update(withdrawn, on="person", include_nulls=True),
            choices=self.choices.join(stale, on="person", how="anti"),
            unanswered=pl.concat([self.unanswered, stale]),
        )


@quick
def advise_basal(
    record: Record,
    *,
    history: Record | None = None,
    pen_step: float = 1.0,
    as_of: Moment | None = None,
    follow_history: bool = False,
) -> BasalAdvice:
    """The next daily dose of long-acting insulin, inside guard rails that nothing overrides.

    Parameters
    ----------
    history
        Earlier patients, among whom to look for similar ones.
    pen_step
        The smallest change of dose that the pen can make, in U.
    as_of
        The date or time of asking. By default, that of each person's last row, and no
        rise is advised for somebody whose record ends days before the others'.
    follow_history
        Whether a choice that clearly did better in similar patients replaces that of the rules.
        On the virtual ward this gains nothing, so by default the history is only shown.

    Returns
    -------
    BasalAdvice
        A row per person: raise, keep, lower or no answer, with the dose in U and the reason.
    """
    if not 0.05 <= pen_step <= 5:
        raise InputError(
            f"the pen step is {pen_step:g} U, but must be from 0.05 to 5, such as 0.5."
        )
    if not isinstance(history, Record | None):
        raise InputError("history must be a Record of earlier patients, such as `read` gives.")
    record = record.between(end=as_of)
    nights = night_table(record, as_of)
    verdicts = {
        person: verdict._replace(reason=f"{verdict.low_now} {verdict.reason}".strip())
        for person, verdict in judge_each(record, nights).items()
    }
    _check_doses(record, verdicts)
    skipped = [NoAnswer(p, QUESTION, v.reason) for p, v in verdicts.items() if not v.allowed]

    choices = similar.NO_CHOICES
    if history is not None:
        if history not in _HISTORIES:
            check_doses(history)
            _HISTORIES[history] = similar.experience(night_table(history))
        answered = nights.filter(~pl.col("person").is_in([each.person for each in skipped]))
        choices = similar.choices(answered, _HISTORIES[history])
    evidence = choices.rows_by_key("person", named=True)
    asked = times_of_asking(nights)
    rows = []
    for person, verdict in verdicts.items():
        found = None if history is None else evidence.get(person, [])
        advice = _advice(verdict, found, pen_step, follow_history)
        rows.append((person, *advice, asked.get(person), verdict.rule, verdict.urgent))
    return BasalAdvice(
        table=pl.DataFrame(rows, SCHEMA, orient="row"),
        choices=choices,
        unanswered=unanswered(skipped),
        unit=record.unit,
    )._without_stale()


def judge_each(record: Record, nights: pl.DataFrame) -> dict[str, Verdict]:
    """What the rules alone say of each person, from their rows of `night_table`."""
    return {logbook.person.person: judge(logbook) for logbook in logbooks(record, nights)}


def _check_doses(record: Record, verdicts: dict[str, Verdict]) -> None:
    """An impossible dose is an error, but never one that hides a need for urgent care."""
    urgent = {person: verdict.reason for person, verdict in verdicts.items() if verdict.urgent}
    try:
        check_doses(record.only(*verdicts.keys() - urgent.keys()) if urgent else record)
    except InputError as error:
        first = "".join(f"{person}: {reason}\n" for person, reason in urgent.items())
        raise InputError(f"{first}{error}") from None


def _advice(
    verdict: Verdict, evidence: list[dict[str, Any]] | None, pen_step: float, follow_history: bool
) -> tuple[str, float | None, str, float | None, str | None]:
    advice, reason, allowed = verdict.advice, verdict.reason, verdict.allowed
    if advice == NO_ANSWER:
        return advice, None, reason, None, None
    basis, own = "rules", next((row for row in evidence or () if row["choice"] == advice), None)
    if evidence is None:
        note = "With no history of earlier patients, this follows the rules alone."
    elif own is None or own["patients"] < similar.ENOUGH_PATIENTS:
        note = "With too few similar patients, this follows the rules alone."
    elif follow_history and (other := similar.clearly_better(evidence, advice, allowed)):
        note = (
            f"The rules say {advice}, but similar patients were observed to do better on {other}."
        )
        advice, basis = other, "history"
    else:
        note = (
            f"In {own['patients']} similar patients who had this choice, {own['low']:.0f}% of next "
            f"nights were observed to be low and {own['normal']:.0f}% normal."
        )
    dose, remark = next_dose(verdict, advice, pen_step)
    return advice, dose, " ".join(filter(None, (reason, remark, note))), verdict.current, basis
