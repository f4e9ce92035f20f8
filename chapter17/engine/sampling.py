"""Sample the variance parameters with nutpie's NUTS, and complete each draw exactly."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import nutpie

from chapter17.engine import internals, theta
from chapter17.engine.convergence import advice, diagnose
from chapter17.engine.density import Density
from chapter17.engine.modes import Mode, deal, find_modes, with_mass
from chapter17.engine.progress import Progress
from chapter17.engine.regression import Regression
from chapter17.modelling.limits import check_count

STATISTICS = ["diverging", "energy", "energy_error", "logp", "depth", "n_steps", "step_size"]
NARROW = 0.2  # with no larger sd than this in theta's coordinates, a mode is close to Normal


@dataclass(frozen=True)
class Settings:
    """How NUTS runs. Refits use the same settings as their fit."""

    draws: int
    chains: int
    tune: int
    target_accept: float | None
    cores: int

    def __post_init__(self) -> None:
        for name, least in {"draws": 10, "tune": 10, "cores": 1}.items():
            check_count(name, getattr(self, name), least)
        if self.target_accept is not None and not 0 < self.target_accept < 1:
            raise ValueError(f"target_accept must lie between 0 and 1, not {self.target_accept}.")


@dataclass(frozen=True)
class Run:
    """Draws of theta, chain after chain, with any reason not to trust them."""

    sigma: np.ndarray
    loadings: np.ndarray  # as in `Parameters`
    statistics: dict[str, np.ndarray]  # the sampler's record, indexed (chain, draw)
    problems: str


def sample(
    regression: Regression, settings: Settings, rng: np.random.Generator, progress: Progress
) -> Run:
    """Find the modes of theta's posterior, run chains in each, and join their draws."""
    prior = theta.prior_arrays(regression.priors, regression.to_prior)
    density = Density(prior, regression.reduced)
    modes = with_mass(find_modes(density, regression.noise_levels, len(prior.pairs)))
    target_accept = settings.target_accept or _safe_target_accept(modes)
    settings = replace(settings, target_accept=target_accept)
    progress.runs += len(modes) - 1
    traces = [_run_chains(density, mode, settings, rng, progress) for mode in modes]
    trace = traces[0]
    if len(modes) > 1:
        kept = deal(density, modes, np.array([each["point"] for each in traces]), rng)
        trace = {name: np.concatenate([each[name] for each in traces])[kept] for name in trace}

    shape, points = (settings.chains, settings.draws), trace.pop("point")
    sigma, cholesky = theta.at_points(points, prior.pairs)
    # The coefficients are exact draws given theta, so theta is where trouble would show.
    found = diagnose([points.reshape(*shape, -1)], trace["diverging"])
    return Run(
        sigma=sigma,
        loadings=regression.to_user @ cholesky,
        statistics={name: values.reshape(shape) for name, values in trace.items()},
        problems=advice(found, target_accept),
    )


def _safe_target_accept(modes: list[Mode]) -> float:
    """Steps as large as the shape of the posterior allows."""
    if len(modes) > 1:  # a chain may cross into a narrower mode than the one it was tuned in
        return 0.99
    variances = np.diag(np.linalg.inv(modes[0].precision))
    if variances.max() < NARROW**2:
        return 0.8
    return 0.9 if len(variances) <= 2 else 0.98


def _run_chains(
    density: Density, mode: Mode, settings: Settings, rng: np.random.Generator, progress: Progress
) -> dict[str, np.ndarray]:
    done = 0.0

    def start(seed: int) -> np.ndarray:
        return mode.nearby(np.random.default_rng(seed))

    def note_progress(chains: list) -> None:
        nonlocal done
        done = np.mean([chain.finished_draws / chain.total_draws for chain in chains])

    # Not blocking: nutpie would answer Ctrl-C with a part of the draws, as if they were all.
    sampler = nutpie.sample(
        internals.nutpie_model(density.function, density.packed, density.dimension, start),
        **asdict(settings),
        seed=int(rng.integers(2**63)),
        adaptation="draw_diag",  # gradients alone understate the long tail of a small sd
        blocking=False,
        return_raw_trace=True,
        progress_bar=False,
        progress_callback=note_progress,
    )
    try:
        while (trace := _wait_briefly(sampler)) is None:
            progress.show(done)
    except KeyboardInterrupt:
        sampler.cancel()
        raise
    progress.finished += 1
    return internals.read_trace(trace, settings.tune, STATISTICS)


def _wait_briefly(sampler: Any) -> Any:
    try:
        return sampler.wait(timeout=0.1)
    except TimeoutError:
        return None
