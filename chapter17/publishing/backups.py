"""Keeping a file that a person may have written, before a command replaces it."""

import shutil
from datetime import datetime
from pathlib import Path

from chapter17.reading.files import write_atomically


def back_up(path: Path) -> None:
    """Copy a file, if there is one, to the folder ``.backups`` beside it, and say so."""
    if not path.exists():
        return
    folder = path.parent / ".backups"
    write_atomically(folder / ".gitignore", "*\n")
    backup = folder / f"{path.stem}.{datetime.now():%Y-%m-%d_%H%M%S_%f}{path.suffix}"
    shutil.copy(path, backup)
    print(f"Kept the earlier {path.name} as {backup}")
