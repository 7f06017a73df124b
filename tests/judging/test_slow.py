"""`--slow fail`: code is wrong if it does not finish what the reference does quickly."""

import json

import pytest

import scg
from scg.errors import InputError

pytestmark = pytest.mark.slow

PAIRS = {
    "task_id": "pairs",
    "prompt": 'def f(xs: list[int]) -> int:\n    """Count the pairs of equal items.\n\n'
    '    Constraints:\n    1 <= len(xs) <= 10^5\n    1 <= xs[i] <= 10^9\n    """\n',
    "entry_point": "f",
    "canonical_solution": "    from collections import Counter\n"
    "    return sum(n * (n - 1) // 2 for n in Counter(xs).values())\n",
    "test": "assert f([1, 2, 1]) == 1",
}
QUADRATIC = "    return sum(x == y for i, x in enumerate(xs) for y in xs[:i])\n"
OVERFLOWS = PAIRS["canonical_solution"].rstrip() + " % 2**31\n"


@pytest.fixture
def files(write_jsonl):
    bodies = QUADRATIC, PAIRS["canonical_solution"], OVERFLOWS
    samples = [{"task_id": "pairs", "completion": body, "score": 0.5} for body in bodies]
    return {"problems": write_jsonl("p.jsonl", [PAIRS]), "samples": write_jsonl("s.jsonl", samples)}


@pytest.mark.parametrize(
    ("slow", "statuses"), [("pass", ["pass"] * 3), ("fail", ["timeout", "pass", "wrong_answer"])]
)
def test_large_inputs_reach_the_stated_limits(files, slow, statuses):
    results = scg.evaluate(**files, slow=slow, tests=60, workers=1).results
    assert [row.status for row in results] == statuses


def test_slow_code_is_labelled_wrong_and_the_gate_says_so(files, tmp_path):
    run = scg.run(**files, slow="fail", score="given", out=tmp_path / "out", workers=1)
    assert (run.results[0].pass_rate, run.results[0].entailed) == (1.0, False)
    assert json.loads((tmp_path / "out" / "gate.json").read_text())["right"]["slow"] == "fail"


def test_the_given_tests_have_no_large_inputs(files):
    with pytest.raises(InputError, match="--slow fail needs fuzzed inputs"):
        scg.evaluate(**files, slow="fail", suite="given")
