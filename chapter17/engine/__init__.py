"""Arrays and priors become draws. Nothing here knows of Bambi, pandas or labels.

NUTS samples only the variance parameters theta. Given theta the model is a Normal regression, so
the coefficients are drawn exactly. Start with `sampling`, then read `regression` and `marginal`.
`modes`, `splitting` and `warp` prepare the ground for NUTS, and `density` is what it calls.
docs/method.md derives the algebra and maps its symbols to the variables.
"""
