"""What a clinician would weigh beside the cause of a high, whichever that is."""

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.episodes import EXTENDED
from glycause.analyses.excursions.automation import BEARS
from glycause.analyses.excursions.terms import at_ticks
from glycause.analyses.excursions.wording import about, sentences
from glycause.analyses.highs import causes
from glycause.analyses.highs.card import Card
from glycause.analyses.highs.logged import BOUT, LATEST
from glycause.analyses.highs.rises import BRISK
from glycause.analyses.highs.verdicts import LONG_PAUSE, PROLONGED
from glycause.record.track import DAY
from glycause.timeline.meals import SMALLEST_MEAL, WITH_MEAL

LOW_SOON = 120
"""Minutes after a high in which a low is told of."""
REDUCED = 0.7
"""The share of its usual basal under which a pump's is told of."""
OVERDUE = 28 * 60
"""Minutes since a long-acting dose."""


def besides(card: Card, cause: str) -> str:
    """What came before and during the rise, and the cause's account has left out."""
    high, rises, logged = card.index, card.rises, card.logged
    boluses = card.timeline.log.boluses
    since = min([rises.start[high], *boluses.instant[list(card.named)]]) - WITH_MEAL
    until = card.events.onset[high] + min(card.events.minutes[high], LATEST)
    near = range(*np.searchsorted(boluses.instant, [since, max(rises.top[high], until)]))
    others = [bolus for bolus in near if bolus not in card.named]
    carbs = card.timeline.log.carbs
    during = np.searchsorted(carbs.instant, [card.events.onset[high], rises.top[high]])
    meals = (meal for meal in range(*during) if carbs.amount[meal] >= 2 * SMALLEST_MEAL)
    undosed = [meal for meal in meals if logged.without_bolus[meal]]
    low = f"{card.with_unit(rises.lowest[high])} at {card.time(rises.lowest_at[high])}"
    after_a_low = (
        cause != causes.REBOUND and rises.lowest[high] < LOW and not rises.after_leap[high]
    )
    partly = ", so it may be partly a rebound" * bool(rises.out_of(LOW)[high])
    active = f"There were about {logged.active[high]:.0f} minutes of activity around the rise."
    return sentences(
        f"Also logged: {card.doses(others)}." if others else "",
        f"No bolus is logged near {card.meals(undosed)}."
        if undosed and boluses.instant.size
        else "",
        f"It came after a low, {low}{partly}." if after_a_low else "",
        active if logged.active[high] >= BOUT else "",
        "It began in hard exercise, which can itself raise glucose."
        if logged.exerted[high]
        else "",
        _pause(card),
        _long_low(card),
        _overdue(card),
    )


def course(card: Card) -> str:
    peak, minutes = card.events.extreme[card.index], card.events.minutes[card.index]
    return sentences(
        f"It went on to {card.with_unit(peak)}." * bool(peak > card.rises.peak[card.index] + BRISK),
        f"It lasted {about(minutes)}, so it likely had further causes."
        * bool(minutes >= PROLONGED),
    )


def low_after(card: Card) -> str:
    end = card.events.onset[card.index] + card.events.minutes[card.index]
    later = end + np.arange(0.0, LOW_SOON + 1, 5)
    after = np.nan_to_num(at_ticks(card.timeline, card.timeline.glucose, later), nan=np.inf)
    return (
        f"A low followed: {card.reading(later[after.argmin()])}." if after.min() < LOW - 1 else ""
    )


def _pause(card: Card) -> str:
    minutes, share = card.logged.paused[card.index], card.logged.basal_share[card.index]
    if minutes >= LONG_PAUSE:
        return f"The pump gave nothing for {minutes:.0f} minutes of the four hours before."
    text = f"The pump gave {share:.0%} of its usual basal in the four hours before."
    return text if 0 < share < REDUCED else ""


def _long_low(card: Card) -> str:
    timeline = card.timeline
    ticks = card.events.onset[card.index] - np.arange(0.0, 2 * BEARS, timeline.step)
    glucose = at_ticks(timeline, timeline.glucose, ticks)
    if (minutes := (glucose < LOW).sum() * timeline.step) < EXTENDED:
        return ""
    lowest = card.with_unit(np.nanmin(glucose))
    return f"The sensor read low for {about(minutes)} of the eight before, down to {lowest}."


def _overdue(card: Card) -> str:
    since = card.logged.since_injection[card.index]
    text = f"The last long-acting dose in the log was {since / 60:.0f} hours before."
    return text if OVERDUE < since < 3 * DAY else ""
