"""The exercises follow their solutions until a student answers; every command accepts answers.

``release_0_1`` holds a small course as version 0.1.0 stored it, answered in JupyterLab.
"""

import shutil
from pathlib import Path

import nbformat
import pytest

from chapter17.publishing import stored
from chapter17.publishing.cli import main
from chapter17.publishing.pairs import Pair
from tests.publishing.tiny_course import backups, contents, editing, replace, write

RELEASED = Path(__file__).with_name("release_0_1")


@pytest.fixture
def solutions(tmp_path):
    script = write(tmp_path, "solutions/08_try_solutions", "first = 42\nprint(first)")
    replace(script, "# %%\n", '# %% tags=["answer"]\n')
    stored.sync(tmp_path)
    return Pair(script)


@pytest.fixture
def exercises(tmp_path, solutions):
    return Pair(tmp_path / "notebooks/08_try.py")


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "course")


def test_blank_exercises_follow_the_solutions(tmp_path, solutions, exercises):
    replace(solutions.ipynb, "first", "second")
    picture = {"a.png": {"image/png": "AAAA"}}
    with editing(solutions.ipynb) as notebook:
        question = nbformat.v4.new_markdown_cell("![a](attachment:a.png)", attachments=picture)
        notebook.cells.append(question)
    stored.sync(tmp_path)
    assert "second = ..." in exercises.script.read_text()
    assert exercises.in_sync()
    assert exercises.read().cells[-1].attachments == picture


@pytest.mark.parametrize("side", ["script", "ipynb"])
def test_answers_outlast_new_solutions_and_the_advice_works(
    tmp_path, solutions, exercises, capsys, side
):
    replace(getattr(exercises, side), "...", "41")
    stored.sync(tmp_path)
    assert "holds your work" not in capsys.readouterr().out
    replace(solutions.script, "first", "second")
    stored.sync(tmp_path)
    assert "rename it and 08_try.py" in capsys.readouterr().out
    assert exercises.in_sync()
    assert "first = 41" in exercises.script.read_text()

    for path in [exercises.script, exercises.ipynb]:
        path.rename(path.with_stem("08_mine"))
    stored.sync(tmp_path)
    assert "second = ..." in exercises.script.read_text()
    assert "first = 41" in exercises.script.with_stem("08_mine").read_text()


def test_answers_in_a_script_alone_are_answers(tmp_path, exercises, capsys):
    replace(exercises.script, "...", "41")
    exercises.ipynb.unlink()
    stored.sync(tmp_path)
    main(["audit", str(tmp_path)])
    printed = capsys.readouterr()
    assert "08_try.ipynb holds your answers" in printed.out
    assert "08_try.ipynb" not in printed.err


def test_a_copy_made_by_the_release_names_the_step_that_it_needs(released, capsys):
    assert main(["handouts", str(released)]) == 1
    assert capsys.readouterr().err.count(f"run: chapter17 copy {released}") == 2


def test_after_that_step_every_command_accepts_it_with_its_answers(released):
    before = contents(released)
    assert main(["copy", str(released)]) == 0
    assert before.items() <= contents(released).items()
    # The real notebooks came too, and would take minutes to run.
    for path in set(released.glob("notebooks/*")) - set(before):
        if path.suffix in (".py", ".ipynb"):
            path.unlink()

    assert main(["sync", str(released)]) == 0
    assert backups(released) == []
    assert main(["audit", str(released)]) == 0
    replace(released / "notebooks/solutions/08_try_solutions.py", "Give the", "Estimate the")
    for command in ["sync", "refresh", "audit", "handouts"]:
        assert main([command, str(released)]) == 0
    for name in ["notebooks/08_try.py", "notebooks/08_try.ipynb", "handouts/08_try.html"]:
        assert "My own words." in (released / name).read_text(encoding="utf-8")
    assert "✓ right" in (released / "handouts/08_try.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["01_rows.py", "01_rows.ipynb"])
def test_the_releases_record_still_tells_which_side_was_edited(released, name):
    pair = Pair(released / "notebooks" / name)
    replace(pair.path, "One checked", "A single checked")
    stored.sync(released)
    assert pair.in_sync()
    assert "A single checked" in pair.script.read_text()
    assert pair.read().cells[-1].outputs[0].text == "the end\n"
