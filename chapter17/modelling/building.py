"""Build a Bambi model from a user's table, refusing what would silently go wrong."""

import calendar
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping
from difflib import get_close_matches

import bambi as bmb
import numpy as np
import pandas as pd
from formulae.categorical import ENCODINGS
from formulae.terms import Call, Intercept, Model, Term, Variable
from pandas.api.types import is_numeric_dtype, is_string_dtype

from chapter17.modelling.design import require_column
from chapter17.modelling.limits import check_size
from chapter17.modelling.scope import check_finite
from chapter17.modelling.syntax import brackets, components, is_declared_category, parse
from chapter17.modelling.terms import Terms, computed_columns
from chapter17.reading.cells import is_number, strays

# Names that Bambi and ArviZ give to parameters and dimensions.
_RESERVED = {"Intercept", "mu", "sigma", "chain", "draw", "sample", "__obs__"}
_PRIOR_CLASSES = ["common", "group_specific"]
_FUNCTIONS = "C, S, T, I, center, scale, bs, poly, binary, offset, abs, log, exp"
# Labels that start like 12 kg, $5, 1:05:30 or Jan-24 are measurements, but 18-25 and 65+ are bands.
_MEASUREMENT = re.compile(rf"\W*\d|({'|'.join(calendar.month_abbr[1:])})[a-z]*\W+\d", re.IGNORECASE)
_BAND = re.compile(r"(?P<low>[1-9]\d*|0) ?(-|\u2013|to) ?(?P<high>[1-9]\d*)|[<>]=? ?\d+|\d+\+")
_DATE = re.compile(r"\d+([-./])\d+\1\d+|\d{4}-\d\d|[a-z]{3}\W+\d", re.IGNORECASE)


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
    >>> sleep = ch.load("sleepstudy")  # doctest: +SKIP
    >>> fit = ch.fit(ch.model("Reaction ~ Days + (Days | Subject)", sleep))  # doctest: +SKIP
    """
    if not isinstance(formula, str) or not isinstance(data, pd.DataFrame):
        raise TypeError(
            "ch.model takes a formula as text and then a DataFrame, such as ch.read_table gives. "
            f"It got {type(formula).__name__} and {type(data).__name__}."
        )
    check_size(rows=len(data))
    terms = parse(formula, data.columns)
    used = _columns_used(terms, data)
    _check_names(terms)
    _check_prior_names(terms, priors or {})

    table = data.assign(**{name: _plain(data[name]) for name in used})
    _check_values(terms, table)
    table = _drop_blanks(table, used)
    for name in used:
        table[name] = _settle(table[name], is_id=name in _group_columns(terms))
    table = table.astype(
        dict.fromkeys(computed_columns(terms, table) - _group_columns(terms), float)
    )
    formula, table = _with_combined_factors(formula, table)
    _check_width(parse(formula, table.columns), table)
    _check_terms(formula, table)
    return bmb.Model(formula, table, priors=dict(priors or {}))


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
            present = table[columns].drop_duplicates().sort_values(columns).astype(str)
            if len(present) < present.nunique().prod():
                levels = present.agg(":".join, axis=1)
                first, *others = (table[column].astype(str) for column in columns)
                labels = first.str.cat(others, sep=":")
                table = table.assign(**{name: pd.Categorical(labels, levels, ordered=True)})
                columns, combined = [name], True
            texts.append(":".join(map(_quoted, columns)))
        if combined:
            terms = " + ".join(f"({bracket.effects} | {text})" for text in texts)
            formula = formula[: bracket.start] + terms + formula[bracket.stop :]
    return formula, table


def _quoted(name: object) -> str:
    return str(name) if re.fullmatch(r"[^\W\d_]\w*", str(name)) else f"`{name}`"


def _check_terms(formula: str, table: pd.DataFrame) -> None:
    """Compute every term once, to name what fails before Bambi meets it."""
    used = parse(formula, table.columns).var_names
    try:
        terms = Terms(formula, table[[name for name in table if name in used]], {})
    except KeyError as error:
        raise ValueError(
            f"The formula calls {error}, which Bambi does not know. "
            f"It knows {_FUNCTIONS} and NumPy's functions, as in np.sqrt(x)."
        ) from error
    except (TypeError, AttributeError) as error:
        raise ValueError(f"Cannot compute the terms of {formula!r}: {error}") from error
    for part in [[terms.response], terms.common, terms.offsets, *terms.varying.values()]:
        terms.matrix(part)


def check_model(model: bmb.Model) -> None:
    """Raise a ValueError if Bambi has built another model than the one that was written.

    It finds a formula read only in part, text among numbers, and names that clash.

    Parameters
    ----------
    model : bambi.Model
    """
    if model.family.name != "gaussian":
        return  # Other families have other rules, and fit refuses them by name.
    terms = parse(model.formula.main, model.data.columns)
    _check_names(terms)
    _check_values(terms, model.data)


def _group_columns(terms: Model) -> set[str]:
    return {name for term in terms.group_terms for name in term.factor.var_names}


def _columns_used(terms: Model, data: pd.DataFrame) -> list[str]:
    # A constant inside a call is listed under the empty name.
    names = terms.var_names - {""} - (set(ENCODINGS) - set(data.columns))
    for name in sorted(names):
        require_column(data, name)
        if list(data.columns).count(name) > 1:
            raise ValueError(f"The table has several columns called {name!r}. Rename them.")
    response = terms.response.var_names
    if twice := [name for term in terms.terms for name in term.var_names & response if name]:
        raise ValueError(f"{twice[0]!r} stands on both sides of the formula.")
    return [name for name in data.columns if name in names]


def _check_names(terms: Model) -> None:
    """Refuse a term whose name cannot serve as the name of its draws."""
    groups = {term.factor.name for term in terms.group_terms}
    common = [term for term in terms.common_terms if isinstance(term, Term)]
    taken = _RESERVED | {f"{name}_corr" for name in groups} | {f"{t.name}_dim" for t in common}
    slopes = [term.expr for term in terms.group_terms if isinstance(term.expr, Term)]
    factors = [term.factor for term in terms.group_terms]
    for term in [terms.response.term, *common, *slopes, *factors]:
        name = term.name
        if name in taken and name not in groups - {t.name for t in common}:
            cause = "the model already uses that name for something else"
        elif name in _PRIOR_CLASSES and term in common:
            cause = "Bambi uses that name for a whole class of priors"
        elif name.endswith("_offset"):
            cause = "Bambi discards the draws of a name that ends in _offset"
        elif sign := re.search("[/|]", name):
            cause = f"draws cannot be stored under a name with {sign[0]!r} in it"
        else:
            continue
        if any(isinstance(part, Call) for part in term.components):
            advice = "Compute it as a new column of the table, and use that column."
        else:
            old = next(
                (part.name for part in term.components if re.search("[/|]", part.name)), name
            )
            new = re.sub(r"\W+", "_", old) + "_value"
            advice = f"Rename the column first: table = table.rename(columns={{{old!r}: {new!r}}})"
        raise ValueError(f"A term cannot be called {name!r}: {cause}. {advice}")


def _check_prior_names(terms: Model, priors: Mapping[str, bmb.Prior]) -> None:
    names = [term.name for term in terms.terms] + ["sigma"]
    for name, prior in priors.items():
        if name == "covariance" and name not in names:
            raise ValueError("That prior goes to the fit: ch.fit(model, covariance=ch.Decov()).")
        if name not in [*names, "mu", *_PRIOR_CLASSES]:
            near = get_close_matches(str(name), names, n=1)
            hint = f"Did you mean {near[0]!r}? " if near else ""
            raise ValueError(f"No term takes the prior {name!r}. {hint}The names are {names}.")
        if name != "mu" and not isinstance(prior, bmb.Prior):
            raise ValueError(f"The prior for {name!r} must be a bmb.Prior, not {prior!r}.")


def _plain(column: pd.Series) -> pd.Series:
    """Leave a column as NumPy numbers, text or categories, with NaN for every blank."""
    if column.dtype == object:
        column = column.where(column.notna(), np.nan).infer_objects()
    if is_numeric_dtype(column):
        return column if isinstance(column.dtype, np.dtype) else column.astype(float)
    if column.dtype.kind in "mM" or column.dtype == object or is_string_dtype(column.dtype):
        column = column.astype("str")
    blanks = [label for label in column.dropna().unique() if not str(label).strip()]
    return column.mask(column.isin(blanks)) if blanks else column


def _place(column: pd.Series, label: str) -> str:
    position = int(np.argmax(column.astype(str) == label))
    where = f"row {position + 1} of the table (index {column.index[position]})"
    return f"{column.name!r} holds {label!r} in {where}"


def _labels(column: pd.Series) -> list[str]:
    return [str(label) for label in column.dropna().unique()]


def _check_values(terms: Model, table: pd.DataFrame) -> None:
    """Refuse text that Bambi would take for categories, though it was meant as numbers."""
    for name in terms.response.var_names & set(table.columns):
        if not is_numeric_dtype(table[name]) and table[name].notna().any():
            _refuse_text(table[name], is_response=True)
    predictors = components(terms.common_terms + [term.expr for term in terms.group_terms])
    undeclared = {
        n for part in predictors if not is_declared_category(part) for n in part.var_names
    }
    for name in sorted(undeclared & set(table.columns)):
        if _looks_like_quantity(table[name]):
            _refuse_text(table[name], is_response=False)
    for name in sorted(_group_columns(terms) & set(table.columns)):
        _check_ids(table[name], table.attrs.get("merged", {}).get(name))


def _looks_like_quantity(column: pd.Series) -> bool:
    if is_numeric_dtype(column):
        return False
    if isinstance(column.dtype, pd.CategoricalDtype) and (
        column.cat.ordered or is_numeric_dtype(column.cat.categories)
    ):
        return False
    labels = [label.strip() for label in _labels(column)]
    return 2 * sum(map(_is_measurement, labels)) > len(labels)


def _is_measurement(label: str) -> bool:
    band = _BAND.fullmatch(label)
    if band and (not band["low"] or int(band["low"]) < int(band["high"])):
        return False
    return bool(_MEASUREMENT.match(label))


def _refuse_text(column: pd.Series, is_response: bool) -> None:
    labels, cells = _labels(column), f"table[{column.name!r}]"
    others = [label for label in labels if not is_number(label.strip())]
    if not others:
        cause = (
            f"{_place(column, labels[0])}: its numbers are stored as text or as categories. "
            f"Convert them, as in pd.to_numeric({cells})."
        )
    elif 2 * len(others) <= len(labels):
        cause = (
            f"{_place(column, others[0])}, which is not a plain number. Make it one, or mark it "
            f"as missing, as in ch.read_table(path, missing={others[:1]})."
        )
    elif _DATE.search(others[0]):
        cause = (
            f"{_place(column, others[0])}, which is a date. Count the days from the first one: "
            f"dates = pd.to_datetime({cells}, format=...), then (dates - dates.min()).dt.days."
        )
    else:
        cause = (
            f"{_place(column, others[0])}, which is not a plain number. Take any unit off, as in "
            f"pd.to_numeric({cells}.str.removesuffix('%'))."
        )
    as_categories = f"For categories, write C({_quoted(column.name)})."
    rule = "The response must be numbers." if is_response else as_categories
    raise ValueError(f"The column {cause} {rule}")


def _check_ids(column: pd.Series, merged: tuple[str, str] | None) -> None:
    if merged and is_numeric_dtype(column):
        raise ValueError(
            f"The ids {merged[0]} and {merged[1]} in {column.name!r} were read as one number. "
            f"Keep them apart with ch.read_table(path, text={[column.name]})."
        )
    for label in strays(_labels(column)):
        if label.startswith("#") or not any(map(str.isalnum, label)):
            raise ValueError(
                f"The column {_place(column, label)}, which would count as a group. "
                f"Correct it, or mark it as missing, as in ch.read_table(path, missing={[label]})."
            )


def _drop_blanks(table: pd.DataFrame, used: list[str]) -> pd.DataFrame:
    blank = table[used].isna()
    counts = ", ".join(f"{n:,} in {name!r}" for name, n in blank.sum().items() if n)
    complete = table[~blank.any(axis=1).to_numpy()]
    if complete.empty:
        raise ValueError(
            f"No row is complete: blanks are {counts}." if counts else "No rows given."
        )
    if counts:
        dropped = len(table) - len(complete)
        warnings.warn(
            f"Dropped {dropped:,} of {len(table):,} rows for blanks: {counts}.", stacklevel=3
        )
    return complete


def _settle(column: pd.Series, is_id: bool) -> pd.Series:
    """Give a column without blanks its final type."""
    if is_numeric_dtype(column):
        check_finite(column.to_numpy(float)[:, None], [str(column.name)], column.index.to_numpy())
        # One blank makes pandas store ids as floats, and group 1 would be labelled 1.0.
        whole = is_id and column.dtype.kind == "f" and (column % 1 == 0).all()
        return column.astype("int64") if whole and column.abs().max() < 2**63 else column
    first: dict[str, str] = {}
    for label in _labels(column):
        key = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
        if first.setdefault(key, label) != label:
            message = f"The column {_place(column, label)}, and also {first[key]!r}."
            warnings.warn(f"{message} They count as different labels.", stacklevel=3)
            break
    column = column.astype("category").cat.remove_unused_categories()
    # Bambi sorts the levels unless they are ordered, and would lose a declared baseline.
    return column if column.cat.categories.is_monotonic_increasing else column.cat.as_ordered()


def _check_width(terms: Model, table: pd.DataFrame) -> None:
    """Count groups and coefficients, from below, before Bambi makes a matrix of them."""

    def columns(part: Variable | Call) -> int:
        names = list(part.var_names & set(table.columns))
        text = isinstance(part, Variable) and not is_numeric_dtype(table[part.name])
        if names and (text or is_declared_category(part)):
            levels = len(table[names].drop_duplicates())
            if levels == 1:
                raise ValueError(f"{part.name!r} is constant. Take it out of the formula.")
            return levels - 1
        if isinstance(part, Call) and part.call.callee in ("bs", "poly"):
            settings = [*part.call.args[1:2], *map(part.call.kwargs.get, ["df", "degree"])]
            return next((s.value for s in settings if type(getattr(s, "value", "")) is int), 1)
        return 1

    def width(term: Term | Intercept) -> int:
        return math.prod(map(columns, components([term])))

    common = sum(map(width, terms.common_terms))
    varying = sum(width(term.expr) for term in terms.group_terms)
    ids = [term.factor.var_names & set(table.columns) for term in terms.group_terms]
    groups = max((math.prod(table[n].nunique() for n in names) for names in ids), default=0)
    check_size(rows=len(table), groups=groups, common=common, varying=varying)
