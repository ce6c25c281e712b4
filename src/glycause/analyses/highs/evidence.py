"""The evidence for each verdict, in sentences that can be checked against the log."""

from dataclasses import dataclass, field, replace
from math import isnan

import numpy as np

from glycause.analyses.consensus import LOW
from glycause.analyses.episodes import EXTENDED
from glycause.analyses.excursions import wording
from glycause.analyses.excursions.automation import BEARS, NOT_LOGGED
from glycause.analyses.excursions.doses import NONE
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.fixes import LEAST_SAVED, Doses, minutes_saved, moved
from glycause.analyses.excursions.terms import Terms, at_ticks, has_pump
from glycause.analyses.excursions.wording import about, dose_of, sentences
from glycause.analyses.highs import causes
from glycause.analyses.highs.logged import BOUT, EARLY, LATEST, STAGE, Logged
from glycause.analyses.highs.rises import BRISK, SAME_HIGH, Rises
from glycause.analyses.highs.verdicts import DAWN, LONG_PAUSE, PROLONGED, Verdicts, like_food
from glycause.record.track import DAY
from glycause.timeline import Timeline
from glycause.timeline.entries import Entries
from glycause.timeline.meals import SAME_SITTING, SMALLEST_MEAL, WITH_MEAL

MORE = 0.3
"""The share by which a fix enlarges a bolus or the basal."""
LONG_GAP = 30
"""Minutes without readings that hide when a rise began."""
LOW_SOON = 120
"""Minutes after a high in which a low is told of."""
OVERDUE = 28 * 60
"""Minutes since a long-acting dose."""
DRIFT = 180
"""Minutes over which a slow rise is described."""


