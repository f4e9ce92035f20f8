import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from chapter17.datasets import bundled
from chapter17.tables import MAX_FILE_MB, read_table

CLEAN = "id,age,net,town\n1,53,83.98,Zürich\n1,54,,São Paulo\n2,55,1075.5,Malmö\n10,51,-3.5,Åre\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(
    {
        "id": [1, 1, 2, 10],
        "age": [53, 54, 55, 51],
        "net": [83.98, np.nan, 1075.5, -3.5],
        "town": ["Zürich", "São Paulo", "Malmö", "Åre"],
    }
)
GRID = [list(EXPECTED), *EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy().tolist()]


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "mine.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return write_and_read


@pytest.fixture
def read_book(tmp_path):
    def write_and_read(sheets, merge=None, **options):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
        book.save(tmp_path / "mine.XLSX")
        return read_table(tmp_path / "mine.XLSX", **options)

    return write_and_read


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "thousands points": EUROPEAN.replace("1075", "1.075"),
    "thousands spaces": EUROPEAN.replace("1075", "1\N{NO-BREAK SPACE}075"),
    "thousands commas": CLEAN.replace("1075.5", '"1,075.5"'),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "split accents": unicodedata.normalize("NFD", CLEAN),
    "title": "Race results\n\n" + CLEAN,
    "padded title": "Race results,,,\n,,,\n" + CLEAN,
    "titles with commas": "Results, by age\nMarch 3, 2024\n" + EUROPEAN,
    "wide title": "Times, ages, towns, ids, by Ana, 2024\n" + CLEAN,
    "export details": "Exported,2024\nBy,timing office\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\N{NO-BREAK SPACE}\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "whole numbers with a point": CLEAN.replace("53", "53.0"),
} | {word: CLEAN.replace(",,", f",{word},") for word in ["NA", "n/a", "#N/A", "NULL", ".", " - "]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_saved_another_way_gives_the_same_table(read, content):
    assert_frame_equal(read(content), EXPECTED)


@pytest.mark.parametrize("name", ["running", "spotify", "sleepstudy", "voices", "coffee"])
def test_course_data_read_as_pandas_reads_them(name):
    path = bundled("data") / f"{name}.csv"
    expected = pd.read_csv(path)
    for column in expected.select_dtypes("str"):
        expected[column] = expected[column].str.strip().str.normalize("NFC")
    assert_frame_equal(read_table(path), expected)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    labels=st.lists(
        st.text('aé東Жß€ ,;|"\n<$', max_size=6).map("x{}y".format), min_size=2, max_size=6
    ),
    number=st.floats(-1e9, 1e9).filter(lambda value: value != round(value, 3)),
    style=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, labels, number, style, encoding):
    table = pd.DataFrame({"g": labels, "x": range(len(labels)), "y": number})
    path = tmp_path_factory.mktemp("round") / "trip.csv"
    table.to_csv(path, sep=style[0], decimal=style[1], encoding=encoding, index=False)
    assert_frame_equal(read_table(path), table, check_exact=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id,net\n", "no data below"),
        ("1,53,80\n1,54,81\n", "row 1 .* holds the number 1"),
        ("id,net,net\n1,2,3\n", "2 columns .* 'net'"),
        (CLEAN + "11,52,80,5,Oslo\n", "row 6 has 5 field"),
        (CLEAN + "Source: timing office\n", "row 6 has 1 field.*Source"),
        (CLEAN.replace("Malmö", '"Malmö'), "quotation marks in row 4"),
        (CLEAN.replace("town\n", "town\n,years,minutes,\n"), "row 2 .*'years'.*units"),
        (CLEAN + "Mean,53,385,\n", "row 6 .*'Mean'.*summary"),
        (CLEAN + CLEAN, "row 6 repeats the column names"),
        ("id net\n1 80\n", "only one column.*separator="),
        ("id;net\n1;1.234\n2;980\n", "'1.234' in row 2 of column 'net'.*decimal="),
        ('id,net\n1,"1,234"\n2,980\n', "'1,234' in row 2 of column 'net'.*decimal="),
        ("region,y\nEU,1\nNA,2\n", "'NA' in row 3 .* code like 'EU'"),
        (b"PK\x03\x04\x14\x00\x00\x00", "not plain text"),
    ],
)
def test_doubtful_file_gets_a_message_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"mine.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ("id;v\n1;1.234\n2;980\n", {"decimal": ","}, [1234, 980]),
        ("id;v\n1;1.234\n2;980\n", {"decimal": "."}, [1.234, 980]),
        ("x;v\n1,5;1.234\n2;980\n", {}, [1234, 980]),
        ("x;v\n1,5;1,234\n2;980\n", {}, [1.234, 980]),
        ("x,v\n1,1.234\n2,980\n", {}, [1.234, 980]),
        ("x,v\n1,inf\n2,-Infinity\n", {}, [np.inf, -np.inf]),
        ("x v\n1 2\n3 4\n", {"separator": " "}, [2, 4]),
        ("Title,of it\nx,v\n1,2\n3,4\n", {"header_row": 2}, [2, 4]),
        ('"","v"\n"1",5\n"2",6\n', {}, [5, 6]),
        ("x,v\n1,-999\n2,?\n3,4\n", {"missing": ["?", -999]}, [np.nan, np.nan, 4]),
        ("v;y\nМосква;1\n".encode("cp1251"), {"encoding": "cp1251"}, ["Москва"]),  # noqa: RUF001
        ("v,y\nEU,1\nNA,2\n", {"missing": []}, ["EU", "NA"]),
        ("v,y\nNone,1\nNan,2\n-,3\nNa,4\nHigh,5\n", {}, ["None", "Nan", "-", "Na", "High"]),
        ("v,y\n007,1\n7,2\n", {}, ["007", "7"]),
        ("v,y\n9007199254740993,1\n9007199254740992,2\n", {}, [str(2**53 + 1), str(2**53)]),
        ("v,y\n1.1,1\n1.10,2\n", {"text": ["v"]}, ["1.1", "1.10"]),
    ],
)
def test_values_keep_their_meaning(read, content, options, values):
    np.testing.assert_equal(read(content, **options)["v"].tolist(), values)


