import ast
import re
import subprocess
import sys
from dataclasses import replace

import bambi as bmb
import jupytext
import nbformat
import numpy as np
import pytest
import xarray as xr

from chapter17.course import keys
from chapter17.course.exercises import NOT_ONE_NUMBER, RIGHT, WRONG, SelfCheck, mark
from chapter17.publishing import blanks, kernels, percent
from chapter17.reading.datasets import bundled
from scripts.answer_key import __main__ as answer_key
from scripts.answer_key import cases, integrals
from scripts.answer_key.entries import HINTS
from tests.witnesses.exact import posterior

NOTEBOOKS = bundled("notebooks")
SOLUTIONS = (NOTEBOOKS / "solutions" / "08_exercises_solutions.py").read_text(encoding="utf-8")
FILES = ["chapter", "further"]
KEY = keys.read(answer_key.ANSWERS, FILES)
ANSWERS = {f"{number}.{name}": entry for number in KEY for name, entry in KEY[number].items()}
each_answer = pytest.mark.parametrize("entry", ANSWERS.values(), ids=ANSWERS)


@pytest.fixture(autouse=True)
def beside_the_solutions(monkeypatch):
    monkeypatch.chdir(NOTEBOOKS / "solutions")


def read(script):
    return jupytext.reads(script, fmt="py:percent")


def student_version(script):
    return percent.write(blanks.student_version(read(script)))


def right_answers(number):
    return {name: entry.value for name, entry in KEY[number].items()}


def test_key_is_what_exact_computation_gives(tmp_path):
    answer_key.write(tmp_path)
    fresh = keys.read(tmp_path, FILES)
    assert {n: list(fresh[n]) for n in fresh} == {n: list(KEY[n]) for n in KEY}
    for label, stored in ANSWERS.items():
        number, name = label.split(".")
        entry, advice = fresh[number][name], f"{label}: run python -m scripts.answer_key"
        assert stored.tolerance == pytest.approx(entry.tolerance, rel=1e-2), advice
        for old, new in zip([stored, *stored.mistakes], [entry, *entry.mistakes], strict=True):
            assert (old.value, old.hint) == (pytest.approx(new.value, rel=1e-3), new.hint), advice


@each_answer
def test_right_answer_passes_in_any_form(entry):
    value = entry.value
    forms = [value, float(f"{value:.3g}"), np.array([value]), xr.DataArray(value)]
    assert {mark(form, entry).verdict for form in forms} == {RIGHT}


@each_answer
def test_blank_and_wrong_answers_do_not_pass(entry):
    value, step = entry.value, 1.01 * entry.tolerance
    wrong = [
        ...,
        None,
        np.nan,
        np.inf,
        0,
        "",
        [],
        [value, value],
        -value,
        value + step,
        value - step,
    ]
    assert RIGHT not in {mark(answer, entry).verdict for answer in wrong}


@each_answer
def test_each_usual_mistake_gets_its_hint(entry):
    for mistake in entry.mistakes:
        result = mark(mistake.value, entry)
        assert (result.verdict, result.hint) == (WRONG, mistake.hint)


def test_every_hint_is_used():
    used = {each.hint for entry in ANSWERS.values() for each in [entry, *entry.mistakes]}
    assert used == set(HINTS.values())


@pytest.mark.parametrize(
    ("number", "answers", "advice"),
    [
        (1, {"lower": 0.6, "upper": -34.7}, "other end"),
        (1, {"lower": -0.6, "upper": 34.7}, "sign is reversed"),
        (1, {"lower": -36.8, "upper": -0.08}, "priors="),  # a fit with the default priors
        (3, {"prior_mean": 293, "prior_sd": 257}, "priors="),
        (9, {"sigma_1": 6.07, "rho": -0.02}, "Decov"),  # a fit without it
        (12, {"known_width": 38.2, "new_width": 94.2}, "half the width"),
        (16, {"gain": 66.9}, "jointly"),
    ],
)
def test_a_slip_is_named_in_every_answer_that_it_spoils(number, answers, advice):
    for name, value in answers.items():
        assert advice in mark(value, KEY[str(number)][name]).hint


def test_the_keys_importance_sampler_agrees_with_quadrature():
    table = cases.SLEEP.table
    case = replace(cases.SLEEP, common=[], prior_mean=[300], prior_sd=[50], sigma_0_rate=0.02)
    fit = integrals.several_factors(table.Reaction, {"between": table.Subject}, 300, 50, 0.02)
    exact = posterior(case).summary
    for ours, theirs in {"within": "sigma_y", "between": "sigma_0"}.items():
        found, expected = fit.moments(np.exp(fit.points[ours])), exact.loc[theirs, ["mean", "sd"]]
        assert list(found) == pytest.approx(list(expected), abs=0.01 * expected.sd)


def test_the_priors_in_the_prose_are_those_of_the_code():
    [cell] = [cell for cell in read(SOLUTIONS).cells if cell.source.startswith("def normal(")]
    defined = {"bmb": bmb}
    exec(cell.source, defined)
    for name in ["sleep_priors", "voices_priors", "coffee_priors"]:
        intercept, slope, sigma = (prior.args for prior in defined[name].values())
        normals = [f"$N({args['mu']:g}, {args['sigma']:g}^2)$" for args in (intercept, slope)]
        assert (
            rf"| `{name}` | {' | '.join(normals)} | $\text{{Exp}}({sigma['lam']})$ |" in SOLUTIONS
        )


