# %% [markdown]
# # Your own data
#
# Change a path and a formula, run all the cells, and get a whole hierarchical analysis of your own
# file, down to a report for your paper. The text says what to look for at each step. The judgement
# is yours.
#
# You will learn to
#
# - read a file, and confirm that the model sees what you meant;
# - check the priors before the fit, and the sampler and the model after it;
# - see how far the groups shrink, and whether each group term earns its place;
# - predict for a group that you know and for a new one;
# - answer your question with a contrast, and write and save a report.
#
# ## Your file and your formula
#
# The next code cell is the only one that you must edit. It comes set to a study of reaction times
# under lack of sleep, by Belenky and others. We model the logarithm of the time, so that each day
# of short sleep multiplies a person's time by some factor.
#
# - `PATH` is a CSV, TSV or Excel file with one row for each observation. A relative path starts
#   from this notebook's folder.
# - `READING` holds options for `ch.read_table`. If an error asks for `sheet=`, write
#   `{"sheet": "Trial"}` with your sheet's name.
# - `FORMULA` has one or more group terms, as in the list below. Add predictors with `+`, also
#   those that are constant within a group. A column of text is categorical, and `C(x)` makes
#   numbers so. A name with a space goes in backticks.
# - `GROUP` and `X` are the *grouping factor* (what follows a `|`) and the predictor that the
#   figures show, such as `"school:pupil"` and `"hours"`. `None` leaves the choice to the notebook.
# - `TREATMENT` may name a categorical predictor whose levels you want to compare.
# - `LABELS` may give columns, and a computed response, a name and a unit for the figures.
# - `PRIORS` may hold Bambi priors, as in [notebook 2](02_varying_intercepts.ipynb); put
#   `import bambi as bmb` above them. Any that you leave out get weak defaults.
#
# Here are the usual designs. [Notebook 11](11_more_layers.ipynb) explains the last two.
#
# - varying intercepts, `y ~ x + (1 | g)`, and varying slopes too, `y ~ x + (x | g)`;
# - pupils nested in schools, `y ~ x + (1 | school/pupil)`;
# - subjects crossed with items, `y ~ x + (1 | subject) + (1 | item)`.

# %% [markdown]
# **Question.** Every school numbers its own pupils from one upwards. What is wrong with
# `(1 | school) + (1 | pupil)`?
#
# <details><summary>Answer</summary>
#
# It takes the first pupils of all schools for one child who attends them all. `(1 | school/pupil)`
# tells them apart: it stands for the two factors `school` and `school:pupil`.
#
# </details>

# %%
PATH = "../data/sleepstudy.csv"
READING = {}
FORMULA = "log(Reaction) ~ Days + (Days | Subject)"
GROUP = None
X = None
TREATMENT = None
LABELS = {"log(Reaction)": "Log of reaction time (ms)", "Days": "Time in the study (days)"}
PRIORS = {}

# %% [markdown]
# **Try this.** For a crossed design, set `PATH = "../data/voices.csv"`,
# `FORMULA = "pitch ~ attitude + (1 | subject) + (1 | scenario)"` and `LABELS = {}`, and run all the
# cells.

# %%
import csv
import logging
import re
import warnings
from pathlib import Path

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import display

import chapter17 as ch
from chapter17 import plots
from chapter17.course import check, plain, say, versions
from chapter17.course.study import Study

SEED = 84735
pd.set_option("display.html.use_mathjax", False)  # a $ in your labels is no math
pd.set_option("display.max_colwidth", None)
pd.set_option("display.max_rows", None)
logging.getLogger("arviz_stats.psense").setLevel("ERROR")  # its notice only repeats its table

# %% [markdown]
# ## Look at the data
#
# `ch.model` builds a Bambi model after checking the formula against the table. It stops at a
# misspelt column or a stray word among numbers. It drops rows with a blank in a column that the
# formula uses, and says how many. `Study` finds the response, the groups and a predictor to plot
# against, so that the cells below need none of your column names.

