"""Noticing when a person's days stop looking like their usual ones, as they do in illness."""

from glycause.analyses.illness.detect import detect_illness
from glycause.analyses.illness.incremental import IllnessStep, advance
from glycause.analyses.illness.result import Alarms
from glycause.analyses.illness.rows import SIGNALS
from glycause.analyses.illness.signs import DEFAULT_FALSE_ALARMS
from glycause.analyses.illness.state import STATE_VERSION

__all__ = [
    "DEFAULT_FALSE_ALARMS",
    "SIGNALS",
    "STATE_VERSION",
    "Alarms",
    "IllnessStep",
    "advance",
    "detect_illness",
]
