# %% [markdown]
# # What makes a song danceable?
#
# The lecture ends by pointing to Spotify's songs, grouped by artist. We take them from first look
# to prediction, with a categorical predictor, groups of very unequal size, and rows that turn out
# to repeat.
#
# You will learn to
#
# - read the effects of a categorical predictor, and see how ignoring groups distorts them;
# - interpret a strong correlation between intercepts and slopes;
# - compare models for a new song and for a new artist;
# - find repeated rows, and measure what they do to a leave-one-out score.
#
# The text describes the run with the priors below. If you change one, go by the outputs.

# %%
import bambi as bmb
import numpy as np
import pandas as pd

import chapter17 as ch
from chapter17 import plots
from chapter17.course import check, say, versions

SEED = 84735
songs = ch.load("spotify")

# %% [markdown]
# ## The songs
#
# Spotify scores a song's *danceability*, and also its *valence*: how cheerful it sounds. Both run
# from 0 to 100. Are cheerful songs easier to dance to, and does the genre matter? The data were
# gathered from playlists by Kaylin Pavlik, and this sample of them comes from *Bayes Rules!*

# %%
plots.data(songs, x="valence", y="danceability")

# %% [markdown]
# <a id="figure-6.1"></a>**Figure 6.1.** Danceability against valence, for all artists together.
# <!-- alt: A wide cloud of points that drifts upward. The least danceable songs are mostly those
# with low valence. -->

# %%
songs.groupby("genre").agg(
    rows=("artist", "size"),
    artists=("artist", "nunique"),
    mean_danceability=("danceability", "mean"),
).round(1)

# %% [markdown]
# **Question.** Danceability rises with valence, and rock lags behind the other genres. Why not run
# an ordinary regression?
#
# <details><summary>Answer</summary>
#
# The rows are not independent. Songs by one artist share a voice, a band and a producer, so many
# songs by few artists say less than their number suggests.
#
# </details>

# %% [markdown]
# The songs are grouped by artist, and the groups differ greatly in size.

# %%
sizes = songs["artist"].value_counts()
say(
    f"There are {len(songs)} rows by {len(sizes)} artists. {sizes.idxmax()} has "
    f"{sizes.max()} of them, and {sizes.idxmin()} only {sizes.min()}."
)

# %% [markdown]
# It also pays to ask what a row *is*. The full file identifies each track. Here is the commonest.

# %%
full = ch.load("spotify", raw=True)
commonest = full[full["track_id"] == full["track_id"].mode()[0]]
commonest[["artist", "title", "genre", "valence", "danceability"]]

# %% [markdown]
# A row is an entry in a playlist, and `genre` is the playlist's, not the song's. A hit appears many
# times, under several genres, with the very same scores. We keep every row for now, as the book
# does, and come back to see what that costs.

# %% [markdown]
# **Try this.** Look at the artists one by one, with
# `plots.data_panels(songs, x="valence", y="danceability", group="artist")`. For how many could you
# draw a line of their own?

# %% [markdown]
# ## Varying intercepts
#
# Let $Y_{ij}$ be the danceability of song $i$ by artist $j$, and $X_{ij1}$ its valence. Bambi turns
# the genre into indicators $X_{ij2}, \dots, X_{ij6}$, one for each genre but the first, edm:
#
# $$
# \begin{aligned}
# Y_{ij} \mid \mu_{ij}, \sigma_y &\sim N(\mu_{ij}, \sigma_y^2) \\
# \mu_{ij} &= \beta_{0j} + \beta_1 X_{ij1} + \dots + \beta_6 X_{ij6} \\
# \beta_{0j} \mid \beta_0, \sigma_0 &\sim N(\beta_0, \sigma_0^2)
# \end{aligned}
# $$
#
# We expect an average song to score about 50, the middle of the scale, and know little else. So we
# write out rstanarm's weak priors. A slope's prior has mean 0 and standard deviation
# $2.5 \, s_y / s_x$, where $s_y$ and $s_x$ are the standard deviations of the response and the
# predictor. So when the predictor rises by $s_x$, we expect the response to change by 0, give or
# take $2.5 \, s_y$. That is very wide, whatever the units.

