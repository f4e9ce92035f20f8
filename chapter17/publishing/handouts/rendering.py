"""A notebook's cells as HTML: prose, code, outputs, and figures joined to their captions."""

import ast
import json
import re
from base64 import b64encode
from contextlib import suppress
from html import escape
from itertools import groupby

from nbformat import NotebookNode

from chapter17.publishing.handouts import markdown
from chapter17.publishing.handouts.highlighting import highlighted
from chapter17.publishing.handouts.pages import OPENING, Page

CAPTION = re.compile(r"\s*(<a id=[^>]*></a>)?\*\*Figure (?P<number>[\w.]+?)\.\*\*")
ALT = re.compile(r"<!--\s*alt:(?P<text>.*?)-->", re.DOTALL)
EXPLORER = "application/vnd.vega.v5+json"
PICTURES = ("image/png", "image/jpeg", "image/svg+xml")
OBJECT_REPR = re.compile(r"(array)?[\[(]*<[\w.]+.*>|(Text|Output)\(", re.DOTALL)
FOLDED = '<details class="folded"><summary>Show the checks</summary>{}</details>'
NO_ALT = "A picture drawn by the code above, with no description."


def render(notebook: NotebookNode, page: Page) -> str:
    """Return each cell in a ``<div data-cell>`` that holds its number, for error messages."""
    cells = notebook.cells
    parts = []
    for number, cell in enumerate(cells, start=1):
        before, after = cells[max(number - 2, 0)], cells[min(number, len(cells) - 1)]
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                raise page.error(number, f"it raised {output.ename}: {output.evalue}")
        if cell.cell_type == "markdown" and not (_is_caption(cell) and _pictures(before)):
            html = _prose(cell, page)
        elif cell.cell_type != "code" or not cell.source.strip():
            continue
        elif after is cell and re.fullmatch(r"(\w+\.)*versions\(.*\)", cell.source.strip()):
            html = f'<div class="versions">{_outputs(cell)}</div>'
        else:
            html = _code(cell.source) + _outputs(cell)
            if pictures := _pictures(cell):
                html += _figure(pictures, after.source if _is_caption(after) else "", number + 1)
        is_check = "checks" in cell.metadata.get("tags", [])
        parts.append((is_check, f'<div data-cell="{number}">{html}</div>'))
    return "\n".join(
        (FOLDED if is_check else "{}").format("\n".join(html for _, html in run))
        for is_check, run in groupby(parts, key=lambda part: part[0])
    )


def _prose(cell: NotebookNode, page: Page) -> str:
    source = cell.source
    if (opening := OPENING.match(source)) and opening["title"].strip() == page.title:
        source = source[opening.end("title") :]  # the page's header shows the title
    for name, data in cell.get("attachments", {}).items():
        source = source.replace(f"attachment:{name}", _address(data))
    return markdown.block(source)


def _code(source: str) -> str:
    """Show code without its calls of `say`, whose sentences follow as prose anyway."""
    lines = source.split("\n")
    with suppress(SyntaxError):  # IPython's magics are not Python
        for statement in reversed(ast.parse(source).body):
            if statement.col_offset == 0 and ast.unparse(statement).startswith("say("):
                del lines[statement.lineno - 1 : statement.end_lineno]
    code = "\n".join(lines).strip()
    return f'<div class="code">{highlighted(code, "python")}</div>' if code else ""


def _is_caption(cell: NotebookNode) -> bool:
    return cell.cell_type == "markdown" and bool(CAPTION.match(cell.source))


def _is_picture(output: NotebookNode) -> bool:
    return any(kind in output.get("data", {}) for kind in PICTURES)


def _pictures(cell: NotebookNode) -> list[NotebookNode]:
    return [output.data for output in cell.get("outputs", []) if _is_picture(output)]


def _outputs(cell: NotebookNode) -> str:
    return "".join(_output(output) for output in cell.outputs if not _is_picture(output))


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if text := data.get("text/markdown") or data.get("text/latex"):
        return markdown.block(text)
    text = output.text if output.get("name") == "stdout" else data.get("text/plain", "")
    if not text.strip() or (data and OBJECT_REPR.match(text)):
        return ""
    return f'<pre class="output">{escape(text.rstrip())}</pre>'


def _address(data: NotebookNode) -> str:
    kind = next(kind for kind in PICTURES if kind in data)
    encoded = b64encode(data[kind].encode()).decode() if kind == "image/svg+xml" else data[kind]
    return f"data:{kind};base64,{''.join(encoded.split())}"


def _figure(pictures: list[NotebookNode], caption: str, caption_cell: int) -> str:
    described = ALT.search(caption)
    alt = escape(" ".join(described["text"].split()) if described else NO_ALT)
    html = ""
    for data in pictures:
        image = f'<img src="{_address(data)}" alt="{alt}">'
        if EXPLORER in data:
            # With every "<" escaped, no label can close the script element.
            chart = json.dumps(data[EXPLORER], sort_keys=True).replace("<", r"\u003c")
            script = f'<script type="application/json">{chart}</script>'
            image = f'<div class="explorer">{image}{script}</div>'
        html += image
    if not (numbered := CAPTION.match(caption)):
        return f"<figure>{html}</figure>"
    text = markdown.block(ALT.sub("", caption.replace(numbered[1] or "", "", 1)))
    return (
        f'<figure id="figure-{numbered["number"]}">{html}'
        f'<figcaption><div data-cell="{caption_cell}">{text}</div></figcaption></figure>'
    )
