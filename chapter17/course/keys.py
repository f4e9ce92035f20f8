"""The exercises' keys, read from ``notebooks/answers``. docs/exercises.md explains the format."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from chapter17.course import content

DEFAULT = "chapter"  # the key of a SelfCheck that names none


@dataclass(frozen=True)
class Mistake:
    """A wrong value that students often get, and what to tell them."""

    value: float
    hint: str


@dataclass(frozen=True)
class Answer:
    """One number that an exercise asks for. `hint` is for a miss that is none of the mistakes."""

    value: float
    tolerance: float
    hint: str = "Read the question again, and check which quantity it asks for."
    mistakes: tuple[Mistake, ...] = ()

    def accepts(self, value: float) -> bool:
        """Whether a value is right. NaN never is."""
        miss = abs(value - self.value)
        return miss <= self.tolerance or math.isclose(miss, self.tolerance)


def read(folder: Path, names: Iterable[str]) -> dict[str, dict[str, Answer]]:
    """Read the named files of a folder into one key: exercise, then answer's name."""
    files = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    key: dict[str, dict[str, Answer]] = {}
    homes: dict[str, str] = {}
    for name in names:
        if name not in files:
            raise ValueError(f"{name!r} is no key in notebooks/answers. Choose from {list(files)}.")
        file = files[name].name
        for number, tables in content.read_toml(files[name]).items():
            if number in homes:
                raise ValueError(f"{file}: {homes[number]} has an exercise {number} already.")
            if not (isinstance(tables, dict) and tables and _are_tables(tables.values())):
                raise ValueError(
                    f"{file}, at {number!r}: head each answer with its exercise and its name, "
                    "as in [3.slope]."
                )
            homes[number] = file
            key[number] = {
                asked: _answer(table, f"{file}, [{number}.{asked}]")
                for asked, table in tables.items()
            }
    return key


def _answer(table: dict[str, Any], place: str) -> Answer:
    _check_fields(table, place, required=["value", "tolerance"], optional=["hint", "mistakes"])
    mistakes = table.pop("mistakes", [])
    answer = Answer(**table)
    if answer.tolerance < 0:
        raise ValueError(f"{place}: the tolerance cannot be negative.")
    if not (isinstance(mistakes, list) and _are_tables(mistakes)):
        raise ValueError(f'{place}: write mistakes = [{{ value = 2.5, hint = "Your advice." }}].')
    for count, mistake in enumerate(mistakes, start=1):
        _check_fields(mistake, f"{place}, mistake {count}", required=["value", "hint"], optional=[])
        if answer.accepts(mistake["value"]):
            raise ValueError(f"{place}: mistake {count} is within the tolerance, and would pass.")
    return replace(answer, mistakes=tuple(Mistake(**mistake) for mistake in mistakes))


def _are_tables(values: Iterable[Any]) -> bool:
    return all(isinstance(value, dict) for value in values)


def _check_fields(
    table: dict[str, Any], place: str, required: list[str], optional: list[str]
) -> None:
    fields = required + optional
    if unknown := [name for name in table if name not in fields]:
        raise ValueError(f"{place}: {unknown[0]!r} is no field. Use {', '.join(fields)}.")
    if missing := [name for name in required if name not in table]:
        raise ValueError(f"{place}: the {missing[0]} is missing.")
    for name, value in table.items():
        is_number = type(value) in (int, float) and math.isfinite(value)
        if name in ("value", "tolerance") and not is_number:
            raise ValueError(f"{place}: write the {name} as a finite number, without quotes.")
        if name == "hint" and not (isinstance(value, str) and value.strip()):
            raise ValueError(f"{place}: write the hint as some text in quotes.")
