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


def highlighted(code: str, language: str, *_: str) -> str:
    """Return code as a ``<pre>`` with one element a line, so that a long line can wrap."""
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    lines = highlight(code, lexer, HtmlFormatter(nowrap=True)).splitlines()
    body = "".join(f'<span class="line">{line}\n</span>' for line in lines)
    return f"<pre><code>{body}</code></pre>"


_PARSER = MarkdownIt("commonmark", {"highlight": highlighted, "typographer": True})
_PARSER.enable(["table", "strikethrough", "smartquotes"])


def block(text: str) -> str:
    """Return paragraphs, lists and so on as HTML."""
    return _PARSER.render(FORMULA.sub(_protect, text))


def inline(text: str) -> str:
    """Return a phrase as HTML."""
    return _PARSER.renderInline(FORMULA.sub(_protect, text))


def _protect(match: re.Match[str]) -> str:
    if match.lastgroup in (None, "fence"):
        return match[0]
    tex = "".join(f"&#{ord(character)};" for character in match[match.lastgroup])
    return f'<tex kind="{match.lastgroup}">{tex}</tex>'
