"""The wheel declares its libraries, the lock is sound, and set-up finds a route."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh and bin/")


def test_every_library_that_the_package_imports_is_declared():
    imported = set()
    for path in (ROOT / "chapter17").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    declared = {
        canonicalize_name(Requirement(line).name) for line in PROJECT["project"]["dependencies"]
    }
    providers = packages_distributions()
    undeclared = [
        module
        for module in sorted(imported - sys.stdlib_module_names - {"chapter17"})
        if declared.isdisjoint(map(canonicalize_name, providers[module]))
    ]
    assert not undeclared, "Add these to pyproject.toml, then run `make lock`."


def test_the_lock_pins_every_dependency_and_holds_no_url():
    text = (ROOT / "requirements.txt").read_text()
    assert "://" not in text
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", text, re.MULTILINE))
    assert all(line.startswith("#") or line.split("==")[0] in pins for line in text.splitlines())
    for line in [*PROJECT["project"]["dependencies"], *PROJECT["dependency-groups"]["dev"]]:
        wanted = Requirement(line)
        pin = pins.get(canonicalize_name(wanted.name))
        assert pin and pin in wanted.specifier, f"{line} is not locked. Run `make lock`."


class TestSetUp:
    """The script runs on a machine whose only tools are stand-ins that record their calls."""

    @pytest.fixture
    def set_up(self, tmp_path):
        shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
        tools = tmp_path / "bin"
        tools.mkdir()
        for name in ["sh", "dirname", "cat", "seq", "rm", "mkdir", "cp"]:
            (tools / name).symlink_to(shutil.which(name))

        def set_up(**behaviours):
            for name, behaviour in behaviours.items():
                (tools / name).write_text(f'#!/bin/sh\necho "${{0##*/}} $*" >>calls\n{behaviour}')
                (tools / name).chmod(0o755)
            environment = {"PATH": str(tools), "HOME": str(tmp_path)}
            command = ["sh", tmp_path / "scripts/setup.sh"]
            return subprocess.run(command, env=environment, capture_output=True, text=True)

        return set_up

    CREATES = 'case "$*" in *.venv*) mkdir -p .venv/bin; cp "$0" .venv/bin/python;; esac'

    @pytest.mark.parametrize("tool", ["uv", "python3.13", "micromamba", "mamba", "conda"])
    def test_any_one_tool_beside_an_old_python(self, tmp_path, set_up, tool):
        assert set_up(python3="exit 1", **{tool: self.CREATES}).returncode == 0
        assert "-r requirements.txt -e ." in (tmp_path / "calls").read_text()

    def test_a_route_that_fails_halfway_gives_way_to_the_next(self, tmp_path, set_up):
        no_pip = 'case "$*" in *.venv) mkdir -p .venv/half; exit 1;; esac'
        assert set_up(python3=no_pip, conda=self.CREATES).returncode == 0
        assert not (tmp_path / ".venv/half").exists()

    def test_nothing_suitable(self, set_up):
        done = set_up(python3="exit 1")
        assert done.returncode == 1
        assert all(name in done.stderr for name in ["uv", "micromamba", "Python 3.12"])

    def test_an_unusable_environment_is_not_deleted(self, tmp_path, set_up):
        (tmp_path / ".venv/mine").mkdir(parents=True)
        assert "Delete it" in set_up(uv=self.CREATES).stderr
        assert (tmp_path / ".venv/mine").exists()
