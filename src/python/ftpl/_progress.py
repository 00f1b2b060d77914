"""The progress line of a long-running call."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def open_progress_line() -> Iterator[Callable[[str], None]]:
    """Yields a function that replaces the line on a terminal or in a notebook, until exit."""
    stream = sys.stderr
    # ipykernel's streams are not terminals, but notebooks interpret a carriage return.
    in_notebook = type(stream).__module__.startswith("ipykernel")
    shown_width = 0

    def show_line(text: str) -> None:
        nonlocal shown_width
        if not (text or shown_width):
            return
        if in_notebook or (hasattr(stream, "isatty") and stream.isatty()):
            stream.write(f"\r{text.ljust(shown_width)}\r")
            stream.flush()
            shown_width = len(text)

    try:
        yield show_line
    finally:
        show_line("")
