"""What reweighting the draws cannot give: theta's density far from them, and its total mass."""

import numpy as np
from scipy import optimize, special

from chapter17.engine import theta
from chapter17.engine.density import Density
from chapter17.engine.modes import LADDER, find_modes, fitted_t, region, with_mass
from chapter17.engine.regression import Regression

HOPELESS = 1000  # a probe so far below the best mode, in log density, is not worth a look


class Evidence:
    """The posterior density of theta, up to a constant that `Regression.without` keeps."""

    def __init__(self, regression: Regression) -> None:
        prior = theta.prior_arrays(regression.priors, regression.to_prior)
        self._pairs, self._to_user = prior.pairs, regression.to_user
        self._density = Density(prior, regression.reduced)
        self._noise = regression.noise_levels
        self._modes = find_modes(self._density, self._noise, len(prior.pairs))

    def probes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log density, sigma_y and Sigma's loadings where fewer rows could have a mode.

        That is at every mode, however light, and along the ladders that the search starts from.
        """
        points, noise = [mode.point for mode in self._modes], self._noise
        best = np.r_[noise[0], points[0][1:]]
        for rung in np.arange(LADDER[0], LADDER[-1], 0.5):
            points.append(np.r_[noise[0], noise[1:] + rung, best[len(noise) :]])
            points += [np.r_[best[:k], noise[k] + rung, best[k + 1 :]] for k in range(len(noise))]
        heights = np.array([self._density(point)[0] for point in points])
        kept = heights > heights[0] - HOPELESS
        sigma, cholesky = theta.at_points(np.array(points)[kept], self._pairs)
        return heights[kept], sigma, self._to_user @ cholesky

    def log_total(self, sigma: np.ndarray, loadings: np.ndarray, rng: np.random.Generator) -> float:
        """The log of the mass, by a bridge from posterior draws to a t distribution for each mode.

        Half of the draws shape those and the others meet them, or the result would be too low.
        """
        cholesky = np.tril(np.linalg.solve(self._to_user, loadings))
        shaping, meeting = np.array_split(theta.to_points(sigma, cholesky, self._pairs), 2)
        modes = with_mass(self._modes)
        home = region(shaping, modes)
        visited, counts = np.unique(home, return_counts=True)
        parts = [fitted_t(shaping[home == k], modes[k]) for k in visited]
        tries = [
            part.rvs(2 * n, rng).reshape(2 * n, -1) for part, n in zip(parts, counts, strict=True)
        ]

        def log_ratios(points: np.ndarray) -> np.ndarray:
            each = np.array([part.logpdf(points) for part in parts])
            mixture = special.logsumexp(each, axis=0, b=counts[:, None] / counts.sum())
            values = np.array([self._density(point)[0] for point in points])
            return np.where(np.isfinite(values), values - mixture, -np.inf)

        return bridge(log_ratios(meeting), log_ratios(np.vstack(tries)))


def bridge(at_first: np.ndarray, at_second: np.ndarray) -> float:
    """The log ratio of two densities' masses, from their log ratio at draws of each.

    This is bridge sampling (Meng and Wong, 1996). It needs the two to overlap.
    """
    odds = np.log(len(at_first) / len(at_second))

    def imbalance(estimate: float) -> float:
        shift = odds - estimate
        first, second = special.log_expit(-at_first - shift), special.log_expit(at_second + shift)
        return special.logsumexp(second) - special.logsumexp(first)

    return optimize.brentq(imbalance, at_first.min() - 50, at_first.max() + 50)
