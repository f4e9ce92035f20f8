"""Decide what a table's cells mean: numbers, labels or missing values."""

import re
import warnings
from collections.abc import Collection, Iterable

import pandas as pd

# In a column of labels, only these are missing: None, Nan or "-" can be real labels.
_NO_LABEL = {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null"}
MISSING = _NO_LABEL | {"na", "Na", "N/a", "NAN", "n.a.", "N.A.", "Null", "missing", "Missing"}
MISSING |= {".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}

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
# As a number, 007 would become 7, and a very long id would lose its last digits.
_CODE = re.compile(r"0\d+|\d{16,}")


def is_number(cell: str) -> bool:
    """Tell whether text spells a number, with a decimal point or a decimal comma."""
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def strays(labels: Iterable[str]) -> list[str]:
    """List the labels that are not numbers, provided that most distinct labels are."""
    distinct = dict.fromkeys(labels)
    others = [label for label in distinct if not is_number(label)]
    return others if 2 * len(others) < len(distinct) else []


def parse_columns(
    cells: pd.DataFrame,
    decimal: str | None,
    expect_point: bool,
    missing: Collection[str] | None,
    text: Collection[str],
) -> pd.DataFrame:
    """Turn columns of text into numbers or labels.

    Parameters
    ----------
    cells : pandas.DataFrame
        Text, indexed by the file's row numbers.
    decimal, missing, text
        As in :func:`chapter17.read_table`.
    expect_point : bool
        Whether 1.234 is a decimal number when nothing else in the table decides it.

    Returns
    -------
    pandas.DataFrame
        ``attrs["merged"]`` names, by column, two spellings such as 1.1 and 1.10 that became
        one number. That is harmless in a measurement and wrong in an id.
    """
    text = _as_set(text)
    if unknown := text - set(cells):
        raise ValueError(f"text= names {sorted(unknown)}, but the columns are {list(cells)}.")
    absent = {""} | (MISSING if missing is None else _as_set(missing))
    values = {name: [c for c in cells[name].unique() if c not in absent] for name in cells}
    marks = {name: set() if name in text else _marks(values[name], decimal) for name in cells}
    seen = {mark for fitting in marks.values() if len(fitting) == 1 for mark in fitting}

    columns, merged = {}, {}
    for name, column in cells.items():
        if not marks[name]:
            blank = {""} | _no_labels(column) if missing is None else absent
            columns[name] = column.mask(column.isin(blank)).astype("str")
            if name not in text:
                _warn_of_text(column, values[name], decimal)
            continue
        mark = _choose_mark(column, values[name], marks[name], seen, expect_point)
        plain = str.maketrans(mark + "\N{MINUS SIGN}", ".-", _THOUSANDS[mark])
        numbers = {cell: float(cell.translate(plain)) for cell in values[name]}
        parsed = column.map(numbers).astype(float)
        whole = ((parsed % 1 == 0) & (parsed.abs() < 2**53)).all()
        columns[name] = parsed.astype("int64") if whole else parsed
        if pair := _two_spellings(numbers):
            merged[name] = pair
    table = pd.DataFrame(columns).reset_index(drop=True)
    if merged:
        table.attrs["merged"] = merged
    return table


def _as_set(option: Collection[str]) -> set[str]:
    return {option} if isinstance(option, str) else set(map(str, option))


def _place(column: pd.Series, cell: str) -> str:
    return f"{cell!r} in row {(column == cell).idxmax()} of column {column.name!r}"


def _marks(values: list[str], decimal: str | None) -> set[str]:
    """Find the decimal marks with which every value is a number."""
    if any(map(_CODE.fullmatch, values)):
        return set()
    return {mark for mark in decimal or ".," if all(map(_NUMBER[mark].fullmatch, values))}


def _choose_mark(
    column: pd.Series, values: list[str], fitting: set[str], seen: set[str], expect_point: bool
) -> str:
    """Settle 1.234 and 1,234 by the marks that other columns are seen to use."""
    doubtful = next((cell for cell in values if "." in cell or "," in cell), None)
    if len(fitting) == 1 or doubtful is None:
        return min(fitting)
    evidence = seen | ({"."} if expect_point and "." in doubtful else set())
    if len(evidence) != 1:
        raise ValueError(
            f"{_place(column, doubtful)} may have a decimal mark or a thousands mark. "
            'Say which mark is the decimal one: decimal="." or decimal=",".'
        )
    return min(evidence)


def _no_labels(column: pd.Series) -> set[str]:
    """Find the spellings of "missing" in a column of labels."""
    labels = set(column) - MISSING - {""}
    found = set(column) & _NO_LABEL
    if "NA" in found and labels and all(re.fullmatch("[A-Z]{2,4}", label) for label in labels):
        raise ValueError(
            f"{_place(column, 'NA')} may be missing, or a code like {min(labels)!r}. "
            'Pass missing=["NA"] for the first, or missing=[] for the second.'
        )
    for word in sorted(filter(str.isalpha, found)):
        message = f"Read {_place(column, word)}, and any others like it, as missing."
        warnings.warn(f"{message} If it is a label, pass missing=[].", stacklevel=4)
    return found


def _warn_of_text(column: pd.Series, values: list[str], decimal: str | None) -> None:
    """Say why a column that is mostly numbers stays text."""
    if others := strays(values):
        cause = f"is not a number. If it means missing, pass missing={[others[0]]}"
    elif all(map(is_number, values)) and not any(map(_CODE.fullmatch, values)):
        mark = decimal or min(_marks(values[:1], None))
        others = [cell for cell in values if not _NUMBER[mark].fullmatch(cell)]
        cause = f"does not have {mark!r} as its decimal mark"
    else:
        return
    warnings.warn(f"{_place(column, others[0])} {cause}. The column stays text.", stacklevel=4)


def _two_spellings(numbers: dict[str, float]) -> tuple[str, str] | None:
    """Find two spellings of one number, other than the likes of 1 and 1.0."""
    first: dict[float, str] = {}
    for cell, number in numbers.items():
        if first.setdefault(number, cell) != cell and (number % 1 or "e" in cell.lower()):
            return first[number], cell
    return None
