"""The estimator for states: the true values are hidden, and error rates enter the likelihood.

A clean sibling of a noisy cause predicts the effect better than the cause's own reports do. Only
a model of the noise can tell that it adds nothing once the cause's true state is known.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from glycause.arrays import Booleans, Floats, Integers
from glycause.engines.causal.calendar import Calendar
from glycause.engines.causal.links import KEEP, Link, Search
from glycause.engines.causal.noisy_or import Family, NoisyOrFit
from glycause.engines.causal.panel import Panel
from glycause.engines.causal.regression import EffectEstimate, adjusted_effect
from glycause.engines.causal.reports import Reports, graded, overstated, read_reports
from glycause.engines.causal.windows import Window, gaps, shifted, window_mean

MOST_PARENTS = 8
_USUAL_CANDIDATES = 5
_SCREEN = ((0.04, 0.1), (3.0, 2.0))
"""Standard errors by which a candidate must go with the effect, from precise pairs to noisy ones.

A noisy cause shows faintly, and has to be in the running against its clean proxies.
"""
_SECOND_SCREEN = 2.8
_FAINT = 6.0
"""The noise of a state whose reports are right six times in ten."""
_RIVAL = 2.0
"""Twice the log-likelihood by which a parent must beat all its rivals, or neither is named."""
_PREVENTERS = 4
"""Links that prevent a state get this many times less of the false discovery rate."""


def search_states(panel: Panel, windows: Sequence[Window]) -> Search:
    reports = [read_reports(panel, index) for index in range(len(panel.names))]
    misses = np.asarray(panel.false_positive.any(axis=1))
    if misses.any() and (misses := misses & overstated(reports, panel.calendar.person)).any():
        panel = replace(panel, false_positive=panel.false_positive * ~misses[:, None])
        reports = [read_reports(panel, index) for index in range(len(panel.names))]
    notes = tuple(
        f"{name}: its reports rule out so many false positives, so its errors count as misses."
        for name in compress(panel.names, misses)
    )
    spread = np.array([each.rate * (1 - each.rate) for each in reports])
    precision = np.array([(1 / (s + r.noise)).mean() for s, r in zip(spread, reports, strict=True)])
    errors = np.outer(precision * spread**2, precision * panel.values.shape[1]) ** -0.5
    pool = _Pool(reports, panel.calendar, [*windows, *gaps(windows)])
    screens = np.tile(np.interp(errors.T, *_SCREEN), len(pool.windows))
    links = [link for effect, screen in enumerate(screens) for link in pool.links(effect, screen)]
    return Search(links, errors, notes)


class _FittedFamily(NamedTuple):
    candidates: list[int]
    family: Family
    fit: NoisyOrFit
    gains: Floats
    """Twice the log-likelihood that each candidate adds."""


class _Pool:
    """Every variable in every window, as a candidate cause. Window `w` has a row per variable."""

    def __init__(self, reports: list[Reports], calendar: Calendar, windows: list[Window]) -> None:
        self.reports, self.calendar, self.windows = reports, calendar, windows
        self.surprises = np.array([self._surprise(r.evidence, r.rate) for r in self.reports])
        self.lagged = np.empty((len(windows) * len(reports), len(calendar.person)))
        for index, row in enumerate(self.lagged):
            variable, window = self._meaning(index)
            row[:] = _standard(window_mean(self.surprises[variable], window, self.calendar.person))
        self.faint = np.tile([np.median(each.noise) > _FAINT for each in reports], len(windows))
        self.marginal = np.array([_standard(row) for row in self.surprises]) @ self.lagged.T

    def model(self, effect: int, screen: Floats) -> _FittedFamily | None:
        """Screen, fit and prune; then screen what is left unexplained, until nothing is new."""
        root_steps = self.lagged.shape[1] ** 0.5
        standing = self.marginal[effect] * root_steps
        chosen, tried = _strongest(standing, _USUAL_CANDIDATES, screen), set[int]()
        faintest = _strongest(standing * self.faint, 1, screen)
        chosen = list(dict.fromkeys(chosen + faintest))
        while chosen:
            tried.update(chosen)
            family = self._family(effect, chosen, standing[chosen] < 0)
            fit, gains = _prune(family, self.reports[effect].rate, self.faint[chosen])
            parents = list(compress(chosen, fit.strengths))
            if not parents:
                break
            chance, slopes = family.chances(fit.parameters)
            left = self._surprise(self.reports[effect].evidence, family.expected(chance))
            remaining = self.lagged @ _standard(left * family.expected(slopes[0])) * root_steps
            remaining[list(tried)] = 0
            space = min(3, MOST_PARENTS - len(parents))
            new = _strongest(remaining, space, np.maximum(screen, _SECOND_SCREEN))
            if not new or len(tried) > 3 * MOST_PARENTS:
                return _FittedFamily(chosen, family, fit, gains)
            standing[new] = remaining[new]
            rivals = [index for index in dict.fromkeys(faintest + chosen) if index not in parents]
            chosen = (parents + new + rivals)[: max(len(parents + new), _USUAL_CANDIDATES + 1)]
        return None

    def links(self, effect: int, screen: Floats) -> Iterator[Link]:
        """Each parent in the effect's model, with the larger p-value of two tests."""
        if (model := self.model(effect, screen)) is None:
            return
        chosen, family, fit, gains = model
        parents, own_past = list(compress(chosen, fit.strengths)), []
        if all(self._meaning(parent)[0] != effect for parent in parents):
            own_past = [np.nan_to_num(shifted(self.surprises[effect], 1, self.calendar.person))]
        for place in np.flatnonzero(fit.strengths).tolist():
            estimate = self._regressed(effect, family, fit, place, own_past)
            if estimate is None or (estimate.size[0] < 0) != family.prevents[place]:
                continue
            # The likelihood is blind to time and person, and the regression to noisy proxies.
            p_value = estimate.p_value_beyond(self.calendar.centring_bias(len(parents)))
            p_value = max(p_value, float(chdtrc(1, gains[place])))
            p_value *= _PREVENTERS if family.prevents[place] else 1
            variable, window = self._meaning(chosen[place])
            size = float(np.clip(estimate.size[0], -1, 1))
            yield Link(variable, effect, window, size, estimate.margin[0], p_value)

    def _meaning(self, candidate: int) -> tuple[int, Window]:
        window, variable = divmod(candidate, len(self.reports))
        return variable, self.windows[window]

    def _surprise(self, evidence: Floats, chance: Floats | float) -> Floats:
        """The slope of each report's log-likelihood, less its usual value for person and clock."""
        contrast = 2 * evidence - 1
        slope = contrast / (1 - evidence + contrast * np.clip(chance, 0.01, 0.99))
        known = (contrast != 0) * 1.0
        return np.asarray(self.calendar.centred(slope[None], known)[0] * known)

    def _family(self, effect: int, chosen: list[int], prevents: Booleans) -> Family:
        causes = [
            _at_least_once(self.reports[variable], window, self.calendar.person)
            for variable, window in map(self._meaning, chosen)
        ]
        evidence, rates = map(np.array, zip(*causes, strict=True))
        return Family.of(evidence, self.reports[effect].evidence, rates, prevents)

    def _regressed(
        self, effect: int, family: Family, fit: NoisyOrFit, place: int, own_past: list[Floats]
    ) -> EffectEstimate | None:
        """A parent's effect by regression, which allows for person, clock and autocorrelation."""
        chance = family.chances(fit.parameters)[0]
        configurations, bit = np.arange(len(chance)), 1 << place
        without = chance[configurations & ~bit]
        # Other parents leave more or less room for this one: 1 where none of them masks it.
        room = np.abs(chance[configurations | bit] - without)
        others = [family.states[other] for other in np.flatnonzero(fit.strengths) if other != place]
        tables = [family.states[place], room / room.max(), chance, *others]
        state, room, fitted, *context = family.expected(
            np.array([*tables, without] if len(others) > 1 else tables)
        )
        reports = self.reports[effect]
        weight = 1 / (np.maximum(fitted * (1 - fitted), 0.02) + reports.noise)
        return adjusted_effect(
            self.calendar.centred(state[None], weight)[0] * room,
            reports.unbiased[None],
            np.reshape([*context, *own_past], (-1, len(state))),
            self.calendar,
            np.where(weight > 1e-9, weight, 0.0),
        )


