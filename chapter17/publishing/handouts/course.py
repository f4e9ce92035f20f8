"""What all pages of a course share: its name, its parts and its own style sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Self

from chapter17.course.content import read_toml
from chapter17.publishing.handouts.pages import HandoutError, Page

SETTINGS, STYLE_SHEET = "course.toml", "course.css"
_KEYS = ("title", "code", "instructor", "term", "parts")


@dataclass(frozen=True)
class Course:
    """The pages in reading order, and what the instructor has set beside the notebooks.

    `parts` gives each heading of the index the start of the name of its first notebook.
    """

    pages: Sequence[Page]
    title: str = "Normal hierarchical models with predictors"
    code: str = ""
    instructor: str = ""
    term: str = ""
    parts: Mapping[str, str] = field(default_factory=dict)
    style: str = ""

    @classmethod
    def read(cls, notebooks: Path, pages: Sequence[Page]) -> Self:
        """Read the settings and the style sheet in a folder of notebooks. Either may be missing."""
        file, sheet = notebooks / SETTINGS, notebooks / STYLE_SHEET
        settings = read_toml(file) if file.exists() else {}
        if unknown := [key for key in settings if key not in _KEYS]:
            raise HandoutError(f"{file}: {unknown[0]!r} is no key. Use {', '.join(_KEYS)}.")
        parts = settings.pop("parts", {})
        if not isinstance(parts, dict):
            raise HandoutError(f'{file}: write each part as parts."Its heading" = "01".')
        for key, value in (settings | parts).items():
            if not isinstance(value, str):
                raise HandoutError(f"{file}: write the value of {key!r} as text in quotes.")
        style = sheet.read_text(encoding="utf-8-sig") if sheet.exists() else ""
        return cls(pages, **settings, parts=parts, style=style)

    @property
    def details(self) -> list[str]:
        """Those of the code, the instructor and the term that are set."""
        return [detail for detail in (self.code, self.instructor, self.term) if detail]

    @property
    def handouts(self) -> list[Page]:
        """The pages that are read one after another."""
        return [page for page in self.pages if not page.is_deck]

    @property
    def decks(self) -> list[Page]:
        """The pages that are projected."""
        return [page for page in self.pages if page.is_deck]

    def by_part(self) -> list[tuple[str, list[Page]]]:
        """Each heading with its handouts. Those before the first part have an empty one."""

        def heading(page: Page) -> str:
            begun = [(start, name) for name, start in self.parts.items() if start <= page.name]
            return max(begun, default=("", ""))[1]

        return [(name, list(pages)) for name, pages in groupby(self.handouts, heading)]
