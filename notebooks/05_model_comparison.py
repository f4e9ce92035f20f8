# %% [markdown]
# # Model comparison and prediction
#
# We have four models of the same races. We ask which of them can reproduce the data and which
# predict best, choose one, and use it to forecast a race at age 61 for two runners whom we know and
# one whom we have never seen.
#
# You will learn to
#
# - run a posterior predictive check, and know what it can miss;
# - score predictions for a new race and for a new runner, which are different tasks;
# - weigh a difference in ELPD against its standard error;
# - explain why a forecast for a stranger is so much wider.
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
# ## The four candidates
#
# All four say $Y_{ij} \sim N(\mu_{ij}, \sigma_y^2)$. They differ in the mean, and in what runners
# share.
#
# | Model | Mean $\mu_{ij}$ | Runners are |
# |---|---|---|
# | Complete pooling | $\beta_0 + \beta_1 X_{ij}$ | identical |
# | No pooling | $\beta_{0j} + \beta_{1j} X_{ij}$ | unrelated |
# | Varying intercepts | $\beta_{0j} + \beta_1 X_{ij}$ | from one population of levels |
# | Varying slopes | $\beta_{0j} + \beta_{1j} X_{ij}$ | from one population of lines |
#
# The priors are those of the earlier notebooks.

# %% [markdown]
# **Question.** Context comes before any score. Which models does your knowledge of runners count
# against?
#
# <details><summary>Answer</summary>
#
# People differ, which counts against the first. They also have much in common, which counts against
# the second. The real contest should be between the last two.
#
# </details>

# %%
sigma = bmb.Prior("Exponential", lam=0.072)
weak = {
    "Intercept": bmb.Prior("Normal", mu=0, sigma=35),
    "age": bmb.Prior("Normal", mu=0, sigma=15),
    "sigma": sigma,
}
separate = {
    "C(runner)": bmb.Prior("Normal", mu=90, sigma=35),
    "C(runner):I(age - 55)": bmb.Prior("Normal", mu=0, sigma=15),
    "sigma": sigma,
}
priors = {
    "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
    "age": bmb.Prior("Normal", mu=2.5, sigma=1),
    "sigma": sigma,
}


# %%
def fitted(formula, priors, covariance=None, draws=5000):
    model = bmb.Model(formula, running, priors=priors)
    return ch.fit(model, covariance, draws=draws, seed=SEED)


unrelated = "net ~ 0 + C(runner) + C(runner):I(age - 55)"
parallel = "net ~ age + (1 | runner)"
pooled = fitted("net ~ age", weak)
unpooled = fitted(unrelated, separate, draws=1000)
intercepts = fitted(parallel, priors, ch.Decov())
slopes = fitted("net ~ age + (age | runner)", priors, ch.Decov())
fits = {
    "Complete pooling": pooled,
    "No pooling": unpooled,
    "Varying intercepts": intercepts,
    "Varying slopes": slopes,
}

# %% [markdown]
# **Try this.** See all four side by side, with `plots.panels(fits, groups=[1, 10, 20])`. Which two
# can you hardly tell apart?
# <!-- given: 20 -->

# %% [markdown]
# ## Can each model reproduce the data?
#
# A *posterior predictive check* has the fitted model run all the races again, many times over. If
# the real data stand out among the simulated sets, the model is missing something.

# %% [markdown]
# **Question.** Complete pooling ignores the runners. Will a density of all the simulated times give
# it away?
#
# <details><summary>Answer</summary>
#
# No. It gets the overall centre and spread right, and such a density shows little else.
#
# </details>

# %%
plots.predictive_check(fits, n=50)

# %% [markdown]
# <a id="figure-5.1"></a>**Figure 5.1.** The density of the observed net times, and of 50 data sets
# simulated from each posterior.
# <!-- alt: Four panels. In each, the observed density runs through a band of simulated densities
# with about the same centre and spread. -->

# %% [markdown]
# All four pass, even complete pooling. This picture throws all the races together, so it cannot
# notice a model that does the same. A check only tests the feature that it displays. Let us display
# the feature that we care about: how much a runner's times vary around that runner's own mean.


# %%
def spread_within(times):
    """The sd of times around each runner's mean, for each column."""
    means = times.groupby(running["runner"]).transform("mean")
    return (times - means).std()


