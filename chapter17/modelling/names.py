"""Refuse names that cannot serve: of a term, for its draws, and of a prior, for a term."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

import bambi as bmb
from formulae.terms import Call, Model, Term

# Names that Bambi and ArviZ give to parameters and dimensions.
_RESERVED = {"Intercept", "mu", "sigma", "chain", "draw", "sample", "__obs__"}
_PRIOR_CLASSES = ["common", "group_specific"]


def check_names(parsed: Model) -> None:
    """Refuse a term whose name cannot serve as the name of its draws."""
    groups = {term.factor.name for term in parsed.group_terms}
    common = [term for term in parsed.common_terms if isinstance(term, Term)]
    taken = _RESERVED | {f"{name}_corr" for name in groups} | {f"{t.name}_dim" for t in common}
    slopes = [term.expr for term in parsed.group_terms if isinstance(term.expr, Term)]
    factors = [term.factor for term in parsed.group_terms]
    for term in [parsed.response.term, *common, *slopes, *factors]:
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


def check_prior_names(parsed: Model, priors: Mapping[str, bmb.Prior]) -> None:
    names = [term.name for term in parsed.terms] + ["sigma"]
    for name, prior in priors.items():
        if name == "covariance" and name not in names:
            raise ValueError("That prior goes to the fit: ch.fit(model, covariance=ch.Decov()).")
        if name not in [*names, "mu", *_PRIOR_CLASSES]:
            near = get_close_matches(str(name), names, n=1)
            hint = f"Did you mean {near[0]!r}? " if near else ""
            raise ValueError(f"No term takes the prior {name!r}. {hint}The names are {names}.")
        if name != "mu" and not isinstance(prior, bmb.Prior):
            raise ValueError(f"The prior for {name!r} must be a bmb.Prior, not {prior!r}.")
