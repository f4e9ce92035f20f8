"""The parameters' two sets of names: Bambi's, and the slides'."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from chapter17.modelling.design import Design
from chapter17.modelling.terms import Term


def notation(design: Design) -> pd.Series:
    """What each global parameter is, indexed by the slides' symbol for it."""
    common, varying = _numbered(design.common_names), _numbered(design.varying_names)
    terms = {f"beta_{k}": name for k, name in common}
    terms["sigma_y"] = "sd within groups" if design.group else "residual sd"
    terms |= {f"sigma_{k}": f"sd of {name}" for k, name in varying}
    for (i, first), (j, second) in combinations(varying, 2):
        terms["rho" if len(varying) == 2 else f"rho_{i}{j}"] = (
            f"correlation of {first} and {second}"
        )
    return pd.Series(terms, name="term")


def _numbered(names: list[str]) -> list[tuple[int, str]]:
    """Number 0 is kept for the intercept."""
    return list(enumerate(names, 0 if "Intercept" in names else 1))


def as_dataset(
    design: Design,
    beta: np.ndarray,
    sigma: np.ndarray,
    effects: np.ndarray,
    sds: np.ndarray,
    correlations: np.ndarray,
) -> xr.Dataset:
    """Lay out arrays whose first axes are (chain, draw) as Bambi lays out a posterior."""
    coords = {"chain": np.arange(len(sigma)), "draw": np.arange(sigma.shape[1])}
    variables = {}

    def add(name: str, values: np.ndarray, labels: dict) -> None:
        shape = (*sigma.shape, *map(len, labels.values()))
        variables[name] = (("chain", "draw", *labels), values.reshape(shape).copy())
        coords.update(labels)

    for term, columns in _places(design.common_terms):
        add(term.name, beta[..., columns], _levels(term, f"{term.name}_dim"))
    add("sigma", sigma, {})
    for term, columns in _places(design.varying_terms):
        levels = _levels(term, f"{term.name.split('|')[0]}__expr_dim")
        groups = {f"{design.group}__factor_dim": design.levels}
        add(term.name, effects[..., columns], groups | levels)
        add(f"{term.name}_sigma", sds[..., columns], levels)
    if pairs := [f"{a}, {b}" for a, b in combinations(design.varying_names, 2)]:
        add(f"{design.group}_corr", correlations, {f"{design.group}_corr_dim": pairs})
    return xr.Dataset(variables, coords, {"modeling_interface": "bambi"})


def _places(terms: list[Term]) -> Iterator[tuple[Term, slice]]:
    """Each term, and where its coefficients stand among those of all."""
    start = 0
    for term in terms:
        yield term, slice(start, start + len(term.coefficients))
        start += len(term.coefficients)


def _levels(term: Term, dimension: str) -> dict[str, list]:
    return {dimension: term.levels} if term.levels else {}
