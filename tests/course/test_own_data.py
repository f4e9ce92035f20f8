"""The notebook for a student's own data, run on files and formulas that it does not know."""

import csv
import re
import runpy
import shutil

import bambi as bmb
import jupytext
import numpy as np
import pandas as pd
import pytest

import chapter17 as ch
from chapter17.course import checks
from chapter17.course.study import Study
from chapter17.modelling.design import Design
from chapter17.publishing import kernels
from scripts import notebook_runs
from tests.drawn import awkward_table, school_table, slope, trial_table

SCRIPT = notebook_runs.NOTEBOOKS / "07_your_own_data.py"
# A tiny response, and arms whose labels look like math and like a spreadsheet's formula.
TRIAL = trial_table().replace({"placebo": "$no$ drug", "drug": "=A;=B"}).eval("y = -y / 10000")


def with_settings(**settings):
    """The notebook's script, as a student would edit it."""
    source = SCRIPT.read_text(encoding="utf-8")
    for name, value in ({"PATH": "my.csv", "LABELS": {}} | settings).items():
        (line,) = re.findall(rf"(?m)^{name} = .*", source)
        source = source.replace(f"\n{line}\n", f"\n{name} = {value!r}\n")
    return source


@pytest.mark.parametrize(
    ("table", "settings", "expected"),
    [
        (
            awkward_table(18).rename(columns={"z": "z, in $"}),
            {"FORMULA": "log(y) ~ x + `z, in $` + kind + (x | C(g))", "TREATMENT": "kind"},
            "kind[&lt;b&gt;]",
        ),
        (
            awkward_table(12),
            {"FORMULA": "y ~ flag * x + (1 | flag:g)", "X": "flag", "LABELS": {"why": "Score"}},
            "names why, which is no column",
        ),
        (
            school_table().query("district < 2"),
            {"FORMULA": "y ~ 1 + (1 | school/pupil) + (1 | item)", "GROUP": "school:pupil"},
            "Without item",
        ),
    ],
    ids=["odd labels", "nested in a predictor", "three factors and no predictor"],
)
def test_changing_the_first_cell_gives_the_whole_analysis(tmp_path, table, settings, expected):
    table.to_csv(tmp_path / "my.csv", index=False)
    folder = tmp_path / "notebooks"
    folder.mkdir()
    source = with_settings(PATH="../my.csv", **settings)

    executed = kernels.execute(jupytext.reads(source, "py:percent"), folder)

    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.output_type == "stream"] == []
    bundles = [output.data for output in outputs if "data" in output]
    captions = sum("**Figure" in cell.source for cell in executed.cells)
    assert sum("image/png" in bundle for bundle in bundles) == captions == 8
    shown = "".join(b.get("text/html", "") + b.get("text/markdown", "") for b in bundles)
    assert expected in shown
    assert not any(word in shown for word in ["<b>", "Reaction", "Subject", "NaN"])
    assert list(checks.shown_in(executed)) == []
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["my.csv", "notebooks"]


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    """The variables of the notebook, once it has saved its report of the trial."""
    folder = tmp_path_factory.mktemp("trial")
    TRIAL.to_csv(folder / "my.csv", index=False)
    source = with_settings(
        PATH=str(folder / "my.csv"),
        FORMULA="y ~ arm * day + (day | patient)",
        TREATMENT="arm",
        FOLDER=str(folder / "reports" / "first"),
    )
    (folder / "notebook.py").write_text(source, encoding="utf-8")
    yield runpy.run_path(folder / "notebook.py") | {"source": source}
    pd.reset_option("^display")


