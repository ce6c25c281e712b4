"""The evidence for each verdict, in sentences that can be checked against the log."""

from dataclasses import replace
from math import isnan

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.excursions import wording
from glycause.analyses.excursions.automation import BEARS, NOT_LOGGED
from glycause.analyses.excursions.doses import NONE
from glycause.analyses.excursions.fixes import LEAST_SAVED, Doses, minutes_saved, moved
from glycause.analyses.excursions.terms import at_ticks, basal_assumed, has_pump
from glycause.analyses.excursions.wording import about, dose_of, sentences
from glycause.analyses.highs import causes
from glycause.analyses.highs.asides import besides, course, low_after
from glycause.analyses.highs.card import DRIFT, Card
from glycause.analyses.highs.logged import BOUT, EARLY, LATEST, STAGE
from glycause.analyses.highs.rises import SAME_HIGH
from glycause.analyses.highs.verdicts import DAWN, LONG_PAUSE, HighVerdicts, like_food
from glycause.timeline.meals import SAME_SITTING, WITH_MEAL

MORE = 0.3
"""The share by which a fix enlarges a bolus or the basal."""
MILD = 200
"""mg/dL. A high under this is no ground for a larger bolus."""

Account = tuple[str, dict[str, Doses]]
"""The sentences for a cause, and the changes in doses to replay, each under its opening words."""


def evidence(card: Card, verdicts: HighVerdicts) -> tuple[str, float]:
    """The text, and the minutes high that the cause's fix would have saved, or NaN."""
    high, cause, terms = card.index, verdicts.cause[card.index], card.terms
    if card.rises.resumes[high]:
        return sentences(_resumed(card, cause), low_after(card)), np.nan
    text, fixes = _ACCOUNTS[cause](card)
    low = low_after(card)
    missing = NOT_LOGGED if card.logged.pump_unknown[high] else ""
    asides = sentences(besides(card, cause), course(card), low, missing)
    # More or earlier insulin is no safe fix near a low, or in exercise.
    unsafe = low or card.rises.lowest[high] < LOW or card.logged.active[high] >= BOUT
    if unsafe or not (fixes and terms and terms.personal and verdicts.from_logs[high]):
        return sentences(text, asides), np.nan
    span = card.events.onset[high], card.events.minutes[high]
    saved, fix = max((minutes_saved(terms, fixes[name], *span), name) for name in fixes)
    # Rounding must not make it longer than the high.
    time = about(min(saved, span[1] - 5))
    gain = f"{fix} would have saved {time} high." if saved >= LEAST_SAVED else ""
    return sentences(text, gain, asides), saved


def _resumed(card: Card, cause: str) -> str:
    high, rises = card.index, card.rises
    dip = f"glucose dipped only to {card.with_unit(rises.lowest[high])}"
    between = dip if rises.seen[high] else "there is only a gap in the readings between"
    before, peak = card.time(card.events.onset[high - 1]), card.with_unit(card.events.extreme[high])
    text = f"This reached {peak}, and goes on from the high of {before}: {between}."
    first = replace(card, index=int(np.flatnonzero(~rises.resumes[:high])[-1]))
    if not rises.seen[first.index] and cause != causes.DELIVERY:
        return text
    return sentences(text, _ACCOUNTS[cause](first)[0], besides(first, cause))


