"""Simulation-based calibration of ``ch.fit``. In full: ``python -m scripts.calibration``.

Draw parameters from the prior, data from them, and fit. If the fit is the posterior, each true
value's rank among the draws is uniform (Talts et al. 2018, arXiv:1804.06788).
"""

import argparse
import sys
import warnings
from dataclasses import asdict, dataclass

import bambi as bmb
import numpy as np
import pandas as pd
from scipy import stats

import chapter17 as ch
from tests import on_trial
from tests.witnesses import definitions

GROUP = np.repeat(np.arange(8), [1, 2, 3, 4, 5, 7, 8, 10])
TERMS = ["Intercept", "x", "w"]
PRIOR_MEAN, PRIOR_SD = np.array([10, 1, -2]), np.array([3, 0.5, 2])
SIGMA_RATE, SD_RATE = 0.5, 0.7
DRAWS, THINNING = 500, 10
FALSE_ALARMS = 0.01  # for all tests of all scenarios together


@dataclass(frozen=True)
class Scenario:
    varying: str
    q: int
    decov: ch.Decov | None  # with None, each sd is Exponential and the correlation is LKJ(1)


SCENARIOS = {
    "1 varying, Decov()": Scenario("1", 1, ch.Decov()),
    "2 varying, Decov()": Scenario("x", 2, ch.Decov()),
    "2 varying, Exponential sds": Scenario("x", 2, None),
    "3 varying, Decov(2, 3, 2, 0.5)": Scenario("x + w", 3, ch.Decov(2, 3, 2, 0.5)),
}


def bambi_priors(scenario):
    priors = {
        name: bmb.Prior("Normal", mu=mu, sigma=sd)
        for name, mu, sd in zip(TERMS, PRIOR_MEAN, PRIOR_SD, strict=True)
    }
    priors["sigma"] = bmb.Prior("Exponential", lam=SIGMA_RATE)
    for term in [] if scenario.decov else ["1|g", "x|g"]:
        priors[term] = bmb.Prior("Normal", mu=0, sigma=bmb.Prior("Exponential", lam=SD_RATE))
    return priors


def simulate(scenario, rng):
    """A table from the prior, the true values, and the true mean of each row."""
    q, sigma_y = scenario.q, rng.exponential(1 / SIGMA_RATE, size=1)
    if scenario.decov:
        (covariance,) = definitions.decov(q, sigma_y, rng, **asdict(scenario.decov))
    else:
        sds = rng.exponential(1 / SD_RATE, q)
        (covariance,) = definitions.join(sds, definitions.lkj(q, 1, 1, rng))
    x = np.column_stack([np.ones(len(GROUP)), rng.normal([2, -1], [1, 0.5], (len(GROUP), 2))])
    beta = rng.normal(PRIOR_MEAN, PRIOR_SD)
    beta[0] -= x[:, 1:].mean(axis=0) @ beta[1:]  # its prior holds at the predictors' means
    effects = rng.multivariate_normal(np.zeros(q), covariance, GROUP.max() + 1)
    mean = x @ beta + np.sum(x[:, :q] * effects[GROUP], axis=1)
    table = pd.DataFrame({"y": rng.normal(mean, sigma_y), "x": x[:, 1], "w": x[:, 2]})
    truth = {f"beta_{k}": value for k, value in enumerate(beta)}
    truth |= definitions.variance_parameters(sigma_y[0], covariance)
    truth |= {f"b_{k}[{j}]": effects[j, k] for j in (0, GROUP.max()) for k in range(q)}
    new_group = rng.multivariate_normal(np.zeros(q), covariance)
    truth["prediction_0"] = rng.normal(x[0] @ beta + x[0, :q] @ new_group, sigma_y[0])
    return table.assign(g=pd.Categorical(GROUP)), truth, mean


def replicate(scenario, rng):
    """One round: (draw - true value) for each quantity, and the fit's divergences."""
    table, truth, mean = simulate(scenario, rng)
    model = bmb.Model(f"y ~ x + w + ({scenario.varying} | g)", table, priors=bambi_priors(scenario))
    with warnings.catch_warnings():
        # Every fit counts, whatever its diagnostics: dropping some would bias the ranks.
        warnings.simplefilter("ignore", ch.ConvergenceWarning)
        fit = ch.fit(model, scenario.decov, draws=DRAWS, chains=2, seed=int(rng.integers(2**32)))
    draws = on_trial.parameters(fit) | on_trial.predictions(fit, table[:1].assign(g="new"))
    # Ranks of parameters alone would pass a fit that ignored the data. This one would not.
    y, sigma_y = table["y"].to_numpy(), draws["sigma_y"][..., None]
    draws["log_likelihood"] = stats.norm.logpdf(y, fit.expected(), sigma_y).sum(axis=-1)
    truth["log_likelihood"] = stats.norm.logpdf(y, mean, truth["sigma_y"]).sum()
    gaps = {name: draws[name].ravel()[::THINNING] - value for name, value in truth.items()}
    return gaps, int(fit.idata.sample_stats["diverging"].sum())


def run(scenario, rounds, seed):
    """For each quantity, (draw - true value) on (round, draw); and each round's divergences."""
    rngs = np.random.default_rng(seed).spawn(rounds)
    gaps, divergences = zip(*(replicate(scenario, rng) for rng in rngs), strict=True)
    return {name: np.array([gap[name] for gap in gaps]) for name in gaps[0]}, np.array(divergences)


def positions(gaps):
    """Each true value's rank, spread evenly over its own step of (0, 1)."""
    jitter = np.random.default_rng(0).uniform(size=len(gaps))
    return (np.sum(gaps < 0, axis=1) + jitter) / (gaps.shape[1] + 1)


def p_values(gaps):
    """Tests of uniform ranks: of their shape, and of their Normal scores' mean and variance."""
    found = {}
    for name, values in gaps.items():
        uniform = positions(values)
        scores, squares = stats.norm.ppf(uniform), stats.chi2(len(uniform))
        found[name, "shape"] = stats.kstest(uniform, "uniform").pvalue
        found[name, "bias"] = stats.chi2.sf(scores.sum() ** 2 / len(scores), 1)
        found[name, "width"] = 2 * min(squares.cdf(scores @ scores), squares.sf(scores @ scores))
    return pd.Series(found)


def failures(gaps):
    found = p_values(gaps)
    return found[found < FALSE_ALARMS / len(SCENARIOS) / len(found)]


def main():
    parser = argparse.ArgumentParser(description="Simulation-based calibration of ch.fit.")
    parser.add_argument("--rounds", type=int, default=300, help="fits for each scenario")
    parser.add_argument("--seed", type=int, default=on_trial.SEED)
    options = parser.parse_args()
    print(
        "| scenario | fits | tests | failed | least p | 80% intervals cover | fits that diverged |"
    )
    print("|---" * 7 + "|", flush=True)
    failed = {}
    for number, (name, scenario) in enumerate(SCENARIOS.items()):
        gaps, divergences = run(scenario, options.rounds, [options.seed, number])
        found, wrong = p_values(gaps), failures(gaps)
        covered = [np.mean(np.abs(positions(values) - 0.5) < 0.4) for values in gaps.values()]
        print(
            f"| {name} | {options.rounds} | {len(found)} | {len(wrong)} | {found.min():.2g} "
            f"| {min(covered):.1%} to {max(covered):.1%} | {np.count_nonzero(divergences)} |",
            flush=True,
        )
        failed |= {(name, *test): p for test, p in wrong.items()}
    if failed:
        sys.exit(f"These ranks are not uniform:\n{pd.Series(failed).to_string()}")


if __name__ == "__main__":
    main()
