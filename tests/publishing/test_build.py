"""`chapter17 handouts` redoes only what changed, and survives failures and Ctrl-C."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from chapter17.publishing import build, handouts, inputs, kernels, percent, stored
from chapter17.publishing.cli import main
from tests.publishing.tiny_course import backups, contents, replace, write


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = tmp_path_factory.mktemp("built")
    write(course, "01_a", "print(6 * 7000)")
    write(course, "02_b", "print(open('../elsewhere.txt').read())")
    write(course, "solutions/03_c", "print('the answer')")
    (course / "elsewhere.txt").write_text("apples")
    stored.sync(course)
    build.build(course)
    return course


@pytest.fixture
def course(built, tmp_path):
    return shutil.copytree(built, tmp_path / "a course")


@pytest.fixture
def ran(monkeypatch):
    """The code of the notebooks that a build runs; no kernel is started."""
    sources = []

    def execute(notebook, *_):
        sources.append(notebook.cells[1].source)
        return notebook

    monkeypatch.setattr(kernels, "execute", execute)
    return sources


def page(course, name):
    return (course / "handouts" / f"{name}.html").read_text(encoding="utf-8")


def names(folder):
    return sorted(path.stem for path in folder.glob("*.html"))


def test_a_page_a_notebook_and_no_solutions(course):
    assert names(course / "handouts") == ["01_a", "02_b", "index"]
    assert "42000" in page(course, "01_a")


def test_solutions_go_to_another_folder(course, ran):
    assert main(["handouts", str(course), "--solutions"]) == 0
    assert "03_c" in names(course / "solution-handouts")
    assert "03_c" not in names(course / "handouts")


def test_nothing_changed_and_nothing_is_done(course, ran, capsys):
    before = contents(course)
    build.build(course)
    assert ran == []
    assert "Wrote" not in capsys.readouterr().out
    assert contents(course) == before


def test_edited_prose_is_rendered_with_the_last_outputs(course, ran, capsys):
    replace(course / "notebooks/01_a.py", "About this one", "New words")
    build.build(course)
    assert ran == []
    assert "02_b" not in capsys.readouterr().out
    assert "New words" in page(course, "01_a")
    assert "42000" in page(course, "01_a")


@pytest.mark.parametrize("side", ["01_a.py", "01_a.ipynb"])
def test_edited_code_on_either_side_is_run_and_left_as_it_is(course, ran, side):
    replace(course / "notebooks" / side, "6 *", "8 *")
    before = contents(course / "notebooks")
    build.build(course)
    assert ran == ["print(8 * 7000)"]
    assert contents(course / "notebooks") == before


@pytest.mark.parametrize(
    ("file", "runs"),
    [
        ("notebooks/mine.csv", 2),
        ("notebooks/tools.py", 2),
        ("data/mine.csv", 2),
        ("elsewhere.txt", 1),
        ("notebooks/.ipynb_checkpoints/01_a.ipynb", 0),
    ],
)
def test_a_students_files_count_as_changes(course, ran, file, runs):
    (course / file).parent.mkdir(exist_ok=True)
    (course / file).write_text("pears")
    build.build(course)
    assert len(ran) == runs


def test_a_changed_helper_counts(course, ran, tmp_path, monkeypatch):
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(inputs.PACKAGE, tmp_path / "package", ignore=ignored)
    monkeypatch.setattr(inputs, "PACKAGE", package)
    build.build(course)
    assert ran == []
    replace(package / "__init__.py", "import", "import ")
    build.build(course)
    assert len(ran) == 2


@pytest.mark.parametrize("through", ["helper", "tools"])
def test_an_imported_script_with_cell_markers_counts(tmp_path, through):
    helper = write(tmp_path, "helper", "fruit = 'apples'")
    helper.with_name("tools.py").write_text("from helper import fruit\n" * (through == "tools"))
    write(tmp_path, "01_a", f"from {through} import fruit\nprint(fruit)")
    build.build(tmp_path)
    replace(helper, "apples", "ripe pears")
    build.build(tmp_path)
    assert "ripe pears" in page(tmp_path, "01_a")


@pytest.mark.parametrize("link", ['![a](../a%20sketch.svg "title")', '<img src="../a sketch.svg">'])
def test_a_changed_picture_in_the_prose_counts(course, ran, link):
    replace(course / "notebooks/01_a.py", "About this one.", f"Words.\n#\n# {link}")
    pages = set()
    for drawing in ["<svg/>", "<svg></svg>"]:
        (course / "a sketch.svg").write_text(drawing)
        build.build(course)
        pages.add(page(course, "01_a"))
    assert len(pages) == 2


def test_a_deleted_page_comes_back_and_only_force_runs_again(course, ran):
    (course / "handouts/01_a.html").unlink()
    build.build(course)
    assert "42000" in page(course, "01_a")
    assert ran == []
    build.build(course, force=True)
    assert len(ran) == 2


@pytest.mark.parametrize("name", ["index.html", "01_a.html", "01_a.pdf"])
def test_a_persons_file_in_the_way_is_backed_up(course, monkeypatch, capsys, name):
    monkeypatch.setattr(handouts, "print_to_pdf", lambda *_: b"printed")
    (course / "handouts" / name).write_text("my own")
    for _ in range(2):
        build.build(course, pdf=True)
    assert backups(course) == ["my own"]
    assert f"Kept the earlier {name} as {course}" in capsys.readouterr().out


def test_only_the_builds_own_files_leave_with_a_notebook(course, monkeypatch):
    monkeypatch.setattr(handouts, "print_to_pdf", lambda *_: b"printed")
    build.build(course, pdf=True)
    (course / "handouts/02_b.pdf").write_text("with my notes")
    for side in (course / "notebooks").glob("0[12]_*"):
        side.unlink()
    write(course, "03_new")
    build.build(course)
    left = sorted(path.name for path in (course / "handouts").glob("0*"))
    assert left == ["02_b.pdf", "03_new.html"]


def test_what_a_page_lacks_is_named_at_every_build(course, capsys):
    replace(course / "notebooks/01_a.py", "About this one", r"New words, $\nosuch$")
    for _ in range(2):
        assert main(["handouts", str(course)]) == 0
        assert "01_a.ipynb, cell 1. Left out: a formula" in capsys.readouterr().err
    assert "New words" in page(course, "01_a")


def test_an_archive_with_a_persons_data_goes_when_the_notebook_stops_reading_them(course, ran):
    (course / "notebooks/mine.csv").write_text("private")
    for before, after, archives in [("7000", "'mine.csv'", 1), ("'mine.csv'", "7000", 0)]:
        replace(course / "notebooks/01_a.py", before, after)
        build.build(course)
        assert len(list(course.glob("handouts/*.zip"))) == archives


def test_a_changed_file_in_the_download_renews_the_page(course, ran):
    (course / "data").mkdir()
    pages = set()
    for credit in ["Ours", "Theirs"]:
        (course / "data/README.md").write_text(credit)
        build.build(course)
        pages.add(page(course, "01_a"))
    assert len(pages) == 2


def test_the_notebook_with_the_most_code_starts_first(course, ran, monkeypatch):
    monkeypatch.setattr(kernels, "cpu_count", lambda: 1)
    build.build(course, force=True)
    assert ran == ["print(open('../elsewhere.txt').read())", "print(6 * 7000)"]


def test_a_pdf_is_printed_again_without_code(course, monkeypatch):
    monkeypatch.setattr(handouts, "print_to_pdf", lambda html, code: str(code).encode())
    for options, printed in [([], "True"), (["--no-code"], "False")]:
        assert main(["handouts", str(course), "--pdf", *options]) == 0
        assert (course / "handouts/01_a.pdf").read_text() == printed


def test_a_removed_notebook_takes_its_page_and_its_links_along(course, ran):
    (course / "handouts/mine.html").write_text("not from a notebook")
    for side in (course / "notebooks").glob("02_b.*"):
        side.unlink()
    assert "02_b.html" in page(course, "01_a")
    build.build(course)
    assert names(course / "handouts") == ["01_a", "index", "mine"]
    assert "02_b.html" not in page(course, "01_a")
    assert ran == []


@pytest.mark.parametrize(
    ("code", "message"),
    [("1 / 0", "cell 2 failed"), ("import os; os._exit(1)", "the kernel died in cell 2")],
)
def test_a_failing_cell_is_named_and_the_last_good_page_stays(course, capsys, code, message):
    good = page(course, "01_a")
    replace(course / "notebooks/01_a.py", "print(6 * 7000)", code)
    (course / "elsewhere.txt").write_text("pears")
    assert main(["handouts", str(course)]) == 1
    error = capsys.readouterr().err
    assert f"01_a.ipynb: {message}" in error
    assert "\x1b" not in error
    assert page(course, "01_a") == good
    assert "pears" in page(course, "02_b")


def test_the_index_is_written_though_a_new_notebook_fails(course):
    write(course, "03_new", "1 / 0")
    assert main(["handouts", str(course)]) == 1
    assert "could not be built" in page(course, "index")
    assert "03_new.html" not in page(course, "index")
    assert "02_b.html" in page(course, "index")


def test_a_deck_that_cannot_be_rendered_stops_no_other_page(course, ran, capsys):
    cells = [f'# %% slideshow={{"slide_type": "{kind}"}}\n1' for kind in ("slide", "slid")]
    (course / "notebooks/00_deck.py").write_text("\n\n".join(cells))
    replace(course / "notebooks/02_b.py", "About this one", "New words")
    assert main(["handouts", str(course)]) == 1
    assert "'slid' is no slide type" in capsys.readouterr().err
    assert "New words" in page(course, "02_b")
    assert "New words" in page(course, "index")


def test_the_settings_and_the_style_sheet_reach_every_page_and_run_nothing(course, ran):
    settings = 'title = "A <b> c"\ncode = "X1"\nterm = "Été"\n[parts]\nLater = "02"\nNone = "70"'
    (course / "notebooks/course.toml").write_text(settings, encoding="utf-8-sig")
    (course / "notebooks/course.css").write_text(":root > * { --accent: teal; } /* </style> */")
    build.build(course)
    assert ran == []
    for name in names(course / "handouts"):
        for text in [
            "A &lt;b&gt; c",
            "X1 · Été",
            "> * { --accent: teal; } /* <\\/",
            "Elvan Ceyhan",
        ]:
            assert text in page(course, name)
    assert re.findall(r"<h2>(\w+)|(0\d)_", page(course, "index").split("<main>")[1]) == [
        ("", "01"),
        ("Later", ""),
        ("", "02"),
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('teacher = "A"', "'teacher' is no key. Use title, code, instructor"),
        ("term = 2027", "'term' as text in quotes"),
        ('parts = "01"', "write each part as"),
        ("title = A", "course.toml cannot be read"),
    ],
)
def test_a_wrong_setting_is_named(course, ran, capsys, settings, message):
    (course / "notebooks/course.toml").write_text(settings)
    assert main(["handouts", str(course)]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_kills_the_kernel_and_the_last_good_page_stays(course):
    before = page(course, "01_a")
    hang = "import os, time; os.mkdir(f'../kernel-{os.getpid()}'); time.sleep(600)"
    replace(course / "notebooks/01_a.py", "print(6 * 7000)", hang)
    # A shell starts background jobs, such as some test runs, with Ctrl-C ignored.
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "from chapter17.publishing.cli import main; sys.exit(main())"
    )
    with subprocess.Popen([sys.executable, "-c", script, "handouts", course]) as process:
        while not (marks := list(course.glob("kernel-*"))):
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not psutil.pid_exists(int(marks[0].name.removeprefix("kernel-")))
    assert page(course, "01_a") == before


def test_notebooks_run_side_by_side(tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "cpu_count", lambda: 2)
    meet = """import os, time
os.mkdir("{}")
assert any(os.path.exists("{}") or time.sleep(0.1) for _ in range(1200))"""
    write(tmp_path, "01_a", meet.format("a", "b"))
    write(tmp_path, "02_b", meet.format("b", "a"))
    assert main(["handouts", str(tmp_path)]) == 0


def test_the_kernel_is_this_interpreter_whatever_the_user_installed(tmp_path, monkeypatch):
    spec = tmp_path / "kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "Other", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    notebook = percent.read("# %%\nimport sys; print(sys.prefix, end='')")
    notebook.metadata["kernelspec"] = {"name": "other", "display_name": "Other"}
    assert Path(kernels.execute(notebook, tmp_path).cells[0].outputs[0].text) == Path(sys.prefix)


def test_folders_that_cannot_be_built(tmp_path, capsys):
    assert main(["handouts", str(tmp_path)]) == 1
    assert "chapter17 copy" in capsys.readouterr().err
    write(tmp_path, "index", "1")
    assert main(["handouts", str(tmp_path)]) == 1
    assert "another page is called index.html" in capsys.readouterr().err
    assert main(["handouts", str(tmp_path), "--solutions"]) == 1
    assert "chapter17 copy --solutions" in capsys.readouterr().err
