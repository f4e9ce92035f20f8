"""The files that a notebook's run, or its page, depends on, and their hashes."""

import os
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote

from nbformat import NotebookNode

from chapter17.publishing import pairs
from chapter17.publishing.fingerprints import digest, files_under, of_code, of_file, source
from chapter17.publishing.handouts.course import SETTINGS, STYLE_SHEET
from chapter17.reading.datasets import bundled

PACKAGE = Path(__file__).resolve().parents[1]
QUOTED = re.compile(r"""(?=["']([^"'\n]+)["'])""")
_IMPORTS = re.compile(r"(?:^|;)\s*(import [^#\n]*|from \S+(?= import )|%run .*)", re.MULTILINE)
_PICTURE = re.compile(r"""(?:!\[[^\]]*\]\(<?|src=["'])([^"'>)\n]+?)\s*["'>)]""")


def of_runs(course: Path, notebooks: Mapping[Path, NotebookNode]) -> dict[Path, str]:
    """Hash, for each notebook, all that its outputs may depend on."""
    code = {path: source(notebook, "code") for path, notebook in notebooks.items()}
    libraries = sorted({f"{library.name} {library.version}" for library in distributions()})
    files = [*_helper_files(), *_course_files(course, code.values())]
    shared = digest(libraries, [(file.name, of_file(file)) for file in files])
    return {
        path: digest(shared, of_code(notebook), _of_files(quoted_files(code[path], path.parent)))
        for path, notebook in notebooks.items()
    }


def of_page(path: Path, executed: NotebookNode) -> str:
    """Hash what a notebook brings to its handout: cells, outputs and pictures."""
    parts = ["cell_type", "source", "metadata", "attachments", "outputs"]
    cells = [[cell.get(part) for part in parts] for cell in executed.cells]
    return digest(cells, _of_files(pictures(source(executed, "markdown"), path.parent)))


def quoted_files(text: str, folder: Path) -> set[Path]:
    """Find the files whose paths, from `folder`, stand between quotation marks."""
    return _existing(QUOTED.findall(text), folder)


def pictures(prose: str, folder: Path) -> set[Path]:
    """Find the files that some Markdown shows."""
    return _existing(_PICTURE.findall(unquote(prose)), folder)


def imported(code: str, scripts: list[Path]) -> list[Path]:
    """Find those of `scripts` that the code may import or run, directly or through another."""
    words = re.findall(r"\w+", " ".join(_IMPORTS.findall(code)))
    named = [script for script in scripts if script.stem in words]
    if not named:
        return []
    their_code = "\n".join(script.read_text("utf-8", "replace") for script in named)
    return named + imported(their_code, [script for script in scripts if script not in named])


def _helper_files() -> list[Path]:
    unused = {"publishing", "notebooks"}  # no notebook runs these parts of the package
    files = files_under(PACKAGE)
    helper = [file for file in files if file.relative_to(PACKAGE).parts[0] not in unused]
    return [*helper, *files_under(bundled("data"))]


def _course_files(course: Path, code: Iterable[str]) -> list[Path]:
    """List the files around the notebooks, and any notebook that code may import or run."""
    files = [*files_under(course / "notebooks"), *files_under(course / "data")]
    files = [file for file in files if file.name not in (SETTINGS, STYLE_SHEET)]
    sides = {side for pair in pairs.find(course) for side in (pair.script, pair.ipynb)}
    others = [file for file in files if file not in sides]
    return others + imported("\n".join(code), [f for f in files if f in sides or f.suffix == ".py"])


def _existing(names: list[str], folder: Path) -> set[Path]:
    paths = {Path(os.path.abspath(folder / os.path.expanduser(name))) for name in names}
    return set(filter(os.path.isfile, paths))


def _of_files(files: set[Path]) -> list[str]:
    return sorted(map(of_file, files))
