"""A Bambi model's rows as plain arrays, for the fitted data and for new data."""

import re
from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import replace
from difflib import get_close_matches
from inspect import ismodule
from typing import Any

import bambi as bmb
import numpy as np
import pandas as pd
from formulae.categorical import ENCODINGS
from formulae.transforms import TRANSFORMS
from pandas.api.types import is_numeric_dtype

from chapter17.modelling import ids, internals
from chapter17.modelling.factors import Factor, check_identified
from chapter17.modelling.rows import Membership, Rows
from chapter17.modelling.syntax import crossed_columns, mentioned, parse
from chapter17.modelling.terms import FUNCTIONS, Term, Terms, coefficient_names


class Design:
    """What the formula makes of the data. It shares nothing with the model or the user's table.

    Attributes
    ----------
    formula : str
    namespace : dict
        What the formula takes from the user's own variables and functions.
    table, data : DataFrame
        The rows in use: with all the table's columns, and with the formula's only.
    response, y : str, ndarray
        The response's name and values.
    predictors : list of str
        The data columns that the terms use.
    common_terms, common_names : list of Term, list of str
        The common terms, and a name for each of their coefficients.
    factors : dict of Factor
    rows : Rows
    """

    def __init__(self, model: bmb.Model) -> None:
        self.formula: str = model.formula.main
        self.table = _rows_in_use(model)
        self.namespace = _own_names(model)
        names = internals.rows_as_built(model).columns
        used = {*names, *(part for name in names for part in crossed_columns(name, self.table))}
        self.data = self.table[[name for name in self.table if name in used]]

        self._terms = terms = Terms(self.formula, self.data, self.namespace)
        self.response, self.y = terms.response.name, terms.matrix([terms.response])[:, 0]
        self.common_terms, self.common_names = terms.common, coefficient_names(terms.common)
        if not self.common_terms:
            raise ValueError("The model has no common term. Give it at least an intercept.")
        self.factors: dict[str, Factor] = {}
        for blocks in terms.varying.values():
            self._add_factor(model.parameters["mu"].terms[blocks[0][0].name], blocks)
        self.predictors = self._columns_of(terms.common + self.varying_terms + terms.offsets)
        self.rows = self.new_rows(None)[0]

        if self.namespace:
            self._check_unchanged(model)
        if np.ptp(self.y - self.rows.offset) == 0:
            raise ValueError(f"The response {self.response!r} is constant: nothing is left to fit.")
        check_identified(list(self.factors.values()))

    @property
    def varying_terms(self) -> list[Term]:
        """The terms of all factors."""
        return [term for factor in self.factors.values() for term in factor.terms]

    def factor(self, name: str | None = None) -> Factor:
        """The factor of this name. The name may be left out while there is only one."""
        if not self.factors:
            raise ValueError(f"{self.formula!r} has no group term, so nothing varies.")
        if name is None and len(self.factors) == 1:
            return next(iter(self.factors.values()))
        if f"C({name})" in self.factors:
            return self.factors[f"C({name})"]
        if name not in self.factors:
            cause = "The model has several factors" if name is None else f"{name!r} is no factor"
            raise ValueError(f"{cause}. Give one of {list(self.factors)} as group=.")
        return self.factors[name]

    def group_level(self, factor: Factor) -> list[str]:
        """The predictors that are constant within every group of a factor."""
        return [name for name in self.predictors if factor.constant(self.data[name])]

    def row_groups(self, name: str) -> np.ndarray:
        """Each row's label in a factor, in any other column, or in a combination such as a:b."""
        if name in self.factors:
            return self.factors[name].row_groups
        labels = []
        for part in crossed_columns(re.sub(r"\bC\((.*?)\)", r"\1", name), self.table.columns):
            require_column(self.table, part)
            column = self.table[part]
            labels.append(map(str, ids.match(column, column.unique())))
        return np.array([":".join(parts) for parts in zip(*labels, strict=True)], dtype=object)

    def encode(self, table: pd.DataFrame | None, left_out: Collection[str] = ()) -> Rows:
        """The columns for a table's predictors, or for the fitted ones, with no row in a group.

        The factors ``left_out`` get columns of zeros, for which the table needs no predictor.
        """
        if table is not None:
            if len(table) == 0:
                raise ValueError("There are no rows to predict.")
            kept = [t for f in self.factors.values() if f.name not in left_out for t in f.terms]
            names = self._columns_of(self.common_terms + kept + self._terms.offsets)
            clean = pd.DataFrame({name: self._like_fitted(table, name) for name in names})
            table = clean.reindex(range(len(table))).set_axis(table.index)
        common = self._terms.matrix(self.common_terms, table)
        varying = np.zeros((len(common), len(coefficient_names(self.varying_terms))))
        for factor in self.factors.values():
            if factor.name not in left_out:
                varying[:, factor.membership.columns] = self._terms.matrix(factor.terms, table)
        return Rows(common, varying, self._terms.matrix(self._terms.offsets, table).sum(1), [])

    def new_rows(
        self, table: pd.DataFrame | None, left_out: Collection[str] = ()
    ) -> tuple[Rows, list[list[str]]]:
        """`encode`, with the groups. Also returns each factor's labels, the unseen groups last."""
        rows, memberships, labels = self.encode(table, left_out), [], []
        for factor in self.factors.values():
            membership, own = factor.membership, factor.groups
            if factor.name in left_out:  # any group will do, as its columns are zeros
                membership = replace(membership, group=np.zeros(len(rows), dtype=int))
            elif table is not None:
                for name in factor.keys:
                    require_column(table, name)
                membership, own = factor.find(table)
            memberships.append(membership)
            labels.append(own)
        return replace(rows, factors=memberships), labels

    def is_category(self, column: object) -> bool:
        """Whether a common term gives each value of this column its own coefficient."""
        return any(column in term.categories for term in self.common_terms)

    def require_same_rows(self, other: "Design", names: Sequence[str]) -> None:
        """Raise a ValueError unless two models, with these names, describe the same responses."""
        if np.array_equal(self.y, other.y):
            return
        both = f"{names[0]!r} and {names[1]!r}"
        if self.response != other.response:
            raise ValueError(
                f"{both} have different responses, {self.response} and {other.response}, which "
                "share no scale. Give both the same response, or look at one at a time."
            )
        raise ValueError(
            f"{both} were fitted on different rows or values of {self.response} ({len(self.y):,} "
            f"and {len(other.y):,} rows). Fit both on one table, in one order, after dropping "
            "every row that either would drop."
        )

    def _columns_of(self, terms: list[Term]) -> list[str]:
        return [name for name in self.data if any(name in term.columns for term in terms)]

    def _add_factor(self, bambi_term: Any, blocks: list[list[Term]]) -> None:
        source, levels = bambi_term.term.factor, list(bambi_term.groups)
        names = [name for part in source.components for name in part.var_names]
        columns = dict.fromkeys(c for name in names for c in crossed_columns(name, self.table))
        present, firsts, group = np.unique(
            bambi_term.group_index, return_index=True, return_inverse=True
        )
        start = len(coefficient_names(self.varying_terms))
        stop = start + sum(len(coefficient_names(terms)) for terms in blocks)
        self.factors[source.name] = Factor(
            name=source.name,
            keys=self.data[list(columns)].iloc[firsts],
            groups=[levels[number] for number in present],
            levels=levels,
            blocks=blocks,
            membership=Membership(group, len(present), slice(start, stop)),
        )

    def _check_unchanged(self, model: bmb.Model) -> None:
        """The formula reads the user's variables as they are now, and Bambi read them earlier."""
        theirs = model.parameters["mu"].terms
        pairs = [(self.y, model.response_term.data)]
        for term in self.common_terms + self.varying_terms + self._terms.offsets:
            other = theirs[term.name]
            pairs.append((term.source.data, getattr(other, "predictor", other.data)))
        if not all(np.allclose(np.ravel(a), np.ravel(b), rtol=1e-5, atol=0) for a, b in pairs):
            raise ValueError(
                f"One of {sorted(self.namespace)} was changed after the model was built. "
                "Build the model again."
            )

    def _like_fitted(self, table: pd.DataFrame, name: str) -> Any:
        require_column(table, name)
        values, fitted = table[name], self.data[name]
        terms = self.common_terms + self.varying_terms
        if is_numeric_dtype(fitted) and not any(name in t.categories for t in terms):
            numbers = pd.to_numeric(values.astype(object), errors="coerce")
            if len(bad := values[numbers.isna().to_numpy()]):
                raise ValueError(
                    f"{name!r} needs a number in the row with index {bad.index[0]}, "
                    f"not {bad.iloc[0]!r}."
                )
            return numbers.to_numpy(float)
        levels = fitted.unique().tolist()
        matched = ids.match(values, levels)
        if unseen := sorted(map(str, set(matched) - set(levels))):
            raise ValueError(
                f"{name!r} has the level {unseen[0]!r}, which the fit never saw, so no "
                "coefficient exists for it. Only a group term can predict a new level."
            )
        return pd.array(matched, dtype=fitted.dtype)