# %% [markdown]
# **Question.** Some responses are blank. When is it safe to drop those rows?
#
# <details><summary>Answer</summary>
#
# When, given the predictors and the group, a blank says nothing about the value that is missing. If
# people skip a test because they are too tired, the rest give too rosy a picture.
#
# </details>

# %%
table = ch.read_table(PATH, **READING)
table.attrs["labels"] = LABELS
model = ch.model(FORMULA, table, priors=PRIORS)
study = Study(model, GROUP, X)
study.rows.head()

# %%
if TREATMENT not in [None, *study.predictors]:
    raise ValueError(f"TREATMENT is {TREATMENT!r}, but the predictors are {study.predictors}.")
for name in LABELS:
    if name not in [*table, *study.rows]:
        say(f"**`LABELS` names {plain(name)}, which is no column.** Correct it or take it out.")

# %%
say(
    f"The model uses {len(study.rows):,} of the file's {len(table):,} rows. Rows that repeat an "
    f"earlier one in every column of the model: {study.rows.duplicated().sum():,}."
)
factors = study.design.factors
sizes = {name: pd.Series(factor.row_groups).value_counts() for name, factor in factors.items()}
counts = pd.DataFrame(sizes).agg(["count", "min", "max"]).astype(int)
counts.set_axis(["Groups", "Rows in the smallest", "Rows in the largest"])

# %% [markdown]
# Are those the counts that you expected? A group spelt in two ways counts as two. With only a few
# groups, the prior has much to say about the spread between them. Repeated rows may be chance, or
# copies like those in [the Spotify data](06_spotify.ipynb).

# %%
plots.data_panels(study.rows, study.x, study.response, study.group)

# %% [markdown]
# <a id="figure-7.1"></a>**Figure 7.1.** The data, with one panel a group. Of many groups, a
# selection is shown.
# <!-- alt: A grid of small scatter plots of the response, one for each group, on common scales. -->

# %% [markdown]
# Panels at different heights call for varying intercepts, and panels with different trends for
# varying slopes. Look also for bends, which a straight line will miss, and for lone points that may
# be typing errors.

# %% [markdown]
# **Try this.** Put all the groups in one panel: change `data_panels` to `data`.

# %% [markdown]
# ## Check the priors
#
# The default priors take their scale from the data, so they suit any unit. They express no
# knowledge of your subject. If you have some, put it in `PRIORS`, under a name from this table. "On
# standardised columns" means that the prior is for a predictor that has been centred and divided by
# its standard deviation.

# %% [markdown]
# **Question.** Should data simulated from the priors look like yours?
#
# <details><summary>Answer</summary>
#
# They need not. But data like yours should be among the things that the priors allow.
#
# </details>

# %%
prior = ch.prior_predictive(model, seed=SEED)
prior.priors

# %%
plots.simulations(prior, n=5, x=study.x, group=study.group)

# %% [markdown]
# <a id="figure-7.2"></a>**Figure 7.2.** The observed data beside five data sets simulated from the
# priors alone.
# <!-- alt: Six panels of the response on one scale. The first holds the data and the others hold
# simulations. -->

# %% [markdown]
# Weak priors often allow impossible values. That does little harm when the data are plentiful; when
# they are few, tighten the priors.

# %% [markdown]
# **Try this.** See the global lines that the priors allow, with `plots.lines(prior)`.

# %% [markdown]
# ## Fit, and read the posterior

# %%
fit = ch.fit(model, seed=SEED)
diagnostics = fit.diagnostics()
sampling = (
    f"Divergences: {diagnostics['divergences']:.0f}. "
    f"Largest R-hat: {diagnostics['max_r_hat']:.3f}. "
    f"Smallest effective sample size: {diagnostics['min_ess_bulk']:,.0f}."
)
say(sampling)

