"""The control chart: the evidence against its limit, above each sign beside its usual range."""

from collections.abc import Sequence
from datetime import timedelta

import altair as alt
import polars as pl

from glycause.analyses.illness import Alarms
from glycause.analyses.illness.signs import SIGNS
from glycause.charts import palette
from glycause.charts.forecast import stretches, time_axis
from glycause.charts.style import WIDTH, Chart, data, one_person
from glycause.errors import InputError

_SHOWN = (
    "glucose",
    "boluses",
    "bolus_size",
    "pump_insulin",
    "carbs",
    "insulin_per_carb",
    "heart_rate",
    "temperature",
)


def draw(alarms: Alarms, *, person: str | None = None, signs: Sequence[str] = _SHOWN) -> Chart:
    """Alarms are shaded. `signs` names the panels to add, of those that the person has."""
    control = one_person(alarms.control, person)
    scored = control.drop_nulls("score")
    if scored.is_empty():
        raise InputError("there is nothing to draw. The result's `unanswered` says why.")
    name, last = control["person"][0], control["time"][-1]
    x = time_axis("%-d %b", domain=scored["time"].gather([0, -1]).dt.epoch("ms").to_list())
    spans = alarms.table.filter(person=name).select(
        time=pl.col("start").dt.epoch("ms"), end=pl.col("end").fill_null(last).dt.epoch("ms")
    )
    shade = {"color": palette.VERY_HIGH, "opacity": 0.35, "stroke": palette.VERY_HIGH, "clip": True}
    shading = alt.Chart(data(spans)).mark_rect(**shade).encode(x=x, x2="end:T")  # type: ignore[arg-type]

    evidence = stretches(scored.select("time", pl.col("score").round(2)), timedelta(hours=2))
    # Most hours lie inside a level run, and drawing them would only take time.
    run = pl.struct("score", "stretch").rle_id()
    evidence = evidence.filter(run.is_first_distinct() | run.is_last_distinct())
    axis = alt.Axis(values=[0, 1], labelExpr="datum.value ? 'limit' : '0'", minExtent=36)
    curve = alt.Chart(data(evidence)).mark_line(color=palette.LINE, strokeWidth=1.2)
    limit = alt.Chart(data(pl.DataFrame({"score": [1]}))).mark_rule(color=palette.LOW)
    y = alt.Y("score:Q", title=None, axis=axis)
    layers = [shading, limit.encode(y=y), curve.encode(x=x, y=y, detail="stretch:N")]
    panels = [
        alt.LayerChart(layer=layers, width=WIDTH, height=90, title="Evidence (alarms are shaded)")
    ]

    for sign in (each for name_ in signs for each in SIGNS if each.name == name_):
        rows = alarms.signs.filter(pl.col("time") >= scored["time"][0], person=name, sign=sign.name)
        if rows.is_empty():
            continue
        scale, unit = (
            (alarms.unit.mg_dl, alarms.unit.name) if sign.name == "glucose" else (1, sign.unit)
        )
        rows = rows.select("time", (pl.col("value", "lower", "upper").cast(float) / scale).round(2))
        days = alt.Chart(data(stretches(rows, timedelta(days=4)))).encode(x=x)
        y = alt.Y(title=None, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=3, minExtent=36))
        usual = days.mark_area(color=palette.OUTER, clip=True).encode(
            y=y.field("lower").type("quantitative"), y2="upper:Q", detail="stretch:N"
        )
        dots = days.mark_circle(color=palette.LINE, size=16, opacity=1).encode(y="value:Q")
        title = f"{sign.label.capitalize()}, {unit}"
        title += " (the band is the usual range)" if len(panels) == 1 else ""
        panels.append(
            alt.LayerChart(layer=[usual, shading, dots], width=WIDTH, height=56, title=title)
        )
    return alt.VConcatChart(vconcat=panels, spacing=8)
