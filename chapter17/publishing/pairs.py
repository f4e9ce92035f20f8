"""A notebook as a pair of files, script and .ipynb, of which either may hold the last edit.

The .ipynb records a hash of each cell as it was when the two last agreed. Comparing both sides
with that record tells which one was edited. Jupytext's own sync goes by file times, which a
clone or a copy resets.
"""

import copy
import re
import shlex
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_notebook

from chapter17.publishing import percent
from chapter17.publishing.backups import back_up
from chapter17.publishing.fingerprints import digest
from chapter17.publishing.percent import cell_hashes
from chapter17.reading.files import write_atomically

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_METADATA = {
    "language_info": {"name": "python"},
    "jupytext": {
        "formats": f"ipynb,{percent.FORMAT}",
        "notebook_metadata_filter": "-all",
        "text_representation": {"extension": ".py", "format_name": "percent"},
    },
}


class ConflictError(ValueError):
    """Going on would discard someone's edit."""


@dataclass(frozen=True)
class Pair:
    """The two files of one notebook, named by the `path` of either. One may be missing."""

    path: Path

    @property
    def script(self) -> Path:
        """The percent-format script."""
        return self.path.with_suffix(".py")

    @property
    def ipynb(self) -> Path:
        """The notebook with the outputs."""
        return self.path.with_suffix(".ipynb")

    def in_sync(self) -> bool:
        """Tell whether both sides are there and have the same cells."""
        script, stored = _load(self.script), _load(self.ipynb)
        if script is None or stored is None:
            return False
        return cell_hashes(script) == cell_hashes(stored)

    def read(self, winner: Path | None = None) -> NotebookNode:
        """Read the side that holds every edit, or else the side `winner`, and write nothing.

        An emptied side counts as missing. Unchanged cells keep their stored outputs.
        """
        script, stored = _load(self.script), _load(self.ipynb)
        if script is None or not script.cells:
            return stored or new_notebook()
        if stored is None or not stored.cells:
            return new_notebook(cells=script.cells)
        if (winner or self._edited_side(script, stored)) == self.script:
            return percent.combine(script, stored)
        return stored

    def _edited_side(self, script: NotebookNode, stored: NotebookNode) -> Path:
        in_script, in_ipynb = cell_hashes(script), cell_hashes(stored)
        if in_script == in_ipynb:
            return self.ipynb
        if base := record(stored).get("synced", "").split():
            edits = {self.script: _edits(base, in_script), self.ipynb: _edits(base, in_ipynb)}
            # A plain JupyterLab saves an edit to both sides without renewing the record, so a
            # newer side that lacks the edit has undone it. Such a save drops this entry.
            is_renewed = "text_representation" in stored.metadata.get("jupytext", {})
            for side, other in [(self.script, self.ipynb), (self.ipynb, self.script)]:
                is_newer = side.stat().st_mtime >= other.stat().st_mtime
                if edits[other] < edits[side] and (is_renewed or is_newer):
                    return side
        folder = self.path.parent
        course = folder.parent.parent if folder.name == "solutions" else folder.parent
        both = shlex.join([str(self.script), str(self.ipynb)])
        raise ConflictError(
            f"{self.script} and {self.ipynb} differ, and each may hold an edit that the other "
            f"lacks. See them with: jupytext --diff {both}\n"
            "Put the edits that you want into one FILE of the two, and run: "
            f"chapter17 sync {shlex.quote(str(course))} --take FILE"
        )

    def write(self, notebook: NotebookNode) -> None:
        """Save a notebook to the sides that lack it. One with other cells is backed up first."""
        script, stored = _load(self.script), _load(self.ipynb)
        notebook = as_synced(notebook)
        hashes = cell_hashes(notebook)
        # The script goes first: until it is written, the new record would be untrue.
        if not script or cell_hashes(script) != hashes or len(script.cells) != len(notebook.cells):
            text = percent.write(notebook, earlier=script)
            if not script or text.encode() != self.script.read_bytes():
                back_up(self.script)
                write_atomically(self.script, text)
                print(f"Updated {self.script}")
        if notebook != stored:
            if stored and cell_hashes(stored) != hashes:
                back_up(self.ipynb)
            _make_repeatable(notebook)
            write_atomically(self.ipynb, nbformat.writes(notebook) + "\n")
            print(f"Updated {self.ipynb}")
            if stored:
                _pass_on_trust(stored, notebook)


def find(course: Path, solutions: bool = True) -> list[Pair]:
    """List a course's notebooks in reading order. A script with no cell marker is a module."""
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


def as_synced(notebook: NotebookNode) -> NotebookNode:
    """Copy a notebook that is about to be saved to both sides, and renew the copy's record."""
    notebook = copy.deepcopy(notebook)
    percent.quote_markers(notebook)
    record(notebook)["synced"] = " ".join(cell_hashes(notebook))
    return notebook


def _load(path: Path) -> NotebookNode | None:
    if not path.exists():
        return None
    try:
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            return new_notebook()
        return percent.read(text) if path.suffix == ".py" else nbformat.reads(text, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} cannot be read as a notebook: {error}") from None


def _edits(base: list[str], side: list[str]) -> set[tuple[int, int, tuple[str, ...]]]:
    """List which stretches of `base` were replaced, and by which cells."""
    steps = SequenceMatcher(None, base, side, autojunk=False).get_opcodes()
    return {(a, b, tuple(side[c:d])) for action, a, b, c, d in steps if action != "equal"}


def _make_repeatable(notebook: NotebookNode) -> None:
    """Replace random cell ids and this machine's versions, which would clutter every diff."""
    notebook.nbformat_minor = 5
    notebook.metadata.update(_METADATA)
    if notebook.metadata.get("kernelspec", KERNEL)["name"] == KERNEL["name"]:
        notebook.metadata.kernelspec = KERNEL
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        key = digest(cell.source)
        seen[key] += 1
        cell.id = f"{key}-{seen[key]}"


def _pass_on_trust(stored: NotebookNode, saved: NotebookNode) -> None:
    """Jupyter shows explorers only in a notebook that it has signed, and any change voids that."""
    with NotebookNotary() as notary:
        if notary.check_signature(stored):
            notary.sign(saved)
