"""From a course folder to its handouts, redoing only what changed."""

import sys
from functools import partial
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from chapter17.publishing import downloads, handouts, inputs, kernels, pairs
from chapter17.publishing.fingerprints import code_cells, digest, files_under, of_file
from chapter17.publishing.output_folder import OutputFolder


def build(
    course: Path,
    solutions: bool = False,
    force: bool = False,
    pdf: bool = False,
    code: bool = True,
) -> None:
    """Run a course's notebooks and write a handout or a deck for each, and an index.

    The notebooks themselves are only read. One that fails keeps its last handout, if it has one.
    With `pdf` they are also printed, with or without their `code`.
    """
    if not (pdf or code):
        raise ValueError("--no-code goes with --pdf. On screen, each page has its own switch.")
    folder = OutputFolder(course / ("solution-handouts" if solutions else "handouts"))
    notebooks = {pair.ipynb: pair.read() for pair in pairs.find(course, solutions)}
    _check_names(course, list(notebooks), solutions)
    pages = {path: handouts.Page.read(path, notebook) for path, notebook in notebooks.items()}
    contents = handouts.Course.read(course / "notebooks", list(pages.values()))
    runs = inputs.of_runs(course, notebooks)
    renderer = [of_file(file) for file in files_under(Path(handouts.__file__).parent)]
    titles = [(page.name, page.title, page.is_deck) for page in contents.pages]
    layout = digest(renderer, titles, vars(contents) | {"pages": None})
    needed = {"index.html", *(f"{path.stem}.{kind}" for path in pages for kind in ("html", "pdf"))}
    failures: list[str] = []

    def publish(path: Path) -> None:
        notebook, last_run = notebooks[path], folder.recall(path.stem)
        for cell, outputs in zip(code_cells(notebook), last_run["outputs"], strict=True):
            cell.outputs = nbformat.from_dict(outputs)
        page, name = pages[path], f"{path.stem}.html"
        # A deck's notebook would give away the cells that it skips.
        is_private = page.is_deck or path.parent.name == "solutions"
        download = None if is_private else downloads.pack(path, notebook)
        packed = download and download.content.hex()
        if download and download.own_data:
            folder.update(download.name, digest(packed), partial(bytes, download.content))
            needed.add(download.name)
        if page.is_deck:
            render = partial(handouts.deck, notebook, page, contents)
        else:
            render = partial(handouts.handout, notebook, page, contents, download)
        try:
            folder.update(name, digest(layout, inputs.of_page(path, notebook), packed), render)
        except handouts.HandoutError as error:
            failures.append(str(error))
            return
        for message in handouts.left_out((folder.path / name).read_text(encoding="utf-8")):
            print(f"{path}, {message}", file=sys.stderr)

    def finish(path: Path, executed: NotebookNode) -> None:
        outputs = [cell.outputs for cell in code_cells(executed)]
        folder.remember(path.stem, {"run": runs[path], "outputs": outputs})
        publish(path)  # while the other notebooks still run

    to_run = {}
    for path, notebook in notebooks.items():
        if force or folder.recall(path.stem).get("run") != runs[path]:
            to_run[path] = notebook
        else:
            publish(path)
    failures.extend(kernels.execute_all(to_run, finish))

    failed = [page for page in contents.pages if not (folder.path / f"{page.name}.html").exists()]
    listed = [(page.summary, page in failed) for page in contents.pages]
    folder.update("index.html", digest(layout, listed), partial(handouts.index, contents, failed))
    index = folder.path / "index.html"
    if failures:
        raise ValueError("\n\n".join([*failures, f"For the rest, open {index}"]))

    folder.remove_all_but(needed)
    if pdf:
        for page in contents.pages:
            html = folder.path / f"{page.name}.html"
            printing = partial(handouts.print_to_pdf, html, code)
            folder.update(f"{page.name}.pdf", digest(of_file(html), code), printing)
    print(f"The handouts are up to date. Open {index}")


def _check_names(course: Path, paths: list[Path], solutions: bool) -> None:
    if solutions and all(path.parent.name != "solutions" for path in paths):
        raise ValueError(f"{course} has no solutions. Run: chapter17 copy --solutions {course}")
    taken = {"index"}
    for path in paths:
        if path.stem.lower() in taken:
            raise ValueError(f"Rename {path}: another page is called {path.stem}.html.")
        taken.add(path.stem.lower())
