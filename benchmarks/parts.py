"""The benchmark's parts. Each runs its jobs and prints their tables, with the goals."""

from .processes import Bench, Result
from .report import number, ratio_row, row, table, verdict

SAMPLERS = {"ours": "`ch.fit`", "nutpie": "Bambi, nutpie", "pymc": "Bambi, PyMC's NUTS"}
# How many times rstanarm's ESS a second, and how many times the better Bambi's.
GOALS = {"intercepts": (20, 10), "slopes": (200, 20)}
GOAL_COLUMNS = "goal", "asked", "measured", "verdict"
MEMORY_GOAL_MB = 2000


def fits(bench: Bench) -> None:
    """The lecture's two hierarchical models, by each tool."""
    in_r = {model: bench.rstanarm(model, bench.long_draws) for model in GOALS}
    for model, (over_rstanarm, over_bambi) in GOALS.items():
        columns = "tool", "cache", "seconds", "least ESS", "ESS a second", "divergences"
        table(f"Varying {model}, 4 x {bench.long_draws:,} draws", *columns)
        warm = {}
        for sampler, label in SAMPLERS.items():
            for state in ("cold", "warm"):
                arguments = {"sampler": sampler, "model": model, "draws": bench.long_draws}
                (warm[sampler],) = bench.job("lecture_fit", f"{sampler}-{model}", **arguments)
                _fit_row(label, state, warm[sampler])
        rstanarm = in_r[model].result()
        if rstanarm:
            _fit_row("rstanarm", "precompiled", rstanarm)

        ours, bambi = warm.pop("ours"), warm.values()
        table(f"Goals for varying {model}, warm cache", *GOAL_COLUMNS)
        ratio = _rate(ours) / _rate(rstanarm) if rstanarm else None
        ratio_row("ESS a second, over rstanarm's", ratio, over_rstanarm)
        ratio = _rate(ours) / max(map(_rate, bambi))
        ratio_row("ESS a second, over the better Bambi's", ratio, over_bambi)
        if model == "intercepts":
            ratio = min(result["seconds"] for result in bambi) / ours["seconds"]
            ratio_row("the faster Bambi's wall time, over ours", ratio, 1)


def _rate(result: Result) -> float:
    return result["ess"] / result["seconds"]


def _fit_row(tool: str, cache: str, result: Result) -> None:
    row(tool, cache, result["seconds"], round(result["ess"]), _rate(result), result["divergences"])


def seeds(bench: Bench) -> None:
    """The slopes model on 20 seeds."""
    columns = "seeds", "least ESS", "largest R-hat", "divergences", "verdict"
    table(f"Varying slopes on other seeds, 4 x {bench.long_draws:,} draws", *columns)
    results = list(bench.job("slopes_seeds", bench.warm, draws=bench.long_draws, seeds=20))
    sizes = [round(result["min_ess_bulk"]) for result in results]
    r_hat = max(result["max_r_hat"] for result in results)
    divergences = int(sum(result["divergences"] for result in results))
    spread = f"{min(sizes):,} to {max(sizes):,}"
    row(len(results), spread, f"{r_hat:.3f}", divergences, verdict(divergences == 0))


def refits(bench: Bench) -> None:
    """Refits and cross-validation, which should compile nothing."""
    columns = "model", "work", "seconds", "functions compiled or loaded", "verdict"
    table(f"Refits, 4 x {bench.default_draws:,} draws", *columns)
    sizes, folds = (bench.default_draws, bench.long_draws), {}
    in_r = {(model, draws): bench.rstanarm(model, draws) for model in GOALS for draws in sizes}
    for model in GOALS:
        results = bench.job("refits", bench.warm, model=model, draws=bench.default_draws)
        for later, result in enumerate(results):
            outcome = verdict(result["compiled"] == 0) if later else ""
            row(model, result["work"], result["seconds"], result["compiled"], outcome)
            if "cross-validation" in result["work"]:
                folds[model] = result["seconds"]

    table("One rstanarm fit's time, over that of 10-fold cross-validation", *GOAL_COLUMNS)
    for (model, draws), running in in_r.items():
        rstanarm = running.result()
        took = f" ({number(rstanarm['seconds'])} s)" if rstanarm else ""
        ratio = rstanarm["seconds"] / folds[model] if rstanarm else None
        ratio_row(f"{model}, rstanarm at 4 x {draws:,}{took}", ratio, 3)


def scaling(bench: Bench) -> None:
    """More runners, and more races for each."""
    steps = "model", "fit", "LOO by row", "LOO by group", "prediction summary"
    title = f"Growth, 4 x {bench.default_draws:,} draws: seconds for each step"
    growth = "peak MB", "data x", "time x", "memory x", "verdict"
    for model in GOALS:
        table(f"{title}, varying {model}", "runners x races", *steps, *growth)
        base = None
        for runners, races in [(36, 6), (360, 6), (3600, 6), (36, 60)]:
            arguments = {"runners": runners, "races": races, "draws": bench.default_draws}
            results = list(bench.job("analysis", bench.warm, model=model, **arguments))
            seconds = [result["seconds"] for result in results]
            memory = max(result["peak_mb"] for result in results)
            size = runners * races, sum(seconds), memory
            base = base or size
            data, *costs = (now / first for now, first in zip(size, base, strict=True))
            outcome = verdict(max(costs) <= data and memory < MEMORY_GOAL_MB) if data > 1 else ""
            row(f"{runners:,} x {races}", *seconds, memory, round(data), *costs, outcome)


def calls(bench: Bench) -> None:
    """Everything else that a student calls."""
    table("Imports, with Python's start", "statement", "seconds")
    for statement in ("import bambi", "import chapter17"):
        row(f"`{statement}`", bench.seconds("-c", statement, cache=bench.warm))
    for groups, rows in [(25, 8), (60, 10) if bench.smoke else (500, 10)]:
        title = f"{groups} groups, {groups * rows:,} rows, 4 x {bench.default_draws:,} draws"
        table(title, "call", "seconds", "peak MB", "convergence warnings")
        arguments = {"groups": groups, "rows": rows, "draws": bench.default_draws}
        for result in bench.job("student_calls", bench.warm, **arguments):
            row(result["work"], result["seconds"], result["peak_mb"], result["warnings"])


def make(bench: Bench) -> None:
    """What ``make`` runs after its set-up, on a copy of the course."""
    table("All of `make`, on 2 cores", "cache", "seconds")
    command = "-c", "import sys, chapter17.publishing.cli as cli; sys.exit(cli.main())"
    for state in ("cold", "warm"):
        course = bench.scratch / f"course-{state}"
        bench.seconds(*command, "copy", course, cache="make")
        seconds = bench.seconds(*command, "handouts", course, cache="make", cores=2)
        row(state, seconds)
    table("Goal for `make`, warm cache", *GOAL_COLUMNS)
    rstanarm = bench.rstanarm("slopes", bench.long_draws).result()
    ratio = rstanarm["seconds"] / seconds if rstanarm else None
    ratio_row("one rstanarm slopes fit's time, over that of `make`", ratio, 2)
