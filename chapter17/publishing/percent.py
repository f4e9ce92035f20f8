"""A notebook's cells to a percent-format script and back, and what a script cannot hold."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product
from urllib.parse import unquote

import jupytext
import nbformat
from jupytext.combine import combine_inputs_with_outputs
from nbformat import NotebookNode
from nbformat.v4 import new_notebook

from chapter17.publishing.fingerprints import digest

FORMAT = "py:percent"
_LAYOUT = {"lines_to_next_cell", "lines_to_end_of_cell_marker", "cell_marker"}
_CELL_MARKER = re.compile(r"^\s*(%%|<codecell>|In\[)", re.MULTILINE)


def read(text: str) -> NotebookNode:
    """Parse a script."""
    return jupytext.reads(text, FORMAT)


def write(notebook: NotebookNode, earlier: NotebookNode | None = None) -> str:
    """Write the cells as a script, under the YAML header of the `earlier` script, if any."""
    no_header = {"jupytext": {"notebook_metadata_filter": "-all"}}
    metadata = nbformat.from_dict(earlier.metadata if earlier and earlier.cells else no_header)
    metadata.get("jupytext", {}).pop("cell_metadata_filter", None)
    return jupytext.writes(NotebookNode(notebook, metadata=metadata), FORMAT)


def quote_markers(notebook: NotebookNode) -> None:
    """Have prose written as a string wherever, as a comment, it would start a new cell."""
    for cell in notebook.cells:
        if cell.cell_type != "code" and _CELL_MARKER.search(cell.source):
            cell.metadata.setdefault("cell_marker", "'''" if '"""' in cell.source else '"""')


def cell_hashes(notebook: NotebookNode) -> list[str]:
    """Hash each cell as a script would hold it, so that a script and an .ipynb can be compared."""
    cells = [NotebookNode(cell, metadata=_without_layout(cell)) for cell in notebook.cells]
    return list(_hashes_in(write(NotebookNode(notebook, cells=cells))))


@lru_cache  # parsing is slow, and the two sides of a pair mostly give the same script
def _hashes_in(script: str) -> tuple[str, ...]:
    cells = read(script).cells
    return tuple(digest(c.cell_type, c.source.strip(), _without_layout(c)) for c in cells)


def _without_layout(cell: NotebookNode) -> NotebookNode:
    return NotebookNode({key: value for key, value in cell.metadata.items() if key not in _LAYOUT})


def combine(script: NotebookNode, stored: NotebookNode) -> NotebookNode:
    """Give a script's cells the metadata, pasted pictures and outputs of the stored notebook."""
    combined = combine_inputs_with_outputs(new_notebook(cells=script.cells), stored)
    combined.metadata = stored.metadata
    # Jupytext matches edited cells by position, which misplaces both outputs and pictures.
    ran = {(cell.source, cell.get("execution_count")) for cell in stored.cells}
    for cell in combined.cells:
        if cell.cell_type == "code" and (cell.source, cell.execution_count) not in ran:
            cell.update(outputs=[], execution_count=None)
    carry_pictures(combined, stored)
    return combined


def carry_pictures(edited: NotebookNode, stored: NotebookNode) -> None:
    """Attach to the cells of `edited` the pictures of `stored` that they show, and no others."""
    for cell in edited.cells:
        cell.pop("attachments", None)
    for name in {name for cell in stored.cells for name in cell.get("attachments", {})}:
        _attach(name, edited, stored)


def _attach(name: str, edited: NotebookNode, stored: NotebookNode) -> None:
    """Give each cell that shows the picture `name` that of the stored cell most like it.

    Several cells may each have a picture of their own under one name, such as image.png.
    """
    owners = [cell for cell in stored.cells if name in cell.get("attachments", {})]
    users = [
        cell
        for cell in edited.cells
        if cell.cell_type != "code" and f"attachment:{unquote(name)}" in unquote(cell.source)
    ]

    def likeness(match: tuple[NotebookNode, NotebookNode]) -> float:
        user, owner = match
        return SequenceMatcher(None, user.source, owner.source, autojunk=False).ratio()

    unused = list(owners)
    while users:
        user, owner = max(product(users, unused or owners), key=likeness)
        user.setdefault("attachments", NotebookNode())[name] = owner.attachments[name]
        users = [cell for cell in users if cell is not user]
        unused = [cell for cell in unused if cell is not owner]
