"""Run the benchmark, or some of its parts, and print Markdown tables as the results come."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from . import parts
from .processes import Bench
from .report import describe_machine

PARTS = {
    part.__name__: part
    for part in (parts.peers, parts.start, parts.growth, parts.calls, parts.make)
}


def main() -> None:
    """Parse the command line and run the parts."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="by default, all of them")
    parser.add_argument("--smoke", action="store_true", help="few draws: only to see that it runs")
    parser.add_argument("--no-r", action="store_true", help="leave out rstanarm")
    options = parser.parse_args()
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        parser.error("the benchmark needs two cores, and Linux to pin processes to them")
    start, failed = time.perf_counter(), []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), smoke=options.smoke, use_r=not options.no_r)
        describe_machine(bench)
        for name in options.parts or PARTS:
            try:
                PARTS[name](bench)
            except ChildProcessError as error:  # the other parts are still worth having
                print(error, file=sys.stderr)
                failed.append(name)
    print(f"\nThe run took {(time.perf_counter() - start) / 60:.1f} minutes.")
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
