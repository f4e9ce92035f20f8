"""Mark a student's numbers against the key, without giving the key away."""

import json
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from IPython.display import HTML

from chapter17.course.exercises import hints

KEY_FILE = Path(__file__).with_name("key.json")
RIGHT, WRONG, BLANK = "right", "not yet", "blank"


@dataclass(frozen=True)
class Mark:
    """The verdict on one answer, with the answer as it is shown and a hint."""

    verdict: str
    shown: str = ""
    hint: str = ""


def mark(answer: Any, key: dict) -> Mark:
    """Judge one answer by its entry in the key."""
    if answer is None or answer is ...:
        return Mark(BLANK)
    try:
        value = float(np.asarray(answer).item())
    except (TypeError, ValueError):
        return Mark(WRONG, type(answer).__name__, hints.NOT_ONE_NUMBER)
    shown, miss = f"{value:,.5g}", abs(value - key["value"]) / key["tolerance"]
    if miss <= 1:
        return Mark(RIGHT, shown)
    distances = {name: abs(value - wrong) for name, wrong in key["mistakes"].items()}
    for name in sorted(distances, key=distances.__getitem__):
        # A variance or a percentage is on a larger scale, and so is its Monte Carlo error.
        reach = max(key["tolerance"], 0.04 * abs(key["mistakes"][name]))
        if distances[name] <= min(reach, abs(value - key["value"])):
            return Mark(WRONG, shown, hints.HINTS[name])
    return Mark(WRONG, shown, hints.CLOSE if miss <= 3 else hints.OTHER)


class SelfCheck:
    """Checks answers to the exercises, and remembers which are right.

    Attributes
    ----------
    strict : bool
        Raise an AssertionError for a blank or wrong answer. The solutions set this.

    Examples
    --------
    >>> self_check = SelfCheck()
    >>> panel = self_check(6, baseline=...)
    """

    def __init__(self) -> None:
        self.strict = False
        self._key = json.loads(KEY_FILE.read_text(encoding="utf-8"))
        self._solved: dict[str, bool] = dict.fromkeys(self._key, False)

    def __call__(self, exercise: int, **answers: Any) -> HTML:
        """Show a verdict for each answer to one exercise, and a hint for each wrong one."""
        key = self._key.get(str(exercise))
        if key is None:
            raise ValueError(f"There is no exercise {exercise}, only 1 to {len(self._key)}.")
        if set(answers) - set(key):
            raise ValueError(f"Exercise {exercise} asks for {list(key)}, not {list(answers)}.")
        marks = {name: mark(answers.get(name), key[name]) for name in key}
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
        """Say how many exercises are solved, and which are open."""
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
