"""Power, delay and false alerts of the whole chain: glucose and logs, evidence, scan and alert."""

from itertools import islice

import numpy as np

from benchmarks.chain_study import donor, draw_donors, outbreak_days, quiet_days, signals
from benchmarks.harness import print_table
from benchmarks.illness_study import FAMILY, draw_course, real_people
from benchmarks.outbreaks_study import false_alerts_a_year
from glycause.analyses.outbreaks import ALERT_DAYS
from glycause.simulate.region import Outbreak, draw_region
from glycause.studies.illness import infect

RUNS, WITHIN = 100, 5
QUIET_RUNS, QUIET_DAYS = 40, 91
FEWEST_ONSETS = 5
PAST = 56
"""Days, before the last week, that a region has been monitored for."""
OUTBREAKS = {
    "8% of 500, over 3 days": (5_000, Outbreak(0)),
    "8% of 2,000, over 7 days": (20_000, Outbreak(0, days=7)),
}
ILL_EVERYWHERE = 0.01
"""A small pool lacks the rare, very odd days of a large population. These people supply them."""


def pools():
    """Each person's stretches with the test infection, and with courses from the family."""
    random = np.random.default_rng(0)

    def any_course():
        return draw_course(random.choice(list(FAMILY)), random)

    tested = [(person, donor(person.record, lambda: infect)) for person in real_people()]
    tested = [(person, own) for person, own in tested if len(own.ill) >= FEWEST_ONSETS]
    return tested, [(person, donor(person.record, any_course)) for person, _ in tested]


def groups(pool, *logs, unseen=False):
    """Those who log, those who do not, or both."""
    wanted = [(person, own) for person, own in pool if person.unseen or not unseen]
    return [[own for person, own in wanted if person.logs == kind] for kind in logs]


def power(groups, people, outbreak, graded, past=PAST):
    """The share found, and the median day. Every method is given the same regions."""
    donors, found = [each for group in groups for each in group], []
    for seed in range(RUNS):
        region, random = draw_region(people, seed=seed), np.random.default_rng(seed)
        whose = draw_donors(groups, people, random)
        days = outbreak_days(donors, whose, region, outbreak, ILL_EVERYWHERE, past, random)
        daily = islice(signals(region, days, graded=graded, anywhere=False), WITHIN)
        found += islice((day for day, signal in enumerate(daily, 1) if signal >= ALERT_DAYS), 1)
    return f"{len(found) / RUNS:.0%}" + (f" ({np.median(found):g})" if found else "")


def false_alerts(groups, people, by_place=False, past=PAST, length=QUIET_DAYS):
    """With `by_place`, those of the last group all live in the region's area, and only there."""
    donors, daily = [each for group in groups for each in group], []
    for seed in range(RUNS, RUNS + QUIET_RUNS):
        region, random = draw_region(people, seed=seed), np.random.default_rng(seed)
        whose = draw_donors(groups[:1] if by_place else groups, people, random)
        if by_place:
            others = len(groups[0]) + draw_donors(groups[1:], people, random)
            whose = np.where(region.area[region.homes], others, whose)
        days = quiet_days(donors, whose, length, past, random)
        daily.append(list(signals(region, days, graded=True, anywhere=True)))
    return false_alerts_a_year(np.array(daily), ALERT_DAYS)


def main(tested, family):
    mixed = groups(tested, True, False)
    print_table(
        "The pool",
        ("", "People", "Healthy days", "Stretches", "% of days by grade"),
        [
            (name, len(group), len(days), sum(len(each.ill) for each in group), shares.round(2))
            for name, group in zip(("With logs", "Glucose only"), mixed, strict=True)
            for days in [np.concatenate([each.days[each.days[:, 2] >= 0] for each in group])]
            for shares in [100 * np.bincount(days[:, 2]) / len(days)]
        ],
    )
    regions = {
        "All log": groups(tested, True),
        "Half log": mixed,
        "Half log, unseen people only": groups(tested, True, False, unseen=True),
        "Glucose only": groups(tested, False),
        "All log, the family of courses": groups(family, True),
        "Half log, the family of courses": groups(family, True, False),
    }
    methods = [(*outbreak, graded) for outbreak in OUTBREAKS.values() for graded in (True, False)]
    print_table(
        f"Found within {WITHIN} days (median day), of {RUNS} outbreaks",
        ("Residents", *(f"{name}: {by}" for name in OUTBREAKS for by in ("grades", "alarms"))),
        [(name, *(power(own, *each) for each in methods)) for name, own in regions.items()],
    )
    new = [
        (past, *(power(mixed, *each, True, past) for each in OUTBREAKS.values())) for past in (0, 7)
    ]
    print_table("Found in a new region, where half log", ("Days of past", *OUTBREAKS), new)
    uneven = {"One area keeps no logs": mixed, "Only one area does": mixed[::-1]}
    print_table(
        "False alerts a year",
        ("Region", "Days of past", "False alerts"),
        [
            *((f"{size:,} people", PAST, false_alerts(mixed, size)) for size in (5_000, 20_000)),
            *(
                (name, past, false_alerts(own, 20_000, True, past, length))
                for name, own in uneven.items()
                for past, length in ((0, 28), (7, 28), (PAST, QUIET_DAYS))
            ),
        ],
    )


if __name__ == "__main__":
    main(*pools())
