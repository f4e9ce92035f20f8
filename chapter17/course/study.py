"""What a notebook must know of a student's model to analyse it without naming its columns."""

from collections.abc import Mapping

import bambi as bmb
import pandas as pd

from chapter17.modelling import building
from chapter17.modelling.design import Design
from chapter17.modelling.factors import Factor
from chapter17.modelling.syntax import brackets, parse, quoted, without_group_terms
from chapter17.modelling.view import View, model_views


class Study(View):
    """The view of a model with group terms, with its simpler rivals and rows to predict.

    Parameters
    ----------
    model : bambi.Model
    group : str, optional
        The factor to look at. By default the first in the formula.
    x : str, optional
        The predictor to plot against. By default one with a varying slope, or else the first, where
        one that varies within groups goes before one that does not.

    Attributes
    ----------
    response, group : str
    kind : str
        "Varying intercepts" or "Varying slopes".
    predictors : list of str
    x : str or None
        None in a model with no predictor.
    rows : pandas.DataFrame
        The rows in use, with a column for each of the above, even where the formula computes it.

    Examples
    --------
    >>> study = Study(ch.model("net ~ age + (age | runner)", running))
    >>> study.kind, study.x, study.group
    ('Varying slopes', 'age', 'runner')
    """

    def __init__(self, model: bmb.Model, group: str | None = None, x: str | None = None) -> None:
        (view,) = model_views([Design(model)], x, group)
        if not view.varying_names:
            raise ValueError(
                f"{model.formula.main!r} has no group term. Add one, as in y ~ x + (1 | group)."
            )
        super().__init__(**vars(view))
        self.open_factors = []

    def simpler_models(self, priors: Mapping[str, bmb.Prior] | None = None) -> dict[str, bmb.Model]:
        """The model's simpler rivals, on the same rows.

        They are complete pooling, varying intercepts if it has slopes, and, if it has several
        factors, the model without each.

        Parameters
        ----------
        priors : dict, optional
            This model's. Those for a group term are kept where the term is.

        Returns
        -------
        dict of bambi.Model

        Examples
        --------
        >>> models = Study(ch.model("net ~ age + (age | runner)", running)).simpler_models()
        >>> [model.formula.main for model in models.values()]
        ['net ~ age', 'net ~ age + (1 | runner)']
        """
        assert self.design
        factors = self.design.factors
        terms = [
            (bracket.effects, name)
            for bracket in brackets(self.design.formula)
            for name in dict.fromkeys(term.factor.name for term in bracket.terms)
        ]
        rivals: dict[str, list[tuple[str, str]]] = {"Complete pooling": []}
        if self.kind != "Varying intercepts":
            rivals["Varying intercepts"] = [("1", name) for name in factors]
        if len(factors) > 1:
            for left_out in factors:
                rivals[f"Without {left_out}"] = [(e, name) for e, name in terms if name != left_out]
        return {title: self._rival(kept, priors or {}) for title, kept in rivals.items()}

    def example_rows(self) -> pd.DataFrame:
        """A typical row of the largest group, and the same row in a new group of each factor.

        Returns
        -------
        pandas.DataFrame
            A factor gets no row if only predictors and other factors name its groups, as ``a:b`` in
            ``y ~ b + (1 | a/b)``: a new level of a predictor has no coefficient.

        Examples
        --------
        >>> Study(ch.model("net ~ age + (age | runner)", running)).example_rows()
                runner  age
        0           14   56
        1  (a new one)   56
        """
        # One group of every factor, so that each keeps its own group-level predictors.
        largest = self.members[self.row_groups.value_counts().idxmax()]
        cell = self.rows.iloc[largest].groupby(self.id_columns).ngroup()
        known = self._typical_of([largest[cell == cell.mode().iloc[0]]])

        factors, rows = [self.factor, *self.other_factors], [known]
        for factor in factors:
            # A new school has only new pupils, but its district and the test items stay known.
            outside = [f for f in factors if not f.constant(factor.membership.group)]
            kept = {*self.predictors, *(name for f in outside for name in f.keys)}
            renamed = [name for name in self.id_columns if name not in kept]
            rows.append(known.assign(**dict.fromkeys(renamed, "(a new one)")))
        return pd.concat(rows, ignore_index=True).drop_duplicates(ignore_index=True)

    def _rival(self, terms: list[tuple[str, str]], priors: Mapping[str, bmb.Prior]) -> bmb.Model:
        """The model with these group terms, each a pair of effects and a factor's name."""
        assert self.design
        data, factors = self.design.data, self.design.factors
        texts = [f"({effects} | {_as_typed(factors[name])})" for effects, name in terms]
        formula = " + ".join([without_group_terms(self.design.formula), *texts])
        remaining = {term.name for term in parse(formula, data.columns).group_terms}
        gone = {term.name for term in self.design.varying_terms} - remaining
        kept = {name: prior for name, prior in priors.items() if name not in gone}
        return building.model(formula, data, kept)


def _as_typed(factor: Factor) -> str:
    is_plain = factor.name == ":".join(factor.keys)
    return ":".join(map(quoted, factor.keys)) if is_plain else factor.name
