# %% [markdown]
# # Posterior simulation and shrinkage
#
# The model with varying intercepts and slopes has dozens of parameters and only a few races a
# runner. We check that its simulation can be trusted, and then see what makes so many parameters
# safe: each runner's line is pulled toward the population's.
#
# You will learn to
#
# - count a hierarchical model's parameters and find them in the draws;
# - read trace plots, $\hat R$, effective sample sizes and divergences;
# - explain which estimates shrink, how far, and toward what.

# %%
import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd

import chapter17 as ch
from chapter17 import explorers, plots
from chapter17.course import check, versions

SEED = 84735
running = ch.load("running")

# %% [markdown]
# ## What is simulated
#
# This is the model of [the last notebook](03_varying_slopes.ipynb), with age in years since birth
# as in the lecture:
#
# $$
# \begin{aligned}
# Y_{ij} \mid \beta_{0j}, \beta_{1j}, \sigma_y &\sim N(\mu_{ij}, \sigma_y^2) \\
# \mu_{ij} &= \beta_{0j} + \beta_{1j} X_{ij} \\
# (\beta_{0j}, \beta_{1j}) \mid \beta_0, \beta_1, \Sigma &\sim N((\beta_0, \beta_1), \Sigma)
# \end{aligned}
# $$

# %%
priors = {
    "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
    "age": bmb.Prior("Normal", mu=2.5, sigma=1),
    "sigma": bmb.Prior("Exponential", lam=0.072),
}
model = bmb.Model("net ~ age + (age | runner)", running, priors=priors)
fit = ch.fit(model, ch.Decov(), draws=5000, seed=SEED)

# %% [markdown]
# The draws are in `fit.idata.posterior`, under Bambi's names. One draw is a complete set of
# parameter values, so we can count the parameters by looking at the first.

# %%
posterior = fit.idata.posterior
one_draw = posterior.to_dataset().isel(chain=0, draw=0)
sizes = pd.Series({name: value.size for name, value in one_draw.items()})
sizes.to_frame("parameters")

# %% [markdown]
# `Intercept`, `age` and `sigma` are $\beta_0$, $\beta_1$ and $\sigma_y$. Each of the 36 runners has
# two deviations from the global line, `1|runner` and `age|runner`, so that $\beta_{0j} = \beta_0 +
# b_{0j}$ and $\beta_{1j} = \beta_1 + b_{1j}$. The two names that end in `_sigma`, and
# `runner_corr`, are $\sigma_0$, $\sigma_1$ and $\rho$. That makes 78 parameters.
# <!-- given: 36 -->
#
# The lecture warns that this model is slow to simulate, and with a general-purpose sampler it is.
# The trouble is less the count than the shape: when $\sigma_0$ is small, all the $b_{0j}$ must
# squeeze together near 0, and the posterior narrows into a funnel that a sampler struggles to
# enter. `ch.fit` goes round it. Given $\sigma_y$ and $\Sigma$, this is a Normal regression with
# Normal priors, whose posterior is known exactly. So the NUTS sampler explores only those four
# variance parameters, and for each of its draws the coefficients are drawn directly.
#
# ## Can we trust the draws?
#
# A Markov chain represents the posterior only once it has forgotten its starting point and
# travelled the whole distribution many times. We cannot prove that it has, but we can look for
# signs that it has not. Start with a *trace plot*, which shows the draws in order.

# %%
names = ["age", "sigma", "1|runner_sigma", "age|runner_sigma"]
traces = az.plot_trace(
    fit.idata.isel(draw=slice(500)),
    var_names=names,
    col_wrap=2,
    color=plots.CHAIN_COLORS,
    visuals={"trace": {"linewidth": 0.6}},
    figure_kwargs={"figsize": (7, 4.2), "dpi": 110, "layout": "constrained"},
)

# %% [markdown]
# **Figure 4.1.** The first 500 draws of the four chains, one colour each, for $\beta_1$ and
# $\sigma_y$ (above) and $\sigma_0$ and $\sigma_1$ (below).
# <!-- alt: Four panels, each a dense level band in which the chains overlap. The band for the
# spread of the intercepts hugs zero, with many brief spikes upward. -->

