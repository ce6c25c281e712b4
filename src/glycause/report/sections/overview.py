"""The first page: time in ranges beside the targets, the key figures, and the daily profile."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from glycause.analyses.consensus import (
    ENOUGH_DAYS,
    ENOUGH_WEAR,
    LOW,
    STABLE_CV,
    VERY_HIGH,
    VERY_LOW,
    Target,
)
from glycause.analyses.episodes import EXTENDED
from glycause.analyses.excursions.wording import about, sentences
from glycause.analyses.profile import Profile, glucose_profile
from glycause.analyses.worst_hours import worst_hours
from glycause.record.track import DAY
from glycause.report.html import count, day, duration, percent, render
from glycause.report.plots import percentiles
from glycause.report.section import HIGHS, LOWS, Finding, Section
from glycause.report.subject import Subject
from glycause.report.svg import AxisLabel
from glycause.timeline.nights import NIGHT

PROFILE_HEIGHT = 130
WEEKS_A_MONTH = 4.35
LEAST_HIGH, OFTEN_HIGH = 1, 5
"""Percent of the time: for a finding, and for its hours to be news."""


class Band(NamedTuple):
    style: str
    name: str
    limits: str
    share: float
    """Percent of readings. As in the targets, `Low` contains `Very low`, and so for highs."""
    own_share: float
    goal: Target | None

    @property
    def text(self) -> str:
        return percent(self.share, self.goal.bound if self.goal else None)

    @property
    def is_missed(self) -> bool:
        return bool(self.goal and not self.goal.met_by(self.share))


def build(subject: Subject) -> Section:
    profile, bands = glucose_profile(subject.record), _bands(subject)
    very_high, high, in_range, low, very_low = bands
    html = render(
        "overview.html",
        subject=subject,
        metrics=subject.metrics,
        bands=bands,
        enough_days=ENOUGH_DAYS,
        enough_wear=ENOUGH_WEAR,
        stable_cv=STABLE_CV,
        profile=_drawn(subject, profile),
        summary=_time_in_range(subject, in_range, low, very_low),
        no_lows=_timed(subject) and subject.episodes.table.filter(kind="low").is_empty(),
    )
    findings = _lows(subject, low, very_low), _highs(subject, high, very_high), _wear(subject)
    return Section("Glucose at a glance", html, tuple(filter(None, findings)))


def _bands(subject: Subject) -> list[Band]:
    metrics, targets, number = subject.metrics, subject.targets, subject.unit.number
    goals = {goal.metric: goal for goal in targets.goals}

    def band(style: str, name: str, limits: str, metric: str, within: str | None = None) -> Band:
        own = metrics[metric] - (metrics[within] if within else 0)
        return Band(style, name, limits, metrics[metric], own, goals.get(metric))

    low, high = targets.low, targets.high
    return [
        band("very-high", "Very high", f"over {number(VERY_HIGH)}", "above_250"),
        band("high", "Above range", f"over {number(high)}", f"above_{high}", "above_250"),
        band("in-range", "In range", f"{number(low)}–{number(high)}", targets.in_range),
        band("low", "Below range", f"under {number(low)}", f"below_{low}", "below_54"),
        band("very-low", "Very low", f"under {number(VERY_LOW)}", "below_54"),
    ]


def _time_in_range(subject: Subject, band: Band, *below: Band) -> str:
    """Time in range alone can look good while lows take too much time, so those are named too."""
    too_low = next((low for low in below if low.is_missed), None)
    limits = f"{band.limits} {subject.unit.name}"
    text = f"Glucose was in range ({limits}) {band.text} of the time"
    if not subject.metrics["enough_data"]:
        if too_low:
            text += f", and {too_low.limits} {subject.unit.name} {too_low.text} of the time"
        return f"{text}. There is too little data to say whether that is typical."
    if band.goal:
        verdict = "meets" if band.goal.met_by(band.share) else "is short of"
        text += f", which {verdict} the target of over {band.goal.bound}%"
    if too_low and too_low.goal:
        text += (
            f". It was {too_low.limits} {subject.unit.name} {too_low.text} of the time, "
            f"which misses the target of under {too_low.goal.bound}%"
        )
    return f"{text}."


def _timed(subject: Subject) -> bool:
    return subject.episodes.unanswered.is_empty()


def _missed(subject: Subject, bands: Sequence[Band]) -> str:
    """The bands that take more time than their targets allow, in a sentence, or nothing."""
    parts = [
        f"{band.limits} {subject.unit.name} {band.text} of the time "
        f"(target: under {band.goal.bound}%)"
        for band in bands
        if band.goal and band.is_missed
    ]
    return f"Glucose was {', and '.join(parts)}." if parts else ""


def _gain(subject: Subject, kind: str, bands: Sequence[Band]) -> str:
    """What meeting the target that is missed by most would save or, if none is, all of the time."""
    worn = float(subject.record.track("glucose").weights.sum()) / subject.weeks
    if missed := [(b.share - b.goal.bound, b.limits) for b in bands if b.goal and b.is_missed]:
        excess, limits = max(missed)
        time = f"{about(excess / 100 * worn)} {subject.a_week}"
        return f"Meeting the target would cut the time {limits} {subject.unit.name} by {time}."
    minutes = float(subject.episodes.table.filter(kind=kind)["minutes"].sum()) / subject.weeks
    return f"Up to {about(minutes).removeprefix('about ')} less time {kind} {subject.a_week}."


def _lows(subject: Subject, *bands: Band) -> Finding | None:
    """They lead if they take too much time, or go deep every month. Mild ones only describe."""
    lows, text = subject.episodes.table.filter(kind="low"), subject.unit.text
    if lows.is_empty():
        return None
    serious = lows.filter(level=2).height
    begins = pl.col("start").dt.hour().cast(pl.Int64) * 60 + pl.col("start").dt.minute()
    at_night = lows.filter((begins < 60 * NIGHT.stop) | (begins + pl.col("minutes") > DAY)).height
    said = f"The sensor showed {count(lows.height, 'low')} under {text(LOW)}"
    if at_night:
        said += f", {at_night} of them at night" if lows.height > 1 else ", at night"
    if serious:
        which = f"Of all these, {serious}" if lows.height > 1 else "It"
        said += f". {which} stayed under {text(VERY_LOW)} for 15 minutes or more"
    if lows["extended"].any():
        start, longest = lows.sort("minutes")["start", "minutes"].row(-1)
        said += f". The longest, on {day(start)}, lasted {duration(longest)}"
    if hours := worst_hours(subject.record, f"below_{LOW}"):
        said += f". Time low gathers from {hours.span}"
    if missed := _missed(subject, bands):
        weight = 90
    elif serious * WEEKS_A_MONTH >= subject.weeks:
        weight = 86
    else:
        weight = 71 if serious or lows.height >= 3 * subject.weeks else 50
    return Finding(sentences(missed, f"{said}."), weight, LOWS, _gain(subject, "low", bands))


def _highs(subject: Subject, *bands: Band) -> Finding | None:
    """How much and when. Twice a target is worth saying first, however short the record."""
    above, missed = bands[0], _missed(subject, bands)
    if not missed and (above.share < LEAST_HIGH or "high" not in subject.episodes.table["kind"]):
        return None
    text = missed or f"Glucose was {above.limits} {subject.unit.name} {above.text} of the time."
    twice = any(band.goal and band.share >= 2 * band.goal.bound for band in bands)
    if hours := worst_hours(subject.record, f"above_{subject.targets.high}"):
        text += (
            f" Highs gather from {hours.span}, when glucose is high {percent(hours.share)} of the "
            f"time, against {percent(hours.otherwise)} otherwise."
        )
    if (unmeasured := _minutes_above_limit(subject)) > EXTENDED:
        text += f" For {about(unmeasured)} in all, it was higher than the sensor can measure."
    weight = 87 if twice else 85 if missed else 72 if hours and above.share >= OFTEN_HIGH else 55
    return Finding(text, weight, HIGHS, _gain(subject, "high", bands))


def _minutes_above_limit(subject: Subject) -> float:
    record = subject.record
    flags = record.table.filter(signal="glucose")["flag"]
    return float(record.track("glucose").weights[flags.eq_missing("above_limit").to_numpy()].sum())


def _wear(subject: Subject) -> Finding | None:
    """Where the gaps are why there is too little data. They may hide more than is seen."""
    if subject.metrics["enough_data"] or (wear := subject.metrics["active_percent"]) >= ENOUGH_WEAR:
        return None
    return Finding(
        f"There are readings for only {percent(wear, ENOUGH_WEAR)} of the time, so highs and lows "
        "may have gone unseen.",
        84 if wear < ENOUGH_WEAR / 2 else 60,
        "Gaps in the readings",
        f"A typical picture, after {ENOUGH_DAYS} days with the sensor on nearly all the time.",
    )


def _drawn(subject: Subject, profile: Profile) -> Markup:
    table = profile.table.with_columns(percent=100 * pl.col("minute") / DAY, top=pl.max("p95"))
    hours = [AxisLabel(100 * hour / 24, f"{hour:02}:00") for hour in range(0, 24, 3)]
    return percentiles(subject, table, hours, _describe(profile), PROFILE_HEIGHT)


def _describe(profile: Profile) -> str:
    medians = profile.table.drop_nulls("p50").sort("p50").select("minute", "p50")
    lowest, highest = (
        f"{profile.unit.text(level)} at {minute // 60:02}:{minute % 60:02}"
        for minute, level in (medians.row(0), medians.row(-1))
    )
    return f"Glucose by time of day. The median runs from {lowest} to {highest}."
