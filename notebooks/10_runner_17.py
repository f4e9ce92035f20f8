# %% [markdown]
# # Runner 17
#
# [Notebook 5](05_model_comparison.ipynb) found one runner whom no model expected, and suggested two
# repairs: heavier tails, or a $\sigma_y$ for each runner. We try both, in plain Bambi and ArviZ.
# The course's helper only loads the data.
#
# You will learn to
#
# - fit Student-t errors, and a formula for $\sigma_y$;
# - compare models when Pareto $k$ says that the usual shortcut has failed;
# - see which conclusions a better model changes, and which it leaves alone;
# - measure how much a result depends on the priors.

# %%
import warnings

import arviz as az
import bambi as bmb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import xarray as xr
from scipy import stats

import chapter17 as ch
from chapter17.course import check, say, versions

SEED = 84735
running = ch.load("running")

# A notice meant for the authors of Bambi and ArviZ, from many of the calls below.
warnings.filterwarnings("ignore", "DataTree.ds is deprecated")

GREY = "#555B61"
COLOURS = {"Normal": "#009E73", "Student-t": "#AA4499", "Own sigma": "#332288"}
plt.rc("figure", figsize=(7, 3), dpi=140)
plt.rc("figure.constrained_layout", use=True)
plt.rc("legend", frameon=False)

# %% [markdown]
# ## The trouble with one sigma
#
# We start from varying intercepts with Normal errors, and the priors of
# [notebook 9](09_pymc.ipynb). A runner's races pin down their level, so we ask for the centred
# form.

# %%
FORMULA = "net ~ age + (1 | runner)"
spread = bmb.Prior("Exponential", lam=0.072)
line_priors = {
    "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
    "age": bmb.Prior("Normal", mu=2.5, sigma=1),
    "1|runner": bmb.Prior("Normal", mu=0, sigma=spread, noncentered=False),
}


def normal_model(table):
    return bmb.Model(FORMULA, table, priors=line_priors | {"sigma": spread})


# %% [markdown]
# Bambi adds the runners' effects to a global intercept, so the one can rise while all the others
# fall. That slows the sampler. nutpie's `low_rank` adaptation learns such directions while it
# tunes. We also keep each race's log likelihood, for scoring later.


# %%
def sample(model):
    idata = model.fit(
        inference_method="nutpie",
        nuts={"adaptation": "low_rank"},
        chains=4,
        draws=2000,
        random_seed=SEED,
        quiet=True,
    )
    # On a copy, as this also adds each race's mu and sigma to the posterior.
    scored = model.compute_log_likelihood(idata, inplace=False)
    idata["log_likelihood"] = scored["log_likelihood"]
    return idata


fits = {"Normal": sample(normal_model(running))}

# %% [markdown]
# A *residual* is a race's distance from its runner's fitted line. We name the data's columns as
# xarray arrays, so that arithmetic with the draws lines up by itself.

# %%
BY_RUNNER = "runner__factor_dim"  # Bambi's name for the dimension
net = xr.DataArray(running["net"].to_numpy(), dims="race")
age = xr.DataArray(running["age"].to_numpy(), dims="race")
runner = xr.DataArray(running["runner"].astype(str).to_numpy(), dims="race")

means = fits["Normal"].posterior.mean(["chain", "draw"])
own_effect = means["1|runner"].sel({BY_RUNNER: runner})
residuals = net - (means["Intercept"] + own_effect + means["age"] * age)

# %%
figure, ax = plt.subplots()
own_sd = residuals.to_series().groupby(runner.to_numpy()).std().sort_values()
reach = 2 * means["sigma"].item()
ax.axhspan(-reach, reach, color=COLOURS["Normal"], alpha=0.15, linewidth=0)
sns.stripplot(x=runner, y=residuals, order=own_sd.index, color=GREY, jitter=0, s=4)
ax.set(xlabel="Runner, the steadiest first", ylabel="Residual (minutes)")
ax.tick_params(axis="x", labelsize=7)
sns.despine()

