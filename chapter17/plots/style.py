"""One colour and line style a model."""

from collections.abc import Mapping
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


def kind_in(name: object) -> str:
    """The key of `STYLES` that a name contains, in any case, or else nothing."""
    return next((kind for kind in STYLES if kind in str(name).lower()), "")


def assign(kinds: Mapping[str, str]) -> dict[str, Style]:
    """Give each name the style of its kind of model, or a spare one if that is taken."""
    free, spare = dict(STYLES), cycle(SPARE)
    return {name: free.pop(kind) if kind in free else next(spare) for name, kind in kinds.items()}
