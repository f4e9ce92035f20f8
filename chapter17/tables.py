"""Find the table in a CSV, TSV or spreadsheet file."""

import csv
import io
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Literal

import pandas as pd
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from chapter17.cells import MISSING, is_number, parse_columns

MAX_FILE_MB = 25
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
# The comma comes after the two that go with decimal commas.
_SEPARATORS = "\t;,|"
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)

# Cells as text, keyed by the row number that an editor or a spreadsheet shows.
type Rows = dict[int, list[str]]


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: Collection[str] | None = None,
    text: Collection[str] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or spreadsheet file as people save it.

    The path is usually enough. Where a file can be read in two ways, the error names
    the option that settles it.

    Parameters
    ----------
    path : str or pathlib.Path
        A text file, or an xlsx, xlsm, xls or ods workbook.
    sheet : str, optional
        The sheet to read, if several hold a table.
    header_row : int, optional
        The row with the column names, counted from 1 as in an editor or a spreadsheet.
    separator : str, optional
        The character between fields. By default a tab, semicolon, comma or bar.
    decimal : {".", ","}, optional
        The decimal mark.
    missing : list of str, optional
        What means "missing", besides an empty cell. Replaces the usual spellings.
    text : list of str
        Columns to keep as text, such as ids 1.1 and 1.10.
    encoding : str, optional
        Needed unless the file is UTF-8, UTF-16 or Western European Windows text.

    Returns
    -------
    pandas.DataFrame
        Each column is numbers or text.

    Examples
    --------
    >>> table = read_table("mine.csv", missing=["NA", "-999"])  # doctest: +SKIP
    """
    path = Path(path).expanduser()
    size = path.stat().st_size / 1e6
    try:
        if not size:
            raise ValueError("it is empty.")
        if size > MAX_FILE_MB:
            raise ValueError(f"it has {size:,.0f} MB, and the limit is {MAX_FILE_MB} MB.")
        if decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
        if path.suffix.lower() in _WORKBOOKS:
            rows = _workbook_rows(path, sheet, decimal or ".")
        else:
            content = _decode(path.read_bytes(), encoding)
            separator = separator or _find_separator(content)
            rows = _text_rows(content, separator)
        cells = _below_header(rows, header_row)
        _check_edges(cells)
        # Semicolons suggest decimal commas, so there 1.234 may well be a whole number.
        return parse_columns(cells, decimal, separator != ";", missing, text)
    except (ValueError, CalamineError, csv.Error) as error:
        raise ValueError(f"Cannot read {path.name}: {error}") from None


def _decode(data: bytes, encoding: str | None) -> str:
    if encoding:
        return data.decode(encoding).removeprefix("\N{BYTE ORDER MARK}")
    # A fixed order, because statistical guesses turn a lone São Paulo into Chinese.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    content = decoded.unicode_markup
    if content is None or decoded.contains_replacement_characters or "\0" in content:
        raise ValueError('it is not plain text. Save it as "CSV UTF-8" or xlsx, or pass encoding=.')
    return content


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip()


def _find_separator(content: str) -> str:
    """Pick the first separator that cuts most lines apart and lays bare their numbers."""
    lines = list(islice(filter(str.strip, content[:100_000].splitlines()), 200))

    def merit(separator: str) -> tuple[bool, bool]:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        cut = [row for row in rows if len(row) > 1]
        with_numbers = sum(any(is_number(cell.strip()) for cell in row) for row in cut)
        return 2 * with_numbers >= len(lines), 2 * len(cut) >= len(lines)

    best = max(_SEPARATORS, key=merit)
    return best if any(merit(best)) else max(_SEPARATORS, key=content.count)


def _text_rows(content: str, separator: str) -> Rows:
    lines = io.StringIO(content, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, number = {}, 1
    try:
        for row in reader:
            rows[number] = [_tidy(cell) for cell in row]
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"the quotation marks in row {number} do not pair up ({error}).") from None
    return rows


def _workbook_rows(path: Path, sheet: str | None, decimal: str) -> Rows:
    merges = path.suffix.lower() != ".ods"  # The library cannot see them in ods.
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"it has no sheet {sheet!r}, only {book.sheet_names}.")
        sheets = {
            name: _sheet_rows(
                book.get_sheet_by_name(name, load_merged_cells=merges), decimal, merges
            )
            for name in ([sheet] if sheet else book.sheet_names)
        }
    tables = [name for name, rows in sheets.items() if _holds_table(rows)]
    if len(tables) > 1:
        raise ValueError(f"the sheets {tables} each hold a table. Choose one: sheet={tables[0]!r}.")
    return sheets[tables[0]] if tables else max(sheets.values(), key=len)


def _holds_table(rows: Rows) -> bool:
    return (
        sum(len(row) - row.count("") > 1 and any(map(is_number, row)) for row in rows.values()) > 1
    )


def _sheet_rows(sheet: CalamineSheet, decimal: str, merges: bool) -> Rows:
    def as_text(value: object) -> str:
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", decimal)
        return _tidy(str(value))

    grid = [[as_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    # A label merged down several rows belongs to each of them.
    for (top, left), (bottom, right) in (merges and sheet.merged_cell_ranges) or []:
        for row in grid[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = grid[top][left]
    return dict(enumerate(grid, start=1))


def _find_header(rows: Rows) -> int:
    """Take the first row that is as full as a typical one: titles and notes are shorter."""
    # The first column does not count: titles stand there, and R leaves its name blank.
    first = min(next(i for i, cell in enumerate(row) if cell) for row in rows.values())
    filled = {number: sum(map(bool, row[first + 1 :])) for number, row in rows.items()}
    typical = statistics.median_high([count for count in filled.values() if count] or [0])
    if not typical:
        raise ValueError(
            'it has only one column. Name what parts the fields, as in separator=" ", '
            "or confirm the one column with header_row=1."
        )
    # A title with commas in it can also be wider than the table.
    width = statistics.median_high(map(len, rows.values()))
    full = (n for n, count in filled.items() if count >= typical and not any(rows[n][width:]))
    header = next(full, min(rows))
    if number := next(filter(is_number, rows[header]), None):
        raise ValueError(
            f"row {header} is the first full row, but it holds the number {number}, not just "
            "column names. The header needs one name for each field of the rows below it. "
            "If it has that, point to it with header_row=."
        )
    return header


def _below_header(rows: Rows, header: int | None) -> pd.DataFrame:
    """Arrange the cells under their column names, indexed by row number."""
    rows = {number: row for number, row in rows.items() if any(row)}
    if not rows:
        raise ValueError("it is empty.")
    header = _find_header(rows) if header is None else header
    if header not in rows:
        raise ValueError(f"row {header} is empty, so it cannot be the header. Rows count from 1.")
    names = rows[header]
    body = {n: row for n, row in rows.items() if n > header and {*row} - MISSING - {""}}
    if not body:
        raise ValueError(f"there are no data below the column names in row {header}.")
    last_named = max(i for i, name in enumerate(names) if name)
    for number, row in body.items():
        if len(row) <= last_named or any(row[len(names) :]):
            raise ValueError(
                f"row {number} has {len(row)} field(s), but the header in row {header} has "
                f"{len(names)}. Look for a note, a lost field, or a separator inside a value "
                f"that is not in quotes. The row starts with {row[0][:40]!r}."
            )
    cells = pd.DataFrame(list(body.values()), index=list(body), dtype=object).fillna("")
    kept = {
        i: name or f"column_{i + 1}"
        for i, name in enumerate(names[: cells.shape[1]])
        if name or cells[i].any()
    }
    name, count = Counter(kept.values()).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns in row {header} are called {name!r}. Rename them.")
    return cells[list(kept)].rename(columns=kept)


def _check_edges(cells: pd.DataFrame) -> None:
    """Refuse a row of units, a repeated header or a row of totals, which would pass for data."""
    first, below = cells.iloc[0], cells.iloc[1:101].map(is_number)
    above_numbers = first[below.mean() > 0.5]
    has_words = any(map(str.isalpha, "".join(set(above_numbers) - MISSING)))
    like_data = any(
        cell and (is_number(cell) or cell in set(cells[name].iloc[1:]))
        for name, cell in first.items()
    )
    if has_words and not like_data:
        raise ValueError(
            f"row {first.name} has words above columns of numbers: {list(above_numbers)[:5]}. If "
            f"they are units, delete the row. If they are the names, pass header_row={first.name}."
        )
    repeats = cells.index[(cells == cells.columns).all(axis=1)]
    if len(repeats):
        raise ValueError(f"row {repeats[0]} repeats the column names. Delete it.")
    name, label = next((name, cell) for name, cell in cells.iloc[-1].items() if cell)
    if _SUMMARY.fullmatch(label) and (cells[name] == label).sum() == 1:
        raise ValueError(
            f"row {cells.index[-1]} starts with {label!r}, so it looks like a summary. "
            "Delete it, or move it up if it is an observation."
        )
