"""Finding and reading the files that a course keeps beside its notebooks."""

import shlex
import tomllib
from pathlib import Path
from typing import Any


def find(name: str) -> Path:
    """Locate ``notebooks/<name>``, from ``notebooks``, a folder in it, or the course's own."""
    here = Path.cwd()
    candidates = [folder / "notebooks" for folder in (here, *here.parents)]
    for notebooks in [*candidates, here]:
        if (notebooks / name).is_dir():
            return notebooks / name
    course = next((folder.parent for folder in candidates if folder.is_dir()), "DIR")
    raise FileNotFoundError(
        f"There is no folder notebooks/{name} at or above {here}. To add it to your course, "
        f"overwriting nothing, run: chapter17 copy {shlex.quote(str(course))}"
    )


def read_toml(path: Path) -> dict[str, Any]:
    """Read a file that people edit, and name it if it is malformed."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path.name} cannot be read: {error}") from None
