"""Markdown as JupyterLab reads it, with each formula left as TeX in a ``<tex>`` element."""

import re
from html import escape

from bs4 import BeautifulSoup

from chapter17.publishing.handouts import omissions, pandoc
from chapter17.publishing.handouts.highlighting import highlighted

DIALECT = "commonmark+pipe_tables+strikeout+task_lists+autolink_bare_uris+smart"
# Like JupyterLab, find the formulas first, so that nothing in them is taken for Markdown.
FORMULA = re.compile(
    r"""
    (?P<fence>`+|~~~).*?(?P=fence) | <!--.*?-->   # code and comments stay
    | \\\\\( (?P<in_parentheses>.+?) \\\\\) | \\\\\[ (?P<in_brackets>.+?) \\\\\]
    | \\[$\\]   # and so do escapes
    | (?<![^\n]) \[\^ (?P<note>\w+) \]: | \[\^ (?P<note_mark>\w+) \]
    | \$\$ (?P<display>.+?) \$\$
    | (?P<environment> \\begin\{(?P<name>\w+\*?)\} .*? \\end\{(?P=name)\} )
    | \$ (?P<inline>(?: \\. | (?!\n\n)[^$\\] )+) \$(?!\d)   # "$5 & $6" is no formula
    | (?P<unclosed> \$(?: \$ | [^$\n]*\\[A-Za-z]{2} ) [^\n]* )
    """,
    re.DOTALL | re.VERBOSE,
)
# Browsers would break a line between a formula and its punctuation.
PUNCTUATED = re.compile(r'\(?<tex kind="inline">[^<]*</tex>(&rsquo;s|[.,;:?!)])*')


def block(text: str) -> str:
    """Wrap Markdown in an element, for `convert` to find in the finished page."""
    return f"<markdown>{escape(text)}</markdown>"


def heading(text: str) -> str:
    """Wrap a phrase, which will become an ``<h1>``."""
    return block(f"# {' '.join(text.split())}")


def convert(soup: BeautifulSoup) -> None:
    """Replace all wrapped Markdown with its HTML."""
    elements = soup.select("markdown")
    # Without the last line break, Pandoc leaves a table's last row out of the table.
    texts = [_with_formulas(element.text) + "\n" for element in elements]
    for element, html in zip(elements, pandoc.to_html(texts, DIALECT), strict=True):
        prose = BeautifulSoup(html, "html.parser")
        for code in prose.select("pre:has(> code)"):
            language = "".join(code.get_attribute_list("class")[:1])
            if language == "mermaid":
                code.insert_before(omissions.mark("the drawing of this Mermaid diagram"))
            code.replace_with(BeautifulSoup(highlighted(code.text, language), "html.parser"))
        element.replace_with(prose)


def _with_formulas(text: str) -> str:
    marked = FORMULA.sub(_protect, text).replace("</tex>'", "</tex>&rsquo;")
    return PUNCTUATED.sub(r'<span class="together">\g<0></span>', marked)


def _protect(match: re.Match[str]) -> str:
    if match.lastgroup in (None, "fence"):
        return match[0]
    if match.lastgroup == "note":  # a footnote stays where it was written
        return f"\n<sup>{match['note']}</sup>"
    if match.lastgroup == "note_mark":
        return f"<sup>{match['note_mark']}</sup>"
    tex = "".join(f"&#{ord(character)};" for character in match[match.lastgroup])
    kind = "inline" if match.lastgroup == "in_parentheses" else match.lastgroup
    return f'<tex kind="{kind}">{tex}</tex>'
