"""Times `--method auto` against each named estimator, on the crossed workloads."""

import dataclasses
from functools import partial

from crossed import Combination, list_combinations, project_seconds, write_problem
from measures import Row, RowFactories
from processes import BenchmarkRunner, RunError

METHODS = [
    "multilevel",
    "contenders",
    "ideal",
    "plain",
    "exact",
    "lines",
    "cells",
    "windows",
    "multilevel",
    "thresholds",
    "breakpoints",
    "crossings",
    "contenders",
    "ideal",
    "boundaries",
]


def _measure_selection(
    combination: Combination, seed: int, index: int, runner: BenchmarkRunner
) -> Row:
    arguments = write_problem(combination, seed, index, runner.directory).arguments
    auto_run = runner.run_ftpl(*arguments, "--json")
    auto_entry = auto_run.result_json["stability"][0]
    auto_seconds = project_seconds(auto_entry, auto_run.seconds)
    # A method that needs much longer than `auto` cannot be the best.
    short_runner = dataclasses.replace(runner, timeout_seconds=1.5 * auto_run.seconds, full=False)
    seconds = {auto_entry["method"]: auto_seconds}
    for method in METHODS:
        try:
            run = short_runner.run_ftpl(*arguments, "--json", "--method", method)
        except RunError:  # Refused, or timed out.
            continue
        seconds[method] = project_seconds(run.result_json["stability"][0], run.seconds)
    best_method = min(seconds, key=seconds.__getitem__)
    cells = {
        "Selected": auto_entry["method"],
        "auto, s": f"{auto_seconds:.3f}",
        "Best": best_method,
        "Best, s": f"{seconds[best_method]:.3f}",
    }
    return Row(cells, seconds[best_method] / auto_seconds)


def make_table(count: int, seed: int) -> tuple[str, RowFactories]:
    rows: RowFactories = {}
    for index, drawn in list_combinations(count, seed):
        combination = dataclasses.replace(drawn, command="stability")
        name = f"{index}: {combination.get_name()}"
        rows[name] = partial(_measure_selection, combination, seed, index)
    return f"The best named method over `auto`, seed {seed}", rows
