# %% [markdown]
# # Hierarchical models with predictors
#
# Do runners slow down as they age? We put the question to the same people, racing year after year,
# and try the two obvious regressions. One ignores who ran each race, the other treats every runner
# as a separate study, and the ways in which they fail show what a better model needs.
#
# You will learn to
#
# - recognise grouped data, and ask what is missing from them;
# - write a Bayesian regression in Bambi and read its posterior;
# - explain why *complete pooling* and *no pooling* both fall short.
#
# The course follows Elvan Ceyhan's lecture slides for STAT7630 at Auburn University, which follow
# chapter 17 of *Bayes Rules!* by Johnson, Ott and Dogucu. When we say "the slides", we mean
# Ceyhan's.
#
# Answer each **Question** before you read on, and use each **Try this** to experiment. The text
# describes the run with the lecture's priors. If you change one, go by the outputs.

# %%
import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd
import seaborn as sns

import chapter17 as ch
from chapter17 import plots
from chapter17.course import check, plain, say, versions

SEED = 84735

# %% [markdown]
# ## Races within runners
#
# The Cherry Blossom race covers ten miles in Washington, D.C., each spring. Our file follows 36
# people who entered it repeatedly in their fifties and early sixties. Each row is one race by one
# runner, timed twice in minutes: `gun` counts from the starting signal, and `net` from the moment
# that the runner crossed the start line. Net time leaves out the wait in the crowd, so it is the
# response that we want.

# %%
races = ch.load("running", raw=True)
races.head(7).round(1)

# %% [markdown]
# **Question.** Two of this runner's net times are blank. What should we know before we drop such
# rows?
#
# <details><summary>Answer</summary>
#
# Why they are blank. If slow races went unrecorded, for instance, the rest would flatter everyone.
#
# </details>

# %%
missing = races["net"].isna()
missing.groupby(races["year"]).agg(races="size", blank="sum")

# %% [markdown]
# Of the 252 races, 67 have no net time. They are all the races of 1999, 2007 and 2008, and no
# others. The calendar decided what is missing, and not the runner's speed on the day. Like the
# lecture, we keep the other 185 races; we come back below to what that costs.
# <!-- given: 1999 2007 2008 -->

# %%
running = ch.load("running")
plots.data_panels(running, x="age", y="net", group="runner")

# %% [markdown]
# <a id="figure-1.1"></a>**Figure 1.1.** Net time against age, one panel a runner, on shared axes.
# <!-- alt: A grid of 36 small scatter plots. Within a panel the points lie close together and often
# drift upward with age. Their height differs greatly from panel to panel. -->

# %% [markdown]
# These are *grouped* data: races are nested within runners. Two features stand out. Runners differ
# from one another far more than one runner differs from year to year. And within a panel, times
# tend to creep upward. A good model has to see the small second effect through the large first one.
#
# Throughout, $Y_{ij}$ is the net time of runner $j$ in their race $i$, and $X_{ij}$ is their age at
# that race.

# %% [markdown]
# **Try this.** Put all the runners in one panel, with `plots.data(running, x="age", y="net")`. Can
# you still see the upward creep?

# %% [markdown]
# ## Complete pooling: one line for everyone
#
# Ordinary regression pours all the races into one pool and forgets who ran them:
#
# $$
# \begin{aligned}
# Y_{ij} \mid \beta_0, \beta_1, \sigma &\sim N(\mu_{ij}, \sigma^2) \\
# \mu_{ij} &= \beta_0 + \beta_1 X_{ij}
# \end{aligned}
# $$
#
# [Bambi](https://bambinos.github.io/bambi/) builds such a model from a formula, much as R does, and
# a dictionary of priors. These are the weak priors behind the lecture's fit: a slope of 15 minutes
# a year would be absurd, yet it is only one standard deviation from the prior mean. Nobody expects
# a time of 0 either, but the intercept's prior is so wide that the data overrule it. Note that
# `bmb.Prior` takes a Normal's standard deviation, where the notation $N(\mu, \sigma^2)$ shows its
# variance, and that an Exponential's `lam` is a rate, one over its mean.

# %%
pooled_model = bmb.Model(
    "net ~ age",
    running,
    priors={
        "Intercept": bmb.Prior("Normal", mu=0, sigma=35),
        "age": bmb.Prior("Normal", mu=0, sigma=15),
        "sigma": bmb.Prior("Exponential", lam=0.072),
    },
)

# %% [markdown]
# **Question.** Most panels of [Figure 1.1](#figure-1.1) drift upward. Must one line through all the
# races rise as steeply?
#
# <details><summary>Answer</summary>
#
# No. That line also compares different people. If the older runners happen to be the faster ones,
# it can be flat, or even fall.
#
# </details>

# %% [markdown]
# `ch.fit`, from this course's small helper package, simulates the posterior. It runs four Markov
# chains and keeps 5,000 draws from each. Its summary gives each parameter's posterior median and
# its 80% credible interval, with equal probability in the two tails.

# %%
pooled_fit = ch.fit(pooled_model, draws=5000, seed=SEED)
pooled_summary = pooled_fit.summary(prob=0.8)
pooled_summary.round(2)

