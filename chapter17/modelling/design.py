"""A Bambi model's rows as plain arrays, for the fitted data and for new data."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import bambi as bmb
import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chapter17.modelling import ids, own_lines
from chapter17.modelling.syntax import crossed_columns, parse
from chapter17.modelling.terms import FUNCTIONS, Term, Terms, coefficient_names, names_in_calls


@dataclass(frozen=True)
class Rows:
    """Rows whose mean is ``offset + common @ beta + varying @ b[group]``."""

    common: np.ndarray
    varying: np.ndarray
    group: np.ndarray
    offset: np.ndarray
    unseen: tuple[str, ...] = ()  # new groups, which are numbered on from the fitted ones

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, index: slice | np.ndarray) -> "Rows":
        return Rows(
            self.common[index],
            self.varying[index],
            self.group[index],
            self.offset[index],
            self.unseen,
        )


class Design:
    """What the formula makes of the data. It shares nothing with the model or the user's table.

    Attributes
    ----------
    formula : str
    table, data : DataFrame
        The rows in use: with all the table's columns, and with the formula's only.
    response, y : str, ndarray
        The response's name and values.
    predictors, group_level : list of str
        The data columns that the terms use, and those that are constant within every group.
    group, groups, row_groups : str or None, list of str, ndarray
        The grouping factor, its labels, and each row's label.
    common_terms, varying_terms : list of Term
    common_names, varying_names : list of str
        One name for each coefficient.
    """

    def __init__(self, model: bmb.Model) -> None:
        mean, self.formula = model.parameters["mu"], model.formula.main
        self.table = _rows_in_use(model)
        group_terms = list(mean.group_specific_terms.values())
        factor = group_terms[0].term.factor if group_terms else None
        self.group: str | None = factor.name if factor else None
        self.group_columns = [
            column
            for part in (factor.components if factor else [])
            for name in part.var_names
            for column in crossed_columns(name, self.table.columns)
        ]
        used = {*mean.design.data.columns, *self.group_columns}
        self.data = self.table[[name for name in self.table if name in used]]

        self._terms = terms = Terms(self.formula, self.data, _own_functions(model))
        self.response, self.y = terms.response.name, terms.matrix([terms.response])[:, 0]
        self.common_terms = terms.common
        self.varying_terms = terms.varying.get(str(self.group), [])
        if not self.common_terms:
            raise ValueError("The model has no common term. Give it at least an intercept.")
        self.common_names = coefficient_names(self.common_terms)
        self.varying_names = coefficient_names(self.varying_terms)
        self.predictors = self._columns_of(terms.common + self.varying_terms + terms.offsets)

        # Bambi's levels can include some with no rows.
        self.levels: list[str] = list(group_terms[0].groups) if factor else []
        place = group_terms[0].group_index if factor else np.zeros(len(self.y), dtype=int)
        self.level_places, index = np.unique(place, return_inverse=True)
        self.groups = [self.levels[j] for j in self.level_places] if factor else []
        self.row_groups = np.array(self.groups or [""], dtype=object)[index]
        self.rows = self._encode(None, index, self.varying_terms)
        self._check_data()

    @cached_property
    def group_level(self) -> list[str]:
        """The predictors that are constant within every group."""
        counts = self.data[self.predictors].groupby(self.rows.group).nunique()
        return [name for name in self.predictors if self.group and counts[name].max() == 1]

    def new_rows(self, table: pd.DataFrame, population: bool = False) -> Rows:
        """Encode new rows. With ``population``, leave out the group term."""
        table = pd.DataFrame(table)
        if len(table) == 0:
            raise ValueError("There are no rows to predict.")
        varying = [] if population else self.varying_terms
        predictors = self._columns_of(self.common_terms + varying + self._terms.offsets)
        for name in predictors + (self.group_columns if varying else []):
            require_column(table, name)
        index, unseen = self._groups_of(table) if varying else (np.zeros(len(table), int), ())
        clean = pd.DataFrame({name: self._like_fitted(table[name]) for name in predictors})
        clean = clean.reindex(range(len(table))).set_axis(table.index)
        return self._encode(clean, index, varying, unseen)

    def own_weights(self) -> np.ndarray:
        """What each common coefficient adds to each group's own varying coefficients.

        Indexed (group, common, varying), with one more common coefficient, always 1, for the
        offset. Names would not do: in ``age + (I(age - 55) | runner)`` the two intercepts differ.
        """
        rows = self.rows
        columns = np.column_stack([rows.common, rows.offset])
        weights, for_all = own_lines.as_varying(columns, rows.varying, 0 * rows.group)
        in_groups, by_group = own_lines.as_varying(columns, rows.varying, rows.group)
        by_group &= ~for_all
        weights = weights * for_all[:, None] + np.zeros_like(in_groups)
        if own_lines.has_spare_rows(rows.varying, rows.group) or rows.varying.shape[1] == 1:
            weights[:, by_group] = in_groups[:, by_group]
        # A group of one row shows no slope, but the formula still gives it one.
        if by_group.any() and self.group_level:
            firsts = np.unique(rows.group, return_index=True)[1]
            own_values = self.data[self.group_level].iloc[firsts]
            table = own_lines.probe_rows(self.data[self.predictors], rows.varying, own_values)
            group = np.arange(len(table)) // (len(table) // len(firsts))
            with suppress(ValueError):  # a term may have no value at such made-up rows
                probes = self._encode(table, group, self.varying_terms)
                columns = np.column_stack([probes.common, probes.offset])
                by_formula, exact = own_lines.as_varying(columns, probes.varying, group)
                weights[:, by_group & exact] = by_formula[:, by_group & exact]
        return weights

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

    def _encode(
        self, table: pd.DataFrame | None, group: np.ndarray, varying: list[Term], unseen: tuple = ()
    ) -> Rows:
        common, slopes, offsets = (
            self._terms.matrix(terms, table)
            for terms in (self.common_terms, varying, self._terms.offsets)
        )
        return Rows(common, slopes, group, offsets.sum(1), unseen)

    def _like_fitted(self, values: pd.Series) -> Any:
        fitted = self.data[values.name]
        terms = self.common_terms + self.varying_terms
        if is_numeric_dtype(fitted) and not any(values.name in t.categories for t in terms):
            numbers = pd.to_numeric(values.astype(object), errors="coerce")
            if len(bad := values[numbers.isna().to_numpy()]):
                raise ValueError(
                    f"{values.name!r} needs a number in the row with index {bad.index[0]}, "
                    f"not {bad.iloc[0]!r}."
                )
            return numbers.to_numpy(float)
        levels = fitted.unique().tolist()
        matched = ids.match(values, levels)
        if unseen := sorted(map(str, set(matched) - set(levels))):
            raise ValueError(
                f"{values.name!r} has the level {unseen[0]!r}, which the fit never saw, so no "
                "coefficient exists for it. Only a group term can predict a new level."
            )
        return pd.array(matched, dtype=fitted.dtype)

    def _groups_of(self, table: pd.DataFrame) -> tuple[np.ndarray, tuple]:
        fitted = [self.data[name] for name in self.group_columns]
        numbers = dict(zip(zip(*fitted, strict=True), self.rows.group, strict=True))
        asked = [ids.match(table[column.name], column.unique().tolist()) for column in fitted]
        keys = list(zip(*asked, strict=True))
        unseen = dict.fromkeys(key for key in keys if key not in numbers)
        numbers |= {key: number for number, key in enumerate(unseen, len(self.groups))}
        labels = tuple(repr([ids.spelling(part) for part in key]) for key in unseen)
        return np.array([numbers[key] for key in keys]), labels

    def _check_data(self) -> None:
        if np.ptp(self.y - self.rows.offset) == 0:
            raise ValueError(f"The response {self.response!r} is constant: nothing is left to fit.")
        if self.group is None:
            return
        if len(self.groups) == 1:
            raise ValueError(
                f"{self.group!r} has only one group, so nothing can vary between groups. "
                "Take the group term out of the formula."
            )
        if len(self.groups) == len(self.y):
            raise ValueError(
                f"Every group of {self.group!r} has one row, so variation within groups cannot be "
                "told from variation between them. Take the group term out of the formula."
            )


def require_column(table: pd.DataFrame, name: str) -> None:
    """Raise a ValueError, with the nearest name, if the table lacks this column."""
    if name not in table.columns:
        near = get_close_matches(str(name), map(str, table.columns), n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"The columns are {list(table.columns)}."
        raise ValueError(f"The table has no column {name!r}. {hint}")


def _rows_in_use(model: bmb.Model) -> pd.DataFrame:
    """A copy of the rows that Bambi kept. ``model.data`` can be the user's own, live table."""
    kept, table = model.parameters["mu"].design.data, model.data
    if set(kept) <= set(table):
        table = table.dropna(subset=list(kept))
        if table[list(kept)].equals(kept):
            return table.copy()
    raise ValueError("The table was changed after the model was built. Build the model again.")


def _own_functions(model: bmb.Model) -> dict[str, Any]:
    """What the formula takes from the ``extra_namespace`` that the user gave Bambi."""
    known = model.parameters["mu"].design.env.namespace
    mentioned = names_in_calls(parse(model.formula.main, model.data.columns))
    names = {name.split(".")[0] for name in mentioned - set(model.data.columns)}
    return {name: known[name] for name in names if name in known and name not in FUNCTIONS}
