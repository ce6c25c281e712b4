"""What the log shows around each high. No model is needed for this."""

from typing import NamedTuple, Self

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.excursions.automation import BEARS, delivery_unknown
from glycause.analyses.excursions.doses import (
    NONE,
    any_between,
    meal_sized,
    of_entries,
    usually_around,
)
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.terms import LINGERS, WHOLE_MEAL, at_ticks, has_pump
from glycause.analyses.highs.rises import FADES, Rises
from glycause.arrays import Booleans, Floats, Integers
from glycause.record.track import DAY
from glycause.timeline import Timeline
from glycause.timeline.activity import EVERYDAY, MODERATE
from glycause.timeline.days import is_logged, logged_days
from glycause.timeline.entries import Entries, median
from glycause.timeline.insulin import pumped, usual_by_clock
from glycause.timeline.meals import SAME_SITTING, SMALLEST_MEAL, WITH_MEAL
from glycause.timeline.nights import Hours

BEGUN, CLEARLY_BEGUN = (10, 10), (20, 25)
"""Minutes and mg/dL into a rise: a bolus may be late after the first, and is after the second."""
LATEST = 120
"""Minutes into a rise after which a bolus can only be a correction."""
SOON = 75
"""Minutes within which a meal's bolus is late, and not missed."""
STAGE, STAGE_GAIN = 45, 20
"""The minutes and mg/dL of the least climb that may come of food."""
TOKEN = 0.3
"""A bolus under this share of the usual one for a meal was not what the rise was waiting for."""
DAILY_BOLUSES, DOSED_SHARE = 2.5, 0.6
"""A pen's log is taken as whole with so many boluses a day, and one for this share of its meals."""
SETTLED = 100
"""mg/dL. A bolus that brings glucose so far down within `BEARS`, unaided, was large enough."""
EARLY = 15
"""Minutes from a well-timed bolus to the first sign of its meal."""
FASTING = Hours(1, 6)
"""When people seldom eat without logging it."""
VIGOROUS, BOUT = 6.0, 15
"""MET, and minutes of them, at which exercise can itself raise glucose."""


