"""Inputs that break a precondition are never drawn, and doubtful references are flagged."""

import pytest

import scg
from scg.errors import InputError, Unusable

DEPTH = """
    def f(s):
        depth = best = 0
        for c in s:
            depth += 1 if c == "(" else -1
            best = max(best, depth)
        return best
"""


def balanced(text):
    while "()" in text:
        text = text.replace("()", "")
    return not text


def test_brackets_that_balance_in_every_example_balance_in_every_test(fuzzed):
    made = fuzzed(DEPTH, "f('(())')", "f('()()')", "f('((()))()')")
    assert len(made.inputs) > 100
    assert all(balanced(text) for (text,) in made.inputs)
    assert "s: balanced" in made.suite.health.rules


def test_types_are_kept(fuzzed):
    made = fuzzed("def f(xs: list[int]): return len(xs)", "f([1, 2])", "f([])")
    assert all(type(xs) is list and {*map(type, xs)} <= {int} for (xs,) in made.inputs)


def test_floats_do_not_sit_on_a_rounding_edge(fuzzed):
    reference = "def f(xs, gap): return any(b - a < gap for a, b in zip(xs, xs[1:]))"
    made = fuzzed(reference, "f([0.05, 0.3, 1.1], 0.01)", "f([1.0, 2.8, 3.0], 0.3)")
    rearranged = "def f(xs, gap): return any(b < a + gap for a, b in zip(xs, xs[1:]))"
    assert made.verdict(rearranged).status == "pass"


def test_a_contract_is_obeyed_and_replaces_the_inferred_rules(fuzzed):
    made = fuzzed("def f(n): return n * 2", "f(3)", "f(6)", "f(9)", contract="n % 3 == 0")
    every = [n for (n,) in made.inputs]
    assert all(n % 3 == 0 for n in every)
    assert min(every) < 0


def test_a_contract_that_fails_by_itself_is_reported(fuzzed):
    made = fuzzed("def f(n): return n", "f(3)", "f(4)", contract="assert len(n) > 0")
    assert "contract has an error" in made.suite.health.warnings[0]


def test_a_contract_that_admits_nothing_is_the_reason_for_no_suite(fuzzed):
    with pytest.raises(Unusable, match="breaks the contract"):
        fuzzed("def f(n): return n", "f(3)", contract="n != n")


def test_the_users_rules_replace_the_inferred_ones(fuzzed):
    calls = "f([1, 2], 3)", "f([4], 5)", "f([2, 9, 1], 1)"
    rules = ["xs: sorted", "xs[*]: < 0", "k: < length of xs", "k: >= 0"]
    made = fuzzed("def f(xs, k): return sum(xs) + k", *calls, rules=rules)
    assert len(made.inputs) > 100
    assert all(xs == sorted(xs) and xs[-1] < 0 <= k < len(xs) for xs, k in made.inputs)


def test_a_rule_that_cannot_be_read_is_named(fuzzed):
    with pytest.raises(InputError, match=r"t: The rule 'n: lucky' cannot be read"):
        fuzzed("def f(n): return n", "f(3)", rules=["n: lucky"])


def test_inputs_on_which_the_reference_raises_or_is_random_are_dropped(fuzzed):
    reference = """
        import random
        def f(n):
            if n % 5 == 1:
                raise ValueError
            return random.random() if n % 5 == 2 else n
    """
    made = fuzzed(reference, "f(0)", "f(43)", "f(-6)")
    assert {n % 5 for (n,) in made.inputs} == {0, 3, 4}
    assert any("not deterministic" in text for text in made.suite.health.warnings)


def test_inputs_on_which_references_disagree_are_dropped(fuzzed):
    other = "def f(a, b): return int(a / b)"
    made = fuzzed("def f(a, b): return a // b", "f(-8, 2)", "f(7, 2)", references=[other])
    assert all(a // b == int(a / b) for a, b in made.inputs)
    assert any("references disagree" in text for text in made.suite.health.warnings)


def test_a_reference_too_old_to_run_gives_way_to_the_next(fuzzed):
    old = "from fractions import gcd\ndef f(a, b): return gcd(a, b)"
    new = "from math import gcd\ndef f(a, b): return gcd(a, b)"
    made = fuzzed(old, "assert f(4, 6) == 2", references=[new])
    assert "math" in made.given.reference
    assert "passed over" in made.given.warnings[0]


def test_falling_off_the_end_is_not_an_expected_result(fuzzed):
    reference = "def f(xs):\n    for x in xs:\n        if x % 2: return x"
    made = fuzzed(reference, "f([2, 3])", "f([5, 4, 6])", "f([8, 1])")
    assert all(any(x % 2 for x in xs) for (xs,) in made.inputs)


FIBONACCI = (
    "def f(n):\n    a, b = 0, 1\n    for _ in range(n): a, b = b, a + b\n    return a",
    "def f(n): return n if n < 2 else f(n - 1) + f(n - 2)",
)


@pytest.mark.parametrize("contract", [None, "n >= 0"])
def test_slow_but_right_code_passes(fuzzed, contract):
    made = fuzzed(FIBONACCI[0], "f(1)", "f(8)", "f(12)", contract=contract)
    verdict = made.verdict(FIBONACCI[1])
    assert (verdict.status, verdict.slow) == ("pass", contract is not None)


def test_a_wrong_answer_on_a_large_input_fails_without_touching_the_drawn_tests(fuzzed):
    made = fuzzed("def f(n): return n * (n + 1) // 2", "f(3)", "f(10)", contract="n >= 0")
    verdict = made.verdict("def f(n): return int(n * (n + 1) / 2) + (n > 10**6)")
    assert verdict.status == "wrong_answer"
    assert all(verdict.drawn)


def test_a_prompt_that_contradicts_the_reference_is_flagged(fuzzed):
    prompt = 'def f(n):\n    """Double.\n    >>> f(2)\n    5\n    """\n'
    made = fuzzed("def f(n): return 2 * n", "f(3)", prompt=prompt)
    assert made.given.warnings == ("The prompt says that f(2) is 5, but the reference gives 4.",)


def test_samples_that_agree_against_the_reference_are_flagged_with_the_input(write_jsonl):
    problem = {
        "task_id": "t",
        "prompt": "Is n a prime?",
        "entry_point": "f",
        "canonical_solution": "def f(n): return all(n % d for d in range(2, n))",
        "test": "assert f(2) == True\nassert f(9) == False\nassert f(7) == True",
    }
    codes = [
        "def f(n): return n > 1 and all(n % d for d in range(2, n))",
        "def f(n): return sum(n % d == 0 for d in range(1, n + 1)) == 2",
    ]
    samples = write_jsonl("s.jsonl", [{"task_id": "t", "solution": code} for code in codes])
    summary = scg.evaluate(write_jsonl("p.jsonl", [problem]), samples=samples, workers=1).summary
    assert "All 2 samples give False for f(1), against the reference" in summary.warnings["t"][0]
