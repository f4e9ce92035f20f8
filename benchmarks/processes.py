"""Start each job in a new process, on set cores, with a compile cache of the benchmark's own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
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
        self._rstanarm: dict[tuple[str, int], Future[Result | None]] = {}
        self._r_queue = ThreadPoolExecutor(1)
        self.cores = sorted(os.sched_getaffinity(0))

    def lines(self, command: list, cache: str, cores: list[int]) -> Iterator[str]:
        """A command's output, line by line. A ``cache`` is cold the first time that it is named."""
        flags = os.environ.get("PYTENSOR_FLAGS", "")
        environment = os.environ | {
            "PYTENSOR_FLAGS": f"{flags},base_compiledir={self.scratch / cache / 'pytensor'}",
            "NUMBA_CACHE_DIR": str(self.scratch / cache / "numba"),
            "OPENBLAS_NUM_THREADS": "1",
        }
        pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)]
        with tempfile.TemporaryFile("w+") as log:
            with subprocess.Popen(
                pinned, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
            ) as process:
                yield from process.stdout or ()
            if process.returncode:
                log.seek(0)
                raise ChildProcessError(f"{shlex.join(pinned)} failed:\n{log.read()}")

    def seconds(self, *arguments: Any, cache: str, cores: int = 1) -> float:
        """The wall time of a whole Python process."""
        start = time.perf_counter()
        list(self.lines([sys.executable, *arguments], cache, self.cores[:cores]))
        return time.perf_counter() - start

    def job(self, name: str, cache: str, **arguments: Any) -> Iterator[Result]:
        """The results of one function of `jobs`."""
        command = [sys.executable, "-m", "benchmarks.jobs", name, json.dumps(arguments)]
        return map(json.loads, self.lines(command, cache, self.cores[:1]))

    @cached_property
    def warm(self) -> str:
        """The name of a cache that has seen every kind of model that the jobs fit."""
        list(self.job("warm_up", "warm"))
        return "warm"

    def rstanarm(self, model: str, draws: int) -> Future[Result | None]:
        """One rstanarm fit, made once a run, on a core of its own. It gives None without R."""

        def fit() -> Result | None:
            if not self.rstanarm_version:
                return None
            command = ["Rscript", "benchmarks/rstanarm.R", model, draws]
            return json.loads("".join(self.lines(command, "R", self.cores[-1:])))

        if (model, draws) not in self._rstanarm:
            self._rstanarm[model, draws] = self._r_queue.submit(fit)
        return self._rstanarm[model, draws]


def _rstanarm_version() -> str | None:
    if not shutil.which("Rscript"):
        return None
    command = ["Rscript", "-e", "cat(format(packageVersion('rstanarm')))"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout or None
