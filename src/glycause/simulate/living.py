"""The closed loop: a virtual person reads the sensor, doses and treats lows; the body answers."""

from typing import NamedTuple

import numpy as np

from glycause.arrays import Floats
from glycause.compiled import kernel
from glycause.simulate.bodies import VirtualBody, advance, fasting
from glycause.simulate.habits import Controller, VirtualHabits
from glycause.simulate.hovorka import STEP
from glycause.simulate.person import TARGET, Doses, Person
from glycause.simulate.routine import PER_HOUR, Routine


class BodyInputs(NamedTuple):
    """All that reaches the body, with a value per five minutes. Insulin is in units per step."""

    meal_bolus: Floats
    correction: Floats
    auto_bolus: Floats
    basal: Floats
    carbs: Floats
    rescue_carbs: Floats
    mets: Floats
    sensitivity: Floats
    arriving: Floats


class Life(NamedTuple):
    inputs: BodyInputs
    ideal_correction: Floats
    """What each correction would have been with the true glucose, factor and insulin on board."""
    ideal_top_up: Floats
    """The same for the part of each meal bolus that corrects."""
    plasma: Floats
    sensor: Floats
    """mg/dL at the start of each step."""
    hourly_states: Floats


def live(random: np.random.Generator, person: Person, routine: Routine, error: Floats) -> Life:
    """Run a routine. `error` scales each reading of the sensor."""
    state, _ = fasting(person.body, TARGET)
    who = (person.body, person.ideal, person.prescribed, person.habits, person.controller)
    dose_step = 0.5 if person.therapy == "injections" else 0.05
    chance, automated = random.random(len(error)), person.therapy == "automated"
    return _live(state, *who, routine, error, chance, dose_step, automated)


@kernel
def _live(
    state: Floats,
    body: VirtualBody,
    ideal: Doses,
    doses: Doses,
    habits: VirtualHabits,
    pump: Controller,
    routine: Routine,
    sensor_error: Floats,
    chance: Floats,
    dose_step: float,
    automated: bool,
) -> Life:
    """`chance` is uniform on 0 to 1. Whoever acts on it overdoes things if it is very small."""
    steps = len(chance)
    meal, correction, automatic = np.zeros(steps), np.zeros(steps), np.zeros(steps)
    rescue, right, top_up = np.zeros(steps), np.zeros(steps), np.zeros(steps)
    basal = routine.basal.copy()
    plasma, sensor, hourly = (
        np.empty(steps),
        np.empty(steps),
        np.empty((steps // PER_HOUR, len(state))),
    )
    inputs = BodyInputs(
        meal,
        correction,
        automatic,
        basal,
        routine.eaten,
        rescue,
        routine.mets,
        routine.sensitivity,
        routine.arriving,
    )
    glucose = sensed = TARGET
    fresh = acting = 0.0
    last_bolus = last_rescue = last_automatic = -1000
    for now in range(steps):
        if now % PER_HOUR == 0:
            for index in range(len(state)):
                hourly[now // PER_HOUR, index] = state[index]
        plasma[now] = glucose
        seen = sensor[now] = sensed * sensor_error[now]
        asleep, on_board = routine.asleep[now] > 0, fresh + acting
        corrects = habits.correcting_chance * (3 / 35 if asleep else 1.0)

        if routine.bolused_for[now] > 0:
            units = routine.bolused_for[now] / doses.carb_ratio
            units += _correction(seen, doses.correction_factor, on_board)
            meal[now], last_bolus = round(units / dose_step) * dose_step, now
            top_up[now] = _correction(plasma[now], ideal.correction_factor, on_board)
        elif (
            seen > habits.corrects_above
            and (now - last_bolus) * STEP > habits.corrects_after
            and chance[now] < corrects
        ):
            heeded = habits.heeds_active_insulin * on_board
            units = _correction(seen, doses.correction_factor, heeded)
            units *= 2.0 if chance[now] < corrects * habits.rage_boluses else 1.0
            correction[now], last_bolus = round(units / dose_step) * dose_step, now
            if correction[now] > 0:
                right[now] = _correction(plasma[now], ideal.correction_factor, on_board)

        notices = (0.15 if plasma[now] < 54 else 0.02) if asleep else 0.2
        if glucose < habits.treats_below and now - last_rescue > 4 and chance[now] < notices:
            helpings = 2.5 if chance[now] < notices * habits.over_treats else 1.0
            rescue[now], last_rescue = helpings * habits.treatment, now
        expected = 2 * glucose - plasma[max(now - 6, 0)]
        wary = not asleep and now - last_rescue > PER_HOUR and expected < habits.wary_below
        if wary and chance[now] < notices / 2:
            rescue[now], last_rescue = habits.treatment, now

        if automated and now >= 3:
            expected = seen + pump.looks_ahead / 15 * (seen - sensor[now - 3])
            share = min(max((expected - pump.stops_at) / 45, 0.0), pump.most_basal)
            basal[now] *= round(20 * share) / 20
            waited = (now - max(last_automatic, last_bolus)) * STEP
            if expected > pump.corrects_above and waited >= pump.corrects_every:
                heeded = pump.heeds_active_insulin * on_board
                units = pump.correction_share * _correction(
                    expected, doses.correction_factor, heeded
                )
                automatic[now], last_automatic = round(units / dose_step) * dose_step, now

        bolus = meal[now] + correction[now] + automatic[now]
        acting += (fresh - acting) * (STEP / 60)
        fresh = max(fresh * (1 - STEP / 60), 1e-30) + bolus
        insulin = (bolus + basal[now]) * routine.arriving[now]
        glucose, sensed = advance(
            state,
            body,
            insulin,
            routine.eaten[now],
            rescue[now],
            routine.mets[now],
            routine.sensitivity[now],
        )
    return Life(inputs, right, top_up, plasma, sensor, hourly)


@kernel
def _correction(glucose: float, factor: float, on_board: float) -> float:
    return max((glucose - TARGET) / factor - on_board, 0.0)


@kernel
def run_open_loop(state: Floats, glucose: float, body: VirtualBody, inputs: BodyInputs) -> Floats:
    """Plasma glucose in mg/dL at the start of each step, with nobody reacting to it."""
    plasma = np.empty(len(inputs.basal))
    for now in range(len(plasma)):
        plasma[now] = glucose
        bolus = inputs.meal_bolus[now] + inputs.correction[now] + inputs.auto_bolus[now]
        insulin = (bolus + inputs.basal[now]) * inputs.arriving[now]
        carbs, sugar = inputs.carbs[now], inputs.rescue_carbs[now]
        mets, sensitivity = inputs.mets[now], inputs.sensitivity[now]
        glucose, _ = advance(state, body, insulin, carbs, sugar, mets, sensitivity)
    return plasma
