"""One run of a peer or of the pilot, in a separate process so that set-up is timed too.

Prints JSON. `seconds_left` extrapolates the remaining time of a run that timed out.
"""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np

from losses import THREAD_COUNT, Array
from peers import Peer, Search
from pilot import choose_peers
from sampling import (
    MAX_BATCH_SIZE,
    Distances,
    generate_estimates,
    make_distance_function,
    sample_until_done,
)
from workloads import WORKLOADS

SECONDS_PER_BATCH = 0.02


def _extrapolate_seconds_left(start: float, completed: float, required: float) -> float:
    return (time.perf_counter() - start) * max(required / completed - 1, 0)


def run_stability(
    distances: Distances, dimension: int, sobol: bool, seconds: float, draws: int | None
) -> dict[str, float]:
    sequence = generate_estimates(distances, dimension, sobol, seed=1)
    start = time.perf_counter()
    estimate = sample_until_done(sequence, seconds, draws)
    seconds_left = _extrapolate_seconds_left(
        start, estimate.draws, draws or estimate.predict_draw_count()
    )
    return {
        "estimate": estimate.mean,
        "half_width": estimate.half_width,
        "seconds_left": seconds_left,
    }


def run_oracle(
    search: Search, sigma: Array, indices_file: Path, seconds: float
) -> dict[str, float]:
    start = time.perf_counter()
    leaders: list[Array] = []
    completed, batch = 0, 256
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        while completed < len(sigma) and (now := time.perf_counter()) < start + seconds:
            rows = sigma[completed : completed + 4 * THREAD_COUNT * batch]
            leaders += pool.map(search, np.split(rows, range(batch, len(rows), batch)))
            completed += len(rows)
            if time.perf_counter() - now < 4 * SECONDS_PER_BATCH:
                batch = min(2 * batch, MAX_BATCH_SIZE)
    seconds_left = _extrapolate_seconds_left(start, completed, len(sigma))
    np.save(indices_file, np.concatenate(leaders))
    return {"seconds_left": seconds_left}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["pilot", "stability", "oracle"])
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--peer", type=lambda text: Peer(**json.loads(text)))
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--draws", type=int)
    parser.add_argument("--indices", type=Path)
    options = parser.parse_args()

    workload, peer = WORKLOADS[options.workload], options.peer
    points = workload.domain.make_points()
    before, after = workload.read_cumulative_losses(options.directory, points)
    if options.task == "pilot":
        peers = choose_peers(points, before, after, workload.eta)
        print(json.dumps(peers, default=asdict))
    elif options.task == "oracle":
        sigma = np.load(workload.get_sigma_path(options.directory), mmap_mode="r")
        search = peer.prepare(points, before)
        print(json.dumps(run_oracle(search, sigma, options.indices, options.seconds)))
    else:
        with ThreadPoolExecutor(THREAD_COUNT) as pool:
            search_before, search_after = pool.map(peer.prepare, [points, points], [before, after])
        distances = make_distance_function(points, search_before, search_after, workload.eta)
        result = run_stability(
            distances, points.shape[1], peer.sobol, options.seconds, options.draws
        )
        print(json.dumps(result))


if __name__ == "__main__":
    main()
