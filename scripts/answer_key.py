"""Compute the exercises' answer key without the helper: `python -m scripts.answer_key` stores it.

Posterior answers come from the exact quadrature, and the others from arithmetic.
"""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import norm

from chapter17.course.registry import Number
from chapter17.reading.files import write_atomically
from scripts.notebook_runs import NOTEBOOKS
from tests.witnesses.cases import HERE, Case
from tests.witnesses.exact import posterior

KEY_FILE = NOTEBOOKS / "answers" / "key.json"
# The exercises ask for 20,000 draws. Count on this many effective ones.
PARAMETER_ESS = 2_500
# Predictions and global slopes are drawn afresh given the variances, so nearly independently.
FRESH_ESS = 12_500
Z80 = norm.ppf(0.9)
OTHER_INTERVALS = {f"interval_{p}": norm.ppf(0.5 + p / 200) / Z80 for p in (89, 90, 95)}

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


def answer(value, sd=0.0, statistic="mean", ess=PARAMETER_ESS, **mistakes):
    rounding = 0.5 * 10 ** (np.floor(np.log10(abs(value))) - 2)  # to three significant digits
    number = Number(
        "", exact=str(value), statistic=statistic, sd=sd, ess={"ours": ess}, rounding=rounding
    )
    return {
        "value": float(f"{value:.6g}"),
        "tolerance": float(f"{number.tolerance:.3g}"),
        "mistakes": {name: float(f"{wrong:.4g}") for name, wrong in mistakes.items()},
    }


def mean(row, **mistakes):
    return answer(row["mean"], row.sd, **mistakes)


def median_sd(row, **mistakes):
    return answer(row.q50, row.sd, "median", variance=row.q50**2, **mistakes)


def interval(row, **other_models):
    return {
        name: answer(
            row[end],
            row.sd,
            end,
            FRESH_ESS,
            **{k: row.q50 + (row[end] - row.q50) * ratio for k, ratio in OTHER_INTERVALS.items()},
            **{k: other[end] for k, other in other_models.items()},
        )
        for name, end in [("lower", "q10"), ("upper", "q90")]
    }


def width(row, sigma_y, **mistakes):
    size = row.q90 - row.q10
    return answer(
        size,
        np.sqrt(2) * row.sd,  # two ends
        "q10",
        FRESH_ESS,
        no_noise=2 * Z80 * np.sqrt(row.sd**2 - sigma_y**2),
        **{name: size * ratio for name, ratio in OTHER_INTERVALS.items()},
        **mistakes,
    )


def elpd_gain(better, worse, by, *confused_with):
    def gain(unit):
        return better.loo[unit].elpd.sum() - worse.loo[unit].elpd.sum()

    # A unit whose weights are wild is refitted, so its error is the smaller of the two.
    errors = [fit.loo[by][["sd_reweighted", "sd_refitted"]].min(axis=1) for fit in (better, worse)]
    spread = np.hypot(*(error.sum() for error in errors))
    others = {f"left_out_{other}": gain(other) for other in confused_with}
    return answer(gain(by), spread, elpd_sign=-gain(by), **others)


def pooled(case):
    return replace(case, group=None, varying=None)


def voices_answers():
    together, apart = (posterior(case).summary.loc["beta_1"] for case in (pooled(VOICES), VOICES))
    return {1: interval(together, grouped=apart), 4: interval(apart, pooled=together)}


def pencil_answers():
    prior_sd = np.hypot(50, 4.5 * 10)
    v0, v1, cov = 625, 36, 30
    day_9 = v0 + 2 * 9 * cov + 81 * v1
    return {
        3: {
            "prior_mean": answer(300 - 4.5 * 10, prior_sd, centred_prior=300),
            "prior_sd": answer(
                prior_sd,
                prior_sd / np.sqrt(2),
                centred_prior=50,
                added_sds=95,
                variance=prior_sd**2,
            ),
        },
        7: {
            "rho": answer(
                cov / np.sqrt(v0 * v1), covariance=cov, rho_from_variances=cov / (v0 * v1)
            ),
            "pi_0": answer(
                v0 / (v0 + v1),
                share_of_sds=25 / 31,
                other_share=v1 / (v0 + v1),
                percent=100 * v0 / (v0 + v1),
            ),
            "spread": answer(
                np.sqrt(day_9),
                variance=day_9,
                no_covariance=np.sqrt(v0 + 81 * v1),
                one_covariance=np.sqrt(day_9 - 9 * cov),
                added_sds=25 + 9 * 6,
            ),
        },
        8: {
            "rho_weeks": answer(cov / np.sqrt(v0 * v1), rho_has_no_unit=7 * cov / np.sqrt(v0 * v1)),
            "pi_0_weeks": answer(
                v0 / (v0 + 49 * v1),
                slope_unit=v0 / (v0 + v1),
                slope_grows=v0 / (v0 + v1 / 49),
                variance_scales_squared=v0 / (v0 + 7 * v1),
            ),
        },
        10: {
            "parameters": answer(
                2 * 18 + 2 + 1 + 3,
                one_per_subject=18 + 6,
                symmetric_matrix=43,
                no_rho=41,
                subjects_too=6,
            ),
            "effective_draws": answer((2 / 0.02) ** 2, root_of_draws=2 / 0.02),
        },
    }