# %% [markdown]
# The interval for the slope $\beta_1$ includes 0. This model cannot tell whether people get slower
# or faster in their fifties. That is hard to believe, and it is not what the panels suggested.
#
# Simulation gives slightly different digits on every seed. So a `check` panel compares a key result
# with its value from the slides or from an exact computation. The tolerance allows for rounding and
# simulation error. After you change a prior, a model or the data, expect it to report a difference.

# %%
slope = pooled_summary.loc["beta_1"]
check("pooled", beta_1_lower=slope["lower"], beta_1_upper=slope["upper"])

# %% [markdown]
# ### Draw the posterior
#
# The draws are in `pooled_fit.idata`, in the format of [ArviZ](https://python.arviz.org), the
# library for summarising them. We put 200 of them in a table. Each row is one plausible set of
# parameters.

# %%
sample = az.extract(pooled_fit.idata, num_samples=200, random_seed=SEED)
draws = sample.to_dataframe().reset_index(drop=True)
draws[["Intercept", "age", "sigma"]].head(3).round(2)

# %% [markdown]
# An intercept and a slope make a line, so we can draw every row. `plots.axes()` gives empty
# Matplotlib axes in the course's look.

# %%
ax = plots.axes()
sns.scatterplot(running, x="age", y="net", color="grey", ax=ax)
ages = np.array([50, 61])
for beta_0, beta_1 in zip(draws["Intercept"], draws["age"], strict=True):
    ax.plot(ages, beta_0 + beta_1 * ages, color="black", alpha=0.08, lw=1)
ax.set(xlabel="Age (years)", ylabel="Net time (minutes)")
ax.figure

# %% [markdown]
# <a id="figure-1.2"></a>**Figure 1.2.** 200 lines drawn from the complete-pooling posterior, over
# all the races.
# <!-- alt: A wide cloud of points crossed by a bundle of nearly flat lines. Some of the lines rise
# with age and some fall. -->

# %% [markdown]
# Some lines rise and some fall. From now on, `plots.lines(fit)` draws this picture for us.

# %% [markdown]
# **Try this.** `(draws["age"] > 0).mean()` estimates the probability that the line rises. Compute
# it. Then give `age` the prior `mu=2.5, sigma=1`, run the cells again, and see how far these data
# let a prior push the answer.
# <!-- given: 2.5 -->

# %% [markdown]
# ### What went wrong
#
# "The effect of age" can mean two comparisons. *Within* a runner: how does my time change when I am
# a year older? *Between* runners: how do the older people in this sample compare with the younger
# ones? Least squares can show them separately.


# %%
def trends(table, time):
    """Least-squares slopes of a time on age, in minutes a year."""
    both = table[["age", time]]
    means = both.groupby(table["runner"]).transform("mean")
    parts = {"within": both - means, "between": means, "pooled": both}
    return {k: np.polyfit(v["age"], v[time], 1)[0] for k, v in parts.items()}


net_trends = trends(running, "net")
pd.DataFrame([net_trends], index=["net time"]).round(2)

# %% [markdown]
# Within runners, times rise by 1.3 minutes a year. Between runners the slope is *negative*: the
# older members of this small sample happen to be faster people. The pooled slope is a weighted
# average of the two, and they nearly cancel. We asked the first question and got a blend.
# [Notebook 11](11_more_layers.ipynb) estimates both slopes in one model.
#
# The uncertainty is wrong too. The model takes the 185 races to be independent, although a runner
# who is far above the line in one year is far above it in the next. All the lasting differences
# between people land in $\sigma$ (`sigma_y` in the summary), and drown the effect of age.
#
# The same function tells us what dropping the blank rows cost, because every race has a gun time.

# %%
gun_trends = {
    "gun time, races kept": trends(races[~missing], "gun"),
    "gun time, all races": trends(races, "gun"),
}
pd.DataFrame(gun_trends).T.round(2)

# %% [markdown]
# With the three lost years back in, runners still slow down, but by 1.04 minutes a year where the
# kept races say 1.56. Those years hold many runners' youngest and oldest races, which weigh most on
# a slope, and each year has its own weather and crowd. Dropping them does not favour fast or slow
# runners, but it is not free: our results describe the races of 2000 to 2006.
# <!-- given: 2000 2006 -->
#
# ## No pooling: a separate line for each runner
#
# The opposite plan gives every runner an intercept and a slope, unrelated to anyone else's:
#
# $$
# \begin{aligned}
# Y_{ij} \mid \alpha_j, \beta_{1j}, \sigma &\sim N(\mu_{ij}, \sigma^2) \\
# \mu_{ij} &= \alpha_j + \beta_{1j} (X_{ij} - 55)
# \end{aligned}
# $$
#
# Here $\alpha_j$ is the runner's typical time at 55, the middle of our ages. In the formula, `0`
# removes the shared intercept, `C(runner)` makes one indicator a runner, `:` multiplies, and
# `I(...)` protects arithmetic. Only $\sigma$ is shared. The priors are so wide that each line is
# close to that runner's own least-squares line.

