"""A ward of children with newly diagnosed type 1 diabetes, run as Deja et al. 2015 describe.

Long-acting insulin is given at 22:00, and glucose is checked at 00:00, 03:00, 05:00 and 07:00.
The need for insulin falls as glucose toxicity wears off and the beta cells recover, by an amount
and at a pace that differ between children, and it wanders from day to day. All spreads are ours.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from glycause.arrays import Floats
from glycause.compiled import kernel
from glycause.errors import InputError
from glycause.record import Record
from glycause.record.signals import SENSOR_LIMITS
from glycause.simulate.cohort import FIRST_DAY
from glycause.simulate.hovorka import (
    INSULIN,
    INSULIN_VOLUME,
    MG_DL,
    SENSED,
    STEP,
    HovorkaBody,
    advance,
    fasting,
    plasma_glucose,
)
from glycause.simulate.person import TARGET, draw_person
from glycause.simulate.routine import PER_DAY, PER_HOUR

Controller = Callable[[Record], Mapping[str, float]]
"""From the ward's record until just before 22:00 to new doses. A child left out keeps theirs."""

MOST_NIGHTS, MOST_CHILD_NIGHTS = 90, 200_000

# A ward day runs from the injection at 22:00, and these are steps within it.
_CHECKS = np.array([2, 5, 7, 9]) * PER_HOUR
_MEALS = (np.array([9.5, 12.5, 15, 18, 20.5]) * PER_HOUR).astype(np.int64)
_GRAMS_PER_KG = np.array([1.1, 0.5, 1.4, 0.5, 1.1])
_RELEASE = np.interp(np.arange(2 * PER_DAY) / PER_HOUR, [0, 3, 8, 24, 27], [0, 1.05, 1.1, 0.9, 0])
_RELEASE /= _RELEASE.sum()
_FIRST_DOSE = np.datetime64(FIRST_DAY, "us") + np.timedelta64(22, "h")


@dataclass(frozen=True, eq=False)
class Ward:
    record: Record
    """What the ward's notes show."""
    truth: pl.DataFrame
    """A row per child and `night` (from 1): the `dose`, the `need` that would have held 120 mg/dL,
    and the `lowest` and `highest` plasma glucose from 00:00 to 07:00."""


class _Child(NamedTuple):
    body: HovorkaBody
    basal_rate: float
    carb_ratio: float
    correction_factor: float
    """As in `Doses`: what this body needs once settled, with no insulin of its own."""
    sensitivity: Floats
    secretion: Floats
    """The share of `basal_rate` that the child makes at 120 mg/dL. Both have a value per step."""
    carbs: Floats
    meal_bolus: Floats
    sensor_error: Floats
    meter_error: Floats
    chance: Floats


class _Stay(NamedTuple):
    """What has happened so far. All but the `state` have a value per step."""

    state: Floats
    released: Floats
    long_acting: Floats
    bolus: Floats
    rescue: Floats
    plasma: Floats
    sensed: Floats


