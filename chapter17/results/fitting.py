"""From a Bambi model to draws: of the posterior (`fit`) or of the prior (`prior_predictive`)."""

from dataclasses import replace

import bambi as bmb
import numpy as np
from joblib import cpu_count

from chapter17.engine.convergence import warn
from chapter17.engine.parameters import Parameters
from chapter17.engine.progress import Progress
from chapter17.engine.regression import uncentre
from chapter17.engine.runs import run
from chapter17.engine.sampling import Settings
from chapter17.engine.theta import draw_from_prior
from chapter17.engine.threads import one_thread
from chapter17.modelling.building import check_model
from chapter17.modelling.design import Design
from chapter17.modelling.limits import check_count, check_size
from chapter17.modelling.priors import Decov, Priors
from chapter17.modelling.scope import check_scope
from chapter17.results.draws import Draws
from chapter17.results.posterior import Fit


@one_thread
def fit(
    model: bmb.Model,
    covariance: Decov | None = None,
    draws: int = 1000,
    seed: int | None = None,
    *,
    chains: int = 4,
    tune: int = 400,
    target_accept: float | None = None,
    cores: int | None = None,
) -> Fit:
    """Simulate the posterior of a Normal model with at most one grouping factor.

    NUTS samples sigma_y and Sigma with the coefficients integrated out. The coefficients are then
    drawn exactly. A `ConvergenceWarning` says what to do if the chains cannot be trusted.

    Parameters
    ----------
    model : bmb.Model
        Priors that you set are used or refused by name. The others get weak defaults.
    covariance : Decov, optional
        rstanarm's prior for Sigma. The default does not depend on units or origins.
    draws, chains, tune : int
        Each chain tunes for ``tune`` steps and then keeps ``draws`` draws.
    seed : int, optional
        Fixes the draws and all that follows from them, on any number of cores.
    target_accept : float, optional
        Closer to 1 gives smaller steps, and fewer divergences. The default is 0.9, or 0.98 for a
        model with correlations.
    cores : int, optional
        How many chains run at once. The default is all cores from 1,000 group effects on, and
        one below that, where more would be no faster.

    Examples
    --------
    >>> model = bmb.Model("net ~ age + (age | runner)", ch.load("running"))  # doctest: +SKIP
    >>> ch.fit(model, seed=1).summary()  # doctest: +SKIP
    """
    design, priors = _prepare(model, covariance, draws, chains)
    if target_accept is None:
        target_accept = 0.98 if len(design.varying_names) > 1 else 0.9
    if cores is None:
        cores = cpu_count() if len(design.groups) * len(design.varying_names) >= 1000 else 1
    settings = Settings(draws, chains, tune, target_accept, cores)
    rng = np.random.default_rng(seed)
    with Progress("Sampling") as progress:
        result = run(design.rows, design.y, priors, len(design.groups), settings, rng, progress)
    warn(result.problems)
    parameters, later = result.parameters(rng), int(rng.integers(2**63))
    return Fit(model, design, priors, parameters, chains, later, "posterior", result, settings)


@one_thread
def prior_predictive(
    model: bmb.Model, covariance: Decov | None = None, draws: int = 1000, seed: int | None = None
) -> Draws:
    """Draw every parameter from the priors that `fit` would use.

    Examples
    --------
    >>> ch.prior_predictive(model, seed=1).predict()  # simulated data sets  # doctest: +SKIP
    """
    design, priors = _prepare(model, covariance, draws, chains=1)
    rng = np.random.default_rng(seed)
    sigma, root = draw_from_prior(priors, draws, rng)
    beta = priors.mean + rng.standard_normal((draws, len(priors.mean))) @ priors.root.T
    root = sigma[:, None, None] * (priors.basis @ root)
    parameters = Parameters(sigma, root, uncentre(beta, priors), np.empty(draws))
    parameters = replace(parameters, effects=parameters.new_effects(len(design.groups), rng))
    return Draws(model, design, priors, parameters, 1, int(rng.integers(2**63)), "prior")


def _prepare(
    model: bmb.Model, covariance: Decov | None, draws: int, chains: int
) -> tuple[Design, Priors]:
    if not isinstance(model, bmb.Model):
        raise TypeError(f"Expected a model from bmb.Model or ch.model, not {type(model).__name__}.")
    check_count("draws", draws)
    check_count("chains", chains)
    check_model(model)
    check_scope(model)
    design = Design(model)
    sizes = len(design.groups), len(design.common_names), len(design.varying_names)
    check_size(len(design.y), *sizes, draws * chains)
    return design, Priors(model, design, covariance)
