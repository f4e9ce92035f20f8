"""Prepare a table's columns for a formula, and refuse those that Bambi would misread."""

import calendar
import re
import unicodedata
import warnings

import numpy as np
import pandas as pd
from formulae.categorical import ENCODINGS
from formulae.terms import Model
from pandas.api.types import is_numeric_dtype, is_string_dtype

from chapter17.modelling.design import require_column
from chapter17.modelling.scope import check_finite
from chapter17.modelling.syntax import components, is_declared_category, quoted
from chapter17.modelling.terms import computed_columns
from chapter17.reading.cells import is_number, strays

# Labels that start like 12 kg, $5, 1:05:30 or Jan-24 are measurements, but 18-25 and 65+ are bands.
_MEASUREMENT = re.compile(rf"\W*\d|({'|'.join(calendar.month_abbr[1:])})[a-z]*\W+\d", re.IGNORECASE)
_BAND = re.compile(r"(?P<low>[1-9]\d*|0) ?(-|\u2013|to) ?(?P<high>[1-9]\d*)|[<>]=? ?\d+|\d+\+")
_DATE = re.compile(r"\d+([-./])\d+\1\d+|\d{4}-\d\d|[a-z]{3}\W+\d", re.IGNORECASE)


def clean_table(parsed: Model, data: pd.DataFrame) -> pd.DataFrame:
    """The rows that are complete in the formula's columns, each column in its final type."""
    used, ids = _columns_used(parsed, data), _group_columns(parsed)
    table = data.assign(**{name: _plain(data[name]) for name in used})
    check_values(parsed, table)
    table = _drop_blanks(table, used)
    for name in used:
        table[name] = _settle(table[name], is_id=name in ids)
    # For Bambi's own tools, which would compute in integers.
    return table.astype(dict.fromkeys(computed_columns(parsed, table) - ids, float))


def _group_columns(parsed: Model) -> set[str]:
    return {name for term in parsed.group_terms for name in term.factor.var_names}


def _columns_used(parsed: Model, data: pd.DataFrame) -> list[str]:
    # A constant inside a call is listed under the empty name.
    names = parsed.var_names - {""} - (set(ENCODINGS) - set(data.columns))
    for name in sorted(names):
        require_column(data, name)
        if list(data.columns).count(name) > 1:
            raise ValueError(f"The table has several columns called {name!r}. Rename them.")
    response = parsed.response.var_names
    if twice := [name for term in parsed.terms for name in term.var_names & response if name]:
        raise ValueError(f"{twice[0]!r} stands on both sides of the formula.")
    return [name for name in data.columns if name in names]


def _plain(column: pd.Series) -> pd.Series:
    """Leave a column as NumPy numbers, text or categories, with NaN for every blank."""
    if column.dtype == object:
        column = column.where(column.notna(), np.nan).infer_objects()
    if is_numeric_dtype(column):
        return column if isinstance(column.dtype, np.dtype) else column.astype(float)
    if column.dtype.kind in "mM" or is_string_dtype(column.dtype):
        column = column.astype("str")
    blanks = [label for label in column.dropna().unique() if not str(label).strip()]
    return column.mask(column.isin(blanks)) if blanks else column


def _place(column: pd.Series, label: str) -> str:
    position = int(np.argmax(column.astype(str) == label))
    where = f"row {position + 1} of the table (index {column.index[position]})"
    return f"{column.name!r} holds {label!r} in {where}"


def _labels(column: pd.Series) -> list[str]:
    return [str(label) for label in column.dropna().unique()]


def check_values(parsed: Model, table: pd.DataFrame) -> None:
    """Refuse text that Bambi would take for categories, though it was meant as numbers."""
    for name in parsed.response.var_names & set(table.columns):
        if not is_numeric_dtype(table[name]) and table[name].notna().any():
            _refuse_text(table[name], is_response=True)
    predictors = components(parsed.common_terms + [term.expr for term in parsed.group_terms])
    undeclared = {
        n for part in predictors if not is_declared_category(part) for n in part.var_names
    }
    for name in sorted(undeclared & set(table.columns)):
        if _looks_like_quantity(table[name]):
            _refuse_text(table[name], is_response=False)
    for name in sorted(_group_columns(parsed) & set(table.columns)):
        _check_ids(table[name], table.attrs.get("merged", {}).get(name))


