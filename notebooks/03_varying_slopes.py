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

# %%
import bambi as bmb
import numpy as np
import pandas as pd

import chapter17 as ch
from chapter17 import explorers, plots
from chapter17.course import check, versions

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

# %%
plots.group_lines(unpooled_fit, population=intercepts_fit)

# %% [markdown]
# **Figure 4.** The 36 runners' own trends, with the global line of the varying-intercepts model.
# <!-- alt: Many thin lines at different heights and angles around one thick rising line. Most rise,
# a few steeply, and several fall. -->
# <!-- given: 36 -->

# %% [markdown]
# Some runners slow down sharply, some gently, and a few get faster. Part of this variety is noise,
# since each trend rests on a few races. To learn how much of it is real, we let the slopes vary in
# the model and estimate their spread.
#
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

# %%
plots.correlations(rhos=(-0.9, 0, 0.9))

# %% [markdown]
# **Figure 3.1.** Made-up populations with negative, zero and positive $\rho$. Above, each group is
# a point, its intercept and slope. Below, the same groups are lines.
# <!-- alt: Three columns. With negative correlation the points fall from left to right and the
# lines converge. With zero correlation the points form a round cloud and the lines cross at random.
# With positive correlation the points rise and the lines fan out. -->

# %% [markdown]
# Our response is a time, so *high means slow*, and a *positive slope means slowing down*. (The
# slide on strong correlation reads the slope's sign the other way round.) With that in mind:
#
# - $\rho > 0$: those who start slower also slow down faster than average. The lines fan out.
# - $\rho = 0$: a runner's starting level tells us nothing about their rate of ageing.
# - $\rho < 0$: those who start slower lose less each year, and the fast lose more. The lines draw
#   together, and may cross later.
#
# The closer $|\rho|$ is to 1, the better an extreme intercept predicts an extreme slope. Its sign
# does not say whether runners slow down on average; that is the job of $\beta_1$.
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
# | Piece | Prior | With every argument at 1 |
# |---|---|---|
# | $\rho$ | LKJ(`regularization`) | uniform from $-1$ to $1$ |
# | $\pi_0, \pi_1$ | Dirichlet(`concentration`) | $\pi_0$ uniform from 0 to 1 |
# | total $= 2 (\tau \sigma_y)^2$ | Gamma(`shape`, `scale`) on $\tau$ | $\tau$ is Exp(1) |
#
# In the formula, `(age | runner)` lets the slope of age vary by runner. The varying intercept is
# implied, just as the global one is.

# %%
model = bmb.Model("net ~ age + (age | runner)", running, priors=priors)
covariance = ch.Decov(regularization=1, concentration=1, shape=1, scale=1)
fit = ch.fit(model, covariance, draws=5000, seed=SEED)
fit.summary().round(2)

# %% [markdown]
# The global line has hardly changed. The news is in the last three rows.
#
# ## Reading the covariance matrix
#
# `fit.covariance()` holds one matrix $\Sigma$ for each draw. From its three distinct entries we can
# compute the posterior of any function of $\Sigma$.


# %%
def entries(fit):
    """Draws of the two variances, with the covariance between them."""
    matrix = fit.covariance().to_numpy().reshape(-1, 2, 2)
    return matrix[:, 0, 0], matrix[:, 0, 1], matrix[:, 1, 1]


var_0, cov, var_1 = entries(fit)
rho = cov / np.sqrt(var_0 * var_1)
check(
    "covariance",
    sigma_0=np.sqrt(var_0).mean(),
    sigma_1=np.sqrt(var_1).mean(),
    rho=rho.mean(),
    rho_sd=rho.std(),
)

# %% [markdown]
# This should surprise you. In [the last notebook](02_varying_intercepts.ipynb), runners differed by
# many minutes. Now the posterior mean of $\sigma_0$ is 0.71 minutes. And we have learned next to
# nothing about $\rho$: its posterior standard deviation, 0.58, is that of its uniform prior. Where
# did the differences between runners go?
#
# Remember that $\sigma_0$ is the spread of the lines at *age 0*. At any other age $x$, the variance
# of $\beta_{0j} + \beta_{1j} x$ between runners is
#
# $$
# \sigma_0^2 + 2 x \rho \sigma_0 \sigma_1 + x^2 \sigma_1^2 .
# $$

# %%
var_55 = var_0 + 2 * 55 * cov + 55**2 * var_1
rho_55 = (cov + 55 * var_1) / np.sqrt(var_55 * var_1)
check("at_55", spread=np.median(np.sqrt(var_55)), rho=np.median(rho_55))

