"""Measures the stability of Follow-the-Perturbed-Leader and checks claims about it.

    problem = ftpl.Problem(points=[0, 1], losses=[[0, 1]], eta=0.5)
    ftpl.check(problem)

Each command of the program is a function here, with its options as keywords.
"""

from . import _core
from ._commands import (
    check,
    claims,
    distribution,
    game,
    hunt,
    oracle,
    regret,
    report,
    run,
    stability,
    ties,
)
from ._figure import Figure
from ._problem import Game, Problem, load
from ._result import Record, Result
from ._tie_rule import TieContext

__version__ = _core.version
__all__ = [
    "Figure",
    "Game",
    "Problem",
    "Record",
    "Result",
    "TieContext",
    "check",
    "claims",
    "distribution",
    "game",
    "hunt",
    "load",
    "oracle",
    "regret",
    "report",
    "run",
    "stability",
    "ties",
]
