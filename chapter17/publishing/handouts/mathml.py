"""Render TeX as MathML, which browsers set with no script."""

import re

from bs4 import BeautifulSoup, Tag

from chapter17.publishing.handouts import pandoc, tex

HAT = "\N{MODIFIER LETTER CIRCUMFLEX ACCENT}"


def convert(formulas: list[tuple[str, bool]]) -> list[Tag | None]:
    """Turn a page's formulas into ``<math>``, or None where one cannot be read.

    Each comes with whether it is displayed.
    """
    rewritten = tex.for_pandoc([source for source, _ in formulas])
    sources = [
        f'<script type="math/tex{"; mode=display" if display else ""}">{source or "{}"}</script>'
        for source, (_, display) in zip(rewritten, formulas, strict=True)
    ]
    soups = [BeautifulSoup(html, "html.parser") for html in pandoc.to_html(sources, "html")]
    for soup in soups:
        for annotation in soup.select("annotation"):
            annotation.decompose()
        for semantics in soup.select("semantics"):
            semantics.unwrap()
        _mend(soup)
    return [soup.math for soup in soups]


def _mend(soup: BeautifulSoup) -> None:
    r"""Set ``&\sim``, ``\hat R`` and ``\log p`` as TeX does, where browsers would not."""
    for opening in soup.select(f'mtext:-soup-contains("{tex.COLOUR}")'):
        if opening.parent and opening.text.startswith(tex.COLOUR):
            opening.parent["mathcolor"] = opening.text.removeprefix(tex.COLOUR).replace("=", "#")
            opening.decompose()
    for sign in soup.select('[columnalign="right"] + [columnalign="left"] > mo:first-child'):
        sign["form"] = "infix"
    for accent in soup.select("mover > mi + mo[accent]"):
        accent["stretchy"] = "false"
        accent.string = accent.text.replace("\N{COMBINING CIRCUMFLEX ACCENT}", HAT)
    for applied in soup.find_all("mo", string="\N{FUNCTION APPLICATION}"):
        if str(applied.find_all_next(string=True, limit=2)[-1]) not in "([{":
            applied["rspace"] = "0.17em"


def split_at_gaps(math: Tag) -> list[Tag]:
    r"""Cut a displayed formula at each outer ``\quad``: browsers never break one themselves."""
    row = math.find("mrow", recursive=False)
    if row is None:
        return [math]
    pieces = [Tag(name="math", attrs=math.attrs)]
    for child in row.find_all(recursive=False):
        if child.name == "mspace" and re.match("[1-9]", str(child["width"])):
            pieces.append(Tag(name="math", attrs=math.attrs))
        else:
            pieces[-1].append(child)
    return pieces