def sleep_answers():
    intercepts, slopes = posterior(SLEEP), posterior(replace(SLEEP, varying="Days"))
    one, two = intercepts.summary.loc, slopes.summary.loc
    own = SLEEP.table.groupby("Subject").apply(
        lambda rows: np.polyfit(rows.Days, rows.Reaction, 1)[0]
    )
    sigma_0, sigma_y, share = one["sigma_0"].q50, one["sigma_y"].q50, one["between", "mean"]
    slope, overall = two["coefficient_1[335]"], two["beta_1"]
    journey = overall["mean"] - own["335"]
    moved = (slope["mean"] - own["335"]) / journey
    known, new = two["prediction_0"], two["prediction_1"]
    noise = np.hypot(*two["sigma_y", ["mean", "sd"]])
    return {
        2: {
            "own_slope": answer(own["335"], global_value=own.mean()),
            "slope_sd": answer(own.std(), variance=own.var(), divisor=own.std(ddof=0)),
        },
        5: {
            "between": median_sd(one["sigma_0"], swapped_sds=sigma_y),
            "within": median_sd(one["sigma_y"], swapped_sds=sigma_0),
            "share": mean(
                one["between"],
                share_of_sds=sigma_0 / (sigma_0 + sigma_y),
                other_share=1 - share,
                percent=100 * share,
            ),
        },
        6: {
            "baseline": mean(
                one["coefficient_0[309]"],
                deviation=one["b_0[309]", "mean"],
                global_value=one["beta_0", "mean"],
            )
        },
        9: {
            "sigma_1": median_sd(two["sigma_1"], intercept_sd=two["sigma_0"].q50),
            "rho": mean(two["rho"]),
        },
        11: {
            "slope": mean(
                slope,
                deviation=two["b_1[335]", "mean"],
                unshrunk=own["335"],
                global_value=overall["mean"],
            ),
            "moved": answer(
                moved,
                (slope.sd + moved * overall.sd) / journey,
                distance_left=1 - moved,
                percent=100 * moved,
            ),
        },
        12: {
            "known_width": width(known, noise, known_as_new=new.q90 - new.q10),
            "new_width": width(
                new,
                noise,
                new_as_known=known.q90 - known.q10,
            ),
        },
        13: {
            "gain_by_row": elpd_gain(slopes, intercepts, "row", "group"),
            "gain_by_group": elpd_gain(slopes, intercepts, "group", "row"),
        },
    }


def coffee_answers():
    named = COFFEE.table
    lumped = replace(COFFEE)
    lumped.table = pd.read_csv(HERE.parents[1] / "data" / "coffee.csv").fillna(
        {"farm_name": "unknown"}
    )
    rating, blank = lumped.table.total_cup_points, lumped.table.farm_name == "unknown"
    gap = rating[blank].mean() - rating[~blank].mean()
    aroma = posterior(COFFEE)
    both = posterior(
        replace(COFFEE, common=["aroma", "aftertaste"], prior_mean=[82, 0, 0], prior_sd=[5, 10, 10])
    )
    slope = aroma.summary.loc["beta_1"]
    # The density of leaving out the huge made-up farm underflows, and no answer uses it.
    with np.errstate(divide="ignore", invalid="ignore"):
        lumped_slope = posterior(lumped).summary.loc["beta_1"]
    return {
        14: {
            "rows_used": answer(len(named), all_rows=len(rating), blank_rows=blank.sum()),
            "gap": answer(gap, gap_sign=-gap, gap_to_all=rating[blank].mean() - rating.mean()),
        },
        15: {
            "named_slope": mean(
                slope,
                lumped=lumped_slope["mean"],
                pooled=np.polyfit(named.aroma, named.total_cup_points, 1)[0],
            ),
            "lumped_slope": mean(lumped_slope, named_only=slope["mean"]),
        },
        16: {
            "aroma_slope": mean(
                both.summary.loc["beta_1"],
                unadjusted=slope["mean"],
                other_slope=both.summary.loc["beta_2", "mean"],
            ),
            "gain": elpd_gain(both, aroma, "group"),
        },
    }


def compute():
    answers = voices_answers() | pencil_answers() | sleep_answers() | coffee_answers()
    return {str(number): answers[number] for number in sorted(answers)}


if __name__ == "__main__":
    write_atomically(KEY_FILE, json.dumps(compute(), indent=1) + "\n")
