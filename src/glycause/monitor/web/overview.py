"""What the dashboard shows: true counts of places and of the region, and nothing of one person."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import polars as pl
from markupsafe import Markup
from sqlalchemy import Connection, func, select

from glycause.analyses.outbreaks import Outbreaks
from glycause.analyses.outbreaks.counts import has_grades
from glycause.charts import outbreaks as charts
from glycause.charts.style import styled
from glycause.monitor import schema
from glycause.monitor.alerts import Sighting, numbered
from glycause.monitor.counting import coverage, read_residents
from glycause.monitor.gazetteer import Gazetteer
from glycause.monitor.geography import Place
from glycause.monitor.messages import backdrop
from glycause.monitor.outbox import NOBODY, unsent
from glycause.monitor.scans import load
from glycause.monitor.store import DAY, HOUR, Store
from glycause.monitor.web.history import Entry, history
from glycause.report.html import count, figure

OVERDUE = 3 * HOUR
MOST_CURVES = 6


class AlertedCluster(NamedTuple):
    found: Mapping[str, Any]
    places: list[str]
    """By name, from the centre outwards."""
    entry: Entry


def overview(store: Store, day: date | None, now: int) -> dict[str, Any]:
    """The values of `dashboard.html`, for one day's scan or the latest."""
    settings = store.settings
    zone, gazetteer = ZoneInfo(settings.region.timezone), Gazetteer(settings.region)

    def clock(moment: int) -> str:
        local = datetime.fromtimestamp(moment, zone)
        return f"{local.day} {local:%b %Y %H:%M %Z}"

    with store.reading() as connection:
        days = list(connection.scalars(select(schema.scans.c.day).order_by(schema.scans.c.day)))
        latest = max(days, default=date.min)
        day, places = day or latest, read_residents(connection)
        scan, waiting, seen = load(connection, day), unsent(connection), coverage(connection, day)
        ran = connection.scalar(select(func.max(schema.scans.c.checked_at)))
        counted = connection.scalar(select(func.min(schema.counts.c.day)))
        sighted = numbered(connection, day, scan) if scan else []
        entries = history(connection, gazetteer, places, latest, settings.scan.max_days)
        freshness = _freshness(connection, now)
        has_data = bool(connection.scalar(select(func.count(schema.people.c.last_glucose))))
    is_watching = bool(counted and counted <= latest)
    warnings = [NOBODY] if is_watching and not settings.alerts.reach_anybody else []
    if ran and now - ran > OVERDUE:
        warnings.append(f"The last run was on {clock(ran)}, so new outbreaks are going unseen.")
    if waiting:
        warnings.append(f"{count(waiting, 'message')} could not be sent yet. Trying goes on.")
    by_number = {entry.alert.id: entry for entry in entries}
    alerted = [AlertedCluster(s.found, _names(gazetteer, s), by_number[s.alert]) for s in sighted]
    can_draw = is_watching and places.height
    return {
        "is_watching": is_watching,
        "done": {"addresses": settings.alerts.reach_anybody, "data": has_data, "run": bool(ran)},
        "day": day,
        "days": days,
        "earlier": max((each for each in days if each < day), default=None),
        "later": min((each for each in days if each > day), default=None),
        "scan": scan,
        "coverage": seen,
        "alerted": alerted,
        "figures": _figures(store, day, scan, places, alerted) if scan and can_draw else [],
        "warnings": warnings,
        "freshness": freshness | {"Last run": clock(ran) if ran else "never"},
        "entries": entries,
        "clock": clock,
    }


def _names(gazetteer: Gazetteer, seen: Sighting) -> list[str]:
    places = {row[0]: Place(*row) for row in seen.scan.places.iter_rows()}
    return list(dict.fromkeys(gazetteer.locate(places[p]).name for p in seen.found["places"]))


def _figures(
    store: Store,
    day: date,
    scan: Outbreaks,
    places: pl.DataFrame,
    alerted: Sequence[AlertedCluster],
) -> list[Markup]:
    landmarks = [entry.bearing.landmark for _, _, entry in alerted if entry.bearing]
    graded = store.settings.scan.graded and has_grades(scan.counts, day)
    graded = alerted[0].found["graded"] if alerted else graded  # The settings may have changed.
    drawn = {
        "A map of the places and the alerts": charts.cluster_map(
            charts.map_places(scan.counts, places, day, graded=graded),
            [(f"Alert {entry.alert.id}", found) for found, _, entry in alerted],
            backdrop(
                store.settings.region,
                [Place(*row) for row in places.drop("people").rows()],
                landmarks,
            ),
            graded=graded,
        )
    }
    for found, _, entry in alerted[:MOST_CURVES]:
        size = f"{found['observed']:,} {'with signs' if found['graded'] else 'cases'}"
        title = f"{entry.title}: {size}, {found['expected']:.1f} expected"
        drawn[title] = charts.epidemic_curve(charts.daily_cases(scan.counts, found), title)
    if scan.counts.height:
        title = "New cases in the whole region"
        drawn[title] = charts.epidemic_curve(charts.daily_cases(scan.counts), title)
        drawn["People monitored each day"] = charts.monitored_curve(scan.counts)
    return [figure(styled(chart), description) for description, chart in drawn.items()]


def _freshness(connection: Connection, now: int) -> dict[str, str]:
    people, latest = schema.people.c, schema.people.c.last_glucose
    groups = {
        "People enrolled": people.id.is_not(None),
        "With glucose from the last 3 hours": latest >= now - 3 * HOUR,
        "With glucose from the last 24 hours": latest >= now - DAY,
        "With glucose from the last 7 days": latest >= now - 7 * DAY,
        "With no glucose yet": latest.is_(None),
        "Whose Nightscout site failed in the last run": people.pull_failed,
    }
    tally = select(*(func.count().filter(each) for each in groups.values()))
    sizes = connection.execute(tally.select_from(schema.people)).one()
    return {label: f"{size:,}" for label, size in zip(groups, sizes, strict=True)}
