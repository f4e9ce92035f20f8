"""`fit`, and what a `Fit` answers: summaries, predictions, leaving out and comparison.

In comes a Bambi model. Out go labelled arrays and tables. Start with `fitting`, which calls
`modelling` and then `engine`.
"""
