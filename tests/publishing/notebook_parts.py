"""Small executed notebooks, made without a kernel, for the tests of handouts and explorers."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from nbformat import v4
from PIL import Image

from chapter17.publishing import handouts
from chapter17.reading.files import write_atomically

prose = v4.new_markdown_cell
# A script for any browser: each explorer's controls, its readout, and the shapes that it draws.
EXPLORER_STATES = """[...document.querySelectorAll(".explorer")].map(explorer => [
  [...explorer.querySelectorAll("input, select")].map(control => control.value),
  explorer.querySelector("[role=status]").textContent,
  [...explorer.querySelectorAll(".role-mark > *")].map(
    shape => ["d", "transform", "x2", "y2"].map(name => shape.getAttribute(name)).join()
  ),
])"""


def code(source, *bundles):
    """A code cell with one displayed output for each MIME bundle."""
    outputs = [b if "output_type" in b else v4.new_output("display_data", b) for b in bundles]
    return v4.new_code_cell(source, outputs=outputs, execution_count=1)


def png():
    file = BytesIO()
    Image.new("RGB", (900, 300), "steelblue").save(file, "png")
    return file.getvalue()


def picture():
    return {"image/png": b64encode(png()).decode(), "text/plain": "<Figure size 900x300>"}


def texts(soup, selector):
    return [" ".join(element.text.split()) for element in soup.select(selector)]


def write(folder, *cells, name="01_sample", others=()):
    """Write the cells, under a title, as a handout or deck with its index; return its path."""
    notebook = v4.new_notebook(cells=[prose("# A sample\n\nIts opening."), *cells])
    page = handouts.Page.read(Path(folder, f"{name}.ipynb"), notebook)
    course = handouts.Course(sorted([page, *others], key=lambda each: each.name))
    write_atomically(folder / "index.html", handouts.index(course))
    render = handouts.deck if page.is_deck else handouts.handout
    write_atomically(folder / f"{name}.html", render(notebook, page, course))
    return folder / f"{name}.html"
