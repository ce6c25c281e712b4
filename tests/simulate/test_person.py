import numpy as np
import pytest
from polars.testing import assert_frame_equal
from scipy.integrate import solve_ivp

import glycause as gc
from glycause.simulate import simulate_cohort, simulate_person
from glycause.simulate.hovorka import MG_DL, HovorkaBody, advance, fasting, plasma_glucose


def published_equations(_, y, basal):
    """Hovorka et al. 2004 for 70 kg, in the paper's own units."""
    q1, q2, s1, s2, insulin, x1, x2, x3, d1, d2 = y
    glucose = q1 / (0.16 * 70)
    uptake = 0.0097 * 70 * min(1, glucose / 4.5)
    renal = 0.003 * max(glucose - 9, 0) * 0.16 * 70
    return [
        -uptake - x1 * q1 + 0.066 * q2 - renal + d2 / 40 + 0.0161 * 70 * max(1 - x3, 0),
        x1 * q1 - (0.066 + x2) * q2,
        basal - s1 / 55,
        (s1 - s2) / 55,
        s2 / 55 / (0.12 * 70) - 0.138 * insulin,
        0.006 * (51.2e-4 * insulin - x1),
        0.06 * (8.2e-4 * insulin - x2),
        0.03 * (520e-4 * insulin - x3),
        -d1 / 40,
        (d1 - d2) / 40,
    ]


def test_a_meal_follows_the_published_equations():
    state, rate = fasting(HovorkaBody(), 110.0)
    start = [*(70 * state[:4]), *state[4:8], 0.8 * 60_000 / 180.156, 0]
    start[2] += 2000
    minutes = np.arange(0, 360, 5)
    exact = solve_ivp(
        published_equations, (0, 360), start, t_eval=minutes, args=(rate / 0.06,), rtol=1e-8
    )
    ours = []
    for minute in minutes:
        ours.append(plasma_glucose(state))
        now = float(minute == 0)
        advance(state, HovorkaBody(), rate / 12 + 2 * now, 60 * now, 0.0, 1.0, 1.0)
    # Ours spreads the bolus over five minutes, and steps a minute at a time.
    np.testing.assert_allclose(ours, exact.y[0] / (0.16 * 70) * MG_DL, rtol=0.03)


def test_the_same_seed_gives_the_same_person():
    first, again, other = (simulate_person(3, seed=seed).record.table for seed in (1, 1, 2))
    assert_frame_equal(first, again)
    assert not first.equals(other)


@pytest.mark.parametrize("therapy", ["injections", "pump", "automated"])
def test_simulated_rows_are_what_screening_would_keep(therapy):
    record = simulate_person(5, therapy=therapy).record
    screened = gc.Record.from_table(record.table.drop("instant"), record.people)
    assert_frame_equal(screened.table, record.table, check_row_order=False)


def test_a_replay_with_nothing_changed_is_what_happened():
    simulation = simulate_person(3)
    assert simulation.replay(301, 500) == pytest.approx(simulation.life.plasma[301:500])


@pytest.mark.parametrize(("name", "direction"), [("meal_bolus", 1), ("basal", 1), ("carbs", -1)])
def test_taking_an_input_away_moves_glucose_the_way_it_should(name, direction):
    simulation = simulate_person(3)
    replayed = simulation.replay(360, 560, **{name: np.zeros(3 * 288)})
    assert direction * (replayed - simulation.life.plasma[360:560]).mean() > 10


def test_a_virtual_cohort_looks_like_adults_with_type_1_diabetes():
    middle = gc.summarize(simulate_cohort(20, 28, watch=False)).table.median().row(0, named=True)
    assert 55 < middle["in_range"] < 85
    assert 1 < middle["below_70"] < 6
    assert 28 < middle["cv"] < 42
    assert 20 < middle["daily_insulin"] < 70
