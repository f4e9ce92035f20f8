"""Tidy the tables of pandas and of Markdown."""

import re

from bs4 import Tag

NUMBER = re.compile(r"[-+\N{MINUS SIGN}±]? ?(\d[\d,]*)?\.?\d+(e[-+]?\d+)?%?|-?inf|NaN|\.\.\.|")


def tidy(table: Tag) -> None:
    """Give a table one header row, numbers set to the right, and a box to scroll in."""
    table.attrs.pop("border", None)
    for row in table.select("tr"):
        row.attrs.pop("style", None)
    head = [row.select("th, td") for row in table.select("thead tr")]
    body = [row.select("th, td") for row in table.select("tbody tr")]
    if len(head) == 2 and len(head[0]) == len(head[1]):
        _merge_header(*head)
    for cell in table.select("th"):
        if not cell.text.strip():
            cell.name = "td"
    # Cells that span rows or columns are missing from the left, so count from the right.
    for column in zip(*(reversed(row) for row in body + head[:1]), strict=False):
        values = column[: len(body)]
        if all(cell.name == "td" and NUMBER.fullmatch(cell.text.strip()) for cell in values):
            for cell in column:
                cell["class"] = " ".join([*cell.get_attribute_list("class"), "number"])
    for cell in table.select("td"):
        if cell.text.startswith("-") and NUMBER.fullmatch(cell.text):
            cell.string = "\N{MINUS SIGN}" + cell.text[1:]
    table.wrap(Tag(name="div", attrs={"class": "table"}))


def _merge_header(columns: list[Tag], index_names: list[Tag]) -> None:
    """pandas puts the names of the index in a second, otherwise empty, header row."""
    named = [pair for pair in zip(columns, index_names, strict=True) if pair[1].text.strip()]
    if any(column.text.strip() for column, _ in named):
        return
    for column, name in named:
        column.string = name.text
    index_names[0].find_parents("tr")[0].decompose()
