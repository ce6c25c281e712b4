"""The verdict of Cederblad et al. 2023: the likeliest of three causes, from glucose alone."""

import numpy as np

from glycause.analyses.excursions.events import Events
from glycause.analyses.lows.causes import INPUT_CAUSES, PAPER_CAUSES, UNCLEAR
from glycause.analyses.lows.shape import LEAST_SEEN, shape_probabilities
from glycause.analyses.lows.signs import Signs
from glycause.analyses.lows.verdicts import LowVerdicts, takes_insulin
from glycause.record import Record
from glycause.weights import Weights


def judge_as_paper(person: Record, events: Events, model: Weights) -> LowVerdicts:
    """Even here, a low without a trace before it, or without insulin, is given no cause."""
    signs, count = Signs.of_glucose(person, events), len(events.onset)
    three, insulin = shape_probabilities(model, signs.traces), takes_insulin(person)
    named = (signs.traces.seen >= LEAST_SEEN) & (insulin is not False)
    return LowVerdicts(
        cause=np.where(named, np.array(PAPER_CAUSES)[three.argmax(axis=1)], UNCLEAR).tolist(),
        confidence=three.max(axis=1) * named,
        basis=["glucose"] * count,
        three=three,
        contributing=np.zeros((count, len(INPUT_CAUSES)), bool),
        signs=signs,
        takes_insulin=insulin,
    )
