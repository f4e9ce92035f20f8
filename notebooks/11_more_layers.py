# %% [markdown]
# # More layers
#
# So far every model had one grouping factor, and predictors that described single rows. Real
# studies also have predictors that describe whole groups, and several factors at once. Each is a
# small step from what you know.
#
# You will learn to
#
# - separate a slope within groups from the slope between them;
# - explain differences between groups with a group-level predictor;
# - fit crossed factors and nested ones, and tell which you have;
# - say what is new in a prediction: the row, or one of its groups.
#
# We use `ch.fit` for its speed. Every model here is a plain Bambi model with all its priors stated,
# so its own `fit` method gives the same posterior.

# %%
import bambi as bmb
import numpy as np
import pandas as pd
import seaborn as sns

import chapter17 as ch
from chapter17 import plots
from chapter17.course import check, say, versions

SEED = 84735
GREEN, PURPLE, GREY = "#009E73", "#AA4499", "#555B61"


# %%
def normal(mu, sigma):
    return bmb.Prior("Normal", mu=mu, sigma=sigma)


def intervals(named_draws):
    """Medians and 80% intervals."""
    rows = [np.quantile(draws, [0.5, 0.1, 0.9]) for draws in named_draws.values()]
    return pd.DataFrame(rows, list(named_draws), ["median", "lower", "upper"])


# %% [markdown]
# ## Within and between
#
# [Notebook 1](01_hierarchical_models.ipynb) found two slopes of age by least squares: $+1.30$
# minutes a year within runners, and $-0.98$ between them. Our hierarchical models had room for only
# one. To get both, split each age into the runner's mean age, $\bar X_j$, and the distance from it.

# %%
running = ch.load("running")
running["mean_age"] = running.groupby("runner")["age"].transform("mean")
running["from_mean"] = running["age"] - running["mean_age"]
running.head(7).round(1)

# %% [markdown]
# The distance differs from race to race, and belongs in layer 1. The mean age describes the runner,
# and belongs in layer 2.
#
# $$
# \begin{aligned}
# Y_{ij} &\sim N\left(\beta_{0j} + \beta_W (X_{ij} - \bar X_j), \sigma_y^2\right) \\
# \beta_{0j} &\sim N\left(\beta_0 + \beta_B \bar X_j, \sigma_0^2\right)
# \end{aligned}
# $$
#
# Put the second line into the first, and both are ordinary terms of one formula. We give the two
# slopes the same weak prior, so that any difference comes from the data.
#
# **Question.** Which of the two slopes will have the wider interval?
#
# <details><summary>Answer</summary>
#
# The one between runners. It has one point for each runner, and those points scatter by the large
# $\sigma_0$. The slope within runners uses every race, and only the small $\sigma_y$ is in its way.
#
# </details>

# %%
spread = bmb.Prior("Exponential", lam=0.072)
priors = {
    "Intercept": normal(100, 10),
    "from_mean": normal(0, 15),
    "mean_age": normal(0, 15),
    "sigma": spread,
    "1|runner": normal(0, spread),
}
formula = "net ~ from_mean + mean_age + (1 | runner)"
model = bmb.Model(formula, running, priors=priors)
two_slopes = ch.fit(model, draws=2000, seed=SEED).idata.posterior

# %%
within, between = two_slopes["from_mean"], two_slopes["mean_age"]
slopes = intervals({"within": within, "between": between, "gap": within - between})
slopes.round(2)

# %%
height = two_slopes["Intercept"].median().item()
slope_within, slope_between = slopes.loc[["within", "between"], "median"]
running["level"] = running.groupby("runner")["net"].transform("mean")
running["own_line"] = running["level"] + slope_within * running["from_mean"]
centres = running.drop_duplicates("runner")

ax = plots.axes()
for _, races in running.groupby("runner"):
    (thin,) = ax.plot(races["age"], races["own_line"], color=GREEN, linewidth=0.8)
ax.plot(centres["mean_age"], centres["level"], "o", color=GREY, markersize=4)
ends = centres["mean_age"].agg(["min", "max"])
(bold,) = ax.plot(ends, height + slope_between * ends, color=PURPLE, linewidth=3)
ax.legend([thin, bold], ["Within runners", "Between runners"], frameon=False)
ax.set(xlabel="Age (years)", ylabel="Net time (minutes)")
ax.figure

# %% [markdown]
# <a id="figure-11.1"></a>**Figure 11.1.** The two slopes. Each dot is a runner's mean age and mean
# time, and the thin line through it covers the ages at which they raced.
# <!-- alt: Many thin parallel lines rise with age, each through a dot. One thick line falls gently
# through the widely scattered dots. -->

