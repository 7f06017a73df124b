"""A script runs as it would under `python`, on real descriptors, afresh for each test."""

import pytest

from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode


def run(runner, source, *texts, fresh=True, **limits):
    program = Program(source, "", script=True, fresh=fresh)
    return runner.run(program, pack(encode((text,)) for text in texts), **limits).outcomes


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize(
    "source",
    [
        "print(input())",
        "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())",
        "print(open(0).read(), end='')",
        "import os; os.write(1, os.read(0, 99))",
        "import os; os.write(1, os.read(0, os.fstat(0).st_size))",
        "import sys\nfor line in sys.stdin: print(line.strip())",
        "import fileinput\nwith fileinput.input('-') as lines: print(*lines, end='')",
        "def main(): print(input())\nif __name__ == '__main__': main()",
        "import threading, time\n"
        "threading.Thread(target=lambda: time.sleep(0.01) or print(input())).start()",
        "print(input()); exit(); print('more')",
        "import sys; print(input()); sys.exit(0)",
        "import atexit; atexit.register(print, input())",
        "out = open(1, 'w'); out.write(input() + '\\n')",
        "import sys; print('noise', file=sys.stderr); print(input())",
    ],
)
def test_ways_to_read_and_print(runner, source, fresh):
    got = run(runner, source, "a long first line\n", "é 2\n", fresh=fresh)
    assert list(map(decode, got)) == ["a long first line\n", "é 2\n"]


@pytest.mark.parametrize(
    "source",
    [
        "import math; math.seen = getattr(math, 'seen', 0) + 1; print(math.seen)",
        "import os; open(f'{len(os.listdir())}', 'w').close(); print(len(os.listdir()))",
    ],
)
def test_no_test_sees_an_earlier_one(runner, source):
    assert run(runner, source, "", "", "") == [encode("1\n")] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("print(1); raise ValueError", "error"),
        ("import sys; print(1); sys.exit(2)", "error"),
        ("import os; print(1, flush=True); os._exit(2)", "error"),
        ("import ctypes; ctypes.string_at(0)", "error"),
        ("import os; os.fork()", "error"),
        ("import os; os.kill(os.getppid(), 9)", "error"),
        ("print(", "compile_error"),
        ("while True: pass", "timeout"),
        (
            "import threading\ndef f():\n    while 1: pass\nthreading.Thread(target=f).start()",
            "timeout",
        ),
        ("x = bytearray(2**31)", "limit"),
        ("while True: print('x' * 99999)", "limit"),
        ("try:\n    while True: print('x' * 99999)\nexcept OSError: pass", "limit"),
    ],
)
def test_failures(runner, source, status):
    (got,) = run(runner, source, "", seconds=0.3)
    assert (outcomes.returned(got), outcomes.status(got)) == (False, status)


def test_the_run_goes_on_after_a_hang_until_its_time_outs_are_spent(runner):
    source = "n = int(input())\nwhile n == 0: pass\nprint(n)"
    got = run(runner, source, "0\n", "1\n", "0\n", "2\n", seconds=0.1)
    assert [o[:2] for o in got] == [b"!T", b'"1', b"!T", b"!N"]


def test_a_test_cannot_write_an_outcome(runner):
    source = "import os\nfor fd in range(3, 64):\n try: os.write(fd, b'!X')\n except OSError: 0"
    assert len(run(runner, source, "", "")) == 2  # and no fault of the sandbox was raised


@pytest.mark.parametrize(
    ("got", "expected", "same"),
    [
        ("0.6666667", "0.666666666667\n", True),
        ("0.667", "0.666666666667", False),
        ("3 2 1", "1 2 3", False),
        ("1\n2  3 \n\n", "1 2 3", True),
        ("1 2", "1 2 3", False),
        ("2", "2.000", True),
        ("2.0", "2", True),
        ("007", "7", False),
        ("1000000001", "1000000000", False),
        ("1000000001.0", "1000000000", False),
        ("1e+17", "100000000000000001", False),
        ("1e5", "100000", False),
        ("nan", "1.5", False),
        ("yes", "YES", False),
    ],
)
def test_printed_text(got, expected, same):
    assert Comparison(mode="tokens", abs_tol=1e-6, rel_tol=1e-6).same(got, expected) is same
