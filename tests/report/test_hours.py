from types import SimpleNamespace

import polars as pl
import pytest

from glycause.analyses.burden import burdens
from glycause.report.sections import hours
from tests.records import START


@pytest.mark.parametrize("cause", ["small_bolus", "missed_bolus"])
def test_more_meal_insulin_promises_no_gain_to_somebody_whose_meal_doses_bring_lows(cause):
    high = {"start": START, "cause": cause, "basis": "logs", "confidence": 0.9}
    [bar] = burdens("high", pl.DataFrame([high | {"minutes": 120, "minutes_saved": 60}] * 5), 1)
    subject = SimpleNamespace(weeks=1, a_week="a week")
    assert "replay" in hours._of_highs(subject, bar, both_ways=False).gain
    assert "bring lows" in hours._of_highs(subject, bar, both_ways=True).gain
