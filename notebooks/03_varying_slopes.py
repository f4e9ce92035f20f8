# %% [markdown]
# # Varying intercepts and slopes
#
# Parallel lines say that everyone ages at the same rate. Here each runner gets a slope as well as
# an intercept. The two may be related, so the population is now described by a covariance matrix,
# and most of our work is learning to read it.
#
# You will learn to
#
# - write a model with correlated varying intercepts and slopes;
# - say what $\sigma_0$, $\sigma_1$, $\rho$, $\pi_0$ and $\pi_1$ mean;
# - see how they depend on where age is measured from.
#
# The text describes the run with the lecture's priors. If you change one, go by the outputs.

# %%
import bambi as bmb
import numpy as np
import pandas as pd

import chapter17 as ch
from chapter17 import explorers, plots
from chapter17.course import check, say, versions

SEED = 84735
running = ch.load("running")

# %% [markdown]
# ## Are the lines really parallel?
#
# We refit two earlier models: no pooling, which shows each runner's own trend, and varying
# intercepts, which gives them all one slope.

# %%
priors = {
    "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
    "age": bmb.Prior("Normal", mu=2.5, sigma=1),
    "sigma": bmb.Prior("Exponential", lam=0.072),
}
intercepts_model = bmb.Model("net ~ age + (1 | runner)", running, priors=priors)
intercepts_fit = ch.fit(intercepts_model, ch.Decov(), seed=SEED)

# %%
unpooled_model = bmb.Model(
    "net ~ 0 + C(runner) + C(runner):I(age - 55)",
    running,
    priors={
        "C(runner)": bmb.Prior("Normal", mu=90, sigma=35),
        "C(runner):I(age - 55)": bmb.Prior("Normal", mu=0, sigma=15),
        "sigma": priors["sigma"],
    },
)
unpooled_fit = ch.fit(unpooled_model, seed=SEED)

# %% [markdown]
# **Question.** Suppose that all runners really age at one rate. Would their own trends be parallel?
#
# <details><summary>Answer</summary>
#
# No. Each rests on a few noisy races, so the trends would scatter anyway. The question is whether
# they scatter more than noise explains.
#
# </details>

# %%
plots.group_lines(unpooled_fit, population=intercepts_fit)

# %% [markdown]
# <a id="figure-3.1"></a>**Figure 3.1.** Each runner's own trend, with the global line of the
# varying-intercepts model. This is the slides' Figure 4.
# <!-- alt: Many thin lines at different heights and angles around one thick rising line. Most rise,
# a few steeply, and several fall. -->

# %% [markdown]
# Some runners slow down sharply, some gently, and a few get faster. To learn how much of this
# variety is real, we let the slopes vary in the model and estimate their spread.

# %% [markdown]
# **Try this.** See the races behind the trends, with
# `plots.panels({"No pooling": unpooled_fit}, group="runner")`. Which of the steep lines would you
# trust?

# %% [markdown]
# ## The model
#
# **Layer 1** changes in one place: the slope now carries a $j$ too.
#
# $$
# \begin{aligned}
# Y_{ij} \mid \beta_{0j}, \beta_{1j}, \sigma_y &\sim N(\mu_{ij}, \sigma_y^2) \\
# \mu_{ij} &= \beta_{0j} + \beta_{1j} X_{ij}
# \end{aligned}
# $$
#
# **Layer 2** draws each runner's intercept and slope as a pair, from a bivariate Normal:
#
# $$
# \begin{bmatrix} \beta_{0j} \\ \beta_{1j} \end{bmatrix} \mid \beta_0, \beta_1, \Sigma
# \sim N\left( \begin{bmatrix} \beta_0 \\ \beta_1 \end{bmatrix}, \Sigma \right)
# $$
#
# $$
# \Sigma = \begin{bmatrix}
# \sigma_0^2 & \rho \sigma_0 \sigma_1 \\
# \rho \sigma_0 \sigma_1 & \sigma_1^2
# \end{bmatrix}
# $$
#
# | Parameter | What it measures | Unit |
# |---|---|---|
# | $\sigma_0$ | the spread of the intercepts: how runners differ at $X = 0$ | minutes |
# | $\sigma_1$ | the spread of the slopes: how their rates of ageing differ | minutes a year |
# | $\rho$ | the correlation between a runner's intercept and slope | none |
#
# With $\sigma_1 = 0$ we are back at varying intercepts.
#
# ### What the correlation means

