"""Small and large inputs that were not used for tuning. Each writes its files on first use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from losses import Array

ArrayFactory = Callable[[np.random.Generator], Array]

NOISE_VECTOR_COUNT = 1000
TABLE_POINTS = 12_500  # A thousand rounds take 100 MB.
LOSSES = """[losses]
formula = "tanh(3 * abs(w1*a + w2*b - c)) + w1 * w2 * c / 4"
random = { a = "normal(0, 1)", b = "normal(0, 1)", c = "uniform(-0.5, 1)" }
"""


@dataclass(frozen=True)
class Input:
    """A problem and a game. In their texts, @ stands for the name."""

    name: str
    dimension: int
    problem: str
    game: str
    arrays: dict[str, ArrayFactory] = field(default_factory=dict)

    def write(self, directory: Path) -> Path:
        """Returns the stem of the files: .toml, -game.toml, -hunt.toml and -sigma.npy."""
        stem = directory / self.name
        if Path(f"{stem}.toml").exists():
            return stem
        generator = np.random.default_rng(list(self.name.encode()))
        for part, make in self.arrays.items():
            np.save(f"{stem}-{part}.npy", make(generator))
        np.save(
            f"{stem}-sigma.npy", generator.exponential(10, (NOISE_VECTOR_COUNT, self.dimension))
        )
        domain = self.problem.partition("[losses]")[0]
        for suffix, text in {"-game": self.game, "-hunt": domain, "": self.problem}.items():
            Path(f"{stem}{suffix}.toml").write_text(text.replace("@", self.name))
        return stem


def _format_square_grid(section: str, sides: tuple[int, int]) -> str:
    return f"[{section}]\nlower = -1\nupper = 1\nsize = {list(sides)}\n"


def _format_problem(domain: str, losses: str) -> str:
    return f'{domain}{losses}[noise]\neta = "1 / sqrt(T)"\n'


def _make_grid_input(name: str, sides: tuple[int, int], rounds: int) -> Input:
    payoff = "tanh(3 * abs(x1 - y1)) + x2 * y2"
    return Input(
        name,
        2,
        _format_problem(_format_square_grid("domain", sides), f"{LOSSES}rounds = {rounds}\n"),
        f"{_format_square_grid('x', sides)}{_format_square_grid('y', (3, 3))}"
        f'[game]\nformula = "{payoff}"\n'
        f"rounds = {rounds}\n",
    )


def _draw_uniform(rows: int, columns: int, generator: np.random.Generator) -> Array:
    return generator.random((rows, columns))


def _make_table_input(name: str, rounds: int) -> Input:
    table = 'table = "@-table.npy"\n'
    columns = (100, TABLE_POINTS // 100)
    players = _format_square_grid("x", (100, rounds // 100)) + _format_square_grid("y", columns)
    return Input(
        name,
        2,
        _format_problem(_format_square_grid("domain", columns), f"[losses]\n{table}"),
        f"{players}[game]\n{table}rounds = 1000\n",
        {"table": partial(_draw_uniform, rounds, TABLE_POINTS)},
    )


def _make_random_points_input(name: str, dimension: int, count: int, rounds: int) -> Input:
    points = 'points = "@-points.npy"\n'
    payoff = " + ".join(f"x{k}*y{k}" for k in range(1, dimension + 1))
    return Input(
        name,
        dimension,
        _format_problem(f"[domain]\n{points}", '[losses]\nlinear = "@-gradients.npy"\n'),
        f'[x]\n{points}[y]\nsimplex = {dimension}\n[game]\nformula = "{payoff}"\n'
        f"rounds = {rounds}\n",
        {
            "points": partial(_draw_uniform, count, dimension),
            "gradients": partial(_draw_uniform, rounds, dimension),
        },
    )


INPUTS = {
    scale_input.name: scale_input
    for scale_input in [
        _make_grid_input("tiny", (3, 4), 10),
        _make_grid_input("1e6-points", (1000, 1000), 10),
        _make_grid_input("1e7-points", (3162, 3163), 10),
        _make_grid_input("1e4-rounds", (30, 30), 10**4),
        _make_grid_input("1e5-rounds", (30, 30), 10**5),
        _make_table_input("100MB", 1000),
        _make_table_input("1GB", 10_000),
        _make_random_points_input("256d", 256, 2000, 100),
        _make_grid_input("medium", (50, 50), 400),
    ]
}
