"""A saved fit answers as the fit did, and a file from elsewhere can do no harm."""

import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import bambi as bmb
import joblib
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import chapter17 as ch
from chapter17.results import saving

FORMAT_1 = Path(__file__).with_name("format_1.nc")
LABELS = ["007", "7", "São Paulo", "$5 & <b>", "a/b", "nan", " x", "日本"]
SD = bmb.Prior("Normal", mu=0, sigma=bmb.Prior("HalfStudentT", nu=4, sigma=2))
PRIORS = {"kind": bmb.Prior("Normal", mu=[1, 2], sigma=3), "1|g": SD}
pytestmark = pytest.mark.filterwarnings("ignore::chapter17.ConvergenceWarning")


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), 64
    x = rng.uniform(1, 9, rows)
    table = pd.DataFrame(
        {
            "net time": x + rng.normal(size=8).repeat(8) + rng.normal(size=rows) + 9,
            "x": x,
            "n": pd.array(rng.integers(0, 9, rows), "Int8"),
            "flag": rng.random(rows) < 0.5,
            "kind": pd.Categorical(rng.choice(list("cab"), rows), list("cab")),
            "band": pd.cut(x, [0, 3, 6, 12]),
            "g": np.repeat(LABELS, 8),
            "item": np.tile([10, 9, 8, 7], 16),
            "pupil": np.arange(rows) // 4,
            "unused": [None, "a", pd.Timestamp(0), 2.5] * 16,
        },
        index=pd.Index([f"row {k // 2}" for k in range(rows)]),
    )
    table.attrs["labels"] = {"x": "Größe (m)"}
    return table


def answers(fit):
    rows = pd.concat([fit.design.data[:3], fit.design.data[:1].assign(g="new")])
    lines = ch.plots.lines(fit, n=3).axes[0]
    return {
        "summary": fit.summary().to_dict(),
        "priors": fit.priors.to_csv(),
        "diagnostics": fit.diagnostics().to_dict(),
        "predictions": fit.predict(rows).values.tolist(),
        "loo": fit.loo().elpd_i.values.tolist(),
        "new group": fit.loo("group", "g").elpd_i.to_series().to_dict(),
        "plot": [lines.get_xlabel(), lines.lines[0].get_xydata().tolist()],
    }


def small_fit(model, covariance=None):
    return ch.fit(model, covariance, draws=100, chains=2, seed=1)


@pytest.mark.parametrize(
    ("build", "formula", "priors", "covariance"),
    [
        (ch.model, "`net time` ~ center(x) + kind + (center(x) | g)", PRIORS, None),
        (ch.model, "log(`net time`) ~ bs(x, df=4) + band + (1 | g/pupil)", {}, ch.Decov(2)),
        (ch.model, "`net time` ~ I(x - np.mean(x)) * flag + offset(n)", {}, None),
        (bmb.Model, "`net time` ~ x + S(kind) + (1 | g) + (1 | C(item))", {}, {"g": ch.Decov()}),
        (bmb.Model, "`net time` ~ x + kind + (1 | g:pupil)", {}, None),
    ],
)
def test_a_kept_fit_gives_the_same_answers(table, tmp_path, build, formula, priors, covariance):
    fit = small_fit(build(formula, table, priors=priors), covariance)
    fit.save(tmp_path / "fit.nc")
    joblib.dump(fit, tmp_path / "fit.joblib")
    expected, read = answers(fit), ch.read_fit(tmp_path / "fit.nc")
    for kept in read, joblib.load(tmp_path / "fit.joblib", mmap_mode="r"), copy.deepcopy(fit):
        assert answers(kept) == expected
        assert kept.idata.identical(fit.idata)
    assert list(read.design.table.index) == list(table.index)
    read.save(tmp_path / "again.nc")
    assert answers(ch.read_fit(tmp_path / "again.nc")) == expected


def test_prior_draws_and_the_users_own_functions_survive_pickle(running):
    model = bmb.Model("net ~ root(age) + (1 | runner)", running, extra_namespace={"root": np.sqrt})
    draws = ch.prior_predictive(model, draws=5)
    assert pickle.loads(pickle.dumps(draws)).predict(running).equals(draws.predict(running))


def test_a_new_process_reads_it_without_sampling(intercepts_fit, tmp_path):
    intercepts_fit.save(tmp_path / "fit.nc")
    script = (
        "import sys, nutpie, chapter17 as ch; nutpie.sample = None; fit = ch.read_fit(sys.argv[1]);"
        "print(fit.summary()['median'].sum(), float(fit.predict().sum()), fit.loo().elpd)"
    )
    shown = subprocess.check_output([sys.executable, "-c", script, tmp_path / "fit.nc"], text=True)
    fit = intercepts_fit
    expected = [fit.summary()["median"].sum(), float(fit.predict().sum()), fit.loo().elpd]
    assert list(map(float, shown.split())) == expected


def test_xarray_opens_both_a_saved_fit_and_idata(slopes_fit, tmp_path):
    slopes_fit.save(tmp_path / "fit.nc")
    slopes_fit.idata.to_netcdf(tmp_path / "idata.nc")
    for name in ("fit.nc", "idata.nc"):
        with xr.open_datatree(tmp_path / name) as tree:
            assert tree["posterior"].dataset.equals(slopes_fit.idata["posterior"].dataset)


