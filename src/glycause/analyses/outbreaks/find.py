"""`find_outbreaks`: from tables of counts and places to clusters, and which of them to act on."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from glycause.analyses.outbreaks import everywhere, paper
from glycause.analyses.outbreaks.counts import (
    GRADE_COLUMNS,
    HISTORY_DAYS,
    Grid,
    checked_counts,
    checked_places,
)
from glycause.arrays import Integers
from glycause.engines.scan import find_clusters, find_graded_clusters
from glycause.errors import InputError, is_paper
from glycause.record import NoAnswer, Result, unanswered
from glycause.record.record import Moment, as_datetime

ALERT_DAYS = 365
"""The recurrence interval from which a cluster is an alert: once a year by chance."""
LONGEST_WINDOW = 366

SCHEMA = pl.Schema(
    {
        "places": pl.List(pl.String),
        "start": pl.Date(),
        "end": pl.Date(),
        "observed": pl.Int64(),
        "expected": pl.Float64(),
        "llr": pl.Float64(),
        "p_value": pl.Float64(),
        "recurrence_days": pl.Float64(),
        "radius_km": pl.Float64(),
        "alert": pl.Boolean(),
        "graded": pl.Boolean(),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Outbreaks(Result):
    """A row per cluster, alerts first. Its `places` run from the centre outwards.

    Where it is `graded`, `observed` and `expected` are the people with signs of illness on its one
    day. Otherwise they are new cases.
    """

    everywhere: pl.DataFrame
    """One row if cases are also unusually high outside the alerted clusters, else none."""
    counts: pl.DataFrame
    places: pl.DataFrame
    """The last nine weeks of the input, for charts."""


def find_outbreaks(
    counts: Any,
    places: Any,
    *,
    max_km: float,
    max_days: int = 7,
    end: Moment | None = None,
    as_of: Moment | None = None,
    replicates: int = 999,
    seed: int = 0,
    max_share: float = 1.0,
    alert_days: float = ALERT_DAYS,
    graded: bool = True,
    method: str = "default",
    threshold: int | None = None,
) -> Outbreaks:
    """Clusters of cases that are still going on at `end`.

    Parameters
    ----------
    counts
        A Polars or pandas frame with `place, date, cases`. With `monitored`, the number of people
        who could have become a case, the model is Bernoulli; without, space-time permutation.
        With the people of `grade_0` to `grade_4` as well, as from `count_by_place`, the last
        day's graded evidence is scanned, which sees smaller outbreaks. The days before the last
        `max_days` then give each place's usual level.
    places
        A frame with `place, latitude, longitude`, in degrees.
    max_km, max_days, max_share
        The largest radius in km, length in days, and share of the people, of a cluster.
    end
        The day that is answered for. By default, the last date in `counts`, or that of `as_of`.
    as_of
        Ignore the days that are not over at this time. A date means its end.
    replicates, seed
        Of the Monte Carlo test.
    alert_days
        The recurrence interval, in days, from which `alert` is true.
    graded
        False scans the cases even where there are grades.
    method
        `default` for the scan, or `paper` for the count threshold of Woldaregay et al. (2016).
    threshold
        For `paper`: the most cases that a circle of `max_km` may have in `max_days`. By default
        each circle has its own, three standard deviations above its earlier mean.

    Returns
    -------
    Outbreaks
        A row per cluster. Only those whose `alert` is true are findings.
    """
    if not is_paper(method) and threshold is not None:
        raise InputError("a threshold is only for the method paper. The scan has alert_days.")
    if not (max_km >= 0 and 1 <= max_days <= LONGEST_WINDOW and alert_days > 1):
        raise InputError(
            f"max_km must be 0 or more, max_days 1 to {LONGEST_WINDOW}, and alert_days above 1."
        )
    places = checked_places(places)
    counts = checked_counts(counts, places)
    day = _last_day(counts, end, as_of, max_days)
    counts = counts.filter(pl.col("date") <= day)
    if not graded or is_paper(method):
        counts = counts.drop(GRADE_COLUMNS, strict=False)
    grid = Grid.of(counts, places, day, max_days + HISTORY_DAYS)

    rows, gaps = [], []
    if reason := _obstacle(grid, max_days, method, threshold):
        gaps.append(NoAnswer(None, "Clusters", reason))
    elif method == "paper":
        rows = _counted(grid, max_km, max_days, threshold)
    else:
        options: dict[str, Any] = {"max_share": max_share, "replicates": replicates, "seed": seed}
        scan = partial(_scanned, max_km=max_km, max_days=max_days, alert_days=alert_days, **options)
        rows = _iterated(scan, grid)
        if replicates + 1 < alert_days:
            reason = f"{replicates} replicates cannot show a recurrence of {alert_days:g} days."
            gaps.append(NoAnswer(None, "Alerts", reason))
        if grid.grades is not None and not grid.grades[:, :-max_days].any():
            reason = f"Each area's usual level needs grades from before the last {max_days} days."
            gaps.append(NoAnswer(None, "Small outbreaks", reason))

    alerted = [place for row in rows if row["alert"] for place in row["places"]]
    rise = everywhere.rise_everywhere(grid, ~places["place"].is_in(alerted).to_numpy(), max_days)
    if rise is None:
        reason = f"It needs {everywhere.FEWEST_USUAL_DAYS} days before the last {max_days}."
        gaps.append(NoAnswer(None, "A rise everywhere", reason))
    rises = [rise] if rise and rise["p_value"] * alert_days <= 1 else []
    return Outbreaks(
        table=pl.DataFrame(rows, SCHEMA),
        everywhere=pl.DataFrame(rises, everywhere.SCHEMA),
        counts=counts.filter(pl.col("date") > day - timedelta(max(HISTORY_DAYS, max_days))),
        places=places,
        unanswered=unanswered(gaps),
    )


def _last_day(
    counts: pl.DataFrame, end: Moment | None, as_of: Moment | None, max_days: int
) -> date:
    first, last = counts.select(first=pl.min("date"), last=pl.max("date")).row(0)
    days = [] if end is None else [as_datetime(end).date()]
    if as_of is not None:
        now = as_datetime(as_of, end_of_day=True)
        days.append(now.date() - timedelta(now.time() != time.max))
    day: date = min(days, default=last)
    if day < first or (day - last).days >= max_days:
        raise InputError(f"the scan would end on {day}, but the counts run from {first} to {last}.")
    return day


def _obstacle(grid: Grid, max_days: int, method: str, threshold: int | None) -> str | None:
    """Why finding no cluster would mean nothing."""

    def positions(held: Integers) -> int:
        return grid.places.filter(held.sum(axis=1) > 0).n_unique(["latitude", "longitude"])

    people = grid.monitored if grid.grades is None else grid.grades[:, -1:].sum(axis=2)
    if people is not None and not people[:, -1].any():
        return f"Nobody was monitored on {grid.end}."
    if method == "paper":
        too_short = threshold is None and grid.cases.shape[1] < 2 * max_days
        needed = f"Without a threshold, {2 * max_days} days of counts are needed."
        return needed if too_short else None
    if people is not None:
        alone = "People were monitored in only one place, so there is none to compare it with."
        return alone if positions(people[:, -max_days:]) < 2 else None
    # Shuffling the dates changes nothing if all cases share a day, or a place.
    cases = np.column_stack([grid.earlier, grid.cases])
    if not grid.cases[:, -max_days:].any():
        return None
    if cases.any(axis=0).sum() < 2:
        return "Without `monitored`, cases from several days are needed."
    if positions(cases) < 2:
        return "Without `monitored`, cases from several places are needed."
    return None


def _iterated(scan: Callable[[Grid], list[dict[str, Any]]], grid: Grid) -> list[dict[str, Any]]:
    """Scan again without the alerted places, whose cases can hide a smaller outbreak.

    Only an alert leads to another scan, so a healthy region alerts no more often.
    """
    first, alerts, taken = scan(grid), list[dict[str, Any]](), set[str]()
    clusters = first
    while found := [row for row in clusters if row["alert"]]:
        alerts += found
        taken.update(place for row in found for place in row["places"])
        rest = grid.without(taken)
        clusters = scan(rest) if rest.places.height > 1 else []
    return alerts + [row for row in first if taken.isdisjoint(row["places"])]


def _scanned(
    grid: Grid, max_km: float, max_days: int, alert_days: float, **options: Any
) -> list[dict[str, Any]]:
    cases, circles = grid.cases.copy(), grid.circles(max_km)
    if grid.monitored is None:
        cases[:, 0] += grid.earlier
    if grid.grades is None:
        clusters = find_clusters(
            cases, circles, at_risk=grid.monitored, max_days=max_days, **options
        )
    else:
        past = grid.grades[:, :-max_days]
        clusters = find_graded_clusters(grid.grades[:, -1], circles, past=past, **options)
    return [
        cluster._asdict()
        | grid.span(cluster.days)
        | {
            "places": grid.places["place"].gather(cluster.places).to_list(),
            "recurrence_days": 1 / cluster.p_value,
            "radius_km": cluster.radius,
            "alert": cluster.p_value * alert_days <= 1,
            "graded": grid.grades is not None,
        }
        for cluster in clusters
    ]


def _counted(grid: Grid, max_km: float, days: int, threshold: int | None) -> list[dict[str, Any]]:
    circles = grid.circles(max_km)
    observed, usual = paper.count_by_area(grid.cases, circles, days)
    score = paper.deviations(observed, usual) if threshold is None else observed
    limit = paper.DEVIATIONS if threshold is None else threshold
    return [
        grid.span(min(days, grid.cases.shape[1]))
        | {
            "places": grid.places["place"].gather(members).to_list(),
            "observed": int(observed[centre]),
            "expected": usual[centre] if grid.cases.shape[1] > days else None,
            "radius_km": max_km,
            "alert": True,
            "graded": False,
        }
        for centre, members in paper.areas_over(circles, score, limit)
    ]
