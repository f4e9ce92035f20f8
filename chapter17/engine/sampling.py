"""Sample the variance parameters with nutpie's NUTS, and complete each draw exactly."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import nutpie
from scipy import special

from chapter17.engine import internals, theta
from chapter17.engine.convergence import advice, diagnose
from chapter17.engine.density import Density
from chapter17.engine.modes import Mode, find_modes, with_mass
from chapter17.engine.progress import Progress
from chapter17.engine.regression import Regression
from chapter17.engine.splitting import log_mass, rivals_of
from chapter17.engine.warp import Warp
from chapter17.modelling.limits import check_count

STATISTICS = ["diverging", "energy", "energy_error", "logp", "depth", "n_steps", "step_size"]
TARGET_ACCEPTS = (0.8, 0.95, 0.99, 0.999)  # by default: the first with which no draw diverges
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
    progress.runs += len(modes) - 1
    parts = [(replace(density, rivals=rivals_of(mode, modes)), mode) for mode in modes]
    traces = [_run_chains(part, mode, settings, rng, progress) for part, mode in parts]
    trace = traces[0]
    if len(modes) > 1:  # each draw comes from one part, in proportion to their masses
        masses = [log_mass(*each, t["point"], rng) for each, t in zip(parts, traces, strict=True)]
        places = np.arange(settings.chains * settings.draws)
        dealt = rng.choice(len(modes), len(places), p=special.softmax(masses))
        trace = {name: np.array([t[name] for t in traces])[dealt, places] for name in trace}

    shape, points = (settings.chains, settings.draws), trace.pop("point")
    sigma, cholesky = theta.at_points(points, prior.pairs)
    # The coefficients are exact draws given theta, so theta is where trouble would show.
    found = diagnose([points.reshape(*shape, -1)], trace["diverging"])
    return Run(
        sigma=sigma,
        loadings=regression.to_user @ cholesky,
        statistics={name: values.reshape(shape) for name, values in trace.items()},
        problems=advice(found, settings.target_accept or TARGET_ACCEPTS[-1]),
    )


def _run_chains(
    density: Density, mode: Mode, settings: Settings, rng: np.random.Generator, progress: Progress
) -> dict[str, np.ndarray]:
    """Learn the mode's shape, and sample in coordinates where that shape is Normal."""
    warp = Warp.fitted(_pilot(density, mode, settings.cores, rng, progress))
    warped = replace(density, warp=warp)

    def start(rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal(density.dimension)

    def run(target_accept: float) -> dict[str, np.ndarray]:
        chosen = replace(settings, target_accept=target_accept)
        return _nuts(warped, start, chosen, "diag", rng, progress)

    first, *higher = [settings.target_accept] if settings.target_accept else TARGET_ACCEPTS
    trace = run(first)
    while higher and trace["diverging"].any():
        progress.runs += 1
        trace = run(higher.pop(0))
    return trace | {"point": warp.points(trace["point"])}


def _pilot(
    density: Density, mode: Mode, cores: int, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """Points that show a mode's shape."""
    covariance = np.linalg.inv(mode.precision)
    if np.diag(covariance).max() < NARROW**2:
        return rng.multivariate_normal(mode.point, covariance, 800, method="cholesky")
    progress.runs += 1
    short = Settings(draws=200, chains=4, tune=75, target_accept=0.8, cores=cores)
    # Tuned by the draws, since gradients would understate the long tail of a small sd.
    return _nuts(density, mode.nearby, short, "draw_diag", rng, progress)["point"]


def _nuts(
    density: Density,
    start: Callable[[np.random.Generator], np.ndarray],
    settings: Settings,
    adaptation: Any,
    rng: np.random.Generator,
    progress: Progress,
) -> dict[str, np.ndarray]:
    done = 0.0

    def first_point(seed: int) -> np.ndarray:
        return start(np.random.default_rng(seed))

    def note_progress(chains: list) -> None:
        nonlocal done
        done = np.mean([chain.finished_draws / chain.total_draws for chain in chains])

    # Not blocking: nutpie would answer Ctrl-C with a part of the draws, as if they were all.
    sampler = nutpie.sample(
        internals.nutpie_model(density.function, density.packed, density.dimension, first_point),
        **asdict(settings),
        seed=int(rng.integers(2**63)),
        adaptation=adaptation,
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
