"""Draws of every parameter of a model, from its prior or its posterior, and what follows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import bambi as bmb
import numpy as np
import pandas as pd
import xarray as xr

from chapter17.engine import theta
from chapter17.engine.parameters import Parameters
from chapter17.engine.threads import one_thread
from chapter17.modelling.building import bambi_model
from chapter17.modelling.design import Design
from chapter17.modelling.factors import Factor
from chapter17.modelling.limits import check_count, check_prediction_size, chunks
from chapter17.modelling.own_lines import own_weights
from chapter17.modelling.priors import Priors
from chapter17.results.naming import as_dataset, in_notation
from chapter17.results.streams import row_streams, stream


@dataclass(eq=False, repr=False, kw_only=True)
class Draws:
    """What `prior_predictive` returns, and the larger part of a `Fit`.

    Attributes
    ----------
    model : bambi.Model
    design : Design
        The rows, names and groups in use.
    """

    model: bmb.Model
    design: Design
    _priors: Priors
    _parameters: Parameters
    _chains: int
    _seed: int
    _kind: str

    @classmethod
    def from_prior(
        cls, model: bmb.Model, design: Design, priors: Priors, draws: int, rng: np.random.Generator
    ) -> "Draws":
        """Independent draws from the priors, as one chain."""
        sigma, loadings = theta.draw_from_prior(priors, draws, rng)
        beta = priors.mean + rng.standard_normal((draws, len(priors.mean))) @ priors.scale.T
        p = Parameters(sigma, loadings, priors.uncentred(beta), [])
        effects = [p.new_effects(each.columns, each.groups, rng) for each in design.rows.factors]
        return cls(
            model=model,
            design=design,
            _priors=priors,
            _parameters=replace(p, effects=effects),
            _chains=1,
            _seed=int(rng.integers(2**63)),
            _kind="prior",
        )

    def __repr__(self) -> str:
        size = f"{self._chains} x {len(self._parameters) // self._chains:,}"
        return f"<{size} {self._kind} draws of {self.design.formula}>"

    def __getstate__(self) -> dict[str, Any]:
        # A Bambi model cannot be pickled, so keep what builds it.
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        del state["design"]
        return state | {"model": (self.design.formula, self.design.table, self.design.namespace)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        formula, table, namespace = state["model"]
        model = bambi_model(formula, table, state["_priors"].choices, namespace)
        vars(self).update(state, model=model, design=Design(model))

    @property
    def priors(self) -> pd.DataFrame:
        """Each prior in use, under the name that sets it, and whether it is yours or a default."""
        return self._priors.table.copy()

    @cached_property
    def idata(self) -> xr.DataTree:
        """A copy of the draws under Bambi's names, for ArviZ and for ``model.predict``."""
        return xr.DataTree.from_dict(self._groups())

    def summary(self, prob: float = 0.8) -> pd.DataFrame:
        """Medians and equal-tailed intervals of the global parameters.

        Parameters
        ----------
        prob : float
            The probability inside each interval.

        Returns
        -------
        pandas.DataFrame
            Indexed by the slides' symbols. With several factors, each factor's carry its name, as
            in ``sigma_0[subject]``.

        Examples
        --------
        >>> list(fit.summary().index)
        ['beta_0', 'beta_1', 'sigma_y', 'sigma_0', 'sigma_1', 'rho']
        """
        if not 0 < prob < 1:
            raise ValueError(f"prob must lie between 0 and 1, as in 0.8, not {prob}.")
        terms, values = in_notation(self.design, self._parameters)
        median, lower, upper = np.quantile(values, [0.5, (1 - prob) / 2, (1 + prob) / 2], axis=0)
        return terms.to_frame().assign(median=median, lower=lower, upper=upper)

    def predict(self, rows: pd.DataFrame | None = None, seed: int | None = None) -> xr.DataArray:
        """Draw the response of new rows, or of the fitted ones.

        Parameters
        ----------
        rows : pandas.DataFrame, optional
            With the formula's predictors and groups. Each unseen group gets its own effects from
            N(0, Sigma), which its rows share.
        seed : int, optional
            For other draws. Without it a row gets the same ones in every call, whatever rows
            stand beside it.

        Returns
        -------
        xarray.DataArray
            Indexed (chain, draw, row).

        Examples
        --------
        >>> known, new = fit.predict(pd.DataFrame({"runner": [1, "Miles"], "age": 61})).T
        >>> bool(new.std() > 2 * known.std())
        True
        """
        return self._simulate(rows, seed, [], noise=True)

    def expected(
        self,
        rows: pd.DataFrame | None = None,
        population: bool | Sequence[str] = False,
        seed: int | None = None,
    ) -> xr.DataArray:
        """Draw the mean response: `predict` without the noise sigma_y.

        Parameters
        ----------
        rows, seed
            As in `predict`.
        population : bool or list of str
            Leave out every group term, which gives the global line, or those of the factors named.
            The rows need no column for these.

        Returns
        -------
        xarray.DataArray
            Indexed (chain, draw, row).

        Examples
        --------
        >>> round(float(fit.expected(pd.DataFrame({"age": [55]}), population=True).mean()), -1)
        90.0
        """
        left_out = list(self.design.factors) if population else []
        if np.asarray(population).dtype.kind == "U":
            left_out = [self.design.factor(str(name)).name for name in np.ravel(population)]
        return self._simulate(rows, seed, left_out, noise=False)

    def coefficients(self, group: str | None = None) -> xr.DataArray:
        """Draw each group's own line.

        That is beta + b_j, plus what the group's own values of group-level predictors add, plus the
        effects of any larger group that it lies in. Predictors that vary within groups, and have
        no varying slope, stand at 0.

        Parameters
        ----------
        group : str, optional
            The factor, if there are several.

        Returns
        -------
        xarray.DataArray
            Indexed (chain, draw, group, coefficient).

        Examples
        --------
        >>> fit.coefficients().sel(group="10", coefficient="age").dims
        ('chain', 'draw')
        """
        factor = self.design.factor(group)
        values = self._own_coefficients(self._parameters, factor)
        return self._array(values, group=factor.groups, coefficient=factor.coefficients)

    def effects(self, group: str | None = None) -> xr.DataArray:
        """Draw each group's effects b_j: how far its own line lies from what is expected of it.

        Parameters
        ----------
        group : str, optional
            The factor, if there are several.

        Returns
        -------
        xarray.DataArray
            Indexed (chain, draw, group, coefficient).

        Examples
        --------
        >>> fit.effects().shape
        (4, 1000, 36, 2)
        """
        factor = self.design.factor(group)
        values = self._parameters.effects[list(self.design.factors).index(factor.name)]
        return self._array(values.copy(), group=factor.groups, coefficient=factor.coefficients)

    def noise(self) -> xr.DataArray:
        """Draw sigma_y, the sd of rows around their mean.

        Returns
        -------
        xarray.DataArray
            Indexed (chain, draw).

        Examples
        --------
        >>> round(float(fit.noise().mean()))
        5
        """
        return self._array(self._parameters.sigma.copy())

    def covariance(self, group: str | None = None) -> xr.DataArray:
        """Draw Sigma, the covariance matrix of a factor's varying coefficients.

        Parameters
        ----------
        group : str, optional
            The factor, if there are several.

        Returns
        -------
        xarray.DataArray
            Indexed (chain, draw, coefficient, other).

        Examples
        --------
        >>> fit.covariance().mean(["chain", "draw"]).shape
        (2, 2)
        """
        factor = self.design.factor(group)
        columns, names = factor.membership.columns, factor.coefficients
        loadings = self._parameters.loadings[:, columns, columns]
        return self._array(loadings @ loadings.mT, coefficient=names, other=names)

    @one_thread
    def variance_shares(self) -> xr.Dataset:
        """Draw the shares of the variance around the global line, on average over the fitted rows.

        Returns
        -------
        xarray.Dataset
            ``between`` and ``within`` groups add up to 1, and each factor's part of ``between``
            stands under its name. ``pi`` is each varying coefficient's share of the trace of its
            factor's Sigma; it depends on units and origins.

        Examples
        --------
        >>> list(fit.variance_shares())
        ['between', 'within', 'pi', 'runner']
        """
        p, factors = self._parameters, self.design.factors
        if not factors:
            raise ValueError(f"{self.design.formula!r} has no group term, so nothing varies.")
        variances, pi, names = {}, [], []
        for name, factor in factors.items():
            columns = factor.membership.columns
            varying, squares = self.design.rows.varying[:, columns], p.sds(columns) ** 2
            typical_row = np.linalg.qr(varying / np.sqrt(len(varying)), mode="r")
            variances[name] = np.sum((typical_row @ p.loadings[:, columns, columns]) ** 2, (1, 2))
            pi.append(squares / squares.sum(1, keepdims=True))
            names += [c if len(factors) == 1 else f"{c}|{name}" for c in factor.coefficients]
        total = sum(variances.values()) + p.sigma**2
        within = self._array(p.sigma**2 / total)
        shares = xr.Dataset({"between": 1 - within, "within": within})
        shares["pi"] = self._array(np.hstack(pi), coefficient=names)
        for name, variance in variances.items():
            label = f"{name}_share" if name in shares.variables else name
            shares[label] = self._array(variance / total)
        return shares

    def thin(self, draws: int) -> "Draws":
        """Keep fewer draws, evenly spaced, as one chain.

        Parameters
        ----------
        draws : int
            At most so many are kept.

        Returns
        -------
        Draws

        Examples
        --------
        >>> fit.thin(200)
        <1 x 200 posterior draws of net ~ age + (age | runner)>
        """
        check_count("draws", draws)
        total = len(self._parameters)
        kept = self._parameters[np.linspace(0, total - 1, min(draws, total)).astype(int)]
        state = {field.name: getattr(self, field.name) for field in fields(Draws)}
        return replace(Draws(**state), _parameters=kept, _chains=1)

    def _groups(self) -> dict[str, xr.Dataset]:
        draws = as_dataset(self.design, self._parameters, self._chains, self._seed)
        observed = {self.design.response: ("__obs__", self.design.y.copy())}
        rows = {"__obs__": np.arange(len(self.design.y))}
        return {self._kind: draws, "observed_data": xr.Dataset(observed, rows)}

    @one_thread
    def _simulate(
        self, table: pd.DataFrame | None, seed: int | None, left_out: list[str], noise: bool
    ) -> xr.DataArray:
        design, p = self.design, self._parameters
        seed = self._seed if seed is None else seed
        rows, labels = design.new_rows(None if table is None else pd.DataFrame(table), left_out)
        check_prediction_size(len(rows), len(p))

        effects = list(p.effects)
        for k, membership in enumerate(rows.factors):
            unseen = labels[k][effects[k].shape[1] :]
            new = [p.new_effects(membership.columns, 1, stream(seed, k, name)) for name in unseen]
            if new:
                effects[k] = np.hstack([effects[k], *new])
        p = replace(p, effects=effects)
        values = np.empty((len(p), len(rows)), order="F")
        for batch in chunks(len(p), len(rows)):
            values[batch] = p[batch].mean(rows)
        if noise:
            for row, rng in enumerate(row_streams(seed, rows, labels)):
                values[:, row] += p.sigma * rng.standard_normal(len(p))
        return self._array(values, row=np.arange(len(rows))).rename(design.response)

    @one_thread
    def _own_coefficients(self, p: Parameters, factor: Factor) -> np.ndarray:
        with_offset = np.column_stack([p.beta, np.ones(len(p))])
        weights = own_weights(self.design, factor)
        of_common, of_varying = np.split(weights, [with_offset.shape[1]], axis=1)
        own = np.tensordot(with_offset, of_common, (1, 1))
        for other, effects in zip(self.design.rows.factors, p.effects, strict=True):
            if other is factor.membership:
                own += effects
            elif factor.constant(other.group):
                larger = effects[:, other.group[factor.first_rows]]
                own += np.einsum("sjc,jck->sjk", larger, of_varying[:, other.columns])
        return own

    def _array(self, values: np.ndarray, **labels: object) -> xr.DataArray:
        values = values.reshape(self._chains, len(values) // self._chains, *values.shape[1:])
        coords = {"chain": np.arange(len(values)), "draw": np.arange(values.shape[1])} | labels
        return xr.DataArray(values, coords, list(coords))
