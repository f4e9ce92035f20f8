"""Rank fits by how well they predict the same rows."""

import arviz as az
import numpy as np
import pandas as pd

from chapter17.results.leaving_out import groups_to_leave_out
from chapter17.results.posterior import Fit


def compare(fits: dict[str, Fit], by: str = "row", group: str | None = None) -> pd.DataFrame:
    """Rank fits of the same rows by ELPD, best first, in ArviZ's table.

    Parameters
    ----------
    fits : dict of Fit
        Two or more, by name.
    by, group
        As in `Fit.loo`.

    Returns
    -------
    pandas.DataFrame
        As from ``az.compare``, unrounded.

    Examples
    --------
    >>> pooled = ch.fit(ch.model("net ~ age", running), seed=1)
    >>> list(ch.compare({"pooled": pooled, "slopes": fit}).index)
    ['slopes', 'pooled']
    """
    if not isinstance(fits, dict) or len(fits) < 2:
        raise ValueError("Give two or more fits by name, as in {'a': fit_a, 'b': fit_b}.")
    (first_name, first), *_ = fits.items()
    for name, fit in fits.items():
        if not isinstance(fit, Fit):
            raise TypeError(f"{name!r} is a {type(fit).__name__}, not the result of ch.fit.")
        first.design.require_same_rows(fit.design, [first_name, name])
    if by == "group":
        units = {name: groups_to_leave_out(fit.design, group)[0] for name, fit in fits.items()}
        if other := [name for name in units if not np.array_equal(units[name], units[first_name])]:
            raise ValueError(f"{first_name!r} and {other[0]!r} put the rows into different groups.")
    loos = {name: fit.loo(by, group) for name, fit in fits.items()}
    # ArviZ exponentiates each unit's score, and a large group's would underflow. Taking the same
    # amount off every model changes no difference and no weight.
    best = np.max([loo.elpd_i for loo in loos.values()], axis=0)
    for loo in loos.values():
        loo.elpd_i = loo.elpd_i - best
    return az.compare(loos, round_to="none")
