"""Run every notebook's checks on other seeds: ``python -m scripts.seeds``."""

import argparse
import re
import sys
from itertools import product

from joblib import Parallel, delayed

from chapter17.course import registry
from scripts import notebook_runs

SEEDS = range(1, 21)
SEED_LINE = re.compile(r"^SEED = \d+", re.MULTILINE)


def checked_scripts():
    """All but the blank exercises, which are generated from the solutions."""
    found = notebook_runs.find(".py")
    solved = {path.stem.removesuffix("_solutions") for path in found if "solutions" in path.stem}
    return [path for path in found if path.stem not in solved]


def with_seed(source, seed):
    changed, count = SEED_LINE.subn(f"SEED = {seed}", source)
    if count != 1:
        raise ValueError("A notebook needs exactly one line `SEED = <number>`.")
    return changed


def attempt(path, seed):
    """The name of the run, the rows that it checked, and its failure if it had one."""
    name = f"{path.stem}, seed {seed}"
    try:
        source = with_seed(path.read_text(encoding="utf-8"), seed)
        return name, notebook_runs.run(path, source), None
    except Exception as error:
        return name, [], f"{type(error).__name__}: {error}"


def closest_calls(rows, count=5):
    """The Monte Carlo estimates that used the largest part of their tolerance."""
    topics, used = registry.topics(notebook_runs.NUMBERS), {}
    for row in rows:
        number, key = topics[row.topic].numbers[row.name], f"{row.topic}.{row.name}"
        if number.sd:
            part = abs(float(row.value) - float(number.expected)) / number.tolerance
            used[key] = max(part, used.get(key, 0))
    return sorted(used.items(), key=lambda item: -item[1])[:count]


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m scripts.seeds", description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS, help="default: 1 to 20")
    parser.add_argument("--only", default="", help="the start of a notebook's name, such as 03")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; default: one a core")
    options = parser.parse_args(arguments)
    paths = [path for path in checked_scripts() if path.name.startswith(options.only)]
    if not paths:
        parser.error(f"no notebook's name starts with {options.only!r}")

    runs = [delayed(attempt)(path, seed) for seed, path in product(options.seeds, paths)]
    checked, failures = [], 0
    for name, rows, failure in Parallel(options.jobs, return_as="generator")(runs):
        print(f"{name}: {f'FAILED. {failure}' if failure else 'pass'}", flush=True)
        checked += rows
        failures += bool(failure)
    for key, part in closest_calls(checked):
        print(f"Closest: {key} used {part:.0%} of its tolerance")
    print(f"{len(runs) - failures} of {len(runs)} runs pass.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
