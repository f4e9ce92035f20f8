"""An instructor's own exercises, written as docs/exercises.md shows."""

import re
import shutil
from pathlib import Path

import pytest

from chapter17.course.exercises import SelfCheck
from chapter17.publishing.cli import main
from chapter17.reading.datasets import bundled

MANUAL = (Path(__file__).parents[2] / "docs" / "exercises.md").read_text(encoding="utf-8")
[OWN_KEY] = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
[OWN_SOLUTIONS] = re.findall(r"```python\n(# %%.*?)```", MANUAL, re.DOTALL)
ENTRY = "[1.slope]\nvalue = 1.3\ntolerance = 0.1\n"


@pytest.fixture
def own_key(tmp_path, monkeypatch):
    answers = shutil.copytree(bundled("notebooks") / "answers", tmp_path / "notebooks" / "answers")
    monkeypatch.chdir(answers.parent)
    return answers / "mine.toml"


def test_the_manuals_notebook_reaches_the_students_blank_and_working(tmp_path, own_key):
    own_key.write_text(OWN_KEY)
    shutil.copytree(bundled("data"), tmp_path / "data")
    solutions = tmp_path / "notebooks/solutions/12_homework_solutions.py"
    solutions.parent.mkdir()
    solutions.write_text(OWN_SOLUTIONS)
    for command in ["refresh", "audit"]:
        assert main([command, str(tmp_path)]) == 0
    assert "✓ right" in solutions.with_suffix(".ipynb").read_text(encoding="utf-8")
    student = (tmp_path / "notebooks/12_homework.ipynb").read_text(encoding="utf-8")
    assert "Exercise 30 is not answered yet" in student
    assert "polyfit" not in student


def test_own_exercises_join_ours_or_stand_alone(own_key):
    own_key.write_text(OWN_KEY)
    both = SelfCheck("chapter", "mine")
    assert "the other way round" in both(30, slope=0.0274).data
    assert "Fit one line" in both(30, slope=50).data
    assert "✓ right" in both(30, slope=10.5).data
    assert "1 of 17 exercises" in both.progress().data
    assert "0 of 1 exercises" in SelfCheck("mine").progress().data
    with pytest.raises(ValueError, match="add its name to SelfCheck"):
        SelfCheck()(30, slope=10.5)


def test_an_edit_to_the_key_counts_at_once_and_its_words_stay_text(own_key):
    own_key.write_text(ENTRY)
    check = SelfCheck("mine")
    assert all("✓ right" in check(1, slope=end).data for end in (1.2, 1.4))
    own_key.write_text('[1.slope]\nvalue = 7\ntolerance = 0\nhint = "Is a<b?"')
    assert "Is a&lt;b?" in check(1, slope=1.3).data
    assert "✓ right" in check(1, slope=7).data


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY.replace("tolerance", "tolerence"), "mine.toml, [1.slope]: 'tolerence' is no field"),
        ("[1.slope]\nvalue = 1.3", "[1.slope]: the tolerance is missing"),
        (ENTRY.replace("1.3", '"1.3"'), "the value as a finite number"),
        (ENTRY.replace("0.1", "inf"), "the tolerance as a finite number"),
        (ENTRY.replace("0.1", "-0.1"), "cannot be negative"),
        (ENTRY + "mistakes = [{ value = 2 }]", "[1.slope], mistake 1: the hint is missing"),
        (ENTRY + 'mistakes = [{ value = 2, hint = "" }]', "the hint as some text"),
        (ENTRY + 'mistakes = [{ value = 1.35, hint = "No." }]', "mistake 1 is within the tol"),
        (ENTRY + "mistakes.pooled = 2", "write mistakes = [{ value"),
        (ENTRY.replace(".slope", ""), "at '1': head each answer"),
        (ENTRY + ENTRY, "mine.toml cannot be read"),
        (ENTRY, "chapter.toml: mine.toml has an exercise 1 already"),
    ],
)
def test_a_fault_in_a_key_is_named(own_key, text, message):
    own_key.write_text(text)
    with pytest.raises(ValueError, match=re.escape(message)):
        SelfCheck("mine", "chapter")


def test_a_misspelt_file_is_named(own_key):
    with pytest.raises(ValueError, match=r"'mien' is no key .* Choose from \['chapter'"):
        SelfCheck("mien")
