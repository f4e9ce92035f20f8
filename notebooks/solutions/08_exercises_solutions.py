# %% [markdown]
# # Exercises with solutions
#
# Exercises on sleep, voices, coffee and songs, each of which checks your numbers. The first sixteen
# follow the lecture and end with an analysis of your own. Two more ask you to write a model and a
# prior, and the rest go with notebooks 9 to 11.
#
# You will practise
#
# - fitting, reading and comparing hierarchical models on data that are new to you;
# - writing a model in notation and in PyMC, and defending a prior;
# - repairing a fit that fails, and a model whose noise or layers are too simple.
#
# Work in the empty cell under a question. Then put your results in place of the `...` in the next
# cell and run it. The check allows for Monte Carlo error, so any seed will do, and it gives a hint
# if it recognises a mistake. Type at least three significant digits, or pass the variable itself.
# Nothing checks the written answers, so hold them up against the notebook that each part names.

# %%
import logging
import warnings

import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd
import pymc as pm
from scipy import stats

import chapter17 as ch
from chapter17 import plots
from chapter17.course import versions
from chapter17.course.exercises import SelfCheck

SEED = 84735
self_check = SelfCheck("chapter", "further")

# %% [markdown] tags=["solution"]
# In these solutions a wrong answer stops the notebook.

# %% tags=["solution"]
from chapter17.course import say

self_check.strict = True

# %% [markdown]
# ## The data and the priors
#
# | Table | Response | Predictors | Group |
# |---|---|---|---|
# | `sleep` | `Reaction`: reaction time in ms | `Days` into a study of short sleep | `Subject` |
# | `voices` | `pitch` of the voice in Hz | `attitude`: informal or polite | `subject` |
# | `coffee` | `total_cup_points`: a rating | `aroma` and `aftertaste` grades | `farm_name` |

# %%
sleep = ch.load("sleepstudy")
voices = ch.load("voices")
coffee = ch.load("coffee", raw=True)

# %%
plots.data_panels(sleep, "Days", "Reaction", "Subject")

# %% [markdown]
# <a id="figure-8.1"></a>**Figure 8.1.**
# Reaction times over the sleep study, one panel for each subject.
# <!-- alt: A grid of small scatter plots of reaction time against day. Most subjects get slower,
# some steeply, and a few hardly change. -->

# %% [markdown]
# The checks expect these priors, so pass them to every model with `priors=`. The intercept's prior
# applies at the predictors' means, and an Exponential is given by its rate.
#
# | Name | Intercept | Slope | $\sigma_y$ |
# |---|---|---|---|
# | `sleep_priors` | $N(300, 50^2)$ | $N(10, 10^2)$ | $\text{Exp}(0.02)$ |
# | `voices_priors` | $N(200, 50^2)$ | $N(0, 50^2)$ | $\text{Exp}(0.02)$ |
# | `coffee_priors` | $N(82, 5^2)$ | $N(0, 10^2)$ | $\text{Exp}(0.4)$ |


# %%
def normal(mu, sigma):
    return bmb.Prior("Normal", mu=mu, sigma=sigma)


sleep_priors = {
    "Intercept": normal(300, 50),
    "Days": normal(10, 10),
    "sigma": bmb.Prior("Exponential", lam=0.02),
}
voices_priors = {
    "Intercept": normal(200, 50),
    "attitude": normal(0, 50),
    "sigma": bmb.Prior("Exponential", lam=0.02),
}
coffee_priors = {
    "Intercept": normal(82, 5),
    "aroma": normal(0, 10),
    "sigma": bmb.Prior("Exponential", lam=0.4),
}

# %% [markdown]
# Fit a model that has no group term with `ch.fit(model, **POOLED)`, which asks for 5,000 draws a
# chain. Fit one that has a group term with `ch.fit(model, **GROUPED)`, which adds the prior
# `ch.Decov()` for the spread between groups. Every interval is equal-tailed and holds 80% of the
# probability.
# <!-- given: 80 -->

# %%
POOLED = {"draws": 5000, "seed": SEED}
GROUPED = {"covariance": ch.Decov(), **POOLED}

# %% [markdown]
# ## Complete pooling and no pooling
#
# These go with [notebook 1](../01_hierarchical_models.ipynb).
#
# ### Exercise 1: Ignore the speakers
#
# Is polite speech lower in pitch? Regress `pitch` on `attitude` as if every row came from
# a different person. Give the interval for the effect of politeness: polite minus informal, in Hz.
#
# Then say which assumption of this model the data break.

# %% tags=["work"]
model = bmb.Model("pitch ~ attitude", voices, priors=voices_priors)
voices_pooled = ch.fit(model, **POOLED)
pooled_effect = voices_pooled.summary().loc["beta_1"]

# %% tags=["answer"]
lower, upper = pooled_effect["lower"], pooled_effect["upper"]
self_check(1, lower=lower, upper=upper)

# %% [markdown] tags=["work"]
# The interval reaches zero, so this model leaves the question open. It takes the rows to be
# independent, but each speaker gave many, and some voices are far higher than others. Those
# differences all count as noise here.

# %% [markdown]
# ### Exercise 2: A line for everyone
#
# Fit a least-squares line of `Reaction` on `Days` to each subject alone; `np.polyfit` will do.
# Give the slope of subject 335, and the sample standard deviation of all the subjects' slopes.
#
# Is that standard deviation likely to overstate or understate how much the true slopes differ?
# What can these lines say about a person who was not in the study?
# <!-- given: 335 -->

# %% tags=["work"]
own_slopes = sleep.groupby("Subject").apply(
    lambda rows: np.polyfit(rows["Days"], rows["Reaction"], 1)[0]
)

# %% tags=["answer"]
own_slope, slope_sd = own_slopes[335], own_slopes.std()
self_check(2, own_slope=own_slope, slope_sd=slope_sd)

