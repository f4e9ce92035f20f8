"""Compute the exercises' keys without the helper: `python -m scripts.answer_key` stores them.

Start at `chapter` and `further`, one for each key. Posterior answers come from the exact quadrature
or from `integrals`, and the others from arithmetic.
"""
