"""Score a fit on rows that it has not seen: by reweighting its draws, or by fitting again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats
from arviz_stats.utils import ELPDDataLOO
from scipy.special import softmax

from chapter17.engine.convergence import warn
from chapter17.engine.evidence import Evidence
from chapter17.engine.held_out import log_densities
from chapter17.engine.parameters import Parameters
from chapter17.engine.progress import Progress
from chapter17.engine.regression import Regression
from chapter17.engine.sampling import Run, Settings, sample
from chapter17.modelling.design import Design
from chapter17.modelling.limits import chunks
from chapter17.results.scores import log_likelihoods, prediction_scores

REFIT_DRAWS = 1000  # a chain, where that is enough: a refit only has to give a mean
EVEN_ENOUGH = 0.3  # a fold's weights must keep this effective share of the draws
LEAST_DRAWS = 25  # PSIS fits a tail of at least 5 to a fifth of them
PASS_SIZE = 15_000_000  # units x draws. Each pass solves the model for every draw.
# In log density: how far below the top a point still matters, and how much it may rise unseen.
MATTERS, RISE = 5, 4


def groups_to_leave_out(design: Design, name: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered in order of appearance, and the groups' labels."""
    if name is None and not design.factors:
        raise ValueError("The model has no group term. Say which column to use: group='name'.")
    name = design.factor().name if name is None else name
    if design.is_category(name):
        raise ValueError(
            f"The model gives each {name} its own coefficients and says nothing about other "
            f"ones, so it cannot predict a new {name}."
        )
    unit, labels = pd.factorize(design.row_groups(name))
    if len(labels) < 2:
        raise ValueError(f"{name!r} has only one group, so none can be left out.")
    return unit, labels


@dataclass(frozen=True)
class LeavingOut:
    """A fit's draws, with what it takes to fit again."""

    regression: Regression
    parameters: Parameters
    settings: Settings
    seed: int

    def cross_validate(self, fold: np.ndarray) -> pd.Series:
        """The mean of the prediction scores over the folds, which ``fold`` gives row by row."""
        regression, p, scores = self.regression, self.parameters, []
        whole = regression.log_likelihood(p.sigma, p.loadings)
        out_of_reach = self._out_of_reach(fold)
        with Progress("Cross-validating", fold.max() + 1) as progress:
            for number in range(fold.max() + 1):
                held = fold == number
                rest, rng = self._without(held)
                weights = softmax(rest.log_likelihood(p.sigma, p.loadings) - whole)
                if out_of_reach[number] or _effective_share(weights) < EVEN_ENOUGH:
                    run = self._refit(rest, rng, progress)
                    sigma, loadings = run.sigma, run.loadings
                else:
                    chosen = _resample(weights, min(len(p), self.settings.chains * REFIT_DRAWS))
                    sigma, loadings = p.sigma[chosen], p.loadings[chosen]
                    progress.finished += 1
                    progress.show(0)
                # A group with no rows left draws its effects from N(0, Sigma), as a new one does.
                rows, groups = regression.rows[held].renumbered()
                draws = rest.draw(sigma, loadings, rng, wanted=groups)
                scores.append(prediction_scores(draws, rows, regression.y[held]))
        return pd.DataFrame(scores).mean()

    def loo(self, unit: np.ndarray, labels: np.ndarray, by: str) -> ELPDDataLOO:
        """The ELPD of each unit, which ``unit`` gives row by row."""
        regression, p = self.regression, self.parameters
        if len(p) < LEAST_DRAWS:
            raise ValueError(f"LOO needs {LEAST_DRAWS} draws or more, and the fit has {len(p)}.")

        def densities(units: np.ndarray) -> np.ndarray:
            place = np.full(len(labels), -1)
            place[units] = np.arange(len(units))
            return log_densities(regression, place[unit], p.sigma, p.loadings)

        def refit(units: np.ndarray) -> list[float]:
            whole = self._evidence.log_total(p.sigma, p.loadings, np.random.default_rng(self.seed))
            with Progress("Refitting", len(units)) as progress:
                return [whole - log_total(unit == number, progress) for number in units]

        def log_total(left_out: np.ndarray, progress: Progress) -> float:
            rest, rng = self._without(left_out)
            run = self._refit(rest, rng, progress)
            return Evidence(rest).log_total(run.sigma, run.loadings, rng)

        loo = leave_one_out(densities, refit, self._out_of_reach(unit), labels, by, len(p))
        if by == "row":  # the usual p, which counts the group effects too
            runs = log_likelihoods(p, regression.rows, regression.y)
            totals = reduce(np.logaddexp, (_log_sum_exp(run.T) for run in runs))
            loo.p = float(np.sum(totals - np.log(len(p)))) - loo.elpd
        return loo

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.regression)

    def _out_of_reach(self, unit: np.ndarray) -> np.ndarray:
        """For each unit, whether the posterior without it is high where the fit has few draws.

        No diagnostic of the weights can show a mode that was never drawn.
        """
        heights, sigma, loadings = self._evidence.probes()
        without = heights - log_densities(self.regression, unit, sigma, loadings)
        depth = without.max(1, keepdims=True) - without
        return np.any((depth < MATTERS) & (heights.max() - heights - depth > RISE), axis=1)

    def _without(self, left_out: np.ndarray) -> tuple[Regression, np.random.Generator]:
        rng = np.random.default_rng([self.seed, *np.flatnonzero(left_out)])
        return self.regression.without(left_out), rng

    def _refit(self, rest: Regression, rng: np.random.Generator, progress: Progress) -> Run:
        draws = self.settings.draws
        run = sample(rest, replace(self.settings, draws=min(draws, REFIT_DRAWS)), rng, progress)
        if run.problems and draws > REFIT_DRAWS:
            progress.runs += 1
            run = sample(rest, self.settings, rng, progress)
        if run.problems:
            warn(f"In a refit without some of the rows: {run.problems}")
        return run