# %% [markdown] tags=["work"]
# It tends to overstate. Each fitted slope is the true slope plus an error of estimation, and the
# errors add to the spread. About a new person the lines say nothing, because no part of the model
# links one subject to another.

# %% [markdown]
# ## Varying intercepts
#
# These go with [notebook 2](../02_varying_intercepts.ipynb).
#
# ### Exercise 3: What the prior says about day 0
#
# Take the model `Reaction ~ Days + (1 | Subject)` with `sleep_priors`. What are the prior mean and
# the prior standard deviation of $\beta_0$, the typical reaction time on day 0? Work them out on
# paper. Then confirm them with `ch.prior_predictive(model, **GROUPED)`.

# %% tags=["work"]
formula = "Reaction ~ Days + (1 | Subject)"
intercepts_model = bmb.Model(formula, sleep, priors=sleep_priors)
prior = ch.prior_predictive(intercepts_model, **GROUPED)
beta_0 = prior.idata.prior["Intercept"]

# %% tags=["solution"]
mean_day = sleep["Days"].mean()
say(
    "The prior called `Intercept` is for the line's height on the mean day, so "
    rf"$\beta_0$ is that height minus ${mean_day}\,\beta_1$. Its mean is "
    f"{300 - mean_day * 10:.0f} ms. The two priors are independent, so their "
    f"variances add, and the standard deviation is {np.hypot(50, mean_day * 10):.1f} ms. "
    "The simulation agrees:"
)

# %% tags=["answer"]
prior_mean, prior_sd = beta_0.mean(), beta_0.std()
self_check(3, prior_mean=prior_mean, prior_sd=prior_sd)

# %% [markdown]
# ### Exercise 4: Give each speaker a baseline
#
# Add a varying intercept for `subject` to the model of Exercise 1, and give the interval for the
# effect of politeness again.
#
# The data are the same. Why does the interval change as it does?

# %% tags=["work"]
formula = "pitch ~ attitude + (1 | subject)"
voices_fit = ch.fit(bmb.Model(formula, voices, priors=voices_priors), **GROUPED)
effect = voices_fit.summary().loc["beta_1"]

# %% tags=["answer"]
lower, upper = effect["lower"], effect["upper"]
self_check(4, lower=lower, upper=upper)

# %% [markdown] tags=["work"]
# It is less than half as wide and lies below zero: polite speech is lower. Everyone spoke in both
# ways, so each speaker can be compared with themselves. The differences between speakers move out
# of $\sigma_y$ and into $\sigma_0$, where they no longer blur that comparison.

# %% [markdown]
# ### Exercise 5: Between and within
#
# Fit the model of Exercise 3. Give the posterior medians of the standard deviations between
# subjects and within a subject. Then give the posterior mean of the share of the variance that
# lies between subjects, as a fraction.
#
# Say in one sentence what that share means for two measurements of one person.

# %% tags=["work"]
intercepts_fit = ch.fit(intercepts_model, **GROUPED)
medians = intercepts_fit.summary()["median"]
shares = intercepts_fit.variance_shares()

# %% tags=["answer"]
between, within = medians["sigma_0"], medians["sigma_y"]
share = shares["between"].mean()
self_check(5, between=between, within=within, share=share)

# %% [markdown] tags=["work"]
# Once the common trend is taken out, the share is the correlation between two measurements of the
# same person.

# %% [markdown]
# ### Exercise 6: One subject's baseline
#
# In the same fit, what is the posterior mean of $\beta_{0j}$ for subject 309? That is this
# subject's expected reaction time on day 0.
# <!-- given: 309 -->

# %% tags=["work"]
baselines = intercepts_fit.coefficients().sel(coefficient="Intercept")

# %% tags=["answer"]
baseline = baselines.sel(group="309").mean()
self_check(6, baseline=baseline)

# %% [markdown] tags=["solution"]
# Bambi's `1|Subject` holds only each subject's distance from $\beta_0$. The method `coefficients`
# adds $\beta_0$ to it, draw by draw.

# %% [markdown]
# ## Varying intercepts and slopes
#
# These go with [notebook 3](../03_varying_slopes.ipynb).
#
# ### Exercise 7: Read a covariance matrix
#
# Suppose that the subjects' intercepts (ms) and slopes (ms a day) have the covariance matrix
#
# $$
# \Sigma = \begin{bmatrix} 625 & 30 \\ 30 & 36 \end{bmatrix}.
# $$
#
# Give $\rho$ and $\pi_0$. Then give the spread of the subjects' lines on day 9, which is the
# standard deviation of $\beta_{0j} + 9 \beta_{1j}$. You need no fit.
#
# What does the sign of $\rho$ say about people who start out slow?
# <!-- given: 625 30 36 9 -->

# %% tags=["work"]
covariance = np.array([[625, 30], [30, 36]])
variances = np.diag(covariance)
day_9 = np.array([1, 9])

# %% tags=["answer"]
rho = covariance[0, 1] / np.sqrt(variances.prod())
pi_0 = variances[0] / variances.sum()
spread = np.sqrt(day_9 @ covariance @ day_9)
self_check(7, rho=rho, pi_0=pi_0, spread=spread)

# %% [markdown] tags=["work"]
# A high intercept is a slow start, and a high slope is a fast decline. With a positive $\rho$,
# those who start out slow also tend to suffer more from short sleep, so the lines fan out.

# %% [markdown]
# ### Exercise 8: Change the unit
#
# A colleague describes the same people as in Exercise 7, but measures time in weeks. What are their
# $\rho$ and $\pi_0$?
#
# Does a large $\pi_0$ show that varying slopes do not matter?

# %% tags=["work"]
to_weeks = np.diag([1, 7])  # a slope per week is seven slopes per day
weekly = to_weeks @ covariance @ to_weeks

# %% tags=["answer"]
rho_weeks = weekly[0, 1] / np.sqrt(np.diag(weekly).prod())
pi_0_weeks = weekly[0, 0] / np.trace(weekly)
self_check(8, rho_weeks=rho_weeks, pi_0_weeks=pi_0_weeks)

