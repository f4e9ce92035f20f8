"""Assemble and write whole HTML files."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
import vl_convert
from nbformat import NotebookNode

from chapter17.course.files import write_atomically
from chapter17.course.handouts import cells, markdown
from chapter17.course.handouts.pages import Page
from chapter17.course.handouts.typesetting import typeset

HERE = Path(__file__).parent
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["font"] = lambda name: b64encode((HERE / "fonts" / name).read_bytes()).decode()
TEMPLATES.globals["vega"] = cache(vl_convert.javascript_bundle)


def write_handout(notebook: NotebookNode, page: Page, pages: Sequence[Page], folder: Path) -> Path:
    """Write an executed notebook as ``folder/<name>.html``.

    Parameters
    ----------
    notebook : NotebookNode
        The notebook, with its outputs.
    page : Page
        Its description.
    pages : sequence of Page
        All handouts in `folder`, in reading order, for the links between them.
    folder : Path
        Where to write. An earlier handout is replaced only by a complete one.

    Returns
    -------
    Path
        The handout.

    Raises
    ------
    HandoutError
        If a cell holds an error, a formula that cannot be rendered or a missing picture.
    """
    title = f'<div data-cell="1"><h1>{markdown.inline(page.title)}</h1></div>'
    body = typeset(title + cells.render(notebook, page), page, pages)
    heading = body.select("h1")[0].extract()
    versions = [element.extract() for element in body.select(".versions")]
    place = [other.name for other in pages].index(page.name)
    return _write(
        folder / f"{page.name}.html",
        "handout.html",
        page=page,
        heading=heading,
        body=body,
        sections=body.select("h2"),
        versions=versions,
        previous=pages[place - 1] if place > 0 else None,
        next=pages[place + 1] if place + 1 < len(pages) else None,
        has_explorers=bool(body.select_one(".explorer")),
    )


def write_index(pages: Sequence[Page], folder: Path) -> Path:
    """Write ``folder/index.html``, which lists `pages` in order, and return its path."""
    entries = []
    for page in pages:
        title, summary = markdown.inline(page.title), markdown.inline(page.summary)
        html = f'<div data-cell="1"><p>{title}</p><p>{summary}</p></div>'
        entries.append((page, *typeset(html, page, pages).select("p")))
    return _write(folder / "index.html", "index.html", entries=entries)


def _write(path: Path, template: str, **values: object) -> Path:
    write_atomically(path, TEMPLATES.get_template(template).render(values))
    return path
