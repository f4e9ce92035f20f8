"""An instructor's whole path, with the package installed away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from base64 import b64decode
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup
from uv import find_uv_bin

from chapter17.publishing import kernels
from tests.publishing.tiny_course import replace

ROOT = Path(__file__).parents[2]
OWN_FILES = {
    "course.css": ":root { --accent: teal; }",
    "numbers/clinic.toml": 'clinic.rows = { label = "Visits", data = "180" }',
    "answers/mine.toml": '[30.days]\nvalue = 9\ntolerance = 0.1\nhint = "Count from 0."',
    "12_clinic.py": """# %% [markdown]
# # Our clinic
# %%
import chapter17 as ch
from chapter17.course import check
assert "environment" in ch.__file__
check("clinic", rows=len(ch.read_table("../data/sleepstudy.csv")))
""",
    "solutions/13_homework_solutions.py": """# %% [markdown]
# # Homework with solutions
# %%
import pandas as pd
from chapter17.course.exercises import SelfCheck
sleep, self_check = pd.read_csv("../../data/sleepstudy.csv"), SelfCheck("mine")
# %% tags=["answer"]
days = sleep["Days"].max()
self_check(30, days=days)
""",
}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses bin/")


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in ["chapter17", "data", "notebooks"]:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ["pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes"]:
        shutil.copy(ROOT / name, folder)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in [["init"], ["add", "."], [*settings, "commit", "--no-gpg-sign", "-m", "Test"]]:
        run("git", *step, cwd=folder)
    return folder


def install(package, folder):
    """Return the command, in an environment that borrows the libraries but not the checkout."""
    prefix = folder / "environment"
    venv.create(prefix, symlinks=True)
    (packages,) = prefix.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache"]
    run(find_uv_bin(), "pip", "install", *offline, "--python", prefix, package, cwd=folder)
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def chapter17(*arguments, status=0):
        return run(prefix / "bin/chapter17", *arguments, status=status, cwd=folder, env=settings)

    return chapter17


def test_a_student_installs_from_git_and_gets_a_sound_copy_without_solutions(repository, tmp_path):
    chapter17 = install(f"git+{repository.as_uri()}", tmp_path)
    chapter17("copy", "course")
    shipped = {path.name for path in (ROOT / "notebooks").glob("[!._]*")} - {"solutions"}
    assert {path.name for path in (tmp_path / "course/notebooks").iterdir()} == shipped
    chapter17("audit", "course")


def test_an_instructor_makes_guards_and_hands_out_a_course_of_their_own(repository, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=repository)
    chapter17 = install(next(tmp_path.glob("*.whl")), tmp_path)
    chapter17("copy", "--solutions", "course")
    notebooks = tmp_path / "course/notebooks"
    for side in [*notebooks.rglob("*.py"), *notebooks.rglob("*.ipynb")]:
        side.unlink()  # ours run under nbval
    for name, text in OWN_FILES.items():
        (notebooks / name).write_text(text)
    replace(notebooks / "course.toml", 'instructor = ""', 'instructor = "Our <name>"')

    chapter17("refresh", "course")
    assert " passed" in chapter17("test", "course")
    chapter17("handouts", "course")
    pages = {
        path.stem: BeautifulSoup(path.read_bytes(), "html.parser")
        for path in (tmp_path / "course/handouts").glob("*.html")
    }
    assert sorted(pages) == ["12_clinic", "13_homework", "index"]
    for page in pages.values():
        assert "Our <name>" in page.text
        assert "Elvan Ceyhan" in page.text
        assert "--accent: teal" in str(page.head)
    assert "Visits" in pages["12_clinic"].text

    address = pages["13_homework"].select_one("a[download]")["href"]
    ZipFile(BytesIO(b64decode(address.split(",")[1]))).extractall(tmp_path / "downloads")
    (path,) = (tmp_path / "downloads").rglob("*.ipynb")
    homework = nbformat.read(path, as_version=4)
    assert homework.cells[-1].source == "days = ...\nself_check(30, days=days)"
    homework.cells[-1].source = "self_check(30, days=10)"
    assert "Count from 0." in str(kernels.execute(homework, path.parent).cells[-1].outputs)

    with (tmp_path / "course/data/sleepstudy.csv").open("a") as data:
        data.write("300.5,3,308\n")
    assert "clinic.rows" in chapter17("test", "course", "-k", "12_clinic", status=1)
