"""What ch.fit takes, what it refuses, and what it hands to ArviZ and Bambi."""

import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd
import pytest
from numba.core import event
from threadpoolctl import threadpool_info, threadpool_limits

import chapter17 as ch
from chapter17.engine import convergence, sampling
from chapter17.modelling import limits


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(17)
    g = np.repeat(np.arange(30), 8)
    x, z = rng.normal(size=(2, len(g)))
    f = rng.choice(["a", "b", "c"], len(g))
    b = rng.normal(size=(30, 3))[g] * [3, 2, 1]
    y = 10 + b[:, 0] + (2 + b[:, 1]) * x + (b[:, 2] - 1) * z + (f == "b") + rng.normal(size=len(g))
    return pd.DataFrame({"y": y, "x": x, "z": z, "f": f, "g": g, "h": g % 2})


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ 1",
        "y ~ x * f",
        "y ~ 0 + f + f:x",
        "y ~ 1 + (1 | g)",
        "y ~ x + (0 + x | g)",
        "y ~ bs(x, df=4) + f + (1 | C(g))",
        "y ~ center(x) + poly(z, 2) + (center(x) | g)",
        "y ~ x + (1 | g:f)",
        "y ~ x + z + (x + z | g)",
        "y ~ f + x + (f | g)",
        "y ~ x + (1 | g) + (0 + x | g)",
        "y ~ x + (x | h/g)",
        "y ~ x + (x | g) + (1 | f)",
        "np.exp(0.1 * y) ~ x + (1 | g)",
    ],
)
def test_bambi_reads_the_posterior_as_we_do(table, formula):
    model = bmb.Model(formula, table)
    fit = ch.fit(model, seed=1)
    theirs = model.predict(fit.idata, inplace=False).posterior["mu"]
    np.testing.assert_allclose(fit.expected(), theirs, atol=1e-9)
    np.testing.assert_allclose(fit.expected(table[5:9]), theirs[:, :, 5:9], atol=1e-9)
    assert az.summary(fit.idata, kind="stats").notna().all().all()


def test_three_varying_coefficients_are_recovered(table):
    summary = ch.fit(bmb.Model("y ~ x + z + f + (x + z | g)", table), seed=1).summary(0.999)
    truth = {"beta_1": 2, "beta_2": -1, "sigma_y": 1, "sigma_0": 3, "sigma_1": 2, "sigma_2": 1}
    for name, value in (truth | {"rho_01": 0, "rho_02": 0, "rho_12": 0}).items():
        assert summary.lower[name] < value < summary.upper[name], name


def test_an_offset_is_taken_off_the_response(table):
    table = table.assign(y=table.y.round(), z=table.z.round())  # so that y - z + z is y
    offset = ch.fit(bmb.Model("y ~ offset(z) + x + (1 | g)", table), seed=1)
    plain = ch.fit(bmb.Model("y ~ x + (1 | g)", table.assign(y=table.y - table.z)), seed=1)
    np.testing.assert_allclose(offset.expected(table) - table.z.values, plain.expected(), atol=1e-8)


def test_the_lecture_model_has_bambis_names_and_78_parameters(slopes_fit):
    posterior = slopes_fit.idata.posterior
    names = {"Intercept", "age", "sigma", "1|runner", "age|runner", "runner_corr"}
    assert set(posterior.data_vars) == names | {"1|runner_sigma", "age|runner_sigma"}
    assert sum(variable[0, 0].size for variable in posterior.data_vars.values()) == 78
    assert slopes_fit.idata.sample_stats.diverging.shape == (4, 5000)


def test_summary_is_the_median_and_equal_tails_of_the_draws(slopes_fit):
    draws = slopes_fit.idata.posterior
    for symbol, name in {
        "beta_1": "age",
        "sigma_0": "1|runner_sigma",
        "rho": "runner_corr",
    }.items():
        row = slopes_fit.summary().loc[symbol, ["lower", "median", "upper"]].astype(float)
        np.testing.assert_allclose(row, np.quantile(draws[name], [0.1, 0.5, 0.9]))
    with pytest.raises(ValueError, match="between 0 and 1"):
        slopes_fit.summary(80)


