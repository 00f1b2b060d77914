import json
import subprocess
import sysconfig
from pathlib import Path

import pytest

import ftpl


@pytest.fixture
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def two_points():
    """W = {0, 1} and l_1(w) = w, so that the stability is 1 - exp(-eta)."""
    return ftpl.Problem(points=[0, 1], losses=[[0, 1]], eta=0.5)


@pytest.fixture
def program():
    """The JSON of the `ftpl` command that was installed beside the module."""

    def run(*words):
        command = [Path(sysconfig.get_path("scripts"), "ftpl"), *map(str, words), "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)

    return run
