"""The archive that a handout offers: its notebook, with the files that it needs to run."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import nbformat
from nbformat import NotebookNode, v4

from chapter17.course import keys
from chapter17.publishing import inputs, pairs
from chapter17.publishing.fingerprints import files_under, of_file, source
from chapter17.publishing.handouts.pages import tags
from chapter17.reading.datasets import bundled

_SELF_CHECK = re.compile(r"\bSelfCheck\((.*?)\)", re.DOTALL)


@dataclass(frozen=True)
class Download:
    """A zip file, and the names of the data in it that did not come with the course."""

    name: str
    content: bytes
    own_data: list[str]

    @property
    def address(self) -> str:
        """Inside the page, unless a person who mails that page would give away their data."""
        if self.own_data:
            return quote(self.name)
        return f"data:application/zip;base64,{b64encode(self.content).decode()}"


def pack(path: Path, notebook: NotebookNode) -> Download:
    """Pack the notebook at `path`, which lies in a course's ``notebooks``, without its outputs."""
    notebooks = Path(os.path.abspath(path.parent))
    course, blank = notebooks.parent, _blank(notebook)
    code, prose = source(blank, "code"), source(blank, "markdown")

    public = {*files_under(notebooks), *files_under(course / "data")}
    public -= set(files_under(notebooks / "solutions"))
    modules = inputs.imported(code, sorted(notebooks.glob("*.py")))
    code = "\n".join([code, *(file.read_text("utf-8", "replace") for file in modules)])
    read = public & inputs.quoted_files(code, notebooks)
    suggested = [f for f in inputs.quoted_files(prose, notebooks) if of_file(f) in _shipped()]
    files = {*modules, *read, *suggested, *inputs.pictures(prose, notebooks)}
    files |= {course / "data" / "README.md", *files_under(notebooks / "numbers")}
    for arguments in _SELF_CHECK.findall(code):  # only its own keys: another may be an exam's
        names = inputs.QUOTED.findall(arguments) or [keys.DEFAULT]
        files |= {notebooks / "answers" / f"{name}.toml" for name in names}

    contents = {file.relative_to(course).as_posix(): file.read_bytes() for file in files & public}
    contents[f"notebooks/{path.name}"] = nbformat.writes(blank).encode()
    archive = BytesIO()
    with ZipFile(archive, "w") as zipped:
        for name in sorted(contents):  # with no dates, the same files give the same page
            zipped.writestr(ZipInfo(f"{path.stem}/{name}"), contents[name], ZIP_DEFLATED)
    own_data = sorted(file.name for file in read if of_file(file) not in _shipped())
    return Download(f"{path.stem}.zip", archive.getvalue(), own_data)


@cache
def _shipped() -> set[str]:
    return set(map(of_file, files_under(bundled("data"))))


def _blank(notebook: NotebookNode) -> NotebookNode:
    """Code that the handout hides stays, since the rest may need it. Hidden prose goes."""
    blank = v4.new_notebook(metadata={"kernelspec": pairs.KERNEL})
    for cell in notebook.cells:
        is_code = cell.cell_type == "code"
        if "solution" not in tags(cell) and (is_code or "remove-cell" not in tags(cell)):
            not_run: dict = {"outputs": [], "execution_count": None} if is_code else {}
            blank.cells.append(NotebookNode(cell, id=str(len(blank.cells)), **not_run))
    return blank
