"""One colour and line style a model."""

from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple


class Style(NamedTuple):
    """How one model is drawn. Line style and marker repeat what the colour says."""

    color: str
    linestyle: str
    marker: str

    @property
    def line(self) -> dict:
        """Colour and line style, as Matplotlib's keywords."""
        return {"color": self.color, "linestyle": self.linestyle}


# Okabe and Ito's colours, which colour-blind readers can tell apart.
STYLES = {
    "complete pooling": Style("#000000", "-", "s"),
    "no pooling": Style("#0072B2", ":", "^"),
    "varying intercepts": Style("#009E73", "-.", "D"),
    "varying slopes": Style("#D55E00", "--", "o"),
}
# For what is not one of the four models: a group, a quantity, a second fit of the same kind.
SPARE = [
    Style("#AA4499", "-", "v"),
    Style("#332288", "--", "P"),
    Style("#997700", "-.", "X"),
    Style("#882255", ":", "*"),
]
# For ArviZ's trace plots, whose own colours include red beside green.
CHAIN_COLORS = ["#332288", "#88CCEE", "#DDCC77", "#AA4499"]
DATA = "#555B61"
FAINT = "#B4B9BE"


def style_of(name: object, default: Style = SPARE[0]) -> Style:
    """The style of the kind of model that a name mentions, in any case."""
    return next((style for kind, style in STYLES.items() if kind in str(name).lower()), default)


def distinct_styles(names: Iterable[object]) -> list[Style]:
    """The same for several names, with a spare style where a name has none or it is taken."""
    styles: list[Style] = []
    spare = cycle(SPARE)
    for style in map(style_of, names):
        styles.append(next(spare) if style in styles + SPARE else style)
    return styles
