"""Draws the figures of the page, as SVG."""

import subprocess
from pathlib import Path

from experiments import BOUNDS, TRIVIAL_BOUND, StudyResults
from program import CommandRun, StudyError, StudyRunner
from queries import find_total_entry


def format_growth_row(run: CommandRun) -> str:
    """Returns d, the stability's estimate, lower and upper end, each bound and the trivial one."""
    stability = [run.result["stability"][0][key] for key in ("estimate", "lower", "upper")]
    bounds = [find_total_entry(run, name)["bound"] or "NaN" for name in (*BOUNDS, TRIVIAL_BOUND)]
    return " ".join(map(str, [run.dimension, *stability, *bounds]))


def draw_growth_figure(results: StudyResults) -> bytes:
    data = "\n\n\n".join(
        "\n".join(map(format_growth_row, runs)) for runs in results.growth.values()
    )
    script = f"families = '{' '.join(results.growth)}'\n$growth << END\n{data}\nEND\n"
    script += Path(__file__).with_name("growth.gp").read_text(encoding="utf-8")
    process = subprocess.run(
        ["gnuplot", "--default-settings"],
        input=script.encode(),
        stdout=subprocess.PIPE,
        check=False,
    )
    if process.returncode != 0:
        raise StudyError(f"gnuplot ended with status {process.returncode} on growth.gp")
    return process.stdout


def draw_figures(results: StudyResults, runner: StudyRunner) -> dict[str, bytes]:
    [sweep] = [run for run in results.sweeps if run.problem == "holes-2d"]
    [regret] = [run for run in results.regrets if run.problem == "holes-2d"]
    return {
        "growth": draw_growth_figure(results),
        "eta-holes-2d": runner.draw_figure(sweep, "stability-eta"),
        "regret-holes-2d": runner.draw_figure(regret, "regret-horizon"),
    }