# %% [markdown]
# <a id="figure-10.1"></a>**Figure 10.1.** Each runner's residuals under the Normal model. The band
# reaches $2 \sigma_y$ to each side.
# <!-- alt: Columns of points that widen from left to right. Most lie well inside the band. Runner
# 17, on the far right, has points far above and below it. -->

# %% [markdown]
# The band is too wide for most runners, and far too narrow for runner 17.
#
# **Question.** Why not just drop runner 17?
#
# <details><summary>Answer</summary>
#
# Nothing says that these times are errors. People do run injured, or pace a friend. A model fitted
# without such people would be too sure about the next one who comes along.
#
# </details>
#
# **Try this.** See what one person costs. Fit `normal_model(running[running["runner"] != 17])` with
# `sample`, and compare its `sigma` with `means["sigma"]`.
#
# ## Two repairs
#
# Both keep the line, $\mu_{ij} = \beta_{0j} + \beta_1 X_{ij}$, and its priors. They tell different
# stories about the noise.
#
# ### Anyone can have a strange day
#
# A Student-t distribution is a bell with heavier tails than the Normal's. The smaller its degrees
# of freedom $\nu$, the heavier they are; above about 30 it is hard to tell from a Normal. Our
# prior, a Gamma given by its shape and rate, has mean 20 and leaves room for both. Here $\sigma_y$
# is a scale, smaller than the standard deviation.
# <!-- given: 30 20 -->
#
# $$
# Y_{ij} \sim t_\nu(\mu_{ij}, \sigma_y), \quad \nu \sim \text{Gamma}(2, 0.1)
# $$

# %%
nu_prior = bmb.Prior("Gamma", alpha=2, beta=0.1)


def student_model(table, nu=nu_prior):
    priors = line_priors | {"sigma": spread, "nu": nu}
    return bmb.Model(FORMULA, table, family="t", priors=priors)


fits["Student-t"] = sample(student_model(running))

# %% [markdown]
# ### Some people are erratic
#
# Or keep the Normal, and give each runner their own $\sigma_{yj}$. A few races say little about a
# standard deviation, so these get a layer 2 of their own. It is on the log scale, which keeps them
# positive.
#
# $$
# \begin{aligned}
# Y_{ij} &\sim N(\mu_{ij}, \sigma_{yj}^2) \\
# \log \sigma_{yj} &\sim N(\gamma, \tau^2) \\
# \gamma &\sim N(1.5, 1^2), \quad \tau \sim \text{Exp}(1)
# \end{aligned}
# $$
#
# A typical runner's noise is $e^\gamma$, which the prior puts within a factor of a few of 4.5
# minutes. With $\tau = 0$ we are back at one $\sigma_y$. In Bambi, `sigma` gets a formula, and a
# dictionary of priors for that formula's terms.
# <!-- given: 4.5 -->


# %%
def own_sigma_model(table):
    formula = bmb.Formula(FORMULA, "sigma ~ 1 + (1 | runner)")
    tau = bmb.Prior("Exponential", lam=1)
    sigma_priors = {
        "Intercept": bmb.Prior("Normal", mu=1.5, sigma=1),
        "1|runner": bmb.Prior("Normal", mu=0, sigma=tau),
    }
    return bmb.Model(formula, table, priors=line_priors | {"sigma": sigma_priors})


fits["Own sigma"] = sample(own_sigma_model(running))

# %% [markdown]
# Before reading any of them, we look at the samplers, as in notebook 9.


# %%
def health(idata):
    table = az.summary(idata, kind="diagnostics", round_to="none")
    return {
        "divergences": int(idata.sample_stats["diverging"].sum()),
        "largest R-hat": round(table["r_hat"].max(), 3),
        "smallest ESS": int(table["ess_bulk"].min()),
    }


diagnostics = pd.DataFrame(map(health, fits.values()), index=list(fits))
diagnostics


