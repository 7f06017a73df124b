"""Real benchmark problems get suites that their own references pass."""

import gzip
import json

import pytest

import scg
from scg.datasets.problems import read_problems

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "stride"), [("HumanEval", 16), ("mbpp", 90), ("MbppPlus-v0.2.0", 45)]
)
def test_references_pass_their_own_suites(shared_data, write_jsonl, name, stride):
    with gzip.open(shared_data / "problems" / f"{name}.jsonl.gz", "rt") as file:
        path = write_jsonl("p.jsonl", [json.loads(line) for line in file][::stride])
    problems = read_problems(path).problems
    rows = [{"task_id": p.task_id, "solution": p.references[0]} for p in problems]
    results = scg.evaluate(path, samples=write_jsonl("s.jsonl", rows)).results
    assert [(row.status, row.total) for row in results] == [("pass", 600)] * len(problems)
