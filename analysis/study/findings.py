"""Checks the findings that page.md states in prose against the results.

Each check returns a dict from a quotation of page.md to whether the results support it.
"""

import math
from collections.abc import Iterable

from experiments import BOUNDS, LINEAR_CONJECTURE, StudyResults
from families import ETA as GROWTH_ETA
from families import FIRST_FITTED_DIMENSION, compute_diagonal_stability
from program import Json
from queries import (
    collect_verdicts,
    find_total_entry,
    fit_growth_exponent,
    get_exponent,
    get_growth_value,
    get_hunt,
    is_printed_step,
    list_monotonicity_entries,
    list_tight_lemmas,
    normalize_hunt_stability,
)

EXPONENT_TOLERANCE = 0.1


def is_near(exponent: Json, expected: float) -> bool:
    """Whether the whole interval `exponent` is within EXPONENT_TOLERANCE of `expected`."""
    return all(abs(exponent[end] - expected) <= EXPONENT_TOLERANCE for end in ("lower", "upper"))


def check_growth(results: StudyResults) -> dict[str, bool]:
    def has_exponents(quantity: str, *expected: float) -> bool:
        return all(
            is_near(fit_growth_exponent(results.growth[family], quantity), exponent)
            for family, exponent in zip(
                ("experts", "separable", "coupled", "diagonal"), expected, strict=True
            )
        )

    runs = [run for family_runs in results.growth.values() for run in family_runs]
    diagonal = [(run.dimension, run.result["stability"][0]) for run in results.growth["diagonal"]]
    return {
        "the d^2 of `sn-stability` and `sharp`": all(
            has_exponents(name, 2, 2, 2, 2) for name in ("sn-stability", "sharp")
        ),
        "nearly constant for experts, linear on separable and coupled grids, and d^1.5": (
            has_exponents("stability", 0, 1, 1, 1.5)
        ),
        "D is 1 throughout": all(run.result["problem"]["D"] == 1 for run in runs),
        "G is at most 3": all(get_growth_value(run, "G")["upper"] <= 3.000001 for run in runs),
        "neither hides a factor of d": has_exponents("G", 0, 0, 0, 0),
        "B is proportional to d, except for experts": has_exponents("B", 0, 1, 1, 1),
        "At d = 100 both published bounds are vacuous in every family": [
            find_total_entry(run, "lemma3")["vacuous"]
            and find_total_entry(run, "sn-stability")["vacuous"]
            for run in runs
            if run.dimension == 100
        ]
        == [True] * len(results.growth),
        "a stability near eta G D d^1.5 / sqrt(2 pi)": all(
            math.isclose(
                compute_diagonal_stability(d),
                GROWTH_ETA * d**1.5 / math.sqrt(2 * math.pi),
                rel_tol=0.01,
            )
            for d, _ in diagonal
            if d >= FIRST_FITTED_DIMENSION
        ),
        "lies in every measured interval": all(
            interval["lower"] <= compute_diagonal_stability(d) <= interval["upper"]
            for d, interval in diagonal
        ),
    }


def check_domains(results: StudyResults) -> dict[str, bool]:
    def get_values(name: str, key: str) -> list[float]:
        return [find_total_entry(run, name)[key] for run in results.domains]

    return {
        "The bounds are loose on combinatorial domains": (
            max(get_values("sharp-sparse", "ratio")) < 0.1
        ),
        "Even the best, `sharp-sparse`": all(
            sparse <= other * (1 + 1e-9)
            for name in BOUNDS
            for sparse, other in zip(
                get_values("sharp-sparse", "bound"), get_values(name, "bound"), strict=True
            )
        ),
        "All of these bounds hold": all(
            collect_verdicts(results.domains, name) == {"holds"}
            for name in (*BOUNDS, "sharp-sparse")
        ),
        "It is never vacuous here": not any(get_values("sharp-sparse", "vacuous")),
        "`sn-stability` always is": all(get_values("sn-stability", "vacuous")),
    }


def check_shifts(results: StudyResults) -> dict[str, bool]:
    entries = list_monotonicity_entries(results.checks)
    fractions = {"monotonicity-1d": 1 / 2, "monotonicity": 2 / 3}
    return {
        "The paper's shift was proved sufficient": {e["verdict"] for e in entries} == {"holds"},
        "None needs more than half of it for d = 1, or two thirds above": all(
            entry["least_shift"]["upper"] <= fractions[entry["name"]] * entry["shift"] * (1 + 1e-6)
            for entry in entries
        ),
        "comes within 1% of both fractions": all(
            get_hunt(results, name)["ratio"]["lower"] >= 0.99 * fraction
            for name, fraction in fractions.items()
        ),
    }


