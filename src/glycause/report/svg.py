"""The parts of a small SVG of time against glucose: its paths, its labels and its frame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from glycause.arrays import Floats, Integers
from glycause.record import Track
from glycause.record.track import DAY, LONGEST_BRIDGE
from glycause.report.html import render

ACROSS = 1440
"""Paths are drawn this wide, and stretched to the page."""
LANE = 15
"""The pixels of a row under the glucose."""
LETTER = {"wide": 1.0, "narrow": 1.9}
"""Percent of a strip that a character of a label takes: on a page, and on a phone."""


class Shade(NamedTuple):
    """A highlighted span. `style` is a class in the stylesheet."""

    start: float
    end: float
    style: str = "low"
    opacity: float = 1.0


class AxisLabel(NamedTuple):
    percent: float
    text: str
    style: str = ""


class ReplayTrace(NamedTuple):
    """Glucose as it would have been, with its interval."""

    clock: Floats
    glucose: Floats
    lower: Floats
    upper: Floats


def svg(
    description: str,
    *,
    glucose_height: int,
    bottom: int,
    limits: Sequence[tuple[int, str]],
    hours: Sequence[AxisLabel],
    paths: Mapping[str, str],
    lanes: Iterable[Sequence[AxisLabel]],
    shades: Sequence[tuple[int, int, Shade]] = (),
) -> Markup:
    """Heights are pixels from the top. The first two `limits` are those of the target range."""
    return render(
        "strip.html",
        across=ACROSS,
        lane=LANE,
        description=description,
        glucose_height=glucose_height,
        bottom=bottom,
        limits=limits,
        hours=hours,
        paths=paths,
        lanes=lanes,
        shades=shades,
    )


class TimeAxis(NamedTuple):
    """Places signals across a strip. Its ends are wall-clock minutes."""

    start: float
    end: float

    def x(self, clock: float) -> int:
        return round(self.percent(clock) * ACROSS / 100)

    def percent(self, clock: float) -> float:
        return round(
            float(min(max(100 * (clock - self.start) / (self.end - self.start), 0), 100)), 2
        )

    def rows(self, track: Track, margin: float = 0) -> Integers:
        return np.flatnonzero(
            (track.clock >= self.start - margin) & (track.clock < self.end + margin)
        )

    def xs(self, clock: Floats) -> list[int]:
        return list(
            np.rint((clock - self.start) * ACROSS / (self.end - self.start)).astype(int).tolist()
        )

    def line(
        self, track: Track, height: Callable[[Floats], Floats], bridge: float = LONGEST_BRIDGE
    ) -> str:
        """A path through the readings, broken at gaps and where the clock went back."""
        rows = self.rows(track, max(bridge, 0))
        if not len(rows):
            return ""
        apart = np.diff(track.clock[rows], prepend=-np.inf)
        forms = np.where((apart > bridge) | (apart < 0), "M%d %.1fh0", "L%d %.1f")
        points = np.column_stack([self.xs(track.clock[rows]), height(track.value[rows])])
        return "".join(forms.tolist()) % tuple(points.ravel().tolist())

    def replayed(self, replay: ReplayTrace, height: Callable[[Floats], Floats]) -> dict[str, str]:
        """The paths of a replay's interval and of its trace, broken as `line` is."""

        def through(rows: Integers, glucose: Floats) -> str:
            points = zip(self.xs(replay.clock[rows]), height(glucose[rows]), strict=True)
            return " ".join(f"{x} {y:.1f}" for x, y in points)

        apart = np.diff(replay.clock)
        breaks = np.flatnonzero((apart > LONGEST_BRIDGE) | (apart < 0)) + 1
        runs = np.split(np.arange(len(replay.clock)), breaks)
        return {
            "interval": "".join(
                f"M{through(run, replay.lower)} {through(run[::-1], replay.upper)}Z" for run in runs
            ),
            "replay": "".join(f"M{through(run, replay.glucose)}" for run in runs),
        }

    def ticks(self, track: Track, top: int) -> str:
        return "".join(f"M{x} {top}v5" for x in self.xs(track.clock[self.rows(track)]))

    def columns(self, track: Track, floor: int, least: float, most: float | None) -> str:
        """Rates or levels as bars over the time that each lasts, up to `most` or the highest."""
        rows = self.rows(track, DAY)
        if not len(rows):
            return ""
        starts = track.clock[rows]
        ends = starts + (track.ends - track.instant)[rows]
        full = max((most or np.nanmax(track.value)) - least, 1e-9)
        heights = ((LANE - 2) * ((track.value[rows] - least) / full).clip(0, 1)).round(1)
        shown = (ends > self.start) & (starts < self.end) & (heights > 0)
        bars = zip(
            self.xs(starts[shown]), self.xs(ends[shown]), heights[shown].tolist(), strict=True
        )
        return "".join(f"M{a} {floor}v-{height}H{b}V{floor}" for a, b, height in bars)

    def spans(self, track: Track, style: str) -> list[Shade]:
        rows = self.rows(track, DAY)
        rows = rows[~(track.value[rows] < 0.5)]
        ends = track.clock[rows] + (track.ends - track.instant)[rows]
        return [Shade(a, b, style) for a, b in zip(track.clock[rows], ends, strict=True)]

    def stops(self, basal: Track, automatic: Track, y: int) -> str:
        """Where a pump gave no basal insulin, and no automatic boluses in its place."""
        rows = self.rows(basal, DAY)
        rows = rows[basal.value[rows] == 0]
        began, ended = basal.instant[rows], basal.ends[rows]
        before, after = automatic.instant.searchsorted([began, ended])
        rows, minutes = rows[before == after], (ended - began)[before == after]
        starts = basal.clock[rows]
        spans = ((self.x(a), self.x(b)) for a, b in zip(starts, starts + minutes, strict=True))
        return "".join(f"M{a} {y}H{b}" for a, b in spans if b > a)

    def names(self, named: Iterable[tuple[float, str]]) -> list[AxisLabel]:
        """Each starts at its time, unless it would run off the strip or into an earlier one."""
        inside = [(self.percent(at), text) for at, text in named if self.start <= at < self.end]
        labels = []
        for width, letter in LETTER.items():
            taken: list[tuple[float, float]] = []
            for at, text in inside:
                room = 0.8 * letter * (len(text) + 1)
                left = min(at, 100 - room)
                if all(left >= b or left + room <= a for a, b in taken):
                    taken.append((left, left + room))
                    labels.append(AxisLabel(round(left, 2), text, f"cause {width}"))
        return labels

    def amounts(
        self, entries: Iterable[tuple[float, float]], style: str, form: str
    ) -> list[AxisLabel]:
        """A label for each entry. Entries too close to be read apart are added up.

        Where a phone has less room than that takes, it gets labels of its own.
        """

        inside = [(self.percent(at), size) for at, size in entries if self.start <= at < self.end]

        def text(amount: float) -> str:
            number = f"{round(amount, 0 if style in ('carbs', 'found') else 1):g}"
            return form.format("?" if np.isnan(amount) else number)

        def grouped(letter: float) -> list[AxisLabel]:
            groups: list[tuple[float, float]] = []
            for place, size in inside:
                at, total = place, size
                while groups and at - groups[-1][0] < letter * (
                    len(text(total) + text(groups[-1][1])) / 2 + 0.5
                ):
                    at, earlier = groups.pop()
                    total += earlier
                if total != 0:
                    groups.append((at, total))
            return [AxisLabel(at, text(total), style) for at, total in groups]

        sets = {width: grouped(letter) for width, letter in LETTER.items()}
        shared = [label for label in sets["wide"] if label in sets["narrow"]]
        return shared + [
            label._replace(style=f"{style} {width}")
            for width, labels in sets.items()
            for label in labels
            if label not in shared
        ]