# %%
sd_y = songs["danceability"].std()
sd_valence = songs["valence"].std()
sd_genres = pd.get_dummies(songs["genre"], drop_first=True).std().to_numpy()
priors = {
    "Intercept": bmb.Prior("Normal", mu=50, sigma=2.5 * sd_y),
    "valence": bmb.Prior("Normal", mu=0, sigma=2.5 * sd_y / sd_valence),
    "genre": bmb.Prior("Normal", mu=0, sigma=2.5 * sd_y / sd_genres),
    "sigma": bmb.Prior("Exponential", lam=1 / sd_y),
}

# %%
formula = "danceability ~ valence + genre"
model = bmb.Model(f"{formula} + (1 | artist)", songs, priors=priors)
intercepts = ch.fit(model, ch.Decov(), draws=2000, seed=SEED)
intercepts_summary = intercepts.summary()
intercepts_summary.round(2)

# %%
gain = 10 * intercepts_summary.loc["beta_1", ["median", "lower", "upper"]]
between = float(intercepts.variance_shares()["between"].median())
say(
    f"For one artist and genre, 10 more points of valence go with {gain['median']:.1f} "
    f"more points of danceability (80% interval {gain['lower']:.1f} to {gain['upper']:.1f}). "
    f"Of the variance that valence and genre leave, {between:.0%} lies between artists."
)

# %% [markdown]
# So artists are less distinct than runners were: here $\sigma_0$ is smaller than $\sigma_y$. Still,
# the ends of the field are far apart.
# <!-- given: 80 -->

# %% [markdown]
# **Question.** Which artists' levels will be the most certain, and which will shrink the most?
#
# <details><summary>Answer</summary>
#
# Those with many songs are the most certain. Those with few have the smallest weight on their own
# data, as in [Figure 4.4](04_posterior_simulation.ipynb#figure-4.4), and shrink the most.
#
# </details>

# %%
plots.group_intervals(intercepts, at={"valence": 50, "genre": "pop"})

# %% [markdown]
# <a id="figure-6.2"></a>**Figure 6.2.** Each artist's expected danceability for the same song: pop,
# with valence 50.
# <!-- alt: One interval for each artist, sorted. Neighbours overlap heavily, but the top and the
# bottom are far apart. Artists with many songs, such as Frank Ocean, have the shortest. -->

# %% [markdown]
# **Try this.** Ask for a gloomy rock song, with `at={"valence": 0, "genre": "rock"}`. Why does the
# order of the artists hardly change?

# %% [markdown]
# ## Does the genre matter?
#
# Each genre's coefficient is its difference from edm, for the same artist and valence. We draw them
# beside the one for rock from complete pooling, which ignores the artists.

# %% [markdown]
# **Question.** Suppose that the rock songs come from artists who are hard to dance to in any genre.
# Which model will find the larger effect of rock?
#
# <details><summary>Answer</summary>
#
# Complete pooling. It has no other way to explain those artists' low scores.
#
# </details>

# %%
pooled = ch.fit(bmb.Model(formula, songs, priors=priors), draws=2000, seed=SEED)
genres = intercepts.idata.posterior["genre"]
pooled_rock = pooled.idata.posterior["genre"].sel(genre_dim="rock")

effects = {name: genres.sel(genre_dim=name) for name in genres["genre_dim"].values}
effects["rock, complete pooling"] = pooled_rock
plots.densities(
    effects,
    "Danceability minus edm's (points)",
    reference=0,
    style=plots.STYLES["varying intercepts"],
)

# %% [markdown]
# <a id="figure-6.3"></a>**Figure 6.3.** Genre effects with varying intercepts, and rock's under
# complete pooling.
# <!-- alt: The intervals of latin, pop, r and b, and rap all cover zero. Rock's lies just below
# zero. Under complete pooling it lies about twice as far below. -->