# %% [markdown] tags=["work"]
# No. The same lines have a large $\pi_0$ in days and a small one in weeks, because $\pi_0$ adds
# variances that have different units. The spread of the lines on a given day does not depend on the
# unit, and in Exercise 7 it more than doubles during the study.

# %% [markdown]
# ### Exercise 9: Let the slopes vary
#
# Fit a model for the sleep data in which each subject has an intercept and a slope. Give the
# posterior median of $\sigma_1$ and the posterior mean of $\rho$.
#
# Look at their intervals too. Are you sure that the slopes differ? Are you sure of the sign of
# $\rho$?

# %% tags=["work"]
formula = "Reaction ~ Days + (Days | Subject)"
slopes_fit = ch.fit(bmb.Model(formula, sleep, priors=sleep_priors), **GROUPED)
slopes_fit.summary().round(2)

# %% tags=["answer"]
sigma_1 = slopes_fit.summary().loc["sigma_1", "median"]
rho = slopes_fit.idata.posterior["Subject_corr"].mean()
self_check(9, sigma_1=sigma_1, rho=rho)

# %% [markdown] tags=["work"]
# The slopes do differ: the interval for $\sigma_1$ is far from zero, and $\sigma_1$ is more than
# half the size of the global slope. The interval for $\rho$ covers both signs. A correlation
# between intercepts and slopes has only one pair of values for each subject to go on.

# %% [markdown]
# ## Posterior simulation
#
# These go with [notebook 4](../04_posterior_simulation.ipynb).
#
# ### Exercise 10: How many parameters, and how many draws?
#
# Count the parameters of the model in Exercise 9, with the subjects' own coefficients among them.
#
# Next, suppose that a slope has a posterior standard deviation of 2 ms a day. How many effective
# draws bring the Monte Carlo standard error of its posterior mean down to 0.02 ms a day?
#
# Read the $\hat R$ and the effective sample sizes of your fit with `az.summary`. Can you trust it?
# Would more draws make its intervals narrower?
# <!-- given: 2 0.02 -->

# %% tags=["work"]
names = ["Intercept", "Days", "sigma"]
names += ["1|Subject_sigma", "Days|Subject_sigma", "Subject_corr"]
diagnostics = az.summary(slopes_fit.idata, var_names=names, kind="diagnostics")
diagnostics[["r_hat", "ess_bulk", "mcse_mean"]]

# %% tags=["answer"]
parameters = 2 * sleep["Subject"].nunique() + len(names)
effective_draws = (2 / 0.02) ** 2
self_check(10, parameters=parameters, effective_draws=effective_draws)

# %% [markdown] tags=["work"]
# Each subject has two coefficients. The rest are $\beta_0$, $\beta_1$, $\sigma_y$, $\sigma_0$,
# $\sigma_1$ and $\rho$. The Monte Carlo error is the posterior standard deviation over the root of
# the effective sample size.
#
# Every $\hat R$ is close to 1 and the effective draws run into the thousands, so the chains can be
# trusted. More draws would place the ends of an interval more exactly. Only more data would bring
# them closer together.

# %% [markdown]
# ### Exercise 11: Shrinkage
#
# In Exercise 2, subject 335 seemed to get faster on short sleep. Give the posterior mean of this
# subject's slope in the fit of Exercise 9. What fraction of the way has it moved from the
# least-squares slope to the posterior mean of $\beta_1$?
#
# Would it have moved more or less if the subject had been tested on only three days?

# %% tags=["work"]
slopes = slopes_fit.coefficients().sel(coefficient="Days")
global_slope = slopes_fit.idata.posterior["Days"].mean()
plots.shrinkage(slopes_fit, mark=[335])

# %% [markdown] tags=["solution"]
# <a id="figure-8.2"></a>**Figure 8.2.**
# Each arrow leads from a subject's own line to their partially pooled one.
# The level is taken on the mean day, where it is more closely tied to the slope than on day 0.
# <!-- alt: Arrows in the plane of level and slope point inward, toward the centre of nested
# ellipses. The arrow of subject 335 starts at a negative slope and ends near zero. -->

# %% tags=["answer"]
slope = slopes.sel(group="335").mean()
moved = (slope - own_slope) / (global_slope - own_slope)
self_check(11, slope=slope, moved=moved)

# %% [markdown] tags=["work"]
# More. Three days would say less about the subject's own slope, so the population would count for
# more. With all ten days the model still believes that this subject is unusual. But their slope is
# now close to zero, so it no longer says that short sleep helps them.

# %% [markdown]
# ## Prediction and comparison
#
# These go with [notebook 5](../05_model_comparison.ipynb).
#
# ### Exercise 12: Someone we know, and someone new
#
# With the fit of Exercise 9, predict a fresh measurement on day 9 for subject 308, and one for a
# person who was not in the study. Give the width of each prediction interval in ms.
#
# Name the sources of uncertainty in each.
# <!-- given: 308 -->

# %% tags=["work"]
rows = pd.DataFrame({"Subject": ["308", "Someone new"], "Days": 9})
ends = slopes_fit.predict(rows).quantile([0.1, 0.9], dim=["chain", "draw"])
plots.predictions(slopes_fit, rows, labels=["Subject 308", "Someone new"])

# %% [markdown] tags=["solution"]
# <a id="figure-8.3"></a>**Figure 8.3.**
# Predicted reaction times on day 9 for subject 308 and for a new person.
# <!-- alt: Two predictive densities. That of subject 308 is narrow and lies at slow times. That of
# the new person is much wider and is centred on faster times. -->

# %% tags=["answer"]
known_width, new_width = ends.sel(quantile=0.9) - ends.sel(quantile=0.1)
self_check(12, known_width=known_width, new_width=new_width)

# %% [markdown] tags=["work"]
# Both hold the day-to-day noise $\sigma_y$. For subject 308 the rest is a little doubt about a line
# that ten measurements have pinned down. The new person's line could be any line in the population,
# so the whole spread between subjects comes in, along with doubt about the global line.

