"""The twin against virtual people whose truth is known, and against real people's own records.

With `virtual`, `test` or `real` as arguments, only those parts run. `test` is the body that
nothing is tuned on, so leave it out while changing the twin.
"""

import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl

import glycause as gc
from benchmarks.harness import print_table, public_data
from benchmarks.twin_prediction import meal_errors
from glycause.record.signals import SETTING_SIGNALS
from glycause.record.track import as_minutes, as_times
from glycause.simulate import minimal, simulate_person
from glycause.simulate.person import THERAPIES
from glycause.timeline.action import insulin_acted
from glycause.timeline.meals import WITH_MEAL
from glycause.twin import Twin, twins_of

PEOPLE, DAYS, BOLUSES = 30, 28, 10
DATA_SETS = {"AZT1D": "azt1d", "T1D-UOM": "t1d-uom", "HUPA-UCM": "hupa-ucm"}
SETTINGS = ("sensitivity", "carb_ratio", "basal_need")
EXTREMES = {
    "minimal, hardly restoring": {"restoring": 0.0003, "proportional": 0.0},
    "minimal, insulin peaks at 3 h": {"insulin_peak": 180.0},
}
LATER = np.arange(12, 60)
"""Steps of five minutes: hours 1 to 5."""


def bolus_effects(simulation, twin):
    """For some boluses made 30% larger or smaller: the truth, the twin's band, and the rule."""
    record, given = simulation.record, simulation.life.inputs.meal_bolus
    start = twin.timeline.starts[0]
    logged = record.track("bolus")
    steps = np.rint((logged.instant - start) / 5).astype(int)
    steps = steps[(given[steps] >= 1) & (steps > 288) & (steps < len(given) - 288)]
    for number, step in enumerate(steps[:: max(len(steps) // BOLUSES, 1)]):
        factor, when = (1.3, 0.7)[number % 2], as_times(np.array(start + 5.0 * step)).item()
        changed = np.where(np.arange(len(given)) == step, factor, 1) * given
        truth = simulation.replay(step, step + 60, meal_bolus=changed)
        truth = (truth - simulation.life.plasma[step : step + 60])[LATER].mean()
        table = gc.what_if(
            record, gc.change_doses(record, bolus=factor, start=when, end=when)
        ).table
        rows = table.filter(np.isin(as_minutes(table["time"]), start + 5.0 * (step + LATER)))
        if rows.height == len(LATER):
            rule = 1700 / twin.seen.daily_units * insulin_acted(5.0 * LATER).mean()
            estimate = rows.select("change", "lower", "upper").mean().row(0)
            yield truth, *estimate, (1 - factor) * given[step] * rule


def failed_sets(simulation, spells):
    """True failures, those that were found, spells, and those that were true."""
    failed = simulation.routine.arriving < 0.5
    claimed = np.zeros_like(failed)
    spans = [(simulation.step_at(row["start"]), row["minutes"] // 5) for row in spells.to_dicts()]
    for first, steps in spans:
        claimed[first : first + steps] = True
    edges = np.flatnonzero(np.diff(failed, prepend=False, append=False)).reshape(-1, 2)
    true = sum(failed[first : first + steps].any() for first, steps in spans)
    return len(edges), sum(claimed[a:b].any() for a, b in edges), len(spans), true


def virtual_person(body, index):
    options = {"seed": (16, index), "therapy": THERAPIES[index % 3], "habits": "real"}
    if body not in EXTREMES:
        return simulate_person(DAYS, body=body, **options)
    draw = minimal.draw
    with patch.object(minimal, "draw", lambda random: draw(random)._replace(**EXTREMES[body])):
        return simulate_person(DAYS, body="minimal", **options)


def virtual(bodies):
    effects, settings = [], []
    for body in bodies:
        trials, ratios, inside, sets = [], [], [], []
        for index in range(PEOPLE):
            person = virtual_person(body, index)
            fitted, [twin] = gc.fit_twin(person.record), twins_of(person.record)
            trials += bolus_effects(person, twin)
            ideal, sensitivity = person.person.ideal, person.routine.sensitivity
            usual = np.exp(np.log(sensitivity).mean())
            truth = (ideal.correction_factor * usual, ideal.carb_ratio * usual)
            truth = np.array([*truth, 24 * ideal.basal_rate / usual])
            value, lower, upper = fitted.table[:3, ["value", "lower", "upper"]].to_numpy().T
            ratios.append(value / truth)
            inside.append((lower <= truth) & (truth <= upper))
            sets.append(failed_sets(person, fitted.delivery_failures))
        truth, change, lower, upper, rule = np.transpose(trials)
        errors = (f"{np.median(np.abs(each / truth - 1)):.0%}" for each in (change, rule))
        covered = np.mean((lower <= truth) & (truth <= upper))
        failures, found, spells, true = np.sum(sets, axis=0)
        effects.append(
            (
                *(body, len(truth), *errors, f"{np.median(change / truth):.2f}", f"{covered:.0%}"),
                *(f"{found} of {failures}", f"{true} of {spells}"),
            )
        )
        columns = zip(np.transpose(ratios), np.mean(inside, axis=0), strict=True)
        settings.append((body, *(f"{spread(each)}; {share:.0%}" for each, share in columns)))
    header = ("Body", "Boluses", "Twin's error", "Rule of 1700's", "Twin over truth", "Covered")
    print_table("A bolus 30% off", (*header, "Failed sets found", "True, of those named"), effects)
    print_table("Over the truth: median (10th to 90th); covered", ("Body", *SETTINGS), settings)


def spread(values):
    low, middle, high = np.percentile(values, [10, 50, 90])
    return f"{middle:.2f} ({low:.2f} to {high:.2f})"


def deleted_meals(person, twin):
    """Every fourth meal of 30 g or more is deleted with its bolus: how many, found and likely."""
    seen = twin.seen
    hours = (seen.ticks[:, None] // 3 + np.arange(-2, 10)).clip(0, len(seen.seen) - 1)
    instants, grams, units = seen.sittings
    chosen = ((grams >= 30) & (units > 0) & seen.trusted[hours].all(axis=1)).nonzero()[0][::4]
    near = np.abs(as_minutes(person.table["instant"])[:, None] - instants[chosen]) <= WITH_MEAL
    gone = pl.Series(near.any(axis=1)) & person.table["signal"].is_in(["carbs", "bolus"])
    meals = gc.fit_twin(replace(person, table=person.table.filter(~gone))).meals
    times, chances = meals.filter(pl.col("source") != "log")["time", "chance"]
    clock = person.track("glucose").clock_at(instants[chosen])
    best = ((np.abs(clock[:, None] - as_minutes(times)) <= 45) * chances.to_numpy()).max(axis=1)
    return len(chosen), (best > 0).sum(), (best >= 0.5).sum()


def programmed_ratio(name):
    """From AZT1D's own columns, which the reader leaves out."""
    file = public_data("free-living/azt1d") / "CGM Records" / name / f"{name}.csv"
    rows = pl.read_csv(file, infer_schema=False).select("CarbSize", "FoodDelivered")
    grams, units = rows.cast(float, strict=False).filter(pl.all_horizontal(pl.all() > 0))
    return (grams / units).median()


def real():
    fits, meals, predictions = [], [], []
    for name, folder in DATA_SETS.items():
        record = gc.read(public_data(f"free-living/{folder}"))
        record = replace(
            record, table=record.table.filter(~pl.col("signal").is_in(SETTING_SIGNALS))
        )
        fitted = gc.fit_twin(record)
        twins = [twin for twin in twins_of(record) if isinstance(twin, Twin)]
        ratios, deleted, found, errors = [], [], [], []
        for twin in twins:
            person, seen = twin.timeline.person, twin.seen
            sensitivity, ratio, basal = fitted.table.filter(person=person.person)["value"][:3]
            used = programmed_ratio(person.person) if name == "AZT1D" else seen.usual_ratio
            ratio = ratio / used if seen.counts_carbs else np.nan
            ratios.append((sensitivity * seen.daily_units / 1700, ratio, basal / seen.daily_basal))
            deleted.append(deleted_meals(person, twin))
            own = fitted.meals.filter(person=person.person, source="trace")
            own = own.filter(np.isin(as_minutes(own["time"]) - 5, seen.clock[seen.trusted]))
            found.append(
                np.array([own.height, (own["chance"] >= 0.5).sum()]) * 96 / seen.trusted.sum()
            )
            errors += [each] if (each := meal_errors(person, seen)) else []
        columns = [each[~np.isnan(each)] for each in np.transpose(ratios)]
        close = f"{np.sum(np.abs(np.log2(columns[1])) <= 1)} of {len(columns[1])}"
        from_data = fitted.table.filter(pl.col("parameter").is_in(SETTINGS))["basis"] == "data"
        fits.append((name, len(twins), *map(spread, columns), close, f"{from_data.mean():.0%}"))
        count, *hits = np.sum(deleted, axis=0)
        meals.append(
            (name, count, *(f"{each / count:.0%}" for each in hits), *np.median(found, axis=0))
        )
        errors = np.array(errors)
        curve, regression = errors[:, 2:4], errors[:, 4:]
        best = (errors[:, 0] < errors[:, 2:].min(axis=1)).sum()
        rivals = (each.mean(axis=0).min() for each in (curve, regression))
        predictions.append((name, len(errors), *errors[:, :2].mean(axis=0), *rivals, best))
    ratios = ("Sensitivity over the rule of 1700", "Carb ratio over that used", "Need over basal")
    print_table("Real people", ("Data", "People", *ratios, "Ratio within 2×", "From data"), fits)
    header = ("Data", "Deleted", "Found", "Likely", "Found a day, untouched", "Likely a day")
    print_table("Deleted meals", header, meals)
    methods = ("Twin", "Its equations alone", "Average curve", "Regression")
    header = ("Data", "People", *methods, "Twin beats all four for")
    print_table("RMSE (mg/dL) in the four hours after a meal", header, predictions)


if __name__ == "__main__":
    parts = sys.argv[1:] or ("virtual", "test", "real")
    bodies = ["hovorka", "minimal", *EXTREMES] * ("virtual" in parts) + ["dalla_man"] * (
        "test" in parts
    )
    if bodies:
        virtual(bodies)
    if "real" in parts:
        real()
