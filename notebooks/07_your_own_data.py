# %% [markdown]
# # Your own data
#
# Change a path and a formula, run all the cells, and get a whole hierarchical analysis of your own
# file. The text says what to look for at each step. The judgement is yours.
#
# You will learn to
#
# - read a file, and confirm that the model sees what you meant;
# - check the priors before the fit, and the sampler and the model after it;
# - see how far the groups shrink, and whether the group term earns its place;
# - predict for a group that you know and for a new one.
#
# ## Your file and your formula
#
# The next cell is the only one that you must edit. It comes set to a study of reaction times under
# lack of sleep, by Belenky and others.
#
# - `PATH` is a CSV, TSV or Excel file with one row for each observation. A relative path starts
#   from this notebook's folder.
# - `FORMULA` has one group term: `y ~ x + (1 | g)` for varying intercepts, or `y ~ x + (x | g)` for
#   varying slopes too. Add predictors with `+`. A column of text is categorical, and `C(x)` makes
#   numbers so. A name with a space goes in backticks.
# - `LABELS` may give columns a name and a unit for the figures.
# - `PRIORS` may hold Bambi priors, as in [notebook 2](02_varying_intercepts.ipynb); put
#   `import bambi as bmb` above them. Any that you leave out get weak defaults.

# %%
PATH = "../data/sleepstudy.csv"
FORMULA = "Reaction ~ Days + (Days | Subject)"
LABELS = {"Reaction": "Reaction time (ms)", "Days": "Time in the study (days)"}
PRIORS = {}

# %%
import arviz as az
import pandas as pd
import xarray as xr

import chapter17 as ch
from chapter17 import plots
from chapter17.course import check, plain, say, versions
from chapter17.course.study import Study

SEED = 84735
tables = pd.options.display
tables.html.use_mathjax = False  # a $ in your labels is no math
tables.max_colwidth = None
tables.float_format = lambda x: f"{x:.2g}" if 0 < abs(x) < 0.1 else f"{x:.2f}"

# %% [markdown]
# ## Look at the data
#
# `ch.model` builds a Bambi model after checking the formula against the table. It stops at a
# misspelt column or a stray word among numbers. It drops rows with a blank in a column that the
# formula uses, and says how many. If it does, ask why they are blank: dropping them can bias the
# result when the reason has to do with the response.

# %%
table = ch.read_table(PATH)
table.attrs["labels"] = LABELS
model = ch.model(FORMULA, table, priors=PRIORS)
study = Study(model)
study.rows.head()

# %%
sizes = study.rows[study.group].astype(str).value_counts()
say(
    f"The model uses {len(study.rows):,} of the file's {len(table):,} rows. "
    f"{plain(study.group)} divides them into {len(sizes):,} groups, the smallest with "
    f"{sizes.min():,} and the largest with {sizes.max():,}. Rows that repeat an earlier one in "
    f"every column of the model: {study.rows.duplicated().sum():,}."
)

# %% [markdown]
# Are those the counts that you expected? A group spelt in two ways counts as two. With only a few
# groups, the prior has much to say about the spread between them. Repeated rows may be chance, or
# copies like those in [the Spotify data](06_spotify.ipynb).

# %%
plots.data_panels(study.rows, study.x, study.response, study.group)

# %% [markdown]
# **Figure 7.1.** The data, with one panel a group. Of many groups, a selection is shown.
# <!-- alt: A grid of small scatter plots of the response, one for each group, on common
# scales. -->

# %% [markdown]
# Panels at different heights call for varying intercepts, and panels with different trends for
# varying slopes. Look also for bends, which a straight line will miss, and for lone points that may
# be typing errors.
#
# ## Check the priors
#
# The default priors take their scale from the data, so they suit any unit. They express no
# knowledge of your subject. If you have some, put it in `PRIORS`.

# %%
prior = ch.prior_predictive(model, seed=SEED)
prior.priors

# %%
plots.simulations(prior, n=5)

# %% [markdown]
# **Figure 7.2.** The observed data beside 5 data sets simulated from the priors alone.
# <!-- alt: Six panels of the response on one scale. The first holds the data and the others hold
# simulations. -->