# %% [markdown]
# There they are. At 55 the runners are about as far apart as before. The fitted lines start almost
# together at birth and fan out: a slope that differs by 0.25 minutes a year, kept up for 55 years,
# opens the whole gap. So the slopes are carrying the differences in *level*, and a runner's level
# at 55 is almost perfectly correlated with their slope.
#
# The data cannot have asked for this, as nobody raced at age 0. The prior did. A uniform $\pi_0$
# expects $\sigma_0$ and $\sigma_1$ to be numbers of similar size, and the cheapest way to separate
# runners in their fifties is then through small differences in slope.
#
# ### The shares of the variance
#
# The slides read a large $\pi_0$ as "runners differ mostly in their baselines", and a large $\pi_1$
# as "they differ mostly in how they age". `fit.variance_shares()` gives both. We work them out by
# hand here, so that we can also describe the *same* fitted lines with age in other units, and from
# another origin.

# %%
variances = {
    "years since birth": (var_0, var_1),
    "months since birth": (var_0, var_1 / 12**2),
    "decades since birth": (var_0, var_1 * 10**2),
    "years since 55": (var_55, var_1),
}
shares = pd.DataFrame(
    [
        {
            "π₀, plug-in": v0.mean() / (v0.mean() + v1.mean()),
            "π₀, posterior mean": (v0 / (v0 + v1)).mean(),
            "π₁, posterior mean": (v1 / (v0 + v1)).mean(),
        }
        for v0, v1 in variances.values()
    ],
    index=pd.Index(variances, name="age in"),
)
shares.round(2)

# %% [markdown]
# In the first row, plugging in the mean variances puts $\pi_0$ near 0.97, but the posterior mean of
# $\pi_0$ is only 0.64. They differ because a few draws with a large $\sigma_0$ dominate the mean of
# $\sigma_0^2$. Both seem to say that intercepts matter most, although we have just seen the slopes
# do nearly all the work.
#
# The other rows explain why. The sum $\sigma_0^2 + \sigma_1^2$ adds squared minutes to squared
# minutes *a year*, so the shares change with the unit and origin of age. Count in decades, and the
# verdict flips. The shares are a handy way to build a prior; to report how runners differ, give the
# spread of their lines at an age that you care about.

# %%
check(
    "shares",
    plug_in=shares.loc["years since birth", "π₀, plug-in"],
    pi_0=shares.loc["years since birth", "π₀, posterior mean"],
    in_decades=shares.loc["decades since birth", "π₀, posterior mean"],
)

# %% [markdown]
# ## Measure age from the middle of the data
#
# If we count age from 55, a runner's intercept is their typical time at 55, which the data can see.
# The likelihood allows the same lines as before. But `Decov` now speaks of the spread at 55, so
# this is a different prior, and it gives a different posterior.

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
centred_fit.summary().round(2)

# %% [markdown]
# For point estimates we follow R's `tidy` again, and take them from the posterior mean of $\Sigma$.

# %%
centred_0, centred_cov, centred_1 = entries(centred_fit)
check(
    "centred",
    sigma_0=np.sqrt(centred_0.mean()),
    sigma_1=np.sqrt(centred_1.mean()),
    rho=centred_cov.mean() / np.sqrt(centred_0.mean() * centred_1.mean()),
    rho_positive=(centred_cov > 0).mean(),
)

# %%
plots.group_lines({"Age from birth": fit, "Age from 55": centred_fit})

# %% [markdown]
# **Figure 3.2.** The runners' posterior median lines under the two origins of age.
# <!-- alt: Two panels of lines at similar heights. With age from birth the lines are almost
# parallel and never cross. With age from 55 their slopes differ more, and some lines cross. -->

# %% [markdown]
# Now each parameter answers a question about real runners. At 55 they differ by about
# $\sigma_0 = 13$ minutes. Their rates of ageing differ by $\sigma_1 = 0.99$ minutes a year, about
# four times the earlier figure. And $\rho = 0.45$: runners who are slower at 55 probably also slow
# down faster, though the interval is wide.
#
# Try it yourself. The explorer measures the intercept at the mean age too, and holds its spread at
# the fitted value. Set $\sigma_1$ to 0 to get parallel lines. Then raise it, move $\rho$ from one
# end to the other, and watch on which side of 55 the lines bunch together.

# %%
explorers.covariance(centred_fit)

# %% [markdown]
# **Figure 3.3.** Explorer: how $\rho$ and $\sigma_1$ shape a population of lines. If JupyterLab
# shows no controls, run the cell.
# <!-- alt: A fan of simulated runners' lines beside an ellipse of their levels and slopes. Sliders
# set the correlation, which tilts the ellipse, and the spread of the slopes, which opens the fan.
# -->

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
# looks at the simulation and at the runners' lines.

# %%
versions(SEED)
