"""A cell's outputs as HTML, each in the richest form that works with no kernel and no network."""

import json
import re
from base64 import b64encode
from html import escape
from io import StringIO

from nbformat import NotebookNode
from rich.console import Console
from rich.text import Text

from chapter17 import explorers
from chapter17.publishing.handouts import markdown, omissions

PICTURES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp")
OBJECT_REPR = re.compile(r"(array)?[\[(]*<[\w.]+.*>|Text\(", re.DOTALL)
# A page must not tell its readers where the author keeps things.
WARNING_SOURCE = re.compile(r"^\S.*:\d+: (?=\w*Warning: )", re.MULTILINE)


def is_picture(output: NotebookNode) -> bool:
    """Tell whether an output has a picture among its forms."""
    return any(kind in output.get("data", {}) for kind in PICTURES)


def is_bare_object(output: NotebookNode) -> bool:
    """Tell whether an output is only a repr such as ``<Axes ...>``, which plotting calls leave."""
    data = output.get("data", {})
    return list(data) == ["text/plain"] and bool(OBJECT_REPR.match(data["text/plain"]))


def render(output: NotebookNode, alt: str) -> str:
    """Return one output. `alt` describes it if it is a picture."""
    if output.output_type == "stream":
        return _console(WARNING_SOURCE.sub("", output.text), output.name)
    if output.output_type == "error":
        return _console("\n".join(output.traceback) or f"{output.ename}: {output.evalue}", "stderr")
    data = output.data
    if "text/html" in data and not (is_picture(output) and "<script" in data["text/html"]):
        return f'<div class="output">{data["text/html"]}</div>'
    if is_picture(output):
        return _picture(output, alt)
    if text := data.get("text/markdown") or data.get("text/latex"):
        return markdown.block(text)
    if "application/json" in data:
        return _console(json.dumps(data["application/json"], indent=2, ensure_ascii=False))
    if others := [kind for kind in data if kind != "text/plain"]:
        return f"<p>{omissions.mark(f'an output of type {others[0]}')}</p>"
    return _console(data.get("text/plain", ""))


def address(data: NotebookNode) -> str:
    """Give a picture, from an output or an attachment, as a data URL."""
    kind = next(kind for kind in (*PICTURES, *data) if kind in data)
    is_text = data[kind].lstrip().startswith("<")  # SVG is text in outputs, but not when pasted
    encoded = b64encode(data[kind].encode()).decode() if is_text else "".join(data[kind].split())
    return f"data:{kind};base64,{encoded}"


def _picture(output: NotebookNode, alt: str) -> str:
    sizes = [output.metadata.get(kind, {}) for kind in PICTURES] + [output.metadata]
    widths = [escape(str(size["width"])) for size in sizes if "width" in size]  # 300 or "50%"
    width = f' width="{widths[0]}"' if widths else ""
    image = f'<img src="{address(output.data)}" alt="{escape(alt)}"{width}>'
    if explorers.MIME_TYPE not in output.data:
        return f'<div class="picture">{image}</div>'
    # With every "<" escaped, no label can close the script element.
    chart = json.dumps(output.data[explorers.MIME_TYPE], sort_keys=True).replace("<", r"\u003c")
    return f'<div class="explorer">{image}<script type="application/json">{chart}</script></div>'


def _console(text: str, stream: str = "stdout") -> str:
    """Printed text, with its colours, and with only the last state of a line that was redrawn."""
    if not text.strip():
        return ""
    console = Console(file=StringIO(), record=True, soft_wrap=True)
    console.print(Text.from_ansi(text.replace("\r\n", "\n").rstrip()), end="")
    html = console.export_html(inline_styles=True, code_format="{code}")
    return f'<pre class="output {stream}">\n{html}</pre>'
