"""Keeping the committed notebooks current: syncing the pairs and refreshing their outputs."""

from collections.abc import Sequence
from pathlib import Path

from nbformat import NotebookNode

from chapter17.course import exercises, fingerprints, kernels, pairs
from chapter17.course.pairs import ConflictError, Pair


def exercises_of(pair: Pair) -> Pair | None:
    """Give the pair that is generated from a solutions notebook, or None for any other."""
    folder, name = pair.ipynb.parent, pair.ipynb.name
    if folder.name != "solutions" or not name.endswith("_solutions.ipynb"):
        return None
    return Pair(folder.parent / name.replace("_solutions.ipynb", ".ipynb"))


def student_version(solutions: Pair) -> NotebookNode:
    """Generate the exercises from the script of their solutions."""
    text = solutions.script.read_text(encoding="utf-8")
    return pairs.from_script(exercises.student_version(text))


def sync(course: Path) -> None:
    """Carry each edit to the other side of its pair, and from the solutions to the exercises.

    Parameters
    ----------
    course : pathlib.Path

    Raises
    ------
    ConflictError
        Naming the files, which stay as they are.
    """
    notebooks, conflicts = {}, []
    for pair in pairs.find(course):
        try:
            notebooks[pair] = pair.read()
        except ConflictError as error:
            conflicts.append(str(error))
    if conflicts:
        raise ConflictError("\n\n".join(conflicts))

    for pair, notebook in notebooks.items():
        _save(pair, notebook)
    for pair in notebooks:
        if target := exercises_of(pair):
            _generate(target, pair)


def refresh(course: Path, only: Sequence[str] = ()) -> None:
    """Sync, run the notebooks, and store their outputs with a record of what made them.

    Parameters
    ----------
    course : pathlib.Path
    only : sequence of str, optional
        Run just the notebooks whose names start with one of these.

    Raises
    ------
    ValueError
        Naming each notebook that failed. It keeps the outputs it had.
    """
    sync(course)
    found = pairs.find(course)
    for start in only:
        if not any(pair.ipynb.name.startswith(start) for pair in found):
            raise ValueError(f"No notebook's name starts with {start!r}.")
    notebooks = {
        pair.ipynb: pair.read() for pair in found if pair.ipynb.name.startswith(tuple(only) or "")
    }
    for path, notebook in notebooks.items():
        pairs.record(notebook).update(fingerprints.of_inputs(notebook, path.parent))

    def store(path: Path, executed: NotebookNode) -> None:
        if pairs.keys(Pair(path).read()) != pairs.keys(executed):
            raise ConflictError("it was edited while it ran. The edit is kept; refresh again.")
        pairs.record(executed)["outputs"] = fingerprints.of_outputs(executed)
        print(f"Refreshed {path}" if Pair(path).write(executed) else f"Ran {path}: no change")

    kernels.execute_all(notebooks, store)


def _generate(target: Pair, solutions: Pair) -> None:
    notebook = student_version(solutions)
    generated = fingerprints.digest(pairs.keys(notebook))
    if target.exists():
        current = target.read()
        last_generated = pairs.record(current).get("generated")
        if fingerprints.digest(pairs.keys(current)) not in {generated, last_generated}:
            raise ConflictError(
                f"{target.script} and {target.ipynb} hold an edit, but they are generated from "
                f"{solutions.script}.\nMove the edit there, delete those two, and run this again."
            )
        notebook = pairs.with_outputs(notebook, current)
    pairs.record(notebook)["generated"] = generated
    _save(target, notebook)


def _save(pair: Pair, notebook: NotebookNode) -> None:
    for path in pair.write(notebook):
        print(f"Updated {path}")
