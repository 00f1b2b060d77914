"""Computes the value of each placeholder of page.md."""

import experiments
import families
from cells import (
    format_bracket,
    format_claim_name,
    format_ends,
    format_interval,
    format_number,
    format_problem_link,
    format_range,
    format_table,
)
from experiments import BOUNDS, StudyResults
from program import CONFIDENCE, CommandRun, Json
from queries import (
    collect_verdicts,
    find_evaluated_entries,
    find_total_entry,
    fit_growth_exponent,
    get_exponent,
    get_hunt,
    get_least_shift,
    is_printed_step,
    list_tight_lemmas,
    normalize_hunt_stability,
)


def format_exponent(exponent: Json) -> str:
    estimate = f"{round(exponent['estimate'], 2) + 0.0:.2f}"  # + 0.0 turns -0.0 into 0.0
    is_exact = exponent["upper"] - exponent["lower"] < 1e-4
    return estimate if is_exact else f"{estimate} {format_ends(exponent)}"


def render_growth_table(results: StudyResults) -> str:
    return format_table(
        [
            "Family",
            "Exponent of G",
            "of B",
            "of stability",
            *(f"of `{name}`" for name in BOUNDS),
        ],
        (
            [family]
            + [
                format_exponent(fit_growth_exponent(runs, quantity))
                for quantity in ("G", "B", "stability", *BOUNDS)
            ]
            for family, runs in results.growth.items()
        ),
    )


def compute_slack_factor(entry: Json) -> int:
    """Returns the bound over the stability, to the two digits that the sampling error supports."""
    return round(float(f"{1 / entry['ratio']:.2g}"))


def render_domain_table(results: StudyResults) -> str:
    names = [*BOUNDS, "sharp-sparse"]
    return format_table(
        ["Domain", "d", "Stability", *(f"`{name}`" for name in names)],
        (
            [format_problem_link(run), run.dimension, format_interval(run.result["stability"][0])]
            + [
                f"{compute_slack_factor(entry):,}" + "\\*" * entry["vacuous"]
                for entry in (find_total_entry(run, name) for name in names)
            ]
            for run in results.domains
        ),
    )


def render_shift_table(results: StudyResults) -> str:
    def format_cells(runs: list[CommandRun], index: int) -> list[str]:
        if index >= len(runs):
            return [""] * 3
        shift = runs[index].result["monotonicity"][0]["shift"]
        least_shift = get_least_shift(runs[index])
        return [runs[index].problem, format_number(shift), format_bracket(least_shift)]

    return format_table(
        ["Problem", "Paper's shift", "Least shift", "Domain", "Paper's shift", "Least shift"],
        (
            format_cells(results.shifts, index) + format_cells(results.domains, index)
            for index in range(max(len(results.shifts), len(results.domains)))
        ),
    )


def render_lemma_table(results: StudyResults) -> str:
    return format_table(
        ["Claim", "Ratio"],
        (
            [format_problem_link(run, f"`{entry['name']}`"), format_number(entry["ratio"])]
            for run, entry in list_tight_lemmas(results)
        ),
    )


def render_hunt_table(results: StudyResults) -> str:
    hunts = [run.result["hunt"] for run in results.hunts]
    return format_table(
        ["Claim", "d", "Verdict", "Ratio"],
        (
            [f"`{hunt['claim']}`", hunt["d"], hunt["verdict"], format_interval(hunt["ratio"])]
            for hunt in hunts
        ),
    )


def render_sharp_hunt_table(results: StudyResults) -> str:
    hunts = results.sharp_hunt.result["hunt"]["dimensions"]
    rows = {
        "Points": [len(hunt["witness"]["points"]) for hunt in hunts],
        "Ratio, estimated": [hunt["ratio"]["estimate"] for hunt in hunts],
        "Stability / (eta G D)": [normalize_hunt_stability(hunt) for hunt in hunts],
        "The same for the diagonal": [
            families.compute_diagonal_stability(hunt["d"]) / families.ETA for hunt in hunts
        ],
    }
    return format_table(
        ["d", *(str(hunt["d"]) for hunt in hunts)],
        ([title, *map(format_number, values)] for title, values in rows.items()),
    )


