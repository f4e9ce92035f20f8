"""A model's expected response along one predictor, with the others held still."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .scene import Scene, evenly, is_quantity, typical

if TYPE_CHECKING:
    from chapter17.results.draws import Draws

GRID_POINTS = 25


def flat(draws: object) -> np.ndarray:
    """Draws with the chains joined: (draw, row)."""
    values = np.asarray(draws)
    return values.reshape(-1, *values.shape[2:])


def some_draws(fit: "Draws", rows: int) -> "Draws":
    """Enough draws for a summary to be right to the eye, and fewer for many rows."""
    return fit.thin(int(np.clip(3_000_000 // rows, 200, 2000)))


def expected(fit: "Draws", rows: pd.DataFrame, population: bool) -> np.ndarray:
    """Draws of the mean response, (draw, row)."""
    return flat(fit.expected(rows, population=population))


def held_still(scene: Scene, groups: Sequence[str] | None) -> pd.DataFrame:
    """One typical row for each group, or one for all the data."""
    table = scene.table.copy()
    table.attrs = {}  # pandas would copy these for every group
    if groups is None:
        return pd.DataFrame({name: [typical(table[name])] for name in table})
    members = scene.members(groups)
    return pd.DataFrame(
        {name: [typical(table[name].iloc[rows]) for rows in members] for name in table}
    )


def grid(scene: Scene, groups: Sequence[str] | None) -> tuple[np.ndarray, pd.DataFrame]:
    """Positions along the predictor, and the rows at them for one group after another."""
    held = held_still(scene, groups)
    if scene.x is None:
        return np.array([-0.4, 0.4]), held.loc[held.index.repeat(2)].reset_index(drop=True)
    # Only values that occur: between them a term such as C(x) has no meaning.
    places, firsts = np.unique(scene.positions(), return_index=True)
    if is_quantity(scene.table[scene.x]) and len(places) > GRID_POINTS:
        spaced = np.searchsorted(places, np.linspace(places[0], places[-1], GRID_POINTS))
        keep = np.union1d(spaced, evenly(range(len(places)), GRID_POINTS // 2))
        places, firsts = places[keep], firsts[keep]
    rows = held.loc[held.index.repeat(len(places))].reset_index(drop=True)
    rows[scene.x] = scene.table[scene.x].array[np.tile(firsts, len(held))]
    return places, rows


def median_lines(
    fit: "Draws", scene: Scene, groups: Sequence[str] | None = None, population: bool = False
) -> np.ndarray:
    """Posterior median lines as (line, point, xy): each group's, or else the global one."""
    places, rows = grid(scene, groups)
    draws = expected(some_draws(fit, len(rows)), rows, population or groups is None)
    return segments(places, np.median(draws, axis=0).reshape(-1, len(places)))


def within_own_rows(paths: list[np.ndarray], scene: Scene, groups: Sequence[str]) -> list:
    """Cut each group's line to the range of the predictor in that group."""
    ranges = pd.Series(scene.positions()).groupby(scene.row_groups).agg(["min", "max"])
    cut = [
        path[:, 0].clip(*ends) for path, ends in zip(paths, ranges.loc[groups].values, strict=True)
    ]
    return [segments(x, np.interp(x, *path.T)) for x, path in zip(cut, paths, strict=True)]


def drawn_lines(fit: "Draws", scene: Scene, group: str | None, count: int) -> np.ndarray:
    """One line for each of ``count`` draws: a group's, or else the global one."""
    places, rows = grid(scene, None if group is None else [group])
    return segments(places, expected(fit.thin(count), rows, group is None)[:count])


def segments(x: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Lines as Matplotlib's collections take them."""
    return np.stack(np.broadcast_arrays(x, heights), axis=-1)


def held_note(scene: Scene, fits: Sequence["Draws"], by_group: bool) -> str:
    """Say where the predictors that are not on the axis stand."""
    hidden = {scene.x, scene.group if by_group else None}
    others = [name for fit in fits for name in fit.design.predictors if name not in hidden]
    others = list(dict.fromkeys(others))
    if not others:
        return ""
    if by_group or len(others) > 3:
        whose = "each group's " if by_group else ""
        what = ", ".join(others) if len(others) <= 3 else "other predictors"
        return f"lines at {whose}typical {what}"
    return "lines at " + settings({name: typical(scene.table[name]) for name in others})


def settings(values: dict) -> str:
    """Such as "age = 55, genre = pop"."""
    equals = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
    return ", ".join(f"{name}{equals}{_short(value)}" for name, value in values.items())


def _short(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def interval(draws: np.ndarray, prob: float) -> np.ndarray:
    """The lower end, median and upper end of an equal-tailed interval, along the first axis."""
    return np.quantile(draws, [(1 - prob) / 2, 0.5, (1 + prob) / 2], axis=0)
