# %% [markdown] slideshow={"slide_type": "slide"}
# # Do runners slow down with age?
#
# A lecture on Normal hierarchical models with predictors.

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** Ask for a show of hands: who expects to be slower at sixty than at fifty? Promise that
# ordinary regression will fail to find it.
#
# The arrows or a clicker move on, and **B** blanks the screen. Click the clock to restart it. Each
# note begins with its slide's minutes, and each section's first note says what the clock should
# show. If you run late, pass over the slides marked *Optional*.
# <!-- given: 2 3 4 5 6 80 -->

# %% [markdown] slideshow={"slide_type": "skip"}
# This notebook is the source of the slides, `handouts/lecture.html`. Each cell's *slide type*, in
# JupyterLab's property inspector, says where it goes. Skipped cells, like this one and the fits
# below, run but are not shown.

# %% slideshow={"slide_type": "skip"}
import bambi as bmb
import numpy as np
import pandas as pd
from matplotlib.text import Text

import chapter17 as ch
from chapter17 import explorers, plots
from chapter17.course import check, say, versions

SEED = 84735
running = ch.load("running")


# %% slideshow={"slide_type": "skip"}
def large(figure, height=3.2):
    """Give a figure the shape of a slide, and labels for the back row."""
    figure.set(size_inches=(7, height), dpi=180, layout_engine="constrained")
    for label in figure.findobj(Text):
        label.set_fontsize(11.5)
    return figure


def fitted(formula, priors, covariance=None, draws=5000):
    model = bmb.Model(formula, running, priors=priors)
    return ch.fit(model, covariance, draws=draws, seed=SEED)


# %% slideshow={"slide_type": "skip"}
sigma = bmb.Prior("Exponential", lam=0.072)
wide = bmb.Prior("Normal", mu=0, sigma=15)
weak = {"Intercept": bmb.Prior("Normal", mu=0, sigma=35), "age": wide, "sigma": sigma}
separate = {
    "C(runner)": bmb.Prior("Normal", mu=90, sigma=35),
    "C(runner):I(age - 55)": wide,
    "sigma": sigma,
}
pooled = fitted("net ~ age", weak)
unpooled = fitted("net ~ 0 + C(runner) + C(runner):I(age - 55)", separate, draws=1000)
pooled_slope = pooled.summary().loc["beta_1"]

# %% [markdown] slideshow={"slide_type": "slide"}
# # 1. Hierarchical models with predictors
#
# Why do the two obvious regressions fail?

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** The clock shows 1.
#
# Give the route: two models that fail, two hierarchical models that work, and then a choice and a
# forecast. One data set serves throughout.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## 36 runners, 185 races of ten miles

# %% tags=["remove-input"]
figure = plots.data(running, x="age", y="net", group="runner")
figure.axes[0].collections[0].set(alpha=0.7)  # a projector washes out faint lines
large(figure)

# %% [markdown]
# <!-- alt: Net time against age, with each runner's races joined. The paths lie at very different
# heights, and most drift upward. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** This is the Cherry Blossom race in Washington. Each path is one person. Net time runs
# from the start line to the finish, so *high means slow*.
#
# **Stress** that people differ far more from each other than from year to year. We are after a
# small effect behind a large one.
#
# **Misunderstanding:** that we have 185 independent observations. Follow one path with the pointer:
# slow once, slow again.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Complete pooling: one line for everyone

# %% tags=["remove-input"]
large(plots.lines(pooled), height=2.9)

# %% [markdown]
# <!-- alt: A bundle of nearly flat lines through a wide cloud of races. Some rise and some fall.
# -->

# %%
say(
    f"The slope's 80% interval is ({pooled_slope['lower']:.2f}, {pooled_slope['upper']:.2f}). "
    "It includes 0.".replace("-", "−")
)

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** This is ordinary regression with weak priors. It forgets who ran each race. Each line
# is one draw from the posterior: some rise and some fall.
#
# **Misunderstanding:** that an interval around 0 shows that age has no effect. It shows that this
# model cannot tell.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Question 1
#
# Most of these runners get slower from year to year.
#
# Yet the line through all their races is nearly flat.
#
# **How can both be true?**

