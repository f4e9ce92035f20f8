# %% [markdown]
# # Exercises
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
# These go with [notebook 1](01_hierarchical_models.ipynb).
#
# ### Exercise 1: Ignore the speakers
#
# Is polite speech lower in pitch? Regress `pitch` on `attitude` as if every row came from
# a different person. Give the interval for the effect of politeness: polite minus informal, in Hz.
#
# Then say which assumption of this model the data break.

# %%
# Your code here.

# %%
lower = ...
upper = ...
self_check(1, lower=lower, upper=upper)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ### Exercise 2: A line for everyone
#
# Fit a least-squares line of `Reaction` on `Days` to each subject alone; `np.polyfit` will do.
# Give the slope of subject 335, and the sample standard deviation of all the subjects' slopes.
#
# Is that standard deviation likely to overstate or understate how much the true slopes differ?
# What can these lines say about a person who was not in the study?
# <!-- given: 335 -->

# %%
# Your code here.

# %%
own_slope = ...
slope_sd = ...
self_check(2, own_slope=own_slope, slope_sd=slope_sd)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ## Varying intercepts
#
# These go with [notebook 2](02_varying_intercepts.ipynb).
#
# ### Exercise 3: What the prior says about day 0
#
# Take the model `Reaction ~ Days + (1 | Subject)` with `sleep_priors`. What are the prior mean and
# the prior standard deviation of $\beta_0$, the typical reaction time on day 0? Work them out on
# paper. Then confirm them with `ch.prior_predictive(model, **GROUPED)`.

# %%
# Your code here.

# %%
prior_mean = ...
prior_sd = ...
self_check(3, prior_mean=prior_mean, prior_sd=prior_sd)

# %% [markdown]
# ### Exercise 4: Give each speaker a baseline
#
# Add a varying intercept for `subject` to the model of Exercise 1, and give the interval for the
# effect of politeness again.
#
# The data are the same. Why does the interval change as it does?

# %%
# Your code here.

# %%
lower = ...
upper = ...
self_check(4, lower=lower, upper=upper)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ### Exercise 5: Between and within
#
# Fit the model of Exercise 3. Give the posterior medians of the standard deviations between
# subjects and within a subject. Then give the posterior mean of the share of the variance that
# lies between subjects, as a fraction.
#
# Say in one sentence what that share means for two measurements of one person.

# %%
# Your code here.

# %%
between = ...
within = ...
share = ...
self_check(5, between=between, within=within, share=share)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ### Exercise 6: One subject's baseline
#
# In the same fit, what is the posterior mean of $\beta_{0j}$ for subject 309? That is this
# subject's expected reaction time on day 0.
# <!-- given: 309 -->

# %%
# Your code here.

# %%
baseline = ...
self_check(6, baseline=baseline)

# %% [markdown]
# ## Varying intercepts and slopes
#
# These go with [notebook 3](03_varying_slopes.ipynb).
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

# %%
# Your code here.

# %%
rho = ...
pi_0 = ...
spread = ...
self_check(7, rho=rho, pi_0=pi_0, spread=spread)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ### Exercise 8: Change the unit
#
# A colleague describes the same people as in Exercise 7, but measures time in weeks. What are their
# $\rho$ and $\pi_0$?
#
# Does a large $\pi_0$ show that varying slopes do not matter?

# %%
# Your code here.

# %%
rho_weeks = ...
pi_0_weeks = ...
self_check(8, rho_weeks=rho_weeks, pi_0_weeks=pi_0_weeks)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ### Exercise 9: Let the slopes vary
#
# Fit a model for the sleep data in which each subject has an intercept and a slope. Give the
# posterior median of $\sigma_1$ and the posterior mean of $\rho$.
#
# Look at their intervals too. Are you sure that the slopes differ? Are you sure of the sign of
# $\rho$?

# %%
# Your code here.

# %%
sigma_1 = ...
rho = ...
self_check(9, sigma_1=sigma_1, rho=rho)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ## Posterior simulation
#
# These go with [notebook 4](04_posterior_simulation.ipynb).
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

# %%
# Your code here.

# %%
parameters = ...
effective_draws = ...
self_check(10, parameters=parameters, effective_draws=effective_draws)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ### Exercise 11: Shrinkage
#
# In Exercise 2, subject 335 seemed to get faster on short sleep. Give the posterior mean of this
# subject's slope in the fit of Exercise 9. What fraction of the way has it moved from the
# least-squares slope to the posterior mean of $\beta_1$?
#
# Would it have moved more or less if the subject had been tested on only three days?

# %%
# Your code here.

