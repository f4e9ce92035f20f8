"""JupyterLab on a course, opening and saving each pair by the rules of `sync`."""

import math
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from jupyterlab.labapp import LabApp
from jupytext import AsyncTextFileContentsManager
from tornado.web import HTTPError

from chapter17.publishing import kernels, pairs, percent
from chapter17.publishing.backups import back_up
from chapter17.publishing.pairs import Pair
from chapter17.reading.files import write_atomically


def start(course: Path, options: Sequence[str] = ()) -> None:
    """Serve the course's notebooks, with this Python as the kernel and no calls to the web."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ["PYTENSOR_FLAGS"] = kernels.ENVIRONMENT["PYTENSOR_FLAGS"]
    subprocess.Popen([sys.executable, "-m", "chapter17.publishing.warm_up"])
    LabApp.launch_instance(
        [
            str(course / "notebooks"),
            f"--ServerApp.contents_manager_class={__name__}.PairedContents",
            "--LabApp.extension_manager=readonly",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            *options,
        ]
    )


class PairedContents(AsyncTextFileContentsManager):
    """Jupytext's manager takes the cells from the script, and so drops an edit to the .ipynb."""

    async def get(
        self, path: str, content: bool = True, type: str | None = None, **options: Any
    ) -> dict[str, Any]:
        """Sync a pair before it is opened."""
        pair = self._pair(path)
        if pair and content and type != "file" and pair.script.exists() and pair.ipynb.exists():
            try:
                pair.write(pair.read())
            except ValueError as error:
                raise HTTPError(400, str(error)) from None
        return await super().get(path, content=content, type=type, **options)

    async def save(self, model: dict[str, Any], path: str = "") -> dict[str, Any]:
        """Renew the pair's record, and back up an edit that came from outside meanwhile."""
        pair = self._pair(path)
        if pair and model["type"] == "notebook":
            _back_up_unless_in_sync(pair)
            notebook = pairs.as_synced(nbformat.from_dict(model["content"]))
            # Jupytext writes the script last, and until then the new record would be untrue.
            write_atomically(pair.script, percent.write(notebook))
            model = model | {"content": notebook}
        return await super().save(model, path)

    async def get_config(self, *arguments: Any, **options: Any) -> Any:
        """Switch off Jupytext's guess from the file times, since the sides agree by now."""
        config = await super().get_config(*arguments, **options)
        config.outdated_text_notebook_margin = math.inf
        return config

    def _pair(self, path: str) -> Pair | None:
        is_side = path.endswith((".py", ".ipynb"))
        return Pair(Path(self._get_os_path(path.strip("/")))) if is_side else None


def _back_up_unless_in_sync(pair: Pair) -> None:
    with suppress(ValueError):  # an unreadable side must not stop the save
        if pair.in_sync():
            return
    back_up(pair.script)
    back_up(pair.ipynb)