# %%
def intervals(named_draws):
    rows = [np.quantile(draws, [0.5, 0.1, 0.9]) for draws in named_draws.values()]
    return pd.DataFrame(rows, list(named_draws), ["median", "lower", "upper"])


normal, student, own = (idata.posterior for idata in fits.values())
sigmas = np.exp(own["sigma_Intercept"] + own["sigma_1|runner"])
noise = intervals(
    {
        "Normal: σy": normal["sigma"],
        "Student-t: σy": student["sigma"],
        "Student-t: ν": student["nu"],
        "Own sigma: typical σy": np.exp(own["sigma_Intercept"]),
        "Own sigma: τ": own["sigma_1|runner_sigma"],
        "Own sigma: runner 17's σy": sigmas.sel({BY_RUNNER: "17"}),
        "Own sigma: runner 29's σy": sigmas.sel({BY_RUNNER: "29"}),
    }
)
noise.round(2)

# %% [markdown]
# These are medians with 80% intervals. Each model uses its new freedom: $\nu$ is small, and $\tau$
# is well above 0. In both, an ordinary race has less noise than the Normal model claimed.
# <!-- given: 80 -->
#
# **Question.** Runner 17's residuals have a standard deviation of about 17 minutes. Why is their
# $\sigma_y$ in the table smaller?
#
# <details><summary>Answer</summary>
#
# Shrinkage. A handful of races is weak evidence, and the other runners say that such noise is rare.
# Runner 29, one of the steadiest, is pulled up for the same reason.
#
# </details>
#
# **Try this.** List all the runners' noise, with
# `intervals({j: sigmas.sel({BY_RUNNER: j}) for j in own_sd.index}).round(1)`. How many stand
# clearly apart from the rest?
#
# ## Which predicts best?
#
# We score each model by its ELPD for a new race by a known runner. ArviZ warns when a Pareto $k$ is
# above 0.7. We silence that one warning, and count such races ourselves.


# %%
def loo(idata):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter of Pareto")
        return az.loo(idata, pointwise=True)


def overview(scores):
    table = pd.DataFrame(index=list(scores))
    table["ELPD"] = [s.elpd for s in scores.values()]
    table["high k"] = [int((s.pareto_k > 0.7).sum()) for s in scores.values()]
    table["largest k"] = [s.pareto_k.max().item() for s in scores.values()]
    return table


shortcut = {name: loo(idata) for name, idata in fits.items()}
overview(shortcut).round(2)

# %% [markdown]
# The last model seems to win by far, but its score is the least trustworthy. `az.loo` imitates
# leaving out a race by reweighting the draws that we have. That fails if the race has much
# influence, and the failure tends to flatter the model.
#
# **Question.** Why does a sigma for each runner make high $k$ so much more common?
#
# <details><summary>Answer</summary>
#
# Each runner now has two parameters that rest on a handful of races. Take away their oddest race,
# and their $\sigma_y$ could be much smaller than in any draw that we have. No weights can make up
# for draws that are missing.
#
# </details>
#
# There are three honest ways on.
#
# | Remedy | Cost | What it estimates |
# |---|---|---|
# | Refit without each doubtful race | a fit for each | the same ELPD |
# | Integrate out the runner's own parameters | some algebra, or a grid | the same ELPD |
# | $K$-fold cross-validation | $K$ fits | the ELPD of a smaller data set, a little lower |
#
# We integrate, and then refit for any race that is still in doubt.
#
# ### Integrating a runner out
#
# One race has much influence on its runner's parameters, and little on the global ones, $\theta$.
# So we leave only $\theta$ to the reweighting, and deal with the runner exactly. Given $\theta$, a
# race's density in the light of that runner's other races is
#
# $$
# p(y_{ij} \mid y_{-i,j}, \theta) =
# \frac{p(\text{all of } j \text{'s races} \mid \theta)}
# {p(j \text{'s other races} \mid \theta)}.
# $$
#
# In both parts of the fraction, the runner's own parameters are averaged over layer 2. We do that
# on a grid, starting with the noise. Each function here gives the density of some errors, and the
# weights of the runner's possible sigmas. The first two models have only one.


