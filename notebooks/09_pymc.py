# %% [markdown]
# # The model in PyMC
#
# A formula can say only so much. Underneath Bambi lies [PyMC](https://www.pymc.io), in which you
# write each layer of a model yourself, and can change any of them. Here we redo the chapter that
# way. The course's helper only loads the data and gives a second opinion.
#
# You will learn to
#
# - write varying intercepts, and correlated slopes, in PyMC with named dimensions;
# - predict for a new runner, check a model and score it, with PyMC and ArviZ alone;
# - test a model on data simulated from known values;
# - recognise a fit that has failed, and choose between the centred and the non-centred form.
#
# PyMC compiles each model before it samples, so expect some cells to take several seconds.

# %%
import logging
import warnings

import arviz as az
import bambi as bmb
import matplotlib.pyplot as plt
import numpy as np
import nutpie
import pandas as pd
import pymc as pm
import seaborn as sns
import xarray as xr
from scipy import stats

import chapter17 as ch
from chapter17.course import check, say, versions

SEED = 84735
logging.getLogger("pymc").setLevel(logging.WARNING)  # no routine notices
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#555B61"
plt.rc("figure", figsize=(7, 3), dpi=140)
plt.rc("figure.constrained_layout", use=True)
plt.rc("legend", frameon=False)

# %% [markdown]
# ## Varying intercepts
#
# Bambi applies the intercept's prior at the mean age without being asked. PyMC does only what we
# write, so we subtract the mean ourselves, and call the result $x$. A runner's intercept is then
# their *level*: their typical time at the mean age.

# %%
races = ch.load("running", raw=True).dropna(subset="net")
mean_age = races["age"].mean()
races["x"] = races["age"] - mean_age

# %% [markdown]
# This is the model of [notebook 2](02_varying_intercepts.ipynb), with an Exponential prior on
# $\sigma_0$ in place of `Decov`.
#
# $$
# \begin{aligned}
# Y_{ij} \mid \beta_{0j}, \beta_1, \sigma_y &\sim N(\beta_{0j} + \beta_1 x_{ij}, \sigma_y^2) \\
# \beta_{0j} \mid \beta_0, \sigma_0 &\sim N(\beta_0, \sigma_0^2) \\
# \beta_0 \sim N(100, 10^2), \quad \beta_1 &\sim N(2.5, 1^2) \\
# \sigma_y, \sigma_0 &\sim \text{Exp}(0.072)
# \end{aligned}
# $$
#
# The code has one line for each distribution. It runs from the priors down to the data, because a
# variable must exist before it is used. We put it in a function, to use it again on other tables.


# %%
def varying_intercepts(table, group="runner"):
    j, labels = pd.factorize(table[group])
    x = table["x"].to_numpy()
    with pm.Model(coords={group: labels, "race": table.index}) as model:
        # Layer 3: the priors
        beta_0 = pm.Normal("beta_0", mu=100, sigma=10)
        beta_1 = pm.Normal("beta_1", mu=2.5, sigma=1)
        sigma_y = pm.Exponential("sigma_y", lam=0.072)
        sigma_0 = pm.Exponential("sigma_0", lam=0.072)
        # Layer 2: a level for each group
        level = pm.Normal("level", mu=beta_0, sigma=sigma_0, dims=group)
        # Layer 1: the races
        times = pm.Data("times", table["net"], dims="race")
        mu = level[j] + beta_1 * x
        pm.Normal("net", mu=mu, sigma=sigma_y, observed=times, dims="race")
    return model


# %% [markdown]
# - `coords` names the model's dimensions and lists their labels. `dims` gives a variable one entry
#   for each label.
# - `pd.factorize` numbers the runners from 0, so `j` holds the runner's number for every race.
# - `observed` turns a distribution into the likelihood.
# - `pm.Data` marks an array that we may swap later.
#
# **Question.** `level` has one entry for each runner. How many has `level[j]`?
#
# <details><summary>Answer</summary>
#
# One for each race. The index copies a runner's level to each of their rows, which is all that
# `(1 | runner)` does to the mean.
#
# </details>

# %%
SAMPLING = {
    "nuts_sampler": "nutpie",
    "chains": 4,
    "draws": 2000,
    "random_seed": SEED,
    "quiet": True,  # leave this out to see progress bars
}
model = varying_intercepts(races)
idata = pm.sample(model=model, **SAMPLING)

