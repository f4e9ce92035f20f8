"""The exercises that students get, generated from the notebook with the solutions."""

import ast
import re

from nbformat import NotebookNode

from chapter17.publishing import pairs, percent
from chapter17.publishing.fingerprints import digest
from chapter17.publishing.handouts.pages import tags
from chapter17.publishing.pairs import Pair

_PROMPTS = {"code": "# Your code here.", "markdown": "*Write your answer here.*"}
# The start of a relative link or path. The exercises lie one folder above their solutions.
_ONE_FOLDER_UP = re.compile(r"""(\]\(|["'])\.\./""")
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
    tagged ``answer``, only the closing self-check stays, below a blank for each of its answers.
    """
    notebook = percent.read(percent.write(solutions))  # a copy with no outputs
    kept = []
    for number, cell in enumerate(notebook.cells, start=1):
        found = tags(cell)
        # A misspelt tag would hand out the solution.
        if found - _TAGS - _PASSED_ON:
            raise ValueError(f"Cell {number} has the tags {sorted(found)}. Use {sorted(_TAGS)}.")
        if passed_on := sorted(set(cell.metadata.pop("tags", [])) - _TAGS):
            cell.metadata.tags = passed_on
        if "solution" in found:
            continue
        if "work" in found:
            cell.source = _PROMPTS.get(cell.cell_type, "")
        elif "answer" in found:
            cell.source = _blank(cell.source, number)
        else:
            cell.source = _ONE_FOLDER_UP.sub(r"\1", cell.source)
        kept.append(cell)
    if kept:
        kept[0].source = kept[0].source.replace(" with solutions", "", 1)
    notebook.cells = kept
    return notebook


def _blank(source: str, number: int) -> str:
    try:
        statements = ast.parse(source).body
    except SyntaxError as error:
        raise ValueError(f"Cell {number} is tagged answer, but is not Python: {error}.") from None
    match statements:
        case [*_, ast.Expr(value=ast.Call() as check)]:
            pass
        case _:
            raise ValueError(f"Cell {number} is tagged answer, so it must end in the self-check.")
    for answer in check.keywords:
        if answer.arg is None:
            raise ValueError(f"Cell {number} is tagged answer: name each answer, in place of **.")
        if not isinstance(answer.value, ast.Name):  # the expression would give the solution away
            answer.value = ast.Name(answer.arg)
    given = [*check.args, *(answer.value for answer in check.keywords)]
    names = dict.fromkeys(node.id for node in given if isinstance(node, ast.Name))
    return "".join(f"{name} = ...\n" for name in names) + ast.unparse(check)
