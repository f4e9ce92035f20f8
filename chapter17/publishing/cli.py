"""The ``chapter17`` command."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from chapter17.publishing import audit, build, copying, pairs, stored


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status: 0, 1 after an error, or 130 after Ctrl-C."""
    options = vars(_parser().parse_args(arguments))
    try:
        options.pop("run")(options.pop("folder").expanduser(), **options)
    except (ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Files that were not finished stay as they were.", file=sys.stderr)
        return 130
    return 0


def _lab(course: Path, options: Sequence[str]) -> None:
    from chapter17.publishing import lab  # JupyterLab is slow to import

    lab.start(course, options)


def _test(course: Path, options: Sequence[str]) -> None:
    audit.audit(course)
    notebooks = [pair.ipynb for pair in pairs.find(course)]
    pytest = [sys.executable, "-m", "pytest", "-p", "chapter17.publishing.nbval_rules"]
    if subprocess.run([*pytest, "--nbval", *notebooks, *options]).returncode:
        raise ValueError("A notebook failed, or no longer gives the outputs that it has stored.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="chapter17", description="A notebook course on Normal hierarchical regression."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[..., None], text: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text)
        added.add_argument("folder", metavar="DIR", type=Path, help="the course's folder")
        added.set_defaults(run=run)
        return added

    copy = command("copy", copying.copy_course, "copy the course to DIR; overwrites nothing")
    copy.add_argument("--solutions", action="store_true", help="include the solutions")

    handouts = command("handouts", build.build, "run the notebooks and write DIR/handouts")
    handouts.add_argument("--pdf", action="store_true", help="also print them with Chromium")
    handouts.add_argument(
        "--no-code", dest="code", action="store_false", help="leave the code out of the PDFs"
    )
    handouts.add_argument("--force", action="store_true", help="run even what has not changed")
    handouts.add_argument(
        "--solutions", action="store_true", help="include the solutions, in DIR/solution-handouts"
    )

    lab = command("lab", _lab, "open the notebooks in JupyterLab")
    lab.add_argument("options", nargs=argparse.REMAINDER, help="passed on to JupyterLab")

    sync = command("sync", stored.sync, "carry edits across each .py and .ipynb pair")
    sync.add_argument(
        "--take",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="let this side of a pair win; the other is backed up",
    )
    refresh = command("refresh", stored.refresh, "sync, run the notebooks and store the outputs")
    refresh.add_argument("only", metavar="NAME", nargs="*", help="the start of a notebook's name")
    command("audit", audit.audit, "check that the stored notebooks are current")
    test = command("test", _test, "audit the notebooks, and run them against their stored outputs")
    test.add_argument("options", nargs=argparse.REMAINDER, help="passed on to pytest")
    return parser