# %% [markdown]
# Do not count on a warning when sampling goes wrong. We ask for the three signs of
# [notebook 4](04_posterior_simulation.ipynb) ourselves, over all the parameters. We want no
# divergences, $\hat R$ below 1.01, and an effective sample size (ESS) above 400.
# <!-- given: 1.01 400 -->


# %%
def health(idata):
    table = az.summary(idata, kind="diagnostics", round_to="none")
    return {
        "divergences": int(idata.sample_stats["diverging"].sum()),
        "largest R-hat": round(table["r_hat"].max(), 3),
        "smallest ESS": int(table["ess_bulk"].min()),
    }


pd.DataFrame([health(idata)], index=["varying intercepts"])

# %%
GLOBALS = ["beta_0", "beta_1", "sigma_y", "sigma_0"]
az.summary(idata, GLOBALS, kind="stats", ci_prob=0.8, ci_kind="eti", round_to=2)

# %% [markdown]
# The last two columns are the ends of the equal-tailed 80% interval.
#
# ### A second opinion
#
# A slip in a model that you wrote by hand seldom raises an error. So fit it once by another route,
# with the very same priors.

# %%
spread = bmb.Prior("Exponential", lam=0.072)
priors = {
    "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
    "x": bmb.Prior("Normal", mu=2.5, sigma=1),
    "sigma": spread,
    "1|runner": bmb.Prior("Normal", mu=0, sigma=spread),
}
formula_model = bmb.Model("net ~ x + (1 | runner)", races, priors=priors)
fit = ch.fit(formula_model, draws=2000, seed=SEED)

# %% [markdown]
# Two simulations never agree to the last digit. The yardstick is the Monte Carlo standard error of
# their difference, which we call the *error* here. A gap of two or three errors happens by chance.
# One above four points to different models, or to a poor simulation.


# %%
def side_by_side(idata, fit, names):
    """Compare posterior means. `names` leads from ours to Bambi's."""
    ours = az.summary(idata, list(names), round_to="none")
    theirs = az.summary(fit.idata, list(names.values()), round_to="none")
    theirs.index = ours.index
    error = np.hypot(ours["mcse_mean"], theirs["mcse_mean"])
    table = pd.DataFrame({"PyMC": ours["mean"], "ch.fit": theirs["mean"]})
    table["error"] = error
    table["gap in errors"] = (ours["mean"] - theirs["mean"]) / error
    return table


names = {
    "beta_0": "Intercept",
    "beta_1": "x",
    "sigma_y": "sigma",
    "sigma_0": "1|runner_sigma",
}
agreement = side_by_side(idata, fit, names)
agreement.round(3)

# %% [markdown]
# **Try this.** Make a slip: in the PyMC model, give `beta_1` the prior `sigma=2`. The mean of the
# slope moves only in its second decimal. Does the last column notice?
#
# ## Predict, check and score
#
# ### A new runner
#
# Miles has no entry in `level`, so we write a small model for him alone. `pm.Flat` holds a place
# for each global parameter. `pm.sample_posterior_predictive` fills those places by name from each
# posterior draw, and simulates the rest.

# %%
with pm.Model():
    beta_0, beta_1, sigma_y, sigma_0 = [pm.Flat(name) for name in GLOBALS]
    his_level = pm.Normal("his_level", mu=beta_0, sigma=sigma_0)
    pm.Normal("miles", mu=his_level + beta_1 * (61 - mean_age), sigma=sigma_y)
    forecast = pm.sample_posterior_predictive(
        idata, var_names=["miles"], random_seed=SEED, progressbar=False
    )

# %%
miles = forecast.posterior_predictive["miles"]
lower, median, upper = np.quantile(miles, [0.1, 0.5, 0.9])
say(f"Miles at 61: **{median:.0f} minutes**, with 80% interval {lower:.0f} to {upper:.0f}.")

# %% [markdown]
# **Question.** What would you change to predict for runner 10?
#
# <details><summary>Answer</summary>
#
# Do not draw a new level. Theirs is in the posterior already, under its label:
# `idata.posterior["level"].sel(runner=10)`. Add the effect of age and the noise to that.
#
# </details>
#
# ### A predictive check
#
# Given the fitted model itself, the same function runs all the races again, once for each draw.