observed = spread_within(running["net"])
simulated = {}
for name, fit in fits.items():
    replays = fit.thin(1000).predict().sel(chain=0).to_pandas()
    simulated[name] = spread_within(replays.T)  # one column a data set
label = "Spread within runners (minutes)"
plots.densities(simulated, label=label, reference=observed)

# %% [markdown]
# <a id="figure-5.2"></a>**Figure 5.2.** The spread within runners in simulated data sets. The
# vertical line is the observed value.
# <!-- alt: The densities of the two hierarchical models are centred on the observed value. That of
# no pooling lies a little to the right, and that of complete pooling at more than twice the
# value. -->

# %% [markdown]
# Now complete pooling fails badly: its runners are far more erratic than real ones. No pooling
# overshoots a little, because its noisy slopes add movement of their own. Both hierarchical models
# are on target, so to separate them we need a finer tool.

# %% [markdown]
# **Try this.** Check another feature: in `spread_within`, return the largest deviation,
# `(times - means).abs().max()`. Do the hierarchical models still pass?

# %% [markdown]
# ## How close are the predictions?
#
# The prediction summary compares each race with its posterior predictive distribution.
#
# - `mae`: the *median* absolute distance from the predictive mean, in minutes.
# - `mae_scaled`: the same, in predictive standard deviations.
# - `within_50`, `within_95`: the share of races inside their 50% and 95% predictive intervals.
# <!-- given: 95 -->

# %% [markdown]
# **Question.** Which model will come closest to the races that it was fitted to?
#
# <details><summary>Answer</summary>
#
# No pooling. It is the most flexible, and nothing holds its lines back from the points.
#
# </details>

# %%
seen = pd.DataFrame({k: f.prediction_summary() for k, f in fits.items()}).T
seen.round(2)

# %% [markdown]
# No pooling has the smallest error. Be suspicious: each race helped to fit the line that now
# "predicts" it, and the most flexible model gains most from that. A fair test uses data that the
# fit has not seen.
#
# *Cross-validation* deals the runners into 10 folds, and predicts each fold from a fit to the other
# nine. Whole runners are held out, so it measures how well we predict a stranger. No pooling cannot
# do that at all, and has to sit this out.

# %%
general = {name: fit for name, fit in fits.items() if fit is not unpooled}
unseen = pd.DataFrame(
    {k: f.cross_validate(k=10, group="runner") for k, f in general.items()},
).T
unseen.round(2)

# %% [markdown]
# The hierarchical models' typical error is now several times as large, and much like complete
# pooling's. Their advantage came from knowing the runner. For a stranger, every model has only age
# to go on. The intervals widen to match, so their coverage stays roughly what it should be. Each
# entry is an average over small folds, which is most of why even complete pooling's `mae` has
# risen.

# %% [markdown]
# **Try this.** Deal the runners into other folds: `intercepts.cross_validate(k=10, seed=1)`.
# Compare the change in `mae` with the differences between the models.

# %% [markdown]
# ## Expected log predictive density
#
# An error in minutes judges only the centre of a prediction. The *expected log predictive density*
# (ELPD) judges the whole distribution. Leave out one unit $u$ of data, ask how much density the
# rest, $y_{-u}$, give to what really happened, and add up the logs. This is *leave-one-out*
# scoring, `loo` in the code:
#
# $$
# \text{ELPD} = \sum_{u} \log p(y_u \mid y_{-u})
# $$
#
# Higher is better. A model loses by being wrong, by being vague and, most of all, by being
# confidently wrong. It need not be refitted for every unit: *Pareto-smoothed importance sampling*
# reweights the draws that we already have.
#
# With grouped data we must choose the unit. Leave out one **race**, and the question is how well we
# predict a new race by a runner whom we know.

# %%
columns = ["elpd", "se", "elpd_diff", "dse"]
new_race = ch.compare(fits, by="row")
new_race.loc[list(fits), columns].round(1)

# %% [markdown]
# An ELPD means little by itself. Read `elpd_diff`, the gap to the best model, beside `dse`, the
# standard error of that gap. Do not use `se` for this: similar models find the same races hard, so
# their difference is known far better than either total. We use one rule throughout the course:
# **under two standard errors of the difference, the data do not clearly separate the models.**
#
# No pooling, the winner a moment ago, now trails both hierarchical models, and complete pooling is
# far behind. But the two losers also have much weaker priors on their slopes. Let us give them and
# varying intercepts the same prior for a slope, first the weak one and then ours.

