"""`discover`: choose the estimator, and control false findings over all that it tested.

Both estimators confirm each link by a regression that is adjusted for person and clock. Only the
one for states uses `accuracy`. The rate of false findings is usually well under `fdr`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from glycause.arrays import Floats
from glycause.engines.causal.calendar import Calendar
from glycause.engines.causal.continuous import search_continuous
from glycause.engines.causal.links import FINDINGS, Discovery, Search, unanswered
from glycause.engines.causal.multiplicity import check_rate, q_values
from glycause.engines.causal.panel import Panel
from glycause.engines.causal.rhythm import find_period
from glycause.engines.causal.states import search_states
from glycause.engines.causal.uncertainty import ErrorRates
from glycause.engines.causal.windows import Window, checked, parts

FEWEST_STEPS = 50
FEWEST_EACH = 10
_FINE, _COARSE, _HOPELESS = 0.015, 0.15, 0.3
"""Standard errors, on a scale of 0 to 1. A coarse test gets the whole false discovery rate."""
_SHARP = 1e-4
"""The p-value under which a cause plainly acts in one part of a window."""


def discover(
    series: Any,
    *,
    accuracy: ArrayLike | ErrorRates | None = None,
    windows: Sequence[Window] = ((1, 1),),
    groups: Iterable[Any] | None = None,
    period: int | None = None,
    fdr: float = 0.05,
    self_links: bool | None = None,
) -> Discovery:
    """Find which variables drive which, and after how many steps.

    Parameters
    ----------
    series
        A Polars or pandas frame with a column per variable and a row per time step. Values are
        0 or 1, probabilities or continuous, and null where missing.
    accuracy
        The chance that the report of a state is right: a number, an array with one per column,
        an array shaped like `series`, or `ErrorRates`. Labelled values are matched by name.
    windows
        The lags to test, as pairs of the first and the last.
    groups
        Each row's person. Lags never reach across people, and people may differ in level.
    period
        The length of a day in steps. Each person may have any daily rhythm. By default it is
        found from the series, if they hold three cycles or more, and `notes` says so.
    fdr
        The largest expected share of false findings.
    self_links
        Whether to report that a variable follows from its own past. By default they are reported
        unless there is a `period`: a signal sampled by the clock always resembles its last value.

    Returns
    -------
    Discovery
        The findings. Between states, `size` is the change in the true effect's probability when the
        cause truly occurs in the window, and no other cause masks it. Otherwise it is the change in
        the effect per unit of the cause's mean over the window.
    """
    check_rate(fdr)
    panel = Panel.of(series, accuracy, groups, period)
    windows = checked(windows, panel.values.shape[1])
    notes: tuple[str, ...] = ()
    if period is None and (period := find_period(panel.values, panel.calendar.person)):
        panel = replace(panel, calendar=Calendar.regular(panel.calendar.person, period))
        notes = (f"The series repeat every {period} steps, so that was taken as the period.",)
    reasons = _untestable(panel)
    panel = panel.only(np.array([name not in reasons for name in panel.names]))
    if not panel.names:
        return Discovery(table=FINDINGS.to_frame(), unanswered=unanswered(reasons), notes=notes)
    search = _lag_by_lag(panel, windows, _search(panel, windows))
    own = period is None if self_links is None else self_links
    table = _findings(panel.names, search, windows, own).filter(pl.col("q_value") <= fdr)
    return Discovery(table=table, unanswered=unanswered(reasons), notes=notes + search.notes)


def _untestable(panel: Panel) -> dict[str, str]:
    if (length := len(panel.calendar.person) / (panel.calendar.person[-1] + 1)) < FEWEST_EACH:
        reason = f"People have {length:.1f} steps on average, and {FEWEST_EACH} are needed."
        return dict.fromkeys(panel.names, reason)
    reasons = {}
    for index, (name, values) in enumerate(zip(panel.names, panel.values, strict=True)):
        known = ~np.isnan(values)
        if panel.is_state[index]:
            known &= panel.false_positive[index] + panel.false_negative[index] < 1 - 1e-9
        if (count := np.count_nonzero(known)) < FEWEST_STEPS:
            reasons[name] = f"{count} steps have a usable value, and {FEWEST_STEPS} are needed."
            continue
        spread = np.ptp(values[known])
        left = panel.calendar.centred(np.where(known, values, 0)[None], known * 1.0)[0]
        if spread == 0:
            reasons[name] = "It never changes."
        elif np.abs(left * known).max() < 1e-9 * spread:
            reasons[name] = "It changes only with the person or the time of day."
    return reasons


def _search(panel: Panel, windows: Sequence[Window]) -> Search:
    """In a mixed frame, a link between two states must satisfy both estimators."""
    if panel.is_state.all():
        return search_states(panel, windows)
    search = search_continuous(panel, windows)
    if not panel.is_state.any():
        return search
    place = np.flatnonzero(panel.is_state).tolist()
    states = search_states(panel.only(panel.is_state), windows)
    of_states = {(place[x.cause], place[x.effect], x.window): x for x in states.links}
    links = []
    for link in search.links:
        if link.cause not in place or link.effect not in place:
            links.append(link)
        elif as_state := of_states.get(link[:3]):
            p_value = max(link.p_value, as_state.p_value)
            links.append(link._replace(size=as_state.size, margin=as_state.margin, p_value=p_value))
    return search._replace(links=links, notes=states.notes)


def _lag_by_lag(panel: Panel, windows: Sequence[Window], search: Search) -> Search:
    """Drop the links that a second search, over parts of the windows, can do without.

    A window blurs a cause that acts at one of its lags. The cause's own causes and effects then
    hint at which lag it was, and would pass for causes themselves. An effect with no such sharp
    cause keeps its links, since a weak one that is spread over a window may show in no part.
    """
    finer = sorted({part for window in windows for part in parts(window)})
    if finer == list(windows) or not search.links:
        return search
    links = _search(panel, finer).links
    # The last value of a continuous effect is always held fixed, so no window blurs it.
    blurred = {
        link.effect
        for link in links
        if link.p_value < _SHARP and (link.cause != link.effect or panel.is_state[link.effect])
    }
    needed = {
        (link.cause, link.effect, (first, last))
        for link in links
        for first, last in windows
        if first <= link.window[1] and link.window[0] <= last
    }
    kept = [link for link in search.links if link.effect not in blurred or link[:3] in needed]
    return search._replace(links=kept)


def _findings(
    names: list[str], search: Search, windows: Sequence[Window], self_links: bool
) -> pl.DataFrame:
    links = [
        link
        for link in search.links
        if link.window in windows and (self_links or link.cause != link.effect)
    ]
    weights = _allowances(search.errors)
    rates = q_values(
        np.array([link.p_value for link in links]),
        np.array([weights[link.cause, link.effect] for link in links]),
        tests=weights.size * len(windows),
    )
    rows = [
        (names[cause], names[effect], *window, size, size - margin, size + margin, rate)
        for (cause, effect, window, size, margin, _), rate in zip(links, rates, strict=True)
    ]
    return pl.DataFrame(rows, FINDINGS, orient="row").sort("q_value", maintain_order=True)


def _allowances(errors: Floats) -> Floats:
    """Each pair's share of the false discovery rate, which goes to the pairs that need it.

    A pair of precise variables finds any link that matters with a small share, and would spend
    the rest on trivial false ones.
    """
    need = np.clip(errors, _FINE, _HOPELESS)
    return np.asarray(need / max(need.mean(), _COARSE))