# %% [markdown]
# **Question.** Runners who start slower also slow down faster. What is the sign of $\rho$, and do
# the lines spread out or draw together?
#
# <details><summary>Answer</summary>
#
# A slow start is a *high* intercept, and slowing down is a *positive* slope. So $\rho$ is positive,
# and the lines spread out.
#
# </details>

# %%
plots.correlations(rhos=(-0.9, 0, 0.9))

# %% [markdown]
# <a id="figure-3.2"></a>**Figure 3.2.** Made-up populations with negative, zero and positive
# $\rho$. Above, each group is a point, its intercept and slope. Below, the same groups are lines.
# <!-- alt: Three columns. With negative correlation the points fall from left to right and the
# lines converge. With zero correlation the points form a round cloud and the lines cross at random.
# With positive correlation the points rise and the lines fan out. -->

# %% [markdown]
# Our response is a time, so *high means slow*, and a *positive slope means slowing down*.
#
# - $\rho > 0$: those who start slower also slow down faster than average. The lines fan out.
# - $\rho = 0$: a runner's starting level tells us nothing about their rate of ageing.
# - $\rho < 0$: those who start slower lose less each year, and the fast lose more. The lines draw
#   together, and may cross later.
#
# The closer $|\rho|$ is to 1, the better an extreme intercept predicts an extreme slope. Its sign
# does not say whether runners slow down on average; that is the job of $\beta_1$.
#
# > **On the slides.** The slide on strong correlation reads a positive slope as improvement. For a
# > race time it means slowing down.
#
# ### A prior for a matrix
#
# **Layer 3** keeps the earlier priors: $N(100, 10^2)$ for the global line's height at the mean age,
# $\beta_1 \sim N(2.5, 1^2)$ and $\sigma_y \sim \text{Exp}(0.072)$. For $\Sigma$, the `Decov` prior
# *decomposes the covariance* into a correlation, a total variance $\sigma_0^2 + \sigma_1^2$, and
# the shares of that total which go to intercepts and to slopes:
#
# $$
# \pi_0 = \frac{\sigma_0^2}{\sigma_0^2 + \sigma_1^2}, \quad
# \pi_1 = \frac{\sigma_1^2}{\sigma_0^2 + \sigma_1^2}
# $$
#
# Each piece has its own prior, and its own argument.
#
# - **The correlation** has an *LKJ* prior, a distribution over correlation matrices. For one
#   correlation its density is proportional to $(1 - \rho^2)^{\eta - 1}$, where $\eta$ is the
#   argument `regularization`. At 1 it is uniform, and larger values favour $\rho$ near 0.
# - **The shares** have a *Dirichlet* prior, which extends the Beta distribution to any number of
#   shares that add up to 1. With two, $\pi_0 \sim \text{Beta}(c, c)$, where $c$ is `concentration`.
#   At 1 it is uniform, and larger values favour equal shares.
# - **The total** is $2 (\tau \sigma_y)^2$. The 2 counts the varying coefficients, so
#   $(\tau \sigma_y)^2$ is their average variance, and $\tau$ compares the spread between runners
#   with that within. It has a Gamma prior with `shape` and `scale`. With both at 1 that is the
#   $\text{Exp}(1)$ of the last notebook.
#
# In the formula, `(age | runner)` lets the slope of age vary by runner. The varying intercept is
# implied, just as the global one is.

# %%
model = bmb.Model("net ~ age + (age | runner)", running, priors=priors)
covariance = ch.Decov(regularization=1, concentration=1, shape=1, scale=1)
fit = ch.fit(model, covariance, draws=5000, seed=SEED)
fit.summary().round(2)

# %% [markdown]
# The global line has hardly changed. The last three rows describe $\Sigma$.

# %% [markdown]
# **Try this.** See what the priors alone say, with
# `ch.prior_predictive(model, covariance).summary()`. Which of the last three rows did the data
# change least? Then set `regularization=5`, and compare the two intervals for $\rho$ again.
# <!-- given: 5 -->

# %% [markdown]
# ## Reading the covariance matrix
#
# The last three rows should surprise you. In [the last notebook](02_varying_intercepts.ipynb),
# runners differed by many minutes. Now the median of $\sigma_0$ is under a minute. And we have
# learned next to nothing about $\rho$: its 80% interval is nearly that of its uniform prior.
# <!-- given: 80 -->

