"""Problems with several right answers, where a suite from one reference fails right code."""

import re

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import pack
from scg.execution.runner import Runner
from scg.records import Given
from scg.targets.matching import same
from scg.targets.target import Target

_OTHERS = 2
# How a statement allows several answers, where they are returned and where they are printed.
ANY_RESULT = re.compile(
    r"(?i)\b(?:return|output|print)(?:s|ing)? (?:any|either one|either of|an arbitrary)\b"
    r"(?! order|\()[^.\n]{0,40}"
    r"|\b(?:any|either) (?:\w+ ){1,3}(?:may|can) be returned|\bdoes(?: not|n't) matter which"
    r"|\bis also (?:an? )?(?:valid|accept\w+|correct)\b[^.\n]{0,20}"
    r"|\bany (?:one )?of (?:them|the \w+) (?:is|will|would)(?: be)? (?:fine|do\b|accept\w+)"
)
ANY_OUTPUT = re.compile(
    r"(?i)(print|output|choose|выведите) (out )?(any|любо|an arbitrary)"
    r"|(print|output)[^.]*(any of them|in (any|arbitrary) order)"
    r"|(multiple|several|many|more than one) (\w+ ){0,2}(answer|solution)[^.]*\bany\b"
)

ANY_ORDER = re.compile(
    r"(?i)\bin (?:any|arbitrary|no particular) order|\border does(?: not|n't) matter"
)
OUT_OF_RANGE = (
    "The given test {} is outside the stated range `{}`. Right code may fail it: "
    "correct the test or the statement."
)


def several(evidence: str) -> Unusable:
    return Unusable(f"it has several right answers: {evidence}; give it a `checker`")


def require_like_references(target: Target, given: Given, runner: Runner) -> None:
    """Raises `Unusable` if the solutions that a contest accepted disagree on its own tests."""
    problem = target.problem
    others = [source for source in problem.references if source != given.reference]
    if not others:
        return
    # A suite is made without the tests at hand, and the seeds may hold a misread example.
    alone = type(target)(replace(problem, references=(given.reference,)))
    tests = alone.own_tests(runner).tests
    packed, asked = pack(tests.inputs), 0
    for source in others:
        program = target.program(source, watch=given.comparison.mode == "arguments")
        got = runner.run(program, packed, overruns=1).outcomes
        if not all(map(outcomes.returned, got)):
            continue  # it no longer runs, which says nothing about the answers
        for data, theirs, ours in zip(tests.inputs, got, tests.expected, strict=True):
            if not same(theirs, ours, given.comparison):
                both = f"{outcomes.describe(ours)} and {outcomes.describe(theirs)}"
                raise several(f"its references give {both} for {target.show(data)}")
        if (asked := asked + 1) == _OTHERS:
            break
