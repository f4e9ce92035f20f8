"""One seed gives one result, whatever the compile cache holds and however many cores work."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPT = """
import hashlib, sys
import bambi as bmb
import chapter17 as ch

model = bmb.Model("net ~ age + (age | runner)", ch.load("running"))
for cores, seed in zip(sys.argv[1::2], sys.argv[2::2]):
    fit = ch.fit(model, ch.Decov(), seed=int(seed), cores=int(cores))
    results = [*fit.idata.posterior.data_vars.values(), fit.predict(), fit.loo(by="group").elpd_i]
    print(hashlib.sha256(b"".join(result.to_numpy().tobytes() for result in results)).hexdigest())
"""


def digests(cache, *runs, threads):
    """A hash of every draw for each (cores, seed), from a new process."""
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(cache),
        "OPENBLAS_NUM_THREADS": str(threads),
    }
    command = [sys.executable, "-c", SCRIPT, *(str(value) for run in runs for value in run)]
    root = Path(__file__).parents[2]
    return subprocess.check_output(command, env=environment, cwd=root, text=True).split()


def test_same_digits_on_a_cold_and_a_warm_cache_and_on_one_core_or_two(tmp_path):
    (cold,) = digests(tmp_path, (1, 84735), threads=1)
    assert any(path.is_file() for path in tmp_path.rglob("*"))
    warm, two_cores, other_seed = digests(tmp_path, (1, 84735), (2, 84735), (1, 1), threads=2)
    assert warm == cold
    assert two_cores == cold
    assert other_seed != cold
