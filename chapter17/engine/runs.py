"""One run of the sampler, for a fit or for a refit without some of its rows."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from chapter17.engine.convergence import advice, diagnose
from chapter17.engine.parameters import Parameters
from chapter17.engine.progress import Progress
from chapter17.engine.regression import Regression
from chapter17.engine.sampling import Settings, sample
from chapter17.modelling.design import Rows
from chapter17.modelling.priors import Priors


@dataclass(frozen=True)
class Run:
    """One run of the sampler: draws of theta for a regression."""

    regression: Regression
    sigma: np.ndarray
    root: np.ndarray
    statistics: xr.Dataset
    problems: str

    def parameters(self, rng: np.random.Generator | None) -> Parameters:
        """Complete each draw of theta with coefficients, or without ``rng`` with their means."""
        root = self.sigma[:, None, None] * (self.regression.basis @ self.root)
        return Parameters(self.sigma, root, *self.regression.draw(self.sigma, self.root, rng))


def run(
    rows: Rows,
    y: np.ndarray,
    priors: Priors,
    groups: int,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> Run:
    """Sample theta for these rows, and note any reason not to trust the chains."""
    regression = Regression(rows, y, priors, groups)
    sigma, root, statistics = sample(regression, settings, rng, progress)
    # The coefficients are exact draws given theta, so theta is where trouble would show.
    lower = np.tril_indices(root.shape[-1])
    theta = np.column_stack([sigma, root[:, *lower]]).reshape(settings.chains, settings.draws, -1)
    problems = advice(diagnose([theta], statistics.diverging.values), settings.target_accept)
    return Run(regression, sigma, root, statistics, problems)
