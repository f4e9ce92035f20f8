"""Refreshing is repeatable, and the audit and nbval notice each way of going stale."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from nbformat.v4 import new_output

from chapter17.publishing import audit, stored
from tests.publishing.tiny_course import CHECK, contents, editing, replace, write

SPLIT_STREAM = """import random, time
for word in {"a", "b", "c", "d"}:
    print(word, flush=True)
    time.sleep(random.random() / 10)"""


@pytest.fixture(scope="module")
def refreshed(tmp_path_factory):
    course = tmp_path_factory.mktemp("refreshed")
    write(course, "01_a", SPLIT_STREAM, "open('mine.csv').read()", CHECK)
    (course / "notebooks/mine.csv").write_text("x\n")
    stored.refresh(course)
    return course


@pytest.fixture
def course(refreshed, tmp_path):
    return shutil.copytree(refreshed, tmp_path / "moved")


def problems(course):
    try:
        audit.audit(course)
    except ValueError as error:
        return str(error).splitlines()
    return []


def assert_reported(course, *phrases):
    found = problems(course)
    assert any(all(phrase in problem for phrase in phrases) for problem in found), found


def test_refreshing_again_elsewhere_changes_no_byte(course):
    assert problems(course) == []
    before = contents(course)
    stored.refresh(course)
    assert contents(course) == before


def test_a_failing_cell_keeps_the_stored_outputs(course):
    (course / "notebooks/mine.csv").unlink()
    before = contents(course)
    with pytest.raises(ValueError, match=r"01_a.ipynb: cell 3 failed"):
        stored.refresh(course)
    assert contents(course) == before


def test_an_edit_made_during_a_refresh_is_kept(tmp_path):
    script = write(tmp_path, "01_a", "with open('01_a.py', 'a') as f:\n    f.write('late = 1')")
    with pytest.raises(ValueError, match="edited while it ran"):
        stored.refresh(tmp_path)
    assert script.read_text().endswith("late = 1")


def test_refreshing_an_unknown_notebook_is_an_error(course):
    with pytest.raises(ValueError, match="starts with '99'"):
        stored.refresh(course, ["99"])


def test_edited_prose_needs_only_a_sync(course):
    replace(course / "notebooks/01_a.py", "About", "All about")
    assert_reported(course, "01_a.ipynb", "out of sync", "make sync")
    stored.sync(course)
    assert problems(course) == []


def test_a_missing_side(course):
    (course / "notebooks/01_a.ipynb").unlink()
    assert_reported(course, "01_a.ipynb", "make sync")
    stored.sync(course)
    assert_reported(course, "not executed", "make refresh")


def test_old_outputs_under_new_code(course):
    for side in ["01_a.py", "01_a.ipynb"]:
        replace(course / "notebooks" / side, "/ 10", "/ 20")
    assert_reported(course, "code cells changed", "make refresh")


def test_cells_run_out_of_order(course):
    with editing(course / "notebooks/01_a.ipynb") as notebook:
        notebook.cells[1].execution_count = 4
    assert_reported(course, "out of order", "make refresh")


@pytest.mark.parametrize(
    ("output", "phrase"),
    [
        (new_output("stream", name="stderr", text="careful"), "cell 2 holds a warning"),
        (new_output("stream", text="UserWarning: careful"), "cell 2 holds a warning"),
        (new_output("error", ename="KeyError", evalue="", traceback=[]), "cell 2 holds an error"),
        (new_output("stream", text="read /home/me/a.csv"), "local path, /home/me/a.csv"),
        (new_output("stream", text=r"read C:\Users\me"), r"local path, C:\Users\me"),
        (new_output("display_data", {"text/html": "<td>/srv/me</td>"}), "local path, /srv/me"),
    ],
)
def test_litter_in_outputs(course, output, phrase):
    with editing(course / "notebooks/01_a.ipynb") as notebook:
        notebook.cells[1].outputs = [output]
    assert_reported(course, phrase, "make refresh")


def test_fractions_and_links_are_not_local_paths(course):
    with editing(course / "notebooks/01_a.ipynb") as notebook:
        notebook.cells[1].outputs[0].text = "km/h/s 1 /2/3 https://example.org/a/b ../data/a.csv"
    assert not any("local path" in problem for problem in problems(course))


def test_no_checked_number(course):
    with editing(course / "notebooks/01_a.ipynb") as notebook:
        notebook.cells[-1].outputs = []
    assert_reported(course, "no checked number")


def test_a_typed_estimate_in_the_prose(course):
    replace(course / "notebooks/01_a.py", "About this one.", "The slope is 7.77 minutes a year.")
    stored.sync(course)
    assert_reported(course, "7.77")


def test_exercises_behind_their_solutions(course):
    script = write(course, "solutions/08_try_solutions", "first = 42")
    stored.sync(course)
    for side in [script, script.with_suffix(".ipynb")]:
        replace(side, "first", "second")
    assert_reported(course, "08_try.ipynb", "generates", "make sync")


def test_nbval_forgives_digits_and_nothing_else(tmp_path):
    table = "<table><thead>{}</thead><tbody>{}</tbody></table>"
    picture = "display({{'image/png': 'iVBORw0KGgo{}='}}, raw=True)"
    then_and_now = [
        ("print('slope  1.32, ESS 9,950')", "print('slope -0.1e-3, ESS 10,012')", "PASSED"),
        (f"HTML('{table.format('a', 'x y')}')", f"HTML('{table.format('a', 'y x')}')", "PASSED"),
        (f"HTML('{table.format('a', 'x')}')", f"HTML('{table.format('b', 'x')}')", "FAILED"),
        ("print('slower')", "print('faster')", "FAILED"),
        ("print('shown')", "pass", "FAILED"),
        (picture.format("AAAA"), picture.format("BBBB"), "PASSED"),
        (picture.format("AAAA"), "pass", "FAILED"),
        ("pass", "import warnings; warnings.warn('careful')", "FAILED"),
        ("pass", "assert False", "FAILED"),
    ]
    script = write(tmp_path, "01_a", CHECK, *(then for then, _, _ in then_and_now))
    stored.refresh(tmp_path)
    write(tmp_path, "solutions/08_try_solutions", "pass")
    stored.sync(tmp_path)
    replace(tmp_path / "notebooks/08_try.ipynb", '"pass"', '"my_half_done_answer"')
    with editing(script.with_suffix(".ipynb")) as notebook:
        for cell, (_, now, _) in zip(notebook.cells[2:], then_and_now, strict=True):
            cell.source = now
    shutil.copy(Path(__file__).parents[2] / "conftest.py", tmp_path)
    command = [sys.executable, "-m", "pytest", "--nbval", "-v", "notebooks"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    for number, (_, _, verdict) in enumerate(then_and_now, start=1):
        assert f"::Cell {number} {verdict}" in report, report
    assert "UserWarning: careful" in report
    assert "08_try::ipynb::Cell 0 SKIPPED" in report


def test_a_checked_number_that_changed_since_the_refresh(tmp_path):
    write(tmp_path, "01_a", "from chapter17.course import check\ncheck('toy', rows=185)")
    numbers = tmp_path / "notebooks/numbers/toy.toml"
    numbers.parent.mkdir()
    numbers.write_text('toy.rows = { label = "Races", data = "185" }')
    stored.refresh(tmp_path)
    assert problems(tmp_path) == []
    for old, new in [("185", "186"), ("rows", "races"), ("toy", "other")]:
        replace(numbers, old, new)
        assert_reported(tmp_path, "toy.rows is no longer 185", "make refresh")
