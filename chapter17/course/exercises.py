"""Mark a student's numbers against the key, without giving the key away."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from IPython.display import HTML

from chapter17.course import content, keys

NOT_ONE_NUMBER = "Give one number. If you hold draws or a table, summarise or select first."
RIGHT, WRONG, BLANK = "right", "not yet", "blank"


@dataclass(frozen=True)
class Mark:
    """The verdict on one answer, with the answer as it is shown and a hint."""

    verdict: str
    shown: str = ""
    hint: str = ""


def mark(answer: Any, expected: keys.Answer) -> Mark:
    """Judge one answer by its entry in the key."""
    if answer is None or answer is ...:
        return Mark(BLANK)
    try:
        value = float(np.asarray(answer).item())
    except (TypeError, ValueError):
        return Mark(WRONG, type(answer).__name__, NOT_ONE_NUMBER)
    shown, miss = f"{value:,.5g}", abs(value - expected.value)
    if expected.accepts(value):
        return Mark(RIGHT, shown)
    for mistake in sorted(expected.mistakes, key=lambda mistake: abs(value - mistake.value)):
        # A variance or a percentage is on a larger scale, and so is its Monte Carlo error.
        reach = max(expected.tolerance, 0.04 * abs(mistake.value))
        if abs(value - mistake.value) <= min(reach, miss):
            return Mark(WRONG, shown, mistake.hint)
    is_close = miss <= 3 * expected.tolerance
    return Mark(WRONG, shown, f"Close. {expected.hint}" if is_close else expected.hint)


class SelfCheck:
    """Checks answers to the exercises, and remembers which are right.

    Parameters
    ----------
    *names : str
        The files in the course's ``notebooks/answers`` that hold this notebook's keys, without
        ``.toml``. The default is ``"chapter"``. They are read at each check, so an edit needs no
        new kernel.

    Attributes
    ----------
    strict : bool
        Raise an AssertionError for a blank or wrong answer. The solutions set this.

    Examples
    --------
    >>> import contextlib
    >>> from chapter17.reading.datasets import bundled
    >>> with contextlib.chdir(bundled("notebooks")):  # as in a notebook
    ...     self_check = SelfCheck()
    >>> "This is a variance" in self_check(5, between=1397).data
    True
    """

    def __init__(self, *names: str) -> None:
        self.strict = False
        self._folder, self._names = content.find("answers"), names or (keys.DEFAULT,)
        self._solved: set[str] = set()
        self._key()  # a fault in a file shows here, before any exercise

    def _key(self) -> dict[str, dict[str, keys.Answer]]:
        return keys.read(self._folder, self._names)

    def __call__(self, exercise: int | str, **answers: Any) -> HTML:
        """Show a verdict for each answer to one exercise, and a hint for each wrong one.

        Parameters
        ----------
        exercise : int or str
            The exercise's number, or a label such as ``"3b"``.
        **answers : float
            The answers, under the names that the exercise asks for. ``...`` is a blank.

        Returns
        -------
        IPython.display.HTML
            A panel that never shows the expected values.
        """
        number, exercises = str(exercise), self._key()
        if number not in exercises:
            raise ValueError(
                f"There is no exercise {number} in {list(self._names)}, only {list(exercises)}. "
                "If another file in notebooks/answers has it, add its name to SelfCheck(...)."
            )
        key = exercises[number]
        if set(answers) - set(key):
            raise ValueError(f"Exercise {exercise} asks for {list(key)}, not {list(answers)}.")
        marks = {name: mark(answers.get(name), key[name]) for name in key}
        faults = [
            f"{name} should be {key[name].value} ± {key[name].tolerance}, "
            f"but is {result.shown or BLANK}. {result.hint}"
            for name, result in marks.items()
            if result.verdict != RIGHT
        ]
        self._solved = self._solved - {number} if faults else self._solved | {number}
        if faults and self.strict:
            raise AssertionError(f"Exercise {exercise}: {' '.join(faults)}")
        if all(result.verdict == BLANK for result in marks.values()):
            return HTML(f"<p><em>Exercise {escape(number)} is not answered yet.</em></p>")
        return _panel(marks)

    def progress(self) -> HTML:
        """Say how many exercises are solved, and which are open.

        Returns
        -------
        IPython.display.HTML
            One sentence. The last check of each exercise counts.
        """
        numbers = list(self._key())
        left = [number for number in numbers if number not in self._solved]
        if left and self.strict:
            raise AssertionError(f"These exercises have no right answer: {', '.join(left)}.")
        still_open = f" Still open: {escape(', '.join(left))}." if left else ""
        solved = len(numbers) - len(left)
        return HTML(f"<p>{solved} of {len(numbers)} exercises are right.{still_open}</p>")


def _panel(marks: dict[str, Mark]) -> HTML:
    signs = {RIGHT: "✓", WRONG: "✗", BLANK: "…"}
    rows = "".join(
        f'<tr><th scope="row">{escape(name)}</th><td>{escape(result.shown)}</td>'
        f"<td>{signs[result.verdict]} {result.verdict}</td></tr>"
        for name, result in marks.items()
    )
    head = "".join(f'<th scope="col">{title}</th>' for title in ["Answer", "Value", "Verdict"])
    advice = "".join(
        f"<p><strong>Hint for {escape(name)}.</strong> {escape(result.hint)}</p>"
        for name, result in marks.items()
        if result.hint
    )
    table = f'<table class="checks"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'
    return HTML(table + advice)
