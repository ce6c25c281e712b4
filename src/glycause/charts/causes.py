"""Causes: the effects of circumstances, effect against lag, or a graph of the findings."""

import altair as alt
import polars as pl

from glycause.analyses.causes import Causes
from glycause.analyses.causes.circumstances import CIRCUMSTANCES
from glycause.analyses.causes.exposures import CAUSES
from glycause.analyses.causes.result import NEED
from glycause.analyses.causes.wording import OVER_A_DAY
from glycause.charts import palette
from glycause.charts.causal import graph
from glycause.charts.style import WIDTH, Chart, data, one_person
from glycause.errors import check_choice
from glycause.record import Unit

_COLOURS = {"meal": palette.CARBS, "bolus": palette.INSULIN, "sleep": palette.MUTED}


def draw(causes: Causes, *, person: str | None = None, kind: str | None = None) -> Chart:
    """`kind` is `days`, `lags` or `graph`; by default the first two, or else the graph."""
    check_choice("kind", kind or "lags", ("days", "lags", "graph"))
    table, estimates, curves = _whose(causes, person)
    parts = []
    if kind in (None, "days") and (days := _of_circumstances(estimates)).height:
        parts.append(_days(days, table, causes.unit))
    if kind in (None, "lags") and (drawn := _worth_drawing(curves, table)).height:
        parts.append(_lags(drawn, causes.unit))
    if len(parts) < 2:
        return parts[0] if parts else graph(table)
    return alt.VConcatChart(vconcat=parts, spacing=30, resolve={"scale": {"color": "independent"}})


def _of_circumstances(estimates: pl.DataFrame) -> pl.DataFrame:
    return estimates.filter(pl.col("cause").is_in(CIRCUMSTANCES))


def _worth_drawing(curves: pl.DataFrame, findings: pl.DataFrame) -> pl.DataFrame:
    """A bolus's curve that is all noise would be read as insulin doing nothing, or worse."""
    return curves if "bolus" in findings["cause"] else curves.remove(cause="bolus")


def _whose(causes: Causes, person: str | None) -> list[pl.DataFrame]:
    """The findings, estimates and curves of the cohort if it was pooled, or else of one person."""
    frames = [causes.table, causes.estimates, causes.curves]
    if causes.estimates["person"].has_nulls():
        return frames
    names = pl.concat([causes.estimates["person"], causes.unanswered["person"].drop_nulls()])
    chosen = one_person(names.to_frame(), person)
    return [frame.join(chosen, on="person", how="semi", maintain_order="left") for frame in frames]


def _days(estimates: pl.DataFrame, findings: pl.DataFrame, unit: Unit) -> Chart:
    """A panel for each effect, with a row for each circumstance and its 95% interval."""
    titles = {"glucose": unit.name, "low": "points", NEED: "%"}
    titles = {effect: f"{OVER_A_DAY[effect]}, {measure}" for effect, measure in titles.items()}
    scale = pl.when(effect="glucose").then(1 / unit.mg_dl).otherwise(100)
    verdicts = findings.select("cause", "effect", "verdict")
    table = (
        estimates.filter(pl.col("effect").is_in(titles))
        .join(verdicts, on=("cause", "effect"), how="left", maintain_order="left")
        .select(
            pl.col("size", "lower", "upper") * scale,
            cause=pl.col("cause").replace({name: cause.label for name, cause in CAUSES.items()}),
            effect=pl.col("effect").replace(titles),
            standing=pl.when(pl.col("verdict").is_null())
            .then(pl.lit("may be chance"))
            .otherwise(pl.lit("stands out")),
        )
    )
    colours = alt.Scale(domain=["stands out", "may be chance"], range=[palette.LINE, palette.INNER])
    rows = alt.Axis(
        labelLimit=200, labelFontSize=13, labelColor=palette.INK, ticks=False, labelPadding=8
    )
    interval = alt.Chart().encode(
        y=alt.Y("cause:N", title=None, sort=None, axis=rows),
        color=alt.Color("standing:N", title=None, scale=colours),
    )
    change = alt.X("lower:Q", title=None, axis=alt.Axis(tickCount=4, labelFlush=False))
    panel = alt.LayerChart(
        layer=[
            alt.Chart().mark_rule(color=palette.MUTED).encode(x=alt.datum(0)),
            interval.mark_rule(strokeWidth=2.5).encode(x=change, x2="upper:Q"),
            interval.mark_circle(size=90, opacity=1).encode(x="size:Q"),
        ],
        width=(WIDTH - 60) // table["effect"].n_unique() - 20,
        height=30 * table["cause"].n_unique(),
    )
    header = alt.Header(labelFontSize=13, labelFontWeight="bold", labelColor=palette.INK)
    column = alt.Column("effect:N", title=None, sort=list(titles.values()), header=header)
    facet, resolve = alt.FacetMapping(column=column), {"scale": {"x": "independent"}}
    return alt.FacetChart(data=data(table), spec=panel, facet=facet, resolve=resolve)


def _lags(curves: pl.DataFrame, unit: Unit) -> Chart:
    """A panel for each cause, with the change in glucose and its 95% interval."""
    names = curves["cause"].unique(maintain_order=True).to_list()
    labels = [CAUSES[name].label for name in names]
    table = curves.select(
        pl.col("size", "lower", "upper") / unit.mg_dl,
        cause=pl.col("cause").replace(names, labels),
        hours=(pl.col("from_minutes") + pl.col("to_minutes")) / 120,
    )
    colours = alt.Scale(domain=labels, range=[_COLOURS.get(n, palette.ACTIVITY) for n in names])
    curve = alt.Chart().encode(
        x=alt.X("hours:Q", title="hours later", axis=alt.Axis(tickMinStep=1, format="d")),
        color=alt.Color("cause:N", scale=colours, legend=None),
    )
    height = alt.Y(
        "lower:Q", title=f"change, {unit.name}", axis=alt.Axis(tickCount=5, titlePadding=14)
    )
    panel = alt.LayerChart(
        layer=[
            curve.mark_area(opacity=0.2).encode(y=height, y2="upper:Q"),
            alt.Chart().mark_rule(color=palette.MUTED).encode(y=alt.datum(0)),
            curve.mark_line(strokeWidth=2.5).encode(y="size:Q"),
        ],
        width=WIDTH // max(len(names), 1) - 20,
        height=170,
    )
    header = alt.Header(labelFontSize=15, labelFontWeight="bold", labelColor=palette.INK)
    column = alt.Column("cause:N", title=None, sort=labels, header=header)
    return alt.FacetChart(data=data(table), spec=panel, facet=alt.FacetMapping(column=column))
