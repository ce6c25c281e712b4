"""The analysis of Heintzman and Kleinberg (2016, sections 4.2 and 5.2), on a record.

On a 5-minute grid, it tests the windows 5-15, 15-30, 30-45 and 45-60 minutes. Those of findings are
then refined and scored again.
"""

import re

import polars as pl

from glycause.analyses.causes.result import ESTIMATES, Causes, Query, findings, tested
from glycause.analyses.causes.states import INTENSITIES, SKIN, ZONES, States
from glycause.engines import causal
from glycause.errors import InputError
from glycause.record import NoAnswer, Record, unanswered

STEP = 5
WINDOWS = ((5, 15), (15, 30), (30, 45), (45, 60))
NORMAL = (70, 120)
"""mg/dL. The paper's high is far below the consensus limit of 180."""
EFFECTS = ("low", "normal", "high")
POSTURES = ("asleep", "light_sleep", "deep_sleep", "rem_sleep", "lying_down")
STATES = (*EFFECTS, "meal", "bolus", *INTENSITIES, *ZONES, *SKIN, *POSTURES)


def paper_causes(people: Record, query: Query) -> Causes:
    """Every state, and each compound in `causes`, as a cause of low, normal and high glucose.

    The steps of everybody in `people` are taken together.
    """
    causes, windows, fdr, soft, period = query
    compounds = {phrase: compound(phrase) for phrase in causes}
    person = people.person if people.people.height == 1 else None
    lags = [(max(1, first // STEP), last // STEP) for first, last in windows]
    timelines = (States(p, STEP, soft, period) for p in people.each() if len(p.track("glucose")))
    frames = [
        states(each)
        .with_columns(**compounds, person=pl.lit(each.person.person))
        .filter(each.counts(each.clock))
        for each in timelines
    ]
    nothing = tested(ESTIMATES.to_frame())
    table, reasons = nothing, [("Causes", "There are too few sensor readings.")]
    if sum(frame.height for frame in frames) > max(last for _, last in lags):
        series = pl.concat(frames)
        found = causal.paper.discover(
            series.drop("person"), windows=lags, groups=series["person"], effects=EFFECTS, fdr=fdr
        )
        reasons = found.unanswered["question", "reason"].rows()
        rows = found.table.with_columns(
            person=pl.lit(person, pl.String),
            from_minutes=STEP * pl.col("from_lag"),
            to_minutes=STEP * pl.col("to_lag"),
            scope=pl.lit("these people" if person is None else "person"),
        )
        table = pl.concat([nothing, rows.drop("from_lag", "to_lag")], how="diagonal")
    return Causes(
        table=findings(table, fdr),
        estimates=table,
        curves=nothing.drop("q_value"),
        unanswered=unanswered(NoAnswer(person, *reason) for reason in reasons),
        unit=people.unit,
    )


def states(timeline: States) -> pl.DataFrame:
    """A column of probabilities for each of `STATES`."""
    columns = timeline.glucose_states(*NORMAL)
    columns |= {"meal": timeline.entries("carbs")[0], "bolus": timeline.entries("bolus")[0]}
    columns |= timeline.intensity | timeline.heart_zones | timeline.skin
    columns |= {name: timeline.share(name) for name in POSTURES}
    return pl.DataFrame(columns, nan_to_null=True)


def compound(phrase: str) -> pl.Expr:
    """A cause such as `meal and bolus`, `vigorous or anaerobic`, `moderate for 30` or
    `bolus then moderate within 90`. The numbers are minutes, and `or` binds least tightly."""
    phrase = " ".join(phrase.lower().split())
    for word, join in ((" or ", causal.either), (" and ", causal.both)):
        if word in phrase:
            return join(*map(compound, phrase.split(word)))
    if sequence := re.fullmatch(r"(.+) then (.+) within (\d+)", phrase):
        first, second = compound(sequence[1]), compound(sequence[2])
        return causal.followed_by(first, second, int(sequence[3]) // STEP)
    if duration := re.fullmatch(r"(.+) for (\d+)", phrase):
        return causal.lasting(compound(duration[1]), int(duration[2]) // STEP)
    if phrase not in STATES:
        raise InputError(f"{phrase!r} is not a state. Use one of: {', '.join(STATES)}.")
    return pl.col(phrase)
