"""Does the fuzzer find planted bugs, and are its counterexamples small and valid?"""

import pytest

HEAD = "from dataclasses import dataclass\nfrom enum import Enum\nfrom typing import *\n"

PLANTED = {
    "a boundary": (
        "def f(age): return 'adult' if age >= 18 else 'minor'",
        (">= 18", "> 18"),
        ["f(5)", "f(40)"],
    ),
    "a constant far from the examples": (
        "def f(n): return 0 if n == 86400 else n",
        ("86400", "-1"),
        ["f(5)", "f(7)"],
    ),
    "a computed operand": (
        "def f(a, b): return 'hit' if a + b == 31 * 163 else 'miss'",
        ("'hit'", "'miss'"),
        ["f(5, 2)", "f(1, 7)"],
    ),
    "a cap with no branch": (
        "def f(cents, percent): return cents * (100 - min(percent, 50)) // 100",
        ("min(percent, 50)", "percent"),
        ["f(1000, 10)"],
    ),
    "a key of a table": (
        "def f(code): return {404: 'missing'}.get(code, 'other')",
        ("404", "405"),
        ["f(1)", "f(7)"],
    ),
    "a keyword in text": (
        "def f(s): return len([w for w in s.split() if w != 'stop'])",
        (" if w != 'stop'", ""),
        ["f('one two')", "f('a quick test')"],
    ),
    "repeated items": (
        "def f(xs): return sorted(xs)[-2:]",
        ("sorted(xs)", "sorted(set(xs))"),
        ["f([3, 1, 2])", "f([9, 4])"],
    ),
    "a nested row": (
        "def f(rows): return [max(row) for row in rows]",
        ("max(row)", "max(row[:2])"),
        ["f([[1, 2], [3]])", "f([[5], [4, 2]])"],
    ),
    "a dict and a set": (
        "def f(d, keep): return {k: v for k, v in d.items() if k in keep}",
        ("k in keep", "k in keep and v"),
        ["f({'a': 0, 'b': 2}, {'b'})", "f({'c': 5}, {'c', 'd'})"],
    ),
    "an optional, with no example": (
        "def f(n: Optional[int], s: str | list[str]): return 0 if n is None else len(s)",
        ("n is None", "not n"),
        [],
    ),
    "a dataclass and an enum, with no example": (
        "class Size(Enum):\n    S = 1\n    L = 2\n"
        "@dataclass\nclass Order:\n    size: Size\n    prices: list[float]\n"
        "def f(order: Order): return sum(order.prices) * order.size.value",
        (" * order.size.value", ""),
        [],
    ),
    "a keyword-only parameter": (
        "def f(s: str, *, upper: bool = False): return s.upper() if upper else s",
        ("s.upper()", "s.title()"),
        [],
    ),
    "neither examples nor annotations": (
        "def f(words, n): return [w.upper() for w in words[:n]]",
        ("[:n]", "[: n + 1]"),
        [],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("reference", "change", "calls"), PLANTED.values(), ids=PLANTED)
def test_a_planted_bug_is_found(fuzzed, reference, change, calls):
    made = fuzzed(HEAD + reference, *calls)
    assert made.verdict(HEAD + reference).status == "pass"
    bug = made.verdict(HEAD + reference.replace(*change))
    assert bug.status == "wrong_answer"
    assert all(bug.given)


def test_a_rare_answer_is_lifted_to_half_of_the_tests(fuzzed):
    made = fuzzed("def f(s): return s == s[::-1]", "f('hello')", "f('world wide')")
    assert 0.42 < sum(made.verdict("def f(s): return False").drawn) / 600 < 0.58
    assert made.suite.health.constant_pass_rate < 0.58


def test_a_suite_that_cannot_be_balanced_is_flagged(fuzzed):
    made = fuzzed("def f(n):\n    if n * n == 2:\n        return 1\n    return 0", "f(1)", "f(8)")
    health = made.suite.health
    assert (health.constant_pass_rate, health.branch_coverage) == (1.0, 0.5)
    assert "Weak suite" in health.warnings[0]


def test_a_counterexample_is_shrunk_and_keeps_the_rules(fuzzed):
    reference = "def f(xs, n): return sum(xs[:n])"
    calls = "f([31, 45, 58, 72, 96, 99, 120], 7)", "f([12, 20, 47, 51, 88, 90], 6)"
    made = fuzzed(reference, *calls)
    example = made.verdict("def f(xs, n): return sum(xs[:4])").counterexample
    assert (example.input, example.expected, example.got) == ("f([1, 1, 1, 1, 1], 5)", "5", "4")
