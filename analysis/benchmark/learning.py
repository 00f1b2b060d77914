"""Times `ftpl regret` and `ftpl game` against vectorized NumPy, on short and long horizons."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from domains import Grid
from losses import Array
from measures import Row, RowFactories, compare_estimates
from processes import BenchmarkRunner, RunError, TimedRun

RELATIVE_ERROR = 0.01
PEER_TIMEOUT_SECONDS = 1


def _make_bernoulli_losses(points: Array, rounds: int) -> Array:
    return np.random.default_rng(1).integers(0, 2, (rounds, len(points))).astype(float)


def _make_relu_losses(points: Array, rounds: int) -> Array:
    random = np.random.default_rng(2)
    inputs, labels = random.uniform(-1, 1, (rounds, points.shape[1])), random.random((rounds, 1))
    return np.asarray((np.maximum(inputs @ points.T, 0) - labels) ** 2)


def _make_sinusoidal_losses(points: Array, rounds: int) -> Array:
    random = np.random.default_rng(3)
    slopes, phases = random.uniform(-6, 6, (rounds, points.shape[1])), random.random((rounds, 1))
    return np.asarray(np.sin(slopes @ points.T + 2 * np.pi * phases))


def _make_comparison_row(ftpl_run: TimedRun, peer_run: TimedRun, answers: str) -> Row:
    cells = {
        "ftpl, s": ftpl_run,
        "MiB": round(ftpl_run.peak_mib),
        "NumPy, s": peer_run,
        "Answers": answers,
    }
    return Row(cells, peer_run.seconds / ftpl_run.seconds)


def _measure_regret(
    grid: Grid, losses: Callable[[Array, int], Array], rounds: int, runner: BenchmarkRunner
) -> Row:
    stem, eta = runner.directory / "regret", rounds**-0.5
    np.save(f"{stem}-points.npy", grid.make_points())
    np.save(f"{stem}-losses.npy", losses(grid.make_points(), rounds))
    problem = Path(f"{stem}.toml")
    problem.write_text(f'[domain]\n{grid.format_keys()}\n[losses]\ntable = "regret-losses.npy"\n')
    ftpl_run = runner.run_ftpl(
        "regret", problem, "--eta", eta, "--rel-error", RELATIVE_ERROR, "--json"
    )
    entry = ftpl_run.result_json["regret"][-1]
    if not entry["converged"]:
        raise RunError("ftpl did not converge")
    width = ["--half-width", RELATIVE_ERROR * abs(entry["estimate"])]
    limit = ["--seconds", math.inf if runner.full else PEER_TIMEOUT_SECONDS]
    peer_run = runner.run_script("learning_peer.py", "regret", stem, "--eta", eta, *width, *limit)
    return _make_comparison_row(ftpl_run, peer_run, compare_estimates(entry, peer_run))


def _measure_game(
    grid: Grid,
    payoff: Callable[[Array, Array], Array],
    rounds: int,
    runs: int,
    runner: BenchmarkRunner,
) -> Row:
    stem, eta, points = runner.directory / "game", rounds**-0.5, grid.make_points()
    np.save(f"{stem}-x.npy", points)
    np.save(f"{stem}-y.npy", points)
    np.save(f"{stem}-payoff.npy", payoff(points[:, None], points[None, :]))
    game = Path(f"{stem}.toml")
    section = f'[game]\ntable = "game-payoff.npy"\nrounds = {rounds}\n'
    game.write_text(f"[x]\n{grid.format_keys()}\n[y]\n{grid.format_keys()}\n{section}")
    ftpl_run = runner.run_ftpl("game", game, "--eta", eta, "--draws", runs, "--json")
    peer_run = runner.run_script(
        "learning_peer.py", "game", stem, "--eta", eta, "--rounds", rounds, "--runs", runs
    )
    return _make_comparison_row(
        ftpl_run, peer_run, compare_estimates(ftpl_run.result_json["game"]["mean_gap"], peer_run)
    )


def _compute_pennies_payoff(x: Array, y: Array) -> Array:
    return np.asarray(((2 * x - 1) * (2 * y - 1)).sum(axis=2))


def _compute_squared_distance(x: Array, y: Array) -> Array:
    return np.asarray(((x - y) ** 2).sum(axis=2))


REGRET_ROWS: RowFactories = {
    f"{name}, T = {rounds}": partial(_measure_regret, grid, losses, rounds)
    for name, grid, losses in [
        ("waves, 257 points", Grid(1, 257), _make_sinusoidal_losses),
        ("ReLU, 33^2 points", Grid(2, 33), _make_relu_losses),
        ("32 experts", Grid(5, 2, 0), _make_bernoulli_losses),
        ("1024 experts", Grid(10, 2, 0), _make_bernoulli_losses),
    ]
    for rounds in (200, 5000)
}

GAME_ROWS: RowFactories = {
    f"{name}, T = {rounds}, {runs} runs": partial(_measure_game, grid, payoff, rounds, runs)
    for name, grid, payoff in [
        ("matching pennies", Grid(1, 2, 0), _compute_pennies_payoff),
        ("squared distance, 65 points", Grid(1, 65, 0), _compute_squared_distance),
        ("squared distance, 17^2 points", Grid(2, 17, 0), _compute_squared_distance),
    ]
    for rounds, runs in ((500, 4096), (20000, 128))
}

TABLES = {
    "regret": (f"Expected regret to ±{RELATIVE_ERROR:.0%}", REGRET_ROWS),
    "game": ("Self-play, for the same number of runs", GAME_ROWS),
}
