"""From a course folder to its handouts, redoing only what changed."""

import json
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from chapter17.course import fingerprints, handouts, kernels, pairs
from chapter17.course.files import write_atomically


def build(course: Path, solutions: bool = False, force: bool = False, pdf: bool = False) -> None:
    """Run a course's notebooks and write a handout for each, and an index.

    The notebooks themselves are only read. A handout is replaced in one step, and only once its
    notebook ran to the end.

    Parameters
    ----------
    course : pathlib.Path
        The folder that holds ``notebooks``. The handouts go to ``handouts`` in it.
    solutions : bool
        Include the solutions, and write to ``solution-handouts`` so that none slips out.
    force : bool
        Run the notebooks even if nothing changed.
    pdf : bool
        Also print each handout.

    Raises
    ------
    ValueError
        Naming each notebook and cell that failed.
    """
    folder = course / ("solution-handouts" if solutions else "handouts")
    notebooks = {pair.ipynb: pair.read() for pair in pairs.find(course, solutions)}
    pages = {path: handouts.Page.read(path, notebook) for path, notebook in notebooks.items()}
    contents = list(pages.values())
    _check_names(course, list(notebooks), solutions)

    surroundings = _surroundings(course)
    run_keys = {
        path: fingerprints.digest(fingerprints.of_inputs(notebook, path.parent), surroundings)
        for path, notebook in notebooks.items()
    }
    layout = fingerprints.digest(
        fingerprints.of_files(fingerprints.files_under(Path(handouts.__file__).parent)),
        [(page.name, page.title) for page in contents],
    )

    def render(path: Path, notebook: NotebookNode, rendered: str = "") -> None:
        page_key = fingerprints.digest(layout, pairs.keys(notebook))
        if page_key != rendered:
            print(f"Wrote {handouts.write_handout(notebook, pages[path], contents, folder)}")
            outputs = [cell.outputs for cell in fingerprints.code_cells(notebook)]
            entry = {"run": run_keys[path], "page": page_key, "outputs": outputs}
            write_atomically(_entry(folder, path.stem), json.dumps(entry))

    to_run = {}
    for path, notebook in notebooks.items():
        last = {} if force else _last_build(folder, path.stem)
        if last.get("run") != run_keys[path]:
            to_run[path] = notebook
            continue
        for cell, outputs in zip(fingerprints.code_cells(notebook), last["outputs"], strict=True):
            cell.outputs = nbformat.from_dict(outputs)
        render(path, notebook, last["page"])
    kernels.execute_all(to_run, render)

    _remove_all_but(folder, {page.name for page in contents})
    index = handouts.write_index(contents, folder)
    if pdf:
        for page in contents:
            _print_if_changed(folder / f"{page.name}.html")
    print(f"The handouts are up to date. Open {index}")


def _check_names(course: Path, paths: list[Path], solutions: bool) -> None:
    if solutions and all(path.parent.name != "solutions" for path in paths):
        raise ValueError(f"{course} has no solutions. Run: chapter17 copy --solutions {course}")
    taken = {"index"}
    for path in paths:
        if path.stem.lower() in taken:
            raise ValueError(f"Rename {path}: another page is called {path.stem}.html.")
        taken.add(path.stem.lower())


def _surroundings(course: Path) -> str:
    """Hash what any notebook might use unannounced: the files around it, and the libraries."""
    sides = {side for pair in pairs.find(course) for side in (pair.script, pair.ipynb)}
    files = [
        path
        for folder in ("notebooks", "data")
        for path in fingerprints.files_under(course / folder)
        if path not in sides
    ]
    libraries = sorted({f"{library.name} {library.version}" for library in distributions()})
    return fingerprints.digest(fingerprints.of_files(files), libraries)


def _entry(folder: Path, name: str) -> Path:
    return folder / ".cache" / f"{name}.json"


def _last_build(folder: Path, name: str) -> dict[str, Any]:
    entry = _entry(folder, name)
    is_built = entry.exists() and (folder / f"{name}.html").exists()
    return json.loads(entry.read_bytes()) if is_built else {}


def _remove_all_but(folder: Path, names: set[str]) -> None:
    """Remove the handouts that an earlier build wrote for notebooks that are gone."""
    for entry in (folder / ".cache").glob("*.json"):
        if entry.stem not in names:
            for path in (folder / f"{entry.stem}.html", folder / f"{entry.stem}.pdf", entry):
                path.unlink(missing_ok=True)


def _print_if_changed(html: Path) -> None:
    pdf = html.with_suffix(".pdf")
    if not pdf.exists() or pdf.stat().st_mtime_ns < html.stat().st_mtime_ns:
        print(f"Wrote {handouts.write_pdf(html)}")