# %%
say(
    "The model finds both of the least-squares slopes, and adds what they lacked: their "
    "uncertainty. The interval between runners reaches well to both sides of 0. The "
    f"probability that this slope is the smaller of the two is **{(between < within).mean():.0%}**."
)

# %% [markdown]
# So the data hint that the slopes differ, and do not show that older runners are faster. There is
# reason to expect a difference: people who still race at a greater age may be the keener ones.
#
# The model `net ~ age + (1 | runner)` assumes that $\beta_W = \beta_B$, and estimates a blend of
# the two, weighted by their precision. Here that is nearly all $\beta_W$, so the blend did no
# harm. With few rows a group and widely spread group means, it can. Neither model can tell ageing
# from a steady trend in the race itself, as [notebook 2](02_varying_intercepts.ipynb) explained.
#
# **Try this.** Do older runners slow down faster? Add the term `from_mean:mean_age` to the formula,
# and look at `intervals({"interaction": two_slopes["from_mean:mean_age"]})`.
#
# ## A predictor for the groups
#
# Mean age was a *group-level predictor*: it has one value for each group. Such a predictor can
# explain why groups differ. Back to the songs of [notebook 6](06_spotify.ipynb), with each track
# counted once. Spotify scores a track's *speechiness*, which is high for rap. Do artists who talk
# more make more danceable music?

# %%
songs = ch.load("spotify", raw=True).drop_duplicates("track_id")
songs["talk"] = songs.groupby("artist")["speechiness"].transform("mean")

# %% [markdown]
# With $W_j$ for an artist's mean speechiness and $X_{ij}$ for a song's valence, layer 2 becomes a
# regression of its own:
#
# $$
# \begin{aligned}
# Y_{ij} &\sim N(\beta_{0j} + \beta_1 X_{ij}, \sigma_y^2) \\
# \beta_{0j} &\sim N(\beta_0 + \beta_2 W_j, \sigma_0^2)
# \end{aligned}
# $$
#
# All three scores run from 0 to 100, so a slope beyond 1 would be large.
#
# **Question.** If $W_j$ matters, which falls when we add it: $\sigma_y$, $\sigma_0$, or both?
#
# <details><summary>Answer</summary>
#
# Only $\sigma_0$. All of an artist's songs share one $W_j$, so it cannot explain why they differ
# from each other.
#
# </details>

# %%
spread = bmb.Prior("Exponential", lam=0.1)
song_priors = {
    "Intercept": normal(50, 25),
    "valence": normal(0, 1),
    "sigma": spread,
    "1|artist": normal(0, spread),
}
formula = "danceability ~ valence + (1 | artist)"
model = bmb.Model(formula, songs, priors=song_priors)
artists_fit = ch.fit(model, draws=2000, seed=SEED)

# %%
formula = "danceability ~ valence + talk + (1 | artist)"
model = bmb.Model(formula, songs, priors=song_priors | {"talk": normal(0, 1)})
talk_fit = ch.fit(model, draws=2000, seed=SEED)

# %%
before, after = artists_fit.idata.posterior, talk_fit.idata.posterior
explained = intervals(
    {
        "slope of talk": after["talk"],
        "σ₀ without talk": before["1|artist_sigma"],
        "σ₀ with talk": after["1|artist_sigma"],
        "σy without talk": before["sigma"],
        "σy with talk": after["sigma"],
    }
)
explained.round(2)

# %% [markdown]
# Artists who talk more are more danceable. But $\sigma_0$, which now measures the spread around the
# regression line of layer 2, falls only a little. Most of what sets artists apart is something
# else.
#
# The predictor also changes the target of shrinkage. We draw each artist's level for a song of
# valence 50: first from their own songs alone, and then from the model.

# %%
slope = after["valence"].mean().item()
songs["at_50"] = songs["danceability"] - slope * (songs["valence"] - 50)
artists = songs.groupby("artist", observed=True)[["talk", "at_50"]].mean()
rows = artists.reset_index().assign(valence=50)
rows["model"] = talk_fit.expected(rows).mean(["chain", "draw"])
rows["target"] = talk_fit.expected(rows, population=True).mean(["chain", "draw"])

# %%
ax = plots.axes()
ax.vlines(rows["talk"], rows["at_50"], rows["model"], color=GREY, linewidth=0.7)
ax.plot(rows["talk"], rows["at_50"], "o", c=GREY, mfc="w", ms=4, label="Own songs")
ax.plot(rows["talk"], rows["model"], "o", c=GREEN, ms=4, label="Model")
sns.lineplot(rows, x="talk", y="target", color=PURPLE, label="Layer 2", ax=ax)
ax.legend(frameon=False, loc="lower right")
ax.set(xlabel="Artist's mean speechiness", ylabel="Danceability at valence 50")
ax.figure

