"""Tell the user, in plain words, when the chains cannot be trusted."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats

MAX_R_HAT = 1.01
MIN_ESS = 400


class ConvergenceWarning(UserWarning):
    """The sampler's draws may not represent the posterior."""


class Diagnostics(NamedTuple):
    """What can show that the chains have not explored the posterior."""

    divergences: int
    max_r_hat: float
    min_ess_bulk: float


def diagnose(arrays: list[np.ndarray], diverging: np.ndarray) -> Diagnostics:
    """Divergences, and the worst R-hat and bulk ESS in arrays indexed (chain, draw, ...)."""
    r_hats, sizes = [], []
    for values in (array for array in arrays if array.size):
        # A single chain is judged by its two halves.
        halves = values[0, : values.shape[1] // 2 * 2].reshape(2, -1, *values.shape[2:])
        chains = values if len(values) > 1 else halves
        r_hats.append(np.max(array_stats.rhat(chains, chain_axis=0, draw_axis=1)))
        sizes.append(np.min(array_stats.ess(values, chain_axis=0, draw_axis=1)))
    return Diagnostics(diverging.sum(), np.max(r_hats), np.min(sizes))


def advice(found: Diagnostics, target_accept: float) -> str:
    """Each problem that `diagnose` found and what to do about it; empty if there is none."""
    problems = []
    if found.divergences:
        problems.append(
            f"{found.divergences:.0f} draws diverged, so part of the posterior may be missing. "
            f"Fit again with target_accept={1 - (1 - target_accept) / 5:.6g}; if that does not "
            "help, use tighter priors or fewer varying coefficients."
        )
    if not found.max_r_hat <= MAX_R_HAT:
        problems.append(
            f"The chains disagree: R-hat is {found.max_r_hat:.3f}, above {MAX_R_HAT}. "
            "Fit again with larger draws and tune."
        )
    if not found.min_ess_bulk >= MIN_ESS:
        problems.append(
            f"The effective sample size is {found.min_ess_bulk:.0f}, below {MIN_ESS}, so "
            "intervals are imprecise. Fit again with more draws."
        )
    return " ".join(problems)


def warn(problems: str) -> None:
    """Give a `ConvergenceWarning` at the user's own line."""
    warnings.warn(
        problems, ConvergenceWarning, skip_file_prefixes=(str(Path(__file__).parents[1]),)
    )
