"""Each Python tool's way from a table to a posterior."""

from typing import Any

import bambi as bmb
import numpy as np
import pandas as pd
import pymc as pm
from formulae import model_description

import chapter17 as ch

from .designs import Design

SEED = 84735


def ours(design: Design, table: pd.DataFrame, draws: int, seed: int, decov: bool = False) -> Any:
    """`ch.fit`, with Exponential priors on the groups' sds or with rstanarm's."""
    model = ch.model(design.formula, table, _priors(design, on_sds=not decov))
    return ch.fit(model, ch.Decov() if decov else None, draws, seed).idata


def bambi(design: Design, table: pd.DataFrame, noncentered: bool, **options: Any) -> Any:
    """Bambi with nutpie. Its intercepts and slopes are independent."""
    priors = _priors(design, on_sds=True)
    model = bmb.Model(design.formula, table, priors=priors, noncentered=noncentered)
    return model.fit(inference_method="nutpie", **_sampling(**options))


def by_hand(design: Design, table: pd.DataFrame, **options: Any) -> Any:
    """The runners in PyMC: each level centred, and each slope non-centred given the level."""
    runner, names = pd.factorize(table["runner"])
    age, count = table["age"].to_numpy(), len(names)
    with pm.Model():
        beta_0, slope = (pm.Normal(name, *prior) for name, prior in design.normals.items())
        sigma_y = pm.Exponential("sigma_y", design.rates[0])
        if len(design.rates) == 1:
            level = pm.Normal("level", beta_0, pm.Exponential("sd", design.rates[0]), shape=count)
        else:
            # LKJCholeskyCov states the same prior, and gives half the effective draws a second.
            sds, rho = pm.Exponential("sds", np.array(design.rates)), pm.Uniform("rho", -1, 1)
            level = pm.Normal("level", beta_0, sds[0], shape=count)
            own = pm.math.sqrt(1 - rho**2) * pm.Normal("z", shape=count)
            slopes = slope + sds[1] * (rho * (level - beta_0) / sds[0] + own)
            slope = pm.Deterministic("slopes", slopes)[runner]
        pm.Normal("net", level[runner] + slope * age, sigma_y, observed=table["net"])
        return pm.sample(nuts_sampler="nutpie", **_sampling(**options))


def _sampling(adaptation: str, seed: int, **length: int) -> dict[str, Any]:
    quiet = {"progressbar": False, "compute_convergence_checks": False}
    return (
        quiet
        | length
        | {"chains": 4, "cores": 1, "random_seed": seed, "nuts": {"adaptation": adaptation}}
    )


def _priors(design: Design, on_sds: bool) -> dict[str, bmb.Prior]:
    priors = {
        name: bmb.Prior("Normal", mu=mu, sigma=sd) for name, (mu, sd) in design.normals.items()
    }
    priors["sigma"] = bmb.Prior("Exponential", lam=design.rates[0])
    for term in model_description(design.formula).group_terms if on_sds else []:
        name = term.name.replace("Intercept|", "1|")
        rate = design.rates[0 if name.startswith("1|") else -1]
        priors[name] = bmb.Prior("Normal", mu=0, sigma=bmb.Prior("Exponential", lam=rate))
    return priors
