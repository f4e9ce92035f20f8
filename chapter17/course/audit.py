"""What can be wrong with a committed notebook that running it under nbval would not show."""

import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode

from chapter17.course import fingerprints, pairs, prose, stored
from chapter17.course.pairs import Pair

_SYNC = "Run `make sync`."
_REFRESH = "Run `make refresh`."
_MEND = "Mend the cause, then run `make refresh`."
_CHANGES = {
    "code": "the code cells changed since the outputs were stored",
    "helper": "the helper's code changed since the outputs were stored",
    "data": "the data changed since the outputs were stored",
    "outputs": "the outputs are not those that the last refresh stored",
}
_WARNING = re.compile(r"\b[A-Z]\w*Warning: .*")
_LOCAL_PATH = re.compile(
    r"""(?:^|(?<=[\s"'`(=>])|(?<=file://))~?(?:/[\w.-]*[A-Za-z][\w.-]*){2,}|\b[A-Z]:[\\/]+\w+[\\/]\S*"""
)


def problems(course: Path) -> list[str]:
    """Check every stored notebook, without running or changing any.

    Parameters
    ----------
    course : pathlib.Path

    Returns
    -------
    list of str
        Each names the file, what is wrong and the command that mends it.
    """
    found = pairs.find(course)
    sources = {target: pair for pair in found if (target := stored.exercises_of(pair))}
    return [
        f"{pair.ipynb}: {problem}"
        for pair in dict.fromkeys([*found, *sources])
        for problem in _of_pair(pair, sources.get(pair))
    ]


def _of_pair(pair: Pair, solutions: Pair | None) -> Iterator[str]:
    if not pair.in_sync():
        yield f"it is out of sync with {pair.script.name}, or one of the two is missing. {_SYNC}"
        return
    notebook = pair.read()
    if (
        solutions
        and solutions.in_sync()
        and pairs.keys(stored.student_version(solutions)) != pairs.keys(notebook)
    ):
        yield f"it is not what {solutions.script} generates. {_SYNC}"

    counts = [cell.execution_count for cell in fingerprints.code_cells(notebook)]
    if None in counts:
        yield f"it has cells that were not executed. {_REFRESH}"
        return
    if counts != list(range(1, len(counts) + 1)):
        yield f"its cells were run out of order. {_REFRESH}"

    now = fingerprints.of_inputs(notebook, pair.ipynb.parent)
    now["outputs"] = fingerprints.of_outputs(notebook)
    if changed := [name for name in now if pairs.record(notebook).get(name) != now[name]]:
        yield f"{_CHANGES[changed[0]]}. {_REFRESH}"

    checked = False
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type == "code":
            yield from (f"cell {number} holds {litter}. {_MEND}" for litter in _litter(cell))
            checked |= any('<table class="checks"' in text for text in _texts(cell))
    # Blank exercises have nothing to check yet; their solutions do.
    if not checked and not solutions:
        yield f"it has no checked number; docs/checked-numbers.md shows how to add one. {_REFRESH}"
    yield from (f"{problem} {_MEND}" for problem in prose.problems(notebook))


def _litter(cell: NotebookNode) -> Iterator[str]:
    for output in cell.outputs:
        if output.output_type == "error":
            yield f"an error, {output.ename}"
        elif output.get("name") == "stderr":
            yield f"a warning or a log, {output.text.strip()[:200]!r}"
    shown = "\n".join(_texts(cell))
    if warning := _WARNING.search(shown):
        yield f"a warning, {warning[0][:200]!r}"
    if path := _LOCAL_PATH.search(f"{cell.source}\n{shown}"):
        yield f"a local path, {path[0]}"


def _texts(cell: NotebookNode) -> Iterator[str]:
    for output in cell.outputs:
        if output.get("name") == "stdout":
            yield output.text
        yield from (
            text for kind, text in output.get("data", {}).items() if kind.startswith("text/")
        )
