"""Point sets. Each is defined as a [domain] table for ftpl and as an array for the peers."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from losses import Array


@dataclass(frozen=True)
class Grid:
    """A grid on [lower, 1]^dimension; `shell` restricts the squared norm to an interval."""

    dimension: int
    size: int
    lower: int = -1
    shell: tuple[float, float] | None = None

    def make_points(self) -> Array:
        indices = np.indices([self.size] * self.dimension).reshape(self.dimension, -1)
        points = np.linspace(self.lower, 1, self.size)[indices.T]
        if self.shell:
            squares = (points**2).sum(axis=1)
            points = points[(self.shell[0] <= squares) & (squares <= self.shell[1])]
        return np.ascontiguousarray(points)

    def write(self, _points_file: Path) -> str:
        return self.format_keys()

    def format_keys(self) -> str:
        keys = f"dimension = {self.dimension}\nlower = {self.lower}\nupper = 1\nsize = {self.size}"
        if self.shell:
            squares = " + ".join(f"w{k + 1}^2" for k in range(self.dimension))
            keys += f'\nwhere = "{self.shell[0]} <= {squares} && {squares} <= {self.shell[1]}"'
        return keys


@dataclass(frozen=True)
class RandomPoints:
    """Seeded uniform points in [-1, 1]^dimension."""

    dimension: int
    count: int

    def make_points(self) -> Array:
        generator = np.random.default_rng([self.dimension, self.count])
        return generator.uniform(-1, 1, (self.count, self.dimension))

    def write(self, points_file: Path) -> str:
        np.save(points_file, self.make_points())
        return f'points = "{points_file.name}"'


@dataclass(frozen=True)
class TopK:
    """The 0/1 vectors with `ones` ones."""

    dimension: int
    ones: int

    def make_points(self) -> Array:
        subsets = np.array(list(itertools.combinations(range(self.dimension), self.ones)))
        return np.asarray(np.eye(self.dimension)[subsets].sum(axis=1))

    def write(self, _points_file: Path) -> str:
        return f"simplex = {self.dimension}\nchoose = {self.ones}"


Domain = Grid | RandomPoints | TopK