class Logged(NamedTuple):
    """A row per high. Entries are indices into the timeline's log, or `NONE`."""

    meal: Integers
    """The largest around the rise."""
    undosed: Integers
    """The largest with no bolus, around the rise or having raised glucose before it."""
    timely: Integers
    """The largest bolus just before the rise or as it began."""
    short: Integers
    """The one to name if a bolus fell short: `timely` if that was for food, or else one that
    was, by its size and age, or else the largest."""
    lead: Floats
    """Minutes from that to the start of the rise."""
    late: Integers
    """The first once the rise had begun, or well after a logged meal."""
    waiting: Integers
    """That meal."""
    due: Floats
    """When `late` would have been on time."""
    answered: Booleans
    """Whether `late` came within `SOON` of that meal, and had the size for it."""
    dosed: Booleans
    """Whether a bolus for food came just before the rise or as it began."""
    fed: Booleans
    """Whether that was for a full meal, by the log."""
    settled_at: Floats
    """When glucose was lowest after the high, if `short` alone took it under `SETTLED`, or NaN."""
    wait: Floats
    """Minutes from `waiting` to `late`."""
    meal_delay: Floats
    """Minutes from the start of the rise to `meal`."""
    snack: Floats
    """The start of a `STAGE` that had no bolus for food and had not worn off, or NaN."""
    habit: Floats
    """The share of all boluses that come within an hour of the time at which the rise began."""
    boluses_known: Booleans
    whole: Booleans
    """Whether the log is kept well enough for no entry to mean no bolus."""
    pump_unknown: Booleans
    """Whether an automated pump's own insulin is missing from it."""
    paused: Floats
    """The minutes of `BEARS` in which a pump gave nothing."""
    starved: Floats
    """Those of them in which no low was near."""
    basal_share: Floats
    """What it gave in `BEARS`, over the usual for those hours. NaN where that is not known."""
    still_paused: Booleans
    """Whether it gave nothing at the onset."""
    active: Floats
    """Minutes of moderate activity or more, from half an hour before the rise to the onset."""
    exerted: Booleans
    """Whether there was a `BOUT` of vigorous exercise in the hour around the rise's start."""
    skipped: Booleans
    """Whether a long-acting dose is missing from a log that seldom lacks one."""
    injected: Booleans
    """Whether a logged one was acting, or had just been taken."""
    since_injection: Floats
    """Minutes from the last logged one to the onset, or NaN."""
    without_bolus: Booleans
    """For each meal in the log, and not each high: whether it had none and treated no low."""

    @classmethod
    def of(cls, timeline: Timeline, events: Events, rises: Rises) -> Self:
        log, insulin, onset, start = timeline.log, timeline.insulin, events.onset, rises.start
        boluses, carbs, count = log.boluses, log.carbs, len(events.onset)
        until = np.maximum(start + LATEST, onset + 60)
        high, bolus = boluses.between(np.minimum(start - LINGERS, onset - BEARS), until)
        given = boluses.instant[bolus]
        minutes = given - start[high]
        risen = at_ticks(timeline, timeline.glucose, given) - rises.base[high]
        begun, clearly = ((minutes >= m) & (risen >= g) for m, g in (BEGUN, CLEARLY_BEGUN))
        waiting = _waiting_meals(timeline)
        waited = (of_entries(carbs.instant, waiting[bolus]) <= onset[high]) & (
            minutes >= -2 * WITH_MEAL
        )
        sizeable = log.shared[bolus] >= TOKEN * median(log.shared[log.with_meal], 0)
        # Of several, a meal's first bolus is the late one, and the others are corrections.
        priority = np.where(log.with_meal[bolus] | waited, 1000 - minutes, -np.abs(minutes - 30))
        is_late = begun & sizeable & ((minutes <= LATEST) | (given <= onset[high]))
        is_late = waited | is_late & (log.with_meal[bolus] | ~FASTING.hold(boluses.clock[bolus]))
        late = _best(high[is_late], bolus[is_late], priority[is_late], count)
        in_time = ~clearly & (given <= np.maximum(onset, start + 15)[high])

        def largest(chosen: Booleans) -> Integers:
            """A bolus under a tenth of the usual one primes a cannula, or makes no difference."""
            return _largest(boluses, high[chosen], bolus[chosen], count, least_bolus)

        def before(values: Floats | Booleans) -> Booleans:
            return np.asarray(at_ticks(timeline, values, bearing) == 1)

        def over_hours(units: Floats) -> Floats:
            return np.asarray(at_ticks(timeline, units, bearing).sum(axis=1))

        bearing = onset[:, None] - np.arange(0.0, BEARS, timeline.step)
        usual = usual_by_clock(insulin.pumped, timeline.clock, timeline.step)
        least_bolus = median(boluses.amount, 0) / 10
        timely = largest(in_time & (minutes >= -WITH_MEAL))
        for_food = largest(in_time & (minutes >= -WITH_MEAL) & meal_sized(log)[bolus])
        ahead = given < onset[high]
        fed = ahead & meal_sized(log)[bolus]
        main = boluses.amount[bolus] >= TOKEN * log.shared[bolus]
        weight = boluses.amount[bolus] * np.exp((given - onset[high]) / FADES)
        choices = [
            largest(in_time & (minutes >= -WITH_MEAL) & meal_sized(log)[bolus] & main),
            _best(high[fed], bolus[fed], weight[fed], count),
            timely,
            largest(ahead),
        ]
        short = np.select([each != NONE for each in choices], choices, NONE)
        waited_for = np.append(waiting, NONE)[late]
        waited_since = of_entries(carbs.instant, waited_for)
        wait = of_entries(boluses.instant, late) - waited_since
        covered = of_entries(log.shared, late) * log.ratio / of_entries(carbs.amount, waited_for)
        answered = (wait <= SOON) & (covered >= WHOLE_MEAL)
        near, meal = carbs.between(onset - BEARS, onset + 1)
        raised = rises.base[near] - at_ticks(timeline, timeline.glucose, carbs.instant[meal])
        shows = (carbs.instant[meal] >= start[near] - 60) | (raised >= CLEARLY_BEGUN[1])
        without_bolus = _without_bolus(timeline)
        alone = without_bolus[meal] & shows
        alone &= ~(answered[near] & (meal == waited_for[near]))
        rate = timeline.person.track("basal_rate")
        stopped = (insulin.total == 0) & (insulin.basal.mean() > 0)
        stopped &= pumped(rate, timeline.edges) == 0 if len(rate) else False
        unlogged = insulin.assumed > insulin.injected
        regular = (timeline.person.track("long_acting").value != 0).sum() > 6
        mixed = Entries.of(timeline.person.track("premixed"), 1.0).total(onset - 8 * 60, until) > 0
        long_acting = Entries.of(timeline.person.track("long_acting"), 1.0)
        injection = np.searchsorted(long_acting.instant, onset) - 1
        bolusing = len(boluses.instant) > 0
        eaten = _largest(carbs, *carbs.between(start - 60, onset + 1), count, SMALLEST_MEAL)
        return cls(
            meal=eaten,
            undosed=_largest(carbs, near[alone], meal[alone], count, SMALLEST_MEAL),
            timely=timely,
            short=short,
            lead=start - of_entries(boluses.instant, short),
            late=late,
            waiting=waited_for,
            due=np.fmax(start - EARLY * (1 + (waited_for != NONE)), waited_since),
            answered=answered,
            dosed=for_food != NONE,
            fed=of_entries(log.grams, for_food) >= 4 * SMALLEST_MEAL,
            settled_at=_settled_at(timeline, usual, short, onset),
            wait=wait,
            meal_delay=of_entries(carbs.instant, eaten) - start,
            snack=_undosed_stage(timeline, onset),
            habit=usually_around(log, start + events.clock - onset) / max(len(log.shared), 1),
            boluses_known=(at_ticks(timeline, insulin.boluses_known, start) == 1)
            & ~mixed
            & bolusing,
            whole=_is_whole(timeline, events),
            pump_unknown=delivery_unknown(timeline.person, onset),
            paused=1.0 * timeline.step * before(stopped).sum(axis=1),
            starved=1.0 * timeline.step * before(stopped & (timeline.glucose > 1.6 * LOW)).sum(1),
            basal_share=over_hours(insulin.pumped) / over_hours(usual).clip(min=1e-6),
            still_paused=at_ticks(timeline, stopped, onset) == 1,
            active=_minutes_at(timeline, MODERATE, start - 30, onset),
            exerted=_minutes_at(timeline, VIGOROUS, start - 30, start + 30) >= BOUT,
            skipped=(before(unlogged).mean(axis=1) >= 0.5) & (regular and unlogged.mean() < 0.2),
            injected=(before(insulin.injected > insulin.assumed).mean(axis=1) == 1)
            | (long_acting.total(onset - DAY / 2, onset) > 0),
            since_injection=onset - of_entries(long_acting.instant, injection),
            without_bolus=without_bolus,
        )


