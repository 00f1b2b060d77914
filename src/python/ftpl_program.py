"""The `ftpl` command of a wheel: calls the C++ program, which is linked into ftpl._core.

This module is outside the package, so that the command does not wait for the import of NumPy.
"""

import ctypes
import os
import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec

FAILURE_STATUS = 3


def load_core_library() -> ctypes.CDLL:
    package = find_spec("ftpl")
    core = package and PathFinder.find_spec("_core", package.submodule_search_locations)
    if core is None:
        raise OSError("the module ftpl._core is not installed")
    return ctypes.CDLL(core.origin)


def main() -> int:
    # Python's handler would defer Ctrl-C until the program returns.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        library = load_core_library()
    except OSError as error:
        # The status of an uncaught exception, 1, means that a claim is violated.
        print(f"ftpl: cannot load the program: {error}", file=sys.stderr)
        return FAILURE_STATUS
    arguments = [*map(os.fsencode, sys.argv), None]
    return int(library.ftpl_main(len(sys.argv), (ctypes.c_char_p * len(arguments))(*arguments)))
