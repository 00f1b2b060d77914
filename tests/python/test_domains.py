"""Domains that are not enumerated, from keywords, and sweeps of the dimension."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import ftpl

EDGES = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)]
PATHS = [(1, 0, 0, 1, 0), (1, 0, 1, 0, 1), (0, 1, 0, 0, 1)]
# All sets of three edges, except the two triangles.
TREES = [
    point
    for point in itertools.product((0, 1), repeat=5)
    if sum(point) == 3 and point not in [(1, 1, 1, 0, 0), (0, 0, 1, 1, 1)]
]
NAMED_EDGES = [("sabt"[a], "sabt"[b]) for a, b in EDGES]
BINARY_POINTS = list(itertools.product((0, 1), repeat=3))
KNAPSACK_POINTS = [point for point in BINARY_POINTS if np.dot(point, [5, 3, 7]) <= 10]


@pytest.mark.parametrize(
    ("keywords", "points"),
    [
        (dict(simplex=3, choose=2), [point for point in BINARY_POINTS if sum(point) == 2]),
        (dict(simplex=2, resolution=4), [(k / 4, 1 - k / 4) for k in range(5)]),
        (dict(paths=EDGES, source=0, target=3), PATHS),
        (dict(paths=np.array(EDGES), source=np.int64(0), target=3), PATHS),
        (dict(paths=np.array(EDGES, dtype=float), source=0, target=3), PATHS),
        (dict(paths=NAMED_EDGES, source="s", target="t"), PATHS),
        (dict(paths=np.array(NAMED_EDGES), source="s", target="t"), PATHS),
        (dict(paths=pd.DataFrame(NAMED_EDGES), source="s", target="t"), PATHS),
        (dict(spanning_trees=EDGES), TREES),
        (dict(spanning_trees=np.array(EDGES)), TREES),
        (dict(assignment=3), [np.eye(3)[[*p]].ravel() for p in itertools.permutations(range(3))]),
        (dict(ranking=3), list(itertools.permutations((1, 2, 3)))),
        (dict(knapsack=[5, 3, 7], capacity=10), KNAPSACK_POINTS),
        (dict(knapsack=np.array([5, 3, 7]), capacity=10), KNAPSACK_POINTS),
    ],
)
def test_each_domain_matches_brute_force(keywords, points):
    points = np.array(points, dtype=float)
    generator = np.random.default_rng(0)
    losses = generator.normal(size=(1, points.shape[1]))
    sigmas = generator.normal(size=(20, points.shape[1]))
    result = ftpl.oracle(ftpl.Problem(linear=losses, **keywords), sigmas, round=2)
    expected = points[np.argmin((losses - sigmas) @ points.T, axis=1)]
    assert [row.point for row in result.oracle.rows] == expected.tolist()
    assert result.problem.points == len(points)


def test_edges_from_a_file_with_a_layout(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("from,to\n" + "".join(f"{a},{b}\n" for a, b in EDGES))
    problem = ftpl.Problem(spanning_trees={"file": path, "header": True}, linear=[[0] * 5])
    assert ftpl.oracle(problem, [[0, 1, 2, 3, 4]]).problem.points == len(TREES)


def test_a_domain_too_large_to_list():
    problem = ftpl.Problem(simplex=1000, choose=3, linear=np.zeros((1, 1000)))
    result = ftpl.oracle(problem, np.arange(1000.0)[np.newaxis])
    assert np.flatnonzero(result.oracle.rows[0].point).tolist() == [997, 998, 999]
    assert result.problem.points == math.comb(1000, 3)


@pytest.mark.parametrize("edges", [[(0, 1, 2)], [0, 1], {(0, 1)}, [(0, 1.5)], [(0, None)]])
def test_malformed_edges_name_the_keyword(edges):
    with pytest.raises(ValueError, match="spanning_trees"):
        ftpl.Problem(spanning_trees=edges, linear=[[0]])


def test_dimension_sweep_matches_the_closed_form():
    """Each coordinate of {0, 1}^d moves with probability 1 - exp(-eta)."""
    problem = ftpl.Problem(
        dimension=1, lower=0, upper=1, size=2, losses="sum(w[k] for k in 1:d)", rounds=1, eta=0.5
    )
    # A false alarm has probability 1e-6.
    result = ftpl.stability(problem, dimension=range(1, 5), confidence=1 - 1e-6)
    assert [entry.d for entry in result.stability] == [1, 2, 3, 4]
    for entry in result.stability:
        assert entry.lower - 1e-12 <= entry.d * (1 - math.exp(-0.5)) <= entry.upper + 1e-12
    assert result.scaling[0].variable == "d"
    assert result.scaling[0].exponent.lower <= 1 <= result.scaling[0].exponent.upper
