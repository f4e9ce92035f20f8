"""Rewrite the tables of docs/checked-numbers.md: ``python -m scripts.numbers_page``."""

from pathlib import Path

import nbformat

from chapter17.course import checks, registry
from chapter17.reading.files import write_atomically
from scripts import notebook_runs

PAGE = Path(__file__).parents[1] / "docs" / "checked-numbers.md"
MARK = "<!-- `make refresh` writes everything below this line. -->\n"
COLUMNS = ("Number", "Slides", "Exact", "rstanarm", "Other", "Ours", "Tolerance")


def stored_rows():
    """For each number, its value in the first stored notebook to check it, and that notebook."""
    found = {}
    for path in notebook_runs.find(".ipynb"):
        for row in checks.shown_in(nbformat.read(path, as_version=4)):
            found.setdefault((row.topic, row.name), (row.value, path.stem))
    return found


def line(cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def tables(stored):
    sections = []
    for key, topic in registry.topics(notebook_runs.NUMBERS).items():
        lines, notebooks = [line(COLUMNS), line(["---", *["--:"] * (len(COLUMNS) - 1)])], set()
        for name, number in topic.numbers.items():
            if (key, name) not in stored:
                raise LookupError(
                    f"No stored notebook checks {key}.{name}. Check it in one and run "
                    "`make refresh`, or take it out of notebooks/numbers."
                )
            ours, notebook = stored[key, name]
            notebooks.add(notebook)
            values = {source: getattr(number, source) for source in registry.SOURCES}
            values["data" if number.source == "claim" else number.source] = f"**{number.expected}**"
            lines.append(line([number.label, *values.values(), ours, number.format_tolerance()]))
        where = f"Topic `{key}`, in {', '.join(f'`{name}`' for name in sorted(notebooks))}."
        sections.append((min(notebooks), "\n".join([f"\n### {topic.title}\n", where, "", *lines])))
    return "\n".join(text for _, text in sorted(sections, key=lambda section: section[0])) + "\n"


def current_page():
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + tables(stored_rows())


if __name__ == "__main__":
    write_atomically(PAGE, current_page())