# %%
replays = pm.sample_posterior_predictive(
    idata, model=model, random_seed=SEED, progressbar=False
).posterior_predictive["net"]

# %% [markdown]
# A check tests only what it displays. We display two features of the races' distances from their
# own runner's mean: the standard deviation, and the largest.


# %%
def features(times):
    """Two summaries of each column, which is one whole data set."""
    distances = times - times.groupby(races["runner"]).transform("mean")
    return pd.DataFrame({"sd": distances.std(), "largest": distances.abs().max()})


observed = features(races[["net"]]).iloc[0]
simulated = features(replays.stack(sample=["chain", "draw"]).to_pandas())

# %%
figure, axes = plt.subplots(1, 2, figsize=(7, 2.6), sharey=True)
for ax, name in zip(axes, ["sd", "largest"], strict=True):
    ax.hist(simulated[name], bins=40, color=BLUE, alpha=0.6)
    ax.axvline(observed[name], color="black")
axes[0].set(xlabel="Sd of the distances (minutes)", ylabel="Simulated data sets")
axes[1].set(xlabel="Largest distance (minutes)")
sns.despine()

# %% [markdown]
# <a id="figure-9.1"></a>**Figure 9.1.** Two features of the simulated data sets. The vertical lines
# mark the real races.
# <!-- alt: Two histograms. For the standard deviation, the observed value is in the middle. For the
# largest distance, it is far out in the right tail. -->

# %% [markdown]
# The model has the overall spread right. But it hardly ever produces a race as strange as the
# strangest real one, which is runner 17's.
#
# ### Leaving out one race
#
# `az.loo` needs the log likelihood of each race under each draw. It warns when a Pareto $k$ is
# above 0.7. We silence that one warning, because we read the $k$ values ourselves.
# <!-- given: 0.7 -->

# %%
pm.compute_log_likelihood(idata, model=model, progressbar=False)
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Estimated shape parameter of Pareto")
    loo = az.loo(idata, pointwise=True)

scores = races[["runner", "age", "net"]].assign(elpd=loo.elpd_i, k=loo.pareto_k)
scores.nlargest(3, "k").round(2)

# %% [markdown]
# A high $k$ says that the posterior without that race is too far from ours to be reached by
# reweighting. The sure remedy is to fit without it. The race's score is then the log of its
# density, averaged over the new draws.


# %%
def refitted_score(row):
    race = races.loc[row]
    without = pm.sample(model=varying_intercepts(races.drop(row)), **SAMPLING)
    draws = without.posterior.sel(runner=race["runner"])
    mu = draws["level"] + draws["beta_1"] * race["x"]
    return np.log(stats.norm.pdf(race["net"], mu, draws["sigma_y"]).mean())


doubtful = scores.index[scores["k"] > 0.7]
for row in doubtful:
    scores.loc[row, "elpd"] = refitted_score(row)

# %%
say(
    f"Races refitted: {len(doubtful)}. The ELPD was ${loo.elpd:.1f}$ by reweighting alone, and is "
    f"now ${scores['elpd'].sum():.1f}$, with standard error {loo.se:.0f}."
)

# %% [markdown]
# The lowest score is runner 17's again. [Notebook 10](10_runner_17.ipynb) changes the model to make
# room for them.
#
# ### Leaving out a runner
#
# A stranger has no level in the draws, so we average over it. Then one runner's races are jointly
# Normal around the global line. Their shared level adds $\sigma_0^2$ to every entry of their
# covariance matrix, and the noise adds $\sigma_y^2$ to its diagonal.


# %%
def log_density(own, draws):
    """Of one runner's races together, at each draw."""
    x, net = own["x"].to_numpy(), own["net"].to_numpy()
    return [
        stats.multivariate_normal.logpdf(
            net, d.beta_0 + d.beta_1 * x, d.sigma_0**2 + d.sigma_y**2 * np.eye(len(x))
        )
        for d in draws[GLOBALS].to_dataframe().itertuples()
    ]


# %% [markdown]
# `az.loo` takes each entry of the log likelihood for one unit, so we give it one for each runner.
# Every eighth draw is enough.

