"""What the trace, the log and the twin show of each low, before any verdict."""

from typing import NamedTuple, Self

import numpy as np

from glycause.analyses.excursions.automation import delivery_unknown
from glycause.analyses.excursions.events import Events
from glycause.analyses.excursions.terms import Terms
from glycause.analyses.lows.activity import Activity
from glycause.analyses.lows.artefacts import compression, has_other_reason, leaps, meter_verdicts
from glycause.analyses.lows.effects import Fall, last_meals, unsplit_doses
from glycause.analyses.lows.shape import Traces, traces_at
from glycause.arrays import Booleans, Floats
from glycause.record import Record
from glycause.timeline import Timeline
from glycause.timeline.activity import SIGNALS as EFFORT_SIGNALS
from glycause.twin import Twin


class Signs(NamedTuple):
    """A row per low."""

    traces: Traces
    pressed: Floats
    leap: Floats
    meter: Floats
    """From `compression`, `leaps` and `meter_verdicts`, where nothing speaks against them."""
    fed: Booleans
    unsplit: Booleans
    """Whether it is among `last_meals`, and among `unsplit_doses`."""
    pump_unknown: Booleans
    activity: Activity | None = None
    fall: Fall | None = None

    @classmethod
    def of_glucose(cls, person: Record, events: Events) -> Self:
        """With every log ignored."""
        never, onset = np.zeros(len(events.onset), bool), events.onset
        return cls(
            traces=traces_at(person.track("glucose"), onset),
            pressed=compression(person, events, use_logs=False),
            leap=leaps(person, onset),
            meter=np.full(len(onset), np.nan),
            fed=never,
            unsplit=never,
            pump_unknown=never,
        )

    @classmethod
    def of(cls, person: Record, events: Events, twin: Twin | None) -> Self:
        onset, lows = events.onset, np.arange(len(events.onset))
        confirmed, meter = meter_verdicts(person, events)
        watched = twin or person.signals.intersection(EFFORT_SIGNALS)
        timeline = twin.timeline if twin else Timeline(person)
        return cls(
            traces=traces_at(person.track("glucose"), onset),
            pressed=compression(person, events) * ~(has_other_reason(person, events) | confirmed),
            leap=np.where(confirmed, np.nan, leaps(person, onset)),
            meter=meter,
            fed=np.isin(lows, list(last_meals(person, onset))),
            unsplit=np.isin(lows, list(unsplit_doses(person, onset))),
            pump_unknown=delivery_unknown(person, onset),
            activity=Activity.of(timeline, onset) if watched else None,
            fall=Fall.of(Terms(twin, onset), events) if twin else None,
        )
