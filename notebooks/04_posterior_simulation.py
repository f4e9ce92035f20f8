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
#
# The text describes the run with the lecture's priors. If you change one, go by the outputs.

# %%
import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd

import chapter17 as ch
from chapter17 import explorers, plots
from chapter17.course import check, say, versions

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
# **Question.** There are 36 runners. How many parameters does the model have?
#
# <details><summary>Answer</summary>
#
# 78: an intercept and a slope for each runner, and $\beta_0$, $\beta_1$, $\sigma_y$, $\sigma_0$,
# $\sigma_1$ and $\rho$.
#
# </details>
# <!-- given: 36 -->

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
#
# A general-purpose sampler finds this model slow. The trouble is less the count than the shape. The
# runners' deviations and their spreads depend strongly on each other, in both of the forms that
# [notebook 2](02_varying_intercepts.ipynb) tried. In the centred form, a small $\sigma_0$ squeezes
# all the $b_{0j}$ toward 0, into a *funnel* that is hard to enter. Bambi's default, the non-centred
# form $b_{0j} = \sigma_0 z_j$, has no such funnel. But where the data pin down $b_{0j}$, its
# $\sigma_0$ can move only if every $z_j$ moves to make up for it. [Notebook 9](09_pymc.ipynb) shows
# both troubles.
#
# `ch.fit` needs neither form. Given $\sigma_y$ and $\Sigma$, this is a Normal regression with
# Normal priors, whose posterior is known exactly. So the NUTS sampler explores only those four
# variance parameters, and for each of its draws the coefficients are drawn directly.
#
# > **On the slides.** The slow simulation is put down to the number of parameters.

# %% [markdown]
# **Try this.** Build runner 10's slope from its two parts,
# `posterior["age"] + posterior["age|runner"].sel(runner__factor_dim="10")`, and take its `.mean()`.
# Compare it with the mean of `fit.coefficients().sel(group="10", coefficient="age")`.

# %% [markdown]
# ## Can we trust the draws?
#
# A Markov chain represents the posterior only once it has forgotten its starting point and
# travelled the whole distribution many times. We cannot prove that it has, but we can look for
# signs that it has not. Start with a *trace plot*, which shows the draws in order.

# %% [markdown]
# **Question.** Which is the better sign: a trace that wanders smoothly, or one that looks like
# noise?
#
# <details><summary>Answer</summary>
#
# Noise. In a smooth trace each draw is nearly a copy of the last, so thousands of them say little.
#
# </details>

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
# <a id="figure-4.1"></a>**Figure 4.1.** The first 500 draws of the four chains, one colour each,
# for $\beta_1$ and $\sigma_y$ (above) and $\sigma_0$ and $\sigma_1$ (below).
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
#   a `target_accept` closer to 1 gives. After a divergence `ch.fit` tries that by itself, unless
#   you set your own.

# %%
table = az.summary(fit.idata, [*names, "runner_corr"], round_to="none")
table = table[["mean", "sd", "mcse_mean", "ess_bulk", "ess_tail", "r_hat"]]
table.round(3).astype({"ess_bulk": int, "ess_tail": int})

# %% [markdown]
# Keep `sd` and `mcse_mean` apart. The first is our uncertainty about the parameter, and only more
# data can reduce it. The second, the *Monte Carlo standard error*, is the simulation's error in the
# mean, about $\text{sd} / \sqrt{\text{ESS}}$, and more draws reduce it. It is why your last digits
# change with the seed.
#
# `fit.diagnostics()` gives the worst case over all the parameters.

# %%
diagnostics = fit.diagnostics()
say(
    f"There are {diagnostics['divergences']:.0f} divergences. The largest "
    rf"$\hat R$ is {diagnostics['max_r_hat']:.3f}, and the smallest bulk ESS is "
    f"{int(diagnostics['min_ess_bulk']):,}."
)

# %% [markdown]
# **Try this.** Starve the sampler of draws, and of the warm-up steps in which it tunes itself:
# `poor = ch.fit(model, ch.Decov(), draws=50, tune=20, seed=SEED)`. Read its warning, and look at
# `az.plot_trace(poor.idata, var_names=names)`.
# <!-- given: 50 20 -->

# %% [markdown]
# ## The global line and the runners' lines

# %%
beta_0, beta_1 = fit.summary().loc[["beta_0", "beta_1"], "median"]
say(
    r"The posterior medians of $\beta_0$ and $\beta_1$ give the global line "
    rf"$\hat Y = {beta_0:.1f} {beta_1:+.2f} \times \text{{age}}$."
)

# %%
check("slopes", parameters=sizes.sum(), beta_0=beta_0, beta_1=beta_1)

# %% [markdown]
# This line is almost the same as with varying intercepts alone. What is new is that each runner has
# a slope of their own.