# %% [markdown]
# <a id="figure-11.2"></a>**Figure 11.2.** Each artist's own estimate, joined to the model's.
# <!-- alt: Pairs of open and filled dots around a rising line. In each pair the filled dot is
# nearer to the line. -->

# %% [markdown]
# Each artist is pulled toward the line, and so toward artists who talk as much as they do. A new
# artist's forecast starts from that line too.
#
# **Try this.** Take `(1 | artist)` out of this formula, and its prior out with it, in a new fit.
# The interval of `talk` gets narrower. Why is that precision false? Count how many different values
# of `talk` there are.
#
# ## Crossed factors
#
# Do people lower their voices to be polite? Winter and Grawunder recorded six subjects in seven
# scenarios, such as asking a favour, once informally and once politely. The response is the pitch
# of the voice, in Hz. Here is the number of recordings for each subject and scenario.

# %%
voices = ch.load("voices")
pd.crosstab(voices["subject"], voices["scenario"])

# %% [markdown]
# Every subject meets every scenario, so the two factors are *crossed*. Rows resemble each other if
# they share a subject, and also if they share a scenario. Each factor gets its own layer 2, and
# their effects add. With $X_i = 1$ for a polite recording, of subject $j$ in scenario $k$:
#
# $$
# \begin{aligned}
# Y_{ijk} &\sim N(\beta_0 + a_j + b_k + \beta_1 X_i, \sigma_y^2) \\
# a_j &\sim N(0, \sigma_a^2), \quad b_k \sim N(0, \sigma_b^2)
# \end{aligned}
# $$
#
# Speaking voices lie around 200 Hz, give or take 100, and the priors say little more than that.

# %%
spread = bmb.Prior("Exponential", lam=0.02)
voice_priors = {
    "Intercept": normal(200, 100),
    "attitude": normal(0, 50),
    "sigma": spread,
    "1|subject": normal(0, spread),
    "1|scenario": normal(0, spread),
}
formula = "pitch ~ attitude + (1 | subject) + (1 | scenario)"
voices_model = bmb.Model(formula, voices, priors=voice_priors)
crossed = ch.fit(voices_model, draws=2000, seed=SEED)
crossed.summary().round(1)

# %% [markdown]
# Polite speech is lower: $\beta_1$ is about $-19$ Hz. Subjects differ far more than scenarios do.
# Both spreads have wide intervals, since each rests on a handful of groups.
#
# With two factors there are four kinds of prediction, as each may be known or new.
#
# **Question.** Which is harder to predict: a known subject in a new scenario, or a new subject in a
# known scenario?
#
# <details><summary>Answer</summary>
#
# The new subject. Each factor that is new adds its variance to the forecast, and that of the
# subjects is much the larger.
#
# </details>

# %%
new = pd.DataFrame(
    {"subject": ["A", "A", "new", "new"], "scenario": ["B", "new", "B", "new"]},
).assign(attitude="polite")
labels = "Subject " + new["subject"] + ", scenario " + new["scenario"]
plots.predictions(crossed, new, labels=labels)

# %% [markdown]
# <a id="figure-11.3"></a>**Figure 11.3.** Posterior predictive distributions of a polite pitch.
# <!-- alt: Four densities. The two for subject A are narrow, the second a little wider than the
# first. The two for a new subject are much wider, and centred lower. -->

# %% [markdown]
# A new subject's curve is a single hump that even reaches below 0, because layer 2 is Normal and
# six people say little about its spread. Real voices come in two clusters, as men's are mostly
# lower than women's. The file does not record sex. If it did, that would be the group-level
# predictor to add.
#
# **Try this.** Fit this model with Bambi alone, and compare the effect of politeness:
# `idata = voices_model.fit(inference_method="nutpie", target_accept=0.99)`, and then
# `intervals({"polite": idata.posterior["attitude"]})`.
# <!-- given: 0.99 -->
#
# ## Nested factors
#
# Songs come on albums, and each album here belongs to one artist. So albums are *nested* in
# artists. An album's songs may share a style that the artist's other albums lack. That adds a layer
# between the two that we had. For song $i$ on album $k$ by artist $j$:
#
# $$
# \begin{aligned}
# Y_{ijk} &\sim N(\beta_{0jk} + \beta_1 X_{ijk}, \sigma_y^2) \\
# \beta_{0jk} &\sim N(\beta_{0j}, \sigma_{\text{album}}^2) \\
# \beta_{0j} &\sim N(\beta_0, \sigma_{\text{artist}}^2)
# \end{aligned}
# $$

# %%
songs["album"] = songs["album_id"]
album_sizes = songs.groupby("album").size()
say(
    f"There are {len(songs)} songs on {len(album_sizes)} albums by {len(artists)} artists. "
    f"Of those albums, {(album_sizes == 1).sum()} have only one song in the sample."
)

