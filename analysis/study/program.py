"""Runs ftpl, and saves each result with the command that gave it."""

import hashlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CONFIDENCE = 0.9999

Json = dict[str, Any]


class StudyError(Exception):
    """The study cannot be completed."""


@dataclass
class CommandRun:
    arguments: list[str]
    result: Json
    result_path: Path

    @property
    def command(self) -> str:
        return shlex.join(["ftpl", *self.arguments])

    @property
    def problem(self) -> str:
        return Path(self.arguments[1]).stem

    @property
    def dimension(self) -> int:
        return int(self.result["problem"]["d"])


def make_result_name(arguments: list[str]) -> str:
    """Returns a file name that depends on `arguments` and on the problem file that they name."""
    digest = hashlib.sha256(shlex.join(arguments).encode())
    if arguments[1].endswith(".toml"):
        digest.update((ROOT / arguments[1]).read_bytes())
        subject = Path(arguments[1]).stem
    else:
        subject = re.sub(r"\W+", "-", arguments[2])
    return f"{arguments[0]}-{subject}-{digest.hexdigest()[:8]}.json"


@dataclass
class StudyRunner:
    program: Path
    results_directory: Path
    reuse_results: bool = False
    runs: list[CommandRun] = field(default_factory=list)

    def capture_output(self, *arguments: str) -> bytes:
        process = subprocess.run(
            [str(self.program), *arguments], cwd=ROOT, stdout=subprocess.PIPE, check=False
        )
        # Status 1 with a result is a violated claim, which is a finding.
        if process.returncode not in (0, 1) or (process.returncode and not process.stdout):
            raise StudyError(f"ftpl {shlex.join(arguments)} ended with status {process.returncode}")
        return process.stdout

    def load_catalogue(self) -> list[Json]:
        catalogue: list[Json] = json.loads(self.capture_output("claims", "--json"))["catalogue"]
        return catalogue

    def run_command(self, line: str) -> CommandRun:
        arguments = [*shlex.split(line), "--confidence", str(CONFIDENCE)]
        path = self.results_directory / make_result_name(arguments)
        if not (self.reuse_results and path.exists()):
            print("study: ftpl", line, file=sys.stderr)
            path.write_bytes(self.capture_output(*arguments, "--json"))
        self.runs.append(CommandRun(arguments, json.loads(path.read_bytes()), path))
        return self.runs[-1]

    def draw_figure(self, run: CommandRun, figure_name: str) -> bytes:
        """Returns the SVG that `ftpl report` draws as `figure_name` from the result of `run`."""
        with tempfile.TemporaryDirectory() as directory:
            self.capture_output("report", str(run.result_path), "--out", directory)
            return Path(directory, f"{figure_name}.svg").read_bytes()
