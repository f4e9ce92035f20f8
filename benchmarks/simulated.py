"""Made-up data of any size."""

import numpy as np
import pandas as pd

EXTRA_PREDICTORS = [f"v{k}" for k in range(30)]


def runners(count: int, races: int, seed: int = 1) -> pd.DataFrame:
    """Race times like the lecture's, with a level and a trend for each runner."""
    rng = np.random.default_rng(seed)
    runner = np.repeat(np.arange(count), races)
    age = rng.uniform(50, 61, len(runner))
    level, trend = rng.multivariate_normal([90, 1.3], [[169, 6], [6, 1]], count)[runner].T
    net = rng.normal(level + trend * (age - 55), 5)
    return pd.DataFrame({"runner": pd.Categorical(runner), "age": age, "net": net})


def pupils(schools: int, rows: int, seed: int = 2) -> pd.DataFrame:
    """Nothing like the course's data: unequal groups, skewed predictors and heavy-tailed noise."""
    rng = np.random.default_rng(seed)
    size = schools * rows
    others = rng.choice(schools, size - schools, p=rng.dirichlet(np.full(schools, 3)))
    school = np.r_[np.arange(schools), others]
    hours, income = rng.gamma(4, 3, size), rng.lognormal(10.5, 0.5, size)
    stream = rng.choice(["arts", "science", "sport", "trade"], size)
    level, by_hours, by_income = rng.normal([400, 4, 1e-3], [40, 1.5, 2e-4], (schools, 3))[school].T
    score = level + by_hours * hours + by_income * income + 15 * (stream == "science")
    return pd.DataFrame(
        {
            "school": [f"school {number}" for number in school],
            "hours": hours,
            "income": income,
            "stream": stream,
            "score": score + 25 * rng.standard_t(8, size),
        }
        | {name: rng.normal(size=size) + hours / 10 for name in EXTRA_PREDICTORS}
    )


def ratings(raters: int = 600, items: int = 150, each: int = 4) -> pd.DataFrame:
    """Each rater scores a few items, chosen at random."""
    rng = np.random.default_rng(4)
    rater = np.repeat(np.arange(raters), each)
    item, x = rng.integers(items, size=len(rater)), rng.normal(size=len(rater))
    score = rng.normal(rng.normal(size=raters)[rater] + rng.normal(size=items)[item] + x)
    return pd.DataFrame({"rater": rater, "item": item, "x": x, "score": score})


def three_levels(rows: int = 7000, pupils: int = 1700, schools: int = 60) -> pd.DataFrame:
    """Yearly scores of pupils in schools of unequal size."""
    rng = np.random.default_rng(3)
    school_of = rng.choice(schools, pupils, p=rng.dirichlet(np.full(schools, 4)))
    pupil = np.r_[np.arange(pupils), rng.integers(pupils, size=rows - pupils)]
    school, year = school_of[pupil], rng.integers(-2, 4, rows)
    level = rng.normal(0, 0.4, schools)[school] + rng.normal(0, 0.8, pupils)[pupil]
    score = rng.normal(level + 0.75 * year, 0.6)
    return pd.DataFrame({"school": school, "pupil": pupil, "year": year, "score": score})
