"""The exact posterior by quadrature: no Markov chain, no random number, no code of the helper.

Write Sigma = sigma_y^2 L. Given L and sigma_y everything is Normal, and each group's covariance
I + Z L Z' is inverted as the dense matrix that it is. What is left is an integral over log sigma_y,
the log sds of L (the trapezoid rule) and its correlation (Gauss-Legendre).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import integrate, interpolate, ndimage, optimize, special

QUANTILES = {"q10": 0.1, "q50": 0.5, "q90": 0.9}
DEPTH = 13  # nodes this many nats below the best one are left out
CHUNK = 256


@dataclass
class Posterior:
    summary: pd.DataFrame  # quantity x (mean, sd, q10, q50, q90)
    loo: dict[str, pd.DataFrame]  # "row" and "group": unit x (elpd, sd_reweighted, sd_refitted)


def posterior(case, step=0.16, correlations=16):
    """Integrate one case. A smaller `step` and more `correlations` give a finer grid."""
    model = Conditional(case)
    grid = Grid(model, step if case.q == 2 else step / 4, correlations)
    targets = linear_targets(case, model)
    with_quantiles = [not name.startswith(("b_", "coefficient_")) for name in targets]
    x, z, labels, noise = map(np.array, zip(*targets.values(), strict=True))

    moments, mixture, powers = 0, [], {"row": 0, "group": 0}
    for start in range(0, len(grid.relative), CHUNK):
        weight = grid.weight[start : start + CHUNK]
        given = model.given(grid.relative[start : start + CHUNK])
        mean, variance = given.linear(x, z, labels, noise)
        moments += np.array([np.tensordot(weight, m) for m in (mean, mean**2 + variance)])
        mixture.append([mean[..., with_quantiles], np.sqrt(variance[..., with_quantiles])])
        for by, density in (("row", given.row_density()), ("group", given.group_density())):
            inverse = 1 / density
            powers[by] += np.array(
                [np.tensordot(weight, d) for d in (inverse, inverse**2, density)]
            )

    summary = pd.DataFrame(
        {"mean": moments[0], "sd": np.sqrt(moments[1] - moments[0] ** 2)}, index=list(targets)
    )
    means, sds = np.concatenate(mixture, axis=1)
    heavy = grid.weight > 1e-10
    for k, name in enumerate(summary.index[with_quantiles]):
        cdf = mixture_cdf(grid.weight[heavy], means[heavy, k], sds[heavy, k])
        summary.loc[name, list(QUANTILES)] = quantiles(cdf, *summary.loc[name, ["mean", "sd"]])
    loo = {"row": leave_out(*powers["row"], case.table.index)}
    if case.group:
        loo["group"] = leave_out(*powers["group"], list(model.rows))
    return Posterior(pd.concat([summary, grid.summary()]), loo)


def linear_targets(case, model):
    """Each quantity x'beta + z'b[label] + noise * error, as name: (x, z, label, noise)."""
    common, varying = np.eye(len(case.prior_mean)), np.eye(case.q)
    targets = {f"beta_{k}": (x, np.zeros(case.q), "", 0) for k, x in enumerate(common)}
    new = case.new_rows
    rows = zip(case.common_columns(new), case.varying_columns(new), case.labels(new), strict=True)
    targets |= {f"prediction_{k}": (*row, 1) for k, row in enumerate(rows)}
    for label in model.rows:
        for k, z in enumerate(varying):
            targets[f"b_{k}[{label}]"] = (0 * common[k], z, label, 0)
            if not case.origin:
                targets[f"coefficient_{k}[{label}]"] = (common[k], z, label, 0)
    return targets


def leave_out(inverse, inverse_squared, density, units):
    """From posterior means of powers of p(unit | the rest, theta).

    Divided by the root of an effective sample size, `sd_reweighted` is the Monte Carlo error of
    importance sampling over theta, and `sd_refitted` that of a fit without the unit.
    """
    return pd.DataFrame(
        {
            "elpd": -np.log(inverse),
            "sd_reweighted": np.sqrt(inverse_squared / inverse**2 - 1),
            "sd_refitted": np.sqrt(density * inverse - 1),
        },
        index=units,
    )


def mixture_cdf(weights, means, sds):
    return lambda value: weights @ special.ndtr((value - means) / sds)


def quantiles(cdf, mean, sd):
    def gap(value, p):
        return cdf(value) - p

    ends = mean - 3 * sd, mean + 3 * sd  # Cantelli's inequality: these enclose 10% and 90%
    return [optimize.brentq(gap, *ends, args=p, xtol=1e-4 * sd) for p in QUANTILES.values()]


class Conditional:
    """The data, with the coefficients rescaled to standard Normal priors."""

    def __init__(self, case):
        self.case = case
        x, y = case.common_columns(case.table), case.table[case.response].to_numpy()
        self.z = case.varying_columns(case.table)
        labels = case.labels(case.table)
        self.rows = {str(label): np.flatnonzero(labels == label) for label in np.unique(labels)}
        uncentre = np.eye(x.shape[1])
        uncentre[0, 1:] = -x[:, 1:].mean(axis=0)
        self.shift, self.stretch = uncentre @ case.prior_mean, uncentre * case.prior_sd
        self.columns = np.column_stack([x @ self.stretch, y - x @ self.shift])

        # sigma_y lies near its least-squares value; Grid checks that these ends are far enough.
        separate = np.hstack([x, *(self.z * (labels == label)[:, None] for label in self.rows)])
        fitted, _, rank, _ = np.linalg.lstsq(separate, y)
        variance = np.sum((y - separate @ fitted) ** 2) / (len(y) - rank)
        self.sigma = np.sqrt(variance) * np.exp(np.arange(-10, 11) / np.sqrt(2 * len(y)))

    def given(self, relative):
        return Given(self, relative)

    def evidence(self, products, log_determinant, rows):
        """Log density of `rows` responses on (node, sigma_y), with the coefficients' posterior."""
        spectrum, axes = np.linalg.eigh(products[:, :-1, :-1])
        variance = self.sigma[:, None] ** 2
        pull = products[:, -1:, :-1] @ axes / variance
        precision = 1 + spectrum[:, None] / variance
        misfit = products[:, -1:, -1] / self.sigma**2 - np.sum(pull**2 / precision, axis=-1)
        size = log_determinant[:, None] + np.log(precision.prod(axis=-1))
        log_density = -0.5 * (misfit + size + rows * np.log(2 * np.pi * self.sigma**2))
        return log_density, axes, pull / precision, 1 / precision


