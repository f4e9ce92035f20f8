"""Inputs that go wrong in other tools, taken through model, fit, predict and compare."""

import bambi as bmb
import numpy as np
import pandas as pd
import pytest

import chapter17 as ch

FORMULA = "y ~ x + (1 | g)"
# These short chains serve to compare runs with each other, not to estimate anything.
pytestmark = pytest.mark.filterwarnings("ignore::chapter17.ConvergenceWarning")


def fit(table, formula=FORMULA):
    return ch.fit(ch.model(formula, table), draws=250, chains=2, seed=1)


def means(draws):
    return draws.mean(["chain", "draw"]).to_numpy()


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    ids, x = np.repeat([1, 2, 10, 11, 12, 13], 8), rng.normal(size=48)
    y = 2 * x + np.repeat([-6, 5, 0, 3, -2, 1], 8) + rng.normal(size=48)
    return pd.DataFrame({"y": y, "x": x, "g": ids, "kind": list("ab") * 24})


@pytest.fixture(scope="module")
def plain(table):
    return fit(table)


@pytest.mark.parametrize(
    "names",
    [
        {"y": "net time", "x": "x years", "g": "school, id"},
        {"y": "row", "x": "group", "g": "chain"},
        {"y": "group", "x": "row", "g": "draw"},
        {"y": "Größe", "x": "coefficient", "g": "group"},
        {"y": "$5 & $6", "x": "<b>", "g": "sigma"},
        {"y": "a:b", "x": "dose (mg)", "g": "2019"},
    ],
    ids=lambda names: " ".join(names.values()),
)
def test_awkward_names_change_no_number(table, plain, names):
    renamed = table.rename(columns=names)
    result = fit(renamed, "`{y}` ~ `{x}` + (1 | `{g}`)".format(**names))
    np.testing.assert_allclose(result.summary()["median"], plain.summary()["median"])
    np.testing.assert_allclose(result.predict(renamed[:3]), plain.predict(table[:3]))
    np.testing.assert_allclose(result.coefficients(), plain.coefficients())
    assert result.loo().elpd == pytest.approx(plain.loo().elpd)


def test_fit_checks_a_model_that_bambi_built(table):
    with pytest.raises(ValueError, match="backticks"):
        ch.fit(bmb.Model("y ~ x years + (1|g)", table.assign(**{"x years": table.x})))
    for name in ["x", "y"]:
        dirty = table.assign(**{name: ["?", *table[name][1:].astype(str)]})
        with pytest.raises(ValueError, match=rf"'{name}' holds '\?' in row 1"):
            ch.fit(bmb.Model(FORMULA, dirty))


def test_untidy_file_gives_the_clean_tables_fit(table, plain, tmp_path):
    text = table.to_csv(sep=";", decimal=",", index=False).replace(";", " ; ")
    (tmp_path / "mine.csv").write_text(f"Größen\n\n{text}NA;1;2;a\n0;1;;b\n", encoding="cp1252")
    with pytest.warns(UserWarning, match="Dropped 2 of 50 rows"):
        result = fit(ch.read_table(tmp_path / "mine.csv", encoding="cp1252"))
    pd.testing.assert_frame_equal(result.summary(), plain.summary())
    assert result.design.factor().groups == plain.design.factor().groups
    assert ch.compare({"file": result, "clean": plain})["elpd_diff"].abs().max() < 1e-9


@pytest.mark.parametrize("spelling", ["1", 1.0, " 1", "1.0"])
def test_id_in_another_spelling_is_the_same_group(plain, spelling):
    asked, known = (pd.DataFrame({"x": [0], "g": [label]}) for label in (spelling, 1))
    np.testing.assert_array_equal(plain.predict(asked), plain.predict(known))


def test_ids_007_and_7_stay_two_groups(table, tmp_path):
    table.assign(g=table.g.replace({1: "007", 2: "7"})).to_csv(tmp_path / "ids.csv", index=False)
    result = fit(ch.read_table(tmp_path / "ids.csv"))
    levels = means(result.expected(pd.DataFrame({"x": 0, "g": ["007", "7"]})))
    assert levels == pytest.approx([-6, 5], abs=1)


def test_unused_level_is_a_new_group(table, plain):
    result = fit(table.assign(g=pd.Categorical(table.g, [1, 2, 5, 10, 11, 12, 13], ordered=True)))
    asked = pd.DataFrame({"x": [0], "g": [5]})
    np.testing.assert_allclose(result.predict(asked), plain.predict(asked))


def test_rows_of_one_new_group_share_its_line(plain):
    lines = plain.expected(pd.DataFrame({"x": 0, "g": ["newA", "newA", "newB"]}))
    np.testing.assert_array_equal(lines[..., 0], lines[..., 1])
    assert (lines[..., 0] - lines[..., 2]).std() > plain.summary().loc["sigma_0", "median"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"g": None}, "'g' is blank"),
        ({"g": " "}, "'g' is blank"),
        ({"kind": "c"}, "'kind' has the level 'c'"),
        ({"x": "?"}, "'x' needs a number"),
        ({"x": np.inf}, "'x' is inf"),
    ],
)
def test_faulty_row_to_predict_is_named(table, row, message):
    result = fit(table, "y ~ x + kind + (1 | g)")
    with pytest.raises(ValueError, match=message):
        result.predict(pd.DataFrame([{"x": 0, "g": 1, "kind": "a"} | row]))


def test_predicting_leaves_the_fit_as_it_was(table, plain):
    result = fit(table)
    result.predict(pd.DataFrame({"x": [0, 1], "g": ["new", 1]}))
    assert result.loo().elpd == plain.loo().elpd
    pd.testing.assert_series_equal(result.prediction_summary(), plain.prediction_summary())


def test_fits_on_different_rows_are_not_compared(table):
    with pytest.warns(UserWarning, match="Dropped 1 of"):
        fits = {str(row): fit(table.assign(x=table.x.mask(table.index == row))) for row in (0, 1)}
    with pytest.raises(ValueError, match="rows"):
        ch.compare(fits)


@pytest.mark.parametrize(
    ("change", "formula", "message"),
    [
        ({"g": 1}, FORMULA, "only one group"),
        ({"g": range(48)}, FORMULA, "has one row"),
        ({"x": 3.0}, FORMULA, "'x' is constant"),
        ({"kind": "a"}, "y ~ kind + (1 | g)", "'kind' is constant"),
        ({"z": lambda rows: 2 * rows.x + 1}, "y ~ x + z + (1 | g)", "'z' is collinear with 'x'"),
        ({"y": 3.0}, FORMULA, "'y' is constant"),
    ],
)
def test_data_that_cannot_answer_are_refused(table, change, formula, message):
    with pytest.raises(ValueError, match=message):
        fit(table.assign(**change), formula)


def test_more_folds_than_groups(plain):
    with pytest.raises(ValueError, match="groups"):
        plain.cross_validate(k=7)


def test_groups_that_do_not_differ(table):
    level = table.assign(y=table.y - table.groupby("g").y.transform("mean"))
    medians = fit(level, "y ~ (1 | g)").summary()["median"]
    assert medians["sigma_0"] < medians["sigma_y"] / 4


def test_values_near_a_billion(table, plain):
    shifted = table.assign(x=table.x + 1e9, y=table.y + 1e9)
    ours = means(fit(shifted).expected(shifted)) - 1e9
    # Each mean has a posterior sd near 0.4, and so a Monte Carlo error near 0.02.
    assert ours == pytest.approx(means(plain.expected(table)), abs=0.12)
