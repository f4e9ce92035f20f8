"""A prediction depends on its own row and the fit, and on nothing else."""

import bambi as bmb
import numpy as np
import pandas as pd
import pytest

import chapter17 as ch
from chapter17.modelling.design import Design


@pytest.fixture(scope="module")
def table(running):
    rng = np.random.default_rng(0)
    size = pd.Categorical(rng.choice(["S", "M", "L"], len(running)), ["S", "M", "L"], ordered=True)
    return running.assign(size=size, flag=rng.integers(3, 5, len(running)), z=rng.normal(size=185))


@pytest.mark.parametrize(
    "term",
    [
        "I(age - np.mean(age))",
        "I(age - np.min(age))",
        "np.divide(age, np.std(age))",
        "I(age > np.median(age))",
        "np.clip(age, a_min=np.quantile(age, 0.2), a_max=99)",
        "I(center(age) ** 2 - np.mean(center(age) ** 2)):size",
        "binary(flag)",
        "binary(size, 'M')",
        "C(size)",
        "S(size) + poly(age, 2) + bs(z, df=4)",
    ],
)
def test_a_row_alone_is_encoded_as_it_was_in_the_fit(table, term):
    design = Design(ch.model(f"net ~ {term} + ({term.split(' + ')[0]} | runner)", table))
    for row in (0, 1, 7, 100):
        alone = design.encode(table.iloc[[row]])
        np.testing.assert_allclose(alone.common[0], design.rows.common[row], atol=1e-12)
        np.testing.assert_allclose(alone.varying[0], design.rows.varying[row], atol=1e-12)


def test_a_summary_in_a_term_keeps_its_fitted_value_beyond_the_data(running):
    design = Design(bmb.Model("net ~ I(age - np.min(age))", running))
    assert design.encode(pd.DataFrame({"age": [20, 90]})).common[:, 1].tolist() == [-30, 40]


@pytest.mark.parametrize("term", ["np.cumsum(age)", "np.argsort(z)", "np.roll(age, 1)"])
def test_a_term_that_needs_the_other_rows_is_fitted_but_not_predicted(table, term):
    design = Design(ch.model(f"net ~ {term}", table))
    with pytest.raises(ValueError, match=r"depends on the other rows.*center"):
        design.encode(table[:2])


def test_the_users_own_function_is_used(running):
    model = bmb.Model("net ~ older(age, by)", running, extra_namespace={"older": np.add, "by": 3})
    assert Design(model).encode(pd.DataFrame({"age": [60]})).common[0, 1] == 63


def test_a_variable_of_the_users_is_read_once(running):
    origin = np.array(55)
    model = bmb.Model("net ~ I(age - origin)", running)
    design = Design(model)
    origin += 5
    assert design.encode(pd.DataFrame({"age": [60]})).common[0, 1] == 5
    with pytest.raises(ValueError, match=r"\['origin'\] was changed"):
        Design(model)


@pytest.mark.parametrize("build", [ch.model, bmb.Model])
@pytest.mark.parametrize(
    ("formula", "dtype", "scale"),
    [
        ("y ~ I(a ** 2)", "int8", 1),
        ("y ~ a * b", "int8", 1),
        ("y ~ I(a - b)", "uint8", 1),
        ("y ~ a + (0 + a:b | g)", "int8", 1),
        ("I(a * b) ~ y", "int8", 1),
        ("y ~ I(a ** 3)", "int64", 10**6),
    ],
)
def test_integers_give_the_columns_that_floats_give(build, formula, dtype, scale):
    rng = np.random.default_rng(0)
    floats = pd.DataFrame(rng.integers(20, 90, (30, 2)) * float(scale), columns=["a", "b"])
    floats = floats.assign(y=rng.normal(size=30), g=np.arange(30) % 5)
    whole = floats.astype({"a": dtype, "b": dtype})
    ours, expected = Design(build(formula, whole)), Design(build(formula, floats))
    np.testing.assert_array_equal(ours.y, expected.y)
    for rows in (ours.rows, ours.encode(whole)):
        np.testing.assert_array_equal(rows.common, expected.rows.common)
        np.testing.assert_array_equal(rows.varying, expected.rows.varying)


def test_a_rows_draws_are_the_same_beside_any_others(slopes_fit):
    rows = pd.DataFrame({"runner": ["Ada", 1, "Miles", 10, 77.0], "age": [50, 61, 61, 55, 52]})
    together = slopes_fit.predict(rows)
    for k in range(len(rows)):
        alone = slopes_fit.predict(rows.iloc[[k]].replace({77.0: "77"}))
        np.testing.assert_allclose(alone[..., 0], together[..., k], rtol=1e-12)


@pytest.mark.parametrize("formula", ["net ~ offset(z) + (1 | runner)", "net ~ (0 + z | runner)"])
def test_other_rows_and_repeats_of_a_row_have_their_own_noise(table, formula):
    fit = ch.fit(bmb.Model(formula, table), seed=1)
    calls = [pd.DataFrame({"runner": 1, "z": z}) for z in ([0, 0], [1])]
    noise = np.dstack([fit.predict(rows) - fit.expected(rows) for rows in calls]).reshape(-1, 3)
    np.testing.assert_allclose(np.corrcoef(noise.T), np.eye(3), atol=5 / np.sqrt(len(noise)))


def test_later_changes_to_the_table_or_to_idata_change_nothing(running):
    def answers(fit):
        results = fit.loo("group", "runner").elpd_i, fit.predict(), fit.summary()["median"]
        return [np.asarray(result).tolist() for result in (*results, fit.diagnostics())]

    table = running.copy()
    fit, untouched = (ch.fit(bmb.Model("net ~ age", t), seed=1) for t in (table, running))
    table.iloc[:] = table.iloc[::-1].to_numpy()
    table.loc[:, "age"] = 0
    for group in fit.idata.children.values():
        for variable in group.data_vars.values():
            variable.values[...] = 1
    assert answers(fit) == answers(untouched)


def test_a_table_that_changed_since_the_model_was_built_is_refused(running):
    table = running.copy()
    model = bmb.Model("net ~ age", table)
    table["age"] -= 55
    with pytest.raises(ValueError, match="changed after the model was built"):
        ch.fit(model)
