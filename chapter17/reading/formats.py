"""Turn a text file or a workbook into rows of cells, within the limits."""

import csv
import io
import re
import unicodedata
from datetime import date
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from chapter17.reading.cells import Cell, is_number

LIMITS = {"MB": 25, "MB unzipped": 200, "rows": 1_048_576, "columns": 16_384, "cells": 12_500_000}
# The comma comes after the two that go with decimal commas.
_SEPARATORS = "\t;,|"

# The rows that are not empty, keyed by the number that an editor or a spreadsheet shows.
type Rows = dict[int, list[Cell]]


def read_rows(
    path: Path, sheet: str | None, separator: str | None, encoding: str | None
) -> tuple[Rows, str | None]:
    """Return a file's rows, and its separator if it is text."""
    _check_limit("MB", path.stat().st_size / 1e6)
    if path.suffix.lower() in {".xlsx", ".xlsm", ".xls", ".ods"}:
        try:
            return _workbook_rows(path, sheet), None
        except (CalamineError, BadZipFile) as error:
            raise ValueError(f"it is locked, damaged or not a workbook ({error}).") from None
    try:
        content = path.read_text(encoding or "utf-8").removeprefix("\N{BYTE ORDER MARK}")
        if "\0" in content:
            raise UnicodeError("it holds zero bytes")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f'it is not plain text in {encoding or "UTF-8"} ({error}). Save it as "CSV UTF-8", or '
            'pass encoding="cp1252" (Windows, Western Europe and the Americas), "cp1250" (Central '
            'Europe), "cp1251" (Cyrillic), "mac_roman" (Macintosh) or "utf-16" ("Unicode Text").'
        ) from None
    separator = separator or _find_separator(content)
    return _text_rows(content, separator), separator


def _check_limit(unit: str, size: float, advice: str = "") -> None:
    if size > LIMITS[unit]:
        raise ValueError(f"it is past the limit of {LIMITS[unit]:,} {unit}.{advice}")


def _check_extent(rows: int, columns: int) -> None:
    advice = f" It reaches row {rows:,} and column {columns:,}. Delete any stray cells out there."
    for unit, size in [("rows", rows), ("columns", columns), ("cells", rows * columns)]:
        _check_limit(unit, size, advice)


def _tidy(value: object) -> Cell:
    """Keep a workbook's dates and fractions, which text would make ambiguous."""
    if isinstance(value, float):
        return value if value % 1 else repr(value).removesuffix(".0")
    return value if isinstance(value, date) else unicodedata.normalize("NFC", str(value)).strip()


def _find_separator(content: str) -> str:
    """Pick the first separator that cuts most lines apart and lays bare their numbers."""
    if re.match(r'"[^"]*" "', content):  # R's write.table
        return " "
    lines = list(islice(filter(str.strip, content[:100_000].splitlines()), 200))

    def merit(separator: str) -> tuple[bool, bool]:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        cut = [row for row in rows if len(row) > 1]
        with_numbers = sum(any(is_number(cell.strip()) for cell in row) for row in cut)
        return 2 * with_numbers >= len(lines), 2 * len(cut) >= len(lines)

    best = max(_SEPARATORS, key=merit)
    return best if any(merit(best)) else max(_SEPARATORS, key=content.count)


def _text_rows(content: str, separator: str) -> Rows:
    _check_limit("rows", content.count("\n"))
    _check_limit("cells", content.count(separator))
    lines = io.StringIO(content)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, number, width = {}, 1, 0
    try:
        for fields in reader:
            width = max(width, len(fields))
            _check_limit("columns", width)
            if any(row := [_tidy(field) for field in fields]):
                rows[number] = row
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"the quotation marks in row {number} do not pair up ({error}).") from None
    _check_extent(len(rows), width)
    # R's write.table starts each row with its name in quotes, and has no heading for these.
    short = [number for number, row in rows.items() if len(row) < width]
    if short == [1] and 1 < len(rows[1]) == width - 1 and not re.search(r'\n[^"\n]', content):
        rows[1].insert(0, "")
    return rows


def _workbook_rows(path: Path, sheet: str | None) -> Rows:
    if is_zipfile(path):
        _check_archive(path)
    merges = path.suffix.lower() != ".ods"  # The library cannot see them in ods.
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"it has no sheet {sheet!r}, only {book.sheet_names}.")
        sheets = {
            name: _sheet_rows(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
            for name in ([sheet] if sheet else book.sheet_names)
        }
    tables = [name for name, rows in sheets.items() if sum(map(_is_record, rows.values())) > 1]
    if len(tables) > 1:
        raise ValueError(f"the sheets {tables} each hold a table. Choose one: sheet={tables[0]!r}.")
    return sheets[tables[0]] if tables else max(sheets.values(), key=len)


def _is_record(row: list[Cell]) -> bool:
    return sum(map(bool, row)) > 1 and any(map(is_number, row))


def _sheet_rows(sheet: CalamineSheet, merges: bool) -> Rows:
    _check_extent(sheet.height, sheet.width)
    grid = [[_tidy(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    # A label merged down several rows belongs to each of them.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else []:
        for row in grid[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = grid[top][left]
    return {number: row for number, row in enumerate(grid, start=1) if any(row)}


def _check_archive(path: Path) -> None:
    """Measure the sheets first: the library sets memory aside for every cell up to the last."""
    with ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        _check_limit("MB unzipped", sum(part.file_size for part in parts) / 1e6)
        for part in parts:
            measure = _ods_extent if part.filename == "content.xml" else _xlsx_extent
            _check_extent(*measure(archive.read(part)))


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    filled = re.findall(rb'c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>(?!</)', xml)
    letters = {column for column, _ in filled}
    columns = (sum((code - 64) * 26**i for i, code in enumerate(name[::-1])) for name in letters)
    return max((int(row) for _, row in filled), default=0), max(columns, default=0)


def _ods_extent(xml: bytes) -> tuple[int, int]:
    row = column = height = width = 0
    for tag in re.finditer(rb"<table:table(-row|-cell)?(?![-\w])[^>]*>", xml):
        repeated = re.search(rb'-repeated="(\d+)"', tag[0])
        count = int(repeated[1]) if repeated else 1
        if tag[1] == b"-cell":
            column += count
        else:  # A new row, or a new sheet.
            row, column = (row + count if tag[1] else 0), 0
        if b"value-type" in tag[0]:
            height, width = max(height, row), max(width, column)
    return height, width
