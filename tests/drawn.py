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


def trial_table():
    """24 patients. Each has one arm, dose and weight; those on the drug gain."""
    rng = np.random.default_rng(0)
    patient, day = np.repeat(np.arange(24), 8), np.tile(np.arange(8), 24)
    on_drug = patient % 3 > 0
    table = pd.DataFrame(
        {
            "patient": patient,
            "day": day,
            "arm": np.where(on_drug, "drug", "placebo"),
            "dose": 10 * (patient % 3),
            "weight": rng.normal(70, 10, 24).round(1)[patient],
            "bed": patient // 3,
        }
    )
    level, gain = (np.array([1, 0.15]) * rng.normal(size=(24, 2)))[patient].T
    mean = 20 + level + 6 * on_drug + (gain + np.where(on_drug, 1, -0.5)) * day
    table = table.assign(y=mean + rng.normal(0, 0.3, len(day)))
    extra_visit = table[(patient == 0) & (day == 7)].assign(day=8, y=lambda rows: rows.y - 0.5)
    return pd.concat([table, extra_visit], ignore_index=True)  # so the largest group has no drug


def school_table():
    """Each of 4 districts has 3 schools of 3 pupils, numbered from 0. Most answer all 5 items."""
    rng = np.random.default_rng(0)
    school, pupil, item = np.indices((12, 3, 5)).reshape(3, -1)
    groups = [school // 3, school, 3 * school + pupil, item]
    x = rng.uniform(1, 9, len(item))
    level = sum(2 * rng.normal(size=36)[group] for group in groups)
    y = level + rng.normal(1, 0.5, 12)[school] * x + rng.normal(size=len(x))
    ids = {"district": school // 3, "school": school, "pupil": pupil}
    table = pd.DataFrame(ids | {"item": np.array([*"abcde"])[item], "x": x, "y": y})
    return table[rng.random(len(x)) < 0.9].reset_index(drop=True)
