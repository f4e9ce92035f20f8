"""What a figure of the response against one predictor shows: the rows, and where lines run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from chapter17.modelling import ids
from chapter17.modelling.design import Design, require_column

from . import canvas
from .style import STYLES, Style, assign

if TYPE_CHECKING:
    from chapter17.results.draws import Draws

type Fits = Draws | Mapping[str, Draws]


def axis_label(table: pd.DataFrame, name: str) -> str:
    """A column's label with its unit, if the table has one."""
    return table.attrs.get("labels", {}).get(name, name)


def response_label(fit: "Draws") -> str:
    """The same for a model's response."""
    return axis_label(fit.model.data, fit.design.response)


def grouping(design: Design) -> str | None:
    """The grouping factor: the group term's, or the one that gives each level an intercept."""
    first = design.common_terms[0]
    if design.group or first.source.kind != "categoric":
        return design.group
    return next(name for name in design.predictors if name in first.columns)


def kind(design: Design, group: str | None) -> str:
    """Which of the four models of `STYLES` this is."""
    if design.group:
        only_intercepts = design.varying_names == ["Intercept"]
        return "varying intercepts" if only_intercepts else "varying slopes"
    unpooled = (group or grouping(design)) in design.predictors
    return "no pooling" if unpooled else "complete pooling"


def named(
    fits: Fits, group: str | None = None, overlaid: bool = False
) -> list[tuple[str, "Draws", Style]]:
    """Each model's name, draws and style. Models that are ``overlaid`` never share a style."""
    if not isinstance(fits, Mapping):
        if not hasattr(fits, "design"):
            raise TypeError(f"Expected a fit or a dict of fits, not {type(fits).__name__}.")
        return [(kind(fits.design, group).capitalize(), fits, STYLES[kind(fits.design, group)])]
    if not fits:
        raise ValueError("There are no fits to plot.")
    group = group or next(filter(None, (grouping(fit.design) for fit in fits.values())), None)
    kinds = {name: kind(fit.design, group) for name, fit in fits.items()}
    styles = assign(kinds) if overlaid else {name: STYLES[kinds[name]] for name in kinds}
    return [(str(name), fit, styles[name]) for name, fit in fits.items()]


def main_predictor(designs: Sequence[Design], group: str | None) -> str | None:
    """The first predictor in the formula with a varying slope, or else the first of all."""
    varying = [term for design in designs for term in design.varying_terms]
    common = [term for design in designs for term in design.common_terms]
    columns = [name for design in designs for name in design.predictors if name != group]
    return next((name for t in varying + common for name in columns if name in t.columns), None)


def find_groups(asked: Sequence, known: Sequence[str]) -> list[str]:
    """The labels that the ids stand for: 1, 1.0 and "1" are one group."""
    found = ids.match(pd.Series(np.atleast_1d(np.array(asked, dtype=object)), name="groups"), known)
    if not found:
        raise ValueError("The list of groups is empty.")
    for label in found:
        if label not in known:
            raise ValueError(f"The data have no group {str(label)!r}. Some are {list(known[:5])}.")
    return list(dict.fromkeys(found))


