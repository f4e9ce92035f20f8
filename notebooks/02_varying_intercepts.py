# %% [markdown]
# # Varying intercepts
#
# Some people are simply faster than others. A model that gives each runner their own level, and
# treats those levels as draws from one population, finds the effect of age that complete pooling
# missed. It also measures how much runners differ.
#
# You will learn to
#
# - write a hierarchical model in three layers, and check its priors by simulation;
# - read the posterior for the population and for single runners;
# - split the variability into a part between runners and a part within them;
# - fit the model with Bambi alone, and say what `ch.fit` adds.

# %%
import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd

import chapter17 as ch
from chapter17 import plots
from chapter17.course import check, say, versions

SEED = 84735
running = ch.load("running")

# %% [markdown]
# ## The model, layer by layer
#
# **Layer 1: races within a runner.** Runner $j$'s net times $Y_{ij}$ scatter around a line in their
# age $X_{ij}$:
#
# $$
# \begin{aligned}
# Y_{ij} \mid \beta_{0j}, \beta_1, \sigma_y &\sim N(\mu_{ij}, \sigma_y^2) \\
# \mu_{ij} &= \beta_{0j} + \beta_1 X_{ij}
# \end{aligned}
# $$
#
# The intercept $\beta_{0j}$ carries a $j$: it is this runner's own baseline. The slope $\beta_1$
# does not: everyone ages at one rate, so the lines are parallel. That is a strong assumption, and
# [the next notebook](03_varying_slopes.ipynb) relaxes it. The scatter $\sigma_y$ of races around a
# runner's line is also the same for all.
#
# **Layer 2: runners within a population.** The baselines are neither equal nor unrelated. They are
# independent draws from one distribution:
#
# $$
# \beta_{0j} \mid \beta_0, \sigma_0 \overset{\text{ind}}{\sim} N(\beta_0, \sigma_0^2)
# $$
#
# Here $\beta_0$ is the average runner's intercept, and $\sigma_0$ says how far apart the parallel
# lines lie. This layer does the pooling. With $\sigma_0 = 0$ all the lines coincide, which is
# complete pooling; as $\sigma_0$ grows without limit, the intercepts stop informing each other. We
# let the data choose.
#
# **Layer 3: priors on the global parameters.**
#
# $$
# \begin{aligned}
# \beta_0 &\sim N(m_0, s_0^2) \\
# \beta_1 &\sim N(m_1, s_1^2) \\
# \sigma_y &\sim \text{Exp}(\ell_y) \\
# \sigma_0 &\sim \text{Exp}(\ell_0)
# \end{aligned}
# $$
#
# The lecture expects a typical runner to take about 100 minutes, give or take 10, and to lose about
# 2.5 minutes a year, give or take 1. The rate $\ell_y = 0.072$ makes the prior mean of $\sigma_y$
# equal to the standard deviation of all the net times.
#
# In the formula, `(1 | runner)` reads "an intercept that varies by runner". Software writes it as
# $\beta_{0j} = \beta_0 + b_{0j}$, the global intercept plus a deviation $b_{0j} \sim N(0,
# \sigma_0^2)$.

# %%
priors = {
    "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
    "age": bmb.Prior("Normal", mu=2.5, sigma=1),
    "sigma": bmb.Prior("Exponential", lam=0.072),
}
model = bmb.Model("net ~ age + (1 | runner)", running, priors=priors)
covariance = ch.Decov()

# %% [markdown]
# `Decov` is rstanarm's default prior for the spread between groups, and the one behind the slides'
# numbers. Here it says $\sigma_0 / \sigma_y \sim \text{Exp}(1)$. The slides leave $\ell_0$ open; in
# effect the software took $\ell_0 = 1 / \sigma_y$. We try other choices further down.
#
# ## What do the priors claim?
#
# Priors are easier to judge on the scale of the data. A *prior predictive check* draws parameters
# from layer 3, runners from layer 2 and races from layer 1, without looking at the observed times.

# %%
prior = ch.prior_predictive(model, covariance, draws=5000, seed=SEED)
prior_summary = prior.summary()
prior_summary.round(1)

# %% [markdown]
# We asked for an intercept near 100, and the median of $\beta_0$ is near $-37$. Nothing is broken.
# The slides write $N(100, 10^2)$ as the prior of $\beta_0$, but rstanarm and Bambi both apply it to
# the line's height at the *mean* age, 55. That is what we meant: we have opinions about runners in
# their fifties, and none about newborns. The intercept at age 0 follows by extending the line
# back, to about $100 - 2.5 \times 55$.

