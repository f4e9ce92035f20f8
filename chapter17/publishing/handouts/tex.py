"""Rewrite the TeX that JupyterLab's MathJax knows and Pandoc does not."""

import re
from collections.abc import Iterator

# Pandoc drops colours. This text opens a coloured group instead, for `mathml` to find.
COLOUR = "colour:"
_DEFINITION = re.compile(
    r"""\\(?: (?:re)?newcommand\s* (?:\{\\\w+\}|\\\w+) \s* (?:\[[^\]]*\]\s*)*
            | DeclareMathOperator\*?\s* \{\\\w+\} \s* ) \{""",
    re.VERBOSE,
)
_SWITCH = re.compile(
    r"\\(?:(?P<font>rm|bf|it|sf|tt|cal)(?![a-zA-Z])|color\s*\{(?P<colour>#?\w+)\})"
)
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|[{}&]", re.DOTALL)
_OPENS, _CLOSES = {"{", r"\begin", r"\left"}, {"}", r"\end", r"\right"}


def for_pandoc(formulas: list[str]) -> Iterator[str]:
    """Rewrite a page's formulas in order, so that each stands alone with the macros before it."""
    macros = ""
    for tex in formulas:
        tex = _plain_commands(tex)
        while found := _DEFINITION.search(tex):
            end = _group_end(tex, found.end(), stops=set()) + 1
            macros, tex = macros + tex[found.start() : end], tex[: found.start()] + tex[end:]
        yield macros + tex if tex.strip() else ""


def _plain_commands(tex: str) -> str:
    tex = re.sub(
        r"\\def\s*(\\[a-zA-Z]+)((?:#\d)*)",
        lambda m: rf"\newcommand{{{m[1]}}}[{len(m[2]) // 2}]",
        tex,
    )
    tex = re.sub(r"\\tag\*\s*\{([^{}]*)\}", r"\\qquad\\text{\1}", tex)
    tex = re.sub(r"\\tag\s*\{([^{}]*)\}", r"\\qquad\\text{(\1)}", tex)
    tex = re.sub(r"\\textcolor\s*(\{[^{}]*\})\s*\{", r"{\\color\1", tex)
    while switch := _SWITCH.search(tex):  # each lasts to the end of its group or table cell
        end = _group_end(tex, switch.end(), stops={"&", r"\\"})
        start = rf"\math{switch['font']}{{"
        if switch["colour"]:
            start = rf"{{\text{{{COLOUR}{switch['colour'].replace('#', '=')}}}"
        tex = f"{tex[: switch.start()]}{start}{tex[switch.end() : end]}}}{tex[end:]}"
    return tex


def _group_end(tex: str, start: int, stops: set[str]) -> int:
    depth = 0
    for token in _TOKEN.finditer(tex, start):
        if depth == 0 and token[0] in _CLOSES | stops:
            return token.start()
        depth += (token[0] in _OPENS) - (token[0] in _CLOSES)
    return len(tex)
