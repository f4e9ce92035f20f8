"""Rank fits by how well they predict the same rows."""

import arviz as az
import numpy as np
import pandas as pd

from chapter17.results.posterior import Fit


def compare(fits: dict[str, Fit], by: str = "row", group: str | None = None) -> pd.DataFrame:
    """Rank fits of the same rows by ELPD, best first, in ArviZ's table.

    ``by`` and ``group`` are those of `Fit.loo`.

    Examples
    --------
    >>> ch.compare({"intercepts": first, "slopes": second}, by="group")  # doctest: +SKIP
    """
    if not isinstance(fits, dict) or len(fits) < 2:
        raise ValueError("Give two or more fits by name, as in {'a': fit_a, 'b': fit_b}.")
    (first_name, first), *_ = fits.items()
    for name, fit in fits.items():
        if not isinstance(fit, Fit):
            raise TypeError(f"{name!r} is a {type(fit).__name__}, not the result of ch.fit.")
        first.design.require_same_rows(fit.design, [first_name, name])
        if by == "group" and not np.array_equal(fit._units(group)[0], first._units(group)[0]):
            raise ValueError(f"{first_name!r} and {name!r} put the rows into different groups.")
    loos = {name: fit.loo(by, group) for name, fit in fits.items()}
    # ArviZ exponentiates each unit's score, and a large group's would underflow. Taking the same
    # amount off every model changes no difference and no weight.
    best = np.max([loo.elpd_i for loo in loos.values()], axis=0)
    for loo in loos.values():
        loo.elpd_i = loo.elpd_i - best
    return az.compare(loos, round_to="none")
