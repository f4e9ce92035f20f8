"""The frame that every figure shares. Nothing here changes Matplotlib's global settings."""

import math
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from chapter17.plots.style import DATA, FAINT

# Shown 700 pixels wide, 10-point text is 14 pixels high.
WIDTH, DPI = 7.0, 140
CHARACTERS = 95  # across a figure, in the size of tick labels
# Lifts a line off the lines behind it.
HALO: list = [withStroke(linewidth=5, foreground="white")]


def text(label: object, limit: int = 70) -> str:
    """A label that fits, and that Matplotlib will not read as math."""
    plain = str(label)
    if len(plain) > limit:  # ids often differ only at the end
        plain = f"{plain[: limit - limit // 3 - 1]}…{plain[-(limit // 3) :]}"
    return plain.replace("$", r"\$")


def wrapped(label: str, width: int) -> str:
    """The same, broken over lines."""
    lines = [line for part in label.split("\n") for line in textwrap.wrap(part, width, max_lines=4)]
    return "\n".join(text(line, width) for line in lines)


def axes(height: float = 3.8) -> Axes:
    """Make empty axes of the course's size and look, for a plot of your own.

    Parameters
    ----------
    height : float
        In inches. The width is 7.

    Returns
    -------
    matplotlib.axes.Axes
        End the cell with its ``figure`` to show it.

    Examples
    --------
    >>> ax = ch.plots.axes()
    >>> counts, edges, bars = ax.hist(running["net"])
    """
    return side_by_side(height=height)[1][0]


