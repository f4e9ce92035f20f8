import bambi as bmb
import pytest

import chapter17 as ch


def lecture_model(formula, running):
    priors = {
        "Intercept": bmb.Prior("Normal", mu=100, sigma=10),
        "age": bmb.Prior("Normal", mu=2.5, sigma=1),
        "sigma": bmb.Prior("Exponential", lam=0.072),
    }
    return bmb.Model(formula, running, priors=priors)


def lecture_fit(formula, running):
    covariance = ch.Decov() if "|" in formula else None
    return ch.fit(lecture_model(formula, running), covariance, draws=5000, seed=84735)


@pytest.fixture(scope="session")
def running():
    return ch.load("running")


@pytest.fixture(scope="session")
def pooled_fit(running):
    return lecture_fit("net ~ age", running)


@pytest.fixture(scope="session")
def intercepts_fit(running):
    return lecture_fit("net ~ age + (1 | runner)", running)


@pytest.fixture(scope="session")
def slopes_fit(running):
    return lecture_fit("net ~ age + (age | runner)", running)