# %% [markdown] slideshow={"slide_type": "fragment"}
# > The line also compares *different people*.
# >
# > Within a runner, times rise by 1.3 minutes a year. But the older runners in this sample happen
# > to be the faster ones. The two trends nearly cancel.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Give pairs a minute to talk. If they are stuck, sketch two short rising lines on the
# board, the right one lower, and fit one line through both.
#
# **Stress** that "the effect of age" can mean a comparison within a runner or between runners. We
# want the first. Some will know this as Simpson's paradox.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## No pooling: every runner alone

# %% tags=["remove-input"]
extremes = {"Complete pooling": pooled, "No pooling": unpooled}
large(plots.panels(extremes, groups=[1, 20, 22], group="runner"))

# %% [markdown]
# <!-- alt: Three runners. The complete-pooling line is the same in each panel. The no-pooling lines
# follow the points: down for runner 1, up for the others. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Now each runner has a separate regression. Point to runner 1: one slow race, and the
# line promises a personal best every year from now on.
#
# **Stress** the second failure too. This model has nothing to say about a new runner, or about
# runners in general.
#
# **Misunderstanding:** that the line closest to the points is the best one.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Partial pooling lies between
#
# | Model | Runners are | So it |
# |---|---|---|
# | Complete pooling | identical | misses the trend |
# | No pooling | unrelated | chases noise |
# | **Hierarchical** | **from one population** | **shares information** |

# %% [markdown] slideshow={"slide_type": "fragment"}
# > Each runner has a line. The data say how much the lines differ.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Ask what they would guess about a stranger's time, knowing these runners. Whoever makes
# a guess is already using a population.
#
# **Stress** that we do not choose the amount of pooling. It is a parameter, with a posterior.

# %% [markdown] slideshow={"slide_type": "slide"}
# # 2. Varying intercepts
#
# Give each runner their own level.

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** The clock shows 12.
#
# Put the notation on the board and leave it there: $Y_{ij}$ is the net time of runner $j$ in their
# race $i$, and $X_{ij}$ is their age at that race.
# <!-- given: 12 -->

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Layer 1: races within a runner
#
# $$Y_{ij} \mid \beta_{0j}, \beta_1, \sigma_y \sim N(\beta_{0j} + \beta_1 X_{ij},\ \sigma_y^2)$$
#
# $Y_{ij}$ is runner $j$'s time in race $i$, at age $X_{ij}$.
#
# - $\beta_{0j}$ is this runner's own baseline.
# - $\beta_1$ is the change in a year, the same for all.
# - $\sigma_y$ is the scatter of races around a runner's line.

# %% [markdown] slideshow={"slide_type": "fragment"}
# > One slope for everyone: the lines are parallel.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Have the room say which symbols carry a $j$. Ask what the lines look like before you
# show the last sentence.
#
# **Stress** the two assumptions: one rate of ageing, and one amount of scatter. We relax the first
# in section 3.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Layer 2: runners within a population
#
# $$\beta_{0j} \mid \beta_0, \sigma_0 \overset{\text{ind}}{\sim} N(\beta_0,\ \sigma_0^2)$$
#
# - $\beta_0$ is the average runner's baseline.
# - $\sigma_0$ says how far apart the runners' lines lie.

# %% [markdown] slideshow={"slide_type": "fragment"}
# > With $\sigma_0 = 0$, the lines coincide: complete pooling.
# >
# > With a huge $\sigma_0$, the baselines tell us nothing about each other.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** This layer does the pooling. Ask about both extremes before you show them.
#
# **Stress** exchangeability: before we see the times, the runners' labels tell us nothing.
#
# **Misunderstanding:** that $\sigma_0$ is our uncertainty about $\beta_0$. It is a real difference
# between people, and more data do not shrink it.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Layer 3: priors
#
# | Parameter | Prior | In words |
# |---|---|---|
# | Height at the mean age | $N(100,\ 10^2)$ | about 100 minutes |
# | Slope $\beta_1$ | $N(2.5,\ 1^2)$ | probably slowing down |
# | Within, $\sigma_y$ | $\text{Exp}(0.072)$ | vague |
# | Between, $\sigma_0$ | $\text{Exp}(1 / \sigma_y)$ | on the scale of $\sigma_y$ |

# %% [markdown] slideshow={"slide_type": "fragment"}
# > To simulate data, go down the layers: population, runners, races.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** An Exponential's parameter is a rate, one over its mean. The last row is rstanarm's
# default.
#
# **Misunderstanding:** that the first row is the prior of $\beta_0$. That is a time at age 0, about
# which nobody has an opinion. The software puts this prior on the line's height at the mean age,
# 55.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## The three layers in code

