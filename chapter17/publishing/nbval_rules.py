"""A pytest plugin: how nbval runs the notebooks, in the checkout and in any copy.

Last digits differ between platforms, so the checks inside the notebooks guard the numbers, and
nbval guards all else: no error, no warning, and the same kinds of output in the same words.
"""

import os
from collections.abc import Generator

import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from chapter17.explorers import MIME_TYPE
from chapter17.publishing.blanks import is_answered
from chapter17.publishing.kernels import ENVIRONMENT

# Regular expressions, and what replaces them in both the stored and the fresh output.
SANITIZE = {
    r"(?s)^iVBORw0KGgo.*": "a PNG picture",
    # A table keeps its header. Rows sorted by an estimate may change places.
    r"(?s)<tbody>.*?</tbody>": "<tbody/>",
    r"[-+\u2212]?(?:\d+(?:,\d{3})*\.?\d*|\.\d+)(?:e[-+]?\d+)?": "#",
    r"[ \t]+": " ",
}
# An explorer is compared by its still picture. The plain text beside a table or a picture is laid
# out by the width of its numbers.
IGNORED = {MIME_TYPE, "text/plain"}


def pytest_configure(config: pytest.Config) -> None:
    config.option.nbval_current_env = True
    # For the processes that start from here: nbval's kernels, and the workers of pytest-xdist.
    names = ENVIRONMENT if config.option.nbval else ["PYTENSOR_FLAGS"]
    os.environ.update({name: ENVIRONMENT[name] for name in names})


def pytest_collectstart(collector: pytest.Collector) -> None:
    if isinstance(collector, IPyNbFile):
        collector.sanitize_patterns.update(SANITIZE)
        collector.skip_compare = {*collector.skip_compare, *IGNORED} - {"image/png"}


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for notebook in {item.parent for item in items if isinstance(item, IPyNbCell)}:
        if is_answered(notebook.nb):
            notebook.add_marker(pytest.mark.skip(reason="these exercises hold your answers"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """Show a cell's warnings, of which nbval would say only that there are some."""
    try:
        return (yield)
    finally:
        if isinstance(item, IPyNbCell):
            for output in item.test_outputs or []:
                if output.get("name") == "stderr":
                    item.add_report_section("call", "stderr", output.text)
