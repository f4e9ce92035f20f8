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
#
# The text describes the run with the lecture's priors. If you change one, go by the outputs.

# %%
import warnings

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
# Layer 2 rests on *exchangeability*: before we see the times, shuffling the runners' labels would
# change none of our beliefs. That does not make the runners equal. It says that we have no reason
# to expect runner 4 to be slower than runner 5, or the reverse. Then each runner tells us about the
# population, and the population tells us about every other runner, even a new one.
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
# Read from the top down, the layers are a recipe for making data.

# %% tags=["remove-input"] jupyter={"source_hidden": true}
ax = plots.axes(height=3.0)
box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": "grey"}
arrow = {"arrowstyle": "->", "color": "grey", "shrinkA": 14, "shrinkB": 14}
centred = {"ha": "center", "va": "center", "size": 12}
ax.text(2.4, 2, r"$\beta_0,\ \sigma_0$", bbox=box, **centred)
for x, j in [(1.2, 1), (2.4, 2), (4.0, 36)]:
    ax.text(x, 1, rf"$\beta_{{0,{j}}}$", bbox=box, **centred)
    ax.text(x, 0, rf"$Y_{{1,{j}}},\ Y_{{2,{j}}}, \ldots$", bbox=box | {"fc": "0.9"}, **centred)
    ax.annotate("", (x, 1.2), (2.4, 1.8), arrowprops=arrow | {"shrinkA": 2, "shrinkB": 2})
    ax.annotate("", (x, 0), (x, 1), arrowprops=arrow)
for y in (0, 1):
    ax.text(3.2, y, "…", **centred)
ax.plot([0.55, 4.7, 4.7, 0.55, 0.55], [-0.3, -0.3, 0.3, 0.3, -0.3], ":", color="grey")
ax.text(4.55, 2, r"$\beta_1,\ \sigma_y$", bbox=box, **centred)
ax.annotate("", (4.55, 0.3), (4.55, 2), arrowprops=arrow | {"shrinkB": 0})
for y, layer in enumerate(["Layer 1\nraces", "Layer 2\nrunners", "Layer 3\nglobal\nparameters"]):
    ax.text(-0.3, y, layer, va="center")
ax.set(xlim=(-0.3, 4.95), ylim=(-0.4, 2.3))
ax.axis("off")
ax.figure

# %% [markdown]
# <a id="figure-2.1"></a>**Figure 2.1.** The three layers. Only the shaded races are observed. All
# of them share $\beta_1$ and $\sigma_y$.
# <!-- alt: A tree. At the top, the global intercept and the spread between runners point to one
# intercept for each runner. Each intercept points to that runner's races. The slope and the spread
# within runners point to all the races. -->

# %% [markdown]
# **Question.** Suppose that the file told us which runners train with a club. Would the intercepts
# still be exchangeable?
#
# <details><summary>Answer</summary>
#
# No: we would expect the members to be faster before seeing any times. Add membership as a
# predictor, and what it leaves unexplained is exchangeable again.
# [Notebook 11](11_more_layers.ipynb) adds such group-level predictors.
#
# </details>

# %% [markdown]
# The lecture expects a typical runner to take about 100 minutes, give or take 10, and to lose about
# 2.5 minutes a year, give or take 1. The rate $\ell_y = 0.072$ puts the prior mean of $\sigma_y$ at
# about the standard deviation of all the net times.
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
# `Decov` is rstanarm's default prior for the spread between groups. Here it says
# $\sigma_0 / \sigma_y \sim \text{Exp}(1)$, so $\ell_0 = 1 / \sigma_y$. We try other choices further
# down.
#
# > **On the slides.** They leave $\ell_0$ open. Their numbers come from this default.

# %% [markdown]
# **Try this.** Follow the arrows yourself. With `rng = np.random.default_rng()`, make six runners'
# levels with `levels = rng.normal(90, 13, size=6)`, and five races each with
# `rng.normal(levels, 5, size=(5, 6))`. Can you tell the columns apart? And with 1 in the place of
# 13?
# <!-- given: 90 13 6 -->

# %% [markdown]
# ## What do the priors claim?
#
# Priors are easier to judge on the scale of the data. A *prior predictive check* draws parameters
# from layer 3, runners from layer 2 and races from layer 1, without looking at the observed times.

# %% [markdown]
# **Question.** Should the simulated times look like the observed ones?
#
# <details><summary>Answer</summary>
#
# They need not: the priors have not seen the data. They should cover all that we find plausible,
# and little that is absurd.
#
# </details>