# %% [markdown]
# You want no divergences, $\hat R$ below 1.01, and an effective sample size above 400. If the fit
# falls short, `ch.fit` prints a warning that says what to change. Do that before you read on;
# [notebook 4](04_posterior_simulation.ipynb) explains why, and how to look at the chains.
#
# We give each estimate as a median with its 80% interval. No fixed number of decimals suits every
# unit, so we keep two digits of the distance from the median to the interval's nearer end.
# <!-- given: 1.01 400 80 -->

# %%
ENDS = [0.1, 0.5, 0.9]
HEADING = "Median (80% interval)"


def as_text(lower, median, upper):
    distance = min(median - lower, upper - median) or 1
    decimals = max(0, 1 - int(np.floor(np.log10(distance))))
    text = f"{median:z.{decimals}f} ({lower:z.{decimals}f} to {upper:z.{decimals}f})"
    return text.replace("-", "\N{MINUS SIGN}")  # a spreadsheet takes a hyphen for a formula


def estimate(draws):
    return as_text(*np.quantile(draws, ENDS))


# %% [markdown]
# **Question.** Your predictor is the calendar year. What does the intercept describe?
#
# <details><summary>Answer</summary>
#
# The response in the year zero, and its $\sigma$ and $\rho$ describe that year too. Subtract a
# central value in the formula, as in `I(year - 2020)`, and they describe a year in your data.
# <!-- given: 2020 -->
#
# </details>

# %%
summary = fit.summary(prob=0.8)
estimates = {
    f"{symbol}: {row['term']}": as_text(row["lower"], row["median"], row["upper"])
    for symbol, row in summary.iterrows()
}
pd.Series(estimates).to_frame(HEADING)

# %% [markdown]
# - A $\beta$ is a global coefficient. For a numeric term, it is the change in the response for one
#   more unit, with the other terms held fixed. For a category, it is usually the difference from
#   the first level.
# - $\sigma_y$ is the scatter of rows around their own group's line.
# - Each other $\sigma$ says how much one coefficient varies between groups, and a $\rho$ how two of
#   them go together.
#
# On average over your rows, the variance around the global line divides like this: within groups,
# and between the groups of each factor.

# %%
parts = fit.variance_shares().drop_vars(["between", "pi"])
shares = {f"Share of variance: {name}": estimate(draws) for name, draws in parts.items()}
pd.Series(shares).to_frame(HEADING)

# %%
plots.group_lines(fit, x=study.x, group=study.group)

# %% [markdown]
# <a id="figure-7.3"></a>**Figure 7.3.** The groups' posterior median lines, and the global line in
# bold.
# <!-- alt: Thin lines for the expected response in the groups, and one bold line for the
# population. -->

# %% [markdown]
# With several predictors, the axis says where the others stand. With several factors, a group's
# line includes the larger groups that it lies in, and takes an average group of each other factor.
#
# Each of these lines is a compromise between the group's own rows and the population.

# %%
plots.shrinkage(fit, group=study.group)

# %% [markdown]
# <a id="figure-7.4"></a>**Figure 7.4.** From each group's own least-squares estimate to its
# posterior mean. The shading shows the population. Its tilt need not match $\rho$, which describes
# the lines at zero and not at the predictors' means. Group-level predictors and larger groups move
# its centre; where there are many centres, each group is drawn as a departure from its own.
# <!-- alt: Arrows lead from the no-pooling estimates of the groups to their partly pooled ones,
# over shaded regions around the centre of the population. -->

# %% [markdown]
# Long arrows belong to groups that are unusual, or whose rows say little. If all are short, the
# groups' own data dominate. If all end near the centre, the groups differ little more than chance
# would make them. A group with too few rows for an estimate of its own has no arrow.

# %% [markdown]
# **Try this.** Rank the groups, with `plots.group_intervals(fit, group=study.group)`.

# %% [markdown]
# ## Check the model
#
# We fit simpler models as well, on the same rows: complete pooling, varying intercepts if your
# model has slopes, and, if it has several factors, your model without each. A good model simulates
# data that look like the real ones.

