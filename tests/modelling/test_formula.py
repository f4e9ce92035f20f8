import re

import bambi as bmb
import numpy as np
import pandas as pd
import pytest

from chapter17.modelling import building, limits
from chapter17.modelling.building import check_model, model
from chapter17.modelling.design import Design
from chapter17.modelling.syntax import without_group_terms
from chapter17.reading.tables import read_table

INTERCEPTS = "y ~ x + (1 | g)"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(size=24) for name in ["y", "x", "km", "h", "x years", "km/h"]}
    return pd.DataFrame(columns).assign(g=np.repeat([1, 2, 10], 8), kind=list("abc") * 8)


@pytest.fixture(params=["ch.model", "bmb.Model"])
def build(request):
    """Both ways to a model that ch.fit accepts."""
    return model if request.param == "ch.model" else lambda *args: check_model(bmb.Model(*args))


def with_cell(table, column, value):
    changed = table.astype({column: object})
    changed.loc[4, column] = value
    return changed


def term_names(built):
    return list(built.parameters["mu"].terms)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ x years + (1|g)", "backticks: `x years`"),
        ("y ~ km/h + (1|g)", "backticks: `km/h`"),
        ("y ~ x km + (1|g)", "stops making sense at 'km'"),
        ("y ~ x, km", "stops making sense at ','"),
        ("y ~ x + 1 | g", "group term in brackets"),
        ("y ~ x) + (1|g)", "stops making sense at ')'"),
        ("y ~ x > 0", "stops making sense at '>'"),
        ("y ~ km + x ** 2", "I(x ** 2)"),
    ],
)
def test_formula_that_bambi_would_read_in_part_is_refused(build, table, text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        build(text, table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ `x + (1|g)", "backtick is not closed"),
        ("y ~ kind[b]", "square brackets"),
        ("y ~ x^2", "I(x ** 2)"),
        ("y ~ x + (x || g)", "independent effects"),
        ("y ~ x +", "ends too soon"),
        ("y ~ x + (1|g", "Expect ')'"),
        ("x + (1|g)", "needs a response"),
        ("", "Cannot read the formula"),
        ("y ~ x + 2", "2 is a number"),
        ("y ~ y + x", "'y' stands on both sides"),
        ("y ~ knid + (1|g)", "Did you mean 'kind'?"),
        ("y ~ center(knid)", "Did you mean 'kind'?"),
        ("y ~ factor(g)", "calls 'factor'"),
        ("y ~ ns(x)", "bs, poly"),
        ("y ~ log(kind)", "Cannot compute"),
        ("y ~ I(x / 10)", "Compute it as a new column"),
        ("y ~ `km/h`", "rename(columns={'km/h': 'km_h_value'})"),
        ("kind ~ x", "response must be numbers"),
    ],
)
def test_faulty_formula_names_its_fault(table, text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        model(text, table)


@pytest.mark.parametrize(
    "text",
    [
        "y ~ `x years` + (`x years` | g)",
        "y ~ x * kind + I(x ** 2) + {km ** 2} + (1 | g)",
        "y ~ (x + km + h) ** 2",
        "y ~ 0 + C(g) + C(g):I(x - 5)",
        "np.exp(y) ~ scale(x) + C(kind, Sum) + (1 | g:kind)",
    ],
)
def test_sound_formula_gives_bambis_own_model(table, text):
    built = model(text, table)
    check_model(built)
    assert term_names(built) == term_names(bmb.Model(text, table))


@pytest.mark.parametrize(
    "name", ["sigma", "mu", "draw", "chain", "Intercept", "x_offset", "g_corr", "a|b"]
)
@pytest.mark.parametrize("role", ["x", "y"])
def test_name_that_clashes_is_refused_with_a_remedy(build, table, name, role):
    with pytest.raises(ValueError, match=f"cannot be called {re.escape(repr(name))}.*rename"):
        build(INTERCEPTS.replace(role, f"`{name}`"), table.rename(columns={role: name}))


@pytest.mark.parametrize(
    ("name", "near"), [("sigma_y", "sigma"), ("intercept", "Intercept"), ("1 | g", "1|g")]
)
def test_misspelt_prior_gets_the_near_name(table, name, near):
    with pytest.raises(ValueError, match=re.escape(f"Did you mean {near!r}")):
        model(INTERCEPTS, table, {name: bmb.Prior("Normal", mu=0, sigma=1)})


def test_prior_reaches_its_term(table):
    built = model(INTERCEPTS, table, {"x": bmb.Prior("Normal", mu=7, sigma=1)})
    assert built.parameters["mu"].terms["x"].prior.args["mu"] == 7


@pytest.mark.parametrize("column", ["y", "x", "g"])
def test_question_mark_among_numbers_is_located(build, table, column):
    dirty = with_cell(table, column, "?").astype({column: str})
    with pytest.raises(ValueError, match=rf"'{column}' holds '\?' in row 5 .*index 4"):
        build(INTERCEPTS, dirty)


@pytest.mark.parametrize("distinct", [3, 24])
@pytest.mark.parametrize(
    "spell", ["{}", "{} kg", "${}", "{}%", "1:{}:00", "2024-01-{}", "2024-{:02}", "Mar {}"]
)
def test_quantity_stored_as_text_is_not_taken_for_categories(build, table, spell, distinct):
    table["x"] = [spell.format(1 + n % distinct) for n in range(24)]
    with pytest.raises(ValueError, match=r"'x' holds .* write C\(x\)"):
        build(INTERCEPTS, table)


@pytest.mark.parametrize("kind", [pd.Timestamp, pd.Timestamp.date, str])
def test_dates_are_categories_only_on_request(table, kind):
    table["x"] = [kind(day) for day in pd.date_range("2024", periods=3).repeat(8)]
    with pytest.raises(ValueError, match=r"'x' holds '2024-01-01.*a date.*dt\.days.*C\(x\)"):
        model(INTERCEPTS, table)
    for text in ("y ~ C(x)", "y ~ (1 | x)"):
        design = Design(model(text, table))
        rows, _ = design.new_rows(table[7:9])
        np.testing.assert_array_equal(rows.common, design.rows.common[7:9])
        assert [list(factor.group) for factor in rows.factors] == [[0, 1]] * len(design.factors)


def test_the_first_declared_level_is_the_baseline(table):
    table["kind"] = pd.Categorical(table.kind, list("cab"))
    assert Design(model("y ~ kind", table)).common_names == ["Intercept", "kind[a]", "kind[b]"]


@pytest.mark.parametrize("text", ["y ~ log(x)", "log(x) ~ y", "y ~ (log(x) | g)"])
def test_a_term_that_is_not_finite_is_located(table, text):
    with pytest.raises(ValueError, match=r"'log\(x\)' is -inf in the row with index 4"):
        model(text, with_cell(table.assign(x=table.x.abs()), "x", 0))


def test_only_the_combinations_that_occur_are_groups():
    pupil = np.arange(660) // 3
    table = pd.DataFrame({"y": np.sin(np.arange(660)), "school": pupil // 2, "pupil": pupil})
    design = Design(model("y ~ (1 | school:pupil)", table.set_index("school", drop=False)))
    assert design.factor("school:pupil").levels == [f"{k // 2}:{k}" for k in range(220)]
    new, _ = design.new_rows(pd.DataFrame({"school": [5, 5], "pupil": [11, 12]}))
    assert list(new.factors[0].group) == [11, 220]


@pytest.mark.parametrize(
    ("text", "pooled"),
    [
        ("y ~ x + (x | g)", "y ~ x"),
        ("y~(1|g)", "y~ 1"),
        ("y ~ (I(x - 5) | C(g)) + `a (b|c)` + (1 | h)", "y ~ 1 + `a (b|c)`"),
        ("y ~ 0 + x + (0 + x | g) + z", "y ~ 0 + x + z"),
    ],
)
def test_group_terms_are_taken_out_of_the_text(text, pooled):
    assert without_group_terms(text) == pooled


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("y ~ C(x)", ["1", "2", "3+"]),
        ("y ~ x", ["18-25", "26-35", "36+"]),
        ("y ~ x", pd.Categorical([1, 2, 3])),
    ],
)
def test_real_categories_with_digits_pass(table, text, labels):
    table["x"] = pd.Series(labels).repeat(8).reset_index(drop=True)
    assert model(text, table).parameters["mu"].design.common.design_matrix.shape == (24, 3)


@pytest.mark.parametrize("column", ["y", "x", "g"])
def test_infinity_is_located(table, column):
    with pytest.raises(ValueError, match=f"'{column}' is inf in the row with index 4"):
        model(INTERCEPTS, with_cell(table, column, np.inf))


@pytest.mark.parametrize(
    ("column", "blank"), [("y", np.nan), ("x", None), ("x", pd.NA), ("g", np.nan), ("kind", " ")]
)
def test_blanks_are_dropped_with_a_count(table, column, blank):
    dirty = with_cell(table, column, blank)
    before = dirty.copy()
    with pytest.warns(UserWarning, match=f"Dropped 1 of 24 rows for blanks: 1 in '{column}'"):
        built = model("y ~ x + kind + (1 | g)", dirty)
    assert list(built.data.index) == [row for row in range(24) if row != 4]
    assert built.parameters["mu"].terms["1|g"].groups == ["1", "2", "10"]
    pd.testing.assert_frame_equal(dirty, before)


@pytest.mark.filterwarnings("error::UserWarning")
def test_unused_columns_drop_nothing_and_stay(table):
    table.attrs["labels"] = {"y": "Height (cm)"}
    built = model("y ~ x", table.assign(km=np.nan, h="?", sigma=np.inf))
    assert built.data.g.tolist() == table.g.tolist()
    assert built.data.attrs["labels"] == {"y": "Height (cm)"}


def test_no_complete_row(table):
    with pytest.raises(ValueError, match="No row is complete: blanks are 24 in 'x'"):
        model(INTERCEPTS, table.assign(x=np.nan))


def test_unused_levels_get_no_coefficient(table):
    table["g"] = pd.Categorical(table.g, [1, 2, 5, 10], ordered=True)
    table["kind"] = pd.Categorical(table.kind, list("zcba"), ordered=True)
    terms = model("y ~ kind + (1 | g)", table).parameters["mu"].terms
    assert terms["1|g"].groups == ["1", "2", "10"]
    assert terms["kind"].levels == ["b", "a"]


def test_ids_of_mixed_types_are_one_group(table):
    built = model(INTERCEPTS, with_cell(table, "g", "1"))
    assert sorted(built.parameters["mu"].terms["1|g"].groups) == ["1", "10", "2"]


def test_labels_that_nearly_match_are_pointed_out(table):
    with pytest.warns(UserWarning, match=r"'B ' in row 5 .* also 'b'"):
        model("y ~ kind", with_cell(table, "kind", "B "))


def test_ids_that_reading_merged_are_refused(tmp_path):
    path = tmp_path / "plots.csv"
    path.write_text("g,y\n1.1,1.5\n1.1,1.50\n1.10,3\n1.10,4\n")
    with pytest.raises(ValueError, match=r"1\.1 and 1\.10 in 'g'.*text=\['g'\]"):
        model("y ~ (1 | g)", read_table(path))
    built = model("y ~ (1 | g)", read_table(path, text=["g"]))
    assert built.parameters["mu"].terms["1|g"].groups == ["1.1", "1.10"]


@pytest.mark.parametrize(
    ("text", "rows", "levels", "what"),
    [
        ("y ~ 1", limits.MAX_ROWS + 1, 2, "rows:"),
        ("y ~ (1 | g)", 30_000, limits.MAX_GROUPS + 1, "groups"),
        ("y ~ (1 | g)", 100_000, 5_000, "rows x groups"),
        ("y ~ C(g)", 5_000, 1_000, "common"),
        ("y ~ C(g):C(h)", 5_000, 30, "common"),
        ("y ~ C(g)", 200_000, 300, "rows x common"),
        ("y ~ bs(g, df=5000)", 200_000, 9000, "common"),
        ("y ~ poly(g, 5000)", 200_000, 9000, "common"),
        ("y ~ (C(h) | g)", 100, 20, "varying"),
    ],
)
def test_size_is_refused_before_bambi_builds(monkeypatch, text, rows, levels, what):
    monkeypatch.setattr(building.bmb, "Model", lambda *args, **options: pytest.fail("built"))
    ids = np.arange(rows) % levels
    with pytest.raises(ValueError, match=f"Too many {what}"):
        model(text, pd.DataFrame({"y": 1.0, "g": ids, "h": ids}))


@pytest.mark.parametrize("mark", [".", "?"])
def test_a_mark_for_a_missing_name_is_no_group(mark):
    table = pd.DataFrame({"g": ["Ann", "!!!", mark] * 3, "y": np.arange(9.0) ** 2})
    with pytest.raises(ValueError, match="would count as a group"):
        model("y ~ 1 + (1 | g)", table)
    assert len(model("y ~ 1 + (1 | g)", table[table["g"] != mark]).data) == 6
