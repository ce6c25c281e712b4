"""Titration, as lists of named conditions. Each gives its finding in words, or else nothing.

`verdict.judge` goes through the lists in the order in which they stand here. A night counts for
less insulin only until the dose is cut, and for more only until it is raised.
"""

from itertools import pairwise
from statistics import median
from typing import NamedTuple

from glycause.analyses.basal.logbook import (
    FORTNIGHT,
    MONTH,
    NEAR_LOW,
    NIGHTS,
    WEEK,
    Logbook,
    LowEpisode,
    Night,
)
from glycause.analyses.basal.lows import CLEAR, LEVEL
from glycause.analyses.basal.urgent import when
from glycause.analyses.consensus import HIGH, TIGHT_HIGH, VERY_LOW
from glycause.analyses.unread import low_text
from glycause.record.track import DAY
from glycause.timeline.action import INSULIN_DURATION

NOW_AND_THEN, OFTEN, VERY_OFTEN, MOST = 0.1, 0.2, 0.4, 0.75
"""Shares of nights."""
ROOM = 120
"""mg/dL. Where the first nights usually go down to this, one dip is already a warning. Where
mornings are usually under it, long-acting insulin has a part in any low."""
FEWEST_FASTS = 4
"""Nights with no food and no low, to say how glucose goes on long-acting insulin alone."""


class Indication(NamedTuple):
    """What a morning showed, and the dose that was taken for it."""

    words: str
    taken: float | None


# Lower


def severe_low(logbook: Logbook) -> Indication | None:
    """A lasting low under 54 mg/dL in the night, which no correction explains."""
    for low in logbook.night_lows(1):
        if low.severe and not low.explained:
            return Indication(f"{fell_to(low, logbook)}, {_unexplained(low)}.", low.taken)
    return None


def severe_low_by_day(logbook: Logbook) -> Indication | None:
    """The same by day with no bolus acting, where boluses are logged or seem not to be taken."""
    for low in _unaided_lows_by_day(logbook, 1):
        return Indication(f"{fell_to(low, logbook)}, when no logged bolus was acting.", low.taken)
    return None


def repeated_lows(logbook: Logbook) -> Indication | None:
    """A second low night in three, even after corrections."""
    lows, last = logbook.night_lows(NIGHTS), logbook.night_lows(1)
    if not last or (nights := len({low.night for low in lows})) < 2:
        return None
    words = f"{fell_to(lows[0], logbook)}, and went low on {nights} of {NIGHTS} nights in a row."
    return Indication(words, last[0].taken)


def frequent_low_nights(logbook: Logbook) -> Indication | None:
    """In a long record, unexplained lows on a fifth of the last fortnight's nights."""
    lows, seen = _unexplained_lows(logbook, FORTNIGHT), len(logbook.seen(FORTNIGHT))
    nights, last = len({low.night for low in lows}), _unexplained_lows(logbook, 1)
    if not (last and logbook.is_long) or nights < max(OFTEN * seen, 2):
        return None
    words = f"{fell_to(last[0], logbook)}, which made {nights} low nights in {FORTNIGHT}."
    return Indication(words, last[0].taken)


def low_night(logbook: Logbook) -> Indication | None:
    """An unexplained low, unless it is the only one in over a week of room.

    In a long record, it must have touched 54 mg/dL.
    """
    last = _unexplained_lows(logbook, 1)
    if not last or (logbook.is_long and round(last[0].lowest) >= VERY_LOW):
        return None
    alone = len({low.night for low in _unexplained_lows(logbook, MONTH)}) == 1
    if alone and len(logbook.seen(MONTH)) > WEEK and logbook.usual_lowest > ROOM:
        return None
    return Indication(f"{fell_to(last[0], logbook)}, {_unexplained(last[0])}.", last[0].taken)


def nearly_low(logbook: Logbook) -> Indication | None:
    """A night under 80 mg/dL: one of very many or, in a short record, among nights with no room."""
    last, text = logbook.past[-1], logbook.unit.text
    if not last.nearly_low or logbook.cut_since(last):
        return None
    if any(low.explained or low.after_meal for low in logbook.lows(1)):
        return None
    seen = logbook.seen(FORTNIGHT)
    dips = sum(night.nearly_low and not logbook.cut_since(night) for night in seen)
    if dips >= max(VERY_OFTEN * len(seen), NIGHTS):
        why = f"and went under {text(NEAR_LOW)} on {dips} of {len(seen)} nights"
    elif not logbook.is_long and logbook.usual_lowest <= ROOM:
        why = "which leaves little room"
    else:
        return None
    return Indication(
        f"Glucose fell to {text(last.lowest)} in the night to {_day(last)}, {why}.", last.taken
    )