# %%
prior = ch.prior_predictive(model, covariance, draws=5000, seed=SEED)
prior_summary = prior.summary()
prior_summary.round(1)

# %% [markdown]
# We asked for an intercept near 100, and the median of $\beta_0$ is far below 0. Nothing is broken.
# Bambi, like rstanarm, applies that prior to the line's height at the *mean* age, 55. That is what
# we meant: we have opinions about runners in their fifties, and none about newborns. The intercept
# at age 0 follows by extending the line back 55 years, at 2.5 minutes a year.
#
# > **On the slides.** $N(100, 10^2)$ is written as the prior of $\beta_0$ itself. The fit behind
# > them applies it at the mean age, as ours does.

# %%
plots.simulations(prior, n=5)

# %% [markdown]
# <a id="figure-2.2"></a>**Figure 2.2.** The observed races beside 5 data sets simulated from the
# priors.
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

# %% [markdown]
# **Try this.** Give `sigma` the rate `lam=0.2`, for a prior mean of 5 minutes. What becomes of the
# impossible times?
# <!-- given: 0.2 -->

# %% [markdown]
# ## The posterior

# %% [markdown]
# **Question.** Complete pooling could not tell whether the slope is positive. We now add a
# parameter for every runner. Will the slope's interval be wider or narrower?
#
# <details><summary>Answer</summary>
#
# Narrower. The intercepts take up the lasting differences between runners, which complete pooling
# counted as noise.
#
# </details>

# %% [markdown]
# Now we condition on the observed races. `fit.priors` lists each prior in use, under the name that
# sets it, and says whether it is yours or a default.

# %%
fit = ch.fit(model, covariance, draws=5000, seed=SEED)
fit.priors

# %%
summary = fit.summary(prob=0.8)
slope = summary.loc["beta_1"]
summary.round(2)

# %%
say(
    f"A typical runner's time changes by {slope['median']:+.2f} minutes a year, with 80% "
    f"credible interval **({slope['lower']:.2f}, {slope['upper']:.2f})**."
)

# %%
check("intercepts", beta_1_lower=slope["lower"], beta_1_upper=slope["upper"])

# %% [markdown]
# The interval lies well above 0: runners slow down. `ch.fit` would have warned us if the simulation
# looked unsound, and [notebook 4](04_posterior_simulation.ipynb) shows what it looks for.

# %%
plots.lines(fit, n=200)

# %% [markdown]
# <a id="figure-2.3"></a>**Figure 2.3.** 200 posterior draws of the global line,
# $\beta_0 + \beta_1 X$. This is the slides' Figure 1.
# <!-- alt: A bundle of lines over the cloud of races. Every line rises with age, and the bundle is
# much narrower than the cloud. -->

# %% [markdown]
# Every line rises, unlike those of [Figure 1.2](01_hierarchical_models.ipynb#figure-1.2). The
# bundle shows our uncertainty about the *average* runner, which is why most races lie outside it.
#
# ### The model or the prior?
#
# Complete pooling gave an interval that included 0. But that fit had weak priors, and this one has
# a prior that expects slowing. We have changed two things at once, so let us change them one at a
# time.

# %%
weak = priors | {
    "Intercept": bmb.Prior("Normal", mu=0, sigma=35),
    "age": bmb.Prior("Normal", mu=0, sigma=15),
}


# %%
def slope_under(formula, priors, covariance=None):
    model = bmb.Model(formula, running, priors=priors)
    fit = ch.fit(model, covariance, draws=5000, seed=SEED)
    return fit.summary().loc["beta_1"]


hierarchical = "net ~ age + (1 | runner)"
rows = {
    "pooled, weak priors": slope_under("net ~ age", weak),
    "pooled, our priors": slope_under("net ~ age", priors),
    "hierarchical, weak priors": slope_under(hierarchical, weak, covariance),
    "hierarchical, our priors": slope,
}
slopes = pd.DataFrame(rows).drop("term").T.astype(float)
slopes.round(2)

# %% [markdown]
# The prior alone moves the pooled interval off 0, because the pooled likelihood says so little. The
# hierarchical interval is about half as wide and hardly moves with the prior. With each runner's
# level accounted for, the slope comes almost entirely from comparing runners with their younger
# selves. So the positive slope does not depend on our prior.
#
# > **On the slides.** The two fits are contrasted as they stand, each with its own priors.
#
# ### Age or the calendar?
#
# To call that slope *ageing* takes an assumption. A runner who is a year older is also running a
# later edition of the race. Count the values that `year - age` takes for each runner.