# %%
some = idata.posterior.to_dataset().isel(draw=slice(None, None, 8))
densities = races.groupby("runner").apply(log_density, some)
shaped = np.reshape(densities.to_list(), (len(densities), some.sizes["chain"], -1))
by_runner = xr.Dataset({"net": (["runner", "chain", "draw"], shaped)})
tree = xr.DataTree.from_dict({"posterior": some, "log_likelihood": by_runner})
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Estimated shape parameter of Pareto")
    runner_loo = az.loo(tree, pointwise=True)

strangers = pd.DataFrame({"elpd": runner_loo.elpd_i, "k": runner_loo.pareto_k}, densities.index)
strangers.nsmallest(3, "elpd").round(2)

# %% [markdown]
# Their sum is the ELPD for a new runner of [notebook 5](05_model_comparison.ipynb). Where $k$ is
# high, fit without that runner and average the same density over the new draws. Cross-validation
# does just that for several runners at a time.
#
# **Try this.** In `features`, replace `.abs().max()` by `.abs().median()`. If the model's noise is
# too small for the strangest race, what is it for an ordinary one?
#
# ## Correlated slopes
#
# Now each runner has a level and a slope, drawn as a pair, as in
# [notebook 3](03_varying_slopes.ipynb). We add two priors: $\sigma_1 \sim \text{Exp}(1)$ in minutes
# a year, and LKJ(1), which makes $\rho$ uniform. `pm.LKJCholeskyCov` states the priors of both
# standard deviations and of the correlation in one call.
#
# A bivariate Normal pair can be drawn in two steps: first the level, and then the slope given the
# level.
#
# $$
# \begin{aligned}
# \beta_{0j} &\sim N(\beta_0, \sigma_0^2), \quad u_j = (\beta_{0j} - \beta_0) / \sigma_0 \\
# \beta_{1j} &= \beta_1 + \sigma_1 \left(\rho u_j + \sqrt{1 - \rho^2} \, z_j\right),
# \quad z_j \sim N(0, 1)
# \end{aligned}
# $$
#
# **Question.** What becomes of the slopes when $\rho = 0$? And when $\rho = 1$?
#
# <details><summary>Answer</summary>
#
# At 0 they are $\beta_1 + \sigma_1 z_j$, which has nothing to do with the levels. At 1 the term in
# $z_j$ vanishes, and a runner's level fixes their slope.
#
# </details>

# %%
j, runners = pd.factorize(races["runner"])
x = races["x"].to_numpy()

with pm.Model(coords={"runner": runners, "race": races.index}) as slopes_model:
    # Layer 3
    beta_0 = pm.Normal("beta_0", mu=100, sigma=10)
    beta_1 = pm.Normal("beta_1", mu=2.5, sigma=1)
    sigma_y = pm.Exponential("sigma_y", lam=0.072)
    sd_priors = pm.Exponential.dist(lam=[0.072, 1])
    cholesky, correlations, sds = pm.LKJCholeskyCov(
        "cholesky", n=2, eta=1, sd_dist=sd_priors, store_in_trace=False
    )
    sigma_0 = pm.Deterministic("sigma_0", sds[0])
    sigma_1 = pm.Deterministic("sigma_1", sds[1])
    rho = pm.Deterministic("rho", correlations[0, 1])
    # Layer 2
    level = pm.Normal("level", mu=beta_0, sigma=sigma_0, dims="runner")
    z = pm.Normal("z", mu=0, sigma=1, dims="runner")
    u = (level - beta_0) / sigma_0
    departure = sigma_1 * (rho * u + pm.math.sqrt(1 - rho**2) * z)
    slope = pm.Deterministic("slope", beta_1 + departure, dims="runner")
    # Layer 1
    mu = level[j] + slope[j] * x
    pm.Normal("net", mu=mu, sigma=sigma_y, observed=races["net"], dims="race")

# %% [markdown]
# `pm.Deterministic` keeps a computed quantity among the draws. `.dist` gives a bare distribution,
# which is no variable of the model. This posterior is more sharply curved than the last, so we ask
# for smaller steps and more draws.

# %%
careful = SAMPLING | {"target_accept": 0.95, "draws": 4000}
slopes_idata = pm.sample(model=slopes_model, **careful)
pd.DataFrame([health(slopes_idata)], index=["varying slopes"])