# %%
mean_age = running["age"].mean()
typical = prior.expected(pd.DataFrame({"age": [mean_age]}), population=True)
check(
    "prior",
    mean_age=mean_age,
    height=typical.median(),
    beta_0=prior_summary.loc["beta_0", "median"],
)

# %%
plots.simulations(prior, n=5)

# %% [markdown]
# **Figure 2.1.** The observed races beside 5 data sets simulated from the priors.
# <!-- alt: Six panels of net time against age. The simulated data sets are centred near 100
# minutes. Some are tighter than the observed data and some are spread much more widely. -->

# %%
too_fast = (prior.predict() < 45).mean()
say(f"Of all the simulated times, **{too_fast:.0%}** are under 45 minutes.")

# %% [markdown]
# The simulated worlds are centred in a sensible place and differ widely in their spread. The
# wildest allow times under 45 minutes, which is about the best in the world, and even negative
# ones. So these priors are vaguer than our knowledge. That does little harm here: they leave plenty
# of room for data like ours.
#
# ## The posterior
#
# Now we condition on the observed races. `fit.priors` lists the priors that were really used, which
# is worth a look whenever you leave one to a default.

# %%
fit = ch.fit(model, covariance, draws=5000, seed=SEED)
fit.priors

# %%
summary = fit.summary(prob=0.8)
summary.round(2)

# %% [markdown]
# Before reading a posterior, ask whether the simulation can be trusted. There should be no
# *divergences*, and the largest $\hat R$ should be below 1.01;
# [notebook 4](04_posterior_simulation.ipynb) explains both. `ch.fit` warns if either goes wrong.

# %%
diagnostics = fit.diagnostics()
check(
    "intercepts",
    beta_1=summary.loc["beta_1", "median"],
    beta_1_lower=summary.loc["beta_1", "lower"],
    beta_1_upper=summary.loc["beta_1", "upper"],
    divergences=diagnostics["divergences"],
    r_hat=diagnostics["max_r_hat"],
)

# %% [markdown]
# The 80% credible interval for $\beta_1$ is $(1.02, 1.58)$, well above 0. A typical runner slows by
# about 1.3 minutes with each year of age.

# %%
plots.lines(fit, n=200)

# %% [markdown]
# **Figure 1.** 200 posterior draws of the global line, $\beta_0 + \beta_1 X$.
# <!-- alt: A bundle of lines over the cloud of races. Every line rises with age, and the bundle is
# much narrower than the cloud. -->

# %% [markdown]
# Every line rises. The bundle shows our uncertainty about the *average* runner, which is why most
# races lie outside it.
#
# ### The model or the prior?
#
# Complete pooling gave an interval that included 0. But that fit had weak priors, and this one has
# a prior that expects slowing, so the lecture's contrast changes two things at once. Let us change
# them one at a time.

# %%
weak = priors | {
    "Intercept": bmb.Prior("Normal", mu=0, sigma=35),
    "age": bmb.Prior("Normal", mu=0, sigma=15),
}
weak_model = bmb.Model("net ~ age + (1 | runner)", running, priors=weak)
fits = {
    "pooled, weak priors": ch.fit(
        bmb.Model("net ~ age", running, priors=weak),
        draws=5000,
        seed=SEED,
    ),
    "pooled, our priors": ch.fit(
        bmb.Model("net ~ age", running, priors=priors),
        draws=5000,
        seed=SEED,
    ),
    "hierarchical, weak priors": ch.fit(weak_model, covariance, seed=SEED),
    "hierarchical, our priors": fit,
}

# %%
slopes = pd.DataFrame({k: f.summary().loc["beta_1"] for k, f in fits.items()})
slopes = slopes.drop("term").T.astype(float)
slopes.round(2)

# %% [markdown]
# The prior alone moves the pooled interval off 0, to $(0.12, 1.17)$, because the pooled likelihood
# says so little. The hierarchical interval is about half as wide and hardly moves with the prior.
# With each runner's level accounted for, the slope comes almost entirely from comparing runners
# with their younger selves. The finding belongs to the model.

# %%
check(
    "slope_priors",
    pooled_weak_lower=slopes.loc["pooled, weak priors", "lower"],
    pooled_lower=slopes.loc["pooled, our priors", "lower"],
    pooled_upper=slopes.loc["pooled, our priors", "upper"],
    hierarchical_weak_lower=slopes.loc["hierarchical, weak priors", "lower"],
)

# %% [markdown]
# ## Runners 4 and 5
#
# The posterior also holds every runner's line, $\beta_{0j} + \beta_1 X$.

# %%
plots.lines(fit, groups=[4, 5], n=100)

# %% [markdown]
# **Figure 2.** 100 posterior draws of the lines of runners 4 and 5, with their races.
# <!-- alt: Two separate bundles of rising lines. Runner 4's lies far above runner 5's, and they do
# not touch. -->

