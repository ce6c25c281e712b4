"""A map of the clusters, and the epidemic curve of the first."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import altair as alt
import polars as pl

from glycause.analyses.outbreaks import Outbreaks
from glycause.analyses.outbreaks.counts import has_grades, with_signs
from glycause.analyses.outbreaks.pooling import ENOUGH
from glycause.charts import maps, palette
from glycause.charts.maps import Backdrop, Circle, Landmark, region_map
from glycause.charts.style import WIDTH, Chart, data

ClusterRow = Mapping[str, Any]
"""A row of `Outbreaks.table`."""

CURVE_DAYS = 28


def draw(result: Outbreaks) -> Chart:
    """Every alert, or else the most likely cluster."""
    ranked = enumerate(result.table.iter_rows(named=True), 1)
    shown = [(str(rank), row) for rank, row in ranked if row["alert"] or rank == 1]
    first = shown[0][1] if shown else None
    title = f"{counted(first['graded'])} in cluster 1" if first else "New cases in the whole region"
    graded = has_grades(result.counts)
    places = map_places(result.counts, result.places, graded=graded)
    centres = [row["places"][0] for _, row in shown]
    named = places.sort(pl.col("place").is_in(centres), "cases", descending=True)
    labels = [Landmark(*row) for row in named["place", "latitude", "longitude"].rows()]
    both = alt.vconcat(
        cluster_map(places, shown, Backdrop(labels=labels), graded=graded),
        epidemic_curve(daily_cases(result.counts, first), title),
    )
    chart: Chart = both.resolve_scale(color="independent", size="independent")
    return chart


def counted(graded: bool) -> str:
    """What a cluster's figures are of."""
    return "People with signs of illness" if graded else "New cases"


def map_places(
    counts: pl.DataFrame, places: pl.DataFrame, day: date | None = None, *, graded: bool
) -> pl.DataFrame:
    """`places` with the `cases` of the week up to `day`, and a `status` for that day's data.

    If `graded`, the cases are that day's people with signs. Those monitored are compared with a
    column `people`, or else with that week's most.
    """
    last = pl.lit(day or counts["date"].max(), pl.Date)
    counts = with_signs(counts) if graded else counts
    week = counts.filter(pl.col("date") > last - timedelta(7))
    is_last = pl.col("date") == last
    monitored = pl.col("monitored") if "monitored" in counts.columns else pl.col("cases") * 0
    sums = week.group_by("place").agg(
        pl.col("cases").filter(is_last | (not graded)).sum(),
        today=monitored.filter(is_last).sum(),
        most=monitored.max(),
    )
    status = pl.lit(maps.OTHER)
    if "monitored" in counts.columns:
        few = pl.col("today") < ENOUGH * pl.col("people" if "people" in places.columns else "most")
        status = pl.when(few).then(pl.lit(maps.LITTLE_DATA)).otherwise(status)
        status = pl.when(pl.col("today") == 0).then(pl.lit(maps.NO_DATA)).otherwise(status)
    joined = places.join(sums, on="place", how="left", maintain_order="left").fill_null(0)
    return joined.select("place", "latitude", "longitude", "cases", status=status)


def cluster_map(
    places: pl.DataFrame,
    clusters: Sequence[tuple[str, ClusterRow]],
    backdrop: Backdrop,
    *,
    graded: bool,
) -> Chart:
    """Labelled clusters among the places of `map_places`."""
    inside = {
        place: maps.ALERT if cluster["alert"] else maps.CHANCE
        for _, cluster in clusters
        for place in cluster["places"]
    }
    status = pl.col("place").replace_strict(inside, default=pl.col("status"))
    where = {place: (north, east) for place, north, east, *_ in places.iter_rows()}
    circles = [Circle(*where[c["places"][0]], c["radius_km"], label) for label, c in clusters]
    sized_by = f"{counted(graded)} that day" if graded else "Cases in the last 7 days"
    return region_map(places.with_columns(status=status), circles, backdrop, sized_by)


