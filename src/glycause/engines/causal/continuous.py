"""The estimator for continuous values: a sparse autoregression with hidden common factors.

A factor with a memory makes every variable predict every other, so the factors are estimated and
their past is adjusted for. A cause may pass on its level or only its shocks, the part that its own
causes do not explain, so both are candidates. Links, factors and shocks are refined in turn.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from glycause.arrays import Floats
from glycause.engines.causal.factors import Factors, find_factors
from glycause.engines.causal.links import KEEP, Link, Search
from glycause.engines.causal.panel import Panel
from glycause.engines.causal.regression import adjusted_effect
from glycause.engines.causal.windows import Window, gaps, window_mean

MOST_PARENTS = 30
_COLLINEAR = 1e-6
_TRUSTED = (0.5, 0.5, 0.3, 0.3, 0.15, 0.15)
"""In each round, the share of a cause's strongest link that another needs to be taken out.

A link leaks into the estimated factors, and from there weakly into every variable. Taking out
those echoes too would make them permanent.
"""
_CLEARANCES = (3, 3, 2.5, 2, 2, 2)
"""How far a factor must stand above noise. Links not yet found look like weak factors."""

_Pair = tuple[int, Window]


def search_continuous(panel: Panel, windows: Sequence[Window]) -> Search:
    model = _Design(panel, windows)
    spare = max(model.steps - model.first_shock, 1)
    factors = find_factors(model.shock_covariance(), spare, _CLEARANCES[0])
    if factors.loadings.size:
        model.set_aside(factors, model.series)
    slopes = model.select()
    for trusted, clearance in zip(_TRUSTED, _CLEARANCES, strict=True):
        if factors.loadings.size:
            strength = np.abs(slopes) / np.sqrt(factors.own_variance)[:, None]
            shocks = model.unexplained(slopes * (strength >= trusted * strength.max(0)), factors)
            factors = find_factors(shocks @ shocks.T / model.steps, model.steps, clearance)
            model.set_aside(factors, shocks)
            model.offer(shocks - factors.loadings @ factors.scores(shocks))
        else:
            model.offer(model.unexplained(slopes, factors))
        slopes = model.select()
        if not (factors.loadings.size or slopes[:, model.first_shock :].any()):
            break
    links = [link for e, row in enumerate(slopes) for link in model.links(e, row, factors)]
    known = model.known.sum(axis=1)
    return Search(links, np.minimum.outer(known, known) ** -0.5)


class _Design:
    """Standardised series, with 0 where missing, and their means over windows as candidates.

    Candidates come in blocks of a row per variable: levels in each window, then shocks.
    """

    def __init__(self, panel: Panel, windows: Sequence[Window]) -> None:
        self.calendar, self.known = panel.calendar, ~np.isnan(panel.values)
        self.variables, self.steps = panel.values.shape
        self.series = np.nan_to_num(panel.values)
        for values, known in zip(self.series, self.known, strict=True):
            values[:] = self.calendar.centred(values[None], known * 1.0)[0] * known
        self.scale = np.sqrt(np.einsum("vn,vn->v", self.series, self.series) / self.known.sum(1))
        self.series /= self.scale[:, None]

        # Lags that were not asked about are candidates too, or their neighbours would stand in.
        longest = max(last for _, last in windows)
        beyond = [(longest + 1, longest + 1), (longest + 2, longest + 5)]
        self.asked = list(windows)
        self.from_lag_one = min((w for w in windows if w[0] == 1), default=(1, 1))
        self.windows = list(dict.fromkeys([*windows, (1, 1), *gaps([*windows, (1, 1)]), *beyond]))
        self.first_shock = len(self.windows) * self.variables
        self.candidates = np.zeros((self.first_shock + len(windows) * self.variables, self.steps))
        self.levels = self.candidates[: self.first_shock]
        self._lag(self.series, self.windows, self.levels)
        self.gram = np.zeros((len(self.candidates),) * 2)
        self.gram[: self.first_shock, : self.first_shock] = self.levels @ self.levels.T
        self.outcomes, self.factor_past = self.series, np.empty((0, self.steps))

    def shock_covariance(self) -> Floats:
        """The covariance of what the past of all variables together leaves unexplained."""
        cross, gram = self.levels @ self.series.T, self.gram[: self.first_shock, : self.first_shock]
        ridge = _COLLINEAR * self.steps * np.eye(len(gram))
        explained = cross.T @ np.linalg.solve(gram + ridge, cross)
        return np.asarray((self.series @ self.series.T - explained) / self.steps)

    def set_aside(self, factors: Factors, shocks: Floats) -> None:
        """Take the factors' present out of the outcomes, and keep their past to adjust for."""
        self.outcomes = self.series - factors.seen_by_others(shocks) * self.known
        self.factor_past = np.empty((len(self.windows) * factors.loadings.shape[1], self.steps))
        self._lag(factors.scores(shocks), self.windows, self.factor_past)

    def offer(self, shocks: Floats) -> None:
        """Make these shocks candidates, in place of any earlier ones."""
        rows = self.candidates[self.first_shock :]
        self._lag(shocks * self.known, self.asked, rows)
        self.gram[self.first_shock :] = rows @ self.candidates.T
        self.gram[:, self.first_shock :] = self.gram[self.first_shock :].T

    def select(self) -> Floats:
        """Slopes of shape (effects, candidates), given the factors' past. Most are 0."""
        past, outcomes = self.factor_past, self.outcomes
        inverse = np.linalg.pinv(past @ past.T, hermitian=True)
        of_causes, of_effects = past @ self.candidates.T, past @ outcomes.T
        gram = self.gram - of_causes.T @ inverse @ of_causes
        cross = outcomes @ self.candidates.T - of_effects.T @ inverse @ of_causes
        totals = np.einsum("vn,vn->v", outcomes, outcomes)
        totals -= (of_effects * (inverse @ of_effects)).sum(axis=0)
        spare = np.maximum(self.known.sum(axis=1) - self.calendar.strata, 1)
        return np.array([_stepwise(gram, *each) for each in zip(cross, totals, spare, strict=True)])

    def unexplained(self, slopes: Floats, factors: Factors) -> Floats:
        """The series less what their links explain. The factors' part stays in."""
        loadings = np.kron(np.eye(len(self.windows)), factors.loadings)
        through_factors = slopes[:, : self.first_shock] @ loadings
        left = through_factors @ self.factor_past
        for row, slope, values in zip(left, slopes, self.series, strict=True):
            row += values - slope[slope != 0] @ self.candidates[slope != 0]
        return np.asarray(left * self.known)

    def links(self, effect: int, slopes: Floats, factors: Factors) -> Iterator[Link]:
        """Test each parent given the others and the effect's last value, where all are known.

        A parent is seen through estimated factors, so other variables can stand in for a share of
        it as large as its leverage. A link must pass that bias as well as chance.
        """
        chosen = np.flatnonzero(slopes)
        chosen = chosen[np.argsort(np.abs(slopes[chosen]) * self.gram[chosen, chosen] ** 0.5)]
        blocks, variables = np.divmod(chosen, self.variables)
        windows = [*self.windows, *self.asked]
        pairs = [(int(v), windows[block]) for v, block in zip(variables, blocks, strict=True)]
        columns = [
            (pair, self._where_known(int(c), *pair)) for pair, c in zip(pairs, chosen, strict=True)
        ]
        last_value = self.levels[self.windows.index((1, 1)) * self.variables + effect]
        outcome = np.where(self.known[effect], self.outcomes[effect], np.nan)[None]
        spread = np.sqrt(factors.own_variance)
        leaks = np.abs(slopes[chosen]) * (factors.leverage * spread)[variables]
        for (variable, window), values in self._to_test(dict(columns)).items():
            same = {
                (variable, window),
                (variable, (1, 1) if window == self.from_lag_one else window),
            }
            others = [
                row for key, row in [((effect, (1, 1)), last_value), *columns] if key not in same
            ]
            covariates = np.vstack([self.factor_past, *others])
            if estimate := adjusted_effect(values, outcome, covariates, self.calendar):
                bias = leaks[[key not in same for key in pairs]].sum() / spread[variable]
                bias += self.calendar.centring_bias(len(chosen))
                units = self.scale[effect] / self.scale[variable]
                size, margin = units * estimate.size[0], units * (estimate.margin[0] + bias)
                # Twice, since the level and the shock each had a chance.
                yield Link(
                    variable, effect, window, size, margin, 2 * estimate.p_value_beyond(bias)
                )

    def _to_test(self, parents: dict[_Pair, Floats]) -> dict[_Pair, Floats]:
        """The parents in windows that were asked about.

        Lag 1 is always a candidate, and then counts for the window that starts with it.
        """
        wide = self.from_lag_one
        for variable in [v for v, window in parents if window == (1, 1) != wide]:
            level = self.windows.index(wide) * self.variables + variable
            parents = {(variable, wide): self._where_known(level, variable, wide)} | parents
        return {pair: values for pair, values in parents.items() if pair[1] in self.asked}

    def _where_known(self, candidate: int, variable: int, window: Window) -> Floats:
        if window not in self.asked:
            return np.asarray(self.candidates[candidate])
        blank = np.where(self.known[variable], 0.0, np.nan)
        return np.asarray(
            self.candidates[candidate] + window_mean(blank, window, self.calendar.person)
        )

    def _lag(self, series: Floats, windows: Sequence[Window], into: Floats) -> None:
        for row, (window, values) in zip(into, product(windows, series), strict=True):
            row[:] = window_mean(values, window, self.calendar.person)
            row[np.isnan(row)] = 0


def _stepwise(gram: Floats, cross: Floats, total: float, rows: int) -> Floats:
    """Least-squares slopes after adding the best candidate, or dropping the worst, until stable."""
    chosen: list[int] = []
    worth = max(KEEP**2, np.log(rows))
    for _ in range(4 * MOST_PARENTS):
        overlap = gram[chosen]
        inverse = np.linalg.inv(overlap[:, chosen])
        slopes = np.zeros(len(cross))
        slopes[chosen] = inverse @ cross[chosen]
        noise = max(total - float(slopes @ cross), _COLLINEAR * total) / max(rows - len(chosen), 1)
        losses = slopes[chosen] ** 2 / inverse.diagonal()
        if chosen and losses.min() < 0.99 * worth * noise:
            del chosen[losses.argmin()]
            continue
        left = gram.diagonal() - (overlap * (inverse @ overlap)).sum(axis=0)
        fresh = np.where(left > _COLLINEAR * rows, left, np.inf)
        gains = (cross - slopes[chosen] @ overlap) ** 2 / fresh
        if gains.max() <= worth * noise or len(chosen) >= min(MOST_PARENTS, rows // 10):
            break
        chosen.append(int(gains.argmax()))
    return slopes
