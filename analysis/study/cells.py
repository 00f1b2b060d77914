"""Formats numbers and tables as Markdown."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from program import CommandRun, Json

DIGITS = 3


def format_number(value: float | str | None) -> str:
    if value is None:
        return ""
    rounded = float(f"{float(value):.{DIGITS}g}")
    return f"{rounded:g}".replace("e-0", "e-")  # 1000 and 1e-5, not 1e+03 and 1e-05


def format_ends(entry: Json) -> str:
    """Returns [lower, upper], rounded outward."""
    down = Context(DIGITS, ROUND_FLOOR).create_decimal(str(entry["lower"]))
    up = Context(DIGITS, ROUND_CEILING).create_decimal(str(entry["upper"]))
    return f"[{format_number(float(down))}, {format_number(float(up))}]"


def is_narrow(entry: Json) -> bool:
    lower, upper = float(entry["lower"]), float(entry["upper"])
    return upper - lower <= 1e-6 * abs(lower)


def format_interval(entry: Json | None) -> str:
    if entry is None:
        return ""
    return format_number(entry["estimate"]) + ("" if is_narrow(entry) else f" {format_ends(entry)}")


def format_bracket(entry: Json) -> str:
    """Formats an interval that has no estimate."""
    return format_number(entry["upper"]) if is_narrow(entry) else format_ends(entry)


def format_range(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return f"{format_number(ordered[0])} to {format_number(ordered[-1])}"


def format_problem_link(run: CommandRun, text: str | None = None) -> str:
    return f"[{text or run.problem}](../{run.arguments[1]})"


def format_claim_name(claim: Json) -> str:
    unpublished = "unpublished" in claim.get("source", "")
    return f"`{claim['name']}`" + (" (own, unpublished)" if unpublished else "")


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def format_row(cells: Sequence[object]) -> str:
        return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([format_row(header), "|" + "---|" * len(header), *map(format_row, rows)])