# %%
def pdf(family, *arguments):
    """A SciPy density that keeps xarray's named dimensions."""
    return xr.apply_ufunc(family.pdf, *arguments)


def normal_noise(errors, draws):
    return pdf(stats.norm, errors, 0, draws["sigma"]), 1


def student_noise(errors, draws):
    return pdf(stats.t, errors, draws["nu"], 0, draws["sigma"]), 1


def own_noise(errors, draws):
    z = xr.DataArray(np.linspace(-5, 5, 13), dims="z")
    sigma = np.exp(draws["sigma_Intercept"] + draws["sigma_1|runner_sigma"] * z)
    return pdf(stats.norm, errors, 0, sigma), pdf(stats.norm, z)


# %% [markdown]
# The grid for the runner's effect lies around their own mean. At each point, `joint` is layer 2's
# density times that of all the races. Its sum is the top of the fraction. Dividing by one race's
# density takes that race out, and gives the bottom. The spacing of the grids cancels.


# %%
def one_runner(departures, draws, noise):
    """The formula above, from one runner's departures from the global line."""
    steps = xr.DataArray(np.linspace(-24, 24, 49), dims="effect")
    effect = departures.mean("race") + steps
    each, weight = noise(departures - effect, draws)
    each = each + 1e-300  # far out on the grid, never divide by zero
    joint = weight * pdf(stats.norm, effect, 0, draws["1|runner_sigma"])
    joint = joint * each.prod("race", skipna=False)
    grid = set(joint.dims) - {"chain", "draw"}
    return np.log(joint.sum(grid) / xr.dot(joint, 1 / each, dim=grid))


def integrated(idata, noise):
    draws = idata.posterior.to_dataset().isel(draw=slice(None, None, 4))
    departures = net - (draws["Intercept"] + draws["age"] * age)
    log_density = departures.groupby(runner.rename("runner")).map(
        one_runner, draws=draws, noise=noise
    )
    scored = log_density.to_dataset(name="net")
    return xr.DataTree.from_dict({"posterior": draws, "log_likelihood": scored})


# %% [markdown]
# The result takes the place of the log likelihood in `az.loo`. To save time it uses every fourth
# draw.

# %%
noises = {
    "Normal": normal_noise,
    "Student-t": student_noise,
    "Own sigma": own_noise,
}
scores = {name: loo(integrated(fits[name], noises[name])) for name in fits}
overview(scores).round(2)

# %% [markdown]
# The $k$ values have fallen, and so has the last model's score. To settle it, take the race
# on which the two methods differ most. We fit again without it, and average its density over the
# new draws.


# %%
def refitted_score(build, race):
    model = build(running.drop(running.index[race]))
    idata = sample(model)
    model.compute_log_likelihood(idata, data=running.iloc[[race]])
    return np.log(np.exp(idata.log_likelihood["net"]).mean().item())


quick = shortcut["Own sigma"].elpd_i.to_numpy()
sound = scores["Own sigma"].elpd_i.to_numpy()
disputed = np.argmax(abs(quick - sound))
three_ways = {
    "shortcut": quick[disputed],
    "integrated": sound[disputed],
    "refitted": refitted_score(own_sigma_model, disputed),
}
pd.DataFrame([three_ways], index=["log density"]).round(2)

# %% [markdown]
# The refit bears the integral out. A race can still keep a high $k$, if it moves even the global
# parameters. If this run has any such race, we refit for it too.

# %%
builders = {
    "Normal": normal_model,
    "Student-t": student_model,
    "Own sigma": own_sigma_model,
}
elpd = pd.DataFrame({name: score.elpd_i for name, score in scores.items()})
for name, score in scores.items():
    for race in np.flatnonzero(score.pareto_k > 0.7):
        elpd.loc[race, name] = refitted_score(builders[name], race)

