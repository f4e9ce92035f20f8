"""The density of a row, or of a whole group, given theta and all other rows. Both are Normal."""

import numpy as np

from .design import Rows
from .marginal import surprise
from .regression import Regression, split_by_group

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
        groups, group = np.unique(self.group[chosen], return_inverse=True)
        varying, columns = self.varying[chosen].T, self.columns[chosen].T
        q, m = len(varying), len(columns)
        held_out, kept_in = np.empty((len(chosen), len(sigma))), np.zeros(len(chosen))
        for batch in self.regression.batches(len(sigma), 2 * len(chosen) * (m + q)):
            scale, t = sigma[batch, None], root[batch]
            solved = self.regression.solve(sigma[batch], t).of_groups(groups)
            gain = np.einsum("skc,scrj->skrj", t @ t.mT, solved.design)
            # Each row of `spread` is one independent source of error in a group's effects.
            spread = np.einsum("scd,scrj->sdrj", t, solved.design)
            between = np.einsum("sdc,scrj->sdrj", solved.solver, solved.between, optimize=True)
            sources = np.concatenate([between, spread, solved.whitener], axis=1)
            errors = np.zeros((len(t), m + 2 * q, len(chosen)))
            errors[:, :m], errors[:, m : m + q] = solved.solver @ columns, t.mT @ varying
            for k in range(q):
                own_line = np.einsum("srj,scrj->scj", gain[:, k], sources)
                errors -= own_line.take(group, axis=2) * varying[k]
            residual = (errors[:, m - 1] / scale) ** 2
            leverage = _squares(errors[:, : m - 1]) / scale**2 + _squares(errors[:, m:])
            constant = LOG_2PI + 2 * np.log(scale)
            left = 1 - leverage
            held_out[:, batch] = -0.5 * (constant - np.log(left) + residual / left).T
            inside = np.exp(-0.5 * (constant + residual / (1 + leverage))) / np.sqrt(1 + leverage)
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


def _squares(values: np.ndarray) -> np.ndarray:
    return np.einsum("scr,scr->sr", values, values)


def log_mean_exp(values: np.ndarray) -> np.ndarray:
    """The log of the mean of exp(values) along the last axis."""
    top = values.max(-1)
    return top + np.log(np.exp(values - top[..., None]).mean(-1))
