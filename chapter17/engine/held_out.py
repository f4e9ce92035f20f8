"""The density of a row, or of a whole group, given theta and all other rows. Both are Normal."""

import numpy as np

from chapter17.engine.marginal import compiled, surprise
from chapter17.engine.regression import Regression, split_by_group
from chapter17.modelling.design import Rows
from chapter17.modelling.limits import chunks

LOG_2PI = np.log(2 * np.pi)


class HeldOut:
    """Leave-one-out densities under a regression that has seen all of ``rows``.

    Both methods return the log densities, indexed (unit, draw), and for each unit the log of its
    mean density with nothing left out.
    """

    def __init__(self, regression: Regression, rows: Rows, y: np.ndarray) -> None:
        self.regression, self.group = regression, rows.group
        self.varying, self.columns = regression.columns(rows, y)

    def rows(
        self, sigma: np.ndarray, root: np.ndarray, chosen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From each row's residual and leverage, as in least squares."""
        columns = [self.varying[chosen], self.columns[chosen], 0 * self.varying[chosen]]
        rows, group = np.hstack(columns).T.copy(), self.group[chosen].astype(np.uint32)
        held_out, kept_in = np.empty((len(chosen), len(sigma))), np.zeros(len(chosen))
        for batch in chunks(len(sigma), 8 * len(chosen)):
            solutions = self.regression.solve_each(sigma[batch], root[batch])
            found = [_row_errors(rows, group, *solution) for solution in solutions]
            squared, leverage = np.stack(found, axis=1)
            constant, left = LOG_2PI + 2 * np.log(sigma[batch, None]), 1 - leverage
            held_out[:, batch] = -0.5 * (constant - np.log(left) + squared / left).T
            inside = np.exp(-0.5 * (constant + squared / (1 + leverage))) / np.sqrt(1 + leverage)
            kept_in += inside.sum(0) / len(sigma)
        return held_out, np.log(np.maximum(kept_in, np.finfo(float).tiny))

    def groups(
        self, sigma: np.ndarray, root: np.ndarray, members: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """For groups given by their row numbers. Their effects are integrated out."""
        _, leftover = split_by_group(self.varying, self.columns, self.group, self.regression.groups)
        counts = np.array([len(rows) for rows in members])
        groups, m = self.group[[rows[0] for rows in members]], leftover.shape[1]
        within = np.zeros((len(members), min(counts.max(), m), m))
        for j, rows in enumerate(members):
            within[j, : len(rows)] = np.linalg.qr(leftover[rows], mode="r")
        held_out = np.empty((len(members), len(sigma)))
        for batch in self.regression.batches(len(sigma), 3 * within.size):
            scale = sigma[batch, None]
            solved = self.regression.solve(sigma[batch], root[batch]).of_groups(groups)
            repeated = np.broadcast_to(within, (len(scale), *within.shape))
            units = np.concatenate([repeated, solved.between.transpose(0, 3, 2, 1)], axis=2)
            applied = units.reshape(len(scale), -1, m) @ (solved.solver.mT / scale[:, None])
            misfit = surprise(applied.reshape(-1, *units.shape[2:])).reshape(len(scale), -1)
            _, log_det = np.linalg.slogdet(solved.whitener.transpose(0, 3, 1, 2))
            noise = counts * (LOG_2PI + 2 * np.log(scale))
            held_out[:, batch] = (log_det - 0.5 * (noise + misfit)).T
        return held_out, log_mean_exp(held_out)


@compiled
def _row_errors(
    rows: np.ndarray,
    group: np.ndarray,
    sigma: float,
    root: np.ndarray,
    white: np.ndarray,
    solver: np.ndarray,
) -> np.ndarray:
    """Each row's squared residual, and the variance of its fitted value, both over sigma^2.

    ``rows`` holds ``[z x y 0]``, indexed (column, row) to match the whitened blocks.
    """
    q, m, count = len(root), len(solver), len(group)
    # What is left of each row once its group's own line is taken off.
    gain, left = np.zeros((q, count)), rows.copy()
    for a in range(q):
        for b in range(q):
            covariance = 0.0
            for k in range(q):
                covariance += root[a, k] * root[b, k]
            for r in range(q):
                for i in range(count):
                    gain[r, i] += rows[a, i] * covariance * white[b, r, group[i]]
    for column in range(len(rows)):
        for r in range(q):
            for i in range(count):
                left[column, i] -= gain[r, i] * white[column, r, group[i]]
    # Independent errors: from the effects' prior, from beta, and from the group's noise. The
    # solver's last row gives the residual instead.
    result, error = np.zeros((2, count)), np.empty(count)
    for source in range(len(rows)):
        error.fill(0.0)
        for column in range(len(rows)):
            if source < q:
                weight = root[column, source] if column < q else 0.0
            elif source < q + m:
                weight = solver[source - q, column - q] / sigma if q <= column <= source else 0.0
            else:
                weight = 1.0 if column == source else 0.0
            if weight != 0:
                for i in range(count):
                    error[i] += weight * left[column, i]
        target = 0 if source == q + m - 1 else 1
        for i in range(count):
            result[target, i] += error[i] ** 2
    return result


def log_mean_exp(values: np.ndarray) -> np.ndarray:
    """The log of the mean of exp(values) along the last axis."""
    top = values.max(-1)
    return top + np.log(np.exp(values - top[..., None]).mean(-1))
