"""Time and memory."""

import resource
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

RIGHT = "def f(x): return x"
PROBLEM = RIGHT, "assert f(1) == 1"
BUSY = """
import time
def f(x):
    end = time.process_time() + {}
    while time.process_time() < end:
        sum(range(5000))
    return x
"""


@pytest.mark.parametrize(
    "body",
    [
        "import itertools\n    sum(itertools.repeat(0))",
        "try:\n        while True: pass\n    except: pass",
        "import signal\n    signal.pthread_sigmask(0, range(1, 32))\n    while True: pass",
        "while True: print('spam' * 1000)",
        "import threading\n    threading.Event().wait()",
    ],
    ids=["loop in C", "bare except", "blocked signals", "endless output", "deadlock"],
)
def test_a_time_out_and_the_run_goes_on(statuses, body):
    program = f"def f(x):\n    {body}\n    return x"
    assert statuses(*PROBLEM, program, RIGHT, options={"time_limit": 0.1}) == ["timeout", "pass"]


@pytest.mark.parametrize("block", ["b'x' * (10 << 20)", "str(len(kept))"])
def test_memory_is_a_limit_and_the_parent_stays_small(statuses, block):
    hog = f"kept = []\ndef f(x):\n    while True: kept.append({block})"
    options = {"memory_limit": 128, "time_limit": 20}
    statuses(*PROBLEM, RIGHT, options=options)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert statuses(*PROBLEM, hog, RIGHT, options=options) == ["limit", "pass"]
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 50_000


def test_an_endless_result_is_never_compared_in_part(statuses):
    reference, test = "def f(n): return iter([0] * n)", "assert list(f(2)) == [0, 0]"
    endless = "import itertools\ndef f(n): return itertools.repeat(0)"
    assert statuses(reference, test, endless) == ["wrong_answer"]


@pytest.mark.parametrize("workers", [1, 2])
def test_load_does_not_change_a_verdict(statuses, workers):
    spin = "import time\nwhile time.process_time() < 20: pass"
    with subprocess.Popen([sys.executable, "-Sc", spin]) as load:
        try:
            programs = BUSY.format(0.04), "import time\ndef f(x): return time.sleep(0.3) or x"
            options = {"time_limit": 0.1, "workers": workers}
            assert statuses(*PROBLEM, *programs, options=options) == ["pass", "pass"]
        finally:
            load.kill()


def test_the_limit_grows_with_the_references_time(statuses):
    slow, options = BUSY.format(0.3), {"time_limit": 0.1}
    assert statuses(*PROBLEM, slow, options=options) == ["timeout"]
    assert statuses(slow, PROBLEM[1], slow, options=options) == ["pass"]


def test_a_leftover_thread_does_not_hold_up_the_verdict(statuses):
    program = """
        import threading
        def f(x):
            threading.Thread(target=threading.Event().wait).start()
            return x
    """
    assert statuses(*PROBLEM, program) == ["pass"]


def test_slow_but_right_code_passes_and_time_outs_are_counted_apart(judge):
    evaluation = judge(
        "def f(n):\n    a, b = 0, 1\n    for _ in range(n): a, b = b, a + b\n    return a",
        "assert f(10) == 55\nassert f(1) == 1\nassert f(8) == 21",
        "def f(n): return max(n, 0) if n < 2 else f(n - 1) + f(n - 2)",
        "def f(n): return n",
        "def f(n):\n    while True: pass",
        suite="fuzzed",
        options={"time_limit": 0.5},
    )
    assert [row.status for row in evaluation.results] == ["pass", "wrong_answer", "timeout"]
    assert evaluation.summary.statuses == {"pass": 1, "wrong_answer": 1, "timeout": 1}


def test_time_outs_on_the_given_tests_leave_the_fuzzed_ones_to_be_run(judge):
    program = "def f(x):\n    while x in (101, 102, 103): pass\n    return x"
    test = "assert f(101) == 101\nassert f(102) == 102\nassert f(103) == 103"
    options = {"time_limit": 0.1}
    [row] = judge(
        RIGHT,
        test,
        program,
        suite="fuzzed",
        options=options,
        generator="def generator(rng): return (rng.randrange(50),)",
    ).results
    assert (row.status, row.given_passed) == ("timeout", 0)
    assert row.passed > 0
