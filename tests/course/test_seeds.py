import pytest

from scripts import notebook_runs, seeds

SCRIPT = """
import warnings
from chapter17.course import check
SEED = 84735
plots.lines("a name that does not exist, so this line must not run")
if SEED == 3:
    warnings.warn("The chains disagree")
check("variability", sigma_0={1: 13.4, 2: 11.7, 3: 13.3}[SEED])
"""


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    (tmp_path / "01_toy.py").write_text(SCRIPT)
    (tmp_path / "numbers").symlink_to(notebook_runs.NUMBERS)
    monkeypatch.setattr(notebook_runs, "NOTEBOOKS", tmp_path)
    return lambda seed: (seeds.main(["--jobs", "1", "--seeds", seed]), capsys.readouterr().out)


@pytest.mark.parametrize(
    ("seed", "status", "report"),
    [
        ("1", 0, "variability.sigma_0 used 48% of its tolerance"),
        ("2", 1, "expected 13.3 ±0.21 (slides), got 11.70"),
        ("3", 1, "01_toy, seed 3: FAILED. UserWarning: The chains disagree"),
    ],
)
def test_each_seed_reaches_the_notebook_and_decides_the_status(run, seed, status, report):
    code, printed = run(seed)
    assert code == status
    assert report in printed


def test_a_notebook_whose_seed_cannot_be_changed_is_refused():
    with pytest.raises(ValueError, match="exactly one line"):
        seeds.with_seed("seed = 1", 2)


def test_the_run_takes_the_solutions_and_not_the_blank_exercises():
    names = {path.stem for path in seeds.checked_scripts()}
    assert {"01_hierarchical_models", "08_exercises_solutions", "lecture"} <= names
    assert "08_exercises" not in names
