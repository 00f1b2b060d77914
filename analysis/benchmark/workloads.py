"""Writes the benchmark's problem files, their seeded data and their noise vectors."""

import argparse
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import losses
from domains import Domain, Grid, RandomPoints, TopK
from losses import Array, LossFamily

NOISE_VECTOR_COUNT = 2_000_000
RARITY = 1000


@dataclass(frozen=True)
class Workload:
    """A problem whose last round is measured.

    A rare variant divides eta by `rarity` and multiplies the earlier rounds' losses by it. The
    leader then has the same distribution, but moves about that many times less often.
    """

    base_name: str
    domain: Domain
    family: LossFamily
    base_eta: float
    rounds: int = 400
    rarity: int = 1

    @property
    def name(self) -> str:
        return self.base_name + ("-rare" if self.rarity > 1 else "")

    @property
    def eta(self) -> float:
        return self.base_eta / self.rarity

    def make_rare_variant(self) -> "Workload":
        return replace(self, rarity=RARITY)

    def get_problem_path(self, directory: Path) -> Path:
        return directory / f"{self.name}.toml"

    def get_sigma_path(self, directory: Path) -> Path:
        return directory / f"{self.name}-sigma.npy"

    def get_data_path(self, directory: Path) -> Path:
        return directory / f"{self.name}-losses.{'csv' if self.family.formula else 'npy'}"

    def write(self, directory: Path) -> None:
        """Writes the problem, its rare variant and the noise vectors, unless they exist."""
        if self.get_sigma_path(directory).exists():
            return
        directory.mkdir(parents=True, exist_ok=True)
        self._write_problem(directory)
        self.make_rare_variant()._write_problem(directory)
        shape = (NOISE_VECTOR_COUNT, self.domain.dimension)
        temporary_path = directory / "unfinished.npy"
        np.save(temporary_path, self._make_generator("noise").exponential(1 / self.eta, shape))
        temporary_path.rename(self.get_sigma_path(directory))

    def _write_problem(self, directory: Path) -> None:
        rows = self.family.draw(
            self._make_generator("losses"), self.rounds, self.domain.make_points()
        )
        data_file = self.get_data_path(directory)
        keys = f'{self.family.key} = "{data_file.name}"'
        if self.family.formula:
            dimension = self.domain.dimension
            names = [*(f"x{k + 1}" for k in range(dimension)), "y"][: rows.shape[1]]
            np.savetxt(data_file, rows, "%.17g", ",", header=",".join(names), comments="")
            formula = self.family.formula(dimension)
            if self.rarity > 1:
                formula = f"(t < T ? {self.rarity} : 1) * ({formula})"
            keys += f'\nformula = "{formula}"'
        else:
            factors = np.full((self.rounds, 1), self.rarity, np.min_scalar_type(self.rarity))
            factors[-1] = 1
            np.save(data_file, rows * factors)
        domain = self.domain.write(directory / f"{self.base_name}-points.npy")
        self.get_problem_path(directory).write_text(
            f'title = "{self.name}"\n\n[domain]\n{domain}\n\n[losses]\n{keys}\n'
            f"rounds = {self.rounds}\n\n[noise]\neta = {self.eta:g}\n"
        )

    def read_cumulative_losses(self, directory: Path, points: Array) -> tuple[Array, Array]:
        """L_T and L_(T+1) at each point, from the data that ftpl reads."""
        if self.family.formula:
            rows = np.loadtxt(self.get_data_path(directory), delimiter=",", skiprows=1)
            before = self.rarity * self.family.total(points, rows[:-1])
        else:
            rows = np.load(self.get_data_path(directory), mmap_mode="r")
            before = self.family.total(points, rows[:-1])
        return before, before + self.family.total(points, rows[-1:])

    def _make_generator(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(zlib.crc32(f"{self.base_name} {purpose}".encode()))


SETS = {
    "reference": [
        Workload("relu-2d", Grid(2, 257), losses.RELU, 0.05),
        Workload("quadratic-2d", Grid(2, 257), losses.QUADRATIC, 0.02),
        Workload("waves-3d", Grid(3, 41), losses.WAVES, 0.2),
        Workload("relu-4d", Grid(4, 17), losses.RELU, 0.05),
        Workload("waves-6d", Grid(6, 7), losses.WAVES, 0.2),
        Workload("cloud-8d", RandomPoints(8, 20_000), losses.WAVES, 0.2),
        Workload("experts-10d", Grid(10, 2, lower=0), losses.COINS, 0.01, rounds=10_000),
        Workload("experts-16d", Grid(16, 2, lower=0), losses.COINS, 0.1),
    ],
    "fresh": [
        Workload("logistic-2d", RandomPoints(2, 50_000), losses.LOGISTIC, 0.02, rounds=600),
        Workload("shell-3d", Grid(3, 49, shell=(0.3, 0.95)), losses.CAUCHY, 0.03, rounds=300),
        Workload("quadratic-5d", Grid(5, 11), losses.QUADRATIC, 0.04, rounds=200),
        Workload("absolute-7d", RandomPoints(7, 8_000), losses.ABSOLUTE, 0.02, rounds=1000),
        Workload("quadratic-8d", Grid(8, 4), losses.QUADRATIC, 0.02, rounds=300),
        Workload("quadratic-12d", RandomPoints(12, 30_000), losses.QUADRATIC, 0.05, rounds=250),
        Workload("cube-12d", Grid(12, 2), losses.CAUCHY, 0.05, rounds=2000),
        Workload("top5-16d", TopK(16, 5), losses.LINEAR, 0.1, rounds=1000),
    ],
}
WORKLOADS = {workload.name: workload for members in SETS.values() for workload in members}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory
    for workload in WORKLOADS.values():
        workload.write(directory)


if __name__ == "__main__":
    main()
