"""What a notebook must know of a student's model to analyse it without naming its columns."""

import re
from collections.abc import Mapping

import bambi as bmb
import pandas as pd

from chapter17.modelling import building
from chapter17.modelling.design import Design
from chapter17.plots.scene import kind, main_predictor, typical

# Quoted text, or brackets with no bar inside: neither can be the group term.
_OPAQUE = re.compile(r"""`[^`]*`|'[^']*'|"[^"]*"|\([^()|`'"]*\)""")
_GROUP_TERM = re.compile(r"\([^()|]*\|(?P<factor>[^()|]*)\)")


class Study:
    """A model with a group term, and the names and rows that follow from it.

    Parameters
    ----------
    model : bambi.Model

    Attributes
    ----------
    response, group : str
    kind : str
        "Varying intercepts" or "Varying slopes".
    predictors : list of str
    x : str or None
        The predictor to plot against: one with a varying slope, or else the first.
    rows : pandas.DataFrame
        The rows in use, with a column for each of the above, even where the formula computes it.
    """

    def __init__(self, model: bmb.Model) -> None:
        self._model, self._design = model, Design(model)
        design = self._design
        if design.group is None:
            raise ValueError(
                f"{model.formula.main!r} has no group term. Add one, as in y ~ x + (1 | group)."
            )
        self.response, self.group = design.response, design.group
        self.kind = kind(design, None).capitalize()
        self.predictors = design.predictors
        self.x = main_predictor([design], design.group)
        computed = {self.response: design.y, self.group: design.row_groups}
        self.rows = design.data.assign(
            **{k: v for k, v in computed.items() if k not in design.data}
        )

    def simpler_models(self, priors: Mapping[str, bmb.Prior] | None = None) -> dict[str, bmb.Model]:
        """Complete pooling, and varying intercepts if this model has more, on the same rows.

        Parameters
        ----------
        priors : dict, optional
            This model's. Those for its group term are left out.

        Returns
        -------
        dict of bambi.Model
        """
        pooled, factor = _without_group_term(self._model.formula.main)
        kept = {
            name: prior
            for name, prior in (priors or {}).items()
            if name != "group_specific" and not name.endswith(f"|{self.group}")
        }
        # Leaving out a group needs the groups as a column, also where the formula computed them.
        table = self._design.data
        with_groups = table.assign(**{self.group: self.rows[self.group].array})
        models = {"Complete pooling": building.model(pooled, with_groups, kept)}
        if self.kind != "Varying intercepts":
            models["Varying intercepts"] = building.model(f"{pooled} + (1 | {factor})", table, kept)
        return models

    def example_rows(self) -> pd.DataFrame:
        """Two rows at typical values of the predictors: one in the largest group, one in a new one.

        Returns
        -------
        pandas.DataFrame
        """
        design = self._design
        largest = pd.Series(design.row_groups).mode()[0]
        known = design.data.loc[design.row_groups == largest, design.group_columns].iloc[:1]
        columns = {name: [known[name].iloc[0], "(a new one)"] for name in known}
        values = {name: typical(design.data[name]) for name in self.predictors}
        return pd.DataFrame(values | columns)


def _without_group_term(text: str) -> tuple[str, str]:
    """The rest of the formula, and the grouping factor, both as the student typed them."""
    masked, count = text, 1
    while count:
        masked, count = _OPAQUE.subn(lambda match: "_" * len(match[0]), masked)
    term = _GROUP_TERM.search(masked)
    if term is None:
        raise ValueError(f"Put the group term of {text!r} in brackets, as in (1 | group).")
    before, after = text[: term.start()].rstrip(), text[term.end() :].strip()
    before = f"{before} 1" if before.endswith("~") else before.removesuffix("+").rstrip()
    return f"{before} {after}".strip(), text[slice(*term.span("factor"))].strip()
