"""A notebook as a pair of files, script and .ipynb, of which either may hold the last edit.

The .ipynb records a hash of each cell as it was when the two last agreed. Comparing both sides
with that record tells which one was edited, with no help from git.
"""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import jupytext
import nbformat
from jupytext.combine import combine_inputs_with_outputs
from nbformat import NotebookNode
from nbformat.v4 import new_notebook

from chapter17.course.files import write_atomically
from chapter17.course.fingerprints import digest

_FORMAT = "py:percent"
_LAYOUT = {"lines_to_next_cell", "lines_to_end_of_cell_marker", "cell_marker"}
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
    "jupytext": {
        "formats": f"ipynb,{_FORMAT}",
        "notebook_metadata_filter": "-all",
        "text_representation": {"extension": ".py", "format_name": "percent"},
    },
}


class ConflictError(ValueError):
    """Going on would discard someone's edit."""


@dataclass(frozen=True)
class Pair:
    """The two files of one notebook. Either may be missing.

    Parameters
    ----------
    path : pathlib.Path
        Either of the two.
    """

    path: Path

    @property
    def script(self) -> Path:
        """The percent-format script."""
        return self.path.with_suffix(".py")

    @property
    def ipynb(self) -> Path:
        """The notebook with the outputs."""
        return self.path.with_suffix(".ipynb")

    def exists(self) -> bool:
        """Tell whether at least one side is there."""
        return self.script.exists() or self.ipynb.exists()

    def in_sync(self) -> bool:
        """Tell whether both sides are there and have the same cells."""
        script, stored = _load(self.script), _load(self.ipynb)
        return script is not None and stored is not None and keys(script) == keys(stored)

    def read(self) -> NotebookNode:
        """Read the side that holds every edit, and write nothing.

        Returns
        -------
        nbformat.NotebookNode
            Cells that did not change keep their stored outputs.

        Raises
        ------
        ConflictError
            If each side has an edit that the other lacks.
        """
        script, stored = _load(self.script), _load(self.ipynb)
        if script is None:
            if stored is None:
                raise FileNotFoundError(f"Neither {self.script} nor {self.ipynb} exists.")
            return stored
        if stored is None:
            return new_notebook(cells=script.cells)
        ours, theirs = keys(script), keys(stored)
        if ours == theirs:
            return stored
        if base := record(stored).get("synced", "").split():
            if _edits(base, ours) < _edits(base, theirs) and self._may_win(self.ipynb, stored):
                return stored
            if _edits(base, theirs) < _edits(base, ours) and self._may_win(self.script, stored):
                return with_outputs(script, stored)
        raise ConflictError(
            f"{self.script} and {self.ipynb} differ, and each may hold an edit that the other "
            f"lacks. See them with: jupytext --diff {self.script} {self.ipynb}\n"
            "Put all edits in one of the two, delete the other, and run this again."
        )

    def write(self, notebook: NotebookNode) -> list[Path]:
        """Save a notebook to both sides, always in the same bytes.

        Parameters
        ----------
        notebook : nbformat.NotebookNode

        Returns
        -------
        list of pathlib.Path
            The files that changed.
        """
        cell_keys = keys(notebook)
        texts = {}
        script = _load(self.script)
        if script is None or keys(script) != cell_keys:
            texts[self.script] = _to_script(notebook, header=script)

        saved = nbformat.from_dict({**notebook, "nbformat_minor": 5})
        saved.metadata.update(nbformat.from_dict(_METADATA))
        record(saved)["synced"] = " ".join(cell_keys)
        seen: Counter[str] = Counter()
        for cell in saved.cells:
            key = digest(cell.source)
            seen[key] += 1
            cell.id = f"{key}-{seen[key]}"
        texts[self.ipynb] = nbformat.writes(saved) + "\n"
        return [path for path, text in texts.items() if write_atomically(path, text)]

    def _may_win(self, side: Path, stored: NotebookNode) -> bool:
        """Guard against taking an undo for the absence of an edit.

        JupyterLab saves an edit to both sides without renewing the record, so a side that lacks
        the edit may have undone it later. Such a save drops ``text_representation``, and from
        then on the side with more edits must be the newer one too.
        """
        if "text_representation" in stored.metadata.get("jupytext", {}):
            return True
        return side.stat().st_mtime >= max(self.script.stat().st_mtime, self.ipynb.stat().st_mtime)


