"""LDB: what a trace holds, and that the repair comes from it."""

import pytest

from scg.errors import EnvironmentFault
from scg.execution.program import Program
from scg.models import BadPrompt
from scg.prompts.tasks import parse_task
from scg.store import Store
from scg.strategies import ldb
from scg.strategies.tracing import Block, trace
from scg.values.encoding import encode

TASK = parse_task(
    'def total(xs: list[int]) -> int:\n    """Sum.\n    >>> total([3, 4, 5])\n    12\n    """\n'
)
WRONG = "def total(xs):\n    t = 0\n    for x in xs:\n        t = x\n    return t"
RIGHT = WRONG.replace("t = x", "t += x")
DIAGNOSIS = "Block 3 forgets t."


@pytest.fixture
def run(quick):
    def traced(source, *arguments, **kind):
        return trace(Program(source, "f", **kind), encode(arguments), quick)

    return traced


def test_blocks_have_the_variables_before_and_after(run):
    source = "def f(a):\n    b = a + 1\n    a = [b]\n    if b > 5:\n        a = 0\n    return a * 2"
    after = {"a": "[3]", "b": "3"}
    assert run(source, 2) == [
        Block("b = a + 1\na = [b]", {"a": "2"}, after, None),
        Block("if b > 5:", after, after, "False"),
        Block("return a * 2", after, after, "[3, 3]"),
    ]


def test_a_long_loop_is_cut_to_its_first_and_last_rounds(run):
    _, *rounds, end = run(RIGHT.replace("total", "f"), list(range(100)))
    assert rounds.pop(2) == "96 of the loop's 100 rounds are left out"
    seen = [(step.before["x"], step.after["t"]) for step in rounds]
    assert seen == [("0", "0"), ("1", "1"), ("98", "4851"), ("99", "4950")]
    assert end.result == "4950"


def test_a_crash_and_an_endless_loop_leave_a_trace(run):
    crashed = run("def f(n):\n    if n:\n        return f(n - 1)\n    return 1 // n", 1)
    assert crashed[-1] == Block("return 1 // n", {"n": "0"}, None, None)
    endless = run("def f(n):\n    while n: n += 1", 1)
    assert endless[-1] == "stopped here, still running after 5000 blocks"
    assert run("def f(:", 1) == []


def test_deep_recursion_is_cut_too(run):
    steps = run("def f(n):\n    if n == 0:\n        return 0\n    return 1 + f(n - 1)", 50)
    assert (len(steps), steps[10]) == (21, "82 steps are left out")
    assert (steps[1].result, steps[-1].result) == ("50", "0")


def test_methods_and_scripts_are_traced(run):
    method = "class Solution:\n    def f(self, n):\n        self.n = n\n        return n"
    (step,) = run(method, 2, owner="Solution")
    assert step.after == {"self": "Solution{'n': 2}", "n": "2"}
    script = "from math import *\nn = int(input())\nif n:\n    print(n)\n    exit()"
    steps = run(script, "7\n", script=True)
    assert [(step.source, step.after) for step in steps] == [
        (source, {"n": "7"}) for source in ("n = int(input())", "if n:", "print(n)\nexit()")
    ]


def test_tracing_does_not_change_what_the_program_does(run):
    source = (
        '"""Doc."""\nfrom __future__ import annotations\nseen = 0\n'
        "def evens(n):\n    for i in range(n):\n        yield 2 * i\n"
        "def f(n):\n    global seen\n    items = evens(n)\n"
        "    while (x := next(items, None)) is not None:\n"
        "        try:\n            seen += 8 // x\n"
        "        except ZeroDivisionError:\n            continue\n"
        "    else:\n        seen += 100\n    return seen"
    )
    steps = run(source, 3)
    assert steps[-1].result == "106"
    assert steps[-1].before["items"] == "<generator>"


def reader(turns, _):
    """Mends the code only after its own diagnosis, and that needs the values inside the loop."""
    if turns[-1].endswith(ldb.JUDGE):
        shown = "# before: xs=[3, 4, 5], t=3, x=4\nt = x\n# after: xs=[3, 4, 5], t=4, x=4"
        return DIAGNOSIS if shown in turns[-1] else "All is well."
    return RIGHT if DIAGNOSIS in turns else WRONG


def test_it_reaches_right_code_that_sampling_misses(follow):
    sampled, asked = follow("ldb", TASK, reader)
    assert [reply.text for reply in sampled.replies] == [RIGHT, WRONG, WRONG]
    assert (sampled.calls, sampled.replies[0].logprobs) == (5, (-0.05,))
    assert "total([3, 4, 5]) should return 12, but it gives 5" in asked[3][-1]
    assert RIGHT not in [reply.text for reply in follow(None, TASK, reader, n=13)[0].replies]


def test_it_fails_without_the_trace_and_keeps_to_its_budget(follow, monkeypatch):
    monkeypatch.setattr(ldb, "trace", lambda *_: ["nothing"])
    sampled, asked = follow("ldb", TASK, reader, budget=8)
    assert (sampled.replies[0].text, sampled.calls, len(asked)) == (WRONG, 7, 7)


def test_it_spends_nothing_on_code_that_fails_no_example(follow):
    assert follow("ldb", TASK, lambda *_: RIGHT)[0].calls == 3
    assert follow("ldb", parse_task("def total(xs):\n    'Sum.'"), reader)[0].calls == 3


@pytest.mark.parametrize("first", ["", "I cannot.", "```python\ndef total(xs:\n```"])
def test_a_reply_that_cannot_be_traced_is_asked_for_again(follow, first):
    sampled, _ = follow("ldb", TASK, lambda turns, _: RIGHT if turns[1:] else first, n=1)
    assert (sampled.replies[0].text, sampled.calls) == (RIGHT, 2)


def test_it_mends_a_script(follow):
    task = parse_task("Twice n.\n-----Examples-----\nInput\n3\nOutput\n6\n", scripts=True)
    wrong, right = (f"n = int(input())\nn *= {k}\nprint(n)" for k in (3, 2))
    sampled, asked = follow("ldb", task, lambda t, _: right if "n=9" in "".join(t) else wrong)
    assert sampled.replies[0].text == right
    assert "on the input '3\\n' it should print '6\\n', but it gives '9\\n'" in asked[3][-1]


def test_it_resumes_after_a_fault_and_ends_at_a_message_that_is_too_long(follow):
    def failing(error):
        def script(turns, seen):
            if DIAGNOSIS in turns:
                raise error
            return reader(turns, seen)

        return script

    with Store.open() as store:
        with pytest.raises(EnvironmentFault):
            follow("ldb", TASK, failing(EnvironmentFault("down")), store=store)
        sampled, asked = follow("ldb", TASK, reader, store=store)
        assert (sampled.replies[0].text, sampled.calls, len(asked)) == (RIGHT, 5, 1)
        assert len(follow("ldb", TASK, reader, store=store, seed=1)[1]) == 5
    assert follow("ldb", TASK, failing(BadPrompt("too long")))[0].replies[0].text == WRONG