# %% [markdown]
# Bambi's own `fit` has no $\rho$, so this model is a reason to know PyMC. `ch.fit` has one, with
# the same LKJ prior, and can give a second opinion again.

# %%
slope_spread = bmb.Prior("Exponential", lam=1)
more = {"x|runner": bmb.Prior("Normal", mu=0, sigma=slope_spread)}
formula_model = bmb.Model("net ~ x + (x | runner)", races, priors=priors | more)
slopes_fit = ch.fit(formula_model, draws=2000, seed=SEED)

more_names = {"sigma_1": "x|runner_sigma", "rho": "runner_corr"}
slopes_agreement = side_by_side(slopes_idata, slopes_fit, names | more_names)
slopes_agreement.round(3)

# %% [markdown]
# The routes agree. Both find a smaller $\sigma_1$ than notebook 3 did with age counted from 55,
# because $\text{Exp}(1)$ expects less variety among the slopes than `Decov` does.
# <!-- given: 55 -->
#
# **Try this.** Set `eta=4`, a prior that favours weak correlations. How far does the mean of $\rho$
# fall, and what does that say about how much the data know?
#
# ## Can the model find a known truth?
#
# Often there is no second route. Then make up the truth, simulate data from it, and see whether the
# fit finds it. We keep the real runners and ages. The simulation is in NumPy, so that it cannot
# share a slip with the PyMC model.

# %%
rng = np.random.default_rng(SEED)


def simulate(beta_0, beta_1, sigma_y, sigma_0):
    level = rng.normal(beta_0, sigma_0, size=len(runners))
    return rng.normal(level[j] + beta_1 * x, sigma_y)


truth = {"beta_0": 95, "beta_1": 2, "sigma_y": 5, "sigma_0": 10}

# %% [markdown]
# **Question.** You fit one simulated data set, and the 80% interval of $\sigma_0$ misses the truth.
# Is the model wrong?
#
# <details><summary>Answer</summary>
#
# You cannot tell. An 80% interval should miss about one time in five. It takes many data sets to
# see whether it misses too often.
#
# </details>
#
# `pm.sample` compiles the model at every call, which takes longer than the sampling. So we call
# nutpie ourselves: compile once, and swap the `pm.Data` for each of 40 data sets.

# %%
compiled = nutpie.compile_pymc_model(model)


def resample(compiled, times, **settings):
    settings |= {"chains": 4, "seed": int(rng.integers(2**30)), "progress_bar": False}
    return nutpie.sample(compiled.with_data(times=times), **settings)


# %%
intervals = {name: [] for name in truth}
for _ in range(40):
    draws = resample(compiled, simulate(**truth), draws=500).posterior
    for name in truth:
        intervals[name].append(np.quantile(draws[name], [0.1, 0.9]))

# %%
figure, axes = plt.subplots(1, 4, figsize=(7, 3.2), sharey=True)
caught = {}
for ax, name in zip(axes, truth, strict=True):
    lows, highs = np.transpose(intervals[name])
    hit = (lows < truth[name]) & (truth[name] < highs)
    colours, widths = np.where(hit, GREY, ORANGE), np.where(hit, 1, 2.5)
    ax.hlines(np.arange(len(hit)) + 1, lows, highs, colors=colours, lw=widths)
    ax.axvline(truth[name], color="black")
    ax.set(xlabel=name, title=f"{hit.sum()} of {len(hit)}")
    caught[name] = hit.mean()
axes[0].set(ylabel="Simulated data set")
sns.despine()

# %% [markdown]
# <a id="figure-9.2"></a>**Figure 9.2.** The 80% intervals from each simulated data set. The
# vertical line is the truth, and the titles count the intervals that hold it. Misses are thick and
# orange.
# <!-- alt: Four panels of stacked horizontal intervals. In each, most intervals cross the vertical
# line, and a few miss it. -->

# %%
coverage = np.mean(list(caught.values()))
say(f"In all, **{coverage:.0%}** of the intervals hold the truth.")

