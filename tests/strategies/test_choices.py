"""Consensus and CodeT: which of a task's replies is served."""

import itertools
import math

import pytest

from scg.prompts.tasks import parse_task
from scg.scores.asserts import ask_for_asserts, read_assert, stated_asserts
from scg.scores.behaviour import dual_agreement
from scg.strategies.choice import Ballot, served_index

DOUBLE = parse_task(
    'def double(n: int) -> int:\n    """Twice n.\n    >>> double(2)\n    4\n    """\n'
)
SCRIPT = parse_task(
    "Print twice n.\n\n-----Input-----\nOne integer n (1 <= n <= 100).\n\n-----Output-----\n"
    "Twice n.\n\n-----Examples-----\nInput\n2\n\nOutput\n4\n",
    scripts=True,
)
METHOD = parse_task(
    "Return twice n.\n\nExample 1:\nInput: n = 2\nOutput: 4\n\n"
    "class Solution:\n    def double(self, n: int) -> int:\n        "
)
KINDS = {
    "function": (DOUBLE, "def double(n): return {}", "assert double({}) == {}"),
    "script": (SCRIPT, "n = int(input())\nprint({})", 'assert run("{}\\n") == "{}\\n"'),
    "method": (
        METHOD,
        "class Solution:\n    def double(self, n): return {}",
        "assert Solution().double({}) == {}",
    ),
}


def functions(*bodies):
    return tuple(body and f"def double(n): return {body}" for body in bodies)


def consensus(task, codes, runner, proposed=()):
    return served_index(Ballot("consensus", task, tuple(codes), proposed, ()), runner)


@pytest.mark.parametrize("kind", KINDS)
def test_consensus_serves_what_passes_the_examples_and_agrees_most(kind, quick):
    task, form, _ = KINDS[kind]
    # The largest group fails the example, and the first two pass it by luck.
    bodies = ["n * n", "n + 2", "n", "n", "n", "n + n", "2 * n"]
    assert consensus(task, [form.format(body) for body in bodies], quick) == 5


def test_consensus_does_not_depend_on_the_order(quick):
    for codes in itertools.permutations(functions("n * n", "n + n", "n + n if n != 2 else 0")):
        assert codes[consensus(DOUBLE, codes, quick)].endswith("return n + n")


def test_a_crash_a_hang_and_a_reply_without_code_agree_with_nothing(quick):
    crash, hang = "4 if n == 2 else 1 // 0", "4 if n == 2 else sum(iter(int, 1))"
    assert consensus(DOUBLE, functions(None, crash, crash, hang, hang, "n + n"), quick) == 5
    assert consensus(DOUBLE, functions(None, "n"), quick) == 1
    assert consensus(DOUBLE, functions(None, None), quick) == 0


def test_consensus_compares_functions_that_change_their_argument(quick):
    task = parse_task('def order(xs: list[int]) -> None:\n    """Sort xs in place."""\n')
    bodies = ["xs.reverse()", "xs.sort()", "xs[:] = sorted(xs)"]
    assert consensus(task, [f"def order(xs): {body}" for body in bodies], quick) == 1


def test_consensus_uses_proposed_calls_where_the_prompt_shows_none(quick):
    task = parse_task("Double a number.")
    codes = ["def f(n): return n * n", "def g(n): return n + n", "def h(n): return 2 * n"]
    assert consensus(task, codes, quick) == 0
    assert consensus(task, codes, quick, ("f(3)", "f(5)")) == 1


def test_codet_on_a_worked_example(quick):
    codes = functions("n * n", "n ** 2", "n * n", "n * n", "n + n", "2 * n", "n + 2", None, "n / 0")
    claims = [(2, 4), (0, 0), (3, 6), (5, 10), (1, 3)]  # the last is wrong
    asserts = [f"assert double({n}) == {result}" for n, result in claims]
    merits = dual_agreement(DOUBLE, codes, asserts, quick)
    # Four squares pass 2 tests, two doubles pass 4, and `n + 2` passes another 2.
    expected = [math.sqrt(4) * 2] * 4 + [math.sqrt(2) * 4] * 2 + [2, 0, 0]
    assert [merit * math.sqrt(9) * 5 for merit in merits] == pytest.approx(expected)
    assert served_index(Ballot("codet", DOUBLE, codes, (), tuple(asserts)), quick) == 4


