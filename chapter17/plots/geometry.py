"""Points in the plane of two coefficients, indexed (axis, point), around a centre at 0."""

import numpy as np
from scipy import stats


def standardised(points: np.ndarray) -> np.ndarray:
    """Move and stretch points to have mean 0 and covariance I exactly."""
    centred = points - points.mean(axis=1, keepdims=True)
    return np.linalg.solve(np.linalg.cholesky(np.cov(centred)), centred)


def correlated(standard: np.ndarray, sds: np.ndarray, rho: float) -> np.ndarray:
    """Give standard points these sds and this correlation, by Sigma's Cholesky factor."""
    return np.diag(sds) @ np.array([[1, 0], [rho, np.sqrt(1 - rho**2)]]) @ standard


def circle(share: float, count: int = 120) -> np.ndarray:
    """The outline around this share of a standard Normal. `correlated` makes it an ellipse."""
    angles = np.linspace(0, 2 * np.pi, count)
    return np.sqrt(stats.chi2.ppf(share, 2)) * np.array([np.cos(angles), np.sin(angles)])
