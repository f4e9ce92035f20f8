"""A Bambi model becomes checked arrays and priors.

In come a formula and a table (`building.model`), or a ``bmb.Model`` of the user's own. Out go a
`design.Design`, which holds the rows as numbers, and `priors.Priors`. All refusals of a model or of
its data are made here. Start with `design`.
"""