# %%
slope_priors = {"weak prior": weak["age"], "our prior": priors["age"]}
tables = {}
for name, prior in slope_priors.items():
    common = priors | {"age": prior}
    own = separate | {"C(runner):I(age - 55)": prior}
    rivals = {
        "Complete pooling": fitted("net ~ age", common, draws=1000),
        "No pooling": fitted(unrelated, own, draws=1000),
        "Varying intercepts": fitted(parallel, common, ch.Decov(), draws=1000),
    }
    tables[name] = ch.compare(rivals, by="row").loc[list(rivals), columns]
same_prior = pd.concat(tables)
same_prior.round(1)

# %% [markdown]
# Complete pooling loses whatever the prior. For no pooling, the prior matters. Under the weak one
# each runner's slope chases a few races, and the gap is over two standard errors: that is
# overfitting. Under ours most of the gap closes, and the data do not clearly separate the models.
#
# A firm prior on every slope is shrinkage too, but with a centre and a spread that we had to know
# in advance. Varying intercepts does equally well under either prior, because all the races inform
# its one slope.
#
# ### A new runner
#
# Leave out a whole **runner**, and the question is how well we predict a stranger's set of races.

# %% [markdown]
# **Question.** In cross-validation, complete pooling predicted a stranger's races as well as the
# others did. ELPD scores those races *jointly*. Will it still tie?
#
# <details><summary>Answer</summary>
#
# No. Only the hierarchical models know that a stranger who is slow once will be slow again.
#
# </details>

# %%
new_runner = ch.compare(general, by="group", group="runner")
new_runner.loc[list(general), columns].round(1)

# %%
plots.elpd({"A new race": new_race, "A new runner": new_runner})

# %% [markdown]
# <a id="figure-5.3"></a>**Figure 5.3.** Each model's ELPD relative to the best, with one and two
# standard errors of the difference. No pooling has its weak priors.
# <!-- alt: In both panels the two hierarchical models sit together at zero and complete pooling is
# far to the left. For a new race, no pooling lies in between. -->

# %% [markdown]
# Complete pooling loses here too. It treats each of a slow stranger's races as a fresh surprise.
# The cross-validation summary scored one race at a time, and could not see that.
#
# ### The runner whom no model expects
#
# Reweighting works only if leaving a unit out changes the posterior a little. The *Pareto $k$*
# diagnostic measures that for each unit, and above 0.7 the shortcut is unreliable. `fit.loo` refits
# the model without any unit whose weights it cannot trust. It keeps the original $k$ as
# `influence_pareto_k`, since a high one points to data worth a look.
# <!-- given: 0.7 -->

# %%
loo = intercepts.loo(by="group")
by_runner = pd.DataFrame(
    {
        "Pareto k": loo.influence_pareto_k.to_series(),
        "ELPD": loo.elpd_i.to_series(),
    }
)
by_runner.rename_axis("runner").nsmallest(3, "ELPD").round(2)

# %%
plots.panels({"Varying intercepts": intercepts}, groups=[17, 4, 5])

# %% [markdown]
# <a id="figure-5.4"></a>**Figure 5.4.** Runner 17 beside two typical runners.
# <!-- alt: Runner 17's times swing far above and below the fitted line. Those of runners 4 and 5
# stay close to their lines. -->

# %% [markdown]
# Runner 17's times swing wildly from year to year. All our models give every runner the same
# $\sigma_y$, so this one person inflates it for everybody. That also helps to explain why the 50%
# intervals above caught well over half of the races. [Notebook 10](10_runner_17.ipynb) tries two
# remedies: heavier tails, and a $\sigma_y$ for each runner.

# %% [markdown]
# **Try this.** Fit varying intercepts again without runner 17, to
# `running[running["runner"] != 17]`. How far does $\sigma_y$ fall, and does the slope care?

# %% [markdown]
# ## The choice
#
# One contest is left: varying intercepts against varying slopes. To be fair to the slopes we also
# enter their centred version from [notebook 3](03_varying_slopes.ipynb), which gave them more room.

