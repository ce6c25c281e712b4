"""From potential causes to findings: scoring, the threshold, and refining windows."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import ndtr

from glycause.arrays import Floats
from glycause.engines.causal.links import FINDINGS, Discovery, unanswered
from glycause.engines.causal.multiplicity import check_rate, q_values
from glycause.engines.causal.panel import Panel
from glycause.engines.causal.paper.significance import Hypothesis, Scorer
from glycause.engines.causal.uncertainty import ErrorRates
from glycause.engines.causal.windows import Window, checked
from glycause.errors import InputError, check_choice

FEWEST_SCORES = 10
"""A null distribution cannot be fitted to fewer."""
_HISTOGRAM_BINS = 20

Scores = dict[tuple[int, Hypothesis], float]
"""The significance of each effect's hypotheses."""


def discover(
    series: Any,
    *,
    accuracy: ArrayLike | ErrorRates | None = None,
    windows: Sequence[Window] = ((1, 1),),
    groups: Iterable[Any] | None = None,
    effects: Sequence[str] | None = None,
    fdr: float = 0.05,
    threshold: Literal["fdr", "break"] = "fdr",
    refine: bool = True,
    least_rise: float = 0.0,
) -> Discovery:
    """The significant causes of each effect. `size` is the paper's average significance.

    The arguments are those of the default `discover`, and every column must be a state.

    Equations 13 and 14 use unequal windows, so unrelated variables score below 0, and only positive
    scores can be findings. Where the paper is silent, a probability under 10⁻⁶ counts as 0 in
    equation 9, and a term with under half an observation of weight is left out. `Scorer` says what
    becomes of missing values and of an effect's only cause.

    Parameters
    ----------
    effects
        The columns whose causes are sought. By default, all.
    threshold
        `fdr` fits a normal null to the bulk of the scores. `break` cuts at the first empty
        stretch above them, as the paper does for its simulation.
    refine
        Whether to grow, shrink and shift each finding's window while its score improves. It stays
        within the lags that `windows` span.
    least_rise
        Standard errors by which a potential cause must raise the effect's chance to be held
        fixed in scoring others. With 0, as in the paper, half of all unrelated variables are,
        and they dilute the control for a true common cause.

    Returns
    -------
    Discovery
        A row for each significant cause of each effect, with its window in steps.
    """
    check_rate(fdr)
    panel = Panel.of(series, accuracy, groups)
    windows, names = checked(windows, panel.values.shape[1]), panel.names
    if not panel.is_state.all():
        name = names[panel.is_state.argmin()]
        raise InputError(f"column {name!r} is not from 0 to 1. Make states with soft_states.")
    if unknown := set(effects or ()) - set(names):
        raise InputError(f"there is no column {min(unknown)!r} to find the causes of.")
    check_choice("threshold", threshold, ("fdr", "break"))
    bounds = (windows[0][0], max(last for _, last in windows))
    chances = np.array([panel.probability(index) for index in range(len(names))])
    scorer = Scorer(chances, bounds[1], panel.calendar.person)

    def clear(potential: Iterable[Hypothesis], effect: int) -> list[Hypothesis]:
        return [each for each in potential if scorer.standing(each, effect) > least_rise]

    scores: Scores = {}
    for effect, window in product(map(names.index, effects or names), windows):
        everything = (Hypothesis(cause, window) for cause in range(len(names)))
        potential = [each for each in everything if scorer.rise(each, effect) > 1e-12]
        scores |= _scored(scorer, potential, clear(potential, effect), effect)
    if len(scores) < FEWEST_SCORES:
        reason = f"There are {len(scores)} potential causes, and a threshold needs {FEWEST_SCORES}."
        return Discovery(table=FINDINGS.to_frame(), unanswered=unanswered({"Causes": reason}))

    def passing() -> dict[tuple[int, Hypothesis], float]:
        sizes = np.array(list(scores.values()))
        rates = _false_discovery_rates(sizes)
        passes = rates <= fdr if threshold == "fdr" else sizes > _first_break(sizes)
        return {key: rate for key, rate, ok in zip(scores, rates, passes, strict=True) if ok}

    found = passing()
    if refine and bounds[0] < bounds[1]:
        final: Scores = {}
        for effect in sorted({effect for effect, _ in found}):
            mine = {each: size for (e, each), size in scores.items() if e == effect}
            best = {each.cause: each for each in sorted(mine, key=mine.__getitem__)}
            for cause, each in best.items():
                del scores[effect, each]
                if (effect, each) in found:
                    best[cause] = _refined(
                        scorer, each, clear(best.values(), effect), effect, bounds
                    )
            final |= _scored(scorer, list(best.values()), clear(best.values(), effect), effect)
        scores |= final
        found = {key: rate for key, rate in passing().items() if key in final}
    rows = [
        (names[each.cause], names[effect], *each.window, scores[effect, each], None, None, rate)
        for (effect, each), rate in found.items()
    ]
    table = pl.DataFrame(rows, FINDINGS, orient="row").sort("size", descending=True)
    return Discovery(table=table, unanswered=unanswered({}))


def _scored(
    scorer: Scorer, potential: list[Hypothesis], held: list[Hypothesis], effect: int
) -> Scores:
    sizes = scorer.significance(potential, held, effect)
    return {(effect, h): s for h, s in zip(potential, sizes, strict=True) if not np.isnan(s)}


def _refined(
    scorer: Scorer, start: Hypothesis, potential: list[Hypothesis], effect: int, bounds: Window
) -> Hypothesis:
    """Move the window's ends by half its length, then by less, while the score improves."""
    best, score = start, scorer.significance([start], potential, effect)[0]
    stride, seen = max(1, (start.window[1] - start.window[0] + 1) // 2), {start.window}
    while stride:
        first, last = best.window
        moved = product(
            (first - stride, first, first + stride), (last - stride, last, last + stride)
        )
        fresh = [w for w in moved if bounds[0] <= w[0] <= w[1] <= bounds[1] and w not in seen]
        seen.update(fresh)
        options = [best._replace(window=window) for window in fresh]
        scores = np.nan_to_num(scorer.significance(options, potential, effect), nan=-1)
        if options and scores.max() > score:
            best, score = options[scores.argmax()], scores.max()
        else:
            stride //= 2
    return best


def _false_discovery_rates(scores: Floats) -> Floats:
    """Against a normal null with the median and spread of the scores, most of which are null."""
    centre = np.median(scores)
    spread = 1.4826 * np.median(np.abs(scores - centre))
    return q_values(np.where(scores > 0, ndtr((centre - scores) / max(spread, 1e-12)), 1.0))


def _first_break(scores: Floats) -> float:
    """The last score before the histogram first falls to zero, above the median."""
    upper = np.sort(scores)[len(scores) // 2 :]
    breaks = np.flatnonzero(np.diff(upper) > np.ptp(scores) / _HISTOGRAM_BINS)
    return float(max(upper[breaks[0] if len(breaks) else -1], 0))