# %%
races = ch.load("running", raw=True).dropna()
born = (races["year"] - races["age"]).groupby(races["runner"]).nunique()
say(f"It has a single value for {(born == 1).sum()} of the {len(born)} runners.")

# %% [markdown]
# Within a runner, age and year move in step. If the race itself grew slower, through a denser crowd
# or warmer springs, the times would look just the same. Our slope is the sum of ageing and any such
# trend, and **we assume that the race has no trend**. Only a comparison of different people in the
# same year could part the two, and that brings back all the differences between people.

# %% [markdown]
# **Try this.** Fit `"net ~ age + year + (1 | runner)"` to `races`, with the priors `weak`. What
# happens to the interval for age? Add up the two slopes.

# %% [markdown]
# ## Runners 4 and 5
#
# The posterior also holds every runner's line, $\beta_{0j} + \beta_1 X$.

# %%
plots.lines(fit, groups=[4, 5], n=100)

# %% [markdown]
# <a id="figure-2.4"></a>**Figure 2.4.** 100 posterior draws of the lines of runners 4 and 5, with
# their races. This is the slides' Figure 2.
# <!-- alt: Two separate bundles of rising lines. Runner 4's lies far above runner 5's, and they do
# not touch. -->

# %% [markdown]
# **Question.** Runner 4 is plainly the slower one. Can the 80% intervals of their two intercepts
# still overlap?
#
# <details><summary>Answer</summary>
#
# Yes. An intercept is a time at age 0. Extend both bundles that far to the left, and they spread
# into each other.
#
# </details>

# %% [markdown]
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
# The 80% intervals of the two intercepts do overlap. A small doubt about the slope becomes a large
# one when it is carried back 55 years. But that doubt is *shared*: a draw with a steeper slope
# lowers both intercepts together. At age 55 the intervals are far apart, and in the difference the
# shared part cancels.
#
# So never compare two parameters by whether their intervals overlap. Compute the posterior of their
# difference, as in the last row.

# %% [markdown]
# **Try this.** `(four > five).mean()` is the probability that runner 4 is the slower. Compute it,
# then put runner 10 in the place of runner 5.

# %% [markdown]
# ## Two sources of variability
#
# Now we look at all the runners at once.

# %%
plots.group_lines(fit)

# %% [markdown]
# <a id="figure-2.5"></a>**Figure 2.5.** The posterior median lines of all 36 runners, with the
# global line. This is the slides' Figure 3.
# <!-- alt: Many thin parallel lines, all rising with age and spread widely above and below one
# thick global line. -->

# %% [markdown]
# The vertical spread of those lines is $\sigma_0$, the variability *between* runners. The scatter
# of races around one line is $\sigma_y$, the variability *within* a runner. Bambi calls them
# `1|runner_sigma` and `sigma`.

# %% [markdown]
# **Question.** Which of the two will the data pin down more precisely?
#
# <details><summary>Answer</summary>
#
# $\sigma_y$. Every race speaks about it, but $\sigma_0$ is learned from only 36 runners.
#
# </details>

# %%
sigma_0 = fit.idata.posterior["1|runner_sigma"]
sigma_y = fit.idata.posterior["sigma"]
plots.densities(
    {"Within a runner, σy": sigma_y, "Between runners, σ₀": sigma_0},
    label="Standard deviation (minutes)",
    style=plots.STYLES["varying intercepts"],
)

# %% [markdown]
# <a id="figure-2.6"></a>**Figure 2.6.** The posteriors of the two standard deviations.
# <!-- alt: A tall narrow peak for the variability within a runner, and a low wide one, more than
# twice as far from zero, for the variability between runners. -->

# %% [markdown]
# Runners differ from each other much more than from themselves.
#
# For a randomly chosen runner of a given age, the two variances add up. The share that lies between
# runners is
#
# $$
# \frac{\sigma_0^2}{\sigma_0^2 + \sigma_y^2}.
# $$
#
# It is also the correlation between two races of one runner, age aside, and so is called the
# *intraclass correlation*. We compute it draw by draw, as `fit.variance_shares()["between"]` does.

# %%
share = sigma_0**2 / (sigma_0**2 + sigma_y**2)
lower, median, upper = np.quantile(share, [0.1, 0.5, 0.9])
say(
    f"The share between runners has median **{median:.2f}**, "
    f"with 80% interval ({lower:.2f}, {upper:.2f})."
)