def test_the_contrast_and_the_lines_are_each_arms(names):
    placebo, drug = (np.polyfit(rows.day, rows.y, 1) for _, rows in TRIAL.groupby("arm"))
    text = (names["folder"] / "report.txt").read_text(encoding="utf-8")
    day, change = re.search(r"=A;=B, at day = (\d), .* changes by \u2212(\S+)", text).groups()
    assert -float(change) == pytest.approx(np.polyval(drug - placebo, int(day)), rel=0.02)
    assert "positive is below 0.01" in text and "LKJ" in text
    slopes = [slope(line.get_xydata()) for line in names["ax"].lines]
    assert slopes == pytest.approx([placebo[0], drug[0]], rel=0.05)
    assert "arm = $no$ drug" in [t.get_text() for t in names["ax"].get_legend().texts]
    assert not names["ax"].get_legend().texts[0].get_parse_math()


def test_the_table_keeps_its_digits_and_stays_text(names):
    with (names["folder"] / "table.csv").open(encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    assert '"beta_1: arm[=A;=B]"' in (names["folder"] / "table.csv").read_text("utf-8")
    summary = ch.read_fit(names["folder"] / "fit.nc").summary()
    for (_, cell), row in zip(rows, summary.itertuples(), strict=False):
        numbers = map(float, re.findall(r"-?[\d.]+", cell.replace("\N{MINUS SIGN}", "-")))
        ends = [row.median, row.lower, row.upper]
        assert list(numbers) == pytest.approx(ends, abs=(row.upper - row.lower) / 40)


def test_another_run_leaves_the_folder_as_it_is(names, capsys):
    (names["folder"] / "lines.pdf").write_text("edited")
    cells = jupytext.reads(names["source"], "py:percent").cells
    exec(next(cell.source for cell in cells if cell.source.startswith("FOLDER")), names)
    assert (names["folder"] / "lines.pdf").read_text() == "edited"
    assert "Nothing was saved" in capsys.readouterr().out
    assert len(list(names["folder"].parent.iterdir())) == 1


def test_the_example_fails_its_checks_on_changed_data(tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copytree(notebook_runs.NUMBERS, tmp_path / "notebooks" / "numbers")
    sleep = ch.load("sleepstudy")
    sleep.assign(Days=sleep.Days + 1).to_csv(tmp_path / "data" / "sleepstudy.csv", index=False)
    copy = tmp_path / "notebooks" / SCRIPT.name
    with pytest.raises(checks.CheckError, match=r"own_data.beta_0\]: expected 5.5301"):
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
    for model in models:
        assert np.array_equal(Design(model).row_groups(study.group), study.row_groups)


def test_simpler_models_leave_out_the_slopes_and_each_factor():
    study = Study(ch.model("y ~ x + (x | school/pupil) + (1 | item)", school_table()))
    assert {name: model.formula.main for name, model in study.simpler_models().items()} == {
        "Complete pooling": "y ~ x",
        "Varying intercepts": "y ~ x + (1 | school) + (1 | school:pupil) + (1 | item)",
        "Without school": "y ~ x + (x | school:pupil) + (1 | item)",
        "Without school:pupil": "y ~ x + (x | school) + (1 | item)",
        "Without item": "y ~ x + (x | school) + (x | school:pupil)",
    }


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


@pytest.mark.parametrize(
    ("terms", "group", "new"),
    [
        ("(1 | school/pupil) + (1 | item)", None, ["school pupil", "pupil", "item"]),
        ("(1 | district) + (1 | school)", "school", ["school", "district school"]),
        ("(1 | school) + (1 | item) + (1 | school:item)", "item", ["item", "school"]),
        ("item + (1 | school/item)", "school:item", ["school"]),
    ],
)
def test_a_new_group_holds_only_new_ones_and_leaves_the_others_known(terms, group, new):
    table = school_table()
    rows = Study(ch.model(f"y ~ x + {terms}", table), group).example_rows()
    assert len(rows[:1].drop(columns="x").merge(table)) > 0
    is_new = (rows == "(a new one)").to_numpy()
    assert [" ".join(rows.columns[row]) for row in is_new] == ["", *new]


def test_a_formula_with_no_group_term_is_told_how_to_add_one():
    with pytest.raises(ValueError, match=r"no group term.*\(1 \| group\)"):
        Study(ch.model("y ~ x", awkward_table(6)))