def evenly[T](items: Sequence[T] | np.ndarray, most: int) -> list[T]:
    """At most so many items, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def is_quantity(values: pd.Series) -> bool:
    """Whether a column holds amounts rather than categories."""
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def typical(values: pd.Series) -> object:
    """The median or commonest value. It is one that occurs, so every term can be computed at it."""
    return np.sort(values)[(len(values) - 1) // 2] if is_quantity(values) else values.mode().iloc[0]


@dataclass(frozen=True)
class Scene:
    """Rows of data, seen along the predictor ``x``. Either of ``x`` and ``group`` may be None."""

    table: pd.DataFrame
    y: np.ndarray
    y_label: str
    x: str | None
    group: str | None
    row_groups: pd.Categorical

    @classmethod
    def of_table(cls, table: pd.DataFrame, x: str | None, y: str, group: str | None) -> "Scene":
        """The rows of a table that are complete in these columns."""
        columns = list(dict.fromkeys(name for name in (x, y, group) if name is not None))
        for name in columns:
            require_column(table, name)
        if not is_numeric_dtype(table[y]):
            raise ValueError(f"{y!r} does not hold numbers, so it cannot be the response.")
        rows = table[columns].dropna().reset_index(drop=True)
        if rows.empty:
            raise ValueError(f"No row has a value in each of {columns}.")
        labels = _labels(rows[group] if group else pd.Series("", rows.index))
        return cls(rows, rows[y].to_numpy(float), axis_label(table, y), x, group, labels)

    @classmethod
    def of_fits(cls, fits: Sequence["Draws"], x: str | None, group: str | None) -> "Scene":
        """The rows that the models share."""
        first = next((fit for fit in fits if grouping(fit.design)), fits[0])
        design, group = first.design, group or grouping(first.design)
        if not all(np.array_equal(fit.design.y, design.y) for fit in fits):
            raise ValueError("Models in one figure must be fitted to the same rows and response.")
        predictors = [name for fit in fits for name in fit.design.predictors if name != group]
        if x is None:
            x = main_predictor([fit.design for fit in fits], group)
        elif x not in predictors:
            raise ValueError(f"{x!r} is no predictor. Choose from {sorted(set(predictors))}.")

        columns = {name: fit.design.data[name].array for fit in fits for name in fit.design.data}
        table = pd.DataFrame(columns)
        table.attrs = first.model.data.attrs
        if group and group == design.group:
            labels = pd.Categorical(design.row_groups, design.groups)
        elif group:
            whole = first.model.data
            require_column(whole, group)
            used = whole[group][whole[design.data.columns].notna().all(axis=1)]
            ids.match(used.drop_duplicates(), [])  # refuses a blank
            labels = _labels(used)
        else:
            labels = _labels(pd.Series("", table.index))
        return cls(table, design.y, response_label(first), x, group, labels)

    @property
    def groups(self) -> list[str]:
        """Every group's label."""
        return list(self.row_groups.categories)

    def pick(self, asked: Sequence | None, most: int) -> list[str]:
        """The groups asked for, or else at most so many, from the lowest mean to the highest."""
        if self.group is None:
            raise ValueError('No model here has a group term. Name the column: group="...".')
        if asked is not None:
            return find_groups(asked, self.groups)
        means = pd.Series(self.y).groupby(self.row_groups, observed=True).mean()
        chosen = set(evenly(means.sort_values().index.to_numpy(), most))
        return [label for label in self.groups if label in chosen]

    def members(self, groups: Sequence[str]) -> list[np.ndarray]:
        """The positions of each group's rows."""
        places = pd.Series(self.y).groupby(self.row_groups, observed=True).indices
        return [places[label] for label in groups]

    def group_name(self, label: str) -> str:
        """Such as "Runner 4"; a label that is a name already stands alone."""
        is_id = len(label) < 3 or not isinstance(ids.meaning(label), str)
        return f"{axis_label(self.table, str(self.group))} {label}" if is_id else label

    @property
    def levels(self) -> list[str]:
        """The categories on the horizontal axis; none if it shows a quantity."""
        if self.x is None:
            return ["All rows"]
        values = self.table[self.x]
        return [] if is_quantity(values) else list(_labels(values).categories)

    def positions(self, rows: pd.DataFrame | None = None) -> np.ndarray:
        """Where rows lie on the horizontal axis. By default, the rows of the data."""
        rows = self.table if rows is None else rows
        if self.x is None:
            return np.zeros(len(rows))
        if is_quantity(self.table[self.x]):
            return rows[self.x].to_numpy(float)
        return pd.Index(self.levels).get_indexer(rows[self.x].map(str)).astype(float)

    def scattered(self) -> np.ndarray:
        """The data's positions, spread a little within a category so that dots do not pile up."""
        spread = np.random.default_rng(0).uniform(-0.12, 0.12, len(self.y))
        return self.positions() + spread * bool(self.levels)

    def is_crowded(self, room: int) -> bool:
        """Whether the categories' names need more than ``room`` characters side by side."""
        return len(self.levels) * (max(map(len, self.levels), default=0) + 1) > room

    def label_x(self, ax: Axes, room: int = 70) -> None:
        """Set the horizontal axis of a panel that is ``room`` characters wide."""
        if not (levels := self.levels):
            ax.set_xlim(canvas.padded(self.positions()))
            if (self.positions() % 1 == 0).all():
                ax.locator_params(axis="x", integer=True)
            if room < 20:
                canvas.thin_ticks(ax, room)
            return
        places = evenly(range(len(levels)), max(3, room // 2))
        limit, rotation = (10, 90) if self.is_crowded(room) else (room, 0)
        ax.set_xticks(places, [canvas.text(levels[k], limit) for k in places], rotation=rotation)
        ax.set_xlim(-0.5, len(levels) - 0.5)

    def x_label(self, note: str = "") -> str:
        """The predictor with its unit, and any note on how to read the lines."""
        label = axis_label(self.table, self.x) if self.x else ""
        return "\n".join(filter(None, [label, note and f"({note})"]))


def _labels(values: pd.Series) -> pd.Categorical:
    labels = pd.Categorical(values).remove_unused_categories()
    return labels.rename_categories(str)
