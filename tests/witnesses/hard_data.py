"""Small data sets that the model does not describe."""

import numpy as np
import pandas as pd

KINDS = ["two slopes", "outliers", "imbalance", "tiny ratio", "huge ratio", "bunched effects"]


def hard_table(kind, rng, groups=None):
    """Columns y, x and g. Every kind has some gap between its slopes within and between groups."""
    groups = groups or rng.integers(5, 12)
    sizes = rng.integers(2, 7, groups)
    if kind == "imbalance":
        sizes = np.r_[30, 3, np.ones(groups - 2, int)]
    g = np.repeat(np.arange(groups), sizes)
    within, level, effect = rng.normal(size=len(g)), *rng.normal(size=(2, groups))
    noise = 10 ** rng.uniform(-1.5, 0) * rng.normal(size=len(g))
    reach, spread = 10 ** rng.uniform(0, 1.7), 10 ** rng.uniform(-2, 0)
    if kind == "outliers":
        noise[rng.integers(len(g))] *= 10 ** rng.uniform(1, 2)
        effect[0] *= 30
    if kind == "tiny ratio":
        reach, spread = 0, 0
    if kind == "huge ratio":
        spread = 10 ** rng.uniform(2, 3)
    if kind == "bunched effects":
        effect, within = np.sign(effect), within * (1 + (effect > 0))[g]
    x = reach * level[g] + within
    y = within + rng.normal(0, 0.1) * reach * level[g] + spread * effect[g] + noise
    return pd.DataFrame({"y": y, "x": x, "g": g})


def with_factor(table, name, labels, rng):
    """The table with one more factor, between whose groups x has yet another slope."""
    level, effect = rng.normal(size=(2, labels.max() + 1))[:, labels]
    shift = 10 ** rng.uniform(-0.5, 1.7) * level
    y = table.y + rng.normal(0, 0.3) * shift + 10 ** rng.uniform(-2, 1) * effect
    return table.assign(y=y, x=table.x + shift, **{name: labels})


def hard_design(kind, model, rng):
    """`hard_table`, with an ``a`` that holds g if the model is nested, or an ``h`` across it."""
    table = hard_table(kind, rng)
    if model == "nested":
        return with_factor(table, "a", table.g.to_numpy() // 2, rng)
    if model == "crossed":
        return with_factor(table, "h", rng.permutation(len(table)) % rng.integers(3, 9), rng)
    return table