@dataclass(frozen=True)
class Card:
    """One high, the `index`-th of its person's."""

    timeline: Timeline
    terms: Terms | None
    events: Events
    rises: Rises
    logged: Logged
    index: int
    named: set[int] = field(default_factory=set, init=False)
    """The boluses that the card has told of so far."""

    def told(self, verdicts: Verdicts) -> tuple[str, float]:
        """The evidence, and the minutes high that the cause's fix would have saved, or NaN."""
        high, cause = self.index, verdicts.cause[self.index]
        if self.rises.resumes[high]:
            dip = f"glucose dipped only to {self._text(self.rises.lowest[high])}"
            between = (
                dip if self.rises.seen[high] else "there is only a gap in the readings between"
            )
            before = self._time(self.events.onset[high - 1])
            peak = self._text(self.events.extreme[high])
            again = f"This goes on from the high of {before}, up to {peak}"
            first = replace(self, index=int(np.flatnonzero(~self.rises.resumes[:high])[-1]))
            origin = ""
            if self.rises.seen[first.index] or cause == causes.DELIVERY:
                origin = sentences(first._account(cause)[0], first._besides(cause))
            return sentences(f"{again}: {between}.", origin, self._low_after()), np.nan
        text, fixes = self._account(cause)
        besides = sentences(self._besides(cause), self._course(), self._low_after())
        # More or earlier insulin is no safe fix in a low, or in exercise.
        unsafe = self.rises.out_of(LOW)[high] or self.logged.active[high] >= BOUT
        missing = NOT_LOGGED if self.logged.pump_unknown[high] else ""
        if unsafe or not (
            fixes and self.terms and self.terms.personal and verdicts.from_logs[high]
        ):
            return sentences(text, besides, missing), np.nan
        span = self.events.onset[high], self.events.minutes[high]
        saved, fix = max((minutes_saved(self.terms, fixes[name], *span), name) for name in fixes)
        gain = f"{fix} would have saved {about(saved)} high." if saved >= LEAST_SAVED else ""
        return sentences(text, gain, besides, missing), saved

    def _besides(self, cause: str) -> str:
        """What a clinician would weigh whatever the cause, and its account has left out."""
        high, rises, logged = self.index, self.rises, self.logged
        boluses = self.timeline.log.boluses
        since = rises.start[high] - WITH_MEAL
        until = self.events.onset[high] + min(self.events.minutes[high], LATEST)
        near = range(*np.searchsorted(boluses.instant, [since, max(rises.top[high], until)]))
        others = [bolus for bolus in near if bolus not in self.named]
        carbs = self.timeline.log.carbs
        during = np.searchsorted(carbs.instant, [self.events.onset[high], rises.top[high]])
        undosed = [meal for meal in range(*during) if self._stands_alone(meal)]
        low = f"{self._text(rises.lowest[high])} at {self._time(rises.lowest_at[high])}"
        rebounds = cause != causes.REBOUND and rises.out_of(LOW)[high]
        active = f"There were about {logged.active[high]:.0f} minutes of activity around the rise."
        return sentences(
            f"Also logged: {self._doses(others)}." if others else "",
            f"{self._meals(undosed)} had no bolus." if undosed and boluses.instant.size else "",
            f"It came out of a low, {low}, so it may be partly a rebound."
            if rebounds and not rises.after_leap[high]
            else "",
            active if logged.active[high] >= BOUT else "",
            "It began in hard exercise, which can itself raise glucose."
            if logged.exerted[high]
            else "",
            self._pause(),
            self._long_low(),
            self._overdue(),
        )

    def _stands_alone(self, meal: int) -> bool:
        log = self.timeline.log
        eaten = log.carbs.instant[meal : meal + 1]
        dosed = log.boluses.total(eaten - WITH_MEAL, eaten + WITH_MEAL + 1)[0]
        return bool(log.carbs.amount[meal] >= 2 * SMALLEST_MEAL and not dosed)

    def _long_low(self) -> str:
        timeline = self.timeline
        ticks = self.events.onset[self.index] - np.arange(0.0, 2 * BEARS, timeline.step)
        glucose = at_ticks(timeline, timeline.glucose, ticks)
        if (minutes := (glucose < LOW).sum() * timeline.step) < EXTENDED:
            return ""
        lowest = self._text(np.nanmin(glucose))
        return f"The sensor read low for {about(minutes)} of the eight before, down to {lowest}."

    def _overdue(self) -> str:
        taken = Entries.of(self.timeline.person.track("long_acting"), 1.0).instant
        since = self.events.onset[self.index] - taken[taken < self.events.onset[self.index]]
        if not (len(since) and OVERDUE < since[-1] < 3 * DAY):
            return ""
        return f"The last long-acting dose in the log was {since[-1] / 60:.0f} hours before."

    def _course(self) -> str:
        peak, minutes = self.events.extreme[self.index], self.events.minutes[self.index]
        return sentences(
            f"It went on to {self._text(peak)}." * bool(peak > self.rises.peak[self.index] + BRISK),
            f"It lasted {about(minutes)}, so it likely had further causes."
            * bool(minutes >= PROLONGED),
        )

    def _low_after(self) -> str:
        end = self.events.onset[self.index] + self.events.minutes[self.index]
        later = end + np.arange(0.0, LOW_SOON + 1, 5)
        after = np.nan_to_num(at_ticks(self.timeline, self.timeline.glucose, later), nan=np.inf)
        return (
            f"A low followed: {self._level(later[after.argmin()])}."
            if after.min() < LOW - 1
            else ""
        )

    def _account(self, cause: str) -> tuple[str, dict[str, Doses]]:
        return {
            causes.MISSED: self._missed,
            causes.LATE: self._late,
            causes.SMALL: self._small,
            causes.SPIKE: self._small,
            causes.REBOUND: self._rebound,
            causes.BASAL: self._basal,
            causes.DELIVERY: self._delivery,
            causes.MEAL: self._food,
            causes.UNCLEAR: self._unclear,
        }[cause]()

    def _missed(self) -> tuple[str, dict[str, Doses]]:
        high, log, meal = self.index, self.timeline.log, self.logged.undosed[self.index]
        factor = self.terms.twin.seen.usual_factor if self.terms else 1
        if meal != NONE:
            eaten, units = log.carbs.instant[meal], log.carbs.amount[meal] / log.ratio
            food = f"{self._meal(meal)} was logged, with no bolus."
        elif like_food(self.events, self.rises, self.logged)[high] and not self.logged.dosed[high]:
            eaten, units = self.rises.start[high] - EARLY, self.rises.climb[high] / factor
            dose = "no meal bolus" if self.logged.timely[high] == NONE else "only a small bolus"
            food = f"That looks like food, but {dose} is logged as it began."
            food = sentences(food, self._logged_meal())
        else:
            began = self.logged.snack[high]
            level, after = self._glucose(began), self._glucose(began + STAGE)
            eaten, units = began - EARLY, (after - level) / factor
            food = (
                f"From {self._time(began)} to {self._time(began + STAGE)} it climbed from "
                f"{self._number(level)} to {self._text(after)}, as if from food with no bolus."
            )
        given = log.boluses.instant
        after = int(np.searchsorted(given, eaten + EARLY))
        lately = after > 0 and given[after - 1] > eaten - 6 * 60
        soon = after < len(given) and given[after] < self.rises.top[high] + 60
        text = sentences(
            self._rise(),
            food,
            f"The last bolus before was {self._bolus(after - 1)}." if lately else "",
            f"The next was {self._bolus(after)}." if soon else "",
            "" if has_pump(self.timeline.person) else "A dose may also have gone unlogged.",
        )
        return text, {"A bolus with the food": [(eaten, units)]}

    def _late(self) -> tuple[str, dict[str, Doses]]:
        log, late, meal = (
            self.timeline.log,
            self.logged.late[self.index],
            self.logged.waiting[self.index],
        )
        given, due = log.boluses.instant[late], self.logged.due[self.index]
        level = self._glucose(given)
        text = sentences(
            self._rise(),
            "" if meal == NONE else f"{self._meal(meal)} was logged.",
            f"{self._dose(late)} came at {self._time(given)}"
            + ("." if isnan(level) else f", at {self._text(level)}."),
        )
        stacks = log.boluses.total(np.array([due - 2 * WITH_MEAL]), np.array([due]))[0] > 0
        fix = f"If the meal began at {self._time(due)}, taking it then"
        return text, {} if stacks or given - due > LATEST else {fix: moved(log, late, due)}

    def _small(self) -> tuple[str, dict[str, Doses]]:
        high, log = self.index, self.timeline.log
        bolus = self.logged.short[high]
        given, amount = log.boluses.instant[bolus], log.boluses.amount[dose_of(log, bolus)].sum()
        lead, level = self.rises.start[high] - given, self._glucose(given)
        eaten_since = lead + self.logged.meal_delay[high] > WITH_MEAL
        rise, settled = self._rise(), self.logged.settled_at[high]
        if lead < -SAME_SITTING and not isnan(level + self.rises.base[high]):
            rise = (
                f"It went from {self._number(level)} then to {self._peak()}, having been "
                f"{self._number(self.rises.base[high])} at {self._time(self.rises.start[high])}."
            )
        text = sentences(
            f"{self._bolus(bolus)} {'did not hold glucose' if isnan(settled) else 'was taken'}.",
            rise,
            "" if log.with_meal[bolus] and not eaten_since else self._logged_meal(),
            "So late a rise suggests slow food, or more of it." if lead > 2 * WITH_MEAL else "",
        )
        sooner = {f"{EARLY} minutes earlier, it": moved(log, bolus, given - EARLY)}
        fixes = sooner if lead <= WITH_MEAL else {}
        if not isnan(settled):
            enough = "so the dose was large enough, and only acted later than the food"
            return sentences(text, f"It came back to {self._level(settled)}, {enough}."), fixes
        return text, fixes | {"A larger bolus": [(given, MORE * amount)]}

    def _rebound(self) -> tuple[str, dict[str, Doses]]:
        high, rises = self.index, self.rises
        lowest, at = rises.lowest[high], rises.lowest_at[high]
        eaten, dosed = self._entries_since(at - 30)
        return sentences(
            f"Glucose was {'low, at' if lowest < LOW - 1 else 'down to'} {self._text(lowest)} at "
            f"{self._time(at)}, and reached {self._peak()}.",
            f"The log has {self._meals(eaten)}." if eaten else "No food is logged for it.",
            f"Insulin since: {self._doses(dosed, with_meals=False)}." if dosed else "",
        ), {}

    def _basal(self) -> tuple[str, dict[str, Doses]]:
        high, onset, timeline = self.index, self.events.onset[self.index], self.timeline
        ticks = onset - np.arange(DRIFT, 0.0, -timeline.step)
        hourly = np.nanmean(at_ticks(timeline, timeline.insulin.basal, ticks)) * 60 / timeline.step
        meals = timeline.log.carbs.instant
        eaten = meals[(meals < onset) & (meals > onset - 12 * 60)]
        _, dosed = self._entries_since(onset - 6 * 60)
        text = sentences(
            self._rise(),
            f"The last food logged was at {self._time(eaten[-1])}." if len(eaten) else "",
            f"The last bolus was {self._bolus(dosed[-1])}." if dosed else "",
            "It went high in the hours of the dawn rise."
            if DAWN.hold(self.events.clock[high])
            else "",
        )
        if self.logged.pump_unknown[high] or not hourly:
            return text, {}
        if (at_ticks(timeline, timeline.insulin.assumed, ticks) > 0).mean() >= 0.2:
            return sentences(text, wording.NO_BASAL), {}
        given = f"Basal insulin came to {hourly:.2g} U an hour in the three hours before."
        more = [(at - 60, MORE * hourly * timeline.step / 60) for at in ticks]
        return sentences(text, given), {"More basal": more}

    def _delivery(self) -> tuple[str, dict[str, Doses]]:
        high, timeline = self.index, self.timeline
        if not self.rises.seen[high]:
            return "The sensor missed the rise, and the pump was stopped when it read high.", {}
        if self.logged.starved[high] >= LONG_PAUSE:
            return self._rise(), {}
        if self.logged.skipped[high]:
            return sentences(self._rise(), "The usual long-acting dose is not in the log."), {}
        onset, minutes = self.events.onset[high], self.events.minutes[high]
        first, stop = np.searchsorted(timeline.starts, [self.rises.start[high], onset + minutes])
        given = (timeline.insulin.total - timeline.insulin.assumed)[first:stop].sum()
        fault = "A failed set" if has_pump(timeline.person) else "A missed long-acting dose"
        return sentences(
            self._rise(),
            f"It stayed high for {about(minutes)}, though {given:.0f} U are logged.",
            f"{fault} or illness can do that.",
        ), {}

    def _food(self) -> tuple[str, dict[str, Doses]]:
        logs_boluses = len(self.timeline.log.boluses.instant) > 0
        return sentences(
            self._rise(),
            self._logged_meal() or "That looks like food.",
            "The log of boluses has gaps, so it cannot say whether one was missed." * logs_boluses,
        ), {}

    def _unclear(self) -> tuple[str, dict[str, Doses]]:
        high = self.index
        eaten, dosed = self._entries_since(self.events.onset[high] - BEARS)
        logged = sentences(
            f"Food before: {self._meals(eaten)}." if eaten else "",
            f"Boluses before: {self._doses(dosed, with_meals=False)}." if dosed else "",
        )
        if not self.rises.seen[high]:
            return sentences("The sensor missed the rise, so no cause can be named.", logged), {}
        ended = (self.events.onset + self.events.minutes)[high - 1]
        just_after = 0 <= self.events.onset[high] - ended <= SAME_HIGH
        leap = "The sensor had just dropped faster than insulin acts, so the rise may be its own."
        return sentences(
            leap if self.rises.after_leap[high] else "No one cause stands out.",
            self._rise(),
            f"It follows a high that ended at {self._time(ended)}." if just_after else "",
            logged,
        ), {}

    def _rise(self) -> str:
        high, rises = self.index, self.rises
        start, base = rises.start[high], rises.base[high]
        if isnan(base) or rises.unread[high] >= LONG_GAP:
            before = "" if isnan(base) else f" from {self._number(base)} at {self._time(start)}"
            return f"Glucose rose{before} to {self._peak()}, with a gap in the readings."
        if rises.brisk[high]:
            since = f"{self._time(start)}, from {self._number(base)}"
            return f"Glucose began to rise at {since}, and reached {self._peak()}."
        ticks = self.events.onset[high] - np.arange(0.0, DRIFT + 1, self.timeline.step)
        glucose = at_ticks(self.timeline, self.timeline.glucose, ticks)
        since = f"{self._number(np.nanmin(glucose))} at {self._time(ticks[np.nanargmin(glucose)])}"
        return f"Glucose crept up from {since} to {self._peak()}."

    def _peak(self) -> str:
        return (
            f"{self._text(self.rises.peak[self.index])} by {self._time(self.rises.top[self.index])}"
        )

    def _pause(self) -> str:
        minutes = self.logged.paused[self.index]
        text = f"The pump gave nothing for {minutes:.0f} minutes of the four hours before."
        return text if minutes >= LONG_PAUSE else ""

    def _meal(self, meal: int) -> str:
        carbs = self.timeline.log.carbs
        return f"{wording.grams(carbs.stated[meal])} at {self._time(carbs.instant[meal])}"

    def _entries_since(self, instant: float) -> tuple[list[int], list[int]]:
        """The meals and the boluses from an instant to the onset."""
        log, span = self.timeline.log, np.array([[instant], [self.events.onset[self.index]]])
        return log.carbs.between(*span)[1].tolist(), log.boluses.between(*span)[1].tolist()

    def _meals(self, meals: list[int]) -> str:
        return wording.listed([self._meal(meal) for meal in meals])

    def _logged_meal(self) -> str:
        meal = self.logged.meal[self.index]
        return "" if meal == NONE else f"{self._meal(meal)} was logged."

    def _dose(self, bolus: int) -> str:
        log = self.timeline.log
        dose = dose_of(log, bolus)
        self.named.update(range(dose.start, dose.stop))
        amount = wording.units(log.boluses.stated[dose].sum())
        meal = wording.meal_of(log, bolus)
        return f"{amount} for {meal}" if meal and log.with_meal[bolus] else amount

    def _doses(self, boluses: list[int], with_meals: bool = True) -> str:
        self.named.update(boluses)
        return wording.doses(self.timeline.log, boluses, with_meals)

    def _bolus(self, bolus: int) -> str:
        return f"{self._dose(bolus)} at {self._time(self.timeline.log.boluses.instant[bolus])}"

    def _glucose(self, instant: float) -> float:
        return float(at_ticks(self.timeline, self.timeline.glucose, np.array([instant]))[0])

    def _level(self, instant: float) -> str:
        return f"{self._text(self._glucose(instant))} at {self._time(instant)}"

    def _time(self, instant: float) -> str:
        return wording.time_of_day(
            instant + self.events.clock[self.index] - self.events.onset[self.index]
        )

    def _text(self, glucose: float) -> str:
        return wording.level(glucose, self.timeline.person.unit)

    def _number(self, glucose: float) -> str:
        return self.timeline.person.unit.number(glucose)
