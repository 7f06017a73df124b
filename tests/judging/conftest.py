import textwrap

import pytest

import scg


@pytest.fixture
def judge(write_jsonl):
    """Evaluate whole programs on one native problem. Other keys go into the problem's row."""

    def evaluate(reference, test, *programs, suite="given", options=None, **keys):
        problem = {
            "task_id": "t",
            "prompt": "Write the function.",
            "entry_point": "f",
            "canonical_solution": textwrap.dedent(reference),
            "test": test,
            **keys,
        }
        samples = [{"task_id": "t", "solution": textwrap.dedent(code)} for code in programs]
        return scg.evaluate(
            write_jsonl("problems.jsonl", [problem]),
            samples=write_jsonl("samples.jsonl", samples),
            suite=suite,
            **{"workers": 1, "tests": 60, **(options or {})},
        )

    return evaluate


@pytest.fixture
def statuses(judge):
    return lambda *arguments, **keys: [row.status for row in judge(*arguments, **keys).results]
