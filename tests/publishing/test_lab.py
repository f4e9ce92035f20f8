"""Opening and saving a pair through JupyterLab's contents manager, ours and Jupytext's own."""

import asyncio
import json
import shutil

import nbformat
import pytest
from jupytext import AsyncTextFileContentsManager as PlainContents
from tornado.web import HTTPError

from chapter17.publishing import pairs, stored
from chapter17.publishing.lab import PairedContents
from chapter17.reading.datasets import bundled
from tests.publishing.tiny_course import backups, contents, editing, replace, set_time, write

each_side = pytest.mark.parametrize("side", ["script", "ipynb"])
each_manager = pytest.mark.parametrize("manager", [PairedContents, PlainContents])


@pytest.fixture
def pair(tmp_path):
    script = write(tmp_path, "01_a", "a = 'one'", "b = 'two'", "c = 'three'")
    shutil.copy(bundled("notebooks") / "jupytext.toml", script.parent)
    stored.sync(tmp_path)
    return pairs.Pair(script)


def open_and_save(manager, path, edit=lambda notebook: None):
    async def session():
        lab = manager(root_dir=str(path.parent))
        notebook = (await lab.get(path.name, type="notebook"))["content"]
        edit(notebook)
        await lab.save({"type": "notebook", "content": json.loads(json.dumps(notebook))}, path.name)

    asyncio.run(session())


def edit_a_cell(notebook):
    notebook.cells[1].source = "a = 'lab'"


def as_in_a_clone(pair):
    set_time(pair.script, 1e9)
    set_time(pair.ipynb, 1e9)


@each_side
@pytest.mark.parametrize("opened", ["script", "ipynb"])
def test_an_edit_to_one_side_survives(pair, side, opened):
    replace(getattr(pair, side), "'two'", "'edited'")
    as_in_a_clone(pair)
    open_and_save(PairedContents, getattr(pair, opened))
    assert "'edited'" in pair.script.read_text()
    assert "'edited'" in pair.ipynb.read_text()


def test_a_plain_lab_does_not_guess_in_a_clone(tmp_path, pair):
    replace(pair.ipynb, "'two'", "'edited'")
    as_in_a_clone(pair)
    with pytest.raises(HTTPError, match="edited"):
        open_and_save(PlainContents, pair.ipynb)
    stored.sync(tmp_path)
    open_and_save(PlainContents, pair.ipynb)
    assert "'edited'" in pair.script.read_text()


def test_a_conflict_is_named_and_not_opened(tmp_path, pair):
    replace(pair.script, "'one'", "'mine'")
    replace(pair.ipynb, "'one'", "'yours'")
    before = contents(tmp_path)
    with pytest.raises(HTTPError, match="--take FILE"):
        open_and_save(PairedContents, pair.ipynb)
    assert contents(tmp_path) == before


@each_side
def test_an_edit_from_outside_while_it_is_open_is_backed_up(tmp_path, pair, side):
    open_and_save(
        PairedContents, pair.ipynb, lambda _: replace(getattr(pair, side), "'two'", "'outside'")
    )
    assert any("'outside'" in text for text in backups(tmp_path))


@each_manager
def test_running_and_saving_leaves_nothing_to_sync(tmp_path, pair, manager):
    def run(notebook):
        notebook.metadata.language_info["version"] = "3.13.1"
        notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text="ran")]

    open_and_save(manager, pair.ipynb, run)
    before = contents(tmp_path)
    stored.sync(tmp_path)
    assert contents(tmp_path) == before
    assert backups(tmp_path) == []


@each_manager
@each_side
def test_a_further_edit_after_a_save_is_no_conflict(tmp_path, pair, manager, side):
    open_and_save(manager, pair.ipynb, edit_a_cell)
    assert pair.in_sync()
    as_in_a_clone(pair)
    replace(getattr(pair, side), "'three'", "'later'")
    stored.sync(tmp_path)
    assert [cell.source for cell in pair.read().cells[1::2]] == ["a = 'lab'", "c = 'later'"]


@each_side
def test_an_undo_after_a_save_is_an_edit(pair, side):
    open_and_save(PairedContents, pair.ipynb, edit_a_cell)
    as_in_a_clone(pair)
    replace(getattr(pair, side), "'lab'", "'one'")
    assert pair.read().cells[1].source == "a = 'one'"


@each_side
def test_an_undo_after_a_plain_save_is_not_discarded(pair, side):
    open_and_save(PlainContents, pair.ipynb, edit_a_cell)
    as_in_a_clone(pair)
    replace(getattr(pair, side), "'lab'", "'one'")
    with pytest.raises(pairs.ConflictError):
        pair.read()


def test_prose_like_a_marker_and_a_pasted_picture_come_back(pair):
    text, pictures = "Up 5\n%% of it\n![a](attachment:a.png)", {"a.png": {"image/png": "AAAA"}}
    open_and_save(
        PairedContents, pair.ipynb, lambda nb: nb.cells[0].update(source=text, attachments=pictures)
    )
    open_and_save(PairedContents, pair.ipynb)
    with editing(pair.ipynb) as notebook:
        assert (notebook.cells[0].source, notebook.cells[0].attachments) == (text, pictures)
