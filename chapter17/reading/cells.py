"""Decide what a table's cells mean: numbers, dates, labels or missing values."""

import re
import warnings
from collections.abc import Collection, Iterable
from datetime import date

import pandas as pd

# In a column of labels, only these are missing: None, Nan or "." can be real labels.
_NO_LABEL = {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null"}
# A dash is not among them, because accountants write it for zero.
MISSING = _NO_LABEL | {"na", "Na", "N/a", "NAN", "n.a.", "N.A.", "Null", "missing", "Missing", "."}

_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_THOUSANDS = {".": "," + _SPACES, ",": "." + _SPACES}
_NUMBER = {
    mark: re.compile(
        rf"[-+\N{{MINUS SIGN}}]?(inf(inity)?|(?=[{mark}]?\d)"
        rf"([1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d*)([{mark}]\d*)?(e[-+]?\d+)?)",
        re.IGNORECASE,
    )
    for mark, thousands in _THOUSANDS.items()
}
_PLAIN = {mark: str.maketrans(mark + "\N{MINUS SIGN}", ".-", _THOUSANDS[mark]) for mark in ".,"}
# As a number, 007 would become 7, and a very long id would lose its last digits.
_CODE = re.compile(r"0\d+|\d{16,}")

type Cell = str | float | date


def is_number(cell: Cell) -> bool:
    """Tell whether a cell spells a number, with a decimal point or a decimal comma."""
    return any(pattern.fullmatch(str(cell)) for pattern in _NUMBER.values())


def strays(labels: Iterable[str]) -> list[str]:
    """List the labels that are not numbers, provided that most distinct labels are."""
    distinct = dict.fromkeys(labels)
    others = [label for label in distinct if not is_number(label)]
    return others if 2 * len(others) < len(distinct) else []


def parse_columns(
    cells: pd.DataFrame,
    decimal: str | None,
    comma_separated: bool,
    missing: Collection[str] | None,
    text: Collection[str],
) -> pd.DataFrame:
    """Give each column its type. ``attrs["merged"]`` has spellings that became one number."""
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    if unknown := _as_set(text) - set(cells):
        raise ValueError(f"text= names {sorted(unknown)}, but the columns are {list(cells)}.")
    absent = {""} | (MISSING if missing is None else _as_set(missing))
    values = {name: [c for c in cells[name].unique() if c not in absent] for name in cells}
    marks = {name: _marks(values[name], decimal) for name in set(cells) - _as_set(text)}
    # Other columns never settle a mark, since 1.1 or 12.03 may be an id or a date.
    expect_point = comma_separated and {","} not in marks.values()

    columns, merged = {}, {}
    for name, column in cells.items():
        if marks.get(name):
            mark = _choose_mark(column, values[name], marks[name], expect_point)
            numbers = {cell: _to_float(cell, mark) for cell in values[name]}
            parsed = column.map(numbers).astype(float)
            whole = ((parsed % 1 == 0) & (parsed.abs() < 2**53)).all()
            columns[name] = parsed.astype("int64") if whole else parsed
            if pair := _two_spellings(numbers):
                merged[name] = pair
        elif name in marks and all(isinstance(cell, date) for cell in values[name]):
            columns[name] = column.mask(column.isin(absent)).astype("datetime64[us]")
        else:
            blank = {""} | _missing_labels(column) if missing is None else absent
            columns[name] = column.mask(column.isin(blank)).astype("str")
    table = pd.DataFrame(columns)
    if merged:
        table.attrs["merged"] = merged
    return table


def warn_of_text(cells: pd.DataFrame, table: pd.DataFrame, text: Collection[str]) -> None:
    """Say why a column that is mostly numbers stays text."""
    absent = sorted(set(cells.to_numpy()[table.isna().to_numpy()]) - {""})
    for name in table.select_dtypes("str").columns.difference(list(_as_set(text))):
        labels = list(table[name].dropna().unique())
        if others := strays(labels):
            cause = f"is not a number. If it means missing, pass missing={others[:5] + absent}"
            cause += ". If it means 0 or another number, write that in the file"
        elif all(map(is_number, labels)) and not any(map(_CODE.fullmatch, labels)):
            others = [label for label in labels if "," in label] or labels
            cause = "is in a column whose decimal marks differ, from each other or from decimal="
        if others:
            place = _place(cells[name].astype(str), others[0])
            warnings.warn(f"{place} {cause}. The column stays text.", stacklevel=3)


def _as_set(option: Collection[str]) -> set[str]:
    return {str(option)} if isinstance(option, str | int | float) else set(map(str, option))


def _place(column: pd.Series, cell: str) -> str:
    return f"{cell!r} in row {(column == cell).idxmax()} of column {column.name!r}"


def _marks(values: list[Cell], decimal: str | None) -> set[str]:
    """Find the decimal marks with which every value is a number."""
    spelt = [str(value) for value in values if not isinstance(value, float)]
    if any(map(_CODE.fullmatch, spelt)):
        return set()
    return {mark for mark in decimal or ".," if all(map(_NUMBER[mark].fullmatch, spelt))}


def _choose_mark(column: pd.Series, values: list[Cell], marks: set[str], expect_point: bool) -> str:
    """Refuse a column whose values, like 1.234 and 1,234, are numbers with either mark."""
    either = "," if expect_point else ",."
    doubtful = (cell for cell in values if isinstance(cell, str) and set(cell) & set(either))
    if len(marks) > 1 and (cell := next(doubtful, None)):
        raise ValueError(
            f"{_place(column, cell)} may have a decimal mark or a thousands mark. "
            'Say which mark is the decimal one: decimal="." or decimal=",".'
        )
    return "." if "." in marks else ","


def _to_float(cell: Cell, mark: str) -> float:
    if isinstance(cell, float):
        return cell
    return float(str(cell).translate(_PLAIN[mark]))


def _missing_labels(column: pd.Series) -> set[str]:
    """Find the spellings of "missing" in a column of labels."""
    labels = set(map(str, column.unique())) - MISSING - {""}
    found = _NO_LABEL.intersection(column.unique())
    if "NA" in found and labels and all(re.fullmatch("[A-Z]{2,4}", label) for label in labels):
        raise ValueError(
            f"{_place(column, 'NA')} may be missing, or a code like {min(labels)!r}. "
            'Pass missing=["NA"] for the first, or missing=[] for the second.'
        )
    for word in sorted(filter(str.isalpha, found)):
        message = f"Read {_place(column, word)}, and any others like it, as missing."
        warnings.warn(f"{message} If it is a label, pass missing=[].", stacklevel=4)
    return found


def _two_spellings(numbers: dict[Cell, float]) -> tuple[str, str] | None:
    """Find two spellings of one number, other than the likes of 1 and 1.0."""
    first: dict[float, Cell] = {}
    for cell, number in numbers.items():
        if first.setdefault(number, cell) != cell and (number % 1 or "e" in str(cell).lower()):
            return str(first[number]), str(cell)
    return None
