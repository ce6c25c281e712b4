"""A forecast after the readings that it starts from, or a replay beside what happened."""

from datetime import timedelta

import altair as alt
import polars as pl

from glycause.analyses.consensus import HIGH, LOW
from glycause.analyses.forecast import Forecast
from glycause.analyses.forecast.features import LONGEST_STEP
from glycause.charts import palette
from glycause.charts.style import WIDTH, Chart, data, one_person
from glycause.errors import InputError

_WARNING = "Warning of a low"


def draw(
    forecast: Forecast, *, person: str | None = None, horizon: int | None = None, hours: float = 24
) -> Chart:
    """A replay shows its last `hours` at one `horizon`, by default the first.

    The line is the `expected` glucose. A warning is marked on the reading at which it was given.
    """
    unit, table = forecast.unit, one_person(forecast.table, person)
    if table.is_empty():
        raise InputError("there is no forecast to draw. The result's `unanswered` says why.")
    readings = forecast.readings.filter(person=table["person"][0])
    readings = readings.filter(pl.col("time") >= pl.col("time").max() - timedelta(hours=hours))
    warned = table.filter("warning", pl.col("time") >= readings["time"].min())
    warned = warned.select("time", pl.col("glucose") / unit.mg_dl).unique(maintain_order=True)
    levels = ("expected", "lower", "upper")
    if table["time"].n_unique() == 1:
        start = table.head(1).with_columns(
            horizon=pl.lit(0, pl.Int64), **dict.fromkeys(levels, "glucose")
        )
        table, label, apart = pl.concat([start, table]), "Forecast", timedelta.max
    else:
        horizon = horizon or table["horizon"][0]
        if horizon not in table["horizon"]:
            raise InputError(f"there is no forecast {horizon} minutes ahead.")
        table = table.filter(pl.col("time") >= readings["time"].min(), horizon=horizon)
        label, apart = f"Forecast from {horizon} minutes before", timedelta(minutes=LONGEST_STEP)
    due = table.select(pl.col("time") + pl.duration(minutes="horizon"), pl.col(levels) / unit.mg_dl)
    interval = f"{100 * forecast.level:g}% interval"
    legend = {"Sensor": palette.INK, label: palette.IN_RANGE, interval: palette.OUTER}
    legend |= {_WARNING: palette.LOW} if warned.height else {}
    colours = alt.Scale(domain=list(legend), range=list(legend.values()))
    y = alt.Y(title=unit.name, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5))

    def layer(rows: pl.DataFrame, name: str, field: str) -> alt.Chart:
        drawn: alt.Chart = alt.Chart(data(rows.with_columns(series=pl.lit(name)))).encode(
            x=time_axis("%H:%M"),
            y=y.field(field).type("quantitative"),
            color=alt.Color("series:N", title=None, scale=colours),
            detail="stretch:N",
        )
        return drawn

    sensor = readings.select("time", pl.col("glucose") / unit.mg_dl)
    sensor, due = stretches(sensor, timedelta(minutes=LONGEST_STEP)), stretches(due, apart)
    limits = pl.DataFrame({"limit": [float(unit.number(limit)) for limit in (LOW, HIGH)]})
    rules = alt.Chart(data(limits)).mark_rule(color=palette.MUTED, strokeDash=[5, 3])
    return alt.LayerChart(
        layer=[
            layer(due, interval, "lower").mark_area().encode(y2="upper:Q"),
            rules.encode(y="limit:Q"),
            layer(due, label, "expected").mark_line(strokeWidth=1.5),
            layer(sensor, "Sensor", "glucose").mark_line(strokeWidth=1.8),
            layer(stretches(warned, apart), _WARNING, "glucose").mark_circle(size=45, opacity=1),
        ],
        width=WIDTH,
        height=200,
    )


def time_axis(labels: str, **options: object) -> alt.X:
    """An axis for the `time` of `stretches`, which shows the wall clock in any viewer's zone."""
    axis = alt.Axis(format=labels, tickCount=7, grid=False, labelOverlap=True, labelSeparation=30)
    return alt.X("time:T", title=None, scale=alt.Scale(type="utc", **options), axis=axis)  # type: ignore[arg-type]


def stretches(rows: pl.DataFrame, longest: timedelta) -> pl.DataFrame:
    """Number the runs without a gap longer than `longest`, so that no line crosses one."""
    apart = pl.col("time").diff().dt.total_seconds().abs() > longest.total_seconds()
    return rows.with_columns(
        pl.col("time").dt.epoch("ms"), stretch=apart.fill_null(False).cum_sum()
    )
