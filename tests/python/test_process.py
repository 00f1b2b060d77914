"""Threads, signals and forks. Failures are deadlocks, so each test runs in a subprocess."""

import subprocess
import sys

import pytest

PRELUDE = """
import multiprocessing, os, signal, threading, time
import ftpl
problem = ftpl.Problem([0, 1], [[0, 1]], 0.5)
def estimate(draws=1e5):
    result = ftpl.stability(problem, method="plain", draws=draws, threads=2)
    return result.stability[0].estimate
"""


def run_script(script, prelude=PRELUDE):
    command = [sys.executable, "-c", prelude + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def test_the_gil_is_released_and_sigint_ends_an_unbounded_run():
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
before = estimate()
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    estimate(1e15)
except KeyboardInterrupt:
    print(estimate() == before)
"""
    assert run_script(script) == "True\n"


def test_a_terminal_shows_a_set_up_phase_and_ctrl_c_ends_it():
    # The signal follows the first progress line. Summing these losses would take hours.
    script = """
import io, sys
class Terminal(io.StringIO):
    def isatty(self):
        return True
    def write(self, text):
        super().write(text)
        if "summing losses" in text:
            os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
large = ftpl.Problem(
    losses="sin(w1 * t)", eta=0.5, dimension=2, lower=0, upper=1, size=1000, rounds=10**7
)
sys.stderr = Terminal()
try:
    ftpl.stability(large, round=10**7)
except KeyboardInterrupt:
    print("summing losses 0%" in sys.stderr.getvalue())
"""
    assert run_script(script) == "True\n"


def test_forked_children_after_a_parallel_run():
    script = """
before = estimate()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(estimate, [1e5] * 4) == [before] * 4, estimate() == before)
"""
    assert run_script(script) == "True True\n"


@pytest.mark.parametrize("before_fork", ["import ftpl", ""])
def test_fork_after_another_library_used_libgomp(before_fork):
    # The script acts as the other library: it runs a parallel region in ftpl's libgomp.
    libgomp = run_script(
        "print(next(line.split()[-1] for line in open('/proc/self/maps') if 'libgomp' in line))"
    ).strip()
    script = f"""
import ctypes, os, signal
region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda data: None)
ctypes.CDLL({libgomp!r}).GOMP_parallel(region, None, 2, 0)
{before_fork}
if os.fork() == 0:
    signal.alarm(60)
    exec({PRELUDE!r})
    print(estimate(), flush=True)
    os._exit(0)
os.wait()
"""
    assert run_script(script, prelude="") == run_script("print(estimate())")


def test_threads_share_a_problem():
    script = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(4) as pool:
    print(list(pool.map(estimate, [1e5] * 8)) == [estimate()] * 8)
"""
    assert run_script(script) == "True\n"