# %% [markdown]
# Runner 4 is plainly the slower one. Do their intercepts say so too?
#
# Draws come as [xarray](https://docs.xarray.dev) arrays, whose axes have names: `chain` and `draw`,
# and here `group` and `coefficient`. You pick by label with `.sel`. Arithmetic works draw by draw,
# so any function of the parameters has a posterior that takes one line to compute.

# %%
beta_0j = fit.coefficients().sel(coefficient="Intercept")
four, five = beta_0j.sel(group="4"), beta_0j.sel(group="5")
beta_1 = fit.idata.posterior["age"]
quantities = {
    "runner 4 at age 0": four,
    "runner 5 at age 0": five,
    "runner 4 at age 55": four + 55 * beta_1,
    "runner 5 at age 55": five + 55 * beta_1,
    "runner 4 minus runner 5": four - five,
}
intervals = pd.DataFrame(
    [np.quantile(draws, [0.5, 0.1, 0.9]) for draws in quantities.values()],
    index=list(quantities),
    columns=["median", "lower", "upper"],
)
intervals.round(1)

# %% [markdown]
# The 80% intervals of the two intercepts overlap, which seems to contradict the figure. But an
# intercept is a time at age 0, and a small doubt about the slope becomes a large one when it is
# carried back 55 years. That doubt is *shared*: a draw with a steeper slope lowers both intercepts
# together. At age 55 the intervals are far apart, and in the difference the shared part cancels.
#
# So never compare two parameters by whether their intervals overlap. Compute the posterior of their
# difference: runner 4 is about 24 minutes slower.

# %%
check(
    "runners_4_and_5",
    lower_4=intervals.loc["runner 4 at age 0", "lower"],
    upper_5=intervals.loc["runner 5 at age 0", "upper"],
    difference=(four - five).mean(),
    slower=(four > five).mean(),
)

# %%
plots.group_lines(fit)

# %% [markdown]
# **Figure 3.** The posterior median lines of all 36 runners, with the global line.
# <!-- alt: Many thin parallel lines, all rising with age and spread widely above and below one
# thick global line. -->
# <!-- given: 36 -->

# %% [markdown]
# ## Two sources of variability
#
# The vertical spread of those lines is $\sigma_0$, the variability *between* runners. The scatter
# of races around one line is $\sigma_y$, the variability *within* a runner.

# %%
sigma_0 = fit.idata.posterior["1|runner_sigma"]
sigma_y = fit.idata.posterior["sigma"]
plots.densities(
    {"Within a runner, σy": sigma_y, "Between runners, σ₀": sigma_0},
    label="Standard deviation (minutes)",
    style=plots.STYLES["varying intercepts"],
)

# %% [markdown]
# **Figure 2.2.** The posteriors of the two standard deviations.
# <!-- alt: A tall narrow peak near 5.25 minutes for the variability within a runner, and a low wide
# one near 13 minutes for the variability between runners. -->

# %% [markdown]
# Runners differ from each other much more than from themselves. We are also less sure of
# $\sigma_0$, since it is learned from 36 runners and not from all their races.
#
# For a randomly chosen runner of a given age, the two variances add up. The share that lies between
# runners is
#
# $$
# \frac{\sigma_0^2}{\sigma_0^2 + \sigma_y^2}.
# $$
#
# It is also the correlation between two races of one runner, age aside, and so is called the
# *intraclass correlation*. The slides plug in point estimates. For $\sigma_y$ they use the
# posterior mean, and for $\sigma_0$ the root of the posterior mean of $\sigma_0^2$, because that is
# what R's `tidy` prints.

# %%
sigma_0_hat = np.sqrt((sigma_0**2).mean())
sigma_y_hat = sigma_y.mean()
share = fit.variance_shares()["between"]  # the formula, draw by draw
check(
    "variability",
    sigma_0=sigma_0_hat,
    sigma_y=sigma_y_hat,
    ratio=sigma_0_hat / sigma_y_hat,
    share=sigma_0_hat**2 / (sigma_0_hat**2 + sigma_y_hat**2),
    share_lower=share.quantile(0.1),
    share_upper=share.quantile(0.9),
    sigma_0_median=sigma_0.median(),
)

# %% [markdown]
# With $\hat\sigma_0 = 13.3$ and $\hat\sigma_y = 5.25$, the spread between runners is 2.53 times
# that within, and the slides put its share of the variance at 86.7%.
#
# Two small things may puzzle you. Our summary showed 13.1 for $\sigma_0$: that is the median, which
# is lower because the posterior has a long right tail. And if you redo the slides' sum, the last
# digit differs.

# %%
say(f"The rounded estimates give {13.3**2 / (13.3**2 + 5.25**2):.3f}.")

