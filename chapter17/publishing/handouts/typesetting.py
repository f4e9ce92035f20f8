"""Finish a page's HTML: Markdown, formulas, tables, links, pictures and headings."""

import mimetypes
import re
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import quote, unquote, urlsplit

from bs4 import BeautifulSoup, Tag

from chapter17.publishing.handouts import markdown, mathml, table_layout
from chapter17.publishing.handouts.pages import HandoutError, Page


def typeset(html: str, page: Page, pages: Sequence[Page]) -> BeautifulSoup:
    """Return `html`, which comes from the notebook of `page`, ready to be shown."""
    soup = BeautifulSoup(html, "html.parser")
    markdown.convert(soup)
    _set_math(soup, page)
    for style in soup.select(".output style"):
        style.decompose()
    for table in soup.select("table"):
        table_layout.tidy(table)
    for link in soup.select("a[href]"):
        _point_at_handout(link, pages)
    for image in soup.select('img:not([src^="data:"])'):
        _embed(image, page)
    _name_headings(soup)
    for cell in soup.select("[data-cell]"):
        cell.unwrap()
    return soup


def _error(element: Tag, page: Page, problem: str) -> HandoutError:
    return page.error(element.find_parents(attrs={"data-cell": True})[0]["data-cell"], problem)


def _set_math(soup: BeautifulSoup, page: Page) -> None:
    if tex := soup.select_one("tex[kind=unclosed]"):
        raise _error(tex, page, f"this formula is never closed: {tex.text}")
    formulas = soup.select("tex")
    rendered = mathml.convert([(tex.text, tex["kind"] != "inline") for tex in formulas])
    for tex, math in zip(formulas, rendered, strict=True):
        if math is None:
            raise _error(tex, page, f"this formula cannot be rendered: {tex.text.strip()}")
        if tex["kind"] != "inline":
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
    path = page.path.parent / source
    if not path.is_file():
        problem = f"the picture {source} is not a file beside the notebook, so it cannot go inside"
        raise _error(image, page, problem)
    kind, _ = mimetypes.guess_type(path)
    image["src"] = f"data:{kind};base64,{b64encode(path.read_bytes()).decode()}"


def _name_headings(soup: BeautifulSoup) -> None:
    """Name headings as JupyterLab does, so that one link to a section serves both."""
    taken = set()
    for heading in soup.select("h1, h2, h3, h4"):
        name = "-".join(heading.text.split())
        while name in taken:
            name += "-"
        taken.add(name)
        heading["id"] = name
