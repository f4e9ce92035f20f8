"""A fitted model, and the ways to judge it and to keep it."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.utils import ELPDDataLOO
from numpy.typing import ArrayLike
from scipy import linalg

from chapter17.engine.convergence import diagnose
from chapter17.engine.regression import Regression
from chapter17.engine.sampling import Settings
from chapter17.engine.threads import one_thread
from chapter17.modelling.limits import check_count
from chapter17.results import saving
from chapter17.results.draws import Draws
from chapter17.results.for_arviz import further_groups
from chapter17.results.leaving_out import LeavingOut, groups_to_leave_out
from chapter17.results.scores import prediction_scores


@dataclass(eq=False, repr=False, kw_only=True)
class Fit(Draws):
    """Posterior draws, from `fit` or `read_fit`. It has all that `Draws` has."""

    _statistics: dict[str, np.ndarray]
    _settings: Settings

    def diagnostics(self) -> pd.Series:
        """Check the chains.

        Returns
        -------
        pandas.Series
            The number of divergences, and the largest R-hat and smallest bulk ESS of any parameter.

        Examples
        --------
        >>> list(fit.diagnostics().index)
        ['divergences', 'max_r_hat', 'min_ess_bulk']
        """
        arrays = [variable.values for variable in self._groups()["posterior"].values()]
        return pd.Series(diagnose(arrays, self._statistics["diverging"])._asdict())

    @one_thread
    def prediction_summary(self) -> pd.Series:
        """Say how close the predictions are to the rows that the model was fitted on.

        Returns
        -------
        pandas.Series
            ``mae`` is the median distance from the predictive mean, and ``mae_scaled`` the same in
            predictive sds. ``within_50`` and ``within_95`` are the shares of rows inside their
            equal-tailed intervals.

        Examples
        --------
        >>> bool(fit.prediction_summary()["within_95"] > 0.9)
        True
        """
        return prediction_scores(self._parameters, self.design.rows, self.design.y)

    @one_thread
    def cross_validate(self, k: int = 10, group: str | None = None, seed: int = 0) -> pd.Series:
        """Give `prediction_summary` for whole groups that a fit has not seen.

        Parameters
        ----------
        k : int
            The number of folds. One that moves the posterior much takes one more fit.
        group : str, optional
            As in `loo`.
        seed : int
            It deals the groups into folds, so models of the same rows meet the same folds.

        Returns
        -------
        pandas.Series
            The mean over the folds.

        Examples
        --------
        >>> bool(fit.cross_validate(k=2)["mae"] > fit.prediction_summary()["mae"])
        True
        """
        check_count("k", k, least=2)
        unit, labels = groups_to_leave_out(self.design, group)
        if k > len(labels):
            raise ValueError(f"k={k} folds need as many groups, and there are {len(labels)}.")
        fold = np.random.default_rng(seed).permutation(len(labels)) % k
        return self._leaving_out.cross_validate(fold[unit])

    @one_thread
    def loo(self, by: str = "row", group: str | None = None) -> ELPDDataLOO:
        """Estimate the expected log predictive density (ELPD) by leaving out one unit at a time.

        Parameters
        ----------
        by : {"row", "group"}
            Score a new row of known groups, or a whole new group.
        group : str, optional
            A factor or any other column. It may be left out while the model has one factor. Groups
            that lie inside the one left out go with it, and groups that cross it stay known.

        Returns
        -------
        arviz.ELPDData
            A unit whose weights fail is refitted. Its ``pareto_k`` is then 0, and
            ``influence_pareto_k`` keeps the value.

        Examples
        --------
        >>> fit.loo(by="group").elpd_i.idxmin().item()
        '17'
        """
        if by not in ("row", "group"):
            raise ValueError(f"by must be 'row' or 'group', not {by!r}.")
        unit = labels = np.arange(len(self.design.y))
        if by == "group":
            unit, labels = groups_to_leave_out(self.design, group)
        key = by, unit.tobytes(), tuple(labels)
        if key not in self._loos:
            self._loos[key] = self._leaving_out.loo(unit, labels, by)
        return deepcopy(self._loos[key])

    @one_thread
    def coefficients_given(
        self,
        sigma_y: float,
        covariance: ArrayLike | Mapping[str, ArrayLike],
        group: str | None = None,
    ) -> pd.DataFrame:
        """Give the mean of `coefficients` if sigma_y and Sigma were known.

        Parameters
        ----------
        sigma_y : float
        covariance : array or dict of arrays
            Sigma. With several factors, each one's under its name.
        group : str, optional
            The factor to report, if there are several.

        Returns
        -------
        pandas.DataFrame
            A row for each group.

        Examples
        --------
        >>> fit.coefficients_given(5, np.zeros((2, 2))).round(6).nunique().tolist()
        [1, 1]
        """
        factor, regression = self.design.factor(group), self._leaving_out.regression
        given = covariance if isinstance(covariance, Mapping) else {factor.name: covariance}
        blocks = []
        for name, each in self.design.factors.items():
            matrix = np.atleast_2d(np.asarray(given.get(name, []), dtype=float))
            if matrix.shape != (each.membership.q,) * 2 or not 0 < sigma_y < np.inf:
                raise ValueError(
                    f"Give a positive sigma_y and, for {name!r}, the covariance matrix of "
                    f"{each.coefficients}."
                )
            # In the sampler's coordinates, where no far origin hides a small variance.
            to_user = regression.to_user[each.membership.columns, each.membership.columns]
            rescaled = np.linalg.solve(to_user, np.linalg.solve(to_user, matrix).T)
            variances, axes = np.linalg.eigh(rescaled)
            if not variances[0] >= -1e-8 * variances[-1]:
                raise ValueError("The covariance matrix gives a combination a negative variance.")
            blocks.append(to_user @ axes * np.sqrt(np.maximum(variances, 0)))
        means = regression.draw(np.array([float(sigma_y)]), linalg.block_diag(*blocks)[None], None)
        own = self._own_coefficients(means, factor)[0]
        return pd.DataFrame(own, pd.Index(factor.groups, name="group"), factor.coefficients)

    @one_thread
    def to_arviz(self) -> xr.DataTree:
        """Gather all that ArviZ can use.

        Returns
        -------
        xarray.DataTree
            The groups of `idata`, and ``prior``, ``prior_predictive``, ``posterior_predictive``,
            ``log_likelihood`` and ``log_prior``, under the priors that this fit used.

        Examples
        --------
        >>> fit.to_arviz()["log_likelihood"]["net"].dims
        ('chain', 'draw', '__obs__')
        """
        return xr.DataTree.from_dict(self._groups() | further_groups(self))

    def save(self, path: str | Path) -> None:
        """Write the fit to a netCDF file, for `read_fit`.

        The file holds the rows in use with every column of their table.

        Parameters
        ----------
        path : str or pathlib.Path
            A saved fit that is there is replaced, in one step. Any other file is refused.

        Examples
        --------
        >>> fit.save("fit.nc")
        >>> ch.read_fit("fit.nc").summary().equals(fit.summary())
        True
        """
        saving.write(self, self._settings, Path(path).expanduser())

    def _groups(self) -> dict[str, xr.Dataset]:
        record = {name: (("chain", "draw"), v.copy()) for name, v in self._statistics.items()}
        coords = {"chain": np.arange(self._chains), "draw": np.arange(self._settings.draws)}
        return super()._groups() | {"sample_stats": xr.Dataset(record, coords)}

    @cached_property
    def _leaving_out(self) -> LeavingOut:
        regression = Regression(self.design.rows, self.design.y, self._priors)
        return LeavingOut(regression, self._parameters, self._settings, self._seed)

    @cached_property
    def _loos(self) -> dict[tuple, ELPDDataLOO]:
        return {}


@one_thread
def read_fit(path: str | Path) -> Fit:
    """Read a fit that `Fit.save` wrote. Nothing is sampled, and no code in the file is run.

    Parameters
    ----------
    path : str or pathlib.Path

    Returns
    -------
    Fit

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved fit, or has a formula that calls anything but the
        documented transformations.

    Examples
    --------
    >>> fit.save("fit.nc")
    >>> ch.read_fit("fit.nc")
    <4 x 1,000 posterior draws of net ~ age + (age | runner)>
    """
    return Fit(**saving.read(Path(path).expanduser()))
