"""Recognise rows of totals and means by their numbers, whatever they are called."""

import numpy as np
import pandas as pd

from chapter17.reading.cells import is_number

# A match counts if luck is less likely than this. docs/files.md has the rate of false alarms.
_LUCK = 1e-5
_LUCK_WITH_ODD_LABEL = 0.1
# Each number that is neither a sum nor a mean makes luck this many times as likely.
_MISMATCH = 4


def summary_rows(cells: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Find the rows that sum up the table or its groups, with their neighbours such as SD or N."""
    values = table.select_dtypes("number").to_numpy(float)
    values = np.where(np.isfinite(values), values, np.nan)
    labels = cells.iloc[:, :3].apply(_labels)
    is_unique = ~labels.apply(pd.Series.duplicated, keep=False)
    subtotals = np.any([_subtotals(labels[name].to_numpy(), values) for name in labels], axis=0)
    rows = np.flatnonzero(~subtotals)
    edges: set[int] = set()
    best = np.inf
    for size in range(1, min(8, len(rows) // 3) + 1):
        for edge, rest in [(rows[-size:], rows[:-size]), (rows[:size], rows[size:])]:
            # Odd labels occur once each, in a column where the other labels repeat.
            is_odd = (is_unique.iloc[edge].all() & (is_unique.iloc[rest].mean() <= 0.1)).any()
            luck = _luck(values[edge], values[rest])
            # A find grows only by odd rows beside it, if it matches as well without them.
            may_grow = not edges or (is_odd and edges < set(edge) and luck < 2 * best)
            if may_grow and luck < (_LUCK_WITH_ODD_LABEL if is_odd else _LUCK):
                edges, best = set(edge), luck
    return cells.iloc[sorted({*np.flatnonzero(subtotals), *edges})]


def _labels(column: pd.Series) -> pd.Series:
    """Give all numbers one label, so that a word or a blank stands out among them."""
    return column.map({cell: "0" if is_number(cell) else str(cell) for cell in column.unique()})


def _subtotals(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Mark the lone labels between runs of one label, if most runs are summed up below."""
    starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1], True])
    lengths = np.diff(starts)
    is_lone = np.repeat(lengths == 1, lengths)
    runs = [slice(*starts[i : i + 2]) for i in np.flatnonzero(lengths[:-1] > 1)[:20]]
    luck = np.array([_luck(values[[run.stop]], values[run]) for run in runs if is_lone[run.stop]])
    matches = luck[luck < 1]
    most_match = len(matches) > max(1, len(runs) / 2) and matches.prod() < _LUCK_WITH_ODD_LABEL
    if not most_match or is_lone.mean() > 0.7:  # Shuffled rows have a few runs by chance.
        return np.zeros_like(is_lone)
    # A group of one row is an observation, with the same numbers as the summary below it.
    differs = (abs(values[:-1] - values[1:]) > 0.501 * _last_digit(values[1:])).any(axis=1)
    return is_lone & np.r_[differs | ~is_lone[1:], True]


def _luck(rows: np.ndarray, block: np.ndarray) -> float:
    """Gauge the chance that an observation comes as near to the block's summaries as a row."""
    varied = np.fmax.reduce(block) > np.fmin.reduce(block)
    rows, block = rows[:, varied], block[:, varied]
    total, mean, sd = np.nansum(block, 0), np.nanmean(block, 0), np.nanstd(block, 0)
    digit = _last_digit(rows)
    matches = np.minimum(abs(rows - total), abs(rows - mean)) <= 0.501 * digit
    chance = np.minimum(1, digit / np.maximum(sd, abs(rows - mean)))
    chance[np.array([(block == row).mean(axis=0) > 0.1 for row in rows])] = 1
    is_count = (rows == np.isfinite(block).sum(axis=0)).all(axis=1)
    of_counts = chance[is_count].prod(axis=1).min(initial=1)
    # The more numbers there are, the less likely an observation is to equal them all together.
    terms = (block > 0).sum(axis=0).clip(1, 4)
    chance *= np.where(rows > np.nanmax(block, axis=0), 0.01 ** (terms - 1), 1)
    chance[~matches] = _MISMATCH
    of_sums = np.exp(np.log(chance).sum(axis=1, where=~np.isnan(rows)).min().clip(max=0))
    return float(min(of_sums, of_counts))


def _last_digit(values: np.ndarray) -> np.ndarray:
    """Give 0.01 for 3.14: the step to which a number may have been rounded."""
    return np.select([values.round(d) == values for d in range(7)], 0.1 ** np.arange(7), 1e-6)