def _minutes_at(timeline: Timeline, mets: float, since: Floats, until: Floats) -> Floats:
    so_far = np.append(0.0, np.cumsum(timeline.effort >= mets - EVERYDAY)) * timeline.step
    first, stop = np.searchsorted(timeline.starts, [since, until])
    return np.asarray(so_far[stop] - so_far[first])


def _undosed_stage(timeline: Timeline, onset: Floats) -> Floats:
    """Of several, the steepest, with a bias to the latest."""
    ages, log = np.arange(0.0, BEARS + 61, 5), timeline.log
    starts = onset[:, None] - ages
    level, after = (at_ticks(timeline, timeline.glucose, starts + each) for each in (0, STAGE))
    kept = level < np.fmin.accumulate(level, axis=1) + BEGUN[1]
    dosed = any_between(log, meal_sized(log), starts - WITH_MEAL, starts + STAGE)
    fits = kept & ~dosed & (after - level >= STAGE_GAIN) & (level > LOW + 5) & (ages > 0)
    score = np.where(fits, (after - level) * np.exp(-ages / FADES), 0)
    return np.where(fits.any(axis=1), onset - ages[score.argmax(axis=1)], np.nan)


def _settled_at(timeline: Timeline, usual: Floats, bolus: Integers, onset: Floats) -> Floats:
    """Insulin since, beyond the `usual` basal, may come to a `TOKEN` share of the bolus."""
    boluses, insulin = timeline.log.boluses, timeline.insulin
    extra = insulin.bolus + insulin.automatic + np.nan_to_num(insulin.pumped - usual).clip(min=0)
    given = np.nan_to_num(of_entries(boluses.instant, bolus))
    later = given[:, None] + np.arange(SAME_SITTING, BEARS + 1.0, 5)
    so_far = at_ticks(timeline, extra.cumsum(), later)
    unaided = so_far - so_far[:, :1] <= TOKEN * of_entries(boluses.amount, bolus)[:, None]
    glucose = at_ticks(timeline, timeline.glucose, later)
    counts = unaided & (glucose < SETTLED) & (later > onset[:, None])
    lowest = np.where(counts, glucose, np.inf).argmin(axis=1)
    return np.where(counts.any(axis=1), later[np.arange(len(later)), lowest], np.nan)