# %% [markdown]
# ### Exercise 13: Are the slopes worth it?
#
# Compare the fits of Exercises 5 and 9. How much ELPD do varying slopes gain when one measurement
# is left out at a time? How much when one whole subject is left out?
#
# Which question does each comparison answer? Do they clearly separate the models? Which model would
# you report, and on what grounds?

# %% tags=["work"]
fits = {"intercepts": intercepts_fit, "slopes": slopes_fit}
scores = pd.concat({by: ch.compare(fits, by=by) for by in ["row", "group"]})
scores[["elpd", "se", "elpd_diff", "dse"]].round(1)

# %% tags=["answer"]
elpd = scores["elpd"]
gain_by_row = elpd["row", "slopes"] - elpd["row", "intercepts"]
gain_by_group = elpd["group", "slopes"] - elpd["group", "intercepts"]
self_check(13, gain_by_row=gain_by_row, gain_by_group=gain_by_group)

# %% [markdown] tags=["work"]
# Leaving out a row asks how well we predict one more day of a known subject. Leaving out a subject
# asks how well we predict the whole record of a stranger. Varying slopes lead both times. But each
# gap is under two standard errors of the difference (`dse`), so the data do not clearly separate
# the models.
#
# The choice then rests on the purpose, as in notebook 5. For a forecast alone, these scores would
# let us keep the simpler model. But this study is about the slope, and Exercise 9 showed that the
# slopes differ. A model that ignores this is too sure of the average slope, as the intervals below
# show. So report varying slopes, and do not claim that they predict better.

# %% tags=["solution"]
average_slopes = {name: fit.summary().loc["beta_1"] for name, fit in fits.items()}
pd.DataFrame(average_slopes.values(), index=list(fits)).round(2)

# %% [markdown]
# ## A full analysis: coffee
#
# What makes a batch of coffee rate well, given that batches from one farm are alike? The table
# `coffee` is the file as it came, blanks included.
#
# ### Exercise 14: Who is left out?
#
# Build the model `total_cup_points ~ aroma + (1 | farm_name)` with `ch.model`, and read its
# warning. How many rows does it use? By how many points does the mean rating of the dropped batches
# exceed that of the batches in use?
#
# Which coffee will your results describe? Read the list of farm names too. Is each one a farm?

# %% tags=["work"]
# Dropping the rows here, in plain view, leaves ch.model nothing to warn of.
named = coffee.dropna(subset="farm_name")
unnamed = coffee[coffee["farm_name"].isna()]
formula = "total_cup_points ~ aroma + (1 | farm_name)"
aroma_model = ch.model(formula, named, priors=coffee_priors)
named["farm_name"].value_counts().head(3).to_frame("batches")

# %% tags=["answer"]
rows_used = len(aroma_model.data)
gap = unnamed["total_cup_points"].mean() - named["total_cup_points"].mean()
self_check(14, rows_used=rows_used, gap=gap)

# %% [markdown] tags=["work"]
# More than half of the batches have no farm, and they rate higher than the rest. So the rows in use
# are no random sample, and the results describe coffee from named farms only. Even there the groups
# are imperfect: `various` and `several` are among the largest, and neither is one farm.

# %% [markdown]
# ### Exercise 15: A tempting repair
#
# Fit the model of Exercise 14. Then keep every row by calling each blank farm `"unknown"`, and fit
# it again. (The column is a category, so convert it with `.astype(object)` before you fill it.)
# Give the posterior mean of the slope of `aroma` in each fit.
#
# The second fit has more data and a narrower interval. Why is it not simply the better one?

# %% tags=["work"]
farms = coffee["farm_name"].astype(object).fillna("unknown")
lumped_model = ch.model(formula, coffee.assign(farm_name=farms), priors=coffee_priors)
aroma_fit = ch.fit(aroma_model, **GROUPED)
lumped_fit = ch.fit(lumped_model, **GROUPED)
both = {"named farms": aroma_fit, "blanks as one farm": lumped_fit}
summaries = pd.concat({name: fit.summary() for name, fit in both.items()})
summaries.xs("beta_1", level=1).round(2)

# %% tags=["answer"]
named_slope = aroma_fit.idata.posterior["aroma"].mean()
lumped_slope = lumped_fit.idata.posterior["aroma"].mean()
self_check(15, named_slope=named_slope, lumped_slope=lumped_slope)

# %% [markdown] tags=["work"]
# The slope drops so far that the two intervals do not overlap: aroma and rating are related
# differently in the unnamed batches. The repair also tells the model that hundreds of batches from
# many farms share one intercept. Differences between those farms then pass for differences within a
# farm, and batches that belong together pass for independent. Neither fit settles the slope for all
# coffee. Report the first, say whom it covers, and give the second as a check on how much the
# blanks matter.

# %% [markdown]
# ### Exercise 16: From question to report
#
# A buyer is offered all the batches of a farm that is new to them. Do the grades for `aftertaste`
# help to predict that whole set of ratings, beyond the grades for `aroma`?
#
# Use the named farms. Add `aftertaste` to the model of Exercise 14, with the same prior as `aroma`.
# Check the chains and the posterior predictive fit. Give the posterior mean of the slope of `aroma`
# in the new model, and the ELPD that it gains over the old one in the comparison that suits the
# buyer.
#
# Then write the buyer a paragraph: what you found, how sure you are, and what the model misses.

# %% tags=["work"]
formula = "total_cup_points ~ aroma + aftertaste + (1 | farm_name)"
priors = coffee_priors | {"aftertaste": normal(0, 10)}
taste_fit = ch.fit(ch.model(formula, named, priors=priors), **GROUPED)
pd.DataFrame([taste_fit.diagnostics()], index=["both grades"]).round(2)

# %% tags=["solution"]
plots.predictive_check(taste_fit)

