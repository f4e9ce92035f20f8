"""The answers to exercises 17 to 24."""

from dataclasses import replace
from operator import itemgetter

import numpy as np
import pandas as pd
from scipy.stats import gamma, norm

from scripts.answer_key import integrals
from scripts.answer_key.cases import COFFEE, DATA, SLEEP, VOICES, on_table
from scripts.answer_key.entries import FURTHER_ESS, OTHER_INTERVALS, Z80, answer, mean, own_mean
from tests.witnesses.exact import Conditional, Grid, posterior


def writing_answers():
    v0, v1, cov, noise = 60**2, 20**2, -0.5 * 60 * 20, 30**2
    same, two = v1 + 2 * noise, 2 * v0 + 2 * cov + v1 + 2 * noise
    slope_sd, rate = 8 / Z80, -np.log(0.05) / 100
    return {
        17: {
            "one_speaker": answer(
                np.sqrt(same),
                variance=same,
                noise_twice=np.sqrt(same - noise),
                noise_too=np.sqrt(v1),
                own_effect=np.sqrt(same - v1),
                baseline_cancels=np.sqrt(two),
            ),
            "two_speakers": answer(
                np.sqrt(two),
                variance=two,
                no_covariance=np.sqrt(two - 2 * cov),
                one_covariance=np.sqrt(two - cov),
                noise_twice=np.sqrt(two - noise),
                two_baselines=np.sqrt(two - v0),
            ),
        },
        18: {
            "slope_prior_sd": answer(
                slope_sd,
                variance=slope_sd**2,
                reach_of_80=8,
                whole_range=2 * slope_sd,
                one_tail=8 / norm.ppf(0.8),
                interval_90=slope_sd / OTHER_INTERVALS["interval_90"],
                interval_95=slope_sd / OTHER_INTERVALS["interval_95"],
            ),
            "noise_rate": answer(
                rate, scale_for_rate=1 / rate, other_tail=-np.log(0.95) / 100, mean_at_limit=0.01
            ),
        },
    }


def pymc_answers():
    # With the days centred, beta_0 is the level, and 9 is what a student forgets to centre.
    table = SLEEP.table.assign(Days=SLEEP.table.Days - 4.5)
    new = {"Subject": ["new", "new"], "Days": [4.5, 9]}
    sleep = posterior(on_table(SLEEP, table, new=new, sigma_0_rate=0.02)).summary.loc
    forecast = sleep["prediction_0"]

    def upper_without(name):
        left = forecast.sd**2 - sleep[name, "mean"] ** 2 - sleep[name, "sd"] ** 2
        return forecast.q50 + Z80 * np.sqrt(left)

    speakers = replace(VOICES, sigma_0_rate=0.02)
    scenarios = replace(speakers, group="scenario", new={"scenario": ["A"], "attitude": ["polite"]})
    neck = Grid(Conditional(scenarios), step=0.04, correlations=1).sd_cdf(0)(1)
    return {
        19: {
            "typical_level": own_mean(
                sleep["beta_0"], day_0=sleep["beta_0", "mean"] - 4.5 * sleep["beta_1", "mean"]
            ),
            "level_sd": own_mean(
                sleep["sigma_0"],
                swapped_sds=sleep["sigma_y", "mean"],
                variance=sleep["sigma_0", "mean"] ** 2 + sleep["sigma_0", "sd"] ** 2,
            ),
            "upper": answer(
                forecast.q90,
                forecast.sd,
                "q90",
                4 * FURTHER_ESS,  # most of a forecast is drawn afresh
                "by_own_model",
                raw_day=sleep["prediction_1", "q90"],
                no_new_level=upper_without("sigma_0"),
                no_new_noise=upper_without("sigma_y"),
                swapped_ends=forecast.q10,
            ),
        },
        20: {
            "scenario_sd": own_mean(
                posterior(scenarios).summary.loc["sigma_0"],
                by_subject=posterior(speakers).summary.loc["sigma_0", "mean"],
            ),
            "neck": answer(
                neck,
                np.sqrt(neck * (1 - neck)),
                ess=FURTHER_ESS,
                hint="by_funnel",
                missed_neck=0,
                percent=100 * neck,
            ),
        },
    }