def daily_cases(counts: pl.DataFrame, cluster: ClusterRow | None = None) -> pl.DataFrame:
    """`date, cases` in the region, or in a cluster's places.

    A cluster also gets `counted`, the cases of its own days, and `expected`: its places' share of
    each day's cases in the region. Over its own days, the two add up to the figures of the scan.
    A graded cluster's cases are people with signs.
    """
    cases, day = pl.col("cases"), pl.col("date")
    recent = day > day.max() - timedelta(CURVE_DAYS)
    if cluster is None:
        return counts.group_by("date").agg(cases.sum()).filter(recent).sort("date")
    counts = with_signs(counts) if cluster["graded"] else counts
    inside, own = pl.col("place").is_in(cluster["places"]), day >= cluster["start"]
    if "monitored" in counts.columns:
        share = (pl.col("monitored") * inside).sum() / pl.sum("monitored")
    else:
        share = pl.lit(counts.select((cases * inside).sum() / cases.sum()).item())
    daily = counts.group_by("date").agg((cases * inside).sum(), expected=cases.sum() * share)
    expected = pl.col("expected").fill_nan(None)
    if cluster["llr"] is None:  # The paper's method expects an area's own earlier mean.
        expected = pl.lit(cluster["expected"], pl.Float64) / own.sum()
    else:
        factor = cluster["expected"] / expected.filter(own).sum()
        # A graded scan allows for a higher usual level, which holds on earlier days too. A factor
        # under 1 comes from leaving out larger outbreaks, and does not.
        earlier = factor.clip(lower_bound=1) if cluster["graded"] else 1
        expected = (expected * pl.when(own).then(factor).otherwise(earlier)).fill_nan(None)
    daily = daily.with_columns(counted=pl.when(own).then(cases), expected=expected)
    return daily.filter(recent).sort("date")


def epidemic_curve(daily: pl.DataFrame, title: str) -> Chart:
    """Bars by `date`, of `daily_cases` or of a range from `cases` to `at_most`."""
    series = {
        "at_most": ("at most", palette.OUTER),
        "cases": ("at least" if "at_most" in daily.columns else "observed", palette.IN_RANGE),
        "counted": ("in the cluster", palette.LOW),
        "expected": ("expected", palette.INK),
    }
    shown = {f: look for f, look in series.items() if f in daily.columns and daily[f].count()}
    return _by_day(daily, title, shown, 170)


def monitored_curve(counts: pl.DataFrame) -> Chart:
    """What tells a day without cases from one without data."""
    daily = daily_cases(counts.with_columns(cases="monitored"))
    return _by_day(daily, "People monitored", {"cases": ("people", palette.INNER)}, 80)


def _by_day(
    daily: pl.DataFrame, title: str, series: Mapping[str, tuple[str, str]], height: int
) -> Chart:
    """`series` gives the name and colour of each column to draw."""
    days = daily.sort("date").upsample("date", every="1d")
    weekly = days["date"].reverse().gather_every(7).dt.epoch("ms").to_list()
    axis = alt.Axis(format="%-d %b", grid=False, values=weekly, labelFlush=False)
    day = alt.X("utcyearmonthdate(date):T", title=None, axis=axis, bandPosition=0)
    base = alt.Chart(data(days), width=WIDTH, height=height, title=title).encode(day)
    names, colours = zip(*series.values(), strict=True)
    scale, legend = alt.Scale(domain=names, range=colours), maps.KEY if len(series) > 1 else None
    ticks = alt.Axis(tickMinStep=1, tickCount=height // 40, minExtent=45)
    from_zero = alt.Scale(domain={"unionWith": [0, 4]}, nice=True)
    layers = [
        (base.mark_line(strokeWidth=1.5) if field == "expected" else base.mark_bar())
        .transform_calculate(series=repr(name))
        .encode(
            alt.Y(f"{field}:Q", title=None, axis=ticks, scale=from_zero),
            alt.Color("series:N", scale=scale, legend=legend),
        )
        for field, name in zip(series, names, strict=True)
    ]
    chart: Chart = alt.layer(*layers)
    return chart
