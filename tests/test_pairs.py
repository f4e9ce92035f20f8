"""Syncing carries an edit from either side of a pair, and never discards one."""

import asyncio
import os
import shutil

import nbformat
import pytest
from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupytext import build_async_jupytext_contents_manager_class

from chapter17.course import pairs, stored
from chapter17.course.cli import main
from chapter17.datasets import bundled
from tests.tiny_course import contents, editing, replace, write


@pytest.fixture
def pair(tmp_path):
    script = write(tmp_path, "01_a", "a = 'one'", "b = 'two'", "c = 'three'")
    stored.sync(tmp_path)
    return pairs.Pair(script)


def set_time(path, seconds):
    os.utime(path, (seconds, seconds))


@pytest.mark.parametrize("edited", ["script", "ipynb"])
@pytest.mark.parametrize("newer", ["script", "ipynb"])
def test_an_edit_crosses_over_whatever_the_file_times(tmp_path, pair, edited, newer):
    replace(getattr(pair, edited), "'two'", "'edited'")
    set_time(pair.script, 1e9)
    set_time(pair.ipynb, 1e9)
    set_time(getattr(pair, newer), 1.5e9)
    stored.sync(tmp_path)
    assert "'edited'" in pair.script.read_text()
    assert "'edited'" in pair.ipynb.read_text()
    assert pair.in_sync()


@pytest.mark.parametrize("command", ["sync", "refresh", "handouts"])
@pytest.mark.parametrize("other", ["'one'", "'three'"])
def test_edits_on_both_sides_stop_everything(tmp_path, pair, capsys, command, other):
    replace(pair.script, "'one'", "'mine'")
    replace(pair.ipynb, other, "'yours'")
    before = contents(tmp_path)
    assert main([command, str(tmp_path)]) == 1
    assert f"{pair.script} and {pair.ipynb}" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_sides_that_differ_and_were_never_synced_conflict(pair):
    with editing(pair.ipynb) as notebook:
        del notebook.metadata["chapter17"]
    replace(pair.script, "'one'", "'mine'")
    with pytest.raises(pairs.ConflictError):
        pair.read()


@pytest.mark.parametrize("side", ["script", "ipynb"])
def test_a_deleted_side_comes_back_the_same(tmp_path, pair, side):
    before = contents(tmp_path)
    getattr(pair, side).unlink()
    stored.sync(tmp_path)
    assert contents(tmp_path) == before


def test_tags_deletions_and_moves_are_edits_and_the_header_stays(tmp_path, pair):
    header = "# ---\n# jupyter:\n#   kernelspec:\n#     display_name: Mine\n"
    header += "#     language: python\n#     name: mine\n# ---\n\n"
    pair.script.write_text(header + pair.script.read_text())
    with editing(pair.ipynb) as notebook:
        title, a, _, c = notebook.cells
        a.metadata.tags = ["mine"]
        notebook.cells = [title, c, a]
    stored.sync(tmp_path)
    text = pair.script.read_text()
    assert text.endswith("""# %%\nc = 'three'\n\n# %% tags=["mine"]\na = 'one'\n""")
    assert "display_name: Mine" in text


def test_only_edited_code_loses_its_outputs_and_pictures_stay(tmp_path, pair):
    with editing(pair.ipynb) as notebook:
        notebook.cells[0].attachments = {"a.png": {"image/png": "AAAA"}}
        for count, cell in enumerate(notebook.cells[1:], start=1):
            cell.execution_count = count
            cell.outputs = [nbformat.v4.new_output("stream", text="old")]
    replace(pair.script, "'two'", "'t w o'")
    replace(pair.script, "About", "All about")
    stored.sync(tmp_path)
    title, *code = pair.read().cells
    assert [len(cell.outputs) for cell in code] == [1, 0, 1]
    assert "a.png" in title.attachments


def test_a_broken_file_is_named(tmp_path, pair, capsys):
    pair.ipynb.write_text("<<<<<<< HEAD\n")
    assert main(["sync", str(tmp_path)]) == 1
    assert f"{pair.ipynb} cannot be read" in capsys.readouterr().err


def test_a_module_beside_the_notebooks_is_not_one(tmp_path, pair):
    (pair.script.parent / "tools.py").write_text("x = 1\n")
    assert [found.script for found in pairs.find(tmp_path)] == [pair.script]


class TestAfterASaveInJupyterLab:
    @pytest.fixture(autouse=True)
    def save_an_edit(self, pair):
        shutil.copy(bundled("notebooks") / "jupytext.toml", pair.script.parent)
        manager_class = build_async_jupytext_contents_manager_class(AsyncLargeFileManager)
        manager = manager_class(root_dir=str(pair.script.parent))

        async def edit():
            model = await manager.get(pair.ipynb.name)
            model["content"].cells[1].source = "a = 'lab'"
            await manager.save(model, pair.ipynb.name)

        asyncio.run(edit())
        set_time(pair.script, 1e9)
        set_time(pair.ipynb, 1e9)

    def test_both_sides_have_the_edit(self, pair):
        assert pair.in_sync()
        assert "'lab'" in pair.script.read_text()

    @pytest.mark.parametrize("side", ["script", "ipynb"])
    def test_a_further_edit_is_no_conflict(self, tmp_path, pair, side):
        replace(getattr(pair, side), "'three'", "'later'")
        stored.sync(tmp_path)
        assert [cell.source for cell in pair.read().cells[1::2]] == ["a = 'lab'", "c = 'later'"]

    @pytest.mark.parametrize("side", ["script", "ipynb"])
    def test_an_undo_is_not_discarded(self, pair, side):
        replace(getattr(pair, side), "'lab'", "'one'")
        with pytest.raises(pairs.ConflictError):
            pair.read()


class TestGeneratedExercises:
    @pytest.fixture
    def solutions(self, tmp_path, monkeypatch):
        monkeypatch.setattr(
            stored.exercises, "student_version", lambda text: text.replace("42", "...")
        )
        script = write(tmp_path, "solutions/08_try_solutions", "first = 42")
        stored.sync(tmp_path)
        return script

    def test_they_follow_the_solutions(self, tmp_path, solutions):
        replace(solutions.with_suffix(".ipynb"), "first", "second")
        stored.sync(tmp_path)
        for name in ["08_try.py", "08_try.ipynb"]:
            assert "second = ..." in (tmp_path / "notebooks" / name).read_text()

    @pytest.mark.parametrize("name", ["08_try.py", "08_try.ipynb"])
    def test_an_edit_in_them_is_kept(self, tmp_path, solutions, name):
        edited = tmp_path / "notebooks" / name
        replace(edited, "first", "mine")
        for _ in range(2):
            with pytest.raises(pairs.ConflictError, match="08_try_solutions"):
                stored.sync(tmp_path)
        assert "mine = ..." in edited.read_text()
