"""What a page cannot show. A mark stands in its place, and the build reads the marks back."""

import re
from html import escape, unescape

from bs4 import BeautifulSoup, Tag


def mark(what: str) -> Tag:
    """Return the element that stands for `what`, such as "an output of type image/tiff"."""
    element = Tag(name="span", attrs={"class": "left-out"})
    element.string = f"Left out: {what}"
    return element


def locate(soup: BeautifulSoup) -> None:
    """Give each mark its message, which begins with the number of its cell."""
    for element in soup.select(".left-out"):
        cell = element.find_parents(attrs={"data-cell": True})[0]["data-cell"]
        # Escaped here too, or a quotation mark would change how the attribute is quoted.
        element["data-left-out"] = escape(f"cell {cell}. {' '.join(element.text.split())}")


def left_out(html: str) -> list[str]:
    """List the messages of a finished page."""
    found = re.findall(r'<span class="left-out" data-left-out="([^"]*)"', html)
    return [unescape(unescape(message)) for message in found]
