"""Loss families. Each is defined as a formula for ftpl and as NumPy code for the peers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

THREAD_COUNT = 2  # For ftpl and the peers alike.
LOSSES_PER_BLOCK = 2**16  # Keeps a block of points by rounds in the cache.


@dataclass(frozen=True)
class LossFamily:
    """Losses with one row of data per round. A formula calls the row's entries x1..xd and y."""

    key: str  # Names the data file under [losses].
    draw: Callable[[np.random.Generator, int, Array], Array]  # (generator, rounds, points) -> rows
    total: Callable[[Array, Array], Array]  # (points, rows) -> each point's summed loss
    formula: Callable[[int], str] | None = None  # dimension -> formula


def _format_sum(pattern: str, dimension: int) -> str:
    return " + ".join(pattern.format(k=k) for k in range(1, dimension + 1))


def _make_ridge_family(
    formula: str,
    link: Callable[[Array, Array], Array],
    x_limit: float,
    y_range: tuple[float, float],
) -> LossFamily:
    """A loss link(x . w, y), with x and y uniform. `formula` has {z} in place of x . w."""

    def draw(generator: np.random.Generator, rounds: int, points: Array) -> Array:
        x = generator.uniform(-x_limit, x_limit, (rounds, points.shape[1]))
        return np.column_stack([x, generator.uniform(*y_range, rounds)])

    def total(points: Array, rows: Array) -> Array:
        x, y = rows[:, :-1].T.copy(), rows[:, -1].copy()
        blocks = np.array_split(points, len(points) * len(rows) // LOSSES_PER_BLOCK + 1)
        with ThreadPoolExecutor(THREAD_COUNT) as pool:
            sums = pool.map(lambda block: link(block @ x, y).sum(axis=1), blocks)
            return np.concatenate(list(sums))

    return LossFamily("data", draw, total, lambda d: formula.format(z=_format_sum("w{k}*x{k}", d)))


def _sum_quadratic_losses(points: Array, centres: Array) -> Array:
    squares = len(centres) * (points**2).sum(axis=1) + (centres**2).sum()
    return np.asarray((squares - 2 * points @ centres.sum(axis=0)) / 4)


RELU = _make_ridge_family(
    "(max({z}, 0) - y)^2", lambda z, y: (np.maximum(z, 0) - y) ** 2, 1, (0, 1)
)
WAVES = _make_ridge_family("sin({z} + y) / 6", lambda z, y: np.sin(z + y) / 6, 6, (0, 2 * np.pi))
ABSOLUTE = _make_ridge_family("abs({z} - y)", lambda z, y: np.abs(z - y), 1, (-1, 1))
CAUCHY = _make_ridge_family(
    "log(1 + ({z} - y)^2)", lambda z, y: np.log(1 + (z - y) ** 2), 2, (-1, 1)
)
LOGISTIC = _make_ridge_family(
    "log(1 + exp(-y * ({z})))", lambda z, y: np.log(1 + np.exp(-y * z)), 4, (-1, 1)
)
QUADRATIC = LossFamily(
    "data",
    lambda generator, rounds, points: generator.uniform(-1, 0, (rounds, points.shape[1])),
    _sum_quadratic_losses,
    lambda d: f"({_format_sum('(w{k} - x{k})^2', d)}) / 4",
)
LINEAR = LossFamily(
    "linear",
    lambda generator, rounds, points: generator.uniform(0, 1, (rounds, points.shape[1])),
    lambda points, rows: points @ rows.sum(axis=0),
)
COINS = LossFamily(
    "table",
    lambda generator, rounds, points: generator.integers(0, 2, (rounds, len(points)), np.uint8),
    lambda _, rows: rows.sum(axis=0, dtype=np.int32).astype(float),
)
