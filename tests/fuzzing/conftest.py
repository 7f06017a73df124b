import textwrap
from typing import NamedTuple

import pytest

from scg.datasets.problems import read_problems
from scg.fuzzing.suite import FuzzSettings, build_suite
from scg.judging.judge import Judge
from scg.records import Given, Problem, Suite
from scg.targets import target_of
from scg.values.encoding import decode


class Fuzzed(NamedTuple):
    problem: Problem
    given: Given
    suite: Suite
    runner: object

    @property
    def inputs(self):
        return [decode(data) for data in self.suite.tests.inputs]

    def verdict(self, code):
        code = textwrap.dedent(code)
        return Judge(target_of(self.problem), self.given, self.suite, self.runner).verdict(code)


@pytest.fixture
def fuzzed(write_jsonl, runner):
    """Make the suite of a function `f`, whose examples are the given calls."""

    def make(reference, *calls, prompt="Write f.", settings=None, **keys):
        row = {
            "task_id": "t",
            "prompt": prompt,
            "entry_point": "f",
            "canonical_solution": textwrap.dedent(reference),
            "test": "\n".join(calls),
            **keys,
        }
        (problem,) = read_problems(write_jsonl("problem.jsonl", [row])).problems
        given = target_of(problem).own_tests(runner)
        suite = build_suite(target_of(problem), given, settings or FuzzSettings(), runner)
        return Fuzzed(problem, given, suite, runner)

    return make
