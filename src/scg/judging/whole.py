"""A problem's own test program, run as it is, where some of its tests could not be read as data.

It runs in one process with the candidate, and counts as one given test.
"""

import re

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.records import Given, Problem, Tests, Verdict
from scg.source.languages.linking import FINISHED, link
from scg.values.encoding import decode, encode

_MISSING = re.compile(rb"Cannot find module|Can't locate|No such file|package \S+ does not exist")
_SLACK = 5  # the program makes many calls, and has this many times the limit on one


def own_given(problem: Problem, runner: Runner) -> Given:
    """The given tests of a problem in another language than Python. They need no reference."""
    warnings: tuple[str, ...] = ()
    if problem.tests:
        faults = [failure(problem, reference, runner) for reference in problem.references]
        if faults and all(faults):
            raise Unusable(f"its test program fails even on the reference: {_words(faults[0])}")
        if not faults and _MISSING.search(fault := failure(problem, "", runner)):
            raise Unusable(f"its test program needs a missing module: {_words(fault)}")
        warnings = (
            "Some of its tests are not calls on literals, so its test program is also run as it "
            "is, and counts as one test.",
        )
    tests = problem.cases or Tests()
    return Given(reference="", comparison=problem.comparison, tests=tests, warnings=warnings)


def failure(problem: Problem, code: str, runner: Runner) -> bytes:
    """How the test program fails on this code. Empty if it passes, or if there is none."""
    language = problem.task.language
    for test in problem.tests:
        program = Program(link(code, test, language), "", language=language, script=True)
        seconds = _SLACK * runner.time_limit
        (outcome,) = runner.run(program, pack([encode(("",))]), seconds=seconds).outcomes
        if not outcomes.returned(outcome):
            return outcome
        if FINISHED not in decode(outcome):
            return outcomes.CRASHED + encode("exited before the tests had ended")
    return b""


def with_test_program(verdict: Verdict, problem: Problem, code: str, runner: Runner) -> Verdict:
    """The verdict with one more given test. `verdict` may rest on no test at all."""
    if verdict.status not in ("pass", "wrong_answer"):
        return replace(verdict, given=verdict.given + b"\0")
    failed = failure(problem, code, runner)
    verdict = replace(verdict, given=verdict.given + bytes([not failed]))
    if not failed or verdict.status != "pass":
        return verdict
    reason = f"the problem's test program failed: {_words(failed)}"
    return replace(verdict, status=outcomes.status(failed), reason=reason)


def _words(outcome: bytes) -> str:
    return outcomes.describe(outcome)[:300]
