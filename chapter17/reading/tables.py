"""Find the table among the rows of a file."""

import statistics
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Literal

import pandas as pd

from chapter17.reading.cells import MISSING, is_number, parse_columns, warn_of_text
from chapter17.reading.formats import Rows, read_rows
from chapter17.reading.summaries import summary_rows


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    skip_rows: Collection[int] = (),
    keep_rows: Collection[int] = (),
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: Collection[str] | None = None,
    text: Collection[str] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or spreadsheet file as people save it.

    Parameters
    ----------
    path : str or pathlib.Path
        A text file, or an xlsx, xlsm, xls or ods workbook.
    sheet : str, optional
        The sheet to read, if several hold a table.
    header_row : int, optional
        The row with the column names. Rows count from 1, as in an editor or a spreadsheet.
    skip_rows, keep_rows : list of int
        Rows to leave out, such as units or totals, and observations that only look like those.
    separator : str, optional
        The character between fields. By default a tab, semicolon, comma or bar.
    decimal : {".", ","}, optional
        The decimal mark.
    missing : list of str, optional
        What means "missing", besides an empty cell. Replaces the usual spellings.
    text : list of str
        Columns to keep as text, such as ids 1.1 and 1.10.
    encoding : str, optional
        Needed for a text file that is not UTF-8.

    Returns
    -------
    pandas.DataFrame
        Each column is numbers, text or a workbook's dates.

    Raises
    ------
    ValueError
        If the file can be read in two ways. The message names the option that settles it.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("mine.csv").write_text("runner;net\\nA;83,5\\nB;-999\\n")
    >>> ch.read_table("mine.csv", missing=["-999"])
      runner   net
    0      A  83.5
    1      B   NaN
    """
    if isinstance(skip_rows, int) or isinstance(keep_rows, int):  # in pandas, that is a count
        raise TypeError("skip_rows= and keep_rows= take lists of rows, such as [1, 2].")
    path = Path(path).expanduser()
    try:
        rows, separator = read_rows(path, sheet, separator, encoding)
        rows = {number: rows[number] for number in sorted(rows.keys() - set(skip_rows))}
        if not rows:
            raise ValueError("it is empty.")
        cells = _below_header(rows, _find_header(rows) if header_row is None else header_row)
        table = parse_columns(cells, decimal, separator == ",", missing, text)
        _refuse_rows(
            _heading_rows(cells, table), keep_rows, "units or headings besides its header_row="
        )
        _refuse_rows(summary_rows(cells, table), keep_rows, "totals or means among its rows")
    except ValueError as error:
        raise ValueError(f"Cannot read {path.name}: {error}") from None
    warn_of_text(cells, table, text)
    return table.reset_index(drop=True)


def _find_header(rows: Rows) -> int:
    """Take the first row that is as full as a typical one: titles and notes are shorter."""
    # The first column does not count: titles stand there, and R leaves its name blank.
    first = min(next(i for i, cell in enumerate(row) if cell) for row in rows.values())
    filled = {number: sum(map(bool, row[first + 1 :])) for number, row in rows.items()}
    typical = statistics.median_high([count for count in filled.values() if count] or [0])
    if not typical:
        raise ValueError(
            'it has only one column. Pass separator=" ", or confirm with header_row=1.'
        )
    # A title with commas in it can also be wider than the table.
    width = statistics.median_high(map(len, rows.values()))
    full = (n for n, count in filled.items() if count >= typical and not any(rows[n][width:]))
    header = next(full, min(rows))
    if number := next(filter(is_number, rows[header]), None):
        raise ValueError(
            f"row {header} is the first full row, but it holds the number {number}. Point to the "
            "column names with header_row=, or pass separator=. Every column needs a name in the "
            "file, also that of R's row names."
        )
    above = rows.get(header - 1, [])
    names_a_gap = any(upper and not name for upper, name in zip(above, rows[header], strict=False))
    if names_a_gap and sum(map(bool, above)) > 1:
        raise ValueError(
            f"rows {header - 1} and {header} both hold column names. Choose one: "
            f"header_row={header - 1} with skip_rows=[{header}], or header_row={header}."
        )
    return header


def _below_header(rows: Rows, header: int) -> pd.DataFrame:
    """Arrange the cells under their column names, indexed by row number."""
    if header not in rows:
        raise ValueError(f"row {header} is empty, so it cannot be the header. Rows count from 1.")
    names = [str(name) for name in rows[header]]
    body = {n: row for n, row in rows.items() if n > header and {*row} - MISSING - {""}}
    if not body:
        raise ValueError(f"there are no data below the column names in row {header}.")
    last_named = max(i for i, name in enumerate(names) if name)
    for number, row in body.items():
        if len(row) <= last_named or any(row[len(names) :]):
            raise ValueError(
                f"row {number} has {len(row)} field(s), {row[:3]}, but the header in row {header} "
                f"has {len(names)}. If it is a note, add [{number}] to skip_rows=. If not, look "
                "for a lost field, an unquoted separator, or R's row names, which need a name too."
            )
    cells = pd.DataFrame(list(body.values()), index=list(body), dtype=object).fillna("")
    in_use = [i for i in cells.columns[: len(names)] if names[i] or any(cells[i])]
    kept = {i: names[i] or f"column_{i + 1}" for i in in_use}
    name, count = Counter(kept.values()).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns in row {header} are called {name!r}. Rename them.")
    return cells[list(kept)].rename(columns=kept)


def _heading_rows(cells: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Find rows with text above the first numbers, and rows that repeat the column names."""
    numbers = cells.head(10).map(is_number)
    first = numbers.any(axis=1).idxmax()
    has_text = table.loc[:, numbers.loc[first]].notna().any(axis=1) & (table.index < first)
    has_known_id = table.iloc[:, 0].isin(table.loc[first:].iloc[:, 0].dropna())
    repeats = (cells.to_numpy() == cells.columns.to_numpy()).all(axis=1)
    return cells[(has_text & ~has_known_id) | repeats]


def _refuse_rows(suspects: pd.DataFrame, keep_rows: Collection[int], kind: str) -> None:
    if numbers := suspects.index.difference(list(keep_rows)).tolist():
        raise ValueError(
            f"it seems to have {kind}, first in row {numbers[0]}: "
            f"{suspects.loc[numbers[0]].tolist()[:3]}. Add {numbers} to skip_rows= to leave "
            "these rows out, or to keep_rows= if they are observations."
        )
