"""The helper's side of each comparison with a witness, through its public names only."""

import bambi as bmb
import numpy as np

import chapter17 as ch
from tests.witnesses.definitions import variance_parameters

SEED = 84735
DRAWS = 5000


def bambi_model(case, table=None, priors=True):
    table = ch.load(case.data) if table is None else table
    varying = f"I({case.varying} - {case.origin})" if case.origin else case.varying
    terms = [*case.common, f"({varying} | {case.group})"] if case.group else case.common
    formula = f"{case.response} ~ {' + '.join(terms)}"
    return bmb.Model(formula, table, priors=bambi_priors(case) if priors else None)


def bambi_priors(case):
    """Only the last common term may have more than one coefficient."""
    names = ["Intercept", *case.common]
    means, sds = (
        np.split(v, range(1, len(names))) for v in np.array([case.prior_mean, case.prior_sd])
    )
    priors = {
        name: bmb.Prior("Normal", mu=mean.squeeze(), sigma=sd.squeeze())
        for name, mean, sd in zip(names, means, sds, strict=True)
    }
    priors["sigma"] = bmb.Prior("Exponential", lam=case.sigma_rate)
    if case.sigma_0_rate:
        sd = bmb.Prior("Exponential", lam=case.sigma_0_rate)
        priors[f"1|{case.group}"] = bmb.Prior("Normal", mu=0, sigma=sd)
    return priors


def fit_case(case, table=None, draws=DRAWS, seed=SEED):
    covariance = ch.Decov() if case.group and not case.sigma_0_rate else None
    return ch.fit(bambi_model(case, table), covariance=covariance, draws=draws, seed=seed)


def parameters(fit):
    """Draws of beta_k, the variance parameters and the group effects b_k[label]."""
    posterior, mean = fit.idata.posterior, fit.model.parameters["mu"]
    sigma_y = posterior["sigma"].to_numpy()
    beta = np.dstack([posterior[name] for name in ["Intercept", *mean.common_terms]])
    named = {f"beta_{k}": beta[..., k] for k in range(beta.shape[-1])} | {"sigma_y": sigma_y}
    if fit.design.factors:
        named |= variance_parameters(sigma_y, fit.covariance())
    for k, term in enumerate(mean.group_specific_terms):
        named |= by_label(f"b_{k}", posterior[term])
    return named


def by_label(name, draws):
    labels, values = draws[draws.dims[-1]].to_numpy(), draws.to_numpy()
    return {f"{name}[{label}]": values[..., j] for j, label in enumerate(labels)}


def predictions(fit, rows):
    draws = fit.predict(rows).to_numpy()
    return {f"prediction_{k}": draws[..., k] for k in range(len(rows))}