# %% [markdown] tags=["solution"]
# <a id="figure-8.4"></a>**Figure 8.4.**
# The observed ratings beside ratings simulated from the model with both grades.
# <!-- alt: The observed density of ratings has a sharper peak than the simulated densities, and a
# longer tail of low ratings. -->

# %% tags=["solution"]
scores = ch.compare({"aroma": aroma_fit, "both grades": taste_fit}, by="group")
scores[["elpd", "se", "elpd_diff", "dse"]].round(1)

# %% tags=["answer"]
aroma_slope = taste_fit.idata.posterior["aroma"].mean()
gain = scores.loc["both grades", "elpd"] - scores.loc["aroma", "elpd"]
self_check(16, aroma_slope=aroma_slope, gain=gain)

# %% [markdown] tags=["work"]
# The buyer's question leaves out whole farms, and scores each farm's batches jointly. Leaving out
# single batches happens to give a similar gain here, but is about a farm that we know.
#
# Aftertaste helps. For the batches of a farm that the model has not seen, it raises the ELPD by
# well over two standard errors of the difference. The slope of aroma falls by about half, because
# the two grades rise together and aroma was standing in for both. Three cautions apply. The results
# cover named farms only. A few batches rate far lower than a Normal model expects
# ([Figure 8.4](#figure-8.4)), so it understates the risk of a very poor batch. And the grades are
# themselves parts of the rating, so the slopes serve for prediction and say nothing about cause.

# %% [markdown]
# ## Write it down
#
# These go with notebooks [2](../02_varying_intercepts.ipynb) and [3](../03_varying_slopes.ipynb),
# and need no fit.
#
# ### Exercise 17: From a formula to notation
#
# Write `pitch ~ attitude + (attitude | subject)` in notation, in three layers, with `voices_priors`
# and `Decov`. Define each symbol, and give its unit.
#
# Then use what you wrote. Suppose that $\sigma_0 = 60$, $\sigma_1 = 20$, $\rho = -0.5$ and
# $\sigma_y = 30$, and that $\beta_0$ and $\beta_1$ are known. Take a polite recording minus an
# informal one. Give the standard deviation of that difference if one new speaker makes both, and if
# two new speakers make one each. Which study would you run?
# <!-- given: 60 20 -0.5 30 -->

# %% tags=["work"]
sd_0, sd_1, sd_y, rho = 60, 20, 30, -0.5
change_and_noise = sd_1**2 + 2 * sd_y**2
from_baselines = 2 * sd_0**2 + 2 * rho * sd_0 * sd_1

# %% tags=["answer"]
one_speaker = np.sqrt(change_and_noise)
two_speakers = np.sqrt(change_and_noise + from_baselines)
self_check(17, one_speaker=one_speaker, two_speakers=two_speakers)

# %% [markdown] tags=["work"]
# Let $Y_{ij}$ be the pitch of recording $i$ by speaker $j$. Let $X_{ij}$ be 1 if it is polite and 0
# if it is informal, with mean $\bar X$. Layer 1 is
#
# $$
# Y_{ij} \mid \beta_{0j}, \beta_{1j}, \sigma_y \sim N(\beta_{0j} + \beta_{1j} X_{ij}, \sigma_y^2),
# $$
#
# where $\beta_{0j}$ is the speaker's informal pitch, $\beta_{1j}$ their change when polite, and
# $\sigma_y$ the scatter of their recordings. Layer 2 is
#
# $$
# \begin{aligned}
# (\beta_{0j}, \beta_{1j}) \mid \beta_0, \beta_1, \Sigma &\sim N((\beta_0, \beta_1), \Sigma) \\
# \Sigma &= \begin{bmatrix} \sigma_0^2 & \rho \sigma_0 \sigma_1 \\
# \rho \sigma_0 \sigma_1 & \sigma_1^2 \end{bmatrix},
# \end{aligned}
# $$
#
# where $\beta_0$ and $\beta_1$ are the averages over speakers, $\sigma_0$ and $\sigma_1$ the
# spreads around them, and $\rho$ the correlation. All but $\rho$ are in Hz. Layer 3 is
#
# $$
# \begin{aligned}
# \beta_0 + \beta_1 \bar X &\sim N(200, 50^2), & \beta_1 &\sim N(0, 50^2), \\
# \sigma_y &\sim \text{Exp}(0.02), & \Sigma \mid \sigma_y &\sim \text{Decov}(1, 1, 1, 1).
# \end{aligned}
# $$
#
# With one speaker, $\beta_{0j}$ cancels, and the difference has variance
# $\sigma_1^2 + 2 \sigma_y^2$. With two, both baselines stay in it, and the polite speaker's is
# correlated with their change. That adds $2 \sigma_0^2 + 2 \rho \sigma_0 \sigma_1$. So let every
# speaker do both: the standard deviation is about half, which is worth nearly four times the pairs.

# %% [markdown]
# ### Exercise 18: Defend a prior
#
# Before the sleep study, a researcher tells you two things. With probability 80%, a day of short
# sleep slows the average person by 2 to 18 ms, and both kinds of miss are equally likely. With
# probability 5%, $\sigma_y$ is above 100 ms. Give the standard deviation of the Normal prior for
# $\beta_1$, and the rate of the Exponential prior for $\sigma_y$, that say just this.
#
# About $\sigma_1$, the spread of people's slopes, they have no opinion. Choose a prior for it
# yourself, without the data. Simulate what it implies for one person's change over nine days. Then
# defend it in a paragraph that a referee could disagree with.
# <!-- given: 2 18 5 100 -->

# %% tags=["work"]
slope_prior = stats.norm(10, (18 - 10) / stats.norm.ppf(0.9))
rng = np.random.default_rng(SEED)
changes = {}
for prior_mean_of_sd in [0.5, 5, 50]:
    spreads = rng.exponential(prior_mean_of_sd, size=100_000)
    change = 9 * rng.normal(slope_prior.rvs(spreads.size, random_state=rng), spreads)
    changes[f"Exp({1 / prior_mean_of_sd:g})"] = np.quantile(change, [0.01, 0.1, 0.9, 0.99])
