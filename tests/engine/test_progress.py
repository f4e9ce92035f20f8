"""The progress bar shows to someone who waits, and leaves nothing behind."""

import sys

import numba
import pytest
from jupyter_client.manager import run_kernel

from chapter17.engine import progress

CELL = """
from chapter17.engine import progress
progress.PATIENCE = 0
with progress.Progress("Sampling") as bar:
    bar.show(0.25)
    bar.show(0.5)
"""


@pytest.mark.parametrize("terminal", [True, False])
def test_a_terminal_gets_a_bar_that_is_wiped(monkeypatch, capsys, terminal):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress.Progress("Sampling", runs=2) as bar:
        bar.show(0.5)
    written = capsys.readouterr().err
    if terminal:
        _, drawn, wiped, _ = written.split("\r")
        assert "25%" in drawn
        assert wiped == " " * len(drawn)
    else:
        assert written == ""


def test_compiling_is_announced_at_once_and_only_when_it_happens(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    function = numba.njit(lambda: 1)
    for is_first in (True, False):
        with progress.Progress("Sampling"):
            function()
        assert ("Compiling" in capsys.readouterr().err) == is_first


def test_a_notebook_gets_a_bar_only_when_attended_and_ends_empty():
    def shown(client, attended):
        messages = []
        client.execute_interactive(CELL, allow_stdin=attended, output_hook=messages.append)
        return [m["content"]["data"] for m in messages if "display_data" in m["msg_type"]]

    with run_kernel() as client:
        first, second, last = shown(client, attended=True)
        assert "25%" in first["text/plain"] and "50%" in second["text/plain"]
        assert last == {}
        assert shown(client, attended=False) == []
