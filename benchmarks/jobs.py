"""The work that is timed. ``python -m benchmarks.jobs NAME JSON`` prints a JSON line a result."""

import contextlib
import io
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import arviz as az
import matplotlib.pyplot as plt
import nutpie  # noqa: F401  (Bambi would import it inside the timed fit)
import pandas as pd

import chapter17 as ch
from chapter17 import explorers, plots

from . import peers, simulated
from .designs import DESIGNS, WITHOUT_SCHOOLS
from .peers import SEED
from .processes import Result

FORMULAS = {"intercepts": "net ~ age + (1 | runner)", "slopes": "net ~ age + (age | runner)"}
PUPIL_MODELS = {
    "complete pooling": "score ~ hours + stream",
    "varying intercepts": "score ~ hours + stream + (1 | school)",
    "varying slopes": "score ~ hours + (hours | school)",
    "3 varying coefficients": "score ~ hours + income + (hours + income | school)",
    "32 common terms": f"score ~ hours + {' + '.join(simulated.EXTRA_PREDICTORS)} + (1 | school)",
}
SEVERAL_FACTORS = {
    "three levels": (simulated.three_levels, "score ~ year + (1 | school) + (1 | pupil)"),
    "three levels, with slopes for both": (
        simulated.three_levels,
        "score ~ year + (year | school) + (year | pupil)",
    ),
    "600 raters, each of 4 among 150 items": (
        simulated.ratings,
        "score ~ x + (1 | rater) + (1 | item)",
    ),
}
NO_POOLING = "score ~ 0 + school + school:center(hours)"
NO_POOLING_SCHOOLS = 100  # two coefficients each, under the limit on common coefficients


