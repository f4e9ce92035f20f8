"""The notebook for a student's own data, run on files and formulas that it does not know."""

import shutil

import bambi as bmb
import jupytext
import numpy as np
import pytest

import chapter17 as ch
from chapter17.course import checks
from chapter17.course.study import Study
from chapter17.publishing import kernels
from scripts import notebook_runs
from tests.drawn import awkward_table, trial_table

SCRIPT = notebook_runs.NOTEBOOKS / "07_your_own_data.py"


@pytest.mark.parametrize(
    ("formula", "groups", "expected"),
    [
        ("y ~ kind + (1 | C(g))", 12, "kind[&lt;b&gt;]"),
        ("log(y) ~ x + `z, in $` + kind + (x | g)", 18, "z, in $"),
        ("y ~ x + (x | g)", 500, "500 groups"),
        ("y ~ flag * x + (1 | flag:g)", 12, "(a new one)"),
    ],
    ids=["categorical", "several predictors", "500 groups", "nested in a predictor"],
)
def test_changing_the_first_cell_gives_the_whole_analysis(tmp_path, formula, groups, expected):
    awkward_table(groups).rename(columns={"z": "z, in $"}).to_csv(tmp_path / "my.csv", index=False)
    notebook = jupytext.read(SCRIPT)
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    first.source = first.source.replace("../data/sleepstudy.csv", "my.csv")
    first.source = first.source.replace("Reaction ~ Days + (Days | Subject)", formula)

    executed = kernels.execute(notebook, tmp_path)

    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.output_type == "stream"] == []
    captions = sum(cell.source.startswith("**Figure") for cell in executed.cells)
    assert sum("image/png" in output.data for output in outputs) == captions == 9
    shown = "".join(o.data.get("text/html", "") + o.data.get("text/markdown", "") for o in outputs)
    assert expected in shown
    assert not any(word in shown for word in ["<b>", "Reaction", "Subject", "NaN"])
    assert list(checks.shown_in(executed)) == []


def test_the_example_fails_its_checks_on_changed_data(tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copytree(notebook_runs.NUMBERS, tmp_path / "notebooks" / "numbers")
    sleep = ch.load("sleepstudy")
    sleep.assign(Days=sleep.Days + 1).to_csv(tmp_path / "data" / "sleepstudy.csv", index=False)
    copy = tmp_path / "notebooks" / SCRIPT.name
    with pytest.raises(checks.CheckError, match=r"own_data.beta_0\]: expected 251.4"):
        notebook_runs.run(copy, SCRIPT.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("formula", "simpler"),
    [
        ("y ~ x + (1 | g)", ["y ~ x"]),
        ("y ~ (1|g)", ["y ~ 1"]),
        ("y ~ (x|g) + x", ["y ~ 1 + x", "y ~ 1 + x + (1 | g)"]),
        ("y ~ 0 + kind + (I(x - 5) | g) + z", ["y ~ 0 + kind + z", "y ~ 0 + kind + z + (1 | g)"]),
        ("y ~ (x + z) + (0 + x | C(dose))", ["y ~ (x + z)", "y ~ (x + z) + (1 | C(dose))"]),
        ("y ~ `(a+b` + (x | `g) h`)", ["y ~ `(a+b`", "y ~ `(a+b` + (1 | `g) h`)"]),
        ("log(y) ~ x + (1 | g:flag)", ["log(y) ~ x"]),
    ],
)
def test_simpler_models_change_only_the_group_term(formula, simpler):
    table = awkward_table(8).assign(**{"(a+b": lambda t: t.z, "g) h": lambda t: t.g})
    study = Study(ch.model(formula, table))
    models = study.simpler_models().values()
    assert [model.formula.main for model in models] == simpler
    assert next(iter(models)).data[study.group].nunique() == study.rows[study.group].nunique()


def test_simpler_models_keep_the_rows_and_the_common_priors():
    table = awkward_table(8)
    table.loc[:2, "z"] = np.nan
    spread = bmb.Prior("Normal", mu=0, sigma=bmb.Prior("Exponential", lam=1))
    priors = {"x": bmb.Prior("Normal", mu=7, sigma=1), "z|g": spread}
    with pytest.warns(UserWarning, match="3"):
        study = Study(ch.model("y ~ x + (z | g)", table, priors))
    for model in study.simpler_models(priors).values():
        prior = ch.prior_predictive(model)
        assert np.array_equal(prior.design.y, table.y[3:])
        assert prior.priors.query("source == 'yours'").index.tolist() == ["x"]


def test_example_rows_are_a_known_and_a_new_group_at_values_that_occur():
    table = awkward_table(6)
    model = ch.model("y ~ z + C(dose) + kind + (x | g)", table)
    study = Study(model)
    rows = study.example_rows()
    assert study.x == "x"
    assert rows.g[0] == "site 5" and rows.g[1] not in set(table.g)
    assert len(rows[:1].merge(table[["g", "dose", "kind"]])) > 0
    assert rows.x[0] == rows.x[1] and rows.x[0] in set(table.x[table.g == "site 5"])
    assert ch.prior_predictive(model, draws=5).predict(rows).shape == (1, 5, 2)


@pytest.mark.parametrize(
    ("formula", "new"),
    [
        ("y ~ arm * day + weight + (day | patient)", "patient"),
        ("y ~ arm + dose + day + (1 | C(patient))", "patient"),
        ("y ~ C(dose) * day + (1 | dose:bed)", "bed"),
        ("y ~ day + (1 | bed:dose)", "bed"),
        ("y ~ C(dose) + C(bed) + day + (1 | dose:bed)", None),
    ],
)
def test_example_rows_can_exist(formula, new):
    table = trial_table()
    model = ch.model(formula, table)
    study = Study(model)
    rows = study.example_rows()
    assert study.x == "day"
    known = table[(table.patient == 0) & (table.day == 4)][rows.columns].to_dict("records")[0]
    expected = [known, known | {new: "(a new one)"}] if new else [known]
    assert rows.to_dict("records") == expected
    assert ch.prior_predictive(model, draws=5).predict(rows).shape == (1, 5, len(expected))


def test_a_formula_with_no_group_term_is_told_how_to_add_one():
    with pytest.raises(ValueError, match=r"no group term.*\(1 \| group\)"):
        Study(ch.model("y ~ x", awkward_table(6)))
