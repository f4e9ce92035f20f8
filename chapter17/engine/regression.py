"""Given the variance parameters, the model is a Normal regression. This solves it exactly."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chapter17.engine.marginal import condition
from chapter17.engine.theta import frame
from chapter17.modelling.design import Rows
from chapter17.modelling.limits import chunks
from chapter17.modelling.priors import Priors


@dataclass(frozen=True)
class Solution:
    """`marginal.condition` at several values of theta, which index the first axis.

    ``design``, ``between`` and ``whitener`` are each group's ``R``, ``B`` and identity matrix after
    whitening, indexed (draw, column, row, group).
    """

    design: np.ndarray
    between: np.ndarray
    whitener: np.ndarray
    solver: np.ndarray

    def of_groups(self, groups: np.ndarray) -> "Solution":
        """The same for these groups only."""
        parts = self.design, self.between, self.whitener
        design, between, whitener = (part.take(groups, axis=3) for part in parts)
        return Solution(design, between, whitener, self.solver)


class Regression:
    """The data, reduced to the few numbers for each group that `marginal` needs.

    The common coefficients are rescaled and rotated so that their prior is N(`prior_mean`, I) and
    the columns are uncorrelated. A first fit is taken off the response, so that no large offset
    reaches a cross-product.
    """

    def __init__(self, rows: Rows, y: np.ndarray, priors: Priors, groups: int) -> None:
        self.priors, self.count, self.groups = priors, len(y), max(groups, 1)
        common = rows.common - priors.centre
        scaled = common @ priors.root
        squares, rotation = np.linalg.eigh(scaled.T @ scaled)
        self._root = priors.root @ rotation
        left = y - rows.offset - common @ priors.mean
        self.prior_mean = (
            -(scaled @ rotation).T @ left / (np.abs(squares) + np.var(y - rows.offset))
        )
        self._origin = priors.mean - self._root @ self.prior_mean

        self.frame = frame(rows.varying @ priors.basis)
        self.basis = priors.basis @ self.frame

        varying, columns = self.columns(rows, y)
        self.blocks, leftover = split_by_group(varying, columns, rows.group, self.groups)
        self.within = leftover.T @ leftover
        size = np.sqrt(np.diag(self.within))
        self.within[np.abs(self.within) < 1e-13 * np.outer(size, size)] = 0  # rounding error
        noise = self._scatter_within(leftover, y, rows.group)
        self.noise_levels = np.log(noise / np.r_[1, np.sqrt(np.mean(varying**2, axis=0))])

    def _scatter_within(self, leftover: np.ndarray, y: np.ndarray, group: np.ndarray) -> float:
        """The residual sd by least squares. At 0, the density grows for ever as sigma_y -> 0."""
        weights, _, rank, _ = np.linalg.lstsq(leftover[:, :-1], leftover[:, -1])
        spare = len(y) - rank - np.minimum(np.bincount(group), len(self.basis)).sum()
        noise = np.std(leftover[:, -1] - leftover[:, :-1] @ weights)
        if spare > 0 and noise < 1e-9 * np.std(y) + 1e-15 * np.abs(y).max():
            raise ValueError(
                "The predictors and groups give the response exactly, so there is no noise to "
                "estimate. Is it computed from them, or constant within each group?"
            )
        return noise * np.sqrt(len(y) / spare) if spare > 0 else np.std(y) / 10

    def columns(self, rows: Rows, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Z and [X y] for any rows, in this regression's coordinates."""
        common = rows.common - self.priors.centre
        left = y - rows.offset - common @ self._origin
        return rows.varying @ self.basis, np.column_stack([common @ self._root, left])

    def batches(self, draws: int, extra_cost: int = 0) -> list[slice]:
        """Runs of draws that are small enough to solve at once."""
        return chunks(draws, 2 * self.blocks.size + self.within.size + extra_cost)

    def solve_each(self, sigma: np.ndarray, root: np.ndarray) -> Iterator[tuple]:
        """For each theta: its sigma and root, the whitened blocks ``[R B I]``, and the solver."""
        q = len(self.basis)
        identity = np.broadcast_to(np.eye(q)[:, :, None], (q, q, self.groups))
        blocks = np.ascontiguousarray(np.concatenate([self.blocks, identity]))
        for theta in zip(sigma, np.ascontiguousarray(root), strict=True):
            yield *theta, *condition(*theta, blocks, self.within, self.prior_mean)[2:]

    def solve(self, sigma: np.ndarray, root: np.ndarray) -> Solution:
        """`solve_each`, stacked."""
        q, m = len(self.basis), len(self.within)
        *_, white, solver = map(np.array, zip(*self.solve_each(sigma, root), strict=True))
        return Solution(white[:, :q], white[:, q : q + m], white[:, q + m :], solver)

    def draw(
        self, sigma: np.ndarray, root: np.ndarray, rng: np.random.Generator | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw beta (draw, p) and b (draw, group, q) given theta. With no ``rng``, their means."""
        normal = rng.standard_normal if rng else np.zeros
        q, p = root.shape[-1], len(self.prior_mean)
        beta, effects = np.empty((len(sigma), p)), np.empty((len(sigma), self.groups, q))
        for batch in self.batches(len(sigma)):
            scale, t = sigma[batch, None, None], root[batch]
            solved = self.solve(sigma[batch], t)
            noise = np.column_stack([normal((len(t), p)), np.ones(len(t))])
            weights = np.einsum("sk,skc->sc", noise, solved.solver)  # [-coefficients, 1]
            beta[batch] = self._origin - weights[:, :p] @ self._root.T
            # Matheron's rule: draw effects and data from the prior, then correct the effects by
            # how far those data are from the real ones.
            guess = t @ (scale * normal((len(t), q, self.groups)))
            gap = np.einsum("sc,scrj->srj", weights, solved.between)
            gap -= np.einsum("scj,scrj->srj", guess, solved.design)
            gap -= np.einsum("scj,scrj->srj", scale * normal(guess.shape), solved.whitener)
            guess += t @ (t.mT @ np.einsum("scrj,srj->scj", solved.design, gap))
            effects[batch] = (self.basis @ guess).mT
        return uncentre(beta, self.priors), effects


def uncentre(beta: np.ndarray, priors: Priors) -> np.ndarray:
    """Move the intercept from the mean of the predictors to predictors = 0, in place."""
    beta[:, 0] -= beta @ priors.centre
    return beta


def sum_by_group(group: np.ndarray, groups: int) -> sparse.csr_array:
    """The matrix that adds up the rows of each group."""
    rows = len(group)
    return sparse.csr_array((np.ones(rows), (group, np.arange(rows))), shape=(groups, rows))


def split_by_group(
    varying: np.ndarray, columns: np.ndarray, group: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """Regress ``columns`` on ``varying`` inside each group, by Gram-Schmidt.

    Returns the blocks ``[R_j B_j]``, indexed (column, row, group), and each row's residuals.
    """
    q, add_up = varying.shape[1], sum_by_group(group, groups)
    left = np.column_stack([varying, columns])
    blocks = np.zeros((left.shape[1], q, groups))
    for k in range(q):
        length = np.sqrt(add_up @ left[:, k] ** 2)
        direction = (left[:, k] / np.where(length > 0, length, 1)[group])[:, None]
        along = add_up @ (direction * left)
        blocks[:, k] = along.T
        left -= direction * along[group]
    return blocks, left[:, q:]
