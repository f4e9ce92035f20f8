"""What a notebook must know of a student's model to analyse it without naming its columns."""

from collections.abc import Mapping

import bambi as bmb
import pandas as pd

from chapter17.modelling import building
from chapter17.modelling.design import Design
from chapter17.modelling.syntax import brackets, without_group_terms
from chapter17.modelling.view import View, model_views


class Study(View):
    """The view of a model with a group term, with its simpler rivals and rows to predict.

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
        The predictor to plot against: one with a varying slope, or else the first, where one that
        varies within groups goes before one that does not.
    rows : pandas.DataFrame
        The rows in use, with a column for each of the above, even where the formula computes it.

    Examples
    --------
    >>> study = Study(ch.model("net ~ age + (age | runner)", running))
    >>> study.kind, study.x, study.group
    ('Varying slopes', 'age', 'runner')
    """

    def __init__(self, model: bmb.Model) -> None:
        (view,) = model_views([Design(model)])
        if not view.varying_names:
            raise ValueError(
                f"{model.formula.main!r} has no group term. Add one, as in y ~ x + (1 | group)."
            )
        super().__init__(**vars(view))

    def simpler_models(self, priors: Mapping[str, bmb.Prior] | None = None) -> dict[str, bmb.Model]:
        """Complete pooling, and varying intercepts if this model has more, on the same rows.

        Parameters
        ----------
        priors : dict, optional
            This model's. Those for its group term are left out.

        Returns
        -------
        dict of bambi.Model

        Examples
        --------
        >>> models = Study(ch.model("net ~ age + (age | runner)", running)).simpler_models()
        >>> [model.formula.main for model in models.values()]
        ['net ~ age', 'net ~ age + (1 | runner)']
        """
        assert self.design and self.group
        pooled = without_group_terms(self.design.formula)
        kept = {
            name: prior
            for name, prior in (priors or {}).items()
            if name != "group_specific" and not name.endswith(f"|{self.group}")
        }
        # Leaving out a group needs the groups as a column, also where the formula computed them.
        table = self.design.data
        with_groups = table.assign(**{self.group: self.rows[self.group].array})
        models = {"Complete pooling": building.model(pooled, with_groups, kept)}
        if self.kind != "Varying intercepts":
            factor = brackets(self.design.formula)[0].factors
            models["Varying intercepts"] = building.model(f"{pooled} + (1 | {factor})", table, kept)
        return models

    def example_rows(self) -> pd.DataFrame:
        """A typical row of the largest group, and the same row in a new group.

        Returns
        -------
        pandas.DataFrame
            It lacks the second row if only predictors name a group, as in
            ``y ~ a + b + (1 | a:b)``: a new level of a predictor has no coefficient.

        Examples
        --------
        >>> Study(ch.model("net ~ age + (age | runner)", running)).example_rows()
                runner  age
        0           14   56
        1  (a new one)   56
        """
        known = self.typical_rows([self.row_groups.value_counts().idxmax()])
        free = [name for name in self.group_columns if name not in self.predictors]
        if not free:
            return known
        finest = self.rows[free].nunique().idxmax()
        return pd.concat([known, known.assign(**{finest: "(a new one)"})], ignore_index=True)
