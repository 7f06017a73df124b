import time
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scg.prompts.tasks import parse_task
from scg.records import Parameter
from scg.replies.extraction import candidate_from_reply
from scg.source.syntax import expression, signature


def shown(prompt):
    return [(example.call, example.expected) for example in parse_task(prompt).examples]


def stub(docstring, parameters="x"):
    return f'def f({parameters}):\n    """Do it.\n    {docstring}\n    """\n'


def test_a_stub_gives_its_last_function_and_keeps_the_rest():
    prompt = (
        "from typing import List\nLIMIT = 3\n"
        'def helper(x):\n    """\n    Input: 1\n    Output: 2\n    """\n    return x\n'
        'def f(xs: List[int], n=1, *, k):\n    """Do it."""\n'
        "y = f([1])\nprint(y)\n"
    )
    task = parse_task(prompt)
    assert task.entry_point == "f"
    assert task.parameters == (
        Parameter(name="xs", annotation="List[int]"),
        Parameter(name="n", optional=True),
        Parameter(name="k", keyword_only=True),
    )
    assert task.preamble == prompt.partition("def f")[0]
    assert task.examples == ()


@pytest.mark.parametrize(
    "text",
    [
        ">>> f(1)\n    2",
        ">>> f(1)\n    2\n    That is all.",
        ">>> f(\n    ...   1)\n    2",
        ">>> f(1) == 2",
        ">>> f(1) == 2\n    True",
        ">>> f(1)  # => 2",
        "assert f(1) == 2",
        "assert 2 == f(1), 'why'",
        "f(1) == 2",
        "* f(1) => 2",
        "f(1)==>2",
        "f(1) -> 3 - 1 = 2",
        "f(1) ➞ 2 (it is odd)",
        "f(1) = 2",
        "f(1) returns 2 # one more",
        "f(1)   # returns 2",
        "So `f(1)` should return `2`.",
        "f(1) should return 2.",
        "Input: x = 1\n    Output: 2",
        "Input: 1 / Output: 2",
        "For x = 1, the output should be 2.",
        "misspelt(1) => 2",
    ],
)
def test_forms_of_an_example(text):
    assert shown(stub(text)) == [("f(1)", "2")]


@pytest.mark.parametrize(
    ("text", "examples"),
    [
        ("f('true') => true", [("f('true')", "True")]),
        ("f(':)') == [1,\n    2]", [("f(':)')", "[1, 2]")]),
        (">>> f(1)\n\n    >>> f(2)\n    3", [("f(1)", "None"), ("f(2)", "3")]),
        (">>> f(1)", [("f(1)", None)]),
        (">>> f(1) == 2\n    False", [("f(1)", None)]),
        (">>> round(f(1), 2)\n    0.33", [("f(1)", None)]),
        (">>> f('a\\nb')\n    1", [("f('a\\nb')", "1")]),
        (">>> f('a\\\\nb')\n    1", [("f('a\\nb')", "1")]),
        (">>> f(-1)\n    Traceback (most recent call last):\n    ValueError", []),
        ("f(-1) -> ValueError", []),
        ("f(n) = f(n - 1) + 1", []),
        ("f(word) => 2", []),
        ("2 * f(1) == 4", []),
        ("f(1, 2) == 4", []),
        ("g(1) == 2 and h(1) == 3", []),
        ("abs(-1) == 1", []),
    ],
)
def test_examples_are_read_exactly_or_not_at_all(text, examples):
    assert shown(stub(text)) == examples


def test_named_inputs_follow_the_signature():
    assert shown(stub("Input: b = [2], a = 1\n    Output: 3", "a, b")) == [("f(1, [2])", "3")]


@pytest.mark.parametrize(
    ("line", "name", "examples"),
    [
        ("assert g((1,2))==[3]", "g", [("g((1, 2))", "[3]")]),
        ("assert sum(10,15)==6", "sum", [("sum(10, 15)", "6")]),
        (r"assert g('a\n') == 1", "g", [(r"g('a\n')", "1")]),
        ("assert set(g(1)) == set((4, 5))", "g", [("g(1)", "set((4, 5))")]),
        ("assert math.isclose(g(1), 0.3, rel_tol=0.1)", "g", [("g(1)", "0.3")]),
        ("assert not g(1)", "g", [("g(1)", "False")]),
        ("assert g([Pair(1, 2)]) == 1", "g", []),
    ],
)
@pytest.mark.parametrize("quotes", ["", '"""\n'])
def test_text_with_an_assert(line, name, examples, quotes):
    prompt = f"{quotes}Write a function.\n{line}\n{quotes}"
    task = parse_task(prompt)
    assert (task.entry_point, task.parameters, task.preamble) == (name, None, "")
    assert shown(prompt) == examples


@pytest.mark.parametrize(
    "prompt",
    [
        "Write a function `add(a, b)` that adds. For example, add(1, 2) returns 3.",
        "Finish this:\n```python\ndef add(a, b):\n```\nadd(1, 2) -> 3",
        "Finish this.\n\ndef add(a, b):\n    '''add(1, 2) == 3'''\n\nThanks!",
        "def add(a, b):\n    # add(1, 2) == 3\n",
    ],
)
def test_free_text_with_a_signature(prompt):
    assert [parameter.name for parameter in parse_task(prompt).parameters] == ["a", "b"]
    assert shown(prompt) == [("add(1, 2)", "3")]


def test_free_text_without_a_signature():
    assert parse_task("Write a function called slugify.").entry_point == "slugify"
    assert parse_task("Reverse it: rev('ab') gives 'ba'.").entry_point == "rev"
    assert parse_task("Reverse a string in O(n) time.").entry_point is None


def test_signature():
    assert signature("def f(a): ...\ndef f(b): ...", "f") == (Parameter(name="b"),)
    assert signature("def f(a): ...", "g") is None
    assert signature("def f(", "f") is None


def test_parsing_is_silent():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert shown("Do it.\nassert f('\\d') == 1") == [("f('\\\\d')", "1")]
    assert not caught


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["f(", "`", "\n", "-", "1+", "```\n", "def f(\n", "\0", "\ud800"])
def test_degenerate_text_is_survived_quickly(unit):
    start = time.process_time()
    parse_task("assert f(" + unit * 10_000 + "1) == 1")
    candidate_from_reply(parse_task(stub("")), unit * 10_000)
    assert time.process_time() - start < 10


PIECES = [
    *("def f(x):", "def g():", "class A:", "    return x", "import os", "x = ", "@", ";", "\\"),
    *("\n", "\n", "\r\n", "\r", "\f", "    ", "\t", '"""', "'", "```", "```python\n", "#", "é"),
    *(">>> ", "assert ", "f(1)", "f(", ")", " == ", "2", "Input: ", "Output: ", "</think>"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(texts, texts)
def test_any_text_gives_valid_examples_and_no_exception(prompt, reply):
    task = parse_task(prompt)
    for example in task.examples:
        assert expression(example.call).func.id == task.entry_point
        assert example.expected is None or expression(example.expected)
    assert candidate_from_reply(task, reply).code != ""
