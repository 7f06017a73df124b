import pytest

import scg

pytestmark = pytest.mark.slow


def chain(length):
    branches = "".join(f"    elif n == {i}:\n        return {i * i}\n" for i in range(1, length))
    return f"def f(n: int):\n    if n == 0:\n        return 0\n{branches}    return -1\n"


@pytest.mark.parametrize("length", [100, 250])
def test_a_long_chain_of_elifs_is_a_reference_like_any_other(length, write_jsonl):
    row = {"task_id": "t", "prompt": "def f(n: int):", "entry_point": "f"}
    problems = write_jsonl("problems.jsonl", [row | {"references": [chain(length)]}])
    codes = [chain(length), chain(length).replace("return 49\n", "return 48\n")]
    samples = write_jsonl("samples.jsonl", [{"task_id": "t", "solution": c} for c in codes])
    results = scg.evaluate(problems, samples=samples, workers=1, tests=60).results
    assert [result.status for result in results] == ["pass", "wrong_answer"]
