"""Renders the tables that are too long for the page, for tables.md in the results directory."""

from collections import Counter

from cells import format_claim_name, format_interval, format_number, format_table
from experiments import BOUNDS, LAST_ROUND, StudyResults
from program import CommandRun, Json
from queries import find_evaluated_entries, find_total_entry, get_growth_value


def render_growth(results: StudyResults) -> str:
    return format_table(
        ["Family", "d", "G", "B", "Stability", *BOUNDS],
        (
            [family, run.dimension]
            + [format_interval(get_growth_value(run, name)) for name in ("G", "B", "stability")]
            + [format_number(find_total_entry(run, name)["bound"]) for name in BOUNDS]
            for family, runs in results.growth.items()
            for run in runs
        ),
    )


def render_verdicts(results: StudyResults) -> str:
    rows = []
    for claim in results.catalogue:
        entries = [entry for _, entry in find_evaluated_entries(results.runs, claim["name"])]
        counts = Counter(entry["verdict"] for entry in entries)
        rows.append(
            [
                format_claim_name(claim),
                ", ".join(f"{verdict} {count}" for verdict, count in counts.most_common()),
                f"{sum(entry['vacuous'] for entry in entries)} of {len(entries)}",
            ]
        )
    return format_table(["Claim", "Verdicts", "Vacuous"], rows)


def format_vacuous_range(entries: list[Json], key: str) -> str:
    tried = sorted({entry[key] for entry in entries})
    vacuous = sorted({entry[key] for entry in entries if entry["vacuous"]})
    if not tried:
        return ""
    if not vacuous:
        return "never"
    if vacuous == tried:
        return "always"
    if vacuous == tried[-len(vacuous) :]:
        return f"from {vacuous[0]:g}"
    if vacuous == tried[: len(vacuous)]:
        return f"up to {vacuous[-1]:g}"
    return "at " + ", ".join(f"{value:g}" for value in vacuous)


def collect_bound_headings(runs: list[CommandRun]) -> dict[str, str]:
    """The headings of the bounds that have an exponent in these runs, by name."""
    bounds = [bound for run in runs for fit in run.result["scaling"] for bound in fit["bounds"]]
    return {
        bound["name"]: format_claim_name(bound) for bound in sorted(bounds, key=format_claim_name)
    }


def format_vacuous_table(runs: list[CommandRun], key: str, last_round: int | None = None) -> str:
    def find_total_entries(run: CommandRun, name: str) -> list[Json]:
        return [
            entry
            for _, entry in find_evaluated_entries([run], name)
            if entry["coordinate"] is None and last_round in (None, entry["round"])
        ]

    names = collect_bound_headings(runs)
    return format_table(
        ["Problem", *names.values()],
        (
            [
                run.problem,
                *(format_vacuous_range(find_total_entries(run, name), key) for name in names),
            ]
            for run in runs
        ),
    )


def format_exponent_table(runs: list[CommandRun]) -> str:
    names = collect_bound_headings(runs)
    rows = []
    for run in runs:
        fit: Json = next(iter(run.result["scaling"]), {"exponent": None, "bounds": []})
        bounds = {bound["name"]: bound["exponent"] for bound in fit["bounds"]}
        measured = format_interval(fit["exponent"]) or "no fit"
        if fit.get("excluded"):
            measured += f", from {fit['fitted'][0]:g} to {fit['fitted'][-1]:g}"
        rows.append([run.problem, measured, *(format_number(bounds.get(name)) for name in names)])
    return format_table(["Problem", "Measured", *names.values()], rows)


def render_games(results: StudyResults) -> str:
    return format_table(
        ["Game", "Rounds", "Expected gap", "Bound of `theorem3`", "Verdict"],
        (
            [
                run.problem,
                entry["round"],
                format_interval(entry["left"]),
                format_number(entry["bound"]),
                entry["verdict"] + ", vacuous" * entry["vacuous"],
            ]
            for run, entry in find_evaluated_entries(results.games, "theorem3")
        ),
    )


def render_full_tables(results: StudyResults) -> str:
    tables = {
        "Stability and its bounds by dimension": render_growth(results),
        "Verdicts, by problem, round, rate and coordinate": render_verdicts(results),
        f"Rates at which a bound on round {LAST_ROUND} is vacuous": format_vacuous_table(
            results.sweeps, "eta", LAST_ROUND
        ),
        "Horizons at which a bound on regret is vacuous": format_vacuous_table(
            results.regrets, "round"
        ),
        "Exponents of stability in eta": format_exponent_table(results.small_rates),
        "Exponents of regret in T": format_exponent_table(results.regrets),
        "Games": render_games(results),
        "Commands": format_table(
            ["Result", "Command"],
            ([run.result_path.name, f"`{run.command}`"] for run in results.runs),
        ),
    }
    return "\n".join(f"## {title}\n\n{table}\n" for title, table in tables.items())
