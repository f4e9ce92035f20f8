"""Running notebooks, each in a fresh kernel of this interpreter."""

import asyncio
import copy
import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from pathlib import Path
from threading import Event

from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from chapter17.publishing.fingerprints import code_cells, source

# One thread a kernel, and outputs that do not depend on the user's settings.
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    # Numba does the work. A g++ would change PyTensor's graphs, and fail without Python's headers.
    # With fast math, Bambi's own fit would give other digits on a cold cache than on a warm one.
    "PYTENSOR_FLAGS": f"{os.environ.get('PYTENSOR_FLAGS', '')},cxx=,numba__fastmath=False",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
}


def execute(
    notebook: NotebookNode,
    folder: Path,
    on_cell: Callable[[int], None] = lambda number: None,
    stop: Event | None = None,
) -> NotebookNode:
    """Run a copy of a notebook in `folder`, and return it with its outputs.

    `on_cell` gets each cell's number as it starts, counting all cells from 1. Setting `stop`
    kills the kernel. A ValueError names the cell that failed.
    """
    started = 0

    def start_cell(cell: NotebookNode, cell_index: int) -> None:
        nonlocal started
        started = cell_index + 1
        on_cell(started)

    # An empty profile keeps the user's IPython start-up files out of the results.
    profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    # With no folder to search, the only kernel known is this interpreter's own.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if os.name == "posix":  # kernels that start together may choose the same TCP port, and hang
        manager.transport, manager.ip = "ipc", os.path.join(profile.name, "kernel")
    client = NotebookClient(
        copy.deepcopy(notebook),
        km=manager,
        record_timing=False,
        shutdown_kernel="immediate",
        startup_timeout=300,
        on_cell_start=start_cell,
    )
    try:
        with profile as profile_folder:
            environment = {**os.environ, **ENVIRONMENT, "IPYTHONDIR": profile_folder}
            executed = asyncio.run(_run(client, folder, environment, stop or Event()))
    except CellExecutionError as error:
        details = Text.from_ansi(error.traceback).plain.strip()
        raise ValueError(f"cell {started} failed. {details}") from None
    except DeadKernelError:
        raise ValueError(f"the kernel died in cell {started}.") from None
    for cell in code_cells(executed):
        cell.outputs = _with_streams_joined(cell.outputs)
    executed.metadata = copy.deepcopy(notebook.metadata)
    return executed


def _with_streams_joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Join text that came in pieces. nbclient's own option would move it across figures."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


async def _run(
    client: NotebookClient, folder: Path, environment: dict[str, str], stop: Event
) -> NotebookNode:
    silent: dict = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    manager = client.km
    running = asyncio.ensure_future(
        client.async_execute(cwd=str(folder), env=environment, cleanup_kc=True, **silent)
    )
    while not running.done():
        await asyncio.wait([running], timeout=0.1)
        if stop.is_set() and manager and manager.provisioner and manager.has_kernel:
            await manager.provisioner.kill()
    return running.result()


def execute_all(
    notebooks: Mapping[Path, NotebookNode], finish: Callable[[Path, NotebookNode], None]
) -> list[str]:
    """Run notebooks side by side on the available cores, and call `finish` as each one ends.

    Returns a message for each in which a cell failed, or for which `finish` raised a ValueError.
    Ctrl-C kills every kernel.
    """
    stop = Event()
    name = TextColumn("{task.description}", markup=False)
    bars = Progress(name, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), transient=True)

    def run(path: Path) -> NotebookNode:
        notebook = notebooks[path]
        bar = bars.add_task(path.stem, total=len(notebook.cells))
        try:
            return execute(notebook, path.parent, lambda n: bars.update(bar, completed=n), stop)
        finally:
            bars.remove_task(bar)

    if not notebooks:
        return []
    cores = min(cpu_count(), len(notebooks))
    print(f"Running {len(notebooks)} of the notebooks, {cores} at a time")
    # More code tends to run longer, and a long run that starts last leaves the other cores idle.
    longest_first = sorted(notebooks, key=lambda path: -len(source(notebooks[path], "code")))
    pool = ThreadPoolExecutor(cores)
    failures = []
    with bars if bars.console.is_terminal else nullcontext():
        try:
            paths = {pool.submit(run, path): path for path in longest_first}
            for future in as_completed(paths):
                try:
                    finish(paths[future], future.result())
                    print(f"Ran {paths[future]}")
                except ValueError as error:
                    print(f"Failed {paths[future]}")
                    failures.append(f"{paths[future]}: {error}")
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return sorted(failures)
