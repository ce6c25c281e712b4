"""Single events that matter without coming back."""

from collections.abc import Iterator
from datetime import datetime

import polars as pl

from glycause.analyses.consensus import VERY_LOW
from glycause.analyses.episodes import EXTENDED
from glycause.analyses.excursions.wording import about, level
from glycause.analyses.highs import Highs
from glycause.analyses.highs.causes import DELIVERY
from glycause.analyses.highs.verdicts import PROLONGED
from glycause.analyses.lows import Lows
from glycause.analyses.lows.causes import ARTEFACT
from glycause.record import Record
from glycause.record.track import as_minutes
from glycause.timeline.entries import Entries, median
from glycause.timeline.nights import BETWEEN_MEALS

LARGE_CORRECTION, LARGE_EFFECT = 1.5, 70
"""Times the person's median bolus, and the mg/dL that it had taken off by the low."""
KETONE_GLUCOSE, KETONE_MINUTES = 300, 4 * 60
SCHEMA = pl.Schema(
    {"person": pl.String(), "start": pl.Datetime("us"), "danger": pl.String(), "text": pl.String()}
)

Danger = tuple[str, datetime, str, str]


def dangers(highs: Highs, lows: Lows, record: Record) -> pl.DataFrame:
    """Each person's latest first. `start` is that of the episode."""
    rows = [*_night_corrections(lows, record), *_long_lows(lows), *_long_highs(highs)]
    return pl.DataFrame(rows, SCHEMA, orient="row").sort(
        "person", "start", "danger", descending=[False, True, False]
    )


def _night_corrections(lows: Lows, record: Record) -> Iterator[Danger]:
    usual = {p.person: median(Entries.of(p.track("bolus"), 0).amount, 0) for p in record.each()}
    least = LARGE_CORRECTION * pl.col("person").replace_strict(usual, return_dtype=pl.Float64)
    large = lows.entries.filter(
        pl.Series(BETWEEN_MEALS.hold(as_minutes(lows.entries["time"]))),
        pl.col("amount") >= least,
        pl.col("effect") <= -LARGE_EFFECT,
        input="other_bolus",
    )
    real = lows.table.filter(pl.col("cause") != ARTEFACT)
    found = large.join(real, on=["person", "start"]).sort("start", "amount")
    for row in found.unique(["person", "time"], keep="first").iter_rows(named=True):
        text = (
            f"A large bolus with no meal, {row['amount']:.1f} U at {row['time']:%H:%M}, was "
            f"followed by a low of {lows.unit.text(row['nadir'])} from {row['start']:%H:%M}."
        )
        yield row["person"], row["start"], "night_correction", text


def _long_lows(lows: Lows) -> Iterator[Danger]:
    deep = pl.col("nadir") < lows.unit.lower_limit(VERY_LOW)
    found = lows.table.filter(deep, pl.col("minutes") > EXTENDED, pl.col("cause") != ARTEFACT)
    for person, start, minutes, nadir in found.select("person", "start", "minutes", "nadir").rows():
        text = f"A low from {start:%H:%M} lasted {about(minutes)}, down to {lows.unit.text(nadir)}."
        yield person, start, "long_low", text


def _long_highs(highs: Highs) -> Iterator[Danger]:
    least = pl.when(cause=DELIVERY).then(KETONE_MINUTES).otherwise(PROLONGED)
    found = highs.table.filter(pl.col("peak") > KETONE_GLUCOSE, pl.col("minutes") >= least)
    for person, start, minutes, peak, cause in found[
        "person", "start", "minutes", "peak", "cause"
    ].rows():
        starved = cause == DELIVERY
        text = (
            f"A high from {start:%H:%M} lasted {about(minutes)}, up to {level(peak, highs.unit)}"
            f"{', as if insulin did not arrive' * starved}. Such a high calls for a ketone check."
        )
        yield person, start, "no_insulin" if starved else "long_high", text
