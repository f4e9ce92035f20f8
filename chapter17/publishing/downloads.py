"""The archive that a handout offers: its notebook, with the files that it needs to run."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import nbformat
from nbformat import NotebookNode, v4

from chapter17.publishing import inputs, pairs
from chapter17.publishing.fingerprints import code_cells, files_under, of_file
from chapter17.publishing.handouts.pages import tags
from chapter17.reading.datasets import bundled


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
    code = "\n".join(cell.source for cell in code_cells(blank))
    prose = "\n".join(cell.source for cell in blank.cells if cell.cell_type == "markdown")

    public = {*files_under(notebooks), *files_under(course / "data")}
    public -= set(files_under(notebooks / "solutions"))
    modules = inputs.imported(code, sorted(notebooks.glob("*.py")))
    code = "\n".join([code, *(file.read_text("utf-8", "replace") for file in modules)])
    shipped = set(map(of_file, files_under(bundled("data"))))
    read = public & inputs.quoted_files(code, notebooks)
    suggested = {file for file in inputs.quoted_files(prose, notebooks) if of_file(file) in shipped}
    files = {*modules, *read, *suggested, *inputs.pictures(prose, notebooks)}
    files |= {course / "data" / "README.md", *files_under(notebooks / "numbers")}
    if "SelfCheck" in code:
        keys = files_under(notebooks / "answers")  # only its own: another may be an exam's
        files |= {
            key for key in keys if key.stem in {"chapter", *re.findall(r"""["'](.+?)["']""", code)}
        }

    contents = {file.relative_to(course).as_posix(): file.read_bytes() for file in files & public}
    contents[f"notebooks/{path.name}"] = nbformat.writes(blank).encode()
    archive = BytesIO()
    with ZipFile(archive, "w") as zipped:
        for name in sorted(contents):  # with no dates, the same files give the same page
            zipped.writestr(ZipInfo(f"{path.stem}/{name}"), contents[name], ZIP_DEFLATED)
    own_data = sorted(file.name for file in read if of_file(file) not in shipped)
    return Download(f"{path.stem}.zip", archive.getvalue(), own_data)


def _blank(notebook: NotebookNode) -> NotebookNode:
    """Code that the handout hides stays, since the rest may need it. Hidden prose goes."""
    blank = v4.new_notebook(metadata={"kernelspec": pairs.KERNEL})
    for cell in notebook.cells:
        is_code = cell.cell_type == "code"
        if "solution" not in tags(cell) and (is_code or "remove-cell" not in tags(cell)):
            not_run: dict = {"outputs": [], "execution_count": None} if is_code else {}
            blank.cells.append(NotebookNode(cell, id=str(len(blank.cells)), **not_run))
    return blank
