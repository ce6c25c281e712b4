import re
from dataclasses import replace

import pytest

import glycause as gc
from glycause.analyses.lows import attribute_lows
from glycause.charts.style import as_svg
from glycause.report.section import Missing
from glycause.report.sections import lows
from glycause.report.subject import Subject
from glycause.simulate import simulate_person
from tests.diary import EVENTFUL, LATE_CORRECTION, NIGHT_DRIFT, diary
from tests.records import rows, sensor_trace


def test_every_low_can_be_marked():
    subject = Subject.of(simulate_person(60, seed=0).record)
    section, starts = lows.build(subject), subject.episodes.table.filter(kind="low")["start"]
    marks = re.findall(r'class="low-event" data-start="([^"]+)"', section.html)
    assert sorted(marks) == [start.isoformat() for start in starts]
    assert section.html.count('class="strip"') <= 2 * lows.TRACES < len(marks)
    marked = replace(subject, marks={starts[0]: "artefact"})
    assert "You marked this low" in lows.build(marked).html


def test_a_verdict_from_glucose_alone_is_hedged_and_drawn_on_the_trace():
    section = lows.build(Subject.of(diary(**NIGHT_DRIFT, without=["bolus", "basal_rate"])))
    assert "if you take insulin" in section.html
    assert '<rect class="attributed"' in section.html


def test_the_evidence_has_a_unit_and_confidence_is_in_words():
    html = lows.build(Subject.of(diary(**LATE_CORRECTION).in_unit("mmol/L"))).html
    assert re.search(r"with no meal logged, at [\d.]+ mmol/L", html)
    assert "% sure" not in html


def test_insulin_of_unstated_kind_is_drawn():
    record = diary(**NIGHT_DRIFT, extra=[rows("other_insulin", [3.5], at=EVENTFUL + 30)])
    assert ">3.5 U</text>" in lows.build(Subject.of(record)).html


def test_no_lows_give_no_section_and_sparse_readings_say_what_is_missing():
    assert lows.build(Subject.of(sensor_trace([100] * 50))) is None
    assert isinstance(lows.build(Subject.of(sensor_trace([100, 60, 100], step=240))), Missing)


def test_the_charts_show_causes_and_attributions():
    record = diary(**NIGHT_DRIFT)
    assert "Basal insulin (1)" in as_svg(gc.chart(gc.explain_lows(record)))
    assert "against" in as_svg(gc.chart(attribute_lows(record)))
    with pytest.raises(gc.InputError, match="no low starts"):
        gc.chart(attribute_lows(record), start="2020-01-01T00:00")
