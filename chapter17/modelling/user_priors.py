"""Read the priors that the user set in Bambi, and refuse by name those that cannot be used."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import bambi as bmb
import numpy as np

from chapter17.modelling import internals
from chapter17.modelling.covariance_priors import Decov
from chapter17.modelling.scope import refuse
from chapter17.modelling.sd_priors import FAMILIES, SIGNED, SdPrior
from chapter17.modelling.terms import Term

type Covariance = Decov | Mapping[str, Decov] | None


@dataclass(frozen=True)
class Choices:
    """What the user said of the priors: in Bambi, by name, and through ``covariance=``."""

    priors: dict[str, Any]
    center_predictors: bool = True
    covariance: Covariance = None

    @classmethod
    def of(cls, model: bmb.Model, covariance: Covariance) -> "Choices":
        """Tell the user's priors in a model from Bambi's automatic ones."""
        mean = model.parameters["mu"]
        priors = {name: t.prior for name, t in mean.terms.items() if name not in mean.offset_terms}
        priors["sigma"] = model.parameters["sigma"].prior
        flat = [name for name, prior in priors.items() if "Flat" in str(prior)]
        if flat and not model.auto_scale:
            refuse(f"the flat priors that auto_scale=False gives to {', '.join(flat)}")
        if (named := internals.last_set_priors(model)) is not None and not set(priors) <= named:
            raise ValueError(
                "After set_priors, Bambi cannot tell your priors from its automatic ones. "
                "Build the model again, and give all of yours as priors={...}."
            )
        chosen = {name: p for name, p in priors.items() if not internals.is_automatic(p)}
        return cls(deepcopy(chosen), model.center_predictors, deepcopy(covariance))

    def decov_by_factor(self, factors: list[str]) -> dict[str, Decov | None]:
        """Each factor's `Decov`, if it has one."""
        if self.covariance is None:
            return dict.fromkeys(factors)
        if not factors:
            raise ValueError("The model has no group term, so leave out covariance=.")
        given = self.covariance
        if not isinstance(given, Mapping):
            given = dict.fromkeys(factors, given)
        if not all(isinstance(prior, Decov) for prior in given.values()):
            raise TypeError(
                "covariance must be ch.Decov(...), a dict of them by grouping factor, or None, "
                f"not {self.covariance!r}."
            )
        if unknown := [name for name in given if name not in factors]:
            raise ValueError(f"covariance= names {unknown[0]!r}, but the factors are {factors}.")
        return {name: given.get(name) for name in factors}


def _numbers(prior: bmb.Prior, name: str, size: int) -> dict[str, np.ndarray]:
    """A prior's arguments, one value for each coefficient."""
    numbers = {}
    for key, value in prior.args.items():
        try:
            numbers[key] = np.broadcast_to(np.asarray(value, dtype=float), size)
        except (TypeError, ValueError):
            refuse(f"the prior {prior} on {name!r}, whose {key} is not {size} plain number(s)")
        floor = -np.inf if (prior.name, key) in SIGNED else 0
        if not np.all((floor < numbers[key]) & (numbers[key] < np.inf)):
            raise ValueError(f"The prior {prior} on {name!r} has an impossible {key}.")
    return numbers


def _is_normal(prior: Any) -> bool:
    plain = isinstance(prior, bmb.Prior) and prior.dist is None
    return plain and prior.name == "Normal" and set(prior.args) <= {"mu", "sigma"}


def normal_prior(chosen: dict[str, Any], term: Term) -> np.ndarray:
    """The means, and below them the sds, of a common term's coefficients. NaN if not chosen."""
    name, size = term.name, len(term.coefficients)
    if name not in chosen:
        return np.full((2, size), np.nan)
    if not _is_normal(chosen[name]):
        refuse(f"the prior {chosen[name]} on {name!r}; a coefficient takes Normal(mu, sigma)")
    args = {"mu": np.zeros(size), "sigma": np.ones(size)} | _numbers(chosen[name], name, size)
    return np.array([args["mu"], args["sigma"]])


def sd_priors(prior: Any, name: str, size: int) -> list[SdPrior]:
    """A prior on ``size`` standard deviations, as one prior for each."""
    plain = isinstance(prior, bmb.Prior) and prior.dist is None
    if not plain or tuple(sorted(prior.args)) not in FAMILIES.get(prior.name, {}):
        taken = ", ".join(f"{f}({', '.join(next(iter(forms)))})" for f, forms in FAMILIES.items())
        refuse(f"the prior {prior} on {name!r}; a standard deviation takes {taken}")
    args = _numbers(prior, name, size)
    return [SdPrior(prior.name, {key: args[key][k] for key in sorted(args)}) for k in range(size)]


def group_sds(chosen: dict[str, Any], term: Term) -> Sequence[SdPrior | None]:
    """The priors on the sds of a group term's coefficients. None if not chosen."""
    name, size = term.name, len(term.coefficients)
    if name not in chosen:
        return [None] * size
    prior = chosen[name]
    mean = prior.args.get("mu", 0)
    if not _is_normal(prior) or isinstance(mean, bmb.Prior) or np.any(mean):
        refuse(f"the prior {prior} on {name!r}; a group term takes Normal(mu=0, sigma=a prior)")
    return sd_priors(prior.args["sigma"], name, size)