def check_lemmas(results: StudyResults) -> dict[str, bool]:
    return {
        "holds on a linked problem that makes it nearly tight": all(
            entry["verdict"] == "holds" and entry["ratio"] >= 0.8
            for _, entry in list_tight_lemmas(results)
        )
    }


def is_unit_square_witness(witness: Json) -> bool:
    """Whether `witness` is the worst problem for d = 2 that page.md describes."""
    rows = sorted(zip(witness["points"], witness["cumulative_loss"], witness["loss"], strict=True))
    return [point for point, _, _ in rows] == [[0, 0], [0, 1], [1, 0], [1, 1]] and all(
        math.isclose(witness["eta"] * cumulative_loss, max(point) / 2, abs_tol=0.01)
        and math.isclose(loss, sum(point), abs_tol=0.01)
        for point, cumulative_loss, loss in rows
    )


def check_hunts(results: StudyResults) -> dict[str, bool]:
    hunts = {hunt["d"]: hunt for hunt in results.sharp_hunt.result["hunt"]["dimensions"]}
    factors_over_diagonal = [
        normalize_hunt_stability(hunt) * GROWTH_ETA / compute_diagonal_stability(d)
        for d, hunt in hunts.items()
    ]
    return {
        "A bound of eta G D d is false": (
            get_hunt(results, LINEAR_CONJECTURE)["verdict"] == "violated"
        ),
        "The hunt finds no counterexample to `sharp`": all(
            hunt["verdict"] != "violated" for hunt in hunts.values()
        ),
        "its advantage over the diagonal shrinks as d grows": (
            factors_over_diagonal == sorted(factors_over_diagonal, reverse=True)
        ),
        "the corners of the unit square": is_unit_square_witness(hunts[2]["witness"]),
    }


def check_rates_and_regret(results: StudyResults) -> dict[str, bool]:
    perturbed, regularized = map(get_exponent, results.alternating)
    lemma3_exponents = [
        bound["exponent"]
        for run in results.sweeps
        for fit in run.result["scaling"]
        for bound in fit["bounds"]
        if bound["name"] == "lemma3"
    ]
    return {
        "Stability is linear in a small eta": all(
            is_near(get_exponent(run), 1) for run in results.small_rates
        ),
        "Lemma 3 gives only sqrt(eta)": {round(value, 2) for value in lemma3_exponents} == {0.5},
        "`theorem1` holds": collect_verdicts(results.regrets, "theorem1") == {"holds"},
        "An l2 regularizer cannot replace the noise": (
            is_near(regularized, 1) and perturbed["upper"] < 2 / 3
        ),
        "Theorem 3 holds": collect_verdicts(results.games, "theorem3") == {"holds"},
    }


def list_unexpected_verdicts(results: StudyResults) -> list[str]:
    """Lists claims never judged, true claims that were violated, and false ones that were not."""
    hunts = [run.result["hunt"] for run in results.runs if "hunt" in run.result]
    messages = []
    for claim in results.catalogue:
        name = claim["name"]
        verdicts = collect_verdicts(results.runs, name)
        verdicts |= {hunt["verdict"] for hunt in hunts if hunt["claim"] == name}
        if not verdicts:
            messages.append(f"claim {name} was never judged")
        elif ("violated" in verdicts) != is_printed_step(claim):
            messages.append(f"claim {name} was {'not ' * is_printed_step(claim)}violated")
    return messages


def list_unsupported_findings(findings: Iterable[tuple[str, bool]], template: str) -> list[str]:
    """Lists each quotation that is unsupported, or that `template` no longer contains."""
    text = " ".join(template.split())
    return [
        f'the results contradict "{quotation}"'
        if quotation in text
        else f'page.md does not contain the checked finding "{quotation}"'
        for quotation, is_supported in findings
        if not is_supported or quotation not in text
    ]


def list_disagreements(results: StudyResults, template: str) -> list[str]:
    checks = (
        check_growth,
        check_domains,
        check_shifts,
        check_lemmas,
        check_hunts,
        check_rates_and_regret,
    )
    findings = [finding for check in checks for finding in check(results).items()]
    return list_unexpected_verdicts(results) + list_unsupported_findings(findings, template)
