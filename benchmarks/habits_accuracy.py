"""The same habits, measured on real people's logs and on those of our virtual people.

The ranges of `real` habits in `simulate/habits.py` are set so that these agree.
"""

import numpy as np
import polars as pl

import glycause as gc
from benchmarks.harness import print_table, public_data
from glycause.arrays import runs
from glycause.simulate.person import THERAPIES
from glycause.twin import Twin, figures, findings, twins_of
from glycause.twin.observed import PER_DAY, PER_HOUR, TICKS

DATA_SETS = ("azt1d", "t1d-uom", "hupa-ucm")
PEOPLE, DAYS, FEWEST = 36, 28, 5


def share(cases):
    return np.mean(cases) if len(cases) >= FEWEST else np.nan


def of_logs(twin):
    """What needs no model."""
    seen = twin.seen
    glucose, days = seen.glucose, seen.trusted.sum() / PER_DAY
    step, (instant, grams, units) = seen.ticks // TICKS, seen.sittings
    known = seen.trusted[step] & (step > 2)
    meal, alone = known & (grams >= 30), known & (grams == 0)
    dosed = np.flatnonzero(meal & (units > 0))
    boluses = twin.timeline.log.boluses.instant
    later = np.diff(np.searchsorted(boluses, instant[dosed] + [[20], [120]]), axis=0)[0]
    meals_later = np.diff(
        np.searchsorted(instant[grams > 0], instant[dosed] + [[1], [120]]), axis=0
    )
    lows, _ = runs(seen.read & (glucose < 70))
    lows = lows[(lows < len(glucose) - PER_DAY) & seen.carbs_logged[lows]]
    treated = np.isin(lows[:, None] + np.arange(-1, 4), step[grams > 0]).any(axis=1)
    dawns = np.flatnonzero(seen.trusted & (seen.slot == 3 * PER_HOUR))[:-1]
    dawns = dawns[~np.isin(dawns[:, None] + np.arange(-16, 14), step).any(axis=1)]
    read = glucose[seen.read]
    return {
        "Time in range": np.mean((read >= 70) & (read <= 180)),
        "Time under 70": np.mean(read < 70),
        "Coefficient of variation": read.std() / read.mean(),
        "Logged food a day": (known & (grams > 0)).sum() / days,
        "Boluses without food a day": alone.sum() / days,
        "Meals without a bolus": share(units[meal] == 0),
        "Meals dosed on a rise": share(glucose[step[dosed]] - glucose[step[dosed] - 2] > 25),
        "Meals with a second bolus": share(later[meals_later[0] == 0] > 0),
        "Lows with no food logged": share(~treated),
        "Lows that end over 180": share(glucose[lows[:, None] + np.arange(12)].max(axis=1) > 180),
        "Fasting rise, 03:00 to 06:30": share(glucose[dawns + 14] - glucose[dawns]),
    }


def of_twin(twin):
    """What the twin reads in the trace. It errs, but alike for real and virtual people."""
    seen, meals, best = twin.seen, findings.meals(twin), twin.draws[:1]
    days, daily = seen.trusted.sum() / PER_DAY, figures.whole_day(best, figures.by_hour(best))
    logged = meals.filter(pl.col("logged_carbs") >= 30, pl.col("carbs") > 0)
    shape, _, rise = twin.posterior.unlogged
    grams = (rise * (shape >= 0)).mean(axis=0) / twin.per_gram[seen.slot]
    nearly_low = seen.trusted & (seen.heading >= 80) & (seen.heading < 110)
    return {
        "Spread of log(found / logged grams)": (logged["carbs"] / logged["logged_carbs"])
        .log()
        .std(),
        "Unlogged grams a day": grams[seen.trusted].sum() / days,
        "Of those, heading for 80 to 110": grams[nearly_low].sum() / grams[seen.trusted].sum(),
        "Delivery failures a month": 30 * findings.spells(twin).height / days,
        "Minutes until half of a bolus has acted": daily["insulin_half_acted"][0],
        "Sensitivity over the rule of 1700": daily["sensitivity"][0] * seen.daily_units / 1700,
        "Glucose effectiveness, % an hour": daily["glucose_effectiveness"][0],
    }


def measured(records):
    twins = (twin for record in records for twin in twins_of(record) if isinstance(twin, Twin))
    return pl.DataFrame([of_logs(twin) | of_twin(twin) for twin in twins]).fill_nan(None)


def virtual(habits):
    for index in range(PEOPLE):
        body, therapy = ("hovorka", "minimal")[index % 2], THERAPIES[index % 3]
        options = {"body": body, "therapy": therapy, "habits": habits, "watch": False}
        yield gc.simulate.simulate_person(DAYS, seed=(5, index), **options).record


def described(values):
    low, middle, high = np.percentile(values.drop_nulls(), [10, 50, 90])
    return f"{middle:.3g} ({low:.3g} to {high:.3g})"


if __name__ == "__main__":
    real = measured(gc.read(public_data(f"free-living/{name}")) for name in DATA_SETS)
    groups = (real, measured(virtual("real")), measured(virtual("tidy")))
    print_table(
        "Habits: the median person (10th to 90th percentile)",
        ("", f"{real.height} real people", "Virtual, `real`", "Virtual, `tidy`"),
        [(name, *(described(each[name]) for each in groups)) for name in real.columns],
    )
