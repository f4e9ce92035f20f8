"""The answers to exercises 1 to 16."""

from dataclasses import replace

import numpy as np
import pandas as pd

from scripts.answer_key.cases import COFFEE, DATA, SLEEP, VOICES, on_table, pooled, without_priors
from scripts.answer_key.entries import Z80, answer, elpd_gain, interval, mean, median_sd, width
from tests.witnesses.exact import Conditional, Grid, posterior


def voices_answers():
    together, apart = (posterior(case).summary.loc["beta_1"] for case in (pooled(VOICES), VOICES))
    return {1: interval(together, grouped=apart), 4: interval(apart, pooled=together)}


def pencil_answers():
    prior_sd = np.hypot(50, 4.5 * 10)
    default = without_priors(SLEEP).prior_sd
    v0, v1, cov = 625, 36, 30
    day_9 = v0 + 2 * 9 * cov + 81 * v1
    return {
        3: {
            "prior_mean": answer(300 - 4.5 * 10, prior_sd, centred_or_default=300),
            "prior_sd": answer(
                prior_sd,
                prior_sd / np.sqrt(2),
                centred_prior=50,
                added_sds=95,
                no_priors=np.hypot(default[0], 4.5 * default[1]),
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
    known_size, new_size = known.q90 - known.q10, new.q90 - new.q10
    noise = np.hypot(*two["sigma_y", ["mean", "sd"]])
    return {
        2: {
            "own_slope": answer(own["335"], global_value=own.mean()),
            "slope_sd": answer(own.std(), variance=own.var(), divisor=own.std(ddof=0)),
        },
        5: {
            "between": median_sd(
                one["sigma_0"], swapped_sds=sigma_y, mean_for_median=one["sigma_0", "mean"]
            ),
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
            # For this subject, the line alone happens to give half the width too.
            "known_width": width(known, half_or_no_noise=known_size / 2, known_as_new=new_size),
            "new_width": width(
                new,
                half_width=new_size / 2,
                no_noise=2 * Z80 * np.sqrt(new.sd**2 - noise**2),
                new_as_known=known_size,
            ),
        },
        13: {
            "gain_by_row": elpd_gain(slopes, intercepts, "row", "group"),
            "gain_by_group": elpd_gain(slopes, intercepts, "group", "row"),
        },
    }


def elpd_of_lone_rows(case):
    """Leave out each group, and score each of its rows as the only one of a new group."""
    model = Conditional(case)
    grid = Grid(model, step=0.16, correlations=1)
    given, inflation = model.given(grid.relative), 1 + grid.relative

    def log_mass(*totals):
        return np.log(np.sum(grid.weight * np.exp(model.evidence(*totals)[0] - given.evidence)))

    elpd = 0
    for label, rows in model.rows.items():
        own = given.products[label], given.log_determinant[label], len(rows)
        products, log_determinant, count = (a - b for a, b in zip(given.totals, own, strict=True))
        for row in model.columns[rows]:
            with_row = products + np.outer(row, row) / inflation
            elpd += log_mass(with_row, log_determinant + np.log(inflation[:, 0, 0]), count + 1)
        elpd -= len(rows) * log_mass(products, log_determinant, count)
    return elpd


def coffee_answers():
    named = COFFEE.table
    lumped = on_table(COFFEE, pd.read_csv(DATA / "coffee.csv").fillna({"farm_name": "unknown"}))
    rating, blank = lumped.table.total_cup_points, lumped.table.farm_name == "unknown"
    gap = rating[blank].mean() - rating[~blank].mean()
    aroma = posterior(COFFEE)
    two_grades = replace(
        COFFEE, common=["aroma", "aftertaste"], prior_mean=[82, 0, 0], prior_sd=[5, 10, 10]
    )
    both = posterior(two_grades)
    lone_gain = elpd_of_lone_rows(two_grades) - elpd_of_lone_rows(COFFEE)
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
            "gain": elpd_gain(both, aroma, "group", lone_batches=lone_gain),
        },
    }


def answers():
    return voices_answers() | pencil_answers() | sleep_answers() | coffee_answers()