pd.DataFrame(changes, index=["1%", "10%", "90%", "99%"]).T.round().astype(int)

# %% tags=["answer"]
slope_prior_sd = slope_prior.std()
noise_rate = -np.log(0.05) / 100  # an Exponential exceeds x with probability exp(-rate * x)
self_check(18, slope_prior_sd=slope_prior_sd, noise_rate=noise_rate)

# %% [markdown] tags=["work"]
# The table holds quantiles of one person's change in ms, under three priors for $\sigma_1$. One
# good defence runs like this.
#
# "We take $\sigma_1 \sim \text{Exp}(0.2)$. Its mean, 5 ms a day, is half the expected effect: some
# people may be untouched and others hit twice as hard, yet slopes that are all alike stay possible.
# The changes that it implies are nearly all possible for a reaction time of about 300 ms.
# $\text{Exp}(0.02)$ looks more open-minded, but often makes a person faster by more than their
# whole reaction time. $\text{Exp}(2)$ all but assumes that people react alike, which is what we
# want to find out. We also report the fit with the mean of our prior halved and doubled."
#
# Yours may differ. It should name the unit, say what the prior rules out, show a consequence that
# one could observe, and owe nothing to the data.

# %% [markdown]
# ## The model in PyMC
#
# These go with [notebook 9](../09_pymc.ipynb). For PyMC and for Bambi's own `fit`, the checks
# expect four chains of 2,000 draws from a healthy fit. `SAMPLING` asks for that many.

# %%
SAMPLING = {"chains": 4, "draws": 2000, "random_seed": SEED, "quiet": True}
logging.getLogger("pymc").setLevel(logging.WARNING)  # no routine notices
# Bambi and ArviZ set off this notice from xarray. Only their authors can act on it.
warnings.filterwarnings("ignore", "DataTree.ds is deprecated")

# %% [markdown]
# ### Exercise 19: Sleep, by hand
#
# Write varying intercepts for the sleep data in PyMC, in the centred form. Measure `Days` from its
# mean. Use the priors in the table at the top, and $\sigma_0 \sim \text{Exp}(0.02)$ in place of
# `Decov`. Sample with `pm.sample(nuts_sampler="nutpie", **SAMPLING)`.
#
# Give the posterior means of the typical level, $\beta_0$, and of the levels' spread, $\sigma_0$.
# Then give the upper end of the prediction interval for a new person on day 9, with no helper.
#
# Why is $\beta_0$ so far from its value in Exercise 5?


# %% tags=["work"]
def varying_intercepts(y, x, groups, priors, centred=True):
    j, labels = pd.factorize(groups)
    with pm.Model(coords={"group": list(labels)}) as model:
        beta_0 = pm.Normal("beta_0", *priors["beta_0"])
        beta_1 = pm.Normal("beta_1", *priors["beta_1"])
        sigma_y = pm.Exponential("sigma_y", lam=0.02)
        sigma_0 = pm.Exponential("sigma_0", lam=0.02)
        if centred:
            level = pm.Normal("level", beta_0, sigma_0, dims="group")
        else:
            level = beta_0 + sigma_0 * pm.Normal("z", 0, 1, dims="group")
        mu = level[j] + beta_1 * (x - x.mean()).to_numpy()
        pm.Normal("y", mu, sigma_y, observed=y)
    return model


def health(idata):
    table = az.summary(idata, kind="diagnostics", round_to="none")
    return {
        "divergences": int(idata.sample_stats["diverging"].sum()),
        "largest R-hat": round(table["r_hat"].max(), 3),
        "smallest ESS": int(table["ess_bulk"].min()),
    }


# %% tags=["solution"]
priors = {"beta_0": (300, 50), "beta_1": (10, 10)}
model = varying_intercepts(sleep["Reaction"], sleep["Days"], sleep["Subject"], priors)
by_hand = pm.sample(model=model, nuts_sampler="nutpie", **SAMPLING)
pd.DataFrame([health(by_hand)], index=["sleep"])

# %% tags=["answer"]
draws = by_hand.posterior
typical_level, level_sd = draws["beta_0"].mean(), draws["sigma_0"].mean()
new_level = rng.normal(draws["beta_0"], draws["sigma_0"])
forecast = rng.normal(new_level + draws["beta_1"] * (9 - mean_day), draws["sigma_y"])
upper = np.quantile(forecast, 0.9)
self_check(19, typical_level=typical_level, level_sd=level_sd, upper=upper)

# %% [markdown] tags=["work"]
# It is the same line, read at another place. Here $\beta_0$ is its height on the mean day. Bambi
# also centres the predictor, but carries the intercept back to day 0 before it reports it.

# %% [markdown]
# ### Exercise 20: Find the funnel
#
# Do the scenarios of the voices study differ in pitch? Write the same kind of model for `pitch`,
# grouped by `scenario` and with the subjects left out. The predictor is 1 for polite and 0 for
# informal, minus its mean. Use the voices' priors, and $\sigma_0 \sim \text{Exp}(0.02)$.
#
# Before you sample, compare the spread of the scenarios' means with the standard error of one of
# them, and say which form of layer 2 should work. Then fit both forms, with `target_accept=0.95`.
# From the fit that you trust, give the posterior mean of $\sigma_0$, and the posterior probability
# that $\sigma_0$ is under 1 Hz.
# <!-- given: 0.95 -->

# %% tags=["work"]
scenarios = voices.groupby("scenario")["pitch"]
say(
    f"The scenarios' means have a standard deviation of {scenarios.mean().std():.0f} Hz. "
    f"The standard error of one is about {scenarios.sem().mean():.0f} Hz."
)

# %% tags=["solution"]
polite = (voices["attitude"] == "polite").astype(float)
priors = {"beta_0": (200, 50), "beta_1": (0, 50)}
forms = {}
for name, centred in {"centred": True, "non-centred": False}.items():
    model = varying_intercepts(voices["pitch"], polite, voices["scenario"], priors, centred)
    forms[name] = pm.sample(model=model, nuts_sampler="nutpie", target_accept=0.95, **SAMPLING)
