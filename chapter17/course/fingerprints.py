"""Hashes of what a notebook's outputs depend on, the same on every machine."""

import ast
import hashlib
import json
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from nbformat import NotebookNode

from chapter17.datasets import bundled

PACKAGE = Path(__file__).resolve().parents[1]
# The parts of course/ that handle notebooks but that no notebook runs.
_TOOLING = {
    "audit",
    "build",
    "cli",
    "copying",
    "files",
    "fingerprints",
    "handouts",
    "pairs",
    "prose",
    "stored",
}


def digest(*values: object) -> str:
    """Hash values that JSON can hold, to 12 hexadecimal digits."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """List the cells that a kernel runs."""
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]


def of_inputs(notebook: NotebookNode, folder: Path) -> dict[str, str]:
    """Hash a notebook's code, the helper, and the data.

    Parameters
    ----------
    notebook : nbformat.NotebookNode
    folder : pathlib.Path
        The notebook's folder. A file whose path is quoted in the code counts as data.

    Returns
    -------
    dict
        A hash under each of "code", "helper" and "data".
    """
    cells = code_cells(notebook)
    quoted = re.findall(r"""(?=["']([^"'\n]+)["'])""", "\n".join(cell.source for cell in cells))
    named = [folder / os.path.expanduser(text) for text in quoted]
    return {
        "code": digest([(cell.source.strip(), cell.metadata.get("tags", [])) for cell in cells]),
        "helper": _of_helper(PACKAGE),
        "data": of_files([*sorted(bundled("data").glob("*.csv")), *filter(os.path.isfile, named)]),
    }


def of_outputs(notebook: NotebookNode) -> str:
    """Hash the outputs that a notebook holds."""
    return digest([cell.outputs for cell in code_cells(notebook)])


def of_files(paths: Iterable[Path]) -> str:
    """Hash the names and bytes of files."""
    return digest([(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in paths])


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


@cache
def _of_helper(package: Path) -> str:
    hashes = {}
    for path in files_under(package):
        name = path.relative_to(package)
        top, below, *_ = *name.with_suffix("").parts, ""
        if top in {"data", "notebooks", "LICENSE"} or (top == "course" and below in _TOOLING):
            continue
        is_code = path.suffix == ".py"
        hashes[name.as_posix()] = (
            _behaviour(ast.parse(path.read_bytes())) if is_code else of_files([path])
        )
    return digest(hashes)


def _behaviour(node: object) -> object:
    """Reduce a syntax tree to what runs: no layout, comments or docstrings.

    `ast.dump` would not do, as its text changes between Python versions.
    """
    match node:
        case ast.Constant():
            return ascii(node.value)
        case ast.JoinedStr():
            # Versions differ in how they split an f-string's literal text.
            return "f" + "".join(
                str(part.value) if isinstance(part, ast.Constant) else digest(_behaviour(part))
                for part in node.values
            )
        case ast.AST():
            fields = {name: _behaviour(value) for name, value in ast.iter_fields(node)}
            return [type(node).__name__, {name: value for name, value in fields.items() if value}]
        case list():
            return [_behaviour(item) for item in node if not _is_docstring(item)]
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
