"""Rows of data as plain numbers: all that the engine sees of a table."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Membership:
    """Which group of one factor each row is in, and which varying columns that factor has."""

    group: np.ndarray
    groups: int  # some may have no rows
    columns: slice

    @property
    def q(self) -> int:
        """How many coefficients each group has."""
        return self.columns.stop - self.columns.start


@dataclass(frozen=True)
class Rows:
    """Rows with mean ``offset + common @ beta``, plus ``varying @ b[group]`` for each factor."""

    common: np.ndarray
    varying: np.ndarray
    offset: np.ndarray
    factors: list[Membership]

    def __len__(self) -> int:
        return len(self.offset)

    def __getitem__(self, index: slice | np.ndarray) -> "Rows":
        factors = [replace(factor, group=factor.group[index]) for factor in self.factors]
        return Rows(self.common[index], self.varying[index], self.offset[index], factors)

    def renumbered(self) -> tuple["Rows", list[np.ndarray]]:
        """The same rows with no empty group, and for each factor its groups' former numbers."""
        factors, former = [], []
        for factor in self.factors:
            numbers, group = np.unique(factor.group, return_inverse=True)
            factors.append(Membership(group, len(numbers), factor.columns))
            former.append(numbers)
        return replace(self, factors=factors), former