# %% [markdown]
# **Question.** Miles is about to run his first race. What does this model predict for him?
#
# <details><summary>Answer</summary>
#
# Nothing. It has no coefficients for him, and it says that other runners' lines tell us nothing
# about his.
#
# </details>

# %%
unpooled_model = bmb.Model(
    "net ~ 0 + C(runner) + C(runner):I(age - 55)",
    running,
    priors={
        "C(runner)": bmb.Prior("Normal", mu=90, sigma=35),
        "C(runner):I(age - 55)": bmb.Prior("Normal", mu=0, sigma=15),
        "sigma": bmb.Prior("Exponential", lam=0.072),
    },
)
unpooled_fit = ch.fit(unpooled_model, seed=SEED)

# %%
fits = {"Complete pooling": pooled_fit, "No pooling": unpooled_fit}
plots.panels(fits, groups=[1, 20, 22], group="runner")

# %% [markdown]
# <a id="figure-1.3"></a>**Figure 1.3.** Three runners, with the posterior median lines of both
# models.
# <!-- alt: Three panels. The complete-pooling line is the same nearly flat line in each, and misses
# runners 1 and 20. The no-pooling lines follow the points: down for runner 1, steeply up for runner
# 20 and up for runner 22. -->

# %% [markdown]
# The separate lines follow the points, and that is their weakness. Each rests on a handful of
# races, so one bad day can tilt it. Runner 1 was slow once, at 53, and steady ever after. Follow
# the line to age 61: `expected` gives draws of its height, where `predict` would add the noise of
# one race.
# <!-- given: 53 -->

# %%
at_61 = pd.DataFrame({"runner": [1], "age": [61]})
forecast = unpooled_fit.expected(at_61).median()
best = running.loc[running["runner"] == 1, "net"].min()
say(f"Expected at 61: **{forecast:.0f} minutes**. Best so far: {best:.0f}.")

# %% [markdown]
# The model expects a personal best by a wide margin, at an age when most of the other runners are
# slowing down. It cannot use their experience, because we told it that runners have nothing in
# common. For the same reason it has nothing to say about Miles.

# %%
try:
    unpooled_fit.predict(pd.DataFrame({"runner": ["Miles"], "age": [61]}))
except ValueError as refusal:
    say(f"The helper refuses: *{plain(refusal)}*")

# %% [markdown]
# Nor does any of its parameters answer our question, which is about runners in general.

# %% [markdown]
# **Try this.** Leave out runner 1's slow race: build `unpooled_model` on `running.drop(index=0)`.
# How far does one race move the forecast at 61?

# %% [markdown]
# ## Recap
#
# - In grouped data, rows from one group resemble each other. A model must know the groups.
# - **Complete pooling** ignores them. It blends the trend within runners with the differences
#   between them, and its interval for the effect of age includes 0.
# - **No pooling** isolates them. It chases noise, and cannot speak about a new runner or about the
#   population.
# - A **hierarchical model** lies between: each runner has their own line, and the lines come from
#   one population whose spread is learned from the data. This is *partial pooling*, and
#   [the next notebook](02_varying_intercepts.ipynb) builds it.
#
# ## From the lecture's R to Python
#
# The lecture uses R's rstanarm. Keep this table at hand as the calls come up.
#
# | In R | In this course |
# |---|---|
# | `stan_glm`, `stan_glmer` | `bmb.Model(formula, data, priors=...)`, then `ch.fit(model)` |
# | `prior_intercept`, `prior`, `prior_aux` | the priors named `"Intercept"`, `"age"`, `"sigma"` |
# | `prior_covariance = decov()` | `covariance=ch.Decov()` |
# | `iter`, which includes warm-up | `draws`, which does not |
# | `adapt_delta` | `target_accept` |
# | `prior_PD = TRUE` | `ch.prior_predictive(model)` |
# | `prior_summary` | `fit.priors` |
# | `tidy(conf.level = 0.8)` | `fit.summary(prob=0.8)` |
# | `mcmc_trace`, `rhat`, `neff_ratio` | `az.plot_trace(fit.idata)`, `az.summary(fit.idata)` |
# | `pp_check` | `plots.predictive_check(fit)` |
# | `posterior_predict` | `fit.predict(rows)` |
# | `prediction_summary` | `fit.prediction_summary()` |
# | `prediction_summary_cv` | `fit.cross_validate()` |
# | `loo`, `loo_compare` | `fit.loo()`, `ch.compare(fits)` |
#
# ## Checks
#
# These hold the notebook's other results to independent values, and its claims to bounds.

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
check(
    "data",
    races=len(races),
    blank=missing.sum(),
    blank_years=races.loc[missing, "year"].nunique(),
    kept=len(running),
    runners=running["runner"].nunique(),
    mean_net=running["net"].mean(),
)
check("pooled", beta_1=slope["median"], sigma=pooled_summary.loc["sigma_y", "median"])
check(
    "trends",
    within=net_trends["within"],
    between=net_trends["between"],
    gun_kept=gun_trends["gun time, races kept"]["within"],
    gun_all=gun_trends["gun time, all races"]["within"],
    gain_at_61=best - forecast,
)

# %%
versions(SEED)
