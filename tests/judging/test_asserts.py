"""A problem's asserts may accept results unlike the reference's."""

import pytest

import scg

SAME = "def f(x): return x"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "result", "status"),
    [
        ("assert f(4) in (4, -4)", "-x", "pass"),
        ("assert f(4) in (4, -4)", "0", "wrong_answer"),
        ("assert f(4) ** 2 == 16\nassert f(3) ** 2 == 9", "-x", "pass"),
        ("assert f(4) ** 2 == 16\nassert f(3) == 3", "-x", "wrong_answer"),
        ("assert f(1) < f(10)", "5", "wrong_answer"),
        ("assert f(f(1)) == 1", "1 if x == 1 else 7", "pass"),
        ("assert f(1) + 1\nassert f(f(2)) == 2", "7", "wrong_answer"),
        ("f(4)", "0", "wrong_answer"),
        ("f(4) == 4\nassert f(3) == 3", "3", "wrong_answer"),
        ("assert (f(4) == 4, 'a tuple is always true')", "0", "wrong_answer"),
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_replay(statuses, test, result, status):
    assert statuses(SAME, test, f"def f(x): return {result}") == [status]


def test_a_nested_call_is_replayed_on_the_substituted_argument(judge):
    test = "assert f(1) > 0\nassert f(f(2) + 1) == 3"
    [row] = judge(SAME, test, "def f(x): return {1: 9, 2: 9}.get(x, x)").results
    assert (row.status, row.passed, row.total) == ("wrong_answer", 2, 3)


def test_fuzzed_tests_know_one_answer_and_the_summary_says_so(judge):
    evaluation = judge(SAME, "assert f(4) ** 2 == 16", "def f(x): return -x", suite="fuzzed")
    [row] = evaluation.results
    assert (row.status, row.given_passed, row.given_total) == ("wrong_answer", 1, 1)
    assert any("`checker`" in text for text in evaluation.summary.warnings["t"])


def test_an_opaque_result_is_enough_for_asserts_that_only_ask_for_one(statuses):
    reference = "def f(x): return object() if x else None"
    test = "assert f(1) is not None\nassert f(0) is None"
    assert statuses(reference, test, reference, "def f(x): pass") == ["pass", "wrong_answer"]


def test_a_reference_that_fails_its_asserts_is_passed_over(judge):
    old = "from fractions import gcd\ndef f(x): return x"
    evaluation = judge(old, "assert f(1) == 1", SAME, references=[SAME])
    assert evaluation.results[0].status == "pass"
    assert "Reference 1 was passed over" in evaluation.summary.warnings["t"][0]
    with pytest.raises(scg.InputError, match=r"fails the problem's own tests at f\(1\)"):
        judge(SAME, "assert f(1) == 2", SAME)


def test_a_verdict_does_not_depend_on_the_programs_judged_beside_it(judge):
    test = "for n in (1, 2, 3):\n    x = f(n)\n    while not x: pass\n    assert x * x == n * n"
    # The first one's results hang the test code twice, so its third is never replayed.
    hangs, other = "def f(x): return -3 * (x == 3)", "def f(x): return -3 if x == 3 else x"
    rows = judge(SAME, test, hangs, other, options={"time_limit": 0.1}).results
    assert [(row.status, row.passed) for row in rows] == [("wrong_answer", 0), ("pass", 3)]
