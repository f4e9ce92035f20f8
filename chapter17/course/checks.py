"""Hold a run's numbers to the registry, and show the reader the result."""

import re
from collections.abc import Iterator, Mapping
from html import escape, unescape
from typing import Any, NamedTuple, SupportsFloat

from chapter17.course import content, output, registry
from chapter17.engine.progress import is_attended

_COLUMNS = ("Number", "Expected", "From", "This run", "Tolerance", "Verdict")
_ROW = re.compile(r'<tr data-number="([^"]+)\.([^".]+)">(.*?)</tr>')
_CELL = re.compile(r"<td>(.*?)</td>")
_CALM = (
    "This run differs from the lecture, as it should after a change of prior, model or data. "
    "Nothing has stopped."
)
_ADVICE = (
    "The likely cause is an edit to a prior, a model or the data. If you meant it, put the new "
    "values in notebooks/numbers, or take these numbers out of the call of check. Or else undo it."
)


class CheckError(AssertionError):
    """A run did not give a number that the course promises."""


class Shown(NamedTuple):
    """One row of a panel that a notebook has stored."""

    topic: str
    name: str
    expected: str
    value: str


def check(topic: str, /, **values: SupportsFloat) -> None:
    """Show a panel of expected value, this run, tolerance and verdict.

    While somebody is at the notebook, as in JupyterLab, a miss is only shown.

    Parameters
    ----------
    topic : str
        A table in one of the files ``notebooks/numbers/*.toml``.
    **values : float
        This run's values, under their names in that table.

    Raises
    ------
    CheckError
        After showing the panel, if a value misses and nobody is there: under ``make``, nbval or a
        script. It names each such number, what was expected and what came.

    Examples
    --------
    >>> from pathlib import Path
    >>> Path("numbers").mkdir()
    >>> entry = 'running.rows = { label = "Races", data = "185" }'
    >>> _ = Path("numbers/mine.toml").write_text(entry)
    >>> check("running", rows=len(ch.load("running")))
    Number | Expected | From | This run | Tolerance | Verdict
    Races | 185 | data | 185 | none | ✓ pass
    """
    found = _look_up(topic, registry.topics(content.find("numbers")), "topic")
    if not values:
        raise ValueError(f"Give at least one number to check: {', '.join(found.numbers)}.")
    attended = is_attended()
    missed = "≠ differs" if attended else "✗ FAIL"
    rows, failures = {}, []
    for name, given in values.items():
        number, value = _look_up(name, found.numbers, f"number of {topic!r}"), float(given)
        came, passed = number.format(value), number.accepts(value)
        tolerance, verdict = number.format_tolerance(), "✓ pass" if passed else missed
        key = f"{topic}.{name}"
        rows[key] = (number.label, number.expected, number.source, came, tolerance, verdict)
        if not passed:
            expected = f"{number.expected} {tolerance}" if number.tolerance else number.expected
            failures.append(
                f"{number.label} [{key}]: expected {expected} ({number.source}), got {came}."
            )
    text = "\n".join(" | ".join(row) for row in (_COLUMNS, *rows.values()))
    html = _panel(found.title, rows)
    if failures and attended:
        html, text = f"{html}\n<p>{_CALM}</p>", f"{text}\n{_CALM}"
    output.show({"text/html": html, "text/plain": text})
    if failures and not attended:
        raise CheckError(
            "\n".join([f"{found.title}: this run does not match.", *failures, _ADVICE])
        )


def shown_in(notebook: Mapping[str, Any]) -> Iterator[Shown]:
    """Read back the rows of every panel in an executed notebook."""
    for cell in notebook["cells"]:
        for stored in cell.get("outputs", []):
            for topic, name, row in _ROW.findall(stored.get("data", {}).get("text/html", "")):
                cells = dict(zip(_COLUMNS, _CELL.findall(row), strict=True))
                yield Shown(unescape(topic), unescape(name), cells["Expected"], cells["This run"])


def _look_up[T](name: str, known: Mapping[str, T], kind: str) -> T:
    if name not in known:
        raise ValueError(
            f"{name!r} is no {kind} in notebooks/numbers. Choose from {', '.join(known)}."
        )
    return known[name]


def _panel(title: str, rows: Mapping[str, tuple[str, ...]]) -> str:
    head = "".join(f'<th scope="col">{name}</th>' for name in _COLUMNS)
    cells = {key: "".join(f"<td>{escape(text)}</td>" for text in row) for key, row in rows.items()}
    body = "\n".join(f'<tr data-number="{escape(key)}">{cells[key]}</tr>' for key in rows)
    return (
        f'<table class="checks"><caption>Checked: {escape(title)}</caption>\n'
        f"<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody></table>"
    )
