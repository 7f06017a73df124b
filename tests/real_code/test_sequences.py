"""Fuzzed suites for classes and edits: they find faults, and ignore what is left open."""

import pytest

from scg.cases import calls
from scg.cases.differences import ANYTHING
from scg.cases.expectations import Expectations
from scg.cases.inside.running import RESULT
from scg.cases.likeness import Likeness
from scg.cases.live import RETURNED, Run
from scg.values.encoding import encode
from scg.values.rng import Rng

pytestmark = pytest.mark.slow

SKELETON = '''class Till:
    def __init__(self):
        self.sales = []

    def ring(self, cents):
        """Note a sale."""

    def best(self):
        """The largest sale."""
'''
TILL = """class Till:
    def __init__(self):
        self.sales = []
        self.spare = 0

    def ring(self, cents):
        self.sales.append(cents)
        return "noted"

    def best(self):
        return max(self.sales)

    def helper(self):
        return 1
"""
TESTS = """
def test_best():
    till = Till()
    till.ring(5)
    till.ring(90)
    assert till.best() == 90
    till.sales = [7]
    assert till.best() == 7
"""


def test_a_class_is_held_only_to_what_its_tests_show(judge):
    row = {"task_id": "c", "prompt": SKELETON, "canonical_solution": TILL, "test": TESTS}
    other = TILL.replace("max(self.sales)", "max([0, *self.sales])").replace('"noted"', "self")
    other = other.replace("spare", "other").replace("helper", "aid")
    last = TILL.replace("max(self.sales)", "self.sales[-1]")
    results = judge(row, "c", TILL, other, last, suite="fuzzed", tests=90).results
    assert [(r.status, r.given_passed) for r in results] == [("pass", 1)] * 2 + [
        ("wrong_answer", 1)
    ]
    assert results[2].counterexample.input.startswith("till = Till(); till.")


def test_an_edit_must_change_one_thing_and_keep_the_rest(judge):
    code = "def fee(n):\n    return {}\ndef tip(n):\n    return {}\n"
    tests = "assert fee(1) == 2 and fee(99) == 50\nassert tip(3) == 1 and tip(80) == 40\n"
    row = {"task_id": "e", "instruction": "Cap the fee at 50.", "tests": tests}
    row |= {
        "before": code.format("2 * n", "n // 2"),
        "after": code.format("min(2 * n, 50)", "n // 2"),
    }
    bodies = (
        ("2 * min(n, 25)", "n >> 1"),
        ("2 * n if n < 50 else 50", "n // 2"),
        ("2 * min(n, 25)", "int(n / 2 - 0.2) + (n == 80)"),
    )
    results = judge(row, "e", *(code.format(*b) for b in bodies), suite="fuzzed", tests=90).results
    assert [(r.status, r.given_passed) for r in results] == [("pass", 1)] + [
        ("wrong_answer", 1)
    ] * 2


def test_what_reads_the_clock_is_left_out(judge):
    code = "from datetime import date\ndef later(n):\n    return date.today().toordinal() + n\n"
    row = {"task_id": "e", "instruction": "Count from today.", "before": "", "after": code}
    found = judge(row | {"tests": "assert later(1) < later(99)"}, "e", code, suite="fuzzed")
    assert found.summary.not_fuzzed == ("e",)


def test_arguments_stay_like_the_tests():
    def case(*arguments, name="m:f"):
        return (calls.call(name, dict(enumerate(arguments))),)

    shown = [case("12:30", [4, 9], 0.5), case("07:15", [1, 2, 30], 2.5), case("23:59", [8], 1.0)]
    outcome = encode({(0, RESULT): 1})
    likeness = Likeness([Run(each, outcome, notes=[(RETURNED, "")]) for each in shown], "", Rng(0))
    made = [likeness.mended(case("x" * n, [-n, 10**n], n / 7 - 1))[0].state for n in range(60)]
    assert all(len(s[0]) == 5 and s[0][2] == ":" and s[0] < "24" for s in made)
    assert all(1 <= n <= 30 for s in made for n in s[1]) and all(0.5 <= s[2] <= 2.5 for s in made)
    assert len({repr(s) for s in made}) > 40
    assert likeness.mended(case(name="m:g")) == ()


