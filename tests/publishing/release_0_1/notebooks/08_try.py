# %% [markdown]
# # Exercises

# %%
from chapter17.course.exercises import SelfCheck

self_check = SelfCheck()

# %% [markdown]
# Give the baseline, and say what it means.

# %%
baseline = 174
self_check(6, baseline=baseline)

# %% [markdown]
# My own words.
