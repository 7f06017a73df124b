import pytest

from scg.inputs.inference import infer_rules, promises_distinct
from scg.inputs.signature import read_signature


@pytest.mark.parametrize(
    "text",
    [
        "The numbers are distinct.",
        "The line has n distinct integers.",
        "Return the peak.\nAll the values of `xs` are unique.",
        "Given a sorted array xs of distinct integers, return the gap.",
        "Find the peak in a list of unique numbers.",
        "The list has no duplicates.",
        "xs is a permutation of 1 to n.",
    ],
)
def test_a_promise_is_recognised(text):
    assert promises_distinct(text)


@pytest.mark.parametrize(
    "text",
    [
        "Return the second largest distinct value in nums.",
        "Return a list of distinct values.",
        "Return true if all\n    the values are unique.",
        "Count the values in xs that are unique.",
        "The answer is unique.",
        "A run is good when it has at most k distinct values.",
        "The values are not necessarily distinct.",
    ],
)
def test_a_question_is_no_promise(text):
    assert not promises_distinct(text)


def test_the_bare_word_makes_no_rule():
    shown = [([1, 5, 3],)]
    given = read_signature("def f(a): pass", "f", shown), shown, "Count the distinct values."
    assert "a: unique" not in infer_rules(*given)
