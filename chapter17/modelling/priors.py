"""The priors in use: the user's own where they set one, and weak defaults elsewhere."""

from dataclasses import astuple

import numpy as np
import pandas as pd
from scipy import linalg

from chapter17.modelling.covariance_priors import BlockPrior, Decov
from chapter17.modelling.design import Design
from chapter17.modelling.scope import check_independent
from chapter17.modelling.sd_priors import SdPrior
from chapter17.modelling.terms import Term, coefficient_names
from chapter17.modelling.user_priors import Choices, group_sds, normal_prior, sd_priors

WEAK = 2.5  # a default prior's sd, in sds of the response for each sd of a predictor


class Priors:
    """Every prior of a model.

    Attributes
    ----------
    choices : Choices
        What the user set.
    centre, mean, scale : ndarray
        The coefficients of the common columns less ``centre`` are N(mean, scale @ scale.T).
    sigma : SdPrior
    blocks : list of BlockPrior
        One for each group term. They speak of the columns ``varying @ basis``.
    basis : ndarray
    table : DataFrame
        All this in words.
    """

    def __init__(self, design: Design, choices: Choices) -> None:
        self.choices = choices
        self._lines: list[tuple[str, str, str, str]] = []
        y, chosen = design.y - design.rows.offset, choices.priors
        self._read_coefficients(design, y)
        self.sigma = self._default = SdPrior("Exponential", {"lam": 1 / y.std(ddof=1)})
        if "sigma" in chosen:
            (self.sigma,) = sd_priors(chosen["sigma"], "sigma", 1)
        self._describe("sigma", self.sigma, "sigma" in chosen)

        self.blocks: list[BlockPrior] = []
        self.basis = np.empty((0, 0))
        for name, decov in choices.decov_by_factor(list(design.factors)).items():
            for terms in design.factors[name].blocks:
                self._read_block(name, terms, design.rows.varying, decov)
        columns = ["name", "prior", "source", "note"]
        self.table = pd.DataFrame(self._lines, columns=columns).set_index("name")

    def uncentred(self, beta: np.ndarray) -> np.ndarray:
        """Move the intercept of each draw from the means of the predictors to predictors = 0."""
        return np.column_stack([beta[:, 0] - beta @ self.centre, beta[:, 1:]])

    def log_density_of_beta(self, beta: np.ndarray) -> np.ndarray:
        """The log density of each draw and coefficient, given the later coefficients."""
        centred = np.column_stack([beta[:, 0] + beta @ self.centre, beta[:, 1:]])
        standard = linalg.solve_triangular(self.scale, (centred - self.mean).T).T
        return -0.5 * standard**2 - np.log(np.sqrt(2 * np.pi) * np.abs(np.diag(self.scale)))

    def _describe(self, name: str, prior: object, is_chosen: bool, *notes: str) -> None:
        """Add a line to the table, under the name by which the user would set this prior."""
        source = "yours" if is_chosen else "default"
        self._lines.append((name, str(prior), source, ", ".join(filter(None, notes))))

    def _read_coefficients(self, design: Design, y: np.ndarray) -> None:
        terms, columns, chosen = design.common_terms, design.rows.common, self.choices.priors
        self.mean, sds = np.hstack([normal_prior(chosen, term) for term in terms])
        at_zero = "Intercept" in chosen and not self.choices.center_predictors
        is_centred = terms[0].is_intercept and not at_zero
        self.centre = _centre(columns) if is_centred else np.zeros(len(sds))
        self.scale, default = np.diag(sds), np.isnan(sds)
        if default.any():
            # Equal priors on uncorrelated columns of unit size. No unit or origin can change
            # those, not even inside an interaction.
            columns = columns[:, default] - self.centre[default]
            basis = _standardising(columns, np.array(design.common_names)[default].tolist())
            self.mean[default] = basis @ (columns.mean(0) @ basis) * y.mean()
            spread = np.linalg.norm(y - columns @ self.mean[default]) / np.sqrt(len(y) - 1)
            self.scale[np.ix_(default, default)] = WEAK * spread * basis
        for k, (name, which) in enumerate(_names(terms)):
            sd = np.linalg.norm(self.scale[k])
            mean = self.mean[k] if abs(self.mean[k]) > 1e-6 * sd else 0  # or it is rounding error
            prior = f"Normal(mu={mean:.4g}, sigma={sd:.4g})"
            where = "at the predictors' means" if k == 0 and self.centre.any() else ""
            self._describe(name, prior, not default[k], which, where)

    def _read_block(
        self, factor: str, terms: list[Term], varying: np.ndarray, decov: Decov | None
    ) -> None:
        names, chosen = coefficient_names(terms), self.choices.priors
        place = range(len(self.basis), len(self.basis) + len(names))
        own: list[SdPrior | None] = []
        for term in terms:
            if term.name in chosen and decov:
                raise ValueError(
                    f"{term.name!r} has a prior, and so does Sigma through covariance=Decov(). "
                    "Keep one of the two. covariance={'name': Decov()} is for one factor alone."
                )
            own += group_sds(chosen, term)

        columns, has_intercept = varying[:, place], terms[0].is_intercept
        centre = _centre(columns) if has_intercept else np.zeros(len(names))
        standardising = _standardising(columns - centre, [f"{name}|{factor}" for name in names])
        basis, sds = np.eye(len(names)), []
        if decov:
            values = ", ".join(f"{value:g}" for value in astuple(decov))
            which = " + ".join(term.name for term in terms)
            self._describe("covariance", f"Decov({values})", True, f"of {which}")
        else:
            # A user's prior speaks of a raw coefficient. Defaults use a better origin and unit.
            if own[0] is None:
                basis[0] -= centre
            if any(own):
                typical = np.sqrt(np.mean((columns @ basis) ** 2, axis=0))
                basis /= np.where([prior is None for prior in own], typical, 1)
            else:
                basis = basis @ standardising
            sds = [prior or self._default for prior in own]
            is_plain_intercept = has_intercept and len(names) == 1
            for (name, which), sd, is_own in zip(_names(terms), sds, own, strict=True):
                where = "" if is_own or is_plain_intercept else "on standardised columns"
                self._describe(name, f"Normal(mu=0, sigma={sd})", bool(is_own), which, where)
            if len(names) > 1:
                self._describe("covariance", "LKJ(1)", False, f"correlations within {factor}")
        self.blocks.append(BlockPrior(place, decov, sds))
        self.basis = linalg.block_diag(self.basis, basis)


def _names(terms: list[Term]) -> list[tuple[str, str]]:
    """For each coefficient, its term's name, and its own if the term has several."""
    return [(t.name, name if t.levels else "") for t in terms for name in t.coefficients]


def _centre(columns: np.ndarray) -> np.ndarray:
    return np.r_[0, columns[:, 1:].mean(0)]


def _standardising(columns: np.ndarray, names: list[str]) -> np.ndarray:
    """The upper-triangular matrix that makes the columns uncorrelated, with mean square 1."""
    triangle = np.linalg.qr(columns, mode="r") / np.sqrt(len(columns))
    check_independent(triangle, names)
    return np.linalg.inv(triangle) * np.sign(np.diag(triangle))
