"""The models that every witness fits, read straight from the CSV files."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


@dataclass
class Case:
    """One model with its priors. The covariance prior is decov(1, 1, 1, 1) unless stated."""

    data: str
    response: str
    common: list[str]
    group: str | None
    varying: str | None  # "1", or the predictor whose slope varies too
    prior_mean: list[float]  # the intercept at the predictors' means, then each coefficient
    prior_sd: list[float]
    sigma_rate: float
    new: dict  # rows to predict
    origin: float = 0  # taken from the predictor in the group term
    sigma_0_rate: float | None = None  # an Exponential prior on sigma_0 itself, in decov's place

    @cached_property
    def table(self):
        table = pd.read_csv(HERE.parents[1] / "data" / f"{self.data}.csv", dtype={self.group: str})
        columns = [self.response, *self.common, *([self.group] if self.group else [])]
        return table[columns].dropna().reset_index(drop=True)

    @property
    def new_rows(self):
        return pd.DataFrame(self.new)

    @property
    def q(self):
        return {None: 0, "1": 1}.get(self.varying, 2)

    def common_columns(self, rows):
        columns = [np.ones(len(rows))]
        for name in self.common:
            if pd.api.types.is_numeric_dtype(self.table[name]):
                columns.append(rows[name])
            else:
                columns += [rows[name] == level for level in sorted(set(self.table[name]))[1:]]
        return np.column_stack(columns).astype(float)

    def varying_columns(self, rows):
        if self.q == 2:
            return np.column_stack([np.ones(len(rows)), rows[self.varying] - self.origin])
        return np.ones((len(rows), self.q))

    def labels(self, rows):
        return rows[self.group].to_numpy(str) if self.group else np.full(len(rows), "")


FITTED_IN_R = {
    name: Case(**fields) for name, fields in json.loads((HERE / "cases.json").read_text()).items()
}
CASES = FITTED_IN_R | {
    "running_literal_prior": replace(FITTED_IN_R["running_intercepts"], sigma_0_rate=1),
    "running_centred_age": replace(FITTED_IN_R["running_slopes"], origin=55),
}