# %% [markdown]
# That is about what an 80% interval promises. The promise is exact for truths drawn from the prior,
# and holds roughly for one truth that the prior finds plausible. Passing suggests that the code
# fits the model that we meant. It does not show that real runners follow that model.
#
# **Try this.** Choose a truth that the prior finds absurd, `"beta_1": -5`. To which side do the
# intervals miss?
#
# ## A fit that fails
#
# Each year's race has its own weather. Do the years differ? We group the races by year, and leave
# the runners out to keep the model small. The function and the priors are the same, and $\sigma_0$
# is now the spread between years.

# %%
centred = nutpie.compile_pymc_model(varying_intercepts(races, group="year"))
failed = resample(centred, races["net"])
pd.DataFrame([health(failed)], index=["years"])

# %% [markdown]
# Nothing stopped, and we have as many draws as we asked for. But there are divergences, and the ESS
# is a small part of the number of draws. Look at the chains.

# %%
figure, axes = plt.subplots(4, 1, figsize=(7, 4.2), sharex=True, sharey=True)
for chain, ax in enumerate(axes):
    trace = failed.posterior["sigma_0"].sel(chain=chain).to_series()
    diverged = failed.sample_stats["diverging"].sel(chain=chain).to_numpy()
    ax.plot(trace, color=BLUE, linewidth=0.7)
    ax.plot(trace[diverged], "x", color=ORANGE, markersize=4)
    ax.set(yscale="log", ylabel=f"Chain {chain}")
    ax.yaxis.set_major_formatter("{x:g}")
axes[-1].set(xlabel="Draw")
sns.despine()

# %% [markdown]
# <a id="figure-9.3"></a>**Figure 9.3.** The chains of $\sigma_0$, in minutes on a log scale.
# Crosses mark divergences.
# <!-- alt: Four traces that wander slowly. Where they dip to low values they have flat stretches,
# and the crosses gather there. -->

# %% [markdown]
# The chains wander slowly. When $\sigma_0$ gets small, they diverge and *stick*: a flat stretch is
# one draw, repeated because the sampler found no move that it could accept.
#
# **Question.** Suppose that $\sigma_0$ is tiny. What does layer 2 then demand of the levels?
#
# <details><summary>Answer</summary>
#
# They must all lie within a tiny distance of $\beta_0$. When $\sigma_0$ is large, they may roam. So
# the posterior is a *funnel*, with a wide mouth and a narrow neck. The sampler has one step size,
# and a step that suits the mouth overshoots the neck.
#
# </details>
#
# ### The repair
#
# So far the sampler has moved the levels themselves. That is the *centred* form, which has nothing
# to do with centring a predictor. In the *non-centred* form it moves standard scores $z_j$, and the
# levels follow:
#
# $$
# \beta_{0j} = \beta_0 + \sigma_0 z_j, \quad z_j \sim N(0, 1).
# $$
#
# This is the same model, with the same posterior. But a $z_j$ has the same prior scale whatever
# $\sigma_0$ is. Only layer 2 changes in the code.


# %%
def non_centred_intercepts(table, group="runner"):
    j, labels = pd.factorize(table[group])
    x = table["x"].to_numpy()
    with pm.Model(coords={group: labels, "race": table.index}) as model:
        beta_0 = pm.Normal("beta_0", mu=100, sigma=10)
        beta_1 = pm.Normal("beta_1", mu=2.5, sigma=1)
        sigma_y = pm.Exponential("sigma_y", lam=0.072)
        sigma_0 = pm.Exponential("sigma_0", lam=0.072)
        # Layer 2, non-centred
        z = pm.Normal("z", mu=0, sigma=1, dims=group)
        level = pm.Deterministic("level", beta_0 + sigma_0 * z, dims=group)

        times = pm.Data("times", table["net"], dims="race")
        mu = level[j] + beta_1 * x
        pm.Normal("net", mu=mu, sigma=sigma_y, observed=times, dims="race")
    return model


# %% [markdown]
# The other remedy for divergences is smaller steps. We try each remedy alone, and both together.

# %%
by_year = non_centred_intercepts(races, group="year")
non_centred = nutpie.compile_pymc_model(by_year)
times = races["net"]
attempts = {
    "centred": failed,
    "centred, small steps": resample(centred, times, target_accept=0.99),
    "non-centred": resample(non_centred, times),
    "non-centred, small steps": resample(non_centred, times, target_accept=0.99),
}
remedies = pd.DataFrame(map(health, attempts.values()), index=list(attempts))
remedies

