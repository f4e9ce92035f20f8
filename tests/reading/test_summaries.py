import numpy as np
import pandas as pd
import pytest

from chapter17.reading.datasets import load
from chapter17.reading.summaries import summary_rows

SLEEP = load("sleepstudy").astype({"Subject": str})


def found(table):
    return summary_rows(table.astype(str), table).index.tolist()


def summary(label, statistic, rows=SLEEP):
    return pd.DataFrame([{"Subject": label, **rows[["Days", "Reaction"]].agg(statistic).round(1)}])


def by_subject(**statistics):
    parts = []
    for subject, rows in SLEEP.drop(range(21, 30)).groupby("Subject"):
        parts.append(rows)
        parts += [summary(f"{subject} {name}", how, rows) for name, how in statistics.items()]
    return parts


LAYOUTS = {
    "mean and SD": [SLEEP, summary("Mean", "mean"), summary("SD", "std")],
    "total and N": [SLEEP, summary("Total", "sum"), summary("N", "count")],
    "mean last": [SLEEP, summary("Min", "min"), summary("Max", "max"), summary("平均", "mean")],
    "N alone": [SLEEP, summary("N", "count")],
    "no label": [SLEEP, summary("", "sum")],
    "on top": [summary("Summe", "sum"), SLEEP],
    "subtotals": [*by_subject(Total="sum"), summary("All", "sum")],
    "group means": by_subject(Moyenne="mean"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("parts", LAYOUTS.values(), ids=LAYOUTS)
def test_summaries_are_found_and_no_observation_with_them(parts):
    table = pd.concat(parts, ignore_index=True)
    assert found(table) == table.index[~table.Subject.isin(SLEEP.Subject)].tolist()


def test_label_alone_makes_no_summary():
    assert found(pd.concat([SLEEP, SLEEP[:1].assign(Subject="Total")], ignore_index=True)) == []


def random_table(rng):
    """Small groups and coarse numbers, where a row is most likely to match by luck."""
    group = np.repeat(np.arange(12), rng.integers(1, 6, 12))[: rng.integers(6, 60)]
    n = len(group)
    kinds = [rng.integers(1, 6, n), rng.poisson(2, n), rng.normal(50, 10, n).round(1)]
    columns = {f"x{i}": kinds[i] for i in rng.permutation(3)[: rng.integers(1, 4)]}
    return pd.DataFrame({"g": [f"g{i}" for i in group], **columns})


def test_observations_are_seldom_taken_for_summaries():
    rng = np.random.default_rng(0)
    assert sum(bool(found(random_table(rng))) for _ in range(200)) <= 2