# %% [markdown]
# **Question.** Several of the runners' own trends in
# [Figure 3.1](03_varying_slopes.ipynb#figure-3.1) point down. Will their hierarchical lines do so
# too?
#
# <details><summary>Answer</summary>
#
# None does. A few races are weak evidence against a whole population that slows down.
#
# </details>

# %%
plots.group_lines(fit)

# %% [markdown]
# <a id="figure-4.2"></a>**Figure 4.2.** The posterior median lines of all 36 runners, with the
# global line.
# <!-- alt: Thin rising lines above and below a thick global line. They are nearly parallel, with
# the higher ones a little steeper. -->

# %% [markdown]
# The slopes vary, but far less than the runners' own trends did.

# %% [markdown]
# **Try this.** A median line hides its uncertainty. Draw `plots.lines(fit, groups=[1, 10])`. Does
# any plausible line of runner 1 fall?

# %% [markdown]
# ## Shrinkage
#
# To see what moved the lines, we refit the two extremes of
# [notebook 1](01_hierarchical_models.ipynb), with the priors that they had there.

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
    "Complete pooling": ch.fit(pooled_model, draws=5000, seed=SEED),
    "No pooling": ch.fit(unpooled_model, seed=SEED),
    "Varying slopes": fit,
}
plots.panels(fits, groups=[1, 10], population=True)

# %% [markdown]
# <a id="figure-4.3"></a>**Figure 4.3.** Posterior median lines for runners 1 and 10 under complete
# pooling, no pooling and the hierarchical model. The thin line is the hierarchical model's global
# line. This is the slides' Figure 5.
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
# runner's own estimate.

# %% [markdown]
# **Question.** The same few races give a runner's level and their slope. By this formula, why did
# the slopes move so much more?
#
# <details><summary>Answer</summary>
#
# A few races pin down a level well, compared with how much levels differ. They say little about a
# slope, compared with how much slopes differ.
#
# </details>

# %% [markdown]
# ### Shrinkage by hand
#
# The varying-intercepts model has just one coefficient a runner, so we can try the formula on it.
# We take the global parameters at their posterior means.

# %%
intercepts_model = bmb.Model("net ~ age + (1 | runner)", running, priors=priors)
intercepts_fit = ch.fit(intercepts_model, ch.Decov(), draws=5000, seed=SEED)
means = intercepts_fit.idata.posterior.mean()
sigma_y, sigma_0 = means["sigma"].item(), means["1|runner_sigma"].item()
slope = means["age"].item()
centre = means["Intercept"].item() + 55 * slope

# %% [markdown]
# A runner's own estimate of their level is the mean of their $n$ times, each moved to age 55 along
# the common slope. Its squared standard error is $\sigma_y^2 / n$.

# %%
at_55 = running["net"] - slope * (running["age"] - 55)
levels = at_55.groupby(running["runner"]).agg(n="size", own="mean")
w = sigma_0**2 / (sigma_0**2 + sigma_y**2 / levels["n"])
levels["global"], levels["w"] = centre, w
levels["by hand"] = w * levels["own"] + (1 - w) * centre

# %%
runners = pd.DataFrame({"runner": levels.index})
fitted = intercepts_fit.expected(runners.assign(age=55))
levels["the fit"] = fitted.mean(["chain", "draw"]).to_numpy()
levels.loc[[1, 10]].round(2)

# %% [markdown]
# The weighted average gives almost exactly what the fit found. The weights are close to 1, so
# levels hardly shrink.
#
# Slopes are harder to measure. From races in $n$ successive years, a least-squares slope has
# $\text{se}^2 = 12 \sigma_y^2 / (n^3 - n)$. For the spread of the slopes we refit the last
# notebook's model with centred age, whose slopes do not have to carry the levels.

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
sigma_1 = centred_fit.summary().loc["sigma_1", "median"]

# %%
n = np.arange(2, 16)
w_level = sigma_0**2 / (sigma_0**2 + sigma_y**2 / n)
w_slope = sigma_1**2 / (sigma_1**2 + 12 * sigma_y**2 / (n**3 - n))

# %%
ax = plots.axes(height=3.2)
ax.axvspan(levels["n"].min(), levels["n"].max(), color="0.92", label="Our runners")
ax.plot(n, w_level, label="Level", **plots.STYLES["varying intercepts"].line)
ax.plot(n, w_slope, label="Slope", **plots.STYLES["varying slopes"].line)
ax.set(xlabel="Races by the runner, n", ylabel="Weight on own data, w")
ax.legend(frameon=False)
ax.figure

# %% [markdown]
# <a id="figure-4.4"></a>**Figure 4.4.** The weight on a runner's own estimate, against their number
# of races.
# <!-- alt: The curve for a level is close to 1 from the start. The curve for a slope starts near 0,
# is still low in the shaded range of our runners, and nears 1 only after many more races. -->

# %% [markdown]
# Fewer races mean a larger *se*, a smaller $w$ and more shrinkage. With as few as ours, expect the
# slopes to move a long way, and the levels hardly at all. The lecture's model shrinks both at once,
# and `plots.shrinkage` shows the result.