# %%
slope = ...
moved = ...
self_check(11, slope=slope, moved=moved)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ## Prediction and comparison
#
# These go with [notebook 5](05_model_comparison.ipynb).
#
# ### Exercise 12: Someone we know, and someone new
#
# With the fit of Exercise 9, predict a fresh measurement on day 9 for subject 308, and one for a
# person who was not in the study. Give the width of each prediction interval in ms.
#
# Name the sources of uncertainty in each.
# <!-- given: 308 -->

# %%
# Your code here.

# %%
known_width = ...
new_width = ...
self_check(12, known_width=known_width, new_width=new_width)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ### Exercise 13: Are the slopes worth it?
#
# Compare the fits of Exercises 5 and 9. How much ELPD do varying slopes gain when one measurement
# is left out at a time? How much when one whole subject is left out?
#
# Which question does each comparison answer? Do they clearly separate the models? Which model would
# you report, and on what grounds?

# %%
# Your code here.

# %%
gain_by_row = ...
gain_by_group = ...
self_check(13, gain_by_row=gain_by_row, gain_by_group=gain_by_group)

# %% [markdown]
# *Write your answer here.*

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

# %%
# Your code here.

# %%
rows_used = ...
gap = ...
self_check(14, rows_used=rows_used, gap=gap)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ### Exercise 15: A tempting repair
#
# Fit the model of Exercise 14. Then keep every row by calling each blank farm `"unknown"`, and fit
# it again. (The column is a category, so convert it with `.astype(object)` before you fill it.)
# Give the posterior mean of the slope of `aroma` in each fit.
#
# The second fit has more data and a narrower interval. Why is it not simply the better one?

# %%
# Your code here.

# %%
named_slope = ...
lumped_slope = ...
self_check(15, named_slope=named_slope, lumped_slope=lumped_slope)

# %% [markdown]
# *Write your answer here.*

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

# %%
# Your code here.

# %%
aroma_slope = ...
gain = ...
self_check(16, aroma_slope=aroma_slope, gain=gain)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ## Write it down
#
# These go with notebooks [2](02_varying_intercepts.ipynb) and [3](03_varying_slopes.ipynb),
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

# %%
# Your code here.

# %%
one_speaker = ...
two_speakers = ...
self_check(17, one_speaker=one_speaker, two_speakers=two_speakers)

# %% [markdown]
# *Write your answer here.*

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

# %%
# Your code here.

# %%
slope_prior_sd = ...
noise_rate = ...
self_check(18, slope_prior_sd=slope_prior_sd, noise_rate=noise_rate)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ## The model in PyMC
#
# These go with [notebook 9](09_pymc.ipynb). For PyMC and for Bambi's own `fit`, the checks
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


# %%
# Your code here.

# %%
typical_level = ...
level_sd = ...
upper = ...
self_check(19, typical_level=typical_level, level_sd=level_sd, upper=upper)

# %% [markdown]
# *Write your answer here.*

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

# %%
# Your code here.

# %%
scenario_sd = ...
neck = ...
self_check(20, scenario_sd=scenario_sd, neck=neck)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ## Other kinds of noise
#
# These go with [notebook 10](10_runner_17.ipynb). `ch.fit` cannot fit them, so use Bambi's own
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

# %%
# Your code here.

# %%
heavy_slope = ...
nu = ...
sceptical_nu = ...
self_check(21, heavy_slope=heavy_slope, nu=nu, sceptical_nu=sceptical_nu)

# %% [markdown]
# *Write your answer here.*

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


# %%
# Your code here.

# %%
tau = ...
refitted = ...
self_check(22, tau=tau, refitted=refitted)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ## More layers
#
# These go with [notebook 11](11_more_layers.ipynb), and use `ch.fit` again.
#
# ### Exercise 23: A better batch, or a better farm?
#
# On the named farms, split `aroma` into the farm's mean and the distance from it. Put both in the
# model of Exercise 14 in place of `aroma`, each with the prior of `aroma`, and fit with `GROUPED`.
# Give the posterior means of the slopes within farms and between them.
#
# Which of the two terms is a group-level predictor, and why is its interval the wider? Was the
# single slope of Exercise 15 misleading?

# %%
# Your code here.

# %%
slope_within = ...
slope_between = ...
self_check(23, slope_within=slope_within, slope_between=slope_between)

# %% [markdown]
# *Write your answer here.*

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

# %%
# Your code here.

# %%
artist_sd = ...
subgenre_sd = ...
correlation = ...
self_check(24, artist_sd=artist_sd, subgenre_sd=subgenre_sd, correlation=correlation)

# %% [markdown]
# *Write your answer here.*

# %% [markdown]
# ## How far have you come?

# %%
self_check.progress()

# %% [markdown]
# When all are right, take [your own data](07_your_own_data.ipynb) through the same steps.

# %%
versions(SEED)
