"""A model as figures and notebooks see it: what kind it is, and which rows can exist."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median_low

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from chapter17.modelling import ids
from chapter17.modelling.design import Design, require_column
from chapter17.modelling.factors import Factor
from chapter17.modelling.own_lines import own_weights
from chapter17.modelling.rows import Membership

LINE_POINTS = 25


@dataclass(eq=False)
class View:
    """Rows of data, seen along one predictor and split by one grouping factor.

    Every row that a figure or an example makes up comes from here, so that a group always keeps
    its own values of the predictors that are constant within groups.

    Attributes
    ----------
    rows : pandas.DataFrame
        The rows in use, with a column for the response and the group even where the formula
        computes them.
    response : str
    x, group : str or None
        The predictor to plot against, and the chosen grouping factor.
    row_groups : pandas.Categorical
        Each row's group, as text.
    design : Design or None
        None for a table with no model.
    open_factors : list of str
        The factors to choose from, where ``group`` is merely the first of several.
    predictors, id_columns : list of str
        In any model of the figure: the columns that the terms use, and those that name any group.
    group_columns : list of str
        Those that name a group of the chosen factor.
    quantities : list of str
        The predictors that are amounts, and that no term treats as categories.
    group_level : list of str
        The predictors that are constant within every group.
    larger_factors : list of str
        The factors that each group lies in, as a pupil does in a school.
    """

    rows: pd.DataFrame
    response: str
    x: str | None
    group: str | None
    row_groups: pd.Categorical
    design: Design | None = None
    predictors: list[str] = field(default_factory=list)
    id_columns: list[str] = field(default_factory=list)
    group_columns: list[str] = field(default_factory=list)
    quantities: list[str] = field(default_factory=list)
    group_level: list[str] = field(default_factory=list)
    larger_factors: list[str] = field(default_factory=list)
    open_factors: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        """Which of the lecture's four models this is, such as "Varying slopes"."""
        assert self.design
        if self.design.factors:
            is_level = all(term.is_intercept for term in self.design.varying_terms)
            return "Varying intercepts" if is_level else "Varying slopes"
        if self.group and set(self.group_columns) <= set(self.design.predictors):
            return "No pooling"
        return "Complete pooling"

    @property
    def factor(self) -> Factor:
        """The chosen factor, in a model that has group terms."""
        assert self.design
        return self.design.factor(self.group)

    @property
    def varying_names(self) -> list[str]:
        """The coefficients that vary between the groups."""
        return self.factor.coefficients if self.design and self.design.factors else []

    def varying_columns(self, rows: pd.DataFrame | None = None) -> np.ndarray:
        """What those coefficients multiply, in these rows or in the data."""
        assert self.design
        return self.design.encode(rows).varying[:, self.factor.membership.columns]

    def has_common_part(self, coefficient: str) -> bool:
        """Whether a varying coefficient is more than each group's departure from the others."""
        assert self.design
        weights = own_weights(self.design, self.factor)[:, : len(self.design.common_names) + 1]
        return bool(weights[..., self.varying_names.index(coefficient)].any())

    def is_slope(self, coefficient: str) -> bool:
        """Whether a coefficient is all that a predictor adds in a group: not so beside a square."""
        assert self.design
        others = [t for t in self.design.common_terms if t.name != coefficient]
        partners = [{*t.columns} - {coefficient} for t in others if coefficient in t.columns]
        is_straight = all(names and names <= {*self.group_level} for names in partners)
        return coefficient in self.predictors and is_straight

    @property
    def other_factors(self) -> list[Factor]:
        """The model's factors apart from the chosen one."""
        factors = self.design.factors.values() if self.design else []
        return [factor for factor in factors if factor.name != self.group]

    @property
    def averaged_over(self) -> list[str]:
        """The crossed and finer factors, which are no part of a group's own line."""
        return [f.name for f in self.other_factors if f.name not in self.larger_factors]

    @property
    def y(self) -> np.ndarray:
        """The response's values."""
        return self.rows[self.response].to_numpy(float)

    def label(self, name: str | None) -> str:
        """A column's label with its unit, if the table has one."""
        return self.rows.attrs.get("labels", {}).get(name, name or "")

    @property
    def groups(self) -> list[str]:
        """Every group's label."""
        return list(self.row_groups.categories)

    def group_name(self, label: str) -> str:
        """Such as "Runner 4"; labels that are names already stand alone."""
        return label if self._has_names else f"{self.label(self.group)} {label}"

    @cached_property
    def members(self) -> dict[str, np.ndarray]:
        """The positions of each group's rows."""
        return pd.Series(self.y).groupby(self.row_groups).indices

    def pick(self, asked: Sequence | None, most: int) -> list[str]:
        """The groups asked for, or else at most so many, from the lowest mean to the highest."""
        if self.group is None:
            raise ValueError('No model here has a group term. Name the column: group="...".')
        if self.open_factors:
            raise ValueError(f"Several factors: give one of {self.open_factors} as group=.")
        if asked is None:
            means = pd.Series(self.y).groupby(self.row_groups).mean()
            chosen = set(evenly(means.sort_values().index.to_numpy(), most))
            return [label for label in self.groups if label in chosen]
        wanted = pd.Series(np.atleast_1d(np.array(asked, dtype=object)), name="groups")
        found = list(dict.fromkeys(ids.match(wanted, self.groups)))
        if not found:
            raise ValueError("The list of groups is empty.")
        if unknown := [str(label) for label in found if label not in self.members]:
            raise ValueError(f"The data have no group {unknown[0]!r}. Some are {self.groups[:5]}.")
        return found

    @cached_property
    def levels(self) -> list[str]:
        """The categories of ``x``; none if it is a quantity."""
        if self.x is None:
            return ["All rows"]
        return [] if self.x in self.quantities else list(_as_text(self.rows[self.x]).categories)

    def positions(self, rows: pd.DataFrame | None = None) -> np.ndarray:
        """Where these rows, or the data, lie along ``x``. Categories are numbered from 0."""
        rows = self.rows if rows is None else rows
        if self.x is None:
            return np.zeros(len(rows))
        if self.levels:
            return pd.Index(self.levels).get_indexer(rows[self.x].map(str)).astype(float)
        return rows[self.x].to_numpy(float)

    def typical_rows(self, groups: Sequence[str] | None = None) -> pd.DataFrame:
        """A typical row of each of these groups, or one of all the data."""
        members = [self.members[g] for g in groups] if groups else [np.arange(len(self.rows))]
        return self._typical_of(members)

    def _typical_of(self, members: list[np.ndarray]) -> pd.DataFrame:
        """A row for each set of positions.

        It has the commonest combination of categories, and the lower medians of the rows that have
        it. Taken one by one, the commonest values might never occur together.
        """
        owner = np.repeat(np.arange(len(members)), [len(places) for places in members])
        columns = [name for name in self.rows if name in self.predictors + self.id_columns]
        table = self.rows[columns].iloc[np.concatenate(members)]
        categories = [name for name in self.predictors if name not in self.quantities]

        combination = table.groupby([owner, *categories]).ngroup().to_numpy()
        _, first_row, count = np.unique(combination, return_index=True, return_counts=True)
        commonest = pd.Series(count).groupby(owner[first_row]).idxmax().to_numpy()
        alike = np.isin(combination, commonest)
        by_owner = table[alike].groupby(owner[alike])
        medians = {name: by_owner[name].agg(median_low) for name in self.quantities}
        return table.iloc[first_row[commonest]].reset_index(drop=True).assign(**medians)

    def line_rows(
        self, groups: Sequence[str] | None = None, along: np.ndarray | None = None
    ) -> pd.DataFrame:
        """Each typical row in turn, moved ``along`` these values of ``x``, or across the data.

        A group that has one value of ``x`` by its nature gets its one row.
        """
        typical = self.typical_rows(groups)
        if self.x is None or (groups and self.x in self.group_level):
            return typical
        values = self._spaced_values() if along is None else pd.Series(along)
        return typical.drop(columns=self.x).merge(values.rename(self.x), how="cross")

    def shared_values(self, at: Mapping[str, object]) -> dict[str, object]:
        """Those ``at``, and a typical value for each other predictor that varies within groups."""
        choices = [name for name in self.predictors if name not in self.group_columns]
        if unknown := [name for name in at if name not in choices]:
            raise ValueError(f"{unknown[0]!r} is no predictor to set here. Choose from {choices}.")
        typical = self.typical_rows()
        return {name: typical[name][0] for name in choices if name not in self.group_level} | {**at}

    @cached_property
    def _has_names(self) -> bool:
        """Whether the labels are more than numbers and codes, such as 17001, 2:10, F01 or VIII."""
        return any(len(label) > 4 and any(map(str.isalpha, label)) for label in self.groups)

    def _spaced_values(self) -> pd.Series:
        """Each category of ``x``, or enough values across the data to draw a curve."""
        places, first_row = np.unique(self.positions(), return_index=True)
        if self.levels:
            return self.rows[self.x].iloc[first_row]
        # Evenly along the axis, and closer together where the data are.
        spaced = np.linspace(places[0], places[-1], LINE_POINTS)
        return pd.Series(np.union1d(spaced, evenly(places, LINE_POINTS // 2)))


def table_view(table: pd.DataFrame, x: str | None, y: str, group: str | None) -> View:
    """View the rows of a table that are complete in these columns."""
    columns = list(dict.fromkeys(name for name in (x, y, group) if name is not None))
    for name in columns:
        require_column(table, name)
    if not is_numeric_dtype(table[y]):
        raise ValueError(f"{y!r} does not hold numbers, so it cannot be the response.")
    rows = table[columns].dropna()
    if rows.empty:
        raise ValueError(f"No row has a value in each of {columns}.")
    row_groups = _as_text(rows[group] if group else [""] * len(rows))
    quantities = [x] if x is not None and _is_quantity(rows[x]) else []
    return View(rows, y, x, group, row_groups, quantities=quantities)


def model_views(
    designs: Sequence[Design], x: str | None = None, group: str | None = None
) -> list[View]:
    """View models of the same rows alike: along one ``x``, and at the same other predictors.

    A model that lacks the factor ``group`` takes the groups of one that has it. If no model has a
    group term, ``group`` may be any column.
    """
    hierarchical = [design for design in designs if design.factors]
    owners = [design for design in hierarchical if _has_factor(design, group)]
    groupings = [_grouping(design, group) for design in owners or hierarchical or designs]
    borrowed = next((grouping for grouping in groupings if grouping.name), groupings[0])
    factors = [factor for design in designs for factor in design.factors.values()]
    keys = [name for factor in factors for name in factor.keys]
    predictors = list(dict.fromkeys(name for design in designs for name in design.predictors))
    every_column = {name: design.data[name].array for design in designs for name in design.data}
    chosen_first = sorted(factors, key=lambda factor: factor.name != borrowed.name)
    terms = [term for factor in chosen_first for term in factor.terms]
    terms += [term for design in designs for term in design.common_terms]
    categories = {name for term in terms for name in term.categories}
    quantities = [p for p in predictors if _is_quantity(every_column[p]) and p not in categories]

    views = []
    for design in designs:
        grouping = _grouping(design, group) if design in owners else borrowed
        name = grouping.name or None
        row_groups = pd.Categorical(grouping.row_groups, grouping.groups)
        wanted = {design.response: design.y} | ({name: row_groups} if name else {}) | every_column
        missing = {key: values for key, values in wanted.items() if key not in design.data}
        rows = design.data.assign(**missing)
        rows.attrs = design.table.attrs
        view = View(rows, design.response, x, name, row_groups, design)
        view.predictors, view.quantities = predictors, quantities
        view.group_columns = list(grouping.keys)
        view.id_columns = list(dict.fromkeys(view.group_columns + keys))
        view.group_level = list(dict.fromkeys(p for d in designs for p in d.group_level(grouping)))
        view.larger_factors = [
            other.name for other in view.other_factors if grouping.constant(other.membership.group)
        ]
        if group is None and any(len(each.factors) > 1 for each in designs):
            view.open_factors = list(dict.fromkeys(factor.name for factor in factors))
        views.append(view)

    choices = [name for name in predictors if name != views[0].group]
    if x is not None and x not in choices:
        raise ValueError(f"{x!r} is no predictor. Choose from {choices}.")
    if x is None:  # one with a varying slope, or else the first that varies within groups
        in_order = [name for term in terms for name in choices if name in term.columns]
        x = min(in_order, key=lambda name: name in views[0].group_level, default=None)
    return [replace(view, x=x) for view in views]


def evenly[T](items: Sequence[T] | np.ndarray, most: int) -> list[T]:
    """At most so many items, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def _is_quantity(values: pd.Series) -> bool:
    """Whether a column holds amounts rather than categories."""
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def _has_factor(design: Design, name: str | None) -> bool:
    return name is None or name in design.factors or f"C({name})" in design.factors


def _grouping(design: Design, asked: str | None) -> Factor:
    """How a model divides its rows: by the factor asked for, or else by its first.

    A model with no group term gets a factor on which nothing varies. With no column for that
    either, it has no name and one group.
    """
    if design.factors:
        return design.factor(asked or next(iter(design.factors)))
    if asked is None and "Intercept" not in design.common_names:
        # With no common intercept, a category that stands alone gives each level its own.
        alone = [term for term in design.common_terms if len(term.columns) == 1]
        asked = next((name for term in alone for name in term.categories), None)
    values = design.table.get(asked, design.row_groups(asked)) if asked else [""] * len(design.y)
    labels = _as_text(values)
    groups = list(labels.categories)
    return Factor(
        name=asked or "",
        keys=pd.DataFrame({asked: groups} if asked else {}),
        groups=groups,
        levels=groups,
        blocks=[],
        membership=Membership(labels.codes, len(groups), slice(0, 0)),
    )


def _as_text(values: pd.Series | list) -> pd.Categorical:
    return pd.Categorical(values).remove_unused_categories().rename_categories(str)
