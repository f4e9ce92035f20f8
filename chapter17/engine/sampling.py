"""Sample the variance parameters with NUTS: a PyMC model, run by nutpie."""

import ctypes
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import nutpie
import pyarrow as pa
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from nutpie.compiled_pyfunc import from_pyfunc
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import register_funcify_and_cache_key

from chapter17.engine import marginal, theta
from chapter17.engine.modes import Density, Mode, deal, find_modes
from chapter17.engine.progress import Progress
from chapter17.engine.regression import Regression
from chapter17.modelling.limits import check_count

STATISTICS = ["diverging", "energy", "energy_error", "logp", "depth", "n_steps", "step_size"]


@dataclass(frozen=True)
class Settings:
    """How NUTS runs. Refits use the same settings as their fit."""

    draws: int
    chains: int
    tune: int
    target_accept: float
    cores: int

    def __post_init__(self) -> None:
        for name, least in {"draws": 10, "tune": 10, "cores": 1}.items():
            check_count(name, getattr(self, name), least)
        if not 0 < self.target_accept < 1:
            raise ValueError(f"target_accept must lie between 0 and 1, not {self.target_accept}.")


class MarginalLikelihood(Op):
    """`marginal.log_likelihood` as a step in a PyTensor graph. Only element 0 has a gradient."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, inputs, [pt.vector()])

    def perform(self, node: Apply, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = marginal.log_likelihood(*inputs)

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list:
        return [cotangents[0][0] * outputs[0][1:], *[DisconnectedType()()] * 4]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True], *[[False]] * 4]


@register_funcify_and_cache_key(MarginalLikelihood)
def _compile_likelihood(op: Op, **_: Any) -> tuple[Callable, str]:
    # PyTensor's cache holds a copy of the machine code, which must not outlive its source.
    source = marginal.__name__.encode() + Path(marginal.__file__).read_bytes()
    return marginal.log_likelihood, sha256(source).hexdigest()


# Fast math would give other last digits on a cold compile cache than on a warm one. Numba needs
# no C++ compiler, and PyTensor would stop at one that lacks Python's headers.
@cache
@pytensor.config.change_flags(numba__fastmath=False, cxx="")
def compile_density(form: theta.Form) -> Callable:
    """The log posterior of theta and its gradient. Data and prior values are its arguments."""
    q = form[0]
    values, frame = pt.vector("values"), pt.matrix("frame")
    data = [pt.tensor3("blocks"), pt.matrix("within"), pt.vector("prior_mean"), pt.scalar("rows")]
    with pm.Model(model=None, check_bounds=False) as model:
        free = pm.Flat("point", shape=theta.dimension(q))
        point = [free[k] for k in range(theta.dimension(q))]
        root = theta.relative_root(point, q, pt)
        pm.Potential("prior", theta.log_prior(form, values, frame, point, root))
        stacked = pt.stack([pt.exp(point[0]), *(entry for row in root for entry in row)])
        pm.Potential("likelihood", pt.as_tensor(MarginalLikelihood()(stacked, *data))[0])
        (position,), density = model.value_vars, model.logp()
        inputs, outputs = [values, frame, *data, position], [density, pt.grad(density, position)]
        function = pm.compile(inputs, outputs, mode="NUMBA", on_unused_input="ignore")
    density = function.vm.jit_fn
    density.targetoptions["nogil"] = True  # or chains on several cores would only take turns
    return density


def log_density(regression: Regression) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
    """The compiled density, with one data set and its prior values filled in."""
    form, values = theta.form_and_values(regression.priors)
    compiled = compile_density(form)
    arrays = [values, regression.frame, regression.blocks, regression.within]
    arrays += [regression.prior_mean, regression.count]
    return partial(compiled, *(np.array(array, dtype=float, order="C") for array in arrays))


def sample(
    regression: Regression, settings: Settings, rng: np.random.Generator, progress: Progress
) -> tuple[np.ndarray, np.ndarray, xr.Dataset]:
    """Draws of sigma_y and of the relative root, chain after chain, and the sampler's record."""
    q, density = len(regression.frame), log_density(regression)
    modes = find_modes(density, regression.noise_levels, q * (q - 1) // 2)
    if len(modes) > 1:
        # A chain may cross into a mode that is narrower than the one it was tuned in.
        settings = replace(settings, target_accept=max(settings.target_accept, 0.99))
        progress.runs += len(modes) - 1
    runs = [_run_chains(density, mode, settings, rng, progress) for mode in modes]
    points = np.concatenate([points for points, _ in runs])
    records = {name: np.concatenate([record[name] for _, record in runs]) for name in STATISTICS}
    shape = settings.chains, settings.draws
    kept = np.arange(len(points))
    if len(modes) > 1:
        kept = deal(density, modes, np.array([points for points, _ in runs]), rng)
    statistics = xr.Dataset(
        {
            name: (("chain", "draw"), record[kept].reshape(shape))
            for name, record in records.items()
        },
        {"chain": np.arange(settings.chains), "draw": np.arange(settings.draws)},
    )
    points = points[kept]
    root = np.reshape(theta.relative_root(list(points.T), q, np), (q, q, len(points)))
    return np.exp(points[:, 0]), root.transpose(2, 0, 1), statistics


def _run_chains(
    density: Density, mode: Mode, settings: Settings, rng: np.random.Generator, progress: Progress
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    size = len(mode.point)

    def start_chain() -> Callable:
        # Python would set up and drop its state for nutpie's thread at every call of the density,
        # which takes three times as long as the density. This makes it keep that state.
        ctypes.pythonapi.PyGILState_Ensure()
        return density

    model = from_pyfunc(
        size,
        start_chain,
        lambda *seeds: lambda point: {"point": point},
        [np.dtype(float)],
        [(size,)],
        ["point"],
        make_initial_point_fn=lambda seed: mode.nearby(np.random.default_rng(seed)),
    )
    done = 0.0

    def note_progress(chains: list) -> None:
        nonlocal done
        done = np.mean([chain.finished_draws / chain.total_draws for chain in chains])

    # Not blocking: nutpie would answer Ctrl-C with a part of the draws, as if they were all.
    sampler = nutpie.sample(
        model,
        **asdict(settings),
        seed=int(rng.integers(2**63)),
        adaptation="draw_diag",  # gradients alone understate the long tail of a small sd
        blocking=False,
        return_raw_trace=True,  # nutpie's own conversion takes as long as a short run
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
    positions, records = (
        [pa.record_batch(run)[settings.tune :] for run in runs] for runs in trace.get_arrow_trace()
    )
    points = np.concatenate([run["point"].flatten() for run in positions]).reshape(-1, size)
    return points, {name: np.concatenate([run[name] for run in records]) for name in STATISTICS}


def _wait_briefly(sampler: Any) -> Any:
    try:
        return sampler.wait(timeout=0.1)
    except TimeoutError:
        return None