def simulate_children(
    children: int = 100,
    nights: int = 14,
    *,
    seed: int = 0,
    controller: Controller | None = None,
    sensor: bool = True,
) -> Ward:
    """Admit children on one day, and follow them for some nights.

    Parameters
    ----------
    controller
        Sets the doses after the first. By default, doctors who react to last night's checks.
        A seed gives the same children, meals and measuring errors under every controller.
    sensor
        Whether the record has a sensor reading every 15 minutes, beside the four checks.

    Returns
    -------
    Ward
        Its `record` is what the notes show. Its `truth` has a row per child and night: the `dose`
        and the `need` in U, and the `lowest` and `highest` plasma glucose in mg/dL.
    """
    if not (1 <= nights <= MOST_NIGHTS and 1 <= children * nights <= MOST_CHILD_NIGHTS):
        raise InputError(
            f"a ward needs at least one child, and 1 to {MOST_NIGHTS} nights: "
            f"at most {MOST_CHILD_NIGHTS:,} for all children together."
        )
    names = [f"child-{seed}-{number:0{len(str(children))}}" for number in range(1, children + 1)]
    randoms = [np.random.default_rng((seed, index)) for index in range(children)]
    ward = [_draw_child(random, nights) for random in randoms]
    needs = np.array([_need(child) for child in ward])
    guesses = [random.lognormal(0, 0.25) for random in randoms]
    doses = np.maximum(np.rint(needs[:, 0] * guesses), 1)
    stays = [_admit(child, dose) for child, dose in zip(ward, doses, strict=True)]
    weights = [round(child.body.weight_kg, 1) for child in ward]
    people = pl.DataFrame({"person": names, "weight_kg": weights}).with_columns(
        unit=pl.lit("mg/dL"), diabetes=pl.lit("type1"), therapy=pl.lit("injections")
    )
    days = []
    for night in range(nights):
        first = night * PER_DAY
        for child, stay, dose in zip(ward, stays, doses, strict=True):
            stay.long_acting[first] = dose
            stay.released[first : first + len(_RELEASE)] += dose * _RELEASE
            _live_a_day(child, stay, first)
        days.append(_notes(people["person"], ward, stays, first, sensor))
        if controller is None:
            doses = np.array([_doctor(*each, first) for each in zip(randoms, stays, strict=True)])
        elif night < nights - 1:
            chosen = controller(Record.assemble(pl.concat(days), people))
            doses = np.array([chosen.get(n, dose) for n, dose in zip(names, doses, strict=True)])
    return Ward(Record.assemble(pl.concat(days), people), _truth(names, stays, needs))


def _draw_child(random: np.random.Generator, nights: int) -> _Child:
    """An adult's physiology per kg, in a smaller body that still makes some insulin."""
    adult = draw_person(random)
    weight = float(np.clip(random.lognormal(np.log(34), 0.35), 14, 75))
    smaller, steps = adult.body.weight_kg / weight, nights * PER_DAY
    days = np.arange(steps) / PER_DAY
    recovered = 1 - np.exp(-days / random.uniform(4, 12))
    settled = 1 - random.uniform(0, 0.25) * (1 - recovered)
    secretion = 0.15 + random.uniform(0, 0.3) * recovered
    daily = np.convolve(random.normal(0, 0.07, nights + 4), [1, 0.6, 0.3, 0.1], "valid")
    dawn = 1 - adult.dawn / 2 * np.cos((days - 8 / 24) * 2 * np.pi)
    sensitivity = settled * np.exp(np.interp(days, np.arange(nights + 1), daily)) * dawn

    shape, carb_ratio = (nights, len(_MEALS)), adult.ideal.carb_ratio * smaller
    meals = np.arange(nights)[:, None] * PER_DAY + _MEALS
    carbs, bolus = np.zeros(steps), np.zeros(steps)
    carbs[meals] = np.rint(weight * _GRAMS_PER_KG * random.lognormal(0, 0.15, shape))
    # The staff keep meal doses near the falling need, but cannot foresee its wandering.
    covered = (carbs / carb_ratio / settled * (1 - secretion / 2))[meals]
    bolus[meals] = covered * random.lognormal(0, 0.12, shape)
    hourly = random.normal(random.normal(1, 0.04), 0.04, nights * 24 + 1)
    return _Child(
        cast(HovorkaBody, adult.body)._replace(weight_kg=weight),
        adult.ideal.basal_rate / smaller,
        carb_ratio,
        adult.ideal.correction_factor * smaller,
        sensitivity,
        secretion,
        carbs,
        bolus,
        np.interp(days * 24, np.arange(len(hourly)), hourly),
        random.normal(1, 0.05, steps),
        random.random(steps),
    )


def _need(child: _Child) -> Floats:
    rate = child.basal_rate * (1 / child.sensitivity - child.secretion)
    return np.asarray(24 * rate.reshape(-1, PER_DAY).mean(axis=1))


def _admit(child: _Child, dose: float) -> _Stay:
    """Intravenous insulin has brought glucose to 150 mg/dL, and fades as the injection sets in."""
    steps = len(child.chance)
    body = child.body._replace(sensitivity=child.body.sensitivity * child.sensitivity[0])
    released = np.zeros(steps + PER_DAY)
    released[:PER_DAY] = dose * _RELEASE[PER_DAY:]
    return _Stay(fasting(body, 150.0)[0], released, *np.zeros((5, steps)))


