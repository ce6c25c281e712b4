"""Episodes before which an automated pump dosed by itself, and the log does not say how."""

import numpy as np

from glycause.arrays import Booleans, Floats
from glycause.record import Record
from glycause.timeline.insulin import is_automated

BEARS = 4 * 60
"""Minutes before an episode in which a meal, or more or less insulin, bears on it."""
NOT_LOGGED = "The log does not show all the insulin that the pump gave by itself before."


def delivery_unknown(person: Record, onset: Floats) -> Booleans:
    """Whether an automated pump's rate is missing for over half of `BEARS`."""
    if not is_automated(person):
        return np.zeros(len(onset), bool)
    edges = np.column_stack([onset - BEARS, onset]).ravel()
    return np.asarray(np.isnan(person.track("basal_rate").averages(edges)[::2]))
