"""Read the priors that the user set in Bambi, and refuse by name those that cannot be used."""

from dataclasses import dataclass
from typing import Any

import bambi as bmb
import numpy as np

from chapter17.modelling.scope import refuse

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


@dataclass(frozen=True)
class SdPrior:
    """A PyMC distribution, by name and arguments, for one standard deviation."""

    family: str
    args: dict[str, float]

    def __str__(self) -> str:
        return f"{self.family}({', '.join(f'{k}={v:.4g}' for k, v in self.args.items())})"


def chosen_priors(model: bmb.Model) -> dict[str, Any]:
    """The priors that the user set, by name."""
    if not model.auto_scale:
        flat = [name for name, prior in _all_priors(model).items() if "Flat" in str(prior)]
        if flat:
            refuse(f"the flat priors that auto_scale=False gives to {', '.join(flat)}")
    priors = _all_priors(model)
    if model._added_priors and not set(priors) <= set(model._added_priors["priors"] or {}):
        raise ValueError(
            "After set_priors, Bambi cannot tell your priors from its automatic ones. "
            "Build the model again, and give all of yours as priors={...}."
        )
    return {name: p for name, p in priors.items() if not getattr(p, "auto_scale", False)}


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


def normal_prior(prior: Any, name: str, size: int) -> np.ndarray:
    """The means, and below them the sds, of a common term's coefficients."""
    if not _is_normal(prior):
        refuse(f"the prior {prior} on {name!r}; a coefficient takes Normal(mu, sigma)")
    args = {"mu": np.zeros(size), "sigma": np.ones(size)} | _numbers(prior, name, size, True)
    return np.array([args["mu"], args["sigma"]])


def sd_priors(prior: Any, name: str, size: int) -> list[SdPrior]:
    """A prior on ``size`` standard deviations, as one prior for each."""
    plain = isinstance(prior, bmb.Prior) and prior.dist is None
    if not plain or set(prior.args) not in SD_FAMILIES.get(prior.name, []):
        taken = ", ".join(f"{f}({', '.join(sorted(args[0]))})" for f, args in SD_FAMILIES.items())
        refuse(f"the prior {prior} on {name!r}; a standard deviation takes {taken}")
    args = _numbers(prior, name, size, prior.name == "LogNormal")
    return [SdPrior(prior.name, {key: args[key][k] for key in sorted(args)}) for k in range(size)]


def group_sds(prior: Any, name: str, size: int) -> list[SdPrior]:
    """The priors on the sds of a group term's coefficients."""
    mean = prior.args.get("mu", 0)
    if not _is_normal(prior) or isinstance(mean, bmb.Prior) or np.any(mean):
        refuse(f"the prior {prior} on {name!r}; a group term takes Normal(mu=0, sigma=a prior)")
    return sd_priors(prior.args["sigma"], name, size)