# %% [markdown]
# > **On the slides.** The share is 86.7%, from the point estimates $\hat\sigma_0 = 13.3$ and
# > $\hat\sigma_y = 5.25$. They follow R's `tidy`, which prints the posterior mean of $\sigma_y$ and
# > the root of the posterior mean of $\sigma_0^2$. Our medians are a little lower, since both
# > posteriors have a long right tail. The panel uses the slides' estimators.

# %%
sigma_0_hat, sigma_y_hat = np.sqrt((sigma_0**2).mean()), sigma_y.mean()
plug_in = sigma_0_hat**2 / (sigma_0_hat**2 + sigma_y_hat**2)
check("variability", sigma_0=sigma_0_hat, sigma_y=sigma_y_hat, share=plug_in)

# %% [markdown]
# ### Does the prior on the spread matter?
#
# To choose the rate $\ell_0$ yourself, leave out `Decov` and give Bambi a prior for the term
# `1|runner`. Layer 2 appears in the code as a prior within a prior.


# %%
def with_rate(rate, **options):
    spread = bmb.Prior("Exponential", lam=rate)
    layer_2 = {"1|runner": bmb.Prior("Normal", mu=0, sigma=spread)}
    return bmb.Model(hierarchical, running, priors=priors | layer_2, **options)


# %%
fits = {
    "Decov": fit,
    "Exp(1)": ch.fit(with_rate(1), draws=5000, seed=SEED),
    "Exp(0.072)": ch.fit(with_rate(0.072), draws=5000, seed=SEED),
}
medians = pd.DataFrame({k: f.summary()["median"] for k, f in fits.items()}).T
medians[["beta_1", "sigma_0"]].round(2)

# %% [markdown]
# $\text{Exp}(1)$ on $\sigma_0$ itself says that runners differ by about a minute. The data protest,
# but the median still drops. The much wider $\text{Exp}(0.072)$ changes little, and the slope
# barely notices either. A prior on a standard deviation has units, so check that it suits yours.

# %% [markdown]
# **Try this.** Insist that runners are nearly alike: `ch.fit(with_rate(50)).summary()`. Which model
# do the slope and $\sigma_y$ now resemble?
# <!-- given: 50 -->

# %% [markdown]
# ## The same model with Bambi alone
#
# The standard way to fit a Bambi model is its own `fit` method. It builds a PyMC model and hands
# every parameter to NUTS, the Markov chain sampler that Stan also uses; nutpie is a fast version of
# it. Bambi has no `Decov`, so we use the $\text{Exp}(0.072)$ version.
#
# Bambi can give layer 2 to the sampler in two forms. The *centred* form samples each $b_{0j}$
# itself. The *non-centred* form, its default, samples a standard Normal $z_j$ and sets
# $b_{0j} = \sigma_0 z_j$.

# %% [markdown]
# **Question.** Do the two forms have different posteriors?
#
# <details><summary>Answer</summary>
#
# No, they are one model. But the sampler sees different shapes, and may explore one much faster
# than the other.
#
# </details>


# %%
def bambi_fit(model):
    with warnings.catch_warnings():  # a notice meant for Bambi's authors
        warnings.filterwarnings("ignore", "DataTree.ds is deprecated")
        return model.fit(
            draws=1000,
            chains=4,
            cores=1,
            inference_method="nutpie",
            random_seed=SEED,
            progressbar=False,
            quiet=True,
        )


# %%
routes = {
    "Bambi, non-centred": bambi_fit(with_rate(0.072)),
    "Bambi, centred": bambi_fit(with_rate(0.072, noncentered=False)),
    "ch.fit": ch.fit(with_rate(0.072), draws=1000, seed=SEED).idata,
}

# %% [markdown]
# All three results have the same format and names, so one ArviZ function serves them. The
# *effective sample size* (ESS) says how many independent draws the correlated ones are worth.


# %%
def report(idata):
    names = ["Intercept", "age", "sigma", "1|runner_sigma", "1|runner"]
    table = az.summary(idata, names, round_to="none")
    return {
        "β₁, mean": table.loc["age", "mean"],
        "σ₀, mean": table.loc["1|runner_sigma", "mean"],
        "ESS of σ₀": round(table.loc["1|runner_sigma", "ess_bulk"]),
        "smallest ESS": round(table["ess_bulk"].min()),
    }


reports = pd.DataFrame(map(report, routes.values()), index=list(routes))
reports.round(2)

