import math
from importlib.metadata import version

import numpy as np
import pytest
from bs4 import BeautifulSoup
from jupyter_client.manager import run_kernel

from chapter17.course import CheckError, check, checks, output, registry, say, versions
from chapter17.course.registry import Number
from scripts.notebook_runs import NUMBERS

REGISTRY = """
[toy]
title = "A <toy> fit"
ess = { ours = 800, slides = 800 }
slope = { label = "The slope", slides = "1.30", exact = "9", sd = 0.2 }
rows = { label = "Rows", data = "185" }
mean = { label = "Mean", data = "2.5" }
r_hat = { label = "R-hat", below = "1.01" }
share = { label = "Share", above = "0.4", below = "0.6" }
"""


@pytest.fixture
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr(output, "show", bundles.append)
    return bundles


@pytest.fixture
def folder(monkeypatch, tmp_path):
    numbers = tmp_path / "numbers"
    numbers.mkdir()
    (numbers / "toy.toml").write_text(REGISTRY)
    monkeypatch.chdir(tmp_path)
    return numbers


def cells(bundle):
    rows = BeautifulSoup(bundle["text/html"], "html.parser").select("table.checks tbody tr")
    return [[cell.text for cell in row.select("td")] for row in rows]


def test_a_panel_shows_expected_value_run_tolerance_and_verdict(folder, shown):
    check("toy", slope=np.float64(1.3123), rows=185, r_hat=1.002)
    assert cells(shown[0]) == [
        ["The slope", "1.30", "slides", "1.312", "±0.045", "✓ pass"],
        ["Rows", "185", "data", "185", "none", "✓ pass"],
        ["R-hat", "below 1.01", "claim", "1.002", "none", "✓ pass"],
    ]
    assert "A &lt;toy&gt; fit" in shown[0]["text/html"]


def test_a_failure_shows_the_panel_and_names_every_wrong_number(folder, shown):
    with pytest.raises(CheckError) as error:
        check("toy", slope=1.35, mean=2.5, rows=184)
    assert str(error.value).splitlines()[1:-1] == [
        "The slope [toy.slope]: expected 1.30 ±0.045 (slides), got 1.350.",
        "Rows [toy.rows]: expected 185 (data), got 184.",
    ]
    assert [row[-1] for row in cells(shown[0])] == ["✗ FAIL", "✓ pass", "✗ FAIL"]
    assert "likely cause is an edit" in str(error.value)


def test_a_miss_stops_a_real_kernel_only_if_nobody_attends_it(folder):
    outputs, source = [], "from chapter17.course import check; check('toy', rows=184)"
    with run_kernel(kernel_name="python3") as kernel:
        replies = [
            kernel.execute_interactive(source, allow_stdin=attended, output_hook=outputs.append)
            for attended in (True, False)
        ]
    assert [reply["content"].get("ename") for reply in replies] == [None, "CheckError"]
    calm, failed = (each["content"]["data"] for each in outputs if "data" in each["content"])
    assert (cells(calm)[0][-1], cells(failed)[0][-1]) == ("≠ differs", "✗ FAIL")
    assert "differs from the lecture" in calm["text/html"]
    assert "differs from the lecture" not in failed["text/html"]


@pytest.mark.parametrize(
    ("name", "passing", "failing"),
    [
        ("slope", [1.256, 1.344], [1.254, 1.346]),
        ("rows", [185], [185.2, 186]),
        ("mean", [2.46, 2.54], [2.44, 2.56]),
        ("r_hat", [1.0099], [1.01]),
        ("share", [0.41, 0.59], [0.4, 0.6]),
    ],
)
def test_where_passing_ends(folder, name, passing, failing):
    number = registry.topics(folder)["toy"].numbers[name]
    assert all(map(number.accepts, passing))
    assert not any(map(number.accepts, [*failing, math.nan, math.inf, -math.inf]))


@pytest.mark.parametrize(
    ("statistic", "estimate"),
    [
        ("mean", lambda draws: draws.mean(1)),
        ("sd", lambda draws: draws.std(1)),
        ("median", lambda draws: np.median(draws, 1)),
        ("q10", lambda draws: np.quantile(draws, 0.1, 1)),
        ("q90", lambda draws: np.quantile(draws, 0.9, 1)),
    ],
)
def test_a_tolerance_is_four_sds_of_the_gap_between_two_simulated_runs(statistic, estimate):
    rng = np.random.default_rng(1)
    gaps = estimate(rng.normal(0, 3, (3000, 200))) - estimate(rng.normal(0, 3, (3000, 600)))
    ess = {"slides": 200, "ours": 600}
    number = Number("x", slides="0.0", sd=3, statistic=statistic, ess=ess)
    assert number.tolerance - 0.05 == pytest.approx(4 * gaps.std(), rel=0.05)