pd.DataFrame(map(health, forms.values()), index=list(forms))

# %% tags=["answer"]
sigma_0 = forms["non-centred"].posterior["sigma_0"]
scenario_sd, neck = sigma_0.mean(), (sigma_0 < 1).mean()
self_check(20, scenario_sd=scenario_sd, neck=neck)

# %% [markdown] tags=["work"]
# Noise alone could explain the whole spread of the means, so $\sigma_0$ may be near zero, and the
# posterior is a funnel. That calls for the non-centred form. The table agrees: the centred chains
# diverge and have few effective draws, even with small steps. In Exercise 19 it was the other way
# round, as subjects differ by far more than the standard error of one subject's level.
#
# This does not show that scenarios are alike. With the subjects left out, their large differences
# count as noise and hide the scenarios'. Notebook 11 has both factors in one model.

# %% [markdown]
# ## Other kinds of noise
#
# These go with [notebook 10](../10_runner_17.ipynb). `ch.fit` cannot fit them, so use Bambi's own
# `model.fit(inference_method="nutpie", **SAMPLING)`.
#
# ### Exercise 21: A few very poor batches
#
# Some batches of coffee rate far lower than a Normal model expects. Give the model of Exercise 14
# Student-t errors, on the named farms. Keep `coffee_priors`, and add
# $\sigma_0 \sim \text{Exp}(0.4)$ and $\nu \sim \text{Gamma}(2, 0.1)$, with shape and rate. Give the
# posterior means of the slope of `aroma` and of $\nu$.
#
# A colleague prefers $\nu \sim \text{Gamma}(6, 0.2)$. Give the posterior mean of $\nu$ under that
# prior. You may fit again, or weight each draw by the ratio of the new prior's density to the old.
#
# Why does the slope differ from that of Exercise 15? Would you and the colleague disagree about the
# tails as much as in notebook 10?
# <!-- given: 0.1 6 0.2 -->

# %% tags=["work"]
priors = coffee_priors | {
    "1|farm_name": normal(0, bmb.Prior("Exponential", lam=0.4)),
    "nu": bmb.Prior("Gamma", alpha=2, beta=0.1),
}
formula = "total_cup_points ~ aroma + (1 | farm_name)"
model = bmb.Model(formula, named, family="t", priors=priors)
heavy = model.fit(inference_method="nutpie", **SAMPLING)
pd.DataFrame([health(heavy)], index=["Student-t"])

# %% tags=["solution"]
nus = heavy.posterior["nu"].to_numpy()
weights = stats.gamma.pdf(nus, 6, scale=1 / 0.2) / stats.gamma.pdf(nus, 2, scale=1 / 0.1)
kept = weights.mean() ** 2 / np.mean(weights**2)
say(f"The weights are even enough to trust: they keep about {kept:.0%} of the effective draws.")

# %% tags=["answer"]
heavy_slope, nu = heavy.posterior["aroma"].mean(), nus.mean()
sceptical_nu = np.average(nus, weights=weights)
self_check(21, heavy_slope=heavy_slope, nu=nu, sceptical_nu=sceptical_nu)

# %% [markdown] tags=["work"]
# The very poor batches tend to have a low aroma too, so they pull a Normal model's line down at its
# left end, and make it steeper. Student-t errors give them less weight.
#
# You would hardly disagree. The colleague's prior has its mean at 30, and still $\nu$ stays below
# 3. Many batches speak about these tails, where the runners' tails rested mostly on one person.
# <!-- given: 30 3 -->

# %% [markdown]
# ### Exercise 22: An erratic sleeper
#
# Take `Reaction ~ Days + (1 | Subject)`, and give each subject a sigma of their own, with
# $\log \sigma_{yj} \sim N(\gamma, \tau^2)$. Keep the sleep priors for the intercept and the slope.
# Add $\sigma_0 \sim \text{Exp}(0.02)$, $\gamma \sim N(3, 1^2)$ and $\tau \sim \text{Exp}(1)$.
# Sample as in notebook 10, with centred levels and `nuts={"adaptation": "low_rank"}`. Give the
# posterior mean of $\tau$.
#
# Run `az.loo`, and look at the Pareto $k$ of subject 332 on day 6. Give that row's log predictive
# density from a fit without it. Was the refit needed?
#
# Subject 335 gets a large sigma too. Look at [Figure 8.1](#figure-8.1): are they erratic?
# <!-- given: 332 335 -->


# %% tags=["work"]
def own_sigmas(table):
    spread = bmb.Prior("Exponential", lam=0.02)
    tau = bmb.Prior("Exponential", lam=1)
    priors = sleep_priors | {
        "1|Subject": bmb.Prior("Normal", mu=0, sigma=spread, noncentered=False),
        "sigma": {"Intercept": normal(3, 1), "1|Subject": normal(0, tau)},
    }
    formula = bmb.Formula("Reaction ~ Days + (1 | Subject)", "sigma ~ 1 + (1 | Subject)")
    model = bmb.Model(formula, table, priors=priors)
    idata = model.fit(inference_method="nutpie", nuts={"adaptation": "low_rank"}, **SAMPLING)
    return model, idata


# %% tags=["solution"]
model, erratic = own_sigmas(sleep)
model.compute_log_likelihood(erratic)
with warnings.catch_warnings():  # we read the k values ourselves
    warnings.filterwarnings("ignore", "Estimated shape parameter of Pareto")
    loo = az.loo(erratic, pointwise=True)

is_odd = (sleep["Subject"] == 332) & (sleep["Days"] == 6)
sleep.assign(elpd=loo.elpd_i, k=loo.pareto_k)[is_odd].round(2)

# %% tags=["solution"]
model, without = own_sigmas(sleep[~is_odd])
model.compute_log_likelihood(without, data=sleep[is_odd])
pd.DataFrame(map(health, [erratic, without]), index=["all rows", "without that row"])