# %% [markdown]
# The routes agree on the posterior, up to simulation error. Bambi's default explores $\sigma_0$
# slowly, and `noncentered=False` mends that. The centred form learns a spread faster when the data
# pin down each group's level, as ours do. The non-centred form is the better one when they say
# little about each group. [Notebook 9](09_pymc.ipynb) shows why.
#
# In either form the slowest parameter has only a small share of effective draws, so for a report
# you would raise `draws`, or tune nutpie as [notebook 10](10_runner_17.ipynb) does, which closes
# most of that gap. Here is what the helper adds.
#
# | | `model.fit()` | `ch.fit(model)` |
# |---|---|---|
# | Response | many families | Normal |
# | NUTS samples | every parameter | the variance parameters; the rest are drawn exactly |
# | Varying intercepts and slopes | independent | correlated |
# | The lecture's `Decov` prior | no | yes |
# | A new runner | borrows known runners' effects | is drawn from layer 2 |
# | A poor simulation | with nutpie, yours to spot | gives a warning with advice |
#
# For counts, yes-or-no responses or heavy tails, use Bambi's own `fit`, as
# [notebook 10](10_runner_17.ipynb) does.

# %% [markdown]
# **Try this.** Find the slow parameters of the centred form:
# `az.summary(routes["Bambi, centred"]).sort_values("ess_bulk")`.

# %% [markdown]
# ## Recap
#
# - A varying-intercepts model has three layers: races around a runner's line, runners around the
#   global line, and priors. The intercept's prior applies at the mean age.
# - Layer 2 treats the runners as exchangeable, and so lets them inform each other.
# - Runners slow by over a minute a year. That is ageing if the race itself has no trend.
# - To compare two runners, take the posterior of their difference.
# - Most of the variance at a given age lies between runners. Complete pooling treated all of it as
#   noise.
#
# Next: [what if runners age at different rates?](03_varying_slopes.ipynb)
#
# ## Checks
#
# These hold the notebook's other results to independent values, and its claims to bounds.

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
mean_age = running["age"].mean()
typical = prior.expected(pd.DataFrame({"age": [mean_age]}), population=True)
check(
    "prior",
    mean_age=mean_age,
    height=typical.median(),
    beta_0=prior_summary.loc["beta_0", "median"],
)
diagnostics = fit.diagnostics()
check(
    "intercepts",
    beta_1=slope["median"],
    divergences=diagnostics["divergences"],
    r_hat=diagnostics["max_r_hat"],
    in_step=(born == 1).sum(),
)
check(
    "slope_priors",
    pooled_weak_lower=slopes.loc["pooled, weak priors", "lower"],
    pooled_lower=slopes.loc["pooled, our priors", "lower"],
    pooled_upper=slopes.loc["pooled, our priors", "upper"],
    hierarchical_weak_lower=slopes.loc["hierarchical, weak priors", "lower"],
)
check(
    "runners_4_and_5",
    lower_4=intervals.loc["runner 4 at age 0", "lower"],
    upper_5=intervals.loc["runner 5 at age 0", "upper"],
    difference=(four - five).mean(),
    slower=(four > five).mean(),
)
check(
    "variability",
    ratio=sigma_0_hat / sigma_y_hat,
    share_lower=lower,
    share_upper=upper,
    sigma_0_median=sigma_0.median(),
)
tight, loose = (fits[name].idata.posterior for name in ["Exp(1)", "Exp(0.072)"])
check(
    "spread_priors",
    tight_sigma_0=np.sqrt((tight["1|runner_sigma"] ** 2).mean()),
    loose_sigma_0=np.sqrt((loose["1|runner_sigma"] ** 2).mean()),
    tight_beta_1=tight["age"].mean(),
    loose_beta_1=loose["age"].mean(),
)
ess, smallest = reports["ESS of σ₀"], reports["smallest ESS"]
check(
    "bambi",
    beta_1=reports.loc["Bambi, non-centred", "β₁, mean"],
    sigma_0=reports.loc["Bambi, non-centred", "σ₀, mean"],
    centred_sigma_0=reports.loc["Bambi, centred", "σ₀, mean"],
    gain=ess["ch.fit"] / ess["Bambi, non-centred"],
    centred_gain=ess["Bambi, centred"] / ess["Bambi, non-centred"],
    smallest_gain=smallest["ch.fit"] / smallest.drop("ch.fit").max(),
)

# %%
versions(SEED)
