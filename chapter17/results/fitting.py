"""From a Bambi model to draws: of the posterior (`fit`) or of the prior (`prior_predictive`)."""

import bambi as bmb
import numpy as np
from joblib import cpu_count

from chapter17.engine.convergence import warn
from chapter17.engine.progress import Progress
from chapter17.engine.regression import Regression
from chapter17.engine.sampling import Settings, sample
from chapter17.engine.threads import one_thread
from chapter17.modelling.building import check_model
from chapter17.modelling.design import Design
from chapter17.modelling.limits import check_count, check_size
from chapter17.modelling.priors import Priors
from chapter17.modelling.scope import check_scope
from chapter17.modelling.user_priors import Choices, Covariance
from chapter17.results.draws import Draws
from chapter17.results.posterior import Fit


@one_thread
def fit(
    model: bmb.Model,
    covariance: Covariance = None,
    draws: int = 1000,
    seed: int | None = None,
    *,
    chains: int = 4,
    tune: int = 100,
    target_accept: float | None = None,
    cores: int | None = None,
) -> Fit:
    """Simulate the posterior of a Normal model with any group terms.

    NUTS samples sigma_y and Sigma with the coefficients integrated out. The coefficients are then
    drawn exactly. A `ConvergenceWarning` says what to do if the chains cannot be trusted.

    Parameters
    ----------
    model : bmb.Model
        Priors that you set are used or refused by name. The others get weak defaults.
    covariance : Decov or dict of Decov, optional
        rstanarm's prior for Sigma: for every group term, or for those of the factors named.
        The default does not depend on units or origins.
    draws, chains, tune : int
        Each chain tunes for ``tune`` steps and then keeps ``draws`` draws.
    seed : int, optional
        Fixes the draws and all that follows from them, on any number of cores.
    target_accept : float, optional
        Closer to 1 gives smaller steps, and fewer divergences. The default is the first of 0.8,
        0.95, 0.99 and 0.999 with which no draw diverges.
    cores : int, optional
        How many chains run at once. The default is all cores.

    Returns
    -------
    Fit

    Examples
    --------
    >>> model = ch.model("pitch ~ attitude + (1 | subject) + (1 | scenario)", ch.load("voices"))
    >>> list(ch.fit(model, seed=1).summary().index)
    ['beta_0', 'beta_1', 'sigma_y', 'sigma_0[subject]', 'sigma_0[scenario]']
    """
    design, priors = _prepare(model, covariance, draws, chains)
    settings = Settings(draws, chains, tune, target_accept, cpu_count() if cores is None else cores)
    regression, rng = Regression(design.rows, design.y, priors), np.random.default_rng(seed)
    with Progress("Sampling") as progress:
        run = sample(regression, settings, rng, progress)
        parameters = regression.draw(run.sigma, run.loadings, rng)
    if run.problems:
        warn(run.problems)
    return Fit(
        model=model,
        design=design,
        _priors=priors,
        _parameters=parameters,
        _chains=chains,
        _seed=int(rng.integers(2**63)),
        _kind="posterior",
        _statistics=run.statistics,
        _settings=settings,
    )


@one_thread
def prior_predictive(
    model: bmb.Model, covariance: Covariance = None, draws: int = 1000, seed: int | None = None
) -> Draws:
    """Draw every parameter from the priors that `fit` would use.

    Parameters
    ----------
    model, covariance, seed
        As in `fit`.
    draws : int
        How many independent draws.

    Returns
    -------
    Draws
        Its ``predict`` simulates data sets from the priors.

    Examples
    --------
    >>> ch.prior_predictive(fit.model, draws=5, seed=1).predict().shape
    (1, 5, 185)
    """
    design, priors = _prepare(model, covariance, draws, chains=1)
    return Draws.from_prior(model, design, priors, draws, np.random.default_rng(seed))


def _prepare(
    model: bmb.Model, covariance: Covariance, draws: int, chains: int
) -> tuple[Design, Priors]:
    if not isinstance(model, bmb.Model):
        raise TypeError(f"Expected a model from bmb.Model or ch.model, not {type(model).__name__}.")
    check_count("draws", draws)
    check_count("chains", chains)
    check_model(model)
    check_scope(model)
    design = Design(model)
    factors = [(factor.groups, factor.q) for factor in design.rows.factors]
    check_size(len(design.y), len(design.common_names), factors, draws * chains)
    return design, Priors(design, Choices.of(model, covariance))
