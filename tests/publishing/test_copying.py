"""`chapter17 copy` gives the course, and overwrites nothing."""

import errno
import os

import pytest

from chapter17.publishing.cli import main
from tests.publishing.tiny_course import contents


def test_solutions_come_only_when_asked_for(tmp_path):
    course = tmp_path / "new" / "course"
    assert main(["copy", str(course)]) == 0
    for name in ["notebooks/01_hierarchical_models.py", "data/README.md", "LICENSE"]:
        assert (course / name).is_file()
    assert not list(course.rglob("*solutions*"))
    assert main(["copy", str(course), "--solutions"]) == 0
    assert (course / "notebooks/solutions/08_exercises_solutions.py").is_file()


def test_a_second_copy_restores_what_is_gone_and_keeps_all_work(tmp_path):
    main(["copy", str(tmp_path)])
    (tmp_path / "notebooks/01_hierarchical_models.ipynb").write_text("my work")
    (tmp_path / "notebooks/01_hierarchical_models.py").unlink()
    (tmp_path / "data/running.csv").write_text("my data")
    expected = contents(tmp_path)
    for side in (tmp_path / "notebooks").glob("02_*"):
        side.unlink()
    assert main(["copy", str(tmp_path)]) == 0
    assert contents(tmp_path) == expected


def test_a_file_in_place_of_the_folder(tmp_path, capsys):
    (tmp_path / "taken").write_text("my work")
    assert main(["copy", str(tmp_path / "taken")]) == 1
    assert "taken" in capsys.readouterr().err
    assert (tmp_path / "taken").read_text() == "my work"


@pytest.mark.parametrize("writes", [0, 1, 2, 3])
def test_a_copy_that_a_full_disk_stopped_is_completed_by_the_next(tmp_path, monkeypatch, writes):
    flushed = []

    def fsync(descriptor):
        if len(flushed) == writes:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")
        flushed.append(descriptor)

    with monkeypatch.context() as full_disk:
        full_disk.setattr(os, "fsync", fsync)
        assert main(["copy", str(tmp_path / "stopped")]) == 1
    for name in ["stopped", "whole"]:
        assert main(["copy", str(tmp_path / name)]) == 0
    stopped, whole = (sorted(contents(tmp_path / name).values()) for name in ["stopped", "whole"])
    assert stopped == whole
