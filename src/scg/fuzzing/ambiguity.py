"""Problems with several right answers, where a suite from one reference fails right code."""

import re

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import pack
from scg.execution.runner import Runner
from scg.records import Given, Problem
from scg.targets import target_of
from scg.targets.matching import same
from scg.values.display import show_call
from scg.values.encoding import decode

_OTHERS = 2
_SAID = re.compile(
    r"(?i)\b(?:return|output|print) any\b(?! order)[^.\n]{0,40}"
    r"|\bis also (?:an? )?(?:valid|accept\w+|correct)\b[^.\n]{0,20}"
    r"|\bany (?:one )?of (?:them|the \w+) (?:is|will be) (?:fine|accept\w+)"
)
_NEXT = "; give it a `checker`"


def require_one_answer(problem: Problem, given: Given, runner: Runner) -> None:
    """Raises `Unusable` if a judge's accepted solutions disagree, or its statement lets them.

    This is for the problems that end with starter code. Elsewhere a reference that fails the
    problem's tests is simply wrong.
    """
    if problem.checker or problem.original or not problem.task.comparison.tuples_as_lists:
        return
    if problem.task.owner and (said := _SAID.search(problem.task.prompt)):
        raise Unusable(f"it has several right answers: its statement says {said[0]!r}{_NEXT}")
    if len(problem.references) < 2:
        return
    # A suite is made without the tests at hand, and the seeds may hold a misread example.
    tests = target_of(replace(problem, references=(given.reference,))).own_tests(runner).tests
    packed, asked = pack(tests.inputs), 0
    for source in problem.references:
        if source == given.reference or asked == _OTHERS:
            continue
        program = target_of(problem).program(source, watch=given.comparison.mode == "arguments")
        got = runner.run(program, packed, strikes=1).outcomes
        if not all(map(outcomes.returned, got)):
            continue  # it no longer runs, which says nothing about the answers
        asked += 1
        for data, theirs, ours in zip(tests.inputs, got, tests.expected, strict=True):
            if not same(theirs, ours, given.comparison):
                call = show_call(problem.entry_point, decode(data))
                raise Unusable(
                    f"it has several right answers: its references give {outcomes.describe(ours)} "
                    f"and {outcomes.describe(theirs)} for {call}{_NEXT}"
                )
