"""The names that docstrings' examples use."""

import bambi as bmb
import numpy as np
import pandas as pd
import pytest

import chapter17 as ch

pytest_plugins = ["chapter17.publishing.nbval_rules"]


@pytest.fixture(scope="session")
def example_names():
    running = ch.load("running")
    fit = ch.fit(ch.model("net ~ age + (age | runner)", running), seed=1)
    return {"bmb": bmb, "ch": ch, "np": np, "pd": pd, "running": running, "fit": fit}


@pytest.fixture(autouse=True)
def examples_run_in_an_empty_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        names = request.getfixturevalue("example_names")
        request.getfixturevalue("doctest_namespace").update(names)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