@kernel
def _live_a_day(child: _Child, stay: _Stay, first: int) -> None:
    """Nurses correct highs before meals and over 200 mg/dL at night, and treat lows they find."""
    state, weight = stay.state, child.body.weight_kg
    for step in range(PER_DAY):
        now = first + step
        glucose = stay.plasma[now] = plasma_glucose(state)
        stay.sensed[now] = state[SENSED] * MG_DL
        measured = glucose * child.meter_error[now]
        checked = step == _CHECKS[0] or step == _CHECKS[1] or step == _CHECKS[2]
        main_meal = step == _MEALS[0] or step == _MEALS[2] or step == _MEALS[4]
        units = child.meal_bolus[now]
        if main_meal or (checked and step != _CHECKS[2] and measured > 200):
            units += 0.5 * (measured - TARGET) / child.correction_factor
        stay.bolus[now] = max(round(2 * units) / 2, 0.0)
        asleep = step < _CHECKS[3]
        notices = (0.1 if glucose < 54 else 0.0) if asleep else 0.2
        found = measured < 70 and (checked or step == _CHECKS[3] or child.chance[now] < notices)
        if found and stay.rescue[max(now - 4, 0) : now].sum() == 0:
            stay.rescue[now] = round(min(0.3 * weight, 15.0))
        own = child.secretion[now] * child.basal_rate * min(glucose / TARGET, 2.0)
        state[INSULIN] += own * STEP / 60 * 1000 / weight / INSULIN_VOLUME
        insulin, sugar = stay.bolus[now] + stay.released[now], stay.rescue[now]
        advance(state, child.body, insulin, child.carbs[now], sugar, 1.0, child.sensitivity[now])


def _doctor(random: np.random.Generator, stay: _Stay, first: int) -> float:
    """Usually cuts after a low and often raises after a high; sometimes acts on a hunch."""
    checks, dose = stay.plasma[first + _CHECKS], float(stay.long_acting[first])
    if checks.min() < 70:
        chances = (0.7, 0.3, 0.0)
    elif checks[-1] > 160:
        chances = (0.02, 0.58, 0.4)
    else:
        chances = (0.12, 0.8, 0.08)
    return max(dose + float(random.choice([-1, 0, 1], p=chances)) * max(round(dose / 10), 1), 1.0)


def _notes(
    names: pl.Series, ward: list[_Child], stays: list[_Stay], first: int, sensor: bool
) -> pl.DataFrame:
    """The rows of one day."""
    day, steps = slice(first, first + PER_DAY), np.arange(PER_DAY)
    pairs = list(zip(ward, stays, strict=True))
    sensed = [stay.sensed[day] * child.sensor_error[day] for child, stay in pairs]
    metered = [stay.plasma[day] * child.meter_error[day] for child, stay in pairs]
    signals = {
        "long_acting": np.array([stay.long_acting[day] for stay in stays]),
        "bolus": np.array([stay.bolus[day] for stay in stays]),
        "carbs": np.array([child.carbs[day] + stay.rescue[day] for child, stay in pairs]),
        "fingerstick": np.rint(metered) * np.isin(steps, _CHECKS),
        "glucose": np.rint(sensed).clip(*SENSOR_LIMITS) * (sensor & (steps % 3 == 0)),
    }
    frames = []
    for signal, values in signals.items():
        child, step = np.nonzero(values)
        time = _FIRST_DOSE + (first + step) * np.timedelta64(STEP, "m")
        columns = {"person": names.gather(child), "time": time, "value": values[child, step]}
        frames.append(pl.DataFrame(columns).with_columns(signal=pl.lit(signal)))
    return pl.concat(frames)


def _truth(names: list[str], stays: list[_Stay], needs: Floats) -> pl.DataFrame:
    plasma = np.reshape([stay.plasma for stay in stays], (-1, PER_DAY))
    asleep, nights = plasma[:, _CHECKS[0] : _CHECKS[-1] + 1], needs.shape[1]
    return pl.DataFrame(
        {
            "person": np.repeat(names, nights),
            "night": np.tile(np.arange(1, nights + 1), len(names)),
            "dose": np.ravel([stay.long_acting[::PER_DAY] for stay in stays]),
            "need": needs.ravel(),
            "lowest": asleep.min(axis=1),
            "highest": asleep.max(axis=1),
        }
    )
