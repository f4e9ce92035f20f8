"""The folder of the handouts, which tells the files that a build wrote from a person's."""

import json
from pathlib import Path
from typing import Any

from chapter17.publishing.backups import back_up
from chapter17.publishing.files import write_atomically
from chapter17.publishing.fingerprints import of_file


class OutputFolder:
    """Writes the handouts, and keeps in ``.cache`` their hashes and the notebooks' outputs."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._hashes = self.recall(".written")

    def recall(self, name: str) -> dict[str, Any]:
        """Read an entry of the cache. A missing one is empty."""
        entry = self.path / ".cache" / f"{name}.json"
        return json.loads(entry.read_bytes()) if entry.exists() else {}

    def remember(self, name: str, entry: dict[str, Any]) -> None:
        """Write an entry of the cache."""
        write_atomically(self.path / ".cache" / f"{name}.json", json.dumps(entry, sort_keys=True))

    def wrote(self, name: str) -> bool:
        """Tell whether a file is there, and just as a build left it."""
        file = self.path / name
        return file.exists() and of_file(file) == self._hashes.get(name)

    def write(self, name: str, content: bytes) -> None:
        """Write a file unless it is current. One that no build left there is backed up first."""
        file = self.path / name
        if not file.exists() or file.read_bytes() != content:
            if not self.wrote(name):
                back_up(file)
            write_atomically(file, content)
            print(f"Wrote {file}")
        self._hashes[name] = of_file(file)
        self.remember(".written", self._hashes)

    def remove_all_but(self, stems: set[str]) -> None:
        """Remove what earlier builds wrote for notebooks that are gone."""
        for name in self._hashes:
            stem = Path(name).stem
            if stem not in stems and self.wrote(name):
                (self.path / name).unlink()
                (self.path / ".cache" / f"{stem}.json").unlink(missing_ok=True)
