"""A Bambi model's rows as plain arrays, for the fitted data and for new data."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import bambi as bmb
import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from . import ids
from .scope import check_finite


@dataclass(frozen=True)
class Rows:
    """Rows whose mean is ``offset + common @ beta + varying @ b[group]``."""

    common: np.ndarray
    varying: np.ndarray
    group: np.ndarray
    offset: np.ndarray
    unseen: tuple = ()  # the ids of new groups, which are numbered on from the fitted ones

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
    """What the formula makes of the data.

    Attributes
    ----------
    data : DataFrame
        The rows in use, with the formula's columns.
    response, y : str, ndarray
        The response's name and values.
    predictors : list of str
        The data columns that the terms use, apart from the grouping factor.
    group, groups, row_groups : str or None, list of str, ndarray
        The grouping factor, its labels that have rows, and each row's label.
    common_names, varying_names : list of str
        One name for each coefficient.
    """

    def __init__(self, model: bmb.Model) -> None:
        mean = model.parameters["mu"]
        used = mean.design.data
        self.data = used[[name for name in model.data.columns if name in used.columns]].copy()
        self.response: str = model.response_term.name
        self.y = np.array(model.response_term.data, dtype=float)
        self.varying_terms = list(mean.group_specific_terms.values())
        self.common_terms = [mean.intercept_term] if mean.intercept_term else []
        self.common_terms += mean.common_terms.values()
        if not self.common_terms:
            raise ValueError("The model has no common term. Give it at least an intercept.")
        self._common = [term.term for term in self.common_terms]
        self._varying = [term.term.expr for term in self.varying_terms]
        self._offsets = [term.term for term in mean.offset_terms.values()]
        self.common_names = [name for term in self._common for name in _names(term)]
        self.varying_names = [name for term in self._varying for name in _names(term)]
        self.predictors = self._columns_of(self._common + self._varying + self._offsets)

        first = self.varying_terms[0] if self.varying_terms else None
        self.group: str | None = first.term.factor.name if first else None
        self.group_columns = self._columns_of([first.term.factor]) if first else []
        # Bambi's levels, which can include some with no rows. Those keep their prior.
        self.levels: list[str] = list(first.groups) if first else []
        index = np.asarray(first.group_index) if first else np.zeros(len(self.y), dtype=int)
        self.groups = [self.levels[j] for j in np.unique(index)] if first else []
        self.row_groups = np.array(self.levels or [""], dtype=object)[index]
        self.rows = self._encode(None, index, self._varying)
        self._check_data()

    def new_rows(self, table: pd.DataFrame, population: bool = False) -> Rows:
        """Encode new rows. With ``population``, leave out the group term."""
        table = pd.DataFrame(table)
        if len(table) == 0:
            raise ValueError("There are no rows to predict.")
        varying, group_columns = ([], []) if population else (self._varying, self.group_columns)
        predictors = self._columns_of(self._common + varying + self._offsets)
        for name in predictors + group_columns:
            require_column(table, name)
        index, unseen = self._groups_of(table) if varying else (np.zeros(len(table), int), ())
        clean = pd.DataFrame({name: self._like_fitted(table[name]) for name in predictors})
        clean = clean.reindex(range(len(table))).set_axis(table.index)
        return replace(self._encode(clean, index, varying), unseen=unseen)

    def common_as_varying(self) -> np.ndarray:
        """Each common column in terms of the varying ones, or zeros where they cannot express it.

        Names would not do: in ``age + (I(age - 55) | runner)`` the two intercepts differ.
        """
        common, varying = self.rows.common, self.rows.varying
        first = int(self.varying_terms[0].kind == "intercept")
        common_mean, varying_mean = first * common.mean(0), first * varying.mean(0)
        common, varying = common - common_mean, (varying - varying_mean)[:, first:]
        lengths = np.linalg.norm(varying, axis=0)
        slopes = np.linalg.lstsq(varying / lengths, common)[0] / lengths[:, None]
        missed = np.linalg.norm(common - varying @ slopes, axis=0)
        weights = np.vstack([common_mean - varying_mean[first:] @ slopes, slopes])[1 - first :]
        return (weights * (missed <= 1e-6 * np.linalg.norm(common, axis=0))).T

    def is_category(self, column: object) -> bool:
        """Whether a common term gives each value of this column its own coefficient."""
        parts = [part for term in self._common for part in getattr(term, "components", [])]
        return any(
            part.kind == "categoric"
            and column in part.var_names
            and (not hasattr(part, "call") or part.call.callee in ("C", "S", "T"))
            for part in parts
        )

    def _columns_of(self, terms: list) -> list[str]:
        return [name for name in self.data if any(name in term.var_names for term in terms)]

    def _encode(self, table: pd.DataFrame | None, group: np.ndarray, varying: list) -> Rows:
        labels = (self.data if table is None else table).index.to_numpy()

        def columns(terms: list) -> np.ndarray:
            parts = [term.data if table is None else term.eval_new_data(table) for term in terms]
            matrix = np.column_stack([np.empty((len(group), 0)), *parts]).astype(float)
            check_finite(matrix, [name for term in terms for name in _names(term)], labels)
            return matrix

        return Rows(columns(self._common), columns(varying), group, columns(self._offsets).sum(1))

    def _like_fitted(self, values: pd.Series) -> Any:
        fitted = self.data[values.name]
        if is_numeric_dtype(fitted) and not self.is_category(values.name):
            numbers = pd.to_numeric(values.astype(object), errors="coerce")
            for label, value in values[numbers.isna()].items():
                raise ValueError(
                    f"{values.name!r} needs a number in the row with index {label}, not {value!r}."
                )
            return numbers.to_numpy()
        levels = fitted.unique().tolist()
        matched = ids.match(values, levels)
        for unseen in sorted(map(str, set(matched) - set(levels))):
            raise ValueError(
                f"{values.name!r} has the level {unseen!r}, which the fit never saw, so no "
                "coefficient exists for it. Only a group term can predict a new level."
            )
        return pd.array(matched, dtype=fitted.dtype)

    def _groups_of(self, table: pd.DataFrame) -> tuple[np.ndarray, tuple]:
        fitted = [self.data[name] for name in self.group_columns]
        numbers = dict(zip(zip(*fitted, strict=True), self.rows.group, strict=True))
        asked = [ids.match(table[column.name], column.unique().tolist()) for column in fitted]
        keys = list(zip(*asked, strict=True))
        unseen = dict.fromkeys(key for key in keys if key not in numbers)
        numbers |= {key: number for number, key in enumerate(unseen, len(self.levels))}
        return np.array([numbers[key] for key in keys]), tuple(unseen)

    def _check_data(self) -> None:
        check_finite(self.y[:, None], [self.response], self.data.index.to_numpy())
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


def width(term: Any) -> int:
    """How many coefficients a term of the formula has."""
    return 1 if np.ndim(term.data) == 1 else term.data.shape[1]


def _names(term: Any) -> list[str]:
    if term.kind == "offset":
        return [term.name]
    if len(term.labels) == width(term):
        return list(term.labels)
    return [f"{term.name}[{k}]" for k in range(width(term))]
