"""A quick simulation-based calibration. ``make calibrate`` runs the full one."""

import numpy as np
import pytest

from scripts import calibration

ROUNDS = 40
QUICK = [
    "1 varying, Decov()",
    "2 varying, Decov()",
    "3 varying, Decov(2, 3, 2, 0.5)",
    "nested, Decov()",
    "crossed, Exponential sds",
]


@pytest.fixture(scope="module", params=QUICK)
def gaps(request):
    seed = QUICK.index(request.param)
    return calibration.run(calibration.SCENARIOS[request.param], ROUNDS, seed)[0]


def test_true_values_rank_uniformly_among_the_draws(gaps):
    assert calibration.failures(gaps).to_dict() == {}


@pytest.mark.parametrize(
    ("stretch", "shift", "test"), [(1 / 3, 0, "width"), (3, 0, "width"), (1, 1, "bias")]
)
def test_draws_that_are_too_narrow_too_wide_or_shifted_are_caught(gaps, stretch, shift, test):
    right = gaps["beta_1"]
    centre, sd = np.median(right, axis=1, keepdims=True), right.std(axis=1, keepdims=True)
    wrong = centre + stretch * (right - centre) + shift * sd
    assert ("beta_1", test) in calibration.failures(gaps | {"beta_1": wrong})