def find(course: Path, solutions: bool = True) -> list[Pair]:
    """List a course's notebooks in reading order.

    Parameters
    ----------
    course : pathlib.Path
        The folder that holds ``notebooks``.
    solutions : bool
        Whether to include those in ``notebooks/solutions``.

    Returns
    -------
    list of Pair
        A script with no cell marker and no .ipynb is a module, and is left out.
    """
    top = course / "notebooks"
    found = []
    for folder in [top, top / "solutions"] if solutions else [top]:
        marked = [
            path
            for path in folder.glob("[!.]*.py")
            if re.search(rb"^# ?%%", path.read_bytes(), re.MULTILINE)
        ]
        paths = {path.with_suffix(".ipynb") for path in [*marked, *folder.glob("[!.]*.ipynb")]}
        found += [Pair(path) for path in sorted(paths)]
    if not found:
        raise FileNotFoundError(
            f"There are no notebooks in {top}. To put the course there: chapter17 copy {course}"
        )
    return found


def record(notebook: NotebookNode) -> dict[str, str]:
    """Give the hashes that the course keeps in a notebook's metadata, to read or to change."""
    return notebook.metadata.setdefault("chapter17", NotebookNode())


def from_script(text: str) -> NotebookNode:
    """Parse a percent-format script."""
    return jupytext.reads(text, _FORMAT)


def keys(notebook: NotebookNode) -> list[str]:
    """Hash each cell as a script would hold it, so that the two sides can be compared."""
    return [
        digest(
            cell.cell_type,
            cell.source.strip(),
            {name: value for name, value in cell.metadata.items() if name not in _LAYOUT},
        )
        for cell in from_script(_to_script(notebook)).cells
    ]


def with_outputs(edited: NotebookNode, stored: NotebookNode) -> NotebookNode:
    """Give the cells of `edited` the outputs of `stored`, except where the code changed."""
    # Jupytext alone would leave the old outputs under edited code.
    ran = {(cell.source, cell.get("execution_count")) for cell in stored.cells}
    combined = combine_inputs_with_outputs(new_notebook(cells=edited.cells), stored)
    for cell in combined.cells:
        if cell.cell_type == "code" and (cell.source, cell.execution_count) not in ran:
            cell.update(outputs=[], execution_count=None)
    combined.metadata = stored.metadata
    return combined


def _load(path: Path) -> NotebookNode | None:
    if not path.exists():
        return None
    try:
        text = path.read_text(encoding="utf-8-sig")
        return from_script(text) if path.suffix == ".py" else nbformat.reads(text, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} cannot be read as a notebook: {error}") from None


def _to_script(notebook: NotebookNode, header: NotebookNode | None = None) -> str:
    """Write the cells as a script, under the YAML header that `header` was read with, if any."""
    metadata = nbformat.from_dict(
        header.metadata if header else {"jupytext": _METADATA["jupytext"]}
    )
    metadata.get("jupytext", {}).pop("cell_metadata_filter", None)
    bare = NotebookNode(notebook, metadata=metadata)
    return jupytext.writes(bare, _FORMAT)


def _edits(base: list[str], side: list[str]) -> set[tuple[int, int, tuple[str, ...]]]:
    """List which stretches of `base` were replaced, and by which cells."""
    steps = SequenceMatcher(None, base, side, autojunk=False).get_opcodes()
    return {(a, b, tuple(side[c:d])) for action, a, b, c, d in steps if action != "equal"}
