"""Selects entries from the results of the study, and derives values from them."""

from collections.abc import Iterable

from experiments import StudyResults
from families import FIRST_FITTED_DIMENSION, fit_exponent
from program import CommandRun, Json


def find_evaluated_entries(runs: Iterable[CommandRun], name: str) -> list[tuple[CommandRun, Json]]:
    return [
        (run, entry)
        for run in runs
        for entry in run.result.get("claims", [])
        if entry["name"] == name and entry["verdict"] != "skipped"
    ]


def find_total_entry(run: CommandRun, name: str) -> Json:
    """Returns the entry of claim `name` for the sum over coordinates, in a run of one round."""
    [entry] = [e for e in run.result["claims"] if e["name"] == name and e["coordinate"] is None]
    return dict(entry)


def collect_verdicts(runs: Iterable[CommandRun], name: str) -> set[str]:
    return {entry["verdict"] for _, entry in find_evaluated_entries(runs, name)}


def is_printed_step(claim: Json) -> bool:
    return bool(claim["name"].startswith("printed-"))


def list_tight_lemmas(results: StudyResults) -> list[tuple[CommandRun, Json]]:
    """Returns the entries of the opt-in claims that have a ratio, on their example problems."""
    return [
        (run, entry)
        for claim in results.catalogue
        if claim["only_when_named"] and not is_printed_step(claim)
        for run, entry in find_evaluated_entries(results.lemmas, claim["name"])
        if entry["ratio"]
    ]


def list_monotonicity_entries(runs: list[CommandRun]) -> list[Json]:
    return [
        entry
        for name in ("monotonicity-1d", "monotonicity")
        for _, entry in find_evaluated_entries(runs, name)
    ]


def get_least_shift(run: CommandRun) -> Json:
    """Returns the bracket on the least shift that suffices for every coordinate."""
    brackets = [entry["least_shift"] for entry in run.result["monotonicity"]]
    return {end: max(float(bracket[end]) for bracket in brackets) for end in ("lower", "upper")}


def get_hunt(results: StudyResults, claim: str) -> Json:
    [hunt] = [run.result["hunt"] for run in results.hunts if run.result["hunt"]["claim"] == claim]
    return dict(hunt)


def normalize_hunt_stability(hunt: Json) -> float:
    """Returns the stability of the hunt's witness in units of eta G D."""
    unit = hunt["witness"]["eta"] * hunt["witness"]["G"] * hunt["problem"]["D"]
    return float(hunt["stability"]["estimate"] / unit)


def get_exponent(run: CommandRun) -> Json:
    return dict(run.result["scaling"][0]["exponent"])


def get_growth_value(run: CommandRun, quantity: str) -> Json:
    """Returns an interval. `quantity` is "stability", "G", "B" or the name of a bound."""
    if quantity == "stability":
        return dict(run.result["stability"][0])
    if quantity in ("G", "B"):
        value = find_total_entry(run, "sharp")[quantity]
        return {"estimate": value, "lower": value, "upper": value}
    return dict(find_total_entry(run, quantity)["right"])


def fit_growth_exponent(runs: list[CommandRun], quantity: str) -> Json:
    fitted = [run for run in runs if run.dimension >= FIRST_FITTED_DIMENSION]
    return fit_exponent(
        [run.dimension for run in fitted], [get_growth_value(run, quantity) for run in fitted]
    )
