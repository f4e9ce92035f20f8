"""Assemble whole HTML files."""

from base64 import b64encode
from collections.abc import Collection
from functools import cache
from pathlib import Path

import jinja2
import vl_convert
from nbformat import NotebookNode

from chapter17.publishing.handouts import markdown, rendering, slides
from chapter17.publishing.handouts.course import Course
from chapter17.publishing.handouts.pages import Page
from chapter17.publishing.handouts.typesetting import typeset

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


def handout(notebook: NotebookNode, page: Page, course: Course, download: object = None) -> bytes:
    """Render an executed notebook, with links to the other pages of its course.

    The page offers `download`, which has the attributes of a `downloads.Download`.
    """
    pages = course.handouts
    title = f'<div data-cell="1">{markdown.heading(page.title)}</div>'
    body = typeset(title + rendering.render(notebook, page), page, course.pages)
    heading = body.select("h1")[0].extract()
    versions = [element.extract() for element in body.select(".versions")]
    place = [other.name for other in pages].index(page.name)
    return _fill(
        "handout.html",
        course=course,
        page=page,
        download=download,
        heading=heading,
        body=body,
        sections=body.select("h2"),
        versions=versions,
        previous=pages[place - 1] if place > 0 else None,
        next=pages[place + 1] if place + 1 < len(pages) else None,
        has_explorers=bool(body.select_one(".explorer")),
    )


def deck(notebook: NotebookNode, page: Page, course: Course) -> bytes:
    """Render an executed notebook as slides. Nothing of a skipped cell is in the file."""
    body = typeset(slides.render(notebook, page), page, course.pages)
    versions = [element.extract() for element in body.select(".versions")]
    byline = body.new_tag("p", attrs={"class": "byline"}, string=" · ".join(course.details))
    body.select(".sheet")[0].insert(0, byline)
    return _fill(
        "deck.html",
        course=course,
        page=page,
        heading=body.select_one(".sheet h1"),
        body=body,
        versions=versions,
        has_explorers=bool(body.select_one(".explorer")),
    )


def index(course: Course, failed: Collection[Page] = ()) -> bytes:
    """Render the list of a course's pages. It does not link to those that `failed` to be built."""
    entries = {}
    for page in course.pages:
        title, summary = markdown.heading(page.title), markdown.heading(page.summary)
        html = f'<div data-cell="1">{title}{summary}</div>'
        entries[page] = typeset(html, page, course.pages).select("h1")
    return _fill("index.html", course=course, entries=entries, failed=failed)


def _fill(template: str, **values: object) -> bytes:
    return TEMPLATES.get_template(template).render(values).encode()
