"""What it means for draws to agree with a witness: distances in Monte Carlo standard errors."""

import json

import numpy as np
import pandas as pd

from .cases import HERE
from .exact import QUANTILES

# The suite makes some 8,000 comparisons. With errors from 100 batches, a correct sampler passes
# all of them at this distance about 98 times in 100, even if they were independent.
LIMIT = 5
BATCHES = 100
STATISTICS = ["mean", "sd", *QUANTILES]


def describe(draws):
    """Each quantity's statistics, and their errors by batch means. Draws come chain after chain."""
    table = {}
    for name, values in draws.items():
        values = np.asarray(values, float).reshape(BATCHES, -1)
        mean, sd, levels = values.mean(), values.std(), list(QUANTILES.values())
        by_batch = [
            values.mean(axis=1),
            np.mean((values - mean) ** 2, axis=1) / (2 * sd or 1),
            *np.quantile(values, levels, axis=1),
        ]
        errors = np.std(by_batch, axis=1, ddof=1) / np.sqrt(BATCHES)
        table[name] = [mean, sd, *np.quantile(values, levels), *errors]
    return pd.DataFrame(table, [*STATISTICS, *(f"mcse_{name}" for name in STATISTICS)]).T


def distances(ours, witness):
    """(ours - witness) / their joint error, for every number that the witness gives."""

    def errors(table):
        return table.reindex(columns=[f"mcse_{s}" for s in STATISTICS], fill_value=0).to_numpy()

    ours, expected = ours.loc[witness.index], witness.reindex(columns=STATISTICS)
    z = (ours[STATISTICS] - expected) / np.hypot(errors(ours), errors(witness))
    return z.stack()[expected.stack().notna()]


def assert_agree(z):
    assert len(z), "nothing was compared"
    far = z[~(z.abs() <= LIMIT)]  # so that a NaN fails too
    assert far.empty, f"more than {LIMIT} Monte Carlo standard errors apart:\n{far.round(1)}"


def scores(draws, y, weights):
    """The prediction summary by its definition, for each weighting of the batches of draws."""
    draws = draws.reshape(BATCHES, -1, len(y))
    mean, square, below = (weights @ part.mean(axis=1) for part in (draws, draws**2, draws < y))
    distance = np.abs(y - mean)
    scaled = distance / np.sqrt(square - mean**2)
    within = [np.mean(np.abs(below - 0.5) <= share / 2, axis=1) for share in (0.5, 0.95)]
    return np.column_stack([np.median(distance, axis=1), np.median(scaled, axis=1), *within])


def score_distances(result, folds):
    """Distances from the folds' mean score. Each fold is (predictive draws, responses)."""
    # Medians and counts do not settle as the root of the draws, so bootstrap at full size.
    rng, even = np.random.default_rng(0), np.full(BATCHES, 1 / BATCHES)
    by_fold = [
        scores(*fold, np.vstack([even, rng.dirichlet(BATCHES * even, 400)])) for fold in folds
    ]
    expected, *resampled = np.mean(by_fold, axis=0)
    error = np.sqrt(2) * np.std(resampled, axis=0)  # both runs have as many draws
    # A row that lies on an interval's end falls in or out however many draws there are.
    error[2:] = np.hypot(error[2:], 0.5 / sum(len(y) for _, y in folds))
    return (result[["mae", "mae_scaled", "within_50", "within_95"]] - expected) / error


def rstanarm_summary(name):
    summary = pd.read_csv(HERE / "rstanarm.csv", index_col=["case", "quantity"]).loc[name]
    # A share of draws has a mean; its other statistics say nothing more.
    summary.loc[summary.index == "thin_arm", STATISTICS[1:]] = np.nan
    return summary


def r_fit(name):
    """rstanarm's ELPD and divergences, and lme4's estimates."""
    return json.loads((HERE / "r_fits.json").read_text())[name]


def published(source, name):
    table = pd.read_csv(HERE / "published.csv", index_col=["source", "case", "quantity"])
    return table.sort_index().loc[source, name]
