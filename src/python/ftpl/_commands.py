"""A function for each command of the program."""

import inspect
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, Unpack

import numpy as np

from . import _core, _options
from ._figure import render_images
from ._problem import File, Input, Table
from ._progress import open_progress_line
from ._result import Result
from ._tie_rule import attach_tie_rule
from ._values import format_layout, format_option_value, is_sequence, write_sigma_table

_Function = TypeVar("_Function", bound=Callable[..., Result])


def _format_options(command: str, options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for keyword, value in options.items():
        option = _core.find_option(command, keyword.replace("_", "-"))
        if value is None:
            continue
        if not option.flag:
            items = value if option.repeated and is_sequence(value) else [value]
            yield from ((option.name, format_option_value(keyword, item)) for item in items)
        elif not isinstance(value, bool | np.bool_):
            raise ValueError(f"{keyword}: got {value!r}; expected True or False")
        elif value:
            yield option.name, ""


def run(command: str, problem: Input | File | None = None, /, **options: Any) -> Result:
    """Runs the command of this name. `rel_error=0.01` is the program's `--rel-error 0.01`."""
    if isinstance(problem, Input):
        source = problem._get_source()
    elif isinstance(problem, str | os.PathLike):
        source = _core.Source(problem)
    elif problem is None:
        source = _core.Source()
    else:
        raise ValueError(f"got a {type(problem).__name__}; expected a Problem, a Game or a path")
    if problem is not None and callable(options.get("ties")):
        _core.find_option(command, "ties")  # raises if the command has no tie rule
        source = attach_tie_rule(options.pop("ties"), source)
    with open_progress_line() as show_line:
        result, messages = _core.run(
            command, source, list(_format_options(command, options)), show_line, render_images
        )
    for message in messages:
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return Result(result)


def _document_options(function: _Function) -> _Function:
    """Appends the library's description of each option to the docstring."""
    lines = [inspect.cleandoc(function.__doc__ or ""), ""]
    for command in _core.commands():
        if command.name == function.__name__:
            lines += [f"{o.name.replace('-', '_')}: {o.help}" for o in command.options]
    function.__doc__ = "\n".join(lines)
    return function


@contextmanager
def _write_temporary_file(name: str, contents: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="ftpl-") as directory:
        path = Path(directory, name)
        path.write_bytes(contents)
        yield path


@_document_options
def stability(problem: Input | File, **options: Unpack[_options.Stability]) -> Result:
    """Estimates how far the leader moves in a round, in total and per coordinate."""
    return run("stability", problem, **options)


@_document_options
def distribution(problem: Input | File, **options: Unpack[_options.Distribution]) -> Result:
    """Gives the mean play, each leader's probability, and their change in a round."""
    return run("distribution", problem, **options)


@_document_options
def check(problem: Input | File, **options: Unpack[_options.Check]) -> Result:
    """Estimates stability, checks monotonicity, and gives a verdict on each claim."""
    return run("check", problem, **options)


@_document_options
def oracle(problem: Input | File, sigma: Table, **options: Unpack[_options.Oracle]) -> Result:
    """Finds the exact minimizers of one round for each row of `sigma`, an array or a file."""
    if isinstance(sigma, Mapping):
        sigma = format_layout("sigma", sigma)
    if isinstance(sigma, str | os.PathLike):
        return run("oracle", problem, sigma=sigma, **options)
    with _write_temporary_file("sigma", write_sigma_table(sigma)) as path:
        return run("oracle", problem, sigma=path, **options)


@_document_options
def ties(problem: Input | File, **options: Unpack[_options.Ties]) -> Result:
    """Estimates stability under each tie rule, and checks at constructed ties."""
    return run("ties", problem, **options)


@_document_options
def hunt(problem: Input | File | None = None, **options: Unpack[_options.Hunt]) -> Result:
    """Searches for the problem that is worst for a claim, keeping what `problem` fixes."""
    return run("hunt", problem, **options)


@_document_options
def regret(problem: Input | File, **options: Unpack[_options.Regret]) -> Result:
    """Estimates a learner's regret and movement, and judges the bounds on them."""
    return run("regret", problem, **options)


@_document_options
def game(game: Input | File, **options: Unpack[_options.Play]) -> Result:
    """Finds an equilibrium by self-play, with its duality gap."""
    return run("game", game, **options)


@_document_options
def report(result: Result | File, **options: Unpack[_options.Common]) -> Result:
    """Makes the tables and figures of a result, or of a saved one or its directory."""
    if not isinstance(result, Result):
        return run("report", result, **options)
    if options.get("out") is None:
        raise ValueError("report: a result in memory has no output directory; expected out=")
    with _write_temporary_file("result.json", result.to_json().encode()) as path:
        return run("report", path, **options)


@_document_options
def claims(**options: Unpack[_options.Common]) -> Result:
    """Lists the built-in claims, with their statements, sources and premises."""
    return run("claims", **options)
