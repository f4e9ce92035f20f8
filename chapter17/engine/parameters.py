"""Draws of every parameter, as plain arrays."""

from dataclasses import dataclass, fields

import numpy as np

from chapter17.modelling.design import Rows


@dataclass(frozen=True)
class Parameters:
    """Draws on the user's scale, chain after chain along the first axis."""

    sigma: np.ndarray
    root: np.ndarray  # (draw, q, q), with Sigma = root @ root'
    beta: np.ndarray  # (draw, p)
    effects: np.ndarray  # (draw, group, q)

    def __len__(self) -> int:
        return len(self.sigma)

    def __getitem__(self, index: slice | np.ndarray) -> "Parameters":
        return Parameters(*(getattr(self, field.name)[index] for field in fields(self)))

    def new_effects(self, groups: int, rng: np.random.Generator) -> np.ndarray:
        """Effects of fresh groups: for each draw, independent N(0, Sigma)."""
        return rng.standard_normal((len(self), groups, self.root.shape[-1])) @ self.root.mT

    def mean(self, rows: Rows) -> np.ndarray:
        """The expected response, indexed (draw, row)."""
        mean = self.beta @ rows.common.T + rows.offset
        for k, column in enumerate(rows.varying.T):
            mean += self.effects[:, :, k].take(rows.group, axis=1) * column
        return mean

    def sds(self) -> np.ndarray:
        """The group-level sds, indexed (draw, coefficient)."""
        return np.linalg.norm(self.root, axis=2)

    def correlations(self) -> np.ndarray:
        """The correlation of each pair of varying coefficients, indexed (draw, pair)."""
        unit = self.root / self.sds()[:, :, None]
        first, second = np.triu_indices(unit.shape[-1], 1)
        return np.sum(unit[:, first] * unit[:, second], axis=2)