def test_variance_shares_follow_their_definitions(intercepts_fit, slopes_fit):
    draws = intercepts_fit.idata.posterior
    between = draws["1|runner_sigma"] ** 2 / (draws["1|runner_sigma"] ** 2 + draws["sigma"] ** 2)
    np.testing.assert_allclose(intercepts_fit.variance_shares().between, between)
    sigma = slopes_fit.covariance().values
    pi_0 = sigma[..., 0, 0] / (sigma[..., 0, 0] + sigma[..., 1, 1])
    np.testing.assert_allclose(slopes_fit.variance_shares().pi[..., 0], pi_0)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + (x | g)",
        "y ~ x + (I(x - 5) | g)",
        "y ~ f + (0 + f | g)",
        "y ~ (x | g)",
        "y ~ h + (1 | g)",
        "y ~ x * h + (x | g)",
        "y ~ x * C(h) + offset(h) + (x | g)",
        "y ~ f * h + (f | g)",
        "y ~ I(x - h) + h + (x | g)",
        "y ~ x + h + xh + (x | g)",
    ],
)
def test_a_groups_coefficients_give_its_line(table, formula):
    fit = ch.fit(bmb.Model(formula, table.assign(xh=table.x * table.h)), seed=1).thin(20)
    own = fit.coefficients().sel(group=list(fit.design.factor().row_groups))
    np.testing.assert_allclose((own * fit.design.rows.varying).sum("coefficient"), fit.expected())


def test_a_group_of_one_row_has_the_slope_of_its_group_level_predictor(table):
    table = table[(table.g > 1) | ~table.g.duplicated()]
    fit = ch.fit(bmb.Model("y ~ x * h + z + (x | g)", table.assign(x=table.x + 2000)), seed=1)
    assert fit.design.group_level(fit.design.factor()) == ["h"]
    for g in (0, 1, 5):
        line = fit.expected(pd.DataFrame({"x": [0, 1], "z": 0, "h": g % 2, "g": g}))
        own = fit.coefficients().sel(group=str(g))
        np.testing.assert_allclose(own[..., 0], line[..., 0], rtol=1e-6)
        np.testing.assert_allclose(own[..., 1], line[..., 1] - line[..., 0], atol=1e-6)


def test_a_predictor_that_varies_within_groups_is_no_part_of_their_lines(table):
    pairs = table.groupby("g").head(2)  # a line passes through any two values of z
    fit = ch.fit(bmb.Model("y ~ x + z + (x | g)", pairs), seed=1)
    draws = fit.idata.posterior
    np.testing.assert_allclose(fit.coefficients()[..., 1], draws["x"] + draws["x|g"])


def test_known_variances_run_from_complete_pooling_to_least_squares(table):
    fit = ch.fit(bmb.Model("y ~ x + (x | g)", table), seed=1)
    own = table[table.g == 3]
    loose = fit.coefficients_given(1, 1e8 * np.eye(2)).loc["3"]
    np.testing.assert_allclose(loose, np.polyfit(own.x, own.y, 1)[::-1], rtol=1e-5)
    tight = fit.coefficients_given(1, np.zeros((2, 2))).loc["3"]
    np.testing.assert_allclose(tight, np.polyfit(table.x, table.y, 1)[::-1], rtol=1e-3)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ x", {"family": "t"}, "'t' family"),
        ("y ~ x", {"link": "log"}, "'log' link"),
        (bmb.Formula("y ~ x", "sigma ~ x"), {}, "formula for sigma"),
        ("y ~ x", {"potentials": [("x", lambda x: -x)]}, "potentials"),
        ("y ~ hsgp(x, m=5, c=2)", {}, "Gaussian process"),
        ("truncated(y, -99, 99) ~ x", {}, "one plain column"),
        ("y ~ x + (1 | I(x > 0))", {}, "store them in a column"),
        ("y ~ x", {"auto_scale": False}, "flat priors"),
    ],
)
def test_a_model_out_of_scope_is_sent_to_bambi(table, formula, options, cause):
    with pytest.raises(ValueError, match=rf"{cause}.*model\.fit\(\).*uncorrelated"):
        ch.fit(bmb.Model(formula, table, **options))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.assign(g=1), "only one group"),
        (lambda t: t.assign(g=t.index), "has one row"),
        (lambda t: t.assign(y=3.0), "'y' is constant"),
        (lambda t: t.assign(z=2 * t.x + 1), "'z' is collinear with 'x'"),
        (lambda t: t.assign(y=2 * t.x + 1), "exactly"),
        (lambda t: t.assign(y=t.g * 1.5), "exactly"),
        (lambda t: t.assign(g=t.g.astype(str).replace("4", " ")), "'g' holds ' '"),
    ],
)
def test_data_that_cannot_be_fitted_are_named(table, change, cause):
    with pytest.raises(ValueError, match=cause):
        ch.fit(bmb.Model("y ~ x + z + (1 | g)", change(table)))