class Given:
    """Normal theory for a stack of matrices L. Results are on (node, sigma_y, ...)."""

    def __init__(self, model, relative):
        self.model, self.relative = model, relative
        self.inverse, self.products, self.log_determinant = {}, {}, {}
        self.solved = np.empty((len(relative), *model.columns.shape))
        for label, rows in model.rows.items():
            covariance = np.eye(len(rows)) + model.z[rows] @ relative @ model.z[rows].T
            self.inverse[label] = np.linalg.inv(covariance)
            self.log_determinant[label] = np.linalg.slogdet(covariance)[1]
            self.solved[:, rows] = solved = self.inverse[label] @ model.columns[rows]
            self.products[label] = model.columns[rows].T @ solved
        self.totals = sum(self.products.values()), sum(self.log_determinant.values()), len(model.z)
        self.evidence, self.axes, self.mean, self.variance = model.evidence(*self.totals)

    def along(self, directions):
        """Posterior mean and variance of directions @ (rescaled coefficients)."""
        turned = (directions @ self.axes).mT
        return self.mean @ turned, self.variance @ turned**2

    def linear(self, x, z, labels, noise):
        """Posterior mean and variance of x'beta + z'b[label] + noise * error."""
        model = self.model
        spread = z @ self.relative
        left = np.sum(spread * z, axis=-1) + noise
        explained = np.zeros((*left.shape, model.columns.shape[1]))
        for label, rows in model.rows.items():
            own = labels == label
            with_rows = spread[:, own] @ model.z[rows].T
            explained[:, own] = with_rows @ self.solved[:, rows]
            left[:, own] -= np.sum(with_rows @ self.inverse[label] * with_rows, axis=-1)
        mean, variance = self.along(x @ model.stretch - explained[..., :-1])
        mean += x @ model.shift + explained[:, None, :, -1]
        return mean, variance + left[:, None] * model.sigma[:, None] ** 2

    def row_density(self):
        """Each row's density given the others, from the precision matrix of all responses."""
        diagonal = np.empty(self.solved.shape[:2])
        for label, rows in self.model.rows.items():
            diagonal[:, rows] = np.diagonal(self.inverse[label], axis1=1, axis2=2)
        mean, variance = self.along(self.solved[..., :-1])
        noise = self.model.sigma[:, None] ** 2
        precision = (diagonal[:, None] - variance / noise) / noise
        score = (self.solved[:, None, :, -1] - mean) / noise
        return np.sqrt(precision / (2 * np.pi)) * np.exp(-0.5 * score**2 / precision)

    def group_density(self):
        """Each group's density given the others: the evidence with it over that without it."""
        if not self.model.case.group:
            return np.ones((*self.evidence.shape, 0))
        without = []
        for label, rows in self.model.rows.items():
            own = self.products[label], self.log_determinant[label], len(rows)
            rest = (total - part for total, part in zip(self.totals, own, strict=True))
            without.append(self.model.evidence(*rest)[0])
        return np.exp(self.evidence[..., None] - np.stack(without, axis=-1))


