"""How far each model's ELPD lies behind the best."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from chapter17.plots import canvas
from chapter17.plots.style import DATA, distinct_styles


def elpd(comparisons: pd.DataFrame | Mapping[str, pd.DataFrame]) -> Figure:
    """Plot each model's difference in ELPD from the best, with one and two standard errors.

    The errors are those of the differences. They decide a comparison, and are often far smaller
    than those of the totals.

    Parameters
    ----------
    comparisons : DataFrame or dict of DataFrame
        From ``ch.compare``. Several stand side by side, under their keys. A name that holds a
        key of `STYLES`, in any case, gets that style.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> pooled = ch.fit(ch.model("net ~ age", running), seed=1)
    >>> figure = ch.plots.elpd(ch.compare({"Complete pooling": pooled, "Varying slopes": fit}))
    """
    tables = {"": comparisons} if isinstance(comparisons, pd.DataFrame) else comparisons
    names = list(dict.fromkeys(name for table in tables.values() for name in table.index))
    styles = dict(zip(names, distinct_styles(names), strict=True))
    figure, axes = canvas.side_by_side(list(tables), height=1.2 + 0.4 * len(names), sharex=False)
    for ax, table in zip(axes, tables.values(), strict=True):
        ax.axvline(0, color=DATA, linewidth=0.8)
        for name, gap in (table["elpd"] - table["elpd"].max()).items():
            place, error = names.index(name), table["dse"][name]
            color, _, marker = styles[name]
            for reach, width in [(error, 3), (2 * error, 1)]:
                ax.hlines(place, gap - reach, gap + reach, color, linewidth=width, gid="error")
            ax.plot(gap, place, marker, color=color, markeredgecolor="white", ms=8, gid=name)
    canvas.name_rows(axes[0], names)
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    label = "ELPD minus the best model's, with one and two standard errors"
    return canvas.label_axes(figure, label, "")