# %%
priors = {
    "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
    "age": bmb.Prior("Normal", mu=2.5, sigma=1),
    "sigma": bmb.Prior("Exponential", lam=0.072),
}
model = bmb.Model("net ~ age + (1 | runner)", running, priors=priors)
intercepts = ch.fit(model, ch.Decov(), draws=5000, seed=SEED)

# %% [markdown]
# Read `(1 | runner)` as "an intercept that varies by runner".

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** *Optional.* This is the code behind the next figures. The formula is the same in R's
# `stan_glmer`. `Decov` is the prior of $\sigma_0$, and `bmb.Prior` takes a standard deviation, not
# a variance.

# %% slideshow={"slide_type": "skip"}
slope = intercepts.summary().loc["beta_1"]
sigma_0 = intercepts.idata.posterior["1|runner_sigma"]
sigma_y = intercepts.idata.posterior["sigma"]
sigma_0_hat, sigma_y_hat = np.sqrt((sigma_0**2).mean()).item(), sigma_y.mean().item()
share = sigma_0_hat**2 / (sigma_0_hat**2 + sigma_y_hat**2)

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Question 2
#
# We have added an intercept for each of 36 runners.
#
# **Will the interval for the slope be wider or narrower than before?**

# %% [markdown] slideshow={"slide_type": "fragment"}
# > Narrower: about half as wide.
# >
# > Complete pooling counted the differences between people as noise. Now each runner is compared
# > with their younger self.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Take a vote. "Wider" is tempting, because more parameters usually cost precision.
# Remind them of the paired $t$ test.
#
# Someone may object that the prior changed too. It did, and notebook 2 changes one thing at a time:
# the narrowing comes from the model.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Runners do slow down

# %% tags=["remove-input"]
large(plots.lines(intercepts, n=200), height=2.9)

# %% [markdown]
# <!-- alt: A bundle of posterior draws of the global line. Every line rises. -->

# %%
say(
    f"By **{slope['median']:.2f} minutes a year**, "
    f"with 80% interval ({slope['lower']:.2f}, {slope['upper']:.2f})."
)

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** These are 200 draws of the global line, $\beta_0 + \beta_1 X$. Every one rises.
#
# **Misunderstanding:** that the bundle should cover the points. It is our doubt about the *average*
# runner.
#
# **Stress** an assumption. A runner who is a year older also runs a later race, so this is ageing
# only if the race itself has no trend.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Each runner's line has a posterior

# %% tags=["remove-input"]
large(plots.lines(intercepts, groups=[4, 5], n=100))

# %% [markdown]
# <!-- alt: Two separate bundles of rising lines. Runner 4's lies far above runner 5's. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** These are draws of $\beta_{0j} + \beta_1 X$. Runner 4 is about 24 minutes slower than
# runner 5, at any age.
#
# **Misunderstanding:** that overlapping intervals mean no difference. These two intercepts'
# intervals do overlap, since both carry the same doubt about the slope back to age 0. Take the
# posterior of the difference.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## 36 parallel lines around the global one

# %% tags=["remove-input"]
large(plots.group_lines(intercepts))

# %% [markdown]
# <!-- alt: Many thin parallel lines, spread widely above and below one thick global line. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** Each line is a posterior median. Ask where $\sigma_0$ is in this picture: it is the
# vertical spread of the lines. And $\sigma_y$? It is not drawn: it is the scatter of races around
# one line.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Two sources of variability

# %% tags=["remove-input"]
spreads = {"Within a runner, σy": sigma_y, "Between runners, σ₀": sigma_0}
style = plots.STYLES["varying intercepts"]
large(plots.densities(spreads, label="Standard deviation (minutes)", style=style))

# %% [markdown]
# <!-- alt: A narrow peak for the spread within a runner, and a wide one, more than twice as far
# from zero, for the spread between runners. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Compare the places first, then the widths.
#
# **Stress** why $\sigma_0$ is the less certain. All 185 races speak about $\sigma_y$, but only 36
# runners speak about $\sigma_0$. More races by the same people would hardly help.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Question 3

# %%
say(
    rf"We estimate $\hat\sigma_0 = {sigma_0_hat:.1f}$ and $\hat\sigma_y = {sigma_y_hat:.2f}$."
    "\n\n**At a given age, what share of the variance lies between runners?**"
)