def leave_one_out(
    densities: Callable[[np.ndarray], np.ndarray],
    refit: Callable[[np.ndarray], list[float]],
    out_of_reach: np.ndarray,
    labels: Sequence | np.ndarray,
    dim: str,
    draws: int,
) -> ELPDDataLOO:
    """Reweight the draws for each unit by ArviZ's PSIS, and refit where that cannot be trusted.

    Both functions take units' numbers. ``densities`` gives each unit's log density given the other
    rows, at the fit's draws of theta, and ``refit`` its ELPD from a fit without it. The units that
    ``out_of_reach`` marks are refitted whatever their weights.
    """
    elpd, kept_in, pareto_k, share = np.empty((4, len(labels)))
    for units in np.array_split(np.arange(len(labels)), 1 + len(labels) * draws // PASS_SIZE):
        held_out = densities(units)
        for part in chunks(len(units), draws):
            these = units[part]
            kept_in[these] = _log_sum_exp(held_out[part]) - np.log(draws)
            elpd[these], pareto_k[these], share[these] = _reweight(held_out[part])
        del held_out  # or two passes would be in memory at once
    good_k = min(0.7, 1 - 1 / np.log10(draws))
    # k is noisy, and blind to the weights' size. So refit whenever they pile up on few draws, and
    # never when they are nearly equal.
    refitted = (~(pareto_k <= good_k) & (share < 0.9)) | (share < 0.05) | out_of_reach
    if (units := np.flatnonzero(refitted)).size:
        elpd[units] = refit(units)

    def labelled(values: np.ndarray) -> xr.DataArray:
        return xr.DataArray(values, {dim: labels}, dim)

    return ELPDDataLOO(
        elpd=float(elpd.sum()),
        se=float(np.sqrt(len(elpd) * elpd.var())),
        p=float(np.sum(kept_in - elpd)),
        n_samples=draws,
        n_data_points=len(elpd),
        scale="log",
        warning=False,
        good_k=good_k,
        elpd_i=labelled(elpd),
        pareto_k=labelled(np.where(refitted, 0, pareto_k)),
        influence_pareto_k=labelled(pareto_k),
    )


def _resample(weights: np.ndarray, count: int) -> np.ndarray:
    """Systematic resampling: each draw's number, about ``count`` times its weight."""
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count)


def _log_sum_exp(values: np.ndarray) -> np.ndarray:
    """Along each row. SciPy's takes over twice as long, which a large LOO would feel."""
    highest = values.max(1)
    return highest + np.log(np.exp(values - highest[:, None]).sum(1))


def _effective_share(weights: np.ndarray) -> np.ndarray:
    return weights.mean(-1) ** 2 / (weights**2).mean(-1)


def _reweight(held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each unit's ELPD, its Pareto k, and its weights' effective share of the draws."""
    lowest = held_out.min(1)
    weights = np.exp(lowest[:, None] - held_out)
    share = _effective_share(weights)
    elpd, pareto_k = lowest - np.log(weights.mean(1)), np.full(len(held_out), np.nan)
    # In large data nearly every row has equal weights, where smoothing is slow and does nothing.
    # Their k is not estimated.
    if (uneven := share < 0.999).any():
        smooth, pareto_k[uneven] = array_stats.psislw(held_out[uneven])
        elpd[uneven] = _log_sum_exp(smooth + held_out[uneven]) - _log_sum_exp(smooth)
    return elpd, pareto_k, share
