"""Read back what a figure draws, and make awkward data to draw."""

import numpy as np
import pandas as pd
from matplotlib.text import Text

ODD_LABELS = ["<b>", "$5 & $6", "Beyoncé", r"$\oops$", "_first"]


def parts(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def points(ax, gid):
    (line,) = parts(ax, gid)
    return line.get_xydata()


def paths(ax, gid):
    return [path for collection in parts(ax, gid) for path in collection.get_segments()]


def slope(path):
    return np.polyfit(*path.T, 1)[0]


def texts(figure):
    """Every text as it is set, after drawing. None may be set as math."""
    figure.draw_without_rendering()
    found = []
    for text in figure.findobj(Text):
        for line in text.get_text().split("\n") if text.get_visible() else []:
            shown, is_math = text._preprocess_math(line)
            assert not is_math, line
            found.append(shown.replace("\N{NO-BREAK SPACE}", " "))
    return found


def awkward_table(groups):
    """Unequal groups, some of one row, with odd labels and predictors of each type."""
    rng = np.random.default_rng(groups)
    group = np.repeat(np.arange(groups), np.resize([8, 1, 6, 7, 2, 9], groups))
    labels = np.array([*ODD_LABELS, *(f"site {j}" for j in range(len(ODD_LABELS), groups))])
    table = pd.DataFrame(
        {
            "g": labels[group],
            "x": rng.uniform(1, 9, len(group)),
            "z": rng.normal(size=len(group)),
            "kind": rng.choice(ODD_LABELS[:3], len(group)),
            "dose": rng.choice([1, 2, 4], len(group)),
            "flag": rng.random(len(group)) < 0.5,
        }
    )
    level, per_x, per_z = (np.array([3, 0.5, 1]) * rng.normal(size=(groups, 3)))[group].T
    mean = 40 + level + (1 + per_x) * (table.x - 5) + (2 + per_z) * table.z
    return table.assign(y=mean + 3 * (table.kind == "<b>") + rng.normal(size=len(group)))
