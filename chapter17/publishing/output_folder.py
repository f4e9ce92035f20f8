"""The folder of the handouts, which tells the files that a build wrote from a person's."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from chapter17.publishing.backups import back_up
from chapter17.publishing.fingerprints import of_file
from chapter17.reading.files import write_atomically


class OutputFolder:
    """Writes the handouts, and keeps in ``.cache`` their hashes and the notebooks' outputs."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._written = self.recall(".written")

    def recall(self, name: str) -> dict[str, Any]:
        """Read an entry of the cache. A missing one is empty."""
        entry = self.path / ".cache" / f"{name}.json"
        return json.loads(entry.read_bytes()) if entry.exists() else {}

    def remember(self, name: str, entry: dict[str, Any]) -> None:
        """Write an entry of the cache."""
        write_atomically(self.path / ".cache" / f"{name}.json", json.dumps(entry, sort_keys=True))

    def update(self, name: str, inputs: str, make: Callable[[], bytes]) -> None:
        """Write what `make` gives, unless the file was last made from the same `inputs`.

        A file that no build left there is backed up first.
        """
        file = self.path / name
        if self._is_ours(name) and self._written[name]["inputs"] == inputs:
            return
        content = make()
        if not self._is_ours(name):
            back_up(file)
        write_atomically(file, content)
        self._written[name] = {"inputs": inputs, "file": of_file(file)}
        self.remember(".written", self._written)
        print(f"Wrote {file}")

    def remove_all_but(self, names: set[str]) -> None:
        """Remove what earlier builds wrote and no notebook needs any more."""
        for name in self._written:
            if name not in names and self._is_ours(name):
                (self.path / name).unlink()
                if name.endswith(".html"):
                    (self.path / ".cache" / name).with_suffix(".json").unlink(missing_ok=True)

    def _is_ours(self, name: str) -> bool:
        file, entry = self.path / name, self._written.get(name)
        return entry is not None and file.exists() and of_file(file) == entry["file"]