def test_the_first_format_still_opens():
    fit = ch.read_fit(FORMAT_1)
    with xr.open_datatree(FORMAT_1) as tree:
        assert fit.idata["posterior"].dataset.equals(tree["posterior"].dataset)
    expected = json.loads(FORMAT_1.with_suffix(".json").read_text())
    assert fit.priors.prior.tolist() == expected["priors"]
    means = fit.expected(pd.DataFrame(expected["rows"])).mean(["chain", "draw"])
    np.testing.assert_allclose(means, expected["means"], rtol=1e-9)
    assert fit.loo().elpd_i[0] == pytest.approx(expected["first row's elpd"], rel=1e-6)


def rewritten(path, change):
    """A file as someone else could make it, with a checksum to match."""
    with xr.open_datatree(FORMAT_1) as tree:
        tree.load()
    description = json.loads(tree.attrs["chapter17_fit"]) | change
    tree.attrs["chapter17_fit"] = json.dumps(description)
    tree.attrs["chapter17_checksum"] = saving._checksum(tree)
    tree.to_netcdf(path)
    return path


@pytest.mark.parametrize(
    "term",
    [
        "np.savetxt('written', scenario)",
        "I(1 + np.load('written'))",
        "center(x=np.save('written', scenario))",
        "(1 | C(np.savetxt('written', scenario)))",
        "(np.savetxt('written', scenario) | subject)",
        "table.to_csv('written')",
        "np.log.at(scenario, 0)",
        "I(np)",
    ],
)
def test_a_files_formula_can_call_only_the_transformations(tmp_path, monkeypatch, term):
    monkeypatch.chdir(tmp_path)
    path = rewritten(tmp_path / "fit.nc", {"formula": f"pitch ~ attitude + {term}"})
    with pytest.raises(ValueError, match="none of the transformations"):
        ch.read_fit(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "change",
    [
        {"formula": "pitch ~ `open"},
        {"formula": "pitch ~ attitude + (attitude | scenario)"},
        {"formula": None},
        {"settings": {}},
        {"columns": ["a"] * 9},
        {"priors": {"sigma": {"name": "CustomDist", "args": {}}}},
    ],
    ids=str,
)
def test_a_description_that_does_not_fit_is_named(tmp_path, change):
    with pytest.raises(ValueError, match=r"Cannot read fit\.nc"):
        ch.read_fit(rewritten(tmp_path / "fit.nc", change))


def test_damage_is_named(tmp_path):
    whole, path = FORMAT_1.read_bytes(), tmp_path / "fit.nc"
    draw = whole.index(ch.read_fit(FORMAT_1).noise().values[0, :2].tobytes())
    flipped = whole[:draw] + bytes([whole[draw] ^ 1]) + whole[draw + 1 :]
    for content in whole[: len(whole) // 2], flipped, whole.replace(b"attitude +", b"attitude *"):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"Cannot read fit\.nc: .*damaged"):
            ch.read_fit(path)


def test_foreign_and_newer_files_are_named(pooled_fit, tmp_path, monkeypatch):
    path = tmp_path / "fit.nc"
    for write in (
        pooled_fit.idata.to_netcdf,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(pickle.dumps(pooled_fit)),
    ):
        write(path)
        with pytest.raises(ValueError, match=r"not written by fit\.save"):
            ch.read_fit(path)
    with monkeypatch.context() as later:
        later.setattr(saving, "VERSION", 2)
        pooled_fit.save(tmp_path / "later.nc")
    with pytest.raises(ValueError, match=r"format 2\. Upgrade"):
        ch.read_fit(tmp_path / "later.nc")


def test_saving_loses_nothing(pooled_fit, running, tmp_path, monkeypatch):
    (tmp_path / "mine.csv").write_text("a,b")
    with pytest.raises(FileExistsError, match="not a saved fit"):
        pooled_fit.save(tmp_path / "mine.csv")
    xr.Dataset({"rain": ("day", [1.0])}).to_netcdf(tmp_path / "weather.nc")
    with pytest.raises(FileExistsError, match="not a saved fit"):
        pooled_fit.save(tmp_path / "weather.nc")

    path = tmp_path / "fit.nc"
    pooled_fit.save(path)
    before = path.read_bytes()
    other = small_fit(bmb.Model("net ~ log(age)", running))
    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError("disk full")))
    with pytest.raises(OSError, match="disk full"):
        other.save(path)
    assert path.read_bytes() == before
    assert {file.name for file in tmp_path.iterdir()} == {"fit.nc", "mine.csv", "weather.nc"}


def test_a_formula_with_the_users_own_function_is_refused_when_saving(running, tmp_path):
    model = bmb.Model("net ~ root(age)", running, extra_namespace={"root": np.sqrt})
    with pytest.raises(ValueError, match=r"Cannot save.*'root'.*as a column"):
        small_fit(model).save(tmp_path / "fit.nc")