def measure(work: str, call: Callable[[], Any]) -> tuple[Any, Result]:
    """A call's value, with its wall time and the process's peak memory meanwhile."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    start = time.perf_counter()
    value = call()
    seconds = time.perf_counter() - start
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return value, {"work": work, "seconds": seconds, "peak_mb": int(peak) * 1024 / 1e6}


def design_fit(tool: str, design: str, options: dict, **settings: int) -> Iterator[Result]:
    """From a table to a posterior, by one function of `peers`."""
    chosen = (DESIGNS | WITHOUT_SCHOOLS)[design]
    fit = partial(getattr(peers, tool), chosen, chosen.table(), **settings, **options)
    idata, result = measure(tool, fit)
    if tool == "ours":
        result["compiled"] = measure(tool, fit)[1]["seconds"]
    else:
        result["compiled"] = idata.posterior.attrs["sampling_time"]
    ess = min(float(sizes.min()) for sizes in az.ess(idata, method="bulk").data_vars.values())
    yield result | {"ess": ess, "divergences": int(idata.sample_stats["diverging"].sum())}


def first_fits(draws: int) -> Iterator[Result]:
    """The first two fits in a process."""
    model = ch.model(FORMULAS["intercepts"], ch.load("running"))
    for _ in range(2):
        yield measure("fit", partial(ch.fit, model, draws=draws, seed=SEED))[1]


def analysis(varying: str, runners: int, races: int, draws: int) -> Iterator[Result]:
    """A model, its fit and its scores. A small fit first keeps loading code out of the times."""
    ch.fit(ch.model(FORMULAS[varying], simulated.runners(10, 5)), draws=50, seed=SEED).loo()
    table = simulated.runners(runners, races)
    built, result = measure("model", partial(ch.model, FORMULAS[varying], table))
    yield result
    fit, result = measure("fit", partial(ch.fit, built, draws=draws, seed=SEED))
    yield result
    for step in (fit.loo, partial(fit.loo, by="group"), fit.prediction_summary, fit.cross_validate):
        yield measure("score", step)[1]


def several_factors(draws: int) -> Iterator[Result]:
    """The fit and LOO by row, for designs whose time goes into the smaller factor."""
    for name, (table, formula) in SEVERAL_FACTORS.items():
        model = ch.model(formula, table())
        fit, result = measure(name, partial(ch.fit, model, draws=draws, seed=SEED))
        yield result | {"loo": measure(name, fit.loo)[1]["seconds"]}


def warm_up() -> Iterator[Result]:
    """Fill the compile cache, and report nothing."""
    fit = ch.fit(ch.model(FORMULAS["slopes"], ch.load("running")), draws=50, seed=SEED)
    fit.loo(by="group")
    yield from ()


def student_calls(groups: int, rows: int, draws: int) -> Iterator[Result]:
    """Each kind of model, then each summary, plot and explorer of the slopes model."""
    table, fits = simulated.pupils(groups, rows), {}

    def fit_formula(formula: str, data: pd.DataFrame) -> ch.Fit:
        return ch.fit(ch.model(formula, data), draws=draws, seed=SEED)

    schools = table["school"].unique()[:NO_POOLING_SCHOOLS]
    models = {name: (formula, table) for name, formula in PUPIL_MODELS.items()}
    models[f"no pooling, at most {NO_POOLING_SCHOOLS} groups"] = (
        NO_POOLING,
        _with_trends(table, schools),
    )
    for name, (formula, data) in models.items():
        fits[name], result = measure(
            f"`model` and `fit`: {name}", partial(fit_formula, formula, data)
        )
        yield result
        yield measure(f"`loo` by row: {name}", fits[name].loo)[1]

    fit = fits["varying slopes"]
    pair = {name: fits[name] for name in ("varying intercepts", "varying slopes")}
    new = table[:3].assign(school=[schools[0], schools[1], "new"])
    compared, result = measure("`compare`, 2 fits, after their `loo`", partial(ch.compare, pair))
    yield result
    folder = tempfile.TemporaryDirectory()
    file = Path(folder.name, "fit.nc")
    calls = {
        "`prior_predictive`": partial(ch.prior_predictive, fit.model, seed=SEED),
        "`summary`": fit.summary,
        "`diagnostics`": fit.diagnostics,
        "`coefficients`": fit.coefficients,
        "`variance_shares`": fit.variance_shares,
        "`predict`, 3 rows": partial(fit.predict, new),
        "`predict`, every row": fit.predict,
        "`loo` by group": partial(fit.loo, by="group"),
        "`prediction_summary`": fit.prediction_summary,
        "`cross_validate`": fit.cross_validate,
        "`to_arviz`": fit.to_arviz,
        "`save`": partial(fit.save, file),
        "`read_fit`": partial(ch.read_fit, file),
    }
    figures: dict[Callable, tuple] = {
        plots.data: (table, "hours", "score", "school"),
        plots.data_panels: (table, "hours", "score", "school"),
        plots.panels: (pair,),
        plots.lines: (fit,),
        plots.group_lines: (fit,),
        plots.simulations: (fit,),
        plots.correlations: (),
        plots.shrinkage: (fit,),
        plots.predictive_check: (pair,),
        plots.residuals: (fit,),
        plots.predictions: (fit, new),
        plots.group_intervals: (fit,),
        plots.densities: ({name: f.idata.posterior["hours"] for name, f in pair.items()}, "Slope"),
        plots.elpd: ({"A new row": compared},),
    }
    calls |= {f"`plots.{f.__name__}`": partial(_draw, f, *args) for f, args in figures.items()}
    for explorer in (explorers.pooling, explorers.covariance, explorers.prediction):
        calls[f"`explorers.{explorer.__name__}`"] = partial(_show, explorer, fit)
    for name, call in calls.items():
        yield measure(name, call)[1]
    folder.cleanup()


def _with_trends(table: pd.DataFrame, schools: Any) -> pd.DataFrame:
    """The rows of those schools that have enough for a line of their own."""
    return table[table["school"].isin(schools)].groupby("school").filter(lambda rows: len(rows) > 2)


def _draw(plot: Callable, *arguments: Any) -> None:
    figure = plot(*arguments)
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def _show(explorer: Callable, fit: ch.Fit) -> None:
    explorer(fit)._repr_mimebundle_()


if __name__ == "__main__":
    results = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        for found in globals()[sys.argv[1]](**json.loads(sys.argv[2])):
            print(json.dumps(found), file=results, flush=True)
