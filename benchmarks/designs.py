"""The models on which the tools are compared. Every tool gets the same priors, where it can."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from . import simulated


@dataclass(frozen=True)
class Design:
    """A table and a model.

    `normals` holds the priors' means and sds, the intercept's first. sigma_y is Exponential with
    the first of `rates`, and so is the sd of any intercepts; that of any slopes has the last.
    """

    table: Callable[[], pd.DataFrame]
    formula: str
    normals: dict[str, tuple[float, float]]
    rates: tuple[float, ...]
    draws: int = 1000
    by_hand: bool = False
    low_rank: bool = True


def _read(file: str) -> Callable[[], pd.DataFrame]:
    return partial(pd.read_csv, file)


def _races() -> pd.DataFrame:
    races = pd.read_csv("data/running.csv")[["runner", "age", "net"]].dropna()
    return races.assign(age=races["age"] - races["age"].mean())


_LECTURE = {"Intercept": (100, 10), "age": (2.5, 1)}
DESIGNS = {
    "running, intercepts": Design(
        _races, "net ~ age + (1 | runner)", _LECTURE, (0.072,), 5000, by_hand=True
    ),
    "running, slopes": Design(
        _races, "net ~ age + (age | runner)", _LECTURE, (0.072, 1), 5000, by_hand=True
    ),
    "Penicillin, crossed": Design(
        _read("tests/witnesses/penicillin.csv"),
        "diameter ~ 1 + (1 | plate) + (1 | sample)",
        {"Intercept": (23, 5)},
        (0.5,),
    ),
    "Oats, nested": Design(
        _read("tests/witnesses/oats.csv"),
        "yield ~ nitro + (1 | Block) + (1 | Block:Variety)",
        {"Intercept": (100, 70), "nitro": (0, 300)},
        (0.04,),
    ),
    "voices, crossed": Design(
        lambda: pd.read_csv("data/voices.csv").dropna(),
        "pitch ~ attitude + (1 | subject) + (1 | scenario)",
        {"Intercept": (190, 160), "attitude": (0, 320)},
        (0.015,),
    ),
    "three levels": Design(
        simulated.three_levels,
        "score ~ year + (1 | school) + (1 | pupil)",
        {"Intercept": (0, 4), "year": (0, 4)},
        (0.7,),
        low_rank=False,  # with 1,760 effects, one such fit takes over ten minutes
    ),
}
WITHOUT_SCHOOLS = {
    "the same without schools": replace(
        DESIGNS["three levels"], formula="score ~ year + (1 | pupil)"
    )
}
