"""The parameters' two sets of names: Bambi's, and the slides'."""

from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from .design import Design, width


def notation(design: Design) -> pd.Series:
    """What each global parameter is, indexed by the slides' symbol for it."""
    names = list(dict.fromkeys(["Intercept", *design.common_names, *design.varying_names]))
    number = {name: k for k, name in enumerate(names)}
    terms = {f"beta_{number[name]}": name for name in design.common_names}
    terms["sigma_y"] = "sd within groups" if design.group else "residual sd"
    terms |= {f"sigma_{number[name]}": f"sd of {name}" for name in design.varying_names}
    pairs = list(combinations(design.varying_names, 2))
    for a, b in pairs:
        symbol = "rho" if len(pairs) == 1 else f"rho_{number[a]}{number[b]}"
        terms[symbol] = f"correlation of {a} and {b}"
    return pd.Series(terms, name="term")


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
        variables[name] = (("chain", "draw", *labels), values.reshape(shape))
        coords.update(labels)

    start = 0
    for term in design.common_terms:
        columns = slice(start, start := start + width(term.term))
        add(term.name, beta[..., columns], term.coords)
    add("sigma", sigma, {})
    start = 0
    for term in design.varying_terms:
        columns = slice(start, start := start + width(term.term.expr))
        add(term.name, effects[..., columns], term.coords)
        add(f"{term.name}_sigma", sds[..., columns], dict(list(term.coords.items())[1:]))
    if pairs := [f"{a}, {b}" for a, b in combinations(design.varying_names, 2)]:
        add(f"{design.group}_corr", correlations, {f"{design.group}_corr_dim": pairs})
    return xr.Dataset(variables, coords, {"modeling_interface": "bambi"})