class Grid:
    """Nodes and posterior weights. It grows outward from one node until the mass runs out."""

    def __init__(self, model, step, correlations):
        self.model, self.q = model, model.case.q
        self.log_sd = np.arange(-16, 5, step)
        self.rho, self.rho_width = special.roots_legendre(correlations)
        shape = (len(self.log_sd),) * self.q + (correlations if self.q == 2 else 1,)
        log_mass = np.full((*shape, len(model.sigma)), -np.inf)
        todo = np.zeros(shape, bool)
        todo[tuple(np.searchsorted(self.log_sd, -np.log(np.abs(model.z).mean(axis=0))))] = True
        while todo.any():
            log_mass[todo] = self.log_mass(*np.nonzero(todo))
            best = log_mass.max(axis=-1)
            kept = best > best.max() - DEPTH
            todo = ndimage.binary_dilation(kept) & np.isinf(best)
        self.mass = special.softmax(np.where(kept[..., None], log_mass, -np.inf))
        for axis in (*range(self.q), -1):
            assert self.mass.take([0, -1], axis).sum() < 1e-6, "the grid cuts the posterior short"
        self.weight = self.mass[kept]
        self.sds, self.correlation, self.relative = self.nodes(*np.nonzero(kept))

    def nodes(self, *index):
        count = len(index[-1])
        sds = np.exp(self.log_sd[np.array(index[:-1], int).reshape(self.q, count).T])
        rho = self.rho[index[-1]]
        correlation = np.where(np.eye(self.q), 1, rho[:, None, None])
        return sds, rho, correlation * sds[:, None] * sds[..., None]

    def log_mass(self, *index):
        """Evidence times the prior density of the grid's own (log) coordinates."""
        case, sigma = self.model.case, self.model.sigma
        sds, _, relative = self.nodes(*index)
        total = self.model.given(relative).evidence + np.log(sigma) - case.sigma_rate * sigma
        if case.sigma_0_rate:
            return total + np.log(sds * sigma) - case.sigma_0_rate * sds * sigma
        if self.q:
            # tau ~ Exp(1), with uniform shares and correlation; the Jacobian is tau * prod(shares).
            tau = np.sqrt(np.mean(sds**2, axis=1, keepdims=True))
            jacobian = tau * np.prod((sds / tau) ** 2, axis=1, keepdims=True)
            total += np.log(jacobian * self.rho_width[index[-1], None]) - tau
        return total

    def margin(self, *axes):
        return self.mass.sum(axis=tuple(set(range(self.mass.ndim)) - set(axes)))

    def sd_cdf(self, k):
        """The distribution function of sigma_k: smooth along L's axis, mixed over sigma_y."""
        curves = [area(self.log_sd, mass) for mass in self.margin(k, self.q + 1).T]
        whole = sum(curve(self.log_sd[-1]) for curve in curves)

        def cdf(value):
            ends = np.log(np.maximum(value / self.model.sigma, np.exp(self.log_sd[0])))
            return sum(curve(end) for curve, end in zip(curves, ends, strict=True)) / whole

        return cdf

    def summary(self):
        case, sigma = self.model.case, self.model.sigma
        by_sigma = area(sigma, self.margin(self.q + 1) / sigma)
        values, cdfs = {"sigma_y": sigma}, {"sigma_y": lambda s: by_sigma(s) / by_sigma(sigma[-1])}
        for k in range(self.q):
            values[f"sigma_{k}"], cdfs[f"sigma_{k}"] = self.sds[:, [k]] * sigma, self.sd_cdf(k)
        if self.q == 1:
            values["between"] = self.sds**2 / (1 + self.sds**2)
        if self.q == 2:
            values["rho"] = self.correlation[:, None]
        # On the other data pi_0 is all but 1, and its sd rests on draws too rare to compare.
        if self.q == 2 and case.data == "running":
            values["pi_0"] = self.sds[:, :1] ** 2 / np.sum(self.sds**2, axis=1, keepdims=True)
        table = {}
        for name, value in values.items():
            mean = np.sum(self.weight * value)
            sd = np.sqrt(np.sum(self.weight * (value - mean) ** 2))
            table[name] = {"mean": mean, "sd": sd}
            if name in cdfs:
                table[name] |= zip(QUANTILES, quantiles(cdfs[name], mean, sd), strict=True)
        if self.q == 2 and case.data == "running" and not case.origin:
            table["thin_arm"] = {"mean": 1 - cdfs["sigma_0"](5)}
        return pd.DataFrame(table).T


def area(nodes, density):
    """The integral up to a point of a smooth density, interpolated on the log scale."""
    fine = np.linspace(nodes[0], nodes[-1], 40 * len(nodes))
    curve = np.exp(interpolate.CubicSpline(nodes, np.log(density + 1e-11))(fine))
    return partial(np.interp, xp=fine, fp=integrate.cumulative_trapezoid(curve, fine, initial=0))