# %% [markdown]
# **Question.** Where did the differences between runners go?
#
# <details><summary>Answer</summary>
#
# Into the slopes. Lines that start together at age 0 can be far apart at 55.
#
# </details>

# %% [markdown]
# $\sigma_0$ and $\rho$ describe the lines at *age 0*. At age $x$ a runner's level is
# $\beta_{0j} + \beta_{1j} x$. Its variance between runners, and its correlation with the slope, are
#
# $$
# \begin{aligned}
# v_x &= \sigma_0^2 + 2 x \rho \sigma_0 \sigma_1 + x^2 \sigma_1^2 \\
# \rho_x &= \dfrac{\rho \sigma_0 \sigma_1 + x \sigma_1^2}{\sqrt{v_x} \, \sigma_1}
# \end{aligned}
# $$
#
# `fit.covariance()` holds one matrix $\Sigma$ for each draw, so we can put its entries into these
# formulas draw by draw.

# %%
Sigma = fit.covariance().to_numpy().reshape(-1, 2, 2)
var_0, cov, var_1 = Sigma[:, 0, 0], Sigma[:, 0, 1], Sigma[:, 1, 1]
var_55 = var_0 + 2 * 55 * cov + 55**2 * var_1
rho_55 = (cov + 55 * var_1) / np.sqrt(var_55 * var_1)

# %%
say(
    f"At 55, the spread between runners has median **{np.median(np.sqrt(var_55)):.1f} minutes**, "
    f"and the correlation of level and slope has median **{np.median(rho_55):.4f}**."
)

# %% [markdown]
# There they are. At 55 the runners are about as far apart as before. The fitted lines start almost
# together at birth and fan out: a small difference in slope, kept up for 55 years, opens the whole
# gap. So the slopes are carrying the differences in *level*, and a runner's level at 55 all but
# fixes their slope.
#
# The data cannot have asked for this, as nobody raced at age 0. The prior did. A uniform $\pi_0$
# expects $\sigma_0$ and $\sigma_1$ to be numbers of similar size, and the cheapest way to separate
# runners in their fifties is then through small differences in slope.
#
# ### The shares of the variance
#
# It is tempting to read a large $\pi_0$ as "runners differ mostly in their baselines", and a large
# $\pi_1$ as "they differ mostly in how they age". `fit.variance_shares()["pi"]` gives both. We work
# them out by hand here, so that we can also describe the *same* fitted lines with age in other
# units, and from another origin.

# %%
variances = {
    "years since birth": (var_0, var_1),
    "months since birth": (var_0, var_1 / 12**2),
    "decades since birth": (var_0, var_1 * 10**2),
    "years since 55": (var_55, var_1),
}
pi_0 = pd.Series({k: (v0 / (v0 + v1)).mean() for k, (v0, v1) in variances.items()})
pd.DataFrame({"π₀, mean": pi_0, "π₁, mean": 1 - pi_0}).round(2)

# %% [markdown]
# The first row seems to say that intercepts matter most, although we have just seen the slopes do
# nearly all the work. The other rows explain why. The sum $\sigma_0^2 + \sigma_1^2$ adds squared
# minutes to squared minutes *a year*, so the shares change with the unit and origin of age. Count
# in decades, and the verdict flips. The shares are a handy way to build a prior. To report how
# runners differ, give the spread of their lines at an age that you care about.
#
# > **On the slides.** The shares are read as the importance of baselines and of ageing. That
# > reading depends on the unit of age.

# %% [markdown]
# **Try this.** Ask a question that has no unit: `fit.variance_shares()["between"].median()` is the
# share of the variance that lies between runners, at the ages in the data. Compare it with that of
# `intercepts_fit`.

# %% [markdown]
# ## Measure age from the middle of the data
#
# If we count age from 55, a runner's intercept is their typical time at 55, which the data can see.
# This is *centring* the predictor. It has nothing to do with the sampler's centred form of the last
# notebook.

# %% [markdown]
# **Question.** The new formula allows exactly the same lines as before. Will it give the same
# fitted lines?
#
# <details><summary>Answer</summary>
#
# No. The likelihood is the same, but `Decov` now speaks of the spread at 55. That is a different
# prior, and it gives a different posterior.
#
# </details>

