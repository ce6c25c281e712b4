"""Which cause is named for each of a person's lows, and which may never be."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from glycause.analyses.consensus import VERY_HIGH, VERY_LOW
from glycause.analyses.excursions.automation import BEARS
from glycause.analyses.excursions.classifier import CONTRIBUTES, LEAST_CHANCE, chances
from glycause.analyses.excursions.doses import meal_sized
from glycause.analyses.excursions.events import Events
from glycause.analyses.lows import causes
from glycause.analyses.lows.activity import Activity
from glycause.analyses.lows.causes import (
    ARTEFACT,
    CAUSES,
    INPUT_CAUSES,
    INSULIN_CAUSES,
    PAPER_CAUSES,
    UNCLEAR,
)
from glycause.analyses.lows.effects import LATELY, Fall
from glycause.analyses.lows.features import features
from glycause.analyses.lows.shape import (
    BEFORE,
    LEAST_SEEN,
    STEP,
    Traces,
    shape_probabilities,
)
from glycause.analyses.lows.signs import Signs
from glycause.arrays import Booleans, Floats
from glycause.record import Record
from glycause.record.signals import INSULIN_SIGNALS
from glycause.twin import Twin
from glycause.weights import Weights

MODEL = Path(__file__).with_name("classifier.npz")
LEAST_UNSUPPORTED = 0.5
"""The chance at which a cause is named where the log lacks the boluses, or a pump's insulin."""
STILL_FELT = 7 * 60
"""Minutes for which a meal's worth of insulin casts doubt on basal as the cause."""
MOST_IN_DOUBT = 0.7
"""For a verdict that takes on trust what a bolus was for, that an unlogged day had none, or how
much basal or a pump did. Also for pressure on the sensor, since dismissing a true low is the
dangerous mistake."""
PUMP_ADDS, MOST_BESIDE_A_PUMP = 160, 0.5
"""mg/dL above which an automated pump adds much insulin, and the confidence in any other cause
where that is not logged."""
METER_CONFIDENCE = 0.9
LEAST_EFFECT = 5
"""mg/dL in the two hours before, by the person's usual factor, for insulin to be named."""
PRESSED = 0.25
"""The least `compression` at which a low may be called an artefact."""
PLUNGE = 60
"""mg/dL in an hour. Basal insulin does not take off so much."""
CLEAR_RISE = 30
"""mg/dL."""
RECOVERED = 150
"""mg/dL. Treating a severe low takes glucose so far, with no meal."""

_THREE, _ARTEFACT = len(PAPER_CAUSES), CAUSES.index(ARTEFACT)


class LowVerdicts(NamedTuple):
    """A row per low."""

    cause: list[str]
    confidence: Floats
    basis: list[str]
    """`logs`, `glucose` or `meter`."""
    three: Floats
    """The chance of each of `PAPER_CAUSES`, given that it is one of them."""
    contributing: Booleans
    """For each of `INPUT_CAUSES`."""
    signs: Signs
    takes_insulin: bool | None
    used_logs: bool = False


def takes_insulin(person: Record) -> bool | None:
    """A stated therapy decides, then any logged insulin, then the diagnosis. None if unknown."""
    if therapy := person.fact("therapy"):
        return bool(therapy != "none")
    if person.signals.intersection(INSULIN_SIGNALS):
        return True
    return {"type1": True, "none": False}.get(person.fact("diabetes"))


