"""Make the notebook that students get from the one with the solutions."""

import ast

import jupytext

_FORMAT = "py:percent"
_PROMPTS = {"code": "# Your code here.", "markdown": "*Write your answer here.*"}
_TAGS = {"solution", "work", "answer"}


def student_version(solutions: str) -> str:
    """Take the solutions out of a notebook script.

    A cell tagged ``solution`` is left out. One tagged ``work`` gives way to a prompt. In one
    tagged ``answer``, each assigned value becomes ``...`` and the closing self-check stays.

    Parameters
    ----------
    solutions : str
        The script, in jupytext's percent format.

    Returns
    -------
    str
        The students' script, for the folder above that of the solutions.
    """
    notebook = jupytext.reads(solutions, fmt=_FORMAT)
    kept = []
    for number, cell in enumerate(notebook.cells, start=1):
        tags = set(cell.metadata.pop("tags", []))
        # A misspelt tag would hand out the solution.
        if tags - _TAGS:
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
    return jupytext.writes(notebook, fmt=_FORMAT)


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
