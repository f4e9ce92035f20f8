"""Random numbers that belong to a row or a group, and not to its place in a table."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

import numpy as np

from chapter17.modelling.rows import Rows


def stream(seed: int, *name: object) -> np.random.Generator:
    """A generator that the same seed and name always give, independent of any other name's."""
    return np.random.default_rng(int.from_bytes(sha256(repr((int(seed), name)).encode()).digest()))


def row_streams(seed: int, rows: Rows, labels: list[list[str]]) -> Iterator[np.random.Generator]:
    """One generator for each row, named by its values. Repeats of a row are further rows."""
    repeats: Counter[tuple] = Counter()
    values = np.column_stack([rows.common, rows.varying, rows.offset]) + 0.0  # -0.0 is 0.0
    groups = [np.array(own)[f.group].tolist() for own, f in zip(labels, rows.factors, strict=True)]
    for numbers, *ids in zip(values, *groups, strict=True):
        name = numbers.tobytes(), *ids
        repeats[name] += 1
        yield stream(seed, *name, repeats[name])
