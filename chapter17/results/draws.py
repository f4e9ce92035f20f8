"""Draws of every parameter of a model, from its prior or its posterior, and what follows."""

from dataclasses import dataclass, replace
from functools import cached_property

import bambi as bmb
import numpy as np
import pandas as pd
import xarray as xr

from chapter17.engine.parameters import Parameters
from chapter17.engine.threads import one_thread
from chapter17.modelling.design import Design
from chapter17.modelling.limits import check_count, check_prediction_size, check_size, chunks
from chapter17.modelling.priors import Priors
from chapter17.results.naming import as_dataset, notation
from chapter17.results.streams import row_streams, stream


@dataclass(eq=False, repr=False)
class Draws:
    """What `prior_predictive` returns, and the larger part of a `Fit`.

    Attributes
    ----------
    model : bmb.Model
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

    def __repr__(self) -> str:
        size = f"{self._chains} x {len(self._parameters) // self._chains:,}"
        return f"<{size} {self._kind} draws of {self.design.formula}>"

    @property
    def priors(self) -> pd.DataFrame:
        """The prior of each parameter, and whether it is yours or a default."""
        return self._priors.table.copy()

    @cached_property
    def idata(self) -> xr.DataTree:
        """The draws under Bambi's names, for ArviZ and for ``model.predict``."""
        observed = {self.design.response: ("__obs__", self.design.y.copy())}
        rows = {"__obs__": np.arange(len(self.design.y))}
        groups = {self._kind: self._dataset(), "observed_data": xr.Dataset(observed, rows)}
        return xr.DataTree.from_dict(groups)

    def summary(self, prob: float = 0.8) -> pd.DataFrame:
        """Medians and equal-tailed intervals of the global parameters, in the slides' notation.

        Examples
        --------
        >>> fit.summary().loc["beta_1", ["lower", "upper"]]  # doctest: +SKIP
        """
        if not 0 < prob < 1:
            raise ValueError(f"prob must lie between 0 and 1, as in 0.8, not {prob}.")
        p, terms = self._parameters, notation(self.design)
        values = np.column_stack([p.beta, p.sigma, p.sds(), p.correlations()])
        median, lower, upper = np.quantile(values, [0.5, (1 - prob) / 2, (1 + prob) / 2], axis=0)
        return terms.to_frame().assign(median=median, lower=lower, upper=upper)

    def predict(self, rows: pd.DataFrame | None = None, seed: int | None = None) -> xr.DataArray:
        """Predictive draws (chain, draw, row) for new rows, or for the fitted ones.

        Each unseen group gets its own effects from N(0, Sigma), which its rows share. A row's
        draws are the same in every call, whatever rows stand beside it, unless ``seed`` differs.

        Examples
        --------
        >>> fit.predict(pd.DataFrame({"runner": [1, "Miles"], "age": 61}))  # doctest: +SKIP
        """
        return self._simulate(rows, seed, population=False, noise=True)

    def expected(
        self, rows: pd.DataFrame | None = None, population: bool = False, seed: int | None = None
    ) -> xr.DataArray:
        """As `predict`, without the noise sigma_y. ``population=True`` gives the global line."""
        return self._simulate(rows, seed, population, noise=False)

    def coefficients(self) -> xr.DataArray:
        """Each group's own line, indexed (chain, draw, group, coefficient).

        That is beta + b_j, plus what the group's own values of group-level predictors add.
        """
        self._need_groups()
        values = self._own_coefficients(self._parameters)
        return self._array(values, group=self.design.groups, coefficient=self.design.varying_names)

    def covariance(self) -> xr.DataArray:
        """Sigma, indexed (chain, draw, coefficient, other)."""
        self._need_groups()
        root, names = self._parameters.root, self.design.varying_names
        return self._array(root @ root.mT, coefficient=names, other=names)

    @one_thread
    def variance_shares(self) -> xr.Dataset:
        """Where the variance around the global line comes from, draw by draw.

        ``between`` and ``within`` groups add up to 1, on average over the fitted rows. ``pi`` is
        each varying coefficient's share of the trace of Sigma; it depends on units and origins.
        """
        self._need_groups()
        p, varying = self._parameters, self.design.rows.varying
        typical_row = np.linalg.qr(varying / np.sqrt(len(varying)), mode="r")
        added = np.sum((typical_row @ p.root) ** 2, axis=(1, 2))
        between, variances = self._array(added / (added + p.sigma**2)), p.sds() ** 2
        pi = variances / variances.sum(1, keepdims=True)
        pi_array = self._array(pi, coefficient=self.design.varying_names)
        return xr.Dataset({"between": between, "within": 1 - between, "pi": pi_array})

    def thin(self, draws: int) -> "Draws":
        """At most this many draws, evenly spaced, as one chain."""
        check_count("draws", draws)
        total = len(self._parameters)
        kept = self._parameters[np.linspace(0, total - 1, min(draws, total)).astype(int)]
        return Draws(self.model, self.design, self._priors, kept, 1, self._seed, self._kind)

    def _dataset(self) -> xr.Dataset:
        p = self._parameters
        # Bambi expects effects for its levels with no rows too. They keep their prior.
        effects, levels = p.effects, len(self.design.levels)
        if levels > len(self.design.groups):
            check_size(groups=levels, varying=effects.shape[-1], draws=len(p))
            effects = p.new_effects(levels, stream(self._seed, "levels"))
            effects[:, self.design.level_places] = p.effects
        arrays = p.beta, p.sigma, effects, p.sds(), p.correlations()
        return as_dataset(self.design, *map(self._by_chain, arrays))

    @one_thread
    def _simulate(
        self, table: pd.DataFrame | None, seed: int | None, population: bool, noise: bool
    ) -> xr.DataArray:
        rows = self.design.rows if table is None else self.design.new_rows(table, population)
        if population:
            rows = replace(rows, varying=rows.varying[:, :0])
        check_prediction_size(len(rows), len(self._parameters))
        p, seed = self._parameters, self._seed if seed is None else seed
        if rows.unseen:
            unseen = [p.new_effects(1, stream(seed, label)) for label in rows.unseen]
            p = replace(p, effects=np.hstack([p.effects, *unseen]))
        values = np.empty((len(p), len(rows)), order="F")
        for batch in chunks(len(p), len(rows)):
            values[batch] = p[batch].mean(rows)
        if noise:
            labels = [*(self.design.groups or [""]), *rows.unseen]
            for row, rng in enumerate(row_streams(seed, rows, labels)):
                values[:, row] += p.sigma * rng.standard_normal(len(p))
        return self._array(values, row=np.arange(len(rows))).rename(self.design.response)

    @one_thread
    def _own_coefficients(self, p: Parameters) -> np.ndarray:
        with_offset = np.column_stack([p.beta, np.ones(len(p))])
        return p.effects + np.tensordot(with_offset, self.design.own_weights(), (1, 1))

    def _by_chain(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(self._chains, len(values) // self._chains, *values.shape[1:])

    def _array(self, values: np.ndarray, **labels: object) -> xr.DataArray:
        values = self._by_chain(values)
        coords = {"chain": np.arange(len(values)), "draw": np.arange(values.shape[1])} | labels
        return xr.DataArray(values, coords, list(coords))

    def _need_groups(self) -> None:
        if self.design.group is None:
            raise ValueError(f"{self.design.formula!r} has no group term, so nothing varies.")
