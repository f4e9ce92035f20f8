"""Deal a notebook's cells out to slides, by Jupyter's slideshow metadata."""

from dataclasses import dataclass, field

from nbformat import NotebookNode

from chapter17.publishing.handouts import rendering
from chapter17.publishing.handouts.pages import HandoutError, Page, slide_type, tags

TYPES = ("slide", "subslide", "fragment", "-", "notes", "skip")


@dataclass
class _Slide:
    """The HTML that each key press adds, and that of the presenter's notes."""

    steps: list[str] = field(default_factory=lambda: [""])
    notes: str = ""

    def html(self) -> str:
        steps = "".join(f'<div class="slide-step">{step}</div>' for step in self.steps)
        notes = f'<aside class="slide-notes">{self.notes}</aside>'
        return f'<section class="slide"><div class="sheet">{steps}</div>{notes}</section>'


def render(notebook: NotebookNode, page: Page) -> str:
    """Return a ``<section>`` for each slide."""
    for number, cell in enumerate(notebook.cells, 1):
        if slide_type(cell) not in TYPES:
            raise HandoutError(
                f"{page.path}, cell {number}: {slide_type(cell)!r} is no slide type. "
                f"Use {', '.join(TYPES)}."
            )
    slides, skipped = [_Slide()], ""
    for cell, html in rendering.each_cell(notebook, page):
        kind = slide_type(cell)
        is_check = kind == "-" and "checks" in tags(cell)
        if kind == "skip" or is_check or "remove-cell" in tags(cell):
            if cell.cell_type == "markdown":  # it may define TeX macros
                skipped += f'<div class="unseen">{html}</div>'
        elif kind == "notes":
            slides[-1].notes += html
        elif kind == "fragment":
            slides[-1].steps.append(html)
        elif kind != "-" and any(slides[-1].steps):
            slides.append(_Slide([html]))
        else:
            slides[-1].steps[-1] += html
    return skipped + "\n".join(slide.html() for slide in slides)
