"""Flattens the records of a result into a tidy data frame."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# The keys whose values are text, even if a user wrote "inf" or "nan" there.
_TEXT_KEYS = frozenset({"name", "title", "claim", "statement", "rule", "ties", "command", "input"})


def _restore_floats(value: Any) -> Any:
    """Converts the strings that stand for non-finite numbers in JSON."""
    if isinstance(value, list):
        return [_restore_floats(item) for item in value]
    return float(value) if value in ("inf", "-inf", "nan") else value


def _flatten_record(
    record: dict[str, Any], prefix: str, row: dict[str, Any], omitted: set[str]
) -> None:
    """Adds the cells of `record` to `row`, and the keys that are no columns to `omitted`."""
    for key, value in record.items():
        if isinstance(value, dict):
            omitted.add(prefix + key)
            _flatten_record(value, f"{prefix}{key}.", row, omitted)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            omitted.add(prefix + key)
        else:
            row[prefix + key] = value if key in _TEXT_KEYS else _restore_floats(value)


def make_frame(records: list[dict[str, Any]]) -> "pd.DataFrame":
    """Nested keys become columns such as `left.upper`. Lists of objects are omitted."""
    import pandas as pd

    rows: list[dict[str, Any]] = [{} for _ in records]
    omitted: set[str] = set()
    for record, row in zip(records, rows, strict=True):
        _flatten_record(record, "", row, omitted)
    # Where such a key is null or an empty list, it has left a column.
    return pd.DataFrame(rows).drop(columns=list(omitted), errors="ignore")
