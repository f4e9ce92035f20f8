"""Markdown, printed a row at a time."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from .processes import Bench


def describe_machine(bench: Bench) -> None:
    """Print the hardware and the versions."""
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = named[1] if named else platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    libraries = [f"{name} {version(name)}" for name in ("bambi", "pymc", "nutpie", "numba")]
    libraries += [f"rstanarm {bench.rstanarm_version}" if bench.rstanarm_version else "no rstanarm"]
    print(f"{processor}, {len(bench.cores)} cores, {memory:.0f} GB.")
    print(f"Python {platform.python_version()}, {', '.join(libraries)}.")
    if bench.smoke:
        print("This is a smoke test with few draws. Its figures mean nothing.")


def table(title: str, *columns: str) -> None:
    """Start a table."""
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def row(*cells: object) -> None:
    """Print one row."""
    print("|", " | ".join(map(number, cells)), "|", flush=True)


def number(value: object) -> str:
    """About three digits, and never an exponent."""
    if isinstance(value, float):
        return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