def test_objects_keep_their_identity_from_call_to_call(judge):
    code = "class Node:\n    def __init__(self, n):\n        self.n = n\n"
    code += "def rank(node, nodes):\n    return {}\n"
    tests = "a, b, c = Node(1), Node(9), Node(5)\nassert rank(b, [a, b]) == 1\n"
    tests += "assert rank(a, [a, c, b]) == 0\n"
    after = code.format("[each is node for each in nodes].index(True)")
    row = {"task_id": "e", "instruction": "Rank.", "before": "", "after": after, "tests": tests}
    programs = code.format("nodes.index(node)"), code.format("int(node.n == 9)")
    results = judge(row, "e", *programs, suite="fuzzed", tests=90).results
    assert [(r.status, r.given_passed) for r in results] == [("pass", 1), ("wrong_answer", 1)]


def test_wording_that_only_the_reference_has_is_free():
    reference = "def f(n): return 'that is too many' if n else 'none at all'"
    expectations = Expectations("Say 'none at all' for 0.", "", "f", reference)
    said = [encode({(0, RESULT): text}) for text in ("that is too many", "none at all")]
    expected = [expectations.of((calls.call("m:f"),), line)[0, RESULT] for line in said]
    assert expected == [ANYTHING, "none at all"]


def test_an_edit_must_keep_what_no_test_calls(judge):
    code = "def fee(n):\n    return {}\ndef tip(n: int):\n    return n // 2\n"
    code += "class Till:\n    def fee(self): return fee(1)\n    def shut(self): pass\n"
    after = code.format("min(2 * n, 50)")
    row = {"task_id": "e", "instruction": "Cap the fee at 50.", "after": after}
    row |= {"before": code.format("2 * n"), "tests": "assert fee(1) == 2 and fee(99) == 50"}
    changes = ("n // 2", "n >> 1"), ("n // 2", "(n + 1) // 2"), ("shut", "close")
    results = judge(row, "e", *(after.replace(*c) for c in changes), suite="fuzzed").results
    assert [r.status for r in results] == ["pass", "wrong_answer", "wrong_answer"]
    assert results[1].counterexample.input.startswith("tip(")
    assert results[2].counterexample.input == "Till.shut"
    assert all(r.pass_rate < 0.95 for r in results[1:])


def test_none_for_false_and_state_that_no_test_reads_then_are_free(judge):
    skeleton = SKELETON.replace("The largest sale.", "The largest sale, if it is over 50.")
    best = "self.sales.sort(); return max(self.sales) if max(self.sales) > 50 else {}"
    reference = TILL.replace("return max(self.sales)", best.format("False"))
    tests = "def test_it():\n    till = Till()\n    till.ring(9)\n    assert not till.best()\n"
    tests += "def test_more():\n    till = Till()\n    till.ring(90)\n    till.ring(5)\n"
    tests = tests + "    assert till.sales == [90, 5]\n    assert till.best() == 90\n"
    row = {"task_id": "c", "prompt": skeleton, "canonical_solution": reference, "test": tests}
    changes = ("else False", "else None"), ("self.sales.sort(); ", ""), ("else False", "else []")
    programs = (reference.replace(*change) for change in changes)
    results = judge(row, "c", *programs, suite="fuzzed", tests=90).results
    assert [r.status for r in results] == ["pass", "pass", "wrong_answer"]


@pytest.mark.parametrize(("words", "status"), [("", "pass"), (" Keep the order.", "wrong_answer")])
def test_order_counts_if_the_prompt_speaks_of_it_and_a_helper_may_go(judge, words, status):
    before = "def is_odd(n):\n    return n % 2\ndef odd(ns):\n    return any(map(is_odd, ns))\n"
    after = before.replace("any(map(is_odd, ns))", "list(filter(is_odd, ns))")
    row = {"task_id": "e", "instruction": f"List them.{words}", "before": before, "after": after}
    row["tests"] = "assert odd([2, 1, 9]) == [1, 9] and odd([3, 8, 4, 15]) == [3, 15]"
    other = "def odd(ns):\n    return sorted(n for n in ns if n % 2)\n"
    assert judge(row, "e", other, suite="fuzzed", tests=90).results[0].status == status
