"""The groups of a DataTree that ArviZ needs for its checks, beyond the posterior itself."""

import numpy as np
import xarray as xr

from chapter17.modelling.terms import places
from chapter17.results.draws import Draws
from chapter17.results.scores import log_likelihoods
from chapter17.results.streams import stream

PRIOR_DRAWS = 1000


def further_groups(fit: Draws) -> dict[str, xr.Dataset]:
    """The prior, both kinds of predictive draws, the log likelihood and the log prior."""
    design, rng = fit.design, stream(fit._seed, "prior")
    prior = Draws.from_prior(fit.model, design, fit._priors, PRIOR_DRAWS, rng)
    predicted = fit.predict()
    densities = np.vstack(list(log_likelihoods(fit._parameters, design.rows, design.y)))

    def by_row(draws: xr.DataArray) -> xr.Dataset:
        return draws.rename(row="__obs__").to_dataset(name=design.response)

    return {
        "prior": prior._groups()["prior"],
        "prior_predictive": by_row(prior.predict()),
        "posterior_predictive": by_row(predicted),
        "log_likelihood": by_row(predicted.copy(data=densities.reshape(predicted.shape))),
        "log_prior": xr.Dataset({name: fit._array(v) for name, v in _log_prior(fit).items()}),
    }


def _log_prior(fit: Draws) -> dict[str, np.ndarray]:
    """One part for each common term, for sigma_y and for each factor's Sigma.

    The group effects' own density is left out, since power-scaling it would change the model and
    not a prior (Kallioinen, Paananen, Buerkner and Vehtari, 2024).
    """
    priors, p = fit._priors, fit._parameters
    of_beta = priors.log_density_of_beta(p.beta)
    parts = {term.name: of_beta[:, own].sum(1) for term, own in places(fit.design.common_terms)}
    parts["sigma"] = priors.sigma.log_density(p.sigma)
    loadings, blocks = np.linalg.solve(priors.basis, p.loadings), iter(priors.blocks)
    for name, factor in fit.design.factors.items():
        own_blocks = [next(blocks) for _ in factor.blocks]
        densities = [
            b.log_density(p.sigma, loadings[:, b.columns][..., b.columns]) for b in own_blocks
        ]
        parts[f"Sigma|{name}"] = np.sum(densities, axis=0)
    return parts