# %% [markdown]
# Neither matters beside the share's own uncertainty. Computed draw by draw, its 80% interval is
# $(0.82, 0.90)$.
#
# ### Does the prior on the spread matter?
#
# To fit $\sigma_0 \sim \text{Exp}(\ell_0)$ just as the slides write it, leave out `Decov` and give
# Bambi a prior for the term `1|runner`. Layer 2 appears in the code as a prior within a prior.


# %%
def with_rate(rate):
    spread = bmb.Prior("Exponential", lam=rate)
    layer_2 = {"1|runner": bmb.Prior("Normal", mu=0, sigma=spread)}
    formula = "net ~ age + (1 | runner)"
    return bmb.Model(formula, running, priors=priors | layer_2)


tight = ch.fit(with_rate(1), draws=5000, seed=SEED).idata.posterior
loose = ch.fit(with_rate(0.072), draws=5000, seed=SEED).idata.posterior
check(
    "spread_priors",
    tight_sigma_0=np.sqrt((tight["1|runner_sigma"] ** 2).mean()),
    loose_sigma_0=np.sqrt((loose["1|runner_sigma"] ** 2).mean()),
    tight_beta_1=tight["age"].mean(),
    loose_beta_1=loose["age"].mean(),
)

# %% [markdown]
# $\text{Exp}(1)$ on $\sigma_0$ itself says that runners differ by about a minute. The data protest,
# but the estimate still drops from 13.3 to 11.7. The much wider $\text{Exp}(0.072)$ gives 13.7. The
# slope barely notices. A prior on a standard deviation has units, so check that it suits yours.
#
# ## The same model with Bambi alone
#
# The standard way to fit a Bambi model is its own `fit` method. It builds a PyMC model and hands
# every parameter to NUTS, the Markov chain sampler that Stan also uses; nutpie is a fast version of
# it. The draws come back in the format of ArviZ, the library for summarising and plotting them.
# Bambi has no `Decov`, so we use the $\text{Exp}(0.072)$ version.

# %%
bambi_model = with_rate(0.072)
bambi_idata = bambi_model.fit(
    draws=1000,
    chains=4,
    cores=1,
    inference_method="nutpie",
    random_seed=SEED,
    progressbar=False,
    quiet=True,
)

# %% [markdown]
# `ch.fit` takes the very same model, and its `fit.idata` has the same format and names. So one
# ArviZ function serves both. The column `ess_bulk`, the *effective sample size*, says how many
# independent draws the correlated ones are worth.

# %%
routes = {
    "Bambi": bambi_idata,
    "ch.fit": ch.fit(bambi_model, draws=1000, seed=SEED).idata,
}
names = ["age", "sigma", "1|runner_sigma"]
both = pd.concat(
    {k: az.summary(v, names, round_to="none") for k, v in routes.items()},
)
both[["mean", "sd", "ess_bulk", "r_hat"]].round(2).astype({"ess_bulk": int})

# %%
ess = both["ess_bulk"].xs("1|runner_sigma", level=1)
check(
    "bambi",
    beta_1=both.loc[("Bambi", "age"), "mean"],
    sigma_0=both.loc[("Bambi", "1|runner_sigma"), "mean"],
    gain=ess["ch.fit"] / ess["Bambi"],
)

# %% [markdown]
# The two routes agree on the posterior. They differ in how well they explore it: Bambi's draws of
# $\sigma_0$ are worth far fewer independent ones, too few to keep $\hat R$ reliably below 1.01. For
# a report you would raise `draws`. Here is what the helper adds.
#
# | | `model.fit()` | `ch.fit(model)` |
# |---|---|---|
# | Scope | many families, any grouping | Normal response, one grouping factor |
# | NUTS samples | every parameter | the variance parameters; the rest are drawn exactly |
# | Varying intercepts and slopes | independent | correlated |
# | The lecture's `Decov` prior | no | yes |
# | A new runner | borrows a known runner's effects | is drawn from layer 2 |
# | A poor simulation | with nutpie, yours to spot | gives a warning with advice |
#
# For counts, yes-or-no responses or crossed groups, use Bambi's own `fit`.
#
# ## Recap
#
# - A varying-intercepts model has three layers: races around a runner's line, runners around the
#   global line, and priors. The intercept's prior applies at the mean age.
# - Runners slow by about 1.3 minutes a year, with 80% interval $(1.02, 1.58)$.
# - To compare two runners, take the posterior of their difference.
# - About 87% of the variance at a given age lies between runners. Complete pooling treated all of
#   it as noise.
#
# Next: [what if runners age at different rates?](03_varying_slopes.ipynb)

# %%
versions(SEED)