# %% [markdown]
# The simulations need not resemble the data, but data like yours should be among the things that
# the priors allow. Weak priors often allow impossible values too. That does little harm when the
# data are plentiful; when they are few, tighten the priors.
#
# ## Fit, and check the sampler

# %%
fit = ch.fit(model, seed=SEED)
diagnostics = fit.diagnostics()
say(
    f"Divergences: {diagnostics['divergences']:.0f}. "
    f"Largest R-hat: {diagnostics['max_r_hat']:.3f}. "
    f"Smallest effective sample size: {diagnostics['min_ess_bulk']:,.0f}."
)

# %% [markdown]
# You want no divergences, $\hat R$ below 1.01, and an effective sample size above 400. If the fit
# falls short, `ch.fit` prints a warning that says what to change. Do that before you read on;
# [notebook 4](04_posterior_simulation.ipynb) explains why. The standard deviations are the hardest
# parameters to sample, so we look at their chains.
# <!-- given: 1.01 400 -->

# %%
first_variance = fit.covariance().isel(coefficient=0, other=0, drop=True)
sds = {"within": fit.idata.posterior["sigma"], "between": first_variance**0.5}
traces = az.plot_trace(
    xr.Dataset(sds),
    color=plots.CHAIN_COLORS,
    visuals={"trace": {"linewidth": 0.4, "alpha": 0.7}},
    figure_kwargs={"figsize": (7, 2.4), "dpi": 140, "layout": "constrained"},
)

# %% [markdown]
# **Figure 7.3.** The chains of the standard deviation within groups, and of the first one between
# groups.
# <!-- alt: Two trace plots, each with the draws of four chains in the order they were made. -->

# %% [markdown]
# Healthy chains overlap in one level band, and none drifts or sticks.
#
# ## Read the posterior
#
# The table gives medians and 80% intervals, in the lecture's notation.
# <!-- given: 80 -->

# %%
summary = fit.summary(prob=0.8)
summary

# %% [markdown]
# - A $\beta$ is a global coefficient. For a numeric term, it is the change in the response for
#   one more unit, with the other terms held fixed. For a category, it is usually the difference
#   from the first level.
# - $\sigma_y$ is the scatter of rows around their own group's line.
# - Each other $\sigma$ says how much one coefficient varies between groups, and a $\rho$ how two of
#   them go together.
#
# An intercept, with its $\sigma$ and $\rho$, describes the point where the predictors are 0. If
# your data lie far from there, subtract a central value in the formula, as in `I(age - 55)`.
# <!-- given: 55 -->

# %%
between = fit.variance_shares()["between"]
low, middle, high = between.quantile([0.1, 0.5, 0.9]).values
say(
    f"Of the variance around the global line, {middle:.0%} lies between groups "
    f"(80% interval {low:.0%} to {high:.0%}), on average over your rows."
)

# %%
plots.group_lines(fit)

# %% [markdown]
# **Figure 7.4.** The groups' posterior median lines, and the global line in bold.
# <!-- alt: Thin lines for the expected response in the groups, and one bold line for the
# population. -->

# %% [markdown]
# With several predictors, the axis says where the others stand. Choose the one on the axis with
# `x="name"`. To rank the groups, call `plots.group_intervals(fit)`.
#
# ## Shrinkage
#
# A group's estimate is a compromise between its own rows and the population.

# %%
plots.shrinkage(fit)

# %% [markdown]
# **Figure 7.5.** From each group's own least-squares estimate to its posterior mean. The shading
# shows the population, with its centre marked in black. A predictor that is constant within groups
# gives it several centres, in colour.
# <!-- alt: Arrows lead from the no-pooling estimates of the groups to their partly pooled ones,
# over shaded regions around the centre of the population. -->

# %% [markdown]
# Long arrows belong to groups that are unusual, or whose rows say little. If all are short, the
# groups' own data dominate. If all end near the centre, the groups differ little more than chance
# would make them. A group with too few rows for an estimate of its own has no arrow.
#
# ## Check the model
#
# We fit the simpler models as well, on the same rows: complete pooling, and varying intercepts if
# your model has more than that. A good model simulates data that look like the real ones.

