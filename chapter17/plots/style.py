"""One colour and line style a model, and the frame that every figure shares."""

from typing import NamedTuple


class Style(NamedTuple):
    """How one model is drawn. Line style and marker repeat what the colour says."""

    color: str
    linestyle: str
    marker: str


# Okabe and Ito's colours, which colour-blind readers can tell apart.
STYLES = {
    "complete pooling": Style("#000000", "-", "s"),
    "no pooling": Style("#0072B2", ":", "^"),
    "varying intercepts": Style("#009E73", "-.", "D"),
    "varying slopes": Style("#D55E00", "--", "o"),
}
