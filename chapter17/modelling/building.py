"""Build a Bambi model from a user's table, refusing what would silently go wrong."""

import math
import warnings
from collections.abc import Mapping
from itertools import chain
from typing import Any

import bambi as bmb
import pandas as pd
from formulae.terms import Call, Intercept, Term, Variable
from pandas.api.types import is_numeric_dtype

from chapter17.modelling import internals
from chapter17.modelling.columns import check_values, clean_table
from chapter17.modelling.limits import check_size
from chapter17.modelling.names import check_names, check_prior_names
from chapter17.modelling.syntax import brackets, components, is_declared_category, parse, quoted
from chapter17.modelling.terms import FUNCTIONS, TRANSFORMATIONS, Terms
from chapter17.modelling.user_priors import Choices


def model(
    formula: str, data: pd.DataFrame, priors: Mapping[str, bmb.Prior] | None = None
) -> bmb.Model:
    """Check a formula and a table against each other, and build the Bambi model.

    Rows with a blank in a column that the formula uses are dropped, with a warning that
    counts them. ``docs/your-data.md`` lists what is refused.

    Parameters
    ----------
    formula : str
        Such as ``"y ~ x + (x | g)"``. A column name with spaces or signs goes in backticks.
    data : pandas.DataFrame
        One row for each observation. It is not changed.
    priors : dict, optional
        A ``bmb.Prior`` for any term, or for ``"sigma"``.

    Returns
    -------
    bambi.Model
        Its ``data`` holds the rows in use, under their original index.

    Examples
    --------
    >>> model = ch.model("Reaction ~ Days + (Days | Subject)", ch.load("sleepstudy"))
    >>> len(model.data)
    180
    """
    if not isinstance(formula, str) or not isinstance(data, pd.DataFrame):
        raise TypeError(
            "ch.model takes a formula as text and then a DataFrame, such as ch.read_table gives. "
            f"It got {type(formula).__name__} and {type(data).__name__}."
        )
    check_size(rows=len(data))
    parsed = parse(formula, data.columns)
    table = clean_table(parsed, data)
    check_names(parsed)
    check_prior_names(parsed, priors or {})
    formula, table = _with_combined_factors(formula, table)
    check_width(formula, table)
    _check_terms(formula, table)
    return bambi_model(formula, table, Choices(dict(priors or {})), {})


def bambi_model(
    formula: str, table: pd.DataFrame, choices: Choices, namespace: dict[str, Any]
) -> bmb.Model:
    """``bmb.Model``, without a notice from pandas that is meant for Bambi's authors."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "For backward compatibility, 'str' dtypes")
        return bmb.Model(
            formula,
            table,
            priors=choices.priors,
            center_predictors=choices.center_predictors,
            extra_namespace=FUNCTIONS | namespace,
        )


def _with_combined_factors(formula: str, table: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """Give a factor such as ``school:pupil`` a column, unless every combination occurs.

    Bambi would make a group, and a column of its dense matrix, for every pupil in every school.
    """
    for bracket in reversed(brackets(formula)):
        factors = {term.factor.name: term.factor.components for term in bracket.terms}
        if any(isinstance(part, Call) for parts in factors.values() for part in parts):
            continue
        texts, combined = [], False
        for name, parts in factors.items():
            columns = [part.name for part in parts]
            groups = table.groupby([table[column] for column in columns])
            if groups.ngroups < table[columns].nunique().prod():
                levels = groups.size().index.to_frame().astype(str).agg(":".join, axis=1)
                labels = pd.Categorical.from_codes(groups.ngroup(), levels, ordered=True)
                table = table.assign(**{name: labels})
                columns, combined = [name], True
            texts.append(":".join(map(quoted, columns)))
        if combined:
            terms = " + ".join(f"({bracket.effects} | {text})" for text in texts)
            formula = formula[: bracket.start] + terms + formula[bracket.stop :]
    return formula, table


def _check_terms(formula: str, table: pd.DataFrame) -> None:
    """Compute every term once, to name what fails before Bambi meets it."""
    used = parse(formula, table.columns).var_names
    try:
        terms = Terms(formula, table[[name for name in table if name in used]], {})
    except KeyError as error:
        raise ValueError(
            f"The formula calls {error}, which Bambi does not know. "
            f"It knows {', '.join(TRANSFORMATIONS)} and NumPy's, as in np.sqrt(x)."
        ) from error
    except (TypeError, AttributeError) as error:
        raise ValueError(f"Cannot compute the terms of {formula!r}: {error}") from error
    for part in [[terms.response], terms.common, terms.offsets, *chain(*terms.varying.values())]:
        terms.matrix(part)


def check_model(model: bmb.Model) -> None:
    """Refuse a formula that Bambi read only in part, text among numbers, and names that clash."""
    if model.family.name != "gaussian":
        return  # Other families have other rules, and fit refuses them by name.
    parsed = parse(model.formula.main, model.data.columns)
    check_names(parsed)
    check_values(parsed, model.data)


def check_width(formula: str, table: pd.DataFrame) -> None:
    """Count groups and coefficients, from below, before Bambi makes a matrix of them."""

    def columns(part: Variable | Call) -> int:
        names = list(part.var_names & set(table.columns))
        text = isinstance(part, Variable) and not is_numeric_dtype(table[part.name])
        if names and (text or is_declared_category(part)):
            levels = len(table[names].drop_duplicates())
            if levels == 1:
                raise ValueError(f"{part.name!r} is constant. Take it out of the formula.")
            return levels - 1
        return internals.spline_width(part) if isinstance(part, Call) else 1

    def width(term: Term | Intercept) -> int:
        return math.prod(map(columns, components([term])))

    parsed = parse(formula, table.columns)
    factors: dict[str, tuple[int, int]] = {}
    for term in parsed.group_terms:
        ids = term.factor.var_names & set(table.columns)
        _, q = factors.get(term.factor.name, (0, 0))
        groups = math.prod(table[name].nunique() for name in ids)
        factors[term.factor.name] = groups, q + width(term.expr)
    check_size(len(table), sum(map(width, parsed.common_terms)), list(factors.values()))
