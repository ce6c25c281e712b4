"""Two periods' daily profiles laid over each other, and how much each metric changed."""

import altair as alt
import polars as pl

from glycause.analyses.comparison import (
    Comparison,
    MetricsByPeriod,
    PooledComparison,
    PooledMetrics,
)
from glycause.analyses.comparison.periods import BETTER, FEWEST_DAYS, UNCLEAR, WORSE
from glycause.analyses.consensus import targets_named
from glycause.analyses.metrics import label_of
from glycause.charts import palette
from glycause.charts.style import WIDTH, Chart, data, hour_axis, one_person
from glycause.errors import InputError
from glycause.record import Unit
from glycause.record.track import DAY

_VERDICTS = {BETTER: palette.IN_RANGE, UNCLEAR: palette.MUTED, WORSE: palette.LOW}
_PERIODS = {"before": palette.VERY_HIGH, "after": palette.LINE}


def draw(
    result: Comparison | PooledComparison | MetricsByPeriod | PooledMetrics,
    *,
    person: str | None = None,
) -> Chart:
    if result.table.is_empty():
        raise InputError("there is nothing to draw: see `.unanswered`.")
    if isinstance(result, PooledComparison):
        groups = result.table.partition_by("group", maintain_order=True)
        panels = [_differences(each, result.unit, each["group"][0]) for each in groups]
        pooled: Chart = alt.vconcat(*panels).resolve_scale(x="shared")
        return pooled
    if isinstance(result, PooledMetrics):
        return _groups(result.table.filter(metric="in_range"))
    table = one_person(result.table, person)
    if isinstance(result, MetricsByPeriod):
        return _series(table)
    title = "Change, with the range that chance leaves open"
    panels = [_profiles(result, table["person"][0]), _differences(table, result.unit, title)]
    if (causes := result.causes.filter(person=table["person"][0])).height:
        panels.append(_causes(causes))
    whole: Chart = alt.vconcat(*panels).resolve_scale(color="independent")
    return whole


def _profiles(comparison: Comparison, person: str) -> Chart:
    """Each period's median through the day, in a band that holds half of the time."""
    unit, metrics = comparison.unit, comparison.table["metric"]
    goal = targets_named("standard" if "in_range" in metrics else "pregnancy")
    span = pl.format(
        "{} to {}", *(pl.col(end).dt.to_string("%-d %b %Y") for end in ("first", "last"))
    )
    periods = comparison.periods.filter(person=person).select("period", span=span)
    table = comparison.profiles.filter(person=person).join(periods, on="period")
    levels = pl.col("p25", "p50", "p75") / unit.mg_dl
    scale = alt.Scale(domain=periods["span"].to_list(), range=list(_PERIODS.values()))
    day = alt.Chart(data(table.select("span", levels, hour=pl.col("minute") / 60))).encode(
        x=hour_axis("hour"),
        color=alt.Color("span:N", title=None, scale=scale, legend=alt.Legend(symbolOpacity=1)),
    )
    limits = alt.Chart(data(pl.DataFrame({"limit": [goal.low, goal.high]}) / unit.mg_dl))
    return alt.LayerChart(
        layer=[
            day.mark_area(opacity=0.18).encode(y=alt.Y("p25:Q", title=unit.name), y2="p75:Q"),
            limits.mark_rule(color=palette.INK, strokeDash=[5, 3]).encode(y="limit:Q"),
            day.mark_line(strokeWidth=2.5).encode(y="p50:Q"),
        ],
        width=WIDTH,
        height=180,
    )


def _differences(table: pl.DataFrame, unit: Unit, title: str) -> Chart:
    """The shares of time, which have a common scale."""
    shares = table.filter(~pl.col("metric").is_in(["mean", "cv"]))
    shares = shares.with_columns(label=pl.Series([label_of(m, unit) for m in shares["metric"]]))
    colours = alt.Scale(domain=list(_VERDICTS), range=list(_VERDICTS.values()))
    rows = alt.Chart(data(shares)).encode(
        y=alt.Y("label:N", title=None, sort=shares["label"].to_list()),
        color=alt.Color("verdict:N", title=None, scale=colours),
    )
    across = "Change in percent of the time"
    zero = alt.Chart(data(pl.DataFrame({"zero": [0]}))).mark_rule(color=palette.INK)
    return alt.LayerChart(
        layer=[
            zero.encode(x=alt.X("zero:Q", title=across)),
            rows.mark_rule(strokeWidth=2).encode(x=alt.X("lower:Q", title=across), x2="upper:Q"),
            rows.mark_point(filled=True, size=70, opacity=1).encode(x="difference:Q"),
        ],
        title=title,
        width=WIDTH,
        height=110,
    )


def _causes(causes: pl.DataFrame) -> Chart:
    """A pair of bars for each cause, in the colours of the profiles."""
    label = pl.format(
        "{}s: {}", pl.col("kind").str.to_titlecase(), pl.col("title").str.to_lowercase()
    )
    hours = causes.select(*_PERIODS, label=label)
    colours = alt.Scale(domain=list(_PERIODS), range=list(_PERIODS.values()))
    bars: Chart = (
        alt.Chart(data(hours.unpivot(index="label")), width=WIDTH, height=24 * hours.height)
        .mark_bar()
        .encode(
            x=alt.X("value:Q", title="Hours a week"),
            y=alt.Y("label:N", title=None, sort=hours["label"].to_list()),
            yOffset=alt.YOffset("variable:N", sort=list(_PERIODS)),
            color=alt.Color("variable:N", title=None, scale=colours),
        )
        .properties(title="Likely causes")
    )
    return bars


def _groups(means: pl.DataFrame) -> Chart:
    """Each group's time in range, period by period."""
    periods = means["period"].unique(maintain_order=True).to_list()
    title, scale = "In range, percent of the time", alt.Scale(zero=False)
    each = alt.Chart(data(means)).encode(
        x=alt.X("period:N", title=None, sort=periods),
        xOffset="group:N",
        color=alt.Color("group:N", title=None),
    )
    return alt.LayerChart(
        layer=[
            each.mark_rule(strokeWidth=2).encode(y=alt.Y("lower:Q", title=title), y2="upper:Q"),
            each.mark_point(filled=True, size=70, opacity=1).encode(
                y=alt.Y("mean:Q", title=title, scale=scale)
            ),
        ],
        width=WIDTH,
        height=200,
    )


def _series(table: pl.DataFrame) -> Chart:
    """Time in ranges, period by period. One with too few readings to be typical is pale."""
    ranges = {"below_70": "Low", "in_range": "In range", "above_180": "High"}
    is_scant = pl.col("readings") * pl.col("interval") < FEWEST_DAYS * DAY / 2
    shares = table.select("period", *ranges, is_scant=is_scant).rename(ranges)
    shares = shares.unpivot(index=["period", "is_scant"])
    colours = [palette.LOW, palette.IN_RANGE, palette.HIGH]
    bars: Chart = (
        alt.Chart(data(shares.with_row_index()), width=WIDTH, height=200)
        .mark_bar()
        .encode(
            x=alt.X("period:N", title=None, sort=table["period"].to_list()),
            y=alt.Y("value:Q", title="Percent of the time", scale=alt.Scale(domain=[0, 100])),
            color=alt.Color(
                "variable:N",
                title=None,
                scale=alt.Scale(domain=list(ranges.values()), range=colours),
            ),
            order="index:Q",
            opacity=alt.when("datum.is_scant").then(alt.value(0.3)).otherwise(alt.value(1)),
        )
    )
    return bars