def noise_answers():
    ours, sceptical = gamma(2, scale=1 / 0.1), gamma(6, scale=1 / 0.2)
    heavy = integrals.student_errors(COFFEE.table, ours)
    doubted = integrals.student_errors(COFFEE.table, sceptical)
    nu, sceptical_nu = (fit.moments(np.exp(fit.points.log_nu)) for fit in (heavy, doubted))
    normal = posterior(replace(COFFEE, sigma_0_rate=0.4)).summary.loc["beta_1", "mean"]

    # Count the row's likelihood p 0, 1 and 2 times. The evidences' ratios are means of p and p^2.
    is_left_out = (SLEEP.table.Subject == "332") & (SLEEP.table.Days == 6)
    without, own, twice = (
        integrals.own_sigmas(SLEEP.table, np.where(is_left_out, power, 1)) for power in (0, 1, 2)
    )
    refitted = own.log_evidence - without.log_evidence
    in_sample = twice.log_evidence - own.log_evidence
    return {
        21: {
            "heavy_slope": own_mean(heavy.moments(heavy.points.slope), normal_errors=normal),
            "nu": own_mean(nu, other_prior=sceptical_nu["mean"]),
            "sceptical_nu": own_mean(sceptical_nu, first_prior=nu["mean"]),
        },
        22: {
            "tau": own_mean(
                own.moments(np.exp(own.points.log_tau)),
                spread_of_levels=own.moments(np.exp(own.points.log_sigma_0))["mean"],
                typical_log_sigma=own.moments(own.points.gamma)["mean"],
            ),
            "refitted": answer(
                refitted,
                np.sqrt(np.exp(in_sample - refitted) - 1),
                ess=4 * FURTHER_ESS,  # a subject's own parameters mix well
                hint="by_refit",
                in_sample=in_sample,
            ),
        },
    }


def layers_answers():
    table = COFFEE.table.copy()
    table["farm_mean"] = table.groupby("farm_name").aroma.transform("mean")
    table["from_mean"] = table.aroma - table.farm_mean
    split = on_table(
        COFFEE,
        table,
        common=["from_mean", "farm_mean"],
        prior_mean=[82, 0, 0],
        prior_sd=[5, 10, 10],
        new={"farm_name": ["new"], "from_mean": [0], "farm_mean": [7.5]},
    )
    slopes = posterior(split).summary.loc
    within, between = slopes["beta_1"], slopes["beta_2"]
    blend = posterior(COFFEE).summary.loc["beta_1", "mean"]

    rows = pd.read_csv(DATA / "spotify.csv")
    songs = rows.drop_duplicates("track_id")

    def energy(table, *names):
        factors = {name: table[name] for name in names}
        fit = integrals.several_factors(table.energy, factors, mean=50, sd=25, rate=0.1)
        return lambda statistic: fit.moments(statistic(np.exp(fit.points)))

    def share(*names):
        return lambda sds: (sds[list(names)] ** 2).sum(axis=1) / (sds**2).sum(axis=1)

    artist, subgenre = itemgetter("artist"), itemgetter("subgenre")
    layers = energy(songs, "artist", "genre", "subgenre")
    repeats = energy(rows, "artist", "genre", "subgenre")
    return {
        23: {
            "slope_within": mean(within, blend=blend, swapped_slopes=between["mean"]),
            "slope_between": mean(
                between,
                swapped_slopes=within["mean"],
                contrast=between["mean"] - within["mean"],
            ),
        },
        24: {
            "artist_sd": own_mean(
                layers(artist),
                repeats=repeats(artist)["mean"],
                artists_alone=energy(songs, "artist")(artist)["mean"],
            ),
            "subgenre_sd": own_mean(
                layers(subgenre),
                no_genre=energy(songs, "artist", "subgenre")(subgenre)["mean"],
                genre_sd=layers(itemgetter("genre"))["mean"],
            ),
            "correlation": own_mean(
                layers(share("genre", "subgenre")),
                genre_too=layers(share("subgenre"))["mean"],
                same_artist=layers(share("artist", "genre", "subgenre"))["mean"],
            ),
        },
    }


def answers():
    return writing_answers() | pymc_answers() | noise_answers() | layers_answers()
