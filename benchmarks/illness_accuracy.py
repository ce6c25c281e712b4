"""How many assumed illnesses the detectors find in real records, and at what cost in alarms."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

import numpy as np
import polars as pl

from benchmarks.harness import print_table
from benchmarks.illness_study import FAMILY, Person, draw_course, real_people
from glycause.analyses.illness import Alarms, detect_illness
from glycause.analyses.illness.paper import detect_by_paper
from glycause.studies import illness as study

GROUPS = {
    "Unseen, with logs": lambda person: person.unseen and person.logs,
    "Unseen, glucose only": lambda person: person.unseen and not person.logs,
    "Development, with logs": lambda person: not person.unseen and person.logs,
    "Development, glucose only": lambda person: not person.unseen and not person.logs,
}
PAPER_THRESHOLD = 4
"""The z-score at which the paper's method has about as many false alarms as the default."""
HALF = partial(study.infect, strength=0.5)


def figures(detector: study.Detector, people: Sequence[Person], every: int = 1) -> dict[str, str]:
    trials = [trial for person in people for trial in study.trials(person.record)][::every]
    random = np.random.default_rng(0)

    def found(hours):
        return f"{np.isfinite(hours).mean():.0%}"

    # Each kind is laid over every second onset.
    family = {
        kind: [
            study.delays(detector, [t], draw_course(kind, random))[0] for t in trials[n % 2 :: 2]
        ]
        for n, kind in enumerate(FAMILY)
    }
    hours = np.concatenate(list(family.values()))
    cost = study.alarm_rate(Alarms.join([detector(person.record) for person in people]))
    watched = [trial for trial in trials if trial.watch]
    feverish = study.delays(detector, watched, partial(HALF, heart_rate=7))
    return {
        "People, onsets": f"{len(people)}, {len(trials)}",
        "False alarms a year": f"{cost.alarms_a_year:.1f} in {cost.years:.1f} years",
        "% of time in alarm": f"{cost.percent_of_time:.1f}",
        "Nothing (chance)": found(study.delays(detector, trials, lambda record, _: record)),
        "The family": found(hours),
        "… median hours": f"{np.median(hours[np.isfinite(hours)]):.0f}",
        **{f"… {kind}": found(own) for kind, own in family.items()},
        "Test infection": found(study.delays(detector, trials, study.infect)),
        "Half of it": found(study.delays(detector, trials, HALF)),
        "… and heart rate +7, with a watch": found(feverish) if watched else "–",
    }


def glucose_ceiling(people: Sequence[Person]) -> tuple[float, float]:
    """What mean glucose could tell of the half-strength infection, if its onset were known.

    Returns the standard deviation of the mean log glucose of the days of full effect, less that
    of the three weeks before, and the percent found at a threshold that 4 alarms a year would pass.
    """
    changes = []
    for record, onset, *_ in (each for person in people for each in study.trials(person.record)):
        readings = record.table.filter(signal="glucose").with_columns(pl.col("value").log())
        after = readings.filter(pl.col("time") > onset + timedelta(hours=12))
        before = readings.filter(pl.col("time").is_between(onset - timedelta(21), onset))
        if before.height:
            changes.append(after["value"].mean() - before["value"].mean())
    limit = np.quantile(changes, 1 - 4 * study.WITHIN / timedelta(365))
    rise = np.log1p(study.INFECTION["glucose"] / 2)
    return float(np.std(changes)), 100 * float(np.mean(np.add(changes, rise) > limit))


def trade_off(people: Sequence[Person], asked: float) -> str:
    """The false alarms a year, their number, and how often the half-strength infection is found."""
    detector = partial(detect_illness, false_alarms=asked)
    alarms = Alarms.join([detector(person.record) for person in people])
    trials = [trial for person in people for trial in study.trials(person.record)]
    found = np.isfinite(study.delays(detector, trials, HALF)).mean()
    return f"{study.alarm_rate(alarms).alarms_a_year:.1f} ({alarms.table.height}), {found:.0%}"


def main() -> None:
    people = real_people()
    groups = {name: list(filter(belongs, people)) for name, belongs in GROUPS.items()}
    columns = {name: figures(detect_illness, group) for name, group in groups.items()}
    paper = partial(detect_by_paper, threshold=PAPER_THRESHOLD)
    columns["The paper's, unseen"] = figures(paper, [each for each in people if each.unseen], 4)
    rows = zip(*(column.values() for column in columns.values()), strict=True)
    names = next(iter(columns.values()))
    print_table(
        "Found within 96 hours",
        ("", *columns),
        [(name, *row) for name, row in zip(names, rows, strict=True)],
    )

    ceiling = glucose_ceiling([each for each in people if not each.logs])
    print_table("Glucose only, with the onset known", ("Healthy spread", "Found, %"), [ceiling])

    print_table(
        "False alarms a year (in all), and half-strength infections found",
        ("Asked for", *groups),
        [(asked, *(trade_off(own, asked) for own in groups.values())) for asked in (2, 4, 8, 16)],
    )


if __name__ == "__main__":
    main()