# %% [markdown]
# Small steps alone cut the divergences, but leave the chains slow. The non-centred form is what
# raises the ESS, and small steps then clear up its last divergences. Now we can see what the first
# fit missed.

# %%
repaired = attempts["non-centred, small steps"]
figure, axes = plt.subplots(1, 2, figsize=(7, 3.4), sharex=True, sharey=True)
for ax, name in zip(axes, ["centred", "non-centred, small steps"], strict=True):
    draws = az.extract(attempts[name])
    diverged = az.extract(attempts[name], "sample_stats", var_names="diverging")
    effect, sd = draws["level"].sel(year=2003) - draws["beta_0"], draws["sigma_0"]
    ax.plot(effect, sd, ".", color=BLUE, markersize=2, alpha=0.4)
    ax.plot(effect[diverged], sd[diverged], "x", color=ORANGE, markersize=4)
    ax.set(title=name, xlabel="Level of 2003 minus β₀ (minutes)", yscale="log")
axes[0].set(ylabel="σ₀ (minutes)", xlim=(-8, 8), ylim=(0.01, 15))
axes[0].yaxis.set_major_formatter("{x:g}")
sns.despine()

# %% [markdown]
# <a id="figure-9.4"></a>**Figure 9.4.** The funnel: draws of $\sigma_0$ against one year's effect.
# Crosses mark divergences. A few draws lie outside the frame.
# <!-- alt: Two clouds that are wide at the top and narrow downward. The left one stops short, with
# crosses near its lower end. The right one goes on down in a long thin neck. -->

# %%
floor = float(failed.posterior["sigma_0"].min())
year_spread = repaired.posterior["sigma_0"]
say(
    f"The first fit never took $\\sigma_0$ below {floor:.2f}. The repaired one puts "
    f"**{(year_spread < floor).mean():.0%}** of the posterior there, and its 80% interval runs "
    f"from {year_spread.quantile(0.1):.1f} to {year_spread.quantile(0.9):.1f} minutes."
)

# %% [markdown]
# So the failed fit was wrong as well as slow. It ruled out that the years are practically alike,
# which the data allow.
#
# **Try this.** Give the failed fit more time, with `draws=10000`. Do the divergences go away?
# <!-- given: 10000 -->
#
# ## Which form, when?
#
# **Question.** Our fit of the runners' intercepts was centred and healthy. Would the non-centred
# form have been better still?
#
# <details><summary>Answer</summary>
#
# No, worse. A runner's races pin down their level, and so the sum $\beta_0 + \sigma_0 z_j$. Then
# $\beta_0$ and $\sigma_0$ can move only if every $z_j$ moves to make up for it.
#
# </details>
#
# Let us measure it. We simulate runners who differ by less and less, and fit each data set in both
# forms. Most of the sampler's work is computing one gradient for each step, so we count effective
# draws for every 1,000 steps.

# %%
forms = {
    "centred": compiled,
    "non-centred": nutpie.compile_pymc_model(non_centred_intercepts(races)),
}
efficiency = pd.DataFrame(np.nan, index=[16, 8, 4, 2, 1, 0.5], columns=list(forms))
for true_spread in efficiency.index:
    times = simulate(beta_0=95, beta_1=2, sigma_y=5, sigma_0=true_spread)
    for name, form in forms.items():
        run = resample(form, times)
        ess, steps = health(run)["smallest ESS"], run.sample_stats["n_steps"].sum()
        efficiency.loc[true_spread, name] = 1000 * ess / int(steps)

# %%
standard_error = 5 / np.sqrt(len(races) / len(runners))
figure, ax = plt.subplots()
ax.loglog(efficiency["centred"], "o-", color=BLUE, label="centred")
ax.loglog(efficiency["non-centred"], "s--", color=ORANGE, label="non-centred")
ax.axvline(standard_error, color=GREY, linestyle=":")
ax.set(xlabel="True σ₀ (minutes)", ylabel="Smallest ESS per 1,000 steps")
ax.set_xticks(efficiency.index, [f"{value:g}" for value in efficiency.index])
ax.yaxis.set_major_formatter("{x:g}")
ax.minorticks_off()
ax.legend()
sns.despine()

