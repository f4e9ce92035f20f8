"""Hold ``ch.fit`` to quadrature on data that the model does not describe.

In full: ``python -m scripts.hard_fits``. Calibration cannot find such faults, since it simulates
from the model.
"""

import argparse
import sys
import warnings

import numpy as np
import pandas as pd
from scipy import stats

import chapter17 as ch
from tests import on_trial
from tests.witnesses import everywhere
from tests.witnesses.agreement import LIMIT
from tests.witnesses.hard_data import KINDS, hard_design

# Each model's group terms as (effects, factor), and the step of its grid.
MODELS = {
    "intercepts": ([("1", "g")], 0.05),
    "independent": ([("1", "g"), ("0 + x", "g")], 0.15),
    "nested": ([("1", "a"), ("1", "g")], 0.15),
    "crossed": ([("1", "g"), ("1", "h")], 0.15),
    "slopes": ([("1 + x", "g")], 0.25),
}
COLUMNS = {"1": [0], "0 + x": [1], "1 + x": [0, 1]}
LEFT_OUT = {"intercepts": "g", "nested": "a", "crossed": "h"}
ELPD_LIMIT = 0.2  # for one group, in nats. A mode that reweighting misses costs more.


def default_model(table, terms):
    """The model under the default priors, for a standardised x."""
    x, y = np.column_stack([np.ones(len(table)), table.x]), table.y.to_numpy()
    s, terms = y.std(ddof=1), [(table[g].to_numpy(), x[:, COLUMNS[e]]) for e, g in terms]
    return everywhere.Model(y, x, np.array([y.mean(), 0]), np.full(2, 2.5 * s), 1 / s, terms)


def quantities(fit):
    """The draws, indexed (draw, quantity), in the order of the quadrature's quantities."""
    summary = on_trial.variance_parameters(fit)
    sds = [np.log(draws) for name, draws in summary.items() if name.startswith("sigma")]
    correlations = [draws for name, draws in summary.items() if name.startswith("rho")]
    posterior = fit.idata.posterior
    return np.vstack(np.dstack([posterior["Intercept"], posterior["x"], *sds, *correlations]))


def fit_and_model(table, model, seed):
    """The fit, the same model for quadrature, and whether the fit warned."""
    terms, table = MODELS[model][0], table.assign(x=stats.zscore(table.x))
    formula = " + ".join(["y ~ x", *(f"({effects} | {factor})" for effects, factor in terms)])
    with warnings.catch_warnings(record=True, action="always", category=ch.ConvergenceWarning) as w:
        fit = ch.fit(ch.model(formula, table), draws=2500, seed=seed)
    return fit, default_model(table, terms), any(x.category is ch.ConvergenceWarning for x in w)


def compare(table, model, seed):
    """The distances from quadrature in Monte Carlo errors, and whether the fit warned."""
    fit, exact, warned = fit_and_model(table, model, seed)
    return everywhere.distances(exact, quantities(fit), MODELS[model][1]), warned


def compare_elpds(table, model, seed):
    """Each group's ELPD less the exact one, and whether the fit warned."""
    (fit, exact, warned), factor = fit_and_model(table, model, seed), LEFT_OUT[model]
    expected = everywhere.elpds(exact, table[factor].to_numpy(), 2 * MODELS[model][1])
    return pd.Series(fit.loo("group", factor).elpd_i.to_numpy() - expected), warned


def trial(comparison, model, kind, seed):
    """One of the two comparisons on one hard table."""
    rng = np.random.default_rng([KINDS.index(kind), seed])
    return comparison(hard_design(kind, model, rng), model, seed)


def main():
    parser = argparse.ArgumentParser(description="Hold ch.fit to quadrature on hard data.")
    parser.add_argument("--rounds", type=int, default=2, help="fits for each kind and model")
    rounds, wrong = parser.parse_args().rounds, []
    checks = [("ELPD", compare_elpds, model, ELPD_LIMIT) for model in LEFT_OUT]
    checks += [("posterior", compare, model, LIMIT) for model in MODELS]
    print("| compared | model | fits | largest gap | fits that warned |\n" + "|---" * 5 + "|")
    for name, comparison, model, limit in checks:
        keys = [(kind, seed) for kind in KINDS for seed in range(rounds)]
        gaps, warned = zip(*(trial(comparison, model, *key) for key in keys), strict=True)
        largest = np.array([gap.abs().max(skipna=False) for gap in gaps])
        print(
            f"| {name} | {model} | {len(keys)} | {largest.max():.2g} | {sum(warned)} |", flush=True
        )
        wrong += [(name, model, *keys[k]) for k in np.flatnonzero(~(largest <= limit))]
    if wrong:
        sys.exit(f"These trials are not exact: {wrong}")


if __name__ == "__main__":
    main()