# %% [markdown]
# `elpd` now holds a sound score for each race under each model. A gap between two models is a sum
# over the races, and its standard error comes from their spread. This is the arithmetic of
# `az.compare`.

# %%
pairs = [
    ("Student-t", "Normal"),
    ("Own sigma", "Normal"),
    ("Own sigma", "Student-t"),
]
gains = pd.DataFrame({f"{a} over {b}": elpd[a] - elpd[b] for a, b in pairs})
gaps = pd.DataFrame({"gap": gains.sum(), "se": gains.std() * np.sqrt(len(gains))})
gaps["gap in se"] = gaps["gap"] / gaps["se"]
gaps["from runner 17"] = gains[runner.to_numpy() == "17"].sum()
gaps.round(1)

# %%
flattery = shortcut["Own sigma"].elpd - elpd["Own sigma"].sum()
totals = ", ".join(f"{name} ${total:.1f}$" for name, total in elpd.sum().items())
say(f"The ELPDs are: {totals}. The shortcut flattered the last by **{flattery:.1f}**.")

# %% [markdown]
# Both repairs score higher than the Normal. But every gap is under two standard errors of the
# difference, so the data do not clearly separate the models. The last column says why: most of each
# gap comes from one person. Another sample might hold no such runner, or three.
#
# That is no reason to go back. [Figure 9.1](09_pymc.ipynb#figure-9.1) showed that the Normal model
# hardly ever produces data like these. What is open is which story to tell in its place.
#
# **Try this.** Is the grid fine enough? Change its 49 points to 65, and then to 33. Which model's
# ELPD suffers from a coarse grid, and why that one?
# <!-- given: 65 33 -->
#
# ## What changes?
#
# ### The slope
#
# **Question.** Both repairs give less weight to wild races. Will the slope's interval get wider or
# narrower?
#
# <details><summary>Answer</summary>
#
# Narrower. The Normal model takes every race to be fairly noisy. The repairs know that most races
# are precise, and rely on those.
#
# </details>

# %%
slopes = intervals({name: idata.posterior["age"] for name, idata in fits.items()})
slopes["width"] = slopes["upper"] - slopes["lower"]
slopes.round(2)

# %% [markdown]
# The chapter's finding stands: runners slow by about 1.3 minutes a year. It is a little more
# precise than we thought.
#
# ### Forecasts
#
# We forecast a race at 61 for runner 17, for the steady runner 29, and for Miles. Bambi's
# `model.predict` serves known runners, but gives a new one the effects of known runners and not a
# draw from layer 2. So we simulate by hand. First the runner's effect:

# %%
rng = np.random.default_rng(SEED)


def effect(draws, term, who):
    """A known runner's effect, or a new draw from layer 2."""
    if who in draws[BY_RUNNER]:
        return draws[term].sel({BY_RUNNER: who})
    return rng.normal(0, draws[f"{term}_sigma"])


# %% [markdown]
# Then the luck of the day, by each model's own story.


# %%
def forecast(name, who, at=61):
    draws = fits[name].posterior
    mu = draws["Intercept"] + effect(draws, "1|runner", who) + draws["age"] * at
    if name == "Student-t":
        return mu + draws["sigma"] * rng.standard_t(draws["nu"])
    if name == "Own sigma":
        log_sigma = draws["sigma_Intercept"] + effect(draws, "sigma_1|runner", who)
        return rng.normal(mu, np.exp(log_sigma))
    return rng.normal(mu, draws["sigma"])


people = {"Runner 17": "17", "Runner 29": "29", "Miles": "Miles"}
forecasts = pd.concat(
    {
        person: intervals({name: forecast(name, who) for name in fits})
        for person, who in people.items()
    }
)
forecasts["width"] = forecasts["upper"] - forecasts["lower"]
forecasts.round(1)

