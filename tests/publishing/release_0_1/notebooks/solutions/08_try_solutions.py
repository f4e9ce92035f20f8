# %% [markdown]
# # Exercises with solutions

# %%
from chapter17.course.exercises import SelfCheck

self_check = SelfCheck()

# %% [markdown]
# Give the baseline, and say what it means.

# %% tags=["answer"]
baseline = 173.8
self_check(6, baseline=baseline)

# %% [markdown] tags=["work"]
# It is the line's height at the start.