# %% slideshow={"slide_type": "fragment"}
say(
    "> Variances add, and standard deviations do not.\n>\n"
    r"> $$\frac{\hat\sigma_0^2}{\hat\sigma_0^2 + \hat\sigma_y^2} = "
    rf"\frac{{{sigma_0_hat:.1f}^2}}{{{sigma_0_hat:.1f}^2 + {sigma_y_hat:.2f}^2}}"
    rf" \approx {share:.2f}$$"
    "\n>\n> Complete pooling treated all of that as noise."
)

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Let them work it out. The usual slip is to forget the squares.
#
# **Stress** the second reading: this is also the correlation between two races of one runner, the
# *intraclass correlation*.
#
# The estimates are those that R's `tidy` prints: the mean of $\sigma_y$, and the root of the mean
# of $\sigma_0^2$. The medians on the previous slide are a little lower.

# %% [markdown] slideshow={"slide_type": "slide"}
# # 3. Varying intercepts and slopes
#
# Does everyone age at the same rate?

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** The clock shows 31.
#
# Take questions on the three layers now. The next model has the same three, with a pair of numbers
# for each runner in the place of one.
# <!-- given: 31 -->

# %% slideshow={"slide_type": "skip"}
slopes = fitted("net ~ age + (age | runner)", priors, ch.Decov())
from_55 = {"Intercept": priors["Intercept"], "I(age - 55)": priors["age"], "sigma": sigma}
centred = fitted("net ~ I(age - 55) + (I(age - 55) | runner)", from_55, ch.Decov())
median, centred_median = slopes.summary()["median"], centred.summary()["median"]

# %% [markdown] slideshow={"slide_type": "slide"}
# ## The runners' own trends are not parallel

# %% tags=["remove-input"]
large(plots.group_lines(unpooled, population=intercepts))

# %% [markdown]
# <!-- alt: Thin lines at many heights and angles around one thick rising line. Most rise and
# several fall. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** These are the no-pooling lines. Some people slow down sharply, and a few get faster.
#
# **Misunderstanding:** that this proves that slopes differ. Each rests on a few races, so they
# would scatter anyway. The model must say how much is real.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Each runner draws a pair
#
# **Layer 1.** The slope now carries a $j$ too.
#
# $$
# Y_{ij} \mid \beta_{0j}, \beta_{1j}, \sigma_y \sim N(\beta_{0j} + \beta_{1j} X_{ij},\ \sigma_y^2)
# $$

# %% [markdown] slideshow={"slide_type": "fragment"}
# **Layer 2.** Intercept and slope come from one bivariate Normal.
#
# $$
# \begin{bmatrix} \beta_{0j} \\ \beta_{1j} \end{bmatrix} \mid \beta_0, \beta_1, \Sigma
# \sim N\left( \begin{bmatrix} \beta_0 \\ \beta_1 \end{bmatrix},\ \Sigma \right)
# $$
#
# In code: `net ~ age + (age | runner)`

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Before you show layer 2, ask why two separate Normals might not do. A runner's level
# may say something about how they age.
#
# **Stress** that $\beta_1$ has a new meaning. It was everyone's slope, and is now the average of
# the slopes.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Three numbers describe how lines differ
#
# $$
# \Sigma = \begin{bmatrix}
# \sigma_0^2 & \rho \sigma_0 \sigma_1 \\
# \rho \sigma_0 \sigma_1 & \sigma_1^2
# \end{bmatrix}
# $$
#
# - $\sigma_0$ is the spread of the intercepts, in minutes.
# - $\sigma_1$ is the spread of the slopes, in minutes a year.
# - $\rho$ is the correlation of a runner's intercept and slope.

# %% [markdown] slideshow={"slide_type": "fragment"}
# > With $\sigma_1 = 0$ we are back at varying intercepts.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Say the units aloud. They matter three slides from now.
#
# **Misunderstanding:** that $\rho$ is the correlation between age and time. It is a correlation
# across *runners*: each person is one point, their intercept and their slope.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Question 4
#
# Suppose that runners who start slower also slow down faster.
#
# **What is the sign of $\rho$? Do the lines fan out or draw together?**

# %% [markdown] slideshow={"slide_type": "fragment"}
# > A slow start is a *high* intercept. Slowing down is a *positive* slope.
# >
# > So $\rho > 0$, and the lines fan out.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Have everyone sketch three such runners before the vote.
#
# **Misunderstanding:** that up means better. Our response is a time. Nor does the sign of $\rho$
# say whether people slow down on average. That is the job of $\beta_1$.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## What $\rho$ and $\sigma_1$ do to the lines

