"""Giving a student a copy of the course."""

from pathlib import Path

from chapter17.publishing.fingerprints import files_under
from chapter17.publishing.pairs import Pair
from chapter17.reading.datasets import bundled
from chapter17.reading.files import write_atomically


def copy_course(target: Path, solutions: bool = False) -> None:
    """Copy the notebooks, the data and the licence to `target`, and overwrite nothing."""
    source = bundled("notebooks").parent
    files = [*files_under(source / "notebooks"), *files_under(source / "data"), source / "LICENSE"]
    names = [path.relative_to(source) for path in files]
    shipped = {
        target / name: (source / name).read_bytes()
        for name in names
        if solutions or "solutions" not in name.parts
    }
    changed = [path for path in shipped if path.exists() and path.read_bytes() != shipped[path]]
    # A fresh side beside an edited one would look like a conflict, or like an undo.
    held_back = {side for path in changed for side in (Pair(path).script, Pair(path).ipynb)}
    missing = [path for path in shipped if not path.exists() and path not in held_back]
    for path in missing:
        write_atomically(path, shipped[path])
    for path in changed:
        print(f"Left {path} as it is. It differs from the installed one.")
    print(f"Copied {len(missing)} files to {target}. To start: chapter17 lab {target}")