def judge(
    person: Record, events: Events, model: Weights, twin: Twin | None, use_logs: bool
) -> LowVerdicts:
    """By the logs where they hold the boluses, and else by the trace's shape."""
    signs = Signs.of(person, events, twin) if use_logs else Signs.of_glucose(person, events)
    fall, activity, count = signs.fall, signs.activity, len(events.onset)
    three, insulin = shape_probabilities(model, signs.traces), takes_insulin(person)
    odds, from_logs = _by_shape(three, signs, insulin), np.zeros(count, bool)
    if fall and activity:
        from_logs = fall.boluses_logged & ~fall.dose_missing
        met = conditions(fall, activity, signs.pump_unknown)
        weighed = chances(MODEL, features(fall, activity, signs.pressed), met)
        odds, shares = np.where(from_logs[:, None], weighed, odds), weighed[:, :_THREE] + 1e-9
        three = np.where(from_logs[:, None], shares / shares.sum(axis=1, keepdims=True), three)
    odds = odds * (~np.isin(CAUSES, INSULIN_CAUSES) | (insulin is not False))

    shown = odds * _can_be_shown(signs)
    best, confidence = np.array(CAUSES)[shown.argmax(axis=1)], shown.max(axis=1)
    by_logs = from_logs & (best != ARTEFACT)
    least = np.where(by_logs & ~_rivalled(best, signs), LEAST_CHANCE, LEAST_UNSUPPORTED)
    least = np.maximum(least, odds.max(axis=1))
    cause = np.where(confidence >= least, best, UNCLEAR)
    others = (shown[:, :_ARTEFACT] >= CONTRIBUTES) & (best[:, None] != INPUT_CAUSES)
    verdicts = LowVerdicts(
        cause=cause.tolist(),
        confidence=np.minimum(confidence, _most_confidence(best, from_logs, signs)),
        basis=np.where(
            from_logs & (cause != ARTEFACT) | (cause == causes.EXERCISE), "logs", "glucose"
        ).tolist(),
        three=three,
        contributing=others & (by_logs & (cause != UNCLEAR))[:, None],
        signs=signs,
        takes_insulin=insulin,
        used_logs=use_logs,
    )
    verdicts = _as_artefacts(verdicts, ~np.isnan(signs.leap[0]), "glucose", MOST_IN_DOUBT)
    return _as_artefacts(verdicts, ~np.isnan(signs.meter), "meter", METER_CONFIDENCE)


def conditions(fall: Fall, activity: Activity, pump_unknown: Booleans) -> dict[str, Booleans]:
    """What the log must show for each of `CAUSES` to be possible."""
    meal, correction, automated, basal = fall.lowering.values()
    for_food, for_a_high = (fall.had(each) for each in (fall.terms.for_food, ~fall.terms.for_food))
    mostly_basal = (basal >= meal + correction) | ~(for_food | for_a_high)
    added = (automated >= LEAST_EFFECT) & (3 * automated >= meal / 2 + correction)
    return {
        causes.BASAL: mostly_basal & ~(fall.last_hour > PLUNGE),
        causes.CORRECTION: for_a_high & (correction >= LEAST_EFFECT),
        causes.MEAL: for_food & (meal >= LEAST_EFFECT),
        causes.EXERCISE: activity.notable,
        causes.AUTOMATED: added | pump_unknown & ~fall.overcorrected,
        causes.ARTEFACT: np.ones(len(meal), bool),
    }


def _can_be_shown(signs: Signs) -> Booleans:
    """(lows, `CAUSES`). A low whose likeliest cause has no evidence to show is `unclear`."""
    added = signs.fall.lowering["automated"] if signs.fall else 0 * signs.pressed
    needs = {
        causes.BASAL: ~signs.pump_unknown & (signs.traces.seen >= LEAST_SEEN),
        causes.AUTOMATED: added >= LEAST_EFFECT,
        causes.ARTEFACT: signs.pressed > PRESSED,
    }
    return np.column_stack([needs.get(cause, np.ones(len(added), bool)) for cause in CAUSES])


def _most_confidence(best: np.ndarray, from_logs: Booleans, signs: Signs) -> Floats:
    doubted = (best == ARTEFACT) | (best == causes.EXERCISE) & ~from_logs | signs.pump_unknown
    if fall := signs.fall:
        doubted |= from_logs & np.isin(best, [causes.MEAL, causes.CORRECTION]) & ~fall.carbs_logged
        outdosed = fall.given(~fall.terms.log.with_meal, LATELY) > 2 * fall.acted["automated"]
        doubted |= (best == causes.AUTOMATED) & outdosed
        earlier = fall.given(meal_sized(fall.terms.log), STILL_FELT) > 0
        doubted |= from_logs & (best == causes.BASAL) & (earlier | ~fall.basal_logged)
    return np.select([_rivalled(best, signs), doubted], [MOST_BESIDE_A_PUMP, MOST_IN_DOUBT], 1.0)


