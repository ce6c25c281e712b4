"""`find_causes`: check the question, and put it to one of the two methods."""

from collections.abc import Sequence

import numpy as np

from glycause.analyses.causes import paper, response
from glycause.analyses.causes.circumstances import CIRCUMSTANCES
from glycause.analyses.causes.days import DayComparisons
from glycause.analyses.causes.exposures import CAUSES, usual_causes
from glycause.analyses.causes.pooling import check_scope, pool_causes
from glycause.analyses.causes.result import Answer, Causes, Query, concluded
from glycause.analyses.causes.states import States
from glycause.analyses.freshness import NO_READINGS
from glycause.engines.causal.multiplicity import check_rate
from glycause.engines.causal.windows import Window
from glycause.errors import InputError, is_paper
from glycause.record import NoAnswer, Record
from glycause.record.record import Moment, in_period, period_bounds
from glycause.twin import Twin, twins_of

LONGEST_MINUTES = 12 * 60


def find_causes(
    record: Record,
    *,
    method: str = "default",
    causes: Sequence[str] = (),
    windows: Sequence[Window] = (),
    fdr: float = 0.05,
    soft: bool = True,
    pool: str | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
) -> Causes:
    """What raises and lowers each person's glucose, and their chance of highs and lows.

    Parameters
    ----------
    method
        `default`, or `paper` for that of Heintzman and Kleinberg (2016).
    causes
        The events `meal`, `bolus`, `activity`, `hard_activity` and `sleep`, and the circumstances
        `exercise_yesterday`, `short_sleep`, `weekend`, `old_set` and `low_earlier`. By default,
        all but `hard_activity` and `sleep`. The paper's method tests all its states, and these
        are further compounds of them, such as `bolus then moderate within 90`.
    windows
        Pairs of minutes after an event. By default, each of the next four hours, or the four
        windows of the paper.
    fdr
        The largest expected share of false findings, among each person's or the cohort's.
    soft
        Whether a value near a limit belongs partly to the states on both sides.
    pool
        For one answer about the whole cohort: `people` or `population`. See `pool_causes`.
    start, end
        The period in which events and days count. By default, all the data. The rest still serves
        as their history and their sequel, and the twin learns from it.

    Returns
    -------
    Causes
        The findings, with each `size` in mg/dL, as a probability, or as a share of the insulin.
    """
    check_rate(fdr)
    if pool is not None:
        check_scope(pool)
    if not record.people.height:
        raise InputError("there is nobody in the data.")
    period = period_bounds(start, end)
    causes = list(dict.fromkeys([causes] if isinstance(causes, str) else causes))
    if is_paper(method):
        if pool == "population":
            raise InputError(
                "the paper's method describes only the people in the data: pool those."
            )
        query = Query(causes, _checked(windows or paper.WINDOWS, paper.STEP), fdr, soft, period)
        parts = [record] if pool else record.each()
        return Causes.join([paper.paper_causes(part, query) for part in parts])
    if unknown := [name for name in causes if name not in CAUSES]:
        raise InputError(f"{unknown[0]!r} is not a cause. Use one of: {', '.join(CAUSES)}.")
    windows = _checked(windows or response.WINDOWS, response.STEP)
    query = Query(causes, windows, fdr, soft, period)
    people = zip(record.each(), twins_of(record), strict=True)
    found = Causes.join([_of_person(*each, query) for each in people])
    return pool_causes(found, pool, fdr=fdr) if pool else found


def _of_person(person: Record, twin: Twin | NoAnswer, query: Query) -> Causes:
    causes, windows, fdr, soft, period = query
    answers = [Answer.none("Causes", NO_READINGS)]
    if in_period(person.track("glucose").clock, *period).any():
        timeline = States(person, response.STEP, soft, period)
        causes = causes or usual_causes(person)
        fitted = twin if isinstance(twin, Twin) else None
        events, days = (
            response.Responses(timeline, fitted, windows),
            DayComparisons(timeline, fitted),
        )
        answers = [(days if cause in CIRCUMSTANCES else events).ask(cause) for cause in causes]
        if isinstance(twin, NoAnswer) and CIRCUMSTANCES.keys() & causes:
            answers.append(Answer.none("The need for insulin", twin.reason))
    return concluded(person.person, answers, fdr, person.unit)


def _checked(windows: Sequence[Window], step: int) -> list[Window]:
    if any(np.shape(window) != (2,) for window in windows):
        raise InputError(f"windows is {windows!r}. Give pairs of minutes, such as [(0, 60)].")
    for first, last in windows:
        if not 0 <= first < last <= LONGEST_MINUTES or first % step or last % step:
            raise InputError(
                f"a window runs from {first} to {last} minutes. Its ends must be multiples of "
                f"{step} from 0 to {LONGEST_MINUTES}, the earlier one first."
            )
    return sorted({(int(first), int(last)) for first, last in windows})