# %% [markdown]
# **Question.** If the data do not clearly separate these models, does that show that everyone ages
# alike?
#
# <details><summary>Answer</summary>
#
# No. It shows that a few races a runner are too few for personal slopes to improve a forecast.
#
# </details>

# %%
centred = fitted(
    "net ~ I(age - 55) + (I(age - 55) | runner)",
    {
        "Intercept": priors["Intercept"],
        "I(age - 55)": priors["age"],
        "sigma": sigma,
    },
    ch.Decov(),
    draws=2000,
)
finalists = {
    "Varying intercepts": intercepts,
    "Varying slopes": slopes,
    "Varying slopes, centred": centred,
}
final = pd.concat(
    {
        "new race": ch.compare(finalists, by="row").loc[list(finalists)],
        "new runner": ch.compare(finalists, by="group").loc[list(finalists)],
    }
)
final[columns].round(1)

# %% [markdown]
# Every gap is under two standard errors of the difference, so the data do not clearly separate the
# models. We take the simplest: **varying intercepts**. It predicts as well, it is easier to
# explain, and its $\sigma_0$ does not depend on where age is measured from. If the differences in
# ageing were your research question, you would keep the slopes, centre age, and report the
# uncertainty.

# %% [markdown]
# **Try this.** See where the choice matters:
# `plots.predictions(finalists, pd.DataFrame({"runner": [1], "age": [61]}))`. Which model stands
# apart, and why for this runner?

# %% [markdown]
# ## Predicting a race at age 61
#
# Runners 1 and 10 are in our data, but have no net time at 61. Miles is not in the data at all.

# %% [markdown]
# **Question.** Would data on a thousand more runners make Miles's forecast as narrow as theirs?
#
# <details><summary>Answer</summary>
#
# No. More runners would pin down the population, but not where he stands in it. One race of his own
# would do far more.
#
# </details>

# %% [markdown]
# We simulate Miles by hand, down the layers of
# [Figure 2.1](02_varying_intercepts.ipynb#figure-2.1).
#
# 1. Take the global parameters. They change from draw to draw, since we are unsure of them.
# 2. For each draw, give him an intercept from $N(\beta_0, \sigma_0^2)$.
# 3. Run his race: his line at 61, plus the luck of the day from $N(0, \sigma_y^2)$.

# %%
rng = np.random.default_rng(SEED)

draws = az.extract(intercepts.idata)
intercept = rng.normal(draws["Intercept"], draws["1|runner_sigma"])
miles = rng.normal(intercept + 61 * draws["age"], draws["sigma"])

by_hand = np.quantile(miles, [0.5, 0.1, 0.9])
say(
    f"Miles's median is **{by_hand[0]:.1f} minutes**, "
    f"with 80% interval ({by_hand[1]:.1f}, {by_hand[2]:.1f})."
)

# %% [markdown]
# For a known runner only step 2 changes: the intercept is already in the draw, pinned down by that
# runner's races. `predict` does both, and treats any label that it has not seen as a new runner.
# Its random numbers are its own, so its last digits for Miles differ from ours.

# %%
new = pd.DataFrame({"runner": [1, 10, "Miles"], "age": 61})
times = intercepts.predict(new)
forecast = pd.DataFrame(
    times.quantile([0.5, 0.1, 0.9], dim=["chain", "draw"]).T,
    index=new["runner"],
    columns=["median", "lower", "upper"],
)
forecast["width"] = forecast["upper"] - forecast["lower"]
forecast.round(1)

# %%
labels = ["Runner 1", "Runner 10", "Miles"]
plots.predictions(intercepts, new, labels=labels, prob=0.8)

# %% [markdown]
# <a id="figure-5.5"></a>**Figure 5.5.** Posterior predictive distributions of net time at age 61,
# for runners 1 and 10 and for Miles. This is the slides' Figure 6.
# <!-- alt: Two narrow peaks, a fast one for runner 1 and a slow one for runner 10. Between them
# lies a low, wide curve for Miles. -->

# %% [markdown]
# Miles is centred on the global line, and his interval is more than twice as wide as theirs. He
# pays for the whole variance between runners, the largest part by far.

# %% [markdown]
# **Try this.** Make Miles exactly average, with `intercept = draws["Intercept"]`, and see how much
# narrower his interval gets. Then, in the explorer, switch between Miles and a known runner, and
# move the age away from the middle of the data.