# %% [markdown]
# Healthy traces look like this: level bands of noise, with the chains on top of each other. A
# drift, a flat stretch or a chain that keeps to itself would mean trouble. The spikes of $\sigma_0$
# are no fault. Its posterior has a long thin tail, and the chains visit it and come back.
#
# Three numbers sum up what the eye looks for.
#
# - $\hat R$ compares the spread of all the draws with the spread inside each half of each chain. It
#   is 1 when they agree, and should be below 1.01.
# - The **effective sample size** (ESS) is the number of independent draws that would be as
#   informative as ours. `ess_bulk` is for the centre of the posterior and `ess_tail` for the ends
#   of intervals. Ask for more than 400. It can exceed the number of draws, when successive draws
#   tend to fall on opposite sides of the centre.
# - A **divergence** is a step at which the sampler lost its way in a sharply curved region. Even a
#   few can mean that it is missing part of the posterior. The first remedy is smaller steps, which
#   you ask for by giving `ch.fit` a `target_accept` closer to 1.

# %%
table = az.summary(fit.idata, [*names, "runner_corr"], round_to="none")
table = table[["mean", "sd", "mcse_mean", "ess_bulk", "ess_tail", "r_hat"]]
table.round(3).astype({"ess_bulk": int, "ess_tail": int})

# %% [markdown]
# Keep `sd` and `mcse_mean` apart. The first is our uncertainty about the parameter, and only more
# data can reduce it. The second, the *Monte Carlo standard error*, is the simulation's error in the
# mean, about $\text{sd} / \sqrt{\text{ESS}}$, and more draws reduce it. It is why your last digits
# can differ from the slides'.
#
# `fit.diagnostics()` gives the worst case over all the parameters.

# %%
diagnostics = fit.diagnostics()
summary = fit.summary()
check(
    "slopes",
    parameters=sizes.sum(),
    divergences=diagnostics["divergences"],
    r_hat=diagnostics["max_r_hat"],
    ess_bulk=diagnostics["min_ess_bulk"],
    beta_0=summary.loc["beta_0", "median"],
    beta_1=summary.loc["beta_1", "median"],
    sigma_y=posterior["sigma"].mean(),
)

# %% [markdown]
# ## The global line and the runners' lines
#
# The simulation is sound. The posterior medians of $\beta_0$ and $\beta_1$ give the global line
#
# $$
# \hat Y = 18.5 + 1.32 \times \text{age},
# $$
#
# almost the same as with varying intercepts alone. What is new is that each runner has a slope of
# their own.

# %%
plots.group_lines(fit)

# %% [markdown]
# **Figure 4.2.** The posterior median lines of all 36 runners, with the global line.
# <!-- alt: Thin rising lines above and below a thick global line. They are nearly parallel, with
# the higher ones a little steeper. -->

# %% [markdown]
# The slopes vary, but far less than the runners' own trends in Figure 4 did, and none points down.
# To see why, compare the three kinds of pooling.
#
# ## Shrinkage
#
# We refit the two extremes of [notebook 1](01_hierarchical_models.ipynb), with the same priors.

# %%
weak = {
    "Intercept": bmb.Prior("Normal", mu=0, sigma=35),
    "age": bmb.Prior("Normal", mu=0, sigma=15),
    "sigma": priors["sigma"],
}
pooled_model = bmb.Model("net ~ age", running, priors=weak)
separate = {
    "C(runner)": bmb.Prior("Normal", mu=90, sigma=35),
    "C(runner):I(age - 55)": bmb.Prior("Normal", mu=0, sigma=15),
    "sigma": priors["sigma"],
}
formula = "net ~ 0 + C(runner) + C(runner):I(age - 55)"
unpooled_model = bmb.Model(formula, running, priors=separate)

# %%
fits = {
    "Complete pooling": ch.fit(pooled_model, seed=SEED),
    "No pooling": ch.fit(unpooled_model, seed=SEED),
    "Varying slopes": fit,
}
plots.panels(fits, groups=[1, 10], population=True)

# %% [markdown]
# **Figure 5.** Posterior median lines for runners 1 and 10 under complete pooling, no pooling and
# the hierarchical model. The thin line is the hierarchical model's global line.
# <!-- alt: Two panels. Runner 1 lies below the global line; the no-pooling line falls but the
# hierarchical line rises. Runner 10 lies above it; the no-pooling line is steep and the
# hierarchical line less so. -->

# %% [markdown]
# Each hierarchical line stays at the height of its runner's races, but turns toward the trend of
# the population. This pull is called *shrinkage*. It is Bayes' rule at work one level down: layer 2
# acts as a prior for each runner, learned from all of them, and the runner's own races are the
# data. For a single coefficient with known variances, the posterior mean is a weighted average,
#
# $$
# w \times \text{own estimate} + (1 - w) \times \text{global value},
# $$
#
# $$
# w = \frac{\text{spread}^2}{\text{spread}^2 + \text{se}^2},
# $$
#
# where *spread* is the standard deviation between runners and *se* is the standard error of the
# runner's own estimate. Fewer races mean a larger *se*, a smaller $w$ and more shrinkage. A handful
# of races pins down a runner's level well, compared with how much levels differ. It says little
# about their slope. So expect the slopes to move a long way, and the levels hardly at all.

