"""Each test holds one assumption of modelling/internals.py. They fail on an upgrade of Bambi."""

import bambi as bmb
import numpy as np
import pandas as pd
import pytest
from formulae import design_matrices, model_description

from chapter17.modelling import internals

PRIOR = bmb.Prior("Normal", mu=0, sigma=1)


@pytest.fixture
def table():
    return pd.DataFrame({"y": [1.0, 4, 2, np.nan], "x": [1.0, 2, 6, 7], "unused": np.nan})


def call(text):
    return model_description(f"y ~ 0 + {text}").common_terms[0].components[0]


def test_the_scanner_gives_each_token_as_it_was_typed():
    tokens = [(token.kind, token.lexeme) for token in internals.tokens("y ~ (`a b` | g)")]
    assert tokens[2:5] == [("LEFT_PAREN", "("), ("BQNAME", "`a b`"), ("PIPE", "|")]


def test_the_parser_says_where_it_stopped():
    assert internals.first_unread("y ~ x z") == "z"
    assert internals.first_unread("y ~ x + z") is None


def test_bambi_marks_its_automatic_priors_until_set_priors(table):
    model = bmb.Model("y ~ x", table, priors={"x": PRIOR}, dropna=True)
    terms = model.parameters["mu"].terms
    assert [internals.is_automatic(term.prior) for term in terms.values()] == [True, False]
    assert internals.is_automatic(model.parameters["sigma"].prior)
    assert internals.last_set_priors(model) is None
    model.set_priors({"x": PRIOR})
    assert internals.last_set_priors(model) == {"x"}
    assert not internals.is_automatic(terms["Intercept"].prior), (
        "set_priors need not be refused now"
    )


def test_bambi_keeps_the_rows_and_names_that_it_built_the_model_from(table):
    model = bmb.Model("y ~ twice(x)", table, dropna=True, extra_namespace={"twice": np.square})
    table["x"] = 0
    assert internals.rows_as_built(model).to_dict("list") == {"y": [1, 4, 2], "x": [1, 2, 6]}
    assert internals.namespace(model)["twice"] is np.square


def test_a_call_is_a_tree_whose_every_name_we_reach():
    found = set(internals.mentioned(call("f(-a + np.g(b, key=h(c)) ** 2, 'text')")))
    assert found == {
        (name, name in ("f", "np.g", "h")) for name in ["f", "a", "np.g", "b", "h", "c"]
    }
    widths = [
        internals.spline_width(call(text)) for text in ("bs(x, df=7)", "poly(x, 3)", "f(x, 9)")
    ]
    assert widths == [7, 3, 1]


def test_an_argument_in_that_tree_can_be_replaced(table):
    term = design_matrices("x ~ 0 + I(x - np.mean(x))", table).common.terms["I(x - np.mean(x))"]
    internals.freeze_summaries(term.components[0], table)
    assert term.eval_new_data(table[:1]) == [-3]