# %%
figure, axes = plt.subplots(3, 1, figsize=(7, 3.8), sharex=True)
for ax, person in zip(axes, people, strict=True):
    table, colours = forecasts.loc[person], list(COLOURS.values())
    ax.hlines(table.index, table["lower"], table["upper"], colors=colours, lw=2.5)
    ax.scatter(table["median"], table.index, color=colours)
    ax.set_ylim(2.6, -0.6)
    ax.set_title(person, loc="left", fontsize=10, fontweight="bold")
axes[-1].set(xlabel="Net time at 61 (minutes)")
sns.despine()

# %% [markdown]
# <a id="figure-10.2"></a>**Figure 10.2.** Forecasts under the three models: medians and 80%
# intervals.
# <!-- alt: For runner 17, the own-sigma interval is about twice as long as the Normal one. For
# runner 29 it is the shortest. For Miles the three intervals are nearly the same. -->

# %% [markdown]
# Here the stories part. With a sigma of their own, runner 17 gets an interval about twice as
# wide as the Normal model's, and runner 29 a narrower one. The Student-t model puts runner 17's
# races down to luck that could strike anyone, and expects no more of it from them than from others.
# It also discounts their slowest races, and so forecasts a faster time.
# For Miles little changes, because most of his uncertainty is about his level.
#
# So the choice matters for a forecast about a known person, and hardly at all for the average
# effect of age.
#
# **Try this.** Heavy tails show far from the centre. In `intervals`, change 0.1 and 0.9 to 0.005
# and 0.995. Which model now gives runner 29 the widest interval?
# <!-- given: 0.005 0.995 -->
#
# ## Do the priors drive the result?
#
# We chose the prior on $\nu$ with little thought. *Power-scaling* tests such choices without a
# refit. It raises the prior to a power a little above and below 1, which makes it stronger and
# weaker, and measures how far each posterior moves. It then does the same to the likelihood.
# We try it on the Student-t model.
#
# For this ArviZ needs the log prior of each draw. We write it out, as two things are easy to get
# wrong. The intercept's prior applies at the mean age, while the draws hold the intercept at age 0.
# And only layer 3 belongs in it: layer 2 is a part of the model. Bambi 0.21's `compute_log_prior`
# gets both wrong for this model, so we do not use it.
# <!-- given: 0.21 -->


# %%
def logpdf(distribution, draws):
    return xr.apply_ufunc(distribution.logpdf, draws)


height = student["Intercept"] + student["age"] * running["age"].mean()
exponential = stats.expon(scale=1 / 0.072)
log_prior = {
    "Intercept": logpdf(stats.norm(100, 10), height),
    "age": logpdf(stats.norm(2.5, 1), student["age"]),
    "1|runner_sigma": logpdf(exponential, student["1|runner_sigma"]),
    "sigma": logpdf(exponential, student["sigma"]),
    "nu": logpdf(stats.gamma(2, scale=1 / 0.1), student["nu"]),
}
fits["Student-t"]["log_prior"] = xr.Dataset(log_prior)

# %% [markdown]
# These lines repeat the model's priors, so change both places together. SciPy takes a scale where
# Bambi takes a rate.
#
# **Question.** Which do you expect to depend most on the priors: the slope, $\sigma_0$ or $\nu$?
#
# <details><summary>Answer</summary>
#
# $\nu$. Every race speaks about the slope, and every runner about $\sigma_0$. Only the few extreme
# races speak about the tails.
#
# </details>

# %%
asked = ["age", "1|runner_sigma", "sigma", "nu"]
sensitivity = pd.DataFrame(
    {
        part: az.psense(fits["Student-t"], var_names=asked, group=part).to_pandas()
        for part in ["prior", "likelihood"]
    }
)
sensitivity.round(3)

