"""Regret and self-play in vectorized NumPy, in a separate process so that set-up is timed too.

Prints JSON. `seconds_left` extrapolates the remaining time of a run that timed out.
"""

import argparse
import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from losses import THREAD_COUNT, Array

NORMAL_QUANTILE = 1.96
SCORES_PER_BATCH = 2**17  # Fits in the L2 cache, and amortizes the overhead of a NumPy call.


def _sample_cumulative_losses(
    points: Array, losses: Array, before: Array, eta: float, seed: int
) -> Array:
    """Returns the learner's total loss per draw of the noise, vectorized across draws."""
    draws = SCORES_PER_BATCH // len(points)
    sigma = np.random.default_rng(seed).exponential(1 / eta, (draws, points.shape[1]))
    gains = (sigma @ points.T).astype(np.float32)
    scores = np.empty_like(gains)
    cumulative_loss = np.zeros(draws)
    for loss, total in zip(losses, before, strict=True):
        cumulative_loss += loss.take(np.subtract(total, gains, out=scores).argmin(axis=1))
    return cumulative_loss


def estimate_regret(stem: Path, eta: float, half_width: float, seconds: float) -> dict[str, float]:
    points, losses = np.load(f"{stem}-points.npy"), np.load(f"{stem}-losses.npy")
    after = losses.cumsum(axis=0)
    before = (after - losses).astype(np.float32)
    regrets, required_draws, start = np.empty(0), math.inf, time.perf_counter()
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        while len(regrets) < required_draws and time.perf_counter() < start + seconds:
            seeds = range(len(regrets), len(regrets) + THREAD_COUNT)
            batches = pool.map(
                lambda seed: _sample_cumulative_losses(points, losses, before, eta, seed), seeds
            )
            regrets = np.concatenate([regrets, *batches])
            required_draws = (NORMAL_QUANTILE * regrets.std() / half_width) ** 2
    seconds_left = (time.perf_counter() - start) * max(required_draws / len(regrets) - 1, 0)
    return _summarize(regrets - after[-1].min(), seconds_left)


class _Player:
    """One player's state, vectorized across independent runs."""

    def __init__(self, points: Array, losses: Array, runs: int, eta: float, seed: int) -> None:
        self.scaled_points = (points.T / eta).astype(np.float32)
        self.losses = np.ascontiguousarray(losses, dtype=np.float32)  # A row per opponent's point.
        self.totals = np.zeros((runs, len(points)), dtype=np.float32)
        self.scratch = np.empty_like(self.totals)
        self.noise = np.empty((runs, points.shape[1]), dtype=np.float32)
        self.random = np.random.default_rng(seed)

    def play(self) -> Array:
        self.random.standard_exponential(dtype=np.float32, out=self.noise)
        np.dot(self.noise, self.scaled_points, out=self.scratch)
        return np.asarray(np.subtract(self.totals, self.scratch, out=self.scratch).argmin(axis=1))

    def observe(self, plays: Array) -> None:
        self.totals += self.losses.take(plays, axis=0, out=self.scratch, mode="clip")


def estimate_duality_gap(stem: Path, eta: float, rounds: int, runs: int) -> dict[str, float]:
    xs, ys, payoff = (np.load(f"{stem}-{part}.npy") for part in ("x", "y", "payoff"))

    def sample_gaps(threads: int, thread: int) -> Array:
        x = _Player(xs, payoff.T, runs // threads, eta, 2 * thread)
        y = _Player(ys, -payoff, runs // threads, eta, 2 * thread + 1)
        for _ in range(rounds):
            x_plays, y_plays = x.play(), y.play()
            x.observe(y_plays)
            y.observe(x_plays)
        return np.asarray(-(x.totals.min(axis=1) + y.totals.min(axis=1)) / rounds)

    # On short arrays, threads only contend for the GIL.
    threads = THREAD_COUNT if runs * max(payoff.shape) >= SCORES_PER_BATCH else 1
    with ThreadPoolExecutor(threads) as pool:
        return _summarize(
            np.concatenate(list(pool.map(sample_gaps, [threads] * threads, range(threads)))), 0
        )


def _summarize(values: Array, seconds_left: float) -> dict[str, float]:
    half_width = NORMAL_QUANTILE * float(values.std()) / math.sqrt(len(values))
    return {
        "estimate": float(values.mean()),
        "half_width": half_width,
        "seconds_left": seconds_left,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["regret", "game"])
    parser.add_argument("stem", type=Path)
    parser.add_argument("--eta", type=float)
    parser.add_argument("--half-width", type=float)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--runs", type=int)
    options = parser.parse_args()
    if options.task == "regret":
        print(
            json.dumps(
                estimate_regret(options.stem, options.eta, options.half_width, options.seconds)
            )
        )
    else:
        print(
            json.dumps(
                estimate_duality_gap(options.stem, options.eta, options.rounds, options.runs)
            )
        )


if __name__ == "__main__":
    main()
