"""Priors and limits with several factors."""

import bambi as bmb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import chapter17 as ch
from chapter17.engine import theta
from chapter17.engine.density import Density
from chapter17.engine.regression import Regression
from chapter17.modelling import building, limits
from chapter17.modelling.design import Design
from chapter17.modelling.priors import Priors
from chapter17.modelling.user_priors import Choices
from tests import on_trial
from tests.witnesses.agreement import assert_agree, describe, distances
from tests.witnesses.several import CASES

OATS = CASES["oats"].table.rename(columns={"yield": "y"})
FACTORS = ["Block", "Block:Variety"]
SD_PRIORS = [
    (bmb.Prior("Exponential", lam=0.3), stats.expon(scale=1 / 0.3)),
    (bmb.Prior("HalfNormal", sigma=7), stats.halfnorm(scale=7)),
    (bmb.Prior("HalfCauchy", beta=4), stats.halfcauchy(scale=4)),
    (bmb.Prior("HalfStudentT", nu=3, sigma=5), stats.t(3, scale=5)),
    (bmb.Prior("LogNormal", mu=2, sigma=0.5), stats.lognorm(0.5, scale=np.exp(2))),
    (bmb.Prior("Gamma", alpha=3, beta=0.4), stats.gamma(3, scale=1 / 0.4)),
    (bmb.Prior("InverseGamma", alpha=3, beta=20), stats.invgamma(3, scale=20)),
]
SDS = np.array([[13, 15, 9], [5, 2, 30], [20, 40, 3.0]])  # sigma_y, then each factor's


def log_posterior(priors=None, covariance=None):
    """The density that NUTS follows, at each row of SDS."""
    model = ch.model("y ~ nitro + (1 | Block/Variety)", OATS, priors)
    design = Design(model)
    regression = Regression(design.rows, design.y, Priors(design, Choices.of(model, covariance)))
    arrays = theta.prior_arrays(regression.priors, regression.to_prior)
    return np.array([Density(arrays, regression.reduced)(point)[0] for point in np.log(SDS)])


def assert_replaces_the_default(found, expected, sds):
    default = stats.expon.logpdf(sds, scale=OATS.y.std())
    np.testing.assert_allclose(np.diff(found - log_posterior()), np.diff(expected - default))


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize(("prior", "peer"), SD_PRIORS, ids=[p.name for p, _ in SD_PRIORS])
def test_a_prior_on_one_factors_sd_acts_on_that_sd_alone(factor, prior, peer):
    sds = SDS[:, 1 + FACTORS.index(factor)]
    found = log_posterior({f"1|{factor}": bmb.Prior("Normal", mu=0, sigma=prior)})
    assert_replaces_the_default(found, peer.logpdf(sds), sds)


@pytest.mark.parametrize("factor", FACTORS)
def test_so_does_decov_for_one_factor(factor):
    sds = SDS[:, 1 + FACTORS.index(factor)]
    found = log_posterior(covariance={factor: ch.Decov(shape=2, scale=0.4)})
    assert_replaces_the_default(found, stats.gamma.logpdf(sds, 2, scale=0.4 * SDS[:, 0]), sds)


def test_default_predictions_do_not_depend_on_unit_or_origin():
    new = pd.DataFrame({"Block": ["I", "I", "X"], "Variety": ["Victory", "X", "X"], "nitro": 2})

    def results(seed, x=(1, 0), y=(1, 0)):
        table = OATS.assign(nitro=x[0] * OATS.nitro + x[1], y=y[0] * OATS.y + y[1])
        fit = ch.fit(ch.model("y ~ nitro + (nitro | Block/Variety)", table), seed=seed)
        predicted = on_trial.predictions(fit, new.assign(nitro=x[0] * new.nitro + x[1]))
        draws = {name: (values - y[1]) / y[0] for name, values in predicted.items()}
        return describe(draws | {name: fit.variance_shares()[name] for name in FACTORS})

    assert_agree(distances(results(1, x=(-1000, 2025), y=(1e-3, 1e4)), results(2)))


@pytest.mark.parametrize("name", ["penicillin", "oats", "voices_crossed"])
def test_no_draw_diverges_at_the_defaults(name):
    fit = ch.fit(on_trial.several_model(CASES[name], priors=False), seed=on_trial.SEED)
    assert not fit.idata.sample_stats["diverging"].any()


@pytest.mark.parametrize(("effects", "q"), [("1", 1), ("x", 2)])
def test_too_many_effects_outside_the_largest_factor_are_refused_at_once(monkeypatch, effects, q):
    def build(groups):
        rows = np.arange(2400)
        table = pd.DataFrame({"y": np.sin(rows), "x": np.cos(rows), "g": rows // 2})
        return ch.model(f"y ~ (1 | g) + ({effects} | h)", table.assign(h=rows % groups))

    monkeypatch.setattr(building.bmb, "Model", lambda *args, **options: "built")
    assert build(limits.MAX_OTHER_EFFECTS // q) == "built"
    with pytest.raises(ValueError, match=r"outside the largest factor.*cube.*limit is 500"):
        build(limits.MAX_OTHER_EFFECTS // q + 1)
