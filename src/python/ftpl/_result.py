"""What a command gives back."""

import html
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _core
from ._figure import Figure
from ._frames import make_frame

if TYPE_CHECKING:
    import pandas as pd


class Record(dict[str, Any]):
    """An object of the JSON, whose keys are attributes too."""

    def __getattribute__(self, name: str) -> Any:
        return self[name] if name in self else super().__getattribute__(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Result:
    """The keys of the JSON are attributes, as in `result.stability[0].estimate`."""

    def __init__(self, core: _core.Result) -> None:
        self._core = core

    def to_json(self) -> str:
        """What the program prints with --json."""
        return self._core.json_text()

    def to_dict(self) -> dict[str, Any]:
        """The same, parsed."""
        return dict(json.loads(self.to_json()))

    def to_frame(self, section: str | None = None) -> "pd.DataFrame":
        """A row for each entry of a section, by default the one that answers the command.

        A list within the entries is named like its CSV file, as in "stability-coordinates".
        """
        document = self.to_dict()
        name = section or self._core.get_main_section()
        sections = [key for key, value in document.items() if isinstance(value, list | dict)]
        if name == "oracle" and name in sections:
            return make_frame(document[name]["rows"] or document[name]["most_frequent"])
        if name in sections:
            entries = document[name]
            return make_frame(entries if isinstance(entries, list) else [entries])
        if records := json.loads(self._core.dump_records(name)):
            return make_frame(records)
        names = list(dict.fromkeys([*self._core.list_table_names(), *sections]))
        raise ValueError(f"no section is named {name!r}; expected one of {names}")

    def to_latex(self, section: str | None = None) -> str:
        """The booktabs table that `out=` writes for a section, with intervals rounded outward."""
        return self._core.to_latex(section or "")

    @cached_property
    def figures(self) -> list[Figure]:
        """The figures that `out=` would write."""
        return [Figure(description) for description in self._core.describe_figures()]

    def get_figure(self, name: str) -> Figure:
        """The one of `figures` with this name, such as "stability-eta"."""
        figures = {figure.name: figure for figure in self.figures}
        if name not in figures:
            raise ValueError(f"no figure is named {name!r}; the result has {list(figures)}")
        return figures[name]

    @property
    def exit_status(self) -> int:
        """The program's: 1 if a claim is violated or `strict` fails, and otherwise 0."""
        return self._core.exit_status()

    @cached_property
    def _record(self) -> Record:
        return Record(json.loads(self.to_json(), object_hook=Record))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._record:
            raise AttributeError(f"the result has no attribute {name!r}")
        return self._record[name]

    def __getitem__(self, key: str) -> Any:
        return self._record[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._record]

    def __getstate__(self) -> str:
        return self.to_json()

    def __setstate__(self, text: str) -> None:
        self._core = _core.Result.parse(text)

    def __repr__(self) -> str:
        return self._core.table_text()

    def _repr_html_(self) -> str:
        tables = [_format_table_html(table) for table in self._core.tables()]
        return "\n".join(tables + [figure._repr_html_() for figure in self.figures])


def _format_element(name: str, text: str) -> str:
    return f"<{name}>{html.escape(text)}</{name}>" if text or name != "h4" else ""


def _format_table_html(table: _core.Table) -> str:
    rows = ["".join(_format_element("td", cell.text) for cell in row) for row in table.rows]
    parts = [_format_element("h4", table.title)]
    if rows:
        head = "".join(_format_element("th", column) for column in table.columns)
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        parts.append(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
    parts += [_format_element("p", note) for note in table.notes]
    # The classes keep a notebook from reading dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
