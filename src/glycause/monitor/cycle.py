"""One run: pull, score, scan, alert and expire. A run that is killed is finished by the next."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import func, select

from glycause.analyses.outbreaks import Outbreaks
from glycause.errors import InputError
from glycause.monitor import alerts, announcing, outbox, pull, scans, schema, scoring
from glycause.monitor.counting import coverage, recount_days
from glycause.monitor.gazetteer import Gazetteer
from glycause.monitor.messages import whereabouts
from glycause.monitor.privacy import Bulletin, Heading
from glycause.monitor.settings import Settings
from glycause.monitor.store import HOUR, Store
from glycause.record.record import Moment, as_datetime

GRACE = 15 * 60
"""Seconds that an hour's last readings are given to arrive, which spares scoring them twice."""


@dataclass(frozen=True)
class Run:
    people: int
    day: date
    """The last completed day."""
    scan: Outbreaks
    bulletins: list[Bulletin]
    """Those that this run queued."""
    unsent: int
    warning: str | None
    """That too few people were monitored."""
    settings: Settings = field(repr=False)

    @property
    def summary(self) -> str:
        """For a log, which may be mailed or shared, and so holds no count of cases."""
        who = "person" if self.people == 1 else "people"
        lines = [f"Scored {self.people:,} {who}, and scanned up to {self.day}."]
        lines += [f"{what}: no answer. {why}" for _, what, why in self.scan.unanswered.iter_rows()]
        if self.scan.everywhere.height:
            lines.append("Cases have risen in the whole region, as they do on a holiday.")
        if self.warning:
            lines.append(self.warning)
        lines += [self._line(news) for news in self.bulletins] or ["No new alert."]
        if self.bulletins and not self.settings.alerts.reach_anybody:
            lines.append(outbox.NOBODY)
        if self.unsent:
            lines.append(f"Messages still to be sent: {self.unsent}. They will be tried again.")
        return "\n".join(lines)

    def _line(self, news: Bulletin) -> str:
        size = "" if news.heading == Heading.WITHDRAWN else f"{news.severity} severity, "
        where = whereabouts(Gazetteer(self.settings.region), news)
        return f"{news.heading} {news.alert}: {size}{where}."


def scorable_until(now: float) -> int:
    return int(now - GRACE) // HOUR * HOUR


def run(
    store: Store,
    *,
    as_of: Moment | None = None,
    replay_from: Moment | None = None,
    progress: Callable[[list[date]], Iterable[date]] = iter,
) -> Run | None:
    """Pull, score, scan, alert and expire, once.

    Parameters
    ----------
    store
        From `Store.open`.
    as_of
        Act as if it were this time on the region's clock, or the end of this date.
    replay_from
        Also scan every day from this one. What is found enters the history, and is sent only if
        it is still going on.
    progress
        Wraps the days to scan, as a progress bar does.

    Returns
    -------
    Run or None
        The last day's scan and the messages that were queued. None if another run is under way.
    """
    zone = ZoneInfo(store.settings.region.timezone)
    then = as_datetime(as_of, end_of_day=True).replace(tzinfo=zone) if as_of else None
    now = round(then.timestamp()) if then else int(time.time())
    if now > time.time():
        raise InputError(f"{as_of} is not over yet, so a run cannot be as of then.")
    first = as_datetime(replay_from).date() if replay_from else None
    until = now // HOUR * HOUR if as_of else scorable_until(now)
    last = datetime.fromtimestamp(now if as_of else until, zone).date() - timedelta(1)
    with store.sole_run() as alone:
        if not alone:
            return None
        outbox.deliver(store)
        pull.pull_all(store, now)
        people = scoring.score(store, until)
        recount_days(store)
        scan, bulletins = _scan_and_announce(store, progress(_days(store, last, first)), last, now)
        outbox.deliver(store, only_due=True)
        scoring.expire(store, until)
    with store.reading() as connection:
        unsent, warning = outbox.unsent(connection), coverage(connection, last).warning
    return Run(people, last, scan, bulletins, unsent, warning, store.settings)


def _days(store: Store, last: date, replay_from: date | None) -> list[date]:
    """The days of the last window, which late readings may change, and any missed or replayed."""
    with store.reading() as connection:
        scanned = connection.scalar(select(func.max(schema.scans.c.day)))
        counted = connection.scalar(select(func.min(schema.counts.c.day))) or last
    window = last - timedelta(store.settings.scan.max_days - 1)
    first = min(max(min(filter(None, (window, scanned, replay_from))), counted), last)
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


def _scan_and_announce(
    store: Store, days: Iterable[date], last: date, now: int
) -> tuple[Outbreaks, list[Bulletin]]:
    """Scan the days in order, and announce the latest of each alert seen in the last window.

    The days of that window are saved in one transaction with their messages.
    """
    max_days, recent = store.settings.scan.max_days, []
    for day in days:
        scan, fingerprint = scans.scan(store, day)
        if (last - day).days < max_days:
            recent.append((day, scan, fingerprint))
            continue
        with store.writing() as connection:
            scans.save(connection, day, scan, fingerprint, now)
            alerts.record(connection, day, scan, max_days)
    with store.writing() as connection:
        latest: dict[int, alerts.Sighting] = {}
        for day, scan, fingerprint in recent:
            scans.save(connection, day, scan, fingerprint, now)
            latest |= {seen.alert: seen for seen in alerts.record(connection, day, scan, max_days)}
        news = [announcing.announce(connection, store.settings, seen) for seen in latest.values()]
        news += announcing.retract(connection, store.settings, last)
    return scan, [each for each in news if each]