# %% tags=["remove-input"]
explorers.covariance(centred)

# %% [markdown]
# <!-- alt: A fan of made-up runners' lines beside an ellipse of their levels and slopes. Sliders
# set the correlation and the spread of the slopes. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **3 min.** Each line on the left is a dot on the right. The intercept here is the height at 55.
# Ask for a prediction before each move.
#
# 1. Set $\sigma_1$ to 0: parallel lines.
# 2. Raise it, and set $\rho$ to 1: the lines fan out.
# 3. Set $\rho$ to −1: they draw together.
#
# You can move the sliders in this window too.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## The prior splits $\Sigma$ into simple parts
#
# A correlation $\rho$, a total $\sigma_0^2 + \sigma_1^2$, and two shares of that total:
#
# $$
# \pi_0 = \frac{\sigma_0^2}{\sigma_0^2 + \sigma_1^2} \quad
# \pi_1 = \frac{\sigma_1^2}{\sigma_0^2 + \sigma_1^2}
# $$
#
# We give $\rho$ and $\pi_0$ uniform priors.

# %% [markdown] slideshow={"slide_type": "fragment"}
# > The total mixes two units. With age in decades, the shares change.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** This is the `Decov` prior, for "decomposition of covariance". $\pi_0$ is the
# intercepts' share and $\pi_1$ the slopes'.
#
# **Misunderstanding:** that a large $\pi_0$ shows that baselines matter more than ageing. For our
# fit the verdict flips when age is in decades, with the very same lines. Notebook 3 shows it.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## An intercept is a time at age 0

# %% tags=["remove-input"]
rows = {"Age from birth": median, "Age from 55": centred_median}
say(
    "| Posterior medians | $\\sigma_0$ | $\\sigma_1$ |\n|---|--:|--:|\n"
    + "".join(f"| {k} | {m['sigma_0']:.2f} | {m['sigma_1']:.2f} |\n" for k, m in rows.items())
)

# %% [markdown]
# From birth, the lines start together, and the slopes have to carry the differences in level.

# %% [markdown] slideshow={"slide_type": "fragment"}
# > Centre the predictor, and $\Sigma$ describes runners whom we have seen.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** *Optional.* Ask where the 13 minutes between runners went in the first row. A small
# difference in slope, kept up for 55 years, opens the whole gap.
#
# **Stress** that the two rows are different models: the prior on $\Sigma$ speaks of a different age
# in each. We go on with age from birth, as the textbook does.

# %% [markdown] slideshow={"slide_type": "slide"}
# # 4. Posterior simulation
#
# What keeps so many parameters in check?

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** The clock shows 46.
#
# The first three slides are quick. Save the time for shrinkage, which is the main idea of the day.
# <!-- given: 46 -->

# %% [markdown] slideshow={"slide_type": "slide"}
# ## 78 parameters from 185 races
#
# | Level | Parameters | Count |
# |---|---|--:|
# | Each of 36 runners | $\beta_{0j},\ \beta_{1j}$ | 72 |
# | The global line | $\beta_0,\ \beta_1$ | 2 |
# | Between runners | $\sigma_0,\ \sigma_1,\ \rho$ | 3 |
# | Within a runner | $\sigma_y$ | 1 |
#
# No formula gives their posterior, so we simulate it.
# <!-- given: 72 -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** The runners' parameters are not free: layer 2 ties them together.
#
# **Misunderstanding:** that the count makes this model slow in Stan. It is mostly the posterior's
# shape, since the runners' coefficients and their spreads depend strongly on each other.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Check the chains before the results

# %% tags=["remove-input"]
ax = plots.axes()
for chain, color in zip(slopes.idata.posterior["age"], plots.CHAIN_COLORS, strict=True):
    ax.plot(chain[:300], color=color, linewidth=0.7)
ax.set(xlabel="Draw, in each of four chains", ylabel="β₁")
large(ax.figure, height=2.9)

# %% [markdown]
# <!-- alt: Four chains for the global slope, which overlap in one level band of noise. -->

# %% slideshow={"slide_type": "skip"}
diagnostics = slopes.diagnostics()