# %% [markdown]
# **Question.** Can complete pooling pass this check, though the groups plainly differ?
#
# <details><summary>Answer</summary>
#
# Yes. The density of the response takes no notice of which rows belong together, and a large
# $\sigma_y$ can stand in for the spread between groups. The next section tells the models apart.
#
# </details>

# %%
simpler = study.simpler_models(PRIORS)
fits = {name: ch.fit(other, seed=SEED) for name, other in simpler.items()}
fits[f"{study.kind} (yours)"] = fit
plots.predictive_check(fits)

# %% [markdown]
# <a id="figure-7.5"></a>**Figure 7.5.** The density of the response, over the densities of data
# sets simulated from each posterior.
# <!-- alt: One panel for each model, with a bold curve for the data and thin curves for the
# simulations. -->

# %%
plots.residuals(fit)

# %% [markdown]
# <a id="figure-7.6"></a>**Figure 7.6.** Your model's residuals against its fitted values.
# <!-- alt: A scatter plot of observed minus fitted values, with a horizontal line at zero. -->

# %% [markdown]
# The bold density should lie among the thin ones, and the residuals should form an even band. A
# long right tail or a widening band suggests `log(y)` as the response, if it is positive. A curve
# suggests a missing term. Counts, yes-or-no answers and scores that pile up at a limit need another
# family, which Bambi's own `model.fit()` offers.
#
# ### The rows that fit worst
#
# `fit.loo()` scores each row by its log predictive density, given all the others. These rows score
# lowest. The numbers on the left are their places in `table`, counted from zero.

# %%
scores = pd.Series(fit.loo().elpd_i, study.rows.index)
worst = study.rows.loc[scores.nsmallest(5).index]
fitted = fit.expected(worst).mean(["chain", "draw"])
say(f"For comparison, the median row scores {scores.median():.1f}.")
worst.assign(**{"Fitted value": fitted, "Log density": scores.round(1)})

# %% [markdown]
# Look them up in your records. Correct a typing error, but keep a value that is merely surprising:
# some rows must come last. If many are from one group, that group may be noisier than the model
# allows.

# %% [markdown]
# **Try this.** Does any conclusion rest on the worst row? Fit without it:
# `ch.fit(ch.model(FORMULA, table.drop(worst.index[0]), PRIORS), seed=SEED).summary()`.

# %% [markdown]
# ### Do the priors drive the result?
#
# `az.psense_summary` makes the priors a little stronger and a little weaker, by raising them to a
# power, and measures how far each parameter's posterior moves. It does the same with the
# likelihood. We ask about the global parameters, which go by Bambi's names here.

# %%
sensitive = "not checked"
if len(study.rows) > 10_000:
    say("For so many rows this check needs too much memory. Fit with another prior, and compare.")
else:
    tree = fit.to_arviz()
    of_groups = [f"{name}__factor_dim" for name in factors]
    global_names = list(tree.posterior.to_dataset().drop_dims(of_groups))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "DataTree.ds is deprecated")  # a notice meant for ArviZ
        sensitivity = az.psense_summary(tree, var_names=global_names)
    sensitive = ", ".join(sensitivity.query("prior >= 0.05").index) or "none"
    display(sensitivity)

# %% [markdown]
# From 0.05 up in the `prior` column, the priors matter for that parameter. If the `likelihood`
# value is high too, ArviZ suspects that prior and data pull apart; if it is low, the data say
# little. With few groups, expect a flag on their standard deviations. A flag is no reason to tune a
# prior until it goes. Fit again with another prior that you can defend, and report whether your
# answer changes.
# <!-- given: 0.05 -->

# %% [markdown]
# **Try this.** Give the example a prior that is sure of no effect,
# `PRIORS = {"Days": bmb.Prior("Normal", mu=0, sigma=0.005)}`, and find it in this table.
# <!-- given: 0.005 -->