def _missed(card: Card) -> Account:
    high, log, meal = card.index, card.timeline.log, card.logged.undosed[card.index]
    factor = card.terms.twin.seen.usual_factor if card.terms else 1
    if meal != NONE:
        eaten, units = log.carbs.instant[meal], log.carbs.amount[meal] / log.ratio
        food = f"{card.meal(meal)} was logged, with no bolus."
    elif like_food(card.events, card.rises, card.logged)[high] and not card.logged.dosed[high]:
        eaten, units = card.rises.start[high] - EARLY, card.rises.climb[high] / factor
        dose = "no meal bolus" if card.logged.timely[high] == NONE else "only a small bolus"
        food = f"That looks like food, but {dose} is logged as it began."
        food = sentences(food, card.logged_meal())
    else:
        began = card.logged.snack[high]
        level, after = card.glucose_at(began), card.glucose_at(began + STAGE)
        eaten, units = began - EARLY, (after - level) / factor
        food = (
            f"From {card.time(began)} to {card.time(began + STAGE)} it climbed from "
            f"{card.number(level)} to {card.with_unit(after)}, as if from food with no bolus."
        )
    given = log.boluses.instant
    after = int(np.searchsorted(given, eaten + EARLY))
    lately = after > 0 and given[after - 1] > eaten - 6 * 60
    soon = after < len(given) and given[after] < card.rises.top[high] + 60
    text = sentences(
        card.rise(),
        food,
        f"The last bolus before was {card.bolus(after - 1)}." if lately else "",
        f"The next was {card.bolus(after)}." if soon else "",
        "" if has_pump(card.timeline.person) else "A dose may also have gone unlogged.",
    )
    return text, {"A bolus with the food": [(eaten, units)]}


def _late(card: Card) -> Account:
    log, late, meal = (
        card.timeline.log,
        card.logged.late[card.index],
        card.logged.waiting[card.index],
    )
    given, due = log.boluses.instant[late], card.logged.due[card.index]
    level = card.glucose_at(given)
    text = sentences(
        card.rise(),
        "" if meal == NONE else f"{card.meal(meal)} was logged.",
        f"{card.dose(late)} came at {card.time(given)}"
        + ("." if isnan(level) else f", at {card.with_unit(level)}."),
    )
    stacks = log.boluses.total(np.array([due - 2 * WITH_MEAL]), np.array([due]))[0] > 0
    fix = f"If the meal began at {card.time(due)}, taking it then"
    return text, {} if stacks or given - due > LATEST else {fix: moved(log, late, due)}


def _small(card: Card) -> Account:
    high, log = card.index, card.timeline.log
    bolus = card.logged.short[high]
    given, amount = log.boluses.instant[bolus], log.boluses.amount[dose_of(log, bolus)].sum()
    lead, level = card.logged.lead[high], card.glucose_at(given)
    slow = lead > 2 * WITH_MEAL
    eaten_since = lead + card.logged.meal_delay[high] > WITH_MEAL
    rise, settled = card.rise(), card.logged.settled_at[high]
    if lead < -SAME_SITTING and not isnan(level + card.rises.base[high]):
        rise = (
            f"It went from {card.number(level)} then to {card.peak()}, having been "
            f"{card.number(card.rises.base[high])} at {card.time(card.rises.start[high])}."
        )
    text = sentences(
        f"{card.bolus(bolus)} {'did not hold glucose' if isnan(settled) else 'was taken'}.",
        rise,
        "" if log.with_meal[bolus] and not eaten_since else card.logged_meal(),
        "So late a rise suggests slow food, or more of it." if slow else "",
    )
    sooner = {f"{EARLY} minutes earlier, it": moved(log, bolus, given - EARLY)}
    fixes = sooner if lead <= WITH_MEAL else {}
    if not isnan(settled):
        enough = "so the dose was large enough, and only acted later than the food"
        return sentences(text, f"It came back to {card.reading(settled)}, {enough}."), fixes
    if slow or card.events.extreme[high] < MILD:
        return text, fixes
    return text, fixes | {"A larger bolus": [(given, MORE * amount)]}


def _rebound(card: Card) -> Account:
    high, rises = card.index, card.rises
    lowest, at = rises.lowest[high], rises.lowest_at[high]
    eaten, dosed = card.entries_since(at - 30)
    return sentences(
        f"Glucose was {'low, at' if lowest < LOW - 1 else 'down to'} {card.with_unit(lowest)} at "
        f"{card.time(at)}, and reached {card.peak()}.",
        f"The log has {card.meals(eaten)}." if eaten else "No food is logged for it.",
        f"Insulin since: {card.doses(dosed, with_meals=False)}." if dosed else "",
    ), {}