def _without_bolus(timeline: Timeline) -> Booleans:
    boluses, eaten = timeline.log.boluses, timeline.log.carbs.instant
    small = timeline.log.carbs.amount < 3 * SMALLEST_MEAL
    treats = small & (at_ticks(timeline, timeline.glucose, eaten) < LOW + 10)
    dosed = boluses.total(eaten - WITH_MEAL, eaten + WITH_MEAL + 1) > 0
    return np.asarray(~(dosed | treats))


def _waiting_meals(timeline: Timeline) -> Integers:
    """For each bolus, the meal that had gone without one for longer than a sitting, or `NONE`."""
    boluses, carbs = timeline.log.boluses, timeline.log.carbs
    bolus, meal = carbs.between(boluses.instant - LATEST, boluses.instant - SAME_SITTING + 1)
    first = boluses.total(carbs.instant[meal] - WITH_MEAL, boluses.instant[bolus]) == 0
    own = carbs.total(boluses.instant - SAME_SITTING + 1, boluses.instant + SAME_SITTING)
    fits = first & (carbs.amount[meal] > own[bolus])
    return _largest(carbs, bolus[fits], meal[fits], len(boluses.instant), SMALLEST_MEAL)


def _is_whole(timeline: Timeline, events: Events) -> Booleans:
    """A pump notes every bolus, so its log is whole wherever it has anything.

    A pen's is believed if it is well kept, and has that day.
    """
    person, log = timeline.person, timeline.log
    if has_pump(person):
        span = events.onset - DAY / 4, events.onset + DAY / 4
        given = log.boluses.total(*span) + Entries.of(person.track("auto_bolus"), 0.0).total(*span)
        return np.asarray((given > 0) | ~delivery_unknown(person, events.onset))
    boluses, meals = log.boluses.track(), log.carbs.instant[log.carbs.amount >= 3 * SMALLEST_MEAL]
    meals = meals[at_ticks(timeline, timeline.insulin.boluses_known, meals) == 1]
    dosed = log.boluses.total(meals - 2 * WITH_MEAL, meals + 2 * WITH_MEAL) > 0
    daily = len(boluses) / max(len(logged_days(boluses)), 1)
    kept = daily >= DAILY_BOLUSES and dosed.sum() >= DOSED_SHARE * len(dosed)
    return kept & is_logged(boluses, events.clock)


def _largest(
    entries: Entries, row: Integers, entry: Integers, count: int, least: float
) -> Integers:
    amount = entries.amount[entry]
    return _best(row[amount >= least], entry[amount >= least], amount[amount >= least], count)


def _best(row: Integers, entry: Integers, score: Floats, count: int) -> Integers:
    """For each of `count` rows, its entry with the highest score."""
    chosen, order = np.full(count, NONE), np.argsort(score, kind="stable")
    chosen[row[order]] = entry[order]
    return chosen
