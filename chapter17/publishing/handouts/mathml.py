"""Render TeX as MathML, which browsers set with no script."""

import re

import pypandoc
from bs4 import BeautifulSoup, Tag

HAT = "\N{MODIFIER LETTER CIRCUMFLEX ACCENT}"


def convert(formulas: list[tuple[str, bool]]) -> list[Tag | None]:
    """Convert formulas in one run of pandoc.

    Parameters
    ----------
    formulas : list of (str, bool)
        Each formula's TeX, and whether it is displayed on a line of its own.

    Returns
    -------
    list
        A ``<math>`` element for each formula, or None for one that is not valid TeX.
    """
    if not formulas:
        return []
    source = "".join(
        f'<div><script type="math/tex{"; mode=display" * display}">{tex}</script></div>'
        for tex, display in formulas
    )
    html = pypandoc.convert_text(
        source, "html", "html", ["--mathml", "--quiet"], verify_format=False, sandbox=True
    )
    soup = BeautifulSoup(html, "html.parser")
    for annotation in soup.select("annotation"):
        annotation.decompose()
    for semantics in soup.select("semantics"):
        semantics.unwrap()
    _mend(soup)
    return [division.math for division in soup.select("div")]


def _mend(soup: BeautifulSoup) -> None:
    r"""Set ``&\sim``, ``\hat R`` and ``\log p`` as TeX does, where browsers would not."""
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