# %%
centred_model = bmb.Model(
    "net ~ I(age - 55) + (I(age - 55) | runner)",
    running,
    priors={
        "Intercept": priors["Intercept"],
        "I(age - 55)": priors["age"],
        "sigma": priors["sigma"],
    },
)
centred_fit = ch.fit(centred_model, covariance, draws=5000, seed=SEED)
centred_summary = centred_fit.summary()
median = centred_summary["median"]
centred_summary.round(2)

# %%
say(
    "Now each parameter answers a question about real runners. By the posterior medians, their "
    f"levels at 55 have a spread of {median['sigma_0']:.2f} minutes, and their slopes one of "
    f"{median['sigma_1']:.2f} minutes a year. The correlation of the two is {median['rho']:.2f}."
)

# %%
plots.group_lines({"Age from birth": fit, "Age from 55": centred_fit})

# %% [markdown]
# <a id="figure-3.3"></a>**Figure 3.3.** The runners' posterior median lines under the two origins
# of age.
# <!-- alt: Two panels of lines at similar heights. With age from birth the lines are almost
# parallel and never cross. With age from 55 their slopes differ more, and some lines cross. -->

# %% [markdown]
# The slopes now vary several times as much. Runners who are slower at 55 probably also slow down
# faster, though the interval for $\rho$ is wide.

# %% [markdown]
# **Try this.** The explorer below makes up runners, with levels at 55 spread as in this fit. Its
# $\rho$ is yours to choose, and does not start at the estimate. Set $\sigma_1$ to 0 to get parallel
# lines. Then raise it, move $\rho$ from one end to the other, and watch on which side of 55 the
# lines bunch together.

# %%
explorers.covariance(centred_fit)

# %% [markdown]
# <a id="figure-3.4"></a>**Figure 3.4.** Explorer: how $\rho$ and $\sigma_1$ shape a population of
# lines.
# <!-- alt: A fan of simulated runners' lines beside an ellipse of their levels and slopes. Sliders
# set the correlation, which tilts the ellipse, and the spread of the slopes, which opens the
# fan. -->

# %% [markdown]
# ## Recap
#
# - `(age | runner)` gives each runner an intercept and a slope, drawn as a pair from a Normal
#   population with covariance matrix $\Sigma$.
# - A positive $\rho$ means that high lines climb faster: slower runners slow down more.
# - $\sigma_0$ and $\rho$ describe the runners at $X = 0$. The shares $\pi_0$ and $\pi_1$ depend on
#   the unit of $X$ as well.
# - With raw age, `Decov` makes the slopes carry the differences in level. In your own work, centre
#   the predictor, or leave out `Decov`: the helper's default prior does not depend on unit or
#   origin.
#
# To stay with the lecture, [the next notebook](04_posterior_simulation.ipynb) keeps raw age, and
# looks at the simulation and at the runners' lines. [Notebook 9](09_pymc.ipynb) writes this model
# in PyMC.
#
# ## Checks
#
# These hold the notebook's other results to independent values, and its claims to bounds.

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
rho = cov / np.sqrt(var_0 * var_1)
check(
    "covariance",
    sigma_0=np.sqrt(var_0).mean(),
    sigma_1=np.sqrt(var_1).mean(),
    rho=rho.mean(),
    rho_sd=rho.std(),
    sigma_0_median=np.median(np.sqrt(var_0)),
)
check("at_55", spread=np.median(np.sqrt(var_55)), rho=np.median(rho_55))
check(
    "shares",
    plug_in=var_0.mean() / (var_0 + var_1).mean(),
    pi_0=pi_0["years since birth"],
    in_decades=pi_0["decades since birth"],
)
centred = centred_fit.covariance().to_numpy().reshape(-1, 2, 2)
mean = centred.mean(axis=0)
check(
    "centred",
    sigma_0=np.sqrt(mean[0, 0]),
    sigma_1=np.sqrt(mean[1, 1]),
    rho=mean[0, 1] / np.sqrt(mean[0, 0] * mean[1, 1]),
    rho_positive=(centred[:, 0, 1] > 0).mean(),
    sigma_0_median=median["sigma_0"],
    sigma_1_median=median["sigma_1"],
)

# %%
versions(SEED)
