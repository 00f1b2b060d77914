"""The commands that the study runs."""

import re
import shlex
from dataclasses import dataclass

import families
from program import ROOT, CommandRun, Json, StudyError, StudyRunner

PROBLEM_DIRECTORY = "analysis/study/problems"
EXACT_ORACLE = [
    "quadratic-1d",
    "rugged-1d",
    "relu-2d",
    "holes-2d",
    "waves-3d",
    "quadratic-4d",
    "corners-8d",
    "top3-16d",
]
PROBLEMS = [*EXACT_ORACLE, "approximate-1d"]
CONVEX = ["quadratic-1d", "holes-2d", "quadratic-4d"]
GAMES = ["pennies", "squared-distance", "gan"]
DOMAINS = ["paths", "spanning-trees", "top-k", "knapsack", "assignment", "ranking", "portfolio"]

RATES = "1e-5,1e-4,0.001,0.01,0.1,1"
SMALL_RATES = "1e-5,1e-4,0.001"
HORIZONS = "100,400,1600,6400"
LAST_ROUND = 100
ROUNDS = f"2,10,{LAST_ROUND}"
SHIFT_ETA = 0.01
DOMAIN_ROUND = 200
DOMAIN_ETA = 0.005
SAMPLING = "--rel-error 0.05 --max-draws 1e6"

BOUNDS = ["lemma3", "sn-stability", "sharp"]
TRIVIAL_BOUND = "stability <= D1"
LINEAR_CONJECTURE = "stability <= eta * G * D * d"

# The claim and the dimension of each hunt. The inequalities are conjectures below `sharp`.
HUNTS = [
    ("stability <= 0.5 * eta * G * D", 1),
    ("stability <= 1.5 * eta * G * D", 2),
    (LINEAR_CONJECTURE, 8),
    ("lemma3-1d", 1),
    ("sharp-1d", 1),
    ("monotonicity-1d", 1),
    ("lemma3", 2),
    ("sn-stability", 2),
    ("monotonicity", 2),
]


@dataclass
class StudyResults:
    catalogue: list[Json]
    growth: dict[str, list[CommandRun]]
    domains: list[CommandRun]
    shifts: list[CommandRun]
    lemmas: list[CommandRun]
    sweeps: list[CommandRun]
    small_rates: list[CommandRun]
    regrets: list[CommandRun]
    alternating: list[CommandRun]
    games: list[CommandRun]
    hunts: list[CommandRun]
    sharp_hunt: CommandRun
    runs: list[CommandRun]

    @property
    def checks(self) -> list[CommandRun]:
        return [run for run in self.runs if run.arguments[0] == "check"]


def get_problem_path(problem: str) -> str:
    return f"{PROBLEM_DIRECTORY}/{problem}.toml"


def format_claim_options(*names: str) -> str:
    return " ".join(f"--claim {shlex.quote(name)}" for name in names)


def check_family(runner: StudyRunner, family: str) -> list[CommandRun]:
    runs = []
    for d in families.list_dimensions(family):
        path = runner.results_directory / f"{family}-{d}.toml"
        path.write_text(families.FAMILIES[family](d), encoding="utf-8")
        runs.append(
            runner.run_command(
                f"check {shlex.quote(str(path))} --round {families.ROUND}"
                f" --rel-error {0.03 if d <= 100 else 0.08} "
                + format_claim_options(*BOUNDS, TRIVIAL_BOUND)
            )
        )
    return runs


def check_lemma_examples(runner: StudyRunner) -> list[CommandRun]:
    """Runs the command in the header comment of each file in analysis/lemmas."""
    runs = []
    for path in sorted(ROOT.glob("analysis/lemmas/*.toml")):
        command = re.search(r"^# +ftpl (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        if command is None:
            raise StudyError(f"{path} has no comment line of the form '#   ftpl COMMAND ...'")
        runs.append(runner.run_command(command[1]))
    return runs


def check_named_claims(runner: StudyRunner) -> None:
    """Runs `ties`, and the claims that `check` and `regret` omit by default."""
    one_round = f"--round {LAST_ROUND} --eta 0.1"
    for problem in EXACT_ORACLE:
        file = get_problem_path(problem)
        runner.run_command(f"check {file} {one_round} --claim lemma2 --claim lemma4 --draws 1e5")
        runner.run_command(f"ties {file} {one_round} {SAMPLING}")
        runner.run_command(f"regret {file} --eta theory --claim theorem2 --draws 2e4")
    runner.run_command(f"check {get_problem_path('approximate-1d')} {one_round} --claim sn-lemma5")
    for problem in CONVEX:
        runner.run_command(f"regret {get_problem_path(problem)} --learner ogd --horizon {HORIZONS}")


def refute_printed_steps(runner: StudyRunner) -> None:
    runner.run_command("check tests/cases/printed-step.toml --claim printed-lemma3-step")
    runner.run_command(
        f"regret {get_problem_path('square')} --claim printed-theorem1-step --draws 1000"
    )
    for claim in ("printed-ogd-identity", "printed-ogd-step"):
        runner.run_command(f"regret tests/cases/ogd-step.toml --learner ogd --claim {claim}")


def run_experiments(runner: StudyRunner) -> StudyResults:
    run = runner.run_command
    check_named_claims(runner)
    refute_printed_steps(runner)
    domain_claims = format_claim_options(
        *BOUNDS, "sharp-sparse", "sharp-widths", "monotonicity", "neu-bartok"
    )
    return StudyResults(
        catalogue=runner.load_catalogue(),
        growth={family: check_family(runner, family) for family in families.FAMILIES},
        domains=[
            run(
                f"check analysis/{domain}.toml --round {DOMAIN_ROUND} --eta {DOMAIN_ETA}"
                f" {SAMPLING} {domain_claims}"
            )
            for domain in DOMAINS
        ],
        shifts=[
            run(
                f"check {get_problem_path(problem)} --round {LAST_ROUND} --eta {SHIFT_ETA}"
                " --claim monotonicity --claim monotonicity-1d"
            )
            for problem in EXACT_ORACLE
        ],
        lemmas=check_lemma_examples(runner),
        sweeps=[
            run(f"check {get_problem_path(problem)} --round {ROUNDS} --eta {RATES} {SAMPLING}")
            for problem in PROBLEMS
        ],
        small_rates=[
            run(
                f"stability {get_problem_path(problem)} --round {LAST_ROUND}"
                f" --eta {SMALL_RATES} {SAMPLING}"
            )
            for problem in EXACT_ORACLE
        ],
        regrets=[
            run(
                f"regret {get_problem_path(problem)} --eta theory --horizon {HORIZONS}"
                " --rel-error 0.1 --max-draws 2e4 "
                + format_claim_options("lemma1", "theorem1", "sharp-regret", "sn-theorem1")
            )
            for problem in EXACT_ORACLE
        ],
        alternating=[
            run(f"regret analysis/regret-relu.toml --horizon {HORIZONS} --learner {learner}")
            for learner in ("ftpl --eta theory", "ftrl")
        ],
        games=[
            run(f"game analysis/game-{game}.toml" + ("" if game == "gan" else " --eta theory"))
            for game in GAMES
        ],
        hunts=[
            run(f"hunt {format_claim_options(claim)} --dimension {d} --budget 0.2")
            for claim, d in HUNTS
        ],
        sharp_hunt=run("hunt --claim sharp --dimension 1,2,4,8,16 --budget 0.3 --rel-error 0.03"),
        runs=runner.runs,
    )
