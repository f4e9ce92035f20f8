"""A handout's download has what its notebook needs, and nothing that should stay private."""

import shutil
from io import BytesIO
from zipfile import ZipFile

import nbformat
import pytest

from chapter17.publishing import downloads, percent
from chapter17.reading.datasets import bundled

PRIVATE = ["notebooks/grades.csv", "notebooks/solutions/a.csv", "notebooks/.env", "outside.csv"]
OTHERS = [
    "tools.py",
    "more.py",
    "unused.py",
    "a b.png",
    "numbers/a.toml",
    "answers/chapter.toml",
    "answers/mine.toml",
    "answers/exam.toml",
]


@pytest.fixture
def pack(tmp_path):
    for name in [*PRIVATE, "data/mine.csv", *(f"notebooks/{name}" for name in OTHERS)]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("import more" if "tools" in name else name)
    shutil.copy(bundled("data") / "voices.csv", tmp_path / "data")

    def pack(script):
        download = downloads.pack(tmp_path / "notebooks/01_a.ipynb", percent.read(script))
        with ZipFile(BytesIO(download.content)) as archive:
            files = {name.removeprefix("01_a/"): archive.read(name) for name in archive.namelist()}
        notebook = nbformat.reads(files.pop("notebooks/01_a.ipynb").decode(), 4)
        nbformat.validate(notebook)
        return download, notebook, set(files) - {"notebooks/numbers/a.toml"}

    return pack


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("# %%\nfrom tools import x", {"notebooks/tools.py", "notebooks/more.py"}),
        ("# %%\nx = 1  # from the unused one\nimport os  # not unused", set()),
        ("# %%\nSelfCheck('mine')", {"notebooks/answers/mine.toml"}),
        ("# %%\nSelfCheck()\nscores['exam']", {"notebooks/answers/chapter.toml"}),
        (
            "# %%\nSelfCheck(\n    'mine',  # it's new\n    'chapter',\n)",
            {"notebooks/answers/mine.toml", "notebooks/answers/chapter.toml"},
        ),
        ("# %% [markdown]\n# ![](a%20b.png)", {"notebooks/a b.png"}),
        ('# %% [markdown]\n# Try "../data/voices.csv", not "grades.csv".', {"data/voices.csv"}),
        ("# %%\nread('solutions/a.csv', '.env', '../outside.csv')", set()),
    ],
)
def test_what_travels_inside_the_page(pack, script, files):
    download, _, packed = pack(script)
    assert packed == files
    assert download.address.startswith("data:application/zip")


def test_a_persons_data_stay_out_of_the_page(pack):
    download, _, packed = pack("# %%\nread('../data/mine.csv')")
    assert packed == {"data/mine.csv"}
    assert (download.address, download.own_data) == ("01_a.zip", ["mine.csv"])


def test_solutions_and_hidden_prose_stay_behind(pack):
    _, notebook, _ = pack("""# %% tags=["remove-cell"]
set_up()
# %% [markdown] tags=["remove-cell"]
# A note to myself
# %% tags=["solution"]
secret()
# %%
go()""")
    assert [cell.source for cell in notebook.cells] == ["set_up()", "go()"]
