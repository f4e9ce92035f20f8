"""Small notebooks for the tests of the course's tools, and the edits that people make to them."""

import os
from contextlib import contextmanager

import nbformat

CHECK = """from IPython.display import HTML
HTML('<table class="checks"><tr><td>fine</td></tr></table>')"""


def write(course, name, *code, prose="About this one."):
    path = course / "notebooks" / f"{name}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [f"# %% [markdown]\n# # A title\n#\n# {prose}", *(f"# %%\n{text}" for text in code)]
    path.write_text("\n\n".join(cells) + "\n")
    return path


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def set_time(path, seconds):
    os.utime(path, (seconds, seconds))


@contextmanager
def editing(path):
    """Change an .ipynb as an editor without jupytext does."""
    notebook = nbformat.read(path, as_version=4)
    yield notebook
    nbformat.write(notebook, path)


def backups(folder):
    """The text of every file that a command backed up."""
    return [path.read_text() for path in folder.rglob(".backups/[!.]*")]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