# %%
say(
    rf"Largest $\hat R$: {diagnostics['max_r_hat']:.3f}. "
    f"Smallest effective sample size: {int(diagnostics['min_ess_bulk']):,}. "
    f"Divergences: {diagnostics['divergences']:.0f}."
)

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** *Optional.* A healthy trace looks like noise, with the chains on top of each other. We
# ask for $\hat R$ below 1.01, over 400 effective draws, and no divergences.
#
# **Misunderstanding:** that good diagnostics mean a good model. They vouch only for the simulation.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## The global line hardly changes

# %% tags=["remove-input"]
large(plots.group_lines(slopes), height=2.9)

# %% [markdown]
# <!-- alt: Thin rising lines around a thick global line. They are nearly parallel, and the higher
# ones are a little steeper. -->

# %%
say(rf"$$\hat Y = {median['beta_0']:.1f} {median['beta_1']:+.2f} \times \text{{age}}$$")

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** The slope is almost that of varying intercepts. The runners' slopes now differ, but far
# less than their own trends did. Do not explain that yet: it is the next question.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Question 5
#
# Runner 1's own line *falls*, by about 2 minutes a year.
#
# Most other runners slow down.
#
# **What slope would you bet on for runner 1?**

# %% [markdown] slideshow={"slide_type": "fragment"}
# > Something between the two. A few races are weak evidence against a whole population.
# >
# > The model bets on slowing down, by 1.06 minutes a year.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Collect three or four numbers, and ask what would change their minds. More races by
# runner 1 would.
#
# **Stress** that the size of this move depends on the prior. With age counted from 55, runner 1's
# slope is only 0.29. Check any claim about one person under a second prior.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Shrinkage: lines turn toward the population

# %% tags=["remove-input"]
large(plots.panels(extremes | {"Varying slopes": slopes}, groups=[1, 10]))

# %% [markdown]
# <!-- alt: Runner 1's no-pooling line falls but the hierarchical line rises. Runner 10's no-pooling
# line is steep and the hierarchical line less so. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Follow the dotted line and then the dashed one in each panel. The height stays with the
# runner's races, and the slope turns.
#
# **Misunderstanding:** that slopes shrink toward the complete-pooling slope. They shrink toward the
# hierarchical model's own $\beta_1$, which is much steeper than the black line.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Shrinkage is a weighted average
#
# $$\text{estimate} = w \times \text{own estimate} + (1 - w) \times \text{global value}$$
#
# $$w = \frac{\text{spread}^2}{\text{spread}^2 + \text{se}^2}$$
#
# The *spread* is between runners, and *se* is the own estimate's error.

# %% [markdown] slideshow={"slide_type": "fragment"}
# > A few races fix a level well and a slope badly. So slopes shrink more.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** This is the Normal-Normal posterior mean that they already know. It is exact for one
# coefficient with known variances. Layer 2 is the prior, and one runner's races are the data.
#
# **Stress** that this prior is learned from the other runners. Ask who shrinks most: the runner
# with the fewest races.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## From complete pooling to no pooling

# %% tags=["remove-input"]
explorers.pooling(slopes)

# %% [markdown]
# <!-- alt: One runner's races with the complete-pooling and no-pooling lines. A slider for the
# spread between runners moves a third line from one to the other. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **3 min.** Only the spread between runners changes.
#
# 1. Far left: runners are identical.
# 2. Move right: the height adapts first, and the slope climbs to the global one.
# 3. Far right: runner 1's own falling line.
#
# **Stress** that the data chose the dashed mark. The slope at the far left differs from our first
# fit's, because the priors and $\sigma_y$ stay those of this model.

# %% [markdown] slideshow={"slide_type": "slide"}
# # 5. Model comparison and prediction
#
# Are the varying slopes worth having?

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** The clock shows 59.
#
# We have four candidates. Context comes first: people differ, and they have much in common, which
# counts against both extremes. Then we ask whether a model can reproduce the data, and how well it
# predicts.
# <!-- given: 59 -->

# %% slideshow={"slide_type": "skip"}
general = {"Complete pooling": pooled, "Varying intercepts": intercepts, "Varying slopes": slopes}
seen = {name: fit.prediction_summary()["mae"] for name, fit in (extremes | general).items()}
unseen = {name: fit.cross_validate(k=10, group="runner")["mae"] for name, fit in general.items()}
comparison = ch.compare(general, by="row")
gap, error = comparison.loc["Varying intercepts", ["elpd_diff", "dse"]]

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Can each model reproduce the data?