def _rivalled(best: np.ndarray, signs: Signs) -> Booleans:
    """Whether a pump whose insulin is not logged may be the cause instead."""
    provoked = signs.pump_unknown & pump_had_reason(signs.traces)
    return np.asarray(provoked & (best != causes.AUTOMATED))


def _by_shape(three: Floats, signs: Signs, insulin: bool | None) -> Floats:
    """The shape shares out whatever pressure on the sensor and a workout leave.

    Just after a meal, its unlogged bolus is as likely as the workout.
    """
    fed = signs.fed & (insulin is not False)
    workout = signs.activity.workout / (1 + fed) if signs.activity else 0
    exercise = (1 - signs.pressed) * MOST_IN_DOUBT * workout
    left = 1 - signs.pressed - exercise
    shares = three * left[:, None] * np.column_stack(list(_shape_conditions(signs).values()))
    return np.column_stack([shares, exercise, 0 * left, signs.pressed])


def _shape_conditions(signs: Signs) -> dict[str, Booleans]:
    """What must hold for a shape to be taken for each of `PAPER_CAUSES`."""
    traces, fall = signs.traces, signs.fall
    readable = (traces.seen >= LEAST_SEEN) & ~(signs.pump_unknown & pump_had_reason(traces))
    no_meal = _rose_long_ago(traces)
    if fall:
        no_meal |= fall.had(~fall.terms.for_food) & ~fall.had(fall.terms.for_food)
    return {
        causes.BASAL: readable & ~(_plunged_from_a_high(traces) | signs.unsplit),
        causes.CORRECTION: readable,
        causes.MEAL: readable & ~_only_recovered(traces) & (signs.fed | ~no_meal),
    }


def pump_had_reason(traces: Traces) -> Booleans:
    """Whether glucose was high enough, within `BEARS`, for a pump to add insulin."""
    return np.asarray(traces.glucose[:, BEFORE >= -BEARS].max(axis=1) > PUMP_ADDS)


def _plunged_from_a_high(traces: Traces) -> Booleans:
    """Such a fall is most likely a correction's, though the network takes it for basal at night."""
    glucose, hour = traces.glucose, 60 // STEP
    is_plunge = glucose[:, :-hour] - glucose[:, hour:] > PLUNGE
    return np.asarray((is_plunge & (glucose[:, :-hour] > VERY_HIGH)).any(axis=1))


def _only_recovered(traces: Traces) -> Booleans:
    """Whether the largest climb was no more than the way out of an earlier severe low."""
    glucose = traces.glucose
    troughs = np.minimum.accumulate(glucose, axis=1)
    top = np.arange(len(glucose)), (glucose - troughs).argmax(axis=1)
    return np.asarray((troughs[top] < VERY_LOW) & (glucose[top] < RECOVERED))


def _rose_long_ago(traces: Traces) -> Booleans:
    """Whether glucose rose clearly, but not within `BEARS`, so that the meal's bolus was spent."""
    ever, lately = (
        (glucose - np.minimum.accumulate(glucose, axis=1)).max(axis=1) >= CLEAR_RISE
        for glucose in (traces.glucose, traces.glucose[:, BEFORE >= -BEARS])
    )
    return np.asarray(ever & ~lately)


def _as_artefacts(
    verdicts: LowVerdicts, chosen: Booleans, basis: str, confidence: float
) -> LowVerdicts:
    """The same verdicts, with some overruled by better knowledge."""
    return verdicts._replace(
        cause=np.where(chosen, ARTEFACT, verdicts.cause).tolist(),
        confidence=np.where(chosen, confidence, verdicts.confidence),
        basis=np.where(chosen, basis, verdicts.basis).tolist(),
        contributing=verdicts.contributing & ~chosen[:, None],
    )