def nightly_fall(logbook: Logbook) -> Indication | None:
    """A large fall three nights running and on most of the week, wherever it starts."""
    week = [night for night in logbook.seen(WEEK) if not logbook.cut_since(night)]
    falls = [night for night in week if night.fell]
    if len(falls) < max(NIGHTS, MOST * len(week)) or falls[-1] is not logbook.past[-1]:
        return None
    size = logbook.unit.text(median(night.fall for night in falls))
    words = (
        f"Glucose fell by about {size} from bedtime to morning on {len(falls)} of {len(week)} "
        f"nights to {_day(falls[-1])}, which boluses do not account for."
    )
    if falls[-1].high_at_bedtime:
        words += " The high at bedtime needs the evening meal's dose looked at, at the same time."
    return Indication(words, falls[-1].taken)


SEVERE = (severe_low, severe_low_by_day)
TOO_MUCH = (repeated_lows, frequent_low_nights, low_night, nightly_fall, nearly_low)


def high_since(logbook: Logbook) -> bool:
    """Three nights well clear of a low, that end high. They undo any sign but a `SEVERE` one."""
    mornings = [n.morning for n in logbook.seen(NIGHTS) if n.morning and n.lowest >= ROOM]
    return len(mornings) == NIGHTS and round(median(mornings)) > HIGH


def lows_on_boluses(logbook: Logbook) -> str | None:
    """Lows that came on boluses, in a long record whose other nights hold up once those are spent.

    Less long-acting insulin would then raise every morning, and leave the lows' cause in place. A
    low that outlasts its bolus is not let off, unless the other nights are high throughout. One
    night's mild low may have had no bolus, since that alone would not lower the dose either.
    """
    fasts = [
        (night.at_three, night.morning)
        for night in logbook.seen(FORTNIGHT)
        if night.at_three and night.morning and night.kind != "low" and not night.ate
    ]
    if not logbook.is_long or len(fasts) < FEWEST_FASTS or any(map(nightly_fall, logbook.mornings)):
        return None
    at_three, morning = map(median, zip(*fasts, strict=True))
    is_high = min(at_three, morning) > HIGH
    if not is_high and (at_three < CLEAR or morning < ROOM or at_three - morning >= LEVEL):
        return None
    lows = [low for low in logbook.lows(FORTNIGHT) if low.asleep and not low.brief]
    lows += _unaided_lows_by_day(logbook, FORTNIGHT)
    others = [low for low in lows if not (low.ended_on_bolus or (is_high and low.began_on_bolus))]
    deep = any(low.severe or round(low.lowest) < VERY_LOW for low in others)
    if deep or len({low.night for low in others}) > 1 or len(others) == len(lows):
        return None
    worst, text = min(lows, key=lambda low: low.lowest), logbook.unit.text
    which = "it" if len(lows) == 1 else f"{len(lows) - len(others)} of {len(lows)} recent lows"
    return (
        f"{fell_to(worst, logbook)}. A bolus may account for {which}, and on the other nights "
        f"glucose was around {text(at_three)} at 03:00 and {text(morning)} at 07:00. So it is not "
        "clear that there is too much long-acting insulin. Go over the boluses, food and exercise "
        "before the lows with the care team."
    )


# Raise, unless something bars it


def nightly_climb(logbook: Logbook) -> Indication | None:
    """A climb out of range on the last night, on one of the two before, and on most nights."""
    nights = [night for night in logbook.seen(FORTNIGHT)[-WEEK:] if not logbook.raised_since(night)]
    climbs = [night for night in nights if night.climbed]
    if len(climbs) < 2 or 2 * len(climbs) <= len(nights):
        return None
    if climbs[-1] is not logbook.past[-1] or climbs[-2] not in logbook.nights(NIGHTS):
        return None
    return Indication(
        f"Glucose climbed from bedtime to {logbook.unit.text(TIGHT_HIGH)} or more on {len(climbs)} "
        f"of {len(nights)} nights to {_day(climbs[-1])}",
        climbs[-1].taken,
    )


def climb_over(logbook: Logbook) -> bool:
    """A large fall, or three nights without a climb, undo that sign."""
    seen = logbook.seen(FORTNIGHT)[-NIGHTS:]
    return logbook.past[-1].fell or not any(night.climbed for night in seen)


def recent_low(logbook: Logbook) -> str | None:
    for low in logbook.lows(FORTNIGHT):
        if low.asleep or low.severe or low.night >= logbook.nights(WEEK)[0].night:
            return f"it fell to {level_and_time(low, logbook)}"
    return None


def earlier_lows(logbook: Logbook) -> str | None:
    lows, seen = len({low.night for low in logbook.night_lows(MONTH)}), len(logbook.seen(MONTH))
    if lows >= NOW_AND_THEN * seen:
        return f"it went low on {lows} of the last {seen} nights"
    return None


def near_a_low(logbook: Logbook) -> str | None:
    if any(night.kind and night.lowest < NEAR_LOW for night in logbook.nights(WEEK)):
        return "a night of the last week came near a low"
    return None


def recent_rise(logbook: Logbook) -> str | None:
    doses = [night.dose for night in logbook.days(NIGHTS) if night.dose is not None]
    if any(later > earlier for earlier, later in pairwise(doses)):
        return f"the dose went up less than {NIGHTS} nights ago"
    return None