@pytest.mark.parametrize(
    ("topic", "values", "message"),
    [
        ("toys", {"slope": 1}, "'toys' is no topic.*Choose from toy"),
        ("toy", {"slop": 1}, "'slop' is no number.*Choose from slope"),
        ("toy", {}, "at least one"),
    ],
)
def test_a_call_that_would_check_nothing_is_refused(folder, topic, values, message):
    with pytest.raises(ValueError, match=message):
        check(topic, **values)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("slides = 1.30", "in quotes"),
        ('slides = "inf"', "finite"),
        ("sd = 1", "either a value"),
        ('slides = "1", above = "0"', "either a value"),
        ('slides = "1", sd = 1', "effective draws of: ours, slides"),
        ('slides = "1", statistic = "mode"', "statistic must be"),
        ('exact = "1", sd = "0.2", ess = { ours = 9 }', "without quotes"),
        ('exact = "1", sd = 0.2, ess = { ours = "9" }', "without quotes"),
        ('data = "1", rounding = -1', "positive"),
        ('slides = "1", tolerance = 5', "tolerance"),
    ],
)
def test_a_malformed_entry_is_named(folder, fields, message):
    (folder / "more.toml").write_text(f'[more]\nx = {{ label = "x", {fields} }}')
    with pytest.raises(ValueError, match=rf"more.toml, \[more.x\].*{message}"):
        registry.topics(folder)


def test_a_value_outside_any_topic_is_named(folder):
    (folder / "more.toml").write_text('title = "Mine"')
    with pytest.raises(ValueError, match=r"more\.toml: put 'title' under"):
        registry.topics(folder)


@pytest.mark.parametrize("topic", ["my-fit", "fit 1.2", 'a "b" & c'])
def test_a_panel_reads_back_whatever_its_names(folder, shown, topic):
    (folder / "more.toml").write_text(f"['{topic}']\nrow-count = {{ label = 'x', data = '2' }}")
    check(topic, **{"row-count": 2})
    notebook = {"cells": [{"outputs": [{"data": shown[0]}]}]}
    assert list(checks.shown_in(notebook)) == [(topic, "row-count", "2", "2")]


def test_a_topic_is_stated_once(folder):
    (folder / "twin.toml").write_text(REGISTRY)
    with pytest.raises(ValueError, match="'toy' already"):
        registry.topics(folder)


def test_a_stored_panel_reads_back(folder, shown):
    check("toy", slope=1.31)
    notebook = {"cells": [{}, {"outputs": [{"text": "hello"}, {"data": shown[0]}]}]}
    assert list(checks.shown_in(notebook)) == [("toy", "slope", "1.30", "1.310")]


def test_every_exact_value_would_pass_its_own_check():
    for topic in registry.topics(NUMBERS).values():
        for number in topic.numbers.values():
            assert not number.exact or number.accepts(float(number.exact)), number.label


def test_say_and_versions_show_markdown(shown):
    say("A *slope*.")
    versions(7)
    assert shown[0]["text/markdown"] == "A *slope*."
    assert shown[1]["text/markdown"].startswith(f"Seed 7. Bambi {version('bambi')}, ")


@pytest.mark.parametrize("start", ["", "notebooks", "notebooks/solutions", "data"])
def test_the_numbers_are_found_from_any_folder_of_the_course(monkeypatch, tmp_path, shown, start):
    for name in ["notebooks/numbers", "notebooks/solutions", "data"]:
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "notebooks/numbers/toy.toml").write_text(REGISTRY, encoding="utf-8-sig")
    monkeypatch.chdir(tmp_path / start)
    check("toy", rows=185)
    assert cells(shown[0])[0][-1] == "✓ pass"


def test_a_file_that_is_not_toml_is_named(folder):
    (folder / "more.toml").write_text("[more")
    with pytest.raises(ValueError, match=r"more\.toml cannot be read"):
        check("toy", rows=185)
