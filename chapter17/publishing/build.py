"""From a course folder to its handouts, running only the notebooks whose inputs changed."""

import os
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import distributions
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from chapter17.publishing import handouts, kernels, pairs
from chapter17.publishing.fingerprints import code_cells, digest, files_under, of_code, of_file
from chapter17.publishing.output_folder import OutputFolder
from chapter17.reading.datasets import bundled

PACKAGE = Path(__file__).resolve().parents[1]


def build(course: Path, solutions: bool = False, force: bool = False, pdf: bool = False) -> None:
    """Run a course's notebooks and write a handout for each, and an index.

    The notebooks themselves are only read. One that fails keeps its last handout.
    """
    folder = OutputFolder(course / ("solution-handouts" if solutions else "handouts"))
    notebooks = {pair.ipynb: pair.read() for pair in pairs.find(course, solutions)}
    _check_names(course, list(notebooks), solutions)
    pages = {path: handouts.Page.read(path, notebook) for path, notebook in notebooks.items()}
    contents = list(pages.values())
    inputs = _hash_inputs(course, notebooks)

    def remember(path: Path, executed: NotebookNode) -> None:
        outputs = [cell.outputs for cell in code_cells(executed)]
        folder.remember(path.stem, {"run": inputs[path], "outputs": outputs})

    def is_current(path: Path) -> bool:
        return folder.recall(path.stem).get("run") == inputs[path]

    to_run = {path: each for path, each in notebooks.items() if force or not is_current(path)}
    failures = kernels.execute_all(to_run, remember)
    for path in filter(is_current, notebooks):
        notebook, last_run = notebooks[path], folder.recall(path.stem)
        for cell, outputs in zip(code_cells(notebook), last_run["outputs"], strict=True):
            cell.outputs = nbformat.from_dict(outputs)
        try:
            folder.write(f"{path.stem}.html", handouts.handout(notebook, pages[path], contents))
        except handouts.HandoutError as error:
            failures.append(str(error))
    if failures:
        raise ValueError("\n\n".join(failures))

    folder.write("index.html", handouts.index(contents))
    folder.remove_all_but({"index", *(page.name for page in contents)})
    if pdf:
        for page in contents:
            html, printed = folder.path / f"{page.name}.html", folder.path / f"{page.name}.pdf"
            if not folder.wrote(printed.name) or printed.stat().st_mtime < html.stat().st_mtime:
                folder.write(printed.name, handouts.print_to_pdf(html))
    print(f"The handouts are up to date. Open {folder.path / 'index.html'}")


def _check_names(course: Path, paths: list[Path], solutions: bool) -> None:
    if solutions and all(path.parent.name != "solutions" for path in paths):
        raise ValueError(f"{course} has no solutions. Run: chapter17 copy --solutions {course}")
    taken = {"index"}
    for path in paths:
        if path.stem.lower() in taken:
            raise ValueError(f"Rename {path}: another page is called {path.stem}.html.")
        taken.add(path.stem.lower())


def _hash_inputs(course: Path, notebooks: Mapping[Path, NotebookNode]) -> dict[Path, str]:
    """Hash, for each notebook, all that its outputs may depend on."""
    code = {
        path: "\n".join(cell.source for cell in code_cells(notebook))
        for path, notebook in notebooks.items()
    }
    libraries = sorted({f"{library.name} {library.version}" for library in distributions()})
    files = [*_helper_files(), *_course_files(course, code.values())]
    shared = digest(libraries, [(file.name, of_file(file)) for file in files])
    return {
        path: digest(shared, of_code(notebook), list(map(of_file, _quoted(code[path], path))))
        for path, notebook in notebooks.items()
    }


def _helper_files() -> list[Path]:
    unused = {"publishing", "notebooks"}  # no notebook runs these parts of the package
    files = files_under(PACKAGE)
    helper = [file for file in files if file.relative_to(PACKAGE).parts[0] not in unused]
    return [*helper, *files_under(bundled("data"))]


def _course_files(course: Path, code: Iterable[str]) -> list[Path]:
    """List the files around the notebooks, and any notebook that code may import or run."""
    files = [*files_under(course / "notebooks"), *files_under(course / "data")]
    sides = {side for pair in pairs.find(course) for side in (pair.script, pair.ipynb)}
    modules = [file for file in files if file.suffix == ".py" and file not in sides]
    all_code = "\n".join([*code, *(file.read_text("utf-8", "replace") for file in modules)])

    def is_named(side: Path) -> bool:
        return bool(re.search(rf"(import|%run|from)\b.*\b{re.escape(side.stem)}\b", all_code))

    return [file for file in files if file not in sides or is_named(file)]


def _quoted(code: str, notebook: Path) -> list[Path]:
    """List the files whose paths stand in quotes in a notebook's code."""
    texts = re.findall(r"""(?=["']([^"'\n]+)["'])""", code)
    paths = [notebook.parent / os.path.expanduser(text) for text in texts]
    return list(filter(os.path.isfile, paths))
