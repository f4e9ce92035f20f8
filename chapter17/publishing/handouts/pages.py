"""What the index and the other handouts need to know about a notebook."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nbformat import NotebookNode

OPENING = re.compile(r"\s*# +(?P<title>.+)\s*(?P<summary>(?:[^#\s].*\n?)*)")


def tags(cell: NotebookNode) -> set[str]:
    """A cell's tags, with JupyterLab's own collapsing as ``hide-input`` and ``hide-output``."""
    found = {tag.replace("_", "-") for tag in cell.metadata.get("tags", [])}
    collapsed = cell.metadata.get("jupyter", {})
    if "checks" not in found:  # those are folded as a whole
        names = {"source_hidden": "hide-input", "outputs_hidden": "hide-output"}
        found |= {tag for key, tag in names.items() if collapsed.get(key)}
    return found


def slide_type(cell: NotebookNode) -> str:
    """A cell's part in a slideshow. "-" continues the cell before, and is the default."""
    return cell.metadata.get("slideshow", {}).get("slide_type") or "-"


class HandoutError(ValueError):
    """A handout cannot be made; the message says where and why."""


@dataclass(frozen=True)
class Page:
    """A notebook's file, with its title and opening paragraph as Markdown.

    A notebook that is marked up as a slideshow becomes a deck, in place of a handout.
    """

    path: Path
    title: str
    summary: str
    is_deck: bool = False

    @classmethod
    def read(cls, path: Path, notebook: NotebookNode) -> Self:
        """Describe a notebook. Without a ``# Title``, the file's name is the title."""
        is_deck = any(slide_type(c) in ("slide", "subslide", "fragment") for c in notebook.cells)
        unseen = ("skip", "notes") if is_deck else ()
        prose = (
            cell.source
            for cell in notebook.cells
            if cell.cell_type == "markdown" and "remove-cell" not in tags(cell)
            if slide_type(cell) not in unseen
        )
        if opening := OPENING.match(next(prose, "")):
            return cls(path, opening["title"].strip(), opening["summary"].strip(), is_deck)
        return cls(path, path.stem.replace("_", " "), "", is_deck)

    @property
    def name(self) -> str:
        """The file's name without its suffix, which the handout shares."""
        return self.path.stem

    @property
    def number(self) -> str:
        """The number that the name starts with, without leading zeros; empty if there is none."""
        digits = re.match(r"0*(\d+)", self.name)
        return digits[1] if digits else ""
