"""One suite for every language. A language takes part through its two files in programs/.

`functions.*` has functions that hand a value back, and `act`, which misbehaves as it is told.
`script.*.txt` follows that file to make a whole program, which reads what to do from its input.
"""

import math
import socket
from pathlib import Path

import msgspec
import pytest

from scg.execution import languages
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.values.encoding import encode

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).parent / "programs"
SUFFIXES = {"python": "py", "javascript": "js", "perl": "pl"}
TEXTS = ["", " ", "héllo ☃ 𝄞", "é", 'a"b\\c\n\t\r', "12", "007", "1e3", "null"]


@pytest.fixture(params=["python", *languages.NAMES])
def language(request, need):
    need(request.param)
    return request.param


@pytest.fixture(params=[False, True], ids=["function", "script"])
def script(request):
    return request.param


def source_of(language, script=False):
    suffix = SUFFIXES.get(language, language)
    names = [f"functions.{suffix}", *[f"script.{suffix}.txt"] * script]
    return "".join((PROGRAMS / name).read_text(encoding="utf-8") for name in names)


@pytest.fixture
def act(run, language, script):
    def call(*orders, **options):
        pairs = [order.partition(" ")[::2] for order in orders]
        inputs = ["\n".join(pair) for pair in pairs] if script else pairs
        source = source_of(language, script)
        return run(language, source, *inputs, entry="act", script=script, **options)

    return call


def statuses(results):
    return [result.partition(":")[0] for result in results]


@pytest.mark.parametrize(
    ("entry", "values"),
    [
        ("whole", [0, -1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]),
        ("real", [0.1, -2.5, 1 / 3, 5e-324, 1.5e-7, math.inf, -math.inf, math.nan]),
        ("text", [*TEXTS, "a\0b", "x" * 200_000]),
        ("nested", [[], [[]], [[1, 2], [], [-3]], [[7] * 20_000]]),
        ("table", [{}, {"": []}, {"a": [1], "é": [2, 3]}]),
    ],
)
def test_awkward_values_come_back_as_the_line_that_python_writes(runner, language, entry, values):
    program = Program(source_of(language), entry, language=language)
    results = runner.run(program, pack(encode((value,)) for value in values))
    assert results.outcomes == [encode(value) for value in values]


def test_truth_and_huge_floats_keep_their_value(run, language):
    assert run(language, source_of(language), (True,), (False,), entry="truth") == [True, False]
    assert run(language, source_of(language), (1.7e308,), (3,), entry="real") == [1.7e308, 3]


def test_arguments_can_be_watched_and_each_call_has_its_own(run, language):
    got = run(language, source_of(language), ([1],), ([1],), entry="grow", watch_arguments=True)
    assert got == [(2, ([1, 7],))] * 2


def test_a_script_prints_awkward_text_and_starts_afresh_each_time(run, language):
    texts = [*TEXTS[2:5], "", "y" * 300_000]
    inputs = [*(f"echo\n{text}" for text in texts), "count\n", "count\n"]
    got = run(language, source_of(language, True), *inputs, script=True)
    # Python's standard input turns a carriage return into a newline.
    assert [x.replace("\r", "\n") for x in got] == [t.replace("\r", "\n") for t in texts] + [
        "1"
    ] * 2


def test_each_failure_costs_one_test(act):
    got = act("raise", "pass", "crash", "pass", "exit 3", "pass")
    assert statuses(got) == ["error", "done"] * 3
    assert "on purpose" in got[0]
    assert "status 3" in got[4]


def test_leaving_with_status_0_ends_a_script_and_fails_a_function(act, script):
    early = "" if script else "error: exited with status 0 instead of returning"
    assert act("exit 0", "pass") == [early, "done"]


def test_printing_disturbs_no_result(act, script):
    assert act("print", "pass") == ["noise\n" * script + "done", "done"]


def test_recursion_is_generous(act):
    assert act("deep 9000") == ["9000"]


def test_hanging_is_stopped_and_two_strikes_end_the_run(act):
    got = act("hang", "pass", "hang", "pass", options={"seconds": 0.15})
    assert statuses(got) == ["timeout", "done", "timeout", "timeout"]
    assert "was not run" in got[3]


def test_hoarding_memory_is_a_breach(act, runner):
    small = msgspec.structs.replace(runner, memory_limit=96, time_limit=5)
    assert act("hoard", "pass", on=small) == ["limit: ran out of memory", "done"]


def test_endless_output_is_stopped(act, script):
    got = act("flood", "pass", options={"seconds": 2 if script else 0.15})
    assert statuses(got) == ["limit" if script else "timeout", "done"]


def test_a_program_that_does_not_compile_is_not_loaded(runner, language, script):
    program = Program("int f( {{ ]", "f", language=language, script=script)
    results = runner.run(program, pack([encode(("",))] * 2))
    assert not results.loaded
    assert [line[:2] for line in results.outcomes] == [b"!S"] * 2
    assert b"rror" in results.outcomes[0]


def test_a_missing_function_is_named(runner, language):
    program = Program(source_of(language), "absent", language=language)
    results = runner.run(program, pack([encode((1,))]))
    assert not results.loaded
    assert b"absent" in results.outcomes[0]


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """Orders that reach for things of the test's own, the file, and the listener."""
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    monkeypatch.setenv("SCG_TEST_SECRET", "hidden")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        port = listener.getsockname()[1]
        yield [f"read {secret}", f"write {secret}", f"connect {port}", "spawn"], secret, listener


def test_the_guards_hold(act, confined, outside):
    orders, secret, listener = outside
    got = act(*orders, "variable SCG_TEST_SECRET", on=confined)
    assert got == ["refused"] * 4 + ["unset"]
    assert secret.read_text() == "hidden"
    with pytest.raises(BlockingIOError):
        listener.accept()


@pytest.mark.parametrize("script", [False])
def test_without_a_sandbox_the_same_orders_succeed(act, outside):
    orders, secret, listener = outside
    assert act(*orders, on=Runner(backend="none")) == ["hidden", "done", "done", "done"]
    assert secret.read_text() == "changed"
    listener.accept()[0].close()


def test_scratch_files_do_not_reach_the_next_program_or_a_scripts_next_test(act, script):
    assert act("write note", "read note") == ["done", "refused" if script else "changed"]
    assert act("read note") == ["refused"]


@pytest.mark.parametrize("language", ["python", "cpp", "java"], indirect=True)
def test_threads_are_allowed(act):
    assert act("thread") == ["joined"]
