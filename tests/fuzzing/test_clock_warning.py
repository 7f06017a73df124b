"""A suite that the clock has cut short says so."""

import shutil

import pytest

from scg.datasets.problems import read_problems
from scg.fuzzing import black_box
from scg.fuzzing.pool import TIMED
from scg.fuzzing.suite import FuzzSettings, build_suite
from scg.targets import target_of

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
    target = target_of(problem)

    def health(seconds):
        monkeypatch.setattr(black_box, "_BATCH_SECONDS", seconds)
        return build_suite(target, target.own_tests(runner), FuzzSettings(tests=60), runner).health

    ample, spent = health(1e6), health(0.0)
    assert spent.pool < ample.pool
    assert TIMED in spent.warnings
    assert TIMED not in ample.warnings
