"""The priors that a standard deviation can have.

Each is ``scale * W ** (1 / power)`` for one of three base distributions of W, whose densities the
engine has. docs/maintaining.md shows how to add a family.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

BASES = ["gamma", "lognorm", "betaprime"]


class Form(NamedTuple):
    """W is Gamma(shape), LogNormal(0, 1) or BetaPrime(1/2, shape)."""

    base: str
    shape: float
    scale: float
    power: float


def _half_t(nu: float, sigma: float) -> Form:
    return Form("betaprime", nu / 2, sigma * np.sqrt(nu), 2)


def _inverse_gamma(mu: float, sigma: float) -> Form:
    alpha = 2 + (mu / sigma) ** 2
    return Form("gamma", alpha, mu * (alpha - 1), -1)


# By PyMC's name for the family, and the names of the arguments in alphabetical order.
FAMILIES: dict[str, dict[tuple[str, ...], Callable[..., Form]]] = {
    "Exponential": {
        ("lam",): lambda lam: Form("gamma", 1, 1 / lam, 1),
        ("scale",): lambda scale: Form("gamma", 1, scale, 1),
    },
    "HalfNormal": {
        ("sigma",): lambda sigma: Form("gamma", 0.5, sigma * np.sqrt(2), 2),
        ("tau",): lambda tau: Form("gamma", 0.5, np.sqrt(2 / tau), 2),
    },
    "HalfCauchy": {("beta",): lambda beta: _half_t(1, beta)},
    "HalfStudentT": {
        ("nu", "sigma"): _half_t,
        ("lam", "nu"): lambda lam, nu: _half_t(nu, lam**-0.5),
    },
    "LogNormal": {
        ("mu", "sigma"): lambda mu, sigma: Form("lognorm", 1, np.exp(mu), 1 / sigma),
        ("mu", "tau"): lambda mu, tau: Form("lognorm", 1, np.exp(mu), np.sqrt(tau)),
    },
    "Gamma": {
        ("alpha", "beta"): lambda alpha, beta: Form("gamma", alpha, 1 / beta, 1),
        ("mu", "sigma"): lambda mu, sigma: Form("gamma", (mu / sigma) ** 2, sigma**2 / mu, 1),
    },
    "InverseGamma": {
        ("alpha", "beta"): lambda alpha, beta: Form("gamma", alpha, beta, -1),
        ("mu", "sigma"): _inverse_gamma,
    },
}
# The arguments, of any prior, that need not be positive.
SIGNED = {("Normal", "mu"), ("LogNormal", "mu")}


@dataclass(frozen=True)
class SdPrior:
    """The prior of one standard deviation, by PyMC's name and arguments."""

    family: str
    args: dict[str, float]

    def __str__(self) -> str:
        return f"{self.family}({', '.join(f'{k}={v:.4g}' for k, v in self.args.items())})"

    @property
    def numbers(self) -> tuple[float, float, float, float]:
        """For the engine: the base's place in `BASES`, the shape, the log scale and the power."""
        base, shape, scale, power = self._form
        return BASES.index(base), shape, np.log(scale), power

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Independent draws."""
        return self._form.scale * self._base.rvs(count, rng) ** (1 / self._form.power)

    def log_density(self, sd: np.ndarray) -> np.ndarray:
        """The log density at these values."""
        w = (sd / self._form.scale) ** self._form.power
        return self._base.logpdf(w) + np.log(abs(self._form.power) * w / sd)

    @property
    def _form(self) -> Form:
        return FAMILIES[self.family][tuple(sorted(self.args))](**self.args)

    @property
    def _base(self) -> Any:
        base, shape = self._form[:2]
        return stats.betaprime(0.5, shape) if base == "betaprime" else getattr(stats, base)(shape)