@pytest.mark.parametrize("cell", ["?", "None", "#DIV/0!", "(3.5)", "about 80"])
def test_stray_text_is_kept_and_located(read, cell):
    with pytest.warns(UserWarning, match="in row 6 of column 'net' is not a number"):
        table = read("Title\n\n" + CLEAN.replace("1075.5", cell))
    assert table.net[2] == cell


def test_mixed_decimal_marks_are_located(read):
    with pytest.warns(UserWarning, match="'2,5' in row 3 .* decimal mark"):
        assert read("x;y\n1;1.5\n2;2,5\n").y.tolist() == ["1.5", "2,5"]


def test_label_read_as_missing_is_announced(read):
    with pytest.warns(UserWarning, match="'NA' in row 4 of column 'town'"):
        assert read(CLEAN.replace("Malmö", "NA")).town.isna().tolist() == [0, 0, 1, 0]


def test_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate((MAX_FILE_MB + 1) * 10**6)
    with pytest.raises(ValueError, match=f"limit is {MAX_FILE_MB} MB"):
        read_table(tmp_path / "big.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "sheets",
    [
        {"races": GRID},
        {"notes": [["About these data"], ["Year", 2024]], "races": GRID},
        {"races": [[], [None, "Race results"], [], *[[None, *row] for row in GRID]]},
        {"races": [line.split(";") for line in EUROPEAN.splitlines()]},
    ],
    ids=["plain", "notes first", "title and margin", "numbers as text"],
)
def test_workbook_gives_the_same_table(read_book, sheets):
    assert_frame_equal(read_book(sheets), EXPECTED)


def test_merged_id_cell_fills_its_rows(read_book):
    assert_frame_equal(read_book({"races": GRID}, merge="A2:A3"), EXPECTED)


def test_number_cells_ignore_the_decimal_option(read_book):
    table = read_book({"races": [["x", "y"], [1.234, "1,5"], [2, "2"]]}, decimal=",")
    assert table.to_numpy().tolist() == [[1.234, 1.5], [2, 2]]


def test_two_tables_need_a_choice(read_book):
    sheets = {"first": GRID[:3], "second": GRID}
    with pytest.raises(ValueError, match=r"'first', 'second'.*sheet="):
        read_book(sheets)
    with pytest.raises(ValueError, match="no sheet 'third'"):
        read_book(sheets, sheet="third")
    assert_frame_equal(read_book(sheets, sheet="second"), EXPECTED)


def test_damaged_workbook_is_named(tmp_path):
    (tmp_path / "mine.xlsx").write_text(CLEAN)
    with pytest.raises(ValueError, match=r"Cannot read mine\.xlsx"):
        read_table(tmp_path / "mine.xlsx")
