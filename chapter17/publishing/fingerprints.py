"""Short hashes of cells and files, which tell whether they changed."""

import hashlib
import json
from pathlib import Path

from nbformat import NotebookNode


def digest(*values: object) -> str:
    """Hash values that JSON can hold, to 12 hexadecimal digits."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """List the cells that a kernel runs."""
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]


def source(notebook: NotebookNode, cell_type: str) -> str:
    """Join the text of a notebook's "code" or "markdown" cells."""
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == cell_type)


def of_code(notebook: NotebookNode) -> str:
    """Hash what a kernel is given of a notebook."""
    cells = code_cells(notebook)
    return digest([(cell.source.strip(), cell.metadata.get("tags", [])) for cell in cells])


def of_file(path: Path) -> str:
    """Hash a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def files_under(folder: Path) -> list[Path]:
    """List a folder's files at any depth, leaving out caches, environments and hidden ones."""
    found = []
    for parent, folders, names in folder.walk():
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__")) and not (parent / name / "pyvenv.cfg").exists()
        ]
        found += [parent / name for name in names if not name.startswith(".")]
    return sorted(filter(Path.is_file, found), key=Path.as_posix)
