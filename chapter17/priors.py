"""The priors in use: the user's own where they set one, and weak defaults elsewhere."""

from dataclasses import asdict, astuple, dataclass
from typing import Any

import bambi as bmb
import numpy as np
import pandas as pd

from .design import Design, width
from .scope import check_independent, refuse

# The families taken for a standard deviation, each with the arguments that it needs.
SD_FAMILIES = {
    "Exponential": [{"lam"}, {"scale"}],
    "HalfNormal": [{"sigma"}, {"tau"}],
    "HalfCauchy": [{"beta"}],
    "HalfStudentT": [{"nu", "sigma"}, {"nu", "lam"}],
    "LogNormal": [{"mu", "sigma"}, {"mu", "tau"}],
    "Gamma": [{"alpha", "beta"}, {"mu", "sigma"}],
    "InverseGamma": [{"alpha", "beta"}, {"mu", "sigma"}],
}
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


@dataclass(frozen=True)
class SdPrior:
    """A PyMC distribution, by name and arguments, for one standard deviation."""

    family: str
    args: dict[str, float]

    def __str__(self) -> str:
        return f"{self.family}({', '.join(f'{k}={v:.4g}' for k, v in self.args.items())})"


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
        self._lines: dict[str, tuple[str, str, str]] = {}
        chosen, y = _chosen_priors(model), design.y - design.rows.offset
        self._read_coefficients(design, chosen, y, model.center_predictors)
        default = SdPrior("Exponential", {"lam": 1 / y.std(ddof=1)})
        self.sigma = _sd_priors(chosen["sigma"], "sigma", 1)[0] if "sigma" in chosen else default
        self._describe("sigma", self.sigma, "sigma" in chosen)
        self._read_covariance(design, chosen, default)
        self.table = pd.DataFrame.from_dict(
            self._lines, "index", columns=["prior", "source", "note"]
        )
        self.table.index.name = "parameter"

    def _describe(self, name: str, prior: object, is_chosen: bool, note: str = "") -> None:
        self._lines[name] = (str(prior), "yours" if is_chosen else "default", note)

    def _read_coefficients(self, design: Design, chosen: dict, y: np.ndarray, centre: bool) -> None:
        names, columns = design.common_names, design.rows.common
        self.mean, sd = np.hstack(
            [
                _normal(chosen[term.name], term.name, width(term.term))
                if term.name in chosen
                else np.full((2, width(term.term)), np.nan)
                for term in design.common_terms
            ]
        )
        centred = design.common_terms[0].kind == "intercept" and (
            centre or "Intercept" not in chosen
        )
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
        for k, name in enumerate(names):
            mean = self.mean[k] if not automatic[k] or not centred or k == 0 else 0
            prior = f"Normal(mu={mean:.4g}, sigma={np.linalg.norm(self.root[k]):.4g})"
            where = "at the predictors' means" if k == 0 and self.centre.any() else ""
            self._describe(name, prior, not automatic[k], where)

    def _read_covariance(self, design: Design, chosen: dict, default: SdPrior) -> None:
        names, columns = design.varying_names, design.rows.varying
        own: list[SdPrior | None] = []
        for term in design.varying_terms:
            size = width(term.term.expr)
            if term.name in chosen and self.decov:
                raise ValueError(
                    f"{term.name!r} has a prior, and so does Sigma through covariance=Decov(). "
                    "Keep one of the two."
                )
            own += (
                _group_sds(chosen[term.name], term.name, size)
                if term.name in chosen
                else [None] * size
            )
        self.basis, self.sds = np.eye(len(names)), []
        if not names:
            return
        has_intercept = design.varying_terms[0].kind == "intercept"
        centre = _centre(columns) if has_intercept else np.zeros(len(names))
        standardising = _standardising(columns - centre, [f"{n}|{design.group}" for n in names])
        if self.decov:
            values = ", ".join(f"{value:g}" for value in astuple(self.decov))
            self._describe(f"Sigma|{design.group}", f"Decov({values})", True)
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
        for k, name in enumerate(names):
            where = "" if own[k] or len(names) == 1 == has_intercept else "on standardised columns"
            self._describe(f"{name}|{design.group} sd", self.sds[k], bool(own[k]), where)
        if len(names) > 1:
            self._describe(f"{design.group} correlation", "LKJ(1)", False)


def _centre(columns: np.ndarray) -> np.ndarray:
    return np.r_[0, columns[:, 1:].mean(0)]