# %% tags=["answer"]
tau = erratic.posterior["sigma_1|Subject_sigma"].mean()
refitted = np.log(np.exp(without.log_likelihood["Reaction"]).mean())
self_check(22, tau=tau, refitted=refitted)

# %% [markdown] tags=["work"]
# The score from `az.loo` lands fairly near the refit here, but only the refit could show that.
# Every draw that it reweights has seen this row, and has a large sigma for subject 332 to allow for
# it. With so high a $k$, a few draws carry the result, which moves with the seed and tends to be
# too kind.
#
# Subject 335 is not erratic. Their times lie close to a line, but that line falls while the others
# rise. This model has one slope for all, so it can only book the difference as noise. Get the mean
# right before you model the noise: here, let the slopes vary first.

# %% [markdown]
# ## More layers
#
# These go with [notebook 11](../11_more_layers.ipynb), and use `ch.fit` again.
#
# ### Exercise 23: A better batch, or a better farm?
#
# On the named farms, split `aroma` into the farm's mean and the distance from it. Put both in the
# model of Exercise 14 in place of `aroma`, each with the prior of `aroma`, and fit with `GROUPED`.
# Give the posterior means of the slopes within farms and between them.
#
# Which of the two terms is a group-level predictor, and why is its interval the wider? Was the
# single slope of Exercise 15 misleading?

# %% tags=["work"]
farm_mean = named.groupby("farm_name")["aroma"].transform("mean")
split = named.assign(farm_mean=farm_mean, from_mean=named["aroma"] - farm_mean)
priors = coffee_priors | dict.fromkeys(["from_mean", "farm_mean"], coffee_priors["aroma"])
del priors["aroma"]
formula = "total_cup_points ~ from_mean + farm_mean + (1 | farm_name)"
split_fit = ch.fit(ch.model(formula, split, priors=priors), **GROUPED)
split_fit.summary().round(2)

# %% tags=["answer"]
draws = split_fit.idata.posterior
slope_within, slope_between = draws["from_mean"].mean(), draws["farm_mean"].mean()
self_check(23, slope_within=slope_within, slope_between=slope_between)

# %% [markdown] tags=["work"]
# The farm's mean is the group-level predictor. It has only one value for each farm, and those
# values lie close together, so its slope is far less certain. Its interval holds the whole interval
# of the slope within farms. The data give no sign that the two differ, and the single slope, a
# blend that leans toward the better known of them, was a fair summary.

# %% [markdown]
# ### Exercise 24: Crossed or nested?
#
# The table `songs` holds each Spotify track once: it is the raw table after
# `drop_duplicates("track_id")`. A song has an `artist`, a `genre` and a `subgenre`. Count from the
# table which of these factors are crossed, and which are nested.
#
# Model the score `energy` with no predictor, and with an intercept that varies by each of the
# three. Use $N(50, 25^2)$ for the global intercept and $\text{Exp}(0.1)$ for all four standard
# deviations. These take the place of `Decov`, so fit with `ch.fit(model, draws=2000, seed=SEED)`.
#
# Give the posterior means of the standard deviation between artists, of that between the subgenres
# of one genre, and of the correlation between two songs of one subgenre by different artists.
#
# Write the model in notation. Which of its standard deviations is the least certain, and why?
# <!-- given: 25 0.1 -->

# %%
songs = ch.load("spotify", raw=True).drop_duplicates("track_id")

# %% tags=["work"]
genres_of_subgenre = songs.groupby("subgenre")["genre"].nunique()
genres_of_artist = songs.groupby("artist")["genre"].nunique()
say(
    f"Of the {len(genres_of_subgenre)} subgenres, {(genres_of_subgenre == 1).sum()} lie in just "
    f"one genre, so they are nested in genres. Of the {len(genres_of_artist)} artists, "
    f"{(genres_of_artist > 1).sum()} span several, so artists are crossed with both."
)

# %% tags=["solution"]
spread = bmb.Prior("Exponential", lam=0.1)
terms = ["1|artist", "1|genre", "1|genre:subgenre"]
priors = {"Intercept": normal(50, 25), "sigma": spread}
priors |= dict.fromkeys(terms, normal(0, spread))
model = bmb.Model("energy ~ 1 + (1 | artist) + (1 | genre/subgenre)", songs, priors=priors)
energy_fit = ch.fit(model, draws=2000, seed=SEED)
energy_fit.summary().drop(columns="term").round(1)

# %% tags=["answer"]
draws = energy_fit.idata.posterior
artist, genre, subgenre = (draws[f"{term}_sigma"] for term in terms)
shared = genre**2 + subgenre**2
artist_sd, subgenre_sd = artist.mean(), subgenre.mean()
correlation = (shared / (shared + artist**2 + draws["sigma"] ** 2)).mean()
self_check(24, artist_sd=artist_sd, subgenre_sd=subgenre_sd, correlation=correlation)

# %% [markdown] tags=["work"]
# For song $i$ by artist $j$, in subgenre $l$ of genre $k$, with the priors of the question:
#
# $$
# \begin{aligned}
# Y_{ijkl} &\sim N(\beta_0 + a_j + g_k + s_{kl}, \sigma_y^2) \\
# a_j &\sim N(0, \sigma_a^2), \quad g_k \sim N(0, \sigma_g^2), \quad s_{kl} \sim N(0, \sigma_s^2)
# \end{aligned}
# $$
#
# Two songs of one subgenre share $g_k$ and $s_{kl}$, so their correlation is
# $\sigma_g^2 + \sigma_s^2$ over the sum of all four variances. The least certain is $\sigma_g$. It
# rests on six genres, however many songs each of them has.

# %% [markdown]
# ## How far have you come?

# %%
self_check.progress()

# %% [markdown]
# When all are right, take [your own data](../07_your_own_data.ipynb) through the same steps.

# %%
versions(SEED)
