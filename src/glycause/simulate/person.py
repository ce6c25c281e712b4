"""Who a virtual person is: their body, the doses that suit it, and how well they keep to them."""

from typing import NamedTuple

import numpy as np

from glycause.arrays import Floats
from glycause.compiled import kernel
from glycause.errors import check_choice
from glycause.simulate.bodies import BODIES, VirtualBody, advance, fasting
from glycause.simulate.chance import about
from glycause.simulate.habits import EAGER, KINDS, Controller, VirtualHabits, draw_habits
from glycause.simulate.hovorka import STEP

TARGET = 120.0
"""The glucose, in mg/dL, that doses aim for."""
THERAPIES = ("injections", "pump", "automated")


class Doses(NamedTuple):
    basal_rate: float
    """U/h."""
    carb_ratio: float
    """Grams that one unit covers."""
    correction_factor: float
    """mg/dL that one unit takes off."""


class Person(NamedTuple):
    body: VirtualBody
    therapy: str
    ideal: Doses
    """What their body needs."""
    prescribed: Doses
    """What they use."""
    habits: VirtualHabits
    dawn: float
    """The share by which insulin sensitivity dips at 06:00."""
    age: float
    resting_heart_rate: float
    controller: Controller
    """Used if the therapy is automated."""


def draw_person(
    random: np.random.Generator,
    therapy: str | None = None,
    body: str = "hovorka",
    habits: str = "tidy",
) -> Person:
    """An adult with type 1 diabetes. The spreads are our own choice."""
    if therapy is not None:
        check_choice("therapy", therapy, THERAPIES)
    check_choice("body", body, BODIES)
    check_choice("habits", habits, KINDS)
    own = BODIES[body].draw(random)
    if habits == "real":
        own = own._replace(insulin_peak=own.insulin_peak * np.exp(random.uniform(-0.45, 0.45)))
    ideal = ideal_doses(own)
    # In real logs, glucose falls overnight more often than it rises.
    basal, basal_spread = (1.08, 0.14) if habits == "real" else (0.94, 0.1)
    prescribed = Doses(
        about(random, basal * ideal.basal_rate, basal_spread),
        about(random, 1.12 * ideal.carb_ratio, 0.16),
        about(random, ideal.correction_factor, 0.2),
    )
    ways = draw_habits(random, habits)
    drawn = THERAPIES[random.integers(2)]
    dawn, age = random.uniform(0, 0.15), float(random.integers(18, 70))
    pulse = round(about(random, 62, 0.1))
    controller = EAGER if habits != "tidy" and random.random() < 0.5 else Controller()
    return Person(own, therapy or drawn, ideal, prescribed, ways, dawn, age, pulse, controller)


@kernel
def _after_five_hours(
    rest: Floats, rate: float, body: VirtualBody, bolus: float, carbs: float
) -> float:
    state = rest.copy()
    glucose, _ = advance(state, body, rate * STEP / 60 + bolus, carbs, 0.0, 1.0, 1.0)
    for _ in range(300 // STEP - 1):
        glucose, _ = advance(state, body, rate * STEP / 60, 0.0, 0.0, 1.0, 1.0)
    return glucose


@kernel
def _covering_bolus(rest: Floats, rate: float, body: VirtualBody, carbs: float) -> float:
    least, most = 0.0, carbs
    for _ in range(20):
        bolus = (least + most) / 2
        if _after_five_hours(rest, rate, body, bolus, carbs) > TARGET:
            least = bolus
        else:
            most = bolus
    return bolus


def ideal_doses(body: VirtualBody) -> Doses:
    """Doses found by trial on the model: each brings glucose to `TARGET` within five hours."""
    meal, (rest, rate) = 60.0, fasting(body, TARGET)
    bolus = _covering_bolus(rest, rate, body, meal)
    shortfall = 0.3 * bolus
    left_high = _after_five_hours(rest, rate, body, bolus - shortfall, meal) - TARGET
    return Doses(rate, meal / bolus, left_high / shortfall)
