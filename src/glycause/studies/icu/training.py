"""Fitting a model to a unit's own stays."""

from collections.abc import Callable

import numpy as np

from glycause.analyses.icu import network, paper, refusals, slice_stays
from glycause.analyses.icu.stay import MEMORY, Situation, Stay
from glycause.engines import dbn
from glycause.errors import InputError, is_paper
from glycause.record import Record

MOST_DAYS = 5_000
"""Days of infusion beyond which the default model trains on a random sample of them."""


def train_infusion_model(
    record: Record,
    *,
    method: str = "default",
    iterations: int = 19,
    seed: int = 0,
    progress: Callable[[dbn.Step], object] | None = None,
) -> dbn.Network:
    """A network for `model=`, which `engines.dbn.save` writes to a file.

    The default method learns how common each kind of patient is and how often one turns into
    another, from the days of infusion of those whom advice is meant for. `paper` learns every
    table freely, and its model cannot give advice.

    Returns
    -------
    Network
        The trained network.
    """
    as_paper = is_paper(method)
    if as_paper:
        return paper.train(slice_stays(record), iterations=iterations, seed=seed, progress=progress)
    days = [day for stay in Stay.all_in(record) for day in _days(stay)]
    if not days:
        raise InputError(
            "there is nothing to train on: no adult without ketoacidosis, a hyperosmolar state or "
            "pregnancy has three readings in a day of insulin infusion."
        )
    sample = np.sort(np.random.default_rng(seed).permutation(len(days))[:MOST_DAYS])
    return network.fit([days[index] for index in sample], iterations, progress)


def _days(stay: Stay) -> list[Situation]:
    """Situations whose memories do not overlap, and which end during an infusion."""
    days: list[Situation] = []
    for instant in stay.glucose[0][::-1]:
        day = Situation(stay, instant)
        is_new = not days or instant < days[-1].now - MEMORY
        if is_new and day.is_under_way and not refusals.other_protocol(day):
            days.append(day)
    return [day for day in days if len(day.readings[0]) >= 3]