def side_by_side(
    titles: Sequence[object] = ("",), height: float = 3.8, sharex: bool = True
) -> tuple[Figure, list[Axes]]:
    """A few panels with one vertical scale, in rows of up to three. A lone one has no title."""
    count = len(titles)
    columns = _columns(count)
    rows = math.ceil(count / columns)
    figure = blank(height if rows == 1 else max(height, 2.2) * 0.65 * rows + 0.3)
    axes = list(figure.subplots(rows, columns, sharex=sharex, sharey=True, squeeze=False).flat)
    for place, ax in enumerate(axes):
        tidy(ax)
        if place >= count:
            ax.remove()
            axes[place - columns].tick_params(labelbottom=True)
        elif count > 1:
            title(ax, titles[place], CHARACTERS // columns - 1)
    return figure, axes[:count]


def small_multiples(
    count: int, key: Collection[str], below: Callable[[int], float]
) -> tuple[Figure, list[Axes]]:
    """Many panels with fixed margins: automatic layout would take longer than drawing them.

    ``below`` says how many more inches the labels need under panels of a given `room`.
    """
    columns = _columns(count) if count <= 9 else 6
    rows = math.ceil(count / columns)
    cell = 2.9 if count <= 2 else 2.1 if count <= 9 else 1.15
    top = 0.4 + 0.25 * math.ceil(len(key) / _key_columns(key)) if key else 0.3
    bottom = 0.6 + below(int(0.8 * CHARACTERS / columns))
    height = top + cell * rows - 0.3 + bottom
    figure = blank(height, layout="none")
    margins = {"left": 0.115, "right": 0.99, "top": 1 - top / height, "bottom": bottom / height}
    grid = figure.add_gridspec(rows, columns, wspace=0.1, hspace=0.3 / (cell - 0.3), **margins)
    axes = [figure.add_subplot(grid[place]) for place in range(count)]
    for place, ax in enumerate(axes):
        tidy(ax)
        ax.locator_params(nbins=3 if count > 9 else 5)
        ax.yaxis.get_offset_text().set(ha="right", fontsize=8)  # clear of the title
        if place % columns:
            ax.set_yticks([])
        ax.xaxis.set_visible(place + columns >= count)
    return figure, axes


def blank(height: float, layout: str = "constrained") -> Figure:
    """An empty figure of the course's width."""
    figure = plt.figure(figsize=(WIDTH, height), dpi=DPI, layout=layout, facecolor="white")
    # Or a notebook would show it twice: as the cell's value, and as a figure left open.
    plt.close(figure)
    return figure


def tidy(ax: Axes) -> None:
    """Keep two quiet spines."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(color=FAINT, labelsize=9)


def room(ax: Axes) -> int:
    """About how many characters fit across a panel."""
    return round(ax.get_position().width * CHARACTERS)


def thin_ticks(ax: Axes, integer: bool) -> None:
    """Keep the horizontal ticks whose labels run into neither each other nor the next panel."""
    left, right = ax.get_xlim()
    character = 1.1 * (right - left) / room(ax)  # digits are wider than most letters
    finer = MaxNLocator(8, steps=[1, 2, 5, 10], integer=integer).tick_values(left, right)
    for offered in (ax.get_xticks(), finer):
        ticks = np.array([tick for tick in offered if left <= tick <= right])
        labels = ax.xaxis.get_major_formatter().format_ticks(list(ticks))
        width = max(map(len, labels), default=0) * character
        step = math.ceil((width + character / 2) / (offered[1] - offered[0]))
        kept = ticks[ticks + width / 2 <= right + character / 2][::step]
        if len(kept) > 1:  # one tick gives no scale
            break
    ax.set_xticks(kept)


def title(ax: Axes, label: object, limit: int = 30, size: int = 10) -> None:
    """Name a panel. A fixed position spares Matplotlib a search for one."""
    if str(label).isupper():  # capitals are wider
        limit = int(0.85 * limit)
    ax.set_title(text(label, limit), fontsize=size, y=1, pad=4)


def label_axes(figure: Figure, x: str, y: str) -> Figure:
    """Finish a figure: label one panel's axes, or once for all the panels."""
    x, y = wrapped(x, 72), wrapped(y, int(11 * figure.get_figheight()))
    if len(figure.axes) == 1:
        figure.axes[0].set(xlabel=x, ylabel=y)
    else:
        figure.supxlabel(x, fontsize=10)
        figure.supylabel(y, fontsize=10)
    return figure


def key(figure: Figure, entries: Mapping[str, dict]) -> None:
    """Put a legend above the panels, where it hides no data. Each label has a line's look."""
    if entries:
        figure.legend(
            [Line2D([], [], **look) for look in entries.values()],
            [text(label, 80 // min(len(entries), 2)) for label in entries],
            loc="outside upper center",
            ncols=_key_columns(entries),
            frameon=False,
            fontsize=9,
            handlelength=2.8,
            columnspacing=1.2,
        )


def dots(
    ax: Axes, x: np.ndarray, y: np.ndarray, color: str = DATA, zorder: int = 2, large: bool = False
) -> None:
    """Draw rows of data, smaller and fainter the more there are."""
    size, alpha = (3.6, 0.85) if len(x) <= 400 else (2, max(0.1, min(0.6, 1500 / len(x))))
    if large:
        size += 2
    ax.plot(x, y, "o", color=color, ms=size, alpha=alpha, mew=0, zorder=zorder, gid="data")


def name_rows(ax: Axes, labels: Sequence[object], wrap: bool = True) -> None:
    """Label positions 0, 1, ... on the vertical axis, from the top."""
    shorten = wrapped if wrap else text
    ax.set_yticks(range(len(labels)), [shorten(str(label), 34) for label in labels])
    ax.tick_params(axis="y", length=0)
    ax.yaxis.set_inverted(True)


def padded(values: np.ndarray, share: float = 0.06) -> tuple[float, float]:
    """Axis limits a little beyond the values."""
    margin = share * np.ptp(values) or 0.5
    return values.min() - margin, values.max() + margin


def note(remarks: Sequence[str]) -> str:
    """A line in brackets to go under an axis label, or nothing."""
    return f"\n({'; '.join(remarks)})" if remarks else ""


def interval_note(prob: float) -> str:
    """Say what a dot and a bar mean."""
    return f"(median and {100 * prob:g}% interval)"


def settings(values: Mapping[str, object]) -> str:
    """Such as "age = 55, genre = pop"."""
    equals = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
    return ", ".join(f"{name}{equals}{_short(value)}" for name, value in values.items())


def _columns(count: int) -> int:
    return 2 if count == 4 else min(count, 3)


def _key_columns(labels: Collection[str]) -> int:
    longest_three = sorted(map(len, labels))[-3:]
    return 2 if sum(longest_three) > 72 else _columns(len(labels))


def _short(value: object) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    return f"{value:.0f}" if abs(float(value)) >= 1000 else f"{value:.4g}"
