"""What `modelling` uses of the insides of Bambi and of formulae, its formula library.

pyproject.toml caps both for this file's sake, and tests/modelling/test_internals.py says which
assumption an upgrade has broken.
"""

from collections.abc import Iterator
from typing import Any

import bambi as bmb
import numpy as np
import pandas as pd
from formulae.parser import ParseError, Parser
from formulae.resolver import ResolverError
from formulae.scanner import ScanError, Scanner
from formulae.terms import Call
from formulae.terms.call_resolver import (
    CallResolverError,
    LazyCall,
    LazyOperator,
    LazyValue,
    LazyVariable,
)
from formulae.token import Token

# The built-in ones come from terms that the formula's operators cannot combine.
SYNTAX_ERRORS = ScanError, ParseError, ResolverError, CallResolverError, TypeError, AttributeError


def tokens(formula: str) -> list[Token]:
    """The words and signs of a formula. Some faults leave no trace in its terms."""
    return Scanner(formula).scan(add_intercept=False)


def first_unread(formula: str) -> str | None:
    """The token at which the parser gives up, which it does without a word."""
    parser = Parser(Scanner(formula).scan())
    parser.parse()
    return None if parser.at_end() else parser.peek().lexeme


def last_set_priors(model: bmb.Model) -> set[str] | None:
    """The names in the last call of ``set_priors``, which marks all other priors as the user's."""
    return set(model._added_priors["priors"] or {}) if model._added_priors else None


def is_automatic(prior: object) -> bool:
    """Whether Bambi chose this prior."""
    return getattr(prior, "auto_scale", False)


def rows_as_built(model: bmb.Model) -> pd.DataFrame:
    """The formula's columns when the model was built. ``model.data`` may have changed since."""
    return model.parameters["mu"].design.data


def namespace(model: bmb.Model) -> Any:
    """What names in the formula stand for, the user's own variables included."""
    return model.parameters["mu"].design.env.namespace


def mentioned(call: Call) -> Iterator[tuple[str, bool]]:
    """Each name inside a call, and whether it is called. The library lists no functions."""

    def names(node: Any) -> Iterator[tuple[str, bool]]:
        if isinstance(node, LazyVariable):
            yield node.name, False
        if isinstance(node, LazyCall):
            yield node.callee, True
        for argument in [*getattr(node, "args", []), *getattr(node, "kwargs", {}).values()]:
            yield from names(argument)

    return names(call.call)


def spline_width(call: Call) -> int:
    """How many columns a call of ``bs`` or ``poly`` asks for, before they are built; else 1."""
    if call.call.callee not in ("bs", "poly"):
        return 1
    settings = [*call.call.args[1:2], *map(call.call.kwargs.get, ["df", "degree"])]
    return next((s.value for s in settings if isinstance(getattr(s, "value", None), int)), 1)


def freeze_summaries(call: Call, data: pd.DataFrame) -> None:
    """Replace each argument that is one number, such as ``np.mean(x)``, by its fitted value.

    The library remembers the fitted rows only for its own transformations.
    """

    def frozen(node: Any) -> Any:
        value = node.eval(data, call.env)
        if np.isscalar(value):
            return LazyValue(value, str(node))
        if isinstance(node, LazyCall | LazyOperator):
            node.args = [frozen(argument) for argument in node.args]
        if isinstance(node, LazyCall):
            node.kwargs = {name: frozen(argument) for name, argument in node.kwargs.items()}
        return node

    frozen(call.call)