# %% [markdown]
# Only rock's interval leaves out 0, and not by much. Complete pooling finds about twice the
# effect, and is surer of it, because it credits the genre with all that sets rock's few artists
# apart. The hierarchical model knows that artists differ anyway, and that a handful of them can be
# low by chance.

# %% [markdown]
# **Try this.** Compare two genres directly: `(effects["rap"] > effects["rock"]).mean()` is the
# probability that rap is the more danceable, for the same artist and valence.

# %% [markdown]
# ## Varying slopes
#
# Mood may matter more to some artists than to others. As in
# [notebook 3](03_varying_slopes.ipynb), we replace $\beta_1$ by $\beta_{1j}$ and draw each pair
# $(\beta_{0j}, \beta_{1j})$ from a Normal with covariance $\Sigma$. The genre effects stay common
# to all: most artists appear in only one or two genres. We leave valence uncentred: unlike age 0,
# valence 0 is close to the data.

# %% [markdown]
# **Question.** Suppose that nearly every artist's cheerful songs are danceable, while their gloomy
# ones differ. What is the sign of $\rho$?
#
# <details><summary>Answer</summary>
#
# Negative. A line that starts low must climb steeply to join the others.
#
# </details>

# %%
model = bmb.Model(f"{formula} + (valence | artist)", songs, priors=priors)
slopes = ch.fit(model, ch.Decov(), draws=2000, seed=SEED)
slopes_summary = slopes.summary()
slopes_summary.loc[["beta_1", "sigma_y", "sigma_0", "sigma_1", "rho"]].round(2)

# %%
plots.group_lines({"Varying intercepts": intercepts, "Varying slopes": slopes})

# %% [markdown]
# <a id="figure-6.4"></a>**Figure 6.4.** Every artist's posterior median line, and in bold the
# global line for the commonest genre.
# <!-- alt: On the left the lines are parallel. On the right they are far apart at low valence and
# draw together at high valence. -->

# %% [markdown]
# The correlation $\rho$ is strongly negative: an artist with a low intercept has a steep slope, so
# the lines converge. Artists differ greatly in how danceable their gloomy songs are, and much less
# in their cheerful ones. The top of the scale may play a part, since a line that starts high has
# little room to climb.
#
# This also explains why $\sigma_0$ has grown. It is now the spread at valence 0, where the fan is
# widest. At valence $x$, the variance between artists is
#
# $$
# \sigma_0^2 + 2 x \rho \sigma_0 \sigma_1 + x^2 \sigma_1^2.
# $$
# <!-- given: 2 -->

# %%
Sigma = slopes.covariance().to_numpy()
spread = {x: np.median(np.sqrt([1, x] @ Sigma @ [1, x])) for x in (0, 50, 90)}
say(
    f"The standard deviation between artists is {spread[0]:.1f} points at valence 0, "
    f"{spread[50]:.1f} at valence 50 and {spread[90]:.1f} at valence 90."
)

# %% [markdown]
# **Try this.** See the correlation as a tilted ellipse, with `plots.shrinkage(slopes)`. Some
# artists' own slopes are wild. How many songs do you think they have?

# %% [markdown]
# ## Which model predicts better?
#
# As in [notebook 5](05_model_comparison.ipynb), there are two questions: how well we predict a new
# song by an artist whom we know, and how well we predict a new artist's songs.

# %% [markdown]
# **Question.** The posterior of $\rho$ is far from 0. Must varying slopes then predict clearly
# better?
#
# <details><summary>Answer</summary>
#
# No. Most of a song's uncertainty is its own noise, and a pattern among the lines can be real and
# still add little to a forecast.
#
# </details>

# %%
fits = {
    "Complete pooling": pooled,
    "Varying intercepts": intercepts,
    "Varying slopes": slopes,
}
new_song = ch.compare(fits, by="row")
new_artist = ch.compare(fits, by="group", group="artist")
comparisons = {"A new song": new_song, "A new artist": new_artist}
pd.concat(comparisons)[["elpd", "elpd_diff", "dse"]].round(1)

