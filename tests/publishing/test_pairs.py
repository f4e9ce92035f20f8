"""Syncing carries an edit from either side of a pair, and never discards one."""

import re
import shlex
from pathlib import Path

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from chapter17.publishing import pairs, stored
from chapter17.publishing.cli import main
from tests.publishing.tiny_course import backups, contents, editing, replace, set_time, write


@pytest.fixture
def pair(tmp_path):
    script = write(tmp_path, "01_a", "a = 'one'", "b = 'two'", "c = 'three'")
    stored.sync(tmp_path)
    return pairs.Pair(script)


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


def test_only_edited_code_loses_its_outputs(tmp_path, pair):
    with editing(pair.ipynb) as notebook:
        for count, cell in enumerate(notebook.cells[1:], start=1):
            cell.execution_count = count
            cell.outputs = [nbformat.v4.new_output("stream", text="old")]
    replace(pair.script, "'two'", "'t w o'")
    stored.sync(tmp_path)
    _, *code = pair.read().cells
    assert [len(cell.outputs) for cell in code] == [1, 0, 1]


def test_a_broken_file_is_named(tmp_path, pair, capsys):
    pair.ipynb.write_text("<<<<<<< HEAD\n")
    assert main(["sync", str(tmp_path)]) == 1
    assert f"{pair.ipynb} cannot be read" in capsys.readouterr().err


def test_a_module_beside_the_notebooks_is_not_one(tmp_path, pair):
    (pair.script.parent / "tools.py").write_text("x = 1\n")
    assert [found.script for found in pairs.find(tmp_path)] == [pair.script]


@pytest.mark.parametrize(("winner", "loser"), [("script", "ipynb"), ("ipynb", "script")])
def test_the_advice_on_a_conflict_works_and_loses_nothing(tmp_path, pair, capsys, winner, loser):
    replace(getattr(pair, winner), "'one'", "'wins'")
    replace(getattr(pair, loser), "'one'", "'loses'")
    main(["sync", str(tmp_path)])
    advice = shlex.split(capsys.readouterr().err.rpartition("run: chapter17")[2])
    assert main([*advice[:-1], str(getattr(pair, winner))]) == 0
    assert pair.in_sync()
    assert pair.read().cells[1].source == "a = 'wins'"
    assert ["'loses'" in text for text in backups(tmp_path)] == [True]


@pytest.mark.parametrize("side", ["script", "ipynb"])
@pytest.mark.parametrize("text", ["", "\n"])
def test_an_emptied_side_is_restored(tmp_path, pair, side, text):
    before = getattr(pair, side).read_bytes()
    getattr(pair, side).write_text(text)
    stored.sync(tmp_path)
    assert pair.in_sync()
    assert getattr(pair, side).read_bytes() == before


def test_what_a_truncated_script_replaces_is_where_the_message_says(tmp_path, pair, capsys):
    before = pair.ipynb.read_bytes()
    pair.script.write_text(pair.script.read_text()[:30])
    stored.sync(tmp_path)
    (kept,) = re.findall("Kept the earlier 01_a.ipynb as (.*)", capsys.readouterr().out)
    assert Path(kept).read_bytes() == before


@pytest.mark.parametrize(("first", "second"), [("a b.png", "größe.png"), ("image.png",) * 2])
def test_pasted_pictures_follow_their_cells(tmp_path, pair, first, second):
    cat = f"A cat on a mat: ![a](attachment:{first.replace(' ', '%20')})"
    dog = f"Two dogs in the fog: ![a](attachment:{second})"
    with editing(pair.ipynb) as notebook:
        notebook.cells[1:1] = [
            nbformat.v4.new_markdown_cell(cat, attachments={first: {"image/png": "CAT="}}),
            nbformat.v4.new_markdown_cell(dog, attachments={second: {"image/png": "DOG="}}),
        ]
    stored.sync(tmp_path)
    replace(pair.script, cat, "No picture")
    replace(pair.script, dog, cat.replace("on a", "under the"))
    with pair.script.open("a") as script:
        script.write(f"\n# %% [markdown]\n# {dog.replace('Two', 'Three')}\n")
    stored.sync(tmp_path)
    assert [cell.get("attachments") for cell in pair.read().cells] == [
        *[None] * 2,
        {first: {"image/png": "CAT="}},
        *[None] * 3,
        {second: {"image/png": "DOG="}},
    ]


@pytest.mark.parametrize("line", ["%% of runners", "%%", r"  %% $\beta$", "In[1]:", '%% """a"""'])
def test_prose_that_looks_like_a_cell_marker_stays_whole(tmp_path, pair, line):
    text = f"Before\n{line}\nafter"
    with editing(pair.ipynb) as notebook:
        notebook.cells[0].source = text
    stored.sync(tmp_path)
    replace(pair.script, "after", "later")
    stored.sync(tmp_path)
    assert pair.read().cells[0].source == text.replace("after", "later")
    assert len(pair.read().cells) == 4


def test_a_link_stays_a_link_and_permissions_stay(tmp_path, pair):
    elsewhere = pair.script.rename(tmp_path / "elsewhere.py")
    elsewhere.chmod(0o750)
    pair.script.symlink_to(elsewhere)
    replace(pair.ipynb, "'two'", "'edited'")
    stored.sync(tmp_path)
    assert pair.script.is_symlink()
    assert "'edited'" in elsewhere.read_text()
    assert elsewhere.stat().st_mode & 0o777 == 0o750


def test_a_chosen_kernel_and_jupyters_trust_outlast_an_edit(tmp_path, pair):
    with editing(pair.ipynb) as notebook:
        notebook.metadata.kernelspec = {"name": "mine", "display_name": "Mine"}
    for is_trusted, old, new in [(False, "'one'", "'uno'"), (True, "'two'", "'due'")]:
        with NotebookNotary() as notary:
            if is_trusted:
                notary.sign(nbformat.read(pair.ipynb, as_version=4))
        replace(pair.script, old, new)
        stored.sync(tmp_path)
        with NotebookNotary() as notary:
            assert notary.check_signature(nbformat.read(pair.ipynb, as_version=4)) == is_trusted
    assert pair.read().metadata.kernelspec.name == "mine"
