"""Markdown as JupyterLab reads it, with each formula left as TeX in a ``<tex>`` element."""

import re

from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

# Like JupyterLab, find the formulas first, so that nothing in them is taken for Markdown.
FORMULA = re.compile(
    r"""
    (?P<fence>`+|~~~).*?(?P=fence) | <!--.*?--> | \\[$\\]   # code, comments and escapes stay
    | \$\$ (?P<display>.+?) \$\$
    | (?P<environment> \\begin\{(?P<name>\w+\*?)\} .*? \\end\{(?P=name)\} )
    | \$ (?P<inline>(?: \\. | (?!\n\n)[^$\\] )+) \$(?!\d)   # "$5 & $6" is no formula
    | (?P<unclosed> \$(?: \$ | [^$\n]*\\[A-Za-z]{2} ) [^\n]* )
    """,
    re.DOTALL | re.VERBOSE,
)
# Browsers would break a line between a formula and its punctuation.
PUNCTUATED = re.compile(r'\(?<tex kind="inline">[^<]*</tex>(&rsquo;s|[.,;:?!)])*')


def highlighted(code: str, language: str, *_: str) -> str:
    """Return code as a ``<pre>`` with one element a line, so that a long line can wrap."""
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    lines = highlight(code, lexer, HtmlFormatter(nowrap=True)).splitlines()
    return f"<pre><code>{''.join(map(_line, lines))}</code></pre>"


def _line(html: str) -> str:
    text = html.lstrip(" ")
    if not (indent := len(html) - len(text)):
        return f'<span class="line">{text}\n</span>'
    spaces = f'<span class="indent">{" " * indent}</span>'
    return f'<span class="line" style="--indent: {indent}ch">{spaces}{text}\n</span>'


_PARSER = MarkdownIt("commonmark", {"highlight": highlighted, "typographer": True})
_PARSER.enable(["table", "strikethrough", "smartquotes"])


def block(text: str) -> str:
    """Return paragraphs, lists and so on as HTML."""
    return _PARSER.render(_with_formulas(text))


def inline(text: str) -> str:
    """Return a phrase as HTML."""
    return _PARSER.renderInline(_with_formulas(text))


def _with_formulas(text: str) -> str:
    marked = FORMULA.sub(_protect, text).replace("</tex>'", "</tex>&rsquo;")
    return PUNCTUATED.sub(r'<span class="together">\g<0></span>', marked)


def _protect(match: re.Match[str]) -> str:
    if match.lastgroup in (None, "fence"):
        return match[0]
    tex = "".join(f"&#{ord(character)};" for character in match[match.lastgroup])
    return f'<tex kind="{match.lastgroup}">{tex}</tex>'
