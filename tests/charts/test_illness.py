from glycause import chart, detect_illness
from glycause.analyses.illness.signs import SIGNS
from glycause.charts.style import as_svg
from glycause.simulate import simulate_person
from tests.records import record_of, rows


def test_every_daily_sign_that_can_raise_an_alarm_has_a_panel():
    alarms = detect_illness(simulate_person(12, seed=2).record)
    drawn = as_svg(chart(alarms))
    assert "bolus_size" in alarms.signs["sign"]
    assert all(s.label.capitalize() in drawn for s in SIGNS if s.name in alarms.signs["sign"])


def test_an_alarm_is_drawn_with_the_chosen_signs_and_no_others():
    glucose = rows("glucose", [130] * 20 * 96 + [350] * 60 + [130] * 3 * 96, step=15)
    alarms = detect_illness(record_of(glucose, rows("carbs", [50] * 70, step=480)))
    drawn = as_svg(chart(alarms, signs=["glucose"]))
    assert "Glucose, mg/dL" in drawn
    assert "Carbs, g" not in drawn
