"""Families of problems with one member for each dimension d, and the fit of exponents in d."""

import math
from collections.abc import Callable, Sequence

from program import Json

DIMENSIONS = [1, 3, 10, 30, 100, 300, 1000]
FIRST_FITTED_DIMENSION = 30
ETA = 0.001
# With ROUND = 1 / ETA the cumulative loss is as large as the noise, so both determine the leader.
ROUND = 1000

DISTANCE_TERMS = "sum(abs(w[k] - c[k]) for k in 1:d)"


def format_problem(domain: str, formula: str, distribution: str | None = None) -> str:
    random = f'random = {{ c = "{distribution}" }}\n' if distribution else ""
    return (
        f"[domain]\n{domain}\n\n"
        f'[losses]\nformula = "{formula}"\n{random}rounds = {ROUND}\n\n'
        f"[noise]\neta = {ETA}\n"
    )


def format_grid(d: int) -> str:
    return f"dimension = {d}\nlower = 0\nupper = 1\nsize = 3"


# Each function returns the problem file of dimension d.
FAMILIES: dict[str, Callable[[int], str]] = {
    "experts": lambda d: format_problem(
        f"simplex = {d}", "sum(c[k] * w[k] for k in 1:d)", "uniform(0, 1)"
    ),
    "separable": lambda d: format_problem(format_grid(d), DISTANCE_TERMS, "uniform(-1, 1)"),
    "coupled": lambda d: format_problem(
        format_grid(d),
        f"{DISTANCE_TERMS} + sum(abs(w[k+1] - w[k]) for k in 1:d-1)",
        "uniform(-1, 1)",
    ),
    "diagonal": lambda d: format_problem(
        f"points = {[[0] * d, [1] * d]}", "sum(w[k] for k in 1:d)"
    ),
}


def list_dimensions(family: str) -> list[int]:
    """A single expert never moves, so that family omits d = 1."""
    return [d for d in DIMENSIONS if d > 1 or family != "experts"]


def compute_diagonal_stability(d: int) -> float:
    """Returns the stability of the family `diagonal` in closed form.

    The point (1, ..., 1) leads round t when eta * sum(sigma), which is Gamma(d, 1) distributed,
    exceeds eta * (t - 1) * d. A change of leader has the l1 length d.
    """

    def compute_survival(x: float) -> float:
        return math.fsum(math.exp(n * math.log(x) - x - math.lgamma(n + 1)) for n in range(d))

    return d * (compute_survival(ETA * (ROUND - 1) * d) - compute_survival(ETA * ROUND * d))


def fit_exponent(dimensions: Sequence[int], intervals: Sequence[Json]) -> Json:
    """Returns the least-squares slope of log(value) in log(d), as an interval.

    The slope is linear in each log(value), so its extremes over `intervals` are at their ends.
    """
    logarithms = [math.log(d) for d in dimensions]
    centered = [value - sum(logarithms) / len(logarithms) for value in logarithms]

    def compute_slope(key_below_mean: str, key_above_mean: str) -> float:
        return sum(
            offset * math.log(interval[key_below_mean if offset < 0 else key_above_mean])
            for offset, interval in zip(centered, intervals, strict=True)
        ) / sum(offset**2 for offset in centered)

    return {
        "estimate": compute_slope("estimate", "estimate"),
        "lower": compute_slope("upper", "lower"),
        "upper": compute_slope("lower", "upper"),
    }
