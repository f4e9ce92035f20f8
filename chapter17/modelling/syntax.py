"""Parse a formula to its end, and refuse one that would not mean what it says."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from formulae import model_description
from formulae.terms import Call, Model, Variable

from chapter17.modelling import internals

_QUOTED = re.compile(r"`[^`]*`|'[^']*'|\"[^\"]*\"")
_PLAIN_NAME = re.compile(r"[^\W\d_][\w.]*")
_HINTS = {
    "^": "Write a power as I(x ** 2).",
    "||": "For independent effects write (1 | g) + (0 + x | g).",
}
_EXAMPLE = "A formula looks like y ~ x + (x | g), with the group term in brackets."


@dataclass(frozen=True)
class Bracket:
    """A group term as it was typed, such as ``(x | school/pupil)``, and where it stands."""

    start: int
    stop: int
    effects: str
    factors: str

    @property
    def terms(self) -> list:
        """One term for each pair of an effect and a factor."""
        return model_description(f"({self.effects} | {self.factors})").group_terms


def parse(formula: str, columns: Iterable[Hashable]) -> Model:
    """List the terms of a formula, all of it, for a table with these columns."""
    bare = _QUOTED.sub("\n", formula)
    _require_backticks(bare, columns)
    try:
        # The scanner would look for the second backtick for ever.
        if "`" in bare:
            raise SyntaxError("a backtick is not closed")
        if (unread := internals.first_unread(formula)) is not None:
            raise SyntaxError(f"it stops making sense at {unread!r}")
        _refuse_ignored_operators(formula)
        parsed = model_description(formula)
        if parsed.response is None:
            raise SyntaxError("it needs a response, then ~")
        if numbers := [name for name in parsed.var_names if not isinstance(name, str)]:
            raise SyntaxError(f"{numbers[0]} is a number; a column of that name needs backticks")
    except (SyntaxError, *internals.SYNTAX_ERRORS) as error:
        hint = next((hint for sign, hint in _HINTS.items() if sign in bare), _EXAMPLE)
        cause = str(error).rstrip(".").replace("Don't know how to parse ''", "it ends too soon")
        raise ValueError(f"Cannot read the formula {formula!r}: {cause}. {hint}") from None
    return parsed


def brackets(formula: str) -> list[Bracket]:
    """Find the group terms in the text of a formula that `parse` accepts.

    The library gives ``(1 | g) + (0 + x | g)`` the same terms as ``(x | g)``, so only the text can
    tell which effects are correlated.
    """
    found, opened, bars, position = [], [], {}, 0
    for token in internals.tokens(formula):
        place = formula.index(token.lexeme, position)
        position = place + len(token.lexeme)
        if token.kind == "LEFT_PAREN":
            opened.append(place)
        elif token.kind == "PIPE":
            bars[opened[-1]] = place
        elif token.kind == "RIGHT_PAREN" and (start := opened.pop()) in bars:
            effects, factors = formula[start + 1 : bars[start]], formula[bars[start] + 1 : place]
            found.append(Bracket(start, position, effects.strip(), factors.strip()))
    return found


def without_group_terms(formula: str) -> str:
    """The formula of complete pooling, with the other terms as they were typed."""
    for bracket in reversed(brackets(formula)):
        before, after = formula[: bracket.start].rstrip(), formula[bracket.stop :]
        formula = (before[:-1].rstrip() if before.endswith("+") else f"{before} 1") + after
    return formula


def components(terms: Iterable) -> Iterator[Variable | Call]:
    """The columns and calls that terms are products of."""
    for term in terms:
        yield from getattr(term, "components", [])


def mentioned(parsed: Model) -> set[tuple[str, bool]]:
    """Each name inside the formula's calls, and whether it is called."""
    sides = [side for term in parsed.group_terms for side in (term.expr, term.factor)]
    parts = components([parsed.response.term, *parsed.common_terms, *sides])
    return {name for part in parts if isinstance(part, Call) for name in internals.mentioned(part)}


def is_declared_category(component: Variable | Call) -> bool:
    """Whether this is a call such as ``C(x)``, which makes categories of any column."""
    return isinstance(component, Call) and component.name.startswith(("C(", "S(", "T("))


def quoted(name: object) -> str:
    """A column's name as it must stand in a formula."""
    return str(name) if _PLAIN_NAME.fullmatch(str(name)) else f"`{name}`"


def crossed_columns(name: str, columns: Iterable[Hashable]) -> list[str]:
    """The columns that a column such as ``school:pupil`` combines, or else that column alone."""
    parts = name.split(":")
    return parts if set(parts) <= set(columns) else [name]


def _require_backticks(bare: str, columns: Iterable[Hashable]) -> None:
    """Refuse a name such as km/h in the open, where it would be read as km nested in h."""
    for name in sorted(map(str, columns), key=len, reverse=True):
        is_awkward = any(map(str.isalpha, name)) and quoted(name) != name
        if not is_awkward or crossed_columns(name, columns) != [name]:
            continue
        if re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", bare):
            raise ValueError(
                f"In a formula, the column name {name!r} must stand between backticks: `{name}`. "
                "Without them it is not read as one name."
            )


def _refuse_ignored_operators(formula: str) -> None:
    """Refuse x ** 2 and x[level] among the terms: the library reads both as plain x."""
    in_call: list[bool] = []
    for before, token in pairwise(internals.tokens(f" + {formula}")):
        after_name = before.kind in ("IDENTIFIER", "BQNAME")
        if token.kind in ("LEFT_PAREN", "LEFT_BRACE"):
            in_call.append(after_name or token.kind == "LEFT_BRACE")
        elif token.kind in ("RIGHT_PAREN", "RIGHT_BRACE"):
            in_call.pop()
        elif token.kind == "STAR_STAR" and after_name and not any(in_call):
            name = before.lexeme
            raise SyntaxError(f"{name} ** 2 would be plain {name}; a square is I({name} ** 2)")
        elif token.kind == "LEFT_BRACKET":
            raise SyntaxError(f"square brackets after {before.lexeme} have no use in this model")
