"""Selects the fastest peer for a workload by pilot runs, whose time is not counted."""

import time
from dataclasses import dataclass, replace

import numpy as np

from losses import THREAD_COUNT, Array
from peers import Peer, find_lower_hull_vertices
from sampling import generate_estimates, make_distance_function, sample_until_done
from workloads import NOISE_VECTOR_COUNT

TREE_CONSTANTS = [2.0**power for power in range(-3, 4)]  # Times 1 / eta.
MAX_HULL_DIMENSION = 4
SECONDS_PER_SEARCH = 0.04
SECONDS_PER_SAMPLER = 1.0


@dataclass(frozen=True)
class PeerTiming:
    """Costs are in CPU seconds, which are nearly independent of other load."""

    peer: Peer
    setup: float
    per_query: float

    def predict_seconds(self, queries: float) -> float:
        return self.setup + queries * self.per_query / THREAD_COUNT


def _time_peer(
    peer: Peer, points: Array, loss: Array, eta: float, hull_seconds: float
) -> PeerTiming:
    start = time.process_time()
    search = peer.build_search(points, loss)
    setup = hull_seconds + time.process_time() - start
    generator = np.random.default_rng(0)
    queries, seconds = 16, 0.0
    while seconds < SECONDS_PER_SEARCH:
        queries *= 2
        sigma = generator.exponential(1 / eta, (queries, points.shape[1]))
        start = time.process_time()
        search(sigma)
        seconds = time.process_time() - start
    return PeerTiming(peer, setup, seconds / queries)


def _time_all_peers(points: Array, loss: Array, eta: float) -> list[PeerTiming]:
    peers = [Peer("product"), Peer("FAISS"), *(Peer("k-d tree", c / eta) for c in TREE_CONSTANTS)]
    for peer in peers:  # Keeps the imports out of the timings.
        peer.build_search(points[:2], loss[:2])
    timings = [_time_peer(peer, points, loss, eta, 0) for peer in peers]
    if points.shape[1] <= MAX_HULL_DIMENSION:
        start = time.process_time()
        hull_indices = find_lower_hull_vertices(points, loss)
        seconds = time.process_time() - start
        timings += [
            _time_peer(
                replace(peer, hull=True), points[hull_indices], loss[hull_indices], eta, seconds
            )
            for peer in peers
        ]
    return timings


def choose_peers(points: Array, before: Array, after: Array, eta: float) -> dict[str, Peer]:
    """The peer for the measures "stability" and "oracle"."""
    timings = _time_all_peers(points, before, eta)

    def select_fastest(queries: float) -> Peer:
        return min(timings, key=lambda timing: timing.predict_seconds(queries)).peer

    oracle = select_fastest(NOISE_VECTOR_COUNT)
    searches = oracle.prepare(points, before), oracle.prepare(points, after)
    distances = make_distance_function(points, *searches, eta)

    def predict_draw_count(sobol: bool) -> float:
        # A different seed from the timed run's, to avoid selection bias.
        sequence = generate_estimates(distances, points.shape[1], sobol, seed=0)
        return sample_until_done(sequence, SECONDS_PER_SAMPLER).predict_draw_count()

    draws, sobol = min((predict_draw_count(sobol), sobol) for sobol in (False, True))
    return {"oracle": oracle, "stability": replace(select_fastest(draws), sobol=sobol)}
