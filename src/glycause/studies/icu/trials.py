"""Closed-loop trials: the same virtual patients under advice and under the Yale protocol."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from glycause.analyses.consensus import LOW
from glycause.analyses.icu import advise_infusion, paper, slice_stays
from glycause.analyses.icu.advice import MAX_RATE, check_target
from glycause.analyses.icu.network import Model, network_of, opened
from glycause.arrays import Floats
from glycause.engines import dbn
from glycause.errors import is_paper
from glycause.record import Result
from glycause.simulate.ward import WARDS, Bedside, Controller, Orders, WardRun, simulate_ward
from glycause.studies.icu.yale import YALE_2012, Yale

SEVERE_LOW = 40
"""mg/dL: severe hypoglycaemia, as trials in intensive care count it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class WardTrial(Result):
    """A row for each ward and controller, with the columns of `outcomes`."""


def outcomes(run: WardRun, target: tuple[float, float]) -> dict[str, float]:
    """From true glucose, minute by minute from the first order on. Shares are percent of time."""
    glucose, (low, high) = run.glucose, target
    reached = np.maximum.accumulate(glucose <= high)
    return {
        "outside": 100 * float(np.mean((glucose < low) | (glucose > high))),
        "below_70": 100 * float(np.mean(glucose < LOW)),
        "patients": glucose.shape[1],
        "ever_under_70": int((glucose < LOW).any(axis=0).sum()),
        "ever_under_40": int((glucose < SEVERE_LOW).any(axis=0).sum()),
        "median": float(np.median(glucose)),
        "hours_to_target": float(np.median((~reached).sum(axis=0))) / 60,
        "mean_rate": float(run.rates.mean()),
        "mean_change": float(np.abs(np.diff(run.rates, axis=0, prepend=0)).mean()),
    }


def advised(**options: Any) -> Controller:
    """Follow `advise_infusion`, which sees only the chart. Without advice, the pump runs on."""
    return lambda bedside: Orders(
        advise_infusion(bedside.record(), **options).table["rate"].to_numpy()
    )


def by_the_paper(network: dbn.Network) -> Controller:
    """Follow the paper's query on the last three readings, with nothing to hold it back."""
    history: list[tuple[int, Floats, Floats]] = []

    def controller(bedside: Bedside) -> Orders:
        if history and bedside.minute <= history[-1][0]:
            history.clear()
        history.append((bedside.minute, bedside.readings, bedside.rates))
        glucose, insulin, elapsed = np.full((3, len(bedside.rates), paper.WINDOW), np.nan)
        for place, (_, readings, rates) in zip((2, 1, 0), reversed(history), strict=False):
            glucose[:, place], insulin[:, place - 1] = readings, rates
        elapsed[:] = (history[-1][0] - history[-2][0]) / 60 if len(history) > 1 else np.nan
        known = {"glucose": glucose.ravel(), "insulin": insulin.ravel(), "elapsed": elapsed.ravel()}
        cases = pl.DataFrame(known).with_columns(
            bolus=0.0, dextrose=np.nan, diabetes=pl.lit(None, pl.String)
        )
        return Orders(paper.doses(network, cases))

    return controller


def run_trial(
    *,
    wards: Sequence[str] = tuple(WARDS),
    method: str = "default",
    model: Model = None,
    target: tuple[float, float] = YALE_2012.target,
    max_rate: float = MAX_RATE,
    patients: int = 100,
    hours: int = 48,
    interval: int = 1,
    charted: bool = True,
    seed: int = 0,
    progress: Callable[[Sequence[Any]], Iterable[Any]] = iter,
) -> WardTrial:
    """Compare a method with the Yale protocol of 2012, which always aims at 120 to 160 mg/dL.

    Without a `model`, the paper's is first trained on other ICING patients under Yale. The other
    options are those of `advise_infusion` and `simulate_ward`.

    Returns
    -------
    WardTrial
        A row per ward and controller. Shares are percent of the time, glucose is in mg/dL, and
        rates are in U/h.
    """
    as_paper = is_paper(method)
    check_target(target)
    if not as_paper:
        network = network_of(model)
        rival = advised(target=target, hours=interval, model=network, max_rate=max_rate)
    elif model is None:
        taught = simulate_ward(Yale(), patients=300, interval=interval, seed=seed + 1).record
        rival = by_the_paper(paper.train(slice_stays(taught, hours=interval)))
    else:
        rival = by_the_paper(opened(model))
    name, rows = "paper" if as_paper else "advice", []
    for ward, arm in progress([(ward, arm) for ward in wards for arm in ("Yale", name)]):
        run = simulate_ward(
            Yale() if arm == "Yale" else rival,
            ward=ward,
            patients=patients,
            hours=hours,
            interval=interval,
            charted=charted,
            seed=seed,
        )
        rows.append({"ward": ward, "controller": arm, **outcomes(run, target)})
    return WardTrial(table=pl.DataFrame(rows))