# %%
simpler = study.simpler_models(PRIORS)
fits = {name: ch.fit(other, seed=SEED) for name, other in simpler.items()}
fits[f"{study.kind} (yours)"] = fit
plots.predictive_check(fits)

# %% [markdown]
# **Figure 7.6.** The density of the response, over the densities of data sets simulated from each
# posterior.
# <!-- alt: One panel for each model, with a bold curve for the data and thin curves for the
# simulations. -->

# %%
plots.residuals(fit)

# %% [markdown]
# **Figure 7.7.** Your model's residuals against its fitted values.
# <!-- alt: A scatter plot of observed minus fitted values, with a horizontal line at zero. -->

# %% [markdown]
# The bold density should lie among the thin ones, and the residuals should form an even band. A
# long right tail or a widening band suggests `log(y)` as the response, if it is positive. A curve
# suggests a missing term. Counts, yes-or-no answers and scores that pile up at a limit need another
# family, which Bambi's own `model.fit()` offers.
#
# ## Compare the models
#
# The ELPD scores predictions of data that the model has not seen: either a new row of a known
# group, or a whole new group. Go by the one that matches your purpose.

# %%
comparisons = {
    "A new row": ch.compare(fits, by="row"),
    "A new group": ch.compare(fits, by="group", group=study.group),
}
pd.concat(comparisons)[["elpd", "elpd_diff", "dse"]]

# %%
plots.elpd(comparisons)

# %% [markdown]
# **Figure 7.8.** Each model's ELPD relative to the best.
# <!-- alt: Two panels, for a new row and a new group. Each model is a marker with error bars, and
# the best stands at zero. -->

# %% [markdown]
# If a model's thin bar reaches 0, the data do not clearly separate it from the best. Then prefer
# the simpler one, unless your question needs the other. With few groups the standard errors are
# themselves rough. For errors in the response's own unit, call `fit.cross_validate()`, as in
# [notebook 5](05_model_comparison.ipynb).
#
# ## Predict
#
# Here is a typical row of a largest group, and the same row in a group that the model has never
# seen. Replace them with any table that has these columns.

# %%
new = study.example_rows()
draws = fit.predict(new).stack(sample=["chain", "draw"])
lower, median, upper = draws.quantile([0.1, 0.5, 0.9], "sample").values
new.assign(**{"10%": lower, "50%": median, "90%": upper})

# %%
plots.predictions(fit, new)

# %% [markdown]
# **Figure 7.9.** The posterior predictive distribution of each row.
# <!-- alt: One density for each row to predict, with its median and interval marked below it. -->

# %% [markdown]
# A new group brings the spread between groups on top of the scatter within them, so expect its
# interval to be the wider. If the formula transforms the response, the predictions are on that
# scale too. Be wary of predictor values beyond those in your data.
#
# ## Recap
#
# A report of this analysis should give
#
# - the rows and groups that you used, and any that you dropped;
# - the formula and the priors, and the sampler's diagnostics;
# - the estimates with their intervals and units;
# - what the model checks showed, and why you chose this model over the simpler ones.
#
# The next cell holds the example to known results. It does nothing once you change the path, the
# formula or the priors.

# %%
example = ("../data/sleepstudy.csv", "Reaction ~ Days + (Days | Subject)", {})
if example == (PATH, FORMULA, PRIORS):
    known, unseen = fit.predict(study.example_rows()).std(["chain", "draw"])
    new_row = comparisons["A new row"]
    check(
        "own_data",
        rows=len(study.rows),
        groups=len(sizes),
        beta_0=summary.loc["beta_0", "median"],
        beta_1=summary.loc["beta_1", "median"],
        sigma_y=summary.loc["sigma_y", "median"],
        slopes_lead=-new_row.loc["Varying intercepts", "elpd_diff"],
        sd_ratio=unseen / known,
        divergences=diagnostics["divergences"],
    )

# %%
versions(SEED)