def night_under_way(logbook: Logbook) -> str | None:
    if any(night.pending for night in logbook.coming):
        return "the night after those is still to be seen, so ask again in the morning"
    return None


BARS = (recent_low, earlier_lows, near_a_low, recent_rise, night_under_way)


# A rise has to wait for


def unseen_night(logbook: Logbook) -> str | None:
    if len(logbook.seen(NIGHTS)) < NIGHTS:
        return f"one of the last {NIGHTS} nights was not observed throughout"
    return None


def missing_dose(logbook: Logbook) -> str | None:
    if any(night.dose is None or night.other_insulin for night in logbook.nights(NIGHTS)):
        return f"the dose for one of the last {NIGHTS} nights is missing"
    return None


def masked_night(logbook: Logbook) -> str | None:
    last = logbook.past[-1]
    if not (logbook.is_long or last.climbed) and (last.ate or last.high_at_bedtime):
        return "the last night began with food or a high, and shows nothing either way"
    return None


GAPS = (unseen_night, missing_dose, masked_night)


# Keep


def low_answered(logbook: Logbook) -> str | None:
    for low in logbook.lows(NIGHTS):
        if (low.asleep or low.severe) and logbook.cut_since(low):
            return f"{fell_to(low, logbook)}, and the dose has been lowered since."
    return None


def low_after_bolus(logbook: Logbook) -> str | None:
    for low in logbook.lows(NIGHTS):
        if low.explained or low.after_meal:
            bolus = "a correction bolus" if low.explained else "a late meal's bolus"
            return (
                f"{fell_to(low, logbook)}, after {bolus} large enough to explain it, so look at "
                "that first."
            )
    return None


def single_low(logbook: Logbook) -> str | None:
    for low in logbook.lows(NIGHTS):
        if low.asleep:
            nights = len({each.night for each in logbook.lows(FORTNIGHT) if each.asleep})
            brief = ", for under 15 minutes" * low.brief
            return (
                f"{fell_to(low, logbook)}{brief}. With a low on {nights} of the last "
                f"{len(logbook.nights(FORTNIGHT))} nights, look first for a cause on that day."
            )
    return None


def low_by_day(logbook: Logbook) -> str | None:
    for low in logbook.lows(NIGHTS):
        fell = fell_to(low, logbook)
        return f"{fell}. That is not at night, so look at meal doses and exercise first."
    return None


def high_at_bedtime(logbook: Logbook) -> str | None:
    week = logbook.seen(FORTNIGHT)[-WEEK:]
    if 2 * (high := sum(night.high_at_bedtime for night in week)) <= len(week):
        return None
    return (
        f"Glucose was already high at bedtime on {high} of the last {len(week)} nights, so look "
        "at meal doses first."
    )


def just_raised(logbook: Logbook) -> str | None:
    if logbook.past[-1].climbed and (rise := recent_rise(logbook)):
        return f"Glucose still climbed in the last night, but {rise}."
    return None


def no_pattern(logbook: Logbook) -> str:
    seen, text = logbook.seen(FORTNIGHT), logbook.unit.text
    words = f"The last {len(seen)} observed nights give no clear reason for a change."
    ends = [(night.bedtime, night.morning) for night in seen if night.bedtime and night.morning]
    if not ends:
        return words
    bedtime, morning = map(median, zip(*ends, strict=True))
    return f"{words} Glucose was around {text(bedtime)} at midnight and {text(morning)} at 07:00."


REASONS_TO_KEEP = (
    *(low_answered, low_after_bolus, single_low, low_by_day),
    *(high_at_bedtime, just_raised, no_pattern),
)


def fell_to(low: LowEpisode, logbook: Logbook) -> str:
    return f"Glucose fell to {level_and_time(low, logbook)}"


def level_and_time(low: LowEpisode, logbook: Logbook) -> str:
    return f"{low_text(logbook.person, low.lowest, logbook.unit)} at {when(low.time)}"


def _unexplained_lows(logbook: Logbook, span: int) -> list[LowEpisode]:
    return [low for low in logbook.night_lows(span) if not low.explained]


def _unaided_lows_by_day(logbook: Logbook, span: int) -> list[LowEpisode]:
    def is_unaided(low: LowEpisode) -> bool:
        if low.since_bolus is None:
            return bool(logbook.person.fact("diabetes") == "type2")
        return INSULIN_DURATION < low.since_bolus < DAY

    severe = (low for low in logbook.lows(span) if low.severe and not low.asleep)
    return [low for low in severe if is_unaided(low) and not logbook.cut_since(low)]


def _unexplained(low: LowEpisode) -> str:
    if low.corrected:
        return "and the correction bolus before it seems too small to explain that"
    return "and no logged correction bolus explains it"


def _day(night: Night) -> str:
    return f"{night.night.day} {night.night:%b}"
