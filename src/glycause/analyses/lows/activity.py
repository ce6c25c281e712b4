"""The exercise before each low, as a watch or a diary shows it."""

from typing import NamedTuple, Self

import numpy as np

from glycause.arrays import Booleans, Floats
from glycause.timeline import Timeline
from glycause.timeline.activity import EVERYDAY, MODERATE, WORKOUT_MINUTES
from glycause.timeline.entries import Entries
from glycause.timeline.insulin import usual_by_clock

LASTS, FRESH = 12 * 60, 3 * 60
"""Minutes for which activity bears on a low, and for which it does so directly."""
STRENUOUS = 2
"""MET hours of effort that can be named even if they are the person's habit."""
FEWEST_MINUTES = 20
WALK = 2500
"""Steps within `FRESH` that can lower glucose, at however easy a pace."""


class Activity(NamedTuple):
    """A row per low."""

    minutes: Floats
    usual_minutes: Floats
    until: Floats
    """Moderate or harder activity within `LASTS`, and the instant at which it ended."""
    effort: Floats
    fresh_effort: Floats
    fresh_minutes: Floats
    """MET hours within `LASTS`; the same within `FRESH`, and the minutes of activity in that."""
    fresh_steps: Floats
    watched: Booleans

    @classmethod
    def of(cls, timeline: Timeline, onset: Floats) -> Self:
        edges, step, worn = timeline.edges, timeline.step, ~np.isnan(timeline.effort)
        now, active = np.searchsorted(edges[:-1], onset), timeline.effort >= MODERATE - EVERYDAY

        def total(values: Floats | Booleans, minutes: int = LASTS) -> Floats:
            so_far = np.append(0.0, np.nancumsum(values) * step)
            return np.asarray(so_far[now] - so_far[np.searchsorted(edges[:-1], onset - minutes)])

        so_far = np.append(0, active.cumsum())
        return cls(
            minutes=total(active),
            usual_minutes=total(
                usual_by_clock(np.where(worn, active, np.nan), timeline.clock, step)
            ),
            until=np.minimum(edges[np.searchsorted(so_far, so_far[now])], onset),
            effort=total(timeline.effort) / 60,
            fresh_effort=total(timeline.effort, FRESH) / 60,
            fresh_minutes=total(active, FRESH),
            fresh_steps=Entries.of(timeline.person.track("steps"), 0.0).total(onset - FRESH, onset),
            watched=total(worn) > LASTS / 4,
        )

    @property
    def workout(self) -> Booleans:
        """Whether there was one just before."""
        return (self.fresh_effort >= STRENUOUS / 2) & (self.fresh_minutes >= WORKOUT_MINUTES)

    @property
    def notable(self) -> Booleans:
        unusual = (self.effort >= STRENUOUS) | (self.minutes > self.usual_minutes)
        return (
            self.workout | (self.fresh_steps >= WALK) | unusual & (self.minutes >= FEWEST_MINUTES)
        )
