"""How well a fit predicts: Pareto-smoothed leave-one-out, and the lecture's four summaries."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats
from arviz_stats.utils import ELPDDataLOO
from scipy.optimize import brentq
from scipy.special import log_expit, logsumexp, ndtr

from chapter17.engine.held_out import log_mean_exp
from chapter17.engine.parameters import Parameters
from chapter17.modelling.design import Rows
from chapter17.modelling.limits import chunks


def prediction_scores(parameters: Parameters, rows: Rows, y: np.ndarray) -> pd.Series:
    """mae, mae_scaled, within_50 and within_95, with the noise sigma_y integrated out."""
    sums = np.zeros((3, len(y)))
    for batch in chunks(len(parameters), len(y)):
        draws = parameters[batch]
        errors = y - draws.mean(rows)
        sums += errors.sum(0), (errors**2).sum(0), ndtr(errors / draws.sigma[:, None]).sum(0)
    error, squared, rank = sums / len(parameters)
    sd = np.sqrt(squared - error**2 + np.mean(parameters.sigma**2))
    return pd.Series(
        {
            "mae": np.median(np.abs(error)),
            "mae_scaled": np.median(np.abs(error) / sd),
            "within_50": np.mean(np.abs(rank - 0.5) <= 0.50 / 2),
            "within_95": np.mean(np.abs(rank - 0.5) <= 0.95 / 2),
        }
    )


def leave_one_out(
    densities: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    refit: Callable[[np.ndarray], list[np.ndarray]],
    labels: Sequence | np.ndarray,
    dim: str,
    draws: int,
) -> ELPDDataLOO:
    """Reweight the draws for each unit by ArviZ's PSIS, and refit where that cannot be trusted.

    Both functions take units' numbers. ``densities`` answers as the methods of `HeldOut` do, and
    ``refit`` with each unit's log densities at the draws of a fit without it.
    """
    elpd, kept_in, pareto_k, useful_share = np.empty((4, len(labels)))
    # Each pass solves the model for every draw, so passes are as large as memory allows.
    for units in np.array_split(np.arange(len(labels)), 1 + len(labels) * draws // 15_000_000):
        held_out, kept_in[units] = densities(units)
        for part in chunks(len(units), draws):
            these = units[part]
            elpd[these], pareto_k[these], useful_share[these] = _reweight(held_out[part])
    good_k = min(0.7, 1 - 1 / np.log10(draws))
    # k is noisy, and blind to the weights' size. So refit whenever they pile up on few draws, and
    # never when they are nearly equal.
    suspect = ~(pareto_k <= good_k) | (useful_share < 0.05)
    refitted = suspect & (useful_share < 0.9)
    if (units := np.flatnonzero(refitted)).size:
        elpd[units] = list(map(bridge, densities(units)[0], refit(units)))

    def labelled(values: np.ndarray) -> xr.DataArray:
        return xr.DataArray(values, {dim: labels}, dim)

    return ELPDDataLOO(
        elpd=float(elpd.sum()),
        se=float(np.sqrt(len(elpd) * elpd.var())),
        p=float(np.sum(kept_in - elpd)),
        n_samples=draws,
        n_data_points=len(elpd),
        scale="log",
        warning=False,
        good_k=good_k,
        elpd_i=labelled(elpd),
        pareto_k=labelled(np.where(refitted, 0, pareto_k)),
        influence_pareto_k=labelled(pareto_k),
    )


def _reweight(held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each unit's ELPD, its Pareto k, and its weights' effective share of the draws."""
    lowest = held_out.min(1)
    weights = np.exp(lowest[:, None] - held_out)
    useful_share = weights.mean(1) ** 2 / (weights**2).mean(1)
    elpd, pareto_k = lowest - np.log(weights.mean(1)), np.full(len(held_out), np.nan)
    # In large data nearly every row has equal weights, where smoothing is slow and does nothing.
    # Their k is not estimated.
    if (uneven := useful_share < 0.999).any():
        smooth, pareto_k[uneven] = array_stats.psislw(held_out[uneven])
        elpd[uneven] = log_mean_exp(smooth + held_out[uneven]) - log_mean_exp(smooth)
    return elpd, pareto_k, useful_share


def bridge(with_unit: np.ndarray, without_unit: np.ndarray) -> float:
    """A unit's log predictive density, from its log densities at the draws of both fits.

    An outlier's density is large only in the tail of the refit, so a plain mean over the refit is
    noisy. Bridge sampling (Meng and Wong, 1996) meets it halfway.
    """
    odds = np.log(len(with_unit) / len(without_unit))

    def imbalance(estimate: float) -> float:
        shift = odds - estimate
        return logsumexp(log_expit(without_unit + shift)) - logsumexp(log_expit(-with_unit - shift))

    both = np.r_[with_unit, without_unit]
    return brentq(imbalance, both.min() - 1, both.max() + 1)
