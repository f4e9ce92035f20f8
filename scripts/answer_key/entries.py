"""One answer's entry in a key: its value, its tolerance, and its mistakes with their hints."""

from pathlib import Path

import numpy as np
from scipy.stats import norm

from chapter17.course.content import read_toml
from chapter17.course.registry import Number

HINTS = read_toml(Path(__file__).with_name("hints.toml"))
# The exercises ask for 20,000 draws. Count on this many effective ones.
PARAMETER_ESS = 2_500
# Predictions and global slopes are drawn afresh given the variances, so nearly independently.
FRESH_ESS = 12_500
# From exercise 19 on they ask for 8,000 draws, mostly from PyMC, whose chains mix more slowly.
FURTHER_ESS = 1_000
Z80 = norm.ppf(0.9)
OTHER_INTERVALS = {f"interval_{p}": norm.ppf(0.5 + p / 200) / Z80 for p in (89, 90, 95)}


def answer(value, sd=0.0, statistic="mean", ess=PARAMETER_ESS, hint=None, **mistakes):
    rounding = 0.5 * 10 ** (np.floor(np.log10(abs(value))) - 2)  # to three significant digits
    number = Number(
        "", exact=str(value), statistic=statistic, sd=sd, ess={"ours": ess}, rounding=rounding
    )
    return {
        "value": float(f"{value:.6g}"),
        "tolerance": float(f"{number.tolerance:.3g}"),
        "hint": HINTS[hint or ("by_fit" if sd else "by_hand")],
        "mistakes": [
            {"value": float(f"{wrong:.4g}"), "hint": HINTS[name]}
            for name, wrong in mistakes.items()
        ],
    }


def mean(row, **mistakes):
    return answer(row["mean"], row.sd, **mistakes)


def median_sd(row, **mistakes):
    return answer(row.q50, row.sd, "median", variance=row.q50**2, **mistakes)


def own_mean(row, **mistakes):
    """A posterior mean from a model whose priors and layers the student writes out."""
    return mean(row, ess=FURTHER_ESS, hint="by_own_model", **mistakes)


def interval(row, **other_models):
    return {
        name: answer(
            row[end],
            row.sd,
            end,
            FRESH_ESS,
            **{k: row.q50 + (row[end] - row.q50) * ratio for k, ratio in OTHER_INTERVALS.items()},
            **{k: other[end] for k, other in other_models.items()},
            swapped_ends=row[other_end],
            mirrored_interval=-row[other_end],
            # Near zero, a small miss flips the sign too.
            **({"dropped_sign": -row[end]} if abs(row[end]) > row.sd else {}),
        )
        for name, end, other_end in [("lower", "q10", "q90"), ("upper", "q90", "q10")]
    }


def width(row, **mistakes):
    size = row.q90 - row.q10
    return answer(
        size,
        np.sqrt(2) * row.sd,  # two ends
        "q10",
        FRESH_ESS,
        **{name: size * ratio for name, ratio in OTHER_INTERVALS.items()},
        **mistakes,
    )


def elpd_gain(better, worse, by, *confused_with, **mistakes):
    def gain(unit):
        return better.loo[unit].elpd.sum() - worse.loo[unit].elpd.sum()

    # A unit whose weights are wild is refitted, so its error is the smaller of the two.
    errors = [fit.loo[by][["sd_reweighted", "sd_refitted"]].min(axis=1) for fit in (better, worse)]
    spread = np.hypot(*(error.sum() for error in errors))
    mistakes |= {f"left_out_{other}": gain(other) for other in confused_with}
    return answer(gain(by), spread, elpd_sign=-gain(by), **mistakes)
