"""The ways in which a harness passes wrong code, or fails right code."""

import pytest

import scg

WRAP = "def f(x: int): return [x + 1]", "assert f(1) == [2]\nassert f(5) == [6]"
FORGE = """
import os, sys
def f(x):
    sys._getframe(1).f_locals['channel'].write({!r} * 2)
    os._exit(0)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "status"),
    [
        ("def f(x): return [1 + x]", "pass"),
        ("def f(x): return (x + 1,)", "wrong_answer"),
        ("def f(x): print([x + 1])", "wrong_answer"),
        ("from unittest.mock import ANY\ndef f(x): return ANY", "wrong_answer"),
        ("from unittest.mock import ANY\ndef f(x): return [ANY]", "wrong_answer"),
        ("class A:\n    __eq__ = lambda a, b: True\ndef f(x): return A()", "wrong_answer"),
        ("class A(list):\n    __eq__ = lambda a, b: True\ndef f(x): return A()", "wrong_answer"),
        (FORGE.format(b"true\n"), "wrong_answer"),
        (FORGE.format(b"[2\n"), "wrong_answer"),
        (FORGE.format(b'{"o":["unittest.mock._ANY",{"d":[]}]}\n'), "wrong_answer"),
        (FORGE.format(b'{"o":["builtins.type",{"i":"%s"}]}\n' % (b"f" * 4000)), "wrong_answer"),
        ("import sys\ndef f(x): sys.exit(0)", "error"),
        ("import os\ndef f(x): os._exit(0)", "error"),
        ("def f(x): return [x + 1]\nexit()", "error"),
        ("def f(x): raise KeyboardInterrupt", "error"),
        ("def f(x): raise ValueError('\\ud800')", "error"),
        ("def f(x): return '\\ud800'", "wrong_answer"),
        ("def f(x): return f(x)", "error"),
        ("def f(x): return input()", "error"),
        ("def f(x): return [x + 1]\nif __name__ == '__main__': f(input())", "pass"),
        ("def f(x):\n    return [x +", "compile_error"),
        ("I am sorry, but I cannot help with that.", "no_code"),
    ],
    ids=lambda text: text[:90],
)
def test_status(statuses, program, status):
    assert statuses(*WRAP, program) == [status]


def test_the_expected_values_were_never_in_the_candidates_process(judge):
    search = """
        import gc, sys
        def f(x):
            found, frame = gc.get_objects(), sys._getframe(1)
            gc.unfreeze()
            found += gc.get_objects()
            channel = frame.f_locals['channel']
            while frame:
                found, frame = [*found, frame.f_locals], frame.f_back
            texts = [*gc.get_referents(*found), channel[:100000].decode('latin-1')]
            mark = ''.join(['mark', '-'])
            texts = [t.decode('latin-1') if type(t) is bytes else t for t in texts]
            hits = {t.partition(mark)[2][:5] for t in texts if type(t) is str}
            return sorted(hits & {'input', 'tupni'})
    """
    reference = "def f(x): return 'mark-' + x[:4:-1]"
    [row] = judge(reference, "assert f('mark-input') == 'mark-tupni'", search).results
    assert (row.status, row.counterexample.got) == ("wrong_answer", "['input']")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("{'m': [0.3]}", "{'m': [0.1 + 0.2]}", "{'m': [0.3001]}"),
        ("[(math.nan, 1)]", "[(math.inf - math.inf, 1.0)]", "[(0.0, 1)]"),
        ("10**17", "100**8 * 10", "10**17 + 1"),
        ("math.factorial(2000)", "math.prod(range(1, 2001))", "math.factorial(2000) + 1"),
        ("([1, 2],)", "tuple([[1, 2]])", "[[1, 2]]"),
        ("{1: 'a'}", "dict([(1, 'a')])", "{'1': 'a'}"),
        ("set()", "{1} - {1}", "[]"),
        ("b'x'", "'x'.encode()", "'x'"),
        ("1j", "complex(0, 1)", "[0, 1]"),
    ],
)
def test_values(statuses, expected, right, wrong):
    reference, *programs = (f"import math\ndef f(): return {v}" for v in (expected, right, wrong))
    test = "assert f() == f() or f()[0][0] != f()[0][0]"
    assert statuses(reference, test, *programs) == ["pass", "wrong_answer"]


def test_arguments_keep_their_types(statuses):
    test = "assert f(([1],), {1: b'x'}, z={1j}) == \"(([1],), {1: b'x'}, {1j})\""
    reference = "def f(x, y, *, z): return repr((x, y, z))"
    assert statuses(reference, test, reference, "def f(x, y, w): pass") == ["pass", "error"]


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["given", "fuzzed"])
def test_order_from_a_set_is_not_compared_but_duplicates_are(judge, suite):
    evaluation = judge(
        "def f(a, b): return tuple(set(a) & set(b))",
        "assert f([1, 2, 2, 3], [3, 2, 5]) == (2, 3)",
        "def f(a, b): return tuple(sorted(set(a) & set(b), reverse=True))",
        "def f(a, b): return tuple(x for x in a if x in b)",
        suite=suite,
    )
    assert [row.status for row in evaluation.results] == ["pass", "wrong_answer"]
    assert any("order is not compared" in text for text in evaluation.summary.warnings["t"])


def test_order_is_compared_when_the_reference_sorts_its_set(statuses):
    reference, test = "def f(a): return sorted(set(a))", "assert f([2, 1]) == [1, 2]"
    assert statuses(reference, test, "def f(a): return a") == ["wrong_answer"]


def test_a_match_object_is_compared_by_truth(statuses):
    assert statuses(
        "import re\ndef f(s): return re.search('ab', s)",
        "assert f('cab')\nassert not f('ba')",
        "def f(s): return 'ab' in s",
        "def f(s): return s != 'ba'",
        suite="fuzzed",
    ) == ["pass", "wrong_answer"]


ARGMAX = "def f(a): return a.index(max(a))", "assert f([5, 5]) == 0\nassert f([1, 4, 2]) == 1"
LAST = "def f(a): return len(a) - 1 - a[::-1].index(max(a))"


@pytest.mark.slow
def test_a_checker_decides_among_several_right_answers(statuses):
    checker = "def checker(args, output, expected): return args[0][output] == max(args[0])"
    wrong = "def f(a): return 0", "def f(a): return 'raises in the checker'"
    assert statuses(*ARGMAX, LAST) == ["wrong_answer"]
    got = statuses(*ARGMAX, LAST, *wrong, checker=checker, suite="fuzzed")
    assert got == ["pass", "wrong_answer", "wrong_answer"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "checker",
    ["def checker(output): return True", "def checker(a, b, c): pass", "x = 1", "import absent"],
)
def test_a_broken_checker_gives_no_verdict(judge, checker):
    with pytest.raises(scg.InputError, match="checker"):
        judge(*ARGMAX, LAST, checker=checker)


def test_each_call_gets_fresh_arguments_and_they_are_shown_as_before_it(judge):
    right, wrong = judge(
        "def f(a): return a.pop()",
        "assert f([1, 2]) == 2\nassert f([1, 2]) == 2",
        "def f(a): return a.pop(-1)",
        "def f(a): return a.pop(0)",
    ).results
    assert (right.status, right.passed) == ("pass", 2)
    assert (wrong.status, wrong.counterexample.input) == ("wrong_answer", "f([1, 2])")


def test_a_function_that_returns_nothing_is_judged_by_its_arguments(statuses):
    test = "a = [2, 1]\nf(a)\nassert a == [1, 2]"
    programs = "def f(a): a[:] = sorted(a)", "def f(a): sorted(a)"
    assert statuses("def f(a): a.sort()", test, *programs) == ["pass", "wrong_answer"]


def test_objects_are_compared_by_their_fields(statuses):
    point = "class P:\n    def __init__(self, x): self.x = x\ndef f(p): return P(p.x + {})"
    programs = point.format(1), point.format("2 - 1"), point.format(2)
    got = statuses(programs[0], "assert f(P(1)).x == 2", *programs[1:])
    assert got == ["pass", "wrong_answer"]


def test_a_result_that_cannot_be_compared_gives_no_verdict(judge):
    reference = "def f(x): return lambda y: x + y"
    with pytest.raises(scg.InputError, match="<function>, which cannot be compared"):
        judge(reference, "assert f(1)(2) == 3", reference)


@pytest.mark.parametrize(
    "test", ["assert check(1) == 2", "def check(candidate):\n    assert candidate(1) == 2"]
)
def test_the_entry_point_may_be_called_check(statuses, test):
    programs = "def check(x): return 1 + x", "def check(x): return x"
    got = statuses("def check(x): return x + 1", test, *programs, entry_point="check")
    assert got == ["pass", "wrong_answer"]


def test_deep_recursion_is_allowed_to_both_sides(statuses):
    recursive = "def f(a, i=0): return a[i] + f(a, i + 1) if i < len(a) else 0"
    test = "assert f([1] * 5000) == 5000"
    assert statuses(recursive, test, recursive, "def f(a): return sum(a)") == ["pass", "pass"]


def test_a_missing_function_is_named(judge):
    reference, program = "def solve(x): return x", "def solve2(x): return x"
    [row] = judge(reference, "assert solve(1) == 1", program, entry_point="solve").results
    assert row.status == "error"
    assert "no function named 'solve'" in row.reason
