"""Start each job in a new process, on set cores, with a compile cache of the benchmark's own."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
Result = dict[str, Any]


class Bench:
    """One run of the benchmark: its scratch folder, its sizes, and the baselines so far."""

    def __init__(self, scratch: Path, smoke: bool, use_r: bool) -> None:
        self.scratch, self.smoke = scratch, smoke
        self.long_draws, self.default_draws = (50, 50) if smoke else (5000, 1000)
        self.rstanarm_version = _rstanarm_version() if use_r else None
        self._rstanarm: dict[tuple[str, int], Result] = {}

    def lines(self, command: list, cache: str, cores: int = 1) -> Iterator[str]:
        """A command's output, line by line. A ``cache`` is cold the first time that it is named."""
        environment = os.environ | {
            "PYTENSOR_FLAGS": f"base_compiledir={self.scratch / cache / 'pytensor'}",
            "NUMBA_CACHE_DIR": str(self.scratch / cache / "numba"),
            "OPENBLAS_NUM_THREADS": "1",
            "CHAPTER17_PROGRESS": "0",
        }
        log = self.scratch / "stderr.txt"
        with (
            log.open("w") as errors,
            subprocess.Popen(
                [str(word) for word in command],
                cwd=ROOT,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                preexec_fn=partial(
                    os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores]
                ),
            ) as process,
        ):
            yield from process.stdout or ()
        if process.returncode:
            raise ChildProcessError(f"{' '.join(map(str, command))} failed:\n{log.read_text()}")

    def seconds(self, *arguments: Any, cache: str, cores: int = 1) -> float:
        """The wall time of a whole Python process."""
        start = time.perf_counter()
        list(self.lines([sys.executable, *arguments], cache, cores))
        return time.perf_counter() - start

    def job(self, name: str, cache: str, **arguments: Any) -> Iterator[Result]:
        """The results of one function of `jobs`."""
        command = [sys.executable, "-m", "benchmarks.jobs", name, json.dumps(arguments)]
        return map(json.loads, self.lines(command, cache))

    @cached_property
    def warm(self) -> str:
        """The name of a cache that has seen every kind of model that the jobs fit."""
        list(self.job("warm_up", "warm"))
        return "warm"

    def rstanarm(self, model: str, draws: int) -> Result | None:
        """One rstanarm fit, made once a run. None without R."""
        if self.rstanarm_version and (model, draws) not in self._rstanarm:
            command = ["Rscript", "benchmarks/rstanarm.R", model, draws]
            (self._rstanarm[model, draws],) = map(json.loads, self.lines(command, "R"))
        return self._rstanarm.get((model, draws))


def _rstanarm_version() -> str | None:
    if not shutil.which("Rscript"):
        return None
    command = ["Rscript", "-e", "cat(format(packageVersion('rstanarm')))"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout or None
