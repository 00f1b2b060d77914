"""Baseline solvers in NumPy, SciPy and FAISS for the minimizer of L(w) - sigma . w.

Each search is single-threaded and releases the GIL, so that a pool of threads can run whole
batches in parallel. SciPy and FAISS are imported where used: a peer pays only for its own imports.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from losses import Array

Search = Callable[[Array], Array]  # Noise vectors, one per row -> indices of their leaders.

POINTS_PER_TILE = 16384
SCORES_PER_TILE = 2**18
PRODUCTS_PER_TILE = 10**6  # Up to here OpenBLAS uses its kernel for small matrices, twice as fast.


def _make_affine_rows(vectors: Array, last_column: Array | float) -> Array:
    """Rows (w, -L) times rows (sigma, 1) give the scores to maximize."""
    rows = np.empty((len(vectors), vectors.shape[1] + 1), np.float32)
    rows[:, :-1] = vectors
    rows[:, -1] = last_column
    return rows


def make_product_search(points: Array, loss: Array) -> Search:
    rows = _make_affine_rows(points, loss.min() - loss)
    width = math.ceil(len(rows) / math.ceil(len(rows) / POINTS_PER_TILE))
    starts = np.arange(0, len(rows), width)
    tiles = [rows[start : start + width].T.copy() for start in starts]
    block_rows = min(SCORES_PER_TILE, PRODUCTS_PER_TILE // rows.shape[1]) // width

    def search_block(block: Array) -> Array:
        if len(tiles) == 1:
            return np.asarray((block @ tiles[0]).argmax(axis=1))
        row_indices = np.arange(len(block))
        leaders = np.empty((len(tiles), len(block)), np.intp)
        best = np.empty(leaders.shape, np.float32)
        for index, tile in enumerate(tiles):
            scores = block @ tile
            best[index] = scores[row_indices, scores.argmax(axis=1, out=leaders[index])]
        best_tiles = best.argmax(axis=0)
        return np.asarray(starts[best_tiles] + leaders[best_tiles, row_indices])

    def search(sigma: Array) -> Array:
        queries = _make_affine_rows(sigma, 1)
        blocks = (
            queries[offset : offset + block_rows] for offset in range(0, len(queries), block_rows)
        )
        return np.concatenate([search_block(block) for block in blocks])

    return search


def make_faiss_search(points: Array, loss: Array) -> Search:
    import faiss

    index = faiss.IndexFlatIP(points.shape[1] + 1)
    index.add(_make_affine_rows(points, loss.min() - loss))
    return lambda sigma: np.asarray(index.search(_make_affine_rows(sigma, 1), 1)[1][:, 0])


def make_tree_search(points: Array, loss: Array, c: float) -> Search:
    """The leader is the nearest to (sigma, 0) of the points (c w, sqrt(2 c L - |c w|^2 + K))."""
    from scipy.spatial import cKDTree

    squares = 2 * c * loss - ((c * points) ** 2).sum(axis=1)
    lifted = np.column_stack([c * points, np.sqrt(squares - squares.min())])
    tree = cKDTree(lifted, balanced_tree=False)
    return lambda sigma: np.asarray(tree.query(np.column_stack([sigma, np.zeros(len(sigma))]))[1])


def find_lower_hull_vertices(points: Array, loss: Array) -> Array:
    """The indices of the points that lead for some sigma."""
    from scipy.spatial import ConvexHull

    # Joggled input (QJ) avoids merging a grid's coplanar facets, but perturbs the vertical ones.
    hull = ConvexHull(
        np.column_stack([points, (loss - loss.min()) / np.ptp(loss)]), qhull_options="QJ"
    )
    return np.unique(hull.simplices[hull.equations[:, -2] < -1e-6])


@dataclass(frozen=True)
class Peer:
    method: str  # "product", "FAISS" or "k-d tree"
    c: float = 0  # The tree's lifting constant.
    hull: bool = False
    sobol: bool = False

    def __str__(self) -> str:
        method = f"{self.method} (c = {self.c:g})" if self.c else self.method
        return "hull + " * self.hull + method + ", Sobol" * self.sobol

    def build_search(self, points: Array, loss: Array) -> Search:
        if self.method == "k-d tree":
            return make_tree_search(points, loss, self.c)
        return {"product": make_product_search, "FAISS": make_faiss_search}[self.method](
            points, loss
        )

    def prepare(self, points: Array, loss: Array) -> Search:
        if not self.hull:
            return self.build_search(points, loss)
        hull_indices = find_lower_hull_vertices(points, loss)
        search = self.build_search(points[hull_indices], loss[hull_indices])
        return lambda sigma: np.asarray(hull_indices[search(sigma)])
