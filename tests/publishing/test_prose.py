import pytest

from chapter17.course import check, output
from chapter17.publishing import prose
from scripts.notebook_runs import NOTEBOOKS


@pytest.fixture
def unbacked(monkeypatch):
    """The numbers that are flagged in a notebook that checks 13.3, 0.867 and -0.30."""
    monkeypatch.chdir(NOTEBOOKS)
    bundles = []
    monkeypatch.setattr(output, "show", bundles.append)
    check("variability", sigma_0=13.32, share=0.866)
    check("pooled", beta_1_lower=-0.3)
    outputs = [{"data": bundle} for bundle in bundles]

    def flagged(markdown, code=""):
        cells = [
            {"cell_type": "code", "source": code, "outputs": outputs},
            {"cell_type": "markdown", "source": markdown},
        ]
        return [problem.split()[3].rstrip(",") for problem in prose.problems({"cells": cells})]

    return flagged


@pytest.mark.parametrize(
    "text",
    [
        "It is 13.3, or about 13.",
        r"A share of 0.867, 0.87, 86.7% or $87\%$.",
        "From -0.30, also written \N{MINUS SIGN}0.30, through 0 to 1.",
        r"$\beta_{0j} + \sigma_2^2 X_{12}$, `sigma_2`, x2 and σ₂",
        "Figure 4, Figures 2.1 and 2.2, notebook 3, Exercise 12, chapter 17",
        "See [this](02_varying_intercepts.ipynb) or https://example.org/17.",
        "## 7. A heading\n\n2. An item\n3. Another",
        "In 1999 and 2007. <!-- given: 1999, 2007 -->",
    ],
)
def test_checked_values_labels_and_notation_pass(unbacked, text):
    assert unbacked(text) == []


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("It is 13.4.", ["13.4"]),
        ("It is 13.32, as this run has it.", ["13.32"]),
        ("A share of 0.9, or 85%.", ["0.9", "85%"]),
        ("The sign matters: 0.30 and -13.3.", ["0.30", "-13.3"]),
        (r"$$\hat\sigma_0 = 11.7^2$$", ["11.7"]),
        (r"$\sigma_y\approx5.9$", ["5.9"]),
        ("| a | 4,000 |", ["4,000"]),
        ("**7.5** and _8.5_ and `9.5`", ["7.5", "8.5", "9.5"]),
        ("$a<b$ by 4.5, and $c>d$", ["4.5"]),
        ("**Figure 2.** A plot.\n<!-- alt: a peak at 42 -->", ["42"]),
    ],
)
def test_other_numbers_are_flagged(unbacked, text, flagged):
    assert unbacked(text) == flagged


def test_constants_in_code_are_givens_until_the_code_changes(unbacked):
    text = "An 80% interval, with Exp(0.072) and 5,000 draws, at age 55."
    code = "%pwd\nfit('I(age - 55)', lam=0.072, draws=5000).summary(0.8)  # not 0.5"
    assert unbacked(text, code) == []
    assert unbacked(text, code.replace("0.072", "0.5")) == ["0.072"]
    assert unbacked("Comments give nothing: 0.5", code) == ["0.5"]


def test_fixed_text_in_say_is_prose(unbacked):
    assert unbacked("", 'say(f"It is {x[4]:.3f}, runner 4, near 13.3 but not 12.5.")') == ["12.5"]


def test_a_problem_names_its_cell():
    notebook = {"cells": [{"cell_type": "markdown", "source": text} for text in ("a", "13.3")]}
    (problem,) = prose.problems(notebook)
    assert problem.startswith("cell 2 says 13.3, which is neither checked nor given")
