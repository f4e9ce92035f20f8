"""The warp follows a pilot's points. tests/engine/test_densities.py holds its Jacobian."""

import numpy as np
import pytest
from scipy import stats

from chapter17.engine.warp import Warp

NORMAL = np.random.default_rng(0).standard_normal((20_000, 2))


def test_the_identity_changes_nothing():
    points = np.array([[-300, 1e-9], [0, 40]])
    assert Warp.identity(2).points(points) == pytest.approx(points, rel=1e-13, abs=1e-15)


def test_normal_draws_get_the_points_tails_and_correlation():
    scores = np.random.default_rng(1).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 4000)
    shapes = stats.loggamma(1, loc=30), stats.logistic(scale=1e-3)  # a log sd, and a correlation
    points = np.column_stack(
        [s.ppf(stats.norm.cdf(z)) for s, z in zip(shapes, scores.T, strict=True)]
    )
    warped = Warp.fitted(points).points(NORMAL)
    for shape, values in zip(shapes, warped.T, strict=True):
        assert stats.kstest(values, shape.cdf).statistic < 0.03
        assert np.quantile(values, 0.005) == pytest.approx(shape.ppf(0.005), abs=0.3 * shape.std())
    assert stats.spearmanr(warped).statistic == pytest.approx(
        stats.spearmanr(points).statistic, abs=0.02
    )


def test_a_spread_that_depends_on_an_earlier_coordinate_is_followed():
    first, noise = np.random.default_rng(3).standard_normal((2, 4000))
    warped = Warp.fitted(np.column_stack([first, noise * np.exp(-first / 4)])).points(NORMAL)
    below = warped[:, 0] < 0
    assert warped[below, 1].std() / warped[~below, 1].std() == pytest.approx(1.5, abs=0.2)


@pytest.mark.parametrize(
    "points",
    [np.random.default_rng(2).uniform(size=(800, 3)), np.repeat([[0.0] * 3, [1] * 3], 400, axis=0)],
    ids=["no tails", "stuck chains"],
)
def test_a_pilot_cannot_close_off_what_it_missed(points):
    low, high = Warp.fitted(points).points(np.outer([-10, 10], np.ones(3)))
    assert (low < -0.5).all()
    assert (high > 1.5).all()
