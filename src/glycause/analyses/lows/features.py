"""What the classifier is told of each low."""

import numpy as np

from glycause.analyses.excursions.classifier import Features
from glycause.analyses.excursions.features import shared_features
from glycause.analyses.lows.activity import Activity
from glycause.analyses.lows.effects import Fall
from glycause.arrays import Floats
from glycause.twin.observed import PER_DAY


def features(fall: Fall, activity: Activity, pressed: Floats) -> Features:
    days = max(fall.terms.twin.seen.read.sum() / PER_DAY, 1)
    own: Features = {
        "compression": pressed,
        "watched": 1.0 * activity.watched,
        "effort": np.log1p(activity.effort),
        "fresh effort": np.log1p(activity.fresh_effort),
        "fresh minutes": np.sqrt(activity.fresh_minutes),
        "fresh steps": np.sqrt(activity.fresh_steps),
        "notable activity": 1.0 * activity.notable,
        "basal over usual": fall.acted["basal"] / (fall.usually_acted["basal"] + 0.1),
        "usual change": fall.usual_effect["change"],
        "dose missing": 1.0 * fall.dose_missing,
        "lows a day": np.full(len(pressed), np.log(len(pressed) / days)),
    }
    lately = {f"{name} lately": np.arcsinh(each / 15) for name, each in fall.lowering.items()}
    return shared_features(fall.terms, fall.events) | own | lately | _of_the_boluses(fall)


def _of_the_boluses(fall: Fall) -> Features:
    """For each kind, what it gave beyond the person's habit, and the glucose that it came at."""
    terms, links = fall.terms, fall.boluses
    found: Features = {}
    lowered = terms.twin.seen.usual_factor * links.share
    height = np.nan_to_num(terms.glucose_at_bolus[links.entry] - 115)
    for name, chosen in (("meal bolus", terms.for_food), ("correction", ~terms.for_food)):
        total, excess, level = (
            np.bincount(links.low, each * chosen[links.entry], len(fall.events.onset))
            for each in (-links.effect, fall.excess * lowered, -links.effect * height)
        )
        found |= {
            f"{name} acting": 1.0 * fall.had(chosen),
            f"{name}'s excess": np.arcsinh(excess / 20),
            f"{name}'s glucose": level / (total + 1),
        }
    return found