# %% [markdown]
# By convention, a value above 0.05 in the `prior` column deserves a look. Read the `likelihood`
# column only for such a parameter: if it is high too, prior and data both pull on it, and if it is
# low, the data say little. Here $\nu$ is near the line, and the others are below it.
# <!-- given: 0.05 -->
#
# Power-scaling only nudges the prior that we have. The direct test is to fit with another one. This
# one has mean 30, and speaks for a colleague who expects nearly Normal errors.

# %%
sceptic = bmb.Prior("Gamma", alpha=6, beta=0.2)
sceptical = sample(student_model(running, nu=sceptic)).posterior
two_priors = intervals(
    {
        "ν, our prior": student["nu"],
        "ν, the colleague's": sceptical["nu"],
        "slope, our prior": student["age"],
        "slope, the colleague's": sceptical["age"],
    }
)
two_priors.round(2)

# %% [markdown]
# So a value near the line was no all-clear: $\nu$ more than doubles. You and your colleague would
# report different tails, and the same effect of age. Say just that in a paper:
# which conclusions depend on the prior, and which do not.
#
# **Try this.** Ask which prior moves the slope. Call
# `az.psense(fits["Student-t"], var_names=["age"], group_var_names=["age"])`, and then again with
# `group_var_names=["nu"]`.
#
# ## Recap
#
# - `family="t"` lets anyone have a strange day. A formula for `sigma` lets some people be erratic,
#   with partial pooling of their noise.
# - A high Pareto $k$ tends to flatter a model. Integrate out the group's parameters, or refit.
# - Both repairs score higher than the Normal, but mostly through one runner, and the data do not
#   clearly separate the models.
# - The slope hardly changes. Forecasts for known runners change a great deal.
# - Power-scaling needs the right log prior. Follow a flag with a fit under another prior.
#
# Next: [models with more layers](11_more_layers.ipynb).
#
# ## Checks

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
check(
    "runner_17_fits",
    divergences=diagnostics["divergences"].sum(),
    r_hat=diagnostics["largest R-hat"].max(),
    normal_sigma=normal["sigma"].mean(),
    student_sigma=student["sigma"].mean(),
    nu=student["nu"].median(),
    tau=own["sigma_1|runner_sigma"].mean(),
    sigma_17=sigmas.sel({BY_RUNNER: "17"}).mean(),
    residual_sd=own_sd["17"],
    normal_slope=slopes.loc["Normal", "median"],
    student_slope=slopes.loc["Student-t", "median"],
    own_slope=slopes.loc["Own sigma", "median"],
    narrower=slopes["width"].drop("Normal").max() / slopes.loc["Normal", "width"],
)
check(
    "runner_17_scores",
    high_k=overview(shortcut).loc["Own sigma", "high k"],
    high_k_left=overview(scores)["high k"].max(),
    normal=elpd["Normal"].sum(),
    student=elpd["Student-t"].sum(),
    own=elpd["Own sigma"].sum(),
    flattery=flattery,
    largest_gap=gaps["gap in se"].max(),
    from_17=(gaps["from runner 17"] / gaps["gap"]).min(),
    hardest=sound.min(),
    refit=abs(three_ways["refitted"] - sound[disputed]) / abs(quick - sound).max(),
)

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
widths = forecasts["width"].unstack()
ratios = widths["Own sigma"] / widths["Normal"]
check(
    "runner_17_forecasts",
    wider=ratios["Runner 17"],
    narrower=ratios["Runner 29"],
    student_miles=forecasts.loc[("Miles", "Student-t"), "upper"],
    own_miles=forecasts.loc[("Miles", "Own sigma"), "upper"],
)
check(
    "runner_17_priors",
    log_prior=log_prior["Intercept"].mean(),
    nu_sensitivity=sensitivity.loc["nu", "prior"],
    slope_sensitivity=sensitivity.loc["age", "prior"],
    sceptical_nu=sceptical["nu"].median(),
    sceptical_slope=sceptical["age"].median(),
)

# %%
versions(SEED)
