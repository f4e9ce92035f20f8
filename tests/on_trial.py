"""The helper's side of each comparison with a witness, through its public names only."""

import bambi as bmb
import numpy as np

import chapter17 as ch
from tests.witnesses import definitions
from tests.witnesses.definitions import suffixes

SEED = 84735
DRAWS = 5000


def bambi_model(case, table=None, priors=True):
    table = ch.load(case.data) if table is None else table
    varying = f"I({case.varying} - {case.origin})" if case.origin else case.varying
    terms = [*case.common, f"({varying} | {case.group})"] if case.group else case.common
    formula = f"{case.response} ~ {' + '.join(terms)}"
    chosen = bambi_priors(case)
    if case.sigma_0_rate:
        sd = bmb.Prior("Exponential", lam=case.sigma_0_rate)
        chosen[f"1|{case.group}"] = bmb.Prior("Normal", mu=0, sigma=sd)
    return bmb.Model(formula, table, priors=chosen if priors else None)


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
    return priors


def fit_case(case, table=None, draws=DRAWS, seed=SEED):
    covariance = ch.Decov() if case.group and not case.sigma_0_rate else None
    return ch.fit(bambi_model(case, table), covariance=covariance, draws=draws, seed=seed)


def several_model(case, table=None, priors=True):
    """The model of a case with several factors."""
    terms = (
        f"({varying} | {name})" for varying, name in zip(case.varying, case.group, strict=True)
    )
    formula = f"`{case.response}` ~ {' + '.join([*case.common, *terms])}"
    table = case.table if table is None else table
    return ch.model(formula, table, bambi_priors(case) if priors else None)


def parameters(fit):
    """Draws of beta_k, the variance parameters and the group effects b_k[label].

    With several factors, each one's name follows the symbol, as in ``b_0[plate][a]``.
    """
    posterior, mean = fit.idata.posterior, fit.model.parameters["mu"]
    beta = np.dstack([posterior[name] for name in ["Intercept", *mean.common_terms]])
    named = {f"beta_{k}": beta[..., k] for k in range(beta.shape[-1])} | variance_parameters(fit)
    for factor, whose in suffixes(fit.design.factors).items():
        terms = [term for term in mean.group_specific_terms if term.endswith(f"|{factor}")]
        for k, term in enumerate(terms):
            named |= by_label(f"b_{k}{whose}", posterior[term])
    return named


def variance_parameters(fit):
    """Draws of sigma_y, the sds, and the correlations that the model does not fix at 0."""
    sigma_y = fit.noise().to_numpy()
    named = {"sigma_y": sigma_y}
    for factor, whose in suffixes(fit.design.factors).items():
        own = definitions.variance_parameters(sigma_y, fit.covariance(factor), whose)
        named |= {name: draws for name, draws in own.items() if draws.any()}
    return named


def by_label(name, draws):
    labels, values = draws[draws.dims[-1]].to_numpy(), draws.to_numpy()
    return {f"{name}[{label}]": values[..., j] for j, label in enumerate(labels)}


def predictions(fit, rows):
    draws = fit.predict(rows).to_numpy()
    return {f"prediction_{k}": draws[..., k] for k in range(len(rows))}
