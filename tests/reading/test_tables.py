import ast
import re
import unicodedata
from datetime import date, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from chapter17.reading.datasets import DATA_SETS, bundled
from chapter17.reading.formats import LIMITS
from chapter17.reading.tables import read_table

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
    "Windows": EUROPEAN.replace("\n", "\r\n"),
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
} | {word: CLEAN.replace(",,", f",{word},") for word in ["NA", "n/a", "#N/A", "NULL", "."]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_saved_another_way_gives_the_same_table(read, content):
    assert_frame_equal(read(content), EXPECTED)


@pytest.mark.parametrize("name", DATA_SETS)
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
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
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
        (CLEAN.replace("town\n", "town\n,years,minutes,\n"), "units.* row 2.*'years'"),
        (CLEAN + "Mean,53,385,\n", "totals or means.* row 6.*'Mean'"),
        ("g,y\na,10\nb,12\nc,17\nTotal,39\n", r"totals or means.*\[5\]"),
        ("g,y\na,1\na,2\na Total,3\nb,4\nb,5\nb Total,9\n", r"totals or means.*\[4, 7\]"),
        ("id,Q1,,Q2\n,red,blue,Response\n1,1,0,5\n2,0,1,4\n", r"header_row=1 with skip_rows=\[2"),
        (CLEAN + CLEAN, "headings.* row 6"),
        ("g;x;y\n1.1;1;1,200\n1.2;1;1,250\n", "'1,200' in row 2 of column 'y'.*decimal="),
        ("day;y\n12.03;1,200\n13.03;1,250\n", "'1,200' in row 2 of column 'y'.*decimal="),
        ("g\ty\na\t1.200\nb\t950\nc\t12.500\n", "'1.200' in row 2 of column 'y'.*decimal="),
        ('x,y\n"1,5",1.200\n2,950\n', "'1.200' in row 2 of column 'y'.*decimal="),
        ("g\ty\n1\ta\t2\n2\tb\t3\n", "row 2 .*R's row names"),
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
        ("v;x\n1,200;1\n1,250;2\n", {"decimal": ","}, [1.2, 1.25]),
        ("x;v\n1;1,5\n2;1,234\n", {}, [1.5, 1.234]),
        ("x,v\n1,1.234\n2,980\n", {}, [1.234, 980]),
        ("x,v\n1,inf\n2,-Infinity\n", {}, [np.inf, -np.inf]),
        ("x v\n1 2\n3 4\n", {"separator": " "}, [2, 4]),
        ("Title,of it\nx,v\n1,2\n3,4\n", {"header_row": 2}, [2, 4]),
        ('"","v"\n"1",5\n"2",6\n', {}, [5, 6]),
        ("x,v\n1,-999\n2,?\n3,4\n", {"missing": ["?", -999]}, [np.nan, np.nan, 4]),
        ("v;y\nМосква;1\n".encode("cp1251"), {"encoding": "cp1251"}, ["Москва"]),  # noqa: RUF001
        ("v,y\nEU,1\nNA,2\n", {"missing": []}, ["EU", "NA"]),
        ("v,y\nNone,1\nNan,2\n-,3\nNa,4\nHigh,5\n", {}, ["None", "Nan", "-", "Na", "High"]),
        ("g,v\na,?\na,1\n", {}, ["?", "1"]),
        ("v,Q1,,Q2\n,a,b,c\n7,1,0,5\n8,0,1,4\n", {"header_row": 1, "skip_rows": [2]}, [7, 8]),
        ("v,y\n007,1\n7,2\n", {}, ["007", "7"]),
        ("v,y\n9007199254740993,1\n9007199254740992,2\n", {}, [str(2**53 + 1), str(2**53)]),
        ("v,y\n1.1,1\n1.10,2\n", {"text": ["v"]}, ["1.1", "1.10"]),
    ],
)
def test_values_keep_their_meaning(read, content, options, values):
    np.testing.assert_equal(read(content, **options)["v"].tolist(), values)


@pytest.mark.parametrize("cell", ["?", "-", "\N{EN DASH}", "None", "#DIV/0!", "(3.5)", "about 80"])
def test_stray_text_is_kept_and_located(read, cell):
    with pytest.warns(UserWarning, match="in row 6 of column 'net' is not a number"):
        table = read("Title\n\n" + CLEAN.replace("1075.5", f" {cell} "))
    assert table.net[2] == cell


def test_mixed_decimal_marks_are_located(read):
    with pytest.warns(UserWarning, match="'2,5' in row 3 .* decimal mark"):
        assert read("x;y\n1;1.5\n2;2,5\n").y.tolist() == ["1.5", "2,5"]


def test_label_read_as_missing_is_announced(read):
    with pytest.warns(UserWarning, match="'NA' in row 4 of column 'town'"):
        assert read(CLEAN.replace("Malmö", "NA")).town.isna().tolist() == [0, 0, 1, 0]


def advice(message, option):
    return ast.literal_eval(re.search(option, str(message))[1])


@pytest.mark.filterwarnings("ignore:Read 'NA'")
def test_advice_on_a_dash_keeps_the_other_spellings_of_missing(read):
    content = "g,y\na,1\na, - \nb,NA\nb,2.5\nb,4\n"
    with pytest.warns(UserWarning, match="'-' in row 3.*means 0") as caught:
        read(content)
    table = read(content, missing=advice(caught[-1].message, r"missing=(\[.*?\])"))
    np.testing.assert_equal(table.y.tolist(), [1, np.nan, np.nan, 2.5, 4])


