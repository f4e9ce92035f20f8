"""Imports go one way, and importing the package leaves the user's session as it was."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILTERS = """
import sys, warnings

def refuse_ours(add):
    def checked(*args, **options):
        assert not sys._getframe(1).f_globals["__name__"].startswith("chapter17"), args
        add(*args, **options)
    return checked

warnings.filterwarnings = refuse_ours(warnings.filterwarnings)
warnings.simplefilter = refuse_ours(warnings.simplefilter)
import chapter17, chapter17.course.study, chapter17.course.exercises, chapter17.explorers
"""


def test_each_folder_imports_only_from_those_below_it():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert "2 kept, 0 broken" in result.stdout, result.stdout + result.stderr


def test_importing_adds_no_warning_filter():
    subprocess.run([sys.executable, "-c", FILTERS], cwd=ROOT, check=True)
