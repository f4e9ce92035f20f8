"""A notebook's cells as HTML: prose, code, outputs, and figures joined to their captions."""

import ast
import json
import re
from contextlib import suppress
from html import escape
from itertools import groupby
from urllib.parse import unquote

from nbformat import NotebookNode

from chapter17.publishing.handouts import markdown, outputs
from chapter17.publishing.handouts.highlighting import highlighted
from chapter17.publishing.handouts.pages import OPENING, Page, slide_type, tags

CAPTION = re.compile(
    r"\s*(?:<a id=[^>]*></a>)?(?P<text>\*\*Figure (?P<number>[\w.]+?)\.\*\*.*)", re.S
)
ALT = re.compile(r"<!--\s*alt:(?P<text>.*?)-->", re.DOTALL)
NO_ALT = "A picture drawn by the code above, with no description."


def render(notebook: NotebookNode, page: Page) -> str:
    """Return the cells in order, with each run of checks folded together."""
    runs = groupby(each_cell(notebook, page), lambda shown: "checks" in tags(shown[0]))
    parts = []
    for are_checks, run in runs:
        html = "\n".join(html for _, html in run)
        parts.append(_folded(html, "the checks", "checked") if are_checks else html)
    return "\n".join(parts)


def each_cell(notebook: NotebookNode, page: Page) -> list[tuple[NotebookNode, str]]:
    """Pair each cell that is shown with a ``<div data-cell>`` that holds its number.

    A caption has no entry of its own: it is inside the figure of the cell before it.
    """
    kept = [
        (number, cell)
        for number, cell in enumerate(notebook.cells, 1)
        if cell.cell_type == "markdown" or "remove-cell" not in tags(cell)
    ]
    shown = []
    while kept:
        number, cell = kept.pop(0)
        if cell.cell_type == "markdown":
            html = _prose(cell, page)
        elif cell.cell_type == "raw":
            html = f'<pre class="output">{escape(cell.source)}</pre>'
        elif not kept and re.fullmatch(r"(\w+\.)*versions\(.*\)", cell.source.strip()):
            html = f'<div class="versions">{_results(cell, None)}</div>'
        else:
            has_picture = any(map(outputs.is_picture, _outputs(cell)))
            has_caption = has_picture and kept and _is_caption(kept[0][1], page)
            caption = kept.pop(0) if has_caption else None
            html = _code(cell) + _results(cell, caption)
        if "remove-cell" in tags(cell):
            html = f'<div class="unseen">{html}</div>'
        elif "hide-cell" in tags(cell):
            html = _folded(html, "this cell")
        shown.append((cell, f'<div data-cell="{number}">{html}</div>'))
    return shown


def _folded(html: str, what: str, kind: str = "") -> str:
    return f'<details class="folded {kind}"><summary>Show {what}</summary>{html}</details>'


def _prose(cell: NotebookNode, page: Page) -> str:
    source = cell.source
    opening = OPENING.match(source)
    if opening and opening["title"].strip() == page.title and not page.is_deck:
        source = source[opening.end("title") :]  # the page's header shows the title
    pasted = {
        unquote(name): outputs.address(data) for name, data in cell.get("attachments", {}).items()
    }
    return f'<div data-attachments="{escape(json.dumps(pasted))}">{markdown.block(source)}</div>'


def _code(cell: NotebookNode) -> str:
    """Show code without its calls of `say`, whose sentences follow as prose anyway."""
    lines = cell.source.split("\n")
    with suppress(SyntaxError):  # IPython's magics are not Python
        for statement in reversed(ast.parse(cell.source).body):
            if statement.col_offset == 0 and ast.unparse(statement).startswith("say("):
                del lines[statement.lineno - 1 : statement.end_lineno]
    if not (code := "\n".join(lines).strip()) or "remove-input" in tags(cell):
        return ""
    html = highlighted(code, "python")
    if "hide-input" in tags(cell):
        html = _folded(html, "the code")
    return f'<div class="code">{html}</div>'


def _is_caption(cell: NotebookNode, page: Page) -> bool:
    """A numbered caption or alt text alone, unless a deck has another place for the cell."""
    if cell.cell_type != "markdown" or "remove-cell" in tags(cell):
        return False
    if page.is_deck and slide_type(cell) != "-":
        return False
    return bool(CAPTION.match(cell.source)) or not ALT.sub("", cell.source).strip()


def _outputs(cell: NotebookNode) -> list[NotebookNode]:
    if "remove-output" in tags(cell):
        return []
    if any(map(outputs.is_picture, cell.outputs)):
        return [output for output in cell.outputs if not outputs.is_bare_object(output)]
    return cell.outputs


def _results(cell: NotebookNode, caption: tuple[int, NotebookNode] | None) -> str:
    """A cell's outputs in order. Those from its first picture on make one figure."""
    number, source = (caption[0], caption[1].source) if caption else (0, "")
    described = ALT.search(source)
    alt = " ".join(described["text"].split()) if described else NO_ALT
    shown = _outputs(cell)
    first = next((k for k, output in enumerate(shown) if outputs.is_picture(output)), len(shown))
    html, figure = (
        "".join(outputs.render(output, alt) for output in part)
        for part in (shown[:first], shown[first:])
    )
    if numbered := CAPTION.match(source):
        text = markdown.block(ALT.sub("", numbered["text"]))
        figure += f'<figcaption><div data-cell="{number}">{text}</div></figcaption>'
        html += f'<figure id="figure-{numbered["number"]}">{figure}</figure>'
    elif figure:
        html += f"<figure>{figure}</figure>"
    return _folded(html, "the output") if html and "hide-output" in tags(cell) else html
