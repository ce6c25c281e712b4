"""A stretch of time with every signal on it, as a small SVG.

A report holds hundreds of these, so they are written directly: each takes a millisecond, keeps
its text the same size at any width, and needs no chart engine.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from glycause.arrays import Floats
from glycause.record.track import DAY
from glycause.report.subject import Subject
from glycause.report.svg import LANE, AxisLabel, ReplayTrace, Shade, TimeAxis, svg

TOP, BOTTOM = 350.0, 30.0
"""mg/dL."""
GLUCOSE_HEIGHT, REPLAY_HEIGHT, LINE = 76, 170, 9
"""Pixels."""


class Notes(NamedTuple):
    """What the analyses add to the logs."""

    causes: Sequence[tuple[float, str]] = ()
    """Onsets and their causes. Where there is no room for all, the first are kept."""
    meals: Sequence[tuple[float, float]] = ()
    """The times and grams of food that was not logged."""


def strip(
    subject: Subject,
    start: float,
    end: float,
    description: str,
    shades: Sequence[Shade] = (),
    *,
    fitted: bool = False,
    replay: ReplayTrace | None = None,
    notes: Notes | None = None,
) -> Markup:
    """Draw from `start` to `end`. All times here are wall-clock minutes, as in `Track.clock`.

    Strips share one scale of glucose, unless the peak is over it or `fitted` lets this one fill
    its height.
    """
    axis, track, goal = TimeAxis(start, end), subject.history.track, subject.targets
    highest = track("glucose").value[axis.rows(track("glucose"))].max(initial=goal.high)
    top = highest + 20 if fitted else max(highest + 10, TOP)
    tall = REPLAY_HEIGHT if replay else GLUCOSE_HEIGHT
    if replay:
        top = max(highest + 80, replay.upper.max())

    def height(glucose: Floats) -> Floats:
        return np.asarray(np.interp(glucose, (BOTTOM, top), (tall, 0)))

    def logged(signal: str, style: str, form: str = "{}") -> list[AxisLabel]:
        entries, rows = track(signal), axis.rows(track(signal))
        return axis.amounts(zip(entries.clock[rows], entries.value[rows], strict=True), style, form)

    notes = notes or Notes()
    lanes = {
        "causes": axis.names(notes.causes),
        "found": axis.amounts(notes.meals, "found", "≈{}"),
        "carbs": logged("carbs", "carbs"),
        "insulin": logged("bolus", "insulin"),
        "long": logged("long_acting", "injected", "{} long"),
        "mixed": logged("premixed", "injected", "{} mixed"),
        "other": logged("other_insulin", "injected", "{} U"),
        "intravenous": logged("iv_bolus", "injected", "{} IV"),
    }
    lanes = {name: labels for name, labels in lanes.items() if labels}
    basal_at = tall + LANE * len(lanes) + 2
    basal = axis.columns(track("basal_rate"), basal_at + LANE - 2, 0, None)
    automatic = axis.ticks(track("auto_bolus"), basal_at)
    stopped = axis.stops(track("basal_rate"), track("auto_bolus"), basal_at + LANE - 3)
    body_at = basal_at + (LANE if basal or automatic or stopped else 0)
    activity = axis.columns(track("mets"), body_at + LANE, 1.5, 8) or axis.columns(
        track("steps"), body_at + LANE, 0, None
    )
    pulse = axis.line(
        track("heart_rate", without="uncertain_time"),
        lambda rate: body_at + LANE * (160 - rate.clip(40, 160)) / 120,
    )
    bottom = body_at + (LANE + 2 if activity or pulse else 0)
    spans = [
        *axis.spans(track("asleep"), "asleep"),
        *axis.spans(track("exercise"), "exercise"),
        *shades,
    ]
    every = 180 if end - start > 12 * 60 else 120
    hours = np.arange(np.ceil(start / every) * every, end, every)
    levels = [goal.high, goal.low]
    if height(np.array(goal.high)) - height(highest) >= LINE:
        levels.append(highest)
    return svg(
        description,
        glucose_height=tall,
        bottom=bottom,
        limits=[(round(float(height(np.array(x)))), subject.unit.number(x)) for x in levels],
        shades=[
            (axis.x(s.start), axis.x(s.end), s) for s in spans if s.end > start and s.start < end
        ],
        hours=[AxisLabel(axis.percent(hour), f"{hour % DAY // 60:02.0f}:00") for hour in hours],
        paths={
            "basal": basal,
            "automatic": automatic,
            "stopped": stopped,
            "activity": activity,
            "pulse": pulse,
            **(axis.replayed(replay, height) if replay else {}),
            "glucose": axis.line(track("glucose"), height),
            "fingerstick": axis.line(track("fingerstick"), height, bridge=-1),
        },
        lanes=lanes.values(),
    )
