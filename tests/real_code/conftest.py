from textwrap import dedent

import pytest

import scg


@pytest.fixture
def judge(write_jsonl):
    """Evaluate programs, or whole sample rows, for one task."""

    def run(rows, task, *programs, suite="given", **options):
        rows = rows if isinstance(rows, list) else [rows]
        samples = [p if isinstance(p, dict) else {"solution": dedent(p)} for p in programs]
        samples = write_jsonl("samples.jsonl", [{"task_id": task} | each for each in samples])
        problems = write_jsonl("problems.jsonl", rows)
        return scg.evaluate(problems, samples=samples, suite=suite, workers=1, **options)

    return run


@pytest.fixture
def statuses(judge):
    return lambda *given, **options: [row.status for row in judge(*given, **options).results]