# %% [markdown]
# ## Compare the models
#
# The ELPD scores predictions of data that the model has not seen: either a new row of known groups,
# or a whole new group of your chosen factor. Go by the one that matches your purpose.

# %% [markdown]
# **Question.** For which of the two will the group terms gain more?
#
# <details><summary>Answer</summary>
#
# Usually for a new row, because the group's other rows tell the model where that group lies. Of a
# new group, the model knows only how far groups tend to stray, and that their rows stray together.
#
# </details>

# %%
comparisons = {
    "A new row": ch.compare(fits, by="row"),
    f"A new {study.group}": ch.compare(fits, by="group", group=study.group),
}
pd.concat(comparisons)[["elpd", "elpd_diff", "dse"]].round(1)

# %% [markdown]
# `elpd_diff` is the gap to the best model, and `dse` its standard error. Under two standard errors
# of the difference, the data do not clearly separate the models. Then prefer the simpler one,
# unless your question or your design needs the other. With few groups the standard errors are
# themselves rough, and one row that fits very badly can decide the whole comparison.

# %% [markdown]
# **Try this.** For errors on the response's own scale, call
# `fit.cross_validate(k=2, group=study.group)`, as in [notebook 5](05_model_comparison.ipynb).

# %% [markdown]
# ## Predict
#
# Here is a typical row of a largest group, and the same row in a group that the model has never
# seen, for each factor that can have one. Replace them with any table that has these columns.

# %% [markdown]
# **Question.** Which prediction will have the wider interval?
#
# <details><summary>Answer</summary>
#
# The new group's. It brings the spread between groups on top of the scatter within them.
#
# </details>

# %%
new = study.example_rows()
predicted = fit.predict(new).transpose("row", ...)
new.assign(**{HEADING: [estimate(draws) for draws in predicted]})

# %%
plots.predictions(fit, new)

# %% [markdown]
# <a id="figure-7.7"></a>**Figure 7.7.** The posterior predictive distribution of each row.
# <!-- alt: One density for each row to predict, with its median and interval marked below it. -->

# %% [markdown]
# ### Back on the original scale
#
# Predictions are on the scale of the formula's response. To undo a logarithm, transform every draw
# and summarise afterwards. For another transformation, put its inverse in the place of `np.exp`.

# %%
logged = re.fullmatch(r"(?:np\.)?log\((.*)\)", study.response)  # what stands inside log()
if logged:
    original = [estimate(np.exp(draws)) for draws in predicted]
    display(new.assign(**{f"{HEADING} of {logged[1]}": original}))
else:
    say("Your formula takes no natural logarithm of the response, so this step is left out.")

# %% [markdown]
# Medians and intervals carry over in this way, but means do not: the exponential of a mean
# logarithm lies below the mean.

# %% [markdown]
# **Try this.** Set a numeric predictor in `new` to a value far beyond your data. The interval takes
# your formula on trust there, and you should not.

# %% [markdown]
# ## Answer your question
#
# A coefficient seldom is the answer by itself, least of all beside an interaction or a square. Ask
# the model instead what it expects for rows that you make up. `population=True` sets all group
# effects to zero, which gives the global line.
#
# ### A contrast
#
# A contrast is the difference between two such rows, taken draw by draw. For the sleep study:
#
# ```python
# means = fit.expected(pd.DataFrame({"Days": [0, 9]}), population=True)
# contrast = means.sel(row=1) - means.sel(row=0)
# (contrast > 0).mean()  # the probability that it is positive
# ```
#
# The next two cells do this for any model. They copy a typical row for each level of `TREATMENT`,
# or else of the predictor on the axis, and compare each with the first. Of a number they take the
# lowest and the highest value.
# <!-- given: 9 -->

# %% [markdown]
# **Question.** Two treatments' intervals overlap. Can one still be clearly higher than the other?
#
# <details><summary>Answer</summary>
#
# Yes. Both share the doubt about the overall level, and in a difference taken draw by draw that
# doubt cancels.
#
# </details>

