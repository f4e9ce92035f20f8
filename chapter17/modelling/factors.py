"""A grouping factor: which rows belong together, and what varies between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from chapter17.modelling import ids
from chapter17.modelling.rows import Membership
from chapter17.modelling.terms import Term, coefficient_names


@dataclass(frozen=True)
class Factor:
    """What stands after the bar in one or more group terms.

    Attributes
    ----------
    name : str
        As Bambi writes it, such as ``runner`` or ``school:pupil``.
    keys : DataFrame
        A row for each group, with its values of the columns that define the factor.
    groups : list of str
        The groups' labels.
    levels : list of str
        Bambi's labels, which can include some with no rows.
    blocks : list of list of Term
        The terms before each bar. Coefficients are correlated only inside a block.
    membership : Membership
    """

    name: str
    keys: pd.DataFrame
    groups: list[str]
    levels: list[str]
    blocks: list[list[Term]]
    membership: Membership

    @property
    def terms(self) -> list[Term]:
        """The terms of all its blocks."""
        return [term for block in self.blocks for term in block]

    @property
    def coefficients(self) -> list[str]:
        """The names of its varying coefficients."""
        return coefficient_names(self.terms)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The places among `coefficients` of each two that are correlated."""
        block = [k for k, terms in enumerate(self.blocks) for _ in coefficient_names(terms)]
        return [(i, j) for i, j in combinations(range(len(block)), 2) if block[i] == block[j]]

    @property
    def row_groups(self) -> np.ndarray:
        """Each fitted row's label."""
        return np.array(self.groups, dtype=object)[self.membership.group]

    @property
    def first_rows(self) -> np.ndarray:
        """The position of each group's first row."""
        return np.unique(self.membership.group, return_index=True)[1]

    def constant(self, values: Sequence | np.ndarray | pd.Series) -> bool:
        """Whether values for the fitted rows are the same throughout each group."""
        pairs = pd.DataFrame({"group": self.membership.group, "value": np.asarray(values)})
        return len(pairs.drop_duplicates()) == len(self.groups)

    def find(self, table: pd.DataFrame) -> tuple[Membership, list[str]]:
        """The groups of new rows, and labels for them all. Unseen ones follow the fitted ones."""
        known = self.keys.itertuples(index=False, name=None)
        numbers = {key: number for number, key in enumerate(known)}
        asked = [ids.match(table[name], self.keys[name].unique().tolist()) for name in self.keys]
        group = [numbers.setdefault(key, len(numbers)) for key in zip(*asked, strict=True)]
        unseen = [repr(list(map(ids.spelling, key))) for key in list(numbers)[len(self.groups) :]]
        membership = Membership(np.array(group), len(numbers), self.membership.columns)
        return membership, self.groups + unseen


def check_identified(factors: list[Factor]) -> None:
    """Refuse a factor whose variation the data cannot tell from some other."""
    for factor in factors:
        if len(factor.groups) == 1:
            raise ValueError(
                f"{factor.name!r} has only one group, so nothing can vary between groups. "
                "Take the group term out of the formula."
            )
        if len(factor.groups) == len(factor.membership.group):
            raise ValueError(
                f"Every group of {factor.name!r} has one row, so variation within groups cannot be "
                "told from variation between them. Take the group term out of the formula."
            )
    for one, other in combinations(factors, 2):
        is_same = len(one.groups) == len(other.groups) and one.constant(other.membership.group)
        if is_same and set(one.coefficients) & set(other.coefficients):
            raise ValueError(
                f"{one.name!r} and {other.name!r} put the rows into the same groups, so their "
                "effects cannot be told apart. Take one of the two out of the formula."
            )
