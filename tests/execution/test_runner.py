import os
import signal

import pytest
from msgspec.structs import replace

from scg.errors import EnvironmentFault
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.execution.sandbox import child
from scg.values.encoding import decode

ACT = """
    while x == 'T': pass
    if x == 'C': os._exit(0)
    if x == 'L': raise MemoryError
    if x == 'R': raise KeyError
    return x
"""
CHANNEL = "channel = sys._getframe(1).f_locals['channel']\n"


def letters(lines):
    return "".join(decode(line) if outcomes.returned(line) else chr(line[1]) for line in lines)


@pytest.mark.parametrize(
    ("asked", "options", "got"),
    [
        ("", {}, ""),
        ("aCbRcCCCd", {}, "aCbRcCCCd"),
        ("aTb", {}, "aTb"),
        ("aTbLcd", {}, "aTbLNN"),
        ("LLLa", {"overruns": 4}, "LLLa"),
        ("Lab", {"overruns": 1}, "LNN"),
        ("LLaaLbLb", {"split": 4}, "LLNNLbLN"),
        ("aLLbLc", {"split": 3}, "aLLbLc"),
        ("LabLcLd", {"split": 2}, "LabLcLN"),
        ("LLa", {"split": 3}, "LLN"),
    ],
)
def test_restarts_and_strikes(runner, call, asked, options, got):
    assert letters(call(runner, ACT, asked, seconds=0.1, **options)) == got


@pytest.mark.parametrize(
    ("source", "status"),
    [("def f(:", "compile_error"), ("import os; os._exit(0)", "error"), ("f = 1", "error")],
)
def test_a_program_that_does_not_load_fails_every_input(runner, source, status):
    results = runner.run(Program(source, "f"), pack([b'{"t":[]}'] * 2))
    assert not results.loaded
    assert [outcomes.status(line) for line in results.outcomes] == [status] * 2


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 3, 8])
def test_results_that_overflow_the_channel_all_arrive(runner, call, count):
    size = child.MOST_RESULT_BYTES // 2 + 1000
    lines = call(runner, f"return str(x) * {size}", range(count), seconds=20)
    assert [(line[:2], len(line)) for line in lines] == [
        (b'"%d' % i, size + 2) for i in range(count)
    ]


def test_one_huge_result_is_a_breach_of_a_limit(runner, call):
    huge = child.MOST_RESULT_BYTES
    assert letters(call(runner, "return 'a' * x", [huge, 1, huge, 1], seconds=20)) == "LaLN"


def test_the_results_of_one_run_are_bounded(runner, call):
    lines = call(runner, "return 'a' * (8 << 20)", range(100), seconds=20, most_bytes=1 << 20)
    assert len(lines) == 100
    assert sum(map(len, lines)) < 2 * child.MOST_RESULT_BYTES
    assert outcomes.status(lines[-1]) == "limit"


def test_all_the_tests_of_a_run_share_a_budget(runner, call):
    busy = "import time\nend = time.process_time() + 0.005\nwhile time.process_time() < end: pass"
    lines = call(replace(runner, time_limit=0.002), busy, range(1000), seconds=0.1)
    assert (lines[0], lines[-1]) == (b"null", outcomes.NOT_RUN)


def test_a_restart_does_not_renew_the_budget_for_waiting(runner, call):
    nap = "import time; time.sleep(0.1); os._exit(0)"
    lines = call(replace(runner, time_limit=0.0001), nap, range(12), seconds=0.03)
    assert lines[-1] == outcomes.NOT_RUN


@pytest.mark.parametrize("line", [b"1\n" * 9, b"\n", b"!F\n", b"!\n", b".\n", b"\0", b"\xff"])
def test_forged_lines_leave_one_outcome_for_each_input(runner, call, line):
    lines = call(runner, CHANNEL + f"channel.write({line!r}); os._exit(0)", range(3))
    assert len(lines) == 3
    assert not any(outcomes.exception_name(line) for line in lines)


def test_what_is_printed_is_no_result(runner, call):
    body = "print(7); print(7, file=sys.stderr); os.write(1, b'7\\n'); return 1"
    assert call(runner, body, range(2)) == [b"1", b"1"]


def test_a_program_finds_nothing_of_the_one_before(runner, call):
    call(runner, "sys.left = 1; return 'an earlier ' + 'answer' * 999")
    search = CHANNEL + "return hasattr(sys, 'left'), channel.find(b'answer' * 2, 0)"
    assert decode(*call(runner, search)) == (False, -1)


def test_the_seed_fixes_hashing_and_random(runner, call):
    body = "import random; return hash('a'), random.random()"
    first, again, other = (decode(*call(runner, body, seed=seed)) for seed in (0, 0, 1))
    assert first == again
    assert first[0] != other[0] and first[1] != other[1]


def test_a_dead_zygote_is_our_fault_and_is_replaced(call):
    unconfined = Runner(backend="none")
    os.kill(decode(*call(unconfined, "return os.getppid()")), signal.SIGKILL)
    with pytest.raises(EnvironmentFault, match="No verdict"):
        call(unconfined, "return 1")
    assert call(unconfined, "return 1") == [b"1"]


def test_without_a_sandbox_a_program_may_remove_its_folder(call):
    assert call(Runner(backend="none"), "os.rmdir(os.getcwd())") == [b"null"]


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_caller_gets_a_zygote_of_its_own(runner, call):
    ours = call(runner, "return os.getcwd()")
    if (pid := os.fork()) == 0:
        status = 1
        try:
            status = int(call(runner, "return os.getcwd()") == ours)
        finally:
            os._exit(status)
    assert os.waitpid(pid, 0)[1] == 0
    assert call(runner, "return os.getcwd()") == ours