# %%
plots.shrinkage(fit, mark=[1, 10])

# %% [markdown]
# **Figure 4.3.** Each arrow runs from a runner's own least-squares level and slope to their
# hierarchical estimates. The ellipses show the population that $\Sigma$ describes.
# <!-- alt: Arrows start from widely scattered slopes and run almost vertically to a thin, gently
# rising band of ellipses. Levels change little. Runner 1's arrow is among the longest. -->

# %% [markdown]
# Most arrows are nearly vertical, as predicted. They end in a thin band because, with raw age, this
# model ties a runner's slope to their level.
#
# ### Toward which line?
#
# The slides describe the lines as shrinking toward complete pooling. That is the right picture for
# the levels, but look at the slopes.


# %%
def slopes_of(fit):
    """Each runner's posterior mean slope: the change in one year."""
    runners = pd.DataFrame({"runner": running["runner"].unique()})
    before = fit.expected(runners.assign(age=55))
    after = fit.expected(runners.assign(age=56))
    change = (after - before).mean(["chain", "draw"])
    return pd.Series(change.to_numpy(), index=runners["runner"])


slopes = pd.DataFrame({name: slopes_of(f) for name, f in fits.items()})
slopes.agg(["min", "mean", "max"]).T.round(2)

# %% [markdown]
# The hierarchical slopes gather around the hierarchical model's own global slope, about 1.3. Not
# one comes near the complete-pooling slope. Runners shrink toward the centre of layer 2, and
# [notebook 1](01_hierarchical_models.ipynb) showed why the pooled line is a poor guess at it.
#
# The two lines do meet in the limit. In the explorer, bring the spread between runners down to 0.
# The model can no longer tell runners apart, so the global line itself flattens into a
# complete-pooling line, here with our informative priors. Now raise the spread and follow runner
# 1's slope. It does not head straight for their own trend. It first climbs toward the hierarchical
# global slope, and gives way to the runner's own data only at a huge spread. The marked value is
# the one that the posterior chose.

# %%
explorers.pooling(fit)

# %% [markdown]
# **Figure 4.4.** Explorer: one runner's line, from complete pooling to no pooling. If JupyterLab
# shows no controls, run the cell.
# <!-- alt: A chosen runner's races with the complete-pooling and no-pooling lines. A slider for the
# spread between runners moves a third line from one to the other. Beside it, a curve of that line's
# slope against the spread first rises and then falls. -->

# %% [markdown]
# ### How far should runner 1 move?
#
# Runner 1's times fell, yet the model is confident that this runner is slowing down. Some of that
# is healthy scepticism about a few races. Some of it comes from the prior on raw age, which leaves
# slopes little freedom once the level is known. Centring age, as in the last notebook, tells the
# two apart.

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
centred_fit = ch.fit(centred_model, ch.Decov(), draws=5000, seed=SEED)

# %%
first = running[running["runner"] == 1]
check(
    "shrinkage",
    own_1=np.polyfit(first["age"], first["net"], 1)[0],
    slope_1=slopes.loc[1, "Varying slopes"],
    centred_1=slopes_of(centred_fit).loc[1],
    slope_10=slopes.loc[10, "Varying slopes"],
    mean_slope=slopes["Varying slopes"].mean(),
    gap=slopes["Varying slopes"].min() - slopes["Complete pooling"].mean(),
)

# %% [markdown]
# Runner 1's own trend is $-1.96$ minutes a year. The lecture's model says $+1.06$, and the centred
# model $+0.29$. Both distrust the runner's apparent improvement, but they differ on how much. When
# a conclusion about one individual matters, check that it survives a change of prior.
#
# ## Recap
#
# - The model has 78 parameters: two for each runner, and six for the population.
# - Look at traces, $\hat R$, ESS and divergences before you look at results.
# - The global line is $18.5 + 1.32 \times \text{age}$.
# - Shrinkage weighs a runner's own data against the population. The less the data say about a
#   coefficient, the further it moves toward the hierarchical model's global value.
#
# Are the varying slopes worth having? [The next notebook](05_model_comparison.ipynb) decides.

# %%
versions(SEED)