# %% tags=["remove-input"]
large(plots.predictive_check(general, n=50), height=2.9)

# %% [markdown]
# <!-- alt: In each of three panels, the observed density of times runs through a band of simulated
# densities. -->

# %% [markdown] slideshow={"slide_type": "fragment"}
# Even complete pooling passes. A check tests only what it shows.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Each thin curve is a data set simulated from the posterior. Ask which model they would
# reject, before you show the sentence.
#
# **Stress** that this picture throws all races together, so it cannot catch a model that does the
# same. Notebook 5 checks the spread within runners, and there complete pooling fails badly.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## How far off is a typical prediction?

# %% tags=["remove-input"]
stranger = {name: f"{mae:.1f}" for name, mae in unseen.items()} | {"No pooling": "no forecast"}
say(
    "| Median error, in minutes | Fitted races | A new runner |\n|---|--:|--:|\n"
    + "".join(f"| {name} | {mae:.1f} | {stranger[name]} |\n" for name, mae in seen.items())
)

# %% [markdown] slideshow={"slide_type": "fragment"}
# > Fitted races flatter a flexible model. Test it on held-out data.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** *Optional.* No pooling wins the first column, because each race helped to fit the line
# that predicts it. The second column is cross-validation with whole runners held out.
#
# **Stress** that the hierarchical models' advantage came from knowing the runner. For a stranger,
# every model has only age to go on.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## ELPD scores the whole prediction
#
# Leave out one race. How much density do the others give to its time?
#
# $$\text{ELPD} = \sum_{u} \log p(y_u \mid y_{-u})$$
#
# This is the *expected log predictive density*. Higher is better.

# %% [markdown] slideshow={"slide_type": "fragment"}
# > Under two standard errors of the difference, the data do not clearly separate the models.

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** The sum runs over the races $u$. A model loses by being vague, and loses more by being
# confidently wrong.
#
# **Misunderstanding:** that an ELPD means something alone. Only differences do, beside their own
# standard error.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## We keep the simpler model: varying intercepts

# %% tags=["remove-input"]
large(plots.elpd(comparison), height=2.5)

# %% [markdown]
# <!-- alt: The two hierarchical models sit together at zero, and complete pooling is far to the
# left. -->

# %%
say(f"Varying slopes lead by only {-gap:.1f}, with a standard error of {error:.1f}.")

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Knowing the runner is worth a great deal. Between the two hierarchical models, the data
# do not clearly separate, so we take the one that is easier to explain. Notebook 5 adds no pooling,
# whose score depends on its prior.
#
# **Misunderstanding:** that everyone therefore ages alike. We only have too few races a runner for
# personal slopes to improve a forecast.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Question 6
#
# We forecast a race at 61 for runner 1, runner 10 and Miles.
#
# Miles is not in our data.
#
# **Whose forecast is widest? Would more runners mend that?**

# %% [markdown] slideshow={"slide_type": "fragment"}
# > Miles's, and no.
# >
# > More runners pin down the population, but not his place in it. One race of his own would do far
# > more.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** The first half is easy, so spend the time on the second. Have them simulate Miles
# aloud: draw the global parameters, then his intercept, then his race.
#
# **Misunderstanding:** that a new runner is an average runner. That leaves out the middle step.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## A stranger's forecast is over twice as wide

# %% tags=["remove-input"]
new = pd.DataFrame({"runner": [1, 10, "Miles"], "age": 61})
large(plots.predictions(intercepts, new, labels=["Runner 1", "Runner 10", "Miles"]))

# %% [markdown]
# <!-- alt: Narrow peaks for runners 1 and 10, and between them a low, wide curve for Miles. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** These are predictions at 61. Miles is centred on the global line, at 98 minutes, with
# an 80% interval from 80 to 117. The known runners' intervals are narrow, but cannot close: the
# luck of the day remains.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Where a forecast's variance comes from

# %% tags=["remove-input"]
explorers.prediction(intercepts, new="Miles")

# %% [markdown]
# <!-- alt: A predictive density beside bars for the three sources of its variance. For Miles, the
# variance between runners is the largest. -->

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Match the three bars to the three steps of simulating Miles.
#
# 1. Choose runner 1: the tallest bar vanishes.
# 2. Move the age away from 55: only the doubt about the line grows.
#
# Ask which bar more runners could remove. Only the middle one.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## What to take away
#
# - Rows from one group resemble each other. Tell the model.
# - A hierarchical model learns from the data how much to pool.
# - The less a group's data say, the more its estimate shrinks.
# - Keep varying slopes if they predict better, or are your question.
# - A new group is harder to predict than a known one.

