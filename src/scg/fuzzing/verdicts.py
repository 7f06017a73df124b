"""Verdicts whose counterexamples are small enough to read."""

from functools import cached_property

import msgspec

from scg.execution.program import Program
from scg.execution.runner import Runner
from scg.fuzzing.shrinking import Shrinker
from scg.judging.judge import Judge
from scg.records import Given, Problem, Suite, Verdict

_READABLE = 12  # bytes of an encoded input, such as f([3, 1, 2], 5)


class ShrinkingJudge:
    def __init__(
        self,
        problem: Problem,
        given: Given,
        suite: Suite | None,
        runner: Runner,
        *,
        differential: bool = False,
    ) -> None:
        self.judge = Judge(problem, given, suite, runner)
        self._problem, self._given, self._suite, self._runner = problem, given, suite, runner
        self._differential = differential

    def verdict(self, program: Program) -> Verdict:
        verdict, data = self.judge.judge(program)
        if data is None or verdict.status not in ("wrong_answer", "error"):
            return verdict
        if (len(data) <= _READABLE and not self._differential) or self._shrinker is None:
            return verdict
        smaller = self._shrinker.shrink(program, data, verdict.status)
        if smaller is None:
            return verdict
        reason = smaller.got if verdict.reason else None
        return msgspec.structs.replace(verdict, counterexample=smaller, reason=reason)

    @cached_property
    def _shrinker(self) -> Shrinker | None:
        problem = self._problem
        # Only a generator knows which inputs are valid, unless a contract or rules say so too.
        unknown = problem.generator and not problem.contract and problem.rules is None
        if self._suite is None or unknown:
            return None
        return Shrinker(
            problem,
            self._given,
            self._suite,
            self.judge,
            self._runner,
            exceptions=self._differential,
        )


def judge_codes(
    problem: Problem, given: Given, suite: Suite | None, codes: list[str | None], runner: Runner
) -> list[Verdict]:
    shrinking = ShrinkingJudge(problem, given, suite, runner)
    return [
        shrinking.judge.failed("no_code", "the reply holds no code")
        if code is None
        else shrinking.verdict(shrinking.judge.program(code))
        for code in codes
    ]