# %%
plots.elpd(comparisons)

# %% [markdown]
# <a id="figure-6.5"></a>**Figure 6.5.** Each model's ELPD relative to the best.
# <!-- alt: Varying slopes is best in both panels, with varying intercepts less than two standard
# errors behind. Complete pooling is far behind for a new song, and has a long error bar for a new
# artist. -->

# %% [markdown]
# For a new song, knowing the artist clearly helps. Varying slopes lead varying intercepts on both
# questions, but by under two standard errors of the difference, so the data do not clearly separate
# the models. For a new artist, that holds even for complete pooling. We will predict with varying
# intercepts, the simpler hierarchical model, and keep the other in view.

# %% [markdown]
# **Try this.** Why is complete pooling's error bar so long for a new artist? Subtract
# `pooled.loo(by="group", group="artist").elpd_i` from `slopes.loo(by="group").elpd_i`, and sort the
# result with `.to_series().sort_values()`.

# %% [markdown]
# ## What the repeats do
#
# Leaving out a row is a fair test only if the model has not seen it. When a track repeats, its twin
# stays in the data and gives the answer away. To measure that, we keep each track's first row and
# fit again.

# %% [markdown]
# **Question.** Which score can the twins flatter: that for a new song, that for a new artist, or
# both?
#
# <details><summary>Answer</summary>
#
# Only that for a new song. Twins share their artist, so they leave together when the artist is left
# out.
#
# </details>

# %%
first = ~full.duplicated("track_id")
model = bmb.Model(f"{formula} + (1 | artist)", songs[first], priors=priors)
distinct = ch.fit(model, ch.Decov(), draws=2000, seed=SEED)

# %% [markdown]
# The two fits have different rows, so their total ELPDs cannot be compared, and `ch.compare` would
# refuse. But every row that we kept has a leave-one-out score under both. The tracks that never
# repeat serve as a control.

# %%
advantage = intercepts.loo().elpd_i.values[first] - distinct.loo().elpd_i.values
has_twin = full.duplicated("track_id", keep=False)[first].to_numpy()
twins, singles = advantage[has_twin].mean(), advantage[~has_twin].mean()

# %%
say(
    f"With the repeats in the data, the predictive density changes by {np.expm1(twins):+.0%} "
    f"for a track that has twins, and by {np.expm1(singles):+.0%} for one that has none."
)

# %%
valence = {
    "all rows": intercepts.idata.posterior["valence"].to_series(),
    "each track once": distinct.idata.posterior["valence"].to_series(),
}
pd.DataFrame(valence).agg(["mean", "std"]).T.add_prefix("slope, ").round(3)

# %% [markdown]
# So the repeats flatter the score for a new song, and they claim more precision for the slope of
# valence than the distinct tracks can give. Here both effects are modest, and the finding about
# valence stands. In a study of your own, settle what a row should be before you fit.

# %% [markdown]
# **Try this.** A track's first row decided its genre. Keep its last instead, with
# `first = ~full.duplicated("track_id", keep="last")`, and compare rock's coefficient in
# `distinct.summary()` before and after.

# %% [markdown]
# ## Three new songs
#
# Camilo releases a latin song with valence 80, and Missy Elliott a rap song with valence 90. A band
# that we have never heard releases a rock song with valence 60. How danceable will each be?

# %% [markdown]
# **Question.** Miles's interval was more than twice as wide as a known runner's. Will the new
# band's be?
#
# <details><summary>Answer</summary>
#
# No. Here most of the variance is from song to song, and knowing the artist cannot remove that.
#
# </details>

# %%
new = pd.DataFrame(
    {
        "artist": ["Camilo", "Missy Elliott", "A new band"],
        "genre": ["latin", "rap", "rock"],
        "valence": [80, 90, 60],
    }
)
both = {"Varying intercepts": intercepts, "Varying slopes": slopes}
plots.predictions(both, new, labels=new["artist"])

