"""The prior of one group term's covariance matrix."""

from dataclasses import asdict, dataclass

import numpy as np
from scipy import special, stats

from chapter17.modelling.sd_priors import SdPrior


@dataclass(frozen=True)
class Decov:
    """rstanarm's prior for the covariance matrix Sigma of a group term's q coefficients.

    With tau ~ Gamma(shape, 1), the variances add up to q (tau * scale * sigma_y)^2 and share that
    total by pi ~ Dirichlet(concentration). It applies to the raw columns, so it depends on each
    predictor's unit and origin.

    Parameters
    ----------
    regularization : float
        The correlation matrix is LKJ with this shape. Above 1 favours small correlations.
    concentration : float
        Above 1 favours equal variances.
    shape, scale : float
        Their product is the mean of a typical group-level sd over sigma_y.

    Examples
    --------
    >>> model = ch.model("net ~ age + (age | runner)", running)
    >>> ch.prior_predictive(model, ch.Decov(regularization=2)).priors.loc["covariance", "prior"]
    'Decov(2, 1, 1, 1)'
    """

    regularization: float = 1
    concentration: float = 1
    shape: float = 1
    scale: float = 1

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not 0 < value < np.inf:
                raise ValueError(f"Decov's {name} must be a positive number, not {value}.")


@dataclass(frozen=True)
class BlockPrior:
    """One block of Sigma has either `Decov`, or a prior for each sd and LKJ(1)."""

    columns: range
    decov: Decov | None
    sds: list[SdPrior]

    @property
    def regularization(self) -> float:
        """The shape of the correlations' LKJ prior."""
        return self.decov.regularization if self.decov else 1

    def draw_sds(self, sigma: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The block's sds, indexed (draw, coefficient), for these draws of sigma_y."""
        q, draws = len(self.columns), len(sigma)
        if self.decov is None:
            return np.column_stack([prior.draw(draws, rng) for prior in self.sds])
        trace = q * (rng.gamma(self.decov.shape, size=draws) * self.decov.scale * sigma) ** 2
        return np.sqrt(trace[:, None] * rng.dirichlet([self.decov.concentration] * q, size=draws))

    def log_density(self, sigma: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        """The log density at draws of the block's loadings, less LKJ's constant.

        It is a density of the sds, or with Decov of tau and pi, and of the correlations.
        """
        variances, q = np.sum(loadings**2, axis=2), len(self.columns)
        if self.decov is None:
            pairs = zip(self.sds, np.sqrt(variances).T, strict=True)
            return np.sum([prior.log_density(sd) for prior, sd in pairs], axis=0)
        trace, alpha = variances.sum(1), self.decov.concentration
        of_tau = stats.gamma.logpdf(np.sqrt(trace / q) / self.decov.scale / sigma, self.decov.shape)
        of_pi = (alpha - 1) * np.log(variances / trace[:, None]).sum(1)
        of_pi += special.gammaln(q * alpha) - q * special.gammaln(alpha)
        log_det = 2 * np.linalg.slogdet(loadings / np.sqrt(variances)[..., None])[1]
        return of_tau + of_pi + (self.regularization - 1) * log_det
