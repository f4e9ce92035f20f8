"""The exercises' models, as the exact quadrature takes them."""

from dataclasses import replace

from scripts.notebook_runs import NOTEBOOKS
from tests.witnesses.cases import Case

DATA = NOTEBOOKS.parent / "data"
SLEEP = Case(
    "sleepstudy",
    "Reaction",
    ["Days"],
    "Subject",
    "1",
    [300, 10],
    [50, 10],
    0.02,
    {"Subject": ["308", "new"], "Days": [9, 9]},
)
VOICES = Case(
    "voices",
    "pitch",
    ["attitude"],
    "subject",
    "1",
    [200, 0],
    [50, 50],
    0.02,
    {"subject": ["A"], "attitude": ["polite"]},
)
COFFEE = Case(
    "coffee",
    "total_cup_points",
    ["aroma"],
    "farm_name",
    "1",
    [82, 0],
    [5, 10],
    0.4,
    {"farm_name": ["new"], "aroma": [7.5], "aftertaste": [7.5]},
)


def pooled(case):
    return replace(case, group=None, varying=None)


def on_table(case, table, **changes):
    changed = replace(case, **changes)
    changed.table = table
    return changed


def without_priors(case):
    """The helper's defaults for one predictor, which a model without `priors=` gets."""
    y, x = case.table[case.response], case.common_columns(case.table)[:, 1]
    sd = y.std()
    return replace(
        case, prior_mean=[y.mean(), 0], prior_sd=[2.5 * sd, 2.5 * sd / x.std()], sigma_rate=1 / sd
    )
