"""Keeping the stored notebooks current: syncing the pairs and refreshing their outputs."""

from collections.abc import Sequence
from pathlib import Path

from nbformat import NotebookNode

from chapter17.publishing import blanks, fingerprints, kernels, pairs, percent
from chapter17.publishing.pairs import ConflictError, Pair


def sync(course: Path, take: Sequence[Path] = ()) -> None:
    """Carry each edit to the other side of its pair, and from the solutions to the exercises.

    The files in `take` win over their other sides. Any other conflict stops all writing.
    """
    found = pairs.find(course)
    sides = {side.resolve(): side for pair in found for side in (pair.script, pair.ipynb)}
    winners = {}
    for path in take:
        if not path.exists() or path.resolve() not in sides:
            raise ValueError(f"{path} is not a notebook's file in {course / 'notebooks'}.")
        side = sides[path.resolve()]
        winners[Pair(side).ipynb] = side

    notebooks, conflicts = {}, []
    for pair in found:
        try:
            notebooks[pair] = pair.read(winners.get(pair.ipynb))
        except ConflictError as error:
            conflicts.append(str(error))
    if conflicts:
        raise ConflictError("\n\n".join(conflicts))

    for pair, notebook in notebooks.items():
        pair.write(notebook)
    for pair, notebook in notebooks.items():
        if exercises := blanks.exercises_of(pair):
            _generate(exercises, notebook)


def _generate(exercises: Pair, solutions: NotebookNode) -> None:
    blank, current = blanks.student_version(solutions), exercises.read()
    newest, last = blanks.fingerprint(blank), pairs.record(current).get("generated")
    if not current.cells or blanks.fingerprint(current) in {newest, last}:
        notebook = percent.combine(blank, current)
        percent.carry_pictures(notebook, solutions)
        pairs.record(notebook)["generated"] = newest
        exercises.write(notebook)
    elif newest != last:
        pairs.record(current).setdefault("generated", newest)
        exercises.write(current)
        print(
            f"{exercises.ipynb} holds your work, so it stays as it is. To get the newest "
            f"exercises beside it, rename it and {exercises.script.name}, and sync again."
        )


def refresh(course: Path, only: Sequence[str] = ()) -> None:
    """Sync, run the notebooks whose names start with one of `only` (or all), and store outputs.

    A notebook that fails keeps the outputs it had.
    """
    sync(course)
    found = pairs.find(course)
    for start in only:
        if not any(pair.ipynb.name.startswith(start) for pair in found):
            raise ValueError(f"No notebook's name starts with {start!r}.")
    notebooks = {
        pair.ipynb: pair.read() for pair in found if pair.ipynb.name.startswith(tuple(only) or "")
    }

    def store(path: Path, executed: NotebookNode) -> None:
        if Pair(path).read() != notebooks[path]:
            raise ConflictError("it was edited while it ran. The edit is kept; refresh again.")
        pairs.record(executed)["code"] = fingerprints.of_code(executed)
        Pair(path).write(executed)

    if failures := kernels.execute_all(notebooks, store):
        raise ValueError("\n\n".join(failures))