# %%
compared = TREATMENT or study.x
values = []
if compared:
    values = sorted(study.rows[compared].unique())
    if compared in study.quantities:
        values = [values[0], values[-1]]
    typical = study.typical_rows()[study.predictors]
    made_up = pd.concat([typical] * len(values), ignore_index=True).assign(**{compared: values})
    means = fit.expected(made_up, population=True)
    shown = made_up.map(lambda value: f"{value:g}" if isinstance(value, float) else value)
    display(shown)
else:
    say("Your model has no predictor, so there is nothing to contrast.")

# %%
answers = []
for row in range(1, len(values)):
    contrast = means.sel(row=row) - means.sel(row=0)
    chance = f"{float((contrast > 0).mean()):.2f}"
    chance = {"0.00": "below 0.01", "1.00": "above 0.99"}.get(chance, chance)  # never certain
    held = "".join(f", at {name} = {shown[name][0]}" for name in shown if name != compared)
    answer = (
        f"From {compared} = {shown[compared][0]} to {shown[compared][row]}{held}, the expected "
        f"{study.response} changes by {estimate(contrast)}. "
        f"The probability that the change is positive is {chance}."
    )
    if logged:
        answer += f" The median of {logged[1]} is multiplied by {estimate(np.exp(contrast))}."
    answers.append(answer)
    say(plain(answer))

# %% [markdown]
# Make sure that these rows could exist. And a contrast is the effect of a cause only if the design
# makes it so, as random assignment does.
#
# ### One line for each treatment
#
# The same call gives whole lines. We move the typical row along the axis, once for each level of
# `TREATMENT`. The sleep study gave everyone the same treatment, so it has one line.

# %%
grid = study.line_rows()
lines = {"Global line": grid}
if TREATMENT not in [None, study.x]:
    lines = {f"{TREATMENT} = {value}": grid.assign(**{TREATMENT: value}) for value in values}

# %%
ax = plots.axes()
ax.set_prop_cycle(color=sns.color_palette("colorblind", 8), linestyle=["-", "--", "-.", ":"] * 2)
for name, rows in lines.items():
    lower, median, upper = fit.expected(rows, population=True).quantile(ENDS, ["chain", "draw"])
    if study.levels:  # the axis holds categories
        reach = [median - lower, upper - median]
        ax.errorbar(study.levels, median, reach, marker="o", capsize=5, label=name)
    else:
        ax.plot(rows[study.x], median, label=name)
        ax.fill_between(rows[study.x], lower, upper, alpha=0.15)
        ax.locator_params(axis="x", integer=True)
ax.set(xlabel=study.label(study.x), ylabel=study.label(study.response))
ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
plt.setp(ax.figure.findobj(plt.Text), parse_math=False)  # a $ in your labels is no math
ax.figure

# %% [markdown]
# <a id="figure-7.8"></a>**Figure 7.8.** The global line of each treatment: its median and 80%
# interval. Any other predictors stand where they do in the contrast.
# <!-- given: 80 -->
# <!-- alt: The expected response against a predictor, as one line for each treatment with its
# interval around it. -->

# %% [markdown]
# **Try this.** For several lines, set `PATH = "../data/spotify.csv"`,
# `FORMULA = "danceability ~ valence + genre + (1 | artist)"`, `TREATMENT = "genre"` and
# `LABELS = {}`.

# %% [markdown]
# ### How much does the model explain?
#
# A hierarchical model has two values of $R^2$, as defined by Nakagawa and Schielzeth. The total
# variance is that of the global line over your rows, plus the variance around that line. The
# *marginal* $R^2$ is the global line's share: what the model explains in a new group. The
# *conditional* one counts the group effects as known, and leaves only $\sigma_y^2$ unexplained.

# %%
some = fit.thin(1000)
of_line = some.expected(population=True).var("row") if study.predictors else 0
within = some.noise() ** 2
total = of_line + within / some.variance_shares()["within"]
marginal, conditional = of_line / total, 1 - within / total
explained = {"Marginal R²": estimate(marginal), "Conditional R²": estimate(conditional)}
pd.Series(explained).to_frame(HEADING)

