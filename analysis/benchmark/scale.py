"""Times every command on tiny and large inputs, through the program, the library and Python."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from measures import Row, RowFactories
from processes import BenchmarkRunner, RunError, TimedRun
from scale_inputs import INPUTS

TINY_SECONDS = 0.05
RATES = ",".join(f"{rate:.4g}" for rate in np.geomspace(0.001, 1, 100))
# Its bound is true, so the search runs to its end.
HUNT_CLAIM = "lemma3"


@dataclass(frozen=True)
class Case:
    command: str
    options: tuple[str, ...] = ()
    figures: bool = False

    @property
    def name(self) -> str:
        arguments = [
            self.command,
            *("100 rates" if argument == RATES else argument for argument in self.options),
        ]
        return " ".join(arguments + ["--out"] * self.figures)

    def make_arguments(self, runner: BenchmarkRunner, input_name: str) -> list[object]:
        stem = INPUTS[input_name].write(runner.directory)
        out: list[object] = ["--out", f"{stem}-out"]
        if self.command == "report":
            saved = Path(f"{stem}-result.json")
            saved.write_text(
                runner.run_ftpl("check", f"{stem}.toml", *self.options, "--json").output
            )
            return ["report", saved, *out]
        files: dict[str, list[object]] = {
            "oracle": [f"{stem}.toml", "--sigma", f"{stem}-sigma.npy"],
            "hunt": [f"{stem}-hunt.toml", "--claim", HUNT_CLAIM],
            "game": [f"{stem}-game.toml", "--eta", "theory"],
        }
        input_arguments = files.get(self.command, [f"{stem}.toml"])
        return [self.command, *input_arguments, *self.options, *out * self.figures]


def _without_run_section(run: TimedRun) -> object:
    return {key: value for key, value in run.result_json.items() if key != "run"}


def _time_interfaces(
    runner: BenchmarkRunner, case: Case, input_name: str, all_interfaces: bool = True
) -> tuple[TimedRun, list[str]]:
    """Returns the program's run, and each other interface's relative time and peak memory."""
    arguments = case.make_arguments(runner, input_name)
    ftpl_run = runner.run_ftpl(*arguments, "--json")
    interfaces: dict[str, list[object]] = {
        "C++": [runner.program.with_name("on_library")],
        "Python": [sys.executable, Path(__file__).with_name("on_module.py")],
    }
    ratios = []
    for name, interface in interfaces.items() if all_interfaces else []:
        peer_run = runner.run_with_timeout(*interface, *arguments)
        if _without_run_section(peer_run) != _without_run_section(ftpl_run):
            raise RunError(f"the result through {name} is not the program's")
        ratios.append(f"{peer_run.seconds / ftpl_run.seconds:.2f} ({peer_run.peak_mib:.0f} MiB)")
    return ftpl_run, ratios


def _measure_case(case: Case, input_name: str, runner: BenchmarkRunner) -> Row:
    run, (library, module) = _time_interfaces(runner, case, input_name)
    cells = {"Program, s": run, "MiB": round(run.peak_mib), "C++": library, "Python": module}
    return Row(cells, run.seconds / TINY_SECONDS if input_name == "tiny" else None)


def _measure_scaling(case: Case, small_name: str, large_name: str, runner: BenchmarkRunner) -> Row:
    # The other interfaces take the larger input with one command, and the smaller with the rest.
    on_large = case.command == "stability"
    small, ratios = _time_interfaces(runner, case, small_name, not on_large)
    large, large_ratios = _time_interfaces(runner, case, large_name, on_large)
    cells: dict[str, object] = {}
    for name, run in {small_name: small, large_name: large}.items():
        cells |= {f"{name}, s": run, f"{name}, MiB": round(run.peak_mib)}
    cells |= dict(zip(["C++", "Python"], ratios + large_ratios, strict=True))
    return Row(cells, large.seconds / small.seconds)


def _make_default_cases(*commands: str) -> list[Case]:
    return [Case(command) for command in commands]


def _make_case_rows(input_name: str, cases: list[Case]) -> RowFactories:
    return {case.name: partial(_measure_case, case, input_name) for case in cases}


def _make_scaling_table(small: str, large: str, cases: list[Case]) -> tuple[str, RowFactories]:
    rows: RowFactories = {
        case.name: partial(_measure_scaling, case, small, large) for case in cases
    }
    return f"From {small} to {large} (target: a ratio of at most 13)", rows


COMMON = _make_default_cases("stability", "check", "oracle", "ties", "regret", "game")
FIGURES = [Case("check", figures=True), Case("regret", figures=True), Case("game", figures=True)]
LAST_ROUND = [Case(command, ("--round", "100")) for command in ["stability", "check", "ties"]]
SHORT_HUNT = Case("hunt", ("--budget", "0.1"))
SWEEPS = [
    Case(command, options)
    for options in [("--round", "all"), ("--round", "400", "--eta", RATES)]
    for command in ["stability", "check", "report"]
]
TABLES = {
    "tiny": (
        f"A tiny problem (the ratio is to {TINY_SECONDS} s)",
        _make_case_rows("tiny", [*COMMON, *_make_default_cases("hunt", "report"), *FIGURES]),
    ),
    "points": _make_scaling_table("1e6-points", "1e7-points", COMMON),
    "rounds": _make_scaling_table("1e4-rounds", "1e5-rounds", COMMON),
    "table": _make_scaling_table("100MB", "1GB", COMMON),
    "dimensions": (
        "256 dimensions",
        _make_case_rows(
            "256d", [*LAST_ROUND, *_make_default_cases("oracle", "regret", "game"), SHORT_HUNT]
        ),
    ),
    "sweeps": (
        "Sweeps and figures, on 2500 points and 400 rounds",
        _make_case_rows("medium", [*SWEEPS, Case("regret", ("--eta", RATES)), *FIGURES]),
    ),
}
COMMANDS = ["stability", "check", "oracle", "ties", "hunt", "regret", "game", "report"]


def select_tables(names: list[str]) -> list[tuple[str, RowFactories]]:
    """`names` picks tables, commands or both. If it names none of a kind, all are run."""
    commands = [name for name in names if name in COMMANDS] or COMMANDS
    tables = [TABLES[name] for name in names if name in TABLES] or list(TABLES.values())
    selected = [
        (title, {name: make for name, make in rows.items() if name.split()[0] in commands})
        for title, rows in tables
    ]
    return [(title, rows) for title, rows in selected if rows]
