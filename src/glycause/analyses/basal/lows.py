"""Each low by night or by day, and how much of a fall the boluses before it account for."""

from datetime import timedelta

import numpy as np
import polars as pl

from glycause.analyses.basal.nights import CHECKS, LEEWAY, boluses_and_food, under
from glycause.analyses.consensus import LOW, TIGHT_HIGH, VERY_LOW
from glycause.record import Record
from glycause.timeline.action import INSULIN_DURATION, insulin_acted

SAME_LOW = timedelta(minutes=60)
"""Low readings no further apart than this are one low."""
LASTING = 15
"""Minutes for which a sensor must read low (Battelino et al. 2023). Less is `brief`."""
INSULIN_ONSET = timedelta(minutes=30)
"""Before this, a bolus cannot have caused a low."""
MEAL_BOLUS = 180
"""Minutes for which a meal's bolus is the likelier cause of a mild low."""
FALL_PER_DAILY_DOSE = 1500
"""mg/dL. One unit lowers glucose by this over the total daily dose: the most modest of the usual
rules (1500 to 2000), so that long-acting insulin is not let off too easily."""
LEAST_PER_KG, LEAST_UNITS = 0.5, 15
"""The total daily dose is taken as at least this, by weight or else outright."""
LEVEL = 20
"""mg/dL. A night that falls by less is level."""
CLEAR = 90
"""mg/dL that is well clear of a low."""
STEEP, STEEP_WITHIN = 120, timedelta(hours=2)
"""A fall of so many mg/dL, so soon, is faster than long-acting insulin acts."""

_KEYS = ("person", "night")
_time, _value = pl.col("time"), pl.col("value")


def boluses(record: Record, nights: pl.DataFrame) -> pl.DataFrame:
    """`person, night, time, minute, correction` and the `effect` in mg/dL of each whole bolus."""
    rows = boluses_and_food(record).filter(signal="bolus")
    basal = pl.col("dose").forward_fill().backward_fill().over("person")
    rows = rows.join(nights.select(*_KEYS, basal=basal), on=_KEYS, maintain_order="left").join(
        record.people["person", "weight_kg"], on="person", maintain_order="left"
    )
    total = pl.max_horizontal(
        2 * pl.col("basal"),
        pl.col("basal") + _value.sum().over(_KEYS),
        (LEAST_PER_KG * pl.col("weight_kg").replace(0, None)).fill_null(LEAST_UNITS),
    )
    effect = _value * FALL_PER_DAILY_DOSE / total
    return rows.select(*_KEYS, "time", "minute", "correction", effect=effect)


def with_bolus_falls(nights: pl.DataFrame, boluses: pl.DataFrame) -> pl.DataFrame:
    """Add `bolus_fall`: the mg/dL by which boluses lowered glucose from midnight to morning."""
    start, end = (_acted(check - boluses["minute"]) for check in (CHECKS[0], CHECKS[-1]))
    falls = boluses.with_columns(bolus_fall=pl.col("effect") * (end - start))
    falls = falls.group_by(_KEYS).agg(pl.col("bolus_fall").sum())
    nights = nights.join(falls, on=_KEYS, how="left", maintain_order="left")
    return nights.with_columns(pl.col("bolus_fall").fill_null(0))


def find_lows(readings: pl.DataFrame, boluses: pl.DataFrame) -> pl.DataFrame:
    """A row per low: `person, night, time, ended, lowest`, and what the rules ask about it.

    It is `severe` if it lasted under 54 mg/dL, and `since_bolus` is in minutes. One that came while
    `asleep` is `corrected` if it followed a correction, and `explained` if without that glucose
    would have stayed level, or above 140 mg/dL. A mild one comes `after_meal` if the same is true
    of a late meal's bolus.

    It `began_on_bolus` or `ended_on_bolus` if boluses of any kind were then acting strongly enough
    to cause it. Both hold for one that is explained, and for a plunge by day.
    """
    lows = _lows(readings).with_row_index("low")
    plunged = pl.col("low").is_in(_plunges(lows, readings, boluses).implode())
    explained = pl.col("enough").fill_null(False)
    on_bolus = {
        f"{moment}_on_bolus": explained
        | plunged
        | pl.col("low").is_in(_on_boluses(lows, boluses, moment).implode())
        for moment in ("began", "ended")
    }
    corrected = _accounted_for(lows, readings, boluses.filter("correction"), INSULIN_DURATION)
    fed = _accounted_for(lows, readings, boluses.filter(~pl.col("correction")), MEAL_BOLUS)
    lows = lows.join(corrected, on="low", how="left").sort("began")
    given = boluses.select("person", given=_time).sort("given")
    lows = lows.join_asof(
        given, left_on="began", right_on="given", by="person", check_sortedness=False
    )
    return lows.select(
        *(*_KEYS, "time", "ended", "lowest", "asleep", "severe", "brief"),
        since_bolus=(pl.col("began") - pl.col("given")).dt.total_minutes(),
        corrected=pl.col("enough").is_not_null(),
        explained=explained,
        after_meal=pl.col("low").is_in(fed.filter("enough")["low"].implode()) & ~pl.col("severe"),
        **on_bolus,
    )


