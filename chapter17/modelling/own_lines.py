"""Which common columns belong to a group's own line.

In ``y ~ x * w + (x | g)`` with ``w`` constant in each group, group j's intercept includes
``w_j beta_w`` and its slope includes ``w_j beta_xw``. In general, a column belongs to the line if,
inside every group, it is a combination of the varying columns.
"""

import numpy as np
import pandas as pd
from scipy import linalg, sparse

PROBES = 10  # rows, besides those that span the varying columns


def as_varying(
    columns: np.ndarray, varying: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Regress each column on the varying ones inside each group.

    Returns the weights, indexed (group, column, varying), and for each column whether the fit is
    exact in every group.
    """
    # Centred and scaled, so that neither a far origin nor a unit decides what is exact.
    has_intercept = bool(np.all(varying[:, 0] == 1))
    to_centred, means = np.eye(varying.shape[1]), has_intercept * columns.mean(0)
    to_centred[0, 1:] = -varying[:, 1:].mean(0) * has_intercept
    basis = to_centred / np.linalg.norm(varying @ to_centred, axis=0)
    varying, columns = varying @ basis, columns - means

    add_up = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
    squares, products = (
        np.stack([add_up @ (z[:, None] * other) for z in varying.T], axis=2)
        for other in (varying, columns)
    )
    weights = products @ np.linalg.pinv(squares, rtol=1e-12, hermitian=True)
    residuals = columns - sum(weights[group, :, k] * z[:, None] for k, z in enumerate(varying.T))
    exact = np.linalg.norm(residuals, axis=0) <= 1e-6 * np.linalg.norm(columns, axis=0)
    weights = weights @ basis.T
    weights[:, :, 0] += means
    return weights, exact


def has_spare_rows(varying: np.ndarray, group: np.ndarray) -> bool:
    """Whether some group has more distinct rows than a line can pass through by chance."""
    distinct = pd.DataFrame(np.column_stack([group, varying])).drop_duplicates()
    return bool(distinct[0].value_counts().max() > varying.shape[1])


def probe_rows(data: pd.DataFrame, varying: np.ndarray, own_values: pd.DataFrame) -> pd.DataFrame:
    """The same few rows for each group, but with its own values of the group-level predictors."""
    scaled = (varying - varying.mean(0)) / np.where(varying.std(0) > 0, varying.std(0), 1)
    spanning = linalg.qr(np.c_[np.ones(len(data)), scaled].T, mode="r", pivoting=True)[1]
    chosen = np.union1d(spanning[: varying.shape[1]], np.linspace(0, len(data) - 1, PROBES) // 1)
    probes = data.drop(columns=own_values.columns).iloc[chosen.astype(int)]
    return own_values.merge(probes, how="cross")
