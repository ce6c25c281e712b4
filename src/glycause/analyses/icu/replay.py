"""Real stays, gone through again reading by reading: advice beside what was given."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from glycause.analyses.icu import refusals
from glycause.analyses.icu.advice import (
    MAX_RATE,
    TARGET,
    Policy,
    no_advice,
    sensitivities,
)
from glycause.analyses.icu.course import StayCourse, StayResult, course_table, with_times
from glycause.analyses.icu.dosing import NextReading, outlook
from glycause.analyses.icu.network import Model, network_of
from glycause.analyses.icu.stay import ACTED_ON, LONGEST_INTERVAL, MOMENT, PAUSE, Situation, Stay
from glycause.record import NoAnswer, Record, unanswered

_NUMBERS = (
    "time",
    "glucose",
    "current_rate",
    "given",
    "rate",
    "hours",
    "next_glucose",
    *NextReading._fields,
)
SCHEMA = pl.Schema(
    {"person": pl.String(), **dict.fromkeys(_NUMBERS, pl.Float64()), "reason": pl.String()}
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Replay(StayResult):
    """A row for each reading during an infusion that has another within four hours.

    `rate` is the advice. `current_rate` ran up to the reading, and `given` a quarter of an hour on.
    `predicted`, `lower`, `upper` and `p_low` are for `given` over the `hours` until
    `next_glucose`, since only that can be checked. They use nothing else that came later.
    """


def replay_stays(
    record: Record,
    *,
    target: tuple[float, float] = TARGET,
    model: Model = None,
    max_rate: float = MAX_RATE,
) -> Replay:
    """What `advise_infusion` would have said at each reading, and how well it predicts the next.

    Parameters
    ----------
    target
        The band to stay in, in mg/dL.
    model
        A file from `icu train`, or the loaded network. By default, the shipped one.
    max_rate
        U/h that advice never passes.

    Returns
    -------
    Replay
        A row per reading during an infusion. Glucose is in mg/dL, and rates are in U/h.
    """
    policy = Policy(network_of(model), target, 1, max_rate, record.unit)
    rows, courses, skipped = [], [], []
    for stay in Stay.all_in(record):
        if not (intervals := _intervals(stay)):
            reason = "There are no two readings within four hours during an insulin infusion."
            skipped.append(NoAnswer(stay.person, "Replay", reason))
            continue
        situations = [Situation(stay, start, rewound=True) for start, _ in intervals]
        levels = []
        for situation, knowledge, (start, end) in zip(
            situations, policy.knowledge(situations), intervals, strict=True
        ):
            why, hours = refusals.refusal(situation, record.unit), (end - start) / 60
            advice = no_advice(why) if why else policy.advise(situation, knowledge)
            given = stay.infusion.at(start + ACTED_ON - MOMENT)
            expected = outlook(situation, knowledge, rate=given, hours=hours)
            reading = (stay.person, stay.clock_at(start), situation.latest, situation.rate)
            outcome = (hours, Situation(stay, end).latest, *expected)
            rows.append((*reading, round(given, 2), advice.rate, *outcome, advice.reason))
            levels.append(sensitivities(situation, knowledge)[-1])
        starts, ends = np.array(intervals).T
        courses.append(StayCourse(stay, starts[0], ends[-1], starts, np.array(levels)))
    return Replay(
        table=with_times(pl.DataFrame(rows, schema=SCHEMA, orient="row")),
        course=course_table(courses),
        target_low=target[0],
        target_high=target[1],
        unanswered=unanswered(skipped),
        unit=record.unit,
    )


def _intervals(stay: Stay) -> list[tuple[float, float]]:
    """Neighbouring readings in whose interval an infusion ran, or was paused.

    A reading that comes before staff could act on the last one only repeats it.
    """
    instants = stay.glucose[0]
    if len(stay.track("glucose")):
        instants = instants[np.diff(instants // 60, prepend=-1) > 0]
    return [
        (start, end)
        for start, end in pairwise(instants.tolist())
        if ACTED_ON <= end - start <= 60 * LONGEST_INTERVAL
        and start - stay.infusion.last_ran(end) <= PAUSE
    ]