@pytest.mark.parametrize(
    ("encoding", "town"),
    [("cp1252", "Malmö"), ("mac_roman", "Zürich"), ("cp1250", "Łódź"), ("utf-16", "Åre")],
)
def test_other_encodings_are_asked_for_and_never_guessed(read, encoding, town):
    content = f"town\ty\n{town}\t1\n".encode(encoding)
    with pytest.raises(ValueError, match=f'encoding=.*"{encoding}"'):
        read(content)
    assert read(content, encoding=encoding).town[0] == town


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_r_write_table_keeps_names_over_their_columns(read, separator):
    content = '"g"|"y"\n"1"|"Paris, TX"|2.5\n"2"|"Rome, NY"|NA\n'.replace("|", separator)
    expected = {"column_1": [1, 2], "g": ["Paris, TX", "Rome, NY"], "y": [2.5, np.nan]}
    assert_frame_equal(read(content), pd.DataFrame(expected))


SURVEY = 'Who?,How old?,How fast?,Where?\n"{""Id"":""Q1""}",{Q2},{Q3},{Q4}\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("town\n", "town\n" + SURVEY),
        CLEAN.replace("town\n", "town\n,years,%,\n"),
        CLEAN.replace("2,55", "id,age,net,town\n2,55"),
        CLEAN + "Source: timing office\n",
        CLEAN + "Summe,213,1155.98,\nN,4,3,4\n",
    ],
    ids=["survey", "units", "repeated header", "footnote", "totals"],
)
def test_advice_to_skip_rows_leads_to_the_table(read, content):
    with pytest.raises(ValueError) as caught:
        read(content)
    rows = advice(caught.value, r"(\[[\d, ]+\]) to skip_rows=")
    assert_frame_equal(read(content, skip_rows=rows), EXPECTED)


def test_observation_that_looks_like_a_total_can_be_kept(read):
    content = "g,y\na,11.5\na,20\nb,7\nb,3\nc,41.5\n"
    with pytest.raises(ValueError, match=r"\[6\].*keep_rows="):
        read(content)
    assert read(content, keep_rows=[6]).y.tolist() == [11.5, 20, 7, 3, 41.5]


def test_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate((LIMITS["MB"] + 1) * 10**6)
    with pytest.raises(ValueError, match="limit of 25 MB"):
        read_table(tmp_path / "big.csv")


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        ("1,2\n" * 1_100_000, "rows"),
        ("x," * 17_000, "columns"),
        ("x,y" + "," * 16_000 + "\n" + "1,2\n" * 1000, "cells"),
    ],
    ids=["long", "wide", "ragged"],
)
def test_text_past_a_limit_is_refused(read, content, unit):
    with pytest.raises(ValueError, match=f"limit of {LIMITS[unit]:,} {unit}"):
        read(content)


FAR_ODS_CELL = (
    '<table:table table:name="a"><table:table-row table:number-rows-repeated="1048575">'
    "<table:table-cell/></table:table-row><table:table-row>"
    '<table:table-cell table:number-columns-repeated="25"/>'
    '<table:table-cell office:value-type="string"/></table:table-row></table:table>'
)


@pytest.mark.parametrize(
    ("name", "part", "xml", "message"),
    [
        ("a.xlsx", "xl/sheet1.xml", '<c r="Z1048576"><v>1</v></c>', "row 1,048,576 and column 26"),
        ("a.ods", "content.xml", FAR_ODS_CELL, "row 1,048,576 and column 26"),
        ("a.xlsx", "xl/sheet1.xml", " " * 1_100_000, "limit of 1 MB unzipped"),
    ],
    ids=["sparse xlsx", "sparse ods", "huge xlsx"],
)
def test_workbook_is_measured_before_it_is_opened(tmp_path, monkeypatch, name, part, xml, message):
    monkeypatch.setitem(LIMITS, "MB unzipped", 1)
    with ZipFile(tmp_path / name, "w", ZIP_DEFLATED) as archive:
        archive.writestr(part, xml)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / name)


def test_far_cell_with_only_a_format_does_not_count(tmp_path):
    book = openpyxl.Workbook()
    for row in GRID:
        book.active.append(row)
    book.active["Z1048576"].number_format = "0.00"
    book.save(tmp_path / "mine.xlsx")
    assert_frame_equal(read_table(tmp_path / "mine.xlsx"), EXPECTED)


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


def test_only_text_cells_of_a_workbook_can_be_ambiguous(read_book):
    assert read_book({"a": [["x", "y"], [1, 1.234], [2, 950]]}).y.tolist() == [1.234, 950]
    with pytest.raises(ValueError, match=r"'1\.200' in row 2.*decimal="):
        read_book({"a": [["x", "y"], [1, "1.200"], [2, 950]]})


def test_workbook_dates_are_dates(read_book):
    rows = [["day", "y"], [date(2024, 3, 1), 1], ["n/a", 2], [datetime(2024, 3, 2, 9, 30), 4]]
    expected = pd.Series(["2024-03-01 00:00", None, "2024-03-02 09:30"], name="day")
    pd.testing.assert_series_equal(read_book({"a": rows}).day, expected.astype("datetime64[us]"))
    assert read_book({"a": rows}, text=["day"]).day[0] == "2024-03-01"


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


def test_a_lone_number_is_a_missing_value_but_no_count_of_rows(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("id,net\na,-999\nb,3\n")
    assert read_table(path, missing=-999)["net"].isna().tolist() == [True, False]
    with pytest.raises(TypeError, match="take lists of rows"):
        read_table(path, skip_rows=2)
