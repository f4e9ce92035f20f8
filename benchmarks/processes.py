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
from functools import cached_property
from pathlib import Path
from typing import Any

from .designs import Design

ROOT = Path(__file__).parents[1]
Result = dict[str, Any]


class Bench:
    """One run of the benchmark: its scratch folder and its sizes."""

    def __init__(self, scratch: Path, smoke: bool, use_r: bool) -> None:
        self.scratch, self.smoke = scratch, smoke
        self.rstanarm_version = _rstanarm_version() if use_r else None
        self.cores = sorted(os.sched_getaffinity(0))

    def draws(self, asked: int) -> int:
        """So many draws a chain, or very few in a smoke test."""
        return 50 if self.smoke else asked

    def lines(self, command: list, cache: str | None, cores: list[int]) -> Iterator[str]:
        """A command's output, line by line. A ``cache`` is cold the first time that it is named."""
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        if cache:
            flags = os.environ.get("PYTENSOR_FLAGS", "")
            environment["PYTENSOR_FLAGS"] = f"{flags},base_compiledir={self.scratch / cache}"
            environment["NUMBA_CACHE_DIR"] = str(self.scratch / cache / "numba")
        pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)]
        with tempfile.TemporaryFile("w+") as log:
            with subprocess.Popen(
                pinned, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
            ) as process:
                yield from process.stdout or ()
            if process.returncode:
                log.seek(0)
                raise ChildProcessError(f"{shlex.join(pinned)} failed:\n{log.read()}")

    def seconds(self, *arguments: Any, cache: str | None, cores: int = 1) -> float:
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
        """The name of a cache that holds all that the helper compiles."""
        list(self.job("warm_up", "warm"))
        return "warm"

    def rstanarm(self, design: Design, draws: int) -> Result:
        """One rstanarm fit."""
        means, sds = zip(*design.normals.values(), strict=True)
        job = {"formula": design.formula, "means": means, "sds": sds, "rate": design.rates[0]}
        job |= {"draws": draws, "table": design.table().to_dict("records")}
        (file := self.scratch / "job.json").write_text(json.dumps(job))
        command = ["Rscript", "benchmarks/rstanarm.R", file]
        return json.loads("".join(self.lines(command, None, self.cores[:1])))


def _rstanarm_version() -> str | None:
    if not shutil.which("Rscript"):
        return None
    command = ["Rscript", "-e", "cat(format(packageVersion('rstanarm')))"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout or None
