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
# **Figure 6.1.** Danceability against valence, for all artists together.
# <!-- alt: A wide cloud of points that drifts upward. The least danceable songs are mostly those
# with low valence. -->

# %%
songs.groupby("genre").agg(
    rows=("artist", "size"),
    artists=("artist", "nunique"),
    mean_danceability=("danceability", "mean"),
).round(1)

# %% [markdown]
# Danceability rises with valence, and rock lags behind the other genres. But these rows are not
# independent. Songs by one artist share a voice, a band and a producer, and a few artists supply
# much of the sample.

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

# %%
tracks = full["track_id"].nunique()
check("spotify_data", rows=len(songs), artists=len(sizes), tracks=tracks)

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
# write out rstanarm's weak priors. Each lets one standard deviation of a predictor move the
# response by some 2.5 of its own, in either direction.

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

# %%
plots.group_intervals(intercepts, at={"valence": 50, "genre": "pop"})

# %% [markdown]
# **Figure 6.2.** Each artist's expected danceability for the same song: pop, with valence 50.
# <!-- alt: One interval for each artist, sorted. Neighbours overlap heavily, but the top and the
# bottom are far apart. Artists with many songs, such as Frank Ocean, have the shortest. -->

# %% [markdown]
# ## Does the genre matter?
#
# Each genre's coefficient is its difference from edm, for the same artist and valence. We draw them
# beside the one for rock from complete pooling, which ignores the artists.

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
# **Figure 6.3.** Genre effects with varying intercepts, and rock's under complete pooling.
# <!-- alt: The intervals of latin, pop, r and b, and rap all cover zero. Rock's lies just below
# zero. Under complete pooling it lies about twice as far below. -->

# %% [markdown]
# Only rock's interval leaves out 0, and not by much. Complete pooling finds about twice the
# effect, and is surer of it, because it credits the genre with all that sets rock's few artists
# apart. The hierarchical model knows that artists differ anyway, and that a handful of them can be
# low by chance.

# %%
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

# %% [markdown]
# ## Varying slopes
#
# Mood may matter more to some artists than to others. As in
# [notebook 3](03_varying_slopes.ipynb), we replace $\beta_1$ by $\beta_{1j}$ and draw each pair
# $(\beta_{0j}, \beta_{1j})$ from a Normal with covariance $\Sigma$. The genre effects stay common
# to all: most artists appear in only one or two genres.

# %%
model = bmb.Model(f"{formula} + (valence | artist)", songs, priors=priors)
slopes = ch.fit(model, ch.Decov(), draws=2000, seed=SEED)
slopes_summary = slopes.summary()
slopes_summary.loc[["beta_1", "sigma_y", "sigma_0", "sigma_1", "rho"]].round(2)

# %%
plots.group_lines({"Varying intercepts": intercepts, "Varying slopes": slopes})

# %% [markdown]
# **Figure 6.4.** Every artist's posterior median line, and in bold the global line for the
# commonest genre.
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
sigma = slopes.covariance().values
spread = {x: np.median(np.sqrt([1, x] @ sigma @ [1, x])) for x in (0, 50, 90)}
say(
    f"The standard deviation between artists is {spread[0]:.1f} points at valence 0, "
    f"{spread[50]:.1f} at valence 50 and {spread[90]:.1f} at valence 90."
)

# %%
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

# %% [markdown]
# ## Which model predicts better?
#
# As in [notebook 5](05_model_comparison.ipynb), there are two questions: how well we predict a new
# song by an artist whom we know, and how well we predict a new artist's songs.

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
# **Figure 6.5.** Each model's ELPD relative to the best.
# <!-- alt: Varying slopes is best in both panels, with varying intercepts less than two standard
# errors behind. Complete pooling is far behind for a new song, and has a long error bar for a new
# artist. -->

# %% [markdown]
# For a new song, knowing the artist clearly helps. Varying slopes lead varying intercepts on both
# questions, but by less than two standard errors. That is a hint and no more. We will predict with
# the simpler model, and keep the other in view.

# %%
gap = new_song.loc["Varying intercepts"]
check(
    "spotify_elpd",
    intercepts_song=new_song.loc["Varying intercepts", "elpd"],
    slopes_song=new_song.loc["Varying slopes", "elpd"],
    gap_in_errors=-gap["elpd_diff"] / gap["dse"],
    intercepts_artist=new_artist.loc["Varying intercepts", "elpd"],
    slopes_artist=new_artist.loc["Varying slopes", "elpd"],
)

# %% [markdown]
# ## What the repeats do
#
# Leaving out a row is a fair test only if the model has not seen it. When a track repeats, its twin
# stays in the data and gives the answer away. To measure that, we keep each track's first row and
# fit again.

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
check("spotify_repeats", twins=twins, singles=singles)

# %%
all_rows, once = (fit.idata.posterior["valence"] for fit in (intercepts, distinct))
say(
    f"With its twins in the data, a track's predictive density is about {np.expm1(twins):.0%} "
    "higher. The other tracks gain next to nothing. Without the repeats, the slope of valence "
    f"is {float(once.mean()):.2f}, against {float(all_rows.mean()):.2f}, and its posterior "
    f"standard deviation is {float(once.std()):.3f}, against {float(all_rows.std()):.3f}."
)

# %% [markdown]
# So the repeats flatter the score for a new song, and they claim more precision than the distinct
# tracks can give. Here both effects are modest, and the finding about valence stands. The score for
# a new artist has no such leak, because twins share their artist and leave together. In a study of
# your own, settle what a row should be before you fit.
#
# ## Three new songs
#
# Camilo releases a latin song with valence 80, and Missy Elliott a rap song with valence 90. A band
# that we have never heard releases a rock song with valence 60. How danceable will each be?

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
# **Figure 6.6.** Posterior predictive distributions for the three songs, under both models.
# <!-- alt: Missy Elliott's song is highest, then Camilo's, then the new band's, whose distribution
# is the widest. The two models nearly agree. Missy Elliott's upper tail runs past 100. -->

# %%
predicted = intercepts.predict(new)
mean, sd = predicted.mean(["chain", "draw"]), predicted.std(["chain", "draw"])
impossible = float((predicted.isel(row=1) > 100).mean())
check(
    "spotify_predictions",
    camilo=mean[0],
    missy_elliott=mean[1],
    new_band=mean[2],
    camilo_sd=sd[0],
    new_band_sd=sd[2],
    above_100=impossible,
)

# %%
say(
    "The new band's distribution is the widest, but not by much: most of the uncertainty is "
    "from song to song, and knowing the artist cannot remove that. Notice also that "
    f"{impossible:.0%} of the draws for Missy Elliott's song lie above 100, where no song can. "
    "A Normal model knows no bounds. Near the ends of the scale, Bambi's Beta family on the "
    "rescaled score would be a better choice."
)

# %% [markdown]
# ## Recap
#
# - A categorical predictor's coefficients are differences from its first level. Ignoring the
#   artists doubled the one for rock.
# - With a negative $\rho$, the lines draw together as valence rises from 0. With varying slopes,
#   $\sigma_0$ is the spread at that one point.
# - Artists matter for predicting a song. The evidence that their slopes differ is weak.
# - Repeated rows leak into leave-one-row-out scores, but not into leave-one-group-out scores.
#
# Next, [fit data of your own](07_your_own_data.ipynb).

# %%
versions(SEED)
