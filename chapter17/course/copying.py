"""Giving a student a copy of the course."""

import shutil
from pathlib import Path

from chapter17.course.fingerprints import files_under
from chapter17.course.pairs import Pair
from chapter17.datasets import bundled


def copy_course(target: Path, solutions: bool = False) -> None:
    """Copy the notebooks, the data and the licence, and overwrite nothing.

    Parameters
    ----------
    target : pathlib.Path
        Created if it is missing.
    solutions : bool
        Whether to include the solutions to the exercises.
    """
    source = bundled("notebooks").parent
    files = [*files_under(source / "notebooks"), *files_under(source / "data"), source / "LICENSE"]
    names = [path.relative_to(source) for path in files]
    wanted = [name for name in names if solutions or "solutions" not in name.parts]
    missing = [name for name in wanted if not _is_taken(target / name)]
    for name in missing:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
    print(f"Copied {len(missing)} files to {target}.")
    if kept := len(wanted) - len(missing):
        print(f"Left out {kept}, because your own versions are there.")
    print(f"To start: jupyter lab {target / 'notebooks'}")


def _is_taken(path: Path) -> bool:
    # A fresh side beside a student's edited one could win over it when the pair is next opened.
    return Pair(path).exists() if path.suffix in {".py", ".ipynb"} else path.exists()