# %% [markdown]
# **Question.** What can an album with one song tell us about $\sigma_{\text{album}}$?
#
# <details><summary>Answer</summary>
#
# Nothing by itself. If that song is unusual for its artist, the cause may be the album or the song.
# It informs the sum of the two variances. Only albums with several songs can split that sum.
#
# </details>
#
# In the formula, `artist/album` stands for two factors: `artist`, and `artist:album`, the album
# within the artist.

# %%
spread = bmb.Prior("Exponential", lam=0.1)
priors = song_priors | {"1|artist:album": normal(0, spread)}
formula = "danceability ~ valence + (1 | artist/album)"
nested = ch.fit(bmb.Model(formula, songs, priors=priors), draws=2000, seed=SEED)

# %%
layers = nested.idata.posterior
spreads = {
    "Between artists": layers["1|artist_sigma"],
    "Between an artist's albums": layers["1|artist:album_sigma"],
    "Between an album's songs": layers["sigma"],
}
plots.densities(spreads, "Standard deviation (points of danceability)")

# %% [markdown]
# <a id="figure-11.4"></a>**Figure 11.4.** The posteriors of the three standard deviations.
# <!-- alt: The density for songs is narrow and lies furthest right, with that for artists to its
# left. The one for albums is wide, lies further left still and reaches zero. -->

# %% [markdown]
# Albums matter least, and may hardly matter at all. As in
# [notebook 2](02_varying_intercepts.ipynb), we can share out the variance.

# %%
total = sum(sd**2 for sd in spreads.values())
shares = intervals({name: sd**2 / total for name, sd in spreads.items()})
shares.round(2)

# %% [markdown]
# Two songs by one artist have the first share as their correlation. If they are on the same album,
# add the second. Does the extra layer help to predict a song?

# %%
fits = {"Artists": artists_fit, "Artists and albums": nested}
comparison = ch.compare(fits, by="row")
comparison.loc[list(fits), ["elpd", "elpd_diff", "dse"]].round(1)

# %% [markdown]
# The gap is under two standard errors of the difference, so the data do not clearly separate the
# models. That does not show that albums are alike: this sample has too few songs on each to tell.
# Keep a layer if your question is about it, or if a treatment was given to its groups whole, as a
# teaching method is to a class.
#
# **Try this.** Take out `.drop_duplicates("track_id")` and run the notebook again. The spread
# between albums nearly doubles. What do the repeats of a track have in common?
#
# ## Recap
#
# | Your data | In the formula |
# |---|---|
# | `x` varies within groups and between them | `from_mean + mean_x + (1 \| g)` |
# | `w` describes the whole group | `x + w + (1 \| g)` |
# | Each `a` meets many `b`, and each `b` many `a` | `(1 \| a) + (1 \| b)` |
# | Each `b` lies inside one `a` | `(1 \| a/b)` |
#
# - One slope for a predictor that varies at two levels is a blend of two answers.
# - A group-level predictor can reduce $\sigma_0$, and sets the target of shrinkage. Its precision
#   depends on the number of groups.
# - Each factor has its own spread, and a forecast pays for every factor that is new.
#
# To use all this, go to [your own data](07_your_own_data.ipynb).
#
# ## Checks

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
check(
    "two_slopes",
    least_squares_within=np.polyfit(running["from_mean"], running["net"], 1)[0],
    least_squares_between=np.polyfit(running["mean_age"], running["net"], 1)[0],
    within=slope_within,
    between=slope_between,
    between_lower=slopes.loc["between", "lower"],
    between_upper=slopes.loc["between", "upper"],
    smaller=(between < within).mean(),
)
median = explained["median"]
check(
    "group_predictor",
    talk=median["slope of talk"],
    talk_lower=explained.loc["slope of talk", "lower"],
    sigma_0_before=median["σ₀ without talk"],
    sigma_0_after=median["σ₀ with talk"],
    sigma_y_before=median["σy without talk"],
    sigma_y_after=median["σy with talk"],
)

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
draws = crossed.idata.posterior
sds = crossed.predict(new).std(["chain", "draw"]).to_numpy()
check(
    "crossed",
    polite=draws["attitude"].median(),
    subject=draws["1|subject_sigma"].median(),
    scenario=draws["1|scenario_sigma"].median(),
    sigma_y=draws["sigma"].median(),
    new_scenario=sds[1] / sds[0],
    new_subject=sds[2] / sds[1],
)
check(
    "nested",
    albums=len(album_sizes),
    artist=layers["1|artist_sigma"].mean(),
    album=layers["1|artist:album_sigma"].mean(),
    sigma_y=layers["sigma"].mean(),
    album_share=shares.loc["Between an artist's albums", "median"],
    gap=comparison["elpd_diff"].abs().max() / comparison["dse"].max(),
)

# %%
versions(SEED)
