"""The installed wheel: its command, its isolation from other modules, and its licence notices."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import ftpl

BUNDLED_DIRECTORY = Path(ftpl.__file__).parents[1] / "ftpl.libs"
COMMAND = Path(sysconfig.get_path("scripts"), "ftpl")

pytestmark = pytest.mark.skipif(
    not BUNDLED_DIRECTORY.is_dir(), reason="ftpl was not installed from a repaired wheel"
)


def run_command(*arguments, **environment):
    return subprocess.run(
        [COMMAND, *arguments], capture_output=True, check=False, env=os.environ | environment
    )


def test_command_returns_the_status_of_the_program(root):
    problem = root / "tests/cases/two-points.toml"
    assert run_command("check", problem).returncode == 0
    assert run_command("check", problem, "--claim", "stability <= 0").returncode == 1
    missing = run_command("check", b"missing \xff.toml")
    assert missing.returncode == 2
    assert b"missing " in missing.stderr


def test_command_does_not_import_numpy():
    imports = run_command("--version", PYTHONPROFILEIMPORTTIME="1").stderr
    assert b"ftpl_program" in imports
    assert b"numpy" not in imports


def test_command_without_its_libraries_does_not_report_a_violation(tmp_path):
    shutil.copytree(Path(ftpl.__file__).parent, tmp_path / "ftpl")
    failed = run_command("--version", PYTHONPATH=str(tmp_path))
    assert failed.returncode == 3
    assert b"cannot load the program" in failed.stderr


def test_module_exports_only_its_entry_points():
    core = sys.modules["ftpl._core"].__file__
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", core], text=True)
    assert set(symbols.split()) == {"PyInit__core", "ftpl_main"}


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="notices come from Debian's packages")
def test_bundled_code_has_licence_notices():
    notices = {
        path.name: path.read_text()
        for path in importlib.metadata.files("ftpl")
        if "licenses" in path.parts
    }
    for library in BUNDLED_DIRECTORY.iterdir():
        name = re.match(r"lib[a-z]+", library.name).group()
        assert ("gcc-runtime.txt" if name == "libgomp" else f"{name}-dev.txt") in notices
    assert "GCC RUNTIME LIBRARY EXCEPTION" in notices["gcc-runtime.txt"]
    assert "Lesser General Public License" in notices["LGPL-3"]
    assert "Permission is hereby granted" in notices["robin-map.txt"]
    assert "Redistribution and use" in notices["nanobind.txt"]
    assert any("Boost Software License" in text for text in notices.values())
