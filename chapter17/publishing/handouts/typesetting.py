"""Finish a page's HTML: Markdown, formulas, tables, links, pictures and headings."""

import json
import mimetypes
import os
import re
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import quote, unquote, urlsplit

from bs4 import BeautifulSoup, Tag

from chapter17.publishing.handouts import markdown, mathml, omissions, table_layout
from chapter17.publishing.handouts.pages import Page

# What needs a script or another file. The page allows neither to a cell.
LIVE = """script:not([type="application/json"]), iframe, object, embed,
    :is(video, audio):not([src^="data:"], :has(source[src^="data:"]))"""


def typeset(html: str, page: Page, pages: Sequence[Page]) -> BeautifulSoup:
    """Return `html`, which comes from the notebook of `page`, ready to be shown."""
    soup = BeautifulSoup(html, "html.parser")
    markdown.convert(soup)
    _set_math(soup)
    for unseen in soup.select(".unseen"):  # it was there for the TeX macros that it may define
        unseen.decompose()
    for style in soup.select(".output style[scoped]"):  # pandas' own layout of a table
        style.decompose()
    for element in soup.select(LIVE):
        element.replace_with(omissions.mark(f"the element <{element.name}>"))
    for table in soup.select("table"):
        table_layout.tidy(table)
    for link in soup.select("a[href]"):
        _point_at_handout(link, pages)
    for image in soup.select('img:not([src^="data:"])'):
        _embed(image, page)
    _name_headings(soup)
    omissions.locate(soup)
    for cell in soup.select("[data-cell], [data-attachments]"):
        cell.unwrap()
    return soup


def _set_math(soup: BeautifulSoup) -> None:
    formulas = soup.select("tex")
    rendered = mathml.convert([(tex.text, tex["kind"] != "inline") for tex in formulas])
    for tex, math in zip(formulas, rendered, strict=True):
        if math is None or tex["kind"] == "unclosed":
            problem = "is never closed" if tex["kind"] == "unclosed" else "cannot be read"
            math = omissions.mark(f"a formula that {problem}, {tex.text.strip()}")
        elif tex["kind"] != "inline":
            equation = Tag(name="span", attrs={"class": "equation"})
            equation.extend(mathml.split_at_gaps(math))
            math = equation
        tex.replace_with(math)


def _point_at_handout(link: Tag, pages: Sequence[Page]) -> None:
    target = urlsplit(str(link["href"]))
    if target.scheme or not target.path:
        return
    name = re.sub(r".*/|\.(ipynb|py)$", "", unquote(target.path))
    if any(name == page.name for page in pages):
        link["href"] = target._replace(path=f"{quote(name)}.html").geturl()
    else:
        link.unwrap()  # no other file travels with the handouts


def _embed(image: Tag, page: Page) -> None:
    source = unquote(str(image.get("src", "")))
    cell = image.find_parent(attrs={"data-attachments": True})
    pasted = json.loads(str(cell["data-attachments"])) if cell else {}
    path = page.path.parent / source
    if source.removeprefix("attachment:") in pasted:
        image["src"] = pasted[source.removeprefix("attachment:")]
    elif os.path.isfile(path):
        kind, _ = mimetypes.guess_type(path)
        image["src"] = f"data:{kind};base64,{b64encode(path.read_bytes()).decode()}"
    else:
        image.replace_with(omissions.mark(f"the picture {source}, which is no local file"))


def _name_headings(soup: BeautifulSoup) -> None:
    """Name headings as JupyterLab does, so that one link to a section serves both."""
    taken = set()
    for heading in soup.select("h1, h2, h3, h4"):
        name = "-".join(heading.text.split())
        while name in taken:
            name += "-"
        taken.add(name)
        heading["id"] = name
