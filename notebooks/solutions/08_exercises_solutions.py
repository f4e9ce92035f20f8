# %% [markdown]
# # Exercises with solutions
#
# Sixteen exercises on sleep, voices and coffee. They follow the five sections of the course and
# end with an analysis of your own, and each one checks your numbers.
#
# Work in the empty cell under a question. Then put your results in place of the `...` in the next
# cell and run it. The check allows for Monte Carlo error, so any seed will do, and it gives a hint
# if it recognises a mistake. Type at least three significant digits, or pass the variable itself.
# Nothing checks the written answers, so hold them up against the notebook that each part names.

# %%
import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd

import chapter17 as ch
from chapter17 import plots
from chapter17.course import versions
from chapter17.course.exercises import SelfCheck

SEED = 84735
self_check = SelfCheck()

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
# **Figure 8.1.** Reaction times over the sleep study, one panel for each subject.
# <!-- alt: A grid of small scatter plots of reaction time against day. Most subjects get slower,
# some steeply, and a few hardly change. -->

# %% [markdown]
# The checks expect the priors below, so pass them to every model.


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
# Fit a model that has a group term with `ch.fit(model, **GROUPED)`, and one that has none with
# `ch.fit(model, **POOLED)`. Every interval is equal-tailed and holds 80% of the probability.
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
# a different person. Give the interval for the effect of politeness.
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
# **Figure 8.2.** Each arrow leads from a subject's own line to their partially pooled one.
# The level is taken on the mean day, where it is more closely tied to the slope than on day 0.
# <!-- alt: Arrows in the plane of level and slope point inward, toward the centre of nested
# ellipses. The arrow of subject 335 starts at a negative slope and ends near zero. -->

# %% tags=["answer"]
slope = slopes.sel(group="335").mean()
moved = (slope - own_slope) / (global_slope - own_slope)
self_check(11, slope=slope, moved=moved)

# %% [markdown] tags=["work"]
# More. Three days would say less about the subject's own slope, so the population would count for
# more. With all ten days the model still believes that this subject is unusual, but no longer that
# short sleep helps them.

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
# **Figure 8.3.** Predicted reaction times on day 9 for subject 308 and for a new person.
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
# Which question does each comparison answer, and which model would you choose?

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
# asks how well we predict the whole record of a stranger. Varying slopes win both times, but by
# only one or two standard errors of the difference (`dse`), which alone would not settle it.
# Figure 8.1 and the interval for $\sigma_1$ point the same way, so choose varying slopes.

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
# A buyer tastes a batch from a farm that is new to them. Does the grade for `aftertaste` help to
# predict its rating, beyond the grade for `aroma`?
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
# **Figure 8.4.** The observed ratings beside ratings simulated from the model with both grades.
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
# Aftertaste helps. For a farm that the model has not seen, it raises the ELPD by well over two
# standard errors. The slope of aroma falls by about half, because the two grades rise together and
# aroma was standing in for both. Three cautions apply. The results cover named farms only. A few
# batches rate far lower than a Normal model expects, so it understates the risk of a very poor
# batch. And the grades are themselves parts of the rating, so the slopes serve for prediction and
# say nothing about cause.

# %% [markdown]
# ## How far have you come?

# %%
self_check.progress()

# %% [markdown]
# When all are right, take [your own data](../07_your_own_data.ipynb) through the same steps.

# %%
versions(SEED)
