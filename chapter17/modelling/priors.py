"""The priors in use: the user's own where they set one, and weak defaults elsewhere."""

from dataclasses import asdict, astuple, dataclass

import bambi as bmb
import numpy as np
import pandas as pd

from chapter17.modelling.design import Design
from chapter17.modelling.scope import check_independent
from chapter17.modelling.terms import Term
from chapter17.modelling.user_priors import (
    SdPrior,
    chosen_priors,
    group_sds,
    normal_prior,
    sd_priors,
)

WEAK = 2.5  # a default prior's sd, in sds of the response for each sd of a predictor


@dataclass(frozen=True)
class Decov:
    """rstanarm's prior for the covariance matrix Sigma of q varying coefficients.

    With tau ~ Gamma(shape, 1), the variances add up to q (tau * scale * sigma_y)^2 and share that
    total by pi ~ Dirichlet(concentration). The correlation matrix is LKJ(regularization). It
    applies to the raw columns, so it depends on each predictor's unit and origin.

    Examples
    --------
    >>> fit = ch.fit(model, covariance=ch.Decov(regularization=2))  # doctest: +SKIP
    """

    regularization: float = 1
    concentration: float = 1
    shape: float = 1
    scale: float = 1

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not 0 < value < np.inf:
                raise ValueError(f"Decov's {name} must be a positive number, not {value}.")


class Priors:
    """Every prior of a model.

    The coefficients of the common columns less `centre` are N(`mean`, `root` `root`'). `sigma` is
    the prior of sigma_y. Sigma has either the prior `decov`, or `sds` and LKJ(1); both speak of
    the columns ``varying @ basis``. `table` says all this in words.
    """

    def __init__(self, model: bmb.Model, design: Design, decov: Decov | None) -> None:
        if decov is not None and not isinstance(decov, Decov):
            raise TypeError(f"covariance must be ch.Decov(...) or None, not {decov!r}.")
        if decov is not None and design.group is None:
            raise ValueError("The model has no group term, so leave out covariance=.")
        self.decov = decov
        self._lines: list[tuple[str, str, str, str]] = []
        chosen, y = chosen_priors(model), design.y - design.rows.offset
        self._read_coefficients(design, chosen, y, model.center_predictors)
        default = SdPrior("Exponential", {"lam": 1 / y.std(ddof=1)})
        self.sigma = sd_priors(chosen["sigma"], "sigma", 1)[0] if "sigma" in chosen else default
        self._describe("sigma", self.sigma, "sigma" in chosen)
        self._read_covariance(design, chosen, default)
        columns = ["name", "prior", "source", "note"]
        self.table = pd.DataFrame(self._lines, columns=columns).set_index("name")

    def _describe(self, name: str, prior: object, is_chosen: bool, *notes: str) -> None:
        """Add a line to the table, under the name by which the user would set this prior."""
        source = "yours" if is_chosen else "default"
        self._lines.append((name, str(prior), source, ", ".join(filter(None, notes))))

    def _read_coefficients(self, design: Design, chosen: dict, y: np.ndarray, centre: bool) -> None:
        names, columns = design.common_names, design.rows.common
        self.mean, sd = np.hstack(
            [
                normal_prior(chosen[term.name], term.name, len(term.coefficients))
                if term.name in chosen
                else np.full((2, len(term.coefficients)), np.nan)
                for term in design.common_terms
            ]
        )
        centred = design.common_terms[0].is_intercept and (centre or "Intercept" not in chosen)
        self.centre = _centre(columns) if centred else np.zeros(len(names))
        self.root, automatic = np.diag(sd), np.isnan(sd)
        if automatic.any():
            # Equal priors on uncorrelated columns of unit size. No unit or origin can change
            # those, not even inside an interaction.
            columns = (columns - self.centre)[:, automatic]
            basis = _standardising(columns, np.array(names)[automatic].tolist())
            self.mean[automatic] = basis @ (columns @ basis).mean(0) * y.mean()
            spread = np.linalg.norm(y - columns @ self.mean[automatic]) / np.sqrt(len(y) - 1)
            self.root[np.ix_(automatic, automatic)] = WEAK * spread * basis
        for k, (name, which) in enumerate(_names(design.common_terms)):
            mean = self.mean[k] if not automatic[k] or not centred or k == 0 else 0
            prior = f"Normal(mu={mean:.4g}, sigma={np.linalg.norm(self.root[k]):.4g})"
            where = "at the predictors' means" if k == 0 and self.centre.any() else ""
            self._describe(name, prior, not automatic[k], which, where)

    def _read_covariance(self, design: Design, chosen: dict, default: SdPrior) -> None:
        names, columns = design.varying_names, design.rows.varying
        own: list[SdPrior | None] = []
        for term in design.varying_terms:
            size = len(term.coefficients)
            if term.name in chosen and self.decov:
                raise ValueError(
                    f"{term.name!r} has a prior, and so does Sigma through covariance=Decov(). "
                    "Keep one of the two."
                )
            own += (
                group_sds(chosen[term.name], term.name, size)
                if term.name in chosen
                else [None] * size
            )
        self.basis, self.sds = np.eye(len(names)), []
        if not names:
            return
        has_intercept = design.varying_terms[0].is_intercept
        centre = _centre(columns) if has_intercept else np.zeros(len(names))
        standardising = _standardising(columns - centre, [f"{n}|{design.group}" for n in names])
        if self.decov:
            values = ", ".join(f"{value:g}" for value in astuple(self.decov))
            self._describe("covariance", f"Decov({values})", True, f"Sigma of {design.group}")
            return
        # A user's prior speaks of a raw coefficient. The others may use a better origin and unit.
        if own[0] is None:
            self.basis[0] -= centre
        if not any(own):
            self.basis = self.basis @ standardising
        else:
            typical = np.sqrt(np.mean((columns @ self.basis) ** 2, axis=0))
            self.basis /= np.where([prior is None for prior in own], typical, 1)
        self.sds = [prior or default for prior in own]
        is_plain_intercept = has_intercept and len(names) == 1
        for k, (name, which) in enumerate(_names(design.varying_terms)):
            where = "" if own[k] or is_plain_intercept else "on standardised columns"
            self._describe(name, f"Normal(mu=0, sigma={self.sds[k]})", bool(own[k]), which, where)
        if len(names) > 1:
            self._describe("covariance", "LKJ(1)", False, f"correlations within {design.group}")


def _names(terms: list[Term]) -> list[tuple[str, str]]:
    """For each coefficient, its term's name, and its own if the term has several."""
    return [(t.name, name if t.levels else "") for t in terms for name in t.coefficients]


def _centre(columns: np.ndarray) -> np.ndarray:
    return np.r_[0, columns[:, 1:].mean(0)]


def _standardising(columns: np.ndarray, names: list[str]) -> np.ndarray:
    """The upper-triangular matrix that makes the columns uncorrelated, with mean square 1."""
    check_independent(columns, names)
    triangle = np.linalg.qr(columns / np.sqrt(len(columns)), mode="r")
    return np.linalg.inv(triangle) * np.sign(np.diag(triangle))
