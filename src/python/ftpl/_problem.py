"""Problems and games, from arrays or from a file."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._progress import open_progress_line
from ._solver import OracleFunction, Solver, parse_box, parse_count
from ._tie_rule import TieFunction, attach_tie_rule
from ._values import convert_section, is_layout

File = str | os.PathLike[str]
# A mapping is a file with its layout, such as {"file": "polls.csv", "header": True}.
Table = ArrayLike | File | Mapping[str, Any]
Node = int | str
Edges = Iterable[Iterable[Node]] | Table


class Input:
    """The sections of a file. It keeps its own copy of each array and data file."""

    _origin: dict[str, object] | Path
    _solver: Solver | None = None
    _tie_rule: TieFunction | None = None

    def _build(self, origin: dict[str, object] | Path) -> Self:
        self._origin = origin
        if isinstance(origin, Path):
            self._base_source = _core.Source.read(origin)
        else:
            self._base_source = _core.Source.from_settings(type(self).__name__, origin)
        with open_progress_line() as show_line:
            self._base_source.preload(self._solver is not None, show_line)
        self._get_source()  # validates the oracle eagerly
        return self

    def _get_source(self) -> _core.Source:
        source = self._base_source
        if self._solver:
            source = source.with_oracle(self._solver)
        return source if self._tie_rule is None else attach_tie_rule(self._tie_rule, source)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._origin, self._solver, self._tie_rule

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        origin, self._solver = state[:2]
        self._tie_rule = state[2] if len(state) > 2 else None  # 0.1.0 stored none
        self._build(origin)

    def __repr__(self) -> str:
        if isinstance(self._origin, Path):
            return f"ftpl.load({str(self._origin)!r})"
        parts = [*self._origin, *(["your oracle"] if self._solver else [])]
        return f"<ftpl.{type(self).__name__} with {', '.join(parts)}>"


class Problem(Input):
    """A problem. The keywords are the keys of a problem file, with arrays in place of files.

    `losses` is a table of rounds by points, a formula (a str), or a table's file (a Path).
    `paths` and `spanning_trees` take edges: pairs of nodes, which are integers or names.

    `oracle(round, sigmas)` is your own solver. For each row sigma it returns a row, the minimizer
    of L_round(w) - sigma . w in the domain, or else in the box from `lower` to `upper`. With a
    domain and losses, it is compared with the exact oracle. Otherwise `linear` or
    `loss(round, points)` may give the losses, and `G`, `B` and `rounds` may be declared.
    `l1_diameter` bounds the distance between two answers. `randomized` declares that the solver
    uses independent random numbers for each row.

    `ties` may be a function of the tied indices and, optionally, a `TieContext`.
    """

    def __init__(
        self,
        points: Table | None = None,
        losses: Table | None = None,
        eta: float | str | None = None,
        *,
        dimension: int | None = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        size: ArrayLike | None = None,
        where: str | None = None,
        simplex: int | None = None,
        choose: int | None = None,
        resolution: int | None = None,
        paths: Edges | None = None,
        source: Node | None = None,
        target: Node | None = None,
        spanning_trees: Edges | None = None,
        assignment: int | None = None,
        ranking: int | None = None,
        knapsack: Table | None = None,
        capacity: int | None = None,
        linear: Table | None = None,
        experts: Table | None = None,
        transform: str | None = None,
        rounds: int | None = None,
        data: Any = None,
        random: Mapping[str, str] | None = None,
        seed: int | None = None,
        distribution: str | None = None,
        values: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        quantile: str | None = None,
        shape: float | None = None,
        scale: float | Table | None = None,
        covariance: Table | None = None,
        noise_precision: str | None = None,
        ties: str | TieFunction | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        oracle_precision: str | None = None,
        claims: Mapping[str, str] | None = None,
        constants: Mapping[str, float | str] | None = None,
        title: str | None = None,
        oracle: OracleFunction | None = None,
        G: float | None = None,
        B: float | None = None,
        l1_diameter: float | None = None,
        loss: OracleFunction | None = None,
        randomized: bool = False,
    ) -> None:
        if oracle is None and (G is not None or B is not None):
            raise ValueError(
                "G and B are computed from the losses; expected them with oracle= only"
            )
        if oracle is None and (l1_diameter is not None or loss is not None or randomized):
            raise ValueError(
                "l1_diameter, randomized and a callable loss describe your own solver; "
                "expected them with oracle= only"
            )
        if callable(ties):
            self._tie_rule, ties = ties, None
        if oracle is not None:
            box, horizon = [], None
            if size is None:
                box = parse_box(lower, upper, dimension)
                lower = upper = dimension = None
            if rounds is not None and losses is None and linear is None and experts is None:
                horizon, rounds = parse_count("rounds", rounds), None
            self._solver = Solver(oracle, box, horizon, G, B, l1_diameter, loss, randomized)

        grid = {"dimension": dimension, "lower": lower, "upper": upper, "size": size}
        variables = {"rounds": rounds, "data": data, "random": random, "seed": seed}
        tables = {"linear": linear, "experts": experts, "transform": transform}
        distribution_keys = {"distribution": distribution, "values": values, "weights": weights}
        sections = {
            "title": title,
            "domain": {
                **grid,
                "where": where,
                "points": points,
                "simplex": simplex,
                "choose": choose,
                "resolution": resolution,
                "paths": paths,
                "source": source,
                "target": target,
                "spanning_trees": spanning_trees,
                "assignment": assignment,
                "ranking": ranking,
                "knapsack": knapsack,
                "capacity": capacity,
            },
            "losses": {
                "formula" if isinstance(losses, str) else "table": losses,
                **tables,
                **variables,
            },
            "noise": {
                **distribution_keys,
                "quantile": quantile,
                "shape": shape,
                "scale": scale,
                "covariance": covariance,
                "eta": eta,
                "precision": noise_precision,
            },
            "oracle": {"ties": ties, "alpha": alpha, "beta": beta, "precision": oracle_precision},
            "constants": constants,
            "claims": claims,
        }
        self._build(convert_section(sections))

    @cached_property
    def dimension(self) -> int:
        """The number of coordinates of a point, d."""
        if self._solver and self._solver.box:
            return len(self._solver.box)
        with open_progress_line() as show_line:
            return self._base_source.get_dimension(self._solver is not None, show_line)

    @cached_property
    def points(self) -> NDArray[np.float64]:
        """The domain as a read-only array, whose row i is the point with index i.

        Raises ValueError if the domain is too large to list, or is only a solver's box.
        """
        with open_progress_line() as show_line:
            points = self._base_source.list_points(self._solver is not None, show_line)
        points.flags.writeable = False
        return points


class Game(Input):
    """A zero-sum game, in which x minimizes.

    `x` and `y` are arrays of points, or dicts with the keys of a domain. `payoff` is a table of x's
    points by y's, or a formula in x1.. and y1... In its place, `matrix` is A in the payoff x' A y.
    The other keywords are those of [noise].
    """

    def __init__(
        self,
        x: ArrayLike | Mapping[str, Any],
        y: ArrayLike | Mapping[str, Any],
        payoff: Table | None = None,
        *,
        matrix: Table | None = None,
        rounds: int,
        **noise: Any,
    ) -> None:
        payoff_key = "formula" if isinstance(payoff, str) else "table"
        sections = {
            "x": x if isinstance(x, Mapping) and not is_layout(x) else {"points": x},
            "y": y if isinstance(y, Mapping) and not is_layout(y) else {"points": y},
            "game": {payoff_key: payoff, "matrix": matrix, "rounds": rounds},
            "noise": noise,
        }
        self._build(convert_section(sections))


def load(
    path: File,
    *,
    oracle: OracleFunction | None = None,
    l1_diameter: float | None = None,
    randomized: bool = False,
) -> Problem:
    """Reads a problem file, or a game's. The keywords are those of `Problem`."""
    problem = Problem.__new__(Problem)
    if oracle is not None:
        problem._solver = Solver(oracle, [], l1_diameter=l1_diameter, randomized=randomized)
    elif l1_diameter is not None or randomized:
        raise ValueError("l1_diameter and randomized: expected them with oracle= only")
    return problem._build(Path(path).absolute())
