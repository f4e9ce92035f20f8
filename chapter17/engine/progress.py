"""A progress bar that appears only when someone is waiting, and leaves nothing behind."""

import sys
import time
from typing import Any, Self

from IPython import get_ipython
from IPython.display import DisplayHandle, display
from numba.core import event

PATIENCE = 1.0  # seconds before the bar appears
WIDTH = 30


def is_attended() -> bool:
    """Whether a person is running this cell. Tools that run notebooks allow no input."""
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel is not None and kernel.get_parent().get("content", {}).get("allow_stdin", False)


class Progress(event.Listener):
    """Shows how far ``runs`` runs of the sampler have come, and whether Numba is compiling.

    Use it in a ``with`` block.
    """

    def __init__(self, label: str, runs: int = 1) -> None:
        self.label, self.runs, self.finished = label, runs, 0
        self._start, self._shown = time.monotonic(), ""
        self._output: DisplayHandle | None = None
        self._kernel = getattr(get_ipython(), "kernel", None)

    def __enter__(self) -> Self:
        event.register("numba:compile", self)
        return self

    def __exit__(self, *_: Any) -> None:
        event.unregister("numba:compile", self)
        if self._output:
            self._output.update({}, raw=True)
        elif self._shown:
            print("\r" + " " * len(self._shown), end="\r", file=sys.stderr, flush=True)

    def show(self, share_of_run: float) -> None:
        """Redraw the bar, with this much of the current run done."""
        if time.monotonic() - self._start >= PATIENCE:
            share = (self.finished + share_of_run) / self.runs
            self._write(f"{self.label} [{'#' * round(WIDTH * share):-<{WIDTH}}] {share:4.0%}")

    def on_start(self, _: event.Event) -> None:
        """Numba calls this for a function that is not yet in its cache."""
        self._write("Compiling, once after installing")

    def on_end(self, _: event.Event) -> None:
        """The next bar replaces the notice."""

    def _write(self, text: str) -> None:
        if not self._is_watched():
            return
        self._shown = text
        if not self._kernel:
            print("\r" + self._shown, end="", file=sys.stderr, flush=True)
        elif self._output:
            self._output.update({"text/plain": self._shown}, raw=True)
        else:
            self._output = display({"text/plain": self._shown}, raw=True, display_id=True)

    def _is_watched(self) -> bool:
        return is_attended() if self._kernel else sys.stderr.isatty()
