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
# Each row's group in each factor: g lies inside a, and h crosses both.
FACTORS = {"g": GROUP, "a": GROUP // 3, "h": np.arange(len(GROUP)) % 5}
TERMS = ["Intercept", "x", "w"]
PRIOR_MEAN, PRIOR_SD = np.array([10, 1, -2]), np.array([3, 0.5, 2])
SIGMA_RATE, SD_RATE = 0.5, 0.7
DRAWS, THINNING = 500, 10
FALSE_ALARMS = 0.01  # for all tests of all scenarios together


@dataclass(frozen=True)
class Scenario:
    varying: dict[str, int]  # for each factor, how many of TERMS vary
    decov: ch.Decov | None  # with None, each sd is Exponential and the correlation is LKJ(1)

    @property
    def formula(self):
        terms = (f"({' + '.join(['1', *TERMS[1:q]])} | {name})" for name, q in self.varying.items())
        return " + ".join(["y ~ x + w", *terms])


SCENARIOS = {
    "1 varying, Decov()": Scenario({"g": 1}, ch.Decov()),
    "2 varying, Decov()": Scenario({"g": 2}, ch.Decov()),
    "2 varying, Exponential sds": Scenario({"g": 2}, None),
    "3 varying, Decov(2, 3, 2, 0.5)": Scenario({"g": 3}, ch.Decov(2, 3, 2, 0.5)),
    "nested, Decov()": Scenario({"a": 1, "g": 1}, ch.Decov()),
    "crossed, Exponential sds": Scenario({"g": 1, "h": 1}, None),
    "nested and crossed, a slope, Decov()": Scenario({"a": 2, "g": 1, "h": 1}, ch.Decov()),
}


def bambi_priors(scenario):
    priors = {
        name: bmb.Prior("Normal", mu=mu, sigma=sd)
        for name, mu, sd in zip(TERMS, PRIOR_MEAN, PRIOR_SD, strict=True)
    }
    priors["sigma"] = bmb.Prior("Exponential", lam=SIGMA_RATE)
    sd = bmb.Prior("Exponential", lam=SD_RATE)
    for name, q in {} if scenario.decov else scenario.varying.items():
        for term in ["1", *TERMS[1:q]]:
            priors[f"{term}|{name}"] = bmb.Prior("Normal", mu=0, sigma=sd)
    return priors


def draw_covariance(q, decov, sigma_y, rng):
    if decov:
        return definitions.decov(q, np.array([sigma_y]), rng, **asdict(decov))[0]
    return definitions.join(rng.exponential(1 / SD_RATE, q), definitions.lkj(q, 1, 1, rng))[0]


def simulate(scenario, rng):
    """A table from the prior, the true values, and the true mean of each row."""
    sigma_y = rng.exponential(1 / SIGMA_RATE)
    x = np.column_stack([np.ones(len(GROUP)), rng.normal([2, -1], [1, 0.5], (len(GROUP), 2))])
    beta = rng.normal(PRIOR_MEAN, PRIOR_SD)
    beta[0] -= x[:, 1:].mean(axis=0) @ beta[1:]  # its prior holds at the predictors' means
    truth = {f"beta_{k}": value for k, value in enumerate(beta)}
    mean, new_mean = x @ beta, x[0] @ beta  # the new row is the first one, but in a new g
    for name, suffix in definitions.suffixes(scenario.varying).items():
        q, group = scenario.varying[name], FACTORS[name]
        covariance = draw_covariance(q, scenario.decov, sigma_y, rng)
        effects = rng.multivariate_normal(np.zeros(q), covariance, group.max() + 2)
        mean += np.sum(x[:, :q] * effects[group], axis=1)
        new_mean += x[0, :q] @ effects[-1 if name == "g" else group[0]]
        truth |= definitions.variance_parameters(sigma_y, covariance, suffix)
        truth |= {f"b_{k}{suffix}[{j}]": effects[j, k] for j in (0, group.max()) for k in range(q)}
    truth["prediction_0"] = rng.normal(new_mean, sigma_y)
    table = pd.DataFrame({"y": rng.normal(mean, sigma_y), "x": x[:, 1], "w": x[:, 2]})
    return table.join(pd.DataFrame(FACTORS, dtype="category")), truth, mean


def replicate(scenario, rng):
    """One round: (draw - true value) for each quantity, and the fit's divergences."""
    table, truth, mean = simulate(scenario, rng)
    model = bmb.Model(scenario.formula, table, priors=bambi_priors(scenario))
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
    parser.add_argument("--rounds", type=int, default=200, help="fits for each scenario")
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
