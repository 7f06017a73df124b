"""A large file is read once, and again as soon as it or its problems change."""

import pytest

import scg
from scg.pipeline import reading

pytestmark = pytest.mark.slow

ROW = {"task_id": "t", "prompt": "def f(x):\n", "entry_point": "f", "test": "assert f(2) == 4"}


def test_what_a_file_came_to_is_kept_until_it_changes(write_jsonl, monkeypatch):
    reads, read_samples = [], reading.read_samples
    monkeypatch.setattr(reading, "SMALLEST", 0)
    monkeypatch.setattr(
        reading, "read_samples", lambda *a, **k: reads.append(1) or read_samples(*a, **k)
    )

    def statuses(bodies, prompt=ROW["prompt"]):
        row = ROW | {"prompt": prompt, "canonical_solution": "    return 4\n"}
        rows = [{"task_id": "t", "completion": body} for body in bodies]
        samples = write_jsonl("s.jsonl", [*rows, {"task_id": "unknown", "completion": ""}])
        found = scg.evaluate(
            write_jsonl("p.jsonl", [row]), samples=samples, suite="given", workers=1
        )
        assert found.summary.unknown_tasks == ("unknown",)
        return [result.status for result in found.results]

    bodies = ["    return 2 * x\n", "    return x\n"]
    assert statuses(bodies) == statuses(bodies) == ["pass", "wrong_answer"]
    assert len(reads) == 1
    assert statuses(bodies[::-1]) == ["wrong_answer", "pass"]
    assert statuses(bodies[::-1], "def f(y):\n") == ["error", "error"]
