"""What a problem's own asserts would refuse is refused, even if it equals the expected value."""

import pytest

import scg


@pytest.mark.parametrize(
    ("test", "reference", "wrong"),
    [
        (
            "xs = [3, 1, 2]\nassert f(xs) == 2\nassert xs == [3, 1]",
            "return x.pop()",
            "return x[-1]",
        ),
        (
            "xs = [3, 1]\nassert f(xs) == [1, 3]\nassert xs == [3, 1]",
            "return sorted(x)",
            "x.sort(); return x",
        ),
        ("assert isinstance(f(4), int)", "return x // 2", "return x / 2"),
        ("assert f(3) is True", "return x % 2 == 1", "return x % 2"),
    ],
)
def test_asserts_on_arguments_and_types_bind(write_jsonl, test, reference, wrong):
    codes = [f"def f(x): {body}" for body in (reference, wrong)]
    row = {"task_id": "t", "prompt": "?", "entry_point": "f", "canonical_solution": codes[0]}
    problems = write_jsonl("p.jsonl", [row | {"test": test}])
    samples = write_jsonl("s.jsonl", [{"task_id": "t", "solution": code} for code in codes])
    results = scg.evaluate(problems, samples=samples, suite="given", workers=1).results
    assert [row.status for row in results] == ["pass", "wrong_answer"]


def test_a_reference_without_examples_that_works_in_place_is_judged_by_its_arguments(write_jsonl):
    codes = [f"def f(x: list[int]) -> None: x.{method}()" for method in ("sort", "reverse")]
    row = {"task_id": "t", "prompt": "?", "entry_point": "f", "canonical_solution": codes[0]}
    samples = write_jsonl("s.jsonl", [{"task_id": "t", "solution": code} for code in codes])
    results = scg.evaluate(write_jsonl("p.jsonl", [row]), samples=samples, workers=1).results
    assert [row.status for row in results] == ["pass", "wrong_answer"]
