from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest

from glycause import triage
from glycause.report.section import Missing
from glycause.report.sections import illness
from glycause.report.subject import Subject
from glycause.simulate import Event, simulate_person
from tests.records import record_of, rows, sensor_trace


@pytest.fixture(scope="module")
def record():
    return simulate_person(20, seed=2, events=[Event("infection", 16, 9)]).record.in_unit("mmol/L")


def test_an_alarm_that_is_still_on_is_an_urgent_finding(record):
    section = illness.build(Subject.of(record))
    (finding,) = section.findings
    assert finding.weight > 90
    assert "ketones" in finding.text
    assert "still going" in section.html


def test_somebody_on_injections_is_not_told_of_an_infusion_set():
    glucose = rows("glucose", [130] * 20 * 96 + [350] * 60 + [130] * 3 * 96, step=15)
    record = record_of(glucose, rows("long_acting", [20] * 23, step=1440))
    section = illness.build(Subject.of(record))
    assert "From Sun 22 Mar 2026 at" in section.html
    assert "infusion set" not in section.html


def test_a_stomach_bug_is_not_put_down_to_missed_insulin_here_or_in_the_clinic_list():
    well = simulate_person(24, seed=2, watch=False).record
    less = pl.col("signal").replace_strict(
        {"glucose": 0.85, "bolus": 0.4, "carbs": 0.4}, default=1.0
    )
    change = pl.when(pl.col("time") > datetime(2026, 1, 26)).then(less).otherwise(1)
    ill = replace(well, table=well.table.with_columns(pl.col("value") * change))
    section = illness.build(Subject.of(ill))
    [listed] = triage(ill).table["finding"]
    for told in (section.html, section.findings[0].text, listed):
        assert "Watch for lows" in told
        assert "missed insulin" not in told


def test_a_period_without_an_alarm_gives_no_finding_and_no_all_clear(record):
    section = illness.build(Subject.of(record, end="2026-01-18"))
    assert section.findings == ()
    assert "does not rule out illness" in section.html


def test_a_few_readings_say_what_is_missing():
    assert isinstance(illness.build(Subject.of(sensor_trace([100] * 3))), Missing)
