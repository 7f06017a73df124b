import json

import pytest

import scg
from scg.datasets.problems import read_problems
from scg.prompts.tasks import parse_task
from scg.targets import target_of
from scg.values.encoding import decode
from tests.methods.mercury_rows import solution


def row(starter, solutions, inputs, outputs, question="Write it.", **keys):
    tests = {"fn_name": "f", "inputs": inputs, "outputs": outputs}
    return {
        "problem_id": 1,
        "question": question,
        "starter_code": starter,
        "solutions": json.dumps(solutions),
        "input_output": json.dumps(tests),
    } | keys


def method(parameters, returns):
    return f"class Solution:\n    def f(self, {parameters}) -> {returns}:\n        "


@pytest.fixture
def given(write_jsonl, runner):
    """The distinct (arguments, result) of the problem's own tests."""

    def read(*parts, **keys):
        (problem,) = read_problems(write_jsonl("apps.jsonl", [row(*parts, **keys)])).problems
        assert problem.task == parse_task(problem.task.prompt, scripts=True)
        tests = target_of(problem).own_tests(runner).tests
        pairs = dict(zip(tests.inputs, tests.expected, strict=True))
        return [(decode(data), decode(result)) for data, result in pairs.items()]

    return read


def test_what_json_lost_is_restored(given):
    flip = "def f(d):\n    return {k + 1: (v, v) for k, v in d.items()}"
    tests = given("def f(d):\n\t", [flip], [[{"1": "a"}]], [[{"2": ["a", "a"]}]])
    assert tests == [(({1: "a"},), {2: ("a", "a")})]


def test_quoted_strings_and_padded_tables_are_mended_and_their_results_void(given):
    count = solution("f(self, s, rows)", "return len(s) + len(rows)")
    starter = method("s: str, rows: List[List[int]]", "int")
    assert given(starter, [count], [['"ab"', [[1], [], []]]], [7]) == [(("ab", [[1]]), 3)]


def test_an_argument_in_a_list_of_its_own(given):
    scale = solution("f(self, xs, k)", "return [x * k for x in xs]")
    starter = method("xs: List[int], k: int", "List[int]")
    assert given(starter, [scale], [[[2], [3]]], [[6]]) == [(([2], 3), [6])]


def test_a_test_that_a_solution_overwrote_gives_way_to_the_example(given):
    question = "Input: xs = [2,1]\nOutput: 2"
    largest = solution("f(self, xs)", "return max(xs)")
    tests = given(method("xs: List[int]", "int"), [largest], [[[2, 1, -1]]], [2], question)
    assert tests == [(([2, 1],), 2)]


@pytest.mark.parametrize("starter", ["def f(n):\n\t", method("n: int", "int"), ""])
@pytest.mark.parametrize(
    "right", ["  def f(n):\n      return -n", solution("f(self, n: Optional[int])", "return -n")]
)
def test_the_first_reference_that_works_in_either_form(given, starter, right):
    stale = ["def f(n): print n", "from fractions import gcd\n" + right, right.replace("-", "+")]
    assert given(starter, [*stale, right], [[1], [2]], [[-1], [-2]]) == [((1,), -1), ((2,), -2)]


def test_several_right_answers_need_a_checker(write_jsonl):
    first = "def f(xs):\n    return xs.index(max(xs))"
    last = "def f(xs):\n    return max(range(len(xs)), key=lambda i: (xs[i], i))"
    open_ended = row("def f(xs):\n\t", [first, last], [[[5, 5]], [[1, 2]]], [[0], [1]])
    checker = "def checker(arguments, i, _):\n    return arguments[0][i] == max(arguments[0])"
    said = row(method("xs: List[int]", "int"), [first], [[[5, 5]]], [0], "Return any of them.")
    rows = [
        open_ended,
        open_ended | {"problem_id": 2, "checker": checker},
        said | {"problem_id": 3},
    ]
    result = scg.fuzz(write_jsonl("apps.jsonl", rows), workers=1, tests=30)
    assert list(result.health) == ["APPS/2"]
    assert "references give 0 and 1 for f([5, 5])" in result.summary.skipped["APPS/1"]
    assert "several right answers" in result.summary.skipped["APPS/3"]


@pytest.mark.slow
def test_every_published_row_is_read(shared_data):
    found = read_problems(shared_data / "problems/apps_train_call_based_subset.jsonl.gz")
    methods = [problem.task for problem in found.problems if problem.task.owner]
    assert (len(found.problems), len(methods)) == (300, 150)
    assert sum(bool(task.examples) for task in methods) >= 140
