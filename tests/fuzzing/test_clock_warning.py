"""A suite that the clock has cut short says so."""

import shutil

import pytest

from scg.datasets.problems import read_problems
from scg.fuzzing import blind
from scg.fuzzing.health import TIMED

ROW = {
    "task_id": "t",
    "language": "perl",
    "prompt": "sub add\n{\n    my ($a, $b) = @_;\n",
    "entry_point": "add",
    "canonical_solution": "    return $a + $b;\n}\n",
    "test": "is(add(1, 20), 21); is(add(-40, 7), -33);",
}


@pytest.mark.skipif(not shutil.which("perl"), reason="needs Perl")
def test_a_reference_in_another_language_that_spends_its_time(write_jsonl, runner, monkeypatch):
    (problem,) = read_problems(write_jsonl("problem.jsonl", [ROW])).problems

    def health(seconds):
        monkeypatch.setattr(blind, "_BATCH_SECONDS", seconds)
        return blind.blind_suite(problem, 60, 0, runner).health

    ample, spent = health(1e6), health(0.0)
    assert spent.pool < ample.pool
    assert TIMED in spent.warnings
    assert TIMED not in ample.warnings