# %%
plots.shrinkage(fit, mark=[1, 10])

# %% [markdown]
# <a id="figure-4.5"></a>**Figure 4.5.** Each arrow runs from a runner's own least-squares level and
# slope to their hierarchical estimates. The ellipses show the population that $\Sigma$ describes,
# and the cross is its centre.
# <!-- alt: Arrows start from widely scattered slopes and run almost vertically to a thin, gently
# rising band of ellipses. Levels change little. Runner 1's arrow is among the longest. -->

# %% [markdown]
# Most arrows are nearly vertical, as predicted. They end in a thin band because, with raw age, this
# model ties a runner's slope to their level.
#
# ### Toward which line?
#
# Partial pooling lies between no pooling and complete pooling. Do the slopes then move toward the
# complete-pooling slope?


# %%
def slopes_of(fit):
    """Each runner's posterior mean slope: the change in one year."""
    before = fit.expected(runners.assign(age=55))
    after = fit.expected(runners.assign(age=56))
    change = (after - before).mean(["chain", "draw"])
    return pd.Series(change.to_numpy(), index=runners["runner"])


fits["Varying slopes, centred"] = centred_fit
slopes = pd.DataFrame({name: slopes_of(f) for name, f in fits.items()})
slopes.agg(["min", "mean", "max"]).T.round(2)

# %% [markdown]
# No. The hierarchical slopes gather around the hierarchical model's own global slope. In the
# lecture's model, not one comes near the complete-pooling slope. Runners shrink toward the centre
# of layer 2, and [notebook 1](01_hierarchical_models.ipynb) showed why the pooled line is a poor
# guess at it.
#
# > **On the slides.** The lines are said to shrink toward complete pooling. That is the right
# > picture for the levels, but not for the slopes.

# %% [markdown]
# **Try this.** In the explorer, bring the spread between runners down to 0. The model can no longer
# tell runners apart, so the global line itself flattens. Now raise the spread and follow runner 1's
# slope. It first climbs toward the hierarchical global slope, and gives way to the runner's own
# data only at a huge spread.

# %%
explorers.pooling(fit)

# %% [markdown]
# <a id="figure-4.6"></a>**Figure 4.6.** Explorer: one runner's line, from complete pooling to no
# pooling. Only the spread between runners changes. The priors stay those of the hierarchical model,
# and $\sigma_y$ stays at its posterior mean. A real complete-pooling fit has a much larger
# $\sigma_y$, and so a somewhat different slope.
# <!-- alt: A chosen runner's races with the complete-pooling and no-pooling lines. A slider for the
# spread between runners moves a third line from one to the other. Beside it, a curve of that line's
# slope against the spread first rises and then falls. -->

# %% [markdown]
# ### How far should runner 1 move?
#
# Runner 1's times fell, yet the model is confident that this runner is slowing down. Some of that
# is healthy scepticism about a few races. Some of it comes from the prior on raw age, which leaves
# slopes little freedom once the level is known. The model with centred age tells the two apart.

# %%
slopes.loc[1].to_frame("slope of runner 1").round(2)

# %% [markdown]
# Both hierarchical models distrust runner 1's apparent improvement, but they differ on how much.
# (With centred age the slope stops partway to the global one, and is near the complete-pooling
# slope only by chance.) When a conclusion about one individual matters, check that it survives a
# change of prior.
#
# ## Recap
#
# - The model has 78 parameters: two for each runner, and six for the population.
# - Look at traces, $\hat R$, ESS and divergences before you look at results.
# - The global line is nearly the same with varying slopes as without.
# - Shrinkage weighs a runner's own data against the population. The less the data say about a
#   coefficient, the further it moves toward the hierarchical model's global value.
#
# Are the varying slopes worth having? [The next notebook](05_model_comparison.ipynb) decides.
#
# ## Checks
#
# These hold the notebook's other results to independent values, and its claims to bounds.

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
check(
    "slopes",
    divergences=diagnostics["divergences"],
    r_hat=diagnostics["max_r_hat"],
    ess_bulk=diagnostics["min_ess_bulk"],
    sigma_y=posterior["sigma"].mean(),
)
check(
    "weights",
    by_hand=(levels["by hand"] - levels["the fit"]).abs().max(),
    level=levels["w"].min(),
    slope=np.interp(levels["n"].median(), n, w_slope),
)
first = running[running["runner"] == 1]
check(
    "shrinkage",
    own_1=np.polyfit(first["age"], first["net"], 1)[0],
    slope_1=slopes.loc[1, "Varying slopes"],
    centred_1=slopes.loc[1, "Varying slopes, centred"],
    slope_10=slopes.loc[10, "Varying slopes"],
    mean_slope=slopes["Varying slopes"].mean(),
    gap=slopes["Varying slopes"].min() - slopes["Complete pooling"].mean(),
)

# %%
versions(SEED)
