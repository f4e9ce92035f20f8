"""Draws of every parameter, as plain arrays."""

from dataclasses import dataclass

import numpy as np

from chapter17.modelling.rows import Rows


@dataclass(frozen=True)
class Parameters:
    """Draws on the user's scale, chain after chain along the first axis."""

    sigma: np.ndarray
    loadings: np.ndarray  # (draw, varying, varying), with Sigma = loadings @ loadings.T
    beta: np.ndarray  # (draw, common)
    effects: list[np.ndarray]  # for each factor (draw, group, its varying coefficients)

    def __len__(self) -> int:
        return len(self.sigma)

    def __getitem__(self, index: slice | np.ndarray) -> "Parameters":
        effects = [each[index] for each in self.effects]
        return Parameters(self.sigma[index], self.loadings[index], self.beta[index], effects)

    def new_effects(self, columns: slice, groups: int, rng: np.random.Generator) -> np.ndarray:
        """Effects of fresh groups on one factor's columns: independent N(0, Sigma) in each draw."""
        loadings = self.loadings[:, columns, columns]
        return rng.standard_normal((len(self), groups, loadings.shape[-1])) @ loadings.mT

    def mean(self, rows: Rows) -> np.ndarray:
        """The expected response, indexed (draw, row)."""
        mean = self.beta @ rows.common.T + rows.offset
        for effects, factor in zip(self.effects, rows.factors, strict=True):
            for k, column in enumerate(rows.varying[:, factor.columns].T):
                mean += effects[:, :, k].take(factor.group, axis=1) * column
        return mean

    def sds(self, columns: slice) -> np.ndarray:
        """The sds of one factor's coefficients, indexed (draw, coefficient)."""
        return np.linalg.norm(self.loadings[:, columns], axis=2)

    def correlations(self, columns: slice, pairs: list[tuple[int, int]]) -> np.ndarray:
        """The correlations of these pairs of one factor's coefficients, indexed (draw, pair)."""
        unit = self.loadings[:, columns] / self.sds(columns)[:, :, None]
        first, second = np.array(pairs, dtype=int).reshape(-1, 2).T
        return np.sum(unit[:, first] * unit[:, second], axis=2)
