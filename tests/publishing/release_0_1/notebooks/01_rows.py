# %% [markdown]
# # Counting rows
#
# One checked number.

# %%
import chapter17 as ch
from chapter17.course import check

check("own_data", rows=len(ch.load("sleepstudy")))

# %%
print("the end")
