"""Find numbers in a notebook's prose that nothing keeps true."""

import ast
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from chapter17.course import checks

_NUMBER = re.compile(
    r"(?P<minus>(?<![\w)}\]])[-\N{MINUS SIGN}])?"
    r"(?<![^\W_])(?<!\d\.)(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d*\.?\d+)"
    r"(?P<percent> ?\\?%)?",
    re.ASCII,
)
_GIVEN = re.compile(r"<!--\s*given:(.*?)-->", re.DOTALL)
_LABEL = r"\d+(?:\.\d+)*[a-z]?"
# Digits that name or place something, and measure nothing.
_NOT_QUANTITIES = re.compile(
    rf"""(?:figure|notebook|chapter|section|exercise|layer|step|table|part)s?
            \s+{_LABEL}(?:(?:,|\s+and|\s+to)\s+{_LABEL})*
        | \]\([^)\s]*\) | https?://\S+ | </?[a-z][^<>$]*> | &\#\d+; | \\[a-z]+(?=\d)
        | ^[ \t#>*]*\d+[.)]\s
        | (?<=[\w}})])[_^](?:\d|\{{[^{{}}]*\}})
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def problems(notebook: Mapping[str, Any]) -> list[str]:
    """List the typed numbers that are neither checked nor given in an executed notebook.

    Prose is every Markdown cell, and the fixed text inside calls of `say`. A number there must be

    - the expected value in one of the notebook's check panels, to two significant digits or more;
    - a constant in its code, such as a prior's mean or a runner's id;
    - listed in a comment ``<!-- given: 1999 2007 -->``, for facts that no fit can change; or
    - 0 or 1.

    Any of these may be written as a percentage.
    """
    prose: list[tuple[int, str]] = []
    given = {Decimal(0), Decimal(1)}
    for place, cell in enumerate(notebook["cells"], start=1):
        if cell["cell_type"] == "markdown":
            prose.append((place, _GIVEN.sub("", cell["source"])))
            given.update(*map(_values, _GIVEN.findall(cell["source"])))
        elif cell["cell_type"] == "code":
            for text, is_prose in _constants(_parse(cell["source"])):
                if is_prose:
                    prose.append((place, text))
                else:
                    given.update(_values(text))
    checked = {value for row in checks.shown_in(notebook) for value in _values(row.expected)}
    return [
        f"cell {place} says {match[0]}, which is neither checked nor given in this notebook. "
        "Compute it with say(), or check it (docs/checked-numbers.md)."
        for place, text in prose
        for match in _NUMBER.finditer(_NOT_QUANTITIES.sub(" ", text))
        if not _is_backed(match, given, checked)
    ]


def _parse(source: str) -> ast.AST:
    try:
        return ast.parse(TransformerManager().transform_cell(source))
    except SyntaxError:  # running the cell reports that
        return ast.parse("")


def _constants(node: ast.AST, in_say: bool = False) -> Iterator[tuple[str, bool]]:
    """Each constant as text, and whether it is a part of what `say` shows."""
    if isinstance(node, ast.Constant):
        is_text = isinstance(node.value, str)
        yield (
            f"{node.value:f}" if isinstance(node.value, float) else str(node.value),
            in_say and is_text,
        )
    elif isinstance(node, ast.FormattedValue):
        yield from _constants(node.value)
    else:
        in_say |= isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == "say"
        for child in ast.iter_child_nodes(node):
            yield from _constants(child, in_say)


def _value(match: re.Match[str]) -> Decimal:
    return Decimal(("-" if match["minus"] else "") + match["digits"].replace(",", ""))


def _values(text: str) -> set[Decimal]:
    return set(map(_value, _NUMBER.finditer(text)))


def _is_backed(match: re.Match[str], given: set[Decimal], checked: set[Decimal]) -> bool:
    typed = _value(match)
    readings = [typed, typed.scaleb(-2)] if match["percent"] else [typed]
    # In code a minus is an operator, so constants have no sign.
    if any(reading in given or -reading in given for reading in readings):
        return True
    if len(typed.as_tuple().digits) < 2:
        return readings[-1] in checked
    half_digit = Decimal("0.5").scaleb(int(readings[-1].as_tuple().exponent))
    return any(abs(readings[-1] - value) <= half_digit for value in checked)
