"""A formula's terms as columns of numbers, for the fitted rows and for any others.

Bambi's own columns would not do. It computes them in the table's integer types, which overflow,
and it computes a term such as ``I(x - np.mean(x))`` afresh from whichever rows are to be predicted.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from bambi.transformations import transformations_namespace
from formulae.environment import Environment
from formulae.terms import Call, Intercept, Model
from pandas.api.types import is_numeric_dtype

from chapter17.modelling import internals
from chapter17.modelling.limits import MAX_COMMON
from chapter17.modelling.scope import check_finite
from chapter17.modelling.syntax import brackets, components, is_declared_category, parse

FUNCTIONS = transformations_namespace | {"np": np}
TRANSFORMATIONS = [
    *["C", "S", "T", "I", "B", "binary", "center", "scale", "standardize", "bs", "poly", "offset"],
    *["abs", "log", "log2", "log10", "exp", "exp2"],
]


@dataclass(frozen=True)
class Term:
    """One term, such as ``x``, ``C(g):x`` or, for a group term, the part before the bar.

    Attributes
    ----------
    name : str
        Bambi's name for it, which ``priors=`` takes.
    coefficients : list of str
        One name for each of its columns.
    levels : list or None
        Bambi's labels for those columns; None for a plain number.
    columns, categories : set of str
        The data columns that it uses, and those whose values each get a coefficient.
    """

    name: str
    coefficients: list[str]
    levels: list | None
    columns: set[str]
    categories: set[str]
    source: Any

    @property
    def is_intercept(self) -> bool:
        """Whether this is the column of ones."""
        return isinstance(self.source, Intercept)


class Terms:
    """A formula, evaluated on the rows to fit.

    Attributes
    ----------
    response : Term
    common, offsets : list of Term
    varying : dict
        For each grouping factor's name, its blocks: the list of Term before each of its bars.
    """

    def __init__(self, formula: str, data: pd.DataFrame, namespace: Mapping[str, Any]) -> None:
        parsed = parse(formula, data.columns)
        self._data = data.astype(dict.fromkeys(computed_columns(parsed, data), float))
        self._environment = Environment([dict(namespace), FUNCTIONS])
        with np.errstate(all="ignore"):  # `matrix` names the row
            self._evaluate_common(parsed)
            self.varying = self._evaluate_varying(formula, parsed)
        # Enough rows to hold every level and both ends of every column.
        self._anchors = np.unique(np.concatenate([_anchors(data[name]) for name in data]))

    def matrix(self, terms: Sequence[Term], table: pd.DataFrame | None = None) -> np.ndarray:
        """The terms' columns side by side, for the fitted rows or for those of ``table``."""
        rows = self._data if table is None else table
        parts = [t.source.data for t in terms] if table is None else self._for_new(terms, table)
        matrix = np.column_stack([np.empty((len(rows), 0)), *parts]).astype(float, copy=False)
        check_finite(matrix, coefficient_names(terms), rows.index.to_numpy())
        return matrix

    def _evaluate_common(self, parsed: Model) -> None:
        data, environment = self._data, self._environment
        # Without the group terms, for which the library would build a rows x groups matrix.
        common = Model(*parsed.common_terms)
        common.eval(data, environment)
        parsed.response.set_type(data, environment)
        parsed.response.set_data()
        self.response = self._describe(parsed.response.term, parsed.response.term.name)
        terms = [self._describe(term, term.name) for term in common.common_terms]
        terms.sort(key=lambda term: not term.is_intercept)
        self.common = [term for term in terms if term.source.kind != "offset"]
        self.offsets = [term for term in terms if term.source.kind == "offset"]

    def _evaluate_varying(self, formula: str, parsed: Model) -> dict[str, list[list[Term]]]:
        bracket_of: dict[str, int] = {}
        for number, bracket in enumerate(brackets(formula)):
            for term in bracket.terms:
                if bracket_of.setdefault(term.name, number) != number:
                    raise ValueError(
                        f"{term.name!r} stands in two group terms. For independent effects, take "
                        "the intercept out of the second, as in (1 | g) + (0 + x | g)."
                    )
        intercepts = {t.factor.name for t in parsed.group_terms if isinstance(t.expr, Intercept)}
        blocks: dict[str, dict[int, list[Term]]] = {t.factor.name: {} for t in parsed.group_terms}
        for term in sorted(parsed.group_terms, key=lambda t: not isinstance(t.expr, Intercept)):
            effect = deepcopy(term.expr)  # (x | a/b) shares one between its factors
            effect.set_type(self._data, self._environment)
            effect.set_data(term.factor.name not in intercepts)
            block = blocks[term.factor.name].setdefault(bracket_of[term.name], [])
            block.append(self._describe(effect, term.name))
        return {name: list(own.values()) for name, own in blocks.items()}

    def _describe(self, source: Any, name: str) -> Term:
        parts = list(components([source]))
        width = 1 if np.ndim(source.data) == 1 else source.data.shape[1]
        coefficients = [source.name] if source.kind == "offset" else list(source.labels)
        levels = list(range(width)) if width > 1 else None
        if any(part.kind == "categoric" for part in parts):
            levels = source.levels
        categoric = [
            part
            for part in parts
            if is_declared_category(part) or (part.kind == "categoric" and type(part) is not Call)
        ]
        columns, categories = (_columns(each, self._data) for each in (parts, categoric))
        for part in parts:
            if isinstance(part, Call):
                internals.freeze_summaries(part, self._data)
        return Term(name, coefficients, levels, columns, categories, source)

    def _for_new(self, terms: Sequence[Term], table: pd.DataFrame) -> Iterator[np.ndarray]:
        """Compute new rows beside some fitted ones. If those change, rows depend on each other."""
        anchors = self._data[table.columns].iloc[self._anchors]
        both = pd.concat([table, anchors], ignore_index=True)
        for term in terms:
            with np.errstate(all="ignore"):
                values = np.asarray(term.source.eval_new_data(both), dtype=float)
            again, fitted = values[len(table) :], term.source.data[self._anchors]
            rounding = 1e-10 * np.abs(fitted).max()
            if again.size != fitted.size or np.abs(again.ravel() - fitted.ravel()).max() > rounding:
                raise ValueError(
                    f"The term {term.name} gives a row a value that depends on the other rows, so "
                    "it has none for a new row. Use center(x) or scale(x), which remember the "
                    "fitted rows, or compute the term as a column of the table."
                )
            yield values[: len(table)]