# %% [markdown] slideshow={"slide_type": "notes"}
# **2 min.** Return to the show of hands. Runners do slow down, by about 1.3 minutes a year, and we
# saw it only once the model knew who was who.
#
# Ask each student to name the groups in a data set of their own.

# %% [markdown] slideshow={"slide_type": "slide"}
# ## Before next class
#
# - Run [notebook 2](02_varying_intercepts.ipynb) and [notebook 4](04_posterior_simulation.ipynb),
#   and answer their questions.
# - Read [notebook 6](06_spotify.ipynb): what makes a song danceable?
# - Start [the exercises](08_exercises.ipynb). They check your answers as you go.

# %% [markdown] slideshow={"slide_type": "notes"}
# **1 min.** Notebook 6 has songs within artists in the place of races within runners. Each handout
# offers its notebook as a download. The clock should now reach 75.
# <!-- given: 75 -->

# %% [markdown] slideshow={"slide_type": "skip"}
# ## Checks
#
# These hold the slides' results to independent values, and their claims to bounds.


# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
def slopes_of(fit):
    """Each runner's posterior mean slope."""
    runners = pd.DataFrame({"runner": running["runner"].unique()})
    change = fit.expected(runners.assign(age=56)) - fit.expected(runners.assign(age=55))
    return pd.Series(change.mean(["chain", "draw"]).to_numpy(), index=runners["runner"])


def width(interval):
    return interval["upper"] - interval["lower"]


both = running[["age", "net"]]
means = both.groupby(running["runner"]).transform("mean")
first = running[running["runner"] == 1]
levels = intercepts.coefficients().sel(coefficient="Intercept")
check("data", kept=len(running), runners=running["runner"].nunique())
check("pooled", beta_1_lower=pooled_slope["lower"], beta_1_upper=pooled_slope["upper"])
check(
    "trends",
    within=np.polyfit((both - means)["age"], (both - means)["net"], 1)[0],
    between=np.polyfit(means["age"], means["net"], 1)[0],
)
check(
    "intercepts",
    beta_1=slope["median"],
    beta_1_lower=slope["lower"],
    beta_1_upper=slope["upper"],
)
check("runners_4_and_5", difference=(levels.sel(group="4") - levels.sel(group="5")).mean())
check("variability", sigma_0=sigma_0_hat, sigma_y=sigma_y_hat, share=share)
check("covariance", sigma_0_median=median["sigma_0"])
check(
    "centred",
    sigma_0_median=centred_median["sigma_0"],
    sigma_1_median=centred_median["sigma_1"],
)
one_draw = slopes.idata.posterior.to_dataset().isel(chain=0, draw=0)
check(
    "slopes",
    parameters=sum(value.size for value in one_draw.values()),
    beta_0=median["beta_0"],
    beta_1=median["beta_1"],
    divergences=diagnostics["divergences"],
    r_hat=diagnostics["max_r_hat"],
    ess_bulk=diagnostics["min_ess_bulk"],
)
check(
    "shrinkage",
    own_1=np.polyfit(first["age"], first["net"], 1)[0],
    slope_1=slopes_of(slopes)[1],
    centred_1=slopes_of(centred)[1],
)
check(
    "errors",
    pooled=seen["Complete pooling"],
    intercepts=seen["Varying intercepts"],
    slopes=seen["Varying slopes"],
    unpooled_lead=min(seen[name] for name in general) - seen["No pooling"],
    alike=max(unseen.values()) / min(unseen.values()),
)
elpd = comparison["elpd"]
check(
    "elpd",
    pooled_race=elpd["Complete pooling"],
    intercepts_race=elpd["Varying intercepts"],
    slopes_race=elpd["Varying slopes"],
)
lower, middle, upper = intercepts.predict(new).quantile([0.1, 0.5, 0.9], ["chain", "draw"])
widths = upper - lower
check(
    "predictions",
    miles=middle[2],
    miles_lower=lower[2],
    miles_upper=upper[2],
    miles_wider=widths[2] / widths[:2].max(),
)
check(
    "lecture",
    narrower=width(slope) / width(pooled_slope),
    slowing=(slopes_of(unpooled) > 0).mean(),
    lead=-gap / error,
)

# %%
versions(SEED)
