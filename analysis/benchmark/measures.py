"""The benchmark's measurements. Each maps a workload to one table row."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from losses import THREAD_COUNT
from peers import Peer
from processes import BenchmarkRunner, RunError, TimedRun
from sampling import RELATIVE_ERROR
from workloads import Workload

EXAMPLE = Path(__file__).resolve().parents[1] / "relu.toml"
PLAIN_DRAWS = 2**18
LONG_RUN_SECONDS = 4
MAX_DRAWS = 10**11
# Two half-widths are four standard errors or more: at worst one false alarm in 500 comparisons.
MAX_HALF_WIDTH_DISTANCE = 2


@dataclass(frozen=True)
class Row:
    cells: dict[str, object]
    ratio: float | None


RowFactories = dict[str, Callable[[BenchmarkRunner], Row]]


def _run_stability(runner: BenchmarkRunner, workload: Workload, *options: object) -> TimedRun:
    return runner.run_ftpl("stability", *runner.get_problem_arguments(workload), "--json", *options)


def run_to_relative_error(runner: BenchmarkRunner, *problem_arguments: object) -> TimedRun:
    options = ["--json", "--rel-error", RELATIVE_ERROR, "--max-draws", MAX_DRAWS]
    run = runner.run_ftpl("stability", *problem_arguments, *options)
    if not _get_stability_entry(run)["converged"]:
        raise RunError(f"ftpl did not converge on {problem_arguments[0]}")
    return run


def _run_workload(runner: BenchmarkRunner, workload: Workload) -> TimedRun:
    return run_to_relative_error(runner, *runner.get_problem_arguments(workload))


def _get_stability_entry(run: TimedRun) -> Any:
    return run.result_json["stability"][0]


def compare_estimates(total: dict[str, float], peer_run: TimedRun) -> str:
    peer = peer_run.result_json
    half_width = (total["upper"] - total["lower"]) / 2
    text = f"{total['estimate']:.5g} and {peer['estimate']:.5g} ± {peer['half_width']:.2g}"
    allowed = MAX_HALF_WIDTH_DISTANCE * math.hypot(half_width, peer["half_width"])
    if not abs(total["estimate"] - peer["estimate"]) <= allowed:
        raise RunError(f"the answers disagree: {text}")
    return text


def _make_comparison_row(ftpl_run: TimedRun, peer: Peer, peer_run: TimedRun, answers: str) -> Row:
    cells = {
        "ftpl, s": ftpl_run,
        "MiB": round(ftpl_run.peak_mib),
        "Peer": peer,
        "Peer, s": peer_run,
    }
    return Row(cells | {"Answers": answers}, peer_run.seconds / ftpl_run.seconds)


def measure_interval(runner: BenchmarkRunner, workload: Workload) -> Row:
    ftpl_run = _run_workload(runner, workload)
    peer = runner.get_fastest_peer("stability", workload)
    peer_run = runner.run_peer("stability", workload, peer)
    return _make_comparison_row(
        ftpl_run, peer, peer_run, compare_estimates(_get_stability_entry(ftpl_run), peer_run)
    )


def measure_plain_sampling(runner: BenchmarkRunner, workload: Workload) -> Row:
    """Times the example, and compares answers on `workload`, its equivalent with losses in a file.

    The peer cannot draw the example's random losses, and its time does not depend on them.
    """
    options = ["--method", "plain", "--draws", PLAIN_DRAWS]
    ftpl_run = runner.run_ftpl("stability", EXAMPLE, "--round", workload.rounds, *options)
    equivalent_run = _run_stability(runner, workload, *options)
    peer = Peer("product")
    peer_run = runner.run_peer("stability", workload, peer, "--draws", PLAIN_DRAWS)
    return _make_comparison_row(
        ftpl_run, peer, peer_run, compare_estimates(_get_stability_entry(equivalent_run), peer_run)
    )


def measure_oracle(runner: BenchmarkRunner, workload: Workload) -> Row:
    sigma_path = workload.get_sigma_path(runner.directory)
    ftpl_path, peer_path = (
        runner.directory / "ftpl-indices.npy",
        runner.directory / "peer-indices.npy",
    )
    ftpl_path.unlink(missing_ok=True)
    ftpl_run = runner.run_ftpl(
        "oracle",
        *runner.get_problem_arguments(workload),
        "--sigma",
        sigma_path,
        "--indices",
        ftpl_path,
    )
    peer = runner.get_fastest_peer("oracle", workload)
    peer_run = runner.run_peer("oracle", workload, peer, "--indices", peer_path)

    peer_leaders = np.load(peer_path)
    ftpl_leaders = np.load(ftpl_path)[: len(peer_leaders)]
    rows = np.flatnonzero(ftpl_leaders != peer_leaders)
    sigma = np.load(sigma_path, mmap_mode="r")[rows]
    points = workload.domain.make_points()
    loss, _ = workload.read_cumulative_losses(runner.directory, points)
    p, q = ftpl_leaders[rows], peer_leaders[rows]
    excess = loss[q] - loss[p] - (sigma * (points[q] - points[p])).sum(axis=1)
    excess /= np.abs(loss).max() + sigma.sum(axis=1)
    # A peer's leader may be worse by single precision's rounding, but never better.
    if mismatch_count := np.count_nonzero((excess < -1e-12) | (excess > 1e-5)):
        raise RunError(f"{mismatch_count} leaders differ by more than rounding")
    return _make_comparison_row(
        ftpl_run, peer, peer_run, f"peer misses {len(rows)} of {len(peer_leaders)}"
    )


def measure_rare_moves(runner: BenchmarkRunner, workload: Workload) -> Row:
    baseline_run, rare_run = (
        _run_workload(runner, variant) for variant in (workload, workload.make_rare_variant())
    )
    cells = {
        "Usual, s": baseline_run,
        "Rare, s": rare_run,
        "MiB": round(rare_run.peak_mib),
        "Stabilities": f"{_get_stability_entry(baseline_run)['estimate']:.4g} and "
        f"{_get_stability_entry(rare_run)['estimate']:.4g}",
    }
    return Row(cells, rare_run.seconds / baseline_run.seconds)


def _measure_speedup(
    runner: BenchmarkRunner, workload: Workload, min_seconds: float, ranks: int
) -> Row:
    """Compares one thread with THREAD_COUNT threads, divided among `ranks` processes."""

    def run(draws: int, threads: int, ranks: int) -> TimedRun:
        options = [*runner.get_problem_arguments(workload), "--json", "--draws", draws]
        return runner.run_ftpl("stability", *options, threads=threads, ranks=ranks)

    draws = 10**5
    while (parallel_run := run(draws, THREAD_COUNT // ranks, ranks)).seconds < min_seconds:
        draws = int(draws * min(10, 1.5 * min_seconds / parallel_run.seconds))
        if draws > MAX_DRAWS:
            raise RunError("no number of draws makes this a long run")
    serial_run = run(draws, 1, 1)
    workers = "threads" if ranks == 1 else "ranks"
    if _get_stability_entry(serial_run) != _get_stability_entry(parallel_run):
        raise RunError(f"the result depends on the number of {workers}")
    cells = {
        "Draws": draws,
        "1 thread, s": serial_run,
        f"{THREAD_COUNT} {workers}, s": parallel_run,
    }
    return Row(cells, serial_run.seconds / parallel_run.seconds)


def measure_thread_speedup(runner: BenchmarkRunner, workload: Workload) -> Row:
    return _measure_speedup(runner, workload, LONG_RUN_SECONDS, ranks=1)


def measure_rank_speedup(runner: BenchmarkRunner, workload: Workload) -> Row:
    # Longer, because the time includes the start of mpirun.
    return _measure_speedup(runner, workload, 2 * LONG_RUN_SECONDS, ranks=THREAD_COUNT)


@dataclass(frozen=True)
class Measure:
    title: str
    row: Callable[[BenchmarkRunner, Workload], Row]
    default_workload: str | None = None  # Otherwise the whole reference set.
    any_workload: bool = True


MEASURES = {
    "interval": Measure(f"Time to a 95% interval of ±{RELATIVE_ERROR:.1%}", measure_interval),
    "oracle": Measure("Minimizers for two million noise vectors", measure_oracle),
    "rare": Measure("Cost of moves a thousand times rarer", measure_rare_moves),
    "plain": Measure(
        f"{PLAIN_DRAWS} plain draws on analysis/relu.toml",
        measure_plain_sampling,
        "relu-2d",
        any_workload=False,
    ),
    "threads": Measure("Speed-up on a long run", measure_thread_speedup, "cloud-8d"),
    "ranks": Measure("Speed-up of two single-threaded ranks", measure_rank_speedup, "cloud-8d"),
}