def test_codet_weighs_a_groups_size_against_its_tests(quick):
    asserts = ("assert double(2) == 4", "assert double(1) == 3", "assert double(0) == 2")
    asserts += ("assert double(3) == 6", "assert double(4) == 8", "assert double(2) == 4")
    asserts += ("assert double(7) == 9",)
    codes = functions("n + 2", "n + n", "2 * n")  # 5 tests alone, against 4 tests for two
    assert served_index(Ballot("codet", DOUBLE, codes, (), asserts), quick) == 1


def test_tests_that_do_not_parse_or_hang_are_dropped_and_the_rest_still_count(quick):
    codes = ["def double(n): return sum(2 for _ in range(n))", "def double(n): return 1 // 0"]
    useless = [
        "assert double(1 ==",
        "assert double(x) == 2",
        "assert double(1) == sum(iter(int, 1))",
        "assert double(sum(iter(int, 1))) == 1",
        "assert double(1) == 1 // 0",
        "assert double(10 ** 12) == 2 * 10 ** 12",
    ]
    merits = dual_agreement(DOUBLE, codes, [*useless, "assert double(3) == 6"], quick)
    assert merits == [pytest.approx(math.sqrt(1 / 2)), 0]


def test_an_object_equal_to_everything_passes_no_written_test(quick):
    codes = ["from unittest.mock import ANY\ndef double(n): return ANY"]
    assert dual_agreement(DOUBLE, codes, ["assert double(3) == 6"], quick) == [0]


def test_written_tests_may_build_trees_as_the_examples_do(quick):
    task = parse_task(
        "Return the root's value.\n\nExample 1:\nInput: root = [3,null,1]\nOutput: 3\n\n"
        "class Solution:\n    def top(self, root: Optional[TreeNode]) -> int:\n        "
    )
    shown = next(line for line in ask_for_asserts(task).splitlines() if line.endswith("== 3"))
    codes = [f"class Solution:\n    def top(self, root): return {b}" for b in ("3", "root.val")]
    merits = dual_agreement(task, codes, stated_asserts(task, shown.replace("3", "7")), quick)
    assert merits == [0, pytest.approx(math.sqrt(1 / 2))]


def test_reading_tests_from_an_answer():
    answer = (
        "<think>assert double(9) == 9</think>Tests:\n```python\nassert double(1) == 2  # one\n"
        "assert double(1) == 2\nassert -4 == double(-2)\nassert double(\n    3\n) == 6\n"
        "assert double(4) > 0\nassert other(1) == 1\n"
        "    self.assertEqual(double(7), 14)\n    self.assertEqual(double(8)\nassert double(5) =="
    )
    assert stated_asserts(DOUBLE, answer) == (
        "assert double(1) == 2",
        "assert double(-2) == -4",
        "assert double(3) == 6",
        "assert double(7) == 14",
    )
    example = read_assert(SCRIPT, 'assert run("3") == 6')
    assert (example.call, example.expected) == ("3\n", "6")
    assert read_assert(SCRIPT, "assert run(3, 4) == 6") is None


@pytest.mark.parametrize("kind", KINDS)
def test_codet_reaches_right_code_only_through_its_tests(kind, follow):
    task, form, test = KINDS[kind]
    programs = [form.format(body) for body in ("n * n", "n ** 2", "n + n")]

    def model(tests):
        return lambda turns, seen: tests if "tests" in turns[0] else programs[seen]

    tests = "\n".join(test.format(n, 2 * n) for n in (1, 3, 5))
    sampled, asked = follow("codet", task, model(tests), budget=5)
    assert [reply.text for reply in sampled.replies] == [programs[i] for i in (2, 0, 1)]
    assert sampled.replies[0].logprobs == (-0.03,)
    assert (sampled.calls, len(asked), len(sampled.asserts)) == (5, 5, 6)
    for name, answer in ((None, tests), ("consensus", tests), ("codet", "No.")):
        assert follow(name, task, model(answer))[0].replies[0].text == programs[0]


def test_the_stated_probability_is_of_the_reply_that_is_served(follow):
    programs = functions("n", "n + n", "2 * n")

    def model(turns, seen):
        return programs[seen] if len(turns) == 1 else f"0.{programs.index(turns[1])}5"

    sampled, _ = follow("consensus", DOUBLE, model, verbal=True)
    assert (sampled.replies[0].text, sampled.verbal, sampled.calls) == (programs[1], 0.15, 3)