@pytest.mark.parametrize("ratio", [1e-6, 1e4])
def test_extreme_spreads_between_groups_are_recovered(ratio):
    rng = np.random.default_rng(3)
    g = np.r_[np.repeat(np.arange(40), 6), np.arange(40, 45)]
    effects = rng.normal(size=45)
    table = pd.DataFrame({"g": g, "y": 1e9 + ratio * effects[g] + rng.normal(size=len(g))})
    fit = ch.fit(bmb.Model("y ~ 1 + (1 | g)", table), seed=1)
    summary = fit.summary(0.999)
    assert summary.lower.sigma_y < 1 < summary.upper.sigma_y
    assert summary["median"].sigma_0 == pytest.approx(ratio * effects.std(), rel=0.1, abs=0.3)
    assert np.isfinite([fit.loo().elpd, fit.loo("group").elpd]).all()
    assert fit.diagnostics().divergences == 0


@pytest.mark.parametrize(
    "argument", [{"draws": 0}, {"draws": 10.5}, {"chains": 0}, {"target_accept": 95}]
)
def test_bad_settings_are_named(table, argument):
    with pytest.raises(ValueError, match=next(iter(argument))):
        ch.fit(bmb.Model("y ~ x", table), **argument)


def test_too_many_draws_are_refused_before_sampling(table):
    with pytest.raises(ValueError, match=f"limit is {limits.MAX_VALUES:,}"):
        ch.fit(bmb.Model("y ~ x + (x | g)", table), draws=10**7)


def test_other_models_priors_and_folds_compile_nothing(running, table):
    ch.fit(bmb.Model("y ~ x + (x | g)", table), seed=1)
    priors = {"sigma": bmb.Prior("HalfCauchy", beta=3)}
    with event.install_recorder("numba:compiler_lock") as recorder:
        ch.fit(
            bmb.Model("net ~ age + (1 | runner)", running, priors=priors), seed=1
        ).cross_validate(k=2)
        ch.fit(bmb.Model("y ~ x + (1 | g) + (1 | f)", table), ch.Decov(), seed=1)
    assert not recorder.buffer


@pytest.mark.filterwarnings("ignore::chapter17.ConvergenceWarning")
def test_a_wide_model_gives_the_same_digits_on_any_number_of_blas_threads():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(16_000, 26))).add_prefix("x")
    model = bmb.Model(
        f"x0 ~ {' + '.join(wide.columns[1:])} + (x1 | g)", wide.assign(g=wide.index // 40)
    )
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            before = threadpool_info()
            results.append(ch.fit(model, draws=10, tune=10, chains=1, seed=1).predict())
            assert threadpool_info() == before
    assert results[0].equals(results[1])


def test_short_chains_get_advice_at_the_callers_line(table):
    model = bmb.Model("y ~ x + (1 | g)", table)
    with pytest.warns(ch.ConvergenceWarning, match="more draws") as caught:
        ch.fit(model, draws=30, seed=1)
    assert caught.pop(ch.ConvergenceWarning).filename == __file__


def test_divergences_get_advice(running):
    model = bmb.Model("net ~ age + (age | runner)", running)
    with pytest.warns(ch.ConvergenceWarning, match=r"diverged.*target_accept=0\.82"):
        fit = ch.fit(model, seed=1, target_accept=0.1)
    assert fit.diagnostics().divergences > 0


def test_a_default_run_that_diverges_is_repeated_with_smaller_steps(running, monkeypatch):
    model = bmb.Model("net ~ age + (age | runner)", running)
    monkeypatch.setattr(sampling, "TARGET_ACCEPTS", (0.1, 0.11, 0.99))
    assert ch.fit(model, seed=1).diagnostics().divergences == 0
    monkeypatch.setattr(sampling, "TARGET_ACCEPTS", (0.1, 0.2))
    with pytest.warns(ch.ConvergenceWarning, match=r"diverged.*target_accept=0\.84"):
        ch.fit(model, seed=1)


@pytest.mark.parametrize("chains", [1, 4])
def test_chains_that_disagree_get_advice(chains):
    draws = np.random.default_rng(1).normal(size=4000) + np.linspace(0, 2, 4000)
    found = convergence.diagnose([draws.reshape(chains, -1)], np.zeros(1))
    assert "The chains disagree" in convergence.advice(found, 0.9)
