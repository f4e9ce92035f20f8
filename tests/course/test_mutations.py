"""The notebooks' checks go red when the analysis goes wrong, and say which number moved."""

import re

import pytest

from chapter17.course import CheckError
from scripts import notebook_runs

LOAD = 'running = ch.load("running")\n'
LITERAL_PRIOR = """
spread = bmb.Prior("Exponential", lam=1)
literal = priors | {"1|runner": bmb.Prior("Normal", mu=0, sigma=spread)}
model = bmb.Model("net ~ age + (1 | runner)", running, priors=literal)
covariance = None
"""
AVERAGE_MILES = """
import numpy as np
times = intercepts.predict(new)
line = intercepts.expected(new, population=True)[..., 2]
noise = np.random.default_rng(SEED).standard_normal(line.shape)
times[..., 2] = line + noise * intercepts.idata.posterior["sigma"]
"""


@pytest.mark.parametrize(
    ("notebook", "old", "new", "named", "expected", "came"),
    [
        pytest.param(
            "01_hierarchical_models",
            LOAD,
            f'{LOAD}running.loc[0, "net"] += 1\n',
            "Mean net time [data.mean_net]",
            "89.947 ±0.0005 (data)",
            pytest.approx(89.947 + 1 / 185, abs=0.001),
            id="one time off by a minute",
        ),
        pytest.param(
            "02_varying_intercepts",
            LOAD,
            f'{LOAD}running["net"] = ch.load("running", raw=True).dropna()["gun"].to_numpy()\n',
            "β₁, lower end of the 80% interval [intercepts.beta_1_lower]",
            "1.02 ±0.042 (slides)",
            pytest.approx(1.28, abs=0.05),
            id="gun times for net times",
        ),
        pytest.param(
            "02_varying_intercepts",
            "covariance = ch.Decov()\n",
            LITERAL_PRIOR,
            "σ₀, root of the mean of its square [variability.sigma_0]",
            "13.3 ±0.21 (slides)",
            pytest.approx(11.72, abs=0.1),
            id="a literal Exp(1) on sigma_0",
        ),
        pytest.param(
            "02_varying_intercepts",
            "fit.summary(prob=0.8)",
            "fit.summary(prob=0.9)",
            "β₁, upper end of the 80% interval [intercepts.beta_1_upper]",
            "1.58 ±0.042 (slides)",
            pytest.approx(1.30 + 1.645 * 0.218, abs=0.03),
            id="a 90% interval",
        ),
        pytest.param(
            "03_varying_slopes",
            '"net ~ age + (age | runner)"',
            '"net ~ age + (I(age - 55) | runner)"',
            "σ₀, mean [covariance.sigma_0]",
            "0.710 ±0.091 (exact)",
            pytest.approx(12.85, abs=0.15),
            id="age centred in the group term",
        ),
        pytest.param(
            "05_model_comparison",
            "times = intercepts.predict(new)\n",
            AVERAGE_MILES,
            "Width of Miles's interval over the wider of the others [predictions.miles_wider]",
            "above 2.0 (claim)",
            pytest.approx(1, abs=0.1),
            id="Miles without the variance between runners",
        ),
    ],
)
def test_a_wrong_analysis_fails_by_name(notebook, old, new, named, expected, came):
    path = notebook_runs.NOTEBOOKS / f"{notebook}.py"
    source = path.read_text(encoding="utf-8")
    assert source.count(old) == 1, "the notebook no longer has the line that this test changes"
    with pytest.raises(CheckError) as error:
        notebook_runs.run(path, source.replace(old, new))
    line = re.escape(f"{named}: expected {expected}, got ") + r"(\S+)\.$"
    found = re.search(line, str(error.value), re.MULTILINE)
    assert found, error.value
    assert float(found[1]) == came