def test_panel_hints_without_telling_the_answer():
    page = SelfCheck()(5, between=37.5**2, within="<b>", share=...).data
    assert HINTS["variance"] in page
    assert NOT_ONE_NUMBER in page
    assert not re.search(r"37\.|31\.|0\.59|<b>|✓", page)


def test_progress_counts_only_exercises_that_are_wholly_right():
    check = SelfCheck(*FILES)
    check(6, **right_answers("6"))
    check(7, rho=KEY["7"]["rho"].value)
    assert f"1 of {len(KEY)} exercises" in check.progress().data
    check(6, baseline=0)
    assert f"0 of {len(KEY)} exercises" in check.progress().data


@pytest.mark.parametrize("answer", [..., 251.5])
def test_strict_check_raises_with_what_was_expected(answer):
    check = SelfCheck()
    check.strict = True
    with pytest.raises(AssertionError, match=r"Exercise 6: baseline should be 173\.8"):
        check(6, baseline=answer)
    with pytest.raises(AssertionError, match="no right answer"):
        check.progress()


def test_student_version_holds_no_solution():
    student = student_version(SOLUTIONS)
    shown = {line for cell in read(student).cells for line in cell.source.splitlines()}
    hidden = {
        line
        for cell in read(SOLUTIONS).cells
        if cell.metadata.get("tags")
        for line in cell.source.splitlines()
    }
    assert len(hidden) > 100
    assert all(line.startswith("self_check(") for line in shown & hidden - {"", "$$", "}"})
    assert not re.search(r"[Ss]olution|strict|tags=|\.\./", student)
    checks = [n for n in ast.walk(ast.parse(student)) if ast.unparse(n).startswith("self_check(")]
    calls = [node for node in checks if isinstance(node, ast.Call)]
    assert [str(call.args[0].value) for call in calls] == list(KEY)
    assert all(isinstance(word.value, ast.Name) for call in calls for word in call.keywords)


@pytest.mark.skipif(not (NOTEBOOKS.parent / ".git").exists(), reason="reads the last commit")
def test_the_committed_exercises_are_blank():
    command = ["git", "show", "HEAD:notebooks/08_exercises.ipynb"]
    committed = subprocess.check_output(command, cwd=NOTEBOOKS, encoding="utf-8")
    assert not blanks.is_answered(nbformat.reads(committed, as_version=4)), (
        "The last commit has answers in the exercises. That is fine in a student's own clone. "
        "A change for the whole class belongs in the solutions."
    )


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('# %% tags=["soluton"]\nx = 1\n', "Cell 1 has the tags"),
        ('# %% tags=["answer"]\nself_check(1, x=x)\nx = 42\n', "must end in the self-check"),
        ('# %% tags=["answer"]\nself_check(1, **{"x": 42})\n', "name each answer"),
        ('# %% tags=["answer"]\nx = (\n', "Cell 1 is tagged answer, but is not Python"),
    ],
)
def test_cell_that_could_leak_is_refused(script, message):
    with pytest.raises(ValueError, match=message):
        student_version(script)


@pytest.mark.parametrize(
    "solution",
    ["step = 41\nx = step + 1\nself_check(1, x=x)", "self_check(1, x=42)", "self_check(1, x=x)"],
)
def test_an_answer_cell_has_one_blank_for_each_answer_and_nothing_else(solution):
    student = student_version(f'# %% tags=["answer"]\n{solution}\n')
    assert read(student).cells[0].source == "x = ...\nself_check(1, x=x)"


def test_the_tags_of_the_handouts_are_passed_on_in_either_spelling():
    script = '# %% tags=["remove_cell"]\nset_up()\n\n# %% tags=["work", "hide-output"]\nx = 42\n'
    cells = read(student_version(script)).cells
    assert [cell.metadata.tags for cell in cells] == [["remove_cell"], ["hide-output"]]
    assert cells[1].source == "# Your code here."


def test_blank_notebook_runs_cleanly_and_earns_nothing():
    executed = kernels.execute(read(student_version(SOLUTIONS)), NOTEBOOKS)
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.output_type == "stream"]
    pages = "".join(output.data.get("text/html", "") for output in outputs)
    assert pages.count("is not answered yet") == len(KEY)
    assert f"0 of {len(KEY)} exercises are right" in pages


def test_wrong_solution_fails_nbval(tmp_path):
    notebook = read(SOLUTIONS)
    # The set-up and the one exercise that needs no fit, first as it is and then with a variance.
    wanted = ["self_check = SelfCheck(", "self_check.strict", "day_9"]
    cells = [c for c in notebook.cells if any(text in c.source for text in wanted)]
    wrong = cells[-1].source.replace(
        "np.sqrt(day_9 @ covariance @ day_9)", "day_9 @ covariance @ day_9"
    )
    notebook.cells = [*cells, nbformat.v4.new_code_cell(wrong)]
    (tmp_path / "answers").symlink_to(NOTEBOOKS / "answers")
    nbformat.write(notebook, tmp_path / "wrong.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", "wrong.ipynb"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert f"1 failed, {len(cells)} passed" in result.stdout
    assert "Exercise 7: spread should be 63.88" in result.stdout
    assert HINTS["variance"] in result.stdout
