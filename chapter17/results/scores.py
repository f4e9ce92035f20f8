"""How close draws of the parameters come to given rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr

from chapter17.engine.parameters import Parameters
from chapter17.modelling.limits import chunks
from chapter17.modelling.rows import Rows


def log_likelihoods(parameters: Parameters, rows: Rows, y: np.ndarray) -> Iterator[np.ndarray]:
    """The log density of each row given all parameters, indexed (draw, row), in runs of draws."""
    for batch in chunks(len(parameters), len(y)):
        draws = parameters[batch]
        sigma = draws.sigma[:, None]
        yield -0.5 * ((y - draws.mean(rows)) / sigma) ** 2 - np.log(np.sqrt(2 * np.pi) * sigma)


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
