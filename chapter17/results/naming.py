"""The parameters' two sets of names: Bambi's, and the slides'."""

import numpy as np
import pandas as pd
import xarray as xr

from chapter17.engine.parameters import Parameters
from chapter17.modelling.design import Design
from chapter17.modelling.factors import Factor
from chapter17.modelling.limits import check_size
from chapter17.modelling.terms import Term, places
from chapter17.results.streams import stream


def in_notation(design: Design, p: Parameters) -> tuple[pd.Series, np.ndarray]:
    """What each global parameter is, indexed by the slides' symbol, and its draws."""
    terms = {f"beta_{k}": name for k, name in _numbered(design.common_names)}
    terms["sigma_y"] = "sd within groups" if design.factors else "residual sd"
    draws = [p.beta, p.sigma]
    for factor in design.factors.values():
        is_alone, varying = len(design.factors) == 1, _numbered(factor.coefficients)
        index, whose = ("", "") if is_alone else (f"[{factor.name}]", f" by {factor.name}")
        terms |= {f"sigma_{k}{index}": f"sd of {name}{whose}" for k, name in varying}
        for one, other in factor.pairs:
            (i, first), (j, second) = varying[one], varying[other]
            symbol = "rho" if len(varying) == 2 else f"rho_{i}{j}"
            terms[symbol + index] = f"correlation of {first} and {second}{whose}"
        columns = factor.membership.columns
        draws += [p.sds(columns), p.correlations(columns, factor.pairs)]
    return pd.Series(terms, name="term"), np.column_stack(draws)


def _numbered(names: list[str]) -> list[tuple[int, str]]:
    """Number 0 is kept for the intercept."""
    return list(enumerate(names, 0 if "Intercept" in names else 1))


def as_dataset(design: Design, p: Parameters, chains: int, seed: int) -> xr.Dataset:
    """A copy of the draws, laid out as Bambi lays out a posterior."""
    coords: dict = {"chain": np.arange(chains), "draw": np.arange(len(p) // chains)}
    variables = {}

    def add(name: str, values: np.ndarray, labels: dict) -> None:
        shape = (chains, -1, *map(len, labels.values()))
        variables[name] = (("chain", "draw", *labels), values.reshape(shape).copy())
        coords.update(labels)

    for term, columns in places(design.common_terms):
        add(term.name, p.beta[:, columns], _levels(term, f"{term.name}_dim"))
    add("sigma", p.sigma, {})
    for factor, effects in zip(design.factors.values(), p.effects, strict=True):
        effects, sds = _for_all_levels(factor, effects, p, seed), p.sds(factor.membership.columns)
        for term, columns in places(factor.terms):
            dimension = f"{term.name.split('|')[0]}__expr_dim"
            if coords.get(dimension, term.levels) != term.levels:  # only one has an intercept
                dimension = f"{term.name}__expr_dim"
            levels = _levels(term, dimension)
            add(term.name, effects[..., columns], {_groups_dim(factor): factor.levels} | levels)
            add(f"{term.name}_sigma", sds[:, columns], levels)
        if pairs := [", ".join(factor.coefficients[k] for k in pair) for pair in factor.pairs]:
            correlations = p.correlations(factor.membership.columns, factor.pairs)
            add(f"{factor.name}_corr", correlations, {f"{factor.name}_corr_dim": pairs})
    return xr.Dataset(variables, coords, {"modeling_interface": "bambi"})


def from_dataset(design: Design, draws: xr.Dataset, loadings: np.ndarray) -> Parameters:
    """Undo `as_dataset`. The sds and correlations would give the loadings only to rounding."""
    count = len(loadings)
    beta = np.hstack([draws[term.name].values.reshape(count, -1) for term in design.common_terms])
    effects = []
    for factor in design.factors.values():
        own = [draws[term.name].sel({_groups_dim(factor): factor.groups}) for term in factor.terms]
        effects.append(np.dstack([a.values.reshape(count, len(factor.groups), -1) for a in own]))
    return Parameters(draws["sigma"].values.ravel(), loadings, beta, effects)


def _for_all_levels(factor: Factor, effects: np.ndarray, p: Parameters, seed: int) -> np.ndarray:
    """Bambi expects effects for its levels with no rows too. They keep their prior."""
    if factor.levels == factor.groups:
        return effects
    check_size(factors=[(len(factor.levels), effects.shape[2])], draws=len(p))
    result = p.new_effects(factor.membership.columns, len(factor.levels), stream(seed, factor.name))
    result[:, pd.Index(factor.levels).get_indexer(factor.groups)] = effects
    return result


def _groups_dim(factor: Factor) -> str:
    return f"{factor.name}__factor_dim"


def _levels(term: Term, dimension: str) -> dict[str, list]:
    return {dimension: term.levels} if term.levels else {}