def _on_boluses(lows: pl.DataFrame, boluses: pl.DataFrame, moment: str) -> pl.Series:
    """Each `low` that would be `CLEAR` but for what boluses did in the hours up to that `moment`.

    Food is not weighed against them, so this shows only that they may be the cause.
    """
    pairs = lows.join(boluses.select(*_KEYS, "effect", given=_time), on=_KEYS)
    pairs = pairs.filter(pl.col("began") - pl.col("given") >= INSULIN_ONSET)
    age = (pairs[moment] - pairs["given"]).dt.total_minutes()
    pairs = pairs.with_columns(pl.col("effect") * (_acted(age) - _acted(age - MEAL_BOLUS)))
    without = pairs.group_by("low").agg(without=pl.col("lowest").first() + pl.col("effect").sum())
    return without.filter(pl.col("without") >= CLEAR)["low"]


def _plunges(lows: pl.DataFrame, readings: pl.DataFrame, boluses: pl.DataFrame) -> pl.Series:
    """Each `low` by day after a `STEEP` fall, in people who take boluses and may not log one."""
    by_day = lows.filter(~pl.col("asleep")).join(boluses, on="person", how="semi")
    before = by_day.select(*_KEYS, "low", "lowest", nadir=_time).join(readings, on=_KEYS)
    before = before.filter(_time.is_between(pl.col("nadir") - STEEP_WITHIN, "nadir"))
    return before.filter(_value - pl.col("lowest") >= STEEP)["low"]


def _accounted_for(
    lows: pl.DataFrame, readings: pl.DataFrame, boluses: pl.DataFrame, within: float
) -> pl.DataFrame:
    """For each `low` at night `within` so many minutes of boluses, whether they were `enough`."""
    given = pl.col("given")
    since = (_time - given).dt.total_minutes()
    pairs = lows.filter("asleep").join(boluses.rename({"time": "given"}), on=_KEYS)
    pairs = pairs.filter(pl.col("began") - given >= INSULIN_ONSET, since <= within)
    pairs = pairs.with_columns(pl.col("effect") * _acted(pairs.select(since).to_series()))
    each = pairs.group_by("low", *_KEYS, "lowest", end=_time)
    falls = each.agg(pl.col("effect").sum(), given.min()).join(readings, on=_KEYS)
    falls = falls.filter(_time.is_between(given - INSULIN_ONSET, "end"))
    without = pl.col("lowest").first() + pl.col("effect").first()
    return falls.group_by("low").agg(enough=without >= (_value.max() - LEVEL).clip(LOW, TIGHT_HIGH))


def _lows(readings: pl.DataFrame) -> pl.DataFrame:
    # A sensor's reading lasts until its next. A spot check is believed as it stands.
    lasts = (-_time.diff(-1)).dt.total_seconds(fractional=True) / 60
    minutes = pl.when(~pl.col("spot") & (lasts > 0)).then(lasts).otherwise(LASTING)
    asleep = pl.col("minute") >= CHECKS[0] - LEEWAY
    rows = readings.with_columns(minutes=minutes, asleep=asleep).filter(under(_value, LOW))
    rows = rows.sort("person", "time").with_columns(spell=(_time.diff() > SAME_LOW).cum_sum())
    lows = rows.group_by(*_KEYS, "asleep", pl.col("spell").fill_null(0), maintain_order=True)
    return lows.agg(
        _time.get(_value.arg_min()),
        began=_time.min(),
        ended=_time.max(),
        lowest=_value.min(),
        severe=(pl.col("minutes") * under(_value, VERY_LOW)).sum().round() >= LASTING,
        brief=pl.col("minutes").sum().round() < LASTING,
    )


def _acted(minutes: pl.Series) -> pl.Series:
    return pl.Series(insulin_acted(minutes.to_numpy().astype(np.float64)))
