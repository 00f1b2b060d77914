"""The dimension and the points of a problem."""

import itertools

import numpy as np
import pytest

import ftpl


def return_zeros(round, sigmas):
    return np.zeros_like(sigmas)


@pytest.mark.parametrize(
    "keywords",
    [
        dict(losses="w1", rounds=1),
        {},
        dict(oracle=return_zeros),
        dict(losses="w1", rounds=1, ties=max),
    ],
)
def test_a_grid_lists_its_points_in_index_order(keywords):
    problem = ftpl.Problem(dimension=2, lower=0, upper=1, size=3, eta=1, **keywords)
    assert problem.dimension == 2
    assert list(map(tuple, problem.points)) == list(itertools.product([0, 0.5, 1], repeat=2))
    assert not problem.points.flags.writeable


def test_the_oracles_indices_select_rows_of_the_points():
    problem = ftpl.Problem(simplex=20, choose=3, linear=np.zeros((1, 20)), eta=1)
    sigmas = np.random.default_rng(0).random((5, 20))
    rows = ftpl.oracle(problem, sigmas, round=1).oracle.rows
    assert [row.index for row in rows] == list((sigmas @ problem.points.T).argmax(axis=1))


def test_a_large_domain_has_a_dimension_but_no_list_of_points():
    problem = ftpl.Problem(ranking=30, linear=np.zeros((1, 30)), eta=1)
    assert problem.dimension == 30
    with pytest.raises(ValueError, match="needs a list of the points"):
        _ = problem.points


def test_a_box_or_a_game_has_no_points(root):
    box = ftpl.Problem(oracle=return_zeros, lower=[0, 0, 0], upper=[1, 1, 1], eta=1)
    assert box.dimension == 3
    with pytest.raises(ValueError, match="no domain"):
        _ = box.points
    with pytest.raises(ValueError, match="each player"):
        _ = ftpl.load(root / "analysis/game-pennies.toml").points