def format_counterexample_cells(results: StudyResults, name: str) -> str:
    """Returns three table cells: a link to a problem that violates claim `name`, and both sides."""
    run, entry = next(
        (run, entry)
        for run, entry in find_evaluated_entries(results.runs, name)
        if entry["verdict"] == "violated"
    )
    sides = [
        format_number(entry["witness"][side]) if entry["witness"] else format_interval(entry[side])
        for side in ("left", "right")
    ]
    return " | ".join([format_problem_link(run, f"`{name}`"), *sides])


def format_exponent_range(runs: list[CommandRun]) -> str:
    exponents = [get_exponent(run)["estimate"] for run in runs]
    return f"{min(exponents):.2f} to {max(exponents):.2f}"


def compute_placeholders(results: StudyResults) -> dict[str, object]:
    sparse_factors = [
        compute_slack_factor(find_total_entry(run, "sharp-sparse")) for run in results.domains
    ]
    linear_hunt = get_hunt(results, experiments.LINEAR_CONJECTURE)
    printed = [claim["name"] for claim in results.catalogue if is_printed_step(claim)]
    undecided_claims = [
        format_claim_name(claim)
        for claim in results.catalogue
        if "undecided" in collect_verdicts(results.runs, claim["name"])
    ]
    regret_entries = [entry for _, entry in find_evaluated_entries(results.regrets, "theorem1")]
    perturbed, regularized = (format_exponent(get_exponent(run)) for run in results.alternating)
    gaps = [e["left"]["estimate"] for _, e in find_evaluated_entries(results.games, "theorem3")]
    return {
        "claim_count": len(results.catalogue),
        "printed_count": len(printed),
        **{name.replace("-", "_"): format_counterexample_cells(results, name) for name in printed},
        "undecided_claims": ", ".join(undecided_claims) or "none",
        "run_count": len(results.runs),
        # The union bound over the runs.
        "joint_confidence": f"{1 - len(results.runs) * (1 - CONFIDENCE):.4f}",
        "growth_round": families.ROUND,
        "growth_eta": families.ETA,
        "first_fitted_dimension": families.FIRST_FITTED_DIMENSION,
        "last_dimension": families.DIMENSIONS[-1],
        "growth_table": render_growth_table(results),
        "domain_round": experiments.DOMAIN_ROUND,
        "domain_eta": experiments.DOMAIN_ETA,
        "domain_table": render_domain_table(results),
        "sparse_factors": format_range(sparse_factors),
        "last_round": experiments.LAST_ROUND,
        "shift_eta": experiments.SHIFT_ETA,
        "problem_count": len(results.shifts),
        "shift_table": render_shift_table(results),
        "lemma_table": render_lemma_table(results),
        "lemma5_verdict": " or ".join(sorted(collect_verdicts(results.runs, "sn-lemma5"))),
        "hunt_table": render_hunt_table(results),
        "sharp_hunt_table": render_sharp_hunt_table(results),
        "hunt_exponent": format_exponent(get_exponent(results.sharp_hunt)),
        "linear_witness_points": len(linear_hunt["witness"]["points"]),
        "linear_witness_dimension": linear_hunt["d"],
        "small_rates": format_range(map(float, experiments.SMALL_RATES.split(","))),
        "eta_exponents": format_exponent_range(results.small_rates),
        "horizons": format_range(map(float, experiments.HORIZONS.split(","))),
        "regret_case_count": len(regret_entries),
        "vacuous_regret_count": sum(entry["vacuous"] for entry in regret_entries),
        "regret_exponents_1d": format_exponent_range(
            [run for run in results.regrets if run.dimension == 1]
        ),
        "regret_exponents": format_exponent_range(
            [run for run in results.regrets if run.dimension > 1]
        ),
        "perturbed_exponent": perturbed,
        "regularized_exponent": regularized,
        "game_count": len(results.games),
        "game_gaps": format_range(gaps),
    }
