"""Which Bambi models the helper fits, and which data it refuses."""

from typing import NoReturn

import bambi as bmb
import numpy as np


def refuse(what: str) -> NoReturn:
    """Raise the error for a valid Bambi model that the helper cannot fit."""
    raise ValueError(
        f"ch.fit cannot fit {what}. Use Bambi's own model.fit() for this model, but note that it "
        "takes the effects in a term such as (x | g) to be uncorrelated."
    )


def check_scope(model: bmb.Model) -> None:
    """Accept a Normal response, common terms, and group terms."""
    if model.family.name != "gaussian":
        refuse(f"the {model.family.name!r} family, only a Normal response")
    if model.family.link["mu"].name != "identity":
        refuse(f"the {model.family.link['mu'].name!r} link")
    if model.formula.additionals:
        refuse("a formula for sigma")
    if model.potentials:
        refuse("potentials")
    mean, response = model.parameters["mu"], model.response_term
    if mean.hsgp_terms:
        refuse("a Gaussian process term")
    if np.ndim(response.data) != 1:
        refuse(f"the response {response.name!r}, which is not one plain column of numbers")
    named = [response, *model.parameters.values(), *mean.terms.values()]
    if any(part.alias or getattr(part, "hyperprior_alias", None) for part in named):
        refuse("a model with aliases")
    for term in mean.group_specific_terms.values():
        factor = term.term.factor
        for part in factor.components:
            if not any(part.name in (column, f"C({column})") for column in part.var_names):
                refuse(f"groups that the formula computes ({factor.name}); store them in a column")


def check_finite(columns: np.ndarray, names: list[str], row_labels: np.ndarray) -> None:
    """Name the first column and row that hold a blank or an infinite value."""
    if not np.isfinite(columns).all():
        row, column = np.argwhere(~np.isfinite(columns))[0]
        raise ValueError(
            f"{names[column]!r} is {columns[row, column]} in the row with index {row_labels[row]}. "
            "Every value that the model uses must be a finite number."
        )


def check_independent(triangle: np.ndarray, names: list[str]) -> None:
    """Name the first column that the ones before it determine, from their QR decomposition's R."""
    lengths = np.linalg.norm(triangle, axis=0)
    triangle = triangle / np.where(lengths > 0, lengths, 1)
    unexplained = np.zeros(len(names))
    unexplained[: len(triangle)] = np.abs(np.diag(triangle))
    if np.any(unexplained < 1e-7):
        k = np.argmax(unexplained < 1e-7)
        weights = np.linalg.solve(triangle[:k, :k], triangle[:k, k])
        others = ", ".join(repr(names[i]) for i in np.flatnonzero(np.abs(weights) > 1e-6))
        cause = f"collinear with {others}" if others else "constant"
        raise ValueError(
            f"{names[k]!r} is {cause}, so the data cannot tell its effect apart. "
            "Take it out of the formula."
        )
