"""What can be wrong with a committed notebook that running it under nbval would not show."""

import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode

from chapter17.course import checks, registry
from chapter17.publishing import blanks, fingerprints, pairs, prose
from chapter17.publishing.handouts.pages import tags
from chapter17.publishing.pairs import Pair

_SYNC = "Run `make sync`."
_REFRESH = "Run `make refresh`."
_MEND = "Mend the cause, then run `make refresh`."
_WARNING = re.compile(r"\b[A-Z]\w*Warning: .*")
_LOCAL_PATH = re.compile(
    r"""(?:^|(?<=[\s"'`(=>])|(?<=file://))~?(?:/[\w.-]*[A-Za-z][\w.-]*){2,}|\b[A-Z]:[\\/]+\w+[\\/]\S*"""
)


def audit(course: Path) -> None:
    """Check every stored notebook, without running or changing any.

    The error names each file, what is wrong and the command that mends it.
    """
    found = pairs.find(course)
    sources = {target: pair for pair in found if (target := blanks.exercises_of(pair))}
    topics = registry.topics(course / "notebooks" / "numbers")
    problems = []
    for pair in dict.fromkeys([*found, *sources]):
        if blanks.is_answered(pair.read()):
            print(f"{pair.ipynb} holds your answers, so it is not audited.")
        else:
            of_pair = _problems(pair, sources.get(pair), topics)
            problems += [f"{pair.ipynb}: {problem}" for problem in of_pair]
    if problems:
        no_make = f"Without make, type `chapter17 sync {course}` or `chapter17 refresh {course}`."
        raise ValueError("\n".join([*problems, no_make]))
    print("The stored notebooks are current.")


def _problems(
    pair: Pair, solutions: Pair | None, topics: dict[str, registry.Topic]
) -> Iterator[str]:
    if not pair.in_sync():
        yield f"it is out of sync with {pair.script.name}, or one of the two is missing. {_SYNC}"
        return
    notebook = pair.read()
    if solutions:
        blank = blanks.student_version(solutions.read())
        if blanks.fingerprint(blank) != blanks.fingerprint(notebook):
            yield f"it is not what {solutions.script} generates. {_SYNC}"

    counts = [cell.execution_count for cell in fingerprints.code_cells(notebook)]
    if None in counts:
        yield f"it has cells that were not executed. {_REFRESH}"
        return
    if counts != list(range(1, len(counts) + 1)):
        yield f"its cells were run out of order. {_REFRESH}"
    if pairs.record(notebook).get("code") != fingerprints.of_code(notebook):
        yield f"the code cells changed since the outputs were stored. {_REFRESH}"
    for row in checks.shown_in(notebook):
        entry = topics[row.topic].numbers.get(row.name) if row.topic in topics else None
        if entry is None or entry.expected != row.expected:
            yield f"{row.topic}.{row.name} is no longer {row.expected} in numbers/. {_REFRESH}"

    checked = False
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type == "code":
            yield from (f"cell {number} holds {litter}. {_MEND}" for litter in _litter(cell))
            checked |= any('<table class="checks"' in text for text in _texts(cell))
    # Blank exercises have nothing to check yet; their solutions do.
    if not checked and "generated" not in pairs.record(notebook):
        yield f"it has no checked number; docs/checked-numbers.md shows how to add one. {_REFRESH}"
    yield from (f"{problem} {_MEND}" for problem in prose.problems(notebook))


def _litter(cell: NotebookNode) -> Iterator[str]:
    for output in cell.outputs:
        if output.output_type == "error" and "raises-exception" not in tags(cell):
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
