"""Given the variance parameters, the model is a Normal regression. This solves it exactly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from chapter17.engine import marginal, theta
from chapter17.engine.parameters import Parameters
from chapter17.modelling.limits import chunks
from chapter17.modelling.priors import Priors
from chapter17.modelling.rows import Membership, Rows


class Batch(NamedTuple):
    """Some groups of the main factor, their rows, and the dense columns that those touch."""

    groups: np.ndarray
    rows: np.ndarray
    touched: np.ndarray


class Regression:
    """The data, reduced to the few numbers for each group that `marginal` needs.

    The common coefficients are rescaled and rotated so that their prior has covariance I and their
    columns are uncorrelated. A first fit is taken off the response, so that no large offset
    reaches a cross-product.

    Attributes
    ----------
    main : Membership
        The factor with the most coefficients. A model with none has one group with no columns.
    to_prior, to_user : ndarray
        They turn the sampler's varying coefficients into the prior's and into the user's.
    noise_levels : ndarray
        The log sds, sigma_y first, at which each source alone gives the scatter within groups.
    """

    def __init__(
        self, rows: Rows, y: np.ndarray, priors: Priors, to_prior: np.ndarray | None = None
    ) -> None:
        self.rows, self.y, self.priors = rows, y, priors
        no_factor = Membership(np.zeros(len(y), dtype=int), 1, slice(0, 0))
        self.main = max(rows.factors, key=lambda f: f.groups * f.q, default=no_factor)
        self._others = [factor for factor in rows.factors if factor is not self.main]
        if to_prior is None:
            to_prior = theta.sampler_to_prior(rows.varying, priors)
        self.to_prior = to_prior
        self.to_user = priors.basis @ self.to_prior
        self._varying = rows.varying @ self.to_user
        self._other_columns = _effect_columns(self._varying, self._others)

        common = rows.common - priors.centre
        scaled = common @ priors.scale
        squares, rotation = np.linalg.eigh(scaled.T @ scaled)
        residual = y - rows.offset - common @ priors.mean
        first_fit = residual @ scaled @ rotation / (np.abs(squares) + np.var(y - rows.offset))
        self._to_beta = priors.scale @ rotation
        self._origin = priors.mean + self._to_beta @ first_fit
        del common, scaled  # at the size limit, each is 160 MB

        prior_mean = np.r_[np.zeros(self._other_columns.shape[1]), -first_fit]
        self.batches = _batches(self.main, self._other_columns, len(prior_mean) + 1)
        self.reduced, leftover = self._reduce(prior_mean)
        typical = np.sqrt(np.mean(self._varying**2, axis=0))
        self.noise_levels = np.log(
            self._scatter_within(leftover) / np.r_[1, typical + (typical == 0)]
        )

    def without(self, left_out: np.ndarray) -> "Regression":
        """The same model on the other rows, in the same coordinates."""
        return Regression(self.rows[~left_out], self.y[~left_out], self.priors, self.to_prior)

    def columns(self, rows: np.ndarray, touched: np.ndarray) -> np.ndarray:
        """``[Z W]`` for these rows: the main factor's columns, then the dense ones named."""
        others = self._other_columns[rows][:, touched[touched < self._other_columns.shape[1]]]
        common = self.rows.common[rows] - self.priors.centre
        residual = self.y[rows] - self.rows.offset[rows] - common @ self._origin
        main = self._varying[rows, self.main.columns]
        return np.column_stack([main, others.toarray(), common @ self._to_beta, residual])

    def blocks(self, number: int) -> np.ndarray:
        """The blocks ``[R_j B_j]`` of one batch, indexed (column, row, group)."""
        return marginal.batch.py_func(self.reduced, self.reduced.blocks, number)[0]

    def solve(
        self, sigma: np.ndarray, loadings: np.ndarray, extra_cost: int = 0
    ) -> Iterator["Solution"]:
        """Solve the model at each draw of theta, for a run of draws at a time."""
        cholesky = np.linalg.solve(self.to_user, loadings)
        cost = self.reduced.within.size + self.main.groups * self.main.q**2 + extra_cost
        for draws in chunks(len(sigma), cost):
            values, moments = marginal.solve_each(sigma[draws], cholesky[draws], self.reduced)
            own = cholesky[draws, self.main.columns, self.main.columns]
            yield Solution(draws, values, moments, own / sigma[draws, None, None])

    def log_likelihood(self, sigma: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        """log p(y | theta) at each draw."""
        return np.concatenate([part.log_likelihood for part in self.solve(sigma, loadings)])

    def draw(
        self,
        sigma: np.ndarray,
        loadings: np.ndarray,
        rng: np.random.Generator | None,
        wanted: list[np.ndarray] | None = None,
    ) -> Parameters:
        """Complete each draw of theta with coefficients, or without ``rng`` with their means.

        ``wanted`` keeps the effects of only some groups: for each factor, their numbers in order.
        """
        normal = rng.standard_normal if rng else np.zeros
        factors, main, q, m = self.rows.factors, self.main, self.main.q, len(self.reduced.within)
        wanted = wanted or [np.arange(factor.groups) for factor in factors]
        of_main = wanted[[f is main for f in factors].index(True)] if factors else np.arange(0)
        parts = []
        for number, (groups, _, touched) in enumerate(self.batches):
            kept = np.isin(groups, of_main)
            places = np.searchsorted(of_main, groups[kept])
            parts.append((places, self.blocks(number).compress(kept, axis=2), touched))

        dense, main_effects = np.empty((len(sigma), m)), np.empty((len(sigma), len(of_main), q))
        to_user = self.to_user[main.columns, main.columns]
        for solution in self.solve(sigma, loadings):
            draws, count = solution.draws, len(solution.moments)
            noise = np.column_stack([normal((count, m - 1)), np.ones(count)])
            dense[draws] = np.einsum("sck,sk->sc", solution.moments, noise)
            for places, blocks, touched in parts:
                gain, spread = solution.effect_factors(blocks)
                residual = np.tensordot(dense[draws, touched], blocks[q:], 1)
                standard = np.einsum("rksj,srj->skj", gain, residual)
                standard += sigma[draws, None, None] * normal(standard.shape)
                effects = np.einsum("aksj,skj->saj", spread, standard)
                main_effects[draws, places] = effects.mT @ to_user.T

        by_factor, place = [], 0
        for factor, groups in zip(factors, wanted, strict=True):
            if factor is main:
                by_factor.append(main_effects)
                continue
            own = -dense[:, place : place + factor.groups * factor.q]
            place += own.shape[1]
            own = own.reshape(len(sigma), factor.groups, factor.q)[:, groups]
            by_factor.append(own @ self.to_user[factor.columns, factor.columns].T)
        beta = self._origin - dense[:, place:-1] @ self._to_beta.T
        return Parameters(sigma, loadings, self.priors.uncentred(beta), by_factor)

    def _reduce(self, prior_mean: np.ndarray) -> tuple[marginal.Reduced, np.ndarray]:
        """Also returns a few rows with the cross-product of what the groups' lines leave over."""
        m, blocks, leftovers = len(prior_mean) + 1, [], []
        for groups, rows, touched in self.batches:
            member = np.searchsorted(groups, self.main.group[rows])
            own, left = split_by_group(
                self.columns(rows, touched), self.main.q, member, len(groups)
            )
            blocks.append(own.ravel())
            triangle = np.linalg.qr(left, mode="r")
            leftovers.append(np.zeros((len(triangle), m)))
            leftovers[-1][:, touched] = triangle
        leftover = np.vstack(leftovers)
        within = leftover.T @ leftover
        size = np.sqrt(np.diag(within))
        within[np.abs(within) < 1e-13 * np.outer(size, size)] = 0  # rounding error

        sizes = np.array(
            [(len(b), len(t), len(g)) for b, (g, _, t) in zip(blocks, self.batches, strict=True)]
        )
        starts = np.cumsum(sizes, axis=0) - sizes
        factors = [(f.columns.start, f.q, f.groups) for f in (self.main, *self._others)]
        reduced = marginal.Reduced(
            within=within,
            prior_mean=prior_mean,
            blocks=np.concatenate(blocks),
            touched=np.concatenate([batch.touched for batch in self.batches], dtype=np.int64),
            batches=np.column_stack([starts[:, :2], sizes[:, 1:]]).astype(np.int64, order="C"),
            factors=np.array(factors, dtype=np.int64),
            rows=len(self.y),
        )
        return reduced, leftover

    def _scatter_within(self, leftover: np.ndarray) -> float:
        """The residual sd by least squares. At 0, the density grows for ever as sigma_y -> 0."""
        y = self.y
        weights, _, rank, _ = np.linalg.lstsq(leftover[:, :-1], leftover[:, -1], rcond=1e-13)
        spare = len(y) - rank - np.minimum(np.bincount(self.main.group), self.main.q).sum()
        if spare <= 0:
            return np.std(y) / 10
        noise = np.linalg.norm(leftover[:, -1] - leftover[:, :-1] @ weights) / np.sqrt(spare)
        if noise < 1e-9 * np.std(y) + 1e-15 * np.abs(y).max():
            raise ValueError(
                "The predictors and groups give the response exactly, so there is no noise to "
                "estimate. Is it computed from them, or constant within each group?"
            )
        return noise


class Solution(NamedTuple):
    """`marginal.solve_each` for a run of draws, with the main factor's T at each."""

    draws: slice
    log_likelihood: np.ndarray
    moments: np.ndarray
    relative_factor: np.ndarray

    def effect_factors(self, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """U and F, indexed (column, row, draw, group), for the groups of these blocks.

        Given the dense coefficients, a group's effects have mean ``F' U r``, where r is its block's
        residual, and covariance ``sigma^2 F' F``.
        """
        (draws, q, _), groups = self.relative_factor.shape, blocks.shape[2]
        both = np.empty((2 * q, q, draws, groups))
        both[:q] = np.einsum("crj,sck->rksj", blocks[:q], self.relative_factor)
        both[q:] = self.relative_factor.transpose(1, 2, 0)[..., None]
        marginal.whiten(both.reshape(2 * q, q, draws * groups), np.eye(q))
        return both[:q], both[q:]


def _effect_columns(varying: np.ndarray, factors: list[Membership]) -> sparse.csr_array:
    """One column for each coefficient of each group, factor after factor."""
    rows, parts = len(varying), []
    for factor in factors:
        places = factor.q * factor.group[:, None] + np.arange(factor.q)
        entries = varying[:, factor.columns].ravel(), places.ravel(), factor.q * np.arange(rows + 1)
        parts.append(sparse.csr_array(entries, shape=(rows, factor.q * factor.groups)))
    return sparse.hstack([sparse.csr_array((rows, 0)), *parts], format="csr")


def _batches(main: Membership, other_columns: sparse.csr_array, m: int) -> list[Batch]:
    """Gather main groups into batches, so that matrix products multiply few zeros.

    A batch grows until it would touch twice as many other effects as its busiest group. So fully
    crossed factors give one batch, and pupils in schools one for every two schools.
    """
    members = sum_by_group(main.group, main.groups)
    touches = (members @ abs(other_columns)).tolil().rows
    gathered: list[tuple[list[int], set[int]]] = [([], set())]
    busiest = 0
    for group in sorted(range(main.groups), key=touches.__getitem__):
        busiest = max(busiest, len(touches[group]))
        if len(gathered[-1][1].union(touches[group])) > 2 * busiest:
            gathered.append(([], set()))
            busiest = len(touches[group])
        gathered[-1][0].append(group)
        gathered[-1][1].update(touches[group])
    always = range(other_columns.shape[1], m)
    return [
        Batch(np.sort(groups), members[groups].indices, np.array([*sorted(touched), *always]))
        for groups, touched in gathered
    ]


def sum_by_group(group: np.ndarray, groups: int) -> sparse.csr_array:
    """The matrix that adds up the rows of each group."""
    rows = len(group)
    return sparse.csr_array((np.ones(rows), (group, np.arange(rows))), shape=(groups, rows))


def split_by_group(
    columns: np.ndarray, q: int, group: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """Regress the columns on the first q inside each group, by Gram-Schmidt and in place.

    Returns the blocks ``[R_j B_j]``, indexed (column, row, group), and each row's residuals.
    """
    add_up = sum_by_group(group, groups)
    blocks = np.zeros((columns.shape[1], q, groups))
    for k in range(q):
        length = np.sqrt(add_up @ columns[:, k] ** 2)
        direction = (columns[:, k] / np.where(length > 0, length, 1)[group])[:, None]
        along = add_up @ (direction * columns)
        blocks[:, k] = along.T
        columns -= direction * along[group]
    return blocks, columns[:, q:]
