"""What the classifiers are told of any episode: the trace, the log and the twin's terms."""

from itertools import pairwise

import numpy as np

from glycause.analyses.excursions.automation import delivery_unknown
from glycause.analyses.excursions.classifier import Features
from glycause.analyses.excursions.doses import NONE, meal_doses, of_entries, usual_dose
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.terms import Terms
from glycause.arrays import Floats, Integers
from glycause.record.track import DAY
from glycause.timeline.entries import median
from glycause.timeline.insulin import is_automated
from glycause.timeline.meals import USUAL_MEAL
from glycause.twin.figures import by_hour

SPANS = np.array([-6.0, -3, -1.5, 0, 1.5])
WIDER_SPANS = np.array([-24.0, -12, -6, 0, 6, 18])
LOG_SPANS = np.array([-6.0, -4, -3, -2.25, -1.5, -1, -0.5, 0, 0.5, 1.5])
READ_AT = np.array([-6.0, -4, -3, -2, -1.5, -1, -0.5, 0.5, 1, 2, 3, 6])
"""Hours from the onset."""


def shared_features(terms: Terms, events: Events) -> Features:
    """Sizes are squashed by a logarithm, a root or arcsinh, so that no large one swamps others."""
    onset = events.onset
    last, following = meal_doses(terms.log, onset)
    return (
        _of_the_trace(terms, events)
        | _of_the_twin(terms, onset)
        | _of_the_log(terms, onset)
        | _of_a_dose(terms, onset, "last dose", last)
        | _of_a_dose(terms, onset, "next dose", following)
        | {name: np.full(len(onset), each) for name, each in _habits(terms).items()}
    )


def over_spans(terms: Terms, onset: Floats, name: str, flow: Floats, spans: Floats) -> Features:
    """The mg/dL of a flow between each of some hours from the onset and the next."""
    totals = terms.total(flow, onset + 60 * spans[:-1, None], onset + 60 * spans[1:, None])
    return dict(zip(_span_names(name, spans), np.arcsinh(totals / 20), strict=True))


def _span_names(name: str, spans: Floats) -> list[str]:
    return [f"{name}, {first:g} to {last:g} h" for first, last in pairwise(spans)]


def _of_the_trace(terms: Terms, events: Events) -> Features:
    onset, minutes = events.onset, np.arange(-240.0, 61, 5)
    trace = terms.glucose(onset[:, None] + minutes)
    change = np.nan_to_num(trace - terms.glucose(onset[:, None] + minutes - 10))
    angle = 2 * np.pi * events.clock / DAY
    return {f"glucose at {h:g} h": np.log(terms.glucose(onset + 60 * h)) for h in READ_AT} | {
        "minutes": np.log(events.minutes),
        "extreme": np.log(events.extreme),
        "unread early": np.isnan(trace[:, minutes < -120]).mean(axis=1),
        "unread lately": np.isnan(trace[:, (minutes >= -120) & (minutes < 0)]).mean(axis=1),
        "steepest drop": np.arcsinh(change[:, np.abs(minutes + 20) <= 40].min(axis=1) / 10),
        "steepest jump": np.arcsinh(change[:, minutes >= -10].max(axis=1) / 10),
        "roughness": np.log1p(np.abs(np.diff(change[:, minutes >= -80])).mean(axis=1)),
        "sine": np.sin(angle),
        "cosine": np.cos(angle),
        "half-day sine": np.sin(2 * angle),
        "half-day cosine": np.cos(2 * angle),
    }


def _of_the_twin(terms: Terms, onset: Floats) -> Features:
    seen, flows = terms.twin.seen, terms.flows
    features: Features = {}
    for name, flow in flows.items():
        features |= over_spans(terms, onset, name, flow, WIDER_SPANS if name == "drift" else SPANS)
    basal = flows["basal"] - terms.usual(flows["basal"], seen.read)
    features |= over_spans(terms, onset, "basal beyond usual", basal, SPANS[[0, -2]])
    level = seen.read * (seen.glucose - seen.glucose.mean()) / 20
    return features | over_spans(terms, onset, "level", level, WIDER_SPANS)


def _of_the_log(terms: Terms, onset: Floats) -> Features:
    log, edges = terms.log, onset + 60 * LOG_SPANS[:, None]
    first, stop = np.searchsorted(log.boluses.instant, [onset - 18 * 60, onset + 6 * 60])
    features: Features = {
        "food logged": terms.twin.seen.carbs_logged[terms.step_at(onset)].astype(float),
        "boluses that day": np.sqrt(stop - first),
        "pump unknown": delivery_unknown(terms.twin.timeline.person, onset).astype(float),
    }
    kinds = (("boluses", log.boluses, usual_dose(log)), ("grams", log.carbs, USUAL_MEAL))
    for name, entries, usual in kinds:
        shares = np.sqrt(entries.total(edges[:-1], edges[1:]) / usual)
        features |= zip(_span_names(name, LOG_SPANS), shares, strict=True)
    return features


def _of_a_dose(terms: Terms, onset: Floats, name: str, dose: Integers) -> Features:
    """Its size, and what glucose did before it and from then to the onset."""
    log = terms.log
    given = of_entries(log.boluses.instant, dose)
    level, later = terms.glucose(given), given[:, None] + np.arange(0.0, 301, 10)
    lowest = np.fmin.reduce(terms.glucose(given[:, None] - np.arange(0.0, 91, 10)), axis=1)
    since = np.where(later <= onset[:, None], terms.glucose(later), np.nan)
    fall = np.fmax.reduce(np.fmax.accumulate(since, axis=1) - since, axis=1)
    found = {
        "given": 1.0 * (dose != NONE),
        "size": np.sqrt(np.append(log.shared, 0)[dose] / usual_dose(log)),
        "grams": np.sqrt(np.append(log.grams, 0)[dose]),
        "age": np.arcsinh((onset - given) / 60),
        "glucose": np.log(level),
        "lowest before": np.log(lowest),
        "rise before": np.arcsinh((level - lowest) / 15),
        "lowest since": np.log(np.fmin.reduce(since, axis=1)),
        "fall since": np.arcsinh(fall / 15),
    } | {
        f"change at {minutes} minutes": np.arcsinh((terms.glucose(given + minutes) - level) / 15)
        for minutes in (-60, -30, -15, 15, 30, 60, 120)
    }
    return {f"{name}: {part}": values for part, values in found.items()}


def _habits(terms: Terms) -> dict[str, float]:
    twin, seen, person = terms.twin, terms.twin.seen, terms.twin.timeline.person
    fitted = {name: hourly.mean() for name, hourly in by_hour(twin.draws[:1]).items()}
    boluses, before = terms.log.boluses, terms.glucose_at_bolus
    after = terms.glucose(boluses.instant + 4 * 60)
    fed, corrected = (
        each & ~np.isnan(after - before) for each in (terms.for_food, ~terms.for_food)
    )
    return {
        "basal over need": np.log(seen.daily_basal / 24 / fitted["basal_need"]),
        "ratio over need": np.log(seen.usual_ratio / fitted["carb_ratio"]),
        "factor over need": np.log(seen.usual_factor / fitted["sensitivity"]),
        "basal share": seen.daily_basal / seen.daily_units,
        "change after meals": median((after - before)[fed], np.nan),
        "level after corrections": median(after[corrected], np.nan),
        "mean glucose": seen.glucose[seen.read].mean() if seen.read.any() else np.nan,
        "pump": "basal_rate" in person.signals,
        "automated": is_automated(person),
    }