# %%
explorers.prediction(intercepts, new="Miles")

# %% [markdown]
# <a id="figure-5.6"></a>**Figure 5.6.** Explorer: a prediction, and where its variance comes from.
# <!-- alt: A predictive density with its 80% interval, beside bars for the three sources of its
# variance. For Miles, the variance between runners is the largest. -->

# %% [markdown]
# One of these forecasts can meet reality. Runner 10 did race at 61, in a year that has only gun
# times, and a net time is never longer than the gun time.

# %%
races = ch.load("running", raw=True)
gun = races.query("runner == 10 and age == 61")["gun"].item()
chance = (times.isel(row=1) <= gun).mean()
say(
    f"The gun time was **{gun:.1f} minutes**. The model gave a net time "
    f"that fast, or faster, a probability of **{chance:.0%}**."
)

# %% [markdown]
# So runner 10 did better than we expected. One race cannot refute a model, but it is a reminder
# that 61 is at the very edge of our ages, where a straight line deserves the least trust.
#
# ## Recap
#
# - A predictive check tests only what it displays. For grouped data, display something about the
#   groups.
# - Errors on the fitted data reward overfitting. Hold data out, in the unit that you want to
#   predict: a race or a runner.
# - Judge a difference in ELPD by its own standard error, and compare models under like priors. The
#   data do not clearly separate our two hierarchical models, so we chose the simpler.
# - A prediction for a new runner includes the variance between runners, and is much wider.
#
# The lecture ends by pointing to another data set, and
# [the next notebook](06_spotify.ipynb) takes it up: what makes a song danceable? After that, try
# [the exercises](08_exercises.ipynb), or [your own data](07_your_own_data.ipynb).
#
# ## Checks
#
# These hold the notebook's other results to independent values, and its claims to bounds.

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
check(
    "errors",
    erratic=simulated["Complete pooling"].median() / observed,
    on_target=(simulated["Varying intercepts"] > observed).mean(),
    pooled=seen.loc["Complete pooling", "mae"],
    intercepts=seen.loc["Varying intercepts", "mae"],
    slopes=seen.loc["Varying slopes", "mae"],
    unpooled_lead=seen["mae"].drop("No pooling").min() - seen["mae"]["No pooling"],
    stranger=(unseen["mae"] / seen["mae"])["Varying intercepts"],
    alike=unseen["mae"].max() / unseen["mae"].min(),
    coverage=unseen["within_95"].min(),
)
race, runner = new_race["elpd"], new_runner["elpd"]
check(
    "elpd",
    pooled_race=race["Complete pooling"],
    intercepts_race=race["Varying intercepts"],
    slopes_race=race["Varying slopes"],
    intercepts_runner=runner["Varying intercepts"],
    slopes_runner=runner["Varying slopes"],
    unpooled_gap=race["Varying intercepts"] - race["No pooling"],
    pooled_gap=runner["Varying intercepts"] - runner["Complete pooling"],
)
separately = same_prior.xs("No pooling", level=1)
gaps = -separately["elpd_diff"] / separately["dse"]
check(
    "same_prior",
    unpooled_weak=separately.loc["weak prior", "elpd"],
    unpooled_ours=separately.loc["our prior", "elpd"],
    intercepts_weak=same_prior.loc[("weak prior", "Varying intercepts"), "elpd"],
    gap_weak=gaps["weak prior"],
    gap_ours=gaps["our prior"],
    pooled_gap=-same_prior.loc[("our prior", "Complete pooling"), "elpd_diff"],
)
check(
    "choice",
    largest_gap=(final["elpd_diff"].abs() / final["dse"]).max(),
    hardest_runner=int(by_runner["ELPD"].idxmin()),
    within_50=seen.loc["Varying intercepts", "within_50"],
)
width = forecast["width"]
check(
    "predictions",
    miles_wider=width["Miles"] / width.drop("Miles").max(),
    runner_1=forecast.loc[1, "median"],
    runner_10=forecast.loc[10, "median"],
    miles=forecast.loc["Miles", "median"],
    miles_lower=forecast.loc["Miles", "lower"],
    miles_upper=forecast.loc["Miles", "upper"],
    by_hand_lower=by_hand[1],
    by_hand_upper=by_hand[2],
)

# %%
versions(SEED)
