from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from glycause import advise_basal
from glycause.analyses.basal import refusals, rules
from tests.analyses.basal.stays import CLIMBING, LOW, NORMAL, VERY_LOW, advised, stay, ward

ROOMY, NEAR, FALLING = (170, 160, 150, 160), (120, 95, 76, 100), (260, 190, 130, 85)


def rule(nights, **options):
    found = advised([20] * len(nights), nights, **options)
    return found["advice"], found["rule"]


@pytest.mark.parametrize("sensor", [False, True])
@pytest.mark.parametrize(
    ("night", "units", "expected"),
    [
        ((100, 35, 50, 90), 0.5, "lower"),
        ((110, 45, 60, 90), 1, "lower"),
        ((260, 50, 70, 90), 1, "lower"),
        ((130, 64, 80, 90), 0.5, "lower"),
        ((260, 50, 70, 90), 4, "keep"),
        ((130, 64, 80, 90), 2.5, "keep"),
    ],
)
def test_a_correction_explains_a_low_only_if_it_was_large_enough(night, units, expected, sensor):
    assert (
        rule([NORMAL] * 4 + [night], extra=[(4, -1, "bolus", units)], sensor=sensor)[0] == expected
    )


AT_MIDNIGHT, HOLDING = (45, 110, 150, 170), (150, 140, 140, 140)


@pytest.mark.parametrize("sensor", [False, True])
@pytest.mark.parametrize(
    ("others", "low", "supper", "expected"),
    [
        ([CLIMBING] * 13, AT_MIDNIGHT, 7, "no answer"),
        ([HOLDING] * 13, AT_MIDNIGHT, 7, "no answer"),
        ([LOW] + [HOLDING] * 12, AT_MIDNIGHT, 7, "no answer"),
        ([CLIMBING] * 13, AT_MIDNIGHT, 0, "lower"),
        ([CLIMBING] * 13, AT_MIDNIGHT, 0.5, "lower"),
        ([CLIMBING] * 13, (120, 110, 45, 170), 7, "lower"),
        ([CLIMBING] * 13, (45, 50, 50, 170), 7, "lower"),
        ([CLIMBING] * 5, AT_MIDNIGHT, 7, "lower"),
        ([NORMAL] * 13, AT_MIDNIGHT, 7, "lower"),
        ([(150, 85, 120, 170)] * 13, AT_MIDNIGHT, 7, "lower"),
        ([(180, 175, 160, 145)] * 13, AT_MIDNIGHT, 7, "lower"),
        ([LOW] * 2 + [HOLDING] * 11, AT_MIDNIGHT, 7, "lower"),
        ([VERY_LOW] + [HOLDING] * 12, AT_MIDNIGHT, 7, "lower"),
    ],
)
def test_lows_on_boluses_among_nights_that_hold_up_leave_the_dose_open(
    others, low, supper, expected, sensor
):
    dosed = [(len(others), -2, "bolus", supper), (len(others), -2, "carbs", 60)]
    found = advised([20] * (len(others) + 1), [*others, low], extra=dosed, sensor=sensor)
    assert found["advice"] == expected
    assert "fell to 45" in found["reason"]


def test_a_low_that_outlasts_its_bolus_does_not_lower_the_dose_of_nights_that_are_all_high():
    nights, bolus = [(240, 245, 230, 215)] * 13 + [(45, 50, 50, 170)], [(13, -3, "bolus", 7)]
    assert rule(nights, extra=bolus, sensor=True) == ("no answer", "lows_on_boluses")
    assert rule(nights, sensor=True) == ("lower", "severe_low")


@pytest.mark.parametrize(("before", "expected"), [(240, "no answer"), (110, "lower")])
def test_a_plunge_by_day_is_not_laid_to_long_acting_insulin(before, expected):
    day = [(12, 8, "bolus", 5), (12, 15, "fingerstick", before), (12, 16, "fingerstick", 41)]
    assert rule([HOLDING] * 14, extra=day)[0] == expected


def test_the_same_correction_is_large_for_a_child_and_small_for_a_heavy_adult():
    nights, bolus = [NORMAL] * 3 + [(200, 60, 80, 90)], [(3, 0, "bolus", 1)]
    assert advised([6] * 4, nights, extra=bolus, facts={"weight_kg": 20})["advice"] == "keep"
    assert advised([6] * 4, nights, extra=bolus, facts={"weight_kg": 95})["advice"] == "lower"


@pytest.mark.parametrize(("lowest", "expected"), [(62, "keep"), (45, "lower")])
def test_a_late_meals_bolus_explains_a_mild_low_but_no_severe_one(lowest, expected):
    supper = [(3, -2, "bolus", 7), (3, -2, "carbs", 60)]
    assert rule([NORMAL] * 3 + [(lowest, 110, 120, 120)], extra=supper)[0] == expected


@pytest.mark.parametrize("sensor", [False, True])
@pytest.mark.parametrize(
    ("nights", "units", "expected"),
    [
        ([FALLING] * 3, 0, "lower"),
        ([FALLING] * 20, 0.5, "lower"),
        ([(180, 150, 125, 105)] * 5, 0, "lower"),
        ([(320, 250, 200, 150)] * 5, 0, "lower"),
        ([FALLING] * 5, 4, "keep"),
        ([(150, 140, 130, 120)] * 5, 0, "keep"),
        ([NORMAL] * 5 + [FALLING] * 2, 0, "keep"),
    ],
)
def test_a_large_fall_every_night_is_too_much_unless_boluses_made_it(
    nights, units, expected, sensor
):
    boluses = [(day, -0.5, "bolus", units) for day in range(len(nights))]
    assert rule(nights, extra=boluses, sensor=sensor)[0] == expected


