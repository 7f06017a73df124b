"""Verdicts whose counterexamples are small enough to read."""

from functools import cached_property

import msgspec

from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.fuzzing.shrinking import Shrinker
from scg.judging.judge import Judge
from scg.records import Given, Problem, Suite, Tests, Verdict
from scg.targets import target_of
from scg.targets.foreign import is_foreign

_LARGE_SECONDS = 0.2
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
        problem = self._problem
        if not (is_foreign(problem.task) and problem.tests):
            return self._on_tests(program)
        has_others = self._suite or self._given.tests.inputs
        verdict = self._on_tests(program) if has_others else Verdict(status="pass")
        return target_of(problem).with_test_program(verdict, program.source, self._runner)

    def without_code(self) -> Verdict:
        verdict, problem = self.judge.without_code(), self._problem
        if is_foreign(problem.task) and problem.tests:
            return target_of(problem).with_test_program(verdict, "", self._runner)
        return verdict

    def _on_tests(self, program: Program) -> Verdict:
        verdict, data = self.judge.judge(program)
        if verdict.status == "pass" and self._suite and self._suite.large.inputs:
            verdict, data = self._on_large_inputs(verdict, program, self._suite.large)
        if data is None or verdict.status not in ("wrong_answer", "error"):
            return verdict
        # A smaller input that the signature cannot hold would be an error too.
        if verdict.status == "error" and is_foreign(self._problem.task):
            return verdict
        if (len(data) <= _READABLE and not self._differential) or self._shrinker is None:
            return verdict
        smaller = self._shrinker.shrink(program, data, verdict.status)
        if smaller is None:
            return verdict
        reason = smaller.got if verdict.reason else None
        return msgspec.structs.replace(verdict, counterexample=smaller, reason=reason)

    def _on_large_inputs(
        self, passed: Verdict, program: Program, large: Tests
    ) -> tuple[Verdict, bytes | None]:
        """Slow code is right code, so only what the program finishes can count against it."""
        got = self._runner.run(
            program, pack(large.inputs), seconds=_LARGE_SECONDS, strikes=1
        ).outcomes
        failed = [i for i, ok in enumerate(self.judge.matcher.passes(large, got)) if not ok]
        wrong = [i for i in failed if not _unfinished(got[i])]
        if not wrong:
            return msgspec.structs.replace(passed, slow=bool(failed)), None
        i = min(wrong, key=lambda i: len(large.inputs[i]))
        example = self.judge.example(large.inputs[i], large.expected[i], got[i])
        verdict = msgspec.structs.replace(
            passed,
            status=outcomes.status(got[i]),
            corners=passed.corners + b"\0",
            reason=None if outcomes.returned(got[i]) else example.got,
            counterexample=example,
        )
        return verdict, large.inputs[i]

    @cached_property
    def _shrinker(self) -> Shrinker | None:
        problem = self._problem
        if problem.task.script:  # its suite holds the smallest inputs that the fuzzer made
            return None
        if is_foreign(problem.task):
            # Each round costs a start of the candidate, which only one program is worth.
            if not (self._differential and problem.original):
                return None
            problem = problem.original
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
            exceptions=self._differential and not is_foreign(self._problem.task),
        )


def _unfinished(outcome: bytes) -> bool:
    too_deep = outcomes.exception_name(outcome) == "RecursionError"
    return too_deep or not (outcomes.returned(outcome) or outcome.startswith(outcomes.RAISED))


def judge_codes(
    problem: Problem, given: Given, suite: Suite | None, codes: list[str | None], runner: Runner
) -> list[Verdict]:
    shrinking = ShrinkingJudge(problem, given, suite, runner)
    return [
        shrinking.without_code()
        if code is None
        else shrinking.verdict(shrinking.judge.program(code))
        for code in codes
    ]
