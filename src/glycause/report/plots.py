"""The summary charts of a report, drawn as its strips are.

Starting a chart engine would take longer than all the analyses together.
"""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np
import polars as pl
from markupsafe import Markup

from glycause.analyses.basal.nights import CLASSES
from glycause.analyses.consensus import VERY_HIGH
from glycause.arrays import Floats, Integers, runs
from glycause.report.subject import Subject
from glycause.report.svg import ACROSS, LANE, AxisLabel, svg

USUAL_TOP = 300
SCALE = (VERY_HIGH, 350, 450)
"""mg/dL that are labelled, besides the range."""
MOST_DATES, MOST_DOSES = 6, 21
NIGHTS_HEIGHT = 110

Height = Callable[[Floats], Floats]


def percentiles(
    subject: Subject, table: pl.DataFrame, hours: Sequence[AxisLabel], description: str, tall: int
) -> Markup:
    """A median and its bands, from the columns `percent` (across), `p5` to `p95` and `top`."""
    top = max(USUAL_TOP, table["top"][0]) + 10
    height, x = _height(top, tall), table["percent"].to_numpy() * ACROSS / 100
    known = [
        np.arange(*run) for run in zip(*runs(table["p50"].is_not_null().to_numpy()), strict=True)
    ]

    def through(column: str, rows: Integers) -> str:
        points = zip(x[rows], height(table[column].to_numpy()[rows]), strict=True)
        return " ".join(f"{x:.0f} {y:.1f}" for x, y in points)

    def band(lower: str, upper: str) -> str:
        return "".join(f"M{through(lower, run)} {through(upper, run[::-1])}Z" for run in known)

    paths = {
        "outer": band("p5", "p95"),
        "inner": band("p25", "p75"),
        "median": "".join(f"M{through('p50', run)}h0" for run in known),
    }
    return _plot(subject, description, top, tall, hours, paths)


def nights(subject: Subject, table: pl.DataFrame, description: str) -> Markup:
    """A bar from each night's lowest to its highest glucose, over the long-acting dose."""
    since = (pl.col("night") - subject.first_day).dt.total_days()
    table = table.with_columns(x=(since + 0.5) * ACROSS / subject.days)
    seen, half = table.filter("observed").drop_nulls("class"), min(0.35 * ACROSS / subject.days, 16)
    top = seen["highest"].to_numpy().max(initial=USUAL_TOP) + 10
    height = _height(top, NIGHTS_HEIGHT)

    def bars(rows: pl.DataFrame) -> str:
        ends = (height(rows[end].to_numpy()) for end in ("lowest", "highest"))
        return "".join(
            f"M{x - half:.1f} {low + 0.5:.1f}V{high - 0.5:.1f}h{2 * half:.1f}V{low + 0.5:.1f}"
            for x, low, high in zip(rows["x"], *ends, strict=True)
        )

    mornings = seen.drop_nulls("morning")
    dots = zip(mornings["x"], height(mornings["morning"].to_numpy()), strict=True)
    paths = {f"night-{name}": bars(seen.filter(pl.col("class") == name)) for name in CLASSES}
    paths["morning"] = "".join(f"M{x:.1f} {y:.1f}h0" for x, y in dots)
    doses = (
        table.drop_nulls("dose")
        .gather_every(ceil(subject.days / MOST_DOSES))
        .select("x", "dose")
        .rows()
    )
    lane = [AxisLabel(round(100 * x / ACROSS, 2), f"{dose:.3g}", "injected") for x, dose in doses]
    dated = table.gather_every(ceil(subject.days / MOST_DATES)).select("x", "night").rows()
    dates = [AxisLabel(round(100 * x / ACROSS, 2), f"{night.day} {night:%b}") for x, night in dated]
    return _plot(subject, description, top, NIGHTS_HEIGHT, dates, paths, [lane] if lane else [])


def _height(top: float, tall: int) -> Height:
    return lambda glucose: tall * (1 - glucose / top)


def _plot(
    subject: Subject,
    description: str,
    top: float,
    tall: int,
    hours: Sequence[AxisLabel],
    paths: dict[str, str],
    lanes: Sequence[Sequence[AxisLabel]] = (),
) -> Markup:
    levels = np.array([subject.targets.high, subject.targets.low, *(x for x in SCALE if x < top)])
    heights = _height(top, tall)(levels).round().astype(int).tolist()
    return svg(
        description,
        glucose_height=tall,
        bottom=tall + LANE * len(lanes),
        limits=list(zip(heights, map(subject.unit.number, levels), strict=True)),
        hours=hours,
        paths=paths | {"range": "".join(f"M0 {y}H{ACROSS}" for y in heights[:2])},
        lanes=lanes,
    )
