"""A fitted model, and the ways to judge it."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.utils import ELPDDataLOO

from chapter17.engine.convergence import diagnose, warn
from chapter17.engine.held_out import HeldOut
from chapter17.engine.progress import Progress
from chapter17.engine.runs import Run, run
from chapter17.engine.sampling import Settings
from chapter17.engine.threads import one_thread
from chapter17.modelling import ids
from chapter17.modelling.design import require_column
from chapter17.modelling.limits import check_count
from chapter17.results.draws import Draws
from chapter17.results.scores import leave_one_out, prediction_scores

REFIT_DRAWS = 1000  # a chain, where that is enough: a refit only has to give a mean


@dataclass(eq=False, repr=False)
class Fit(Draws):
    """Posterior draws, from `fit`. It has all that `Draws` has."""

    _run: Run
    _settings: Settings

    @cached_property
    def idata(self) -> xr.DataTree:
        """The draws under Bambi's names, for ArviZ and for ``model.predict``."""
        return super().idata.assign(sample_stats=xr.DataTree(self._run.statistics.copy(deep=True)))

    def diagnostics(self) -> pd.Series:
        """Divergences, and the largest R-hat and smallest bulk ESS over all parameters."""
        arrays = [variable.values for variable in self._dataset().values()]
        return diagnose(arrays, self._run.statistics.diverging.values)

    @one_thread
    def prediction_summary(self) -> pd.Series:
        """How close the predictions are to the rows that the model was fitted on.

        ``mae`` is the median distance from the predictive mean, and ``mae_scaled`` the same in
        predictive sds. ``within_50`` and ``within_95`` are the shares of rows inside their
        equal-tailed intervals.
        """
        return prediction_scores(self._parameters, self.design.rows, self.design.y)

    @one_thread
    def cross_validate(self, k: int = 10, group: str | None = None, seed: int = 0) -> pd.Series:
        """`prediction_summary` on held-out whole groups, averaged over ``k`` folds.

        ``group`` names the column for a model with no group term. ``seed`` deals the groups into
        folds, so that models of the same rows meet the same folds.
        """
        check_count("k", k, least=2)
        unit, labels = self._units(group)
        if k > len(labels):
            raise ValueError(f"k={k} folds need as many groups, and there are {len(labels)}.")
        fold = (np.random.default_rng(seed).permutation(len(labels)) % k)[unit]
        rows, y, scores = self.design.rows, self.design.y, []
        with Progress("Cross-validating", k) as progress:
            for held in (fold == number for number in range(k)):
                refit, rng = self._refit(~held, progress)
                # A group with no rows left draws its effects from N(0, Sigma), as a new one does.
                scores.append(prediction_scores(refit.parameters(rng), rows[held], y[held]))
        return pd.DataFrame(scores).mean()

    def loo(self, by: str = "row", group: str | None = None) -> ELPDDataLOO:
        """The ELPD for a new row of a known group (``by="row"``), or for a new group.

        A unit whose Pareto k is too high is refitted exactly; ``influence_pareto_k`` keeps its k.
        ``group`` names the column for a model with no group term.

        Examples
        --------
        >>> fit.loo(by="group").influence_pareto_k.idxmax()  # doctest: +SKIP
        """
        if by not in ("row", "group"):
            raise ValueError(f"by must be 'row' or 'group', not {by!r}.")
        key = by, group if by == "group" and group != self.design.group else None
        if key not in self._loos:
            self._loos[key] = self._leave_one_out(*key)
        return deepcopy(self._loos[key])

    def coefficients_given(self, sigma_y: float, covariance: np.ndarray) -> pd.DataFrame:
        """Each group's mean coefficients if sigma_y and Sigma were known to have these values."""
        self._need_groups()
        names = self.design.varying_names
        covariance = np.atleast_2d(np.asarray(covariance, dtype=float))
        if covariance.shape != (len(names), len(names)) or not 0 < sigma_y < np.inf:
            raise ValueError(f"Give a positive sigma_y and the covariance matrix of {names}.")
        inverse = np.linalg.inv(self._run.regression.basis)
        variances, axes = np.linalg.eigh(inverse @ covariance @ inverse.T)
        if not variances[0] >= -1e-8 * variances[-1]:
            raise ValueError("The covariance matrix gives some combination a negative variance.")
        root = axes * np.sqrt(np.maximum(variances, 0)) / sigma_y
        given = replace(self._run, sigma=np.array([float(sigma_y)]), root=root[None])
        means = self._own_coefficients(given.parameters(None))[0]
        return pd.DataFrame(means, pd.Index(self.design.groups, name="group"), names)

    @cached_property
    def _loos(self) -> dict[tuple[str, str | None], ELPDDataLOO]:
        return {}

    @one_thread
    def _leave_one_out(self, by: str, group: str | None) -> ELPDDataLOO:
        numbers = np.arange(len(self.design.y))
        unit, labels = self._units(group) if by == "group" else (numbers, numbers)
        members = np.split(np.argsort(unit, stable=True), np.cumsum(np.bincount(unit))[:-1])
        held_out = HeldOut(self._run.regression, self.design.rows, self.design.y)

        def densities(units: np.ndarray, theta: Run = self._run) -> tuple[np.ndarray, np.ndarray]:
            root = np.linalg.solve(self._run.regression.frame, theta.regression.frame) @ theta.root
            if by == "row":
                return held_out.rows(theta.sigma, root, units)
            return held_out.groups(theta.sigma, root, [members[number] for number in units])

        def refit(units: np.ndarray) -> list[np.ndarray]:
            with Progress("Refitting", len(units)) as progress:
                return [
                    densities(one, self._refit(unit != one, progress)[0])[0].ravel()
                    for one in units[:, None]
                ]

        return leave_one_out(densities, refit, labels, by, len(self._parameters))

    def _refit(self, kept: np.ndarray, progress: Progress) -> tuple[Run, np.random.Generator]:
        design, rng = self.design, np.random.default_rng([self._seed, *np.flatnonzero(~kept)])
        settings = replace(self._settings, draws=min(self._settings.draws, REFIT_DRAWS))
        data = design.rows[kept], design.y[kept], self._priors, len(design.groups)
        refit = run(*data, settings, rng, progress)
        if refit.problems and settings != self._settings:
            progress.runs += 1
            refit = run(*data, self._settings, rng, progress)
        warn(refit.problems and f"In a refit without some of the rows: {refit.problems}")
        return refit, rng

    def _units(self, group: str | None) -> tuple[np.ndarray, np.ndarray]:
        """Each row's group, numbered in order of appearance, and the groups' labels."""
        design, name = self.design, group or self.design.group
        if name is None:
            raise ValueError("The model has no group term. Say which column to use: group='name'.")
        if design.group not in (None, name):
            raise ValueError(f"The model's groups are {design.group!r}, so leave out group=.")
        if design.is_category(name):
            raise ValueError(
                f"The model gives each {name} its own coefficients and says nothing about other "
                f"ones, so it cannot predict a new {name}."
            )
        labels = design.row_groups
        if design.group is None:
            require_column(design.table, name)
            column = design.table[name]
            labels = np.array([str(value) for value in ids.match(column, column.unique())], object)
        unit, labels = pd.factorize(labels)
        if len(labels) < 2:
            raise ValueError(f"{name!r} has only one group, so none can be left out.")
        return unit, labels
