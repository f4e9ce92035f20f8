"""Mark a student's numbers against the key, without giving the key away."""

import json
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from IPython.display import HTML

from chapter17.course import content

NOT_ONE_NUMBER = "Give one number. If you hold draws or a table, summarise or select first."
RIGHT, WRONG, BLANK = "right", "not yet", "blank"


@dataclass(frozen=True)
class Mark:
    """The verdict on one answer, with the answer as it is shown and a hint."""

    verdict: str
    shown: str = ""
    hint: str = ""


def mark(answer: Any, key: dict, hints: dict[str, str]) -> Mark:
    """Judge one answer by its entry in the key."""
    if answer is None or answer is ...:
        return Mark(BLANK)
    try:
        value = float(np.asarray(answer).item())
    except (TypeError, ValueError):
        return Mark(WRONG, type(answer).__name__, NOT_ONE_NUMBER)
    shown, miss = f"{value:,.5g}", abs(value - key["value"]) / key["tolerance"]
    if miss <= 1:
        return Mark(RIGHT, shown)
    distances = {name: abs(value - wrong) for name, wrong in key["mistakes"].items()}
    for name in sorted(distances, key=distances.__getitem__):
        # A variance or a percentage is on a larger scale, and so is its Monte Carlo error.
        reach = max(key["tolerance"], 0.04 * abs(key["mistakes"][name]))
        if distances[name] <= min(reach, abs(value - key["value"])):
            return Mark(WRONG, shown, hints[name])
    return Mark(WRONG, shown, hints["close" if miss <= 3 else "other"])


class SelfCheck:
    """Checks answers to the exercises, and remembers which are right.

    It reads ``key.json`` and ``hints.toml`` in the course's ``notebooks/answers``.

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

    def __init__(self) -> None:
        self.strict = False
        folder = content.find("answers")
        self._key = json.loads((folder / "key.json").read_bytes())
        self._hints = content.read_toml(folder / "hints.toml")
        self._solved: dict[str, bool] = dict.fromkeys(self._key, False)

    def __call__(self, exercise: int, **answers: Any) -> HTML:
        """Show a verdict for each answer to one exercise, and a hint for each wrong one.

        Parameters
        ----------
        exercise : int
            The exercise's number.
        **answers : float
            The answers, under the names that the exercise asks for. ``...`` is a blank.

        Returns
        -------
        IPython.display.HTML
            A panel that never shows the expected values.
        """
        key = self._key.get(str(exercise))
        if key is None:
            raise ValueError(f"There is no exercise {exercise}, only 1 to {len(self._key)}.")
        if set(answers) - set(key):
            raise ValueError(f"Exercise {exercise} asks for {list(key)}, not {list(answers)}.")
        marks = {name: mark(answers.get(name), key[name], self._hints) for name in key}
        faults = [
            f"{name} should be {key[name]['value']} ± {key[name]['tolerance']}, "
            f"but is {result.shown or BLANK}. {result.hint}"
            for name, result in marks.items()
            if result.verdict != RIGHT
        ]
        self._solved[str(exercise)] = not faults
        if faults and self.strict:
            raise AssertionError(f"Exercise {exercise}: {' '.join(faults)}")
        if all(result.verdict == BLANK for result in marks.values()):
            return HTML(f"<p><em>Exercise {exercise} is not answered yet.</em></p>")
        return _panel(marks)

    def progress(self) -> HTML:
        """Say how many exercises are solved, and which are open.

        Returns
        -------
        IPython.display.HTML
            One sentence. The last check of each exercise counts.
        """
        left = [number for number, solved in self._solved.items() if not solved]
        if left and self.strict:
            raise AssertionError(f"These exercises have no right answer: {', '.join(left)}.")
        still_open = f" Still open: {', '.join(left)}." if left else ""
        solved = len(self._solved) - len(left)
        return HTML(f"<p>{solved} of {len(self._solved)} exercises are right.{still_open}</p>")


def _panel(marks: dict[str, Mark]) -> HTML:
    signs = {RIGHT: "✓", WRONG: "✗", BLANK: "…"}
    rows = "".join(
        f'<tr><th scope="row">{name}</th><td>{escape(result.shown)}</td>'
        f"<td>{signs[result.verdict]} {result.verdict}</td></tr>"
        for name, result in marks.items()
    )
    head = "".join(f'<th scope="col">{title}</th>' for title in ["Answer", "Value", "Verdict"])
    advice = "".join(
        f"<p><strong>Hint for {name}.</strong> {escape(result.hint)}</p>"
        for name, result in marks.items()
        if result.hint
    )
    table = f'<table class="checks"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'
    return HTML(table + advice)
