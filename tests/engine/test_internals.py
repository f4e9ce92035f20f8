"""Each test holds one assumption of engine/internals.py about nutpie. They fail on an upgrade."""

import dataclasses

import numba
import numpy as np
import nutpie
import pytest
from nutpie.compile_pymc import CompiledPyMCModel

from chapter17.engine import internals
from chapter17.engine.sampling import STATISTICS

MEANS = np.array([3.0, -40.0])


@numba.cfunc(internals.DENSITY_SIGNATURE)
def cut_normal(dimension, point, gradient, value, data):
    means, value[0] = numba.carray(data[0], dimension, np.float64), 0
    for k in range(dimension):
        gradient[k] = means[k] - point[k]
        value[0] -= gradient[k] ** 2 / 2
    return internals.NOT_FINITE if point[0] > means[0] + 2 else 0


@pytest.fixture(scope="module")
def trace():
    addresses = np.array([MEANS.ctypes.data])
    model = internals.nutpie_model(cut_normal, addresses, 2, lambda seed: MEANS + 0.1)
    options = {"draws": 500, "tune": 200, "chains": 3, "progress_bar": False}
    raw = nutpie.sample(model, seed=1, return_raw_trace=True, **options)
    return internals.read_trace(raw, 200, STATISTICS)


def test_nutpies_compiled_model_has_the_fields_that_we_fill():
    required = [
        f for f in dataclasses.fields(CompiledPyMCModel) if f.default is dataclasses.MISSING
    ]
    assert len(required) == 14


def test_nutpie_calls_a_c_function_with_the_address_of_its_data(trace):
    np.testing.assert_allclose(trace["point"].mean(0), MEANS, atol=0.25)


def test_a_raw_trace_holds_the_tuning_and_then_the_draws_with_their_statistics(trace):
    assert trace["point"].shape == (1500, 2)
    np.testing.assert_allclose(trace["logp"], -np.sum((trace["point"] - MEANS) ** 2, axis=1) / 2)


def test_our_status_for_a_density_that_is_not_finite_is_a_divergence(trace):
    assert trace["diverging"].any()
    assert trace["point"][:, 0].max() <= MEANS[0] + 2