def _prune(family: Family, rate: float, faint: Booleans) -> tuple[NoisyOrFit, Floats]:
    """Drop the weakest cause until all stand out. Also gives twice the log-likelihood each adds."""
    count = len(family.prevents)
    start = np.array([rate / 2, 0.95, *[0.3 / count] * count])
    everything = fit = family.fit(start, np.ones(count, dtype=bool))
    gains = np.zeros(count)
    while (kept := fit.strengths > 0).any():
        nearby = (start + 3 * fit.parameters) / 4
        lesser = {
            int(place): family.fit(nearby, kept & (np.arange(count) != place))
            for place in np.flatnonzero(kept)
        }
        for place, each in lesser.items():
            gains[place] = 2 * (fit.log_likelihood - each.log_likelihood)
        weakest = min(lesser, key=gains.__getitem__)
        if gains[weakest] >= KEEP**2:
            break
        fit = lesser[weakest]
    for place in np.flatnonzero(kept).tolist():
        others = np.arange(count) != place
        if kept.all() and not (faint & others).any():
            continue
        rival = family.fit(start, others)
        lead = 2 * (everything.log_likelihood - rival.log_likelihood)
        if (faint & others & (rival.strengths > 0)).any():
            bent = 2 * (family.at_best(everything, others | True) - family.at_best(rival, others))
            gains[place] -= max(lead - bent, 0)
            lead = min(lead, bent)
        if lead < _RIVAL:
            gains[place] = 0
    return fit, gains


def _at_least_once(reports: Reports, window: Window, person: Integers) -> tuple[Floats, float]:
    """The evidence that a state held in a window before each step, and how often it does."""
    first, last = window
    if first == last:
        return np.nan_to_num(shifted(reports.evidence, first, person), nan=0.5), reports.rate
    evidence, rate = reports.evidence, reports.rate
    absent = (1 - evidence) * (1 - rate) / (evidence * rate + (1 - evidence) * (1 - rate))
    never = np.ones(len(evidence))
    for lag in range(first, last + 1):
        never *= np.nan_to_num(shifted(absent, lag, person), nan=1 - rate)
    usually = float(np.clip((1 - rate) ** (last - first + 1), 1e-4, None))
    present = (1 - never) * usually
    return graded(present / (present + never * (1 - usually))), 1 - usually


def _strongest(standing: Floats, most: int, least: Floats) -> list[int]:
    order = np.argsort(-np.abs(standing))
    return [int(index) for index in order[(np.abs(standing) > least)[order]][:most]]


def _standard(series: Floats) -> Floats:
    """Scaled to length 1, with 0 where unknown."""
    series = np.where(np.isnan(series), 0.0, series)
    return np.asarray(series / max(float(series @ series) ** 0.5, 1e-9))