def _basal(card: Card) -> Account:
    high, onset, timeline = card.index, card.events.onset[card.index], card.timeline
    ticks = onset - np.arange(DRIFT, 0.0, -timeline.step)
    hourly = np.nanmean(at_ticks(timeline, timeline.insulin.basal, ticks)) * 60 / timeline.step
    meals = timeline.log.carbs.instant
    eaten = meals[(meals < onset) & (meals > onset - 12 * 60)]
    _, dosed = card.entries_since(onset - 6 * 60)
    text = sentences(
        card.rise(),
        f"The last food logged was at {card.time(eaten[-1])}." if len(eaten) else "",
        f"The last bolus was {card.bolus(dosed[-1])}." if dosed else "",
        "It went high in the hours of the dawn rise." if DAWN.hold(card.events.clock[high]) else "",
    )
    if card.logged.pump_unknown[high] or not hourly:
        return text, {}
    if basal_assumed(timeline, ticks):
        return sentences(text, wording.NO_BASAL), {}
    given = f"Basal insulin came to {hourly:.2g} U an hour in the three hours before."
    more = [(at - 60, MORE * hourly * timeline.step / 60) for at in ticks]
    return sentences(text, given), {"More basal": more}


def _delivery(card: Card) -> Account:
    high, timeline = card.index, card.timeline
    if not card.rises.seen[high]:
        return "The sensor missed the rise, and the pump was stopped when it read high.", {}
    if card.logged.starved[high] >= LONG_PAUSE:
        return card.rise(), {}
    if card.logged.skipped[high]:
        return sentences(card.rise(), "The usual long-acting dose is not in the log."), {}
    onset, minutes = card.events.onset[high], card.events.minutes[high]
    first, stop = np.searchsorted(timeline.starts, [card.rises.start[high], onset + minutes])
    given = (timeline.insulin.total - timeline.insulin.assumed)[first:stop].sum()
    fault = "A failed set" if has_pump(timeline.person) else "A missed long-acting dose"
    return sentences(
        card.rise(),
        f"It stayed high for {about(minutes)}, though {given:.0f} U are logged.",
        f"{fault} or illness can do that.",
    ), {}


def _food(card: Card) -> Account:
    logs_boluses = len(card.timeline.log.boluses.instant) > 0
    return sentences(
        card.rise(),
        card.logged_meal() or "That looks like food.",
        "The log of boluses has gaps, so it cannot say whether one was missed." * logs_boluses,
    ), {}


def _unclear(card: Card) -> Account:
    high = card.index
    eaten, dosed = card.entries_since(card.events.onset[high] - BEARS)
    logged = sentences(
        f"Food before: {card.meals(eaten)}." if eaten else "",
        f"Boluses before: {card.doses(dosed, with_meals=False)}." if dosed else "",
    )
    if not card.rises.seen[high]:
        return sentences("The sensor missed the rise, so no cause can be named.", logged), {}
    ended = (card.events.onset + card.events.minutes)[high - 1]
    just_after = 0 <= card.events.onset[high] - ended <= SAME_HIGH
    leap = "The sensor had just dropped faster than insulin acts, so the rise may be its own."
    return sentences(
        leap if card.rises.after_leap[high] else "No one cause stands out.",
        card.rise(),
        f"It follows a high that ended at {card.time(ended)}." if just_after else "",
        logged,
    ), {}


_ACCOUNTS = {
    causes.MISSED: _missed,
    causes.LATE: _late,
    causes.SMALL: _small,
    causes.SPIKE: _small,
    causes.REBOUND: _rebound,
    causes.BASAL: _basal,
    causes.DELIVERY: _delivery,
    causes.MEAL: _food,
    causes.UNCLEAR: _unclear,
}