# %% [markdown]
# <a id="figure-9.5"></a>**Figure 9.5.** The efficiency of the two forms, on log scales. The dotted
# line is the standard error of a typical runner's mean time, $\sigma_y / \sqrt{n_j}$.
# <!-- alt: Two lines that cross near the dotted line. To its left the non-centred form is higher.
# Well to its right the centred form is far higher. -->

# %% [markdown]
# Neither form always wins. Compare the spread between groups with the standard error of one group's
# own estimate, just as for shrinkage.
#
# - If the spread is much larger, each group's data decide its effect. Use the **centred** form.
# - If it is smaller, or may well be, layer 2 decides. Use the **non-centred** form.
#
# You can choose for each coefficient. Our slopes model has the centred form for the levels, which a
# few races pin down, and the non-centred form for the slopes. Bambi is non-centred unless you pass
# `noncentered=False`.
#
# **Try this.** Make the races less noisy, with `sigma_y=1` in this simulation and 1 for the 5 in
# `standard_error`. Which way does the crossing move?
#
# ## Recap
#
# - A PyMC model has one line for each distribution. An index array carries a group's effect to its
#   rows.
# - Test a model of your own against another route, by Monte Carlo error, or on simulated data.
# - A new group needs a new draw from layer 2. A high Pareto $k$ needs a remedy, such as a refit.
# - Always look at divergences, $\hat R$ and ESS. A failed fit still returns draws.
# - Use the centred form for effects that the data pin down, and the non-centred form for the
#   others.
#
# The chapter's other steps take a line each.
#
# | Step | With PyMC and ArviZ |
# |---|---|
# | Simulate from the priors | `pm.sample_prior_predictive(model=model)` |
# | Look at the chains | `az.plot_trace(idata, var_names=GLOBALS)` |
# | Rank the runners | `az.plot_forest(idata, var_names=["level"], combined=True)` |
# | Get a variance share, or a contrast | arithmetic on `idata.posterior["sigma_0"]` and the like |
# | Compare models that have a log likelihood | `az.compare({"a": idata, "b": slopes_idata})` |
# | Keep the draws | `idata.to_netcdf("draws.nc")` |
#
# Next: [what to do about runner 17](10_runner_17.ipynb).
#
# ## Checks

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
second_opinion = fit.loo(by="group").elpd_i.sel(group=strangers.index.astype(str)).to_numpy()
check(
    "pymc_intercepts",
    **agreement["PyMC"],
    beta_1_sd=idata.posterior["beta_1"].std(),
    gap=agreement["gap in errors"].abs().max(),
    divergences=health(idata)["divergences"],
    r_hat=health(idata)["largest R-hat"],
    miles=median,
    miles_lower=lower,
    miles_upper=upper,
    usual=(simulated["sd"] > observed["sd"]).mean(),
    strangest=(simulated["largest"] > observed["largest"]).mean(),
    hardest_runner=scores.loc[scores["elpd"].idxmin(), "runner"],
    elpd=scores["elpd"].sum(),
    runner_gap=abs(strangers["elpd"] - second_opinion)[strangers["k"] < 0.5].max(),
)
check(
    "pymc_slopes",
    **slopes_agreement["PyMC"],
    rho_sd=slopes_idata.posterior["rho"].std(),
    gap=slopes_agreement["gap in errors"].abs().max(),
    smallest_ess=health(slopes_idata)["smallest ESS"],
)

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
ess, advantage = remedies["smallest ESS"], efficiency["centred"] / efficiency["non-centred"]
check(
    "pymc_funnel",
    divergences=remedies.loc["centred", "divergences"],
    smallest_ess=ess["centred"],
    ess_small_steps=ess["centred, small steps"],
    missed=(year_spread < floor).mean(),
    repaired_divergences=remedies.loc["non-centred, small steps", "divergences"],
    repaired_ess=ess["non-centred, small steps"],
    sigma_0=year_spread.mean(),
    neck=(year_spread < 0.2).mean(),
)
check(
    "pymc_simulations",
    coverage=coverage,
    worst_coverage=min(caught.values()),
    centred_wins=advantage.iloc[0],
    non_centred_wins=1 / advantage.iloc[-1],
)

# %%
versions(SEED)
