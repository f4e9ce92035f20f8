"""Run a notebook's script in this process, for its checks alone."""

import ast
import re
import warnings
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import matplotlib.pyplot as plt
import pandas as pd
import pytensor.link.numba.dispatch  # its warning filters must outlive the first run

from chapter17.course import checks, output

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
NUMBERS = NOTEBOOKS / "numbers"
_DRAWING = re.compile(r"(ch\.)?(plots|explorers)\.|az\.plot_")


def find(suffix):
    """The course's scripts (".py") or stored notebooks (".ipynb"), solutions included."""
    names = ("[0-9]*", "lecture", "solutions/[0-9]*")
    return sorted(path for name in names for path in NOTEBOOKS.glob(name + suffix))


def run(path, source):
    """Execute `source` in the place of the script at `path`, and return the rows of its panels.

    Statements that only draw are left out. A failed check raises, and so does any warning that a
    reader would see.
    """
    script = ast.parse(source)
    script.body = [
        node
        for node in script.body
        if not (isinstance(node, ast.Expr) and _DRAWING.match(ast.unparse(node)))
    ]
    outputs = []
    plt.switch_backend("agg")
    with (
        chdir(path.parent),
        patch.object(output, "show", lambda bundle: outputs.append({"data": bundle})),
        warnings.catch_warnings(record=True) as warned,
        plt.rc_context(),
        pytensor.config.change_flags(cxx=""),  # as in the kernels, or it warns of a missing BLAS
    ):
        try:
            exec(compile(script, path.name, "exec"), {"__name__": "__main__"})
        finally:
            plt.close("all")
            pd.reset_option("^display")
    if warned:
        first = warned[0]
        raise first.category(f"{first.message} ({Path(first.filename).name}, line {first.lineno})")
    return list(checks.shown_in({"cells": [{"outputs": outputs}]}))
