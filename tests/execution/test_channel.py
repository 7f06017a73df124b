"""What a child writes is that program's outcome: never our fault, and never costly to read."""

import io
import random
import tracemalloc
from itertools import pairwise

import pytest

from scg.errors import EnvironmentFault
from scg.execution import languages, outcomes
from scg.execution.languages import wire
from scg.execution.program import Program, pack
from scg.execution.sandbox import launcher
from scg.targets.matching import same
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode
from scg.values.objects import OPAQUE

PIECES = [
    b"\n",
    b"\n",
    b".",
    b"!",
    b"!F",
    b"!X",
    b"!L",
    b"!T",
    b'!R"a"',
    b"\0",
    b"\xff",
    b"[",
    b"1",
]
WRITE = "import os, sys\nsys._getframe(2).f_locals['channel'].write({}); os._exit(0)"
THREE = pack(encode((n,)) for n in range(3))


def test_any_bytes_leave_one_outcome_for_each_input(runner):
    rng = random.Random(0)
    for _ in range(60):
        said = b".\n" * rng.randrange(2) + b"".join(rng.choices(PIECES, k=rng.randrange(9)))
        lines = runner.run(Program(WRITE.format(said), "f"), THREE).outcomes
        assert len(lines) == 3
        assert all(outcomes.describe(line) for line in lines)
        assert runner.run(Program("def f(n): return n", "f"), THREE).outcomes == [b"0", b"1", b"2"]


def test_a_long_first_line_is_not_kept_for_each_input(runner):
    lines = runner.run(Program(WRITE.format("b'1' * 10**6 + b'\\n'"), "f"), THREE).outcomes
    assert [outcomes.status(line) for line in lines] == ["error"] * 3
    assert len(lines[0]) < 5000


def test_a_result_may_end_anywhere_in_a_read(runner, call):
    for size in range((1 << 15) - 8, 1 << 15):
        assert list(map(decode, call(runner, "return 'a' * x", [size, 1]))) == ["a" * size, "a"]


def test_a_script_that_reads_its_descriptors_is_not_our_fault(runner):
    source = (
        "import contextlib, os\nfor n in range(3, 64):\n    with contextlib.suppress(OSError):\n"
        "        os.set_blocking(n, False); os.read(n, 99)\nprint(1)"
    )
    program = Program(source, "", script=True)
    assert runner.run(program, pack([encode(("",))])).outcomes == [encode("1\n")]


def test_a_message_holds_no_address(runner, call):
    (line,) = call(runner, "raise KeyError(object())")
    assert outcomes.message(line) == "KeyError: <object object>"


def test_the_longest_message_is_kept():
    assert outcomes.message(wire.outcome(b"!S" + encode("\1" * 700))) == "\1" * 600


def test_lines_are_the_same_however_they_are_split_into_writes(runner):
    try:
        languages.require("perl")
    except EnvironmentFault as fault:
        pytest.skip(str(fault))
    said, rng = '{"t":[1,"é"]}\n!R"no"\n[2.5\n1\n'.encode(), random.Random(0)
    for count in (0, 1, 4, len(said) - 1):
        cuts = [0, *sorted(rng.sample(range(1, len(said)), count)), len(said)]
        pieces = " ".join(said[a:b].hex() for a, b in pairwise(cuts))
        source = (
            "use POSIX; sub f { for (qw(" + pieces + ")) { my $piece = pack('H*', $_);"
            " POSIX::write(4, $piece, length $piece); select(undef, undef, undef, 0.002) }"
            " POSIX::_exit(0) }"
        )
        first, second, third = runner.run(Program(source, "f", language="perl"), THREE).outcomes
        assert (decode(first), second, third[:2]) == ((1, "é"), b'!R"no"', outcomes.CRASHED)


class Trickle(io.RawIOBase):
    def __init__(self, data, step):
        self.rest, self.step = io.BytesIO(data), step

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.rest.readinto(memoryview(buffer)[: self.step])


@pytest.mark.parametrize("step", [1, 3, 1000])
def test_a_report_arrives_whole_or_not_at_all(step):
    message = (1, b"said\n", 0.5)
    data = launcher.framed(message)
    for length in range(len(data) + 1):
        got = launcher.receive(io.BufferedReader(Trickle(data[:length], step)))
        assert got == (message if length == len(data) else None)


def test_a_line_of_very_many_items_is_not_read():
    line = b"[%b[]]" % (b"[]," * 1_000_000)
    tracemalloc.start()
    try:
        outcome = wire.outcome(line), wire.outcome(b"!R" + line)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (decode(outcome[0]).kind, outcome[1][:2]) == (OPAQUE, outcomes.CRASHED)
    assert peak < 2 * len(line)
    assert decode(wire.outcome(encode("[é," * 600_000))) == "[é," * 600_000


@pytest.mark.parametrize("tag", [b"s", b"d"])
def test_keys_that_all_have_one_hash_are_refused(tag):
    line = b'{"%b":%b}' % (tag, encode([n * (2**61 - 1) for n in range(12_000)]))
    assert wire.outcome(line).startswith(outcomes.CRASHED)
    assert outcomes.describe(line) == "<an unreadable value>"


def test_powers_of_two_are_no_such_keys():
    powers = {2**n for n in range(6000)}
    assert decode(encode(powers)) == powers


@pytest.mark.parametrize(
    ("body", "truth"),
    [
        ("class Stack:\n    def __len__(self): return x\nreturn Stack()", [False, True]),
        ("class Box:\n    def __bool__(self): return not x\nreturn Box()", [True, False]),
        ("class Odd:\n    def __bool__(self): raise ValueError\nreturn Odd()", [True, True]),
        ("import enum\nreturn enum.Flag('Mode', 'READ')(x)", [False, True]),
        ("return dict.fromkeys(range(x)).values()", [False, True]),
        ("return iter(range(x))", [True, True]),
    ],
)
def test_an_object_has_its_own_truth(runner, call, body, truth):
    lines = call(runner, body, [0, 1])
    assert [same(line, b"true", Comparison(mode="truthy")) for line in lines] == truth
    assert [encode(decode(line)) for line in lines] == lines


def test_truth_is_no_part_of_equality():
    assert same(b'{"o":["Box",{"d":[]},false]}', b'{"o":["Box",{"d":[]}]}', Comparison())