# %% [markdown]
# <a id="figure-6.6"></a>**Figure 6.6.** Posterior predictive distributions for the three songs,
# under both models.
# <!-- alt: Missy Elliott's song is highest, then Camilo's, then the new band's, whose distribution
# is the widest. The two models nearly agree. Missy Elliott's upper tail runs past 100. -->

# %%
predicted = intercepts.predict(new)
forecast = pd.DataFrame(
    {
        "mean": predicted.mean(["chain", "draw"]),
        "sd": predicted.std(["chain", "draw"]),
        "share above 100": (predicted > 100).mean(["chain", "draw"]),
    },
    index=new["artist"],
)
forecast.round(2)

# %% [markdown]
# The new band's distribution is the widest, but not by much. Notice also that a good share of the
# draws for Missy Elliott's song lie above 100, where no song can. A Normal model knows no bounds.
# Near the ends of the scale, Bambi's Beta family on the rescaled score would be a better choice.

# %% [markdown]
# **Try this.** Set all three valences to 0, where the lines fan out. Which model is now less sure
# about the new band?

# %% [markdown]
# ## Recap
#
# - A categorical predictor's coefficients are differences from its first level. Ignoring the
#   artists doubled the one for rock.
# - With a negative $\rho$, the lines draw together as valence rises from 0. With varying slopes,
#   $\sigma_0$ is the spread at that one point.
# - Artists matter for predicting a song. The data do not clearly separate varying intercepts from
#   varying slopes.
# - Repeated rows leak into leave-one-row-out scores, but not into leave-one-group-out scores.
#
# Next, [fit data of your own](07_your_own_data.ipynb). [Notebook 11](11_more_layers.ipynb) returns
# to these songs, and puts their albums between them and their artists.
#
# ## Checks
#
# These hold the notebook's other results to independent values, and its claims to bounds.

# %% tags=["checks"] jupyter={"source_hidden": true, "outputs_hidden": true}
tracks = full["track_id"].nunique()
check("spotify_data", rows=len(songs), artists=len(sizes), tracks=tracks)
median, diagnostics = intercepts_summary["median"], intercepts.diagnostics()
check(
    "spotify_intercepts",
    beta_1=median["beta_1"],
    rock=median["beta_6"],
    rock_upper=intercepts_summary.loc["beta_6", "upper"],
    pooled_rock_ratio=pooled_rock.median() / median["beta_6"],
    sigma_y=median["sigma_y"],
    sigma_0=median["sigma_0"],
    divergences=diagnostics["divergences"],
    r_hat=diagnostics["max_r_hat"],
)
median, diagnostics = slopes_summary["median"], slopes.diagnostics()
check(
    "spotify_slopes",
    beta_1=median["beta_1"],
    sigma_0=median["sigma_0"],
    sigma_1=median["sigma_1"],
    rho=median["rho"],
    divergences=diagnostics["divergences"],
    r_hat=diagnostics["max_r_hat"],
)
song_gaps, artist_gaps = (-c["elpd_diff"] / c["dse"] for c in (new_song, new_artist))
check(
    "spotify_elpd",
    intercepts_song=new_song.loc["Varying intercepts", "elpd"],
    slopes_song=new_song.loc["Varying slopes", "elpd"],
    gap_in_errors=song_gaps["Varying intercepts"],
    intercepts_artist=new_artist.loc["Varying intercepts", "elpd"],
    slopes_artist=new_artist.loc["Varying slopes", "elpd"],
    largest_artist_gap=artist_gaps.max(),
)
check("spotify_repeats", twins=twins, singles=singles)
mean, sd, above = forecast.to_numpy().T
check(
    "spotify_predictions",
    camilo=mean[0],
    missy_elliott=mean[1],
    new_band=mean[2],
    camilo_sd=sd[0],
    new_band_sd=sd[2],
    above_100=above[1],
)

# %%
versions(SEED)
