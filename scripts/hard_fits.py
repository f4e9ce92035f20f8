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
from tests.witnesses import definitions, everywhere
from tests.witnesses.agreement import LIMIT
from tests.witnesses.hard_data import KINDS, hard_table


def default_model(table, slopes):
    """The model under the default priors, for x and its varying slope standardised."""
    x, y = np.column_stack([np.ones(len(table)), stats.zscore(table.x)]), table.y.to_numpy()
    s, terms = y.std(ddof=1), [(table.g.to_numpy(), x[:, : 1 + slopes])]
    return everywhere.Model(y, x, np.array([y.mean(), 0]), np.full(2, 2.5 * s), 1 / s, terms)


def quantities(fit):
    """The draws, indexed (draw, quantity), in the order of the quadrature's quantities."""
    draws = fit.idata.posterior
    sds, correlation = definitions.split(fit.covariance().to_numpy())
    columns = (
        draws["Intercept"],
        draws["x"],
        np.log(draws.sigma),
        np.log(sds),
        correlation[..., 0, 1:],
    )
    return np.vstack(np.dstack(columns))


def compare(table, slopes, seed):
    """The distances from quadrature in Monte Carlo errors, and whether the fit warned."""
    formula = "y ~ x + (x | g)" if slopes else "y ~ x + (1 | g)"
    with warnings.catch_warnings(record=True, action="always", category=ch.ConvergenceWarning) as w:
        fit = ch.fit(
            ch.model(formula, table.assign(x=stats.zscore(table.x))), draws=2500, seed=seed
        )
    warned = any(warning.category is ch.ConvergenceWarning for warning in w)
    step = 0.25 if slopes else 0.05
    return everywhere.distances(default_model(table, slopes), quantities(fit), step), warned


def main():
    parser = argparse.ArgumentParser(description="Hold ch.fit to quadrature on hard data.")
    parser.add_argument("--rounds", type=int, default=20, help="fits for each kind and model")
    rounds, results = parser.parse_args().rounds, []
    for slopes in (False, True):
        for number, kind in enumerate(KINDS):
            for seed in range(rounds):
                z, warned = compare(
                    hard_table(kind, np.random.default_rng([number, seed])), slopes, seed
                )
                results.append((kind, slopes, seed, z.abs().max(skipna=False), warned))
    table = pd.DataFrame(results, columns=["data", "slopes", "seed", "distance", "warned"])
    totals = {"distance": "max", "warned": "sum", "seed": "count"}
    print(table.groupby(["slopes", "data"]).agg(totals).rename(columns={"seed": "fits"}).round(1))
    if len(wrong := table[~(table.distance <= LIMIT)]):
        sys.exit(f"These fits are not the posterior:\n{wrong}")


if __name__ == "__main__":
    main()
