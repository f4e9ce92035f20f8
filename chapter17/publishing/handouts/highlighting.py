"""Colouring code."""

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound


def highlighted(code: str, language: str) -> str:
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