def coefficient_names(terms: Iterable[Term]) -> list[str]:
    """One name for each column of the terms."""
    return [name for term in terms for name in term.coefficients]


def places(terms: Iterable[Term]) -> Iterator[tuple[Term, slice]]:
    """Each term, and where its coefficients stand among those of all."""
    start = 0
    for term in terms:
        yield term, slice(start, start + len(term.coefficients))
        start += len(term.coefficients)


def computed_columns(parsed: Model, data: pd.DataFrame) -> set[str]:
    """The numeric columns that the formula computes with, where integers could overflow."""
    terms = [parsed.response.term, *parsed.common_terms, *(t.expr for t in parsed.group_terms)]
    computed = [
        part
        for term in terms
        for part in components([term])
        if isinstance(part, Call) or len(term.components) > 1
    ]
    # As floats, the levels of C(x) would be called 1.0 and 2.0.
    names = _columns(computed, data) - _columns(filter(is_declared_category, computed), data)
    return {name for name in names if is_numeric_dtype(data[name])}


def _columns(parts: Iterable, data: pd.DataFrame) -> set[str]:
    return {name for part in parts for name in part.var_names if name in data.columns}


def _anchors(column: pd.Series) -> np.ndarray:
    firsts = np.flatnonzero(~column.duplicated())
    if len(firsts) <= MAX_COMMON + 1:
        return firsts
    return np.array([column.argmin(), column.argmax()] if is_numeric_dtype(column) else [0])
