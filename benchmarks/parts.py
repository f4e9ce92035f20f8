"""The benchmark's parts. Each runs its jobs one after another and prints their tables."""

from functools import partial

from .designs import DESIGNS, WITHOUT_SCHOOLS
from .peers import SEED
from .processes import Bench, Result
from .report import number, row, table

ADAPTATIONS = {"": "diag", ", low rank": "low_rank"}
BY_HAND = {f"PyMC by hand{label}": {"adaptation": name} for label, name in ADAPTATIONS.items()}
BAMBI = {
    f"Bambi{form}{label}": {"noncentered": not form, "adaptation": name}
    for form in ("", ", centred")
    for label, name in ADAPTATIONS.items()
}


def peers(bench: Bench) -> None:
    """Each design by each tool in its best form, beside `ch.fit` under that tool's priors."""
    columns = "seconds", "once compiled", "least ESS", "ESS a second", "divergences", "ratio"
    table("Peers", "design", "tool", *columns)
    for name, design in DESIGNS.items():
        draws = bench.draws(design.draws)
        run = partial(_best, bench, name, draws)
        _, ours = run("ours")
        _fit_row(name, "`ch.fit`", ours)
        for tool, forms in {"by_hand": BY_HAND if design.by_hand else {}, "bambi": BAMBI}.items():
            forms = {k: v for k, v in forms.items() if design.low_rank or v["adaptation"] == "diag"}
            if forms:
                label, result = run(tool, forms)
                differs = tool == "bambi" and len(design.rates) > 1
                _fit_row("", label + ", no correlation" * differs, result, ours)
        if bench.rstanarm_version:
            label, ours = run("ours", {"`ch.fit`, `Decov`": {"decov": True}})
            _fit_row("", label, ours)
            _fit_row("", "rstanarm", bench.rstanarm(design, draws), ours)
    for name, design in WITHOUT_SCHOOLS.items():
        _fit_row(name, "`ch.fit`", _best(bench, name, bench.draws(design.draws), "ours")[1])


def _best(
    bench: Bench, design: str, draws: int, tool: str, forms: dict[str, dict] | None = None
) -> tuple[str, Result]:
    """The form that is best on one seed, and the middle one of its fits on three."""
    forms, first = forms or {"": {}}, {}
    job = partial(bench.job, "design_fit", bench.warm, tool=tool, design=design)
    for label, options in forms.items():
        if options.get("adaptation") == "diag":  # PyTensor caches each model
            list(job(options=options, draws=10, tune=10, seed=SEED))
        (first[label],) = job(options=options, draws=draws, seed=SEED)
    best = max(first, key=lambda label: _rate(first[label]))
    others = [fit for k in (1, 2) for fit in job(options=forms[best], draws=draws, seed=SEED + k)]
    return best, sorted([first[best], *others], key=_rate)[1]


def _rate(result: Result) -> float:
    return result["ess"] / result["seconds"]


def _fit_row(design: str, tool: str, result: Result, ours: Result | None = None) -> None:
    ratio = f"{number(_rate(ours) / _rate(result))}x" if ours else ""
    seconds = result["seconds"], result.get("compiled", result["seconds"])
    row(design, tool, *seconds, round(result["ess"]), _rate(result), result["divergences"], ratio)


def start(bench: Bench) -> None:
    """What the first fit costs."""
    table("Starting", "work", "seconds")
    for statement in ("import bambi", "import chapter17"):
        row(f"`{statement}`", bench.seconds("-c", statement, cache=bench.warm))
    for state in ("an empty", "a warm"):
        results = list(bench.job("first_fits", "start", draws=bench.draws(1000)))
        row(f"a process's first fit, with {state} compile cache", results[0]["seconds"])
    row("its second fit", results[1]["seconds"])


def growth(bench: Bench) -> None:
    """More runners, more races for each, and more factors."""
    steps = "model", "fit", "LOO by row", "LOO by group", "prediction summary", "10 folds"
    table("Growth: seconds for each step", "varying", "runners x races", *steps, "peak MB")
    for varying in ("intercepts", "slopes"):
        for runners, races in [(36, 6), (36, 60), (360, 6), (3600, 6)]:
            sizes = {"runners": runners, "races": races, "draws": bench.draws(1000)}
            results = list(bench.job("analysis", bench.warm, varying=varying, **sizes))
            seconds = [result["seconds"] for result in results]
            peak = max(result["peak_mb"] for result in results)
            row(varying, f"{runners:,} x {races}", *seconds, peak)
    table("Several factors: seconds", "design", "fit", "LOO by row")
    for result in bench.job("several_factors", bench.warm, draws=bench.draws(1000)):
        row(result["work"], result["seconds"], result["loo"])


def calls(bench: Bench) -> None:
    """Everything else that a student calls."""
    sizes = [(25, 8), (60, 10) if bench.smoke else (500, 10)]
    table("Calls: seconds", "call", *(f"{g} groups, {g * n:,} rows" for g, n in sizes))
    runs = [
        list(bench.job("student_calls", bench.warm, groups=g, rows=n, draws=bench.draws(1000)))
        for g, n in sizes
    ]
    for results in zip(*runs, strict=True):
        row(results[0]["work"], *(result["seconds"] for result in results))


def make(bench: Bench) -> None:
    """What ``make`` runs after its set-up, on a copy of the course, with the user's own caches."""
    table("`make`, on 2 cores", "work", "seconds")
    command = "-c", "import sys, chapter17.publishing.cli as cli; sys.exit(cli.main())"
    course = bench.scratch / "course"
    bench.seconds(*command, "copy", course, cache=None)
    for work in ("every notebook runs", "nothing has changed"):
        row(work, bench.seconds(*command, "handouts", course, cache=None, cores=2))