def _looks_like_quantity(column: pd.Series) -> bool:
    if is_numeric_dtype(column):
        return False
    if isinstance(column.dtype, pd.CategoricalDtype) and (
        column.cat.ordered or is_numeric_dtype(column.cat.categories)
    ):
        return False
    labels = [label.strip() for label in _labels(column)]
    return 2 * sum(map(_is_measurement, labels)) > len(labels)


def _is_measurement(label: str) -> bool:
    band = _BAND.fullmatch(label)
    if band and (not band["low"] or int(band["low"]) < int(band["high"])):
        return False
    return bool(_MEASUREMENT.match(label))


def _refuse_text(column: pd.Series, is_response: bool) -> None:
    labels, cells = _labels(column), f"table[{column.name!r}]"
    others = [label for label in labels if not is_number(label.strip())]
    if not others:
        cause = (
            f"{_place(column, labels[0])}: its numbers are stored as text or as categories. "
            f"Convert them, as in pd.to_numeric({cells})."
        )
    elif 2 * len(others) <= len(labels):
        cause = (
            f"{_place(column, others[0])}, which is not a plain number. Make it one, or mark it "
            f"as missing, as in ch.read_table(path, missing={others[:1]})."
        )
    elif _DATE.search(others[0]):
        cause = (
            f"{_place(column, others[0])}, which is a date. Count the days from the first one: "
            f"dates = pd.to_datetime({cells}, format=...), then (dates - dates.min()).dt.days."
        )
    else:
        cause = (
            f"{_place(column, others[0])}, which is not a plain number. Take any unit off, as in "
            f"pd.to_numeric({cells}.str.removesuffix('%'))."
        )
    as_categories = f"For categories, write C({quoted(column.name)})."
    rule = "The response must be numbers." if is_response else as_categories
    raise ValueError(f"The column {cause} {rule}")


def _check_ids(column: pd.Series, merged: tuple[str, str] | None) -> None:
    if merged and is_numeric_dtype(column):
        raise ValueError(
            f"The ids {merged[0]} and {merged[1]} in {column.name!r} were read as one number. "
            f"Keep them apart with ch.read_table(path, text={[column.name]})."
        )
    labels = _labels(column)
    marks = [
        label for label in strays(labels) if label[:1] == "#" or not any(map(str.isalnum, label))
    ]
    marks += [label for label in labels if label in (".", "?")]  # also among names
    if marks:
        raise ValueError(
            f"The column {_place(column, marks[0])}, which would count as a group. "
            f"Correct it, or mark it as missing, as in ch.read_table(path, missing={marks[:1]})."
        )


def _drop_blanks(table: pd.DataFrame, used: list[str]) -> pd.DataFrame:
    blank = table[used].isna()
    counts = ", ".join(f"{n:,} in {name!r}" for name, n in blank.sum().items() if n)
    complete = table[~blank.any(axis=1).to_numpy()]
    if complete.empty:
        raise ValueError(
            f"No row is complete: blanks are {counts}." if counts else "No rows given."
        )
    if counts:
        dropped = len(table) - len(complete)
        warnings.warn(
            f"Dropped {dropped:,} of {len(table):,} rows for blanks: {counts}.", stacklevel=4
        )
    return complete


def _settle(column: pd.Series, is_id: bool) -> pd.Series:
    """Give a column without blanks its final type."""
    if is_numeric_dtype(column):
        check_finite(column.to_numpy(float)[:, None], [str(column.name)], column.index.to_numpy())
        # One blank makes pandas store ids as floats, and group 1 would be labelled 1.0.
        whole = is_id and column.dtype.kind == "f" and (column % 1 == 0).all()
        return column.astype("int64") if whole and column.abs().max() < 2**63 else column
    first: dict[str, str] = {}
    for label in _labels(column):
        key = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
        if first.setdefault(key, label) != label:
            message = f"The column {_place(column, label)}, and also {first[key]!r}."
            warnings.warn(f"{message} They count as different labels.", stacklevel=4)
            break
    column = column.astype("category").cat.remove_unused_categories()
    # Bambi sorts the levels unless they are ordered, and would lose a declared baseline.
    return column if column.cat.categories.is_monotonic_increasing else column.cat.as_ordered()
