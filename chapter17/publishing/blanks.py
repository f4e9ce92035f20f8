"""The exercises that students get, generated from the notebook with the solutions."""

import ast

from nbformat import NotebookNode

from chapter17.publishing import pairs, percent
from chapter17.publishing.fingerprints import digest
from chapter17.publishing.pairs import Pair

_PROMPTS = {"code": "# Your code here.", "markdown": "*Write your answer here.*"}
_TAGS = {"solution", "work", "answer"}
_PASSED_ON = {"checks", "raises-exception"} | {
    f"{verb}-{part}" for verb in ("remove", "hide") for part in ("cell", "input", "output")
}


def exercises_of(pair: Pair) -> Pair | None:
    """Give the pair that is generated from a solutions notebook, or None for any other."""
    folder, name = pair.ipynb.parent, pair.ipynb.name
    if folder.name != "solutions" or not name.endswith("_solutions.ipynb"):
        return None
    return Pair(folder.parent / name.replace("_solutions.ipynb", ".ipynb"))


def fingerprint(notebook: NotebookNode) -> str:
    """Hash the cells. Generated exercises record this, which later tells if they are blank."""
    return digest(percent.cell_hashes(notebook))


def is_answered(notebook: NotebookNode) -> bool:
    """Tell whether a notebook is generated exercises in which someone has since written."""
    return pairs.record(notebook).get("generated") not in {None, fingerprint(notebook)}


def student_version(solutions: NotebookNode) -> NotebookNode:
    """Take the solutions out of a notebook, for the folder above its own.

    A cell tagged ``solution`` is left out. One tagged ``work`` gives way to a prompt. In one
    tagged ``answer``, each assigned value becomes ``...`` and the closing self-check stays.
    """
    notebook = percent.read(percent.write(solutions))  # a copy with no outputs
    kept = []
    for number, cell in enumerate(notebook.cells, start=1):
        tags = set(cell.metadata.pop("tags", []))
        if passed_on := sorted(tags & _PASSED_ON):
            cell.metadata.tags = passed_on
        # A misspelt tag would hand out the solution.
        if tags - _TAGS - _PASSED_ON:
            raise ValueError(f"Cell {number} has the tags {sorted(tags)}. Use {sorted(_TAGS)}.")
        if "solution" in tags:
            continue
        if "work" in tags:
            cell.source = _PROMPTS[cell.cell_type]
        elif "answer" in tags:
            cell.source = _blank(cell.source, number)
        elif cell.cell_type == "markdown":
            cell.source = cell.source.replace("](../", "](")
        kept.append(cell)
    kept[0].source = kept[0].source.replace(" with solutions", "", 1)
    notebook.cells = kept
    return notebook


def _blank(source: str, number: int) -> str:
    *assignments, check = ast.parse(source).body
    if not isinstance(check, ast.Expr) or not all(isinstance(a, ast.Assign) for a in assignments):
        raise ValueError(f"Cell {number} is tagged answer: it takes assignments, then one check.")
    names = [
        node.id
        for assignment in assignments
        for node in ast.walk(assignment)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    return "".join(f"{name} = ...\n" for name in names) + str(ast.get_source_segment(source, check))