def require_column(table: pd.DataFrame, name: str) -> None:
    """Raise a ValueError, with the nearest name, if the table lacks this column."""
    if name not in table.columns:
        near = get_close_matches(str(name), map(str, table.columns), n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"The columns are {list(table.columns)}."
        raise ValueError(f"The table has no column {name!r}. {hint}")


def _rows_in_use(model: bmb.Model) -> pd.DataFrame:
    """A copy of the rows that Bambi kept. ``model.data`` can be the user's own, live table."""
    kept, table = internals.rows_as_built(model), model.data
    if set(kept) <= set(table):
        table = table.dropna(subset=list(kept))
        if table[list(kept)].equals(kept):
            return table.copy()
    raise ValueError("The table was changed after the model was built. Build the model again.")


def _own_names(model: bmb.Model) -> dict[str, Any]:
    known, columns = internals.namespace(model), model.data.columns
    found = mentioned(parse(model.formula.main, columns))
    names = {name.split(".")[0] for name, is_called in found if is_called or name not in columns}
    names -= {*TRANSFORMS, *ENCODINGS}  # the library looks at its own first
    own = {n: known[n] for n in names if n in known and known[n] is not FUNCTIONS.get(n)}
    return {name: value if ismodule(value) else deepcopy(value) for name, value in own.items()}