@pytest.mark.parametrize(
    ("nights", "expected"),
    [
        ([ROOMY] * 3 + [LOW], ("lower", "low_night")),
        ([ROOMY] * 30 + [LOW], ("keep", "single_low")),
        ([ROOMY] * 30 + [NEAR], ("keep", "no_pattern")),
        ([ROOMY] * 30 + [VERY_LOW], ("lower", "severe_low")),
        ([ROOMY] * 30 + [LOW, ROOMY, LOW], ("lower", "repeated_lows")),
        ([ROOMY] * 20 + [ROOMY, ROOMY, ROOMY, LOW] * 3, ("lower", "frequent_low_nights")),
        ([NORMAL, NEAR] * 15, ("lower", "nearly_low")),
        ([ROOMY] * 30 + [VERY_LOW] + [ROOMY] * 9, ("lower", "severe_low")),
        ([ROOMY] * 30 + [VERY_LOW] + [ROOMY] * 10, ("keep", "no_pattern")),
        ([NORMAL, LOW] + [CLIMBING] * 5, ("keep", "recent_low")),
        ([NORMAL] * 30 + [CLIMBING] * 3, ("keep", "no_pattern")),
        ([NORMAL] * 30 + [CLIMBING] * 4, ("raise", "nightly_climb")),
        ([CLIMBING] * 30 + [NORMAL], ("raise", "nightly_climb")),
        ([CLIMBING] * 30 + [NORMAL] * 3, ("keep", "no_pattern")),
    ],
)
def test_a_longer_record_tells_a_pattern_from_chance(nights, expected):
    assert rule(nights) == expected


@pytest.mark.parametrize(("bolus_hour", "expected"), [(8, "lower"), (14, "keep"), (None, "keep")])
def test_a_severe_low_by_day_is_named_and_lowers_if_no_bolus_was_acting(bolus_hour, expected):
    bolus = [(3, bolus_hour, "bolus", 5)] if bolus_hour else []
    found = advised([20] * 5, [CLIMBING] * 5, extra=[(3, 16, "fingerstick", 41), *bolus])
    assert found["advice"] == expected
    assert "41 mg/dL at 16:00" in found["reason"]


def test_five_minutes_of_a_low_sensor_reading_are_named_but_change_nothing():
    trace = [(20, step / 12, "glucose", 48 if step == 40 else 150) for step in range(85)]
    found = advised([20] * 21, [ROOMY] * 20, extra=trace)
    assert found["advice"] == "keep"
    assert "48 mg/dL at 03:20" in found["reason"]


def mornings(nights, first=3):
    """The advice on each morning of a stay on 20 U."""
    stays = (stay([20] * n, nights[:n], person=f"{n:03}") for n in range(first, len(nights) + 1))
    return advise_basal(ward(*stays)).table["advice"].to_list()


@pytest.mark.parametrize(("level", "drift"), [(110, 0), (150, -20), (150, 25), (190, 0)])
def test_on_an_unchanged_dose_advice_is_steady_and_every_severe_low_lowers(level, drift):
    random, changes, pairs = np.random.default_rng(level + drift), 0, 0
    for _ in range(4):
        steps = random.normal(drift / 3 / level, 0.13, (60, 4)).cumsum(axis=1)
        nights = np.rint(level * np.exp(steps + random.normal(0, 0.15, (60, 1)))).clip(40, 290)
        nights[random.integers(20, 60), 1] = 45
        said = mornings([tuple(night) for night in nights.tolist()])
        assert {said[at] for at in np.flatnonzero(nights[2:].min(axis=1) < 54)} == {"lower"}
        answers = [each for each in said if each != "no answer"]
        changes += sum(one != other for one, other in pairwise(answers))
        pairs += len(answers) - 1
    assert changes <= pairs / 10


def test_a_low_put_into_any_night_never_gives_more_insulin():
    random, kinds = np.random.default_rng(0), [CLIMBING, NORMAL, ROOMY, NEAR, FALLING, LOW]
    stays = []
    for number in range(200):
        chosen = random.choice(len(kinds), random.integers(3, 30), p=random.dirichlet([0.3] * 6))
        nights = [kinds[kind] for kind in chosen]
        low = [(int(random.integers(len(nights))), 2, "fingerstick", random.choice([45.0, 62.0]))]
        stays += [
            stay([20] * len(nights), nights, person=f"{number:03}{name}", extra=extra)
            for name, extra in (("a", []), ("b", low))
        ]
    doses = advise_basal(ward(*stays)).table["dose"].to_numpy().reshape(-1, 2)
    assert (doses[:, 1] < doses[:, 0]).sum() > 20
    assert not (doses[:, 1] > doses[:, 0]).any()


def test_the_manual_lists_every_rule():
    manual = (Path(__file__).parents[3] / "docs" / "basal.md").read_text(encoding="utf-8")
    lists = (
        *(refusals.URGENT, refusals.OBSTACLES, refusals.DOUBTS, rules.SEVERE, rules.TOO_MUCH),
        *(
            [rules.lows_on_boluses, rules.nightly_climb],
            rules.BARS,
            rules.GAPS,
            rules.REASONS_TO_KEEP,
        ),
    )
    assert not [each for found in lists for each in found if f"`{each.__name__}`" not in manual]


def test_one_mild_low_in_a_fortnights_export_does_not_cut_the_dose():
    assert rule([NORMAL] * 4 + [LOW] + [NORMAL] * 2) == ("lower", "low_night")
    assert rule([NORMAL] * 4 + [LOW] + [NORMAL] * 8)[0] == "keep"
    assert rule([NORMAL] * 4 + [VERY_LOW] + [NORMAL] * 8) == ("lower", "severe_low")