# %% [markdown]
# ## The report
#
# Here are the facts that a reader needs, in words and in a table. Add what only you can say:
# why rows were dropped, what the model checks showed, and why you chose this model.

# %%
groups = ", ".join(f"{len(factor.groups):,} groups by {name}" for name, factor in factors.items())
report = [
    f"We fitted the Normal hierarchical model {FORMULA} to {len(study.rows):,} of {len(table):,} "
    f"rows, in {groups}. {sampling} Parameters sensitive to the priors: {sensitive}.",
    " ".join(["Estimates are posterior medians with 80% equal-tailed intervals.", *answers]),
]
for paragraph in report:
    say(plain(paragraph))

# %%
results = pd.Series(estimates | shares | explained).to_frame(HEADING)
results

# %% [markdown]
# ### Save it
#
# When you are satisfied, name a new folder, such as `"../reports/sleep"`, and run the next cell. It
# saves the words with the priors, the table, [Figure 7.8](#figure-7.8) and the fit. It leaves
# a folder that exists as it is, so a later run cannot overwrite what you have edited there.

# %% [markdown]
# **Question.** You have the seed. Why save the fit as well?
#
# <details><summary>Answer</summary>
#
# The same seed may give other draws on another computer, or after an upgrade. The file keeps the
# very draws behind the numbers in your paper.
#
# </details>

# %%
FOLDER = None

if FOLDER is None:
    say("Nothing is saved until you name a folder.")
elif Path(FOLDER).expanduser().exists():
    say(f"**Nothing was saved:** {plain(FOLDER)} exists. Name another folder, or delete that one.")
else:
    folder = Path(FOLDER).expanduser()
    folder.mkdir(parents=True)
    text = "\n\n".join([*report, fit.priors.to_string()])
    (folder / "report.txt").write_text(text, encoding="utf-8")
    results.to_csv(folder / "table.csv", quoting=csv.QUOTE_ALL, encoding="utf-8-sig")  # for Excel
    ax.figure.savefig(folder / "lines.pdf")
    fit.save(folder / "fit.nc")
    say(f"Saved in {plain(FOLDER)}.")

# %% [markdown]
# `fit.nc` holds every column of the rows in use, so share it only with those who may see your data.

# %% [markdown]
# **Try this.** Save the report. Then, in a new notebook, bring the fit back with no sampling:
# `ch.read_fit("../reports/sleep/fit.nc").summary()`.

# %% [markdown]
# ## Recap
#
# - Count the rows and groups, and look at them, before you fit.
# - Check the priors, the sampler and the model, each in its turn. Passing one says nothing of the
#   others.
# - Answer your question with rows that you make up, and subtract or transform draw by draw.
# - Report the formula, the priors and the intervals, and keep the fit that they came from.
#
# ## Checks
#
# These hold the example to known results. They do nothing for another file, formula or prior.

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
example = ["../data/sleepstudy.csv", "log(Reaction) ~ Days + (Days | Subject)"]
if example == [PATH, FORMULA] and not (READING or PRIORS):
    known, unseen = fit.predict(study.example_rows()).std(["chain", "draw"])
    check(
        "own_data",
        rows=len(study.rows),
        groups=len(study.groups),
        beta_0=summary.loc["beta_0", "median"],
        beta_1=summary.loc["beta_1", "median"],
        sigma_y=summary.loc["sigma_y", "median"],
        worst_row=worst.index[0],
        slopes_lead=-comparisons["A new row"].loc["Varying intercepts", "elpd_diff"],
        sd_ratio=unseen / known,
        contrast=contrast.median(),
        marginal=marginal.median(),
        conditional=conditional.median(),
        slope_sensitivity=sensitivity.loc["Days", "prior"],
        divergences=diagnostics["divergences"],
    )

# %%
versions(SEED)