def _standardising(columns: np.ndarray, names: list[str]) -> np.ndarray:
    """The upper-triangular matrix that makes the columns uncorrelated, with mean square 1."""
    check_independent(columns, names)
    triangle = np.linalg.qr(columns / np.sqrt(len(columns)), mode="r")
    return np.linalg.inv(triangle) * np.sign(np.diag(triangle))


def _chosen_priors(model: bmb.Model) -> dict[str, Any]:
    """The priors that the user set, by name."""
    if not model.auto_scale:
        flat = [name for name, prior in _all_priors(model).items() if "Flat" in str(prior)]
        if flat:
            refuse(f"the flat priors that auto_scale=False gives to {', '.join(flat)}")
    chosen = {n: p for n, p in _all_priors(model).items() if not getattr(p, "auto_scale", False)}
    if model._added_priors and model.auto_scale:
        # set_priors marks Bambi's automatic priors as the user's too, so build them again to know
        # them. Twice, because the intercepts' depend on which slopes had a prior from the start.
        chosen = _not_automatic(model, chosen, {})
        slopes = set(model.parameters["mu"].common_terms) - set(model._added_priors["priors"] or {})
        chosen = _not_automatic(model, chosen, {n: chosen[n] for n in slopes & set(chosen)})
    return chosen


def _not_automatic(model: bmb.Model, priors: dict[str, Any], given: dict[str, Any]) -> dict:
    functions = model.parameters["mu"].design.env._namespaces[-1]
    twin = bmb.Model(
        model.formula, model.data, priors=given, dropna=model.dropna, extra_namespace=functions
    )
    automatic = {name: str(prior) for name, prior in _all_priors(twin).items() if name not in given}
    return {name: prior for name, prior in priors.items() if str(prior) != automatic.get(name)}


def _all_priors(model: bmb.Model) -> dict[str, Any]:
    mean = model.parameters["mu"]
    terms = {name: term.prior for name, term in mean.terms.items() if name not in mean.offset_terms}
    return terms | {"sigma": model.parameters["sigma"].prior}


def _numbers(prior: bmb.Prior, name: str, size: int, signed: bool) -> dict[str, np.ndarray]:
    """A prior's arguments, one value for each coefficient. With ``signed``, mu may be below 0."""
    numbers = {}
    for key, value in prior.args.items():
        try:
            numbers[key] = np.broadcast_to(np.asarray(value, dtype=float), size)
        except (TypeError, ValueError):
            refuse(f"the prior {prior} on {name!r}, whose {key} is not {size} plain number(s)")
        floor = -np.inf if signed and key == "mu" else 0
        if not np.all((floor < numbers[key]) & (numbers[key] < np.inf)):
            raise ValueError(f"The prior {prior} on {name!r} has an impossible {key}.")
    return numbers


def _is_normal(prior: Any) -> bool:
    plain = isinstance(prior, bmb.Prior) and prior.dist is None
    return plain and prior.name == "Normal" and set(prior.args) <= {"mu", "sigma"}


def _normal(prior: Any, name: str, size: int) -> np.ndarray:
    if not _is_normal(prior):
        refuse(f"the prior {prior} on {name!r}; a coefficient takes Normal(mu, sigma)")
    args = {"mu": np.zeros(size), "sigma": np.ones(size)} | _numbers(prior, name, size, True)
    return np.array([args["mu"], args["sigma"]])


def _sd_priors(prior: Any, name: str, size: int) -> list[SdPrior]:
    plain = isinstance(prior, bmb.Prior) and prior.dist is None
    if not plain or set(prior.args) not in SD_FAMILIES.get(prior.name, []):
        taken = ", ".join(f"{f}({', '.join(sorted(args[0]))})" for f, args in SD_FAMILIES.items())
        refuse(f"the prior {prior} on {name!r}; a standard deviation takes {taken}")
    args = _numbers(prior, name, size, prior.name == "LogNormal")
    return [SdPrior(prior.name, {key: args[key][k] for key in sorted(args)}) for k in range(size)]


def _group_sds(prior: Any, name: str, size: int) -> list[SdPrior]:
    mean = prior.args.get("mu", 0)
    if not _is_normal(prior) or isinstance(mean, bmb.Prior) or np.any(mean):
        refuse(f"the prior {prior} on {name!r}; a group term takes Normal(mu=0, sigma=a prior)")
    return _sd_priors(prior.args["sigma"], name, size)
